//! Writes the rows of the operation table, on scalars and vectors alike, to give exactly what the evaluator gives.

use lanecraft_ir::{Op, Statement, Type, Value};

use super::Emitter;
use super::code::{Code, Ty, Val};

const SHORT_DIVIDEND: u64 = 1 << 21;

impl Emitter<'_> {
    pub(super) fn compute(&mut self, op: Op, statement: &Statement) {
        let (result, operands) = (statement.results[0], &statement.operands);
        let (from, to) = (self.program.ty(operands[0]), self.program.ty(result));
        self.known_bits[result] = self.compare_known(op, statement);
        self.values[result] = if let Some(bits) = self.known_bits[result].filter(|_| !self.shape(result).is_linear()) {
            vec![Val::lanes(Ty::BOOL, (0..self.gang.width).map(|lane| (bits >> lane & 1) as u64))]
        } else if self.shape(result).is_linear() {
            let scalars = |lane| operands.iter().map(|&operand| self.lane(operand, lane)).collect::<Vec<_>>();
            self.run_starts(result).map(|lane| self.code.operation(op, from, to, &scalars(lane))).collect()
        } else if self.is_short_division(op, statement) {
            vec![self.short_division(op, operands[0], operands[1])]
        } else {
            self.shortcuts[result] = self.shortcut(op, statement);
            let stays_scalar = |place, operand| op == Op::Select && place == 0 && self.analysis.is_uniform(operand);
            let vector = |(place, &operand)| {
                if stays_scalar(place, operand) { self.lane(operand, 0) } else { self.vector(operand) }
            };
            vec![self.code.operation(op, from, to, &operands.iter().enumerate().map(vector).collect::<Vec<_>>())]
        };
    }

    fn is_short_division(&self, op: Op, statement: &Statement) -> bool {
        let dividend = statement.operands[0];
        matches!(op, Op::UDiv | Op::URem)
            && self.program.ty(dividend) == Type::I32
            && self.program.constant(statement.operands[1]).is_none_or(|divisor| divisor > 0)
            && self.ranges.anywhere(self.program, dividend).maximum() < SHORT_DIVIDEND
    }

    /// `(x + ½) / y` lies at least `½ / y` from a whole number, which is more than an `f32`'s error for a short `x`.
    fn short_division(&self, op: Op, dividend: Value, divisor: Value) -> Val {
        let (code, float, x) = (self.code, Ty::float(32), self.vector(dividend));
        let y = if self.analysis.is_uniform(divisor) { self.lane(divisor, 0) } else { self.vector(divisor) };
        let y = code.intrinsic(
            "umin",
            &[&code.harmless_divisor(false, Type::I32, &x, &y), &code.constant(y.ty, SHORT_DIVIDEND)],
        );
        let one = code.constant(float.times(y.ty.lanes), 1f32.to_bits().into());
        let spread = |value: Val| if value.ty.lanes == 1 { code.splat(&value, x.ty.lanes) } else { value };
        let reciprocal = spread(code.binary("fdiv", &one, &code.convert("sitofp", &y, float)));
        let middle = code.with("fadd", &code.convert("sitofp", &x, float), 0.5f32.to_bits().into());
        let quotient = code.convert("fptosi", &code.binary("fmul", &middle, &reciprocal), Ty::I32);
        if op == Op::UDiv { quotient } else { code.binary("sub", &x, &code.binary("mul", &quotient, &spread(y))) }
    }
}

