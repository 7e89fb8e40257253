#version 450
// One step of heat diffusion, with a seven-point stencil.
layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;
layout(binding = 0, r32f) readonly uniform image3D source;
layout(binding = 1, r32f) writeonly uniform image3D target;

float heat(int x, int y, int z) {
    return imageLoad(source, clamp(ivec3(gl_GlobalInvocationID) + ivec3(x, y, z), ivec3(0), imageSize(source) - 1)).r;
}

void main() {
    float around = heat(-1, 0, 0) + heat(1, 0, 0) + heat(0, -1, 0) + heat(0, 1, 0) + heat(0, 0, -1) + heat(0, 0, 1);
    imageStore(target, ivec3(gl_GlobalInvocationID), vec4(0.4 * heat(0, 0, 0) + 0.1 * around));
}
