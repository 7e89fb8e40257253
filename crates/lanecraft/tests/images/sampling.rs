//! Every mode of a sampler and every sampling instruction, on every shape of image.

use fastrand::Rng;
use lanecraft::image::AddressMode::{self, *};
use lanecraft::image::Filter::{self, Linear, Nearest};
use lanecraft::image::{Border, Dimension, ImageFormat, ImageView, Sampler, Swizzle};

use crate::case::{Case, Item};
use crate::probes::{CUBE, FLAT, LINE, Probe, SHAPES, STACK, Shape, WIDE_CUBE};
use crate::texels::{format, picture, prefix};
use crate::tolerance::Tolerance;
use crate::{agree, has_jit, on_both_engines};

const MODES: [AddressMode; 5] = [Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge];
const FILTERS: [Filter; 2] = [Nearest, Linear];
const AT_LEVEL: &str = "textureLod(image, AT, p.lod)";

pub fn sample(shape: Shape, format: ImageFormat, sampler: Sampler, expression: &str) -> Case {
    sample_view(shape, shape.layout(format).into(), sampler, expression, |probe| probe)
}

fn sample_view(
    shape: Shape,
    view: ImageView,
    sampler: Sampler,
    expression: &str,
    edit: impl FnMut(Probe) -> Probe,
) -> Case {
    let Sampler { magnify, minify, mipmap, address, border, lod_bias, min_lod, max_lod, .. } = sampler;
    let (format, modes) =
        (view.layout.format, ([magnify, minify, mipmap], address, border, [lod_bias, min_lod, max_lod]));
    let name = format!("{expression} of {} {format} {:?} with {modes:?}", shape.name, (&view.levels, &view.layers));
    let mut random = Rng::with_seed(name.bytes().fold(0, |seed: u64, byte| seed.rotate_left(5) ^ u64::from(byte)));
    let probes: Vec<_> = shape.seen(&view).probes(&mut random).into_iter().map(edit).collect();
    // A gather blends nothing, but for the corner of a cube.
    let tolerance = match expression.contains("Gather") && !shape.is_cube() {
        true => Tolerance::Read(format),
        false => Tolerance::sampled(format, &sampler, shape.axes()),
    };
    let mut case = Case::new(name, &probes, &shape.spell(&format!("result = bits({expression})")), tolerance);
    let memory = case.memory(picture(&view.layout, &mut random), Tolerance::Exact);
    case.bind(
        None,
        &format!("{}sampler{} image", prefix(format), shape.name),
        [Item::image(memory, view).with(sampler)],
    )
}

fn floats(shape: Shape, sampler: Sampler, expression: &str) -> Case {
    sample(shape, format("rgba32f"), sampler, expression)
}

fn without_cubes() -> impl Iterator<Item = Shape> {
    SHAPES.into_iter().filter(|shape| !shape.is_cube())
}

/// With each filter within a level, and the nearest level.
fn each_filter(mode: AddressMode) -> [Sampler; 2] {
    FILTERS.map(|filter| Sampler { mipmap: Nearest, ..Sampler::new(filter, mode) })
}

#[test]
fn address_modes() {
    let cases = SHAPES.into_iter().flat_map(|shape| {
        (0..MODES.len()).flat_map(move |first| {
            let address = [0, 1, 2].map(|axis| MODES[(first + 2 * axis) % MODES.len()]);
            each_filter(Repeat).map(|sampler| floats(shape, Sampler { address, ..sampler }, AT_LEVEL))
        })
    });
    agree(20, cases);
}

#[test]
fn border_colours() {
    let cases = [Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite].into_iter().flat_map(|border| {
        let sampler = Sampler { border, ..Sampler::new(Nearest, ClampToBorder) };
        ["rgba32f", "rgba8", "rg16_snorm", "rgba8i", "r32ui"].map(|name| sample(FLAT, format(name), sampler, AT_LEVEL))
    });
    agree(15, cases);
}

#[test]
fn filters_within_and_between_levels() {
    let cases = SHAPES.into_iter().flat_map(|shape| {
        (0..8).map(move |choice| {
            let [magnify, minify, mipmap] = [0, 1, 2].map(|bit| FILTERS[choice >> bit & 1]);
            floats(shape, Sampler { magnify, minify, mipmap, ..Sampler::new(Nearest, Repeat) }, AT_LEVEL)
        })
    });
    agree(6, cases);
}

