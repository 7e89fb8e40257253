#version 450
// A 5 × 5 binomial blur between storage images.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) readonly uniform image2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;

const float WEIGHTS[5] = float[](0.0625, 0.25, 0.375, 0.25, 0.0625);

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), size = imageSize(source);
    if (any(greaterThanEqual(at, size))) return;
    vec4 sum = vec4(0);
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            sum += WEIGHTS[x + 2] * WEIGHTS[y + 2] * imageLoad(source, clamp(at + ivec2(x, y), ivec2(0), size - 1));
    imageStore(target, at, sum);
}
