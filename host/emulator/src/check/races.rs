//! Judging a conflict in shadow memory: whether it is a race, and whether that stops the launch.

use std::ops::Range;

use ruddle_object::Scope;
use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::{ALONE, Findings};
use super::happens_before::{Epoch, Viewpoint};
use super::roles::{Claim, Roles};
use super::shadow::{Conflict, Item, Kind, ShadowPage, Visit};
use super::undefined::{Race, Undefined};
use crate::exec::dispatch::Launch;
use crate::exec::observer::WaveId;
use crate::isa::lanes::vectorised;
use crate::lower::access::Access;
use crate::report::{AccessKind, Atomicity, Cause, Doubt, Fault, LaneFault, Outcome, Region, Span};
use crate::state::registers::{LANES, Registers, active};

/// What some lanes of an instruction do.
#[derive(Clone, Copy)]
pub struct Act {
    pub who: WaveId,
    pub info: usize,
    pub bytes: u32,
    /// How many of those bytes something must have written.
    pub needs: u32,
    pub writes: bool,
    pub claim: Claim,
}

/// Where a [`ShadowPage`] is.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: u64,
    pub region: Region,
}

impl Place {
    pub fn span(self, bytes: Range<u32>) -> Span {
        let address = self.address + u64::from(bytes.start);
        Span { address, bytes: bytes.len(), region: self.region }
    }
}

/// Who else has stored the value of a store. Shadow memory has room for only the last of them.
#[derive(Default)]
pub struct Agreements {
    /// For a lane's store, the lanes of its own wave.
    lanes: FxHashMap<Epoch, u64>,
    /// The stores, as those of lane 0, that have repeated one of another wave.
    waves: FxHashSet<Epoch>,
}

/// What is needed to judge an [`Act`].
pub struct RaceDetector<'a> {
    pub act: Act,
    /// The access and its data, if it is a store.
    pub store: Option<(&'a Access, &'a Registers)>,
    pub from: Viewpoint<'a>,
    pub launch: &'a Launch<'a>,
    pub roles: &'a Roles,
    pub findings: &'a mut Findings,
    pub agreements: &'a mut Agreements,
    pub undefined: &'a mut Undefined,
}

impl Act {
    /// `everyone` is the scope of all that can reach the memory.
    pub fn visit<'a>(&self, items: &'a [Item], everyone: Scope) -> Visit<'a> {
        let kind = Kind::new(self.writes, self.is_atomic());
        Visit { items, bytes: self.bytes, kind, is_sure: self.claim.sure >= everyone }
    }

    /// Whether it may be.
    pub fn is_atomic(&self) -> bool {
        self.claim.maybe > Scope::Wave
    }

    pub fn fault(&self, launch: &Launch, lane: u8, cause: Cause) -> Fault {
        let thread = self.who.wave * launch.lanes() + usize::from(lane);
        let site = launch.site(launch.program.infos[self.info].word, self.who.block, thread);
        launch.fault_at(site, cause)
    }
}

impl Claim {
    /// What it is to a thread with which it shares no scope narrower than `scope`.
    fn atomicity(self, scope: Scope) -> Atomicity {
        match self {
            Self { sure, .. } if sure >= scope => Atomicity::Atomic,
            Self { maybe, .. } if maybe >= scope => Atomicity::Unknown,
            Self { sure: Scope::Wave, .. } => Atomicity::Plain,
            _ => Atomicity::TooNarrow,
        }
    }
}

vectorised! {
    /// Whether the bytes of two lanes may overlap. The usual orders of addresses are quick to clear.
    fn may_overlap(access: &Access) -> bool {
        let (addresses, bytes) = (&access.addresses, access.bytes as u32);
        let mut ascends = true;
        for lane in 1..LANES {
            ascends &= addresses[lane] >= addresses[lane - 1].wrapping_add(bytes.into());
        }
        if ascends || access.exec.is_power_of_two() {
            return false;
        }
        let lows: [u32; LANES] = std::array::from_fn(|lane| addresses[lane] as u32);
        active(access.exec).any(|lane| {
            let mut near = 0;
            for (other, low) in lows.iter().enumerate() {
                near |= u32::from(low.wrapping_sub(lows[lane]) < bytes) << other;
            }
            near & access.exec != 1 << lane
        })
    }
}

