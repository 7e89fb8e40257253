// Where an invocation stands in its workgroup and in the dispatch.
//
// A workgroup is WORKGROUP_SIZE invocations along x, a power of two. Its subgroups must be full, unless one subgroup
// holds all of it: create the pipeline with VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT.
#ifndef LANECRAFT_LANES
#define LANECRAFT_LANES
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_basic : require

layout(constant_id = 0) const uint WORKGROUP_SIZE = 256;
layout(local_size_x = 256, local_size_x_id = 0) in;

// gl_SubgroupSize if the host is sure of it, or else 0. NVIDIA's compiler unrolls no loop that the built-in bounds.
layout(constant_id = 100) const uint SUBGROUP_SIZE = 0;

// The invocations in each subgroup.
uint subgroup_lanes() { return min(SUBGROUP_SIZE != 0 ? SUBGROUP_SIZE : gl_SubgroupSize, WORKGROUP_SIZE); }

uint subgroup_count() { return WORKGROUP_SIZE / subgroup_lanes(); }

// Numbers the workgroup's invocations subgroup by subgroup, which Vulkan does not promise of gl_LocalInvocationIndex.
uint lane_rank() { return gl_SubgroupID * subgroup_lanes() + gl_SubgroupInvocationID; }

// A device may take only 65,535 workgroups along x, so a longer launch goes on along y.
uint workgroup_number() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }

uint divide_up(uint total, uint each) { return (total + each - 1) / each; }

#endif
