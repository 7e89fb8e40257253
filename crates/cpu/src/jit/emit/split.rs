//! Cuts one long LLVM function into *pieces*, each a function of its own.
//!
//! LLVM's time grows with the square of a function's size, in SSA construction, loop passes and register allocation
//! alike. A piece returns the label at which to go on, and a short loop calls the piece that has it. Such labels, the
//! *entries*, cut the text further into *stretches*. Within a stretch a definition still dominates its uses, so a value
//! or a variable goes through a *frame* in memory only if another stretch names it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Ty;

/// How the label of each piece's first block starts.
pub(super) const PIECE: &str = "piece";
const ATTRIBUTES: &str = r#"noinline nounwind "no-jump-tables"="true" "probe-stack"="inline-asm""#;

/// A function as [`Code`](super::code::Code) writes it. No phi's block is in another piece than its predecessors.
pub(super) struct Function<'a> {
    /// Its lines, from the first label on.
    pub text: &'a str,
    pub values: &'a FxHashMap<u32, Ty>,
    /// What each stack slot holds, unless it holds nothing from one statement to the next.
    pub variables: &'a FxHashMap<u32, Ty>,
}

/// A label or an instruction.
struct Line<'a> {
    text: &'a str,
    piece: u64,
    stretch: usize,
}

pub(super) struct Split<'a> {
    function: Function<'a>,
    lines: Vec<Line<'a>>,
    /// What a piece returns to go to each entry: that one's piece in the high half, and its number in the low.
    entries: FxHashMap<&'a str, u64>,
    /// Each value's `alloca`.
    slots: FxHashMap<u32, &'a str>,
    /// The offset of each value and variable that is in the frame.
    frame: FxHashMap<u32, u64>,
    pub frame_bytes: u64,
}

/// Each name after a `%`.
fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split('%').skip(1).map(leading_name)
}

fn leading_name(text: &str) -> &str {
    &text[..text.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(text.len())]
}

fn value_number(name: &str) -> Option<u32> {
    name.strip_prefix('v')?.parse().ok()
}

impl<'a> Line<'a> {
    fn label(&self) -> Option<&'a str> {
        self.text.strip_suffix(':')
    }

    fn result(&self) -> Option<u32> {
        value_number(leading_name(self.text.strip_prefix("  %")?))
    }

    fn is(&self, opcode: &str) -> bool {
        self.text.split_once(" = ").map_or(self.text.trim_start(), |(_, rest)| rest).starts_with(opcode)
    }

    fn operands(&self) -> impl Iterator<Item = u32> + use<'a> {
        names(self.text).filter_map(value_number).skip(usize::from(self.result().is_some()))
    }

    fn targets(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.split("label %").skip(1).map(leading_name)
    }
}

