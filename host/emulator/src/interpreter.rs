//! Running a gang's operations until it has to wait.

use crate::access::Bytes;
use crate::fault::{Cause, LaneFault};
use crate::gang::Gang;
use crate::program::{Action, Program};
use crate::registers::{MODE, Row};
use crate::view::View;
use crate::wave::{State, Watcher, Wave, uniform};

/// How many jumps a gang may take before the others get a turn.
const SLICE: u32 = 4096;

/// The place in its gang of the wave that failed, and why.
pub type Failure = (usize, Box<LaneFault>);

/// Runs `waves`, which stand at one operation, and returns how many stayed with the first. The others
/// left where they went another way, and are still ready. Only a single wave may be watched.
pub fn run(
    waves: &mut [Wave],
    program: &Program,
    view: &mut View,
    shared: &mut Bytes,
    watcher: &mut impl Watcher,
) -> Result<usize, Failure> {
    let (mut next, mut jumps) = (waves[0].next, 0);
    let mut rows = waves.iter().map(|wave| wave.registers.rows.len() as u32).min().unwrap_or(0);
    let mut gang = Gang::new(waves);
    gang.agree(next, |registers| registers.word(MODE));
    let fail = |gang: &Gang, cause| Err((0, uniform(gang.scalars(0), cause)));
    let stop = loop {
        // The last operation always fails, so this is in bounds.
        let mut operation = &program.operations[next];
        // The host predicts this loop far better than the jump of the `match`.
        while let (Action::Compute(step), true) = (&operation.action, operation.rows <= rows) {
            step(&mut gang);
            next += 1;
            operation = &program.operations[next];
        }
        if operation.rows > rows {
            rows = operation.rows;
            grow(gang.vectors(), rows as usize);
        }
        let target = match &operation.action {
            Action::Compute(_) => continue,
            Action::Transfer(transfer) => {
                if let Err(failure) = transfer(&mut gang, view, shared) {
                    break Err(failure);
                }
                next += 1;
                continue;
            }
            Action::Watch(event) => {
                let (registers, mut reach) = gang.vectors()[0].reach(view, shared);
                match watcher.event(event, registers, &mut reach) {
                    Ok(true) => next += 1,
                    Ok(false) => break Ok(State::Ready),
                    Err(fault) => break Err((0, fault)),
                }
                continue;
            }
            Action::AgreeOnMode => {
                next += 1;
                gang.agree(next, |registers| registers.word(MODE));
                continue;
            }
            Action::Branch { test, zero, word } => {
                if gang.agree(next, |registers| test.read(registers) == 0) != *zero {
                    next += 1;
                    continue;
                }
                program.at_word(*word)
            }
            Action::Jump(address) => {
                program.at_address(gang.agree(next, |registers| address.read(registers)))
            }
            Action::Fail(cause) => break fail(&gang, cause.clone()),
            wait @ (Action::Barrier | Action::Sleep | Action::End) => {
                next += 1;
                break Ok(match wait {
                    Action::Barrier => State::AtBarrier,
                    Action::Sleep => State::Sleeping,
                    _ => State::Ended,
                });
            }
        };
        let Some(target) = target else { break fail(&gang, Cause::BadJump) };
        (next, jumps) = (target, jumps + 1);
        if jumps == SLICE {
            break Ok(State::Ready);
        }
    };
    let stayed = gang.len();
    gang.stop(next, *stop.as_ref().unwrap_or(&State::Ready));
    stop.map(|_| stayed)
}

#[inline(never)]
fn grow(waves: &mut [Wave], rows: usize) {
    for wave in waves.iter_mut().filter(|wave| wave.registers.rows.len() < rows) {
        wave.registers.rows.resize(rows, Row::ZERO);
    }
}
