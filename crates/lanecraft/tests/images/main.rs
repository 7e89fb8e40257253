//! Images, samplers and texel buffers: the JIT and the interpreter give the same bits, which are within Vulkan's
//! tolerances of a device's.
//!
//! The device is `LANECRAFT_TEST_DEVICE`, or else `vulkan:0`. `--nocapture` shows how many cases it ran and skipped.
#![allow(clippy::panic, clippy::print_stderr, clippy::unwrap_used)]

mod case;
mod descriptors;
mod formats;
mod known;
mod probes;
mod sampling;
mod storage;
mod texels;
mod tolerance;

use std::sync::{LazyLock, Mutex};

use lanecraft::Device;

use case::Case;

fn vulkan_device() -> Option<Device> {
    static DEVICE: LazyLock<lanecraft::Result<Device>> =
        LazyLock::new(|| Device::open(std::env::var("LANECRAFT_TEST_DEVICE").unwrap_or("vulkan:0".into()).parse()?));
    lanecraft_testing::require("a Vulkan device", DEVICE.as_ref()).cloned()
}

fn has_jit() -> bool {
    lanecraft_testing::require("libLLVM", lanecraft_cpu::jit_info()).is_some()
}

enum Verdict {
    Agreed,
    Skipped(String),
    Failed(String),
}

/// What the case leaves on the interpreter, having checked that the JIT leaves the same.
fn on_both_engines(case: &Case, jit: bool) -> Result<Vec<Vec<u8>>, String> {
    let expected = case.run(&Device::interpreter()).map_err(|error| format!("on the interpreter: {error}"))?;
    if jit && expected != case.run(&Device::cpu()).map_err(|error| format!("on the JIT: {error}"))? {
        return Err("the JIT differs from the interpreter".into());
    }
    Ok(expected)
}

fn judge(case: &Case, jit: bool, device: Option<&Device>) -> Verdict {
    let expected = match on_both_engines(case, jit) {
        Ok(expected) => expected,
        Err(reason) => return Verdict::Failed(reason),
    };
    let Some(device) = device else { return Verdict::Skipped("no device".into()) };
    if let Some(reason) = device.vulkan_info().and_then(|info| case.excuse(info)) {
        return Verdict::Skipped(reason);
    }
    match case.run(device) {
        Err(error) if error.is_unsupported() => Verdict::Skipped(error.to_string()),
        Err(error) => Verdict::Failed(error.to_string()),
        Ok(actual) => case.difference(&expected, &actual).map_or(Verdict::Agreed, Verdict::Failed),
    }
}

/// Runs the cases everywhere. Any Vulkan device must be able to run `least` of them.
fn agree(least: usize, cases: impl IntoIterator<Item = Case>) {
    let cases: Vec<_> = cases.into_iter().collect();
    let (jit, device, pending) = (has_jit(), vulkan_device(), Mutex::new(cases.iter()));
    let work = || -> Vec<_> {
        let next = || pending.lock().unwrap().next();
        std::iter::from_fn(next).map(|case| (&case.name, judge(case, jit, device.as_ref()))).collect()
    };
    let verdicts: Vec<_> = std::thread::scope(|scope| {
        [scope.spawn(work), scope.spawn(work)].into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    let (mut failures, mut skipped) = (Vec::new(), Vec::new());
    for (name, verdict) in verdicts {
        match verdict {
            Verdict::Agreed => {}
            Verdict::Skipped(reason) => skipped.push(format!("{name}: {reason}")),
            Verdict::Failed(reason) => failures.push(format!("{name}: {reason}")),
        }
    }
    let agreed = cases.len() - skipped.len() - failures.len();
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    eprintln!("{test}: {agreed} agreed with the device, {} skipped, {} failed", skipped.len(), failures.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(device.is_none() || agreed >= least, "{}", skipped.join("\n"));
}
