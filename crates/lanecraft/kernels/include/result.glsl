// A reduction's results at binding 1, in NumPy's types, written one or four at a time.
#ifndef LANECRAFT_RESULT
#define LANECRAFT_RESULT
#include "fold.glsl"

#if OPERATION == SUM
#define Result Sum
#define StoredResult StoredSum
#define StoredResult4 StoredSum4
#define stored_result stored_sum
#define stored_results(a, b, c, d) stored_sums(Sum4(a, b, c, d))
Result result_of(Fold fold, uvec2 first_index) { return fold; }

#elif !FINDS_INDEX
#define Result Bits
#define StoredResult Stored
#define StoredResult4 Stored4
#define stored_result Stored
#define stored_results(a, b, c, d) pack_elements(Bits4(a, b, c, d))
Result result_of(Fold fold, uvec2 first_index) { return element_of(fold, FINDS_LEAST); }

#else
// An index is a low word and a high one, so that it needs no 64-bit arithmetic.
#define Result uvec2
#define StoredResult uvec2
struct StoredResult4 {
    uvec4 first_two, last_two;
};
#define stored_result uvec2
#define stored_results(a, b, c, d) StoredResult4(uvec4(a, b), uvec4(c, d))

Result result_of(Fold fold, uvec2 first_index) {
    uint low = first_index.x + fold.index;
    return uvec2(low, first_index.y + uint(low < first_index.x));
}
#endif

layout(binding = 1) writeonly buffer Output { StoredResult results[]; };
layout(binding = 1) writeonly buffer OutputByFours { StoredResult4 result_fours[]; };

// Writes the first of `values`, or all four at a place that is a multiple of 4.
void store_results(uint place, uint count, Result values[4]) {
    if (count == 1) {
        results[place] = stored_result(values[0]);
    } else {
        result_fours[place / 4] = stored_results(values[0], values[1], values[2], values[3]);
    }
}

#endif