#[test]
fn bias_and_clamps() {
    let lods = [[0.75, 0.0, 1000.0], [-1.25, 0.0, 1000.0], [0.0, 0.75, 2.25], [1.0, -1.0, 0.25], [0.0, 0.0, 0.0]];
    let cases = lods.into_iter().flat_map(|[lod_bias, min_lod, max_lod]| {
        let sampler = Sampler { lod_bias, min_lod, max_lod, minify: Linear, ..Sampler::default() };
        FILTERS.map(|mipmap| floats(FLAT, Sampler { mipmap, ..sampler }, AT_LEVEL))
    });
    agree(10, cases);
}

#[test]
fn unnormalized_coordinates() {
    let cases = [LINE, FLAT].into_iter().flat_map(|shape| {
        let shape = Shape { levels: 1, ..shape };
        let scale =
            move |probe: Probe| Probe { at: [0, 1, 2, 2].map(|it| probe.at[it] * shape.size[it] as f32), ..probe };
        [ClampToEdge, ClampToBorder].into_iter().flat_map(each_filter).map(move |sampler| {
            let (view, sampler) = (shape.layout(format("rgba32f")).into(), Sampler { unnormalized: true, ..sampler });
            sample_view(shape, view, sampler, "textureLod(image, AT, 0)", scale)
        })
    });
    agree(8, cases);
}

#[test]
fn gradients() {
    let wide = [WIDE_CUBE, Shape { name: "CubeArray", arrayed: true, layers: 12, ..WIDE_CUBE }];
    let cases = SHAPES.into_iter().chain(wide).flat_map(|shape| {
        let [nearest, linear] = each_filter(Repeat);
        let mut cases = [
            floats(shape, nearest, "textureGrad(image, AT, DX, DY)"),
            floats(shape, Sampler { lod_bias: 1.0, max_lod: 2.0, ..linear }, "textureGrad(image, AT, DX, DY)"),
            floats(shape, nearest, "textureGradClampARB(image, AT, DX, DY, float(p.level))"),
        ];
        for case in cases.iter_mut().filter(|_| shape.is_cube() && shape.size[0] < WIDE_CUBE.size[0]) {
            case.wrong_on = Some(("NVIDIA", "picks other levels where a gradient leaves a cube's face"));
        }
        cases
    });
    agree(6, cases);
}

#[test]
fn offsets() {
    let cases = without_cubes().flat_map(|shape| {
        let samplers = MODES.into_iter().flat_map(each_filter);
        let at_level =
            samplers.map(move |sampler| floats(shape, sampler, "textureLodOffset(image, AT, p.lod, OFFSET)"));
        at_level.chain([floats(shape, Sampler::default(), "textureGradOffset(image, AT, DX, DY, OFFSET)")])
    });
    agree(25, cases);
}

#[test]
fn projection() {
    let cases = without_cubes().filter(|shape| !shape.arrayed).flat_map(|shape| {
        let project = |probe: Probe| {
            let ([x, y, z, _], divisor) = (probe.at, probe.lod);
            Probe { at: [x, y, z, 1.0].map(|it| it * divisor), ..probe }
        };
        ["textureProjLod(image, p.at, p.lod)", "textureProjGradOffset(image, p.at, DX, DY, OFFSET)"].map(|expression| {
            sample_view(shape, shape.layout(format("rgba32f")).into(), each_filter(Repeat)[1], expression, project)
        })
    });
    agree(6, cases);
}

#[test]
fn gathers() {
    let mut cases = Vec::new();
    for shape in SHAPES.into_iter().filter(|shape| shape.axes() == 2) {
        for (channel, mode) in (0..4).cycle().zip(MODES) {
            let (sampler, mut calls) =
                (Sampler::new(Linear, mode), vec![format!("textureGather(image, AT, {channel})")]);
            if shape.dimension == Dimension::Two {
                let four = "ivec2[](ivec2(-8, 0), ivec2(1, 7), ivec2(0), ivec2(3, -2))";
                calls.push(format!("textureGatherOffset(image, AT, OFFSET, {channel})"));
                calls.push(format!("textureGatherOffset(image, AT, p.texel.yx % 8 - 4, {channel})"));
                calls.push(format!("textureGatherOffsets(image, AT, {four}, {channel})"));
            }
            cases.extend(calls.iter().map(|call| floats(shape, sampler, call)));
        }
    }
    let others = ["rgba8", "rg16ui", "r8i"];
    cases.extend(others.map(|name| sample(FLAT, format(name), Sampler::default(), "textureGather(image, AT, 1)")));
    agree(15, cases);
}

