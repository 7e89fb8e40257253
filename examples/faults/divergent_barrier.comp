#version 450
// Invocations with no value return, and the others wait for them.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    if (gl_GlobalInvocationID.x >= values.length()) return;
    barrier();
    values[gl_GlobalInvocationID.x] += 1;
}
