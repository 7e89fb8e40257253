//! Every way in which an image reaches a shader, and the commands that change one.

use ash::vk::{self, DescriptorType as Type, Format, FormatFeatureFlags as Features, ImageViewType as Shape};

use crate::gpu::{COMPUTE, FOREVER, STORAGE, spirv};
use crate::texture::Held::{Images, Texels};
use crate::texture::{GENERAL, RESULT, Texture, WHOLE, flat, part};
use crate::{on_driver, validated};

const COMBINED: Type = Type::COMBINED_IMAGE_SAMPLER;

pub fn bits(values: impl IntoIterator<Item = f32>) -> Vec<u32> {
    values.into_iter().map(f32::to_bits).collect()
}

fn counting(first: u16, count: u16) -> Vec<u32> {
    bits((first..first + count).map(f32::from))
}

pub fn linear() -> vk::SamplerCreateInfo<'static> {
    vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR)
}

#[test]
fn a_view_reaches_its_own_levels_and_layers() {
    const SHADER: &str = "
        layout(binding = 1) uniform sampler2DArray rest; layout(binding = 2) uniform samplerCubeArray cubes;
        layout(binding = 3, r32f) uniform image2D one; layout(binding = 4) uniform sampler3D volume;
        layout(binding = 5) uniform sampler1DArray rows;
        void main() {
            result[0] = vec4(textureSize(rest, 0), textureQueryLevels(rest));
            result[1] = vec4(texelFetch(rest, ivec3(1, 1, 2), 0).r, textureLod(rest, vec3(0, 0, 1), 1).r,
                             textureLod(cubes, vec4(0, -1, 0, 1), 2).r, texelFetch(rest, ivec3(0, 0, 3), 0).r);
            result[2] = vec4(textureLod(volume, vec3(0.75, 0.25, 0.75), 0).r, texelFetch(rows, ivec2(1, 2), 0).r, 0, 0);
            imageStore(one, ivec2(0), vec4(-1));
        }";
    validated(|gpu| {
        let info = flat(Format::R32_SFLOAT, 4, 4).mip_levels(3).array_layers(13);
        let layered = Texture::new(gpu, info.flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
        layered.write(1, &counting(100, 4 * 13));
        layered.write(2, &counting(200, 13));
        let info = flat(Format::R32_SFLOAT, 2, 2).image_type(vk::ImageType::TYPE_3D);
        let volume = Texture::with(gpu, info.extent(info.extent.depth(2)), &counting(0, 8));
        let info = flat(Format::R32_SFLOAT, 2, 1).image_type(vk::ImageType::TYPE_1D);
        let rows = Texture::with(gpu, info.array_layers(3), &counting(10, 6));
        let sampler = gpu.sampler(vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE));
        let view = |texture: &Texture<'_>, shape, range| {
            [texture.view_with(|it| it.view_type(shape).subresource_range(range)).sampler(sampler)]
        };
        let held = [
            Images(COMBINED, &view(&layered, Shape::TYPE_2D_ARRAY, part([1, !0], [10, !0]))),
            Images(COMBINED, &view(&layered, Shape::CUBE_ARRAY, part([0, 3], [1, 12]))),
            Images(Type::STORAGE_IMAGE, &view(&layered, Shape::TYPE_2D, part([2, 1], [1, 1]))),
            Images(COMBINED, &view(&volume, Shape::TYPE_3D, WHOLE)),
            Images(COMBINED, &view(&rows, Shape::TYPE_1D_ARRAY, WHOLE)),
        ];
        let expected = [[2.0, 2.0, 3.0, 2.0], [151.0, 211.0, 210.0, 0.0], [5.0, 15.0, 0.0, 0.0]];
        assert_eq!(gpu.run_with(SHADER, &held, 3), expected);
        assert_eq!(layered.read(2, 13)[..3], bits([200.0, -1.0, 202.0]));
    });
}

