#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
// Scales each row of half floats to a root mean square of one, in one workgroup.
layout(local_size_x = 128) in;
layout(binding = 0) uniform Args { uint quads; };
layout(binding = 1) readonly buffer In { f16vec4 x[]; };
layout(binding = 2) writeonly buffer Out { f16vec4 y[]; };
shared float partial[128];

void main() {
    uint row = gl_WorkGroupID.x * quads;
    float sum = 0.0;
    for (uint i = gl_LocalInvocationID.x; i < quads; i += 128) sum += dot(vec4(x[row + i]), vec4(x[row + i]));
    sum = subgroupAdd(sum);
    if (subgroupElect()) partial[gl_SubgroupID] = sum;
    barrier();
    sum = 0.0;
    for (uint s = 0; s < gl_NumSubgroups; s++) sum += partial[s];
    float scale = inversesqrt(sum / float(4 * quads));
    for (uint i = gl_LocalInvocationID.x; i < quads; i += 128) y[row + i] = f16vec4(vec4(x[row + i]) * scale);
}
