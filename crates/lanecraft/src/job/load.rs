//! Reads inputs into buffers.

use std::collections::BTreeMap;
use std::path::Path;

use lanecraft_cache::Key;
use lanecraft_spirv::Scalar;
use serde_json::Value;

use super::plan::Entry;
use crate::files::{self, Format};
use crate::value::{self, Array, Content, Picture, Shape};
use crate::{Buffer, Device, Error, Input, NameError, Result, ValueError};

/// Room for a `.npy` file whose elements are eight times as wide as the buffer's.
const FILE_BYTES_PER_BUFFER_BYTE: u64 = 8;
/// Parsed JSON takes some tens of times the memory of its text.
const MAX_JSON_BYTES: u64 = 256 << 20;

/// A buffer that the shader reaches by the address `"&FILE"`.
#[derive(Debug)]
pub(super) struct Addressed {
    pub buffer: Buffer,
    /// The file's own, since nothing says what the shader takes it for.
    pub shape: Shape,
    first_contents: Key,
}

impl Addressed {
    pub fn has_changed(&self) -> Result<bool> {
        Ok(fingerprint(&self.buffer)? != self.first_contents)
    }
}

fn fingerprint(buffer: &Buffer) -> Result<Key> {
    buffer.with_bytes(|bytes| Key::new("buffer", &[bytes]))
}

/// The layers of one buffer, opened and measured.
struct Stack<'a> {
    size: u64,
    contents: Vec<(Entry<'a>, Content<'a>)>,
}

impl Stack<'_> {
    fn write(self, bytes: &mut [u8]) -> Result<()> {
        self.contents.into_iter().try_for_each(|(entry, content)| {
            let part = &mut bytes[entry.target.offset() as usize..][..content.size as usize];
            (content.write)(part).map_err(|cause| blame(&entry, cause))
        })
    }
}

pub(super) struct Loader<'a> {
    pub device: &'a Device,
    /// By `&FILE`.
    pub addressed: BTreeMap<String, Addressed>,
    /// Of the pictures that have filled blocks.
    pub picture_sizes: Vec<[u32; 2]>,
}

impl<'d> Loader<'d> {
    pub fn new(device: &'d Device) -> Self {
        Self { device, addressed: BTreeMap::new(), picture_sizes: vec![] }
    }

    // These three fail outright if the file cannot be read, and inside if it holds something else.

    pub fn json_file(&self, path: &Path) -> Result<Result<Value, ValueError>> {
        Ok(value::parse_json(&files::read(path, MAX_JSON_BYTES)?))
    }

