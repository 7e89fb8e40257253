#version 450
// The depth of a ball on a rippled floor, by sphere tracing.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform Args { uint side; };
layout(binding = 1) writeonly buffer Out { float depths[]; };

float scene(vec3 p) {
    return min(length(p - vec3(0.0, 0.0, 4.0)) - 1.0, p.y + 1.0 + 0.1 * sin(p.x) * cos(p.z));
}

void main() {
    vec3 ray = normalize(vec3(vec2(gl_GlobalInvocationID.xy) / float(side) - 0.5, 1.0));
    float depth = 0.0;
    for (int i = 0; i < 64; i++) {
        float clearance = scene(ray * depth);
        if (clearance < 0.001 || depth > 20.0) break;
        depth += clearance;
    }
    depths[gl_GlobalInvocationID.y * side + gl_GlobalInvocationID.x] = depth;
}
