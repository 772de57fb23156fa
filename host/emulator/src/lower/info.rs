//! What can be known of an instruction without running it.

use std::ops::Range;

use ruddle_object::Family::{Gfx9, Gfx10, Gfx11, Gfx12};
use ruddle_object::Processor;

use crate::decode::{CacheBits, Form, Instruction, Space};
use crate::isa::memory::Access;
use crate::lower::{Lowering, is_hint};

/// In a [`Kind::Wait`], for a counter that is not waited for.
pub const NO_WAIT: u8 = u8::MAX;
/// The most incomplete instructions that a [`Counter`] holds. A further access waits for room.
pub const MOST_INCOMPLETE: u8 = 63;

pub struct InstructionInfo {
    /// The word of the code at which it begins.
    pub word: u32,
    /// Empty if it has none.
    pub name: &'static str,
    pub class: Class,
    pub kind: Kind,
    /// What it does to memory, if it is of [`Kind::Memory`].
    pub effect: Option<Effect>,
    /// Which [`Counter`]s it raises until it is complete.
    pub counters: [bool; 4],
    pub bits: CacheBits,
    /// The vector registers that it loads.
    pub loaded: Range<u16>,
    /// The other vector registers that it reads or writes, and those of `loaded` that it reads.
    pub used: Box<[Range<u16>]>,
    /// A bit for each scalar register that it loads, that it reads, and that it may write.
    pub scalars_loaded: u128,
    pub scalars_read: u128,
    pub scalars_written: u128,
}

/// The unit that runs an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Scalar,
    Vector,
    Matrix,
    ScalarMemory,
    Lds,
    /// Flat, global, scratch and buffer instructions.
    VectorMemory,
    Branch,
    /// Waitcnt, barriers, cache control and hints.
    Control,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Other,
    /// A load, a store or an atomic.
    Memory,
    /// For each [`Counter`], how many instructions may stay incomplete.
    Wait([u8; 4]),
    /// An invalidate or a write-back. Its name and bits say which.
    Cache,
    Barrier,
    Sleep,
    /// Goes, or may go, to this word.
    Branch {
        word: i64,
        always: bool,
    },
    /// Goes to an address in a register.
    Jump,
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Load,
    Store,
    /// An atomic read-modify-write.
    Update,
}

/// The hardware's counts of a wave's incomplete instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    /// `vmcnt` or `loadcnt`. On CDNA it counts stores too.
    Vector,
    /// RDNA's `vscnt` or `storecnt`.
    Store,
    /// `lgkmcnt`, which counts scalar loads too, or gfx12's `dscnt`.
    Lds,
    /// gfx12's `kmcnt`.
    Scalar,
}

impl Counter {
    pub fn of_scalar_loads(processor: Processor) -> Self {
        if processor.family() == Gfx12 { Self::Scalar } else { Self::Lds }
    }
}

/// What a wait instruction allows of each counter. A field of all ones waits for nothing.
fn wait(processor: Processor, name: &str, immediate: u16) -> Option<[u8; 4]> {
    let limit =
        |value: u16, all: u16| if value & all == all { NO_WAIT } else { (value & all) as u8 };
    let (low, high, no) = (limit(immediate, 63), limit(immediate >> 8, 63), NO_WAIT);
    let split = limit(immediate & 15 | immediate >> 14 << 4, 63);
    Some(match (name, processor.family()) {
        ("s_waitcnt", Gfx9) => [split, no, limit(immediate >> 8, 15), no],
        ("s_waitcnt", Gfx10) => [split, no, high, no],
        ("s_waitcnt", Gfx11) => [limit(immediate >> 10, 63), no, limit(immediate >> 4, 63), no],
        // gfx12 ignores the operand of the old instruction.
        ("s_waitcnt" | "s_wait_idle", _) => [0; 4],
        ("s_waitcnt_vmcnt" | "s_wait_loadcnt", _) => [low, no, no, no],
        ("s_waitcnt_vscnt" | "s_wait_storecnt", _) => [no, low, no, no],
        ("s_waitcnt_lgkmcnt" | "s_wait_dscnt", _) => [no, no, low, no],
        ("s_wait_kmcnt", _) => [no, no, no, limit(immediate, 31)],
        ("s_wait_loadcnt_dscnt", _) => [high, no, low, no],
        ("s_wait_storecnt_dscnt", _) => [no, high, low, no],
        _ => return None,
    })
}

