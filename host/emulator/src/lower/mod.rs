//! Turning decoded instructions into operations.
//!
//! An instruction's meaning sees only whole rows. Whatever else an encoding can ask for (a scalar
//! source, a modifier, a byte of a register) is a further operation before or after it, through
//! temporary registers. So each meaning is compiled once and stays a simple loop.

pub mod access;
pub mod addressing;
mod buffer;
mod control;
mod cross_lane;
mod hardware;
mod indexing;
pub mod info;
pub mod inspection;
mod lds;
mod matrix;
mod memory;
mod modes;
mod operand;
pub mod operation;
mod packed;
pub mod program;
mod scalar;
mod scalar_writes;
mod scaled;
mod sense;
mod shuffle;
mod transfer;
mod vector;

use std::cell::Cell;
use std::ops::Range;

use ruddle_object::{Family, Processor};

pub use self::control::is_hint;
use self::indexing::Indexing;
use crate::card::Board;
use crate::decode::{CacheBits, Form, Instruction};
use crate::isa::lanes::{Input, Meaning, Places, Type, lanes};
use crate::lower::operation::{Action, Event, Operation};
use crate::memory::Reach;
use crate::report::{Cause, Outcome};
use crate::state::registers::{DISCARD, EXEC, LANES, Registers, Scalar, TTMP8, join};

/// Registers of the emulator's own, numbered before v0: as many as any instruction needs.
pub const TEMPORARIES: usize = 32;

/// What the emulator lacks, if it cannot lower an instruction.
type Lowered<T = ()> = Result<T, &'static str>;
const OPCODE: &str = "this opcode";
const OPERAND: &str = "this operand";

/// Where an operand of a vector operation is.
#[derive(Clone, Copy)]
enum Place {
    Nowhere,
    /// A register, counting the temporaries.
    Register(u16),
    /// A mask, or the same number in every lane. Only a meaning can read it.
    Scalar(Scalar),
    Lane,
}

/// The place of v`number`.
fn vgpr(number: u16) -> Place {
    Place::Register(TEMPORARIES as u16 + number)
}

impl Place {
    fn plus(self, words: u16) -> Self {
        match self {
            Self::Register(register) => Self::Register(register + words),
            Self::Scalar(Scalar::Pair(register)) if words == 1 => {
                Self::Scalar(Scalar::Word(register.wrapping_add(1)))
            }
            Self::Scalar(Scalar::Constant(value)) if words == 1 => {
                Self::Scalar(Scalar::Constant(value >> 32))
            }
            Self::Scalar(_) if words > 0 => Self::Scalar(Scalar::Constant(0)),
            other => other,
        }
    }
}

pub struct Lowering {
    processor: Processor,
    /// What waves read their hardware ids of.
    pub board: Board,
    pub halves: u16,
    /// The address of the code's first word.
    base: u64,
    operations: Vec<Operation>,
    /// Whether the mode may be other than the [usual](crate::state::mode::is_usual) one. If not, it costs nothing.
    unusual_mode: bool,
    /// Whether accesses become [`Event`]s. The operations of each instruction then stay apart from
    /// those of the next, and leave their results in the registers that it names.
    pub observed: bool,

    // Of the instruction in hand:
    /// Whether gfx9's register indexing may be on.
    pub may_index: bool,
    cache: CacheBits,
    word: usize,
    next_word: usize,
    literal: u32,
    temporaries: u16,
    rows: u32,
    /// The register with the lanes that its operations write.
    exec: u8,
    /// The registers that it has been found to use, as in [`Inspection`](crate::Inspection).
    pub vectors: Vec<Range<u16>>,
    pub scalars: Cell<u128>,
    /// Every scalar register that it reads as an operand.
    pub scalar_reads: Cell<u128>,
}

