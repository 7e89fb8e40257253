//! Every kernel against a plain reference, over seeded random shapes, types, values, devices and subgroup sizes.
//!
//! `LANECRAFT_TEST_ROUNDS=N` runs N times as many cases, and `LANECRAFT_TEST_DEVICE` runs them all on one device.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout)]

mod checked;
mod compact;
mod data;
mod glsl;
mod reduce;
mod refusals;
mod restride;
mod scan;

use fastrand::Rng;
use lanecraft::kernels::{KernelOptions, Kernels};
use lanecraft::{Device, DeviceName};
use lanecraft_testing::require;

/// Bindings this small split arrays that a test can afford.
const SMALL_BINDING: u64 = 64 << 10;

fn devices() -> Vec<Device> {
    if let Ok(name) = std::env::var("LANECRAFT_TEST_DEVICE") {
        return vec![Device::open(name.parse().unwrap()).unwrap()];
    }
    let cpu = Device::cpu();
    let jit = require("libLLVM", cpu.note().cloned().map_or(Ok(cpu), Err));
    let vulkan = require("lavapipe", Device::open(DeviceName::Vulkan(0)));
    [Some(Device::interpreter()), jit, vulkan].into_iter().flatten().collect()
}

/// Names a case if it fails.
struct Case(String);

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("in {}", self.0);
        }
    }
}

/// Calls `check` `cases` times on each device, going round the subgroup sizes and both families of launch shapes.
///
/// The interpreter compiles nothing, so it takes more cases, and always enough for every pairing of those.
fn for_each_case(cases: usize, check: impl Fn(&Kernels, &mut Rng)) {
    let rounds = std::env::var("LANECRAFT_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for (place, device) in devices().iter().enumerate() {
        let (sizes, interprets) = (device.subgroup_sizes(), device.name() == DeviceName::Interpreter);
        for case in 0..rounds * if interprets { (3 * cases).max(2 * sizes.len()) } else { cases } {
            let seed = (place << 32 | case) as u64;
            let (mut rng, size) = (Rng::with_seed(seed), sizes[case / 2 % sizes.len()]);
            let options = KernelOptions {
                // The JIT takes seconds over a GPU's unrolled code in vectors any wider.
                launch_as_on_gpu: case % 2 == 1 && (interprets || size <= 16),
                subgroup_size: Some(size),
                max_binding_bytes: (rng.u8(0..3) == 0).then_some(SMALL_BINDING),
            };
            let _case = Case(format!("seed {seed} on {} with {options:?}", device.name()));
            check(&Kernels::with_options(device, options), &mut rng);
        }
    }
}

/// From 1 to `most`, evenly over the orders of magnitude, and often at or beside a power of two.
fn length(rng: &mut Rng, most: u64) -> u64 {
    let length = (most as f64 + 1.0).powf(rng.f64()) as u64;
    if rng.bool() { length } else { length.next_power_of_two() + rng.u64(0..3) - 1 }.clamp(1, most)
}

#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    if let Some(place) = found.iter().zip(expected).position(|(found, expected)| found != expected) {
        panic!("element {place} of {} is {:?}, not {:?}", found.len(), found[place], expected[place]);
    }
}
