// Keeps the values that are marked, in order. A value is of type VALUE.
//
// It runs after count.comp, with the same constants and subgroup size, and an inclusive scan of those counts.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_ballot : require
#define Sum uint
#include "include/lanes.glsl"
#include "include/marks.glsl"
#include "include/workgroup.glsl"

// A value in memory, and in registers.
#ifndef VALUE
#define VALUE uint
#endif
#ifndef HELD_VALUE
#define HELD_VALUE VALUE
#endif

// The loads that an invocation has in flight, a divisor of ROUNDS.
layout(constant_id = 4) const uint UNROLL = 16;
// Loads the values that are not kept too, since a CPU fetches ahead only along an unbroken run.
layout(constant_id = 5) const bool STREAM = false;

layout(push_constant) uniform Arguments {
    uint count;
    // The tiles before the inputs' bindings.
    uint first_tile;
    // The kept values before the output's binding, modulo 2^32.
    uint first_kept;
};

layout(binding = 0) readonly buffer Marks { uint marks[]; };
layout(binding = 1) writeonly buffer Output { VALUE kept_values[]; };
layout(binding = 2) readonly buffer Values { VALUE values[]; };
// How many values are kept up to the end of each tile, in 64 bits.
layout(binding = 3) readonly buffer Ends { uvec2 tile_ends[]; };

// Stores the kept values of UNROLL rounds from `place` on, and moves that past them.
void compact_rounds(uint block, uint first_round, uint word, bool loads_all, inout uint place) {
    HELD_VALUE held[UNROLL];
    [[unroll]] for (uint u = 0; u < UNROLL; u++) {
        held[u] = HELD_VALUE(0);
        if (loads_all || (word & 1u << u) != 0) held[u] = HELD_VALUE(values[element_index(block, first_round + u)]);
    }
    [[unroll]] for (uint u = 0; u < UNROLL; u++) {
        bool keeps = (word & 1u << u) != 0;
        uvec4 votes = subgroupBallot(keeps);
        uint own_place = place + subgroupBallotExclusiveBitCount(votes);
        if (keeps) kept_values[own_place] = VALUE(held[u]);
        place += subgroupBallotBitCount(votes);
    }
}

void main() {
    uint tile = workgroup_number();
    if (tile >= divide_up(count, TILE)) return;
    uint start = (first_tile + tile == 0 ? 0 : tile_ends[first_tile + tile - 1].x) - first_kept;
    for (uint block = tile * BLOCKS; block < (tile + 1) * BLOCKS && block * BLOCK < count; block++) {
        uint word = marks[word_index(block)], earlier;
        uint total = workgroup_sum(bitCount(word), earlier), place = start + earlier;
        for (uint round = 0; round < ROUNDS; round += UNROLL) {
            if (STREAM && block < count / BLOCK) {
                compact_rounds(block, round, word >> round, true, place);
            } else {
                compact_rounds(block, round, word >> round, false, place);
            }
        }
        start += total;
    }
}
