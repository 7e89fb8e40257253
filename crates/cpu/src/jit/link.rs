//! Puts compiled code into this process.
//!
//! Loading libLLVM takes longer than the whole run of a small shader. An x86-64 ELF object only needs its constants
//! placed beside its code, so that is done here, and LLVM's linker serves every other kind.

use memmap2::{Mmap, MmapMut};
use object::{Architecture, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind};
use rustc_hash::FxHashMap;

use super::llvm::{self, Llvm};
use super::runtime::ENTRY;
use crate::CompileError;

/// Machine code, which is unmapped when this is dropped.
pub(super) enum Linked {
    /// With its function's offset.
    Here(Mmap, u64),
    ByLlvm(llvm::Loaded),
}

impl Linked {
    pub fn new(object: &[u8]) -> Result<Self, CompileError> {
        let Some((image, entry)) = lay_out(object) else { return Llvm::get()?.load(object).map(Self::ByLlvm) };
        let mapped = MmapMut::map_anon(image.len()).and_then(|mut pages| {
            pages.copy_from_slice(&image);
            pages.make_exec()
        });
        mapped.map(|pages| Self::Here(pages, entry)).map_err(|cause| CompileError::Executable(cause.to_string()))
    }

    /// The address of its function.
    pub fn entry(&self) -> u64 {
        match self {
            Self::Here(pages, offset) => pages.as_ptr().expose_provenance() as u64 + offset,
            Self::ByLlvm(loaded) => loaded.entry,
        }
    }
}

/// The code and constants as bytes that run at any page's start, and the function's offset there.
fn lay_out(object: &[u8]) -> Option<(Vec<u8>, u64)> {
    let file = object::File::parse(object).ok().filter(|file| file.architecture() == Architecture::X86_64)?;
    let needed = || {
        file.sections().filter(|it| {
            matches!(it.kind(), SectionKind::Text | SectionKind::ReadOnlyData) && it.name() != Ok(".eh_frame")
        })
    };
    let (mut image, mut starts) = (Vec::new(), FxHashMap::default());
    for section in needed() {
        image.resize(image.len().next_multiple_of(section.align().max(1) as usize), 0);
        starts.insert(section.index(), image.len() as u64);
        image.extend(section.data().ok()?);
    }
    let place = |symbol: object::Symbol<'_, '_>| Some(starts.get(&symbol.section_index()?)? + symbol.address());
    for section in needed() {
        for (offset, relocation) in section.relocations() {
            let (RelocationKind::Relative, 32, RelocationTarget::Symbol(symbol)) =
                (relocation.kind(), relocation.size(), relocation.target())
            else {
                return None;
            };
            let here = starts[&section.index()] + offset;
            let distance = place(file.symbol_by_index(symbol).ok()?)? as i64 + relocation.addend() - here as i64;
            image
                .get_mut(here as usize..here as usize + 4)?
                .copy_from_slice(&i32::try_from(distance).ok()?.to_le_bytes());
        }
    }
    Some((image, place(file.symbols().find(|it| it.is_global() && it.name() == Ok(ENTRY))?)?))
}

#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn code_with_constants_is_linked_without_llvm() {
        let Some(llvm) = lanecraft_testing::require("libLLVM", Llvm::get()) else { return };
        let text = format!("define float @{ENTRY}(float %x) {{\n%y = fmul float %x, 1.5\nret float %y\n}}");
        let linked = llvm.compile(&text, &llvm.host, llvm::Output::Object).and_then(|object| Linked::new(&object));
        assert!(matches!(linked, Ok(Linked::Here(..))));
    }
}
