//! Fuses a product into the sum that is its only use. Doing it here, not in LLVM, keeps both engines equal.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::replace::replace;
use crate::{Kind, Op, Program, Value};

pub(super) fn fuse(program: Program) -> Program {
    let mut uses = SecondaryMap::<Value, u32>::new();
    program.body.walk(&mut |statement| statement.uses().for_each(|value| uses[value] += 1));
    let mut products = FxHashMap::default();
    replace(program, &mut |builder, statement| {
        let (Kind::Compute { op, precise: false }, &[left, right]) = (&statement.kind, &statement.operands[..]) else {
            return None;
        };
        if *op == Op::FMul && uses[statement.results[0]] == 1 {
            products.insert(statement.results[0], [left, right]);
        }
        let factors = |value| products.get(&value).map(|factors| factors.map(|factor| builder.term(factor)));
        let fused = match (op, factors(left), factors(right)) {
            (Op::FAdd, _, Some([a, b])) => a.mul_add(b, builder.term(left)),
            (Op::FAdd, Some([a, b]), None) => a.mul_add(b, builder.term(right)),
            (Op::FSub, _, Some([a, b])) => (-a).mul_add(b, builder.term(left)),
            (Op::FSub, Some([a, b]), None) => a.mul_add(b, -builder.term(right)),
            _ => return None,
        };
        Some([fused.value][..].into())
    })
}
