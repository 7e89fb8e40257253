//! What a script's buffer holds, on the host.

use lanecraft_amber::{Buffer, Data, DataType, Extent, FileKind, Number, Script};
use lanecraft_cpu::MAX_BUFFER_BYTES;
use lanecraft_report::Source;

use super::file::{ScriptFile, Stop, parse};
use super::image;
use super::layout::{Field, Layout, LayoutError};

/// A buffer's bytes, with the type and the shape that give them meaning.
pub(super) struct Contents<'a> {
    pub name: &'a str,
    pub data_type: &'a DataType,
    pub layout: Layout,
    /// Width, height and depth, if it was declared with them.
    pub sides: Option<[u32; 3]>,
    /// Its mip levels, of which `bytes` holds the first.
    pub levels: u32,
    pub bytes: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
enum DataError {
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error("{elements} elements of {stride} bytes are more than a buffer's limit of {MAX_BUFFER_BYTES} bytes")]
    TooLarge { elements: u64, stride: u64 },
    #[error("{values} numbers do not make whole elements of {fields} numbers each")]
    PartialElement { values: usize, fields: usize },
    #[error("the data has {given} elements, but the buffer is declared with {declared}")]
    Count { given: u64, declared: u64 },
    #[error("SERIES_FROM needs elements of one number each")]
    Series,
}

impl<'a> Contents<'a> {
    /// What `buffer` starts with.
    pub fn initial(file: &ScriptFile, script: &Script, buffer: &'a Buffer) -> Result<Self, Stop> {
        let at_its_line = |error: DataError| file.error(buffer.line, error);
        let mut layout =
            Layout::new(script, &buffer.data_type, buffer.packing).map_err(|error| at_its_line(error.into()))?;
        if image::is_tight(script, buffer) {
            layout.stride = layout.fields.last().map_or(layout.stride, |field| field.end());
        }
        let declared = buffer.extent.map(Extent::elements);
        let elements = declared.unwrap_or(0);
        let bytes = match &buffer.data {
            None => zeros(&layout, elements),
            Some(Data::Values(values)) => listed(&layout, values, declared),
            Some(Data::Fill(value)) => filled(&layout, *value, elements),
            Some(Data::Series { from, step }) => series(&layout, *from, *step, elements),
            // As in Amber, a file's length counts, and not the SIZE before it.
            Some(Data::File(FileKind::Binary, path)) => Ok(file.neighbour(buffer.line, path)?.1),
            Some(Data::File(FileKind::Text, path)) => {
                let (name, text) = file.neighbour(buffer.line, path)?;
                listed(&layout, &parse(&Source::decode(name, &text), lanecraft_amber::parse_numbers)?, None)
            }
            Some(Data::File(FileKind::Png, _)) => return Err(Stop::Skipped("the script needs a PNG file".to_owned())),
        };
        let sides = match buffer.extent {
            Some(Extent::Image(_, sides)) => Some(sides),
            _ => None,
        };
        let (levels, bytes) = (buffer.mip_levels.unwrap_or(1), bytes.map_err(at_its_line)?);
        Ok(Self { name: &buffer.name, data_type: &buffer.data_type, layout, sides, levels, bytes })
    }

    /// How many whole elements it holds.
    pub fn elements(&self) -> u64 {
        self.bytes.len() as u64 / self.layout.stride
    }

    /// Every number of every whole element.
    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.layout.repeated(0).take(self.elements() as usize * self.layout.fields.len())
    }
}

fn size(layout: &Layout, elements: u64) -> Result<usize, DataError> {
    let size = elements.checked_mul(layout.stride).filter(|&size| size <= MAX_BUFFER_BYTES as u64);
    Ok(size.ok_or(DataError::TooLarge { elements, stride: layout.stride })? as usize)
}

fn zeros(layout: &Layout, elements: u64) -> Result<Vec<u8>, DataError> {
    Ok(vec![0; size(layout, elements)?])
}

/// `elements` elements, with as many of `values` as they hold.
fn encoded(layout: &Layout, elements: u64, values: impl Iterator<Item = Number>) -> Result<Vec<u8>, DataError> {
    let mut bytes = zeros(layout, elements)?;
    for (field, value) in layout.repeated(0).take(elements as usize * layout.fields.len()).zip(values) {
        field.write(&mut bytes, value)?;
    }
    Ok(bytes)
}

fn listed(layout: &Layout, values: &[Number], declared: Option<u64>) -> Result<Vec<u8>, DataError> {
    let fields = layout.fields.len();
    if !values.len().is_multiple_of(fields) {
        return Err(DataError::PartialElement { values: values.len(), fields });
    }
    let given = (values.len() / fields) as u64;
    match declared {
        Some(declared) if declared != given => Err(DataError::Count { given, declared }),
        _ => encoded(layout, given, values.iter().copied()),
    }
}

fn filled(layout: &Layout, value: Number, elements: u64) -> Result<Vec<u8>, DataError> {
    let element = encoded(layout, 1, std::iter::repeat(value))?;
    Ok(element.repeat(size(layout, elements)? / element.len()))
}

/// Floats are summed step by step in f64, as Amber does.
fn series(layout: &Layout, from: Number, step: Number, elements: u64) -> Result<Vec<u8>, DataError> {
    if layout.fields.len() > 1 {
        return Err(DataError::Series);
    }
    let next = |&value: &Number| match (value, step) {
        (Number::Int(value), Number::Int(step)) => Some(Number::Int(value + step)),
        _ => Some(Number::Float(value.to_f64() + step.to_f64())),
    };
    encoded(layout, elements, std::iter::successors(Some(from), next))
}
