//! A linked AMDGPU ELF file.

use std::collections::{BTreeMap, HashMap};

use object::elf::{FileHeader64, PF_W, PF_X};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectKind, ObjectSymbol};

use crate::header::Flags;
use crate::limits::{self, Limit};
use crate::metadata::Metadata;
use crate::{Descriptor, Error, Kernel, TargetId};

type Elf<'a> = ElfFile64<'a, LittleEndian>;

const NT_AMDGPU_METADATA: u32 = 32;
const NOTE_HEADER_BYTES: usize = 12;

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
    notes: Vec<&'a [u8]>,
    kernels: Vec<Kernel>,
    /// Where the code of each kernel begins, by its name.
    entries: HashMap<String, u64>,
    segments: Vec<Segment<'a>>,
    symbols: Vec<Symbol<'a>>,
    /// The size of what each symbol or kernel's entry begins, by its address. Assembly leaves it at 0.
    sizes: BTreeMap<u64, u64>,
    by_name: HashMap<&'a str, Symbol<'a>>,
}

impl<'a> CodeObject<'a> {
    /// Reads a code object of version 4, 5 or 6.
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
        let flags = Flags::of(header)?;
        let counts = header
            .phnum(LittleEndian, bytes)
            .and_then(|segments| Ok((segments, header.shnum(LittleEndian, bytes)?)));
        let (segment_count, section_count) = counts.map_err(Error::damaged_object)?;
        within(segment_count as usize, limits::SEGMENTS)?;
        within(section_count as usize, limits::SECTIONS)?;
        let elf = Elf::parse(bytes).map_err(Error::damaged_object)?;
        if elf.kind() != ObjectKind::Dynamic {
            return Err(Error::Unsupported("an object that is not linked with -shared".into()));
        }
        let notes = metadata_notes(&elf)?;
        let Metadata { target, mut kernels } = Metadata::merge(&notes)?;
        let symbols = symbols(&elf)?;
        let mut object = Self {
            target: flags.target(target.as_deref()),
            notes,
            kernels: Vec::new(),
            entries: HashMap::new(),
            segments: segments(&elf).map_err(Error::damaged_object)?,
            sizes: symbols.iter().map(|symbol| (symbol.address, symbol.size)).collect(),
            by_name: symbols.iter().map(|&symbol| (symbol.name, symbol)).collect(),
            symbols,
            elf,
        };
        for kernel in &mut kernels {
            let descriptor = object.descriptor(kernel)?;
            kernel.complete(descriptor)?;
            object.entries.insert(kernel.name.clone(), descriptor.entry());
            object.sizes.entry(descriptor.entry()).or_default();
        }
        Ok(Self { kernels, ..object })
    }

    /// What it was built for.
    pub fn target(&self) -> &TargetId {
        &self.target
    }

    /// Its kernels.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The MessagePack that describes them, as parts of the file's bytes. There is a note for each
    /// object that was linked.
    pub fn metadata_notes(&self) -> &[&'a [u8]] {
        &self.notes
    }

    /// What a loader maps.
    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
    }

    /// What it exports.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'a>> {
        self.symbols.iter().copied()
    }

    /// The descriptor of one of its kernels.
    pub fn descriptor(&self, kernel: &Kernel) -> Result<Descriptor, Error> {
        let found = self.by_name.get(kernel.symbol.as_str()).and_then(|symbol| {
            Some(Descriptor::new(symbol.address, self.at(symbol.address)?.first_chunk()?))
        });
        let name = &kernel.name;
        found.ok_or_else(|| Error::damaged_object(format!("{name:.200} has no descriptor")))
    }

    /// The address and the machine code of the kernel called `name`. Where nothing gives its size, it
    /// runs up to the next symbol.
    pub fn code(&self, name: &str) -> Result<(u64, &'a [u8]), Error> {
        let found = self.entries.get(name).and_then(|&entry| {
            let (rest, mut from) = (self.at(entry)?, self.sizes.range(entry..));
            let size = match (from.next()?.1, from.next()) {
                (0, Some((next, _))) => rest.len().min((next - entry) as usize),
                (0, None) => rest.len(),
                (&size, _) => size as usize,
            };
            Some((entry, rest.get(..size)?))
        });
        found.ok_or_else(|| Error::damaged_object(format!("{name} has no code")))
    }

    /// The segment that holds `address`, from there on.
    pub fn at(&self, address: u64) -> Option<&'a [u8]> {
        let rest = |segment: &Segment<'a>| {
            segment.bytes.get(address.checked_sub(segment.address)? as usize..)
        };
        self.segments.iter().filter_map(rest).find(|rest| !rest.is_empty())
    }
}

pub(crate) fn within(count: usize, limit: Limit) -> Result<(), Error> {
    limits::within("a code object", count as u64, limit)
}

/// Names may overlap in the file, so it is their total that is limited.
fn symbols<'a>(elf: &Elf<'a>) -> Result<Vec<Symbol<'a>>, Error> {
    within(elf.elf_dynamic_symbol_table().len(), limits::SYMBOLS)?;
    let (mut all, mut name_bytes) = (Vec::new(), 0);
    for symbol in elf.dynamic_symbols().filter(|symbol| !symbol.is_undefined()) {
        let name = symbol.name().map_err(Error::damaged_object)?;
        name_bytes += name.len();
        within(name_bytes, limits::NAME_BYTES)?;
        all.push(Symbol { name, address: symbol.address(), size: symbol.size() });
    }
    Ok(all)
}

/// Those of the segments, or else those of the sections.
fn metadata_notes<'a>(elf: &Elf<'a>) -> Result<Vec<&'a [u8]>, Error> {
    let data = elf.data();
    let segments = elf.elf_program_headers().iter().map(|it| it.notes(LittleEndian, data));
    let sections = elf.elf_section_table().iter().map(|it| it.notes(LittleEndian, data));
    for places in [Vec::from_iter(segments), Vec::from_iter(sections)] {
        // Places may overlap, so what is limited is the total of all their notes.
        let (mut found, mut bytes) = (Vec::new(), 0);
        for notes in places {
            for note in notes.map_err(Error::damaged_object)?.into_iter().flatten() {
                let note = note.map_err(Error::damaged_object)?;
                bytes += NOTE_HEADER_BYTES + note.name_bytes().len() + note.desc().len();
                within(bytes, limits::METADATA_BYTES)?;
                if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == NT_AMDGPU_METADATA {
                    found.push(note.desc());
                }
            }
        }
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Err(Error::damaged_object("it has no AMDGPU metadata note"))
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
