#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

// The running total of up to 64 numbers, right at every subgroup size:
//
//     lanecraft run examples/running_total.comp --in 'values=[3,1,4,1,5,9,2,6]'

layout(local_size_x = 64) in;

layout(binding = 0) buffer Values { int values[]; };

shared int subgroup_totals[64];

void main() {
    uint i = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    bool present = i < values.length();
    int value = present ? values[i] : 0;

    int total = subgroupInclusiveAdd(value);
    int subgroup_total = subgroupAdd(value);
    if (subgroupElect()) subgroup_totals[gl_SubgroupID] = subgroup_total;
    barrier();

    for (uint earlier = 0; earlier < gl_SubgroupID; earlier++) total += subgroup_totals[earlier];
    if (present) values[i] = total;
}
