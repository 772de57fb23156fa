//! What the emulator makes of one instruction, to compare with a disassembler and to count coverage.

use std::collections::BTreeSet;

use crate::decode::decode;
use crate::lower::Lowering;
use crate::program::Action;
use crate::{Cause, Processor};

/// One instruction, as the emulator would run it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// Its mnemonic. Of a pair, the first.
    pub name: Option<&'static str>,
    /// Its length in 32-bit words.
    pub words: usize,
    /// What the emulator lacks, if it cannot run it.
    pub lacks: Option<&'static str>,
    /// The vector registers that it reads or writes. Accumulation registers count from 256.
    pub vector_registers: BTreeSet<u16>,
    /// A bit for the first register of each scalar operand.
    pub scalar_registers: u128,
}

impl Processor {
    /// Inspects the instruction that `code` begins with, in a wave of the native size.
    pub fn inspect(self, code: &[u32]) -> Inspection {
        let (instruction, mut lowering) =
            (decode(self, code), Lowering::new(self, self.pick(64, 32), true, 0));
        lowering.instruction(0, &instruction);
        let (vector_registers, scalar_registers) =
            (lowering.vectors.drain(..).flatten().collect(), lowering.scalars.get());
        let lacks = match lowering.finish()[0].action {
            Action::Fail(Cause::UnknownInstruction(lacks)) => Some(lacks),
            _ => None,
        };
        Inspection {
            name: instruction.name,
            words: instruction.words,
            lacks,
            vector_registers,
            scalar_registers,
        }
    }
}
