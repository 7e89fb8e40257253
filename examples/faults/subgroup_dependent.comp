#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// Adds up 32 values, and takes them for one subgroup.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    uint sum = subgroupAdd(values[gl_LocalInvocationID.x]);
    if (gl_LocalInvocationID.x == 0) values[0] = sum;
}
