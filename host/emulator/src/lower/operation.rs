//! The operations that instructions become.

use crate::isa::lanes::Step;
use crate::lower::access::Request;
use crate::memory::{Bytes, View};
use crate::report::{Cause, LaneFault};
use crate::state::lockstep::Lockstep;
use crate::state::registers::Scalar;

/// The place in its lockstep group of the wave that failed, and why.
pub type Failure = (usize, Box<LaneFault>);

pub type Transfer =
    Box<dyn Fn(&mut Lockstep, &mut View, &mut Bytes) -> Result<(), Failure> + Send + Sync>;

/// One of the few operations that an instruction becomes.
pub struct Operation {
    pub action: Action,
    /// How many rows of registers must exist.
    pub rows: u32,
    /// The word of the code at which its instruction begins.
    pub word: u32,
}

/// Its tag is a plain byte, which is quicker to test than a spare value of a field.
#[repr(u8)]
pub enum Action {
    Compute(Step),
    Transfer(Transfer),
    /// Only in an observed program.
    Observe(Box<Event>),
    /// Follows a change of the mode, which the waves of a lockstep group must share.
    AgreeOnMode,
    /// Goes to a word of the code, if whether `test` is zero equals `zero`.
    Branch {
        test: Scalar,
        zero: bool,
        word: i64,
    },
    /// Goes to an address.
    Jump(Scalar),
    Barrier,
    Sleep,
    End,
    Fail(Cause),
}

/// What an observed program stops for.
pub enum Event {
    /// The instruction that has this index among the program's comes next.
    Instruction(u32),
    /// Stands for an access, which the sink has to perform.
    Access(Request),
    /// Comes before a load into scalar registers, from the sum of `parts` and `offset`.
    ScalarLoad { parts: [Scalar; 2], offset: i32, bytes: usize },
}
