//! Writing branches, and the variables and tests that steer them.

use std::ops::Range;

use super::api::call;
use super::builder::Builder;
use super::function::FUNCTION;
use super::{Module, Value};

/// What [`Cursor::anchor`] calls. It becomes no instruction, but no pass removes it.
pub const ANCHOR: &str = "llvm.sideeffect";
const UNSIGNED_LESS: u32 = 36;
const NO_NAME: *const std::ffi::c_char = c"".as_ptr();

/// A place in a function, where each instruction that is written goes after the last.
pub struct Cursor<'m, 'c> {
    module: &'m Module<'c>,
    builder: Builder<'c>,
}

impl<'c> Module<'c> {
    pub fn before(&self, instruction: Value<'c>) -> Cursor<'_, 'c> {
        Cursor { module: self, builder: Builder::before(instruction) }
    }

    pub fn at_end(&self, block: Value<'c>) -> Cursor<'_, 'c> {
        Cursor { module: self, builder: Builder::at_end(self.context, block.raw) }
    }

    pub fn truth(&self) -> Value<'c> {
        let context = self.context;
        let ty = call!(context.llvm, LLVMIntTypeInContext(context.raw, 1));
        Value { context, raw: call!(context.llvm, LLVMConstInt(ty, 1, 0)) }
    }

    /// A new variable of `function`, with the type of `example`.
    pub fn local(&self, function: Value<'c>, example: Value<'c>) -> Value<'c> {
        let llvm = self.context.llvm;
        let first = call!(llvm, LLVMGetFirstInstruction(function.entry_block().raw));
        let (builder, ty) = (Builder::before(function.with(first)), example.ty());
        function.with(call!(llvm, LLVMBuildAlloca(builder.raw, ty, NO_NAME)))
    }
}

/// Calls a function of the C API that takes a builder first, and gives what it made.
macro_rules! build {
    ($cursor:expr, $name:ident($($argument:expr),*)) => {{
        let context = $cursor.module.context;
        Value { context, raw: call!(context.llvm, $name($cursor.builder.raw $(, $argument)*)) }
    }};
}

impl<'c> Cursor<'_, 'c> {
    pub fn call(&self, callee: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        self.builder.call(callee, arguments)
    }

    /// Calls an intrinsic that has one signature.
    pub fn intrinsic(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.call(self.module.intrinsic(name), arguments)
    }

    /// A call that becomes no instruction, and that no pass removes, merges with another or copies
    /// into the arms of a branch. So every path that passes it still meets there in the end.
    pub fn anchor(&self) {
        let (site, context) = (self.intrinsic(ANCHOR, &[]), self.module.context);
        let kind = site.kind("convergent");
        let attribute = call!(context.llvm, LLVMCreateEnumAttribute(context.raw, kind, 0));
        call!(context.llvm, LLVMAddCallSiteAttribute(site.raw, FUNCTION, attribute));
    }

    pub fn load(&self, local: Value<'c>) -> Value<'c> {
        let ty = call!(local.context.llvm, LLVMGetAllocatedType(local.raw));
        build!(self, LLVMBuildLoad2(ty, local.raw, NO_NAME))
    }

    pub fn store(&self, local: Value<'c>, value: Value<'c>) {
        build!(self, LLVMBuildStore(value.raw, local.raw));
    }

    /// Tells LLVM that what a variable holds is no longer needed.
    pub fn forget(&self, local: Value<'c>) {
        let llvm = local.context.llvm;
        let ty = call!(llvm, LLVMGetAllocatedType(local.raw));
        self.store(local, local.with(call!(llvm, LLVMGetPoison(ty))));
    }

    pub fn subtract(&self, word: Value<'c>, amount: usize) -> Value<'c> {
        let amount = self.module.word(amount as u32);
        build!(self, LLVMBuildSub(word.raw, amount.raw, NO_NAME))
    }

    pub fn is_within(&self, word: Value<'c>, range: Range<usize>) -> Value<'c> {
        let (offset, len) = (self.subtract(word, range.start), self.module.word(range.len() as _));
        build!(self, LLVMBuildICmp(UNSIGNED_LESS, offset.raw, len.raw, NO_NAME))
    }

    pub fn jump(self, block: Value<'c>) {
        self.builder.jump(block.raw);
    }

    pub fn branch(self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) {
        build!(self, LLVMBuildCondBr(condition.raw, yes.raw, no.raw));
    }

    /// Goes to the block whose number `word` is. The last block also takes any other number.
    pub fn switch(self, word: Value<'c>, cases: &[(usize, Value<'c>)]) {
        match cases {
            [] => _ = build!(self, LLVMBuildUnreachable()),
            [(_, only)] => self.jump(*only),
            [others @ .., (_, last)] => {
                let switch = build!(self, LLVMBuildSwitch(word.raw, last.raw, others.len() as _));
                for &(number, block) in others {
                    let number = self.module.word(number as u32);
                    call!(word.context.llvm, LLVMAddCase(switch.raw, number.raw, block.raw));
                }
            }
        }
    }

    /// Returns from a function that has no result.
    pub fn leave(self) {
        build!(self, LLVMBuildRetVoid());
    }
}
