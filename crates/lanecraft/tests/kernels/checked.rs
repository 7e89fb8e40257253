//! Under the checker, the launch shapes that only long records or long arrays reach.

use lanecraft::kernels::{Array, KernelOptions, Kernels, Restride};
use lanecraft::{CheckOptions, Device, Result};

fn assert_clean(launch_as_on_gpu: bool, count: u64, kernel: impl Fn(&Kernels, &Array) -> Result<Array>) {
    let bytes = Vec::from_iter((0..count).map(|place| (place * place % 7 % 3) as u8));
    for size in [4, 32] {
        let device = Device::checking(CheckOptions::default());
        let options = KernelOptions { launch_as_on_gpu, subgroup_size: Some(size), ..KernelOptions::default() };
        kernel(&Kernels::with_options(&device, options), &Array::from_slice(&device, &bytes, &[count]).unwrap())
            .unwrap();
        assert_eq!(device.take_findings(), [], "at subgroup size {size}");
    }
}

#[test]
fn a_records_overlapping_stores_do_not_race() {
    for (from, to) in [(101, 127), (33, 200), (70, 45)] {
        assert_clean(false, 400 * from, |kernels, bytes| kernels.restride(bytes, Restride { from, to, offset: 0 }));
    }
}

#[test]
fn a_long_compaction_is_clean() {
    assert_clean(true, 270_001, |kernels, bytes| kernels.compact(bytes, bytes));
}
