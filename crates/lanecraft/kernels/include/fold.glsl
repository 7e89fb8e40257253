// What a reduction knows of the elements that it has seen, chosen by OPERATION (SUM, MIN, MAX, ARGMIN or ARGMAX).
//
//   Fold fold_start(uint index)                     has seen nothing; no later index is below `index`
//   void fold_in(inout Fold, Bits, uint index)      sees one more element, in ascending order of index
//   Fold fold_merge(Fold, Fold)                     in either order
//   Fold fold_subgroup(Fold)                        merges all active lanes
//   Fold fold_shuffle_xor(Fold, uint mask)          another lane's
//   uvec3 fold_words(Fold), Fold fold_of(uvec3)     as bits: a value in the first FOLD_WORDS, and any index in the last
#ifndef LANECRAFT_FOLD
#define LANECRAFT_FOLD
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require

#define SUM 1
#define MIN 2
#define MAX 3
#define ARGMIN 4
#define ARGMAX 5

#ifndef OPERATION
#define OPERATION ARGMAX
#endif
#define FINDS_INDEX (OPERATION == ARGMIN || OPERATION == ARGMAX)
#define FINDS_LEAST (OPERATION == MIN || OPERATION == ARGMIN)

#if OPERATION == SUM
#include "sum.glsl"
#define Fold Sum
Fold fold_start(uint index) { return Sum(0); }
void fold_in(inout Fold fold, Bits element, uint index) { fold += term_of(element); }
Fold fold_merge(Fold a, Fold b) { return a + b; }
Fold fold_subgroup(Fold fold) { return subgroupAdd(fold); }
Fold fold_shuffle_xor(Fold fold, uint mask) { return subgroupShuffleXor(fold, mask); }
const uint FOLD_WORDS = SUM_WORDS;
uvec3 fold_words(Fold fold) { return uvec3(words_of(fold), 0); }
Fold fold_of(uvec3 words) { return sum_of(words.xy); }

#elif !FINDS_INDEX
#include "order.glsl"
#define Fold Key
Fold fold_start(uint index) { return WORST_KEY; }
void fold_in(inout Fold fold, Bits element, uint index) { fold = max(fold, key_of(element, FINDS_LEAST, true)); }
Fold fold_merge(Fold a, Fold b) { return max(a, b); }
Fold fold_subgroup(Fold fold) { return subgroupMax(fold); }
Fold fold_shuffle_xor(Fold fold, uint mask) { return subgroupShuffleXor(fold, mask); }
const uint FOLD_WORDS = KEY_WORDS;
uvec3 fold_words(Fold fold) { return uvec3(key_words(fold), 0); }
Fold fold_of(uvec3 words) { return key_of_words(words.xy); }

#else
#include "order.glsl"
struct Fold {
    Key key;
    uint index;
};

// This wins only where every element has the worst key, and then the first index is the right one.
Fold fold_start(uint index) { return Fold(WORST_KEY, index); }

void fold_in(inout Fold fold, Bits element, uint index) {
    Key key = key_of(element, FINDS_LEAST, false);
    fold = Fold(max(key, fold.key), key > fold.key ? index : fold.index);
}

Fold fold_merge(Fold a, Fold b) {
    uint index = a.key == b.key ? min(a.index, b.index) : a.key > b.key ? a.index : b.index;
    return Fold(max(a.key, b.key), index);
}

Fold fold_subgroup(Fold fold) {
    Key best = subgroupMax(fold.key);
    return Fold(best, subgroupMin(fold.key == best ? fold.index : ~0u));
}

Fold fold_shuffle_xor(Fold fold, uint mask) {
    return Fold(subgroupShuffleXor(fold.key, mask), subgroupShuffleXor(fold.index, mask));
}

const uint FOLD_WORDS = KEY_WORDS;
uvec3 fold_words(Fold fold) { return uvec3(key_words(fold.key), fold.index); }
Fold fold_of(uvec3 words) { return Fold(key_of_words(words.xy), words.z); }
#endif

#endif
