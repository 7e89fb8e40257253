use lanecraft::kernels::{Array, Kernels};

use crate::data::{Data, INTEGERS, any_type};
use crate::{assert_same, devices, for_each_case, length};

#[test]
fn flagged_values_are_kept_in_order() {
    for_each_case(12, |kernels, rng| {
        let count = match rng.u8(0..4) {
            0 => length(rng, 10_000),
            1 | 2 => rng.u64(1..70_000),
            _ => rng.u64(270_000..300_000),
        };
        let (value_type, flag_type) = (any_type(rng), rng.choice(INTEGERS).unwrap());
        let share = rng.choice([0.0, 0.001, 0.3, 0.5, 0.99, 1.0]).unwrap();
        println!("{share} of {count} {value_type:?} by {flag_type:?}");
        let values = Data::for_comparing(rng, value_type, count);
        let mut flags = Data::for_adding(rng, flag_type, count);
        // Only the highest bit is set, so a flag that is cut short would be lost.
        flags.bits.iter_mut().for_each(|flag| *flag = u64::from(rng.f64() < share) << (*flag).max(1).ilog2());
        let [value_array, flag_array] = [&values, &flags].map(|data| data.upload(kernels.device(), &[count]));
        let found = Data::of(&kernels.compact(&value_array, &flag_array).unwrap());
        let expected = values.bits.iter().zip(&flags.bits).filter(|(_, flag)| **flag != 0).map(|(value, _)| *value);
        assert_eq!(found.scalar, value_type);
        assert_same(&found.bits, &Vec::from_iter(expected));
    });
}

#[test]
fn a_task_follows_its_flags_from_run_to_run() {
    for device in devices() {
        let values = Array::from_slice(&device, &[1, 2, 3, 4], &[2, 2]).unwrap();
        let flags = Array::from_slice(&device, &[0u8; 4], &[4]).unwrap();
        let mut task = Kernels::new(&device).prepare_compact(&values, &flags).unwrap();
        for (bytes, kept) in [([1, 0, 1, 1], &[1, 3, 4][..]), ([0; 4], &[]), ([0, 9, 0, 0], &[2]), ([0, 0, 1, 0], &[3])]
        {
            flags.buffer().write(0, &bytes).unwrap();
            task.run().unwrap();
            assert_eq!(task.output().to_vec::<i32>().unwrap(), kept);
        }
    }
}
