use fastrand::Rng;
use lanecraft::kernels::{Array, KernelOptions, Kernels, Reduction};
use lanecraft::{Device, DeviceName, Scalar};
use lanecraft_testing::require;

use crate::data::{Data, Total, Value, any_type, fractions};
use crate::{SMALL_BINDING, assert_same, devices, for_each_case, length};

fn any_shape(rng: &mut Rng) -> (Vec<u64>, Option<i64>) {
    let mut room = 100_000;
    let mut next = |rng: &mut Rng| {
        let length = length(rng, room);
        room /= length;
        length
    };
    let mut shape: Vec<_> = (0..rng.usize(1..=4)).map(|_| next(rng)).collect();
    rng.shuffle(&mut shape);
    let axis = rng.i64(-(shape.len() as i64)..shape.len() as i64);
    (shape, (rng.u8(0..8) > 0).then_some(axis))
}

/// The values along the axis for each result, and the results' shape.
fn lines(values: &[Value], shape: &[u64], axis: Option<i64>) -> (Vec<Vec<Value>>, Vec<u64>) {
    let Some(axis) = axis else { return (vec![values.to_vec()], vec![]) };
    let mut rest = shape.to_vec();
    let axis = axis.rem_euclid(shape.len() as i64) as usize;
    let (steps, columns) = (rest.remove(axis) as usize, rest[axis..].iter().product::<u64>() as usize);
    let line = |row: &[Value], column| row[column..].iter().step_by(columns).copied().collect();
    (values.chunks(steps * columns).flat_map(|row| (0..columns).map(move |column| line(row, column))).collect(), rest)
}

fn first_best(line: &[Value], least: bool) -> usize {
    let beats = |new: Value, old: Value| !old.is_nan() && (new.is_nan() || if least { new < old } else { new > old });
    (0..line.len()).fold(0, |best, index| if beats(line[index], line[best]) { index } else { best })
}

fn check(kernels: &Kernels, reduction: Reduction, data: &Data, shape: &[u64], axis: Option<i64>) {
    println!("{reduction:?} of {:?} {shape:?} along {axis:?}", data.scalar);
    let mut task = kernels.prepare_reduce(reduction, &data.upload(kernels.device(), shape), axis).unwrap();
    // The second run must write every result again, from what the first left of the scratch memory.
    task.run().unwrap();
    task.output().buffer().write(0, &vec![0xa5; task.output().buffer().size() as usize]).unwrap();
    let output = task.finish().unwrap();
    let (lines, result_shape) = lines(&data.values(), shape, axis);
    assert_eq!(output.shape(), result_shape);
    let found = Data::of(&output);
    let best = |line: &Vec<Value>| first_best(line, matches!(reduction, Reduction::Argmin | Reduction::Min));
    match reduction {
        Reduction::Argmax | Reduction::Argmin => {
            assert_eq!(found.scalar, Scalar::I64);
            assert_same(&found.bits, &Vec::from_iter(lines.iter().map(|line| best(line) as u64)));
        }
        Reduction::Min | Reduction::Max => {
            assert_eq!(found.scalar, data.scalar);
            let number = |value: Value| Some(value).filter(|value| !value.is_nan());
            let expected = Vec::from_iter(lines.iter().map(|line| number(line[best(line)])));
            assert_same(&Vec::from_iter(found.values().into_iter().map(number)), &expected);
        }
        Reduction::Sum => {
            assert_eq!(found.scalar, Total::zero(data.scalar).scalar);
            for (place, (line, bits)) in lines.into_iter().zip(found.bits).enumerate() {
                assert!(line.into_iter().fold(Total::zero(data.scalar), Total::plus).is(bits), "sum {place}");
            }
        }
    }
}

fn check_random(cases: usize, reductions: &[Reduction], data: fn(&mut Rng, Scalar, u64) -> Data) {
    for_each_case(cases, |kernels, rng| {
        let ((shape, axis), scalar) = (any_shape(rng), any_type(rng));
        let reduction = *rng.choice(reductions).unwrap();
        check(kernels, reduction, &data(rng, scalar, shape.iter().product()), &shape, axis);
    });
}

#[test]
fn indices_are_of_the_first_best_or_the_first_nan() {
    check_random(24, &[Reduction::Argmax, Reduction::Argmin], Data::for_comparing);
}

