//! Which accesses happen before which: barriers, atomics and fences, with their scopes.
//!
//! A wave has one vector clock. It passes through *phases*, which are numbered through the launch,
//! and begins a new one at each barrier, release and `wave::sync`. Where the code records the last of
//! those, each lane is a thread from one to the next. Otherwise the whole wave is one thread. Within
//! one launch only two scopes differ: the block's, and any wider.

use ruddle_object::{Order, Scope};
use rustc_hash::FxHashMap;

use super::roles::Claim;
use super::vector_clock::{Clocks, VectorClock};
use crate::exec::observer::WaveId;
use crate::lower::access::{Access, Verb};
use crate::state::registers::active;

/// The bits of an [`Epoch`] for the instruction, which is as many as a module may have.
pub const INSTRUCTION_BITS: u32 = 21;
const WAVE_SHIFT: u32 = INSTRUCTION_BITS + 6;

/// An access in 64 bits: its phase, wave, lane and instruction, from the top down. Zero is none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Epoch(pub u64);

impl Epoch {
    #[inline(always)]
    pub fn in_lane(self, lane: u8) -> Self {
        Self(self.0 | u64::from(lane) << INSTRUCTION_BITS)
    }

    pub fn without_lane(self) -> Self {
        Self(self.0 & !Self(0).in_lane(63).0)
    }

    #[inline(always)]
    pub fn phase(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn wave(self) -> usize {
        (self.0 as u32 >> WAVE_SHIFT) as usize
    }

    #[inline(always)]
    pub fn lane(self) -> u8 {
        (self.0 >> INSTRUCTION_BITS) as u8 % 64
    }

    pub fn info(self) -> usize {
        self.0 as usize % (1 << INSTRUCTION_BITS)
    }
}

/// Something for a wave's own block, and something for the other blocks.
const NEAR: usize = 0;
const FAR: usize = 1;

/// How many of the two a scope takes in.
fn reach(scope: Scope) -> usize {
    usize::from(scope >= Scope::Block) + usize::from(scope >= Scope::Device)
}

#[derive(Clone, Default)]
struct Wave {
    phase: u32,
    /// The phase in which it left its last `wave::sync`.
    synced: u32,
    known: VectorClock,
    /// What it knew at its last release fence, which its atomic writes pass on.
    released: [VectorClock; 2],
    /// What its atomic reads have found, which its next acquire fence makes known.
    seen: [VectorClock; 2],
}

/// What has been released to each address.
type Messages = FxHashMap<u64, VectorClock>;

#[derive(Default)]
struct Block {
    rank: u32,
    /// The phase in which it began, or left its last barrier.
    floor: u32,
    waves: Vec<Wave>,
    messages: Messages,
}

pub struct HappensBefore {
    clocks: Clocks,
    /// The rank of the block of each phase. There is no phase 0.
    phases: Vec<u32>,
    /// By slot.
    blocks: Vec<Block>,
    messages: Messages,
    /// Whether the lanes of a wave are threads of their own.
    has_lanes: bool,
}

fn begin_phase(phases: &mut Vec<u32>, block: u32) -> u32 {
    phases.push(block);
    u32::try_from(phases.len() - 1).expect("the table of phases has outgrown 16 GiB")
}

/// One wave's view of the past.
#[derive(Clone, Copy)]
pub struct Viewpoint<'a> {
    /// That of its access, but for the lane.
    pub epoch: Epoch,
    /// The phase in which its block left its last barrier.
    pub floor: u32,
    /// The phase before which the accesses of all its lanes have happened.
    synced: u32,
    block: u32,
    known: &'a VectorClock,
    ordering: &'a HappensBefore,
}

impl Viewpoint<'_> {
    #[inline(always)]
    pub fn block_of(&self, epoch: Epoch) -> u32 {
        self.ordering.phases[epoch.phase() as usize]
    }

    #[inline(always)]
    pub fn is_near(&self, epoch: Epoch) -> bool {
        self.block_of(epoch) == self.block
    }

    /// Whether an access is of the same wave.
    pub fn is_own(&self, epoch: Epoch) -> bool {
        epoch.wave() == self.epoch.wave() && self.is_near(epoch)
    }

    /// Whether an access happened before that of `lane`. In `SHARED` memory, any of another block did.
    #[inline(always)]
    pub fn follows<const SHARED: bool>(&self, epoch: Epoch, lane: u8) -> bool {
        let is_in_order = (epoch.phase() < self.synced) | (epoch.lane() == lane);
        let is_past =
            (epoch.phase() < self.floor) | (epoch.wave() == self.epoch.wave()) & is_in_order;
        let plainly = if SHARED { is_past } else { epoch.0 == 0 || is_past & self.is_near(epoch) };
        plainly || !self.known.is_empty() && self.has_learnt(epoch)
    }

    fn has_learnt(&self, epoch: Epoch) -> bool {
        epoch.phase() < self.ordering.clocks.phase(self.known, self.block_of(epoch), epoch.wave())
    }
}

impl HappensBefore {
    pub fn new(blocks: u64, has_lanes: bool) -> Self {
        let (clocks, messages) = (Clocks::new(blocks), Messages::default());
        Self { clocks, phases: vec![0], blocks: Vec::new(), messages, has_lanes }
    }

