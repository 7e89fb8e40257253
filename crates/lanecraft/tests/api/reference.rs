//! The five reference shaders, unedited, against plain Rust.

use lanecraft::{Element, f16, json};

use crate::*;

fn open(name: &str, options: &CompileOptions) -> Option<Shader> {
    Some(Shader::open(lanecraft_testing::shared(&format!("seeds/{name}.comp"))?, options).unwrap())
}

#[test]
fn change_stride_copies_and_pads_each_record() {
    let Some(shader) = open("change_stride", &CompileOptions::default()) else { return };
    for device in all_devices() {
        let pipeline = device.pipeline(&shader, &PipelineOptions::default()).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let edges = [[1, 1, 0, 1, 1], [3, 4, 0, 0, 1], [3, 4, 0, 64, 1], [33, 36, 7, 5, 9], [6, 8, 1, 5000, 3]];
        let mut pick = |high| rng.usize(..high);
        let random = (0..40).map(|_| [1 + pick(20), pick(9), pick(70), pick(900), 1 + pick(6)]);
        for case in edges.into_iter().chain(random.map(|[from, more, a, b, c]| [from, from + more, a, b, c])) {
            let [from, to, offset, records, groups] = case;
            let source: Vec<u8> = (0..offset + records * from).map(|index| (index % 251 + 1) as u8).collect();
            let job = pipeline
                .job()
                .groups([groups as u32, 1, 1])
                .input("stride_arguments", json!([from, to, records * from, offset]))
                .input("in_data", &source)
                .input("1:2", &vec![0xaa_u8; records * to + 4])
                .build()
                .unwrap();
            job.run().unwrap();
            let padded = source[offset..].chunks(from).flat_map(|record| [record, &vec![0; to - from]].concat());
            let expected: Vec<u8> = padded.chain([0xaa; 4]).collect();
            assert!(read::<u8>(&job, "out_s") == expected, "{case:?} on {}", device.name());
        }
    }
}

#[test]
fn argmax_finds_the_extreme_along_the_axis() {
    let maximum = CompileOptions::default().define("FLOAT", "float");
    for (options, sign) in [(maximum.clone(), 1.0), (maximum.define("ARGMIN", "1"), -1.0)] {
        let Some(shader) = open("argmax", &options) else { return };
        assert!(shader.notes()[0].message.contains("#version"));
        for device in all_devices() {
            let pipeline = device.pipeline(&shader, &PipelineOptions::default()).unwrap();
            for case in
                [[1, 1, 1, 1], [1, 1000, 4, 256], [7, 21, 3, 1], [3, 5, 11, 16], [5, 300, 9, 32], [64, 17, 2, 4]]
            {
                let [inside, axis, outside, lanes] = case;
                let mut values: Vec<f32> = (0..inside * axis * outside).map(|index| index as f32 - 500.0).collect();
                fastrand::Rng::with_seed(2).shuffle(&mut values);
                let job = pipeline
                    .job()
                    .invocations([(inside * outside * lanes) as u32, 1, 1])
                    .input("uConst", json!({ "size": case }))
                    .input("uInput", &values)
                    .input("uOutput", Input::zeros((inside * outside) as u64))
                    .build()
                    .unwrap();
                job.run().unwrap();
                let extreme = |index: usize| {
                    let value =
                        |along: &usize| sign * values[(index / inside * axis + along) * inside + index % inside];
                    (0..axis).max_by(|a, b| value(a).total_cmp(&value(b))).unwrap() as i32
                };
                let expected: Vec<_> = (0..inside * outside).map(extreme).collect();
                assert_eq!(read::<i32>(&job, "uOutput"), expected, "{case:?} on {}", device.name());
            }
        }
    }
}

/// Runs a shader over `data[4]`, whose members are all four-vectors of different small numbers.
fn run_on_vectors(pipeline: &Pipeline, members: &[&str]) -> Job {
    let block = |buffer: usize| json!((0..4 * members.len()).map(|index| 30 * buffer + index).collect::<Vec<_>>());
    let job =
        (0..4).fold(pipeline.job(), |job, buffer| job.input(format!("data[{buffer}]"), block(buffer))).build().unwrap();
    job.run().unwrap();
    job
}

fn assert_diagonal<T: Element + PartialEq + std::fmt::Debug + From<u8>>(pipeline: &Pipeline, members: &[&str]) {
    let job = run_on_vectors(pipeline, members);
    for (buffer, (position, member)) in (0..4).flat_map(|buffer| (0..).zip(members).map(move |member| (buffer, member)))
    {
        let name = format!("data[{buffer}].{member}");
        let expected = [0, 1, 2, 3].map(|component| T::from(31 * component + 4 * position));
        assert_eq!(read::<T>(&job, &name), expected, "{name} at size {} on {pipeline:?}", pipeline.subgroup_size());
    }
}

const QUAD_MEMBERS: [&str; 7] = ["i8", "u8", "i16", "u16", "i64", "u64", "f16"];
const BALLOT_MEMBERS: [&str; 3] = ["f4", "i4", "u4"];

#[test]
fn quad_operations_on_extended_types_leave_the_diagonal() {
    let Some(shader) = open("quad_extended_types", &CompileOptions::default()) else { return };
    assert!(shader.notes()[0].message.contains("GL_EXT_shader_subgroup_extended_types_float16"));
    for device in host_devices() {
        for size in [4, 8, 16, 32, 64, 128] {
            assert_diagonal::<f16>(&at_size(&device, &shader, size), &QUAD_MEMBERS);
        }
    }
}

#[test]
fn arb_ballot_leaves_the_diagonal() {
    let Some(shader) = open("arb_ballot", &CompileOptions::default()) else { return };
    for device in host_devices() {
        for size in [4, 8, 16, 32] {
            assert_diagonal::<f32>(&at_size(&device, &shader, size), &BALLOT_MEMBERS);
        }
        // At 64 the lanes part ways, but each component still comes from the same component of some buffer.
        let values = read::<u32>(&run_on_vectors(&at_size(&device, &shader, 64), &BALLOT_MEMBERS), "data[1]");
        assert_eq!(values.iter().map(|value| value % 30).collect::<Vec<_>>(), (0..12).collect::<Vec<_>>());
    }
}

#[test]
fn the_shaders_that_race_finish_on_vulkan() {
    let Some(device) = require("lavapipe", Device::open(DeviceName::Vulkan(0))) else { return };
    for (name, members) in [("quad_extended_types", &QUAD_MEMBERS[..]), ("arb_ballot", &BALLOT_MEMBERS)] {
        let Some(shader) = open(name, &CompileOptions::default()) else { return };
        let job = run_on_vectors(&device.pipeline(&shader, &PipelineOptions::default()).unwrap(), members);
        assert_eq!(read::<f32>(&job, &format!("data[3].{}", members[0]))[0] % 30.0, 0.0);
    }
}

#[test]
fn subgroup_operations_runs_at_every_size() {
    let Some(shader) = open("subgroup_operations", &CompileOptions::default()) else { return };
    for device in all_devices() {
        for &size in device.subgroup_sizes() {
            let job = at_size(&device, &shader, size).job().groups([3, 2, 1]).build().unwrap();
            assert!(job.run().is_ok() && job.written().unwrap().is_empty(), "size {size} on {}", device.name());
        }
    }
}
