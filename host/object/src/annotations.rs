//! What a code object says about its instructions: source lines, atomics, fences and barriers.

use std::collections::HashMap;
use std::path::Path;

use gimli::{EndianSlice, LittleEndian, Reader};
use object::{Object, ObjectSection};
use ruddle_contract::order::{ARRIVAL_SECTION, FENCE_SECTION, SYNC_SECTION};

use crate::code_object::within;
use crate::limits::{ANNOTATIONS, NAME_BYTES};
use crate::{BarrierId, CodeObject, Error, Mark, Order};

/// A code object's line table and its record of atomics, fences and barriers. Either may be empty.
#[derive(Debug, Default)]
pub struct Annotations {
    files: Vec<String>,
    folder: Option<String>,
    /// In order of address. Each holds until the next.
    rows: Vec<Row>,
    /// In order of address.
    fences: Vec<(u64, Order)>,
    /// In order.
    syncs: Vec<u64>,
    arrivals: HashMap<u64, Arrival>,
}

/// A place where each active lane has come to one of several barriers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Arrival {
    /// The number of the vector register that tells which.
    pub register: u16,
    /// Each value that it may have, with its barrier.
    pub cases: Vec<(u32, Barrier)>,
}

/// A barrier of the source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Barrier {
    /// Which it is.
    pub id: BarrierId,
    /// Its file and line, unless it has none of the user's.
    pub source: Option<(String, u32)>,
}

#[derive(Debug)]
struct Row {
    address: u64,
    file: usize,
    /// Zero where there is none.
    line: u32,
    mark: Option<Mark>,
    barrier: Option<BarrierId>,
}

impl Annotations {
    /// The file of a marked access that has no line of the user's. LLVM writes no mark without a line.
    pub const NOWHERE: &str = "(library)";

    fn row(&self, address: u64) -> Option<&Row> {
        self.rows[..self.rows.partition_point(|row| row.address <= address)].last()
    }

    /// The file and line of the instruction at `address`.
    pub fn source(&self, address: u64) -> Option<(&str, u32)> {
        let row = self.row(address).filter(|row| row.line != 0)?;
        Some((self.files[row.file].as_str(), row.line)).filter(|it| it.0 != Self::NOWHERE)
    }

    /// The folder in which the compiler ran, from which the names of its files may start.
    pub fn folder(&self) -> Option<&str> {
        self.folder.as_deref()
    }

    /// Whether Ruddle's link step has recorded its atomics and fences.
    pub fn is_recorded(&self) -> bool {
        self.rows.iter().any(|row| row.mark.is_some())
    }

    /// Whether that record also lists all that orders the lanes of a wave.
    pub fn has_syncs(&self) -> bool {
        self.rows.iter().find_map(|row| row.mark).is_some_and(|mark| mark.has_syncs)
    }

    /// Whether the lanes of a wave are ordered just before the instruction at `address`.
    pub fn is_sync(&self, address: u64) -> bool {
        self.syncs.binary_search(&address).is_ok()
    }

    /// Which barrier of the source the barrier instruction at `address` is, if it is just one.
    pub fn barrier(&self, address: u64) -> Option<BarrierId> {
        self.row(address)?.barrier
    }

    /// The arrival that comes just before the instruction at `address`.
    pub fn arrival(&self, address: u64) -> Option<&Arrival> {
        self.arrivals.get(&address)
    }

    /// What is recorded of the access at `address`. LLVM drops that when it merges two instructions.
    pub fn mark(&self, address: u64) -> Option<Mark> {
        self.row(address)?.mark
    }

    /// The fences that come just before the instruction at `address`.
    pub fn fences(&self, address: u64) -> impl Iterator<Item = Order> {
        let from = self.fences.partition_point(|&(at, _)| at < address);
        self.fences[from..].iter().take_while(move |(at, _)| *at == address).map(|it| it.1)
    }

