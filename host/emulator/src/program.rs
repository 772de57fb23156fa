//! A code object's instructions, lowered once and then shared by every wave.

use std::iter::successors;

use crate::Processor;
use crate::access::Bytes;
use crate::decode::decode;
use crate::fault::Cause;
use crate::gang::Gang;
use crate::interpreter::Failure;
use crate::lanes::Step;
use crate::lower::Lowering;
use crate::registers::Scalar;
use crate::view::View;
use crate::watch::{Event, Note};

pub type Transfer =
    Box<dyn Fn(&mut Gang, &mut View, &mut Bytes) -> Result<(), Failure> + Send + Sync>;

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
    /// Only in a watched program.
    Watch(Box<Event>),
    /// Follows a change of the mode, which the waves of a gang must share.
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

pub struct Program {
    pub operations: Vec<Operation>,
    /// In a watched program, one for each instruction, in order.
    pub notes: Vec<Note>,
    /// For each word at which an instruction begins, its first operation.
    starts: Vec<Option<u32>>,
    /// The address of the first word.
    base: u64,
}

impl Program {
    /// `flushing` says whether waves start in a mode that flushes denormals, or does not round to nearest.
    pub fn new(
        processor: Processor,
        lanes: usize,
        flushing: bool,
        watched: bool,
        code: &[u32],
        base: u64,
    ) -> Self {
        let at =
            |word: usize| (word < code.len()).then(|| (word, decode(processor, &code[word..])));
        let instructions = || successors(at(0), |(word, instruction)| at(word + instruction.words));
        let sets_mode = |name: &str| name.ends_with("_mode") || name.starts_with("s_setreg");
        let flushing = flushing || instructions().any(|(_, it)| it.name.is_some_and(sets_mode));
        let mut lowering = Lowering::new(processor, lanes, flushing, base);
        lowering.watched = watched;
        let (mut starts, mut notes) = (vec![None; code.len()], Vec::new());
        for (word, instruction) in instructions() {
            starts[word] = Some(lowering.len() as u32);
            if watched {
                lowering.announce(word, notes.len());
            }
            lowering.instruction(word, &instruction);
            if watched {
                notes.push(Note::new(processor, word, &instruction, &lowering));
            }
        }
        Self { operations: lowering.finish(), notes, starts, base }
    }

    pub fn at_word(&self, word: i64) -> Option<usize> {
        self.starts.get(usize::try_from(word).ok()?)?.map(|operation| operation as usize)
    }

    pub fn at_address(&self, address: u64) -> Option<usize> {
        self.at_word((address.checked_sub(self.base)? / 4) as i64)
    }
}
