//! What a command buffer can hold.

use ash::vk;

use crate::gpu::Gpu;
use crate::on_driver;

#[test]
fn dispatches_may_be_indirect_based_or_empty() {
    on_driver(|gpu| unsafe {
        let mark = gpu.kernel("uvec3 id = gl_WorkGroupID; a[id.x + 2 * id.y + 4 * id.z] = p + gl_NumWorkGroups.y;");
        let based = vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::DISPATCH_BASE);
        let code =
            crate::gpu::with_arguments("void main() { a[ID + 2 * gl_WorkGroupID.y + 4 * gl_WorkGroupID.z] = p; }");
        let (based, count) = (gpu.pipeline(&code, based), gpu.kernel("a[2] = 2;"));
        let (marks, counts) = (gpu.buffer(&[0; 8]), gpu.buffer(&[9, 1, 0, 1]));
        gpu.run(|cmd| {
            gpu.dispatch(cmd, count, &[&counts], 0, 1);
            gpu.barrier(cmd);
            gpu.bind(cmd, mark, &[marks.whole()], 10);
            gpu.cmd_dispatch_indirect(cmd, counts.raw, 4);
            gpu.cmd_dispatch(cmd, 2, 0, 2);
            gpu.bind(cmd, based, &[marks.whole()], 20);
            gpu.cmd_dispatch_base(cmd, 1, 0, 1, 1, 2, 1);
        });
        assert_eq!(marks.read(), [12, 0, 12, 0, 0, 20, 0, 20]);
    });
}

#[test]
fn secondary_buffers_run_in_place_and_any_number_of_times() {
    on_driver(|gpu| unsafe {
        let (append, number) = (gpu.kernel("a[0] = a[0] * 10 + p;"), gpu.buffer(&[0]));
        let digit = |cmd, digit| {
            gpu.dispatch(cmd, append, &[&number], digit, 1);
            gpu.barrier(cmd);
        };
        let secondary = |value| gpu.try_record(gpu.pool, vk::CommandBufferLevel::SECONDARY, |cmd| digit(cmd, value));
        let [two, three] = [2, 3].map(|value| secondary(value).unwrap());
        let primary = gpu.record(|cmd| {
            digit(cmd, 1);
            gpu.cmd_execute_commands(cmd, &[two, three, two]);
        });
        gpu.queue_submit(gpu.queues[0], &[vk::SubmitInfo::default().command_buffers(&[primary; 2])], vk::Fence::null())
            .unwrap();
        gpu.queue_wait_idle(gpu.queues[0]).unwrap();
        assert_eq!(number.read(), [12_321_232]);

        gpu.reset_command_pool(gpu.pool, Default::default()).unwrap();
        gpu.begin_command_buffer(primary, &Default::default()).unwrap();
        digit(primary, 4);
        gpu.end_command_buffer(primary).unwrap();
        gpu.wait(gpu.submit(0, &[], primary, &[]), u64::MAX).unwrap();
        assert_eq!(number.read(), [123_212_324]);
    });
}

#[test]
fn buffers_are_copied_filled_and_updated() {
    on_driver(|gpu| unsafe {
        let (from, to) = (gpu.buffer(&[0x4433_2211, 2, 3]), gpu.buffer(&[0; 10]));
        let region = |src_offset, dst_offset, size| vk::BufferCopy { src_offset, dst_offset, size };
        gpu.run(|cmd| {
            gpu.cmd_copy_buffer(cmd, from.raw, to.raw, &[region(1, 0, 2), region(4, 4, 8)]);
            let regions = [vk::BufferCopy2::default().src_offset(8).dst_offset(12).size(4)];
            gpu.cmd_copy_buffer2(
                cmd,
                &vk::CopyBufferInfo2::default().src_buffer(from.raw).dst_buffer(to.raw).regions(&regions),
            );
            gpu.cmd_fill_buffer(cmd, to.raw, 16, 4, 7);
            let mut words = [5u32, 6];
            gpu.cmd_update_buffer(cmd, to.raw, 20, bytemuck::cast_slice(&words));
            std::hint::black_box(&mut words).fill(0);
            gpu.cmd_fill_buffer(cmd, to.raw, 32, vk::WHOLE_SIZE, 8);
        });
        assert_eq!(to.read(), [0x3322, 2, 3, 3, 7, 5, 6, 0, 8, 8]);
    });
}

