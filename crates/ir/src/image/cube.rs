//! Goes between directions and places on a cube's faces, which are +x, -x, +y, -y, +z and -z.

use super::sample::to_float;
use crate::{Op, Term, Type};

type Direction<'b> = [Term<'b>; 3];

#[derive(Clone, Copy)]
pub(super) struct Face<'b> {
    /// If it is neither, it lies across x.
    across_y: Term<'b>,
    across_z: Term<'b>,
    negative: Term<'b>,
}

impl<'b> Face<'b> {
    /// The face that a direction points at. In a tie z wins, and then y.
    pub fn of([x, y, z]: Direction<'b>) -> Self {
        let across_z = !(z.abs().below(x.abs()) | z.abs().below(y.abs()));
        let across_y = !(across_z | y.abs().below(x.abs()));
        Self { across_y, across_z, negative: across_z.select(z, across_y.select(y, x)).below(0.0) }
    }

    fn numbered(number: Term<'b>) -> Self {
        Self { across_y: (number >> 1).equals(1), across_z: (number >> 1).equals(2), negative: (number & 1).equals(1) }
    }

    pub fn number(self) -> Term<'b> {
        let [y, z, negative] =
            [self.across_y, self.across_z, self.negative].map(|it| it.convert(Op::UResize, Type::I32));
        y * 2 + z * 4 + negative
    }

    fn signed(self, value: Term<'b>) -> Term<'b> {
        value.unless(self.negative, -value)
    }

    /// A vector's parts along the face's rows, along its columns, and out through it.
    fn own_axes(self, [x, y, z]: Direction<'b>) -> Direction<'b> {
        [
            self.across_y.select(x, self.signed(self.across_z.select(x, -z))),
            self.across_y.select(self.signed(z), -y),
            self.signed(self.across_z.select(z, self.across_y.select(y, x))),
        ]
    }

    /// The inverse of [`Face::own_axes`].
    fn world_axes(self, [s, t, out]: Direction<'b>) -> Direction<'b> {
        [
            self.across_y.select(s, self.signed(self.across_z.select(s, out))),
            self.across_y.select(self.signed(out), -t),
            self.signed(self.across_z.select(out, self.across_y.select(t, -s))),
        ]
    }

    /// Where a direction meets it, from 0 to 1.
    pub fn position(self, direction: Direction<'b>) -> [Term<'b>; 2] {
        let [s, t, out] = self.own_axes(direction);
        [s, t].map(|along| (along / out).mul_add(0.5, 0.5))
    }

    /// How [`Face::position`] changes as the direction does.
    pub fn derivative(self, direction: Direction<'b>, change: Direction<'b>) -> [Term<'b>; 2] {
        let ([s, t, out], [ds, dt, dout]) = (self.own_axes(direction), self.own_axes(change));
        [(s, ds), (t, dt)].map(|(along, change)| (change - along / out * dout) / out * 0.5)
    }
}

/// The face and the texel that stand for one that may lie a step beyond its face. The texel may still be one too low.
///
/// Counted in half texels from the cube's centre, all places are whole numbers, so nothing is rounded.
pub(super) fn neighbour<'b>(face: Term<'b>, texel: [Term<'b>; 2], side: Term<'b>) -> (Term<'b>, [Term<'b>; 2]) {
    let [s, t] = texel.map(|it| to_float(it * 2 + 1 - side));
    let direction = Face::numbered(face).world_axes([s, t, to_float(side)]);
    let face = Face::of(direction);
    let [s, t, _] = face.own_axes(direction);
    (face.number(), [s, t].map(|it| (it.convert(Op::FToS, Type::I32) + side - 1).binary(Op::AShr, 1)))
}