#[test]
fn one_array_holds_views_of_several_formats_and_swizzles() {
    const SHADER: &str = "layout(binding = 1) uniform sampler2D all[3]; layout(local_size_x = 3) in;
        void main() { result[ID] = round(255 * texelFetch(all[nonuniformEXT(ID)], ivec2(0), 0)); }";
    validated(|gpu| {
        use vk::ComponentSwizzle as From;
        let info = flat(Format::R8G8B8A8_UNORM, 1, 1).flags(vk::ImageCreateFlags::MUTABLE_FORMAT);
        let (texture, sampler) = (Texture::with(gpu, info, &[0x0403_0280]), gpu.sampler(Default::default()));
        let mixed = vk::ComponentMapping { r: From::A, g: From::IDENTITY, b: From::ONE, a: From::ZERO };
        let views = [
            texture.view_with(|it| it.components(mixed)),
            texture.view_with(|it| it.format(Format::B8G8R8A8_UNORM)),
            texture.view_with(|it| it.format(Format::R8G8B8A8_SRGB)),
        ];
        let result = gpu.run_with(SHADER, &[Images(COMBINED, &views.map(|it| it.sampler(sampler)))], 3);
        assert_eq!(result, [[4.0, 2.0, 255.0, 0.0], [3.0, 2.0, 128.0, 4.0], [55.0, 0.0, 0.0, 4.0]]);
    });
}

#[test]
fn each_part_of_a_sampler_counts() {
    use vk::{BorderColor as Border, SamplerAddressMode as Mode};
    let along = |mode| vk::SamplerCreateInfo::default().address_mode_u(mode);
    let border = |colour| along(Mode::CLAMP_TO_BORDER).border_color(colour);
    let levels = vk::SamplerCreateInfo::default().mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(1.0);
    let in_texels = along(Mode::CLAMP_TO_EDGE).address_mode_v(Mode::CLAMP_TO_EDGE).unnormalized_coordinates(true);
    // The first level is 10, 11, 12, 13, and the second 20, 21. Each case is a place, a level, and red and alpha.
    let cases = [
        (along(Mode::REPEAT), -0.3, 0.0, [12.0, 1.0]),
        (along(Mode::MIRRORED_REPEAT), -1.3, 0.0, [12.0, 1.0]),
        (along(Mode::CLAMP_TO_EDGE), -0.3, 0.0, [10.0, 1.0]),
        (along(Mode::MIRROR_CLAMP_TO_EDGE), -1.3, 0.0, [13.0, 1.0]),
        (border(Border::FLOAT_TRANSPARENT_BLACK), 2.0, 0.0, [0.0, 0.0]),
        (border(Border::FLOAT_OPAQUE_BLACK), 2.0, 0.0, [0.0, 1.0]),
        (border(Border::FLOAT_OPAQUE_WHITE), 2.0, 0.0, [1.0, 1.0]),
        (levels.mag_filter(vk::Filter::LINEAR), 0.5, 0.0, [11.5, 1.0]),
        (levels.min_filter(vk::Filter::LINEAR), 0.5, 1.0, [20.5, 1.0]),
        (levels, 0.1, 0.25, [12.5, 1.0]),
        (levels.mip_lod_bias(0.5), 0.1, 0.25, [17.5, 1.0]),
        (levels.min_lod(0.5), 0.1, 0.0, [15.0, 1.0]),
        (levels.max_lod(0.5), 0.1, 1.0, [15.0, 1.0]),
        (in_texels, 2.5, 0.0, [12.0, 1.0]),
    ];
    validated(|gpu| {
        let opaque = |reds: &[f32]| bits(reds.iter().flat_map(|&red| [red, 0.0, 0.0, 1.0]));
        let info = flat(Format::R32G32B32A32_SFLOAT, 4, 1).mip_levels(2);
        let texture = Texture::with(gpu, info, &opaque(&[10.0, 11.0, 12.0, 13.0]));
        texture.write(1, &opaque(&[20.0, 21.0]));
        for (info, x, lod, expected) in cases {
            let shader = format!(
                "layout(binding = 1) uniform texture2D t; layout(binding = 2) uniform sampler s;
                 void main() {{ result[0] = textureLod(sampler2D(t, s), vec2({x:?}, 0.5), {lod:?}); }}"
            );
            let view =
                texture.view_with(|it| it.subresource_range(part([0, 2 - info.unnormalized_coordinates], [0, 1])));
            let sampler = vk::DescriptorImageInfo::default().sampler(gpu.sampler(info));
            let held = [Images(Type::SAMPLED_IMAGE, &[view]), Images(Type::SAMPLER, &[sampler])];
            let [red, .., alpha] = gpu.run_with(&shader, &held, 1)[0];
            assert_eq!([red, alpha], expected, "{info:?}");
        }
    });
}

