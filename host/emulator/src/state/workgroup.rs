//! A resident block, and its barrier.

use crate::memory::Bytes;
use crate::state::wave::{State, Wave};

pub struct Workgroup {
    /// Its place in the order of the grid.
    pub rank: u64,
    pub waves: Vec<Wave>,
    /// Whether the waves are about to start as one [`Lockstep`](crate::state::lockstep::Lockstep), whose first alone has
    /// scalar registers.
    pub united: bool,
    pub lds: Bytes,
}

/// How a block stands once its waves have had a turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Ended,
    Busy,
    Waiting,
}

impl Workgroup {
    /// How it stands, or nothing if its waves were all at the barrier, which is now open.
    pub fn settle(&mut self) -> Option<Turn> {
        let any = |state| self.waves.iter().any(|wave| wave.state == state);
        if any(State::Ready) {
            return Some(Turn::Busy);
        } else if any(State::Sleeping) {
            return Some(Turn::Waiting);
        } else if !any(State::AtBarrier) {
            return Some(Turn::Ended);
        }
        // As on the hardware, a barrier does not wait for waves that have ended.
        for wave in self.waves.iter_mut().filter(|wave| wave.state == State::AtBarrier) {
            wave.state = State::Ready;
        }
        None
    }
}
