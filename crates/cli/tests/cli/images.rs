//! Pictures, images and samplers on the command line.

use std::io::Cursor;

use image::{DynamicImage, ImageEncoder, ImageFormat, Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::{Folder, all_devices, assert_contains};

const BLUR: &str = include_str!("../../../../examples/blur.comp");

fn shader(declarations: &str, body: &str) -> String {
    format!(
        "#version 450\nlayout(local_size_x = 4, local_size_y = 4) in;\n{declarations}\n\
        void main() {{\nivec2 p = ivec2(gl_GlobalInvocationID.xy);\n{body}\n}}\n"
    )
}

/// Copies a texture of any format to an image of this one.
fn copy(format: &str) -> String {
    shader(
        &format!(
            "layout(binding = 0) uniform sampler2D source; layout(binding = 1, {format}) uniform writeonly image2D target;"
        ),
        "if (all(lessThan(p, imageSize(target)))) imageStore(target, p, texelFetch(source, p, 0));",
    )
}

fn noise(width: u32, height: u32) -> RgbaImage {
    let mut rng = fastrand::Rng::with_seed(1);
    RgbaImage::from_fn(width, height, |_, _| Rgba([(); 4].map(|()| rng.u8(..))))
}

fn encoded(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(vec![]);
    picture.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn saved(folder: &Folder, name: &str) -> DynamicImage {
    image::load_from_memory(&folder.read(name)).unwrap()
}

fn buffers(folder: &Folder, arguments: &str) -> Value {
    folder.run(&format!("run a.comp --format json {arguments}")).expect(0, &[]).json()["buffers"].take()
}

#[test]
fn a_blur_needs_only_its_two_files() {
    let source = noise(37, 21);
    let folder = Folder::new().with("blur.comp", BLUR).with("in.png", encoded(source.clone(), ImageFormat::Png));
    for device in all_devices() {
        let command = format!("run blur.comp --in source=in.png --out target=out.png --device {device}");
        folder.run(&command).expect(0, &["3x2 workgroups"]);
        let blurred = saved(&folder, "out.png").into_rgba8();
        assert_eq!(blurred.dimensions(), (37, 21));
        for (x, y, pixel) in blurred.enumerate_pixels() {
            let at = |place: u32, step: u32, side: u32| (place + step).saturating_sub(2).min(side - 1);
            for channel in 0..4 {
                let sum: u32 =
                    (0..25).map(|it| u32::from(source[(at(x, it % 5, 37), at(y, it / 5, 21))][channel])).sum();
                assert_eq!(u32::from(pixel[channel]), (sum + 12) / 25, "{device}: ({x}, {y})");
            }
        }
    }
    folder.run("check blur.comp --in source=in.png").expect(0, &[]);
}

#[test]
fn every_kind_of_picture_gives_its_pixels() {
    let colour = DynamicImage::from(noise(9, 5));
    let deep =
        image::ImageBuffer::from_fn(9, 5, |x, y| Rgba([x * 7001, y * 13001, x * y + 1, 65534].map(|it| it as u16)));
    let deep = DynamicImage::from(deep);
    let kinds: [DynamicImage; 7] = [
        colour.to_luma8().into(),
        colour.to_luma_alpha8().into(),
        colour.to_rgb8().into(),
        colour.clone(),
        deep.to_luma16().into(),
        deep.to_rgb16().into(),
        deep,
    ];
    let mut files: Vec<_> = kinds.into_iter().map(|it| (encoded(it.clone(), ImageFormat::Png), it)).collect();
    let jpeg = encoded(colour.to_rgb8(), ImageFormat::Jpeg);
    files.push((jpeg.clone(), image::load_from_memory(&jpeg).unwrap()));

    let mut indexed = vec![];
    let mut encoder = png::Encoder::new(&mut indexed, 2, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_palette(vec![1, 2, 3, 4, 5, 6]);
    encoder.set_trns(vec![9]);
    encoder.write_header().unwrap().write_image_data(&[0b1000_0000]).unwrap();
    files.push((indexed, RgbaImage::from_raw(2, 1, vec![4, 5, 6, 255, 1, 2, 3, 9]).unwrap().into()));

    for (bytes, expected) in files {
        let folder = Folder::new().with("a.comp", copy("rgba16")).with("in.PNG", bytes);
        folder.run("run a.comp --in source=in.PNG --out target=out.png").expect(0, &[]);
        assert_eq!(saved(&folder, "out.png"), expected.to_rgba16().into(), "{:?}", expected.color());
    }
}

#[test]
fn a_photograph_is_turned_as_its_exif_data_says() {
    let quarter_turn = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let (picture, mut bytes) = (DynamicImage::from(noise(16, 8)).into_rgb8(), vec![]);
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut bytes);
    encoder.set_exif_metadata(quarter_turn.to_vec()).unwrap();
    encoder.encode_image(&picture).unwrap();
    let folder = Folder::new().with("a.comp", copy("rgba8")).with("in.jpeg", &bytes);
    folder.run("run a.comp --in source=in.jpeg --out target=out.png --out target=out.jpg").expect(0, &[]);
    assert_eq!(
        saved(&folder, "out.png").into_rgba8(),
        image::load_from_memory(&bytes).unwrap().rotate90().into_rgba8()
    );
    assert_eq!(saved(&folder, "out.jpg").into_rgb8().dimensions(), (8, 16));
}

#[test]
fn arrays_keep_their_shape_and_go_round_through_npy() {
    let folder = Folder::new().with("a.comp", copy("r32f"));
    assert_eq!(
        buffers(&folder, "--in source=[[1,2,3],[4,5,-6.5]]")["target"],
        json!([[1.0, 2.0, 3.0], [4.0, 5.0, -6.5]])
    );
    assert_eq!(buffers(&folder, "--in source=[[[1,9],[2,9]]]")["target"], json!([[[1.0], [2.0]]]));
    for (format, stored) in [("rgba8", json!([0, 255, 128, 255])), ("rgba16f", json!([0.0, 1.0, 0.5, 1.0]))] {
        let folder = Folder::new().with("a.comp", copy(format));
        folder.run("run a.comp --in source=[[[0,1,0.5]]] --out target=out.npy").expect(0, &[]);
        assert_eq!(buffers(&folder, "--in source=out.npy")["target"], json!([[stored]]));
    }
    let packed = Folder::new().with("a.comp", copy("r11f_g11f_b10f"));
    assert_eq!(buffers(&packed, "--in source=[[[3,-1,0.25]]]")["target"], json!([[[3.0, 0.0, 0.25]]]));
}

#[test]
fn samplers_levels_and_srgb_are_set_by_name() {
    let declarations = "layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s;
        layout(push_constant) uniform At { vec3 at; }; layout(binding = 2) buffer Out { float red; };";
    let body = "if (p == ivec2(0)) red = textureLod(sampler2D(t, s), at.xy, at.z).r;";
    let grey = encoded(image::GrayImage::from_pixel(1, 1, [128].into()), ImageFormat::Png);
    let folder = Folder::new().with("a.comp", shader(declarations, body)).with("grey.png", grey);
    for (options, expected) in [
        ("t=[[2,4]] --in at=[0.5,0.5,0]", 3.0),
        ("t=[[2,4]] --in at=[1.25,0.5,0]", 4.0),
        ("t=[[2,4]] --in at=[0.45,0.5,0] --sampler s=nearest", 2.0),
        ("t=[[2,4]] --in at=[1.25,0.5,0] --sampler s=linear,repeat", 2.0),
        ("t=[[2,4]] --in at=[1.75,0.5,0] --sampler s=mirror", 2.0),
        ("t=[[2,4]] --in at=[1,0.5,0] --sampler s=border,white", 2.5),
        ("t=[[2,4]] --in at=[0.25,9,0] --sampler s=border,clamp", 2.0),
        ("t=[[2,4]] --in at=[1,0.5,0] --sampler s=unnormalized", 3.0),
        ("t=[[2,4]] --in at=[0,0,0.5] --image t=mipmaps", 2.5),
        ("t=[[2,4]] --in at=[0,0,0] --image t=mipmaps --sampler s=bias=1", 3.0),
        ("t=grey.png --in at=[0,0,0]", 0.50196),
        ("t=grey.png --in at=[0,0,0] --image t=srgb", 0.21586),
    ] {
        let red = buffers(&folder, &format!("--in red=0 --in {options}"))["red"].as_f64().unwrap();
        assert!((red - expected).abs() < 1e-5, "{options}: {red}");
    }
}

#[test]
fn volumes_cubes_and_texel_buffers_take_their_own_shapes() {
    let declarations = "layout(binding = 0) uniform usamplerBuffer list; layout(binding = 1) uniform samplerCube sky;
        layout(binding = 2, r32ui) uniform uimage3D volume;";
    let body = "ivec3 q = ivec3(gl_GlobalInvocationID);
        if (p == ivec2(0)) imageStore(volume, q, texelFetch(list, q.z) + uint(255 * texture(sky, vec3(0, -1, 0)).r + 0.5));";
    let faces = encoded(image::GrayImage::from_fn(2, 12, |_, y| [y as u8 / 2].into()), ImageFormat::Png);
    let folder = Folder::new().with("a.comp", shader(declarations, body)).with("sky.png", faces);
    let volume = &buffers(&folder, "--in list=[10,20] --in sky=sky.png --in volume=zeros:2x1x2")["volume"];
    assert_eq!(*volume, json!([[[[13], [0]]], [[[23], [0]]]]));
}

#[test]
fn a_picture_fills_a_block_and_is_saved_from_one() {
    let source = noise(6, 3);
    for element in ["uint", "vec4"] {
        let declarations = format!("layout(binding = 0) buffer Pixels {{ {element} pixels[]; }};");
        let mirror = format!(
            "if (p == ivec2(0)) {{ {element} first = pixels[0]; pixels[0] = pixels[17]; pixels[17] = first; }}"
        );
        let folder = Folder::new().with("a.comp", shader(&declarations, &mirror));
        let folder = folder.with("in.png", encoded(source.clone(), ImageFormat::Png));
        folder.run("run a.comp --in pixels=in.png --out pixels=out.png").expect(0, &[]);
        let mut expected = source.clone();
        (expected[(0, 0)], expected[(5, 2)]) = (source[(5, 2)], source[(0, 0)]);
        assert_eq!(saved(&folder, "out.png").into_rgba8(), expected);
        folder.run("run a.comp --in pixels=zeros:19 --out pixels=out.png").expect(2, &["make no picture"]);
    }
}

#[test]
fn a_texel_outside_is_a_fault_and_a_wrong_format_a_finding() {
    let declarations = "layout(binding = 0, r32f) uniform image2D field;";
    let folder = Folder::new().with("a.comp", shader(declarations, "imageStore(field, p, vec4(1));"));
    let words = ["out of bounds write to `field`: the texel is (3, 0), but the image is 3 × 4", "a.comp:6"];
    folder.run("run a.comp --in field=zeros:3x4").expect(1, &words);
    assert_eq!(buffers(&folder, "--in field=zeros:1x2 --robust")["field"], json!([[[1.0]], [[1.0]]]));
    let found = folder.run("check a.comp --in field=zeros:4x4 --image field=rgba8 --format json").expect(1, &[]);
    assert_eq!(found.json()["findings"][0]["kind"], "format-mismatch");
}

#[test]
fn bad_pictures_and_sizes_are_refused_with_their_cause() {
    let (png, jpeg) = (
        encoded(noise(64, 64), ImageFormat::Png),
        encoded(DynamicImage::from(noise(64, 64)).into_rgb8(), ImageFormat::Jpeg),
    );
    let mut huge = vec![];
    let mut writer = png::Encoder::new(&mut huge, 30000, 30000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[]).unwrap();
    drop(writer);
    let mut palette = vec![];
    let mut encoder = png::Encoder::new(&mut palette, 1, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(&[1, 2, 3, 4][..]);
    encoder.write_header().unwrap().write_image_data(&[0]).unwrap();
    let mut flipped = png.clone();
    flipped[png.len() / 2] ^= 1;
    let folder =
        Folder::new().with("a.comp", BLUR).with("huge.png", huge).with("flipped.png", flipped).with("out.png", "kept");
    let folder = folder.with("cut.png", &png[..png.len() / 2]).with("cut.jpg", &jpeg[..jpeg.len() * 3 / 4]);
    let folder =
        folder.with("text.png", "words").with("empty.png", "").with("a.raw", [0; 16]).with("palette.png", palette);
    for (source, cause) in [
        ("cut.png", "cut.png: not a readable PNG or JPEG"),
        ("flipped.png", "flipped.png: not a readable"),
        ("cut.jpg", "cut short"),
        ("palette.png", "palette ends within a colour"),
        ("text.png", "text.png: not a readable"),
        ("empty.png", "empty.png: not a readable"),
        ("huge.png", "30000x30000 is over the limit"),
        ("a.raw", "size or format is not known"),
        ("zeros", "as in zeros:WxH"),
        ("zeros:16", "WxH, found 16"),
        ("zeros:0x4", "WxH, found 0x4"),
        ("random:99999x99999", "above the limit"),
        ("[1,2]", "height × width × channels"),
        ("[[[0,255,0]]]", "element 1 is 255"),
        ("[[0]] --sampler source=linear", "`source` takes no sampler"),
        ("[[0]] --sampler source=cubic", "found `cubic`"),
        ("[[0]] --image source=BC7_UNORM_BLOCK", "found `BC7_UNORM_BLOCK`"),
    ] {
        folder.run(&format!("run a.comp --out target=out.png --in source={source}")).expect(2, &[cause]);
    }
    folder.run("run a.comp").expect(2, &["--in source=FILE.png"]);
    assert_eq!(folder.read("out.png"), b"kept");
}

#[test]
fn the_readme_shows_what_its_example_draws() {
    let folder = Folder::new().with("julia.comp", include_str!("../../../../examples/julia.comp"));
    folder.run("run julia.comp --in picture=zeros:640x300 --out picture=out.png").expect(0, &[]);
    assert!(
        saved(&folder, "out.png") == image::load_from_memory(include_bytes!("../../../../docs/julia.png")).unwrap()
    );
    assert_contains(&folder.run("inspect julia.comp").stdout, &["0:0 storage image picture (written, 2D, rgba8)"]);
}
