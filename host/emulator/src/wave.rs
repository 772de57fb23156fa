//! One wave, and the clock that it reads.

use std::sync::LazyLock;
use std::time::Instant;

use crate::access::{Bytes, Reach};
use crate::fault::{Cause, LaneFault, Outcome};
use crate::interpreter;
use crate::program::Program;
use crate::registers::{EXEC, Registers};
use crate::view::View;
use crate::watch::Event;

/// The rate of the constant clock, as on AMD's processors.
pub const WALL_CLOCK_KHZ: u32 = 100_000;

/// The host's time, which both of the device's clocks follow. It is never zero.
pub fn nanoseconds() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1_000_000
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    /// Ready, but it has said that it waits for another wave.
    Sleeping,
    AtBarrier,
    Ended,
}

/// Takes the [`Event`]s of a watched program.
pub trait Watcher {
    /// Returns whether the wave goes on. If not, it meets the event again when it is next run.
    fn event(
        &mut self,
        event: &Event,
        registers: &mut Registers,
        reach: &mut Reach,
    ) -> Outcome<bool>;
}

/// For a program that has no events.
pub struct Unwatched;

impl Watcher for Unwatched {
    fn event(&mut self, _: &Event, _: &mut Registers, _: &mut Reach) -> Outcome<bool> {
        unreachable!("only a watched lowering has events")
    }
}

pub struct Wave {
    pub registers: Registers,
    pub scratch: Bytes,
    pub lanes: usize,
    /// The next operation, or the one that failed.
    pub next: usize,
    pub state: State,
}

impl Wave {
    /// Runs it alone, until it has to wait.
    pub fn run(
        &mut self,
        program: &Program,
        view: &mut View,
        shared: &mut Bytes,
        watcher: &mut impl Watcher,
    ) -> Outcome {
        let alone = std::slice::from_mut(self);
        interpreter::run(alone, program, view, shared, watcher)
            .map(drop)
            .map_err(|(_, fault)| fault)
    }

    /// Its registers, and all the memory that it can reach.
    #[inline(always)]
    pub fn reach<'a, 'm>(
        &'a mut self,
        view: &'a mut View<'m>,
        shared: &'a mut Bytes,
    ) -> (&'a mut Registers, Reach<'a, 'm>) {
        (&mut self.registers, Reach { view, shared, scratch: &mut self.scratch, lanes: self.lanes })
    }
}

/// A fault of the whole wave, laid at the door of its first active lane.
#[cold]
pub fn uniform(registers: &Registers, cause: Cause) -> Box<LaneFault> {
    Box::new(LaneFault { lane: registers.pair(EXEC).trailing_zeros() % 64, cause })
}
