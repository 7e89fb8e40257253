#version 450
// The Fourier transform of each block of 512 complex numbers, in shared memory.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { vec2 signal[]; };
layout(binding = 1) writeonly buffer Out { vec2 spectrum[]; };
shared vec2 block[512];

void main() {
    uint t = gl_LocalInvocationID.x, start = gl_WorkGroupID.x * 512;
    for (uint i = t; i < 512; i += 256) block[bitfieldReverse(i) >> 23] = signal[start + i];
    barrier();
    for (uint span = 1; span < 512; span *= 2) {
        uint k = t % span, low = t / span * 2 * span + k;
        float angle = -3.14159265 * float(k) / float(span);
        vec2 a = block[low], b = block[low + span], turn = vec2(cos(angle), sin(angle));
        b = vec2(b.x * turn.x - b.y * turn.y, b.x * turn.y + b.y * turn.x);
        block[low] = a + b;
        block[low + span] = a - b;
        barrier();
    }
    for (uint i = t; i < 512; i += 256) spectrum[start + i] = block[i];
}