#[test]
fn gathers_take_any_offsets_and_gradients_a_least_level() {
    const SHADER: &str = "
        #extension GL_ARB_sparse_texture_clamp : require
        layout(binding = 1) uniform sampler2D s;
        const ivec2 FOUR[4] = ivec2[](ivec2(-32, 0), ivec2(31, 0), ivec2(2, 1), ivec2(0, -1));
        void main() {
            result[0] = textureGatherOffset(s, vec2(0.25), ivec2(ID + 1, 0));
            result[1] = textureGatherOffsets(s, vec2(0.25), FOUR);
            result[2] = textureGradClampARB(s, vec2(0), vec2(0.01), vec2(0.01), 1);
        }";
    on_driver(|gpu| {
        let texture = Texture::with(gpu, flat(Format::R32_SFLOAT, 4, 4).mip_levels(2), &counting(0, 16));
        texture.write(1, &counting(50, 4));
        let view = texture.view().sampler(gpu.sampler(vk::SamplerCreateInfo::default().max_lod(1.0)));
        let expected = [[5.0, 6.0, 2.0, 1.0], [0.0, 3.0, 6.0, 12.0], [50.0, 0.0, 0.0, 1.0]];
        assert_eq!(gpu.run_with(SHADER, &[Images(COMBINED, &[view])], 3), expected);
    });
}

#[test]
fn texel_buffers_and_images_take_atomics() {
    const SHADER: &str = "
        #extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_shader_image_int64 : require
        layout(binding = 1) uniform usamplerBuffer pairs; layout(binding = 2, r32ui) uniform uimageBuffer sums;
        layout(binding = 3, r32f) uniform image2D total; layout(binding = 4, r64ui) uniform u64image2D wide;
        layout(local_size_x = 8) in;
        void main() {
            imageAtomicAdd(sums, int(ID % 2), texelFetch(pairs, int(ID)).g);
            imageAtomicAdd(total, ivec2(0), 0.5);
            imageAtomicMax(wide, ivec2(0), uint64_t(ID) << 32 | 9);
            result[0] = vec4(textureSize(pairs), imageSize(sums), 0, 0);
        }";
    on_driver(|gpu| {
        let (pairs, sums) = (gpu.buffer(&Vec::from_iter((0..10).map(|it| it << 16))), gpu.buffer(&[0; 8]));
        let [total, wide] =
            [Format::R32_SFLOAT, Format::R64_UINT].map(|it| Texture::with(gpu, flat(it, 1, 1), &[0; 2]));
        let held = [
            Texels(Type::UNIFORM_TEXEL_BUFFER, &[gpu.texel_view(pairs.whole().offset(16), Format::R16G16_UINT)]),
            Texels(Type::STORAGE_TEXEL_BUFFER, &[gpu.texel_view(sums.part(4, 3), Format::R32_UINT)]),
            Images(Type::STORAGE_IMAGE, &[total.view()]),
            Images(Type::STORAGE_IMAGE, &[wide.view()]),
        ];
        assert_eq!(gpu.run_with(SHADER, &held, 1), [[6.0, 3.0, 0.0, 0.0]]);
        assert_eq!(sums.read(), [0, 0, 0, 0, 4 + 6 + 8, 5 + 7 + 9, 0, 0]);
        assert_eq!((total.read(0, 1), wide.read(0, 2)), (bits([4.0]), vec![9, 7]));
    });
}

