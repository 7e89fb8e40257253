//! lanecraft's disk cache of compiled shaders.
