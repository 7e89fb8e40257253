#version 450
// Runs on most GPUs, but Vulkan promises only 256 invocations in a workgroup.
layout(local_size_x = 1024) in;

void main() {}
