#version 450
// Twenty rounds of ChaCha on each block of 16 words.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint blocks[][16]; };
layout(binding = 1) writeonly buffer Out { uint mixed[][16]; };
uint state[16];

void stir(int a, int b, int d, int bits) {
    state[a] += state[b];
    uint word = state[d] ^ state[a];
    state[d] = word << bits | word >> 32 - bits;
}

void quarter(int a, int b, int c, int d) {
    stir(a, b, d, 16);
    stir(c, d, b, 12);
    stir(a, b, d, 8);
    stir(c, d, b, 7);
}

void main() {
    uint block = gl_GlobalInvocationID.x;
    for (int i = 0; i < 16; i++) state[i] = blocks[block][i];
    for (int twice = 0; twice < 10; twice++) {
        for (int i = 0; i < 4; i++) quarter(i, 4 + i, 8 + i, 12 + i);
        for (int i = 0; i < 4; i++) quarter(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    for (int i = 0; i < 16; i++) mixed[block][i] = state[i];
}
