//! The transcendental functions against `f64`, over their whole range: zeros, denormals, infinities and NaN included.
//!
//! The bounds are lanecraft's own, and at least as tight as Vulkan's. `LANECRAFT_TEST_STRIDE=1` tries every `f32`.

use lanecraft_ir::{Op, Type};

use crate::{engines, run};

type Reference = fn(f64) -> f64;

/// Each function, its reference, and its bound in units in the last place of an `f32`.
const FUNCTIONS: [(Op, Reference, f64); 18] = [
    (Op::Exp, f64::exp, 1.5),
    (Op::Exp2, f64::exp2, 1.5),
    (Op::Log, f64::ln, 1.5),
    (Op::Log2, f64::log2, 2.5),
    (Op::Sqrt, f64::sqrt, 0.5),
    (Op::InverseSqrt, |x| x.sqrt().recip(), 1.5),
    (Op::Sin, f64::sin, 3.0),
    (Op::Cos, f64::cos, 3.0),
    (Op::Tan, f64::tan, 5.0),
    (Op::Asin, f64::asin, 4.0),
    (Op::Acos, f64::acos, 4.0),
    (Op::Atan, f64::atan, 3.0),
    (Op::Sinh, f64::sinh, 4.5),
    (Op::Cosh, f64::cosh, 4.0),
    (Op::Tanh, f64::tanh, 2.0),
    (Op::Asinh, f64::asinh, 3.5),
    (Op::Acosh, f64::acosh, 3.5),
    (Op::Atanh, f64::atanh, 3.0),
];

/// From here on an angle is first reduced to an `f32` within ±π, which costs this much.
const LARGE_ANGLE: f64 = 131_072.0;
const LARGE_ANGLE_ERROR: f64 = 1.2e-7;

/// The error in units in the last place. Infinity counts as the float after the largest.
fn error(ty: Type, found: f64, exact: f64, slack: f64) -> f64 {
    if found.is_nan() || exact.is_nan() {
        return if found.is_nan() == exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    let beyond = 2f64.powi(ty.exponent_bias() as i32 + 1);
    let [found, exact] = [found, exact].map(|x| x.clamp(-beyond, beyond));
    let exponent = exact.abs().log2().floor().clamp(1.0 - ty.exponent_bias() as f64, ty.exponent_bias() as f64);
    ((found - exact).abs() - slack).max(0.0) / (exponent - f64::from(ty.fraction_bits())).exp2()
}

fn special_values(ty: Type) -> Vec<u64> {
    let around = |number: f64| [ty.encode(number) - 1, ty.encode(number), ty.encode(number) + 1];
    let numbers = [
        0.5,
        1.0,
        2.0,
        std::f64::consts::FRAC_PI_2,
        std::f64::consts::PI,
        88.72284,
        103.97208,
        128.0,
        150.0,
        f64::INFINITY,
    ];
    let positive =
        numbers.into_iter().flat_map(around).chain([0, 1, (1 << ty.fraction_bits()) - 1, 1 << ty.fraction_bits()]);
    positive.flat_map(|bits| [bits, bits | ty.sign_bit()]).collect()
}

/// The largest error, and where it is.
fn worst(
    op: Op,
    ty: Type,
    inputs: &[[u64; 4]],
    arity: usize,
    reference: impl Fn(f64, f64) -> (f64, f64),
) -> (f64, [f64; 2]) {
    let results = run(op, &vec![ty; arity], ty, engines().last().unwrap(), inputs);
    let errors = inputs.iter().zip(results).map(|(input, found)| {
        let [x, y] = [input[0], input[1]].map(|bits| ty.decode(bits));
        let (exact, slack) = reference(x, y);
        (error(ty, ty.decode(found), exact, slack), [x, y])
    });
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// What an error in a large angle does to the result.
fn reduction_slack(op: Op, x: f64) -> f64 {
    match op {
        Op::Sin | Op::Cos if x.abs() > LARGE_ANGLE => LARGE_ANGLE_ERROR,
        Op::Tan if x.abs() > LARGE_ANGLE => {
            let spread = ((x.tan().atan() + LARGE_ANGLE_ERROR.copysign(x.tan())).tan() - x.tan()).abs();
            if x.cos().abs() < 2.0 * LARGE_ANGLE_ERROR { f64::INFINITY } else { spread }
        }
        _ => 0.0,
    }
}

#[test]
fn single_precision_is_within_a_few_units_in_the_last_place() {
    let stride = std::env::var("LANECRAFT_TEST_STRIDE").map_or(4099, |stride| stride.parse().unwrap());
    let mut failures = Vec::new();
    for (op, reference, bound) in FUNCTIONS {
        let mut inputs = (0..1 << 32).step_by(stride).chain(special_values(Type::F32)).map(|bits| [bits, 0, 0, 0]);
        let batches = std::iter::from_fn(|| {
            Some(inputs.by_ref().take(1 << 22).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
        });
        let errors =
            batches.map(|batch| worst(op, Type::F32, &batch, 1, |x, _| (reference(x), reduction_slack(op, x))));
        let (error, [x, _]) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        eprintln!("{op}: {error:.2} ULP at {x:e}");
        failures.extend((error > bound).then_some((op, error, x)));
    }
    assert_eq!(failures, []);
}

#[test]
fn half_precision_is_all_but_correctly_rounded_for_every_input() {
    let inputs: Vec<_> = (0..1 << 16).map(|bits| [bits, 0, 0, 0]).collect();
    for (op, reference, _) in FUNCTIONS {
        let (error, [x, _]) = worst(op, Type::F16, &inputs, 1, |x, _| (reference(x), 0.0));
        assert!(error <= 0.501, "{op}({x}) is off by {error} ULP");
    }
}

fn pairs() -> Vec<[u64; 4]> {
    let (special, mut random) = (special_values(Type::F32), fastrand::Rng::with_seed(2));
    let mut any = || if random.bool() { random.u32(..).into() } else { Type::F32.encode((random.f64() - 0.3) * 20.0) };
    let crossed = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y, 0, 0]));
    crossed.chain((0..500_000).map(|_| [any(), any(), 0, 0])).collect()
}

#[test]
fn atan2_is_within_a_few_units_in_the_last_place() {
    let (error, at) = worst(Op::Atan2, Type::F32, &pairs(), 2, |y, x| (y.atan2(x), 0.0));
    assert!(error <= 3.5, "atan2{at:?} is off by {error} ULP");
}

/// Vulkan gives `pow` the error of `exp2(y * log2(x))`, which grows with that product.
#[test]
fn pow_is_as_precise_as_its_formula_allows() {
    let inputs: Vec<_> = pairs().into_iter().map(|[x, y, ..]| [x & !Type::F32.sign_bit(), y, 0, 0]).collect();
    let slack =
        |x: f64, y: f64| (x.powf(y).min(f32::MAX.into()) * (y * x.log2()).abs().min(200.0) * 2f64.powi(-22)).max(0.0);
    let (error, at) = worst(Op::Pow, Type::F32, &inputs, 2, |x, y| (x.powf(y), slack(x, y)));
    assert!(error <= 2.0, "pow{at:?} is off by {error} ULP more than its formula");
}
