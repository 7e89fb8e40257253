#version 450
// Transposes a square matrix through padded tiles in shared memory.
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) uniform Args { uint side; };
layout(binding = 1) readonly buffer In { float source[]; };
layout(binding = 2) writeonly buffer Out { float target[]; };
shared float tile[32][33];

void main() {
    uvec2 corner = gl_WorkGroupID.xy * 32, local = gl_LocalInvocationID.xy;
    for (uint row = local.y; row < 32; row += 8) tile[row][local.x] = source[(corner.y + row) * side + corner.x + local.x];
    barrier();
    for (uint row = local.y; row < 32; row += 8) target[(corner.x + row) * side + corner.y + local.x] = tile[local.x][row];
}
