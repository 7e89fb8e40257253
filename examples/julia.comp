#version 450
// Draws a Julia set, coloured by how soon each point escapes.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform writeonly image2D picture;

vec3 shade(vec2 z) {
    for (int n = 0; n < 400; n++) {
        z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + vec2(-0.8, 0.156);
        if (dot(z, z) > 256) {
            float time = sqrt(n + 3 - log2(log2(dot(z, z))) + 1);
            return (0.5 - 0.5 * cos(0.4 * time + vec3(-0.9, -0.4, 0.2))) * min(time / 5, 1);
        }
    }
    return vec3(0);
}

void main() {
    ivec2 here = ivec2(gl_GlobalInvocationID.xy), size = imageSize(picture);
    if (any(greaterThanEqual(here, size))) return;
    vec3 colour = vec3(0);
    for (int i = 0; i < 9; i++) colour += shade((here + vec2(i % 3, i / 3) / 3 - 0.5 * size) * 1.8 / size.y);
    imageStore(picture, here, vec4(colour / 9, 1));
}
