#version 450
// One step of falling and bouncing, over an array of structures.
layout(local_size_x = 128) in;
struct Particle { vec3 position; float age; vec3 velocity; float mass; };
layout(binding = 0) uniform Args { uint count; float dt; };
layout(binding = 1) readonly buffer In { Particle before[]; };
layout(binding = 2) writeonly buffer Out { Particle after[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= count) return;
    Particle p = before[i];
    p.velocity.y -= 9.8 * dt;
    p.position += p.velocity * dt;
    if (p.position.y < 0.0) p.velocity.y = abs(p.velocity.y);
    p.age += dt;
    after[i] = p;
}
