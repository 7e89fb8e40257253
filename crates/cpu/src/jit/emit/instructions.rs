//! LLVM's instructions, and the few vector idioms made of them.

use super::code::{Change, Code, Element, Ty, Val, list};

impl Code {
    pub fn binary(&self, op: &str, left: &Val, right: &Val) -> Val {
        match (op, left.constant, right.constant) {
            ("add" | "sub" | "or" | "xor" | "shl" | "lshr", _, Some(0)) | ("mul", _, Some(1)) => left.clone(),
            ("add" | "or", Some(0), _) => right.clone(),
            ("and", Some(1), _) if left.ty == Ty::BOOL => right.clone(),
            _ => self.value(left.ty, format_args!("{op} {left}, {}", right.name)),
        }
    }

    /// A binary operation with a number that has the left operand's type.
    pub fn with(&self, op: &str, left: &Val, bits: u64) -> Val {
        self.binary(op, left, &self.constant(left.ty, bits))
    }

    /// `predicate` is such as `icmp ult`.
    pub fn compare(&self, predicate: &str, left: &Val, right: &Val) -> Val {
        self.value(Ty::BOOL.times(left.ty.lanes), format_args!("{predicate} {left}, {}", right.name))
    }

    pub fn compare_with(&self, predicate: &str, left: &Val, bits: u64) -> Val {
        self.compare(predicate, left, &self.constant(left.ty, bits))
    }

    pub fn select(&self, condition: &Val, then: &Val, otherwise: &Val) -> Val {
        self.value(then.ty, format_args!("select {condition}, {then}, {otherwise}"))
    }

    /// Converts each lane to `element`.
    pub fn convert(&self, op: &str, value: &Val, element: Ty) -> Val {
        let ty = element.times(value.ty.lanes);
        if ty == value.ty { value.clone() } else { self.value(ty, format_args!("{op} {value} to {ty}")) }
    }

    /// Truncates, or extends with `zext` or `sext`.
    pub fn resize(&self, extend: &str, value: &Val, element: Ty) -> Val {
        self.convert(if element.bits() < value.ty.bits() { "trunc" } else { extend }, value, element)
    }

    /// The same bits as a type of any number of lanes.
    pub fn reinterpret(&self, value: &Val, ty: Ty) -> Val {
        if ty == value.ty { value.clone() } else { self.value(ty, format_args!("bitcast {value} to {ty}")) }
    }

    /// Calls an intrinsic that gives the type of its first argument.
    pub fn intrinsic(&self, name: &str, arguments: &[&Val]) -> Val {
        self.call(Some(arguments[0].ty), &format!("llvm.{name}.{}", arguments[0].ty.suffix()), arguments)
    }

    /// `cttz` or `ctlz`, which give the width for zero.
    pub fn count_zeros(&self, name: &str, value: &Val) -> Val {
        self.intrinsic(name, &[value, &Val::scalar(Ty::BOOL, 0)])
    }

    pub fn constant(&self, ty: Ty, bits: u64) -> Val {
        self.splat(&Val::scalar(ty.times(1), bits), ty.lanes)
    }

    pub fn splat(&self, scalar: &Val, lanes: u32) -> Val {
        let ty = scalar.ty.times(lanes);
        if lanes == 1 {
            return scalar.clone();
        } else if scalar.constant == Some(0) {
            return Val::zero(ty);
        }
        let first = self.value(ty, format_args!("insertelement {ty} poison, {scalar}, i32 0"));
        Val {
            constant: scalar.constant,
            ..self.value(ty, format_args!("shufflevector {first}, {ty} poison, <{lanes} x i32> zeroinitializer"))
        }
    }

    pub fn extract(&self, vector: &Val, lane: &Val) -> Val {
        if vector.ty.lanes == 1 {
            vector.clone()
        } else {
            self.value(vector.ty.times(1), format_args!("extractelement {vector}, {lane}"))
        }
    }

    /// The vector of the given lanes of `source`.
    pub fn shuffle(&self, source: &Val, lanes: impl IntoIterator<Item = u32>) -> Val {
        let lanes: Vec<_> = lanes.into_iter().collect();
        match lanes[..] {
            _ if source.ty.lanes == 1 => self.splat(source, lanes.len() as u32),
            _ if lanes.iter().copied().eq(0..source.ty.lanes) => source.clone(),
            [lane] => self.extract(source, &Val::scalar(Ty::I32, lane.into())),
            _ => self.shuffle_two(source, &Val::named(source.ty, "poison"), &lanes),
        }
    }

    /// Picks from two vectors of one type, whose lanes are numbered on from the first into the second.
    pub fn shuffle_two(&self, first: &Val, second: &Val, lanes: &[u32]) -> Val {
        let (count, picks) = (lanes.len(), list(lanes.iter().map(|lane| format!("i32 {lane}"))));
        self.value(
            first.ty.times(count as u32),
            format_args!("shufflevector {first}, {second}, <{count} x i32> <{picks}>"),
        )
    }

    /// Joins values of one type. Their number is made up to a power of two with repeats.
    pub fn concatenate(&self, parts: &[Val]) -> Val {
        let count = parts.len().next_power_of_two();
        if count == 1 {
            return parts[0].clone();
        } else if parts[0].ty.lanes == 1 {
            let ty = parts[0].ty.times(count as u32);
            let insert =
                |vector: Val, (lane, part)| self.value(ty, format_args!("insertelement {vector}, {part}, i32 {lane}"));
            return parts.iter().enumerate().fold(Val::zero(ty), insert);
        }
        let pair = |pair: &[Val]| {
            self.shuffle_two(&pair[0], &pair[pair.len() - 1], &(0..2 * pair[0].ty.lanes).collect::<Vec<_>>())
        };
        self.concatenate(&parts.chunks(2).map(pair).collect::<Vec<_>>())
    }

    /// One bit for each lane of a vector of `bool`s.
    pub fn to_bits(&self, truths: &Val) -> Val {
        self.reinterpret(truths, Ty::int(truths.ty.lanes))
    }

    /// `pointer` plus a number of bytes, or plus each of a vector of them.
    pub fn advance(&self, pointer: &Val, bytes: &Val) -> Val {
        if bytes.constant == Some(0) && bytes.ty.lanes == 1 {
            return pointer.clone();
        }
        self.value(
            Ty { element: Element::Pointer, lanes: bytes.ty.lanes },
            format_args!("getelementptr i8, {pointer}, {bytes}"),
        )
    }

    pub fn advance_by(&self, pointer: &Val, bytes: u64) -> Val {
        self.advance(pointer, &Val::scalar(Ty::I64, bytes))
    }

    /// The `index`th of an array of `size` bytes each. The index is unsigned.
    pub fn element(&self, array: &Val, index: &Val, size: u64) -> Val {
        self.advance(array, &self.with("mul", &self.resize("zext", index, Ty::I64), size))
    }

    pub fn load(&self, ty: Ty, pointer: &Val) -> Val {
        self.load_as(ty, pointer, Change::ByStores)
    }

    /// No alignment is assumed, since a shader's buffers need have none.
    pub fn load_as(&self, ty: Ty, pointer: &Val, change: Change) -> Val {
        let volatile = if change == Change::AtAnyTime { "volatile " } else { "" };
        let invariant = if change == Change::Never { ", !invariant.load !2" } else { "" };
        self.value(ty, format_args!("load {volatile}{ty}, {pointer}, align 1{invariant}"))
    }

    pub fn store(&self, value: &Val, pointer: &Val) {
        self.line(format_args!("store {value}, {pointer}, align 1"));
    }
}
