//! The part that each instruction plays in synchronisation: as recorded by Ruddle's link step, or
//! else as `inference` finds it in the machine code.

use ruddle_object::Scope::{System, Wave};
use ruddle_object::{Annotations, BarrierId, Mark, Order, Processor, Scope};

use super::inference::{self, shown};
use super::waitcnt::Vectors;
use crate::exec::module::Module;
use crate::lower::info::{Effect, InstructionInfo, Kind};
use crate::lower::operation::{Action, Event};
use crate::lower::program::Program;

/// How many instructions are searched for the uses of a load.
pub const SEARCH: usize = 512;
/// The most bytes that one atomic access has, unless its kernel is seen to have wider ones.
const ATOMIC_BYTES: usize = 8;

/// How an access synchronises. Each scope is [`Scope::Wave`] for a plain one.
#[derive(Clone, Copy, Default)]
pub struct Claim {
    /// For whom it is surely atomic, and for whom it may be.
    pub sure: Scope,
    pub maybe: Scope,
    pub acquires: Scope,
    pub releases: Scope,
}

/// Which barrier the lanes of a wave have come to.
#[derive(Clone, Copy)]
pub enum Meeting {
    /// All are at this one.
    At(BarrierId),
    /// The record's [`Arrival`](ruddle_object::Arrival) tells for each.
    ByLane,
}

/// Operations that need only one look for all, to see that their registers have been waited for.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    pub operations: usize,
    pub scalars: u128,
    pub vectors: Vectors,
}

pub struct Roles {
    /// One for each instruction.
    pub each: Vec<Role>,
    /// Whether the code has no record, as that of other compilers has none.
    pub is_foreign: bool,
    /// Whether the record has all that orders the lanes of a wave.
    pub has_syncs: bool,
}

#[derive(Default)]
pub struct Role {
    /// In global memory, and in shared memory.
    pub claims: [Claim; 2],
    /// Whether those hold for more than [`ATOMIC_BYTES`] too.
    pub may_be_wide: bool,
    /// Whether it is an atomic update.
    pub updates: bool,
    /// As in [`Mark`].
    pub is_hoisted: bool,
    /// Whether any of the next four is so, which is rare.
    pub is_eventful: bool,
    /// The fence that comes before it.
    pub fence: Option<Order>,
    /// Whether a `wave::sync` does.
    pub follows_sync: bool,
    /// Whether it is where a call returns to.
    pub follows_call: bool,
    pub meeting: Option<Meeting>,
    /// Whether its write releases to the device, if the wave's earlier writes are complete.
    pub may_release: bool,
    /// The vector registers that must not be waiting for a load.
    pub used: Vectors,
    /// A bit for each word of a scalar load that is not just padding.
    pub words: u16,
    /// What follows its announcement.
    pub stretch: Stretch,
}

impl From<Order> for Claim {
    fn from(Order { scope, acquires, releases, .. }: Order) -> Self {
        let [acquires, releases] = [acquires, releases].map(|it| if it { scope } else { Wave });
        Self { sure: scope, maybe: scope, acquires, releases }
    }
}

impl Role {
    /// That of an access of so many bytes.
    #[inline]
    pub fn claim(&self, is_shared: bool, bytes: usize) -> Claim {
        match bytes <= ATOMIC_BYTES || self.may_be_wide {
            true => self.claims[usize::from(is_shared)],
            false => Claim::default(),
        }
    }

