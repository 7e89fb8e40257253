//! Images and samplers. This reads the instructions' operands; `lanecraft_ir::image` says what they do.

use std::rc::Rc;

use lanecraft_ir::image::{Dimension, Handle, Image, ImageType, Lod, Numeric, Sampler, Sampling, State, Texel};
use lanecraft_ir::{AtomicOp, Op as Ir, Ordering, Scope, Term, Type, Value, Values};
use spirv::{Decoration, ImageOperands as Flags, Op};

use super::{Data, Importer, Terms};
use crate::module::Instruction;
use crate::reflect::Descriptor;
use crate::{Descriptors, Error, Id, Result};

/// An image or a sampler, an array of them, or a pointer to any of these.
#[derive(Clone)]
pub(super) struct Opaque {
    handle: Handle,
    /// `None` for a sampler.
    ty: Option<ImageType>,
    /// The sampler that goes with it, if that is not its own descriptor's.
    sampler: Option<Handle>,
    is_array: bool,
}

/// What `OpImageTexelPointer` gives.
pub(super) struct TexelPointer {
    target: Target,
    coordinates: Values,
    ty: Type,
}

/// The one image that an instruction works on.
struct Target {
    handle: Handle,
    ty: ImageType,
    sampler: Option<Handle>,
}

/// An instruction's optional operands.
#[derive(Default)]
struct Options {
    lod: Option<Id>,
    gradients: Option<[Id; 2]>,
    min_lod: Option<Id>,
    offset: Option<Id>,
    four_offsets: Option<Id>,
}

impl<'a> Importer<'a> {
    pub(super) fn opaque_variable(&self, id: Id, descriptor: &Descriptor) -> Data {
        let (at, name) = ((descriptor.set, descriptor.binding), self.module.name(id));
        let name = if name.is_empty() { format!("binding {}:{}", at.0, at.1) } else { name.into() };
        let length = match descriptor.descriptors {
            Descriptors::Single => None,
            Descriptors::Array(length) => Some(length),
            Descriptors::Unbounded => Some(1),
        };
        let states = self.images.get(&at).map_or(&[][..], Vec::as_slice);
        let mut handle = Handle::declare(self.builder, &name, at, length, states);
        handle.ordering.volatile = self.module.has(id, Decoration::Volatile);
        if self.module.has(id, Decoration::Coherent) {
            handle.ordering.scope = Scope::Device;
        }
        Data::Opaque(Opaque { handle, ty: descriptor.kind.image(), sampler: None, is_array: length.is_some() }.into())
    }

    fn opaque(&self, id: Id) -> Result<Opaque> {
        let Data::Opaque(opaque) = &self.item(id)?.data else {
            return Err(Error::invalid(format!("%{id} is not an image or a sampler")));
        };
        let mut opaque = Opaque::clone(opaque);
        for handle in std::iter::once(&mut opaque.handle).chain(&mut opaque.sampler) {
            handle.non_uniform |= self.module.has(id, Decoration::NonUniform);
        }
        Ok(opaque)
    }

    /// Whether the instruction loads, copies or indexes an image or a sampler.
    pub(super) fn passes_opaque(&self, instruction: Instruction<'_>) -> bool {
        matches!(instruction.op, Op::Load | Op::CopyObject | Op::AccessChain | Op::InBoundsAccessChain)
            && instruction.word(2).and_then(|id| self.item(id)).is_ok_and(|item| matches!(item.data, Data::Opaque(_)))
    }

    /// The instructions that only hand an image or a sampler on.
    pub(super) fn pass_opaque(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let mut opaque = self.opaque(instruction.word(2)?)?;
        match (instruction.op, instruction.rest(3)) {
            (Op::Load | Op::CopyObject | Op::Image, _) | (Op::AccessChain | Op::InBoundsAccessChain, []) => {}
            (Op::SampledImage, &[sampler]) => opaque.sampler = Some(self.opaque(sampler)?.handle),
            (Op::AccessChain | Op::InBoundsAccessChain, &[index]) if opaque.is_array => {
                opaque.handle.index = Some(self.numbers(index, Type::I32, 1)?[0].value);
                opaque.handle.non_uniform = self.module.has(index, Decoration::NonUniform);
                opaque.is_array = false;
            }
            _ => return Err(instruction.invalid("has operands that do not fit an image or a sampler")),
        }
        self.bind(instruction, Data::Opaque(opaque.into()))
    }

    fn target(&self, id: Id) -> Result<Target> {
        match self.opaque(id)? {
            Opaque { handle, ty: Some(ty), sampler, is_array: false } => Ok(Target { handle, ty, sampler }),
            _ => Err(Error::invalid(format!("%{id} is not one image"))),
        }
    }

