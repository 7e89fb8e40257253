#version 450
// The edges of an RGBA8 picture, with black beyond its border.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform Args { int width; int height; };
layout(binding = 1) readonly buffer In { uint pixels[]; };
layout(binding = 2) writeonly buffer Out { float edges[]; };

float grey(int x, int y) {
    if (x < 0 || y < 0 || x >= width || y >= height) return 0.0;
    return dot(unpackUnorm4x8(pixels[y * width + x]).rgb, vec3(0.25, 0.5, 0.25));
}

void main() {
    int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
    if (x >= width || y >= height) return;
    vec2 slope = vec2(0.0);
    for (int k = -1; k <= 1; k++) {
        float weight = k == 0 ? 2.0 : 1.0;
        slope += weight * vec2(grey(x + 1, y + k) - grey(x - 1, y + k), grey(x + k, y + 1) - grey(x + k, y - 1));
    }
    edges[y * width + x] = length(slope);
}
