//! A code object, loaded for one device.

use std::sync::{Arc, OnceLock};

use ruddle_object::{Annotations, CodeObject, Descriptor, Kernel, Processor, TargetId};

use crate::card::Board;
use crate::decode::decode;
use crate::lower::program::Program;
use crate::memory::{Allocation, Memory, Owner};
use crate::report::Site;
use crate::state::mode;

/// The most memory that a code object may ask for, and the most scratch for a thread.
const MAX_IMAGE_BYTES: u64 = 1 << 32;
pub const MAX_SCRATCH_BYTES: u32 = 256 << 10;
/// How far executable segments may reach beyond the longest. What lies between them is lowered too.
const MAX_SPREAD_BYTES: u64 = 16 << 20;

/// Why a code object could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It could not be read.
    #[error(transparent)]
    Object(#[from] ruddle_object::Error),
    /// It is not one that this processor can run.
    #[error("{0}")]
    Unsuitable(String),
}

/// A loaded code object. Dropping it frees its memory.
pub struct Module {
    pub(crate) memory: Arc<Memory>,
    pub(crate) processor: Processor,
    pub(crate) board: Board,
    pub(crate) device: usize,
    pub(crate) base: u64,
    pub(crate) kernels: Vec<(Kernel, Descriptor)>,
    symbols: Vec<(String, u64)>,
    code: Vec<u32>,
    /// The address of `code` in the code object.
    code_address: u64,
    /// For waves of 32 and of 64, which start in the usual mode or another, and are observed or not.
    programs: [[[OnceLock<Program>; 2]; 2]; 2],
    /// The code object, from which its annotations are read if they are ever needed.
    bytes: Arc<[u8]>,
    annotations: OnceLock<Annotations>,
}

impl Module {
    /// Maps `bytes` into the memory of `device`.
    pub fn load(
        memory: &Arc<Memory>,
        board: impl Into<Board>,
        device: usize,
        bytes: &[u8],
    ) -> Result<Self, LoadError> {
        let board @ Board { processor, .. } = board.into();
        let object = CodeObject::parse(bytes)?;
        if !object.target().runs_on(&TargetId::of_card(processor)) {
            return Err(LoadError::Unsuitable(format!(
                "code for {} cannot run on {}",
                object.target(),
                processor.name()
            )));
        }
        let described = object.kernels().iter().map(|kernel| describe(&object, kernel));
        let kernels = described.collect::<Result<_, _>>()?;
        let image = image(&object, device)?;
        let (code_address, code) = code(&object, &image)?;
        let base = memory.insert(image);
        Ok(Self {
            memory: memory.clone(),
            processor,
            board,
            device,
            base,
            kernels,
            symbols: object
                .symbols()
                .map(|symbol| (symbol.name.into(), base.wrapping_add(symbol.address)))
                .collect(),
            code,
            code_address,
            programs: Default::default(),
            bytes: bytes.into(),
            annotations: OnceLock::new(),
        })
    }

