#version 450
// Reinhard's operator and a gamma curve, from half floats to bytes.
layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 0, rgba16f) readonly uniform image2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec3 light = imageLoad(source, at).rgb;
    imageStore(target, at, vec4(pow(light / (1 + light), vec3(1 / 2.2)), 1));
}