#[test]
fn fetches_at_levels() {
    let cases = without_cubes().flat_map(|shape| {
        let calls = ["texelFetch(image, TEXEL, p.level)", "texelFetchOffset(image, TEXEL - OFFSET, p.level, OFFSET)"];
        // A layer has no offset.
        calls.into_iter().take(if shape.arrayed { 1 } else { 2 }).map(move |it| floats(shape, Sampler::default(), it))
    });
    agree(8, cases);
}

#[test]
fn fetches_outside_give_zeros() {
    let cases = without_cubes().flat_map(|shape| {
        ["rgba32f", "rg8ui"].map(|name| {
            let mut case = sample(shape, format(name), Sampler::default(), "texelFetch(image, TEXEL * 2 - 1, p.level)");
            case.robust = true;
            case
        })
    });
    agree(0, cases);
}

#[test]
fn sizes_and_levels_of_whole_images_and_of_views() {
    let cases = SHAPES.into_iter().flat_map(|shape| {
        let whole = ImageView::from(shape.layout(format("r32i")));
        let zeros = ", 0".repeat(3 - shape.axes() - usize::from(shape.arrayed));
        let query = |view: &ImageView, level: &str| {
            let query = format!("ivec4(textureSize(image, {level}){zeros}, textureQueryLevels(image))");
            sample_view(shape, view.clone(), Sampler::default(), &query, |probe| probe)
        };
        let mut divergent = query(&whole, "p.level");
        divergent.wrong_on = Some(("llvmpipe Mesa 22.", "gives every lane the size of one lane's level"));
        [
            divergent,
            query(&whole, "int(gl_WorkGroupID.x % 3)"),
            query(&part_of(shape, &whole), "int(gl_WorkGroupID.x % 2)"),
        ]
    });
    agree(12, cases);
}

/// Without the first level, or the first layer or cube of an array.
fn part_of(shape: Shape, whole: &ImageView) -> ImageView {
    let first = u32::from(shape.arrayed) * if shape.is_cube() { 6 } else { 1 };
    ImageView { levels: 1..3, layers: first..shape.layers, ..whole.clone() }
}

#[test]
fn views_of_some_levels_and_layers() {
    let view = |shape: Shape, view| sample_view(shape, view, Sampler::new(Linear, Repeat), AT_LEVEL, |probe| probe);
    let whole = |shape: Shape| ImageView::from(shape.layout(format("rgba32f")));
    let one_layer = view(FLAT, ImageView { layers: 3..4, ..whole(STACK) });
    let one_cube = view(CUBE, ImageView { layers: 2..8, ..whole(Shape { layers: 9, ..CUBE }) });
    agree(8, SHAPES.map(|shape| view(shape, part_of(shape, &whole(shape)))).into_iter().chain([one_layer, one_cube]));
}

#[test]
fn swizzles() {
    use Swizzle::*;
    let mut cases = Vec::new();
    for swizzle in [[Alpha, Blue, Green, Red], [One, Red, Zero, Red]] {
        for name in ["rgba32f", "B8G8R8A8_UNORM", "rg16i"] {
            for call in [AT_LEVEL, "texelFetch(image, TEXEL, p.level)", "textureGather(image, AT, 0)"] {
                let view = ImageView { swizzle, ..FLAT.layout(format(name)).into() };
                cases.push(sample_view(FLAT, view, Sampler::default(), call, |probe| probe));
            }
        }
    }
    agree(18, cases);
}

/// Vulkan says nothing of the result, but the CPU must not fault, nor its engines differ.
#[test]
fn wild_coordinates_stay_inside_the_image() {
    let wild = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, 3e9, -3e9, 0.0, 1.0, -1.0, 1e-42];
    let (mut random, jit) = (Rng::with_seed(1), has_jit());
    for (shape, mode) in SHAPES.into_iter().cycle().zip(MODES.into_iter().cycle()).take(35) {
        let mut any = || random.choice(wild).unwrap();
        let edit =
            |probe| Probe { at: [0; 4].map(|_| any()), gradients: [[any(), any(), any()]; 2], lod: any(), ..probe };
        let call = "textureLod(image, AT, p.lod) + textureGrad(image, AT, DX, DY)";
        let case = sample_view(shape, shape.layout(format("rgba8")).into(), Sampler::new(Linear, mode), call, edit);
        let memories = on_both_engines(&case, jit).unwrap_or_else(|reason| panic!("{}: {reason}", case.name));
        let sums = crate::tolerance::floats(&memories[crate::case::RESULTS]);
        assert!(sums.iter().all(|sum| (0.0..=2.0).contains(sum)), "{}: {sums:?}", case.name);
    }
}
