//! Functions, variables, constants and instructions.

use std::collections::HashSet;

use super::Context;
use super::api::{Ref, call, chain};

const LINKAGE_EXTERNAL: u32 = 0;
const LINKAGE_INTERNAL: u32 = 8;
const VISIBILITY_DEFAULT: u32 = 0;
const VISIBILITY_PROTECTED: u32 = 2;
/// The index of a function's own attributes, as against its parameters'.
const FUNCTION: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Value<'c> {
    pub(super) context: &'c Context,
    pub(super) raw: Ref,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

/// Methods of any value.
impl Value<'_> {
    fn with(self, raw: Ref) -> Self {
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
        !call!(self.context.llvm, LLVMGetFirstUse(self.raw)).is_null()
    }

    pub fn hide(self) {
        call!(self.context.llvm, LLVMSetVisibility(self.raw, VISIBILITY_DEFAULT));
        call!(self.context.llvm, LLVMSetLinkage(self.raw, LINKAGE_INTERNAL));
    }

    pub fn export(self) {
        call!(self.context.llvm, LLVMSetLinkage(self.raw, LINKAGE_EXTERNAL));
        call!(self.context.llvm, LLVMSetVisibility(self.raw, VISIBILITY_PROTECTED));
    }

    /// Tells LLVM that the host may change the variable before a kernel starts.
    pub fn share_with_host(self) {
        let llvm = self.context.llvm;
        call!(llvm, LLVMSetExternallyInitialized(self.raw, 1));
        call!(llvm, LLVMSetGlobalConstant(self.raw, 0));
        call!(llvm, LLVMSetUnnamedAddress(self.raw, 0));
    }

    /// Erases an unused variable.
    pub fn erase_variable(self) {
        call!(self.context.llvm, LLVMDeleteGlobal(self.raw));
    }
}