    pub fn start(&mut self, slot: usize, rank: u64, waves: usize) {
        self.blocks.resize_with(self.blocks.len().max(slot + 1), Block::default);
        // Each block has a phase, so there are too many phases before a rank is too large.
        let (block, phase) = (&mut self.blocks[slot], begin_phase(&mut self.phases, rank as u32));
        (block.rank, block.floor) = (rank as u32, phase);
        block.waves.clear();
        block.waves.resize(waves, Wave { phase, ..Wave::default() });
        block.messages.clear();
    }

    #[inline]
    pub fn viewpoint(&self, who: WaveId, info: usize) -> Viewpoint<'_> {
        let Block { rank, floor, ref waves, .. } = self.blocks[who.slot];
        let Wave { phase, synced, ref known, .. } = waves[who.wave];
        let epoch = Epoch(u64::from(phase) << 32 | (who.wave << WAVE_SHIFT | info) as u64);
        let synced = if self.has_lanes { synced } else { u32::MAX };
        Viewpoint { epoch, floor, synced, block: rank, known, ordering: self }
    }

    /// Orders all the lanes of a wave. Which are active is no guide, because LLVM does not restore the
    /// mask for something that is no instruction.
    pub fn sync(&mut self, who: WaveId) {
        let block = &mut self.blocks[who.slot];
        let wave = &mut block.waves[who.wave];
        wave.phase = begin_phase(&mut self.phases, block.rank);
        wave.synced = wave.phase;
    }

    /// The waves also pool what their fences have done, so that one thread can signal for a block
    /// whose threads have each fenced, or wait for a block whose threads each will.
    pub fn barrier(&mut self, slot: usize) {
        let block = &mut self.blocks[slot];
        block.floor = begin_phase(&mut self.phases, block.rank);
        let mut pooled = Wave { phase: block.floor, ..Wave::default() };
        for wave in &block.waves {
            self.clocks.learn(&mut pooled.known, &wave.known);
            self.clocks.learn(&mut pooled.released[FAR], &wave.released[FAR]);
            self.clocks.learn(&mut pooled.seen[FAR], &wave.seen[FAR]);
        }
        block.waves.fill(pooled);
    }

    /// Ends a wave's phase, and returns all that has happened before now.
    fn release(&mut self, who: WaveId) -> VectorClock {
        let block = &mut self.blocks[who.slot];
        let mut phases: Box<[u32]> = vec![block.floor; block.waves.len()].into();
        let wave = &mut block.waves[who.wave];
        wave.phase = begin_phase(&mut self.phases, block.rank);
        phases[who.wave] = wave.phase;
        self.clocks.with(&wave.known, block.rank, phases)
    }

    pub fn fence(&mut self, who: WaveId, order: Order) {
        let Wave { known, seen, .. } = &mut self.blocks[who.slot].waves[who.wave];
        for seen in seen.iter_mut().take(reach(order.scope)).filter(|_| order.acquires) {
            self.clocks.learn(known, &std::mem::take(seen));
        }
        if order.releases {
            let now = self.release(who);
            self.blocks[who.slot].waves[who.wave].released[..reach(order.scope)].fill(now);
        }
    }

    /// The reading half of an access that may be atomic.
    pub fn receive(&mut self, who: WaveId, access: &Access, claim: Claim) {
        let Block { waves, messages, .. } = &mut self.blocks[who.slot];
        let Wave { known, seen, .. } = &mut waves[who.wave];
        for (side, messages) in [&*messages, &self.messages].into_iter().enumerate() {
            if side >= reach(claim.maybe) || messages.is_empty() {
                continue;
            }
            let into = if side < reach(claim.acquires) { &mut *known } else { &mut seen[side] };
            for message in addresses(access).filter_map(|address| messages.get(&address)) {
                self.clocks.learn(into, message);
            }
        }
    }

    /// Its writing half. An update adds to what was released to an address, and a store replaces it.
    pub fn send(&mut self, who: WaveId, access: &Access, claim: Claim) {
        let now = (claim.releases > Scope::Wave).then(|| self.release(who));
        let Block { waves, messages, .. } = &mut self.blocks[who.slot];
        let replaces = matches!(access.verb, Verb::Store { .. });
        for (side, messages) in [(NEAR, messages), (FAR, &mut self.messages)] {
            let own = now.as_ref().filter(|_| side < reach(claim.releases));
            let message = own.unwrap_or(&waves[who.wave].released[side]);
            if replaces && !messages.is_empty() {
                addresses(access).for_each(|address| _ = messages.remove(&address));
            }
            if side < reach(claim.maybe) && !message.is_empty() {
                for address in addresses(access) {
                    self.clocks.learn(messages.entry(address).or_default(), message);
                }
            }
        }
    }
}

/// The lanes' addresses, without those that repeat the one before.
fn addresses(access: &Access) -> impl Iterator<Item = u64> {
    let mut last = 0;
    let all = active(access.exec).map(|lane| access.addresses[lane]);
    all.filter(move |&address| std::mem::replace(&mut last, address) != address)
}
