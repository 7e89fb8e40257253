//! Values that need no file: zeros, and seeded random numbers.

use std::ops::Range;

use fastrand::Rng;
use lanecraft_spirv::Scalar;

use super::number::integers;
use super::{Content, Number, Shape, ValueError};

/// A draw that rounds to outside the range is made again. This many in a row mean that nothing lies inside.
const ATTEMPTS: usize = 200;

pub(crate) fn zeros(shape: Shape, count: Option<u64>) -> Result<Content<'static>, ValueError> {
    let shape = counted(shape, count, "zeros")?;
    Ok(Content::new(shape.size(), move |bytes| {
        // Reading is cheaper than writing to pages that the system has not yet had to provide.
        shape.for_each_run(0, &mut |range, _| {
            bytes[range]
                .chunks_mut(4096)
                .filter(|page| page.iter().fold(0, |any, byte| any | byte) != 0)
                .for_each(|page| page.fill(0));
            Ok(())
        })
    }))
}

/// With no `range`, integers take all their values and floats lie in 0..1.
pub(crate) fn random(
    shape: Shape,
    count: Option<u64>,
    range: Option<Range<f64>>,
    seed: u64,
) -> Result<Content<'static>, ValueError> {
    let shape = counted(shape, count, "random")?;
    let mut rng = Rng::with_seed(seed);
    Ok(Content::new(shape.size(), move |bytes| {
        shape.for_each_run(0, &mut |run, scalar| {
            let places = bytes[run].chunks_exact_mut(scalar.size() as usize);
            let Range { start: low, end: high } = range.clone().unwrap_or(0.0..1.0);
            fill(places, scalar, range.as_ref(), &mut rng).ok_or(ValueError::Range { low, high, scalar })
        })
    }))
}

fn fill<'a>(
    mut places: impl Iterator<Item = &'a mut [u8]>,
    scalar: Scalar,
    range: Option<&Range<f64>>,
    rng: &mut Rng,
) -> Option<()> {
    if let Some(all) = integers(scalar) {
        let (first, last) = range.map_or((*all.start(), *all.end()), |it| {
            (it.start.ceil() as i128, (it.end.ceil() as i128).saturating_sub(1))
        });
        (first <= last && all.contains(&first) && all.contains(&last)).then_some(())?;
        let span = (last - first) as u64;
        return places
            .try_for_each(|place| Number::Int(first + i128::from(rng.u64(..=span))).store(scalar, place).ok());
    }
    let range = range.unwrap_or(&(0.0..1.0));
    [range.start, range.end]
        .iter()
        .all(|&end| end.is_finite() && Number::Float(end).to_bits(scalar).is_ok())
        .then_some(())?;
    places.try_for_each(|place| {
        (0..ATTEMPTS).find_map(|_| {
            let share = rng.f64();
            Number::Float(range.start * (1.0 - share) + range.end * share).store(scalar, place).ok()?;
            matches!(Number::load(scalar, place), Number::Float(stored) if range.contains(&stored)).then_some(())
        })
    })
}

/// Settles the runtime array. Without one, a count must agree with what is there.
fn counted(shape: Shape, count: Option<u64>, keyword: &'static str) -> Result<Shape, ValueError> {
    match count {
        None if shape.runtime_array().is_some() => Err(ValueError::NeedsCount(keyword)),
        Some(count) if shape.runtime_array().is_none() && count != fixed_length(&shape) => {
            Err(ValueError::NeedsNoCount(count))
        }
        _ => Ok(shape.with_length(count.unwrap_or(0))),
    }
}

fn fixed_length(shape: &Shape) -> u64 {
    match shape {
        Shape::Record(fields) if fields.len() == 1 => fixed_length(&fields[0].shape),
        Shape::List { length: Some(length), .. } => *length,
        _ => 1,
    }
}
