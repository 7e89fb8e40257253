use lanecraft::kernels::{Array, Kernels, Scan};

use crate::data::{Data, Total, any_type, fractions};
use crate::{assert_same, devices, for_each_case, length};

#[test]
fn running_totals_are_exact_where_no_order_rounds() {
    for_each_case(12, |kernels, rng| {
        let (scalar, kind) = (any_type(rng), if rng.bool() { Scan::Inclusive } else { Scan::Exclusive });
        let count = match rng.u8(0..8) {
            0..4 => length(rng, 20_000),
            4..7 => rng.u64(1..70_000),
            _ => rng.u64(270_000..300_000),
        };
        println!("{kind:?} scan of {count} {scalar:?}");
        let data = Data::for_adding(rng, scalar, count);
        let found = Data::of(&kernels.scan(&data.upload(kernels.device(), &[count]), kind).unwrap());
        let mut total = Total::zero(scalar);
        assert_eq!((found.scalar, found.bits.len()), (total.scalar, data.bits.len()));
        for (place, (value, bits)) in data.values().into_iter().zip(found.bits).enumerate() {
            let before = total;
            total = before.plus(value);
            assert!(if kind == Scan::Inclusive { total } else { before }.is(bits), "total {place}");
        }
    });
}

/// Long enough for several windows of tiles on every device.
#[test]
fn float_totals_are_accurate_and_the_same_on_every_run() {
    for device in devices() {
        let count = if device.vulkan_info().is_some() { 5_000_000 } else { 600_000 };
        let values = fractions(count);
        let array = Array::from_slice(&device, &values, &[count as u64]).unwrap();
        let mut task = Kernels::new(&device).prepare_scan(&array, Scan::Inclusive).unwrap();
        let [first, second] = [(); 2].map(|()| task.run().and_then(|_| task.output().to_vec::<f32>()).unwrap());
        assert_same(&second, &first);
        let mut exact = 0.0;
        for (value, found) in values.into_iter().zip(first) {
            exact += f64::from(value);
            assert!((f64::from(found) / exact - 1.0).abs() < 1e-5, "{found} is not {exact}");
        }
    }
}

#[test]
fn a_task_reads_its_input_afresh_and_an_infinity_spoils_only_later_totals() {
    for device in devices() {
        let array = Array::from_slice(&device, &[1.0f32; 20_000], &[100, 200]).unwrap();
        let mut task = Kernels::new(&device).prepare_scan(&array, Scan::Exclusive).unwrap();
        task.run().unwrap();
        array.buffer().write(4 * 5, &f32::INFINITY.to_le_bytes()).unwrap();
        let expected = Vec::from_iter((0..20_000).map(|place| if place <= 5 { place as f32 } else { f32::INFINITY }));
        assert_same(&task.finish().unwrap().to_vec::<f32>().unwrap(), &expected);
    }
}

/// Nothing clears the board between runs, so it holds the last run's sums.
#[test]
fn a_run_takes_no_total_from_an_earlier_one() {
    for device in devices() {
        let count = if device.vulkan_info().is_some() { 1_200_000 } else { 300_000 };
        let array = Array::from_slice(&device, &vec![0u32; count], &[count as u64]).unwrap();
        let mut task = Kernels::new(&device).prepare_scan(&array, Scan::Inclusive).unwrap();
        for step in 1..=4u32 {
            array.buffer().write(0, bytemuck::cast_slice(&vec![step; count])).unwrap();
            task.run().unwrap();
            let expected = Vec::from_iter((1..=count as u64).map(|place| place * u64::from(step)));
            assert_same(&task.output().to_vec::<u64>().unwrap(), &expected);
        }
    }
}
