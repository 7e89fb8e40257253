//! The extended instruction sets: GLSL.std.450 and `debugPrintfEXT`.

use std::f64::consts::PI;

use lanecraft_ir::{FormatInfo, Kind, Op as Ir, Purpose, Term, Type, Values};
use spirv::GlslStd450Op as Glsl;

use super::{Importer, Terms, conversion::repack};
use crate::module::Instruction;
use crate::{Error, Result};

/// The place of an extended instruction's first operand.
const FIRST: usize = 4;

impl<'a> Importer<'a> {
    pub(super) fn extended(&mut self, instruction: Instruction<'a>) -> Result<()> {
        match self.module.strings.get(&instruction.word(2)?).map(|name| &**name) {
            Some("GLSL.std.450") => {
                self.builder.set_precise(self.is_precise(instruction.word(1)?));
                let terms = self.glsl(instruction.enumerant(3, Glsl::from_u32)?, instruction)?;
                self.define(instruction, &terms)
            }
            Some("NonSemantic.DebugPrintf") => self.print(instruction),
            Some(name) => Err(Error::unsupported(format!("the instruction set {name}"))),
            None => Err(instruction.invalid("names no instruction set")),
        }
    }

    fn print(&self, instruction: Instruction<'_>) -> Result<()> {
        let text = self
            .module
            .strings
            .get(&instruction.word(FIRST)?)
            .ok_or_else(|| instruction.invalid("has no format string"))?;
        let arguments = (FIRST + 1..instruction.operands.len())
            .map(|place| self.operand(instruction, place))
            .collect::<Result<Vec<_>>>()?;
        let info = FormatInfo {
            text: text.to_string(),
            arguments: arguments.iter().map(|terms| (terms[0].ty(), terms.len())).collect(),
            purpose: Purpose::Message,
        };
        let format = self.builder.program_mut().declarations.formats.push(info);
        self.builder.push(
            Kind::Print(format),
            &arguments.iter().flatten().map(|term| term.value).collect::<Values>(),
            [],
        );
        Ok(())
    }

