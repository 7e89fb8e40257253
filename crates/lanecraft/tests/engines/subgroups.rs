//! Every subgroup operation, on every type, at every size and under several patterns of active lanes, against a
//! reference that loops over the lanes.

use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use lanecraft::f16;
use lanecraft_cpu::{Engine, SUBGROUP_SIZES};

use crate::{compile, has_jit, import, in_parallel, options, run_on_cpu, run_on_device, vulkan_device};

/// A GLSL type. Its values travel as 64-bit words: integers extended by their sign, and floats as doubles.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Bool,
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}
use Kind::{Bool, Float, Signed, Unsigned};

const KINDS: [Kind; 12] = [
    Bool,
    Signed(8),
    Signed(16),
    Signed(32),
    Signed(64),
    Unsigned(8),
    Unsigned(16),
    Unsigned(32),
    Unsigned(64),
    Float(16),
    Float(32),
    Float(64),
];

impl Kind {
    /// The type's name, and the expressions that turn a word `w` into it and a value `v` back.
    fn glsl(self) -> [String; 3] {
        match self {
            Bool => ["bool".into(), "w != 0ul".into(), "uint64_t(v)".into()],
            Signed(bits) => [format!("int{bits}_t"), "T(w)".into(), "uint64_t(int64_t(v))".into()],
            Unsigned(bits) => [format!("uint{bits}_t"), "T(w)".into(), "uint64_t(v)".into()],
            Float(bits) => {
                [format!("float{bits}_t"), "T(uint64BitsToDouble(w))".into(), "doubleBitsToUint64(double(v))".into()]
            }
        }
    }

    fn wrap(self, word: u64) -> u64 {
        match self {
            Bool => word & 1,
            Signed(bits) => ((word << (64 - bits)) as i64 >> (64 - bits)) as u64,
            Unsigned(bits) => word << (64 - bits) >> (64 - bits),
            Float(16) => f16::from_f64(f64::from_bits(word)).to_f64().to_bits(),
            Float(_) => word,
        }
    }

    /// A term and a factor. Floats are chosen so that sums and products are exact in any order.
    fn sample(self, random: &mut Rng, lane: usize) -> [u64; 2] {
        match self {
            Float(_) => {
                let factor: f64 = if lane % 16 == 3 {
                    2.0
                } else if lane % 16 == 6 {
                    0.5
                } else {
                    1.0
                };
                [f64::from(random.i8(-8..=8)), if random.bool() { factor } else { -factor }].map(f64::to_bits)
            }
            _ => [random.u64(..), random.u64(..) | 1].map(|word| self.wrap(word)),
        }
    }

    fn operations(self) -> &'static [&'static str] {
        match self {
            Bool => &["And", "Or", "Xor"],
            Float(_) => &["Add", "Mul", "Min", "Max"],
            _ => &["Add", "Mul", "Min", "Max", "And", "Or", "Xor"],
        }
    }

    fn identity(self, operation: &str) -> u64 {
        self.wrap(match (operation, self) {
            ("Mul", Float(_)) => 1f64.to_bits(),
            ("Min", Float(_)) => f64::INFINITY.to_bits(),
            ("Max", Float(_)) => f64::NEG_INFINITY.to_bits(),
            ("Min", Signed(bits)) => (1 << (bits - 1)) - 1,
            ("Max", Signed(bits)) => 1 << (bits - 1),
            ("Min" | "And", _) => u64::MAX,
            ("Mul", _) => 1,
            _ => 0,
        })
    }

    fn combine(self, operation: &str, a: u64, b: u64) -> u64 {
        let (x, y) = (f64::from_bits(a), f64::from_bits(b));
        let less = match self {
            Float(_) => x < y,
            Signed(_) => (a as i64) < b as i64,
            _ => a < b,
        };
        self.wrap(match (operation, self) {
            ("Add", Float(_)) => (x + y).to_bits(),
            ("Mul", Float(_)) => (x * y).to_bits(),
            ("Add", _) => a.wrapping_add(b),
            ("Mul", _) => a.wrapping_mul(b),
            ("Min" | "Max", _) if less == (operation == "Min") => a,
            ("Min" | "Max", _) => b,
            ("And", _) => a & b,
            ("Or", _) => a | b,
            _ => a ^ b,
        })
    }
}

