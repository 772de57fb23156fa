//! What stops a kernel.

use std::fmt;
use std::time::Duration;

use crate::Standing;
use crate::standing::Summary;

/// A kernel did something that it cannot go on from.
#[derive(Clone, Debug, thiserror::Error)]
#[error("kernel `{kernel}`, {site} {cause}")]
#[non_exhaustive]
pub struct Fault {
    /// The kernel.
    pub kernel: String,
    /// Where.
    pub site: Site,
    /// What went wrong.
    pub cause: Cause,
}

impl Fault {
    /// A fault before the first instruction, which is at `address`.
    pub(crate) fn at_entry(kernel: &str, address: u64, cause: Cause) -> Self {
        let site = Site { block: [0; 3], thread: [0; 3], instruction: "its entry".into(), address };
        Self { kernel: kernel.into(), site, cause }
    }
}

/// One thread at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The block's position.
    pub block: [u32; 3],
    /// The thread's position.
    pub thread: [u32; 3],
    /// The instruction's mnemonic, or its first word if it has none.
    pub instruction: String,
    /// The instruction's address in the code object, as a disassembler shows it.
    pub address: u64,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { block, thread, instruction, address } = self;
        write!(f, "block {block:?}, thread {thread:?}: `{instruction}` at {address:#x}")
    }
}

/// What went wrong in a [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// An access to memory that the kernel may not touch.
    #[error("accesses {bytes} bytes at {address:#x}, {why}")]
    BadAddress {
        /// The first byte.
        address: u64,
        /// How many bytes.
        bytes: usize,
        /// What is there.
        why: String,
    },
    /// An instruction, or a form of one, that the emulator lacks.
    #[error("is an unknown instruction: the emulator lacks {0}")]
    UnknownInstruction(&'static str),
    /// A jump to where no instruction begins.
    #[error("leads to where there is no instruction")]
    BadJump,
    /// `s_trap`.
    #[error("is a trap")]
    Trap,
    /// The launch ran for longer than it may.
    #[error("has not ended within the time limit of {limit:?}{}", Summary(waves))]
    TimeLimit {
        /// The limit.
        limit: Duration,
        /// Every wave that had begun and not ended, in the order of the grid.
        waves: Vec<Standing>,
    },
}

/// A [`Cause`], and the lane of the wave that met it.
pub struct LaneFault {
    pub lane: u32,
    pub cause: Cause,
}

pub type Outcome<T = ()> = Result<T, Box<LaneFault>>;
