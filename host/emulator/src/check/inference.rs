//! Reading atomics, fences and barriers off foreign code, which has no record of them.
//!
//! It reads backwards the tables under "Memory Model" in LLVM's AMDGPU usage guide, and knows the
//! idioms that those leave out.

use std::hash::BuildHasher;
use std::ops::Range;

use ruddle_object::Family::{Gfx9, Gfx10, Gfx11, Gfx12};
use ruddle_object::Scope::{Block, Device, System, Wave};
use ruddle_object::{BarrierId, Feature, Order, Processor, Scope};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::roles::{Claim, Meeting, Role, SEARCH, successors};
use super::waitcnt::Vectors;
use crate::card::Emulated;
use crate::decode::SCOPE_DEV;
use crate::exec::module::Module;
use crate::lower::info::{Class, Counter, Effect, InstructionInfo, Kind};

/// How many instructions may lie between a release and the write before it, or be in a spin-wait.
const SEQUENCE: usize = 48;

/// What a kernel does anywhere in its code, which bears on how each instruction is read.
#[derive(Clone, Copy)]
pub struct Habits {
    /// It could learn of another wave's release. If not, releases are left out, for speed.
    listens: bool,
    /// It waits in a loop for shared memory to change, so it has atomic loads and stores there.
    polls: bool,
    /// It loads 16 bytes past the cache, as rocPRIM does for an atomic of that size.
    has_wide_atomics: bool,
    has_compare_exchange: bool,
    /// It sets its waves' priorities, as kernels do that keep them at different barriers on purpose.
    staggers_waves: bool,
}

/// For whom the machine code shows an access to global memory to be atomic, and for whom it may be.
/// A volatile access looks the same as an atomic one.
pub fn shown(processor: Processor, info: &InstructionInfo) -> (Scope, Scope) {
    let bits = info.bits;
    let sure = |scope| (scope, scope);
    let has_scopes = processor.has(Feature::ScopeBits);
    match (processor.family(), info.effect.unwrap_or(Effect::Update)) {
        (Gfx12, effect) => {
            let least = if effect == Effect::Update { Block } else { Wave };
            sure([least, Block, Device, System][usize::from(bits.scope)])
        }
        (_, Effect::Update) => sure(System),
        _ if has_scopes && bits.sc1 => sure(Device),
        _ if has_scopes => sure(if bits.glc { Block } else { Wave }),
        // `slc` makes an access non-temporal.
        (Gfx10, Effect::Load) if bits.glc && !bits.dlc && !bits.slc => sure(Block),
        (_, Effect::Load) if bits.glc && !bits.slc => sure(Device),
        _ if bits.slc => sure(Wave),
        (Gfx9, Effect::Load) => (Wave, Block),
        (_, Effect::Load) => sure(Wave),
        (_, Effect::Store) => (Wave, System),
    }
}

/// Whether the store at `index` ends the sequence of a release: a wait that no load, but only an
/// earlier write, could have needed.
fn ends_release(processor: Processor, infos: &[InstructionInfo], index: usize) -> bool {
    let counter = processor.pick(Counter::Vector, Counter::Store) as usize;
    let mut has_waited = false;
    for info in infos[..index].iter().rev().take(SEQUENCE) {
        match info.kind {
            Kind::Wait(limits) => has_waited |= limits[counter] == 0,
            Kind::Barrier | Kind::End => return false,
            Kind::Cache => {}
            _ if info.class == Class::VectorMemory => {
                return has_waited && (processor.is_rdna() || info.loaded.is_empty());
            }
            _ => {}
        }
    }
    false
}

/// The fence that a cache instruction of foreign code is part of.
fn inferred_fence(processor: Processor, info: &InstructionInfo) -> Option<Order> {
    let (acquire, release) = (Order::new(Device, true, false), Order::new(Device, false, true));
    match (processor.family(), info.name) {
        (Gfx9, "buffer_wbinvl1" | "buffer_wbinvl1_vol") | (Gfx10 | Gfx11, "buffer_gl1_inv") => {
            Some(acquire)
        }
        (Gfx9, "buffer_inv") if info.bits.sc1 => Some(acquire),
        (Gfx9, "buffer_wbl2") if processor.has(Feature::ScopeBits) && info.bits.sc1 => {
            Some(release)
        }
        (Gfx12, "global_inv" | "global_wbinv") if info.bits.scope >= SCOPE_DEV => Some(acquire),
        _ => None,
    }
}

/// Whether foreign code could learn of another wave's release here.
fn listens(processor: Processor, info: &InstructionInfo) -> bool {
    match (info.effect, info.class) {
        (Some(Effect::Update), _) => info.returns(),
        (Some(Effect::Load), Class::VectorMemory) => shown(processor, info).0 > Wave,
        _ => false,
    }
}

fn is_compare_exchange(info: &InstructionInfo) -> bool {
    info.kind == Kind::Memory && info.name.contains("_cmp")
}

fn vectors<'a>(ranges: impl IntoIterator<Item = &'a Range<u16>>) -> Vectors {
    let mut all = Vectors::default();
    ranges.into_iter().for_each(|range| all.add(range.clone()));
    all
}