impl Lowering {
    pub fn new(processor: Processor, lanes: usize, unusual_mode: bool, base: u64) -> Self {
        let (halves, operations) = ((lanes / LANES) as u16, Vec::new());
        Self {
            processor,
            board: processor.into(),
            halves,
            base,
            operations,
            unusual_mode,
            observed: false,
            exec: EXEC,
            vectors: Vec::new(),
            scalars: Cell::new(0),
            scalar_reads: Cell::new(0),
            may_index: false,
            cache: CacheBits::default(),
            word: 0,
            next_word: 0,
            literal: 0,
            temporaries: 0,
            rows: 0,
        }
    }

    /// What makes an empty lowering with the settings of this one.
    fn afresh(&self) -> impl Fn() -> Self + Send + Sync + use<> {
        let (processor, lanes, unusual_mode, base) =
            (self.processor, self.lanes(), self.unusual_mode, self.base);
        move || Self::new(processor, lanes, unusual_mode, base)
    }

    pub fn len(&self) -> usize {
        self.operations.len()
    }

    /// Tells the observer that the instruction at `word`, whose info has the index `info`, comes next.
    pub fn announce(&mut self, word: usize, info: usize) {
        (self.word, self.rows) = (word, 0);
        self.observe(Event::Instruction(info as u32));
    }

    fn observe(&mut self, event: Event) {
        self.push(Action::Observe(Box::new(event)));
    }

    pub fn instruction(&mut self, word: usize, instruction: &Instruction) {
        (self.word, self.next_word, self.literal) =
            (word, word + instruction.words, instruction.literal);
        (self.temporaries, self.rows, self.exec, self.cache) = (0, 0, EXEC, instruction.cache);
        self.vectors.clear();
        self.scalars.set(0);
        self.scalar_reads.set(0);
        let first = self.len();
        if let Err(lacking) =
            instruction.name.ok_or(OPCODE).and_then(|name| self.in_any_mode(name, instruction.form))
        {
            self.operations.truncate(first);
            self.push(Action::Fail(Cause::UnknownInstruction(lacking)));
        } else if self.processor.family() == Family::Gfx12
            && self.scalar_reads.get() >> TTMP8 & 1 == 1
        {
            self.supply_wave_number(first);
        }
    }

    /// Ends the program with an operation that stops a wave from running off it.
    pub fn finish(mut self) -> Vec<Operation> {
        self.push(Action::Fail(Cause::BadJump));
        self.operations
    }

    fn in_any_mode(&mut self, name: &'static str, form: Form) -> Lowered {
        match Indexing::of(name) {
            Some((plain, indexing)) => self.indexed(plain, form, indexing),
            None if self.may_index && name.starts_with("v_") => {
                self.indexed(name, form, Indexing::ByMode)
            }
            None => self.form(name, form),
        }
    }

    fn form(&mut self, name: &str, form: Form) -> Lowered {
        if self.ordering_or_hint(name) {
            return Ok(());
        }
        match form {
            Form::Scalar { dst, sources } => self.scalar(name, dst, sources),
            Form::Immediate { register, immediate } => self.immediate(name, register, immediate),
            Form::ScalarMemory { dst, base, offset, register } => {
                self.scalar_memory(name, dst, base, offset, register)
            }
            Form::Vector(vector) => self.vector(name, vector),
            Form::Dual(pair) => self.dual(pair),
            Form::Packed(packed) => self.packed(name, packed),
            Form::Matrix(matrix) => self.matrix(name, matrix),
            Form::Ds { dst, data, address, offset } => self.ds(name, dst, data, address, offset),
            Form::Flat(flat) => self.flat(name, flat),
            Form::Buffer(buffer) => self.buffer(name, buffer),
            Form::Opaque => Err(OPCODE),
            Form::Lacking(feature) => Err(feature),
        }
    }

    fn push(&mut self, action: Action) {
        self.operations.push(Operation { action, rows: self.rows, word: self.word as u32 });
    }

