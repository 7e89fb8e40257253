//! `EXPECT`: compares buffers with what a script says of them, by Amber's rules.

use std::cmp::Ordering;

use lanecraft_amber::{Comparison, Element, Number, Tolerance};
use lanecraft_report::Diagnostic;

use super::contents::Contents;
use super::layout::{Class, Field, Value};
use super::texel;

const FLOAT_TOLERANCE: Tolerance = Tolerance::Percent(0.000_001);
const TEXEL_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);
/// How many differences a failure lists.
const SHOWN: usize = 4;

/// A failure is a diagnostic that still lacks its line.
pub(super) type Outcome = Result<(), Box<Diagnostic>>;

fn fail(message: String) -> Outcome {
    Err(Diagnostic::error(message).into())
}

/// Gathers the differences that a comparison finds.
#[derive(Default)]
struct Differences {
    count: u64,
    first: Vec<(String, String)>,
}

impl Differences {
    /// Counts one. `describe` says where it is, and what is wrong there.
    fn add(&mut self, describe: impl FnOnce() -> (String, String)) {
        self.count += 1;
        if self.first.len() < SHOWN {
            self.first.push(describe());
        }
    }

    fn outcome(self, message: impl FnOnce(u64) -> String) -> Outcome {
        if self.count == 0 {
            return Ok(());
        }
        let error = Diagnostic::error(message(self.count)).with_kind("expect");
        Err(self.first.into_iter().fold(error, |error, (place, what)| error.with_detail(&place, what)).into())
    }
}

fn place(buffer: &Contents<'_>, offset: u64) -> String {
    format!("{}[{}], byte {offset}", buffer.name, offset / buffer.layout.stride)
}

/// NaN is near NaN, and an infinity only near itself.
fn is_near(actual: Value, expected: Value, tolerance: Tolerance) -> bool {
    let wanted = expected.to_f64();
    if !wanted.is_finite() {
        return actual.to_f64() == wanted || wanted.is_nan() && actual.to_f64().is_nan();
    }
    let allowed = match tolerance {
        Tolerance::Absolute(amount) => amount,
        Tolerance::Percent(percent) => percent / 100.0 * wanted.abs(),
    };
    actual.minus(expected).abs() <= allowed
}

/// The numbers from the byte `offset` on. Like Amber, it applies the first tolerance to all of them.
pub(super) fn values(
    buffer: &Contents<'_>,
    offset: u64,
    tolerances: &[Tolerance],
    comparison: Comparison,
    values: &[Number],
) -> Outcome {
    let Contents { name, data_type, layout, bytes, .. } = buffer;
    let start = offset.min(bytes.len() as u64);
    let fields: Vec<_> =
        layout.repeated(start / layout.stride).skip_while(|field| field.offset < start).take(values.len()).collect();
    if offset > start || fields.iter().any(|field| field.end() > bytes.len() as u64) {
        let count = values.len();
        return fail(format!(
            "{count} values from byte {offset} on lie past the end of `{name}`, which has {} bytes",
            bytes.len()
        ));
    }
    if !offset.is_multiple_of(layout.stride) && fields.first().is_some_and(|field| field.offset != offset) {
        return fail(format!("IDX counts bytes, and no number of `{name}` ({data_type}) starts at byte {offset}"));
    }
    let mut differences = Differences::default();
    for (field, &number) in fields.iter().zip(values) {
        let (actual, expected) =
            (field.read(bytes), field.expected(number).map_err(|error| Diagnostic::error(error.to_string()))?);
        let default = if field.class == Class::Float { FLOAT_TOLERANCE } else { Tolerance::Absolute(0.0) };
        let is_equal = is_near(actual, expected, tolerances.first().copied().unwrap_or(default));
        let order = actual.order(expected);
        let (holds, relation) = match comparison {
            Comparison::Eq => (is_equal, ""),
            Comparison::Ne => (!is_equal, "anything but "),
            Comparison::Lt => (order.is_some_and(Ordering::is_lt), "less than "),
            Comparison::Le => (order.is_some_and(Ordering::is_le), "at most "),
            Comparison::Gt => (order.is_some_and(Ordering::is_gt), "more than "),
            Comparison::Ge => (order.is_some_and(Ordering::is_ge), "at least "),
        };
        if !holds {
            differences.add(|| (place(buffer, field.offset), format!("is {actual}, expected {relation}{expected}")));
        }
    }
    differences.outcome(|count| format!("`{name}` is not as expected in {count} of {} values", values.len()))
}

