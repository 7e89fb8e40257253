// Keeps the values whose flag is not zero, in order. The flags are the elements; a value is of type VALUE.
//
// It runs after count.comp, with tiles of the same size, and an inclusive scan of those counts.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_ballot : require
#define Sum uint
#include "include/lanes.glsl"
#include "include/input.glsl"
#include "include/workgroup.glsl"

// A value in memory, and in registers.
#ifndef VALUE
#define VALUE uint
#endif
#ifndef HELD_VALUE
#define HELD_VALUE VALUE
#endif

// A tile is BLOCKS blocks, one after another, and an invocation takes ROUNDS values of each.
layout(constant_id = 2) const uint ROUNDS = 16;
layout(constant_id = 3) const uint BLOCKS = 1;

layout(push_constant) uniform Arguments {
    uint count;
    // The tiles before the inputs' bindings.
    uint first_tile;
    // The kept values before the output's binding, modulo 2^32.
    uint first_kept;
    // The values that this binding has room for. Only flags that changed since they were counted ask for more.
    uint room;
};

layout(binding = 1) writeonly buffer Output { VALUE kept_values[]; };
layout(binding = 2) readonly buffer Values { VALUE values[]; };
// How many values are kept up to the end of each tile, in 64 bits.
layout(binding = 3) readonly buffer Ends { uvec2 tile_ends[]; };

const uint BLOCK = WORKGROUP_SIZE * ROUNDS;
const uint TILE = BLOCK * BLOCKS;

// Stores the block's kept values from `place` on, and gives the place after them.
uint compact_block(uint block_start, bool whole, uint place) {
    uint start = block_start + gl_SubgroupID * subgroup_lanes() * ROUNDS + gl_SubgroupInvocationID;
    bool keeps[ROUNDS];
    HELD_VALUE held[ROUNDS];
    uint share = 0;
    [[unroll]] for (uint round = 0; round < ROUNDS; round++) {
        uint index = start + round * subgroup_lanes();
        keeps[round] = false;
        if (whole || index < count) {
            keeps[round] = load_element(index) != 0;
            // Loading only the kept values would save bandwidth, but lose more in latency.
            held[round] = HELD_VALUE(values[index]);
        }
        share += uint(keeps[round]);
    }

    uint earlier, end = place + workgroup_sum(share, earlier);
    place += earlier;
    [[unroll]] for (uint round = 0; round < ROUNDS; round++) {
        uvec4 votes = subgroupBallot(keeps[round]);
        uint next = place + subgroupBallotBitCount(votes);
        if (next > place && next <= room) {
            uint own_place = place + subgroupBallotExclusiveBitCount(votes);
            if (keeps[round]) kept_values[own_place] = VALUE(held[round]);
        }
        place = next;
    }
    return subgroup_count() == 1 ? place : end;
}

void main() {
    uint tile = workgroup_number();
    if (tile >= divide_up(count, TILE)) return;
    uint place = (first_tile + tile == 0 ? 0 : tile_ends[first_tile + tile - 1].x) - first_kept;
    uint start = tile * TILE, end = min(start + TILE, count);
    for (uint block = 0; block < BLOCKS && start + BLOCK <= end; block++, start += BLOCK) {
        place = compact_block(start, true, place);
    }
    if (start < end) compact_block(start, false, place);
}
