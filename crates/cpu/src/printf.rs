//! `debugPrintfEXT`: C's conversions, with `%v3f` for a vector and `%ul` for a 64-bit integer in hexadecimal.

use fish_printf::{Arg, printf_c_locale};
use lanecraft_ir::{FormatInfo, SourceLine, Type};

use crate::Invocation;

/// What one invocation printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Who printed it.
    pub invocation: Invocation,
    /// Where, if the module has lines.
    pub line: Option<SourceLine>,
    /// The text.
    pub text: String,
}

/// A message, after its workgroup's index and its local index.
pub(crate) type Printed = ((u64, u32), Message);

pub(crate) fn in_order(mut printed: Vec<Printed>) -> Vec<Message> {
    printed.sort_by_key(|(order, _)| *order);
    printed.into_iter().map(|(_, message)| message).collect()
}

/// A width or a precision of more digits than this would only fill the memory.
const MAX_DIGITS: usize = 3;

/// A conversion that is not understood, or has no argument left, is printed as it stands.
pub(crate) fn format(info: &FormatInfo, mut scalars: &[u64]) -> String {
    let (mut text, mut rest, mut arguments) = (String::new(), info.text.as_str(), info.arguments.iter());
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        rest = after;
        if let Some((conversion, after)) = Conversion::parse(after)
            && let Some(&(ty, count)) = arguments.next()
        {
            let components: Vec<_> =
                scalars.split_off(..count).unwrap_or_default().iter().map(|&bits| conversion.apply(ty, bits)).collect();
            text += &components.join(", ");
            rest = after;
        } else {
            text.push('%');
            rest = after.strip_prefix('%').unwrap_or(rest);
        }
    }
    text + rest
}

struct Conversion<'t> {
    /// The flags, the width and the precision.
    style: &'t str,
    letter: char,
}

impl<'t> Conversion<'t> {
    /// Reads what follows a `%`. The argument's own type says how wide it is and how many components it has.
    fn parse(text: &'t str) -> Option<(Self, &'t str)> {
        let (style, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"-+ #.".contains(c))?);
        let rest = rest.strip_prefix('v').and_then(|rest| rest.strip_prefix(['2', '3', '4'])).unwrap_or(rest);
        let (letter, rest) = match (rest.strip_prefix("ul"), rest.trim_start_matches(['l', 'h'])) {
            (Some(rest), _) => ('x', rest),
            (None, rest) => (rest.chars().next().filter(|&letter| "diouxXcpaAeEfFgG".contains(letter))?, &rest[1..]),
        };
        let modest =
            style.split(|c: char| !c.is_ascii_digit()).all(|number| number.trim_start_matches('0').len() <= MAX_DIGITS);
        modest.then_some((Self { style, letter }, rest))
    }

    fn apply(&self, ty: Type, bits: u64) -> String {
        let argument = match self.letter {
            'd' | 'i' if ty != Type::Bool => Arg::SInt(ty.signed(bits), 64),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                Arg::Float(Type::float(ty.bits()).map_or(bits as f64, |float| float.decode(bits)))
            }
            _ => Arg::UInt(bits),
        };
        let (mut text, specifier) = (String::new(), format!("%{}{}", self.style, self.letter));
        printf_c_locale(&mut text, specifier.as_str(), &mut [argument]).map_or(specifier.clone(), |_| text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(text: &str, arguments: &[(Type, usize)], scalars: &[u64]) -> String {
        format(
            &FormatInfo { text: text.into(), arguments: arguments.into(), purpose: lanecraft_ir::Purpose::Message },
            scalars,
        )
    }

    #[test]
    fn follows_c_and_the_vector_extension() {
        let half = 0.5f32.to_bits().into();
        assert_eq!(printed("%d %u %04X", &[(Type::I32, 1); 3], &[0xffff_fffe, 0xffff_fffe, 255]), "-2 4294967294 00FF");
        assert_eq!(
            printed("(%1.2v2f) %e", &[(Type::F32, 2), (Type::F32, 1)], &[half, 0, half]),
            "(0.50, 0.00) 5.000000e-01"
        );
        assert_eq!(
            printed("%lu %ul 100%%", &[(Type::I64, 1); 2], &[1 << 40, 1 << 40]),
            "1099511627776 10000000000 100%"
        );
    }

    #[test]
    fn leaves_what_it_cannot_fill() {
        assert_eq!(printed("%s %99999d %d %d %", &[(Type::I32, 1)], &[7]), "%s %99999d 7 %d %");
    }
}
