use fastrand::Rng;
use lanecraft::kernels::{Array, KernelOptions, Kernels, Restride};

use crate::{SMALL_BINDING, assert_same, devices, for_each_case, length};

fn check(kernels: &Kernels, rng: &mut Rng, strides: Restride, size: u64) {
    println!("{strides:?} of {size} bytes");
    let bytes = Vec::from_iter((0..size).map(|_| rng.u8(1..)));
    let output = kernels.restride(&Array::from_slice(kernels.device(), &bytes, &[size]).unwrap(), strides).unwrap();
    let records = bytes[strides.offset as usize..].chunks(strides.from as usize);
    assert_eq!(output.shape(), [records.len() as u64, strides.to]);
    let resized = |record: &[u8]| Vec::from_iter((0..strides.to as usize).map(|at| record.get(at).map_or(0, |it| *it)));
    assert_same(&output.to_vec::<u8>().unwrap(), &Vec::from_iter(records.flat_map(resized)));
}

#[test]
fn records_are_padded_or_cut() {
    for_each_case(24, |kernels, rng| {
        let most = rng.choice([4, 16, 70, 1000]).unwrap();
        let (from, to) = (rng.u64(1..=most), rng.u64(1..=most));
        let offset = if rng.bool() { rng.u64(0..600) } else { 0 };
        let room = 150_000 / from.max(to);
        let records = if rng.bool() { length(rng, room) } else { rng.u64(1..room) };
        check(kernels, rng, Restride { from, to, offset }, offset + records * from);
    });
}

#[test]
fn an_offset_picks_a_field_out_of_each_record() {
    for device in devices() {
        check(&Kernels::new(&device), &mut Rng::with_seed(0), Restride { from: 32, to: 12, offset: 20 }, 32 * 2048);
    }
}

#[test]
fn one_record_may_be_past_the_binding_limit() {
    for device in devices() {
        let options = KernelOptions { max_binding_bytes: Some(SMALL_BINDING), ..KernelOptions::default() };
        for (from, to) in [(70_001, 70_003), (70_001, 5)] {
            let strides = Restride { from, to, offset: 3 };
            check(&Kernels::with_options(&device, options), &mut Rng::with_seed(0), strides, 3 + 3 * from);
        }
    }
}
