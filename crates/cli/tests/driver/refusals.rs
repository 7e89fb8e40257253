//! What the driver cannot do gives the right code, and one line that says why.

use ash::prelude::VkResult;
use ash::vk::{self, Result as Code};

use crate::gpu::{Gpu, spirv, with_arguments};
use crate::run_case;
use crate::texture::{Texture, flat, part};

type Attempt = fn(&Gpu) -> VkResult<()>;

fn device(gpu: &Gpu, family: u32, info: vk::DeviceCreateInfo<'_>) -> VkResult<()> {
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    unsafe { gpu.instance.create_device(gpu.physical, &info.queue_create_infos(&queues), None) }.map(drop)
}

fn pipeline(gpu: &Gpu, code: &[u32]) -> VkResult<()> {
    gpu.try_pipeline(code, vk::PipelineCache::null(), Default::default()).map(drop)
}

fn record(gpu: &Gpu, commands: impl FnOnce(vk::CommandBuffer)) -> VkResult<()> {
    gpu.try_record(gpu.pool, vk::CommandBufferLevel::PRIMARY, commands).map(drop)
}

fn image(gpu: &Gpu, format: vk::Format, side: u32) -> VkResult<()> {
    unsafe { gpu.create_image(&flat(format, side, side), None) }.map(drop)
}

const LACKING: Code = Code::ERROR_FEATURE_NOT_PRESENT;
const FULL: Code = Code::ERROR_OUT_OF_DEVICE_MEMORY;

const CASES: &[(&str, Code, Attempt)] = &[
    ("vkCreateDevice: the features geometry_shader", LACKING, |gpu| {
        let features = vk::PhysicalDeviceFeatures::default().geometry_shader(true).shader_int64(true);
        device(gpu, 0, vk::DeviceCreateInfo::default().enabled_features(&features))
    }),
    ("vkCreateDevice: the features dynamic_rendering", LACKING, |gpu| {
        let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
        device(gpu, 0, vk::DeviceCreateInfo::default().push_next(&mut features))
    }),
    ("there is one family", Code::ERROR_INITIALIZATION_FAILED, |gpu| device(gpu, 1, Default::default())),
    ("graphics pipelines are not supported", LACKING, |gpu| {
        let made = unsafe { gpu.create_graphics_pipelines(vk::PipelineCache::null(), &[Default::default()], None) };
        made.map(drop).map_err(|(_, code)| code)
    }),
    ("render passes", LACKING, |gpu| unsafe { gpu.create_render_pass(&Default::default(), None) }.map(drop)),
    ("vkCmdDraw: draws", LACKING, |gpu| record(gpu, |cmd| unsafe { gpu.cmd_draw(cmd, 3, 1, 0, 0) })),
    ("OCCLUSION queries", LACKING, |gpu| {
        unsafe { gpu.create_query_pool(&vk::QueryPoolCreateInfo::default().query_count(1), None) }.map(drop)
    }),
    ("sparse buffers", LACKING, |gpu| {
        let info = vk::BufferCreateInfo::default().size(64).flags(vk::BufferCreateFlags::SPARSE_BINDING);
        unsafe { gpu.create_buffer(&info, None) }.map(drop)
    }),
    ("images of D32_SFLOAT", Code::ERROR_FORMAT_NOT_SUPPORTED, |gpu| image(gpu, vk::Format::D32_SFLOAT, 4)),
    ("images of BC7_UNORM_BLOCK", Code::ERROR_FORMAT_NOT_SUPPORTED, |gpu| image(gpu, vk::Format::BC7_UNORM_BLOCK, 4)),
    ("multisampled images", Code::ERROR_FORMAT_NOT_SUPPORTED, |gpu| {
        unsafe { gpu.create_image(&flat(vk::Format::R8_UNORM, 4, 4).samples(vk::SampleCountFlags::TYPE_4), None) }
            .map(drop)
    }),
    ("the image has no layer 1", Code::ERROR_UNKNOWN, |gpu| {
        let texture = Texture::new(gpu, flat(vk::Format::R8_UNORM, 4, 4));
        record(gpu, |cmd| texture.clear(cmd, [0; 4], part([0, 1], [0, 2])))
    }),
    ("test.comp:8", LACKING, |gpu| {
        let shader =
            "layout(binding = 0, r32f) uniform image2DMS i;\nvoid main() { imageStore(i, ivec2(0), 0, vec4(1)); }";
        pipeline(gpu, &spirv(shader))
    }),
    ("vkAllocateMemory", FULL, |gpu| gpu.allocate(1 << 60).map(drop)),
    ("do not fit in a heap", FULL, |gpu| {
        let heap = unsafe { gpu.instance.get_physical_device_memory_properties(gpu.physical) }.memory_heaps[0].size;
        let share = heap * 2 / 5;
        unsafe { gpu.free_memory(gpu.allocate(share).unwrap(), None) };
        [(); 2].into_iter().for_each(|()| _ = gpu.allocate(share).unwrap());
        gpu.allocate(share).map(drop)
    }),
    ("a buffer of 4294967296 bytes", FULL, |gpu| {
        unsafe { gpu.create_buffer(&vk::BufferCreateInfo::default().size(1 << 32), None) }.map(drop)
    }),
    ("an image of 2147483648 bytes", FULL, |gpu| image(gpu, vk::Format::R16G16B16A16_SFLOAT, 16384)),
    ("vkAllocateDescriptorSets", Code::ERROR_OUT_OF_HOST_MEMORY, |gpu| {
        let layout = gpu.set_layout(&[(crate::gpu::STORAGE, u32::MAX); 4096], Default::default());
        gpu.set(gpu.descriptor_pool(1), layout).map(drop)
    }),
    ("vkCreateComputePipelines: shader", Code::ERROR_UNKNOWN, |gpu| pipeline(gpu, &[1, 2, 3, 4, 5, 6])),
    ("no pipeline is bound", Code::ERROR_UNKNOWN, |gpu| record(gpu, |cmd| unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) })),
    ("are not within 4", Code::ERROR_UNKNOWN, |gpu| {
        record(gpu, |cmd| unsafe { gpu.cmd_fill_buffer(cmd, gpu.buffer(&[0]).raw, 0, 8, 0) })
    }),
];

