#version 450
// Clears a picture, and is right only if that has 8-bit channels.
layout(binding = 0, rgba8) uniform writeonly image2D picture;

void main() {
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(0));
}
