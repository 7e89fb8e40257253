//! Each operation of the reference shader `subgroup_operations.comp`, which stores nothing, in a shader that does.

use crate::*;

/// Leaves the last subgroup partial from size 32 on. Not at lavapipe's sizes: Mesa 22 leaves it out of `gl_NumSubgroups`.
const INVOCATIONS: usize = 144;

/// What one invocation sees.
struct Lane<'a> {
    index: usize,
    size: usize,
    subgroup: usize,
    values: &'a [u32],
}

impl Lane<'_> {
    /// Undefined for a lane that is not there.
    fn from(&self, index: usize) -> Option<u32> {
        self.values.get(index).copied()
    }

    fn fold(&self, lanes: usize, start: u32, combine: fn(u32, u32) -> u32) -> Option<u32> {
        Some(self.values.iter().take(lanes).fold(start, |total, &value| combine(total, value)))
    }

    fn ballot(&self, word: usize, holds: fn(u32) -> bool) -> Option<u32> {
        Some((0..32).filter(|bit| self.from(32 * word + bit).is_some_and(holds)).map(|bit| 1 << bit).sum())
    }
}

type Reference = fn(&Lane<'_>) -> Option<u32>;

const OPERATIONS: &[(&str, Reference)] = &[
    ("gl_NumSubgroups", |it| Some(INVOCATIONS.div_ceil(it.size) as u32)),
    ("gl_SubgroupID", |it| Some(it.subgroup as u32)),
    ("gl_SubgroupSize", |it| Some(it.size as u32)),
    ("gl_SubgroupInvocationID", |it| Some(it.index as u32)),
    ("subgroupBallot((v & 4u) != 0u).x", |it| it.ballot(0, |v| v & 4 != 0)),
    ("subgroupBallot((v & 4u) != 0u).y", |it| it.ballot(1, |v| v & 4 != 0)),
    ("subgroupBallot((v & 4u) != 0u).z", |it| it.ballot(2, |v| v & 4 != 0)),
    ("subgroupBallot((v & 4u) != 0u).w", |it| it.ballot(3, |v| v & 4 != 0)),
    ("subgroupBallot(true).x", |it| it.ballot(0, |_| true)),
    ("subgroupAll(v % 23u != 0u)", |it| Some(it.values.iter().all(|v| v % 23 != 0).into())),
    ("subgroupAny(v % 23u == 0u)", |it| Some(it.values.iter().any(|v| v % 23 == 0).into())),
    ("subgroupAdd(v)", |it| it.fold(it.size, 0, u32::wrapping_add)),
    ("subgroupMul(v)", |it| it.fold(it.size, 1, u32::wrapping_mul)),
    ("subgroupMin(v)", |it| it.fold(it.size, u32::MAX, u32::min)),
    ("subgroupMax(v)", |it| it.fold(it.size, 0, u32::max)),
    ("subgroupAnd(v)", |it| it.fold(it.size, u32::MAX, |a, b| a & b)),
    ("subgroupOr(v)", |it| it.fold(it.size, 0, |a, b| a | b)),
    ("subgroupXor(v)", |it| it.fold(it.size, 0, |a, b| a ^ b)),
    ("subgroupExclusiveAdd(v)", |it| it.fold(it.index, 0, u32::wrapping_add)),
    ("subgroupExclusiveMul(v)", |it| it.fold(it.index, 1, u32::wrapping_mul)),
    ("subgroupInclusiveAdd(v)", |it| it.fold(it.index + 1, 0, u32::wrapping_add)),
    ("subgroupInclusiveMul(v)", |it| it.fold(it.index + 1, 1, u32::wrapping_mul)),
    ("subgroupBroadcastFirst(v)", |it| it.from(0)),
    ("subgroupBroadcast(v, 4u)", |it| it.from(4)),
    ("subgroupShuffle(v, gl_SubgroupSize - 1u - gl_SubgroupInvocationID)", |it| it.from(it.size - 1 - it.index)),
    ("subgroupShuffleDown(v, 1u)", |it| it.from(it.index + 1)),
    ("subgroupShuffleUp(v, 1u)", |it| it.from(it.index.wrapping_sub(1))),
    ("subgroupShuffleXor(v, gl_SubgroupSize - 1u)", |it| it.from(it.index ^ (it.size - 1))),
];

fn storing_shader() -> Shader {
    let extensions = ["vote", "arithmetic", "ballot", "shuffle", "shuffle_relative"];
    let extensions = extensions.map(|name| format!("#extension GL_KHR_shader_subgroup_{name} : require\n")).concat();
    let stores = OPERATIONS.iter().enumerate().map(|(row, (code, _))| format!("results[{row}][i] = uint({code});\n"));
    shader(&format!(
        "{extensions}layout(local_size_x = {INVOCATIONS}) in;
        layout(binding = 0) buffer Values {{ uint values[]; }};
        layout(binding = 1) buffer Results {{ uint results[][{INVOCATIONS}]; }};
        void main() {{ uint i = gl_LocalInvocationIndex, v = values[i]; {} }}",
        stores.collect::<String>(),
    ))
}

#[test]
fn every_operation_agrees_with_its_reference_at_every_size() {
    let mut rng = fastrand::Rng::with_seed(3);
    // Odd, so that products do not wear down to zero.
    let values: Vec<u32> = (0..INVOCATIONS).map(|_| rng.u32(..) | 1).collect();
    let shader = storing_shader();
    for device in all_devices() {
        for &size in device.subgroup_sizes() {
            let job = at_size(&device, &shader, size).job().input("values", &values);
            let job = job.input("results", Input::zeros(OPERATIONS.len() as u64)).build().unwrap();
            job.run().unwrap();
            let size = size as usize;
            for ((code, reference), row) in OPERATIONS.iter().zip(read::<u32>(&job, "results").chunks(INVOCATIONS)) {
                for (invocation, &result) in row.iter().enumerate() {
                    let (subgroup, index) = (invocation / size, invocation % size);
                    let lane = Lane { index, size, subgroup, values: values.chunks(size).nth(subgroup).unwrap() };
                    let expected = reference(&lane).unwrap_or(result);
                    assert_eq!(
                        result,
                        expected,
                        "{code} in invocation {invocation} at size {size} on {}",
                        device.name()
                    );
                }
            }
        }
    }
}
