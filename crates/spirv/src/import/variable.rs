//! Declares variables.

use std::rc::Rc;

use lanecraft_ir::{Address, Base, BufferBinding, Contents, Ordering, Space, Term, Variable, VariableInfo};
use spirv::{Decoration, StorageClass};

use super::memory::{self, LARGE};
use super::{Data, Importer, Place};
use crate::error::Limit;
use crate::module::Instruction;
use crate::reflect::Descriptor;
use crate::{Descriptors, Error, Id, Layout, ResourceKind, Result};

/// A constant composite with fewer scalars than this is not worth a table.
const TABLE_SCALARS: u64 = 5;
/// A function's variable of up to this many scalars is made undefined again at each call.
const RESET_SCALARS: u64 = 16;

impl<'a> Importer<'a> {
    pub(super) fn global_variable(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let (id, (class, pointee)) = (instruction.word(1)?, self.types.pointer(instruction.word(0)?)?);
        let initialized = instruction.operands.len() > 3;
        let place = match class {
            // A workgroup block's initializer also covers the blocks that alias it.
            StorageClass::Workgroup if self.module.has(pointee, Decoration::Block) => {
                self.workgroup_block(id, pointee, initialized)
            }
            _ if !self.usage.is_used(id) => return Ok(()),
            StorageClass::Private => return self.local_variable(instruction),
            StorageClass::Input => self.input(id, pointee),
            StorageClass::Workgroup => {
                self.allocate(self.module.name(id), pointee, Space::Shared { zeroed: initialized })
            }
            StorageClass::PushConstant => self.allocate(self.block_name(id, pointee), pointee, Space::Push),
            StorageClass::Uniform | StorageClass::StorageBuffer => self.buffer(id, class, pointee),
            StorageClass::UniformConstant => match Descriptor::of(self.module, &self.types, id, class, pointee)? {
                Descriptor { kind: ResourceKind::Opaque, .. } => {
                    self.layout(pointee, true).and(Err(Error::unsupported("a uniform outside a block")))
                }
                descriptor => return self.bind(instruction, self.opaque_variable(id, &descriptor)),
            },
            _ => Err(Error::unsupported(format!("the storage class {class:?}"))),
        };
        // Failing at the use, not here, gives the error a useful line.
        let data =
            place.inspect(|place| self.name_members(id, place)).map(|place| place.qualified(self.module, id, None));
        self.bind(instruction, data.map_or_else(|error| Data::Failed(error.into()), Data::Pointer))
    }

    pub(super) fn local_variable(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let (id, (_, pointee)) = (instruction.word(1)?, self.types.pointer(instruction.word(0)?)?);
        let (name, initializer) = (self.module.name(id), instruction.operands.get(3).copied());
        // glslang copies a constant array to a variable each time that it is indexed.
        let only_value = if initializer.is_some() {
            initializer.filter(|_| !self.usage.is_written(id))
        } else {
            self.usage.only_value(id)
        };
        if let Some(constant) = only_value.filter(|&value| self.is_table(value, pointee)) {
            let table = self.table_of(constant)?;
            return self.bind(instruction, Data::Pointer(Place { preloaded: true, ..table }));
        }
        let place = self.allocate(name, pointee, Space::Private)?;
        if let Some(initializer) = initializer {
            self.assign(&place, initializer)?;
        } else if self.calls.len() > 1 && self.types.scalar_count(pointee)? <= RESET_SCALARS {
            // A call must not see what the last one left, here where a loop repeats it.
            let unwritten =
                self.types.flatten(pointee)?.into_iter().map(|ty| self.builder.term(self.builder.undefined(ty)));
            self.write(&place, &unwritten.collect::<Vec<_>>())?;
        }
        self.name_members(id, &place);
        self.bind(instruction, Data::Pointer(place))
    }

    fn name_members(&self, id: Id, place: &Place) {
        let (Layout::Struct { members, .. }, Some(variable)) = (&*place.layout, place.address.variable()) else {
            return;
        };
        let prefix =
            Some(self.module.name(id)).filter(|name| !name.is_empty()).map_or(String::new(), |name| format!("{name}."));
        let ty = place.block;
        let has_name = |place: usize| ty.is_some_and(|ty| !self.module.member_name(ty, place as u32).is_empty());
        let named = members
            .iter()
            .enumerate()
            .filter(|&(place, _)| has_name(place))
            .map(|(_, member)| member)
            .map(|member| (member.offset, format!("{prefix}{}", member.name).into()));
        self.builder.program_mut().declarations.variables[variable].members.extend(named);
    }

