#include "square.glsl"

uint cube(uint x) { return square(x) * x; }
