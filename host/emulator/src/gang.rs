//! Running waves until they have to wait.
//!
//! A *gang* is neighbouring waves of a block that stand at the same operation. They run in step, so
//! that finding an operation and its operands is paid for once, and the host overlaps their work.

use crate::access::{Bytes, Reach};
use crate::fault::{Cause, LaneFault};
use crate::program::{Action, Program};
use crate::registers::{Registers, Row};
use crate::view::View;
use crate::wave::{State, Watcher, Wave, uniform};

/// How many jumps a gang may take before the others get a turn.
const SLICE: u32 = 4096;

/// The place in its gang of the wave that failed, and why.
pub type Failure = (usize, Box<LaneFault>);

/// Runs `gang`, and returns how many of its waves stayed in it. The others left where they went
/// another way than the first, and are still ready. Only a gang of one may be watched.
pub fn run(
    mut gang: &mut [Wave],
    program: &Program,
    view: &mut View,
    shared: &mut Bytes,
    watcher: &mut impl Watcher,
) -> Result<usize, Failure> {
    let (mut next, mut jumps, mut rows) = (gang[0].next, 0, 0);
    let stop = loop {
        // The last operation always fails, so this is in bounds.
        let operation = &program.operations[next];
        if operation.rows > rows {
            rows = operation.rows;
            grow(gang, rows as usize);
        }
        // A test costs less than the jump of a `match`.
        if let Action::Compute(step) = &operation.action {
            step(gang);
            next += 1;
            continue;
        }
        let target = match &operation.action {
            Action::Compute(_) => unreachable!("it has been run"),
            Action::Transfer(transfer) => {
                if let Err(failure) = transfer(gang, view, shared) {
                    break Err(failure);
                }
                next += 1;
                continue;
            }
            Action::Watch(event) => {
                let (registers, mut reach) = gang[0].reach(view, shared);
                match watcher.event(event, registers, &mut reach) {
                    Ok(true) => next += 1,
                    Ok(false) => break Ok(State::Ready),
                    Err(fault) => break Err((0, fault)),
                }
                continue;
            }
            Action::Branch { test, zero, word } => {
                if agree(&mut gang, next, |registers| test.read(registers) == 0) != *zero {
                    next += 1;
                    continue;
                }
                program.at_word(*word)
            }
            Action::Jump(address) => {
                program.at_address(agree(&mut gang, next, |registers| address.read(registers)))
            }
            Action::Fail(cause) => break Err((0, uniform(&gang[0].registers, cause.clone()))),
            wait @ (Action::Barrier | Action::Sleep | Action::End) => {
                next += 1;
                break Ok(match wait {
                    Action::Barrier => State::AtBarrier,
                    Action::Sleep => State::Sleeping,
                    _ => State::Ended,
                });
            }
        };
        let Some(target) = target else {
            break Err((0, uniform(&gang[0].registers, Cause::BadJump)));
        };
        (next, jumps) = (target, jumps + 1);
        if jumps == SLICE {
            break Ok(State::Ready);
        }
    };
    let state = *stop.as_ref().unwrap_or(&State::Ready);
    gang.iter_mut().for_each(|wave| (wave.next, wave.state) = (next, state));
    stop.map(|_| gang.len())
}

/// What `choose` gives for the first wave. The gang ends before the first that differs, and those
/// behind it stay at operation `here`.
#[inline(always)]
fn agree<T: PartialEq>(gang: &mut &mut [Wave], here: usize, choose: impl Fn(&Registers) -> T) -> T {
    let choice = choose(&gang[0].registers);
    if let Some(alike) = gang[1..].iter().position(|wave| choose(&wave.registers) != choice) {
        let others = gang.split_off_mut(alike + 1..).into_iter().flatten();
        others.for_each(|wave| (wave.next, wave.state) = (here, State::Ready));
    }
    choice
}

fn grow(gang: &mut [Wave], rows: usize) {
    for wave in gang.iter_mut().filter(|wave| wave.registers.rows.len() < rows) {
        wave.registers.rows.resize(rows, Row::ZERO);
    }
}

/// Applies `transfer` to each wave in turn.
#[inline(always)]
pub fn each(
    gang: &mut [Wave],
    view: &mut View,
    shared: &mut Bytes,
    mut transfer: impl FnMut(&mut Registers, &mut Reach) -> Result<(), Box<LaneFault>>,
) -> Result<(), Failure> {
    for (index, wave) in gang.iter_mut().enumerate() {
        let (registers, mut reach) = wave.reach(view, shared);
        transfer(registers, &mut reach).map_err(|fault| (index, fault))?;
    }
    Ok(())
}
