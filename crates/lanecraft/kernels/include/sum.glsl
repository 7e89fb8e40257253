// The type in which elements are added, and that in which sums are stored. As in NumPy, integers add up in 64 bits.
#ifndef LANECRAFT_SUM
#define LANECRAFT_SUM
#include "element.glsl"

#if ELEMENT_KIND != FLOAT
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#define Sum uint64_t
#define Sum2 u64vec2
#define Sum4 u64vec4
const uint SUM_WORDS = 2;
Sum term_of(Bits element) { return ELEMENT_KIND == SIGNED ? Sum(int64_t(sign_extended(element))) : Sum(element); }
uvec2 words_of(Sum sum) { return unpackUint2x32(sum); }
Sum sum_of(uvec2 words) { return packUint2x32(words); }
#elif ELEMENT_BITS == 64
#define Sum double
#define Sum2 dvec2
#define Sum4 dvec4
const uint SUM_WORDS = 2;
Sum term_of(Bits element) { return uint64BitsToDouble(element); }
uvec2 words_of(Sum sum) { return unpackDouble2x32(sum); }
Sum sum_of(uvec2 words) { return packDouble2x32(words); }
#else
#define Sum float
#define Sum2 vec2
#define Sum4 vec4
const uint SUM_WORDS = 1;
Sum term_of(Bits element) { return ELEMENT_BITS == 16 ? unpackHalf2x16(element).x : uintBitsToFloat(element); }
uvec2 words_of(Sum sum) { return uvec2(floatBitsToUint(sum), 0); }
Sum sum_of(uvec2 words) { return uintBitsToFloat(words.x); }
#endif

#if ELEMENT_KIND == FLOAT && ELEMENT_BITS == 16
#define StoredSum uint16_t
#define StoredSum2 uint
#define StoredSum4 uvec2
#define stored_sum(sum) uint16_t(packHalf2x16(vec2(sum, 0)))
uint stored_sums(vec2 sums) { return packHalf2x16(sums); }
uvec2 stored_sums(vec4 sums) { return uvec2(packHalf2x16(sums.xy), packHalf2x16(sums.zw)); }
#else
#define StoredSum Sum
#define StoredSum2 Sum2
#define StoredSum4 Sum4
#define stored_sum(sum) (sum)
Sum2 stored_sums(Sum2 sums) { return sums; }
Sum4 stored_sums(Sum4 sums) { return sums; }
#endif

#endif
