// Packs flags into bits, and counts those that are not zero in each tile, for compact.comp.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_shuffle : require
#define Sum uint
#include "include/lanes.glsl"
#include "include/input.glsl"
#include "include/marks.glsl"
#include "include/workgroup.glsl"

layout(push_constant) uniform Arguments {
    uint count;
    // The tiles before the bindings of the input and the marks.
    uint first_tile;
};

layout(binding = 1) writeonly buffer Output { uint tile_counts[]; };
layout(binding = 2) writeonly buffer Marks { uint marks[]; };

// Bit `VECTOR * n + v` tells of element v of this lane's vector number n.
uint read_marks(uint block, bool whole) {
    uint first = (element_index(block, 0) - gl_SubgroupInvocationID) / VECTOR + gl_SubgroupInvocationID, word = 0;
    [[unroll]] for (uint number = 0; number < ROUNDS / VECTOR; number++) {
        uint index = first + number * subgroup_lanes();
        Bits4 flags = whole ? load_vector(index) : load_vector_before(index, count);
        [[unroll]] for (uint v = 0; v < VECTOR; v++) word |= uint(min(flags[v], Bits(1))) << number * VECTOR + v;
    }
    return word;
}

// Moves each bit from the lane that read its flag to the lane that will move its value.
uint deal_marks(uint word) {
    if (VECTOR == 1) return word;
    uint dealt = 0, every_vector = ~0u / ((1u << VECTOR) - 1);
    [[unroll]] for (uint round = 0; round < VECTOR; round++) {
        uint element = round * subgroup_lanes() + gl_SubgroupInvocationID;
        dealt |= (subgroupShuffle(word, element / VECTOR) >> element % VECTOR & every_vector) << round;
    }
    return dealt;
}

void main() {
    uint tile = workgroup_number(), share = 0;
    if (tile >= divide_up(count, TILE)) return;
    for (uint block = tile * BLOCKS; block < (tile + 1) * BLOCKS && block * BLOCK < count; block++) {
        uint word = deal_marks(block < count / BLOCK ? read_marks(block, true) : read_marks(block, false));
        marks[word_index(block)] = word;
        share += bitCount(word);
    }
    uint total = workgroup_sum(share);
    if (lane_rank() == 0) tile_counts[first_tile + tile] = total;
}