impl<'a> Split<'a> {
    pub fn new(function: Function<'a>) -> Self {
        let mut piece = 1;
        let line = |text: &'a str| {
            piece += u64::from(text.starts_with(PIECE));
            Line { text, piece, stretch: 0 }
        };
        let lines = function.text.lines().map(line).collect();
        let (entries, slots, frame) = Default::default();
        let mut split = Self { function, lines, entries, slots, frame, frame_bytes: 0 };
        split.find_stretches();
        split.lay_out_frame();
        split
    }

    fn find_stretches(&mut self) {
        let pieces: FxHashMap<_, _> = self.lines.iter().filter_map(|line| Some((line.label()?, line.piece))).collect();
        let leaving = self.lines.iter().flat_map(|line| line.targets().filter(|target| pieces[target] != line.piece));
        let entries: FxHashSet<_> = leaving.chain(self.lines[0].label()).collect();
        let mut stretch = 0;
        for line in &mut self.lines {
            if let Some(label) = line.label().filter(|label| entries.contains(label)) {
                self.entries.insert(label, line.piece << 32 | stretch as u64);
                stretch += 1;
            }
            line.stretch = stretch;
        }
    }

    fn lay_out_frame(&mut self) {
        let mut first_stretch = FxHashMap::default();
        for line in &self.lines {
            if line.is("alloca") {
                self.slots.extend(line.result().map(|slot| (slot, line.text)));
                continue;
            }
            for value in line.result().into_iter().chain(line.operands()) {
                let types =
                    if self.slots.contains_key(&value) { self.function.variables } else { self.function.values };
                let is_shared = *first_stretch.entry(value).or_insert(line.stretch) != line.stretch;
                if let Some(ty) = types.get(&value).filter(|_| is_shared && !self.frame.contains_key(&value)) {
                    let bytes = u64::from(ty.bytes() * ty.lanes);
                    let offset = self.frame_bytes.next_multiple_of(bytes.next_power_of_two().min(64));
                    self.frame.insert(value, offset);
                    self.frame_bytes = offset + bytes;
                }
            }
        }
    }

    /// All the functions. `find_frame` is code that defines `%frame`.
    pub fn write(&self, name: &str, find_frame: &str) -> String {
        let (mut cases, mut calls, mut pieces) = (String::new(), String::new(), String::new());
        let mut results = format!("[{}, %start]", 1u64 << 32);
        for lines in self.lines.chunk_by(|a, b| a.piece == b.piece) {
            let piece = lines[0].piece;
            let _ = write!(cases, " i64 {piece}, label %call{piece}");
            let _ = write!(results, ", [%next{piece}, %call{piece}]");
            let call = format!("call i64 @{PIECE}{piece}(ptr %context, ptr %frame, i64 %next)");
            let _ = writeln!(calls, "call{piece}:\n  %next{piece} = {call}\n  br label %choose");
            self.piece(lines, &mut pieces);
        }
        format!(
            "define i32 @{name}(ptr %context) {ATTRIBUTES} {{\nstart:\n{find_frame}  br label %choose\n\
             choose:\n  %next = phi i64 {results}\n  %piece = lshr i64 %next, 32\n  \
             switch i64 %piece, label %finish [{cases} ]\n{calls}\
             finish:\n  %status = trunc i64 %next to i32\n  ret i32 %status\n}}\n{pieces}"
        )
    }

    fn piece(&self, lines: &[Line<'a>], out: &mut String) {
        let piece = lines[0].piece;
        let parameters = "ptr %context, ptr noalias %frame, i64 %entry";
        let _ = writeln!(out, "\ndefine internal i64 @{PIECE}{piece}({parameters}) {ATTRIBUTES} {{\nstart:");
        self.find_memory(lines, out);
        let entries = lines.iter().filter_map(|line| self.entries.get_key_value(line.label()?));
        let cases: String = entries.map(|(label, entry)| format!(" i64 {entry}, label %{label}")).collect();
        let _ = writeln!(out, "  switch i64 %entry, label %never [{cases} ]\nnever:\n  unreachable");
        let phi_operands = self.phi_operands(lines);
        lines.chunk_by(|_, next| next.label().is_none()).for_each(|block| self.block(block, &phi_operands, out));
        let entries = lines.iter().flat_map(Line::targets).filter_map(|target| self.entries.get_key_value(target));
        for (label, entry) in entries.filter(|&(_, entry)| entry >> 32 != piece).collect::<BTreeMap<_, _>>() {
            let _ = writeln!(out, "{label}:\n  ret i64 {entry}");
        }
        out.push_str("}\n");
    }

    /// Defines a pointer for each stack slot that a piece uses, and for each of its values in the frame.
    fn find_memory(&self, lines: &[Line<'a>], out: &mut String) {
        let code = lines.iter().filter(|line| !line.is("alloca"));
        for value in code.flat_map(|line| line.result().into_iter().chain(line.operands())).collect::<BTreeSet<_>>() {
            let _ = match (self.frame.get(&value), self.slots.get(&value)) {
                (Some(offset), slot) => {
                    let suffix = if slot.is_some() { "" } else { ".home" };
                    writeln!(out, "  %v{value}{suffix} = getelementptr i8, ptr %frame, i64 {offset}")
                }
                (None, Some(alloca)) => writeln!(out, "{alloca}"),
                (None, None) => Ok(()),
            };
        }
    }

    /// Whether a value is stored where it is defined, and loaded where it is used.
    fn is_kept(&self, value: u32) -> bool {
        self.frame.contains_key(&value) && !self.slots.contains_key(&value)
    }

    /// The kept values that each block hands to phis, which it must load before it ends.
    fn phi_operands(&self, lines: &[Line<'a>]) -> FxHashMap<&'a str, BTreeSet<u32>> {
        let mut operands = FxHashMap::<_, BTreeSet<_>>::default();
        for line in lines.iter().filter(|line| line.is("phi ")) {
            let names: Vec<_> = names(line.text).skip(1).collect();
            for pair in names.windows(2) {
                operands.entry(pair[1]).or_default().extend(value_number(pair[0]).filter(|&it| self.is_kept(it)));
            }
        }
        operands
    }

    fn block(&self, lines: &[Line<'a>], phi_operands: &FxHashMap<&str, BTreeSet<u32>>, out: &mut String) {
        let label = lines[0].label().unwrap_or_default();
        let mut unstored = Vec::new();
        for (place, line) in lines.iter().enumerate().filter(|(_, line)| !line.is("alloca")) {
            if line.is("phi ") {
                self.rename(line, |rest| names(rest).next().unwrap_or_default().to_owned(), out);
            } else {
                for value in unstored.drain(..) {
                    let _ = writeln!(out, "  store {} %v{value}, ptr %v{value}.home, align 1", self.ty(value));
                }
                let handed = phi_operands.get(label).filter(|_| place + 1 == lines.len());
                handed.into_iter().flatten().for_each(|&value| self.load(value, label, out));
                let (kept, suffix) = (line.operands().filter(|&it| self.is_kept(it)), format!("{label}.{place}"));
                kept.collect::<BTreeSet<_>>().into_iter().for_each(|value| self.load(value, &suffix, out));
                self.rename(line, |_| suffix.clone(), out);
            }
            unstored.extend(line.result().filter(|&value| self.is_kept(value)));
        }
    }

    fn ty(&self, value: u32) -> Ty {
        self.function.values[&value]
    }

    fn load(&self, value: u32, suffix: &str, out: &mut String) {
        let _ = writeln!(out, "  %v{value}.{suffix} = load {}, ptr %v{value}.home, align 1", self.ty(value));
    }

    /// Copies a line, adding to each kept operand a suffix, which may depend on the text after it.
    fn rename(&self, line: &Line<'_>, suffix: impl Fn(&str) -> String, out: &mut String) {
        // A piece's result is wider than the function's.
        let text = line.text.replacen("  ret i32", "  ret i64", 1);
        let mut done = 0;
        for (position, _) in text.match_indices('%').skip(usize::from(line.result().is_some())) {
            let name = leading_name(&text[position + 1..]);
            if value_number(name).is_some_and(|value| self.is_kept(value)) {
                let end = position + 1 + name.len();
                let _ = write!(out, "{}.{}", &text[done..end], suffix(&text[end..]));
                done = end;
            }
        }
        let _ = writeln!(out, "{}", &text[done..]);
    }
}
