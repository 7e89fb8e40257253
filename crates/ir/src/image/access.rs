//! Reaches texels by their integer coordinates, and answers queries.

use std::rc::Rc;

use super::bound::entry;
use super::packing::whole_like;
use super::{Channels, Descriptor, Dimension, ImageFormat, ImageLayout, ImageType, Numeric, State, Swizzle, Texel};
use crate::{
    Address, AtomicOp, Base, BufferBinding, Builder, Contents, FormatInfo, Index, Kind, Op, Ordering, Purpose, Space,
    Term, Type, Value, Values, Variable, VariableInfo,
};

/// A binding of images or samplers, or one descriptor in it.
#[derive(Clone)]
pub struct Handle {
    texels: Variable,
    table: Variable,
    states: Rc<[State]>,
    /// The descriptor, in an array of them.
    pub index: Option<Value>,
    /// Whether the shader says that the index may differ between invocations.
    pub non_uniform: bool,
    /// How its texels take part in the memory model.
    pub ordering: Ordering,
}

impl Handle {
    /// Declares a binding. An array has a `length`, which is only a guess if it is unbounded.
    pub fn declare(
        builder: &Builder,
        name: &str,
        (set, binding): (u32, u32),
        length: Option<u32>,
        states: &[State],
    ) -> Self {
        let declare = |contents, array, size| {
            let space = Space::Buffer(BufferBinding { set, binding, contents, array });
            builder.program_mut().declarations.variables.push(VariableInfo::new(name, space, size))
        };
        Self {
            texels: declare(Contents::Texels, length.is_some(), 0),
            table: declare(Contents::ImageTable, false, entry::BYTES.saturating_mul(length.unwrap_or(1))),
            states: if states.is_empty() { [State::from(&Descriptor::default())].into() } else { states.into() },
            index: None,
            non_uniform: false,
            ordering: Ordering::default(),
        }
    }

    /// Builds code for each state that the descriptor may have. All must give values of the same types.
    pub fn cases<'b>(&self, builder: &'b Builder, build: &dyn Fn(&State) -> Vec<Term<'b>>) -> Vec<Term<'b>> {
        self.cases_from(builder, 0, &self.states, build)
    }

    fn cases_from<'b>(
        &self,
        builder: &'b Builder,
        first: usize,
        states: &[State],
        build: &dyn Fn(&State) -> Vec<Term<'b>>,
    ) -> Vec<Term<'b>> {
        let (low, high) = states.split_at(states.len() / 2);
        if low.is_empty() {
            return build(&high[0]);
        }
        self.word(builder, entry::STATE, None).below((first + low.len()) as i64).branch(
            || self.cases_from(builder, first, low, build),
            || self.cases_from(builder, first + low.len(), high, build),
        )
    }

    /// A word of the descriptor's entry, or one of those that each level has.
    fn word<'b>(&self, builder: &'b Builder, place: u32, level: Option<Term<'_>>) -> Term<'b> {
        let descriptor = self.index.map(|value| Index { value, stride: entry::BYTES, bound: None });
        let level = level.map(|level| Index { value: level.value, stride: 4, bound: Some(ImageLayout::MAX_LEVELS) });
        let indices = descriptor.into_iter().chain(level).collect();
        let address = Address { base: Base::Variable(self.table), offset: 4 * place, indices };
        builder.term(builder.push(Kind::Load(address, Ordering::default()), &[], [Type::I32])[0])
    }
}

/// Builds the operations on one descriptor, in one state.
pub struct Image<'b, 'h> {
    pub(super) builder: &'b Builder,
    handle: &'h Handle,
    pub(super) ty: ImageType,
    pub(super) format: ImageFormat,
    pub(super) state: State,
}

/// Where one level lies.
pub(super) struct Level<'b> {
    start: Term<'b>,
    /// Along each axis of a layer.
    pub size: Vec<Term<'b>>,
}

impl<'b, 'h> Image<'b, 'h> {
    /// The descriptor, as a shader declares it.
    pub fn new(builder: &'b Builder, handle: &'h Handle, ty: ImageType, state: &State) -> Self {
        let format = state.format.or(ty.format).unwrap_or(ImageFormat::rgba8(ty.numeric));
        Self { builder, handle, ty, format, state: *state }
    }

