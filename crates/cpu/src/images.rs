//! Code that depends on a dispatch's images, and copies between formats, which run as programs too.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use lanecraft_ir::Program;
use lanecraft_ir::image::{
    self, AddressMode, Blit, Descriptor, Dimension, Filter, ImageFormat, ImageLayout, ImageView, Images, Sampler,
    States,
};
use rustc_hash::FxHashMap;

use crate::{Binding, Bounds, CompileError, Dispatch, DispatchError, Engine, Kernel, Options, Specializing, View};

/// With more than this many, all are forgotten. Their machine code is still in the disk cache.
const MAX_KEPT: usize = 256;
/// Fewer texels than this are copied sooner than a program is compiled.
const MIN_COMPILED_TEXELS: u64 = 1 << 14;

/// One `T` for each combination of formats and samplers that a shader has been given.
#[derive(Debug)]
pub struct ByImages<T> {
    /// For a dispatch with no images.
    plain: Arc<T>,
    others: Mutex<FxHashMap<States, Arc<T>>>,
}

impl<T> ByImages<T> {
    /// `plain` is what was built for no states.
    pub fn new(plain: T) -> Self {
        Self { plain: plain.into(), others: Mutex::default() }
    }

    /// The one for these images, which `build` makes the first time.
    pub fn get<E>(&self, images: &Images, build: impl FnOnce(&States) -> Result<T, E>) -> Result<Arc<T>, E> {
        if images.states().is_empty() { Ok(self.plain.clone()) } else { kept(&self.others, images.states(), build) }
    }
}

fn kept<K: Clone + Eq + std::hash::Hash, T, E>(
    all: &Mutex<FxHashMap<K, Arc<T>>>,
    key: &K,
    build: impl FnOnce(&K) -> Result<T, E>,
) -> Result<Arc<T>, E> {
    let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = all.get(key) {
        return Ok(known.clone());
    } else if all.len() >= MAX_KEPT {
        all.clear();
    }
    let built = Arc::new(build(key)?);
    all.insert(key.clone(), built.clone());
    Ok(built)
}

/// Rewrites the source's texels in the target's format, as a shader's load and store would. Both formats must be of
/// floats, or both of integers. It stops at the end of the shorter.
pub fn convert_texels(source: (View<'_>, ImageFormat), target: (View<'_>, ImageFormat)) -> Result<(), DispatchError> {
    let count = |(view, format): &(View<'_>, ImageFormat)| view.0.len() / u64::from(format.bytes());
    let count = count(&source).min(count(&target)).min(u32::MAX.into()) as u32;
    let [source, target] =
        [source, target].map(|(view, format)| (view, ImageLayout::new(format, [count, 1, 1]).into()));
    let whole = [[0; 3], [count as i32, 1, 1]];
    transfer([source, target], Dimension::Buffer, &Blit { source: whole, target: whole }, Filter::Nearest)
}

/// Does a [`Blit`] between the first layers of the views' first levels. The bytes are those of the whole images.
pub fn blit(
    source: (View<'_>, ImageView),
    target: (View<'_>, ImageView),
    blit: &Blit,
    filter: Filter,
) -> Result<(), DispatchError> {
    let is_flat = [&source, &target].iter().all(|(_, view)| view.layout.size[2] == 1);
    transfer([source, target], if is_flat { Dimension::Two } else { Dimension::Three }, blit, filter)
}

fn transfer(
    ends: [(View<'_>, ImageView); 2],
    dimension: Dimension,
    blit: &Blit,
    filter: Filter,
) -> Result<(), DispatchError> {
    type Key = (States, Dimension, bool);
    static KERNELS: LazyLock<Mutex<FxHashMap<Key, Arc<Kernel>>>> = LazyLock::new(Mutex::default);
    let sampler = Some(Sampler { unnormalized: true, ..Sampler::new(filter, AddressMode::ClampToEdge) });
    let (mut images, mut bindings) = (Images::default(), Vec::new());
    for (binding, (view, image)) in (0..).zip(ends) {
        images.bind(0, binding, [&Descriptor { image: Some(image), sampler }]);
        bindings.push(Binding { set: 0, binding, views: vec![view] });
    }
    let compiled = blit.texels() >= MIN_COMPILED_TEXELS && crate::jit_info().is_ok();
    let kernel = kept(&KERNELS, &(images.states().clone(), dimension, compiled), |(states, ..)| {
        let program: Option<Program> = match dimension {
            Dimension::Buffer => image::conversion_program(states),
            _ => image::blit_program(states, dimension),
        };
        let options = Options {
            engine: if compiled { Engine::Jit } else { Engine::Interpreter },
            bounds: Bounds::Robust,
            specializing: Specializing::Never,
            name: "image transfer".into(),
            ..Options::default()
        };
        Kernel::new(&program.ok_or_else(|| CompileError::Internal("a transfer lacks an image".into()))?, &options)
    })?;
    let (groups, push_constants) = (blit.groups(), &blit.push_constants());
    kernel
        .dispatch(&Dispatch {
            groups,
            bindings: &bindings,
            images: Some(&images),
            push_constants,
            ..Dispatch::default()
        })
        .result
}
