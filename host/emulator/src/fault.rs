//! What stops a kernel.

/// A kernel did something that it cannot go on from.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "kernel `{kernel}`, block {block:?}, thread {thread:?}: `{instruction}` at {address:#x} {cause}"
)]
#[non_exhaustive]
pub struct Fault {
    /// The kernel.
    pub kernel: String,
    /// The block's position.
    pub block: [u32; 3],
    /// The thread's position.
    pub thread: [u32; 3],
    /// The instruction's mnemonic, or its first word if it has none.
    pub instruction: String,
    /// The instruction's address in the code object, as a disassembler shows it.
    pub address: u64,
    /// What went wrong.
    pub cause: Cause,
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
}

/// A [`Cause`], and the lane of the wave that met it.
pub struct LaneFault {
    pub lane: u32,
    pub cause: Cause,
}

pub type Outcome<T = ()> = Result<T, Box<LaneFault>>;
