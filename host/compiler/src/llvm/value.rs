//! Symbols, constants and instructions.

use std::hash::{Hash, Hasher};

use super::Context;
use super::api::{Ref, call, chain};
use super::builder::Builder;

const LINKAGE_EXTERNAL: u32 = 0;
const LINKAGE_INTERNAL: u32 = 8;
const VISIBILITY_DEFAULT: u32 = 0;
const VISIBILITY_PROTECTED: u32 = 2;

#[derive(Clone, Copy)]
pub struct Value<'c> {
    pub(super) context: &'c Context,
    pub(super) raw: Ref,
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

/// Methods of any value.
impl Value<'_> {
    pub(super) fn with(self, raw: Ref) -> Self {
        Self { raw, ..self }
    }

    pub fn name(self) -> String {
        let mut len = 0;
        let start = call!(self.context.llvm, LLVMGetValueName2(self.raw, &mut len));
        // SAFETY: LLVM returned `len` bytes, and never a null pointer.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start, len) }).into_owned()
    }

    /// LLVM appends a number if the name is taken.
    pub fn rename(self, name: &str) {
        call!(self.context.llvm, LLVMSetValueName2(self.raw, name.as_ptr(), name.len()));
    }

    /// What uses it, once for each use.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let llvm = self.context.llvm;
        let uses =
            chain(call!(llvm, LLVMGetFirstUse(self.raw)), |at| call!(llvm, LLVMGetNextUse(at)));
        uses.map(move |usage| self.with(call!(llvm, LLVMGetUser(usage))))
    }

    pub fn is_constant(self) -> bool {
        call!(self.context.llvm, LLVMIsConstant(self.raw)) != 0
    }

    pub fn as_integer(self) -> Option<u64> {
        let llvm = self.context.llvm;
        let integer = call!(llvm, LLVMIsAConstantInt(self.raw));
        (!integer.is_null()).then(|| call!(llvm, LLVMConstIntGetZExtValue(integer)))
    }
}

/// Methods of a symbol.
impl Value<'_> {
    pub fn is_defined(self) -> bool {
        call!(self.context.llvm, LLVMIsDeclaration(self.raw)) == 0
    }

    pub fn is_used(self) -> bool {
        self.users().next().is_some()
    }

    pub fn hide(self) {
        call!(self.context.llvm, LLVMSetVisibility(self.raw, VISIBILITY_DEFAULT));
        call!(self.context.llvm, LLVMSetLinkage(self.raw, LINKAGE_INTERNAL));
    }

    pub fn export(self) {
        call!(self.context.llvm, LLVMSetLinkage(self.raw, LINKAGE_EXTERNAL));
        call!(self.context.llvm, LLVMSetVisibility(self.raw, VISIBILITY_PROTECTED));
    }

    /// Sets a variable's alignment.
    pub fn align(self, bytes: u32) {
        call!(self.context.llvm, LLVMSetAlignment(self.raw, bytes));
    }

    /// Tells LLVM that the host may change the variable before a kernel starts.
    pub fn share_with_host(self) {
        let llvm = self.context.llvm;
        call!(llvm, LLVMSetExternallyInitialized(self.raw, 1));
        call!(llvm, LLVMSetGlobalConstant(self.raw, 0));
        call!(llvm, LLVMSetUnnamedAddress(self.raw, 0));
    }

    /// The initial value of a variable that is a string of bytes.
    pub fn contents(self) -> Option<Vec<u8>> {
        let (llvm, mut len) = (self.context.llvm, 0);
        let value = call!(llvm, LLVMGetInitializer(self.raw));
        if value.is_null() || call!(llvm, LLVMIsAConstantDataArray(value)).is_null() {
            return None;
        }
        let start = call!(llvm, LLVMGetRawDataValues(value, &mut len));
        // SAFETY: LLVM returned `len` bytes, which live as long as the context.
        Some(unsafe { std::slice::from_raw_parts(start, len) }.to_vec())
    }

    /// Erases an unused variable.
    pub fn erase_variable(self) {
        call!(self.context.llvm, LLVMDeleteGlobal(self.raw));
    }
}

/// Methods of a call.
impl Value<'_> {
    pub(super) fn block(self) -> Ref {
        call!(self.context.llvm, LLVMGetInstructionParent(self.raw))
    }

    pub fn caller(self) -> Self {
        let block = self.block();
        self.with(call!(self.context.llvm, LLVMGetBasicBlockParent(block)))
    }

    pub fn argument(self, index: u32) -> Self {
        self.with(call!(self.context.llvm, LLVMGetOperand(self.raw, index)))
    }

    /// Calls `function`, which has the same signature, instead.
    pub fn redirect(self, function: Self) {
        let llvm = self.context.llvm;
        let callee = call!(llvm, LLVMGetNumArgOperands(self.raw));
        call!(llvm, LLVMSetOperand(self.raw, callee, function.raw));
    }

    /// Promises that its result, of 32 bits, is below `limit`.
    pub fn returns_less_than(self, limit: u32) {
        const RESULT: u32 = 0;
        let (Context { llvm, raw, .. }, kind) = (self.context, self.kind("range"));
        let range =
            call!(llvm, LLVMCreateConstantRangeAttribute(*raw, kind, 32, &0, &limit.into()));
        call!(llvm, LLVMAddCallSiteAttribute(self.raw, RESULT, range));
    }

    /// Puts a call of `function` in the place of this one, whose result is unused.
    pub fn call_instead(self, function: Self, arguments: &[Self]) {
        Builder::before(self).call(function, arguments);
        self.erase_call();
    }

    /// Erases the call, and uses `result` for what it returned.
    pub fn replace_call(self, result: Self) {
        call!(self.context.llvm, LLVMReplaceAllUsesWith(self.raw, result.raw));
        self.erase_call();
    }

    /// Erases a call whose result is unused.
    pub fn erase_call(self) {
        call!(self.context.llvm, LLVMInstructionEraseFromParent(self.raw));
    }
}