fn is_cache_control(name: &str) -> bool {
    ["_inv", "_wb"].iter().any(|part| name.contains(part)) && name != "s_icache_inv"
}

pub fn kind(processor: Processor, name: &str, form: Form, next: usize) -> Kind {
    match (name, form) {
        ("s_barrier" | "s_barrier_wait", _) => Kind::Barrier,
        ("s_sleep" | "s_sleep_var", _) => Kind::Sleep,
        ("s_endpgm", _) => Kind::End,
        ("s_setpc_b64" | "s_swappc_b64" | "s_call_b64", _) => Kind::Jump,
        _ if is_cache_control(name) => Kind::Cache,
        (_, Form::Immediate { immediate, .. }) if name.contains("branch") => {
            Kind::Branch { word: next as i64 + i64::from(immediate), always: name == "s_branch" }
        }
        (_, Form::Immediate { immediate, .. }) => {
            wait(processor, name, immediate as u16).map_or(Kind::Other, Kind::Wait)
        }
        _ => Kind::Other,
    }
}

fn class(name: &str, form: Form, kind: Kind) -> Class {
    let controls = ["s_wait", "s_barrier", "s_sendmsg"];
    match (kind, form) {
        (Kind::Branch { .. } | Kind::Jump, _) => Class::Branch,
        (Kind::Wait(_) | Kind::Cache | Kind::Barrier | Kind::Sleep | Kind::End, _) => {
            Class::Control
        }
        _ if is_hint(name) || controls.iter().any(|it| name.starts_with(it)) => Class::Control,
        (_, Form::Vector(_) | Form::Dual(_) | Form::Packed(_)) => Class::Vector,
        (_, Form::Matrix(_)) => Class::Matrix,
        (_, Form::ScalarMemory { .. }) => Class::ScalarMemory,
        (_, Form::Ds { .. }) => Class::Lds,
        (_, Form::Flat(_) | Form::Buffer(_)) => Class::VectorMemory,
        _ => Class::Scalar,
    }
}

/// How many registers an access loads. `returns` is the encoding's word on an atomic.
fn result_words(access: Option<Access>, returns: bool) -> u16 {
    let (bytes, stride) = match access {
        Some(Access::Load(shape)) => (shape.bytes, shape.stride),
        Some(Access::Atomic { update, returns: named, stride }) if returns || named => {
            (update.bytes, stride)
        }
        _ => (0, None),
    };
    (bytes.div_ceil(4) as u16) << u16::from(stride.is_some())
}

fn scalars(first: u16, count: u16) -> u128 {
    ((1u128 << count) - 1) << (first & 127)
}

impl InstructionInfo {
    /// `lowering` has just lowered `instruction`, which is at `word`.
    pub fn new(
        processor: Processor,
        word: usize,
        instruction: &Instruction,
        lowering: &Lowering,
    ) -> Self {
        let (name, form) = (instruction.name.unwrap_or(""), instruction.form);
        let kind = kind(processor, name, form, word + instruction.words);
        let class = class(name, form, kind);
        let is_memory = matches!(class, Class::ScalarMemory | Class::Lds | Class::VectorMemory);
        let access = is_memory.then(|| lowering.access(name).ok()).flatten();
        // The lowering asks for the old value of any register that goes with an immediate.
        let read = if name == "s_movk_i32" { 0 } else { lowering.scalar_reads.get() };
        let written = lowering.scalars.get() & !read;
        let is_wide = name.contains("64") || class == Class::Vector && !name.contains("lane");
        let mut info = Self {
            word: word as u32,
            name,
            class,
            kind: if access.is_some() { Kind::Memory } else { kind },
            effect: access.map(|it| match it {
                Access::Load(_) => Effect::Load,
                Access::Store(_) => Effect::Store,
                Access::Atomic { .. } => Effect::Update,
            }),
            counters: [false; 4],
            bits: instruction.cache,
            loaded: 0..0,
            used: Box::default(),
            scalars_loaded: 0,
            scalars_read: read,
            scalars_written: written | if is_wide { written << 1 } else { 0 },
        };
        let sources = info.results(processor, form, access, lowering.halves);
        let others = lowering.vectors.iter().cloned().flatten();
        let mut used: Vec<_> =
            others.filter(|it| !info.loaded.contains(it)).chain(sources).collect();
        used.sort_unstable();
        used.dedup();
        let runs = used.chunk_by(|a, b| a + 1 == *b);
        info.used = runs.map(|run| run[0]..run[0] + run.len() as u16).collect();
        info
    }