/// Methods of a function.
impl Value<'_> {
    fn kind(self, name: &str) -> u32 {
        call!(self.context.llvm, LLVMGetEnumAttributeKindForName(name.as_ptr(), name.len()))
    }

    pub fn add_flag(self, name: &str) {
        let (Context { llvm, raw, .. }, kind) = (self.context, self.kind(name));
        let attribute = call!(llvm, LLVMCreateEnumAttribute(*raw, kind, 0));
        call!(llvm, LLVMAddAttributeAtIndex(self.raw, FUNCTION, attribute));
    }

    /// Removes a flag from the function and from the calls to it.
    pub fn remove_flag(self, name: &str) {
        let (llvm, kind) = (self.context.llvm, self.kind(name));
        call!(llvm, LLVMRemoveEnumAttributeAtIndex(self.raw, FUNCTION, kind));
        for site in self.calls() {
            call!(llvm, LLVMRemoveCallSiteEnumAttribute(site.raw, FUNCTION, kind));
        }
    }

    pub fn set_attribute(self, key: &str, value: &str) {
        let Context { llvm, raw, .. } = self.context;
        let (key_len, value_len) = (key.len() as u32, value.len() as u32);
        let attribute = call!(
            llvm,
            LLVMCreateStringAttribute(*raw, key.as_ptr(), key_len, value.as_ptr(), value_len)
        );
        call!(llvm, LLVMAddAttributeAtIndex(self.raw, FUNCTION, attribute));
    }

    pub fn remove_attribute(self, key: &str) {
        let len = key.len() as u32;
        call!(
            self.context.llvm,
            LLVMRemoveStringAttributeAtIndex(self.raw, FUNCTION, key.as_ptr(), len)
        );
    }

    pub fn set_calling_convention(self, convention: u32) {
        call!(self.context.llvm, LLVMSetFunctionCallConv(self.raw, convention));
    }

    /// As IR writes it: `i32 (ptr, i64)`.
    pub fn signature(self) -> String {
        let llvm = self.context.llvm;
        let ty = call!(llvm, LLVMGlobalGetValueType(self.raw));
        llvm.take(call!(llvm, LLVMPrintTypeToString(ty)))
    }

    /// Makes the function's volatile loads ordinary.
    pub fn relax_loads(self) {
        let llvm = self.context.llvm;
        let first = call!(llvm, LLVMGetFirstBasicBlock(self.raw));
        for block in chain(first, |at| call!(llvm, LLVMGetNextBasicBlock(at))) {
            let first = call!(llvm, LLVMGetFirstInstruction(block));
            for instruction in chain(first, |at| call!(llvm, LLVMGetNextInstruction(at))) {
                if !call!(llvm, LLVMIsALoadInst(instruction)).is_null() {
                    call!(llvm, LLVMSetVolatile(instruction, 0));
                }
            }
        }
    }

    pub fn parameter(self, index: u32) -> Self {
        self.with(call!(self.context.llvm, LLVMGetParam(self.raw, index)))
    }

    /// The direct calls to the function.
    pub fn calls(self) -> Vec<Self> {
        let llvm = self.context.llvm;
        let (mut calls, mut usage) = (Vec::new(), call!(llvm, LLVMGetFirstUse(self.raw)));
        while !usage.is_null() {
            let user = call!(llvm, LLVMGetUser(usage));
            let site = call!(llvm, LLVMIsACallInst(user));
            if !site.is_null() && call!(llvm, LLVMGetCalledValue(site)) == self.raw {
                calls.push(self.with(site));
            }
            usage = call!(llvm, LLVMGetNextUse(usage));
        }
        calls
    }

    /// The functions from which direct calls lead to this one.
    pub fn reached_from(self) -> Vec<Self> {
        let (mut reaching, mut seen) = (vec![self], HashSet::from([self.raw]));
        let mut next = 0;
        while let Some(&callee) = reaching.get(next) {
            next += 1;
            let callers = callee.calls().into_iter().map(Self::caller);
            reaching.extend(callers.filter(|caller| seen.insert(caller.raw)));
        }
        reaching.split_off(1)
    }

    /// Replaces `calls`, which are in this function and never return, by jumps to one call of
    /// `callee`. Its arguments are the first `shared` of the call that jumped, and then `more`.
    pub fn merge_final_calls(self, calls: &[Self], shared: u32, callee: Self, more: &[Self]) {
        let (Context { llvm, raw: context, .. }, unnamed) = (self.context, c"".as_ptr());
        let merged = call!(llvm, LLVMAppendBasicBlockInContext(*context, self.raw, unnamed));
        let builder = call!(llvm, LLVMCreateBuilderInContext(*context));
        call!(llvm, LLVMPositionBuilderAtEnd(builder, merged));
        let mut arguments = Vec::new();
        for index in 0..shared {
            let first = calls[0].argument(index).raw;
            let ty = call!(llvm, LLVMTypeOf(first));
            let phi = call!(llvm, LLVMBuildPhi(builder, ty, unnamed));
            for site in calls {
                let (value, block) = (site.argument(index).raw, site.block());
                call!(llvm, LLVMAddIncoming(phi, &value, &block, 1));
            }
            arguments.push(phi);
        }
        arguments.extend(more.iter().map(|value| value.raw));
        let (ty, count) = (call!(llvm, LLVMGlobalGetValueType(callee.raw)), arguments.len() as u32);
        call!(llvm, LLVMBuildCall2(builder, ty, callee.raw, arguments.as_ptr(), count, unnamed));
        call!(llvm, LLVMBuildUnreachable(builder));
        for site in calls {
            let block = site.block();
            let unreachable = call!(llvm, LLVMGetLastInstruction(block));
            call!(llvm, LLVMInstructionEraseFromParent(unreachable));
            call!(llvm, LLVMInstructionEraseFromParent(site.raw));
            call!(llvm, LLVMPositionBuilderAtEnd(builder, block));
            call!(llvm, LLVMBuildBr(builder, merged));
        }
        call!(llvm, LLVMDisposeBuilder(builder));
    }
}

/// Methods of a call.
impl Value<'_> {
    fn block(self) -> Ref {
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

    /// Erases the call, and uses `result` for what it returned.
    pub fn replace_call(self, result: Self) {
        call!(self.context.llvm, LLVMReplaceAllUsesWith(self.raw, result.raw));
        call!(self.context.llvm, LLVMInstructionEraseFromParent(self.raw));
    }
}
