//! Running one wave until it has to wait.

use std::sync::LazyLock;
use std::time::Instant;

use crate::access::{Bytes, Reach};
use crate::fault::{Cause, LaneFault, Outcome};
use crate::program::{Action, Program};
use crate::registers::{EXEC, Registers, Row};
use crate::view::View;
use crate::watch::Event;

/// The rate of the constant clock, as on AMD's processors.
pub const WALL_CLOCK_KHZ: u32 = 100_000;
/// How many jumps a wave may take before the others get a turn.
const SLICE: u32 = 4096;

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
    pub fn run(
        &mut self,
        program: &Program,
        view: &mut View,
        shared: &mut Bytes,
        watcher: &mut impl Watcher,
    ) -> Outcome {
        let Self { registers, scratch, lanes, next, state } = self;
        let mut reach = Reach { view, shared, scratch, lanes: *lanes };
        let mut jumps = 0;
        *state = loop {
            // The last operation always fails, so this is in bounds.
            let operation = &program.operations[*next];
            if operation.rows as usize > registers.rows.len() {
                registers.rows.resize(operation.rows as usize, Row::ZERO);
            }
            let target = match &operation.action {
                Action::Compute(step) => {
                    step(registers);
                    Some(*next + 1)
                }
                Action::Transfer(transfer) => {
                    transfer(registers, &mut reach)?;
                    Some(*next + 1)
                }
                Action::Watch(event) => {
                    if !watcher.event(event, registers, &mut reach)? {
                        break State::Ready;
                    }
                    Some(*next + 1)
                }
                Action::Branch { test, zero, .. } if (test.read(registers) == 0) != *zero => {
                    Some(*next + 1)
                }
                Action::Branch { word, .. } => {
                    jumps += 1;
                    program.at_word(*word)
                }
                Action::Jump(address) => {
                    jumps += 1;
                    program.at_address(address.read(registers))
                }
                Action::Fail(cause) => return Err(uniform(registers, cause.clone())),
                wait @ (Action::Barrier | Action::Sleep | Action::End) => {
                    *next += 1;
                    break match wait {
                        Action::Barrier => State::AtBarrier,
                        Action::Sleep => State::Sleeping,
                        _ => State::Ended,
                    };
                }
            };
            *next = target.ok_or_else(|| uniform(registers, Cause::BadJump))?;
            if jumps == SLICE {
                break State::Ready;
            }
        };
        Ok(())
    }
}

/// A fault of the whole wave, laid at the door of its first active lane.
#[cold]
pub fn uniform(registers: &Registers, cause: Cause) -> Box<LaneFault> {
    Box::new(LaneFault { lane: registers.pair(EXEC).trailing_zeros() % 64, cause })
}
