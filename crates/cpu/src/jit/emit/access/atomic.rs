//! Atomics. On shared memory they are plain operations, since one thread runs the whole workgroup.

use lanecraft_ir::{Address, AtomicOp, Op, Type};

use super::Access;
use crate::jit::emit::Emitter;
use crate::jit::emit::code::{Ty, Val};

impl Emitter<'_> {
    /// Whether the address is known to be aligned, and the type is one that compiled code can compute with.
    pub(super) fn has_fast_atomic(&self, access: &Access<'_>, address: &Address) -> bool {
        let mut distances = address.indices.iter().map(|index| index.stride).chain([address.offset]);
        let aligned = address.variable().is_some() && distances.all(|bytes| bytes.is_multiple_of(access.ty.bytes()));
        aligned && self.scalar_type(access) != Type::F16
    }

    fn scalar_type(&self, access: &Access<'_>) -> Type {
        self.program.ty(access.statement.accessed()[0])
    }

    /// All lanes have one address. Integer updates are combined first, so that memory is touched once.
    pub(super) fn atomic_on_one(&self, op: AtomicOp, access: &Access<'_>, pointer: &Val) -> Vec<Val> {
        let (code, ty, width) = (self.code, self.scalar_type(access), self.gang.width);
        let combining = match op {
            AtomicOp::Update(combining) if ty.is_integer() && width > 1 => combining,
            AtomicOp::Load => return vec![code.splat(&self.atomic(op, access, pointer, &[])[0], width)],
            _ => return self.atomic_on_each(op, access, pointer, &Val::zero(Ty::I32.times(width))),
        };
        let operands = self.filled(combining, access.statement.operands[0]);
        let old = self.atomic(op, access, pointer, &[self.reduce(combining, ty, &operands, width)]);
        vec![code.operation(
            combining,
            ty,
            ty,
            &[code.splat(&old[0], width), self.exclusive_scan(combining, ty, &operands, width)],
        )]
    }

    pub(super) fn atomic_on_each(&self, op: AtomicOp, access: &Access<'_>, start: &Val, offsets: &Val) -> Vec<Val> {
        let inputs: Vec<_> = [offsets.clone()]
            .into_iter()
            .chain(access.statement.operands.iter().map(|&operand| self.vector(operand)))
            .collect();
        let results: Vec<_> =
            access.statement.results.iter().filter(|&&result| self.used.contains(result)).map(|_| access.ty).collect();
        let mut old = self.each_lane(&inputs, &results, access.owned, |scalars| {
            self.atomic(op, access, &self.code.advance(start, &scalars[0]), &scalars[1..])
        });
        old.resize(access.statement.results.len(), Val::zero(access.ty.times(self.gang.width)));
        old
    }

    /// One lane's atomic. Returns the old value, unless it is a store.
    fn atomic(&self, op: AtomicOp, access: &Access<'_>, pointer: &Val, operands: &[Val]) -> Vec<Val> {
        let code = self.code;
        let old = if access.owned {
            let old = code.load(access.ty, pointer);
            code.store(&self.updated(op, access, &old, operands), pointer);
            old
        } else {
            self.device_atomic(op, access, pointer, operands)
        };
        access.statement.results.iter().map(|_| old.clone()).collect()
    }

    fn updated(&self, op: AtomicOp, access: &Access<'_>, old: &Val, operands: &[Val]) -> Val {
        let (code, ty) = (self.code, self.scalar_type(access));
        match op {
            AtomicOp::Load => old.clone(),
            AtomicOp::Store | AtomicOp::Exchange => operands[0].clone(),
            AtomicOp::CompareExchange => code.select(&code.compare("icmp eq", old, &operands[1]), &operands[0], old),
            AtomicOp::Update(op) => code.operation(op, ty, ty, &[old.clone(), operands[0].clone()]),
        }
    }

    fn device_atomic(&self, op: AtomicOp, access: &Access<'_>, pointer: &Val, operands: &[Val]) -> Val {
        let (code, word, align) = (self.code, Ty::int(access.ty.bits()), access.ty.bytes());
        let load = || code.value(word, format_args!("load atomic {word}, {pointer} seq_cst, align {align}"));
        let exchange = |expected: &Val, new: &Val| {
            let pair =
                code.value(word, format_args!("cmpxchg {pointer}, {expected}, {new} seq_cst seq_cst, align {align}"));
            code.value(word, format_args!("extractvalue {{{word}, i1}} {}, 0", pair.name))
        };
        let old = match (op, instruction(op)) {
            (AtomicOp::Load, _) => load(),
            (AtomicOp::CompareExchange, _) => exchange(&operands[1], &operands[0]),
            (_, Some(name)) => {
                let operand = code.convert("bitcast", &operands[0], word);
                code.value(word, format_args!("atomicrmw {name} {pointer}, {operand} seq_cst, align {align}"))
            }
            (_, None) => {
                let mut seen = Val::zero(word);
                code.repeat(&load(), |expected| {
                    let new = self.updated(op, access, &code.convert("bitcast", expected, access.ty), operands);
                    seen = exchange(expected, &code.convert("bitcast", &new, word));
                    (seen.clone(), code.compare("icmp ne", &seen, expected))
                });
                seen
            }
        };
        code.convert("bitcast", &old, access.ty)
    }
}

/// The operation of LLVM's `atomicrmw` that does the same.
fn instruction(op: AtomicOp) -> Option<&'static str> {
    Some(match op {
        AtomicOp::Store | AtomicOp::Exchange => "xchg",
        AtomicOp::Update(Op::IAdd) => "add",
        AtomicOp::Update(Op::And) => "and",
        AtomicOp::Update(Op::Or) => "or",
        AtomicOp::Update(Op::Xor) => "xor",
        AtomicOp::Update(Op::SMin) => "min",
        AtomicOp::Update(Op::SMax) => "max",
        AtomicOp::Update(Op::UMin) => "umin",
        AtomicOp::Update(Op::UMax) => "umax",
        _ => return None,
    })
}
