#version 450
// Reverses each block of 64 values, but lacks a barrier: `lanecraft check` shows where.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
shared uint tile[64];

void main() {
    tile[gl_LocalInvocationID.x] = values[gl_GlobalInvocationID.x];
    values[gl_GlobalInvocationID.x] = tile[63 - gl_LocalInvocationID.x];
}
