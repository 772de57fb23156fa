//! Reading and changing a function's control flow. A basic block is a [`Value`] too.

use super::api::call;
use super::builder::Builder;
use super::{Opcode, Value};

/// What an instruction is, as far as control flow cares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Instruction {
    Return,
    Unreachable,
    Alloca,
    Load {
        is_plain: bool,
    },
    Store,
    /// An atomic read-modify-write.
    Update,
    Phi,
    Call,
    Other,
}

/// Methods of a function.
impl Value<'_> {
    pub fn entry_block(self) -> Self {
        self.with(call!(self.context.llvm, LLVMGetFirstBasicBlock(self.raw)))
    }

    pub fn new_block(self) -> Self {
        self.with(self.append_block())
    }

    pub fn parameters(self) -> impl Iterator<Item = Self> {
        (0..call!(self.context.llvm, LLVMCountParams(self.raw))).map(move |at| self.parameter(at))
    }

    pub fn is_convergent(self) -> bool {
        self.has_flag("convergent")
    }
}

/// Methods of a basic block.
impl Value<'_> {
    pub fn code(self) -> Vec<Self> {
        self.instructions_in(self.raw).map(|raw| self.with(raw)).collect()
    }

    pub fn terminator(self) -> Self {
        self.with(call!(self.context.llvm, LLVMGetLastInstruction(self.raw)))
    }

    /// One for each edge.
    pub fn successors(self) -> Vec<Self> {
        let (llvm, end) = (self.context.llvm, self.terminator().raw);
        let successor = |at| self.with(call!(llvm, LLVMGetSuccessor(end, at)));
        (0..call!(llvm, LLVMGetNumSuccessors(end))).map(successor).collect()
    }

    /// Has each of its edges to `old` lead to `new`. It changes no phi.
    pub fn replace_successor(self, old: Self, new: Self) {
        let (llvm, end) = (self.context.llvm, self.terminator().raw);
        for (at, _) in (0..).zip(self.successors()).filter(|&(_, successor)| successor == old) {
            call!(llvm, LLVMSetSuccessor(end, at, new.raw));
        }
    }
}

/// Methods of an instruction.
impl Value<'_> {
    pub fn instruction(self) -> Instruction {
        let llvm = self.context.llvm;
        match self.opcode() {
            Opcode::Ret => Instruction::Return,
            Opcode::Unreachable => Instruction::Unreachable,
            Opcode::Alloca => Instruction::Alloca,
            Opcode::Load => {
                let ordering = call!(llvm, LLVMGetOrdering(self.raw));
                let is_volatile = call!(llvm, LLVMGetVolatile(self.raw)) != 0;
                Instruction::Load { is_plain: ordering == 0 && !is_volatile }
            }
            Opcode::Store => Instruction::Store,
            Opcode::AtomicCmpXchg | Opcode::AtomicRmw => Instruction::Update,
            Opcode::Phi => Instruction::Phi,
            Opcode::Call => Instruction::Call,
            _ => Instruction::Other,
        }
    }

    pub fn parent_block(self) -> Self {
        self.with(self.block())
    }

    /// The next one in its block, which it must not end.
    pub fn following(self) -> Self {
        self.with(call!(self.context.llvm, LLVMGetNextInstruction(self.raw)))
    }

    /// What a call names: a function or inline assembly. A call through a pointer names nothing.
    pub fn named_callee(self) -> Option<Self> {
        let llvm = self.context.llvm;
        let callee = self.called();
        let kinds = [call!(llvm, LLVMIsAFunction(callee)), call!(llvm, LLVMIsAInlineAsm(callee))];
        kinds.into_iter().find(|raw| !raw.is_null()).map(|raw| self.with(raw))
    }

    /// Each operand, with the instruction at which it is needed. For a phi, that is the end of the
    /// block that it comes from.
    pub fn needs(self) -> Vec<(Self, Self)> {
        let (llvm, is_phi) = (self.context.llvm, self.instruction() == Instruction::Phi);
        let place = |at| match is_phi {
            true => self.with(call!(llvm, LLVMGetIncomingBlock(self.raw, at))).terminator(),
            false => self,
        };
        let count = call!(llvm, LLVMGetNumOperands(self.raw)) as u32;
        (0..count).map(|at| (self.argument(at), place(at))).collect()
    }

    pub fn replace_operand(self, index: u32, value: Self) {
        call!(self.context.llvm, LLVMSetOperand(self.raw, index, value.raw));
    }

    /// Moves all that is before it to a new block, which takes the ways in and then jumps to its own.
    /// It must be no phi. Returns the new block.
    pub fn split_before(self) -> Self {
        let (llvm, tail) = (self.context.llvm, self.parent_block());
        let head = self.caller().new_block();
        for branch in Vec::from_iter(tail.users()) {
            branch.parent_block().replace_successor(tail, head);
        }
        call!(llvm, LLVMMoveBasicBlockBefore(head.raw, tail.raw));
        let builder = Builder::at_end(self.context, head.raw);
        for moved in tail.code().into_iter().take_while(|&it| it != self) {
            call!(llvm, LLVMInstructionRemoveFromParent(moved.raw));
            call!(llvm, LLVMInsertIntoBuilder(builder.raw, moved.raw));
        }
        builder.jump(tail.raw);
        head
    }
}
