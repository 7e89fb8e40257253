//! The images and samplers of one dispatch, split into what the code depends on and what it reads.

use std::collections::BTreeMap;

use super::{ImageFormat, ImageLayout, ImageView, Sampler, Swizzle};

/// The words of a descriptor's entry in its binding's table.
pub(super) mod entry {
    /// The place of its state among the binding's.
    pub const STATE: u32 = 0;
    /// Its first level's width, height and depth.
    pub const SIZE: u32 = 1;
    pub const LAYERS: u32 = 4;
    pub const LEVELS: u32 = 5;
    /// For each level, the texels before it.
    pub const STARTS: u32 = 6;
    pub const BYTES: u32 = 4 * (STARTS + super::ImageLayout::MAX_LEVELS);
}

/// What one descriptor holds besides its bytes, which are those of the whole image. A null descriptor has neither.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// The image or the texel buffer.
    pub image: Option<ImageView>,
    /// The sampler.
    pub sampler: Option<Sampler>,
}

/// What code for a descriptor depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct State {
    /// With none, the code is for the format that the shader is likely to be given.
    pub(super) format: Option<ImageFormat>,
    pub(super) swizzle: [Swizzle; 4],
    pub(super) mipmapped: bool,
    /// How it samples.
    pub sampler: Sampler,
}

impl From<&Descriptor> for State {
    fn from(Descriptor { image, sampler }: &Descriptor) -> Self {
        Self {
            format: image.as_ref().map(|view| view.layout.format),
            swizzle: image.as_ref().map_or(Swizzle::IDENTITY, |view| view.swizzle),
            mipmapped: image.as_ref().is_some_and(|view| view.levels.len() > 1),
            sampler: sampler.unwrap_or_default(),
        }
    }
}

/// The different states at each set and binding. A program that is imported for them serves any [`Images`] that has them.
pub type States = BTreeMap<(u32, u32), Vec<State>>;

/// The images and samplers of one dispatch.
#[derive(Clone, Debug, Default)]
pub struct Images {
    states: States,
    tables: BTreeMap<(u32, u32), Vec<u8>>,
}

impl Images {
    /// Gives a binding its descriptors.
    pub fn bind<'d>(&mut self, set: u32, binding: u32, descriptors: impl IntoIterator<Item = &'d Descriptor>) {
        let (mut states, mut table) = (Vec::new(), Vec::new());
        for descriptor in descriptors {
            let (state, mut words) = (State::from(descriptor), [0; entry::BYTES as usize / 4]);
            let known = states.iter().position(|other| *other == state);
            // A null descriptor has no texels, so any state serves it.
            if *descriptor != Descriptor::default() {
                words[entry::STATE as usize] = known.unwrap_or(states.len()) as u32;
                states.extend(known.is_none().then_some(state));
            }
            descriptor.image.iter().for_each(|view| describe(view, &mut words));
            table.extend(words.into_iter().flat_map(u32::to_le_bytes));
        }
        self.states.insert((set, binding), states);
        self.tables.insert((set, binding), table);
    }

    /// What code for them depends on.
    pub fn states(&self) -> &States {
        &self.states
    }

    /// The table that a program reads at a binding.
    pub fn table(&self, set: u32, binding: u32) -> Option<&[u8]> {
        self.tables.get(&(set, binding)).map(Vec::as_slice)
    }
}

fn describe(ImageView { layout, levels, layers, .. }: &ImageView, words: &mut [u32]) {
    words[entry::SIZE as usize..][..3].copy_from_slice(&layout.level_size(levels.start));
    words[entry::LAYERS as usize] = layers.len() as u32;
    words[entry::LEVELS as usize] = ImageLayout::MAX_LEVELS.min(levels.len() as u32);
    for (word, level) in words[entry::STARTS as usize..].iter_mut().zip(levels.clone()) {
        *word = (layout.offset(level, layers.start) / u64::from(layout.format.bytes())) as u32;
    }
}
