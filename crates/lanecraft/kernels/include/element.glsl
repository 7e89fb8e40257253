// The element type, chosen by ELEMENT_BITS (8, 16, 32 or 64) and ELEMENT_KIND (UNSIGNED, SIGNED or FLOAT).
//
// An element lies in memory as a Stored, and four as a Stored4. In registers it is Bits, zero-extended, so that no
// narrow arithmetic is needed.
#ifndef LANECRAFT_ELEMENT
#define LANECRAFT_ELEMENT

#define UNSIGNED 1
#define SIGNED 2
#define FLOAT 3

#ifndef ELEMENT_BITS
#define ELEMENT_BITS 32
#endif
#ifndef ELEMENT_KIND
#define ELEMENT_KIND FLOAT
#endif

#if ELEMENT_BITS == 64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#define Bits uint64_t
#define Bits4 u64vec4
#define SignedBits int64_t
const int SPARE_BITS = 0;
#else
#define Bits uint
#define Bits4 uvec4
#define SignedBits int
const int SPARE_BITS = 32 - ELEMENT_BITS;
#endif

#if ELEMENT_BITS == 8
#extension GL_EXT_shader_8bit_storage : require
#define Stored uint8_t
#define Stored4 uint
Bits4 unpack_elements(uint word) { return uvec4(word) >> uvec4(0, 8, 16, 24) & 0xffu; }
uint pack_elements(Bits4 four) { return four.x | four.y << 8 | four.z << 16 | four.w << 24; }
#elif ELEMENT_BITS == 16
#extension GL_EXT_shader_16bit_storage : require
#define Stored uint16_t
#define Stored4 uvec2
Bits4 unpack_elements(uvec2 words) { return words.xxyy >> uvec4(0, 16, 0, 16) & 0xffffu; }
uvec2 pack_elements(Bits4 four) { return four.xz | four.yw << 16; }
#else
#define Stored Bits
#define Stored4 Bits4
Bits4 unpack_elements(Bits4 four) { return four; }
Bits4 pack_elements(Bits4 four) { return four; }
#endif

SignedBits sign_extended(Bits element) { return SignedBits(element << SPARE_BITS) >> SPARE_BITS; }

#endif