/// What one lane is given: the shader's `x`, `factor`, `vote` and `pick`.
#[derive(Clone, Copy)]
struct Input {
    x: u64,
    factor: u64,
    vote: bool,
    pick: usize,
}

/// One lane's view of its subgroup. A lane that is inactive or absent has no input.
struct View<'a> {
    lanes: &'a [Option<Input>],
    lane: usize,
    size: usize,
}

impl View<'_> {
    fn x(&self, lane: usize) -> Option<u64> {
        Some((*self.lanes.get(lane)?)?.x)
    }

    fn own(&self) -> Input {
        self.lanes[self.lane].unwrap()
    }

    fn active(&self) -> impl Iterator<Item = (usize, Input)> {
        self.lanes.iter().enumerate().filter_map(|(lane, input)| Some((lane, (*input)?)))
    }

    fn ballot(&self) -> u128 {
        self.active().map(|(lane, input)| u128::from(input.vote) << lane).sum()
    }

    fn mask(&self, test: impl Fn(usize) -> bool) -> u128 {
        (0..self.size).map(|lane| u128::from(test(lane)) << lane).sum()
    }
}

/// A GLSL expression for a word, and its value unless Vulkan leaves that undefined.
type Case = (String, Box<dyn Fn(&View<'_>) -> Option<u64>>);

fn case(glsl: impl Into<String>, reference: impl Fn(&View<'_>) -> Option<u64> + 'static) -> Case {
    (glsl.into(), Box::new(reference))
}

fn arithmetic(kind: Kind, size: usize) -> Vec<Case> {
    let mut cases = Vec::new();
    for &operation in kind.operations() {
        let operand = if operation == "Mul" { "factor" } else { "x" };
        let mut over = |call: String, includes: Box<dyn Fn(usize, usize) -> bool>| {
            cases.push(case(format!("word({call})"), move |view| {
                let terms = view
                    .active()
                    .filter(|&(lane, _)| includes(lane, view.lane))
                    .map(|(_, input)| if operand == "x" { input.x } else { input.factor });
                Some(terms.fold(kind.identity(operation), |a, b| kind.combine(operation, a, b)))
            }));
        };
        over(format!("subgroup{operation}({operand})"), Box::new(|_, _| true));
        over(format!("subgroupInclusive{operation}({operand})"), Box::new(|other, own| other <= own));
        over(format!("subgroupExclusive{operation}({operand})"), Box::new(|other, own| other < own));
        for cluster in [1, 2, 8, size].into_iter().filter(|&cluster| cluster <= size) {
            over(
                format!("subgroupClustered{operation}({operand}, {cluster})"),
                Box::new(move |other, own| other / cluster == own / cluster),
            );
        }
    }
    cases
}

fn movement(kind: Kind, size: usize) -> Vec<Case> {
    let (last, half) = (size - 1, size.div_ceil(2));
    let mut cases = vec![
        case("word(subgroupBroadcastFirst(x))", |view| view.active().next().map(|(_, input)| input.x)),
        case(format!("word(subgroupBroadcast(x, {last}u))"), move |view| view.x(last)),
        case("word(subgroupShuffle(x, pick))", |view| view.x(view.own().pick)),
        case("word(subgroupShuffle(x, one - 1u))", |view| view.x(0)),
        case(format!("word(subgroupShuffleXor(x, {last}u))"), move |view| view.x(view.lane ^ last)),
        case("word(subgroupShuffleXor(x, 2u * one))", |view| view.x(view.lane ^ 2)),
        case("word(subgroupShuffleUp(x, 2u))", |view| view.x(view.lane.checked_sub(2)?)),
        case("word(subgroupShuffleDown(x, one))", |view| view.x(view.lane + 1)),
        case("word(subgroupRotate(x, 2u * one))", |view| view.x((view.lane + 2) % view.size)),
        case(format!("word(subgroupClusteredRotate(x, 3u, {half}u))"), move |view| {
            view.x(view.lane / half * half + (view.lane + 3) % half)
        }),
        case("uint64_t(subgroupAllEqual(x))", |view| {
            Some(view.active().all(|(_, input)| input.x == view.own().x).into())
        }),
        case("uint64_t(subgroupAllEqual(value(inputs[0].x)))", |_| Some(1)),
    ];
    if size >= 4 {
        cases.push(case("word(subgroupQuadBroadcast(x, 2u))", |view| view.x(view.lane / 4 * 4 + 2)));
        for (flip, name) in [(1, "Horizontal"), (2, "Vertical"), (3, "Diagonal")] {
            cases.push(case(format!("word(subgroupQuadSwap{name}(x))"), move |view| view.x(view.lane ^ flip)));
        }
    }
    if matches!(kind, Signed(32) | Unsigned(32) | Float(32)) {
        cases.push(case("word(readInvocationARB(x, one - 1u))", |view| view.x(0)));
        cases.push(case("word(readFirstInvocationARB(x))", |view| view.active().next().map(|(_, input)| input.x)));
    }
    if kind == Float(32) {
        cases.push(case("word(subgroupMax(vec3(x, -x, 0)).y + 0.5)", |view| {
            Some((view.active().map(|(_, input)| -f64::from_bits(input.x)).fold(f64::MIN, f64::max) + 0.5).to_bits())
        }));
    }
    cases
}

fn votes(size: usize) -> Vec<Case> {
    let count = |view: &View<'_>, end: usize| Some((view.ballot() & view.mask(|lane| lane < end)).count_ones().into());
    let mut cases = vec![
        case("uint64_t(gl_SubgroupSize)", |view| Some(view.size as u64)),
        case("uint64_t(subgroupElect())", |view| Some((view.active().next()?.0 == view.lane).into())),
        case("uint64_t(subgroupInverseBallot(subgroupBallot(vote)))", |view| Some(view.own().vote.into())),
        case("uint64_t(subgroupBallotBitExtract(subgroupBallot(vote), pick))", |view| {
            Some((view.ballot() >> view.own().pick) as u64 & 1)
        }),
        case("uint64_t(subgroupBallotBitCount(subgroupBallot(vote)))", move |view| count(view, view.size)),
        case("uint64_t(subgroupBallotBitCount(uvec4(~0u)))", |view| Some(view.size as u64)),
        case("uint64_t(subgroupBallotInclusiveBitCount(subgroupBallot(vote)))", move |view| count(view, view.lane + 1)),
        case("uint64_t(subgroupBallotExclusiveBitCount(subgroupBallot(vote)))", move |view| count(view, view.lane)),
        case("uint64_t(subgroupBallotFindLSB(subgroupBallot(vote)))", |view| {
            (view.ballot() != 0).then(|| view.ballot().trailing_zeros().into())
        }),
        case("uint64_t(subgroupBallotFindMSB(subgroupBallot(vote)))", |view| {
            view.ballot().checked_ilog2().map(u64::from)
        }),
        case("uint64_t(allInvocationsEqualARB(vote))", |view| {
            Some(view.active().all(|(_, input)| input.vote == view.own().vote).into())
        }),
    ];
    for (all, any) in [("subgroupAll", "subgroupAny"), ("allInvocationsARB", "anyInvocationARB")] {
        cases.push(case(format!("uint64_t({all}(vote))"), |view| {
            Some(view.active().all(|(_, input)| input.vote).into())
        }));
        cases.push(case(format!("uint64_t({any}(vote))"), |view| Some((view.ballot() != 0).into())));
    }
    type Relation = fn(&usize, &usize) -> bool;
    let masks: [(_, Relation); 5] =
        [("Eq", usize::eq), ("Ge", usize::ge), ("Gt", usize::gt), ("Le", usize::le), ("Lt", usize::lt)];
    for (half, shift) in [("xy", 0), ("zw", 64)] {
        cases.push(case(format!("packUint2x32(subgroupBallot(vote).{half})"), move |view| {
            Some((view.ballot() >> shift) as u64)
        }));
        for (name, relation) in masks {
            let reference =
                move |view: &View<'_>| Some((view.mask(|lane| relation(&lane, &view.lane)) >> shift) as u64);
            cases.push(case(format!("packUint2x32(gl_Subgroup{name}Mask.{half})"), reference));
            cases.extend((shift == 0 && size <= 64).then(|| case(format!("gl_SubGroup{name}MaskARB"), reference)));
        }
    }
    cases.extend((size <= 64).then(|| case("ballotARB(vote)", |view| Some(view.ballot() as u64))));
    cases
}

const EXTENSIONS: &str = "EXT_shader_explicit_arithmetic_types EXT_shader_subgroup_extended_types_int8 \
    EXT_shader_subgroup_extended_types_int16 EXT_shader_subgroup_extended_types_int64 EXT_shader_subgroup_extended_types_float16 \
    KHR_shader_subgroup_arithmetic KHR_shader_subgroup_ballot KHR_shader_subgroup_clustered KHR_shader_subgroup_quad \
    KHR_shader_subgroup_rotate KHR_shader_subgroup_shuffle KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_vote \
    ARB_gpu_shader_int64 ARB_shader_ballot ARB_shader_group_vote";

/// Each workgroup has one pattern of active lanes: all, one, alternate, and three at random.
const PATTERNS: usize = 6;

/// A shader with all the cases of one type and size, and its inputs.
struct Suite {
    kind: Kind,
    size: usize,
    invocations: usize,
    cases: Vec<Case>,
    inputs: Vec<Option<Input>>,
    glsl: String,
}

impl Suite {
    /// Without `guarded`, the compiler can see that every lane is active. With it, the last subgroup is partial too.
    fn new(kind: Kind, size: usize, guarded: bool) -> Self {
        let invocations = if guarded { size.max(8) + size.div_ceil(2) + size / 8 } else { size.max(16) };
        let mut cases = arithmetic(kind, size);
        cases.extend(movement(kind, size).into_iter().chain(if kind == Bool { votes(size) } else { Vec::new() }));
        let mut random = Rng::with_seed(size as u64);
        let mut input = |index: usize| {
            let (pattern, lane) = (index / invocations, index % invocations % size);
            let [x, factor] = kind.sample(&mut random, lane);
            let input = Input { x, factor, vote: pattern == 5 || random.bool(), pick: random.usize(..size) };
            let active =
                [true, lane == size / 3, lane % 2 == 0, random.bool(), random.u8(..8) > 0, random.bool()][pattern];
            (active || !guarded).then_some(input)
        };
        let inputs = (0..PATTERNS * invocations).map(&mut input).collect();
        let [name, from_word, to_word] = kind.glsl();
        let extensions: String =
            EXTENSIONS.split_whitespace().map(|name| format!("#extension GL_{name} : require\n")).collect();
        let total = PATTERNS * invocations;
        let stores: String = cases
            .iter()
            .enumerate()
            .map(|(place, (glsl, _))| format!("results[{}u + i] = {glsl};\n", place * total))
            .collect();
        let guard = if guarded { "if (inputs[i].flags.z != 0u)" } else { "" };
        let glsl = format!(
            "#version 450\n{extensions}#define T {name}
            layout(local_size_x = {invocations}) in;
            struct Input {{ uint64_t x, factor; uvec4 flags; }};
            layout(binding = 0) readonly buffer Inputs {{ Input inputs[]; }};
            layout(binding = 1) buffer Results {{ uint64_t results[]; }};
            T value(uint64_t w) {{ return {from_word}; }}
            uint64_t word(T v) {{ return {to_word}; }}
            void main() {{
                uint i = gl_WorkGroupID.x * {invocations}u + gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
                T x = value(inputs[i].x), factor = value(inputs[i].factor);
                bool vote = inputs[i].flags.x != 0u;
                uint pick = inputs[i].flags.y, one = inputs[0].flags.w;
                {guard} {{\n{stores}}}
            }}"
        );
        Self { kind, size, invocations, cases, inputs, glsl }
    }

    fn buffers(&self) -> [Vec<u64>; 2] {
        let words = |input: &Option<Input>| match *input {
            Some(Input { x, factor, vote, pick }) => [x, factor, u64::from(vote) | (pick as u64) << 32, 1 | 1 << 32],
            None => [self.kind.wrap(77), self.kind.wrap(78), 1, 1 << 32],
        };
        [self.inputs.iter().flat_map(words).collect(), vec![UNTOUCHED; self.cases.len() * self.inputs.len()]]
    }

    /// Returns how many results Vulkan defines, all of which were right.
    fn check(&self, runner: &str, results: &[u64]) -> usize {
        let mut compared = 0;
        for ((glsl, reference), results) in self.cases.iter().zip(results.chunks(self.inputs.len())) {
            let subgroups = self.inputs.chunks(self.invocations).flat_map(|workgroup| workgroup.chunks(self.size));
            let views =
                subgroups.flat_map(|lanes| (0..lanes.len()).map(move |lane| View { lanes, lane, size: self.size }));
            for (index, (view, &found)) in views.zip(results).enumerate() {
                let Some(expected) = view.lanes[view.lane].map_or(Some(UNTOUCHED), |_| reference(&view)) else {
                    continue;
                };
                // A sum that cancels may be either zero.
                let zeros = matches!(self.kind, Float(_)) && (found | expected) << 1 == 0;
                let place = format_args!(
                    "{:?} at size {}, pattern {}, lane {}",
                    self.kind,
                    self.size,
                    index / self.invocations,
                    view.lane
                );
                assert!(found == expected || zeros, "{runner}: {glsl} of {place} is {found:#x}, not {expected:#x}");
                compared += usize::from(expected != UNTOUCHED);
            }
        }
        assert!(compared >= self.cases.len() * self.invocations, "too few results are defined");
        compared
    }
}

const UNTOUCHED: u64 = 0xdead_beef_dead_beef;
const GROUPS: [u32; 3] = [PATTERNS as u32, 1, 1];

fn for_each_suite(runner: &str, sizes: &[u32], run: impl Fn(&Suite) -> Result<Vec<Vec<u64>>, String> + Sync) {
    let compared = AtomicUsize::new(0);
    in_parallel(2 * KINDS.len() * sizes.len(), |index| {
        let suite = Suite::new(KINDS[index / 2 % KINDS.len()], sizes[index / 2 / KINDS.len()] as usize, index % 2 == 1);
        let buffers = run(&suite).unwrap_or_else(|error| panic!("{runner}: {error}\n{}", suite.glsl));
        compared.fetch_add(suite.check(runner, &buffers[1]), Ordering::Relaxed);
    });
    eprintln!("{runner}: {} results were right", compared.into_inner());
}

fn on_engine(engine: Engine) {
    for_each_suite(&format!("{engine:?}"), &SUBGROUP_SIZES, |suite| {
        run_on_cpu(&import(&compile(&suite.glsl)), &options(engine, suite.size as u32, None), GROUPS, &suite.buffers())
    });
}

#[test]
fn the_interpreter_matches_the_reference() {
    on_engine(Engine::Interpreter);
}

#[test]
fn the_jit_matches_the_reference() {
    if has_jit() {
        on_engine(Engine::Jit);
    }
}

#[test]
#[ignore = "needs a GPU with every subgroup operation, named by LANECRAFT_TEST_DEVICE"]
fn a_gpu_matches_the_reference() {
    let device = vulkan_device().expect("LANECRAFT_TEST_DEVICE names a device");
    for_each_suite("the GPU", &[device.subgroup_size()], |suite| {
        run_on_device(&device, &compile(&suite.glsl), GROUPS, &suite.buffers())
    });
}
