// Counts the flags that are not zero in each tile, for compact.comp.
#version 450
#extension GL_GOOGLE_include_directive : require
#define Sum uint
#include "include/lanes.glsl"
#include "include/input.glsl"
#include "include/workgroup.glsl"

// The vectors that an invocation takes.
layout(constant_id = 2) const uint ROUNDS = 4;

layout(push_constant) uniform Arguments {
    uint count;
    // The tiles before the input's binding.
    uint first_tile;
};

layout(binding = 1) writeonly buffer Output { uint tile_counts[]; };

const uint TILE = WORKGROUP_SIZE * ROUNDS * VECTOR;

uint count_share(uint tile, bool whole) {
    uint share = 0;
    [[unroll]] for (uint round = 0; round < ROUNDS; round++) {
        uint index = (tile * ROUNDS + round) * WORKGROUP_SIZE + lane_rank();
        if (!whole && (tile * ROUNDS + round) * WORKGROUP_SIZE * VECTOR >= count) break;
        Bits4 flags = whole ? load_vector(index) : load_vector_before(index, count);
        [[unroll]] for (uint v = 0; v < VECTOR; v++) share += uint(min(flags[v], Bits(1)));
    }
    return share;
}

void main() {
    uint tile = workgroup_number();
    if (tile >= divide_up(count, TILE)) return;
    uint total = workgroup_sum(tile < count / TILE ? count_share(tile, true) : count_share(tile, false));
    if (lane_rank() == 0) tile_counts[first_tile + tile] = total;
}
