//! What an image, a view of it and a sampler are.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::{ImageFormat, Numeric};

/// How a shader addresses an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Dimension {
    One,
    Two,
    Three,
    /// Six square layers for each cube.
    Cube,
    /// A texel buffer.
    Buffer,
}

/// An image as a shader declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    /// How it is addressed.
    pub dimension: Dimension,
    /// Whether a further coordinate picks a layer.
    pub arrayed: bool,
    /// What the shader sees of its channels.
    pub numeric: Numeric,
    /// Its format, if the shader says.
    pub format: Option<ImageFormat>,
}

impl ImageType {
    /// The axes within one layer.
    pub fn axes(self) -> usize {
        match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Cube => 2,
            Dimension::Three => 3,
        }
    }

    /// Whether it has layers, as a cube's faces are.
    pub fn is_layered(self) -> bool {
        self.arrayed || self.dimension == Dimension::Cube
    }
}

/// Where an image's texels lie in a buffer: level after level, each with all its layers, in rows without padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageLayout {
    /// The format of its texels.
    pub format: ImageFormat,
    /// The width, height and depth of its first level.
    pub size: [u32; 3],
    /// Its array layers. A cube has six.
    pub layers: u32,
    /// Its mip levels, up to [`ImageLayout::MAX_LEVELS`].
    pub levels: u32,
}

impl ImageLayout {
    /// Enough for a side of 32,768.
    pub const MAX_LEVELS: u32 = 16;

    /// One layer of one level.
    pub fn new(format: ImageFormat, size: [u32; 3]) -> Self {
        Self { format, size, layers: 1, levels: 1 }
    }

    /// How many levels an image of its size can have.
    pub fn most_levels(&self) -> u32 {
        let longest = self.size.into_iter().fold(0, u32::max);
        longest.checked_ilog2().map_or(0, |log| Self::MAX_LEVELS.min(log + 1))
    }

    /// The width, height and depth of a level.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|side| side.checked_shr(level).unwrap_or(0).max(side.min(1)))
    }

    /// The bytes of one layer of a level.
    pub fn layer_bytes(&self, level: u32) -> u64 {
        self.level_size(level).into_iter().fold(self.format.bytes().into(), |all, side| all.saturating_mul(side.into()))
    }

    /// The bytes before a layer of a level.
    pub fn offset(&self, level: u32, layer: u32) -> u64 {
        let before = (0..level.min(Self::MAX_LEVELS)).map(|level| (level, self.layers)).chain([(level, layer)]);
        before.fold(0, |all, (level, layers)| self.layer_bytes(level).saturating_mul(layers.into()).saturating_add(all))
    }

    /// The bytes of the whole image.
    pub fn bytes(&self) -> u64 {
        self.offset(self.levels, 0)
    }
}

/// Where a view takes one of its channels from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Swizzle {
    Red,
    Green,
    Blue,
    Alpha,
    Zero,
    One,
}

impl Swizzle {
    /// Each channel from its own place.
    pub const IDENTITY: [Self; 4] = [Self::Red, Self::Green, Self::Blue, Self::Alpha];
}

/// The part of an image that one descriptor reaches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageView {
    /// The whole image, in the format by which the view reads it.
    pub layout: ImageLayout,
    /// The levels that it reaches.
    pub levels: Range<u32>,
    /// The layers that it reaches.
    pub layers: Range<u32>,
    /// What a read gives for red, green, blue and alpha.
    pub swizzle: [Swizzle; 4],
}

impl From<ImageLayout> for ImageView {
    fn from(layout: ImageLayout) -> Self {
        Self { layout, levels: 0..layout.levels, layers: 0..layout.layers, swizzle: Swizzle::IDENTITY }
    }
}

/// How a sample between texels, or between levels, is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AddressMode {
    Repeat,
    MirroredRepeat,
    #[default]
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

/// The colour of the border: floats or integers, as the image's format is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Border {
    #[default]
    TransparentBlack,
    OpaqueBlack,
    OpaqueWhite,
}

/// How an image is sampled. By default it takes the nearest texel of the nearest level, and clamps to the edge.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// The filter where the level of detail is zero or less.
    pub magnify: Filter,
    /// The filter elsewhere.
    pub minify: Filter,
    /// The filter between levels.
    pub mipmap: Filter,
    /// Along x, y and z. A cube ignores it.
    pub address: [AddressMode; 3],
    /// For [`AddressMode::ClampToBorder`].
    pub border: Border,
    /// What is added to the level of detail.
    pub lod_bias: f32,
    /// The least level of detail.
    pub min_lod: f32,
    /// The greatest level of detail.
    pub max_lod: f32,
    /// Whether coordinates count texels, and do not run from 0 to 1.
    pub unnormalized: bool,
}

impl Sampler {
    /// One filter and one address mode for everything.
    pub fn new(filter: Filter, address: AddressMode) -> Self {
        Self {
            magnify: filter,
            minify: filter,
            mipmap: filter,
            address: [address; 3],
            border: Border::default(),
            lod_bias: 0.0,
            min_lod: 0.0,
            max_lod: 1000.0,
            unnormalized: false,
        }
    }

    fn key(&self) -> impl Eq + Hash {
        let lods = [self.lod_bias, self.min_lod, self.max_lod].map(f32::to_bits);
        ([self.magnify, self.minify, self.mipmap], self.address, self.border, lods, self.unnormalized)
    }
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(Filter::default(), AddressMode::default())
    }
}

impl PartialEq for Sampler {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Sampler {}

impl Hash for Sampler {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
