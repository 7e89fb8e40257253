//! The limits that glslang checks a shader against, and gives it as `gl_Max...` constants.

use glslang_sys as sys;

/// The values of glslang's own command line, for all that a compute shader can depend on.
pub(super) fn for_compute() -> sys::glslang_resource_t {
    sys::glslang_resource_t {
        max_compute_work_group_count_x: 65535,
        max_compute_work_group_count_y: 65535,
        max_compute_work_group_count_z: 65535,
        max_compute_work_group_size_x: 1024,
        max_compute_work_group_size_y: 1024,
        max_compute_work_group_size_z: 64,
        max_compute_uniform_components: 1024,
        max_compute_texture_image_units: 16,
        max_compute_image_uniforms: 8,
        max_compute_atomic_counters: 8,
        max_compute_atomic_counter_buffers: 1,
        max_atomic_counter_bindings: 1,
        max_combined_texture_image_units: 80,
        max_combined_image_uniforms: 8,
        max_image_units: 8,
        max_samples: 4,
        min_program_texel_offset: -8,
        max_program_texel_offset: 7,
        // Of no use to compute, but built-in arrays of every stage are declared with these lengths.
        max_lights: 32,
        max_clip_planes: 6,
        max_texture_units: 32,
        max_texture_coords: 32,
        max_draw_buffers: 32,
        max_patch_vertices: 32,
        limits: sys::glslang_limits_t::default(),
        // SAFETY: the structure holds only integers and booleans.
        ..unsafe { std::mem::zeroed() }
    }
}
