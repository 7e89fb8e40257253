//! Jobs: constants, shared buffers, addresses and timing.

use std::time::Duration;

use lanecraft::BenchOptions;

use crate::*;

const DOUBLE: &str = "layout(local_size_x = 4, local_size_y = 2) in;
    layout(binding = 0) readonly buffer From { int from[]; };
    layout(binding = 1) writeonly buffer To { int to[]; };
    void main() { uint i = gl_LocalInvocationIndex; if (i < to.length()) to[i] = 2 * from[i]; }";

#[test]
fn one_jobs_output_is_the_next_ones_input_without_leaving_the_device() {
    for device in all_devices() {
        let pipeline = compile(&device, DOUBLE);
        let first = job(&pipeline, &["from=[1,2,3]", "to=zeros:3"]).unwrap();
        let middle = first.output("to").unwrap();
        let second = pipeline.job().input("from", middle.buffer()).input("to", Input::zeros(3)).build().unwrap();
        first.run().and_then(|_| second.run()).unwrap();
        assert_eq!(read::<i32>(&second, "to"), [4, 8, 12]);
        assert_eq!(second.written().unwrap().iter().map(|output| output.name()).collect::<Vec<_>>(), ["to"]);
    }
}

#[test]
fn every_timed_run_starts_from_the_same_buffers() {
    for device in all_devices() {
        let in_place = job(&compile(&device, DOUBLE), &["to=@from", "from=[1,2,3]"]).unwrap();
        let timings = in_place.bench(&BenchOptions { min_runs: 3, max_runs: 9, budget: Duration::ZERO }).unwrap();
        assert!(timings.runs().len() == 3 && timings.min() <= timings.median() && timings.median() <= timings.max());
        assert_eq!(read::<i32>(&in_place, "from"), [2, 4, 6]);
        in_place.run().unwrap();
        assert_eq!(read::<i32>(&in_place, "to"), [4, 8, 12]);
    }
}

#[test]
fn invocations_round_up_to_whole_workgroups() {
    let builder = compile(&Device::interpreter(), DOUBLE).job().input("from", &[1]).input("to", &[1]);
    assert_eq!(builder.clone().invocations([9, 4, 3]).build().unwrap().groups(), [3, 2, 3]);
    assert_eq!(builder.invocations([u32::MAX, 0, 1]).build().unwrap().groups(), [1 << 30, 0, 1]);
}

#[test]
fn constants_go_by_name_or_id_and_can_size_things() {
    let shader = shader(
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const float SCALE = 1;
        layout(constant_id = 2) const bool NEGATE = false;
        layout(constant_id = 7) const int COUNT = 1;
        layout(binding = 0) buffer B { float values[COUNT]; };
        void main() { values[gl_LocalInvocationIndex] *= NEGATE ? -SCALE : SCALE; }",
    );
    let constants = shader.constants([("0", "2"), ("SCALE", "0.5"), ("NEGATE", "true"), ("7", "0x3")]).unwrap();
    for device in all_devices() {
        let options = PipelineOptions { constants: constants.clone(), ..PipelineOptions::default() };
        let job = job(&device.pipeline(&shader, &options).unwrap(), &["B=[2,4,6]"]).unwrap();
        job.run().unwrap();
        assert_eq!(read::<f32>(&job, "B"), [-1.0, -2.0, 6.0], "{}", device.name());
    }
    assert_fails(shader.constants([("SIZE", 1)]), &["`SIZE`", "SCALE (id 1)", "id 0"]);
    assert_fails(shader.constants([("COUNT", 1.5)]), &["`COUNT`", "1.5", "int"]);
    assert_fails(shader.constants([("NEGATE", 2)]), &["bool"]);
    assert_fails(shader.constants([("SCALE", "1e999")]), &["a number"]);
}

#[test]
fn a_file_has_one_address_in_any_of_the_three_types_that_hold_one() {
    let body = "layout(buffer_reference, std430) buffer Words { uint words[]; };
        layout(push_constant) uniform Arguments { Words typed; uint64_t wide; uvec2 pair; Words other; uint narrow; };
        void main() { typed.words[0] += other.words[0]; Words(wide).words[1] += 20; Words(pair).words[2] += 30; }";
    let folder = tempfile::tempdir().unwrap();
    let [changed, kept] = [("changed.bin", &[1_u32, 2, 3][..]), ("kept.bin", &[10])].map(|(name, words)| {
        std::fs::write(folder.path().join(name), bytemuck::cast_slice(words)).unwrap();
        format!("&{}", folder.path().join(name).display())
    });
    for device in all_devices() {
        let pipeline = compile(&device, body);
        let with = |narrow| {
            pipeline.job().input("Arguments", lanecraft::json!([changed, changed, changed, kept, narrow])).build()
        };
        let job = with("0").unwrap();
        job.run().unwrap();
        let written = job.written().unwrap();
        assert_eq!(written.iter().map(|output| output.name()).collect::<Vec<_>>(), [&changed]);
        assert_eq!(written[0].buffer().to_vec::<u32>().unwrap(), [11, 22, 33], "{}", device.name());
        assert_fails(with(&kept), &["narrow", "an address"]);
        assert_fails(with("&absent.bin"), &["cannot read absent.bin"]);
    }
}
