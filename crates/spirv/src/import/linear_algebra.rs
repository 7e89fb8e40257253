//! Products of vectors and matrices, and GLSL's geometric functions. A matrix is its columns, one after another.

use lanecraft_ir::{Op as Ir, Term, Type};
use spirv::{GlslStd450Op as Glsl, Op};

use super::{Importer, Terms, conversion};
use crate::module::Instruction;
use crate::types::Shape;
use crate::{Error, Result};

/// Never empty, and neither are its columns.
type Matrix<'b> = Vec<Terms<'b>>;

impl<'a> Importer<'a> {
    /// A matrix operand; a vector is one column.
    fn matrix(&self, instruction: Instruction<'_>, place: usize) -> Result<Matrix<'a>> {
        let terms = self.operand(instruction, place)?;
        let columns = match *self.types.shape(self.item(instruction.word(place)?)?.ty)? {
            Shape::Matrix { columns, .. } if terms.len().is_multiple_of(columns as usize) => columns as usize,
            Shape::Vector { .. } | Shape::Scalar(_) if terms.len() <= 4 => 1,
            _ => return Err(instruction.invalid("needs a vector or a matrix")),
        };
        Ok(terms.chunks(terms.len() / columns).map(<[_]>::to_vec).collect())
    }

    pub(super) fn linear_algebra(&mut self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let matrix = |place| self.matrix(instruction, place);
        Ok(Some(match instruction.op {
            Op::Transpose => transpose(&matrix(2)?).concat(),
            Op::MatrixTimesVector | Op::MatrixTimesMatrix => multiply(&matrix(2)?, &matrix(3)?)?,
            Op::VectorTimesMatrix | Op::Dot => multiply(&transpose(&matrix(2)?), &matrix(3)?)?,
            Op::OuterProduct => multiply(&matrix(2)?, &transpose(&matrix(3)?))?,
            Op::SDot => self.integer_dot(instruction, [Ir::SResize, Ir::SResize], None)?,
            Op::UDot => self.integer_dot(instruction, [Ir::UResize, Ir::UResize], None)?,
            Op::SUDot => self.integer_dot(instruction, [Ir::SResize, Ir::UResize], None)?,
            Op::SDotAccSat => self.integer_dot(instruction, [Ir::SResize, Ir::SResize], Some(Ir::SAddSat))?,
            Op::UDotAccSat => self.integer_dot(instruction, [Ir::UResize, Ir::UResize], Some(Ir::UAddSat))?,
            Op::SUDotAccSat => self.integer_dot(instruction, [Ir::SResize, Ir::UResize], Some(Ir::SAddSat))?,
            _ => return Ok(None),
        }))
    }

    fn integer_dot(&self, instruction: Instruction<'_>, extend: [Ir; 2], accumulate: Option<Ir>) -> Result<Terms<'a>> {
        let ty = self.types.component(instruction.word(0)?)?;
        let vector = |side: usize| -> Result<Terms<'a>> {
            let terms = self.operand(instruction, 2 + side)?;
            let terms = if terms.len() == 1 { conversion::repack(&terms, Type::I8)? } else { terms };
            Ok(terms.iter().map(|term| term.convert(extend[side], ty)).collect())
        };
        // An unsigned byte is its low seven bits plus 128 times its top one.
        let (low, top) = (|word: Term<'a>| word & 0x7f7f_7f7f, |word: Term<'a>| (word >> 7) & 0x0101_0101);
        let mixed = |signed: Term<'a>, unsigned| {
            low(unsigned).binary(Ir::BytesDot, signed) + (top(unsigned).binary(Ir::BytesDot, signed) << 7)
        };
        let sum = match (&self.operand(instruction, 2)?[..], &self.operand(instruction, 3)?[..], extend) {
            (&[a], &[b], extend) if [a.ty(), b.ty(), ty] == [Type::I32; 3] => match extend {
                [Ir::SResize, Ir::SResize] => a.binary(Ir::BytesDot, b),
                [Ir::SResize, _] => mixed(a, b),
                _ => {
                    let [a, b] = [a, b].map(|word| [word, word >> 8].map(|bytes| bytes & 0x00ff_00ff));
                    a[0].binary(Ir::HalvesDot, b[0]) + a[1].binary(Ir::HalvesDot, b[1])
                }
            },
            _ => dot(&vector(0)?, &vector(1)?)?,
        };
        Ok(vec![match accumulate {
            Some(op) => sum.binary(op, self.scalar(instruction.word(4)?)?),
            None => sum,
        }])
    }

