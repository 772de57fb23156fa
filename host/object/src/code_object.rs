//! A linked AMDGPU ELF file.

use object::elf::{FileHeader64, PF_W, PF_X};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectKind, ObjectSymbol, ObjectSymbolTable};
use object::{RelocationFlags, RelocationTarget};

use crate::metadata::Metadata;
use crate::{Descriptor, Error, Kernel, TargetId};

type Elf<'a> = ElfFile64<'a, LittleEndian>;

const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;
/// The most argument bytes that a kernel may declare; real ones have a few hundred.
const MAX_ARGUMENT_BYTES: u32 = 1 << 20;

/// A part of the file that a loader maps.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Segment<'a> {
    /// Its address, counted from the load address.
    pub address: u64,
    /// Its size in memory. What lies past `bytes` is zero.
    pub size: u64,
    /// Its contents.
    pub bytes: &'a [u8],
    /// Whether it holds instructions.
    pub executable: bool,
    /// Whether kernels may write to it.
    pub writable: bool,
}

/// A pointer that the loader fills in. Both addresses count from the load address.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Relocation {
    /// Where the 64-bit pointer is.
    pub place: u64,
    /// What it points to.
    pub target: u64,
}

/// An exported variable, function or descriptor.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its address, counted from the load address.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// A code object, borrowed from its bytes.
#[derive(Debug)]
pub struct CodeObject<'a> {
    pub(crate) elf: Elf<'a>,
    target: TargetId,
    kernels: Vec<Kernel>,
    segments: Vec<Segment<'a>>,
}

impl<'a> CodeObject<'a> {
    /// Reads a code object of version 4 or later.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let foreign = |found: String| Error::Foreign { expected: "an AMD GPU code object", found };
        if !bytes.starts_with(b"\x7fELF") {
            return Err(foreign("it is not an ELF file".into()));
        }
        let header = FileHeader64::<LittleEndian>::parse(bytes).map_err(Error::damaged_object)?;
        let machine = header.e_machine(LittleEndian);
        if machine != object::elf::EM_AMDGPU {
            return Err(foreign(format!("it is an ELF file for machine {machine:?}")));
        }
        let elf = Elf::parse(bytes).map_err(Error::damaged_object)?;
        if elf.kind() != ObjectKind::Dynamic {
            return Err(Error::Unsupported("an object that is not linked with -shared".into()));
        }
        let Metadata { target, kernels } = metadata(&elf)?;
        kernels.iter().try_for_each(check)?;
        let segments = segments(&elf).map_err(Error::damaged_object)?;
        Ok(Self { elf, target: TargetId::new(&target), kernels, segments })
    }

    /// What it was built for.
    pub fn target(&self) -> &TargetId {
        &self.target
    }

    /// Its kernels.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// What a loader maps.
    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
    }

    /// What it exports.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'a>> {
        self.elf.dynamic_symbols().filter(|symbol| !symbol.is_undefined()).filter_map(|symbol| {
            Some(Symbol {
                name: symbol.name().ok()?,
                address: symbol.address(),
                size: symbol.size(),
            })
        })
    }

    /// The descriptor of one of its kernels.
    pub fn descriptor(&self, kernel: &Kernel) -> Result<Descriptor, Error> {
        let find = || {
            let address = self.symbols().find(|symbol| symbol.name == kernel.symbol)?.address;
            let bytes = self.segments.iter().find_map(|segment| {
                segment.bytes.get(address.checked_sub(segment.address)? as usize..)?.first_chunk()
            })?;
            Some(Descriptor::new(address, bytes))
        };
        find().ok_or_else(|| Error::damaged_object(format!("{} has no descriptor", kernel.name)))
    }

    /// The pointers that a loader fills in.
    pub fn relocations(&self) -> Result<Vec<Relocation>, Error> {
        let resolve = |(place, relocation): (u64, object::Relocation)| {
            let RelocationFlags::Elf { r_type } = relocation.flags() else {
                return Err(Error::damaged_object("a relocation is not an ELF one"));
            };
            let base = match (r_type.0, relocation.target()) {
                (R_AMDGPU_RELATIVE64, _) => 0,
                (R_AMDGPU_ABS64, RelocationTarget::Symbol(index)) => self.defined(index)?,
                (other, _) => return Err(Error::Unsupported(format!("relocation type {other}"))),
            };
            Ok(Relocation { place, target: base.wrapping_add_signed(relocation.addend()) })
        };
        self.elf.dynamic_relocations().into_iter().flatten().map(resolve).collect()
    }

    fn defined(&self, index: object::SymbolIndex) -> Result<u64, Error> {
        let table = self.elf.dynamic_symbol_table();
        let symbol = table.and_then(|table| table.symbol_by_index(index).ok());
        let symbol = symbol.ok_or_else(|| Error::damaged_object("a relocation has no symbol"))?;
        if symbol.is_undefined() {
            let name = symbol.name().map_err(Error::damaged_object)?;
            return Err(Error::Unsupported(format!("the undefined symbol {name}")));
        }
        Ok(symbol.address())
    }
}

fn metadata(elf: &Elf) -> Result<Metadata, Error> {
    for header in elf.elf_program_headers() {
        let notes = header.notes(LittleEndian, elf.data()).map_err(Error::damaged_object)?;
        for note in notes.into_iter().flatten() {
            let note = note.map_err(Error::damaged_object)?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == NT_AMDGPU_METADATA {
                return rmp_serde::from_slice(note.desc())
                    .map_err(|cause| Error::damaged_object(format!("its metadata: {cause}")));
            }
        }
    }
    Err(Error::damaged_object("it has no AMDGPU metadata note"))
}

fn check(kernel: &Kernel) -> Result<(), Error> {
    let inside = |argument: &crate::Argument| {
        argument.offset.saturating_add(argument.size) <= kernel.argument_bytes
    };
    let fault = if kernel.argument_bytes > MAX_ARGUMENT_BYTES {
        "more than 1 MiB of arguments"
    } else if !kernel.arguments.iter().all(inside) {
        "an argument outside its argument bytes"
    } else if !matches!(kernel.wave_size, 32 | 64) {
        "a wave size other than 32 or 64"
    } else {
        return Ok(());
    };
    Err(Error::damaged_object(format!("{} has {fault}", kernel.name)))
}

fn segments<'a>(elf: &Elf<'a>) -> Result<Vec<Segment<'a>>, &'static str> {
    let headers = elf.elf_program_headers().iter();
    let loaded = headers.filter(|header| header.p_type(LittleEndian) == object::elf::PT_LOAD);
    loaded
        .map(|header| {
            let (address, size) = (header.p_vaddr(LittleEndian), header.p_memsz(LittleEndian));
            let bytes = header.data(LittleEndian, elf.data()).ok();
            let bytes = bytes.ok_or("a segment reaches past the end of the file")?;
            if bytes.len() as u64 > size || address.checked_add(size).is_none() {
                return Err("a segment has an impossible size");
            }
            let flags = header.p_flags(LittleEndian);
            let (executable, writable) = (flags.contains(PF_X), flags.contains(PF_W));
            Ok(Segment { address, size, bytes, executable, writable })
        })
        .collect()
}
