//! The uncompressed colour formats, and where each keeps its channels.

use std::fmt;
use std::sync::LazyLock;

/// How a channel's bits stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Encoding {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Srgb,
    Sfloat,
    Ufloat,
}

/// What a shader sees of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Numeric {
    Float,
    Signed,
    Unsigned,
}

impl Numeric {
    /// The encoding that holds such a number as the shader sees it.
    pub fn encoding(self) -> Encoding {
        match self {
            Self::Float => Encoding::Sfloat,
            Self::Signed => Encoding::Sint,
            Self::Unsigned => Encoding::Uint,
        }
    }
}

/// An uncompressed colour format of Vulkan 1.3. Of those with 64-bit channels, only `R64_UINT` and `R64_SINT` are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageFormat(u8);

/// Some bits of a texel, read as one little-endian number.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub offset: u32,
    pub bits: u32,
}

struct Row {
    number: u32,
    name: String,
    encoding: Encoding,
    bytes: u32,
    /// Red first.
    channels: Vec<Field>,
    exponent: Option<Field>,
}

/// `VkFormat` counts through the encodings of each arrangement, and the arrangements of each family.
static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    use Encoding::*;
    let families: [(u32, &str, bool, &[Encoding]); 9] = [
        (1, "R4G4 R4G4B4A4 B4G4R4A4 R5G6B5 B5G6R5 R5G5B5A1 B5G5R5A1 A1R5G5B5", true, &[Unorm]),
        (9, "R8 R8G8 R8G8B8 B8G8R8 R8G8B8A8 B8G8R8A8", false, &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb]),
        (51, "A8B8G8R8", true, &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb]),
        (58, "A2R10G10B10 A2B10G10R10", true, &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint]),
        (70, "R16 R16G16 R16G16B16 R16G16B16A16", false, &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Sfloat]),
        (98, "R32 R32G32 R32G32B32 R32G32B32A32", false, &[Uint, Sint, Sfloat]),
        (110, "R64", false, &[Uint, Sint]),
        (122, "B10G11R11 E5B9G9R9", true, &[Ufloat]),
        (1_000_340_000, "A4R4G4B4 A4B4G4R4", true, &[Unorm]),
    ];
    let rows = families.into_iter().flat_map(|(first, arrangements, packed, encodings)| {
        let all = arrangements.split(' ').flat_map(move |it| encodings.iter().map(move |&encoding| (it, encoding)));
        (first..).zip(all).map(move |(number, (it, encoding))| Row::new(number, it, packed, encoding))
    });
    rows.collect()
});

/// GLSL's qualifiers, in the order of SPIR-V's `ImageFormat` from 1.
const QUALIFIERS: &str = "rgba32f rgba16f r32f rgba8 rgba8_snorm rg32f rg16f r11f_g11f_b10f r16f rgba16 rgb10_a2 rg16 \
    rg8 r16 r8 rgba16_snorm rg16_snorm rg8_snorm r16_snorm r8_snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i \
    r8i rgba32ui rgba16ui rgba8ui r32ui rgb10_a2ui rg32ui rg16ui rg8ui r16ui r8ui r64ui r64i";

impl Row {
    /// A packed format names its highest bits first, and any other its lowest byte.
    fn new(number: u32, arrangement: &str, packed: bool, encoding: Encoding) -> Self {
        let widths = arrangement.split(char::is_alphabetic).filter_map(|digits| digits.parse::<u32>().ok());
        let mut parts: Vec<_> = arrangement.chars().filter(|it| it.is_alphabetic()).zip(widths).collect();
        if packed {
            parts.reverse();
        }
        let field = |wanted| {
            let place = parts.iter().position(|&(letter, _)| letter == wanted)?;
            Some(Field { offset: parts[..place].iter().map(|(_, bits)| bits).sum(), bits: parts[place].1 })
        };
        let bits: u32 = parts.iter().map(|(_, bits)| bits).sum();
        let suffix = if packed { format!("_PACK{bits}") } else { String::new() };
        let name = format!("{arrangement}_{encoding:?}{suffix}").to_uppercase();
        let channels = "RGBA".chars().filter_map(field).collect();
        Self { number, name, encoding, bytes: bits / 8, channels, exponent: field('E') }
    }
}

