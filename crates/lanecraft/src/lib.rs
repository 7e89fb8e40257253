//! Runs, tests and checks GLSL and SPIR-V compute shaders on any CPU or GPU.