    /// The first `count` components of a value, as `i32`s or `f32`s.
    fn numbers(&self, id: Id, ty: Type, count: usize) -> Result<Terms<'a>> {
        let (terms, resize) = (self.terms(id)?, if ty.is_float() { Ir::FResize } else { Ir::SResize });
        let fits = |terms: &&[Term<'_>]| terms.iter().all(|term| resize.accepts(&[term.ty()], ty));
        let wanted = || Error::invalid(format!("%{id} does not hold {count} numbers like {ty}"));
        Ok(terms.get(..count).filter(fits).ok_or_else(wanted)?.iter().map(|term| term.convert(resize, ty)).collect())
    }

    fn optional_numbers(&self, id: Option<Id>, ty: Type, count: usize) -> Result<Terms<'a>> {
        id.map_or(Ok(Vec::new()), |id| self.numbers(id, ty, count))
    }

    fn texel_coordinates(&self, id: Id, ty: ImageType) -> Result<Terms<'a>> {
        self.numbers(id, Type::I32, ty.axes() + usize::from(ty.is_layered()))
    }

    /// The image at `image`, and the operands that start with the mask at `mask`.
    fn with_options(&self, instruction: Instruction<'_>, image: usize, mask: usize) -> Result<(Target, Options)> {
        let (mut target, mut options) = (self.target(instruction.word(image)?)?, Options::default());
        let mut places = mask + 1..;
        let mut next = || instruction.word(places.next().unwrap_or_default());
        for flag in Flags::from_bits_retain(instruction.word(mask).unwrap_or(0)).iter() {
            match flag {
                Flags::LOD => options.lod = Some(next()?),
                Flags::GRAD => options.gradients = Some([next()?, next()?]),
                Flags::CONST_OFFSET | Flags::OFFSET => options.offset = Some(next()?),
                Flags::CONST_OFFSETS | Flags::OFFSETS => options.four_offsets = Some(next()?),
                Flags::MIN_LOD => options.min_lod = Some(next()?),
                Flags::MAKE_TEXEL_AVAILABLE | Flags::MAKE_TEXEL_VISIBLE => {
                    target.handle.ordering.scope = self.scope(next()?)?
                }
                Flags::NON_PRIVATE_TEXEL => target.handle.ordering.non_private = true,
                Flags::VOLATILE_TEXEL => target.handle.ordering.volatile = true,
                Flags::SIGN_EXTEND => target.ty.numeric = Numeric::Signed,
                Flags::ZERO_EXTEND => target.ty.numeric = Numeric::Unsigned,
                Flags::NONTEMPORAL => {}
                other => return Err(Error::unsupported(format!("the image operand {other:?}"))),
            }
        }
        Ok((target, options))
    }

    /// Builds an operation for each state that the image, and its sampler, may have.
    fn on_image(&self, target: &Target, build: &dyn Fn(&Image<'a, '_>, &Sampler) -> Terms<'a>) -> Terms<'a> {
        self.builder.set_precise(false);
        target.handle.cases(self.builder, &|own: &State| {
            let image = Image::new(self.builder, &target.handle, target.ty, own);
            match &target.sampler {
                Some(sampler) => sampler.cases(self.builder, &|state| build(&image, &state.sampler)),
                None => build(&image, &own.sampler),
            }
        })
    }

    /// Gives a texel the instruction's result type.
    fn read_texel(
        &self,
        instruction: Instruction<'_>,
        target: &Target,
        read: &dyn Fn(&Image<'a, '_>, &Sampler) -> Texel<'a>,
    ) -> Result<Terms<'a>> {
        let (ty, count) = (self.types.component(instruction.word(0)?)?, self.types.scalar_count(instruction.word(0)?)?);
        let typed = |image: &Image<'a, '_>, texel| image.typed(texel, ty).into_iter().take(count as usize).collect();
        Ok(self.on_image(target, &|image, sampler| typed(image, read(image, sampler))))
    }

    pub(super) fn image(&mut self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let query = |ask: &dyn Fn(&Image<'a, '_>) -> Terms<'a>| {
            let (target, ty) = (self.target(instruction.word(2)?)?, self.types.component(instruction.word(0)?)?);
            let answers = self.on_image(&Target { sampler: None, ..target }, &|image, _| ask(image));
            Ok(answers.into_iter().map(|answer| answer.convert(Ir::UResize, ty)).collect())
        };
        let terms = match instruction.op {
            Op::ImageFetch | Op::ImageRead => self.image_fetch(instruction),
            Op::ImageSampleExplicitLod | Op::ImageSampleProjExplicitLod => self.image_sample(instruction),
            Op::ImageGather => self.image_gather(instruction),
            Op::ImageQueryLevels => query(&|image| vec![image.levels()]),
            Op::ImageQuerySize => query(&|image| image.size(None)),
            Op::ImageQuerySizeLod => {
                let level = self.numbers(instruction.word(3)?, Type::I32, 1)?[0];
                query(&|image| image.size(Some(level)))
            }
            _ => return Ok(None),
        };
        terms.map(Some)
    }

    fn image_fetch(&self, instruction: Instruction<'_>) -> Result<Terms<'a>> {
        let (target, options) = self.with_options(instruction, 2, 4)?;
        let mut coordinates = self.texel_coordinates(instruction.word(3)?, target.ty)?;
        let offset = self.optional_numbers(options.offset, Type::I32, target.ty.axes())?;
        coordinates.iter_mut().zip(offset).for_each(|(coordinate, offset)| *coordinate = *coordinate + offset);
        let level = self.optional_numbers(options.lod, Type::I32, 1)?.pop();
        self.read_texel(instruction, &Target { sampler: None, ..target }, &|image, _| image.fetch(&coordinates, level))
    }

    fn image_sample(&self, instruction: Instruction<'_>) -> Result<Terms<'a>> {
        let (target, options) = self.with_options(instruction, 2, 4)?;
        let (axes, projects) = (sampled_axes(target.ty), instruction.op == Op::ImageSampleProjExplicitLod);
        let mut coordinates =
            self.numbers(instruction.word(3)?, Type::F32, axes + usize::from(target.ty.arrayed || projects))?;
        if projects {
            coordinates = coordinates[..axes].iter().map(|&coordinate| coordinate / coordinates[axes]).collect();
        }
        let lod = match (options.lod, options.gradients) {
            (Some(lod), _) => Lod::Explicit(self.numbers(lod, Type::F32, 1)?[0]),
            (None, Some([x, y])) => Lod::Gradients(
                [self.numbers(x, Type::F32, axes)?, self.numbers(y, Type::F32, axes)?],
                self.optional_numbers(options.min_lod, Type::F32, 1)?.pop(),
            ),
            (None, None) => return Err(instruction.invalid("has neither a level nor gradients")),
        };
        let offset = self.optional_numbers(options.offset, Type::I32, target.ty.axes())?;
        self.read_texel(instruction, &target, &|image, sampler| {
            Sampling::new(image, sampler, &coordinates).sample(&lod, &offset)
        })
    }

    fn image_gather(&self, instruction: Instruction<'_>) -> Result<Terms<'a>> {
        let (target, options) = self.with_options(instruction, 2, 5)?;
        let channel = self.constant(instruction.word(4)?)? as usize;
        if target.ty.axes() != 2 || channel > 3 {
            return Err(instruction.invalid("needs a 2D image or a cube, and a component from 0 to 3"));
        } else if options.lod.is_some() {
            return Err(Error::unsupported("a gather at a level"));
        }
        let count = sampled_axes(target.ty) + usize::from(target.ty.arrayed);
        let coordinates = self.numbers(instruction.word(3)?, Type::F32, count)?;
        let one = self.optional_numbers(options.offset, Type::I32, 2)?;
        let four = self.optional_numbers(options.four_offsets, Type::I32, 8)?;
        let offsets: Vec<_> = if four.is_empty() { vec![&one[..]] } else { four.chunks(2).collect() };
        self.read_texel(instruction, &target, &|image, sampler| {
            Sampling::new(image, sampler, &coordinates).gather(channel, &offsets)
        })
    }

    pub(super) fn image_write(&self, instruction: Instruction<'_>) -> Result<()> {
        let (target, _) = self.with_options(instruction, 0, 3)?;
        let (coordinates, texel) =
            (self.texel_coordinates(instruction.word(1)?, target.ty)?, self.operand(instruction, 2)?);
        self.on_image(&target, &|image, _| {
            image.store(&coordinates, &texel);
            Vec::new()
        });
        Ok(())
    }

    pub(super) fn texel_pointer(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let target = self.target(instruction.word(2)?)?;
        let coordinates = self.texel_coordinates(instruction.word(3)?, target.ty)?.iter().map(|it| it.value).collect();
        let ty = self.types.component(self.types.pointer(instruction.word(0)?)?.1)?;
        self.bind(instruction, Data::Texel(Rc::new(TexelPointer { target, coordinates, ty })))
    }

    pub(super) fn texel_atomic(
        &self,
        texel: &TexelPointer,
        op: AtomicOp,
        ordering: Ordering,
        operands: &[Value],
    ) -> Terms<'a> {
        let coordinates: Vec<_> = texel.coordinates.iter().map(|&value| self.builder.term(value)).collect();
        self.on_image(&texel.target, &|image, _| image.atomic(&coordinates, op, ordering, operands, texel.ty))
    }
}

/// A cube is sampled by a direction.
fn sampled_axes(ty: ImageType) -> usize {
    ty.axes() + usize::from(ty.dimension == Dimension::Cube)
}