    pub fn npy(&self, path: &Path) -> Result<Result<Array<'static>, ValueError>> {
        Ok(value::read_npy(files::open(path, self.device.max_binding_bytes() * FILE_BYTES_PER_BUFFER_BYTE)?))
    }

    pub fn picture(&self, path: &Path) -> Result<Result<Picture, ValueError>> {
        Ok(Picture::decode(&files::read(path, self.device.max_binding_bytes())?))
    }

    pub fn buffer(&mut self, layers: &[Entry<'_>]) -> Result<Buffer> {
        let stack = self.stack(layers)?;
        self.device.buffer_with(stack.size, |bytes| stack.write(bytes))
    }

    pub fn push_constants(&mut self, layers: &[Entry<'_>]) -> Result<Vec<u8>> {
        let stack = self.stack(layers)?;
        let mut bytes = vec![0; stack.size as usize];
        stack.write(&mut bytes).map(|()| bytes)
    }

    fn stack<'e>(&mut self, layers: &[Entry<'e>]) -> Result<Stack<'e>> {
        let (mut stack, limit) = (Stack { size: 0, contents: vec![] }, self.device.max_binding_bytes());
        for entry in layers {
            let content = self.content(entry)?;
            let size = entry.target.offset().saturating_add(content.size);
            if size > limit {
                return Err(blame(entry, ValueError::TooLarge { size, limit }));
            }
            stack.size = stack.size.max(size);
            stack.contents.push((*entry, content));
        }
        Ok(stack)
    }

    fn content<'e>(&mut self, entry: &Entry<'e>) -> Result<Content<'e>> {
        let shape = entry.target.shape();
        let content = match entry.input {
            Input::File(path) => match Format::of(path) {
                Format::Png | Format::Jpeg => self.picture(path)?.and_then(|picture| self.pixels(picture, shape)),
                Format::Json => match self.json_file(path)? {
                    Ok(json) => self.json(&json, shape)?,
                    Err(cause) => Err(cause),
                },
                Format::Npy => self.npy(path)?.and_then(|array| array.place(shape)),
                _ => {
                    let file = files::open(path, self.device.max_binding_bytes())?;
                    fitting(entry, Content::raw(file.limit(), file))
                }
            },
            Input::Json(json) => self.json(json, shape)?,
            Input::Numbers(scalar, bytes) => Array::of_numbers(*scalar, bytes).place(shape),
            Input::Array(array) => array.open().and_then(|array| array.place(shape)),
            Input::Image { .. } => Err(ValueError::Expected {
                expected: "a count of elements for a block",
                found: "an image's size".into(),
            }),
            Input::Bytes(bytes) => fitting(entry, Content::raw(bytes.len() as u64, *bytes)),
            Input::OwnedBytes(bytes) => fitting(entry, Content::raw(bytes.len() as u64, &**bytes)),
            Input::Zeros(count) => value::zeros(shape, *count),
            Input::Random { count, range } => value::random(shape, *count, range.clone(), seed(entry)),
            Input::SameAs(_) | Input::Buffer(_) => return Err(NameError::CannotShare(entry.name.to_owned()).into()),
        };
        content.map_err(|cause| blame(entry, cause))
    }

    /// A vector takes as many channels as it has, a lone `uint` four bytes, and any other number one channel.
    fn pixels(&mut self, picture: Picture, shape: Shape) -> Result<Content<'static>, ValueError> {
        self.picture_sizes.push(picture.size());
        let (dimensions, item) = shape.only_field().dimensions();
        let channels = dimensions.last().copied().filter(|&length| dimensions.len() > 1 && length <= 4);
        match (item, channels) {
            (Shape::Number(Scalar::U32), None) => {
                let bytes = picture.into_array(Some(4), Some(Scalar::U8));
                let dimensions = bytes.dimensions[..2].into();
                Array { item: Shape::Number(Scalar::U32), item_size: 4, dimensions, ..bytes }.place(shape)
            }
            (Shape::Number(Scalar::F16 | Scalar::F32 | Scalar::F64), _) => {
                picture.into_array(channels, Some(Scalar::F32)).place(shape)
            }
            _ => picture.into_array(channels, None).place(shape),
        }
    }

    /// Fails outright if an addressed file does, and inside if the value does not suit `shape`.
    fn json(&mut self, json: &Value, shape: Shape) -> Result<Result<Content<'static>, ValueError>> {
        let addresses = value::addressed_files(json).into_iter().map(|name| Ok((name, self.address(name)?)));
        Ok(value::from_json(json, shape, &addresses.collect::<Result<_>>()?))
    }

    fn address(&mut self, name: &str) -> Result<u64> {
        if let Some(known) = self.addressed.get(name) {
            return known.buffer.address();
        }
        let path = Path::new(&name[1..]);
        let open = || files::open(path, self.device.max_binding_bytes());
        let (shape, content) = match Format::of(path) {
            Format::Json | Format::Png | Format::Jpeg => {
                let found = "a picture or JSON, whose numbers need a layout".to_owned();
                return Err(ValueError::Expected { expected: "a .npy file or raw bytes", found }.of(name));
            }
            Format::Npy => {
                let array = value::read_npy(open()?).map_err(|cause| cause.of(name))?;
                (array.shape(), Content::raw(array.size(), array.data))
            }
            _ => {
                let file = open()?;
                (Shape::list(Shape::Number(Scalar::U8), 1, file.limit()), Content::raw(file.limit(), file))
            }
        };
        let buffer =
            self.device.buffer_with(content.size, |bytes| (content.write)(bytes).map_err(|cause| cause.of(name)))?;
        let address = buffer.address()?;
        self.addressed.insert(name.to_owned(), Addressed { first_contents: fingerprint(&buffer)?, buffer, shape });
        Ok(address)
    }
}

pub(super) fn blame(entry: &Entry<'_>, cause: ValueError) -> Error {
    match entry.input {
        Input::File(path) => cause.within(path.display()).of(entry.name),
        _ => cause.of(entry.name),
    }
}

/// Raw bytes may run on past a block, but not past a member into the next.
fn fitting<'e>(entry: &Entry<'_>, content: Content<'e>) -> Result<Content<'e>, ValueError> {
    let (shape, given) = (entry.target.shape(), content.size);
    if entry.target.member.is_some() && shape.runtime_array().is_none() && given > shape.size() {
        return Err(ValueError::TooLong { given, size: shape.size() });
    }
    shape.fitted_to_bytes(given).map(|_| content)
}

/// Depends only on the place, so that no two resources get the same numbers and none changes with another.
pub(super) fn seed(entry: &Entry<'_>) -> u64 {
    let (set, binding) = entry.target.binding().unwrap_or((u32::MAX, 0));
    let parts = [set.into(), binding.into(), entry.target.index.unwrap_or(0).into(), entry.target.offset()];
    parts.into_iter().fold(0, |seed, part: u64| fastrand::Rng::with_seed(seed ^ part).u64(..))
}
