//! NumPy's `.npy` files.

use std::io::{self, Cursor, Read, Take, Write};
use std::ops::Range;

use lanecraft_spirv::Scalar;
use npyz::{DType, Endianness, TypeChar, TypeStr, WriterBuilder};

use super::npy_header::Header;
use super::number::family;
use super::shape::Field;
use super::{Array, Shape, ValueError};

/// Reads the header of a file, all of which `file` is limited to. The data is left to be read straight into a
/// buffer, unless it is big-endian or in Fortran order.
pub(crate) fn read_npy(mut file: Take<Box<dyn Read>>) -> Result<Array<'static>, ValueError> {
    read_data(&Header::read(&mut file).map_err(ValueError::Npy)?, file)
}

/// The same for a file of plain numbers, with their type. That tells booleans from bytes, which the array does not.
pub(crate) fn read_npy_numbers(mut file: Take<Box<dyn Read>>) -> Result<(Scalar, Array<'static>), ValueError> {
    let header = Header::read(&mut file).map_err(ValueError::Npy)?;
    let scalar = match &header.dtype {
        DType::Plain(plain) if plain.type_char() == TypeChar::Bool => Scalar::Bool,
        DType::Plain(plain) => scalar_of(plain).ok_or_else(|| ValueError::NpyType(header.dtype.descr()))?,
        other => return Err(ValueError::Expected { expected: "an array of plain numbers", found: other.descr() }),
    };
    Ok((scalar, read_data(&header, file)?))
}

fn read_data(header: &Header, file: Take<Box<dyn Read>>) -> Result<Array<'static>, ValueError> {
    let (dtype, left) = (&header.dtype, file.limit());
    let item_size = size_of_dtype(dtype);
    let mut array =
        Array { item: shape_of(dtype)?, item_size, dimensions: header.dimensions.clone(), data: Box::new(file) };
    let size = array.size();
    if size != left {
        return Err(ValueError::Npy(format!("its header describes {size} bytes of data, but {left} follow")));
    }
    let mut swaps = vec![];
    if size > 0 {
        big_endian_numbers(dtype, 0, &mut swaps);
    }
    let transposed = size > 0 && header.is_fortran;
    if swaps.is_empty() && !transposed {
        return Ok(array);
    }
    let mut data = vec![];
    array.data.read_to_end(&mut data)?;
    for item in data.chunks_exact_mut(item_size as usize) {
        swaps.iter().for_each(|number| item[number.clone()].reverse());
    }
    if transposed {
        data = in_c_order(&data, item_size as usize, &header.dimensions);
    }
    Ok(Array { data: Box::new(Cursor::new(data)), ..array })
}

/// Writes lists as dimensions and records as a structured type, without the layout's padding.
pub(crate) fn write_npy(shape: &Shape, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let (dimensions, item) = shape.dimensions();
    write_header(dtype_of(item)?, &dimensions, out)?;
    shape.for_each_run(0, &mut |range, _| out.write_all(&bytes[range]))
}

/// Writes numbers in C order, or booleans of one byte each.
pub(crate) fn write_npy_numbers(scalar: Scalar, shape: &[u64], bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let dtype = match scalar {
        Scalar::Bool => DType::Plain("|b1".parse().map_err(io::Error::other)?),
        _ => dtype_of(&Shape::Number(scalar))?,
    };
    write_header(dtype, shape, out)?;
    out.write_all(bytes)
}

/// The type of its items without their padding, as a `.npy` header spells it.
pub(crate) fn npy_descr(shape: &Shape) -> io::Result<String> {
    Ok(dtype_of(shape.dimensions().1)?.descr())
}

fn write_header(dtype: DType, dimensions: &[u64], out: &mut dyn Write) -> io::Result<()> {
    npyz::WriteOptions::new_header_only().dtype(dtype).shape(dimensions).writer(out).write_header_only().map(drop)
}

fn size_of_dtype(dtype: &DType) -> u64 {
    dtype.num_bytes().map_or(u64::MAX, |size| size as u64)
}

/// Each field with its offset. NumPy writes padding as fields without a name.
fn named_fields(fields: &[npyz::Field]) -> impl Iterator<Item = (u64, &npyz::Field)> {
    let offsets = fields
        .iter()
        .scan(0, |end: &mut u64, it| Some(std::mem::replace(end, end.saturating_add(size_of_dtype(&it.dtype)))));
    offsets.zip(fields).filter(|(_, field)| !field.name.is_empty())
}

fn shape_of(dtype: &DType) -> Result<Shape, ValueError> {
    Ok(match dtype {
        DType::Plain(plain) => Shape::Number(scalar_of(plain).ok_or_else(|| ValueError::NpyType(dtype.descr()))?),
        DType::Array(length, element) => Shape::list(shape_of(element)?, size_of_dtype(element), *length),
        DType::Record(fields) => {
            let field = |(offset, it): (u64, &npyz::Field)| {
                Ok(Field { name: it.name.clone(), offset, shape: shape_of(&it.dtype)? })
            };
            Shape::Record(named_fields(fields).map(field).collect::<Result<_, ValueError>>()?)
        }
    })
}

fn scalar_of(plain: &TypeStr) -> Option<Scalar> {
    use Scalar::*;
    let code = if plain.type_char() == TypeChar::Bool { TypeChar::Uint } else { plain.type_char() };
    let matches =
        |scalar: &Scalar| family(*scalar).starts_with(code.to_str()) && plain.size_field() == u64::from(scalar.size());
    [I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64].into_iter().find(matches)
}

fn dtype_of(shape: &Shape) -> io::Result<DType> {
    Ok(match shape {
        Shape::Number(scalar) => {
            let order = if scalar.size() == 1 { '|' } else { '<' };
            DType::Plain(
                format!("{order}{}{}", &family(*scalar)[..1], scalar.size()).parse().map_err(io::Error::other)?,
            )
        }
        Shape::List { element, length, .. } => DType::Array(length.unwrap_or(0), Box::new(dtype_of(element)?)),
        Shape::Record(fields) => {
            let field = |it: &Field| Ok(npyz::Field { name: it.name.clone(), dtype: dtype_of(&it.shape)? });
            DType::Record(fields.iter().map(field).collect::<io::Result<_>>()?)
        }
    })
}

fn big_endian_numbers(dtype: &DType, offset: u64, found: &mut Vec<Range<usize>>) {
    match dtype {
        DType::Plain(plain) if plain.endianness() == Endianness::Big => {
            found.push(offset as usize..(offset + plain.size_field()) as usize);
        }
        DType::Array(length, element) if size_of_dtype(element) > 0 => {
            (0..*length).for_each(|index| big_endian_numbers(element, offset + index * size_of_dtype(element), found));
        }
        DType::Record(fields) => {
            named_fields(fields).for_each(|(start, it)| big_endian_numbers(&it.dtype, offset + start, found))
        }
        _ => {}
    }
}

fn in_c_order(data: &[u8], item_size: usize, dimensions: &[u64]) -> Vec<u8> {
    let strides: Vec<u64> = (0..dimensions.len()).map(|axis| dimensions[..axis].iter().product()).collect();
    let mut ordered = Vec::with_capacity(data.len());
    for index in 0..(data.len() / item_size) as u64 {
        let axes = dimensions.iter().zip(&strides).rev();
        let (_, stored) =
            axes.fold((index, 0), |(rest, stored), (length, stride)| (rest / length, stored + rest % length * stride));
        ordered.extend_from_slice(&data[stored as usize * item_size..][..item_size]);
    }
    ordered
}
