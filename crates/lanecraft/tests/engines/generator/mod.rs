//! Writes random race-free GLSL programs, with divergent control flow, subgroup operations and barriers.
//!
//! An invocation writes only cells of its own, or commutative atomics whose results it ignores, and reads others'
//! cells only between two barriers. Barriers stand under conditions that the whole workgroup agrees on, though often
//! in a way that no compiler can prove.

mod expression;
mod statement;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Only what Vulkan fixes the result of.
    Portable,
    /// Also what only lanecraft does: rounded floats, accesses out of bounds, and returning before a barrier.
    Host,
}

pub struct Case {
    pub glsl: String,
    pub groups: [u32; 3],
    pub buffers: Vec<Vec<u64>>,
}

const WORKGROUPS: [[u32; 3]; 14] = [
    [1, 1, 1],
    [7, 1, 1],
    [16, 1, 1],
    [32, 1, 1],
    [50, 1, 1],
    [64, 1, 1],
    [96, 1, 1],
    [128, 1, 1],
    [200, 1, 1],
    [8, 8, 1],
    [16, 4, 1],
    [4, 4, 4],
    [24, 3, 1],
    [5, 3, 2],
];
const DATA_WORDS: u32 = 8192;
/// Each invocation owns this many words in each of the output's three arrangements.
const CELLS: u32 = 4;

/// Where a piece of code stands.
#[derive(Clone, Default)]
struct Scope {
    depth: u32,
    /// Whether the whole workgroup is here together.
    together: bool,
    may_return: bool,
    /// Whether one invocation may leave the innermost loop by itself.
    may_break: bool,
    subgroups: bool,
    /// How many functions may be called.
    functions: u32,
    /// The loop counters, and whether the workgroup agrees on each.
    counters: Vec<(String, bool)>,
}

struct Generator {
    random: Rng,
    dialect: Dialect,
    /// How many more statements to write.
    budget: u32,
    names: u32,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn is_host(&self) -> bool {
        self.dialect == Dialect::Host
    }
}

pub fn generate(seed: u64, dialect: Dialect) -> Case {
    let mut generator = Generator { random: Rng::with_seed(seed ^ 0x5eed), dialect, budget: 0, names: 0 };
    let [x, y, z] = generator.pick(&WORKGROUPS);
    // Without barriers, shared memory and subgroups, the JIT may deal the invocations into other workgroups.
    let alone = seed % 4 == 1;
    let grids: &[_] = if x * y * z > 64 {
        &[[1, 1, 1], [3, 1, 1], [2, 2, 1]]
    } else {
        &[[1, 1, 1], [3, 1, 1], [4, 3, 1], [13, 3, 1], [2, 2, 3]]
    };
    let groups = generator.pick(grids);
    let (size, total) = (x * y * z, x * y * z * groups.iter().product::<u32>());
    let subgroups = !alone && generator.random.u8(..4) > 0;
    let mut section = |budget, scope: Scope| {
        generator.budget = budget;
        generator.statements(&Scope { subgroups, ..scope }, 6)
    };
    let functions = [0, 1].map(|functions| section(4, Scope { may_return: true, functions, ..Scope::default() }));
    let main = section(
        14,
        Scope {
            together: !alone,
            may_return: dialect == Dialect::Host && seed.is_multiple_of(3),
            functions: 2,
            ..Scope::default()
        },
    );
    let last = section(4, Scope { may_return: true, functions: 2, ..Scope::default() });
    let glsl = format!(
        "#version 450\n#define ALONE {}\n#define SIZE {size}u\n#define TOTAL {total}u\n#define CELLS {CELLS}u\n#define WORDS {DATA_WORDS}u\n{}\
         layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;\n\
         void f0() {{\n{}}}\nvoid f1() {{\n{}}}\n\
         void body() {{\n{main}#if !ALONE\nbarrier();\nv0 += tally[lid % 8u];\n#endif\n{last}}}\n\
         void main() [[maximally_reconverges]] {{\nstart();\n{}\n}}\n",
        u8::from(alone),
        include_str!("prelude.glsl"),
        functions[0],
        functions[1],
        "body();\nfinish();",
    );
    let random = &mut generator.random;
    let data: Vec<u64> =
        (0..DATA_WORDS / 2).map(|_| random.u64(..) & if random.bool() { u64::MAX } else { 0x1f_0000_001f }).collect();
    let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    let arguments = vec![pair(0, 1), pair(random.u32(1..6), random.u32(1..300)), pair(random.u32(..), 0), 0];
    let output = |words: u32| vec![0x0707_0707_0707_0707; words.div_ceil(2) as usize];
    let mut buffers = vec![arguments, data.clone(), data.clone(), data.clone(), data];
    buffers.extend([output(total * (3 * CELLS + 1)), output(total * 4), output(total), output(16)]);
    Case { glsl, groups, buffers }
}
