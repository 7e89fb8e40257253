#version 450
// c = a * b for square matrices, with a 4x4 block of results in each invocation and no shared memory.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform Args { uint n; };
layout(binding = 1) readonly buffer A { vec4 a[]; };
layout(binding = 2) readonly buffer B { vec4 b[]; };
layout(binding = 3) writeonly buffer C { vec4 c[]; };

void main() {
    uint quads = n / 4, column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y * 4;
    vec4 sums[4] = vec4[](vec4(0.0), vec4(0.0), vec4(0.0), vec4(0.0));
    for (uint k = 0; k < quads; k++) {
        mat4 block;
        for (uint j = 0; j < 4; j++) block[j] = b[(4 * k + j) * quads + column];
        for (uint j = 0; j < 4; j++) sums[j] += block * a[(row + j) * quads + k];
    }
    for (uint j = 0; j < 4; j++) c[(row + j) * quads + column] = sums[j];
}
