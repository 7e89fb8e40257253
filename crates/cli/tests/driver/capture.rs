//! `exec --capture`: each file replays alone.

use std::path::{Path, PathBuf};

use ash::vk::{self, DescriptorType as Type, Format};

use crate::check::{RACE, run_thrice};
use crate::gpu::{Gpu, spirv, with_arguments};
use crate::images::{bits, linear};
use crate::texture::Held::{Images, Texels};
use crate::texture::{Texture, flat, part};
use crate::{Finished, finish, lanecraft, run_case};

struct Captured {
    folder: tempfile::TempDir,
    finished: Finished,
}

fn capture(case: &str, options: &str, program: impl FnOnce(&Gpu)) -> Option<Captured> {
    let folder = tempfile::tempdir().unwrap();
    let finished = run_case(case, &format!("{options} --capture {}", folder.path().display()), program)?;
    Some(Captured { folder, finished })
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

fn overlapping_descriptors(gpu: &Gpu) {
    let (pipeline, buffer) =
        (gpu.kernel("a[ID + 4] = b[ID + 4] * p + b.length();"), gpu.buffer(&Vec::from_iter(0..16)));
    gpu.run(|cmd| {
        gpu.bind(cmd, pipeline, &[buffer.part(4, 8), buffer.part(8, 7)], 100);
        unsafe { gpu.cmd_dispatch(cmd, 2, 1, 1) };
    });
    assert_eq!(buffer.read()[7..11], [7, 1207, 1307, 10]);
}

fn subgroup_sums(gpu: &Gpu) {
    run_thrice(gpu, &with_arguments("layout(local_size_x = 64) in; void main() { a[ID] = subgroupAdd(a[ID]); }"));
}

fn images_of_each_kind(gpu: &Gpu) {
    const SHADER: &str = "
        layout(binding = 1) uniform sampler2D combined; layout(binding = 2) uniform texture2D halves;
        layout(binding = 3) uniform sampler sharp; layout(binding = 4) uniform samplerBuffer packed_ones;
        layout(binding = 5, rgba32f) uniform image2D target;
        void main() {
            imageStore(target, ivec2(0), textureLod(combined, vec2(1.1), 0));
            imageStore(target, ivec2(1, 0), textureLod(sampler2D(halves, sharp), vec2(-0.25), 0));
            result[0] = texelFetch(packed_ones, 1);
        }";
    let signed = Texture::new(gpu, flat(Format::R8G8B8A8_SNORM, 4, 2).mip_levels(2).array_layers(2));
    signed.write(1, &[1, 2, 0x8090_7f01, 0xf010_2030]);
    let halves = Texture::with(gpu, flat(Format::R16G16_SFLOAT, 2, 1), &[0, 0xb555_7c00]);
    let target = Texture::with(gpu, flat(Format::R32G32B32A32_SFLOAT, 3, 1), &bits([0.0, -0.0].repeat(6)));
    let combined = signed.view_with(|it| it.subresource_range(part([1, 1], [1, 1]))).sampler(gpu.sampler(linear()));
    let packed = gpu.texel_view(gpu.buffer(&[1, 0x9234_5678]).whole(), Format::A2B10G10R10_UNORM_PACK32);
    let held = [
        Images(Type::COMBINED_IMAGE_SAMPLER, &[combined]),
        Images(Type::SAMPLED_IMAGE, &[halves.view()]),
        Images(Type::SAMPLER, &[vk::DescriptorImageInfo::default().sampler(gpu.sampler(Default::default()))]),
        Texels(Type::UNIFORM_TEXEL_BUFFER, &[packed]),
        Images(Type::STORAGE_IMAGE, &[target.view()]),
    ];
    gpu.run_with(SHADER, &held, 1);
}

#[test]
fn a_capture_gives_the_same_results_alone() {
    type Program = fn(&Gpu);
    let cases: [(&str, Program); 4] = [
        ("--subgroup-size 4", crate::pipelines::run_with_every_constant),
        ("", overlapping_descriptors),
        ("--subgroup-size 16", images_of_each_kind),
        ("--subgroup-size 8", subgroup_sums),
    ];
    for (options, program) in cases {
        let Some(Captured { folder, finished }) = capture(options, options, program) else { continue };
        finished.expect(0, &["saved 1 dispatch in"]);
        let file = &files(folder.path())[0];
        let script = std::fs::read_to_string(file).unwrap();
        assert!(script.contains("EXPECT"), "{script}");
        let replayed = finish(lanecraft("test").arg(file)).expect(0, &[]);
        assert!(replayed.stdout.ends_with("1 passed, 0 failed, 0 skipped\n"), "{}", replayed.stdout);
    }
}

#[test]
fn the_user_may_choose_the_dispatches() {
    for (list, numbers) in [("all", "123"), ("2-", "23"), ("1,3,9", "13")] {
        let Some(captured) = capture(list, &format!("--dispatches {list}"), subgroup_sums) else { continue };
        let digit =
            |file: &PathBuf| file.file_name().unwrap().to_str().unwrap()["dispatch-00000".len()..][..1].to_owned();
        assert_eq!(files(captured.folder.path()).iter().map(digit).collect::<String>(), numbers);
    }
}

#[test]
fn a_captured_fault_is_found_again() {
    let program = |gpu: &Gpu| {
        subgroup_sums(gpu);
        run_thrice(gpu, &with_arguments(RACE));
    };
    let Some(Captured { folder, finished }) = capture("only", "--check", program) else { return };
    finished.expect(1, &["saved 1 dispatch in", "dispatch: 4"]);
    finish(lanecraft("check").args(files(folder.path()))).expect(1, &["error[data-race]", "tile["]);
}

#[test]
fn what_a_script_cannot_hold_is_said() {
    let shader = "layout(buffer_reference) buffer W { uint w; }; layout(binding = 0) buffer A { W to; };
        void main() { to.w = 1; }";
    let Some(captured) = capture("only", "", |gpu| run_thrice(gpu, &spirv(shader))) else { return };
    captured
        .finished
        .expect(0, &["dispatch 1 was not saved: AmberScript has no device addresses", "saved 0 dispatches"]);
}

#[test]
fn an_image_that_a_script_cannot_hold_is_said() {
    let program = |gpu: &Gpu| {
        let texture = Texture::new(gpu, flat(Format::R8_UNORM, 2, 2).mip_levels(2));
        let shader = "layout(binding = 1) uniform sampler2D s; void main() { result[0] = texelFetch(s, ivec2(0), 1); }";
        gpu.run_with(
            shader,
            &[Images(Type::COMBINED_IMAGE_SAMPLER, &[texture.view().sampler(gpu.sampler(linear()))])],
            1,
        );
    };
    capture("only", "", program).map(|it| it.finished.expect(0, &["AmberScript has no data for further mip levels"]));
}
