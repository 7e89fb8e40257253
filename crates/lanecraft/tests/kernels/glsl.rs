//! The kernels' GLSL, as a user's own engine would take it.

use lanecraft::kernels::SOURCES;
use lanecraft::{Binding, CompileOptions, Device, Dispatch, Pipeline, PipelineOptions, Shader, Source};

use crate::data::fractions;
use crate::{assert_same, devices};

fn compile(device: &Device, text: &str, constants: &[(&str, u32)], subgroup_size: u32) -> Pipeline {
    let virtual_files = SOURCES.iter().map(|&(path, text)| (path.to_owned(), Source::new(path, text))).collect();
    let options = CompileOptions { virtual_files, ..CompileOptions::default() };
    let shader = Shader::from_glsl(&Source::new("user.comp", text), &options).unwrap();
    let constants = shader.constants(constants.iter().copied()).unwrap();
    let options = PipelineOptions { constants, subgroup_size: Some(subgroup_size), ..PipelineOptions::default() };
    device.pipeline(&shader, &options).unwrap()
}

#[test]
fn the_manuals_shader_includes_the_primitives() {
    let manual = include_str!("../../../../docs/kernels.md");
    let text = manual.split_once("```glsl\n").unwrap().1.split_once("```").unwrap().0;
    let mut scores = [0.5f32; 256];
    (scores[77], scores[200]) = (2.0, 2.0);
    for device in devices() {
        for &size in device.subgroup_sizes() {
            let pipeline = compile(&device, text, &[], size);
            let job = pipeline.job().input("scores", &scores).input("winner", &[0]).build().unwrap();
            job.run().unwrap();
            assert_eq!(job.output("winner").unwrap().to_vec::<u32>().unwrap(), [77]);
        }
    }
}

/// Vulkan may never run the workgroups that a scan looks back at. Here the ticket counter skips them.
#[test]
fn a_scan_whose_earlier_tiles_never_run_gives_the_same_bits() {
    const TILE: usize = 32;
    const TILES: usize = 100;
    let text = SOURCES.iter().find(|(path, _)| *path == "scan.comp").unwrap().1;
    for device in devices() {
        let constants = [("WORKGROUP_SIZE", TILE as u32), ("VECTOR", 1), ("ROUNDS", 1), ("TICKETS", 1)];
        let pipeline = compile(&device, text, &constants, device.subgroup_size());
        let scan_from = |first: usize| {
            let buffers = [
                device.buffer_from(&fractions(TILE * TILES)),
                device.buffer((4 * TILE * TILES) as u64),
                device.buffer(4096),
                device.buffer(4 * TILES as u64),
                device.buffer_from(&[first as u32]),
            ]
            .map(Result::unwrap);
            let dispatch = Dispatch {
                groups: [(TILES - first) as u32, 1, 1],
                bindings: &Vec::from_iter((0..).zip(&buffers).map(|(place, buffer)| Binding::new(0, place, buffer))),
                push_constants: bytemuck::cast_slice(&[(TILE * TILES) as u32, 0, TILES as u32]),
                timeout: None,
            };
            pipeline.dispatch(&dispatch).unwrap();
            buffers[1].to_vec::<u32>().unwrap().split_off(first * TILE)
        };
        let in_order = scan_from(0);
        for first in [1, 31, 32, 97] {
            assert_same(&scan_from(first), &in_order[first * TILE..]);
        }
    }
}