    fn is_table(&self, value: Id, ty: Id) -> bool {
        let global = self.constants.contains(&value) && self.item(value).is_ok_and(|item| item.ty == ty);
        global && self.types.scalar_count(ty).is_ok_and(|count| count >= TABLE_SCALARS)
    }

    /// Whether storing this value is better done by copying it from memory.
    pub(super) fn is_large_constant(&self, value: Id) -> bool {
        self.constants.contains(&value)
            && self.item(value).and_then(|item| self.types.scalar_count(item.ty)).is_ok_and(|count| count > LARGE)
    }

    pub(super) fn table_of(&mut self, constant: Id) -> Result<Place> {
        let item = self.item(constant)?.clone();
        if let Data::Stored(table) = item.data {
            return Ok(table);
        } else if let Some(table) = self.tables.get(&constant) {
            return Ok(table.clone());
        }
        let table = self.table(item.ty, self.module.name(constant), &self.terms(constant)?)?;
        self.tables.insert(constant, table.clone());
        Ok(table)
    }

    /// Constant memory that holds these scalars, and zeros after them.
    pub(super) fn table(&mut self, ty: Id, name: &str, scalars: &[Term<'_>]) -> Result<Place> {
        let layout = self.layout(ty, false)?;
        let mut bytes = vec![0; Limit::VARIABLE_BYTES.check(layout.size())? as usize];
        self.spend(bytes.len() / 64)?;
        let mut scalars = scalars.iter().map(|scalar| scalar.constant().unwrap_or(0).to_le_bytes());
        if scalars.len() > 0 {
            for (offset, ty, count) in memory::runs(&layout)? {
                for (slot, scalar) in
                    bytes[offset as usize..].chunks_mut(ty.bytes() as usize).take(count).zip(&mut scalars)
                {
                    slot.copy_from_slice(&scalar[..slot.len()]);
                }
            }
        }
        self.allocate(name, ty, Space::Constant(bytes.into()))
    }

    pub(super) fn allocate(&mut self, name: &str, ty: Id, space: Space) -> Result<Place> {
        let layout = self.layout(ty, matches!(space, Space::Shared { .. } | Space::Push))?;
        let size = Limit::VARIABLE_BYTES.check(layout.size())?;
        Ok(Place::of(self.declare(name, space, size), layout, ty))
    }

    fn declare(&self, name: &str, space: Space, size: u32) -> Variable {
        self.builder.program_mut().declarations.variables.push(VariableInfo::new(name, space, size))
    }

    /// A block with no instance name goes by its only member's, or else by its own.
    fn block_name(&self, variable: Id, ty: Id) -> &'a str {
        let only_member =
            matches!(self.types.shape(ty), Ok(crate::types::Shape::Struct(members)) if members.len() == 1);
        let names = [
            self.module.name(variable),
            if only_member { self.module.member_name(ty, 0) } else { "" },
            self.module.name(ty),
        ];
        names.into_iter().find(|name| !name.is_empty()).unwrap_or("")
    }

    fn buffer(&mut self, id: Id, class: StorageClass, pointee: Id) -> Result<Place> {
        let Descriptor { set, binding, kind, descriptors, element } =
            Descriptor::of(self.module, &self.types, id, class, pointee)?;
        let layout = self.layout(element, true)?;
        let size = layout.size().min(u32::MAX.into()) as u32;
        let array = descriptors != Descriptors::Single;
        let contents = if kind == ResourceKind::UniformBuffer { Contents::Uniform } else { Contents::Storage };
        let space = Space::Buffer(BufferBinding { set, binding, contents, array });
        let name = Some(self.block_name(id, element)).filter(|name| !name.is_empty());
        let variable =
            self.declare(&name.map_or_else(|| format!("binding {set}:{binding}"), String::from), space, size);
        Ok(Place { descriptors: array, ..Place::of(variable, layout, element) })
    }

    fn workgroup_block(&mut self, id: Id, ty: Id, initialized: bool) -> Result<Place> {
        let layout = self.layout(ty, true)?;
        let size = Limit::VARIABLE_BYTES.check(layout.size())?;
        let variable = self
            .workgroup_blocks
            .unwrap_or_else(|| self.declare(self.block_name(id, ty), Space::Shared { zeroed: false }, 0));
        self.workgroup_blocks = Some(variable);
        let info = &mut self.builder.program_mut().declarations.variables[variable];
        info.size = info.size.max(size);
        if initialized {
            info.space = Space::Shared { zeroed: true };
        }
        Ok(Place::of(variable, layout, ty))
    }
}

impl Place {
    fn of(variable: Variable, layout: Rc<Layout>, ty: Id) -> Self {
        let address = Address::start(Base::Variable(variable));
        Self { address, layout, ordering: Ordering::default(), block: Some(ty), descriptors: false, preloaded: false }
    }
}
