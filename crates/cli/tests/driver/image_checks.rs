//! `exec --check` on images.

use Step::*;
use ash::vk::{self, AccessFlags2 as Access, DescriptorType as Type, PipelineStageFlags2 as Stage};

use crate::gpu::Gpu;
use crate::images::boxes;
use crate::run_case;
use crate::texture::Held::Images;
use crate::texture::{GENERAL, Texture, flat, part};

/// All work on one 4 by 4 image of two levels and two layers. A number is a level, of which they use the first layer.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// A statement that has the first level as `i`.
    Shader(&'static str),
    Sample(u32),
    Clear(u32),
    /// From the first level to the second.
    Blit,
    /// For a level and a layer, from all writes to this kind of read.
    Barrier(u32, u32, Access),
}

const STORE: Step = Shader("imageStore(i, ivec2(0), vec4(1));");
const SAMPLED: Access = Access::SHADER_SAMPLED_READ;

const FAULTY: &[(&[Step], &[&str])] = &[
    (&[STORE, Sample(0)], &["missing pipeline barrier", "this writes `i`", "this reads `s`"]),
    (&[STORE, Barrier(1, 0, SAMPLED), Sample(0)], &["missing pipeline barrier"]),
    (&[STORE, Barrier(0, 1, SAMPLED), Sample(0)], &["missing pipeline barrier"]),
    (&[STORE, Barrier(0, 0, SAMPLED), Blit], &["a blit reads bytes that a dispatch"]),
    (&[Blit, Sample(1)], &["that a blit wrote"]),
    (&[Sample(1), Clear(1)], &["vkCmdClearColorImage writes"]),
    (&[Shader("imageStore(i, ivec2(4, 1), vec4(1));")], &["error[out-of-bounds]", "(4, 1)", "4 × 4"]),
    (&[Shader("imageStore(i, ivec2(2, 1), vec4(ID));")], &["error[data-race]"]),
    (&[Shader("result[ID] = imageLoad(wrong, ivec2(0));")], &["`rgba8`", "R32_SFLOAT"]),
];

const SOUND: &[&[Step]] = &[
    &[STORE, Barrier(0, 0, SAMPLED), Sample(0)],
    &[STORE, Sample(1)],
    &[Clear(0), Barrier(0, 0, Access::TRANSFER_READ), Blit, Barrier(1, 0, SAMPLED), Sample(1)],
    &[Sample(0), Blit],
];

fn run(gpu: &Gpu, steps: &[Step]) {
    let texture = Texture::new(gpu, flat(vk::Format::R32_SFLOAT, 4, 4).mip_levels(2).array_layers(2));
    let view = |level| texture.view_with(|it| it.subresource_range(part([level, 1], [0, 1])));
    let record = |cmd, step| match step {
        Shader(statement) => {
            let shader = format!(
                "layout(binding = 1, r32f) uniform image2D i; layout(binding = 2, rgba8) uniform image2D wrong;
                 layout(local_size_x = {}) in; void main() {{ {statement} }}",
                if statement.contains("ID") { 2 } else { 1 }
            );
            gpu.record_with(cmd, &shader, &[Images(Type::STORAGE_IMAGE, &[view(0)]); 2], 2);
        }
        Sample(level) => {
            let shader =
                "layout(binding = 1) uniform sampler2D s; void main() { result[0] = textureLod(s, vec2(0), 0); }";
            let combined = [view(level).sampler(gpu.sampler(Default::default()))];
            gpu.record_with(cmd, shader, &[Images(Type::COMBINED_IMAGE_SAMPLER, &combined)], 1);
        }
        Clear(level) => texture.clear(cmd, [0; 4], part([level, 1], [0, 1])),
        Blit => {
            let region = boxes([0, 1].map(|level| texture.level(level).layer_count(1)), [[0, 0, 4, 4], [0, 0, 2, 2]]);
            unsafe {
                gpu.cmd_blit_image(cmd, texture.raw, GENERAL, texture.raw, GENERAL, &[region], vk::Filter::LINEAR)
            };
        }
        Barrier(level, layer, access) => {
            let barrier = vk::ImageMemoryBarrier2::default().image(texture.raw).old_layout(GENERAL).new_layout(GENERAL);
            let barrier = barrier.src_stage_mask(Stage::ALL_COMMANDS).src_access_mask(Access::MEMORY_WRITE);
            let barrier = barrier.dst_stage_mask(Stage::ALL_COMMANDS).dst_access_mask(access);
            let barriers = [barrier.subresource_range(part([level, 1], [layer, 1]))];
            unsafe { gpu.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().image_memory_barriers(&barriers)) };
        }
    };
    gpu.run(|cmd| steps.iter().for_each(|&step| record(cmd, step)));
}

#[test]
fn a_fault_is_one_error() {
    for (steps, words) in FAULTY {
        let Some(finished) = run_case(&format!("{steps:?}"), "--check", |gpu| run(gpu, steps)) else { continue };
        finished.expect(1, words).expect(1, &["1 error, 0 notes"]);
    }
}

#[test]
fn accesses_that_are_ordered_or_apart_give_no_finding() {
    for steps in SOUND {
        run_case(&format!("{steps:?}"), "--check", |gpu| run(gpu, steps)).map(|it| it.expect(0, &["no findings"]));
    }
}