impl ImageFormat {
    /// `R8G8B8A8_UNORM`, `R8G8B8A8_SINT` or `R8G8B8A8_UINT`.
    pub fn rgba8(numeric: Numeric) -> Self {
        match numeric {
            Numeric::Float => Self(36),
            Numeric::Signed => Self(41),
            Numeric::Unsigned => Self(40),
        }
    }

    /// Every format, in the order of `VkFormat`.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..ROWS.len() as u8).map(Self)
    }

    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }

    /// The one with this `VkFormat` number.
    pub fn from_vulkan(number: u32) -> Option<Self> {
        ROWS.binary_search_by_key(&number, |row| row.number).ok().map(|place| Self(place as u8))
    }

    /// Its `VkFormat` number.
    pub fn vulkan(self) -> u32 {
        self.row().number
    }

    /// The one with this number in SPIR-V's `ImageFormat`.
    pub fn from_spirv(number: u32) -> Option<Self> {
        Self::from_qualifier(QUALIFIERS.split(' ').nth(number.checked_sub(1)? as usize)?)
    }

    /// The one with this name in Vulkan or in GLSL, such as `R8G8B8A8_UNORM` or `rgba8`, in either case.
    pub fn from_name(name: &str) -> Option<Self> {
        let vulkan = Self::all().find(|format| format.row().name.eq_ignore_ascii_case(name));
        vulkan.or_else(|| Self::from_qualifier(QUALIFIERS.split(' ').find(|it| it.eq_ignore_ascii_case(name))?))
    }

    fn from_qualifier(qualifier: &str) -> Option<Self> {
        match qualifier {
            "r11f_g11f_b10f" => return Self::from_name("B10G11R11_UFLOAT_PACK32"),
            "rgb10_a2" => return Self::from_name("A2B10G10R10_UNORM_PACK32"),
            "rgb10_a2ui" => return Self::from_name("A2B10G10R10_UINT_PACK32"),
            _ => {}
        }
        let (letters, rest) = qualifier.split_at(qualifier.find(|it: char| it.is_ascii_digit())?);
        let suffix = rest.trim_start_matches(|it: char| it.is_ascii_digit());
        let encoding = match suffix {
            "f" => Encoding::Sfloat,
            "i" => Encoding::Sint,
            "ui" => Encoding::Uint,
            "_snorm" => Encoding::Snorm,
            _ => Encoding::Unorm,
        };
        Self::plain(letters.len(), rest.strip_suffix(suffix)?.parse().ok()?, encoding)
    }

    /// Its layout qualifier in GLSL, if a shader can declare it.
    pub fn qualifier(self) -> Option<&'static str> {
        QUALIFIERS.split(' ').find(|qualifier| Self::from_qualifier(qualifier) == Some(self))
    }

    /// The one whose texel is an array of channels, red first.
    pub fn plain(channels: usize, bits: u32, encoding: Encoding) -> Option<Self> {
        Self::all().find(|it| (it.channels(), it.plain_bits(), it.encoding()) == (channels, Some(bits), encoding))
    }

    /// The bits of each channel, if a texel is an array of them, red first.
    pub fn plain_bits(self) -> Option<u32> {
        let bits = self.widest_bits();
        let in_order = (0..).zip(self.fields()).all(|(place, it)| (it.offset, it.bits) == (place * bits, bits));
        (in_order && bits.is_multiple_of(8)).then_some(bits)
    }

    /// The bits of its widest channel.
    pub fn widest_bits(self) -> u32 {
        self.fields().iter().map(|field| field.bits).max().unwrap_or(0)
    }

    /// The bytes of one texel.
    pub fn bytes(self) -> u32 {
        self.row().bytes
    }

    /// How many of red, green, blue and alpha it has.
    pub fn channels(self) -> usize {
        self.fields().len()
    }

    /// How its channels stand for numbers.
    pub fn encoding(self) -> Encoding {
        self.row().encoding
    }

    /// What a shader sees of its channels.
    pub fn numeric(self) -> Numeric {
        match self.encoding() {
            Encoding::Uint => Numeric::Unsigned,
            Encoding::Sint => Numeric::Signed,
            _ => Numeric::Float,
        }
    }

    pub(super) fn fields(self) -> &'static [Field] {
        &self.row().channels
    }

    pub(super) fn shared_exponent(self) -> Option<Field> {
        self.row().exponent
    }
}

/// Its name in Vulkan, without `VK_FORMAT_`.
impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.row().name)
    }
}

impl fmt::Debug for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
