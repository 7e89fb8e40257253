#version 450
// One generation of Conway's Life on a torus, from a flat index.
layout(local_size_x = 256) in;
layout(binding = 0) uniform Args { uint width; uint height; };
layout(binding = 1) readonly buffer In { uint cells[]; };
layout(binding = 2) writeonly buffer Out { uint next[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, x = i % width, y = i / width, alive = 0;
    if (y >= height) return;
    for (uint dy = 0; dy < 3; dy++)
        for (uint dx = 0; dx < 3; dx++) alive += cells[(y + dy + height - 1) % height * width + (x + dx + width - 1) % width];
    next[i] = uint(alive == 3 || (alive == 4 && cells[i] == 1));
}
