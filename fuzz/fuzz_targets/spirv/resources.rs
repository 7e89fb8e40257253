//! Random buffers, images and samplers for whatever a module declares.

use fastrand::Rng;
use lanecraft_cpu::{Binding, View, device_address};
use lanecraft_ir::image::{
    AddressMode, Border, Descriptor, Dimension, Filter, ImageFormat, ImageLayout, ImageType, ImageView, Images,
    Sampler, Swizzle,
};
use lanecraft_spirv::{Descriptors, Interface};

use crate::guarded::{MAX_BYTES, Slots};

const ALLOCATIONS: usize = 2;

pub struct Resources<'a> {
    pub bindings: Vec<Binding<'a>>,
    pub images: Images,
    pub push_constants: Vec<u8>,
    pub allocations: Vec<View<'a>>,
}

impl<'a> Resources<'a> {
    pub fn new(interface: &Interface, slots: &mut Slots<'a>, random: &mut Rng) -> Self {
        let mut view = |size: usize, random: &mut Rng| {
            let bytes = slots.take(size.min(MAX_BYTES), random.u8(..4) > 0);
            fill(bytes, random);
            View::new(bytes)
        };
        let allocations = (0..ALLOCATIONS).map(|_| view(buffer_size(random), random)).collect();
        let (mut bindings, mut images) = (vec![], Images::default());
        for resource in interface.resources.iter().filter(|resource| resource.used) {
            let count = if resource.descriptors == Descriptors::Single { 1 } else { random.usize(..4) };
            let (mut views, mut descriptors) = (vec![], vec![]);
            for _ in 0..count {
                let image = resource.kind.image().map(|ty| image(ty, random));
                let size = image.as_ref().map_or_else(|| buffer_size(random), |it| it.layout.bytes() as usize);
                views.push(view(size, random));
                descriptors.push(Descriptor { image, sampler: resource.kind.has_sampler().then(|| sampler(random)) });
            }
            if !resource.kind.is_buffer() {
                images.bind(resource.set, resource.binding, &descriptors);
            }
            bindings.push(Binding { set: resource.set, binding: resource.binding, views });
        }
        let mut push_constants = vec![0; random.choice([0, 6, 128, 128]).unwrap()];
        fill(&mut push_constants, random);
        Self { bindings, images, push_constants, allocations }
    }
}

fn buffer_size(random: &mut Rng) -> usize {
    if random.u8(..4) == 0 { random.usize(..300) } else { 8 << random.u32(4..10) }
}

/// Small numbers make indices and counts that are in bounds, and addresses lead somewhere.
fn fill(bytes: &mut [u8], random: &mut Rng) {
    let style = random.u8(..4);
    for chunk in bytes.chunks_mut(8) {
        let bits = match style {
            0 => random.u64(..),
            1 => device_address(random.usize(..=ALLOCATIONS)) + 8 * random.u64(..64),
            _ => random.u64(..) & 0x1f_0000_001f,
        };
        chunk.copy_from_slice(&bits.to_le_bytes()[..chunk.len()]);
    }
}

/// It mostly suits the type, but a program on the driver can bind one that does not.
fn image(ty: ImageType, random: &mut Rng) -> ImageView {
    let careless = random.u8(..8) == 0;
    let formats: Vec<_> = ImageFormat::all().filter(|format| careless || format.numeric() == ty.numeric).collect();
    let format = ty.format.filter(|_| !careless).or(random.choice(formats)).unwrap();
    let mut size =
        [0, 1, 2].map(|axis| if careless || axis < ty.axes() { random.u32(1..9 - 2 * axis as u32) } else { 1 });
    let mut layers = if ty.arrayed { random.u32(1..3) } else { 1 };
    if ty.dimension == Dimension::Cube && !careless {
        (size[1], layers) = (size[0], 6 * layers);
    }
    let levels = random.u32(1..=size[0].ilog2() + 1);
    let mut view = ImageView::from(ImageLayout { format, size, layers, levels });
    if random.u8(..4) == 0 {
        view.levels.start = random.u32(..levels);
        view.swizzle = view.swizzle.map(|own| random.choice([own, Swizzle::Red, Swizzle::Zero, Swizzle::One]).unwrap());
    }
    view
}

fn sampler(random: &mut Rng) -> Sampler {
    use AddressMode::*;
    let [magnify, minify, mipmap] = [(); 3].map(|()| random.choice([Filter::Nearest, Filter::Linear]).unwrap());
    let modes = [Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge];
    let address = [(); 3].map(|()| random.choice(modes).unwrap());
    let border = random.choice([Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite]).unwrap();
    let lods = [0.0, 0.0, 0.0, -1.5, 1.5, 1000.0, f32::INFINITY, f32::NAN];
    let [lod_bias, min_lod, max_lod] = [(); 3].map(|()| random.choice(lods).unwrap());
    Sampler { magnify, minify, mipmap, address, border, lod_bias, min_lod, max_lod, unnormalized: random.u8(..8) == 0 }
}