impl RaceDetector<'_> {
    /// How many neighbouring lanes with one address shadow memory needs to see.
    pub fn alike(&self) -> usize {
        1 + usize::from(self.roles.has_syncs && !self.act.writes)
    }

    /// Finds the races among the lanes of a plain store, and returns the lanes that stand for the
    /// others. `span` says what some bytes at a host address are.
    #[inline]
    pub fn distinct_lanes(
        &mut self,
        access: &Access,
        span: impl Fn(u64, usize) -> Span,
    ) -> Outcome<u32> {
        let store = self.store.filter(|_| self.roles.has_syncs && !self.act.is_atomic());
        let Some((_, registers)) = store.filter(|_| !access.is_row && may_overlap(access)) else {
            return Ok(access.exec);
        };
        let Access { ref addresses, bytes, first_lane, .. } = *access;
        let (mut left, mut distinct) = (access.exec, 0);
        while let Some(first) = active(left).next() {
            let (value, mut alike) = (access.value(registers, first), 0);
            let overlaps =
                |&lane: &usize| addresses[lane].abs_diff(addresses[first]) < bytes as u64;
            for lane in active(left).filter(overlaps) {
                if addresses[lane] != addresses[first] || access.value(registers, lane) != value {
                    let apart = addresses[lane].abs_diff(addresses[first]) as usize;
                    let span = span(addresses[lane].max(addresses[first]), bytes - apart);
                    let other = self.from.epoch.in_lane(first_lane + first as u8);
                    let kinds = [AccessKind { writes: true, atomicity: Atomicity::Plain }; 2];
                    let cause = race(self.launch, &self.from, span, other, kinds, None);
                    return Err(access.fault(lane, cause));
                }
                alike |= 1 << lane;
            }
            if alike != 1 << first {
                let own = self.from.epoch.in_lane(first_lane + first as u8);
                *self.agreements.lanes.entry(own).or_default() |= u64::from(alike) << first_lane;
            }
            (left, distinct) = (left & !alike, distinct | 1 << first);
        }
        Ok(distinct)
    }

    /// Compares `visit` with what came before, and records it.
    #[inline]
    pub fn hear<const SHARED: bool>(
        &mut self,
        page: &mut ShadowPage,
        place: Place,
        visit: &Visit,
    ) -> Outcome {
        let (from, mut redundant) = (self.from, 0);
        page.compare::<SHARED, _>(visit, &from, |conflict| {
            self.judge(conflict, SHARED, place, visit.bytes, &mut redundant)
        })?;
        page.record::<SHARED>(visit, &from);
        Ok(())
    }

    /// Whether the lanes of an item of so many bytes, which may be a row, store what is there already.
    fn changes_nothing(&self, first: u8, bytes: u32) -> bool {
        self.store.is_some_and(|(access, registers)| {
            let lanes = usize::from(first) % LANES..;
            let mut lanes = lanes.take((bytes as usize).div_ceil(access.bytes));
            lanes.all(|lane| access.value(registers, lane) == access.read(lane))
        })
    }

    /// `redundant` has the lanes that repeat an unordered store. Conflicts with writes come first.
    #[cold]
    fn judge(
        &mut self,
        Conflict { item, bytes, other, other_writes }: Conflict,
        is_shared: bool,
        place: Place,
        item_bytes: u32,
        redundant: &mut u64,
    ) -> Outcome {
        let Self { act, from, launch, roles, .. } = *self;
        let (ours, theirs, lane) = (&roles.each[act.info], &roles.each[other.info()], item.lane);
        let scope = if from.is_near(other) { Scope::Block } else { Scope::Device };
        let kinds =
            [(act.writes, act.claim), (other_writes, theirs.claims[usize::from(is_shared)])]
                .map(|(writes, claim)| AccessKind { writes, atomicity: claim.atomicity(scope) });
        let is_own = from.is_own(other);
        // A scalar load is of no lane in particular.
        let is_in_order = is_own && ours.words | theirs.words != 0;
        let are_atomic = kinds.iter().all(|kind| kind.atomicity == Atomicity::Atomic);
        let is_redundant = || {
            *redundant >> lane & 1 == 1
                || self.agreements.waves.contains(&from.epoch)
                    && self.changes_nothing(lane, item_bytes)
        };
        if are_atomic || is_in_order || !other_writes && is_redundant() {
            return Ok(());
        }
        let is_certain = kinds
            .iter()
            .any(|kind| matches!(kind.atomicity, Atomicity::Plain | Atomicity::TooNarrow));
        let lanes = self.agreements.lanes.get(&other).copied().unwrap_or(0);
        let has_other_waves = self.agreements.waves.contains(&other.without_lane());
        let is_hoisted = if act.writes { theirs.is_hoisted } else { ours.is_hoisted };
        let doubt = if other_writes && !theirs.updates && self.changes_nothing(lane, item_bytes) {
            *redundant |= 1 << lane;
            if is_own {
                let own = self.agreements.lanes.entry(from.epoch.in_lane(lane)).or_default();
                *own |= lanes | 1 << other.lane();
            }
            if is_certain && (has_other_waves || !is_own) {
                self.agreements.waves.insert(from.epoch);
            }
            if is_own && other.info() == act.info {
                return Ok(());
            }
            Some(Doubt::SameValue)
        } else if !is_certain {
            None
        } else if !act.writes && is_own && lanes >> lane & 1 == 1 {
            // It reads what it has stored itself.
            return Ok(());
        } else if !act.writes && has_other_waves {
            Some(Doubt::SameValue)
        } else if is_hoisted || roles.is_foreign && (!act.writes || ours.updates && !other_writes) {
            Some(Doubt::MayBeUnused)
        } else {
            None
        };
        let cause = || race(launch, &from, place.span(bytes.clone()), other, kinds, doubt);
        if is_certain && doubt.is_none() {
            return Err(Box::new(LaneFault { lane: lane.into(), cause: cause() }));
        }
        let warning =
            self.findings.warn([act.info, other.info()], || act.fault(launch, lane, cause()));
        if doubt == Some(Doubt::MayBeUnused) && !act.writes {
            // Testing before an atomic update is an idiom, and so is a spare copy of a load.
            let may_steer = roles.is_foreign && (theirs.updates || !is_shared);
            self.undefined.race = Some(Race { warning, may_steer });
            let writers = if is_own { lanes | 1 << other.lane() } else { 0 };
            self.undefined.spans.push((place.span(item.offset..item.offset + item_bytes), writers));
        }
        Ok(())
    }

    /// Whether a read of what nothing wrote is judged by how its value is used.
    fn follows_values(&self, act: Act, region: Region) -> bool {
        let is_global = !matches!(region, Region::Shared(_));
        // HIP copies with kernels, and a copy may read anything.
        let may_be_a_copy = is_global && self.launch.dispatch.packet.is_some();
        let may_be_unused = self.roles.is_foreign || self.roles.each[act.info].is_hoisted;
        may_be_unused && !may_be_a_copy && !(is_global && self.act.writes)
    }

    /// Takes in that `lane` of `act`, which is the act in hand or an earlier update, needs `span`.
    #[cold]
    pub fn unwritten(&mut self, act: Act, lane: u8, span: Span) {
        let fault = || act.fault(self.launch, lane, Cause::Unwritten { span, used: None });
        let is_global = !matches!(span.region, Region::Shared(_));
        let follows = self.follows_values(act, span.region);
        if follows {
            self.undefined.spans.push((span, 0));
        }
        if is_global && (follows || self.launch.dispatch.packet.is_some()) {
            self.findings.warn([act.info, ALONE], fault);
        } else if !follows {
            self.findings.stop_soon(fault);
        }
    }
}

fn race(
    launch: &Launch,
    from: &Viewpoint,
    span: Span,
    other: Epoch,
    kinds: [AccessKind; 2],
    doubt: Option<Doubt>,
) -> Cause {
    let thread = other.wave() * launch.lanes() + usize::from(other.lane());
    let site =
        launch.site(launch.program.infos[other.info()].word, from.block_of(other).into(), thread);
    Cause::Race { span, other: Box::new(site), kinds, doubt }
}
