#extension GL_EXT_maximal_reconvergence : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(binding = 0) uniform Arguments { uint zero, one, few, many, noise; };
layout(binding = 1) readonly buffer Words { uint words[]; };
layout(binding = 2) readonly buffer Bytes { uint8_t bytes[]; };
layout(binding = 3) readonly buffer Quads { uvec4 quads[]; };
layout(binding = 4) readonly buffer Pairs { u16vec2 pairs[]; };
layout(binding = 5) buffer Cells { uint cells[]; };
layout(binding = 6) buffer Vectors { uvec4 vectors[]; };
layout(binding = 7) buffer Pixels { u8vec4 pixels[]; };
layout(binding = 8) buffer Totals { uint totals[16]; };
shared uint board[SIZE];
shared uint tally[8];
const uint table[7] = uint[](3u, 1u, 4u, 1u, 5u, 9u, 2u);

#define lid gl_LocalInvocationIndex
#define group ((gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x + gl_WorkGroupID.x)
#define gid (group * SIZE + lid)
// The workgroup always agrees on w0 and w1.
uint v0, v1, v2, v3, w0, w1, own[6];

void start() {
    v0 = words[gid]; v1 = lid; v2 = noise; v3 = gid * 3u; w0 = group; w1 = few;
    for (uint i = 0u; i < 6u; i++) own[i] = lid + i;
#if !ALONE
    board[lid] = gid;
    for (uint i = lid; i < 8u; i += SIZE) tally[i] = 0u;
    barrier();
#endif
}

void finish() {
    uint hash = (((v0 * 31u + v1) * 31u + v2) * 31u + v3) * 31u + w0 * 7u + w1;
    for (uint i = 0u; i < 6u; i++) hash = hash * 33u + own[i];
    cells[3u * CELLS * TOTAL + gid] = hash;
}

uint peek(uint value, uint lane) {
    lane &= gl_SubgroupSize - 1u;
    uint theirs = subgroupShuffle(value, lane);
    return subgroupBallotBitExtract(subgroupBallot(true), lane) ? theirs : value;
}

// A long loop over adjacent elements.
uint stream(uint seed) {
    for (uint i = lid; i < 32u * SIZE; i += SIZE) seed = seed * 3u + words[i];
    return seed;
}

uint bits(float x) { return isnan(x) ? 1u : floatBitsToUint(x); }