    /// Its kernels, in the order by which [`run`](Self::run) knows them.
    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.kernels.iter().map(|(kernel, _)| kernel)
    }

    /// The code object.
    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.bytes
    }

    /// Where address 0 of the code object is.
    pub fn base(&self) -> u64 {
        self.base
    }

    /// The device address of an exported variable.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        self.symbols.iter().find(|(known, _)| known == name).map(|&(_, address)| address)
    }

    pub(crate) fn program(&self, descriptor: &Descriptor, observed: bool) -> &Program {
        let lanes = descriptor.wave_size() as usize;
        let unusual_mode =
            !mode::is_usual(self.processor, mode::initial(self.processor, descriptor));
        let base = self.base + self.code_address;
        let lower = || Program::new(self.board, lanes, unusual_mode, observed, &self.code, base);
        self.programs[lanes / 64][usize::from(unusual_mode)][usize::from(observed)]
            .get_or_init(lower)
    }

    /// The instruction at a word of the code, as one thread of a launch runs it.
    pub(crate) fn site(&self, word: u32, block: [u32; 3], thread: [u32; 3]) -> Site {
        let (instruction, address) = self.instruction(word);
        let source = self.annotations().source(address).map(|(file, line)| (file.into(), line));
        Site { block, thread, instruction, address, source }
    }

    /// A line table that cannot be read counts as none, because HIP would run the code all the same.
    pub(crate) fn annotations(&self) -> &Annotations {
        let read = || CodeObject::parse(&self.bytes).and_then(|object| object.annotations());
        self.annotations.get_or_init(|| read().unwrap_or_default())
    }

    /// The address in the code object of a word of the code.
    pub(crate) fn address(&self, word: u32) -> u64 {
        self.code_address + 4 * u64::from(word)
    }

    pub(crate) fn word(&self, word: u32) -> u32 {
        self.code[word as usize]
    }

    /// The mnemonic and address of the instruction at a word of the code.
    pub(crate) fn instruction(&self, word: u32) -> (String, u64) {
        let code = self.code.get(word as usize..).unwrap_or_default();
        let bits = || format!("{:#010x}", code.first().unwrap_or(&0));
        (decode(self.processor, code).name.map_or_else(bits, Into::into), self.address(word))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.memory.free(self.base);
    }
}

fn describe(object: &CodeObject, kernel: &Kernel) -> Result<(Kernel, Descriptor), LoadError> {
    let descriptor = object.descriptor(kernel)?;
    if kernel.scratch_bytes > MAX_SCRATCH_BYTES {
        let why = "needs more than 256 KiB of scratch for each thread";
        return Err(LoadError::Unsuitable(format!("kernel `{}` {why}", kernel.name)));
    }
    Ok((kernel.clone(), descriptor))
}

/// The address and the words of all that is executable in an [`image`]. Relocations may have changed them.
fn code(object: &CodeObject, image: &Allocation) -> Result<(u64, Vec<u32>), LoadError> {
    let text = object.segments().iter().filter(|segment| segment.executable);
    let first = text.clone().map(|it| it.address / 4).min().unwrap_or(0);
    let end = text.clone().map(|it| (it.address + it.bytes.len() as u64) / 4).max().unwrap_or(0);
    let longest = text.map(|it| it.bytes.len() as u64).max().unwrap_or(0);
    if 4 * (end - first) > longest + MAX_SPREAD_BYTES {
        let why = "the code object's executable segments reach more than 16 MiB beyond the longest";
        return Err(LoadError::Unsuitable(why.into()));
    }
    Ok((4 * first, (first..end).map(|word| image.word(word as usize)).collect()))
}

/// The segments, laid out and relocated.
fn image(object: &CodeObject, device: usize) -> Result<Allocation, LoadError> {
    let unsuitable = |why: &str| LoadError::Unsuitable(format!("the code object {why}"));
    let segments = object.segments();
    let size = segments.iter().map(|segment| segment.address + segment.size).max().unwrap_or(0);
    let writable =
        segments.iter().filter(|segment| segment.writable).map(|segment| segment.address).min();
    if size > MAX_IMAGE_BYTES {
        return Err(unsuitable(&format!("needs {size} bytes, and the limit is 4 GiB")));
    }
    let writable = writable.unwrap_or(size) as usize;
    let mut image = Allocation::new(size as usize, Owner::Device(device), writable)
        .ok_or_else(|| unsuitable(&format!("needs {size} bytes, which the host does not have")))?;
    for segment in segments {
        image
            .write(segment.address, segment.bytes)
            .ok_or_else(|| unsuitable("has a misplaced segment"))?;
    }
    for relocation in object.relocations()? {
        let pointer = image.start().wrapping_add(relocation.target).to_le_bytes();
        image
            .write(relocation.place, &pointer[relocation.bytes])
            .ok_or_else(|| unsuitable("has a misplaced relocation"))?;
    }
    Ok(image)
}
