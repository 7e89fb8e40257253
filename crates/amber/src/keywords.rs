//! The closed sets of words, each spelled once for both the parser and the printer.

/// One of a closed set of words.
pub(crate) trait Keyword: Copy + 'static {
    const ALL: &[(&str, Self)];

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().find(|(spelling, _)| *spelling == word).map(|&(_, keyword)| keyword)
    }
}

macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),* $(,)? })*) => { $(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant,)*
        }

        impl Keyword for $name {
            const ALL: &[(&str, Self)] = &[$(($word, Self::$variant)),*];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self { $(Self::$variant => $word),* })
            }
        }
    )* };
}

keywords! {
    /// What sort of thing a script requires of a device.
    RequirementKind {
        Feature = "DEVICE_FEATURE",
        Property = "DEVICE_PROPERTY",
        Extension = "DEVICE_EXTENSION",
        InstanceExtension = "INSTANCE_EXTENSION",
    }
    /// The stage of a shader; `multi` is a module with several.
    Stage { Compute = "compute", Multi = "multi" }
    /// The language of a shader.
    Language { Glsl = "GLSL", Assembly = "SPIRV-ASM", Hex = "SPIRV-HEX", Binary = "SPIRV-BIN" }
    /// The type of one number.
    Scalar {
        I8 = "int8", I16 = "int16", I32 = "int32", I64 = "int64",
        U8 = "uint8", U16 = "uint16", U32 = "uint32", U64 = "uint64",
        F16 = "float16", F32 = "float", F64 = "double",
    }
    /// What the bits of a format's component mean.
    Encoding {
        Unorm = "UNORM", Snorm = "SNORM", Uscaled = "USCALED", Sscaled = "SSCALED", Uint = "UINT", Sint = "SINT",
        Ufloat = "UFLOAT", Sfloat = "SFLOAT", Srgb = "SRGB",
    }
    /// The rules by which a buffer's elements are padded.
    Packing { Std430 = "STD430", Std140 = "STD140" }
    /// How a file holds a buffer's data.
    FileKind { Text = "TEXT", Binary = "BINARY", Png = "PNG" }
    /// The dimensions of an image.
    Dimensions { One = "DIM_1D", Two = "DIM_2D", Three = "DIM_3D" }
    /// The type of a descriptor that holds a buffer or an image.
    DescriptorKind {
        Uniform = "uniform",
        Storage = "storage",
        UniformDynamic = "uniform_dynamic",
        StorageDynamic = "storage_dynamic",
        UniformTexelBuffer = "uniform_texel_buffer",
        StorageTexelBuffer = "storage_texel_buffer",
        StorageImage = "storage_image",
        SampledImage = "sampled_image",
        CombinedImageSampler = "combined_image_sampler",
    }
    /// How a buffer's value must compare with the expected one.
    Comparison { Eq = "EQ", Ne = "NE", Lt = "LT", Le = "LE", Gt = "GT", Ge = "GE" }
    /// A sampler's filter.
    Filter { Nearest = "nearest", Linear = "linear" }
    /// What a sampler does beyond an image's edge.
    AddressMode {
        Repeat = "repeat",
        MirroredRepeat = "mirrored_repeat",
        ClampToEdge = "clamp_to_edge",
        ClampToBorder = "clamp_to_border",
        MirrorClampToEdge = "mirror_clamp_to_edge",
    }
    /// A sampler's border.
    BorderColor {
        FloatTransparentBlack = "float_transparent_black",
        IntTransparentBlack = "int_transparent_black",
        FloatOpaqueBlack = "float_opaque_black",
        IntOpaqueBlack = "int_opaque_black",
        FloatOpaqueWhite = "float_opaque_white",
        IntOpaqueWhite = "int_opaque_white",
    }
    /// A sampler's depth comparison.
    CompareOp {
        Never = "never", Less = "less", Equal = "equal", LessOrEqual = "less_or_equal", Greater = "greater",
        NotEqual = "not_equal", GreaterOrEqual = "greater_or_equal", Always = "always",
    }
}

impl Keyword for bool {
    const ALL: &[(&str, Self)] = &[("on", true), ("off", false)];
}

impl DescriptorKind {
    /// Whether it takes an `OFFSET`.
    pub fn is_dynamic(self) -> bool {
        matches!(self, Self::UniformDynamic | Self::StorageDynamic)
    }
}
