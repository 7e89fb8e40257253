#version 450
// A turned texture, whose level of detail grows down the picture.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 place = (vec2(at) + 0.5) / vec2(imageSize(target));
    imageStore(target, at, textureLod(source, mat2(0.8, 0.6, -0.6, 0.8) * (place - 0.5) + 0.5, 4 * place.y));
}
