//! The lower layer: buffers by set and binding, push constants as bytes.

use std::time::Duration;

use lanecraft::{Binding, Dispatch, Error};

use crate::*;

const ADD: &str = "layout(push_constant) uniform Arguments { uint amount; };
    layout(set = 1, binding = 2) buffer Parts { uint values[]; } parts[2];
    void main() {
        parts[1].values[gl_GlobalInvocationID.x] = parts[0].values[gl_GlobalInvocationID.x] + amount;
    }";

#[test]
fn slices_of_one_buffer_fill_an_array_of_descriptors_and_stay_between_dispatches() {
    for device in all_devices() {
        let (pipeline, buffer) = (compile(&device, ADD), device.buffer(512).unwrap());
        buffer.write(0, bytemuck::cast_slice(&[1_u32, 2])).unwrap();
        let (low, high) = (buffer.slice(0..8).unwrap(), buffer.slice(256..264).unwrap());
        for (views, amount) in [(vec![low.clone(), high.clone()], 10_u32), (vec![high, low], 100)] {
            let (bindings, push_constants) = (&[Binding { set: 1, binding: 2, views }], &amount.to_le_bytes());
            pipeline.dispatch(&Dispatch { groups: [2, 1, 1], bindings, push_constants, timeout: None }).unwrap();
        }
        let words = buffer.to_vec::<u32>().unwrap();
        assert_eq!([&words[..3], &words[64..67]], [[111, 112, 0], [11, 12, 0]], "{}", device.name());
    }
}

#[test]
fn bad_arguments_are_errors_and_not_faults() {
    for device in all_devices() {
        let (pipeline, buffer) = (compile(&device, ADD), device.buffer(8).unwrap());
        let foreign = Device::interpreter().buffer(8).unwrap();
        let dispatch = |views: &[&lanecraft::Buffer], push_constants: &[u8]| {
            let bindings = &[Binding { set: 1, binding: 2, views: views.iter().map(|it| it.view()).collect() }];
            pipeline.dispatch(&Dispatch { bindings, push_constants, ..Dispatch::default() })
        };
        assert!(dispatch(&[&buffer, &buffer], &[0; 4]).is_ok());
        assert!(matches!(dispatch(&[&buffer, &foreign], &[0; 4]), Err(Error::OtherDevice)));
        for refused in
            [dispatch(&[&buffer, &buffer], &[0; 3]), dispatch(&[], &[0; 4]), pipeline.dispatch(&Dispatch::default())]
        {
            assert!(refused.unwrap_err().fault().is_none(), "{}", device.name());
        }
        assert_fails(buffer.slice(4..9), &["4..9", "8 bytes"]);
        assert_fails(buffer.write(u64::MAX, &[0]), &["8 bytes"]);
        assert_fails(buffer.to_vec::<[u8; 3]>(), &["3-byte"]);
        assert!(device.buffer(u64::MAX).is_err());
        let options = PipelineOptions { subgroup_size: Some(3), ..PipelineOptions::default() };
        assert!(device.pipeline(&shader(ADD), &options).unwrap_err().is_unsupported());
    }
}

#[test]
fn host_buffers_start_on_a_cache_line() {
    for size in [0, 1, 100, 1 << 20] {
        let buffer = Device::interpreter().buffer(size).unwrap();
        assert_eq!(buffer.with_bytes(|bytes| (bytes.as_ptr().addr() % 64, bytes.len() as u64)).unwrap(), (0, size));
    }
}

#[test]
fn an_address_lasts_as_long_as_its_buffer() {
    let body = "layout(buffer_reference, std430) buffer Counter { uint count; };
        layout(push_constant) uniform Arguments { Counter counter; };
        void main() { counter.count += 1; }";
    for device in all_devices() {
        let pipeline = compile(&device, body);
        let increment = |address: u64| {
            pipeline.dispatch(&Dispatch { push_constants: &address.to_le_bytes(), ..Dispatch::default() })
        };
        let [first, second] = [5_u32, 7].map(|count| device.buffer_from(&[count]).unwrap());
        let [first_address, second_address] = [&first, &second].map(|buffer| buffer.address().unwrap());
        increment(first_address).and(increment(second_address)).unwrap();
        assert_eq!(first.to_vec::<u32>().unwrap(), [6]);
        drop(first);
        increment(second_address).unwrap();
        assert_eq!(second.to_vec::<u32>().unwrap(), [9]);
        if device.vulkan_info().is_none() {
            assert!(increment(first_address).unwrap_err().fault().is_some());
        }
    }
}

#[test]
fn threads_may_bind_the_same_buffers_in_any_order() {
    for device in all_devices() {
        let pipeline = compile(&device, ADD);
        let buffers = [(); 2].map(|()| device.buffer(4).unwrap());
        std::thread::scope(|scope| {
            for order in [[0, 1], [1, 0], [0, 0]] {
                let bindings = [Binding { set: 1, binding: 2, views: order.map(|index| buffers[index].view()).into() }];
                let (pipeline, push_constants) = (&pipeline, &[1, 0, 0, 0]);
                let dispatch = move |_| {
                    pipeline.dispatch(&Dispatch { bindings: &bindings, push_constants, ..Dispatch::default() }).is_ok()
                };
                scope.spawn(move || assert!((0..200).all(dispatch)));
            }
        });
        assert!(buffers.iter().all(|buffer| (1..=600).contains(&buffer.to_vec::<u32>().unwrap()[0])));
    }
}

#[test]
fn a_fault_has_its_line_and_what_was_printed_before_it() {
    let body = r#"layout(binding = 0) buffer B { uint values[]; };
        void main() {
            debugPrintfEXT("length %d", values.length());
            values[0] = values[2] + 1;
        }"#;
    for device in host_devices() {
        let error = job(&compile(&device, body), &["B=[7,8]"]).unwrap().run().unwrap_err();
        let fault = error.fault().unwrap();
        let location = &fault.diagnostic.locations[0];
        assert_eq!((fault.diagnostic.kind, location.line), (Some("out-of-bounds"), 9));
        assert_eq!(location.text.as_deref().unwrap().trim(), "values[0] = values[2] + 1;");
        assert_eq!(fault.messages.iter().map(ToString::to_string).collect::<Vec<_>>(), ["[invocation 0,0,0] length 2"]);

        let robust = PipelineOptions { robust: true, ..PipelineOptions::default() };
        let job = job(&device.pipeline(&shader(body), &robust).unwrap(), &["B=[7,8]"]).unwrap();
        job.run().unwrap();
        assert_eq!(read::<u32>(&job, "B"), [1, 8]);
    }
}

#[test]
fn the_cpu_goes_on_after_a_timeout() {
    let body = "layout(binding = 0) buffer B { uint spin; uint turns; };\nvoid main() { while (spin != 0) turns++; }";
    for device in host_devices() {
        let pipeline = compile(&device, body);
        let spinning = pipeline.job().input("B", &[1, 0]).timeout(Duration::from_millis(20)).build().unwrap();
        let error = spinning.run().unwrap_err();
        let diagnostic = &error.fault().unwrap().diagnostic;
        assert_eq!((diagnostic.kind, diagnostic.locations[0].line), (Some("timeout"), 7));
        assert!(job(&pipeline, &["B=zeros"]).unwrap().run().is_ok());
    }
}
