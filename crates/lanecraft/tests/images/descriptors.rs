//! Arrays of descriptors, separate samplers, images as arguments, and one image behind several bindings.

use fastrand::Rng;
use lanecraft::image::AddressMode::*;
use lanecraft::image::Filter::{Linear, Nearest};
use lanecraft::image::{Border, ImageLayout, ImageView, Sampler};

use crate::case::{Case, Item};
use crate::probes::{FLAT, ROW, Shape};
use crate::texels::{format, noise, picture};
use crate::tolerance::Tolerance;
use crate::{agree, vulkan_device};

/// Indices from 0 to 3: one that a workgroup shares, and one that it does not.
const INDICES: [&str; 2] = ["gl_WorkGroupID.x % 4", "nonuniformEXT(gl_GlobalInvocationID.x % 4)"];

fn samplers() -> [Sampler; 4] {
    let white = Sampler { border: Border::OpaqueWhite, ..Sampler::new(Nearest, ClampToBorder) };
    [Sampler::new(Linear, Repeat), white, Sampler::new(Linear, MirroredRepeat), Sampler::default()]
}

/// A case with four images, which differ in format and in levels.
fn with_four_images(body: &str) -> (Case, Vec<Item>) {
    let (mut random, tolerance) = (Rng::with_seed(4), Tolerance::sampled(format("rgba16f"), &samplers()[0], 2));
    let mut case = Case::new(body, &FLAT.probes(&mut random), body, tolerance);
    let images = [("rgba16f", 4), ("rg16f", 1), ("r11f_g11f_b10f", 3), ("rgba16f", 2)].map(|(name, levels)| {
        let layout = Shape { levels, ..FLAT }.layout(format(name));
        Item::image(case.memory(picture(&layout, &mut random), Tolerance::Exact), layout)
    });
    (case, images.into())
}

fn combined(images: Vec<Item>) -> Vec<Item> {
    images.into_iter().zip(samplers()).map(|(image, sampler)| image.with(sampler)).collect()
}

#[test]
fn arrays_of_different_formats_and_samplers() {
    let cases = INDICES.into_iter().chain(["2"]).flat_map(|index| {
        let (case, images) = with_four_images(&format!("result = bits(textureLod(images[{index}], p.at.xy, p.lod))"));
        ["images[4]", "images[]"].map(|array| {
            let count = if (array, index) == ("images[]", "2") { 3 } else { 4 };
            case.clone().bind(None, &format!("sampler2D {array}"), &combined(images.clone())[..count])
        })
    });
    agree(2, cases);
}

#[test]
fn separate_samplers() {
    let choices = [
        "sampler2D(images[1], samplers[2])",
        "sampler2D(images[gl_WorkGroupID.x % 4], samplers[gl_WorkGroupID.x / 2])",
        "nonuniformEXT(sampler2D(images[nonuniformEXT(p.level)], samplers[nonuniformEXT(p.texel.x % 4)]))",
    ];
    let cases = choices.map(|choice| {
        let (case, images) = with_four_images(&format!("result = bits(textureLod({choice}, p.at.xy, p.lod))"));
        case.bind(None, "texture2D images[4]", images).bind(None, "sampler samplers[4]", samplers().map(Item::sampler))
    });
    agree(1, cases);
}

#[test]
fn images_and_samplers_as_arguments() {
    let (case, images) = with_four_images("result = bits(p.level < 2 ? outer(images[0], one, p) : whole(both[2], p))");
    let case = case.bind(None, "texture2D images[4]", images.clone()).bind(None, "sampler2D both[4]", combined(images));
    let floats = case.bind(None, "sampler one", [Item::sampler(samplers()[2])]).define(
        "vec4 whole(sampler2D image, Probe p) { return textureLod(image, p.at.xy, p.lod); }
        vec4 inner(texture2D image, sampler how, Probe p) { return textureLod(sampler2D(image, how), p.at.xy, p.lod); }
        vec4 outer(texture2D image, sampler how, Probe p) { return inner(image, how, p).wzyx; }",
    );
    // Only the function tells that this sampler's border must be of integers.
    let (layout, mut random) = (FLAT.layout(format("rgba8ui")), Rng::with_seed(5));
    let mut case = Case::new("integers", &FLAT.probes(&mut random), "result = get(image, one, p)", Tolerance::Exact);
    let image = Item::image(case.memory(noise(&layout, &mut random), Tolerance::Exact), layout);
    let integers =
        case.bind(None, "utexture2D image", [image]).bind(None, "sampler one", [Item::sampler(samplers()[1])]);
    let get = "uvec4 get(utexture2D it, sampler how, Probe p) { return textureLod(usampler2D(it, how), p.at.xy, 0); }";
    agree(2, [floats, integers.define(get)]);
}

