//! Places JSON by a shader's layout: objects by their names, arrays flattened in C order.

use std::collections::BTreeMap;
use std::iter::Peekable;

use lanecraft_spirv::Scalar;
use serde_json::{Map, Value};

use super::array::check_names;
use super::shape::Field;
use super::{Content, Number, Shape, ValueError};

/// Parses text or a file's bytes, which may start with a byte-order mark.
pub(crate) fn parse_json(bytes: &[u8]) -> Result<Value, ValueError> {
    serde_json::from_str(&lanecraft_report::Source::decode("", bytes).text).map_err(ValueError::Json)
}

/// Each `"&FILE"` in `value`, with its `&`.
pub(crate) fn addressed_files(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) if text.starts_with('&') => vec![text],
        Value::Array(items) => items.iter().flat_map(addressed_files).collect(),
        Value::Object(members) => members.values().flat_map(addressed_files).collect(),
        _ => vec![],
    }
}

/// `addresses` has an entry for each of [`addressed_files`].
pub(crate) fn from_json(
    value: &Value,
    shape: Shape,
    addresses: &BTreeMap<&str, u64>,
) -> Result<Content<'static>, ValueError> {
    let mut placer = Placer { addresses, numbers: vec![], runtime_length: 0 };
    placer.all(value, &shape, 0)?;
    let Placer { numbers, runtime_length, .. } = placer;
    Ok(Content::new(shape.with_length(runtime_length).size(), move |bytes| {
        numbers.into_iter().try_for_each(|(offset, scalar, number)| number.store(scalar, &mut bytes[offset as usize..]))
    }))
}

/// The values of nested arrays, one after another.
type Items<'v> = Peekable<std::vec::IntoIter<&'v Value>>;

struct Placer<'a> {
    addresses: &'a BTreeMap<&'a str, u64>,
    numbers: Vec<(u64, Scalar, Number)>,
    runtime_length: u64,
}

impl Placer<'_> {
    /// Fills `shape` with all of `value`.
    fn all(&mut self, value: &Value, shape: &Shape, offset: u64) -> Result<(), ValueError> {
        let mut flat = vec![];
        flatten(value, &mut flat);
        // Where each item is one number, the error can give both counts.
        if flat.iter().all(|item| !item.is_object() && self.address(item).is_none()) {
            shape.clone().fitted_to_numbers(flat.len() as u64)?;
        }
        let mut items = flat.into_iter().peekable();
        self.take(&mut items, shape, offset)?;
        items.next().map_or(Ok(()), |_| Err(ValueError::TooMany))
    }

    /// Fills `shape` with as many items as it needs.
    fn take(&mut self, items: &mut Items<'_>, shape: &Shape, offset: u64) -> Result<(), ValueError> {
        match shape {
            Shape::Number(scalar) => self.number(items.next().ok_or(ValueError::TooFew)?, *scalar, offset),
            Shape::List { element, stride, length } => self.list(items, element, *stride, *length, offset),
            Shape::Record(members) => {
                // An object without the only member's name is meant for that member.
                let is_ours = |object: &&Map<String, Value>| match &members[..] {
                    [only] => object.contains_key(&only.name) || !matches!(only.shape.dimensions().1, Shape::Record(_)),
                    _ => true,
                };
                if let Some(object) = items.peek().and_then(|item| item.as_object()).filter(is_ours) {
                    items.next();
                    return self.object(object, members, offset);
                }
                members.iter().try_for_each(|it| {
                    self.take(items, &it.shape, offset.saturating_add(it.offset))
                        .map_err(|cause| cause.within(&it.name))
                })
            }
        }
    }

    fn object(&mut self, object: &Map<String, Value>, members: &[Field], offset: u64) -> Result<(), ValueError> {
        check_names(object.keys().map(String::as_str), members)?;
        members.iter().try_for_each(|it| {
            let value = object.get(&it.name).ok_or_else(|| ValueError::MissingMember(it.name.clone()))?;
            self.all(value, &it.shape, offset.saturating_add(it.offset)).map_err(|cause| cause.within(&it.name))
        })
    }

    fn list(
        &mut self,
        items: &mut Items<'_>,
        element: &Shape,
        stride: u64,
        length: Option<u64>,
        offset: u64,
    ) -> Result<(), ValueError> {
        // Shaders without 64-bit integers hold an address in a uvec2.
        if (element, stride, length) == (&Shape::Number(Scalar::U32), 4, Some(2))
            && let Some(item) = items.next_if(|item| self.address(item).is_some())
        {
            return self.number(item, Scalar::U64, offset);
        }
        let mut index = 0;
        while element.numbers() > 0 && length.map_or(items.peek().is_some(), |length| index < length) {
            let start = offset.saturating_add(index.saturating_mul(stride));
            self.take(items, element, start).map_err(|cause| cause.within(format!("element {index}")))?;
            index += 1;
        }
        if length.is_none() {
            self.runtime_length = index;
        }
        Ok(())
    }

    fn number(&mut self, item: &Value, scalar: Scalar, offset: u64) -> Result<(), ValueError> {
        let expected = |expected, found: &str| ValueError::Expected { expected, found: found.to_owned() };
        let number = match (item, self.address(item)) {
            (_, Some(address)) if matches!(scalar, Scalar::U64 | Scalar::I64) => Number::Int(address.into()),
            (_, Some(_)) => {
                return Err(expected("a number", "an address, which needs a reference, a uint64_t or a uvec2"));
            }
            (Value::Number(it), _) => {
                it.as_i128().map_or_else(|| Number::Float(it.as_f64().unwrap_or(f64::NAN)), Number::Int)
            }
            (Value::Bool(truth), _) => Number::Int((*truth).into()),
            (Value::String(text), _) => text.parse()?,
            (Value::Null, _) => return Err(expected("a number", "null")),
            _ => return Err(expected("a number", "an object")),
        };
        number.to_bits(scalar)?;
        self.numbers.push((offset, scalar, number));
        Ok(())
    }

    fn address(&self, item: &Value) -> Option<u64> {
        self.addresses.get(item.as_str()?).copied()
    }
}

fn flatten<'v>(value: &'v Value, flat: &mut Vec<&'v Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| flatten(item, flat)),
        _ => flat.push(value),
    }
}
