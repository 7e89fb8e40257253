#version 450
// Each texel of `target` is the mean of the 5 × 5 around it in `source`.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba8) uniform readonly image2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;

void main() {
    ivec2 here = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(here, imageSize(target)))) return;
    vec4 sum = vec4(0);
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            sum += imageLoad(source, clamp(here + ivec2(x, y), ivec2(0), imageSize(source) - 1));
    imageStore(target, here, sum / 25);
}