impl Code {
    /// `from` is the type of the first operand, and `to` that of the result.
    pub fn operation(&self, op: Op, from: Type, to: Type, operands: &[Val]) -> Val {
        let (x, y, result) = (&operands[0], &operands[1 % operands.len()], Ty::of(to));
        let binary = |name| self.binary(name, x, y);
        let compare = |predicate| self.compare(predicate, x, y);
        let intrinsic = |name| self.intrinsic(name, &operands.iter().collect::<Vec<_>>());
        let shift = |name| self.binary(name, x, &self.with("and", y, u64::from(from.bits() - 1)));
        let or_if_nan = |choice: Val| self.select(&self.compare("fcmp uno", x, x), y, &choice);
        match op {
            Op::IAdd => binary("add"),
            Op::ISub => binary("sub"),
            Op::IMul => binary("mul"),
            Op::UMulHigh => self.multiply_high("zext", x, y),
            Op::SMulHigh => self.multiply_high("sext", x, y),
            Op::UAddSat => intrinsic("uadd.sat"),
            Op::SAddSat => intrinsic("sadd.sat"),
            Op::HalvesDot => self.halves_dot(x, y),
            Op::PairsDot => self.pairs_dot(x, y),
            Op::HighBytes => self.high_bytes(x),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => self.divide(op, from, x, y),
            Op::SAbs => self.intrinsic("abs", &[x, &Val::scalar(Ty::BOOL, 0)]),
            Op::UMin => intrinsic("umin"),
            Op::UMax => intrinsic("umax"),
            Op::SMin => intrinsic("smin"),
            Op::SMax => intrinsic("smax"),
            Op::And => binary("and"),
            Op::Or => binary("or"),
            Op::Xor => binary("xor"),
            Op::Shl => shift("shl"),
            Op::LShr => shift("lshr"),
            Op::AShr => shift("ashr"),
            Op::BitCount => intrinsic("ctpop"),
            Op::BitReverse => intrinsic("bitreverse"),
            Op::LeadingZeros => self.count_zeros("ctlz", x),
            Op::TrailingZeros => self.count_zeros("cttz", x),
            Op::Eq => compare("icmp eq"),
            Op::Ne => compare("icmp ne"),
            Op::ULt => compare("icmp ult"),
            Op::ULe => compare("icmp ule"),
            Op::SLt => compare("icmp slt"),
            Op::SLe => compare("icmp sle"),
            Op::FEq => compare("fcmp oeq"),
            Op::FLt => compare("fcmp olt"),
            Op::FLe => compare("fcmp ole"),
            Op::Select => self.select(x, y, &operands[2]),
            Op::FAdd => binary("fadd"),
            Op::FSub => binary("fsub"),
            Op::FMul => binary("fmul"),
            Op::FDiv => binary("fdiv"),
            Op::Fma => intrinsic("fma"),
            Op::FNeg => self.value(x.ty, format_args!("fneg {x}")),
            Op::FAbs => intrinsic("fabs"),
            Op::FMin => self.select(&compare("fcmp ogt"), y, x),
            Op::FMax => self.select(&compare("fcmp olt"), y, x),
            Op::NMin => or_if_nan(self.operation(Op::FMin, from, to, operands)),
            Op::NMax => or_if_nan(self.operation(Op::FMax, from, to, operands)),
            Op::Floor => intrinsic("floor"),
            Op::Ceil => intrinsic("ceil"),
            Op::Trunc => intrinsic("trunc"),
            Op::RoundEven => intrinsic("nearbyint"),
            Op::Sqrt => intrinsic("sqrt"),
            Op::UResize => self.resize("zext", x, result),
            Op::SResize => self.resize("sext", x, result),
            Op::FResize if from == Type::F16 => {
                self.convert("fpext", &self.convert("bitcast", x, Ty::float(16)), result)
            }
            Op::FResize if to == Type::F16 => {
                self.convert("bitcast", &self.convert("fptrunc", x, Ty::float(16)), result)
            }
            Op::FResize => self.convert(if to == Type::F64 { "fpext" } else { "fptrunc" }, x, result),
            Op::UToF => self.convert("uitofp", x, result),
            Op::SToF => self.convert("sitofp", x, result),
            Op::FToU | Op::FToS => self.saturate(op == Op::FToS, from, to, x),
            Op::Bitcast => self.convert("bitcast", x, result),
            // Lowering expands every other row. LLVM refuses this call, which names the one that it missed.
            _ => self.value(result.times(x.ty.lanes), format_args!("call {result} @unexpanded.{op}()")),
        }
    }

    fn multiply_high(&self, extend: &str, x: &Val, y: &Val) -> Val {
        let wide = Ty::int(2 * x.ty.bits());
        let product = self.binary("mul", &self.convert(extend, x, wide), &self.convert(extend, y, wide));
        self.convert("trunc", &self.with("lshr", &product, x.ty.bits().into()), x.ty)
    }

    fn divide(&self, op: Op, ty: Type, x: &Val, y: &Val) -> Val {
        let signed = matches!(op, Op::SDiv | Op::SRem);
        let harmless = y.constant.is_some_and(|bits| bits != 0 && !(signed && bits == ty.ones()));
        let divisor = if harmless { y.clone() } else { self.harmless_divisor(signed, ty, x, y) };
        if harmless || x.ty.lanes == 1 || ty == Type::I64 {
            return self.binary(&op.to_string(), x, &divisor);
        }
        // No processor divides vectors of integers, but a float wide enough to hold both gives the exact quotient.
        let float = Ty::float(if ty == Type::I32 { 64 } else { 32 });
        let (to_float, to_integer) = if signed { ("sitofp", "fptosi") } else { ("uitofp", "fptoui") };
        let ratio = self.binary("fdiv", &self.convert(to_float, x, float), &self.convert(to_float, &divisor, float));
        let quotient = self.convert(to_integer, &ratio, x.ty);
        if matches!(op, Op::UDiv | Op::SDiv) {
            quotient
        } else {
            self.binary("sub", x, &self.binary("mul", &quotient, &divisor))
        }
    }

    /// One in place of a divisor that would trap.
    fn harmless_divisor(&self, signed: bool, ty: Type, x: &Val, y: &Val) -> Val {
        let one = self.constant(y.ty, 1);
        if !signed {
            return self.intrinsic("umax", &[y, &one]);
        }
        let overflows = self.binary(
            "and",
            &self.compare_with("icmp eq", x, ty.sign_bit()),
            &self.compare_with("icmp eq", y, ty.ones()),
        );
        self.select(&self.binary("or", &self.compare_with("icmp eq", y, 0), &overflows), &one, y)
    }

    /// LLVM has intrinsics for this, but takes their vectors apart on x86.
    fn saturate(&self, signed: bool, from: Type, to: Type, x: &Val) -> Val {
        let (half, ty) = (to.sign_bit() as f64, Ty::of(to).times(x.ty.lanes));
        let (lowest, beyond, highest) =
            if signed { (-half, half, to.ones() >> 1) } else { (0.0, 2.0 * half, to.ones()) };
        let lowest = self.constant(x.ty, from.encode(lowest));
        let raised = self.select(&self.compare("fcmp ogt", x, &lowest), x, &lowest);
        let converted = self.convert(if signed { "fptosi" } else { "fptoui" }, &raised, ty);
        let limited = self.select(
            &self.compare_with("fcmp oge", x, from.encode(beyond)),
            &self.constant(ty, highest),
            &converted,
        );
        if signed { self.select(&self.compare("fcmp uno", x, x), &Val::zero(ty), &limited) } else { limited }
    }
}