#[test]
fn writes_templates_and_copies_keep_immutable_samplers_and_gaps() {
    const SHADER: &str =
        "layout(binding = 1) uniform sampler2D fixed_ones[4]; layout(binding = 2) uniform samplerBuffer b;
        void main() {
            for (int i = 0; i < 4; i++) result[0][i] = textureLod(fixed_ones[i], vec2(0.5), 0).r;
            result[1] = texelFetch(b, 0);
        }";
    #[repr(C)]
    struct Data(vk::BufferView, [(vk::DescriptorImageInfo, u64); 3]);

    on_driver(|gpu| unsafe {
        let [smooth, sharp] = [linear(), Default::default()].map(|info| gpu.sampler(info));
        let samplers = [smooth, smooth, sharp, sharp];
        let binding = |number, ty| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(number).descriptor_type(ty);
            binding.descriptor_count(1).stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings = [
            binding(0, STORAGE),
            binding(1, COMBINED).immutable_samplers(&samplers),
            binding(2, Type::UNIFORM_TEXEL_BUFFER),
        ];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layout = gpu.create_descriptor_set_layout(&info, None).unwrap();
        let (pool, layout) = (gpu.descriptor_pool(3), gpu.pipeline_layout(&[set_layout]));
        let [written, templated, copied] = [(); 3].map(|()| gpu.set(pool, set_layout).unwrap());

        // A write's sampler is ignored here, so it may be anything. The second view is null, and the last unwritten.
        let texture = Texture::with(gpu, flat(Format::R32_SFLOAT, 2, 1), &bits([2.0, 4.0]));
        let view = texture.view().sampler(vk::Handle::from_raw(1));
        let images = [view, view.image_view(vk::ImageView::null()), view];
        let texels = [gpu.texel_view(gpu.buffer(&bits([7.0])).whole(), Format::R32_SFLOAT)];
        let writes = [Images(COMBINED, &images).write(1), Texels(Type::UNIFORM_TEXEL_BUFFER, &texels).write(2)];
        let copy = |binding, count| {
            let copy = vk::CopyDescriptorSet::default().src_set(written).dst_set(copied).descriptor_count(count);
            copy.src_binding(binding).dst_binding(binding)
        };
        gpu.update_descriptor_sets(&writes.map(|it| it.dst_set(written)), &[copy(1, 3), copy(2, 1)]);
        let entry = |binding, ty, count| {
            vk::DescriptorUpdateTemplateEntry::default()
                .dst_binding(binding)
                .descriptor_type(ty)
                .descriptor_count(count)
        };
        let entries = [entry(1, COMBINED, 3).offset(8).stride(32), entry(2, Type::UNIFORM_TEXEL_BUFFER, 1)];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_set_layout(set_layout);
        let template = gpu.create_descriptor_update_template(&info.descriptor_update_entries(&entries), None).unwrap();
        let data = Data(texels[0], images.map(|it| (it, 0)));
        gpu.update_descriptor_set_with_template(templated, template, std::ptr::from_ref(&data).cast());

        let info = vk::ComputePipelineCreateInfo::default().layout(layout);
        let pipeline = gpu.pipeline(&spirv(&format!("{RESULT}{SHADER}")), info);
        for set in [written, templated, copied] {
            let result = gpu.buffer(&[!0; 8]);
            let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(STORAGE);
            gpu.update_descriptor_sets(&[write.buffer_info(&[result.whole()])], &[]);
            let cmd = gpu.record(|cmd| {
                gpu.cmd_bind_descriptor_sets(cmd, COMPUTE, layout, 0, &[set], &[]);
                gpu.cmd_bind_pipeline(cmd, COMPUTE, pipeline);
                gpu.cmd_dispatch(cmd, 1, 1, 1);
            });
            gpu.wait(gpu.submit(0, &[], cmd, &[]), FOREVER).unwrap();
            assert_eq!(result.read(), bits([3.0, 0.0, 4.0, 0.0, 7.0, 0.0, 0.0, 1.0]));
        }
    });
}

