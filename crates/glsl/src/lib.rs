//! Compiles GLSL and SPIR-V assembly to SPIR-V.
