#version 460
// Every sort of image instruction, for the tests to damage.
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Values { vec4 values[8]; };
layout(binding = 1) uniform sampler2D flat_images[2];
layout(binding = 2) uniform textureCubeArray cubes;
layout(binding = 3) uniform sampler separate;
layout(binding = 4, r32ui) uniform uimage3D counts;
layout(binding = 5, rgba8) uniform imageBuffer row;

vec4 look(textureCubeArray image, sampler how, vec4 at) {
    return textureGrad(samplerCubeArray(image, how), at, at.yzx, at.zxy) + textureGather(samplerCubeArray(image, how), at, 2);
}

void main() {
    int i = int(gl_LocalInvocationIndex);
    vec4 at = values[i], sum = look(cubes, separate, at) + imageLoad(row, i);
    sum += textureProjLodOffset(flat_images[nonuniformEXT(i & 1)], at, at.z, ivec2(1, -2));
    sum += textureGatherOffsets(flat_images[0], at.xy, ivec2[](ivec2(1), ivec2(2), ivec2(-3), ivec2(0, 4)));
    sum += texelFetch(flat_images[1], textureSize(flat_images[0], i) - 1, textureQueryLevels(flat_images[1]) - i);
    imageStore(row, imageSize(row) - i, sum);
    imageStore(counts, ivec3(i), imageLoad(counts, imageSize(counts) - i));
    values[i].x = imageAtomicAdd(counts, ivec3(at), 1) + imageAtomicCompSwap(counts, ivec3(i, 0, 1), 2, 3);
}
