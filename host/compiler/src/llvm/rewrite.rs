//! Replacing instructions by calls.

use super::api::{Ref, call};
use super::{Context, Value};

const OPCODE_FREM: u32 = 19;

/// Methods of a function.
impl Value<'_> {
    /// Replaces each `frem` by a call of the one of `callees` that takes its type.
    pub fn replace_remainders(self, callees: &[Self]) {
        let Context { llvm, raw: context, .. } = self.context;
        let type_of = |value: Self| call!(llvm, LLVMTypeOf(value.raw));
        let is_remainder = |&at: &Ref| call!(llvm, LLVMGetInstructionOpcode(at)) == OPCODE_FREM;
        for raw in self.instructions().filter(is_remainder).collect::<Vec<_>>() {
            let old = Self { raw, ..self };
            let takes_it = |callee: &&Self| type_of(callee.parameter(0)) == type_of(old);
            let Some(callee) = callees.iter().find(takes_it) else { continue };
            let builder = call!(llvm, LLVMCreateBuilderInContext(*context));
            call!(llvm, LLVMPositionBuilderBefore(builder, raw));
            let raw = callee.build_call(builder, &[old.argument(0).raw, old.argument(1).raw]);
            call!(llvm, LLVMDisposeBuilder(builder));
            old.replace_call(Self { raw, ..self });
        }
    }
}