#[test]
fn each_refusal_has_its_code_and_its_line() {
    let program = |gpu: &Gpu| {
        for (words, code, attempt) in CASES {
            assert_eq!(attempt(gpu), Err(*code), "{words}");
        }
        let buffer = gpu.buffer(&[0]);
        gpu.run(|cmd| gpu.dispatch(cmd, gpu.kernel("a[0] = 1;"), &[&buffer], 0, 1));
        assert_eq!(buffer.read(), [1], "the device still works");
    };
    let Some(finished) = run_case("all", "", program) else { return };
    let stderr = finished.expect(0, &[]).stderr;
    assert_eq!(stderr.lines().count(), CASES.len(), "{stderr}");
    for (line, (words, ..)) in stderr.lines().zip(CASES) {
        assert!(line.starts_with("lanecraft: vk") && line.contains(words), "{words:?} is not in {line:?}");
    }
}

#[test]
fn damaged_spirv_is_an_error_and_no_panic() {
    let program = |gpu: &Gpu| {
        let code = with_arguments("void main() { for (uint i = 0; i < p; i++) a[i] = b[i] * 2; }");
        let cut = (1..code.len()).step_by(5).filter(|&length| pipeline(gpu, &code[..length]).is_ok());
        assert_eq!(cut.count(), 0);
        let spoiled = |index| [&code[..index], &[0x7fff_ffff], &code[index + 1..]].concat();
        assert!((code.len() - 100..code.len()).filter(|&index| pipeline(gpu, &spoiled(index)).is_err()).count() > 50);
    };
    let Some(finished) = run_case("all", "", program) else { return };
    let stderr = finished.expect(0, &[]).stderr;
    assert!(stderr.lines().all(|line| line.starts_with("lanecraft: vkCreateComputePipelines: shader ")), "{stderr}");
}

#[test]
fn a_dispatch_that_cannot_run_loses_the_device() {
    let program = |gpu: &Gpu| unsafe {
        let cmd = gpu.record(|cmd| {
            gpu.cmd_bind_pipeline(cmd, crate::gpu::COMPUTE, gpu.kernel("a[0] = 1;"));
            gpu.cmd_dispatch(cmd, 1, 1, 1);
        });
        let lost = Err(Code::ERROR_DEVICE_LOST);
        assert_eq!(gpu.wait(gpu.submit(0, &[], cmd, &[]), u64::MAX), lost);
        assert_eq!([gpu.device_wait_idle(), gpu.queue_submit(gpu.queues[1], &[], vk::Fence::null())], [lost; 2]);
    };
    run_case("only", "", program).map(|finished| finished.expect(0, &["the shader uses set 0, but none is bound"]));
}