/// Every texel of a rectangle. Channels that the format lacks are not compared.
pub(super) fn color(
    buffer: &Contents<'_>,
    origin: [u32; 2],
    size: [u32; 2],
    color: &[u8],
    tolerances: &[Tolerance],
) -> Outcome {
    let name = buffer.name;
    let [width, height] =
        buffer.sides.map_or([buffer.elements(), 1], |[width, height, _]| [width.into(), height.into()]);
    let [columns, rows] = [0, 1].map(|axis| u64::from(origin[axis])..u64::from(origin[axis]) + u64::from(size[axis]));
    if columns.end > width || rows.end > height || (rows.end - 1) * width + columns.end > buffer.elements() {
        return fail(format!("the rectangle does not lie within `{name}`, which is {width} by {height}"));
    }
    if matches!(buffer.data_type.element, Element::Struct(_) | Element::Numbers { columns: 2.., .. }) {
        return fail(format!("`{name}` holds {}, which has no colour", buffer.data_type));
    }
    let mut differences = Differences::default();
    let places = rows.flat_map(|y| columns.clone().map(move |x| (x, y)));
    let colours = texel::colours(buffer, places.clone().map(|(x, y)| y * width + x));
    for ((x, y), actual) in places.zip(colours.map_err(|error| Diagnostic::error(error.to_string()))?) {
        let differs = |(channel, &level): (usize, &u8)| {
            let tolerance = tolerances.get(channel).or(tolerances.first()).copied().unwrap_or(TEXEL_TOLERANCE);
            actual[channel]
                .is_some_and(|it| !is_near(Value::Single(it), Value::Single(f32::from(level) / 255.0), tolerance))
        };
        if color.iter().enumerate().any(differs) {
            let levels: Vec<_> = actual.iter().take(color.len()).flatten().map(|it| (it * 255.0).to_string()).collect();
            differences
                .add(|| (format!("{name} at {x}, {y}"), format!("is [{}], expected {color:?}", levels.join(", "))));
        }
    }
    differences.outcome(|count| {
        format!("`{name}` is not as expected in {count} of {} texels", u64::from(size[0]) * u64::from(size[1]))
    })
}

fn comparable(a: &Contents<'_>, b: &Contents<'_>) -> Outcome {
    if (&a.layout.fields, a.layout.stride, a.bytes.len()) == (&b.layout.fields, b.layout.stride, b.bytes.len()) {
        return Ok(());
    }
    let describe =
        |it: &Contents<'_>| format!("`{}` ({} of {}, {} bytes)", it.name, it.elements(), it.data_type, it.bytes.len());
    fail(format!("cannot compare {} with {}", describe(a), describe(b)))
}

/// The same bytes, those of the padding included.
pub(super) fn equal(a: &Contents<'_>, b: &Contents<'_>) -> Outcome {
    comparable(a, b)?;
    if a.bytes == b.bytes {
        return Ok(());
    }
    let first = a.bytes.iter().zip(&b.bytes).take_while(|(a, b)| a == b).count();
    let show = |field: Field, bytes| match field.class {
        // Two NaNs may differ in their bits alone.
        Class::Float => format!("{} ({:#x})", field.read(bytes), field.bits(bytes)),
        Class::Signed | Class::Unsigned => field.read(bytes).to_string(),
    };
    let mut differences = Differences::default();
    for field in a.fields().filter(|field| field.bits(&a.bytes) != field.bits(&b.bytes)) {
        differences.add(|| {
            (place(a, field.offset), format!("is {}, expected {}", show(field, &a.bytes), show(field, &b.bytes)))
        });
    }
    differences.outcome(|count| {
        format!("`{}` differs from `{}` in {count} of {} values", a.name, b.name, a.fields().count())
    })?;
    fail(format!("`{}` differs from `{}` in the padding between values, first at byte {first}", a.name, b.name))
}

/// The root mean square of the differences between their numbers.
pub(super) fn rmse(a: &Contents<'_>, b: &Contents<'_>, tolerance: f64) -> Outcome {
    comparable(a, b)?;
    let squares: f64 = a.fields().map(|field| field.read(&a.bytes).minus(field.read(&b.bytes)).powi(2)).sum();
    at_most("root mean square error", a, b, (squares / a.fields().count().max(1) as f64).sqrt(), tolerance)
}

/// The largest earth mover's distance between two channels' histograms, scaled to 0..1.
pub(super) fn histogram(a: &Contents<'_>, b: &Contents<'_>, tolerance: f64) -> Outcome {
    comparable(a, b)?;
    let channels = &a.layout.fields;
    if channels.len() != 4 || channels.iter().any(|field| (field.bytes, field.class) != (1, Class::Unsigned)) {
        return fail(format!(
            "a histogram needs four unsigned channels of 8 bits, and `{}` holds {}",
            a.name, a.data_type
        ));
    }
    let distance = |channel: &Field| {
        let mut surplus = [0i64; 256];
        for (buffer, weight) in [(a, 1), (b, -1)] {
            for texel in buffer.bytes.chunks_exact(buffer.layout.stride as usize) {
                surplus[channel.bits(texel) as usize] += weight;
            }
        }
        // In one dimension, what must cross from a level to the next is the surplus of all levels up to it.
        let (_, moved) =
            surplus.iter().fold((0, 0), |(carried, moved), more| (carried + more, moved + (carried + more).abs()));
        moved as f64 / a.elements().max(1) as f64 / 256.0
    };
    at_most("histogram distance", a, b, channels.iter().map(distance).fold(0.0, f64::max), tolerance)
}

fn at_most(measure: &str, a: &Contents<'_>, b: &Contents<'_>, value: f64, tolerance: f64) -> Outcome {
    if value as f32 <= tolerance as f32 {
        return Ok(());
    }
    let message = format!("the {measure} between `{}` and `{}` is {}, above {tolerance}", a.name, b.name, value as f32);
    Err(Diagnostic::error(message).with_kind("expect").into())
}
