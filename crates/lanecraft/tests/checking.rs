//! The checking device, and the kernel library on it.
#![allow(clippy::unwrap_used)]

use lanecraft::kernels::{Array, KernelOptions, Kernels, Restride, Scan};
use lanecraft::{CheckOptions, CompileOptions, Device, FindingKind, PipelineOptions, Shader};

#[test]
fn a_checking_device_keeps_findings_until_they_are_taken() {
    let device = Device::checking(CheckOptions::default());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/reverse.comp");
    let shader = Shader::open(path, &CompileOptions::default()).unwrap();
    let pipeline = device.pipeline(&shader, &PipelineOptions::default()).unwrap();
    pipeline.job().input("values", &[7u32; 64][..]).build().unwrap().run().unwrap();
    assert_eq!(Vec::from_iter(device.take_findings().iter().map(|finding| finding.kind)), [FindingKind::DataRace]);
    assert_eq!(device.take_findings(), []);
}

/// Runs `kernel` with both families of launch shapes, at the smallest, the usual and the largest subgroup size.
fn assert_clean(kernel: impl Fn(&Kernels) -> lanecraft::Result<Array>) {
    for (launch_as_on_gpu, size) in [(true, 4), (true, 32), (true, 128), (false, 8), (false, 32)] {
        let device = Device::checking(CheckOptions::default());
        let options = KernelOptions { launch_as_on_gpu, subgroup_size: Some(size), ..KernelOptions::default() };
        kernel(&Kernels::with_options(&device, options)).unwrap();
        assert_eq!(device.take_findings(), [], "at subgroup size {size}");
    }
}

fn array<T: lanecraft::Element>(kernels: &Kernels, shape: &[u64], of: fn(u8) -> T) -> Array {
    let values = Vec::from_iter((0..shape.iter().product::<u64>()).map(|place| of((place * place % 251 / 3) as u8)));
    Array::from_slice(kernels.device(), &values, shape).unwrap()
}

#[test]
fn reductions_are_clean() {
    for (shape, axis) in [([3, 9001], 1), ([700, 5], 1), ([301, 37], 0), ([2, 4100], 0)] {
        assert_clean(|kernels| kernels.argmax(&array(kernels, &shape, f32::from), Some(axis)));
        assert_clean(|kernels| kernels.sum(&array(kernels, &shape, u8::from), Some(axis)));
    }
    assert_clean(|kernels| kernels.min(&array(kernels, &[40_001], i16::from), None));
}

#[test]
fn scans_are_clean() {
    assert_clean(|kernels| kernels.scan(&array(kernels, &[40_001], f32::from), Scan::Inclusive));
    assert_clean(|kernels| kernels.scan(&array(kernels, &[20_003], u8::from), Scan::Exclusive));
}

#[test]
fn compaction_is_clean() {
    let flags = |kernels: &Kernels| array(kernels, &[40_001], |value| value % 2);
    assert_clean(|kernels| kernels.compact(&array(kernels, &[40_001], f32::from), &flags(kernels)));
    assert_clean(|kernels| kernels.compact(&array(kernels, &[40_001], u8::from), &flags(kernels)));
}

#[test]
fn restriding_is_clean() {
    for (from, to) in [(3, 4), (4, 3), (12, 16), (48, 7)] {
        assert_clean(|kernels| kernels.restride(&array(kernels, &[4800], u8::from), Restride { from, to, offset: 0 }));
    }
}
