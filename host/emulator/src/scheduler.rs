//! Spreading a grid over the host's cores.
//!
//! A worker runs one block at a time for as long as blocks end by themselves. When they wait
//! instead, it takes on more, up to what the device could hold, and runs them in turn. So spin-waits
//! and cooperative grids make progress, and other kernels stay in the cache.

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{LazyLock, OnceLock};
use std::thread;

use parking_lot::Mutex;

use crate::{Fault, interpreter};
use crate::dispatch::{Block, Launch};
use crate::gang::MOST_WAVES;
use crate::standing::Stuck;
use crate::view::View;
use crate::wave::{State, Unwatched, Wave};

/// How many barriers a block may pass before the others get a turn.
const SLICE: usize = 256;
/// Waves that run in step would hide a missing barrier. So in one block of this many, the first
/// among them, each wave runs alone as far as it can.
const OUT_OF_STEP: u64 = 128;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

struct Grid<'a> {
    launch: &'a Launch<'a>,
    next_block: AtomicU64,
    /// How many more blocks the device has room for, beyond one for each worker.
    room: AtomicUsize,
    fault: OnceLock<Box<Fault>>,
    /// The waves that were left when the time was up.
    stuck: Mutex<Vec<Stuck>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Ended,
    Busy,
    Waiting,
}

pub fn run(launch: &Launch) -> Result<(), Box<Fault>> {
    let room = launch.dispatch.resident_blocks.into();
    let grid = Grid {
        launch,
        next_block: 0.into(),
        room,
        fault: OnceLock::new(),
        stuck: Mutex::default(),
    };
    let work = || {
        if let Err(fault) = grid.work() {
            grid.fault.get_or_init(|| fault);
        }
    };
    thread::scope(|scope| {
        for _ in 1..launch.blocks().min(launch.options.threads.map_or(*CORES, NonZero::get) as u64) {
            // If the system has no more threads, those that did start run the whole grid.
            let _ = thread::Builder::new().name("ruddle-emu".into()).spawn_scoped(scope, work);
        }
        work();
    });
    grid.fault.into_inner().or_else(|| launch.overdue(grid.stuck.into_inner())).map_or(Ok(()), Err)
}

impl Grid<'_> {
    fn work(&self) -> Result<(), Box<Fault>> {
        let mut view = View::new(&self.launch.module.memory, self.launch.module.device);
        let mut resident: Vec<_> = self.admit(self.launch.room()).into_iter().collect();
        while !resident.is_empty() && self.fault.get().is_none() {
            let (mut ended, mut waiting, mut index) = (0, 0, 0);
            while index < resident.len() {
                if self.launch.is_overdue() {
                    self.stuck.lock().extend(self.launch.stuck(&resident));
                    return Ok(());
                }
                let block = &mut resident[index];
                let turn = self.turn(block, &mut view)?;
                ended += usize::from(turn == Turn::Ended);
                waiting += usize::from(turn == Turn::Waiting);
                if turn == Turn::Ended && !self.start(block) {
                    resident.swap_remove(index);
                } else {
                    index += 1;
                }
            }
            if ended == 0 {
                let more = (0..waiting.max(1)).take_while(|_| self.reserve());
                resident.extend(more.map_while(|_| self.admit(self.launch.room())));
                thread::yield_now();
            }
        }
        Ok(())
    }

    fn reserve(&self) -> bool {
        self.next_block.load(Relaxed) < self.launch.blocks()
            && self.room.try_update(Relaxed, Relaxed, |room| room.checked_sub(1)).is_ok()
    }

    fn admit(&self, mut block: Block) -> Option<Block> {
        self.start(&mut block).then_some(block)
    }

    /// Starts the grid's next block in `block`, if there is one.
    fn start(&self, block: &mut Block) -> bool {
        let rank = self.next_block.fetch_add(1, Relaxed);
        let exists = rank < self.launch.blocks();
        if exists {
            self.launch.start(block, rank);
        }
        exists
    }

    fn turn(&self, block: &mut Block, view: &mut View) -> Result<Turn, Box<Fault>> {
        for _ in 0..SLICE {
            self.round(block, view)?;
            let any = |state| block.waves.iter().any(|wave| wave.state == state);
            if any(State::Ready) {
                return Ok(Turn::Busy);
            } else if any(State::Sleeping) {
                return Ok(Turn::Waiting);
            } else if !any(State::AtBarrier) {
                return Ok(Turn::Ended);
            }
            // As on the hardware, a barrier does not wait for waves that have ended.
            for wave in block.waves.iter_mut().filter(|wave| wave.state == State::AtBarrier) {
                wave.state = State::Ready;
            }
        }
        Ok(Turn::Busy)
    }

    /// Runs each wave that can run, until it has to wait.
    fn round(&self, block: &mut Block, view: &mut View) -> Result<(), Box<Fault>> {
        let most = if block.rank.is_multiple_of(OUT_OF_STEP) { 1 } else { MOST_WAVES };
        let mut first = 0;
        while let Some(&Wave { next, .. }) = block.waves.get(first) {
            let joins = |wave: &&Wave| wave.next == next && matches!(wave.state, State::Ready | State::Sleeping);
            let len = block.waves[first..].iter().take(most).take_while(joins).count();
            if len == 0 {
                first += 1;
                continue;
            }
            let gang = &mut block.waves[first..][..len];
            let stayed = interpreter::run(gang, self.launch.program, view, &mut block.shared, &mut Unwatched);
            first += stayed.map_err(|(index, fault)| self.launch.fault(block, first + index, *fault))?;
        }
        Ok(())
    }
}
