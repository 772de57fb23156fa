//! Replacing instructions by calls.

use super::Value;
use super::api::call;
use super::builder::Builder;

/// The values of `LLVMOpcode` that the link step looks for.
#[derive(Clone, Copy)]
pub enum Opcode {
    FRem = 19,
    AShr = 22,
    Or = 24,
    SExt = 32,
    BitCast = 41,
}

impl Value<'_> {
    /// Whether any value is such an instruction.
    pub fn is(self, opcode: Opcode) -> bool {
        call!(self.context.llvm, LLVMGetInstructionOpcode(self.raw)) == opcode as u32
    }

    /// Whether an `or` is known to have no bit set in both operands.
    pub fn is_disjoint(self) -> bool {
        call!(self.context.llvm, LLVMGetIsDisjoint(self.raw)) != 0
    }

    /// In a function, replaces each instruction that is `wanted` by a call of the one of `callees`
    /// that has its signature, if there is one.
    pub fn replace_by_calls(self, wanted: impl Fn(Self) -> bool, callees: &[Self]) {
        let llvm = self.context.llvm;
        let type_of = |value: Self| call!(llvm, LLVMTypeOf(value.raw));
        let all = self.instructions().map(|raw| self.with(raw));
        for old in all.filter(|&it| wanted(it)).collect::<Vec<_>>() {
            let fits = |callee: &&Self| {
                let signature = call!(llvm, LLVMGlobalGetValueType(callee.raw));
                call!(llvm, LLVMGetReturnType(signature)) == type_of(old)
                    && type_of(callee.parameter(0)) == type_of(old.argument(0))
            };
            let Some(callee) = callees.iter().find(fits) else { continue };
            let count = call!(llvm, LLVMGetNumOperands(old.raw));
            let operands: Vec<_> = (0..count as u32).map(|at| old.argument(at)).collect();
            old.replace_call(Builder::before(old).call(*callee, &operands));
        }
    }
}