    fn compute(&mut self, step: impl Fn(&mut Registers) + Send + Sync + 'static) {
        self.push(Action::Compute(Box::new(move |group| {
            group.separate().iter_mut().for_each(|wave| step(&mut wave.registers))
        })));
    }

    /// As [`compute`](Self::compute), for a step that uses only scalar registers that waves can share.
    fn compute_scalars(&mut self, step: impl Fn(&mut Registers) + Send + Sync + 'static) {
        self.push(Action::Compute(Box::new(move |group| {
            group.distinct().iter_mut().for_each(|wave| step(&mut wave.registers))
        })));
    }

    /// Pushes an operation that may touch memory, or fail.
    fn fallible(
        &mut self,
        step: impl Fn(&mut Registers, &mut Reach) -> Outcome + Send + Sync + 'static,
    ) {
        self.push(Action::Transfer(Box::new(move |group, view, lds| {
            transfer::each(group.separate(), view, lds, &step)
        })));
    }

    fn temporary(&mut self, words: usize) -> u16 {
        self.temporaries += words as u16;
        assert!(usize::from(self.temporaries) <= TEMPORARIES);
        self.temporaries - words as u16
    }

    /// The index by which one half finds `words` words at `place`. Their rows will exist for the
    /// operations pushed from now on.
    fn index(&mut self, place: Place, words: usize, half: u16) -> u16 {
        let register = match place {
            Place::Register(register) => register,
            Place::Nowhere => return 0,
            Place::Scalar(_) | Place::Lane => unreachable!("it has no rows"),
        };
        if let Some(number) = register.checked_sub(TEMPORARIES as u16) {
            self.vectors.push(number..number + words as u16);
        }
        self.rows = self.rows.max((u32::from(register) + words as u32) * u32::from(self.halves));
        register * self.halves + half
    }

    fn input(&mut self, place: Place, words: usize) -> Input {
        let scalar = match place {
            Place::Scalar(scalar) => scalar,
            Place::Lane => Scalar::Constant(join(0, LANES as u32)),
            _ => return Input::Row(self.index(place, words, 0)),
        };
        Input::Scalar(scalar.flattened())
    }

    fn emit(&mut self, meaning: &Meaning, sources: &[Place], value: Place, mask: u8) {
        let source = |i: usize| sources.get(i).copied().unwrap_or(Place::Nowhere);
        let places = Places {
            sources: [0, 1, 2, 3].map(|i| self.input(source(i), meaning.sources[i].words())),
            value: self.index(value, meaning.value.words(), 0),
            mask: (mask != DISCARD).then_some(mask),
            exec: self.exec,
            halves: self.halves as u8,
        };
        self.push(Action::Compute((meaning.bind)(places)));
    }

    /// Applies a `meaning` that gives only a number.
    fn assign(&mut self, meaning: Meaning, sources: &[Place], value: Place) {
        self.emit(&meaning, sources, value, DISCARD);
    }

    /// Applies `meaning` into a new temporary.
    fn derive(&mut self, meaning: Meaning, source: Place) -> Place {
        let value = Place::Register(self.temporary(meaning.value.words()));
        self.assign(meaning, &[source], value);
        value
    }

    fn copy(&mut self, from: Place, to: Place) {
        self.assign(lanes(|a: u32| a), &[from], to);
    }

    /// A copy of one register in a new temporary.
    fn held(&mut self, from: Place) -> Place {
        let to = Place::Register(self.temporary(1));
        self.copy(from, to);
        to
    }

    fn lanes(&self) -> usize {
        usize::from(self.halves) * LANES
    }

    /// The row of the first half of `words` registers.
    fn first_row(&mut self, place: Place, words: usize) -> usize {
        self.index(place, words, 0).into()
    }

    /// The type of a scalar operand that has a bit for each lane.
    fn mask_type(&self) -> Type {
        if self.halves == 2 { Type::U64 } else { Type::B32 }
    }
}
