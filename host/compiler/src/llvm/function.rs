//! The methods of a [`Value`] that is a function.

use std::collections::HashSet;

use super::api::{Ref, call, chain};
use super::{Context, Value};

/// The index of a function's own attributes, as against its parameters'.
const FUNCTION: u32 = u32::MAX;

impl Value<'_> {
    pub(super) fn kind(self, name: &str) -> u32 {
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

    /// As IR writes it: `i32 (ptr, i64)`.
    pub fn signature(self) -> String {
        let llvm = self.context.llvm;
        let ty = call!(llvm, LLVMGlobalGetValueType(self.raw));
        llvm.take(call!(llvm, LLVMPrintTypeToString(ty)))
    }

    pub(super) fn instructions(self) -> impl Iterator<Item = Ref> {
        let llvm = self.context.llvm;
        let first = call!(llvm, LLVMGetFirstBasicBlock(self.raw));
        chain(first, |at| call!(llvm, LLVMGetNextBasicBlock(at))).flat_map(|block| {
            let first = call!(llvm, LLVMGetFirstInstruction(block));
            chain(first, |at| call!(llvm, LLVMGetNextInstruction(at)))
        })
    }

    /// Puts each block after those that lead to it, loops aside. Where the end of a divergent branch
    /// comes before its start, LLVM spends more instructions on the mask of lanes.
    pub fn sort_blocks(self) {
        let llvm = self.context.llvm;
        let entry = call!(llvm, LLVMGetFirstBasicBlock(self.raw));
        let (mut path, mut seen) = (vec![(entry, 0)], HashSet::from([entry]));
        while let Some((block, taken)) = path.pop().filter(|_| !entry.is_null()) {
            let end = call!(llvm, LLVMGetLastInstruction(block));
            let Some(left) = call!(llvm, LLVMGetNumSuccessors(end)).checked_sub(taken + 1) else {
                if block != entry {
                    call!(llvm, LLVMMoveBasicBlockAfter(block, entry));
                }
                continue;
            };
            let next = call!(llvm, LLVMGetSuccessor(end, left));
            path.push((block, taken + 1));
            path.extend(seen.insert(next).then_some((next, 0)));
        }
    }

    /// Makes the function's volatile loads ordinary.
    pub fn relax_loads(self) {
        let llvm = self.context.llvm;
        for load in self.instructions().filter(|&it| !call!(llvm, LLVMIsALoadInst(it)).is_null()) {
            call!(llvm, LLVMSetVolatile(load, 0));
        }
    }

    /// Whether it calls a function that has a body, or calls through a pointer.
    pub fn makes_calls(self) -> bool {
        let llvm = self.context.llvm;
        let sites = self.instructions().filter(|&it| !call!(llvm, LLVMIsACallInst(it)).is_null());
        sites.map(|site| call!(llvm, LLVMGetCalledValue(site))).any(|callee| {
            match call!(llvm, LLVMIsAFunction(callee)).is_null() {
                true => call!(llvm, LLVMIsAInlineAsm(callee)).is_null(),
                false => self.with(callee).is_defined(),
            }
        })
    }

    /// Adds a call to the start of the function.
    pub fn begin_with_call(self, callee: Self, arguments: &[Self]) {
        let llvm = self.context.llvm;
        // Stack slots must stay in the first block, which inlining the call may split.
        let is_slot = |&it: &Ref| !call!(llvm, LLVMIsAAllocaInst(it)).is_null();
        let first = self.instructions().find(|it| !is_slot(it)).expect("a block has an end");
        callee.call_before(first, arguments);
    }

    pub(super) fn call_before(self, instruction: Ref, arguments: &[Self]) {
        let Context { llvm, raw: context, .. } = self.context;
        let builder = call!(llvm, LLVMCreateBuilderInContext(*context));
        call!(llvm, LLVMPositionBuilderBefore(builder, instruction));
        self.build_call(builder, &arguments.iter().map(|value| value.raw).collect::<Vec<_>>());
        call!(llvm, LLVMDisposeBuilder(builder));
    }

    pub(super) fn build_call(self, builder: Ref, arguments: &[Ref]) -> Ref {
        let (llvm, count, unnamed) = (self.context.llvm, arguments.len() as u32, c"".as_ptr());
        let ty = call!(llvm, LLVMGlobalGetValueType(self.raw));
        call!(llvm, LLVMBuildCall2(builder, ty, self.raw, arguments.as_ptr(), count, unnamed))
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
        callee.build_call(builder, &arguments);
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
