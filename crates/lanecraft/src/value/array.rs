//! Places an array of numbers or records, from a file or from memory, by a shader's layout.

use std::convert::Infallible;
use std::io::{BufReader, Read};

use lanecraft_spirv::Scalar;

use super::shape::Field;
use super::{Content, Shape, ValueError, convert};

const NUMBERS_PER_BLOCK: usize = 4096;

/// Items that follow each other in C order, with little-endian numbers.
pub(crate) struct Array<'a> {
    pub item: Shape,
    pub item_size: u64,
    pub dimensions: Vec<u64>,
    pub data: Box<dyn Read + 'a>,
}

/// Where each number of an item lies, in the order in which the target takes them.
type Cells = Vec<(usize, Scalar)>;

impl<'a> Array<'a> {
    pub fn of_numbers(scalar: Scalar, bytes: &'a [u8]) -> Self {
        let item_size = scalar.size().into();
        Self {
            item: Shape::Number(scalar),
            item_size,
            dimensions: vec![bytes.len() as u64 / item_size],
            data: Box::new(bytes),
        }
    }

    /// Whether placing it would only copy its bytes.
    pub fn lies_as(&self, target: Shape) -> bool {
        let own = self.shape();
        target.fitted_to_numbers(own.numbers()).is_ok_and(|target| {
            target.size() == self.size()
                && match self.item {
                    Shape::Number(scalar) => target.is_all(scalar),
                    _ => *target.only_field() == own || target == own,
                }
        })
    }

    /// The bytes of all its items.
    pub fn size(&self) -> u64 {
        self.dimensions.iter().fold(self.item_size, |size, &length| size.saturating_mul(length))
    }

    /// The layout that it has itself.
    pub fn shape(&self) -> Shape {
        let wrap = |(inner, stride): (Shape, u64), &length: &u64| {
            (Shape::list(inner, stride, length), stride.saturating_mul(length))
        };
        self.dimensions.iter().rev().fold((self.item.clone(), self.item_size), wrap).0
    }

    /// Numbers go to `target` in order, and a record's fields by name.
    pub fn place(self, target: Shape) -> Result<Content<'a>, ValueError> {
        let mut cells = vec![];
        let given = self.shape().numbers();
        if given > 0 {
            arrange(&self.item, 0, &target, &mut cells)?;
        }
        let target = target.fitted_to_numbers(given)?;
        Ok(Content::new(target.size(), move |bytes| self.transfer(&cells, &target, bytes)))
    }

    fn transfer(self, cells: &[(usize, Scalar)], target: &Shape, bytes: &mut [u8]) -> Result<(), ValueError> {
        // Reads that are longer than this buffer bypass it.
        let mut data = BufReader::with_capacity(self.size().min(1 << 16) as usize, self.data);
        let (mut scratch, mut index, mut left) = (vec![], 0, &cells[..0]);
        target.for_each_run(0, &mut |range, to| {
            let size = to.size() as usize;
            // Records are converted a number at a time; plain numbers in blocks, or not at all.
            let step = match self.item {
                Shape::Number(from) if from == to => range.len(),
                Shape::Number(_) => NUMBERS_PER_BLOCK * size,
                _ => size,
            };
            for places in bytes[range].chunks_mut(step) {
                let count = places.len() / size;
                if self.item == Shape::Number(to) {
                    data.read_exact(places)?;
                } else {
                    if left.is_empty() {
                        scratch.resize(count * self.item_size as usize, 0);
                        data.read_exact(&mut scratch)?;
                        left = cells;
                    }
                    let &(offset, from) = left.split_off_first().ok_or(ValueError::TooFew)?;
                    convert(from, &scratch[offset..][..count * from.size() as usize], to, places, index)?;
                }
                index += count as u64;
            }
            Ok(())
        })
    }
}

/// Lists the numbers of `source`, taking the fields of each record in the order of the target's members.
fn arrange(source: &Shape, offset: usize, target: &Shape, cells: &mut Cells) -> Result<(), ValueError> {
    match source {
        Shape::Record(fields) => arrange_record(fields, offset, target, cells),
        Shape::List { element, stride, length } if matches!(source.dimensions().1, Shape::Record(_)) => (0..length
            .unwrap_or(0))
            .try_for_each(|index| arrange(element, offset + (index * stride) as usize, target, cells)),
        _ => {
            let Ok(()) = source.for_each_run::<Infallible>(offset, &mut |range, scalar| {
                cells.extend(range.step_by(scalar.size() as usize).map(|offset| (offset, scalar)));
                Ok(())
            });
            Ok(())
        }
    }
}

fn arrange_record(fields: &[Field], offset: usize, target: &Shape, cells: &mut Cells) -> Result<(), ValueError> {
    let Shape::Record(members) = target.dimensions().1 else {
        return Err(ValueError::Expected { expected: "numbers", found: "an array with named fields".to_owned() });
    };
    let find = |name: &str| fields.iter().find(|field| field.name == name);
    if let [only] = &members[..]
        && find(&only.name).is_none()
    {
        return arrange_record(fields, offset, &only.shape, cells);
    }
    check_names(fields.iter().map(|field| &*field.name), members)?;
    members.iter().try_for_each(|member| {
        let field = find(&member.name).ok_or_else(|| ValueError::MissingMember(member.name.clone()))?;
        let fits = member.shape.clone().fitted_to_numbers(field.shape.numbers());
        let arranged = fits.and_then(|_| arrange(&field.shape, offset + field.offset as usize, &member.shape, cells));
        arranged.map_err(|cause| cause.within(&member.name))
    })
}

/// Fails on a name that is no member's.
pub(super) fn check_names<'a>(mut names: impl Iterator<Item = &'a str>, members: &[Field]) -> Result<(), ValueError> {
    let Some(name) = names.find(|&name| members.iter().all(|member| member.name != name)) else { return Ok(()) };
    Err(ValueError::UnknownMember {
        name: name.to_owned(),
        valid: members.iter().map(|member| member.name.clone()).collect(),
    })
}