/// One that a clear, a shader and a blit have each passed on is still one.
#[test]
fn every_format_does_what_it_offers() {
    on_driver(|gpu| unsafe {
        let features = |format| gpu.instance.get_physical_device_format_properties(gpu.physical, format);
        let all = (1..=184).chain(1_000_340_000..=1_000_340_001).map(Format::from_raw);
        let offered = Vec::from_iter(all.filter(|&it| !features(it).optimal_tiling_features.is_empty()));
        assert_eq!(offered.len(), 115);
        for format in offered.into_iter().filter(|it| !format!("{it:?}").starts_with("R64")) {
            let name = format!("{format:?}");
            let prefix = [("UINT", "u"), ("SINT", "i")].iter().find(|it| name.contains(it.0)).map_or("", |it| it.1);
            let filters = features(format).optimal_tiling_features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR);
            assert_eq!(filters, prefix.is_empty(), "{name}");
            let [cleared, stored, blitted] = [(); 3].map(|()| Texture::new(gpu, flat(format, 4, 1)));
            let shader = format!(
                "#extension GL_EXT_shader_image_load_formatted : require
                 layout(binding = 1) uniform {prefix}image2D images[2];
                 void main() {{ result[0] = imageLoad(images[0], ivec2(3, 0));
                                imageStore(images[1], ivec2(1, 0), imageLoad(images[0], ivec2(3, 0))); }}"
            );
            gpu.run(|cmd| cleared.clear(cmd, [if filters { 1f32.to_bits() } else { 1 }, 0, 0, 0], WHOLE));
            let result = gpu.run_with(&shader, &[Images(Type::STORAGE_IMAGE, &[cleared.view(), stored.view()])], 1);
            assert_eq!(result[0][..3], [1.0, 0.0, 0.0], "{name}");
            let region = boxes([&stored, &blitted].map(|it| it.level(0)), [[1, 0, 2, 1], [0, 0, 4, 1]]);
            gpu.run(|cmd| {
                gpu.cmd_blit_image(cmd, stored.raw, GENERAL, blitted.raw, GENERAL, &[region], vk::Filter::NEAREST)
            });
            assert_eq!(blitted.read(0, 16), cleared.read(0, 16), "{name}");
        }
    });
}

/// Each box is two corners' x and y.
pub fn boxes([source, target]: [vk::ImageSubresourceLayers; 2], corners: [[i32; 4]; 2]) -> vk::ImageBlit {
    let [src_offsets, dst_offsets] =
        corners.map(|[x, y, far_x, far_y]| [vk::Offset3D { x, y, z: 0 }, vk::Offset3D { x: far_x, y: far_y, z: 1 }]);
    vk::ImageBlit { src_subresource: source, src_offsets, dst_subresource: target, dst_offsets }
}

#[test]
fn a_clear_packs_its_colour_into_its_range_alone() {
    validated(|gpu| {
        let texture = Texture::new(gpu, flat(Format::B8G8R8A8_SRGB, 100, 50).mip_levels(2).array_layers(3));
        gpu.run(|cmd| {
            texture.clear(cmd, [0; 4], WHOLE);
            gpu.barrier(cmd);
            texture.clear(cmd, [1.0, 0.5, 0.0, 0.25f32].map(f32::to_bits), part([1, !0], [1, 1]));
        });
        assert_eq!(texture.read(0, 15000), [0; 15000]);
        assert_eq!(texture.read(1, 3750), [[0; 1250], [0x40ff_bc00; 1250], [0; 1250]].concat());
    });
}

#[test]
fn a_blit_filters_mirrors_and_converts() {
    validated(|gpu| unsafe {
        // Large enough to be compiled.
        let info = flat(Format::R32_SFLOAT, 512, 256).mip_levels(2).array_layers(2);
        let chain = Texture::with(gpu, info, &bits((0..1 << 18).map(|it| it as f32)));
        let halve = boxes([chain.level(0), chain.level(1)], [[0, 0, 512, 256], [0, 0, 256, 128]]);
        gpu.run(|cmd| gpu.cmd_blit_image(cmd, chain.raw, GENERAL, chain.raw, GENERAL, &[halve], vk::Filter::LINEAR));
        let means = (0..1 << 16).map(|it| (it / 256 * 1024 + it % 256 * 2) as f32 + 256.5);
        assert!(chain.read(1, 1 << 16) == bits(means));

        let bytes = Texture::with(gpu, flat(Format::R8_UNORM, 4, 1), &[0xff00_ff33]);
        let wide = Texture::with(gpu, flat(Format::R16G16_UNORM, 4, 1), &[7; 4]);
        let mirror = boxes([bytes.level(0), wide.level(0)], [[0, 0, 3, 1], [4, 0, 1, 1]]);
        let region = vk::ImageBlit2::default().src_subresource(mirror.src_subresource).src_offsets(mirror.src_offsets);
        let regions = [region.dst_subresource(mirror.dst_subresource).dst_offsets(mirror.dst_offsets)];
        let info = vk::BlitImageInfo2::default().src_image(bytes.raw).src_image_layout(GENERAL).regions(&regions);
        gpu.run(|cmd| gpu.cmd_blit_image2(cmd, &info.dst_image(wide.raw).dst_image_layout(GENERAL)));
        assert_eq!(wide.read(0, 4), [7, 0, 0xffff, 0x3333]);
    });
}