    /// `leads` says whether the mark is its own, and not that of the first of its clause.
    fn take(
        &mut self,
        processor: Processor,
        info: &InstructionInfo,
        mark: Option<Mark>,
        leads: bool,
    ) {
        let is_update = self.updates;
        self.is_hoisted = mark.is_some_and(|mark| mark.is_hoisted);
        let claim = match mark {
            None => {
                let sure = if is_update { System } else { Wave };
                Claim { sure, ..Order::new(System, true, true).into() }
            }
            Some(mark) => {
                let may_be_atomic = shown(processor, info).1 > Wave;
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
fn scalar_words(infos: &[InstructionInfo], index: usize) -> u16 {
    let loaded = infos[index].scalars_loaded;
    let (first, count) = (loaded.trailing_zeros(), loaded.count_ones());
    let doubtful = if count < 4 { 0 } else { loaded & loaded << (count / 2 + 1) };
    let (mut read, mut paths) = (loaded & !doubtful, vec![(index + 1, doubtful)]);
    for _ in 0..SEARCH {
        let Some((at, live)) = paths.pop() else { break };
        let Some(info) = infos.get(at).filter(|_| live & !read != 0) else { continue };
        read |= live & info.scalars_read;
        let live = live & !info.scalars_written & !info.scalars_loaded;
        paths.extend(successors(infos, at).map(|next| (next, live)));
    }
    read.unbounded_shr(first) as u16
}

/// The instructions that may follow the one at `index`, the next in line last.
pub fn successors(infos: &[InstructionInfo], index: usize) -> impl Iterator<Item = usize> {
    let kind = infos[index].kind;
    let target = match kind {
        Kind::Branch { word, .. } => Some(infos.partition_point(|it| i64::from(it.word) < word)),
        _ => None,
    };
    let goes_on = !matches!(kind, Kind::Branch { always: true, .. } | Kind::Jump | Kind::End);
    target.into_iter().chain(goes_on.then_some(index + 1))
}

fn recorded_meeting(
    annotations: &Annotations,
    info: &InstructionInfo,
    address: u64,
) -> Option<Meeting> {
    match annotations.arrival(address) {
        Some(_) => Some(Meeting::ByLane),
        None if info.kind == Kind::Barrier => annotations.barrier(address).map(Meeting::At),
        None => None,
    }
}

fn find_stretches(program: &Program, roles: &mut [Role]) {
    let mut stretch = Stretch::default();
    for operation in program.operations.iter().rev() {
        let is_quiet = match &operation.action {
            Action::Compute(_) => true,
            Action::Observe(event) if let Event::Instruction(index) = **event => {
                let (role, info) = (&mut roles[index as usize], &program.infos[index as usize]);
                role.stretch = stretch;
                stretch.scalars |= info.scalars_read;
                stretch.vectors.join(&role.used);
                let counts = info.counters != [false; 4] || matches!(info.kind, Kind::Wait(_));
                !counts && !role.is_eventful
            }
            _ => false,
        };
        stretch.operations += 1;
        if !is_quiet {
            stretch = Stretch::default();
        }
    }
}

impl Roles {
    pub fn new(module: &Module, program: &Program) -> Self {
        let infos = &program.infos[..];
        let (annotations, processor) = (module.annotations(), module.processor);
        let (habits, is_foreign) = (inference::habits(module, infos), !annotations.is_recorded());
        // The instructions of the last clause.
        let mut clause = 0..0;
        let role = |(index, info): (usize, &InstructionInfo)| {
            let (mut role, address) = (Role::default(), module.address(info.word));
            let is_access = info.has_lanes();
            for used in &info.used {
                role.used.add(used.clone());
            }
            if info.name == "s_clause" {
                clause = index + 1..index + 2 + module.word(info.word) as usize % 64;
            }
            if info.scalars_loaded != 0 {
                role.words = scalar_words(infos, index);
            }
            role.updates = is_access && !matches!(info.effect, Some(Effect::Load | Effect::Store));
            role.follows_call = infos[..index].last().is_some_and(|it| it.name == "s_swappc_b64");
            if is_foreign {
                role.infer(module, infos, index, habits[index]);
            } else {
                role.fence = annotations.fences(address).reduce(Order::union);
                role.follows_sync = annotations.is_sync(address);
                role.meeting = recorded_meeting(annotations, info, address);
                if is_access {
                    let leads = index == clause.start || !clause.contains(&index);
                    role.take(processor, info, annotations.mark(address), leads);
                }
            }
            role.excuse_seed(infos, index, habits[index]);
            role.is_eventful = role.fence.is_some()
                || role.follows_sync
                || role.follows_call
                || role.meeting.is_some();
            role
        };
        let mut each: Vec<_> = infos.iter().enumerate().map(role).collect();
        find_stretches(program, &mut each);
        Self { each, is_foreign, has_syncs: annotations.has_syncs() }
    }
}
