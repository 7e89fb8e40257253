//! The shapes of image, and the places at which shaders reach into them.
//!
//! Vulkan lets a device round a coordinate or a level either way near a boundary. So probes keep clear of every
//! boundary, and whatever picks a texel can be compared exactly.

use fastrand::Rng;
use lanecraft::image::{Dimension, ImageFormat, ImageLayout, ImageView};

pub const PROBES: usize = 256;

/// One invocation's arguments.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    /// Coordinates for a sampler.
    pub at: [f32; 4],
    pub gradients: [[f32; 3]; 2],
    pub lod: f32,
    /// Coordinates for a fetch, a load or a store, with `level`.
    pub texel: [i32; 4],
    pub level: i32,
    /// The bits to store.
    pub value: [u32; 4],
}

impl Probe {
    pub fn bytes(&self) -> Vec<u8> {
        let [dx, dy] = self.gradients.map(|it| it.map(f32::to_bits));
        let (at, texel) = (self.at.map(f32::to_bits), self.texel.map(|it| it as u32));
        let words = [&at[..], &dx, &[self.lod.to_bits()], &dy, &[self.level as u32], &texel, &self.value].concat();
        bytemuck::pod_collect_to_vec(&words)
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// What follows `sampler` or `image` in GLSL.
    pub name: &'static str,
    pub dimension: Dimension,
    pub arrayed: bool,
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
}

pub const FLAT: Shape =
    Shape { name: "2D", dimension: Dimension::Two, arrayed: false, size: [13, 8, 1], layers: 1, levels: 4 };
pub const LINE: Shape = Shape { name: "1D", dimension: Dimension::One, size: [11, 1, 1], ..FLAT };
pub const STACK: Shape = Shape { name: "2DArray", arrayed: true, layers: 5, ..FLAT };
pub const CUBE: Shape = Shape { name: "Cube", dimension: Dimension::Cube, size: [8, 8, 1], layers: 6, ..FLAT };
/// No gradient leads from its probes to another face.
pub const WIDE_CUBE: Shape = Shape { size: [64, 64, 1], levels: 3, ..CUBE };
pub const ROW: Shape = Shape { name: "Buffer", dimension: Dimension::Buffer, size: [256, 1, 1], levels: 1, ..FLAT };
pub const SHAPES: [Shape; 7] = [
    LINE,
    Shape { name: "1DArray", arrayed: true, layers: 3, ..LINE },
    FLAT,
    STACK,
    Shape { name: "3D", dimension: Dimension::Three, size: [5, 9, 4], ..FLAT },
    CUBE,
    Shape { name: "CubeArray", arrayed: true, size: [5, 5, 1], layers: 18, levels: 3, ..CUBE },
];

impl Shape {
    pub fn layout(self, format: ImageFormat) -> ImageLayout {
        ImageLayout { format, size: self.size, layers: self.layers, levels: self.levels }
    }

    /// As a shader sees it through the view.
    pub fn seen(self, view: &ImageView) -> Self {
        let size = view.layout.level_size(view.levels.start);
        Self { size, layers: view.layers.len() as u32, levels: view.levels.len() as u32, ..self }
    }

    pub fn is_cube(self) -> bool {
        self.dimension == Dimension::Cube
    }

    /// Within one layer.
    pub fn axes(self) -> usize {
        match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Cube => 2,
            Dimension::Three => 3,
        }
    }

    /// Writes out `AT`, `TEXEL`, `DX`, `DY` and `OFFSET` with as many components as it takes.
    pub fn spell(self, glsl: &str) -> String {
        let (axes, direction) = (self.axes(), self.axes() + usize::from(self.is_cube()));
        let part = |vector: &str, count: usize| format!("{vector}.{}", &"xyzw"[..count]);
        glsl.replace("AT", &part("p.at", direction + usize::from(self.arrayed)))
            .replace("TEXEL", &part("p.texel", axes + usize::from(self.arrayed || self.is_cube())))
            .replace("DX", &part("p.dx", direction))
            .replace("DY", &part("p.dy", direction))
            .replace("OFFSET", &part("ivec3(-3, 7, 2)", axes))
    }

