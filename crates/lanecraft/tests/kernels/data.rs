//! Random elements of every type, and their exact values.

use fastrand::Rng;
use lanecraft::Scalar::{self, *};
use lanecraft::kernels::Array;
use lanecraft::{Device, f16};

pub const FLOATS: [Scalar; 3] = [F16, F32, F64];
pub const INTEGERS: [Scalar; 9] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64];

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Value {
    Int(i128),
    Float(f64),
}

impl Value {
    pub fn is_nan(self) -> bool {
        matches!(self, Self::Float(value) if value.is_nan())
    }
}

/// Elements as their bits.
pub struct Data {
    pub scalar: Scalar,
    pub bits: Vec<u64>,
}

pub fn any_type(rng: &mut Rng) -> Scalar {
    if rng.bool() { rng.choice(FLOATS) } else { rng.choice(INTEGERS) }.unwrap()
}

fn size(scalar: Scalar) -> usize {
    if scalar == Bool { 1 } else { scalar.size() as usize }
}

fn ones(scalar: Scalar) -> u64 {
    if scalar == Bool { 1 } else { u64::MAX >> (64 - 8 * size(scalar)) }
}

pub fn float_bits(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        F16 => f16::from_f64(value).to_bits().into(),
        F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

impl Data {
    /// Any bits, or many ties among the values at which orders and signs turn. Floats have NaNs of both signs, or none.
    pub fn for_comparing(rng: &mut Rng, scalar: Scalar, count: u64) -> Self {
        let (all, infinity) = (ones(scalar), float_bits(scalar, f64::INFINITY));
        let sign = all ^ all >> 1;
        let mut edges = vec![0, 1, sign, sign | 1, sign - 1, all];
        if FLOATS.contains(&scalar) {
            edges.extend([infinity, sign | infinity, infinity - 1, infinity + 1, sign | (infinity + 1)]);
        }
        rng.shuffle(&mut edges);
        edges.truncate(rng.usize(1..=edges.len()));
        let (edge_share, nan_share) = (rng.choice([0.0, 0.01, 1.0]).unwrap(), rng.choice([0.0, 0.001, 1.0]).unwrap());
        let mut element = || {
            let bits = if rng.f64() < edge_share { edges[rng.usize(..edges.len())] } else { rng.u64(..) & all };
            if value(scalar, bits).is_nan() && rng.f64() >= nan_share { bits & (sign | 1) } else { bits }
        };
        Self { scalar, bits: (0..count).map(|_| element()).collect() }
    }

    /// Any integers, or floats that are small and whole, whose sums are exact in any order.
    pub fn for_adding(rng: &mut Rng, scalar: Scalar, count: u64) -> Self {
        let mut element = || match FLOATS.contains(&scalar) {
            true => float_bits(scalar, rng.i8(-8..=8).into()),
            false => rng.u64(..) & ones(scalar),
        };
        Self { scalar, bits: (0..count).map(|_| element()).collect() }
    }

    pub fn of(array: &Array) -> Self {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let bytes: Vec<u8> = array.buffer().to_vec().unwrap();
        Self { scalar: array.scalar(), bits: bytes.chunks(size(array.scalar())).map(word).collect() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size(self.scalar))).collect()
    }

    pub fn upload(&self, device: &Device, shape: &[u64]) -> Array {
        Array::new(&device.buffer_from(&self.bytes()).unwrap(), self.scalar, shape).unwrap()
    }

    pub fn values(&self) -> Vec<Value> {
        self.bits.iter().map(|&bits| value(self.scalar, bits)).collect()
    }
}

fn value(scalar: Scalar, bits: u64) -> Value {
    let unused = 64 - 8 * size(scalar);
    match scalar {
        F16 => Value::Float(f16::from_bits(bits as u16).into()),
        F32 => Value::Float(f32::from_bits(bits as u32).into()),
        F64 => Value::Float(f64::from_bits(bits)),
        I8 | I16 | I32 | I64 => Value::Int(((bits << unused) as i64 >> unused).into()),
        _ => Value::Int(bits.into()),
    }
}

/// An exact sum of elements of one type.
#[derive(Clone, Copy)]
pub struct Total {
    pub scalar: Scalar,
    whole: i128,
}

impl Total {
    pub fn zero(element: Scalar) -> Self {
        let scalar = match element {
            Bool | I8 | I16 | I32 | I64 => I64,
            U8 | U16 | U32 | U64 => U64,
            float => float,
        };
        Self { scalar, whole: 0 }
    }

    pub fn plus(self, term: Value) -> Self {
        let term = match term {
            Value::Int(term) => term,
            Value::Float(term) => term as i128,
        };
        Self { whole: self.whole + term, ..self }
    }

    /// Whether `bits` hold it: wrapped if it is an integer, and rounded either way if it is an `f16`.
    pub fn is(self, bits: u64) -> bool {
        match value(self.scalar, bits) {
            Value::Int(_) => bits == self.whole as u64,
            Value::Float(found) if self.scalar == F16 => (found - self.whole as f64).abs() <= found.abs() / 1024.0,
            Value::Float(found) => found == self.whole as f64,
        }
    }
}

/// Fractions whose sums round differently in each order.
pub fn fractions(count: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(1);
    (0..count).map(|_| rng.f32()).collect()
}
