//! A code object's instructions, lowered once and then shared by every wave.

use crate::Processor;
use crate::access::Reach;
use crate::decode::decode;
use crate::fault::{Cause, Outcome};
use crate::lanes::Step;
use crate::lower::Lowering;
use crate::registers::{Registers, Scalar};

pub type Transfer = Box<dyn Fn(&mut Registers, &mut Reach) -> Outcome + Send + Sync>;

/// One of the few operations that an instruction becomes.
pub struct Operation {
    pub action: Action,
    /// How many rows of registers must exist.
    pub rows: u32,
    /// The word of the code at which its instruction begins.
    pub word: u32,
}

pub enum Action {
    Compute(Step),
    Transfer(Transfer),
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

pub struct Program {
    pub operations: Vec<Operation>,
    /// For each word at which an instruction begins, its first operation.
    starts: Vec<Option<u32>>,
    /// The address of the first word.
    base: u64,
}

impl Program {
    pub fn new(processor: Processor, lanes: usize, code: &[u32], base: u64) -> Self {
        let mut lowering = Lowering::new(processor, lanes, base);
        let (mut starts, mut word) = (vec![None; code.len()], 0);
        while word < code.len() {
            starts[word] = Some(lowering.len() as u32);
            let instruction = decode(processor, &code[word..]);
            lowering.instruction(word, &instruction);
            word += instruction.words;
        }
        Self { operations: lowering.finish(), starts, base }
    }

    pub fn at_word(&self, word: i64) -> Option<usize> {
        self.starts.get(usize::try_from(word).ok()?)?.map(|operation| operation as usize)
    }

    pub fn at_address(&self, address: u64) -> Option<usize> {
        self.at_word((address.checked_sub(self.base)? / 4) as i64)
    }
}
