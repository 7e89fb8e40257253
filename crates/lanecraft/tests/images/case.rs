//! One shader with all that is bound to it.

use lanecraft::image::{ImageView, Sampler};
use lanecraft::{Binding, CompileOptions, Device, Dispatch, PipelineOptions, Shader, Source, View, VulkanInfo};

use crate::probes::{PROBES, Probe};
use crate::tolerance::Tolerance;

/// Each invocation has its own probe `p` and its own `result`.
const PRELUDE: &str = "#version 460
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_samplerless_texture_functions : enable
#extension GL_EXT_shader_atomic_float : enable
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
#extension GL_EXT_shader_image_int64 : enable
#extension GL_EXT_shader_image_load_formatted : enable
#extension GL_ARB_sparse_texture_clamp : enable
layout(local_size_x = 32) in;
struct Probe { vec4 at; vec3 dx; float lod; vec3 dy; int level; ivec4 texel; uvec4 value; };
layout(binding = 0) readonly buffer Probes { Probe probes[]; };
layout(binding = 1) writeonly buffer Results { uvec4 results[]; };
uvec4 bits(vec4 texel) { return floatBitsToUint(texel); }
uvec4 bits(ivec4 texel) { return uvec4(texel); }
uvec4 bits(uvec4 texel) { return texel; }";

/// The place of the results among a case's memories, and their binding.
pub const RESULTS: usize = 1;

/// One descriptor.
#[derive(Clone)]
pub struct Item {
    pub memory: usize,
    pub image: Option<ImageView>,
    pub sampler: Option<Sampler>,
}

impl Item {
    pub fn image(memory: usize, view: impl Into<ImageView>) -> Self {
        Self { memory, image: Some(view.into()), sampler: None }
    }

    pub fn sampler(sampler: Sampler) -> Self {
        Self { memory: 0, image: None, sampler: Some(sampler) }
    }

    pub fn with(self, sampler: Sampler) -> Self {
        Self { sampler: Some(sampler), ..self }
    }
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    declarations: String,
    body: String,
    /// Each with how far a device may be from the CPU in it.
    memories: Vec<(Vec<u8>, Tolerance)>,
    bindings: Vec<Vec<Item>>,
    /// Whether it goes outside its images.
    pub robust: bool,
    /// A driver that departs from the specification here, by the start of its name, and how.
    pub wrong_on: Option<(&'static str, &'static str)>,
}

impl Case {
    pub fn new(name: impl Into<String>, probes: &[Probe], body: &str, tolerance: Tolerance) -> Self {
        let probes = probes.iter().flat_map(Probe::bytes).collect();
        Self {
            name: name.into(),
            declarations: String::new(),
            body: body.into(),
            memories: vec![(probes, Tolerance::Exact), (vec![0; 16 * PROBES], tolerance)],
            bindings: [0, RESULTS].map(|memory| vec![Item { memory, image: None, sampler: None }]).into(),
            robust: false,
            wrong_on: None,
        }
    }

    /// Adds bytes, and gives their number.
    pub fn memory(&mut self, bytes: Vec<u8>, tolerance: Tolerance) -> usize {
        self.memories.push((bytes, tolerance));
        self.memories.len() - 1
    }

    /// Declares the next binding, such as `sampler2D image`, with the layout qualifier for a format if there is one.
    pub fn bind(mut self, format: Option<&str>, declaration: &str, items: impl Into<Vec<Item>>) -> Self {
        let (binding, format) = (self.bindings.len(), format.map(|it| format!(", {it}")).unwrap_or_default());
        self.declarations += &format!("layout(binding = {binding}{format}) uniform {declaration};\n");
        self.bindings.push(items.into());
        self
    }

    pub fn define(mut self, function: &str) -> Self {
        self.declarations += function;
        self
    }

    /// What the memories hold afterwards.
    pub fn run(&self, device: &Device) -> lanecraft::Result<Vec<Vec<u8>>> {
        let Self { declarations, body, .. } = self;
        let glsl = format!(
            "{PRELUDE}\n{declarations}
            void main() {{
                Probe p = probes[gl_GlobalInvocationID.x];
                uvec4 result = uvec4(0);
                {body};
                results[gl_GlobalInvocationID.x] = result;
            }}"
        );
        let shader = Shader::from_glsl(&Source::new("test.comp", glsl), &CompileOptions::default())?;
        let buffers: Vec<_> = self.memories.iter().map(|it| device.buffer_from(&it.0)).collect::<Result<_, _>>()?;
        let view = |item: &Item| -> lanecraft::Result<View> {
            let view = match (&item.image, item.sampler) {
                (None, Some(sampler)) => return device.sampler(sampler),
                (None, None) => buffers[item.memory].view(),
                (Some(image), _) => buffers[item.memory].view().into_image(image.clone())?,
            };
            Ok(item.sampler.into_iter().fold(view, View::with_sampler))
        };
        let mut bindings = Vec::new();
        for (binding, items) in (0..).zip(&self.bindings) {
            bindings.push(Binding { set: 0, binding, views: items.iter().map(view).collect::<Result<_, _>>()? });
        }
        let pipeline = device.pipeline(&shader, &PipelineOptions { robust: self.robust, ..Default::default() })?;
        pipeline.dispatch(&Dispatch {
            groups: [PROBES as u32 / 32, 1, 1],
            bindings: &bindings,
            ..Default::default()
        })?;
        buffers.iter().map(|buffer| buffer.to_vec()).collect()
    }

    /// Why the device's answer would mean nothing.
    pub fn excuse(&self, info: &VulkanInfo) -> Option<String> {
        if self.robust && !info.has_feature("robustImageAccess2") {
            return Some("the device lacks robustImageAccess2".into());
        }
        let known = self.wrong_on.filter(|(driver, _)| info.driver.starts_with(driver));
        known.map(|(driver, fault)| format!("{driver} {fault}"))
    }

    pub fn difference(&self, cpu: &[Vec<u8>], device: &[Vec<u8>]) -> Option<String> {
        self.memories.iter().enumerate().find_map(|(index, (_, tolerance))| {
            Some(format!("memory {index}: {}", tolerance.difference(&cpu[index], &device[index])?))
        })
    }
}
