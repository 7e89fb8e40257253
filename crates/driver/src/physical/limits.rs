//! The device's limits. Those of drawing are the least that Vulkan allows, since programs check them before they
//! accept a device.

use ash::vk;

/// The JIT's offsets have 31 bits.
pub const BUFFER_BYTES: u64 = lanecraft_cpu::MAX_BUFFER_BYTES as u64 / ALIGNMENT * ALIGNMENT;
/// A cache line, and the widest vector.
pub const ALIGNMENT: u64 = 64;
pub const PUSH_CONSTANT_BYTES: usize = 256;
pub const DESCRIPTOR_SETS: usize = 8;
pub const DESCRIPTORS: u32 = 1 << 20;
pub const INLINE_BLOCK_BYTES: u32 = 1 << 16;
pub const INVOCATIONS: u32 = 1024;
/// A shader reaches an image as one buffer, so this falls just short of the 2 GiB that Vulkan asks for.
pub const IMAGE_BYTES: u64 = BUFFER_BYTES;
pub const IMAGE_SIDE: u32 = 16384;
pub const VOLUME_SIDE: u32 = 2048;
pub const IMAGE_LAYERS: u32 = 2048;

macro_rules! limits {
    ($($value:expr => $($member:ident)*;)*) => {
        pub fn core() -> vk::PhysicalDeviceLimits {
            vk::PhysicalDeviceLimits { $($($member: $value,)*)* ..Default::default() }
        }
    };
}

limits! {
    BUFFER_BYTES as u32 => max_uniform_buffer_range max_storage_buffer_range;
    PUSH_CONSTANT_BYTES as u32 => max_push_constants_size;
    u32::MAX => max_memory_allocation_count;
    1 => buffer_image_granularity optimal_buffer_copy_offset_alignment optimal_buffer_copy_row_pitch_alignment;
    ALIGNMENT as usize => min_memory_map_alignment;
    ALIGNMENT => non_coherent_atom_size;
    16 => min_texel_buffer_offset_alignment min_uniform_buffer_offset_alignment min_storage_buffer_offset_alignment;

    DESCRIPTOR_SETS as u32 => max_bound_descriptor_sets;
    DESCRIPTORS =>
        max_sampler_allocation_count max_per_stage_resources max_per_stage_descriptor_samplers
        max_per_stage_descriptor_uniform_buffers max_per_stage_descriptor_storage_buffers
        max_per_stage_descriptor_sampled_images max_per_stage_descriptor_storage_images
        max_descriptor_set_samplers max_descriptor_set_uniform_buffers max_descriptor_set_storage_buffers
        max_descriptor_set_sampled_images max_descriptor_set_storage_images max_fragment_combined_output_resources;
    64 => max_descriptor_set_uniform_buffers_dynamic max_descriptor_set_storage_buffers_dynamic;

    65536 => max_compute_shared_memory_size;
    [i32::MAX as u32, 65535, 65535] => max_compute_work_group_count;
    INVOCATIONS => max_compute_work_group_invocations;
    [INVOCATIONS; 3] => max_compute_work_group_size;
    vk::TRUE => timestamp_compute_and_graphics;
    1.0 => timestamp_period;
    2 => discrete_queue_priorities;

    IMAGE_SIDE => max_image_dimension1_d max_image_dimension2_d max_image_dimension_cube;
    VOLUME_SIDE => max_image_dimension3_d;
    IMAGE_LAYERS => max_image_array_layers;
    1 << 27 => max_texel_buffer_elements;
    8 => sub_texel_precision_bits mipmap_precision_bits;
    16.0 => max_sampler_lod_bias;
    1.0 => max_sampler_anisotropy;
    -8 => min_texel_offset;
    7 => max_texel_offset;
    -32 => min_texel_gather_offset;
    31 => max_texel_gather_offset;
    vk::SampleCountFlags::TYPE_1 =>
        sampled_image_color_sample_counts sampled_image_integer_sample_counts sampled_image_depth_sample_counts
        sampled_image_stencil_sample_counts storage_image_sample_counts framebuffer_color_sample_counts
        framebuffer_depth_sample_counts framebuffer_stencil_sample_counts framebuffer_no_attachments_sample_counts;

    1 => max_draw_indirect_count max_viewports max_sample_mask_words;
    4 =>
        max_per_stage_descriptor_input_attachments max_descriptor_set_input_attachments max_color_attachments
        max_fragment_output_attachments sub_pixel_precision_bits;
    16 => max_vertex_input_attributes max_vertex_input_bindings;
    64 => max_vertex_output_components max_fragment_input_components;
    256 => max_framebuffer_layers;
    2047 => max_vertex_input_attribute_offset;
    2048 => max_vertex_input_binding_stride;
    4096 => max_framebuffer_width max_framebuffer_height;
    (1 << 24) - 1 => max_draw_indexed_index_value;
    [4096; 2] => max_viewport_dimensions;
    [-8192.0, 8191.0] => viewport_bounds_range;
    [1.0; 2] => point_size_range line_width_range;
}
