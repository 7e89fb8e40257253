//! A damaged module gives an error or runs, but never panics and never reaches outside its buffers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lanecraft::{Module, Shader};
use lanecraft_cpu::{Binding, CompileError, Dispatch, Engine, Kernel, View};
use lanecraft_ir::image::{AddressMode, Descriptor, Filter, ImageFormat, ImageLayout, Images, Sampler};

use crate::generator::{Dialect, generate};
use crate::{compile, has_jit, in_parallel, options, seed_range};

const HEADER_WORDS: usize = 5;
const GUARD: u64 = 0x5a5a_5a5a_5a5a_5a5a;

fn damage(words: &mut [u32], random: &mut fastrand::Rng) {
    for _ in 0..random.usize(1..3) {
        // Types, constants and decorations come first, and have the most ways to be wrong.
        let end = if random.bool() { words.len().min(2500) } else { words.len() };
        let place = random.usize(HEADER_WORDS..end);
        words[place] = match random.u8(..5) {
            0 => words[place] ^ 1 << random.u32(..32),
            1 => words[place].wrapping_add(random.u32(..7)).wrapping_sub(3),
            2 => random.choice([0, 1, 64, 1 << 20, i32::MAX as u32, 1 << 31, u32::MAX]).unwrap(),
            _ => words[random.usize(HEADER_WORDS..words.len())],
        };
    }
}

#[test]
fn every_prefix_of_a_module_is_refused_as_truncated() {
    let shader = compile(include_str!("../../../../bench/shaders/saxpy.comp"));
    let bytes: &[u8] = bytemuck::cast_slice(shader.module().words());
    for length in 0..bytes.len() {
        let error = Module::from_bytes(&bytes[..length]).unwrap_err();
        assert!(error.to_string().contains("truncated"), "{length} bytes: {error}");
    }
}

/// Damages the shader that `make` gives for each seed, and runs it on those buffers, with `descriptors` for each.
fn refused_or_contained(images: &Images, descriptors: usize, make: impl Fn(u64) -> (Shader, Vec<Vec<u64>>) + Sync) {
    let (seeds, jit) = (seed_range(), has_jit());
    let (refused, ran) = (AtomicUsize::new(0), AtomicUsize::new(0));
    in_parallel(seeds.len(), |index| {
        let seed = (seeds.start + index) as u64;
        let ((shader, buffers), mut random) = (make(seed), fastrand::Rng::with_seed(seed));
        for round in 0..20 {
            let mut words = shader.module().words().to_vec();
            damage(&mut words, &mut random);
            let program = Module::from_words(words).and_then(|module| {
                module.interface(None, &Default::default())?;
                module.import(None, &Default::default(), images.states())
            });
            let engine = if jit && round == 0 { Engine::Jit } else { Engine::Interpreter };
            let kernel = match program.map(|program| Kernel::new(&program, &options(engine, 8, None))) {
                Ok(Ok(kernel)) => kernel,
                Ok(Err(CompileError::Internal(reason))) => panic!("seed {seed}: {reason}"),
                _ => {
                    refused.fetch_add(1, Ordering::Relaxed);
                    continue;
                }
            };
            let mut buffers: Vec<_> =
                buffers.iter().map(|words| [&[GUARD; 64], &words[..], &[GUARD; 64]].concat()).collect();
            let inner = |words| View::new(bytemuck::cast_slice_mut(words));
            let views = buffers.iter_mut().map(|words| words[64..].split_last_chunk_mut::<64>().unwrap().0).map(inner);
            let bind = |(binding, view)| Binding { set: 0, binding, views: vec![view; descriptors] };
            let (bindings, images) = (&(0..).zip(views).map(bind).collect::<Vec<_>>(), Some(images));
            let timeout = Some(Duration::from_millis(50));
            let _ = kernel.dispatch(&Dispatch { groups: [1; 3], bindings, images, timeout, ..Dispatch::default() });
            let intact = |words: &Vec<u64>| words[..64] == [GUARD; 64] && words[words.len() - 64..] == [GUARD; 64];
            assert!(buffers.iter().all(intact), "seed {seed} wrote outside its buffers");
            ran.fetch_add(1, Ordering::Relaxed);
        }
    });
    let (refused, ran) = (refused.into_inner(), ran.into_inner());
    eprintln!("{refused} damaged modules were refused, and {ran} ran");
    assert!(refused > 0 && ran > 0);
}

#[test]
fn random_damage_is_refused_or_contained() {
    refused_or_contained(&Images::default(), 1, |seed| {
        let case = generate(seed, Dialect::Host);
        (compile(&case.glsl), case.buffers)
    });
}

#[test]
fn random_damage_to_image_instructions_is_refused_or_contained() {
    let descriptor = |format, size, layers, levels| Descriptor {
        image: Some(ImageLayout { format: ImageFormat::from_name(format).unwrap(), size, layers, levels }.into()),
        sampler: Some(Sampler::new(Filter::Linear, AddressMode::MirroredRepeat)),
    };
    let mut images = Images::default();
    images.bind(0, 1, &[descriptor("R8_SRGB", [8, 4, 1], 1, 3), descriptor("rg16f", [3, 3, 1], 1, 1)]);
    images.bind(0, 2, &[descriptor("r8", [2, 2, 1], 12, 1)]);
    images.bind(0, 3, &[Descriptor { image: None, sampler: Some(Sampler::default()) }]);
    images.bind(0, 4, &[descriptor("r32ui", [4, 4, 2], 1, 1)]);
    images.bind(0, 5, &[descriptor("rgba8", [32, 1, 1], 1, 1)]);
    let shader = compile(include_str!("images.comp"));
    refused_or_contained(&images, 2, |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        (shader.clone(), (0..6).map(|_| (0..16).map(|_| random.u64(..)).collect()).collect())
    });
}
