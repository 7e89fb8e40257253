// saxpy.comp, for Oclgrind.
kernel void saxpy(uint n, float a, global const float *x, global const float *y, global float *z) {
    uint i = get_global_id(0);
    if (i < n) z[i] = a * x[i] + y[i];
}
