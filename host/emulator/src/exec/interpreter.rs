//! Running a lockstep group's operations until it has to wait.

use crate::lower::operation::{Action, Event, Failure};
use crate::lower::program::Program;
use crate::memory::{Bytes, Reach, View};
use crate::report::{Cause, Outcome};
use crate::state::lockstep::Lockstep;
use crate::state::registers::{MODE, Registers, Row};
use crate::state::wave::{State, Wave, uniform};

/// How many jumps a lockstep group may take before the others get a turn.
const SLICE: u32 = 4096;

/// Takes the [`Event`]s of an observed program.
pub trait EventSink {
    /// If the wave goes on, returns how many of the next operations only compute, or are events that the
    /// sink has no need of. If not, the wave meets the event again when it is next run.
    fn event(
        &mut self,
        operation: usize,
        event: &Event,
        registers: &mut Registers,
        reach: &mut Reach,
    ) -> Outcome<Option<usize>>;
}

/// For a program that has no events.
pub struct Unobserved;

impl EventSink for Unobserved {
    fn event(
        &mut self,
        _: usize,
        _: &Event,
        _: &mut Registers,
        _: &mut Reach,
    ) -> Outcome<Option<usize>> {
        unreachable!("only an observed lowering has events")
    }
}

/// Runs `group`, and returns how many of its waves stayed with the first. The others
/// left where they went another way, and are still ready. Only a single wave may be observed.
#[inline]
pub fn run(
    mut group: Lockstep,
    program: &Program,
    view: &mut View,
    lds: &mut Bytes,
    sink: &mut impl EventSink,
) -> Result<usize, Failure> {
    let waves = group.vectors();
    let (mut next, mut jumps) = (waves[0].next, 0);
    let mut rows = waves.iter().map(|wave| wave.registers.rows.len() as u32).min().unwrap_or(0);
    group.agree(next, |registers| registers.word(MODE));
    let fail = |group: &Lockstep, cause| Err((0, uniform(group.scalars(0), cause)));
    let stop = loop {
        // The last operation always fails, so this is in bounds.
        let mut operation = &program.operations[next];
        // The host predicts this loop far better than the jump of the `match`.
        while let (Action::Compute(step), true) = (&operation.action, operation.rows <= rows) {
            step(&mut group);
            next += 1;
            operation = &program.operations[next];
        }
        if operation.rows > rows {
            rows = operation.rows;
            grow(group.vectors(), rows as usize);
        }
        let target = match &operation.action {
            Action::Compute(_) => continue,
            Action::Transfer(transfer) => {
                if let Err(failure) = transfer(&mut group, view, lds) {
                    break Err(failure);
                }
                next += 1;
                continue;
            }
            Action::Observe(event) => {
                let (registers, mut reach) = group.vectors()[0].reach(view, lds);
                let unseen = match sink.event(next, event, registers, &mut reach) {
                    Ok(Some(unseen)) => unseen,
                    Ok(None) => break Ok(State::Ready),
                    Err(fault) => break Err((0, fault)),
                };
                next += 1;
                let unseen = program.operations[next..][..unseen].iter();
                for operation in unseen.take_while(|operation| operation.rows <= rows) {
                    if let Action::Compute(step) = &operation.action {
                        step(&mut group);
                    }
                    next += 1;
                }
                continue;
            }
            Action::AgreeOnMode => {
                next += 1;
                group.agree(next, |registers| registers.word(MODE));
                continue;
            }
            Action::Branch { test, zero, word } => {
                if group.agree(next, |registers| test.read(registers) == 0) != *zero {
                    next += 1;
                    continue;
                }
                program.at_word(*word)
            }
            Action::Jump(address) => {
                program.at_address(group.agree(next, |registers| address.read(registers)))
            }
            Action::Fail(cause) => break fail(&group, cause.clone()),
            wait @ (Action::Barrier | Action::Sleep | Action::End) => {
                next += 1;
                break Ok(match wait {
                    Action::Barrier => State::AtBarrier,
                    Action::Sleep => State::Sleeping,
                    _ => State::Ended,
                });
            }
        };
        let Some(target) = target else { break fail(&group, Cause::BadJump) };
        (next, jumps) = (target, jumps + 1);
        if jumps == SLICE {
            break Ok(State::Ready);
        }
    };
    let stayed = group.len();
    group.stop(next, *stop.as_ref().unwrap_or(&State::Ready));
    stop.map(|_| stayed)
}

#[inline(never)]
fn grow(waves: &mut [Wave], rows: usize) {
    for wave in waves.iter_mut().filter(|wave| wave.registers.rows.len() < rows) {
        wave.registers.rows.resize(rows, Row::ZERO);
    }
}
