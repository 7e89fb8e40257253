//! Runs SPIR-V compute shaders on a Vulkan device.