    /// Whether observers see what it does to memory as accesses of lanes, as they do all but scalar loads.
    pub fn has_lanes(&self) -> bool {
        let writes = self.effect.is_some_and(|it| it != Effect::Load);
        matches!(self.class, Class::Lds | Class::VectorMemory) || writes
    }

    /// Whether it reads memory into registers of either kind.
    pub fn returns(&self) -> bool {
        !self.loaded.is_empty() || self.scalars_loaded != 0
    }

    /// Fills in what it loads and which counters it raises. Returns the registers of its address.
    fn results(
        &mut self,
        processor: Processor,
        form: Form,
        access: Option<Access>,
        halves: u16,
    ) -> Range<u16> {
        let scalar = Counter::of_scalar_loads(processor);
        let (dst, words, address) = match form {
            Form::Scalar { dst, .. } if self.name.starts_with("s_sendmsg_rtn") => {
                self.scalars_loaded = scalars(dst, 1 + u16::from(self.name.ends_with("64")));
                self.counters[scalar as usize] = true;
                return 0..0;
            }
            Form::ScalarMemory { dst, base, .. } => {
                if self.name.starts_with("s_buffer_") {
                    self.scalars_read |= scalars(base, 4);
                }
                let words = if self.name.ends_with("time") {
                    2
                } else {
                    result_words(access, self.bits.glc)
                };
                self.scalars_loaded = scalars(dst, words);
                // The clocks' instructions have no address.
                self.scalars_read = access.map_or(0, |_| self.scalars_read);
                self.counters[scalar as usize] = self.class == Class::ScalarMemory;
                return 0..0;
            }
            Form::Ds { dst, address, .. } => {
                self.counters[Counter::Lds as usize] = true;
                // The rest are permutations and counts of lanes.
                let words =
                    access.map_or((self.name != "ds_nop").into(), |_| result_words(access, false));
                let has_address =
                    access.map_or(self.name.contains("permute"), |_| !self.name.contains("addtid"));
                self.loaded = dst..dst + words;
                return address..address + u16::from(has_address);
            }
            Form::Flat(flat) => {
                self.counters[Counter::Lds as usize] = flat.space == Space::Flat;
                let is_pair = flat.space != Space::Scratch && flat.base.is_none();
                let address =
                    flat.address.filter(|_| access.is_some() && !self.name.contains("addtid"));
                let words = if flat.to_shared { 0 } else { result_words(access, flat.returns) };
                // A transposing load spreads as many items over a wave of either size.
                let words = if self.name.contains("_tr_") { words / halves } else { words };
                (flat.dst, words, address.map_or(0..0, |at| at..at + 1 + u16::from(is_pair)))
            }
            Form::Buffer(buffer) => {
                if access.is_some() {
                    self.scalars_read |= scalars(buffer.resource, 4);
                }
                let count = u16::from(buffer.has_index) + u16::from(buffer.has_offset);
                let words = if buffer.to_shared { 0 } else { result_words(access, buffer.returns) };
                (buffer.data, words, buffer.address..buffer.address + count)
            }
            _ => return 0..0,
        };
        self.loaded = dst..dst + words;
        let counter = match self.kind {
            _ if !processor.is_rdna() || words > 0 => Some(Counter::Vector),
            Kind::Cache if processor.family() < Gfx12 => None,
            Kind::Cache if self.name == "global_inv" => Some(Counter::Vector),
            _ => Some(Counter::Store),
        };
        counter.into_iter().for_each(|counter| self.counters[counter as usize] = true);
        address
    }
}
