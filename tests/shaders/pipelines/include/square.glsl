#ifndef SQUARE_GLSL
#define SQUARE_GLSL
uint square(uint x) { return x * x; }
#endif
