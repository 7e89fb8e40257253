// Hands folds from one workgroup to another through slots at binding 2, which start as zeros.
//
// Each word carries its own mark, so that no fence is needed: on a GPU, one takes as long as a short reduction.
#ifndef LANECRAFT_PARTS
#define LANECRAFT_PARTS
#extension GL_KHR_memory_scope_semantics : require
#include "fold.glsl"

// A slot's first word holds an index of up to 29 bits, and the bits of the later words that their marks displace.
layout(binding = 2) coherent buffer Parts { uint part_words[]; };

const uint PART_WORDS = 1 + FOLD_WORDS;

// Where a slot's words lie.
struct Slot {
    uint first, stride;
};

// Each word of a line's `width` slots lies beside its neighbours', so that a subgroup reaches them at once.
Slot slot_at(uint line, uint place, uint width) { return Slot(line * PART_WORDS * width + place, width); }

void post_part(Slot slot, Fold fold) {
    uvec3 plain = fold_words(fold);
    uvec3 words = uvec3(plain.z << 3 | (plain.y & 1) << 2 | (plain.x & 1) << 1, plain.xy) | 1u;
    [[unroll]] for (uint word = 0; word < PART_WORDS; word++) {
        atomicStore(part_words[slot.first + word * slot.stride], words[word], gl_ScopeDevice, 0, 0);
    }
}

uvec3 peek_part(Slot slot) {
    uvec3 words = uvec3(1);
    [[unroll]] for (uint word = 0; word < PART_WORDS; word++) {
        words[word] = atomicLoad(part_words[slot.first + word * slot.stride], gl_ScopeDevice, 0, 0);
    }
    return words;
}

bool has_arrived(uvec3 words) { return (words.x & words.y & words.z & 1) != 0; }

Fold part_fold(uvec3 words) { return fold_of(uvec3(words.yz & ~1u | words.xx >> uvec2(1, 2) & 1u, words.x >> 3)); }

void clear_part(Slot slot) {
    [[unroll]] for (uint word = 0; word < PART_WORDS; word++) {
        atomicStore(part_words[slot.first + word * slot.stride], 0u, gl_ScopeDevice, 0, 0);
    }
}

#endif
