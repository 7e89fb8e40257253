//! Each row, at each type that it takes, gives the evaluator's bits, even where Vulkan leaves them undefined.

use fastrand::Rng;
use lanecraft_ir::{Op, Operands, Type};

use crate::{engines, is_nan, run};

fn edges(ty: Type) -> Vec<u64> {
    let mut edges = vec![
        0,
        1,
        2,
        3,
        7,
        8,
        31,
        32,
        33,
        64,
        ty.sign_bit() - 1,
        ty.sign_bit(),
        ty.sign_bit() + 1,
        ty.ones() - 1,
        ty.ones(),
    ];
    if ty.is_float() {
        let powers = [7, 8, 15, 16, 31, 32, 63, 64].map(|exponent| ty.encode(2f64.powi(exponent)));
        edges.extend([0.5, 1.0, 1.5, 2.5, 0.1, 65519.9, 65520.0, f64::INFINITY].map(|number| ty.encode(number)));
        edges.extend(
            powers
                .into_iter()
                .flat_map(|bits| [bits - 1, bits])
                .chain([1 << ty.fraction_bits(), ty.encode(f64::INFINITY) - 1]),
        );
        edges.extend(edges.clone().into_iter().map(|bits| bits ^ ty.sign_bit()));
    }
    edges.into_iter().map(|bits| bits & ty.ones()).collect()
}

/// Every pair of edge values in the first two places, and then random ones of all sizes.
fn inputs(types: &[Type], random: &mut Rng) -> Vec<[u64; 4]> {
    let edges: Vec<_> = (0..4).map(|place| edges(types[place % types.len()])).collect();
    let mut inputs = Vec::new();
    for (first, second) in edges[0].iter().flat_map(|first| edges[1].iter().map(move |second| (*first, *second))) {
        inputs.push([first, second, *random.choice(&edges[2]).unwrap(), *random.choice(&edges[3]).unwrap()]);
    }
    let mut any = |place: usize| {
        let ty = types[place % types.len()];
        (random.u64(..) & ty.ones()) >> if random.bool() { 0 } else { random.u32(..ty.bits()) }
    };
    inputs.extend((0..2000).map(|_| std::array::from_fn(&mut any)));
    inputs
}

fn signatures(op: Op) -> Vec<(Vec<Type>, Type)> {
    let lists = |ty| (1..=4).map(move |count| vec![ty; count]).chain([vec![Type::Bool, ty, ty], vec![ty, Type::I32]]);
    let all =
        Type::ALL.into_iter().flat_map(lists).flat_map(|operands| Type::ALL.map(|result| (operands.clone(), result)));
    let mut accepted: Vec<_> = all.filter(|(operands, result)| op.accepts(operands, *result)).collect();
    accepted.dedup();
    accepted
}

#[test]
fn both_engines_give_the_evaluator_s_bits() {
    let (engines, mut random) = (engines(), Rng::with_seed(1));
    for &op in Op::ALL {
        assert!(!signatures(op).is_empty(), "{op} takes no types");
        for (types, result) in signatures(op) {
            let inputs = inputs(&types, &mut random);
            // The engines must also agree where the evaluator is more precise than they are.
            let expected = if op.is_approximate() {
                run(op, &types, result, &engines[0], &inputs)
            } else {
                inputs.iter().map(|&bits| op.evaluate(&Operands { ty: types[0], result, bits })).collect()
            };
            for options in &engines {
                for ((input, &expected), found) in
                    inputs.iter().zip(&expected).zip(run(op, &types, result, options, &inputs))
                {
                    let same = found == expected || (is_nan(result, found) && is_nan(result, expected));
                    assert!(same, "{op} of {types:?} {input:x?} is {found:#x}, not {expected:#x}, with {options:?}");
                }
            }
        }
    }
}