    pub(super) fn geometric(&self, function: Glsl, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let vector = |place: usize| self.operand(instruction, 4 + place);
        Ok(Some(match function {
            Glsl::Length => vec![length(&vector(0)?)?],
            Glsl::Distance => vec![length(&self.each(instruction, 4, |[a, b]| a - b)?)?],
            Glsl::Normalize => {
                let x = vector(0)?;
                let scale = dot(&x, &x)?.unary(Ir::InverseSqrt);
                x.iter().map(|&component| component * scale).collect()
            }
            Glsl::Cross => match (&vector(0)?[..], &vector(1)?[..]) {
                (a @ [_, _, _], b @ [_, _, _]) => {
                    [(1, 2), (2, 0), (0, 1)].iter().map(|&(i, j)| a[i] * b[j] - b[i] * a[j]).collect()
                }
                _ => return Err(instruction.invalid("needs vectors of three components")),
            },
            Glsl::FaceForward => {
                let facing = dot(&vector(2)?, &vector(1)?)?.below(0.0);
                self.each(instruction, 4, |[normal]| facing.select(normal, -normal))?
            }
            Glsl::Reflect => {
                let twice = dot(&vector(1)?, &vector(0)?)? * 2.0;
                self.each(instruction, 4, |[incident, normal]| incident - twice * normal)?
            }
            Glsl::Refract => {
                let cosine = dot(&vector(1)?, &vector(0)?)?;
                let (one, eta) = (cosine.like(1.0), vector(2)?[0].convert(Ir::FResize, cosine.ty()));
                let k = one - eta * eta * (one - cosine * cosine);
                let bend = eta * cosine + k.binary(Ir::FMax, 0.0).sqrt();
                self.each(instruction, 4, |[incident, normal]| {
                    (eta * incident - bend * normal).unless(k.below(0.0), 0.0)
                })?
            }
            Glsl::Determinant | Glsl::MatrixInverse => {
                let matrix = self.matrix(instruction, 4)?;
                if matrix.len() < 2 || matrix.len() != matrix[0].len() {
                    return Err(instruction.invalid("needs a square matrix"));
                }
                if function == Glsl::Determinant { vec![determinant(&matrix)] } else { inverse(&matrix) }
            }
            _ => return Ok(None),
        }))
    }
}

fn dot<'b>(a: &[Term<'b>], b: &[Term<'b>]) -> Result<Term<'b>> {
    let sum = a.iter().zip(b).map(|(&a, &b)| a * b).reduce(|sum, product| sum + product);
    sum.filter(|_| a.len() == b.len()).ok_or_else(|| Error::invalid("the sizes in a product do not match"))
}

fn length<'b>(x: &[Term<'b>]) -> Result<Term<'b>> {
    if let [only] = x { Ok(only.abs()) } else { Ok(dot(x, x)?.sqrt()) }
}

fn transpose<'b>(matrix: &Matrix<'b>) -> Matrix<'b> {
    (0..matrix[0].len()).map(|row| matrix.iter().map(|column| column[row]).collect()).collect()
}

fn multiply<'b>(left: &Matrix<'b>, right: &Matrix<'b>) -> Result<Terms<'b>> {
    let rows = transpose(left);
    right.iter().flat_map(|column| rows.iter().map(|row| dot(row, column))).collect()
}

fn cofactor<'b>(matrix: &Matrix<'b>, column: usize, row: usize) -> Term<'b> {
    let mut minor = matrix.clone();
    minor.remove(column);
    minor.iter_mut().for_each(|column| _ = column.remove(row));
    if (column + row).is_multiple_of(2) { determinant(&minor) } else { -determinant(&minor) }
}

fn determinant<'b>(matrix: &Matrix<'b>) -> Term<'b> {
    if matrix.len() == 1 {
        return matrix[0][0];
    }
    let term = |row| matrix[0][row] * cofactor(matrix, 0, row);
    (1..matrix.len()).fold(term(0), |sum, row| sum + term(row))
}

fn inverse<'b>(matrix: &Matrix<'b>) -> Terms<'b> {
    let (size, determinant) = (matrix.len(), determinant(matrix));
    (0..size * size).map(|place| cofactor(matrix, place % size, place / size) / determinant).collect()
}