    fn side(self, axis: usize, level: u32) -> u32 {
        (self.size[axis] >> level).max(1)
    }

    /// The texel with this number in a level, counted round and round.
    pub fn texel(self, level: u32, mut number: u32) -> [i32; 4] {
        let mut texel = [0; 4];
        let sides = (0..self.axes()).map(|axis| self.side(axis, level)).chain([self.layers]);
        for (coordinate, side) in texel.iter_mut().zip(sides) {
            (*coordinate, number) = ((number % side) as i32, number / side);
        }
        texel
    }

    /// From `low` to `high`, and at no level near a texel's edge or centre.
    fn coordinate(self, axis: usize, [low, high]: [f32; 2], random: &mut Rng) -> f32 {
        let is_clear = |&it: &f32| {
            (0..self.levels)
                .all(|level| (0.03..0.97).contains(&(2.0 * it * self.side(axis, level) as f32).rem_euclid(1.0)))
        };
        std::iter::repeat_with(|| low + random.f32() * (high - low)).find(is_clear).unwrap()
    }

    fn probe(self, random: &mut Rng) -> Probe {
        let level = random.u32(..self.levels);
        // Odd sixteenths never lie halfway between two levels, even with a bias of some quarters.
        let lod = (2 * random.i32(-10..8 * self.levels as i32 + 8) + 1) as f32 / 16.0;
        let mut probe =
            Probe { lod, level: level as i32, texel: self.texel(level, random.u32(..)), ..Probe::default() };
        // "Scale Factor Operation" lets a device add half a level even along an axis. That picks the same level here.
        let step = (random.i32(-1..=self.levels as i32) as f32 - 0.4 + 0.3 * random.f32()).exp2();
        let (axis, longer) = (random.usize(..self.axes()), random.usize(..2));
        let step = if random.bool() { step } else { -step } / self.size[axis] as f32;
        if self.is_cube() {
            let (major, length) = (random.usize(..3), 0.25 + 4.0 * random.f32());
            // On a small cube, half of the coordinates lie at a seam, and so a quarter of the probes in a corner.
            let seams = [[0.0, 1.0], [0.0, 1.0], [0.0, 0.06], [0.94, 1.0]];
            let ranges = if self.size[0] < WIDE_CUBE.size[0] { seams } else { [[0.2, 0.8]; 4] };
            for part in &mut probe.at[..3] {
                *part = (2.0 * self.coordinate(0, ranges[random.usize(..4)], random) - 1.0) * length;
            }
            probe.at[major] = if random.bool() { length } else { -length };
            probe.gradients[longer][(major + 1 + axis) % 3] = 2.0 * length * step;
        } else {
            let range = if random.bool() { [0.0, 1.0] } else { [-2.5, 3.5] };
            (0..self.axes()).for_each(|axis| probe.at[axis] = self.coordinate(axis, range, random));
            probe.gradients[longer][axis] = step;
        }
        probe.gradients[1 - longer] = probe.gradients[longer].map(|it| it / 8.0);
        if self.arrayed {
            let count = self.layers as i32 / if self.is_cube() { 6 } else { 1 };
            probe.at[self.axes() + usize::from(self.is_cube())] =
                random.i32(-1..=count) as f32 + 0.8 * random.f32() - 0.4;
        }
        probe
    }

    pub fn probes(self, random: &mut Rng) -> Vec<Probe> {
        (0..PROBES).map(|_| self.probe(random)).collect()
    }

    /// Probes of the first level's texels, in order.
    pub fn in_order(self) -> Vec<Probe> {
        (0..PROBES as u32).map(|number| Probe { texel: self.texel(0, number), ..Probe::default() }).collect()
    }
}
