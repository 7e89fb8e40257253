//! Buffer device addresses, which AmberScript has no way to pass.

use lanecraft::{Binding, Buffer, Device, Dispatch, Pipeline, PipelineOptions, Shader, Source};

use crate::{all_devices, host_devices};

const HEADER: &str = "#version 460
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_buffer_reference_uvec2 : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
    layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };";

fn pipeline(device: &Device, glsl: &str, robust: bool) -> Pipeline {
    let shader =
        Shader::from_glsl(&Source::new("test.comp", format!("{HEADER}\n{glsl}")), &Default::default()).unwrap();
    device.pipeline(&shader, &PipelineOptions { robust, ..Default::default() }).unwrap()
}

fn addresses(buffers: &[&Buffer]) -> Vec<u8> {
    buffers.iter().flat_map(|buffer| buffer.address().unwrap().to_ne_bytes()).collect()
}

#[test]
fn lanes_walk_a_list_whose_nodes_lie_in_different_buffers() {
    let glsl = "layout(local_size_x = 13) in;
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; uint visits; };
        layout(push_constant) uniform Push { Node head; };
        layout(binding = 0) buffer Out { uint sums[]; };
        void main() {
            uint i = gl_LocalInvocationIndex, sum = 0, steps = 0;
            for (Node node = head; uint64_t(node) != 0 && steps++ < i % 7; node = node.next) {
                sum += node.value;
                atomicAdd(node.visits, 1);
            }
            sums[i] = sum;
        }";
    for device in all_devices() {
        let mut nodes: Vec<Buffer> = Vec::new();
        for value in [10_000, 1000, 100, 10, 1] {
            let next = nodes.first().map_or(0, |node| node.address().unwrap());
            nodes.insert(0, device.buffer_from(&[next, value]).unwrap());
        }
        let sums = device.buffer(13 * 4).unwrap();
        let (bindings, push_constants) = (&[Binding::new(0, 0, &sums)], &addresses(&[&nodes[0]]));
        pipeline(&device, glsl, false).dispatch(&Dispatch { bindings, push_constants, ..Default::default() }).unwrap();
        let expected = [0, 1, 11, 111, 1111, 11_111, 11_111].repeat(2);
        assert_eq!(sums.to_vec::<u32>().unwrap(), expected[..13], "{}", device.name());
        let visits: Vec<_> = nodes.iter().map(|node| node.to_vec::<u32>().unwrap()[3]).collect();
        assert_eq!(visits, [11, 9, 7, 5, 3], "{}", device.name());
    }
}

#[test]
fn addresses_survive_arithmetic_casts_and_selection() {
    let glsl = "layout(local_size_x = 10) in;
        layout(buffer_reference, buffer_reference_align = 1) buffer Byte { uint8_t value; };
        layout(push_constant) uniform Push { Word even; uvec2 odd; Words results; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            Word last = (i % 2 == 0 ? even : Word(odd)) + 9;
            results.at[i] = (last - i).value;
            results.at[10 + i] = uint(Byte(uint64_t(even) + 4 * i + 1).value);
            Words(uvec2(results)).at[20 + i] = uint((last - i) - (last - 9));
        }";
    for device in all_devices() {
        let [even, odd] =
            [0x100u32, 0x10000].map(|step| device.buffer_from(&Vec::from_iter((0..10).map(|i| i * step))).unwrap());
        let results = device.buffer(30 * 4).unwrap();
        let push_constants = &addresses(&[&even, &odd, &results]);
        pipeline(&device, glsl, false).dispatch(&Dispatch { push_constants, ..Default::default() }).unwrap();
        let selected = (0..10).map(|i| (9 - i) * if i % 2 == 0 { 0x100 } else { 0x10000 });
        let expected: Vec<u32> = selected.chain(0..10).chain((0..10).rev()).collect();
        assert_eq!(results.to_vec::<u32>().unwrap(), expected, "{}", device.name());
    }
}

#[test]
fn on_the_cpu_a_stray_address_reaches_no_memory() {
    let glsl = "layout(push_constant) uniform Push { Words data; uint64_t target; uint index; };
        void main() {
            data.at[0] = Words(target).at[index] + 1;
            Words(target).at[index] = 5;
        }";
    let host_memory = Box::new(77u32);
    for device in host_devices() {
        let (data, neighbour) = (device.buffer(16).unwrap(), device.buffer_from(&[9u32; 4]).unwrap());
        let (start, _) = (data.address().unwrap(), neighbour.address().unwrap());
        let freed = device.buffer(16).unwrap().address().unwrap();
        let on_the_host = &raw const *host_memory as u64;
        let (checked, robust) = (pipeline(&device, glsl, false), pipeline(&device, glsl, true));
        for (target, index) in
            [(start, 4), (start, 1 << 30), (start - 4, 0), (0, 0), (!3, 1), (freed, 0), (on_the_host, 0)]
        {
            let words = [start, target, index];
            let dispatch = Dispatch { push_constants: bytemuck::cast_slice(&words), ..Default::default() };
            let case = format!("{target:#x}[{index}] on {}", device.name());
            let error = checked.dispatch(&dispatch).expect_err(&case);
            let fault = &error.fault().expect(&case).diagnostic;
            assert_eq!((fault.kind, fault.locations[0].line), (Some("out-of-bounds"), 9), "{case}");
            robust.dispatch(&dispatch).unwrap();
            assert_eq!(
                (data.to_vec().unwrap(), neighbour.to_vec().unwrap()),
                (vec![1u32, 0, 0, 0], vec![9u32; 4]),
                "{case}"
            );
        }
    }
    assert_eq!(*host_memory, 77);
}
