// Sums and searches over a workgroup, all of which must make each call. Define Sum as a scalar type first.
#ifndef LANECRAFT_WORKGROUP
#define LANECRAFT_WORKGROUP
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "lanes.glsl"

shared Sum subgroup_sums[WORKGROUP_SIZE];
shared uint subgroup_firsts[WORKGROUP_SIZE];

// Adds up `value` in an order that is the same on every run. `earlier` is the share of the subgroups before this one.
Sum workgroup_sum(Sum value, out Sum earlier) {
    Sum own = subgroupAdd(value);
    earlier = Sum(0);
    if (subgroup_count() == 1) return own;

    if (subgroupElect()) subgroup_sums[gl_SubgroupID] = own;
    barrier();
    precise Sum total = Sum(0);
    for (uint subgroup = 0; subgroup < subgroup_count(); subgroup++) {
        earlier = subgroup == gl_SubgroupID ? total : earlier;
        total += subgroup_sums[subgroup];
    }
    barrier();
    return total;
}

Sum workgroup_sum(Sum value) {
    Sum earlier;
    return workgroup_sum(value, earlier);
}

// The lowest `lane_rank` at which `condition` holds, or else WORKGROUP_SIZE.
uint workgroup_first(bool condition) {
    uint first = subgroupMin(condition ? lane_rank() : WORKGROUP_SIZE);
    if (subgroup_count() == 1) return first;

    if (subgroupElect()) subgroup_firsts[gl_SubgroupID] = first;
    barrier();
    first = WORKGROUP_SIZE;
    for (uint subgroup = 0; subgroup < subgroup_count(); subgroup++) first = min(first, subgroup_firsts[subgroup]);
    barrier();
    return first;
}

#endif
