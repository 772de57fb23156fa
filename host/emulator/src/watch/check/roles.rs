//! The part that each instruction plays in synchronisation: as recorded by Ruddle's link step, or
//! else as inferred from the machine code.
//!
//! The inference reads backwards the tables under "Memory Model" in LLVM's AMDGPU usage guide.

use ruddle_object::Scope::{Block, Device, System, Wave};
use ruddle_object::{Mark, Order, Scope};

use super::waits::Vectors;
use crate::Module;
use crate::Processor::{self, Gfx90a, Gfx942, Gfx1100, Gfx1201};
use crate::decode::SCOPE_DEV;
use crate::watch::{Class, Counter, Kind, Note};

/// How many instructions are searched for the uses of a scalar load.
const SEARCH: usize = 512;
/// How many instructions may lie between a release and the write before it.
const SEQUENCE: usize = 48;

/// How an access synchronises. Each scope is [`Scope::Wave`] for a plain one.
#[derive(Clone, Copy, Default)]
pub struct Claim {
    /// For whom it is surely atomic, and for whom it may be.
    pub sure: Scope,
    pub maybe: Scope,
    pub acquires: Scope,
    pub releases: Scope,
}

#[derive(Default)]
pub struct Role {
    /// In global memory, and in shared memory.
    pub claims: [Claim; 2],
    /// The fence that comes before it.
    pub fence: Option<Order>,
    /// Whether its write releases to the device, if the wave's earlier writes are complete.
    pub may_release: bool,
    /// The vector registers that must not be waiting for a load.
    pub used: Vectors,
    /// A bit for each word of a scalar load that is not just padding.
    pub words: u16,
}

impl From<Order> for Claim {
    fn from(Order { scope, acquires, releases, .. }: Order) -> Self {
        let [acquires, releases] = [acquires, releases].map(|it| if it { scope } else { Wave });
        Self { sure: scope, maybe: scope, acquires, releases }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Load,
    Store,
    Update,
}

fn verb(note: &Note) -> Verb {
    match note.name {
        name if name.contains("load") || name.contains("read") => Verb::Load,
        name if name.contains("_store_") || name.contains("_write") => Verb::Store,
        _ => Verb::Update,
    }
}

/// For whom the machine code shows an access to global memory to be atomic, and for whom it may be.
/// A volatile access looks the same as an atomic one.
fn shown(processor: Processor, note: &Note) -> (Scope, Scope) {
    let bits = note.bits;
    let sure = |scope| (scope, scope);
    match (processor, verb(note)) {
        (Gfx1201, verb) => {
            let least = if verb == Verb::Update { Block } else { Wave };
            sure([least, Block, Device, System][usize::from(bits.scope)])
        }
        (_, Verb::Update) => sure(System),
        (Gfx942, _) if bits.sc1 => sure(Device),
        (Gfx942, _) => sure(if bits.glc { Block } else { Wave }),
        // `slc` makes an access non-temporal.
        (_, Verb::Load) if bits.glc && !bits.slc => sure(Device),
        _ if bits.slc => sure(Wave),
        (Gfx90a, Verb::Load) => (Wave, Block),
        (_, Verb::Load) => sure(Wave),
        (_, Verb::Store) => (Wave, System),
    }
}

/// Whether the store at `index` ends the sequence of a release: a wait that no load, but only an
/// earlier write, could have needed.
fn ends_release(processor: Processor, notes: &[Note], index: usize) -> bool {
    let counter = processor.pick(Counter::Vector, Counter::Store) as usize;
    let mut has_waited = false;
    for note in notes[..index].iter().rev().take(SEQUENCE) {
        match note.kind {
            Kind::Wait(limits) => has_waited |= limits[counter] == 0,
            Kind::Barrier | Kind::End => return false,
            Kind::Cache => {}
            _ if note.class == Class::VectorMemory => {
                return has_waited && (processor.is_rdna() || note.loaded.is_empty());
            }
            _ => {}
        }
    }
    false
}

/// The fence that a cache instruction of foreign code is part of.
fn inferred_fence(processor: Processor, note: &Note) -> Option<Order> {
    let (acquire, release) = (Order::new(Device, true, false), Order::new(Device, false, true));
    match (processor, note.name) {
        (Gfx90a, "buffer_wbinvl1" | "buffer_wbinvl1_vol") | (Gfx1100, "buffer_gl1_inv") => {
            Some(acquire)
        }
        (Gfx942, "buffer_inv") if note.bits.sc1 => Some(acquire),
        (Gfx942, "buffer_wbl2") if note.bits.sc1 => Some(release),
        (Gfx1201, "global_inv" | "global_wbinv") if note.bits.scope >= SCOPE_DEV => Some(acquire),
        _ => None,
    }
}

/// Whether foreign code could learn of another wave's release here.
fn listens(processor: Processor, note: &Note) -> bool {
    let reads = match (verb(note), note.class) {
        (Verb::Update, _) => !note.loaded.is_empty(),
        (Verb::Load, Class::VectorMemory) => shown(processor, note).0 > Wave,
        _ => false,
    };
    note.kind == Kind::Memory && reads
}

impl Role {
    /// Fences of block scope leave next to nothing, so each atomic is taken to have both. If nothing
    /// `is_heard`, that is left out, for speed.
    fn infer(&mut self, processor: Processor, notes: &[Note], index: usize, is_heard: bool) {
        let note = &notes[index];
        let (by_bits, maybe) = shown(processor, note);
        let is_release = verb(note) == Verb::Store && ends_release(processor, notes, index);
        let sure = if is_release { maybe } else { by_bits };
        let claim = |sure, maybe: Scope| {
            let order = if is_heard { maybe.min(Block) } else { Wave };
            Claim { sure, maybe, acquires: order, releases: order }
        };
        // Shared memory is not cached, so its loads and stores have no bits that could tell.
        let shared = match verb(note) {
            Verb::Update => Block,
            _ if note.class == Class::Shared => Wave,
            _ => by_bits.min(Block),
        };
        self.claims = [claim(sure, maybe), claim(shared, shared)];
        self.may_release = is_heard && processor != Gfx942;
    }

