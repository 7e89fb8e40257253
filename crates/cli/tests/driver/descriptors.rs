//! Every way in which memory reaches a shader.

use ash::vk::{self, DescriptorType as Type};

use crate::gpu::{COMPUTE, Gpu, STORAGE, spirv};
use crate::on_driver;

fn write(
    set: vk::DescriptorSet,
    binding: u32,
    ty: Type,
    buffers: &[vk::DescriptorBufferInfo],
) -> vk::WriteDescriptorSet<'_> {
    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(ty).buffer_info(buffers)
}

/// Records one invocation of `shader`.
fn record(
    gpu: &Gpu,
    shader: &str,
    sets: &[(vk::DescriptorSetLayout, vk::DescriptorSet)],
    offsets: &[u32],
) -> vk::CommandBuffer {
    let (layouts, sets): (Vec<_>, Vec<_>) = sets.iter().copied().unzip();
    let layout = gpu.pipeline_layout(&layouts);
    let pipeline = gpu.pipeline(&spirv(shader), vk::ComputePipelineCreateInfo::default().layout(layout));
    gpu.record(|cmd| unsafe {
        gpu.cmd_bind_descriptor_sets(cmd, COMPUTE, layout, 0, &sets, offsets);
        gpu.cmd_bind_pipeline(cmd, COMPUTE, pipeline);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    })
}

fn run(gpu: &Gpu, cmd: vk::CommandBuffer) {
    gpu.wait(gpu.submit(0, &[], cmd, &[]), u64::MAX).unwrap();
}

#[test]
fn writes_templates_and_copies_fill_a_set_alike() {
    const SHADER: &str = "
        layout(binding = 0) buffer Out { uint result[]; };
        layout(binding = 1) buffer In { uint x[]; } inputs[2];
        layout(binding = 2) uniform Inline { uvec4 k; };
        void main() { result[0] = inputs[0].x[0]; result[1] = inputs[1].x[0]; result[2] = inputs[1].x.length();
                      result[3] = k.x + k.y + k.w; }";
    #[repr(C)]
    struct Data([u32; 2], [(vk::DescriptorBufferInfo, u64); 3]);

    on_driver(|gpu| unsafe {
        let layout =
            gpu.set_layout(&[(STORAGE, 1), (STORAGE, 2), (Type::INLINE_UNIFORM_BLOCK, 16)], Default::default());
        let pool = gpu.descriptor_pool(3);
        let [written, templated, copied] = [(); 3].map(|()| gpu.set(pool, layout).unwrap());
        let (result, input) = (gpu.buffer(&[0; 4]), gpu.buffer(&Vec::from_iter(100..116)));
        // One write of three runs on from binding 0 into binding 1.
        let buffers = [result.whole(), input.part(4, 4), input.part(8, 5)];
        let mut bytes =
            vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::cast_slice(&[1, 20, 0, 300]));
        let inline = write(written, 2, Type::INLINE_UNIFORM_BLOCK, &[]).descriptor_count(16).push_next(&mut bytes);
        let copy = |to, binding, element, count| {
            let from =
                vk::CopyDescriptorSet::default().src_set(written).src_binding(binding).src_array_element(element);
            from.dst_set(to).dst_binding(binding).dst_array_element(element).descriptor_count(count)
        };
        let copies = [copy(copied, 0, 0, 2), copy(copied, 1, 1, 1), copy(copied, 2, 0, 16), copy(templated, 2, 0, 8)];
        gpu.update_descriptor_sets(&[write(written, 0, STORAGE, &buffers), inline], &copies);

        let data = Data([0, 300], buffers.map(|buffer| (buffer, 0)));
        let entry = vk::DescriptorUpdateTemplateEntry::default();
        let (first, stride) = ((&raw const data.1[0].0).addr() - (&raw const data).addr(), size_of_val(&data.1[0]));
        let entries = [
            entry.descriptor_type(STORAGE).descriptor_count(3).offset(first).stride(stride),
            entry.descriptor_type(Type::INLINE_UNIFORM_BLOCK).dst_binding(2).dst_array_element(8).descriptor_count(8),
        ];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_set_layout(layout);
        let template = gpu.create_descriptor_update_template(&info.descriptor_update_entries(&entries), None).unwrap();
        gpu.update_descriptor_set_with_template(templated, template, (&raw const data).cast());

        for set in [written, templated, copied] {
            gpu.run(|cmd| gpu.cmd_fill_buffer(cmd, result.raw, 0, vk::WHOLE_SIZE, 0));
            run(gpu, record(gpu, SHADER, &[(layout, set)], &[]));
            assert_eq!(result.read(), [104, 108, 5, 321]);
        }
    });
}

