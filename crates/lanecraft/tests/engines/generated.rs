//! Random race-free programs must give the same bits on every engine.

use lanecraft_cpu::{Engine, Options, SUBGROUP_SIZES, Specializing};

use crate::generator::{Case, Dialect, generate};
use crate::{compile, has_jit, import, in_parallel, options, run_on_cpu, run_on_device, seed_range, vulkan_device};

fn for_each_seed(test: impl Fn(u64) + Sync) {
    let seeds = seed_range();
    in_parallel(seeds.len(), |index| test((seeds.start + index) as u64));
    eprintln!("{} programs agreed", seeds.len());
}

fn assert_same(seed: u64, case: &Case, what: &str, expected: &[Vec<u64>], found: Result<Vec<Vec<u64>>, String>) {
    let found = found.unwrap_or_else(|error| panic!("seed {seed}, {what}: {error}\n{}", case.glsl));
    for (binding, (expected, found)) in expected.iter().zip(&found).enumerate() {
        let [expected, found] = [expected, found].map(|words| bytemuck::cast_slice::<u64, u32>(words));
        if let Some(word) = (0..expected.len()).find(|&word| expected[word] != found[word]) {
            panic!(
                "seed {seed}, {what}: word {word} of binding {binding} is {:#x}, not {:#x}\n{}",
                found[word], expected[word], case.glsl
            );
        }
    }
}

#[test]
fn the_jit_agrees_with_the_interpreter() {
    if !has_jit() {
        return;
    }
    for_each_seed(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let dialect = if random.bool() { Dialect::Host } else { Dialect::Portable };
        let case = generate(seed, dialect);
        let (program, size) = (import(&compile(&case.glsl)), random.choice(SUBGROUP_SIZES).unwrap());
        let width =
            random.choice([None, None, Some(1), Some(2), Some(4), Some(8), Some(16), Some(32), Some(64)]).unwrap();
        let specializing =
            random.choice([Specializing::Never, Specializing::Always, Specializing::Everywhere]).unwrap();
        let piece_length = random.choice([None, None, None, None, Some(20), Some(300)]).unwrap();
        let run = |engine| {
            let options = Options { specializing, piece_length, ..options(engine, size, width) };
            run_on_cpu(&program, &options, case.groups, &case.buffers)
        };
        let expected = run(Engine::Interpreter).unwrap();
        assert_ne!(expected, case.buffers, "seed {seed} writes nothing");
        assert_same(
            seed,
            &case,
            &format!("the JIT at subgroup size {size}, width {width:?}, {specializing:?}, pieces of {piece_length:?}"),
            &expected,
            run(Engine::Jit),
        );
        if dialect == Dialect::Portable {
            assert_same(
                seed,
                &case,
                &format!("the program before lowering, at subgroup size {size}"),
                &expected,
                run(Engine::Reference),
            );
        }
    });
}

#[test]
#[ignore = "needs a GPU with maximal reconvergence, named by LANECRAFT_TEST_DEVICE"]
fn a_gpu_agrees_with_both_engines() {
    let device = vulkan_device().expect("LANECRAFT_TEST_DEVICE names a device");
    for_each_seed(|seed| {
        let case = generate(seed, Dialect::Portable);
        let shader = compile(&case.glsl);
        let run = |engine| {
            run_on_cpu(&import(&shader), &options(engine, device.subgroup_size(), None), case.groups, &case.buffers)
        };
        let expected = run(Engine::Interpreter).unwrap();
        assert_same(seed, &case, "the JIT", &expected, run(Engine::Jit));
        assert_same(seed, &case, "the GPU", &expected, run_on_device(&device, &shader, case.groups, &case.buffers));
    });
}