/// Long rows take paths of their own, which few random shapes reach.
#[test]
fn indices_are_right_in_long_rows() {
    for_each_case(16, |kernels, rng| {
        let (shape, scalar) = ([2, rng.u64(2048..40_000)], any_type(rng));
        let reduction = if rng.bool() { Reduction::Argmax } else { Reduction::Argmin };
        check(kernels, reduction, &Data::for_comparing(rng, scalar, 2 * shape[1]), &shape, Some(1));
    });
}

/// The best value falls from run to run, so a part's fold that outlived its run would win.
#[test]
fn a_run_takes_no_part_from_an_earlier_one() {
    const STEPS: u64 = 151_936;
    for device in devices() {
        let (mut rng, array) = (Rng::with_seed(0), Array::zeros(&device, Scalar::U32, &[2, STEPS]).unwrap());
        let mut task = Kernels::new(&device).prepare_reduce(Reduction::Argmax, &array, Some(1)).unwrap();
        let runs = if device.vulkan_info().is_some_and(|info| info.kind.is_gpu()) { 2000u32 } else { 4 };
        for best in (1..=runs).rev() {
            let places = [(); 2].map(|()| rng.u64(0..STEPS));
            let set = |value: u32| {
                for place in [places[0], STEPS + places[1]] {
                    array.buffer().write(4 * place, &value.to_ne_bytes()).unwrap();
                }
            };
            set(best);
            task.run().unwrap();
            assert_eq!(task.output().to_vec::<i64>().unwrap(), places.map(u64::cast_signed));
            set(0);
        }
    }
}

#[test]
fn extremes_are_exact_and_nan_spreads() {
    check_random(16, &[Reduction::Max, Reduction::Min], Data::for_comparing);
}

#[test]
fn sums_are_exact_where_no_order_rounds() {
    check_random(16, &[Reduction::Sum], Data::for_adding);
}

#[test]
fn an_array_past_the_binding_limit_is_split_along_any_axis() {
    let (device, mut rng) = (&devices()[0], Rng::with_seed(0));
    for launch_as_on_gpu in [false, true] {
        let options = KernelOptions { launch_as_on_gpu, max_binding_bytes: Some(SMALL_BINDING), subgroup_size: None };
        for shape in [[1, 70_001, 1], [2, 9001, 5], [2, 3, 20_001], [1, 5, 20_004], [9001, 7, 1], [31, 50, 52]] {
            let data = Data::for_comparing(&mut rng, Scalar::I32, shape.iter().product());
            for reduction in [Reduction::Argmax, Reduction::Sum] {
                check(&Kernels::with_options(device, options), reduction, &data, &shape, Some(1));
            }
        }
    }
}

#[test]
fn an_extreme_zero_keeps_its_sign() {
    for device in devices() {
        let zeros = Array::from_slice(&device, &[-0.0f32, -1.0, 0.0, -1.0], &[2, 2]).unwrap();
        let greatest = Kernels::new(&device).max(&zeros, Some(1)).unwrap();
        assert_eq!(Data::of(&greatest).bits, [1 << 31, 0]);
    }
}

#[test]
fn a_float_sum_is_accurate_and_the_same_on_every_run() {
    let values = fractions(1 << 19);
    let exact: f64 = values.iter().copied().map(f64::from).sum();
    for device in devices() {
        let (kernels, array) = (Kernels::new(&device), Array::from_slice(&device, &values, &[1 << 19]).unwrap());
        let sums = [(); 5].map(|()| kernels.sum(&array, None).unwrap().to_vec::<f32>().unwrap()[0]);
        assert_eq!(sums, [sums[0]; 5]);
        assert!((f64::from(sums[0]) / exact - 1.0).abs() < 1e-6, "{} is not {exact}", sums[0]);
    }
}

/// Untouched zeros take no memory, so this needs little. Many GPUs allow no buffer of 4 GiB, so they get a half.
#[test]
fn an_index_past_31_or_32_bits_does_not_wrap() {
    let is_fast = |device: &&Device| match device.vulkan_info() {
        Some(info) => info.kind.is_gpu(),
        None => device.name() == DeviceName::Cpu,
    };
    let devices = devices();
    let Some(device) = require("the JIT or a GPU", devices.iter().find(is_fast).ok_or("others are too slow")) else {
        return;
    };
    let place = if device.vulkan_info().is_some() { 1 << 31 } else { 1 << 32 } + 12_345;
    let array = Array::zeros(device, Scalar::U8, &[place + 1000]).unwrap();
    array.buffer().write(place, &[7, 7]).unwrap();
    assert_eq!(Kernels::new(device).argmax(&array, None).unwrap().to_vec::<i64>().unwrap(), [place as i64]);
}