#[test]
fn dynamic_offsets_go_by_set_binding_and_element() {
    const SHADER: &str = "
        layout(set = 0, binding = 0) uniform U { uint u; };
        layout(set = 0, binding = 1) buffer Out { uint result[]; };
        layout(set = 0, binding = 2) buffer S { uint x[]; } s[2];
        layout(set = 1, binding = 0) buffer T { uint t[]; };
        void main() { result[0] = u; result[1] = s[0].x[0]; result[2] = s[1].x[0];
                      result[3] = t[0]; result[4] = t.length(); }";
    on_driver(|gpu| unsafe {
        let (uniform, storage) = (Type::UNIFORM_BUFFER_DYNAMIC, Type::STORAGE_BUFFER_DYNAMIC);
        let pool = gpu.descriptor_pool(2);
        let sets = [&[(uniform, 1), (STORAGE, 1), (storage, 2)][..], &[(storage, 1)]].map(|bindings| {
            let layout = gpu.set_layout(bindings, Default::default());
            (layout, gpu.set(pool, layout).unwrap())
        });
        let (result, input) = (gpu.buffer(&[0; 5]), gpu.buffer(&Vec::from_iter(0..64)));
        let (parts, whole) = ([input.part(4, 3); 2], [result.whole()]);
        let writes = [
            write(sets[0].1, 0, uniform, &parts[..1]),
            write(sets[0].1, 1, STORAGE, &whole),
            write(sets[0].1, 2, storage, &parts),
            write(sets[1].1, 0, storage, &parts[..1]),
        ];
        gpu.update_descriptor_sets(&writes, &[]);
        run(gpu, record(gpu, SHADER, &sets, &[16, 64, 32, 128]));
        assert_eq!(result.read(), [8, 20, 12, 36, 3]);
    });
}

#[test]
fn a_variable_count_may_be_partly_bound_and_updated_after_binding() {
    const SHADER: &str = "
        layout(binding = 0) buffer Out { uint result[]; };
        layout(binding = 1) buffer In { uint x; } inputs[];
        void main() { result[0] = inputs[nonuniformEXT(result[0])].x; }";
    on_driver(|gpu| unsafe {
        use vk::DescriptorBindingFlags as Flags;
        let flags =
            [Flags::VARIABLE_DESCRIPTOR_COUNT | Flags::PARTIALLY_BOUND | Flags::UPDATE_AFTER_BIND, Flags::empty()];
        let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let info = vk::DescriptorSetLayoutCreateInfo::default().push_next(&mut flags);
        let info = info.flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL);
        let layouts = [gpu.set_layout(&[(STORAGE, 1), (STORAGE, 100_000)], info)];
        let mut counts = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&[6]);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(gpu.descriptor_pool(1));
        let set = gpu.allocate_descriptor_sets(&info.set_layouts(&layouts).push_next(&mut counts)).unwrap()[0];
        let result = gpu.buffer(&[5]);
        gpu.update_descriptor_sets(&[write(set, 0, STORAGE, &[result.whole()])], &[]);
        let cmd = record(gpu, SHADER, &[(layouts[0], set)], &[]);
        gpu.update_descriptor_sets(&[write(set, 1, STORAGE, &[gpu.buffer(&[77]).whole()]).dst_array_element(5)], &[]);
        run(gpu, cmd);
        assert_eq!(result.read(), [77]);
    });
}

#[test]
fn a_push_changes_only_what_it_names_and_only_for_later_dispatches() {
    on_driver(|gpu| unsafe {
        let copy = gpu.kernel("a[0] = b[0] + p;");
        let (results, input) = ([(); 3].map(|()| gpu.buffer(&[0])), gpu.buffer(&[40]));
        let entries = [vk::DescriptorUpdateTemplateEntry::default().descriptor_type(STORAGE).descriptor_count(1)];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
        let info = info.template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR);
        let info = info.pipeline_bind_point(COMPUTE).pipeline_layout(gpu.layout);
        let template = gpu.create_descriptor_update_template(&info, None).unwrap();
        gpu.run(|cmd| {
            gpu.dispatch(cmd, copy, &[&results[0], &input], 1, 1);
            gpu.dispatch(cmd, copy, &[&results[1]], 2, 1);
            let last = results[2].whole();
            gpu.pusher.cmd_push_descriptor_set_with_template(cmd, template, gpu.layout, 0, (&raw const last).cast());
            gpu.cmd_dispatch(cmd, 1, 1, 1);
        });
        assert_eq!(results.map(|result| result.read()[0]), [41, 42, 42]);
    });
}

#[test]
fn a_full_pool_has_room_again_after_a_free_or_a_reset() {
    on_driver(|gpu| unsafe {
        let (pool, layout) = (gpu.descriptor_pool(1), gpu.set_layout(&[(STORAGE, 1)], Default::default()));
        let first = gpu.set(pool, layout).unwrap();
        assert_eq!(gpu.set(pool, layout), Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY));
        gpu.free_descriptor_sets(pool, &[vk::DescriptorSet::null(), first]).unwrap();
        assert!(gpu.set(pool, layout).is_ok());
        gpu.reset_descriptor_pool(pool, Default::default()).unwrap();
        assert!(gpu.set(pool, layout).is_ok());
    });
}

#[test]
fn descriptors_and_device_addresses_bound_every_access() {
    on_driver(|gpu| unsafe {
        let shader = "
            layout(buffer_reference) buffer Words { uint w[]; };
            layout(binding = 0) buffer A { Words from, to; uint last[]; };
            void main() { to.w[ID] = from.w[ID] + 1; last[ID] = 9; }";
        let pipeline = gpu.pipeline(&spirv(shader), Default::default());
        let (from, to) = (gpu.buffer(&[0, 0, 0, 0, 10, 20]), gpu.buffer(&[0; 3]));
        let address = |raw| gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(raw));
        let table = gpu.buffer(bytemuck::cast_slice(&[address(from.raw) + 16, address(to.raw), 0]));
        gpu.run(|cmd| {
            gpu.bind(cmd, pipeline, &[table.part(0, 5)], 0);
            gpu.cmd_dispatch(cmd, 5000, 1, 1);
        });
        assert_eq!((to.read(), &table.read()[4..]), (vec![11, 21, 1], &[9, 0][..]));
    });
}
