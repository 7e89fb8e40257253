//! Storage images of every shape: loads, stores, sizes and atomics.

use fastrand::Rng;
use lanecraft::image::{ImageFormat, ImageView};

use crate::agree;
use crate::case::{Case, Item};
use crate::probes::{FLAT, Probe, ROW, SHAPES, Shape};
use crate::texels::{format, noise, prefix};
use crate::tolerance::Tolerance;

fn case(shape: Shape, view: ImageView, body: &str, bytes: Option<Vec<u8>>) -> Case {
    let (format, mut random) = (view.layout.format, Rng::with_seed(shape.layers.into()));
    let probes: Vec<_> =
        shape.seen(&view).in_order().iter().map(|&it| Probe { value: [0; 4].map(|_| random.u32(..)), ..it }).collect();
    let name = format!("{body} on {} {format} {:?}", shape.name, (&view.levels, &view.layers));
    let mut case = Case::new(name, &probes, &shape.spell(body), Tolerance::Exact);
    let memory = case.memory(bytes.unwrap_or_else(|| noise(&view.layout, &mut random)), Tolerance::Exact);
    case.bind(format.qualifier(), &format!("{}image{} image", prefix(format), shape.name), [Item::image(memory, view)])
}

fn shapes() -> impl Iterator<Item = Shape> {
    SHAPES.into_iter().chain([Shape { size: [100, 1, 1], ..ROW }])
}

/// Runs `body` once for each texel, up to the number of probes.
fn once_each(shape: Shape, view: &ImageView, body: &str) -> String {
    let seen = shape.seen(view);
    format!("if (gl_GlobalInvocationID.x < {}) {{ {body}; }}", seen.size.iter().product::<u32>() * seen.layers)
}

#[test]
fn loads_stores_and_sizes_at_each_level() {
    let cases = shapes().flat_map(|shape| {
        (0..shape.levels.min(3)).map(move |level| {
            let first = if shape.arrayed && level == 1 { shape.layers / 3 } else { 0 };
            let layout = shape.layout(format("rgba32ui"));
            let view = ImageView { levels: level..level + 1, layers: first..shape.layers, ..layout.into() };
            let size = &"xyz"[..shape.axes() + usize::from(shape.arrayed)];
            let body = once_each(shape, &view, "result = imageLoad(image, TEXEL); imageStore(image, TEXEL, p.value)");
            case(shape, view, &format!("{body} else result.{size} = imageSize(image)"), None)
        })
    });
    agree(19, cases);
}

#[test]
fn accesses_outside_are_dropped() {
    let cases = shapes().map(|shape| {
        let view = ImageView { levels: 0..1, ..shape.layout(format("rg32ui")).into() };
        let body = "result = imageLoad(image, TEXEL * 2 - 1); imageStore(image, TEXEL * 2 - 1, p.value)";
        let mut case = case(shape, view.clone(), &once_each(shape, &view, body), None);
        case.robust = true;
        case
    });
    agree(0, cases);
}

fn first_level(shape: Shape, format: ImageFormat) -> ImageView {
    Shape { levels: 1, ..shape }.layout(format).into()
}

#[test]
fn atomics_that_commute_meet_on_texels() {
    let mut cases = Vec::new();
    for (name, value) in [("r32ui", "p.value.x"), ("r32i", "int(p.value.x)"), ("r64ui", "packUint2x32(p.value.xy)")] {
        for (operation, shape) in ["Add", "Min", "Max", "And", "Or", "Xor", "Add", "Max"].into_iter().zip(shapes()) {
            let body = format!("imageAtomic{operation}(image, TEXEL, {value})");
            cases.push(case(shape, first_level(shape, format(name)), &body, None));
        }
    }
    // Sums of small whole numbers are the same in any order.
    let view = first_level(FLAT, format("r32f"));
    let zeros = vec![0; view.layout.bytes() as usize];
    cases.push(case(FLAT, view, "imageAtomicAdd(image, TEXEL, float(p.value.x & 255))", Some(zeros)));
    agree(14, cases);
}

#[test]
fn atomics_return_the_old_texel() {
    let bodies = [
        ("r32ui", "result.x = imageAtomicExchange(image, TEXEL, p.value.x)"),
        ("r32i", "result.x = imageAtomicAdd(image, TEXEL, -7)"),
        ("r32ui", "result.x = imageAtomicCompSwap(image, TEXEL, imageLoad(image, TEXEL).x ^ p.value.y & 1, p.value.x)"),
        ("r32f", "result.x = floatBitsToUint(imageAtomicExchange(image, TEXEL, float(p.value.x & 255)))"),
    ];
    let cases = [FLAT, ROW].into_iter().flat_map(|shape| {
        bodies.map(|(name, body)| {
            let view = first_level(shape, format(name));
            case(shape, view.clone(), &once_each(shape, &view, body), None)
        })
    });
    agree(6, cases);
}