#[test]
fn arrays_of_storage_images_and_texel_buffers() {
    let cases = [Shape { size: [16, 16, 1], levels: 1, ..FLAT }, ROW].into_iter().flat_map(|shape| {
        INDICES.map(|index| {
            let body =
                format!("imageStore(images[{index}], TEXEL, uvec4(p.texel.x + imageSize(images[{index}]).x) / 2)");
            let mut case =
                Case::new(format!("{body} {}", shape.name), &shape.in_order(), &shape.spell(&body), Tolerance::Exact);
            let images = ["rgba8ui", "r32ui", "rgba16ui", "rg32ui"].map(|name| {
                let layout = shape.layout(format(name));
                Item::image(case.memory(noise(&layout, &mut Rng::with_seed(6)), Tolerance::Exact), layout)
            });
            case.bind(None, &format!("writeonly uimage{} images[4]", shape.name), images)
        })
    });
    agree(0, cases);
}

/// A case with one memory of 32 by 32 texels, in three levels.
fn with_one_image(body: &str) -> (Case, usize, ImageLayout) {
    let layout = Shape { size: [32, 32, 1], levels: 3, ..FLAT }.layout(format("r32ui"));
    let mut case = Case::new(body, &Shape { size: [16, 16, 1], ..FLAT }.in_order(), body, Tolerance::Exact);
    let memory = case.memory(noise(&layout, &mut Rng::with_seed(7)), Tolerance::Exact);
    (case, memory, layout)
}

#[test]
fn one_image_behind_several_bindings() {
    let (case, memory, layout) = with_one_image(
        "imageStore(coarse, p.texel.xy, texelFetch(fine, 2 * p.texel.xy, 0) + 1);
        imageStore(bytes, 2 * p.texel.xy + 1, uvec4(p.texel.xy, 3, 4))",
    );
    let level = |level, name| {
        [Item::image(
            memory,
            ImageView { levels: level..level + 1, ..ImageLayout { format: format(name), ..layout }.into() },
        )]
    };
    let case =
        case.bind(None, "utexture2D fine", level(0, "r32ui")).bind(Some("r32ui"), "uimage2D coarse", level(1, "r32ui"));
    agree(1, [case.bind(Some("rgba8ui"), "uimage2D bytes", level(0, "rgba8ui"))]);
}

#[test]
fn bindings_that_are_not_used_need_nothing() {
    let (case, memory, layout) = with_one_image("result = texelFetch(image, p.texel.xy, 1)");
    let unused = "layout(binding = 5) uniform sampler2D a; layout(binding = 6) uniform sampler b[2];
        layout(binding = 7, r32f) uniform image3D c; layout(binding = 8) uniform samplerBuffer d;";
    agree(1, [case.bind(None, "utexture2D image", [Item::image(memory, layout)]).define(unused)]);
}

#[test]
fn what_a_device_cannot_do_is_unsupported() {
    let Some(device) = vulkan_device() else { return };
    let refused = |case: Case, words: &str| {
        let error = case.run(&device).unwrap_err();
        assert!(error.is_unsupported() && error.to_string().contains(words), "{error}");
    };
    let (case, memory, layout) = with_one_image("result = textureLod(image, p.at.xy, 0)");
    let with = |sampler| case.clone().bind(None, "usampler2D image", [Item::image(memory, layout).with(sampler)]);
    refused(with(Sampler { lod_bias: 1000.0, ..Sampler::default() }), "maxSamplerLodBias");
    refused(with(Sampler { unnormalized: true, ..Sampler::default() }), "unnormalized coordinates");

    let (mut case, memory, layout) = with_one_image("imageStore(image, p.texel.xy, texelFetch(row, 0))");
    let (row, odd) = (ROW.layout(layout.format), ImageLayout::new(format("R8G8B8_UINT"), [4, 4, 1]));
    let (other, wide) =
        (case.memory(vec![0; 4 << 17], Tolerance::Exact), ImageLayout::new(layout.format, [1 << 17, 1, 1]));
    let with = |image| {
        let case = case.clone().bind(None, "usamplerBuffer row", [Item::image(memory, row)]);
        case.bind(None, "writeonly uimage2D image", [image])
    };
    refused(with(Item::image(memory, layout)), "both as an image and as something else");
    refused(with(Item::image(other, odd)), "the format R8G8B8_UINT for storage images");
    refused(with(Item::image(other, wide)), "an image's width is 131072");
}