/// An image of two levels, of which the second is 3 by 2 by 2: in slices, or else in layers.
fn image(gpu: &Gpu, format: vk::Format, image_type: vk::ImageType) -> vk::Image {
    let (depth, layers) = if image_type == vk::ImageType::TYPE_3D { (4, 1) } else { (1, 2) };
    let info = vk::ImageCreateInfo::default().image_type(image_type).format(format).mip_levels(2).array_layers(layers);
    let info = info.extent(vk::Extent3D { width: 6, height: 4, depth }).samples(vk::SampleCountFlags::TYPE_1);
    let info = info.usage(vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
    unsafe {
        let image = gpu.create_image(&info, None).unwrap();
        gpu.bind_image_memory(image, gpu.allocate(gpu.get_image_memory_requirements(image).size).unwrap(), 0).unwrap();
        image
    }
}

#[test]
fn texels_are_copied_between_buffers_layers_and_slices() {
    on_driver(|gpu| unsafe {
        let layered = image(gpu, vk::Format::R8G8B8A8_UNORM, vk::ImageType::TYPE_2D);
        let volume = image(gpu, vk::Format::R32_SFLOAT, vk::ImageType::TYPE_3D);
        let (from, to) = (gpu.buffer(&Vec::from_iter(0..40)), gpu.buffer(&[0; 5]));
        let (general, colour) = (vk::ImageLayout::GENERAL, vk::ImageAspectFlags::COLOR);
        let level = |layers| vk::ImageSubresourceLayers::default().aspect_mask(colour).mip_level(1).layer_count(layers);
        let extent = |width, height, depth| vk::Extent3D { width, height, depth };
        gpu.run(|cmd| {
            let all = vk::ImageSubresourceRange::default().aspect_mask(colour).level_count(2).layer_count(!0);
            let transition = vk::ImageMemoryBarrier2::default().new_layout(general).subresource_range(all);
            let transition = transition.dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS);
            let transitions = [layered, volume].map(|image| transition.image(image));
            gpu.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().image_memory_barriers(&transitions));
            // The texel at (x, y, layer) is 1 + x + 5 y + 15 layer.
            let padded = vk::BufferImageCopy::default().buffer_offset(4).buffer_row_length(5).buffer_image_height(3);
            let padded = padded.image_subresource(level(2)).image_extent(extent(3, 2, 1));
            gpu.cmd_copy_buffer_to_image(cmd, from.raw, layered, general, &[padded]);
            gpu.barrier(cmd);
            let right = vk::ImageCopy::default().src_offset(vk::Offset3D { x: 1, y: 0, z: 0 }).extent(extent(2, 2, 2));
            let right = right.src_subresource(level(2)).dst_subresource(level(1));
            gpu.cmd_copy_image(cmd, layered, general, volume, general, &[right]);
            gpu.barrier(cmd);
            let lower = vk::BufferImageCopy2::default().image_offset(vk::Offset3D { x: 0, y: 1, z: 0 });
            let lower = [lower.image_subresource(level(1)).image_extent(extent(2, 1, 2))];
            let info = vk::CopyImageToBufferInfo2::default().src_image(volume).src_image_layout(general);
            gpu.cmd_copy_image_to_buffer2(cmd, &info.dst_buffer(to.raw).regions(&lower));
        });
        assert_eq!(to.read(), [7, 8, 22, 23, 0]);
    });
}

#[test]
fn timestamps_are_in_order_and_available_only_once_written() {
    on_driver(|gpu| unsafe {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(3);
        let (pool, copy) = (gpu.create_query_pool(&info, None).unwrap(), gpu.buffer(&[0; 4]));
        let (work, buffer) = (gpu.kernel("a[ID] = ID;"), gpu.buffer(&[0; 1000]));
        let (wide, wait) = (vk::QueryResultFlags::TYPE_64, vk::QueryResultFlags::WAIT);
        gpu.reset_query_pool(pool, 0, 3);
        let cmd = gpu.record(|cmd| {
            gpu.cmd_write_timestamp(cmd, vk::PipelineStageFlags::TOP_OF_PIPE, pool, 0);
            gpu.dispatch(cmd, work, &[&buffer], 0, 1000);
            gpu.cmd_write_timestamp2(cmd, vk::PipelineStageFlags2::ALL_COMMANDS, pool, 1);
            gpu.cmd_copy_query_pool_results(cmd, pool, 0, 2, copy.raw, 0, 8, wide | wait);
        });
        let (fence, mut times) = (gpu.submit(0, &[], cmd, &[]), [0u64; 2]);
        gpu.get_query_pool_results(pool, 0, &mut times, wide | wait).unwrap();
        assert!(0 < times[0] && times[0] < times[1], "{times:?}");
        gpu.wait(fence, u64::MAX).unwrap();
        assert_eq!(copy.read(), bytemuck::cast_slice::<_, u32>(&times));

        gpu.run(|cmd| gpu.cmd_reset_query_pool(cmd, pool, 0, 1));
        let mut narrow = [[9u32; 2]; 3];
        let fetched = gpu.get_query_pool_results(pool, 0, &mut narrow, vk::QueryResultFlags::WITH_AVAILABILITY);
        assert_eq!((fetched, narrow), (Err(vk::Result::NOT_READY), [[9, 0], [times[1] as u32, 1], [9, 0]]));
    });
}