    fn glsl(&mut self, function: Glsl, instruction: Instruction<'_>) -> Result<Terms<'a>> {
        let unary = |compute: fn(Term<'a>) -> Term<'a>| self.each(instruction, FIRST, |[x]| compute(x));
        let operand = || self.operand(instruction, FIRST);
        match function {
            Glsl::Fract => unary(|x| x - x.unary(Ir::Floor)),
            Glsl::Radians => unary(|x| x * (PI / 180.0)),
            Glsl::Degrees => unary(|x| x * (180.0 / PI)),
            Glsl::FSign => unary(|x| x.unless(x.above(0.0), 1.0).unless(x.below(0.0), -1.0)),
            Glsl::SSign => unary(|x| x.binary(Ir::SMax, -1).binary(Ir::SMin, 1)),
            Glsl::FindILsb | Glsl::FindUMsb | Glsl::FindSMsb => {
                let ty = self.types.component(instruction.word(0)?)?;
                self.each(instruction, FIRST, |[x]| find_bit(function, x).convert(Ir::SResize, ty))
            }
            Glsl::Step => self.each(instruction, FIRST, |[edge, x]| x.below(edge).select(x.like(0.0), 1.0)),
            Glsl::FMix => self.each(instruction, FIRST, |[x, y, a]| x * (a.like(1.0) - a) + y * a),
            Glsl::Ldexp => {
                self.each(instruction, FIRST, |[x, exponent]| x.binary(Ir::Ldexp, narrow_exponent(exponent)))
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.split(function, instruction),
            Glsl::PackSnorm4x8 => pack_normalized(&operand()?, Type::I8, true),
            Glsl::PackUnorm4x8 => pack_normalized(&operand()?, Type::I8, false),
            Glsl::PackSnorm2x16 => pack_normalized(&operand()?, Type::I16, true),
            Glsl::PackUnorm2x16 => pack_normalized(&operand()?, Type::I16, false),
            Glsl::UnpackSnorm4x8 => unpack_normalized(&operand()?, Type::I8, true),
            Glsl::UnpackUnorm4x8 => unpack_normalized(&operand()?, Type::I8, false),
            Glsl::UnpackSnorm2x16 => unpack_normalized(&operand()?, Type::I16, true),
            Glsl::UnpackUnorm2x16 => unpack_normalized(&operand()?, Type::I16, false),
            Glsl::PackHalf2x16 => repack(&unary(|x| x.convert(Ir::FResize, Type::F16))?, Type::I32),
            Glsl::UnpackHalf2x16 => {
                Ok(repack(&operand()?, Type::F16)?.iter().map(|x| x.convert(Ir::FResize, Type::F32)).collect())
            }
            Glsl::PackDouble2x32 => repack(&operand()?, Type::F64),
            Glsl::UnpackDouble2x32 => repack(&operand()?, Type::I32),
            _ => match (row(function), instruction.rest(FIRST).len()) {
                (Some(op), 1) => self.each(instruction, FIRST, |[x]| x.unary(op)),
                (Some(op), 2) => self.each(instruction, FIRST, |[a, b]| a.binary(op, b)),
                (Some(op), _) => {
                    self.each(instruction, FIRST, |terms: [_; 3]| self.builder.apply(op, &terms.map(|term| term.value)))
                }
                (None, _) => self
                    .geometric(function, instruction)?
                    .ok_or_else(|| Error::unsupported(format!("GLSL.std.450's {function:?}"))),
            },
        }
    }

    /// The functions with two results, of which the second goes to a pointer or into a structure.
    fn split(&mut self, function: Glsl, instruction: Instruction<'_>) -> Result<Terms<'a>> {
        let x = self.operand(instruction, FIRST)?;
        let pointer = instruction.operands.get(FIRST + 1).copied();
        let second_type = match pointer {
            Some(pointer) => self.types.pointer(self.item(pointer)?.ty)?.1,
            None => self.types.part(instruction.word(0)?, &[1])?.0,
        };
        let ty = self.types.component(second_type)?;
        let is_modf = matches!(function, Glsl::Modf | Glsl::ModfStruct);
        let (mut first, second): (Terms<'a>, Terms<'a>) =
            x.into_iter().map(|x| if is_modf { modf(x) } else { frexp(x, ty) }).unzip();
        match pointer {
            Some(pointer) => self.write(&self.place(pointer)?, &second)?,
            None => first.extend(second),
        }
        Ok(first)
    }
}

fn row(function: Glsl) -> Option<Ir> {
    macro_rules! same_name {
        ($($name:ident)*) => {
            match function {
                $(Glsl::$name => Some(Ir::$name),)*
                // Vulkan lets halves round either way.
                Glsl::Round => Some(Ir::RoundEven),
                _ => None,
            }
        };
    }
    same_name!(
        RoundEven Trunc Floor Ceil FAbs SAbs Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Pow Exp Log Exp2 Log2
        Sqrt InverseSqrt FMin UMin SMin NMin FMax UMax SMax NMax FClamp UClamp SClamp NClamp SmoothStep Fma
    )
}

fn find_bit(function: Glsl, x: Term<'_>) -> Term<'_> {
    let top = x.like(i64::from(x.ty().bits() - 1));
    match function {
        Glsl::FindILsb => x.unary(Ir::TrailingZeros).unless(x.equals(0), -1),
        Glsl::FindUMsb => top - x.unary(Ir::LeadingZeros),
        _ => top - (x ^ x.binary(Ir::AShr, top)).unary(Ir::LeadingZeros),
    }
}

fn narrow_exponent(exponent: Term<'_>) -> Term<'_> {
    let bounded =
        if exponent.ty() == Type::I64 { exponent.binary(Ir::SMax, -4096).binary(Ir::SMin, 4096) } else { exponent };
    bounded.convert(Ir::SResize, Type::I32)
}

fn modf(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let whole = x.unary(Ir::Trunc);
    ((x - whole).unless(x.equals(whole), 0.0).abs().times_sign_of(x), whole)
}

fn frexp(x: Term<'_>, exponent_type: Type) -> (Term<'_>, Term<'_>) {
    let (ty, shift) = (x.ty(), i64::from(x.ty().fraction_bits()));
    let (field, half) = ((2 * ty.exponent_bias() + 1) << shift, ty.exponent_bias() - 1);
    let denormal = (x.to_bits() & field).equals(0);
    let bits = x.unless(denormal, x * 2f64.powi(shift as i32)).to_bits();
    let exponent = ((bits & field) >> shift) - denormal.select(bits.like(half + shift), half);
    let regular = x.abs().above(0.0) & x.abs().below(f64::INFINITY);
    let significand = ((bits & !field) | (half << shift)).cast(ty);
    (regular.select(significand, x), regular.select(exponent, 0).convert(Ir::SResize, exponent_type))
}

/// The integer that stands for 1.0.
fn unit(ty: Type, signed: bool) -> f64 {
    (ty.ones() >> u32::from(signed)) as f64
}

fn pack_normalized<'b>(x: &[Term<'b>], ty: Type, signed: bool) -> Result<Terms<'b>> {
    let pack = |x: &Term<'b>| {
        let clamped = x.like(if signed { -1.0 } else { 0.0 }).binary(Ir::FMax, *x).binary(Ir::FMin, 1.0);
        (clamped * unit(ty, signed)).unary(Ir::RoundEven).convert(Ir::FToS, Type::I32).convert(Ir::UResize, ty)
    };
    repack(&x.iter().map(pack).collect::<Vec<_>>(), Type::I32)
}

fn unpack_normalized<'b>(packed: &[Term<'b>], ty: Type, signed: bool) -> Result<Terms<'b>> {
    let unpack = |x: &Term<'b>| {
        // With the reciprocal in two parts, this rounds as a division does for every input.
        let (number, reciprocal) =
            (x.convert(if signed { Ir::SToF } else { Ir::UToF }, Type::F32), unit(ty, signed).recip());
        let leading = f64::from(reciprocal as f32);
        let fraction = number.mul_add(leading, number * (reciprocal - leading));
        if signed { fraction.binary(Ir::FMax, -1.0) } else { fraction }
    };
    Ok(repack(packed, ty)?.iter().map(unpack).collect())
}
