#version 450
// Sorts each block of 256 keys in shared memory.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { uint keys[]; };
layout(binding = 1) writeonly buffer Out { uint sorted[]; };
shared uint block[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    block[t] = keys[gl_GlobalInvocationID.x];
    barrier();
    for (uint size = 2; size <= 256; size <<= 1)
        for (uint gap = size >> 1; gap > 0; gap >>= 1) {
            uint partner = t ^ gap;
            if (partner > t) {
                uint low = block[t], high = block[partner];
                if ((low > high) == ((t & size) == 0)) {
                    block[t] = high;
                    block[partner] = low;
                }
            }
            barrier();
        }
    sorted[gl_GlobalInvocationID.x] = block[t];
}