/// Whether what is loaded at `index` goes, through moves alone, to a compare-exchange. That tests the
/// value again, so a stale one only costs a further round.
fn seeds_compare_exchange(infos: &[InstructionInfo], index: usize) -> bool {
    let load = &infos[index];
    let mut paths = vec![(index + 1, vectors([&load.loaded]), load.scalars_loaded)];
    let mut seen = FxHashSet::default();
    while let Some((at, mut holders, mut scalars)) = paths.pop().filter(|_| seen.len() < SEARCH) {
        let Some(info) = infos.get(at).filter(|_| seen.insert(at)) else { continue };
        if holders.meets(&vectors(&info.used)) || scalars & info.scalars_read != 0 {
            if is_compare_exchange(info) && holders.meets(&vectors(&info.used)) {
                return true;
            } else if info.name.contains("_mov_") {
                info.used.iter().for_each(|used| holders.add(used.clone()));
                scalars |= info.scalars_written;
            }
        }
        paths.extend(successors(infos, at).map(|next| (next, holders, scalars)));
    }
    false
}

/// Whether the instruction at `index` closes a loop that does nothing but load from shared memory,
/// and that either sleeps or keeps to one address.
fn ends_spin_wait(infos: &[InstructionInfo], index: usize) -> bool {
    let Kind::Branch { word, .. } = infos[index].kind else { return false };
    let start = infos.partition_point(|info| i64::from(info.word) < word);
    let body = infos.get(start..index).filter(|body| body.len() <= SEQUENCE).unwrap_or_default();
    let mut accesses = body.iter().filter(|it| matches!(it.kind, Kind::Memory | Kind::Barrier));
    let (Some(load), None) = (accesses.next(), accesses.next()) else { return false };
    let address = vectors(&load.used);
    let users = body.iter().flat_map(|it| [vectors(&it.used), vectors([&it.loaded])]);
    let stays = users.filter(|it| it.meets(&address)).count() == 1;
    let sleeps = body.iter().any(|info| info.kind == Kind::Sleep);
    load.class == Class::Lds && load.effect == Some(Effect::Load) && (stays || sleeps)
}

impl Habits {
    fn of(processor: Processor, infos: &[InstructionInfo]) -> Self {
        let any = |test: &dyn Fn(&InstructionInfo) -> bool| infos.iter().any(test);
        let polls = (0..infos.len()).any(|index| ends_spin_wait(infos, index));
        Self {
            listens: polls || any(&|info| listens(processor, info)),
            polls,
            has_wide_atomics: any(&|info| info.loaded.len() == 4 && listens(processor, info)),
            has_compare_exchange: any(&is_compare_exchange),
            staggers_waves: any(&|info| info.name == "s_setprio"),
        }
    }
}

/// For each instruction, those of its kernel. One that makes calls may reach any part of the module.
pub fn habits(module: &Module, infos: &[InstructionInfo]) -> Vec<Habits> {
    let entries: FxHashSet<_> = module.kernels.iter().map(|(_, it)| it.entry()).collect();
    let anywhere = Habits::of(module.processor, infos);
    let kernels = infos.chunk_by(|_, next| !entries.contains(&module.address(next.word)));
    let each = |infos: &[InstructionInfo]| {
        let calls = infos.iter().any(|info| info.kind == Kind::Jump);
        let habits = if calls { anywhere } else { Habits::of(module.processor, infos) };
        std::iter::repeat_n(habits, infos.len())
    };
    kernels.flat_map(each).collect()
}

impl Role {
    pub fn infer(
        &mut self,
        module: &Module,
        infos: &[InstructionInfo],
        index: usize,
        habits: Habits,
    ) {
        let (processor, info) = (module.processor, &infos[index]);
        self.fence = inferred_fence(processor, info);
        if info.kind == Kind::Barrier && !habits.staggers_waves {
            // Copies of one barrier have one line, if the code has lines.
            let source = module.annotations().source(module.address(info.word));
            let hash = FxBuildHasher.hash_one(source.ok_or(index));
            self.meeting = Some(Meeting::At(BarrierId::new(hash as u32)));
        }
        if info.has_lanes() {
            self.infer_claims(processor, infos, index, habits);
        }
    }

    /// LLVM makes such loops of atomics that the processor lacks, so this is for recorded code too.
    pub fn excuse_seed(&mut self, infos: &[InstructionInfo], index: usize, habits: Habits) {
        let is_load = infos[index].effect == Some(Effect::Load);
        if is_load && habits.has_compare_exchange && seeds_compare_exchange(infos, index) {
            self.claims.iter_mut().for_each(|it| (it.sure, it.maybe) = (System, System));
        }
    }

    /// Fences of block scope leave next to nothing, so each atomic is taken to have both.
    fn infer_claims(
        &mut self,
        processor: Processor,
        infos: &[InstructionInfo],
        index: usize,
        habits: Habits,
    ) {
        let info = &infos[index];
        let (by_bits, maybe) = shown(processor, info);
        let is_release =
            info.effect == Some(Effect::Store) && ends_release(processor, infos, index);
        let sure = if is_release { maybe } else { by_bits };
        let claim = |sure, maybe: Scope| {
            let order = if habits.listens { maybe.min(Block) } else { Wave };
            Claim { sure, maybe, acquires: order, releases: order }
        };
        // Shared memory is not cached, so its own loads and stores have no bits that could tell.
        let shared = match info.effect {
            Some(Effect::Update) | None => claim(Block, Block),
            _ if info.class == Class::Lds => claim(Wave, if habits.polls { Block } else { Wave }),
            _ => claim(by_bits.min(Block), maybe.min(Block)),
        };
        self.claims = [claim(sure, maybe), shared];
        self.may_be_wide = habits.has_wide_atomics && info.class == Class::VectorMemory;
        self.may_release = habits.listens && !processor.has(Feature::ScopeBits);
    }
}