    pub(super) fn layers(&self) -> Term<'b> {
        self.handle.word(self.builder, entry::LAYERS, None)
    }

    /// How many levels it has.
    pub fn levels(&self) -> Term<'b> {
        self.handle.word(self.builder, entry::LEVELS, None)
    }

    /// With no number, the first.
    pub(super) fn level(&self, number: Option<Term<'b>>) -> Level<'b> {
        let number = number.filter(|_| self.state.mipmapped);
        let number = number.map(|it| it.binary(Op::UMin, i64::from(ImageLayout::MAX_LEVELS - 1)));
        let side = |axis| {
            let side = self.handle.word(self.builder, entry::SIZE + axis as u32, None);
            number.map_or(side, |number| (side >> number).binary(Op::UMax, side.binary(Op::UMin, 1)))
        };
        Level {
            start: self.handle.word(self.builder, entry::STARTS, number),
            size: (0..self.ty.axes()).map(side).collect(),
        }
    }

    /// A level's sides, and then its layers or cubes if it is an array.
    pub fn size(&self, level: Option<Term<'b>>) -> Vec<Term<'b>> {
        let faces = if self.ty.dimension == Dimension::Cube { 6 } else { 1 };
        self.level(level).size.into_iter().chain(self.ty.arrayed.then(|| self.layers() / faces)).collect()
    }

    /// Reads a texel. Outside the image its bits are zeros.
    pub fn fetch(&self, coordinates: &[Term<'b>], level: Option<Term<'b>>) -> Texel<'b> {
        let (ty, count) = self.format.words();
        let words = self.within("read of", coordinates, level, &vec![ty; count], |address| self.load(address));
        self.finish(&self.format.unpack(&words))
    }

    /// Writes a texel, unless it lies outside the image. Channels that are left out are zero.
    pub fn store(&self, coordinates: &[Term<'b>], channels: &[Term<'b>]) {
        let (ty, signed) = (self.format.channel_type(), self.ty.numeric == Numeric::Signed);
        let channel = |place| channels.get(place).map_or(self.builder.constant(ty, 0), |&it| retype(it, ty, signed));
        let words: Values = self.format.pack(std::array::from_fn(channel)).iter().map(|word| word.value).collect();
        self.within("write to", coordinates, None, &[], |address| {
            self.builder.push(Kind::Store(address, self.handle.ordering), &words, []);
            Vec::new()
        });
    }

    /// Does an atomic on a texel. It gives zero outside the image, or if a texel is not of the size of `ty`.
    pub fn atomic(
        &self,
        coordinates: &[Term<'b>],
        op: AtomicOp,
        ordering: Ordering,
        operands: &[Value],
        ty: Type,
    ) -> Vec<Term<'b>> {
        let results = Vec::from_iter((op != AtomicOp::Store).then_some(ty));
        self.within("atomic on", coordinates, None, &results, |address| match self.format.bytes() == ty.bytes() {
            true => self.builder.terms(Kind::Atomic(op, address, ordering), operands, results.clone()),
            false => self.zeros(&results),
        })
    }

    fn zeros(&self, types: &[Type]) -> Vec<Term<'b>> {
        types.iter().map(|&ty| self.builder.constant(ty, 0)).collect()
    }

    /// Runs `access` where the coordinates, which end with the layer, lie inside. Elsewhere it complains and gives zeros.
    fn within(
        &self,
        action: &str,
        coordinates: &[Term<'b>],
        number: Option<Term<'b>>,
        results: &[Type],
        access: impl FnOnce(Address) -> Vec<Term<'b>>,
    ) -> Vec<Term<'b>> {
        self.check_format();
        let level = self.level(number);
        let bounds: Vec<_> = level.size.iter().copied().chain(self.ty.is_layered().then(|| self.layers())).collect();
        let places: Vec<_> = coordinates.iter().copied().take(bounds.len()).collect();
        let (address, number) = (self.address(&level, &places), number.filter(|it| it.constant() != Some(0)));
        let has_level = number.map_or(self.builder.boolean(true), |number| number.below(self.levels()));
        let inside = places.iter().zip(&bounds).fold(has_level, |all, (it, &bound)| all & it.below(bound));
        let complain = |detail: &str, numbers: &[Term<'b>]| {
            self.complain(Purpose::OutOfBounds, format!("out of bounds {action} {}: {detail}", self.name()), numbers);
            self.zeros(results)
        };
        let beyond_edge = || {
            let slots = vec!["%d"; places.len()];
            let size = if slots.len() == 1 { "%d wide".into() } else { slots.join(" × ") };
            let whole = if number.is_some() { "level %d" } else { "the image" };
            let numbers: Vec<_> = places.iter().chain(&number).chain(&bounds).copied().collect();
            complain(&format!("the texel is ({}), but {whole} is {size}", slots.join(", ")), &numbers)
        };
        let beyond_levels =
            |number| complain("the level is %d, but the image has %d level(s)", &[number, self.levels()]);
        inside.branch(
            || access(address),
            || number.map_or_else(beyond_edge, |number| has_level.branch(beyond_edge, || beyond_levels(number))),
        )
    }

    /// Its indices are the row's start and the place in it, so that rows can share what is known of the second. The
    /// coordinates follow with no stride, for the checker to name the texel by.
    fn address(&self, level: &Level<'b>, coordinates: &[Term<'b>]) -> Address {
        let layer = coordinates.get(level.size.len()).copied().unwrap_or(self.builder.int(0));
        let row =
            coordinates.iter().zip(&level.size).skip(1).rev().fold(layer, |outer, (&it, &side)| outer * side + it);
        let index = |term: Term<'_>, stride| Index { value: term.value, stride, bound: None };
        let real = [row * level.size[0] + level.start, coordinates[0]].map(|it| index(it, self.format.bytes()));
        let named = coordinates.iter().map(|&it| index(it, 0));
        let Handle { texels: variable, non_uniform, .. } = *self.handle;
        Address {
            base: self.handle.index.map_or(Base::Variable(variable), |index| Base::Descriptor {
                variable,
                index,
                non_uniform,
            }),
            offset: 0,
            indices: real.into_iter().chain(named).collect(),
        }
    }

    fn load(&self, address: Address) -> Vec<Term<'b>> {
        let (ty, count) = self.format.words();
        self.builder.terms(Kind::Load(address, self.handle.ordering), &[], vec![ty; count])
    }

    /// Reads a texel that is known to lie inside.
    pub(super) fn read(&self, level: &Level<'b>, coordinates: &[Term<'b>]) -> Channels<'b> {
        self.format.unpack(&self.load(self.address(level, coordinates)))
    }

    pub(super) fn finish(&self, channels: &[Term<'b>]) -> Texel<'b> {
        let texel = self.format.complete(channels);
        self.state.swizzle.map(|swizzle| match swizzle {
            Swizzle::Zero | Swizzle::One => whole_like(texel[0], (swizzle == Swizzle::One).into()),
            channel => texel[channel as usize],
        })
    }

    /// The texel's channels as values of `ty`. If that is not of the format's kind, Vulkan leaves them undefined.
    pub fn typed(&self, texel: Texel<'b>, ty: Type) -> Texel<'b> {
        texel.map(|channel| retype(channel, ty, self.format.numeric() == Numeric::Signed))
    }

    pub(super) fn check_format(&self) {
        let declared = match (self.ty.format, self.ty.numeric) {
            (Some(format), _) if format != self.format => {
                format!("is declared as `{}` ({format})", format.qualifier().unwrap_or_default())
            }
            (Some(_), _) => return,
            (_, numeric) if numeric == self.format.numeric() => return,
            (_, Numeric::Float) => "is declared with floats".into(),
            (_, Numeric::Signed) => "is declared with signed integers".into(),
            (_, Numeric::Unsigned) => "is declared with unsigned integers".into(),
        };
        self.complain(
            Purpose::WrongFormat,
            format!("{} {declared}, but its image is {}", self.name(), self.format),
            &[],
        );
    }

    /// As it stands in a format string.
    fn name(&self) -> String {
        let name = self.builder.program().declarations.variables[self.handle.texels].name.clone();
        format!("`{}`", name.escape_debug()).replace('%', "%%")
    }

    fn complain(&self, purpose: Purpose, text: String, numbers: &[Term<'b>]) {
        let info = FormatInfo { text, arguments: vec![(Type::I32, 1); numbers.len()], purpose };
        let format = self.builder.program_mut().declarations.formats.push(info);
        self.builder.push(Kind::Print(format), &numbers.iter().map(|it| it.value).collect::<Values>(), []);
    }
}

fn retype(value: Term<'_>, ty: Type, signed: bool) -> Term<'_> {
    if value.ty().is_float() && ty.is_float() {
        return value.convert(Op::FResize, ty);
    }
    value.to_bits().convert(if signed { Op::SResize } else { Op::UResize }, ty.as_integer()).cast(ty)
}
