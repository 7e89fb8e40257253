// A compaction's flags as bits, which count.comp writes and compact.comp reads.
//
// A tile is BLOCKS blocks, one after another. An invocation has a word for each block, with a bit for each of ROUNDS
// elements. In one round, a subgroup's elements are adjacent.
#ifndef LANECRAFT_MARKS
#define LANECRAFT_MARKS
#include "lanes.glsl"

// At most 32, and a multiple of count.comp's VECTOR.
layout(constant_id = 2) const uint ROUNDS = 32;
layout(constant_id = 3) const uint BLOCKS = 1;

const uint BLOCK = WORKGROUP_SIZE * ROUNDS;
const uint TILE = BLOCK * BLOCKS;

uint word_index(uint block) { return block * WORKGROUP_SIZE + lane_rank(); }

uint element_index(uint block, uint round) {
    return block * BLOCK + (gl_SubgroupID * ROUNDS + round) * subgroup_lanes() + gl_SubgroupInvocationID;
}

#endif
