//! Dot products of the parts of words.
//!
//! x86 has instructions for them, which LLVM finds by itself only while no part of its pattern has moved out of a loop.

use super::code::{Code, Ty, Val};
use crate::jit::Target;

impl Code {
    fn parts(&self, words: &Val, bits: u32) -> Val {
        self.reinterpret(words, Ty::int(bits).times(words.ty.lanes * 32 / bits))
    }

    pub fn high_bytes(&self, words: &Val) -> Val {
        self.reinterpret(&self.with("ashr", &self.parts(words, 16), 8), words.ty)
    }

    pub fn halves_dot(&self, x: &Val, y: &Val) -> Val {
        self.add_products(["sse2.pmadd.wd", "avx2.pmadd.wd", "avx512.pmaddw.d.512"], 16, x, y)
    }

    pub fn pairs_dot(&self, x: &Val, y: &Val) -> Val {
        self.add_products(["ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw", "avx512.pmaddubs.w.512"], 8, x, y)
    }

    /// Multiplies the words' parts of so many bits, and adds each two neighbours into a part twice as wide.
    /// The names are x86's intrinsics, for each size of register.
    fn add_products(&self, names: [&str; 3], bits: u32, x: &Val, y: &Val) -> Val {
        let (lanes, wide) = (x.ty.lanes.min(self.target.vector_bits() / 32), Ty::int(2 * bits));
        if self.target == Target::Neon || lanes < 4 {
            let a = self.convert(if bits == 8 { "zext" } else { "sext" }, &self.parts(x, bits), wide);
            let b = self.convert("sext", &self.parts(y, bits), wide);
            let products = self.binary("mul", &a, &b);
            let [even, odd] = [0, 1].map(|first| self.shuffle(&products, (first..products.ty.lanes).step_by(2)));
            let sums =
                if bits == 8 { self.intrinsic("sadd.sat", &[&even, &odd]) } else { self.binary("add", &even, &odd) };
            return self.reinterpret(&sums, x.ty);
        }
        let name = format!("llvm.x86.{}", names[lanes.ilog2() as usize - 2]);
        let register = |first: u32| {
            let [a, b] = [x, y].map(|words| self.parts(&self.shuffle(words, first..first + lanes), bits));
            self.call(Some(wide.times(a.ty.lanes / 2)), &name, &[&a, &b])
        };
        self.reinterpret(
            &self.concatenate(&(0..x.ty.lanes).step_by(lanes as usize).map(register).collect::<Vec<_>>()),
            x.ty,
        )
    }
}
