//! Any SOURCE, JSON, `.npy` file or picture is refused, or else fills a resource that can be saved and read again.
//!
//! An input's first three bytes choose its kind, the resource and the image's options.
#![no_main]

use std::io::Cursor;
use std::path::Path;
use std::sync::LazyLock;

use lanecraft::{CompileOptions, Device, Input, Job, Pipeline, Shader, Source};
use tempfile::TempDir;

/// `seed.py` numbers them alike.
const FILES: [Option<&str>; 5] = [None, Some("a.json"), Some("a.npy"), Some("a.png"), Some("a.bin")];
const IMAGE_OPTIONS: [&str; 6] = ["mipmaps", "srgb", "rgba16f,mipmaps", "r8ui", "R5G6B5_UNORM_PACK16", "rg8_snorm"];
/// Elements or texels that are allowed, and take too long to fill. Beyond them comes a refusal, which must be quick.
const SLOW_COUNTS: std::ops::Range<u64> = 1 << 12..1 << 31;

const PREAMBLE: &str = "#version 450
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_scalar_block_layout : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    struct Item { int a; vec3 b; };
    layout(buffer_reference) buffer Pointer { float x; };
    shared float sink;";

/// Each declares `v`, beside a number that uses it.
const RESOURCES: [(&str, &str); 16] = [
    ("layout(binding = 0) buffer B { float v[]; }", "v[0]"),
    ("layout(binding = 0) buffer B { uint v[]; }", "v[0]"),
    ("layout(binding = 0) buffer B { u8vec4 v[]; }", "v[0].x"),
    ("layout(binding = 0, scalar) buffer B { f16vec3 v[]; }", "v[0].x"),
    ("layout(binding = 0) buffer B { int64_t v[][2]; }", "v[0][0]"),
    ("layout(binding = 0) buffer B { Item v[]; }", "v[0].a"),
    ("layout(binding = 0) buffer B { int8_t a; dvec3 b; uint16_t c[]; } v", "v.a"),
    ("layout(binding = 0, std140, row_major) uniform B { mat2x3 v[2]; }", "v[0][0].x"),
    ("layout(binding = 0) buffer B { Item items[2]; } v[2]", "v[1].items[0].a"),
    ("layout(push_constant) uniform B { Pointer v; }", "v.x"),
    ("layout(binding = 0) uniform sampler2D v", "textureLod(v, vec2(0), 0).x"),
    ("layout(binding = 0, rgba8) uniform image2D v", "imageLoad(v, ivec2(0)).x"),
    ("layout(binding = 0, r32i) uniform iimage3D v", "imageLoad(v, ivec3(0)).x"),
    ("layout(binding = 0) uniform samplerCube v", "textureLod(v, vec3(1), 0).x"),
    ("layout(binding = 0) uniform usampler1DArray v", "texelFetch(v, ivec2(0), 0).x"),
    ("layout(binding = 0, rg16f) uniform imageBuffer v", "imageLoad(v, 0).x"),
];

static PIPELINES: LazyLock<[Pipeline; 16]> = LazyLock::new(|| {
    RESOURCES.map(|(declaration, number)| {
        let glsl = format!("{PREAMBLE} {declaration}; void main() {{ sink = float({number}); }}");
        let shader = Shader::from_glsl(&Source::new("values.comp", glsl), &CompileOptions::default()).unwrap();
        Device::interpreter().pipeline(&shader, &Default::default()).unwrap()
    })
});

/// The working folder, so that an input can name only the files there.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("b.bin"), [0; 16]).unwrap();
    folder
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [kind, resource, options, contents @ ..] = bytes else { return };
    // libFuzzer's own paths may be relative, so the folder is left again.
    let outside = std::env::current_dir().unwrap();
    std::env::set_current_dir(FOLDER.path()).unwrap();
    if let Some(input) = input(FILES[usize::from(*kind) % FILES.len()], contents) {
        place(&PIPELINES[usize::from(*resource) % RESOURCES.len()], input, *options);
    }
    std::env::set_current_dir(outside).unwrap();
});

fn input(file: Option<&str>, contents: &[u8]) -> Option<Input<'static>> {
    // A slash, plain or escaped, could name a file outside the folder.
    let is_text = matches!(file, None | Some("a.json"));
    if is_text && contents.iter().any(|byte| b"/\\".contains(byte)) {
        return None;
    }
    let Some(file) = file else {
        return str::from_utf8(contents).ok()?.parse().ok().filter(|input| !SLOW_COUNTS.contains(&count(input)));
    };
    let size = image::ImageReader::new(Cursor::new(contents)).with_guessed_format().ok()?.into_dimensions();
    if size.is_ok_and(|(width, height)| SLOW_COUNTS.contains(&(u64::from(width) * u64::from(height)))) {
        return None;
    }
    std::fs::write(file, contents).unwrap();
    Some(Path::new(file).into())
}

fn count(input: &Input<'_>) -> u64 {
    match input {
        Input::Zeros(count) | Input::Random { count, .. } => count.unwrap_or(0),
        Input::Image { size, .. } => size.iter().fold(1, |all, &side| all.saturating_mul(side.into())),
        _ => 0,
    }
}

fn place(pipeline: &Pipeline, input: Input<'_>, options: u8) {
    let is_image = pipeline.interface().resources.iter().any(|resource| resource.kind.image().is_some());
    let mut builder = pipeline.job().input("v", input);
    if let Some(options) = IMAGE_OPTIONS.get(usize::from(!options % 16)).filter(|_| is_image) {
        builder = builder.image("v", options.parse().unwrap());
    }
    let Ok(job) = builder.build() else { return };
    let Ok(summary) = job.output("v").and_then(|output| output.summary()) else { return };
    save(&job, "saved.png");
    for file in ["saved.npy", "saved.json"] {
        assert!(save(&job, file), "{file} cannot be saved");
        // An image is saved as its shader sees it, which need not give the same format again.
        if !is_image {
            let again = pipeline.job().input("v", Path::new(file)).build().unwrap();
            assert_eq!(again.output("v").unwrap().summary().unwrap(), summary, "{file}");
        }
    }
}

fn save(job: &Job, file: &str) -> bool {
    job.output_files([("v", file)]).and_then(|files| files.save()).is_ok()
}
