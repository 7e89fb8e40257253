#version 450
// Unrolls an sRGB cube map by longitude and latitude.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform samplerCube sky;
layout(binding = 1, rgba16f) writeonly uniform image2D target;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 angle = ((vec2(at) + 0.5) / vec2(imageSize(target)) - 0.5) * radians(vec2(360, 180));
    vec3 ray = vec3(cos(angle.y) * cos(angle.x), sin(angle.y), cos(angle.y) * sin(angle.x));
    imageStore(target, at, textureLod(sky, ray, 0));
}
