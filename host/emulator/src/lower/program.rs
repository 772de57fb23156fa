//! A code object's instructions, lowered once and then shared by every wave.

use std::any::Any;
use std::iter::successors;
use std::sync::OnceLock;

use crate::card::Board;
use crate::decode::decode;
use crate::lower::info::InstructionInfo;
use crate::lower::operation::Operation;
use crate::lower::{Lowering, modes};
use crate::state::mode::{GPR_IDX_EN, VSKIP};

pub struct Program {
    pub operations: Vec<Operation>,
    /// In an observed program, one for each instruction, in order.
    pub infos: Vec<InstructionInfo>,
    /// For each word at which an instruction begins, its first operation.
    starts: Vec<Option<u32>>,
    /// The address of the first word.
    base: u64,
    /// What observers have worked out about it, and keep for later launches.
    analyses: [OnceLock<Box<dyn Any + Send + Sync>>; 2],
}

impl Program {
    /// `unusual_mode` says whether waves start in another mode than the [usual](crate::state::mode::is_usual) one.
    pub fn new(
        board: Board,
        lanes: usize,
        unusual_mode: bool,
        observed: bool,
        code: &[u32],
        base: u64,
    ) -> Self {
        let processor = board.processor;
        let at =
            |word: usize| (word < code.len()).then(|| (word, decode(processor, &code[word..])));
        let instructions = || successors(at(0), |(word, instruction)| at(word + instruction.words));
        let (replaced, set) = instructions().fold((0, 0), |all, (_, instruction)| {
            let (replaced, set) = modes::written(&instruction);
            (all.0 | replaced, all.1 | set)
        });
        let unusual_mode = unusual_mode || replaced & !(GPR_IDX_EN | VSKIP) != 0;
        let mut may_be_on = match !processor.is_rdna() && set & (GPR_IDX_EN | VSKIP) != 0 {
            true => modes::may_be_on(processor, &Vec::from_iter(instructions())).into_iter(),
            false => Default::default(),
        };
        let mut lowering = Lowering::new(processor, lanes, unusual_mode, base);
        (lowering.board, lowering.observed) = (board, observed);
        let (mut starts, mut infos) = (vec![None; code.len()], Vec::new());
        for (word, instruction) in instructions() {
            starts[word] = Some(lowering.len() as u32);
            let modes = may_be_on.next().unwrap_or(0);
            if modes & VSKIP != 0 {
                lowering.skip_if_asked(word, &instruction);
            }
            lowering.may_index = modes & GPR_IDX_EN != 0;
            if observed {
                lowering.announce(word, infos.len());
            }
            lowering.instruction(word, &instruction);
            if observed {
                infos.push(InstructionInfo::new(processor, word, &instruction, &lowering));
            }
        }
        Self { operations: lowering.finish(), infos, starts, base, analyses: Default::default() }
    }

    /// What `make` gave the first time. A program has room for two types.
    pub fn analysis<T: Any + Send + Sync>(&self, make: impl Fn() -> T) -> &T {
        let mut kept = self.analyses.iter().map(|it| it.get_or_init(|| Box::new(make())));
        kept.find_map(|it| it.downcast_ref()).expect("it has two types")
    }

    pub fn at_word(&self, word: i64) -> Option<usize> {
        self.starts.get(usize::try_from(word).ok()?)?.map(|operation| operation as usize)
    }

    pub fn at_address(&self, address: u64) -> Option<usize> {
        self.at_word((address.checked_sub(self.base)? / 4) as i64)
    }
}
