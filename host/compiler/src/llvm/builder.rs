//! Writing new instructions.

use super::api::{Ref, call};
use super::{Context, Value};

/// A place in a function, where each instruction that is built goes after the last.
pub(super) struct Builder<'c> {
    context: &'c Context,
    pub raw: Ref,
}

impl<'c> Builder<'c> {
    fn new(context: &'c Context) -> Self {
        Self { context, raw: call!(context.llvm, LLVMCreateBuilderInContext(context.raw)) }
    }

    pub fn before(instruction: Value<'c>) -> Self {
        let builder = Self::new(instruction.context);
        call!(builder.context.llvm, LLVMPositionBuilderBefore(builder.raw, instruction.raw));
        builder
    }

    pub fn at_end(context: &'c Context, block: Ref) -> Self {
        let builder = Self::new(context);
        call!(context.llvm, LLVMPositionBuilderAtEnd(builder.raw, block));
        builder
    }

    pub fn call(&self, callee: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let (llvm, count) = (self.context.llvm, arguments.len() as u32);
        let arguments = Vec::from_iter(arguments.iter().map(|value| value.raw));
        let ty = call!(llvm, LLVMGlobalGetValueType(callee.raw));
        callee.with(call!(
            llvm,
            LLVMBuildCall2(self.raw, ty, callee.raw, arguments.as_ptr(), count, c"".as_ptr())
        ))
    }

    pub fn jump(&self, block: Ref) {
        call!(self.context.llvm, LLVMBuildBr(self.raw, block));
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        call!(self.context.llvm, LLVMDisposeBuilder(self.raw));
    }
}