    /// `leads` says whether the mark is its own, and not that of the first of its clause.
    fn take(&mut self, processor: Processor, note: &Note, mark: Option<Mark>, leads: bool) {
        let is_update = verb(note) == Verb::Update;
        let claim = match mark {
            None => {
                let sure = if is_update { System } else { Wave };
                Claim { sure, ..Order::new(System, true, true).into() }
            }
            Some(mark) => {
                let may_be_atomic = shown(processor, note).1 > Wave;
                let order = if leads {
                    mark.own
                } else if may_be_atomic {
                    mark.near
                } else {
                    Order::default()
                };
                // An intrinsic such as `ds_append` is atomic without being marked so.
                if is_update && order.scope == Wave {
                    Order::new(System, false, false)
                } else {
                    order
                }
                .into()
            }
        };
        self.claims = [claim; 2];
    }
}

/// The words of the scalar load at `index` that count. LLVM rounds a size up to a power of two, so
/// the last words count only if some path reads them.
fn scalar_words(notes: &[Note], index: usize) -> u16 {
    let loaded = notes[index].scalars_loaded;
    let (first, count) = (loaded.trailing_zeros(), loaded.count_ones());
    let doubtful = if count < 4 { 0 } else { loaded & loaded << (count / 2 + 1) };
    let (mut read, mut paths) = (loaded & !doubtful, vec![(index + 1, doubtful)]);
    for _ in 0..SEARCH {
        let Some((at, live)) = paths.pop() else { break };
        let Some(note) = notes.get(at).filter(|_| live & !read != 0) else { continue };
        read |= live & note.scalars_read;
        let live = live & !note.scalars_written & !note.scalars_loaded;
        if let Kind::Branch { word, .. } = note.kind {
            paths.push((notes.partition_point(|note| i64::from(note.word) < word), live));
        }
        if !matches!(note.kind, Kind::Branch { always: true, .. } | Kind::Jump | Kind::End) {
            paths.push((at + 1, live));
        }
    }
    read.unbounded_shr(first) as u16
}

/// For each instruction of foreign code, whether its kernel [`listens`]. One that makes calls may
/// reach any part of the module.
fn hearing(module: &Module, notes: &[Note]) -> Vec<bool> {
    let any = |notes: &[Note]| notes.iter().any(|note| listens(module.processor, note));
    let entries: Vec<_> = module.kernels.iter().map(|(_, descriptor)| descriptor.entry()).collect();
    let anywhere = any(notes);
    let kernels = notes.chunk_by(|_, next| !entries.contains(&module.address(next.word)));
    let each = |notes: &[Note]| {
        let calls = notes.iter().any(|note| note.kind == Kind::Jump);
        std::iter::repeat_n(if calls { anywhere } else { any(notes) }, notes.len())
    };
    kernels.flat_map(each).collect()
}

/// One for each of `notes`.
pub fn roles(module: &Module, notes: &[Note]) -> Vec<Role> {
    let (annotations, processor) = (module.annotations(), module.processor);
    let hearing = (!annotations.is_recorded()).then(|| hearing(module, notes));
    // The notes of the last clause.
    let mut clause = 0..0;
    let role = |(index, note): (usize, &Note)| {
        let (mut role, address) = (Role::default(), module.address(note.word));
        // An indexed move names every register.
        note.used
            .iter()
            .filter(|used| used.len() < 256)
            .for_each(|used| role.used.add(used.clone()));
        role.fence = match hearing {
            Some(_) => inferred_fence(processor, note),
            None => annotations.fences(address).reduce(Order::union),
        };
        if note.name == "s_clause" {
            clause = index + 1..index + 2 + module.word(note.word) as usize % 64;
        }
        if note.scalars_loaded != 0 {
            role.words = scalar_words(notes, index);
        }
        match &hearing {
            _ if !matches!(note.class, Class::Shared | Class::VectorMemory) => {}
            Some(hearing) => role.infer(processor, notes, index, hearing[index]),
            None => {
                let leads = index == clause.start || !clause.contains(&index);
                role.take(processor, note, annotations.mark(address), leads);
            }
        }
        role
    };
    notes.iter().enumerate().map(role).collect()
}
