#version 450
#extension GL_KHR_shader_subgroup_shuffle_relative : require
// Each invocation takes its neighbour's value, but a subgroup's last has no neighbour.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    values[i] = subgroupShuffleDown(values[i], 1);
}
