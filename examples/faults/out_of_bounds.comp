#version 450
// Doubles each value, but a workgroup may reach past the last.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    values[gl_GlobalInvocationID.x] *= 2;
}