    fn read_lines(&mut self, object: &CodeObject) -> Result<(), Error> {
        let damaged =
            |cause: gimli::Error| Error::damaged_object(format!("its line table: {cause}"));
        let mut name_bytes = 0;
        let dwarf = gimli::Dwarf::load(|id| {
            let bytes = object.elf.section_by_name(id.name()).and_then(|it| it.data().ok());
            gimli::Result::Ok(EndianSlice::new(bytes.unwrap_or_default(), LittleEndian))
        })
        .map_err(damaged)?;
        let mut headers = dwarf.units();
        while let Some(header) = headers.next().map_err(damaged)? {
            let unit = dwarf.unit(header).map_err(damaged)?;
            let Some(program) = unit.line_program.clone() else { continue };
            if self.folder.is_none() {
                self.folder = unit.comp_dir.map(|it| it.to_string_lossy().into());
            }
            let (mut rows, mut numbers) = (program.rows(), HashMap::new());
            while let Some((header, row)) = rows.next_row().map_err(damaged)? {
                let entry = row.file(header).filter(|_| !row.end_sequence());
                let file = *numbers.entry(row.file_index()).or_insert(self.files.len());
                if file == self.files.len() {
                    let text =
                        |value| dwarf.attr_string(&unit, value).map(|it| it.to_string_lossy());
                    let named = row.file(header);
                    // Directory 0 is where the compiler ran.
                    let folder = named
                        .filter(|it| it.directory_index() != 0)
                        .and_then(|it| it.directory(header));
                    let [folder, name] =
                        [folder, named.map(|it| it.path_name())].map(|it| it.map(text));
                    let (folder, name) =
                        (folder.transpose().map_err(damaged)?, name.transpose().map_err(damaged)?);
                    let path =
                        Path::new(&*folder.unwrap_or_default()).join(&*name.unwrap_or_default());
                    name_bytes += path.as_os_str().len();
                    within(name_bytes, NAME_BYTES)?;
                    self.files.push(path.display().to_string());
                }
                within(self.rows.len() + 1, ANNOTATIONS)?;
                self.rows.push(Row {
                    address: row.address(),
                    file,
                    line: entry.and(row.line()).map_or(0, |line| line.get() as u32),
                    mark: entry.and(Mark::from_discriminator(row.discriminator())),
                    barrier: entry.and(BarrierId::from_discriminator(row.discriminator())),
                });
            }
        }
        Ok(())
    }

    fn read_arrivals(&mut self, bytes: &[u8]) -> gimli::Result<()> {
        let mut rest = EndianSlice::new(bytes, LittleEndian);
        while !rest.is_empty() {
            let (address, name) = (rest.read_u64()?, rest.read_null_terminated_slice()?);
            let mut cases = Vec::new();
            for _ in 0..rest.read_u32()? {
                let (value, id, line) = (rest.read_u32()?, rest.read_u32()?, rest.read_u32()?);
                let file = rest.read_null_terminated_slice()?.to_string_lossy().into_owned();
                let source = (line != 0).then_some((file, line));
                cases.push((value, Barrier { id: BarrierId::new(id), source }));
            }
            let register = name.to_string()?.strip_prefix('v').and_then(|it| it.parse().ok());
            self.arrivals.extend(register.map(|register| (address, Arrival { register, cases })));
        }
        Ok(())
    }
}

impl CodeObject<'_> {
    /// Reads its line table and its record of atomics, fences and barriers.
    pub fn annotations(&self) -> Result<Annotations, Error> {
        let mut annotations = Annotations::default();
        annotations.read_lines(self)?;
        let mut entries = annotations.rows.len();
        for section in self.elf.sections() {
            let name = section.name().map_err(Error::damaged_object)?;
            let bits = name.strip_prefix(FENCE_SECTION).and_then(|bits| bits.parse().ok());
            let order = bits.map(Order::from_bits);
            if order.is_none() && name != SYNC_SECTION && name != ARRIVAL_SECTION {
                continue;
            }
            let bytes = section.data().map_err(Error::damaged_object)?;
            entries += bytes.len() / 4;
            within(entries, ANNOTATIONS)?;
            let places = (0..).step_by(4).zip(bytes.as_chunks().0).map(|(offset, entry)| {
                let distance = offset + i64::from(i32::from_le_bytes(*entry));
                section.address().wrapping_add_signed(distance)
            });
            match order {
                Some(order) => annotations.fences.extend(places.map(|place| (place, order))),
                None if name == SYNC_SECTION => annotations.syncs.extend(places),
                None => annotations.read_arrivals(bytes).map_err(|cause| {
                    Error::damaged_object(format!("its record of barriers: {cause}"))
                })?,
            }
        }
        annotations.syncs.sort_unstable();
        // Where one function's rows end and the next one's begin, the latter holds.
        annotations.rows.sort_by_key(|row| (row.address, row.line != 0));
        annotations.fences.sort_by_key(|&(address, _)| address);
        Ok(annotations)
    }
}
