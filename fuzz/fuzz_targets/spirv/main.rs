//! Any bytes are refused as a module, or else run and stay inside their resources.
//!
//! An input is an ordinary `.spv` file. Its generator word, which import ignores, decides how it is run.
#![no_main]

mod guarded;
mod mutate;
mod resources;

use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use fastrand::Rng;
use lanecraft_cpu::{
    Bounds, CheckOptions, Checker, CompileError, Dispatch, DispatchError, Engine, Kernel, Options, SUBGROUP_SIZES,
    Specializing,
};
use lanecraft_ir::Program;
use lanecraft_spirv::{Module, Specialization};

use guarded::Arena;
use resources::Resources;

const GENERATOR_WORD: usize = 2;
const TIMEOUT: Duration = Duration::from_millis(10);

static ARENA: LazyLock<Mutex<Arena>> = LazyLock::new(|| Arena::new().into());

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::mutate(bytes, size, max_size, &mut Rng::with_seed(seed.into()))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = Module::from_bytes(bytes) else { return };
    let mut random = Rng::with_seed(module.words()[GENERATOR_WORD].into());
    let constants = constants(&module, &mut random);
    let Ok(interface) = module.interface(None, &constants) else { return };
    let mut arena = ARENA.lock().unwrap();
    {
        let resources = Resources::new(&interface, &mut arena.slots(), &mut random);
        let Ok(program) = module.import(None, &constants, resources.images.states()) else { return };
        let dispatch = Dispatch {
            groups: [random.u32(1..4), random.u32(1..3), 1],
            bindings: &resources.bindings,
            images: Some(&resources.images),
            push_constants: &resources.push_constants,
            allocations: &resources.allocations,
            timeout: Some(TIMEOUT),
            ..Dispatch::default()
        };
        if let Err(DispatchError::Compile(CompileError::Internal(reason))) = run(&program, &dispatch, &mut random) {
            panic!("{reason}");
        }
    }
    assert!(arena.is_intact(), "the shader wrote outside its resources");
});

fn constants(module: &Module, random: &mut Rng) -> Specialization {
    let mut value = || random.choice([0, 1, 2, 7, 64, 1 << 31, u64::MAX]).filter(|_| random.u8(..8) == 0);
    module.spec_constants().iter().filter_map(|constant| Some((constant.id, value()?))).collect()
}

fn run(program: &Program, dispatch: &Dispatch<'_>, random: &mut Rng) -> Result<(), DispatchError> {
    let subgroup_size = random.choice(SUBGROUP_SIZES).unwrap();
    let engine = match random.u8(..16) {
        0..2 => Engine::Jit,
        2..10 => Engine::Interpreter,
        _ => {
            let options = CheckOptions { subgroup_sizes: vec![subgroup_size, 4], partial_subgroups: random.bool() };
            return Checker::new(program, &options)?.check(dispatch, &|_| false, &|_| ()).map(drop);
        }
    };
    let bounds = random.choice([Bounds::Fault, Bounds::Robust, Bounds::Robust]).unwrap();
    let specializing = random.choice([Specializing::Never, Specializing::Always, Specializing::Everywhere]).unwrap();
    let piece_length = random.choice([None, None, Some(40)]).unwrap();
    let options = Options { engine, subgroup_size, bounds, specializing, piece_length, ..Options::default() };
    Kernel::new(program, &options)?.dispatch(dispatch).result
}
