//! A layout reduced to what values care about: numbers, lists and records.

use lanecraft_spirv::{Layout, Member, Scalar};

use super::ValueError;

/// Where numbers lie. A vector is a list, a matrix a list of columns, and an address a `uint64_t`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Number(Scalar),
    /// `length` is `None` for a runtime array whose length is not settled, which counts as empty.
    List {
        element: Box<Shape>,
        stride: u64,
        length: Option<u64>,
    },
    Record(Vec<Field>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub name: String,
    pub offset: u64,
    pub shape: Shape,
}

impl Shape {
    pub fn of(layout: &Layout) -> Self {
        let list = |element, stride: u32, length: u32| Self::list(element, stride.into(), length.into());
        match *layout {
            Layout::Scalar(scalar) => Self::Number(scalar),
            Layout::Address => Self::Number(Scalar::U64),
            Layout::Vector { scalar, length } => list(Self::Number(scalar), scalar.size(), length),
            Layout::Matrix { scalar, columns, rows, column_stride, row_stride } => {
                list(list(Self::Number(scalar), row_stride, rows), column_stride, columns)
            }
            Layout::Array { ref element, stride, length } => Self::List {
                element: Box::new(Self::of(element)),
                stride: stride.into(),
                length: length.map(u64::from),
            },
            Layout::Struct { ref members, .. } => Self::record(members),
        }
    }

    pub fn record(members: &[Member]) -> Self {
        let field =
            |it: &Member| Field { name: it.name.clone(), offset: it.offset.into(), shape: Self::of(&it.layout) };
        Self::Record(members.iter().map(field).collect())
    }

    pub fn list(element: Self, stride: u64, length: u64) -> Self {
        Self::List { element: Box::new(element), stride, length: Some(length) }
    }

    /// Bytes up to the end of its last number.
    pub fn extent(&self) -> u64 {
        match self {
            Self::Number(scalar) => scalar.size().into(),
            Self::List { length: None | Some(0), .. } => 0,
            Self::List { element, stride, length: Some(length) } => {
                (length - 1).saturating_mul(*stride).saturating_add(element.extent())
            }
            Self::Record(fields) => furthest(fields, Self::extent),
        }
    }

    /// Bytes with the padding of a list's last element, without which a shader would count one fewer.
    pub fn size(&self) -> u64 {
        match self {
            Self::Number(_) => self.extent(),
            Self::List { stride, length, .. } => length.unwrap_or(0).saturating_mul(*stride).max(self.extent()),
            Self::Record(fields) => furthest(fields, Self::size),
        }
    }

    /// How many numbers it holds.
    pub fn numbers(&self) -> u64 {
        match self {
            Self::Number(_) => 1,
            Self::List { element, length, .. } => element.numbers().saturating_mul(length.unwrap_or(0)),
            Self::Record(fields) => fields.iter().fold(0, |sum, field| field.shape.numbers().saturating_add(sum)),
        }
    }

    /// The offset, stride and element of the unsettled runtime array that it ends in.
    pub fn runtime_array(&self) -> Option<(u64, u64, &Self)> {
        match self {
            Self::List { element, stride, length: None } => Some((0, *stride, element)),
            Self::Record(fields) => {
                let last = fields.last()?;
                last.shape.runtime_array().map(|(offset, stride, element)| (last.offset + offset, stride, element))
            }
            _ => None,
        }
    }

    /// Settles the length of its runtime array, if it has one.
    pub fn with_length(mut self, count: u64) -> Self {
        match &mut self {
            Self::List { length: length @ None, .. } => *length = Some(count),
            Self::Record(fields) => {
                let last = fields.pop().map(|last| Field { shape: last.shape.with_length(count), ..last });
                fields.extend(last);
            }
            _ => {}
        }
        self
    }

    /// With as many elements as a shader finds in `size` bytes.
    pub fn fitted_to_bytes(self, size: u64) -> Result<Self, ValueError> {
        let count = self.runtime_array().map_or(0, |(offset, stride, _)| size.saturating_sub(offset) / stride);
        let fitted = self.with_length(count);
        let needed = fitted.extent();
        if size < needed { Err(ValueError::TooShort { given: size, needed }) } else { Ok(fitted) }
    }

    /// With as many elements as make it hold exactly `given` numbers.
    pub fn fitted_to_numbers(self, given: u64) -> Result<Self, ValueError> {
        let (fixed, each) = (self.numbers(), self.runtime_array().map_or(0, |(.., element)| element.numbers()));
        let rest = given.checked_sub(fixed).filter(|rest| rest.is_multiple_of(each));
        let rest = rest.ok_or(ValueError::Count { given, fixed, each })?;
        Ok(self.with_length(rest.checked_div(each).unwrap_or(0)))
    }

    /// A record's only field, or else itself.
    pub fn only_field(&self) -> &Self {
        match self {
            Self::Record(fields) if fields.len() == 1 => &fields[0].shape,
            _ => self,
        }
    }

    /// The lengths of the lists that it starts with, and what they hold.
    pub fn dimensions(&self) -> (Vec<u64>, &Self) {
        let (mut lengths, mut inner) = (vec![], self);
        while let Self::List { element, length, .. } = inner {
            lengths.push(length.unwrap_or(0));
            inner = element;
        }
        (lengths, inner)
    }

    /// Calls `visit` with each range of adjacent numbers of one type, in C order.
    pub fn for_each_run<E>(
        &self,
        offset: usize,
        visit: &mut impl FnMut(std::ops::Range<usize>, Scalar) -> Result<(), E>,
    ) -> Result<(), E> {
        match (self, self.packed()) {
            // An empty runtime array may start beyond the bytes, and a list may hold any number of empty ones.
            (Self::List { .. }, _) if self.numbers() == 0 => Ok(()),
            (_, Some(scalar)) | (&Self::Number(scalar), _) => visit(offset..offset + self.extent() as usize, scalar),
            (Self::List { element, stride, length }, _) => (0..length.unwrap_or(0))
                .try_for_each(|index| element.for_each_run(offset + (index * stride) as usize, visit)),
            (Self::Record(fields), _) => {
                fields.iter().try_for_each(|it| it.shape.for_each_run(offset + it.offset as usize, visit))
            }
        }
    }

    /// Whether it is numbers of this type from its start, in order and without a gap.
    pub fn is_all(&self, scalar: Scalar) -> bool {
        match self {
            Self::Number(own) => *own == scalar,
            Self::List { element, stride, .. } => *stride == element.extent() && element.is_all(scalar),
            Self::Record(fields) => {
                let next =
                    |end, it: &Field| (it.offset == end && it.shape.is_all(scalar)).then(|| end + it.shape.extent());
                fields.iter().try_fold(0, next).is_some()
            }
        }
    }

    /// The type of all its numbers, if they follow each other without a gap.
    pub fn packed(&self) -> Option<Scalar> {
        match self {
            Self::Number(scalar) => Some(*scalar),
            Self::List { element, stride, .. } => element.packed().filter(|_| *stride == element.extent()),
            Self::Record(_) => None,
        }
    }
}

fn furthest(fields: &[Field], measure: fn(&Shape) -> u64) -> u64 {
    fields.iter().map(|field| field.offset.saturating_add(measure(&field.shape))).max().unwrap_or(0)
}
