//! The methods of a [`Value`] that is a function.

use std::collections::HashSet;

use super::api::{Ref, call, chain, string};
use super::builder::Builder;
use super::{Context, Value};

/// The index of a function's own attributes, as against its parameters'.
pub(super) const FUNCTION: u32 = u32::MAX;

impl Value<'_> {
    pub(super) fn kind(self, name: &str) -> u32 {
        call!(self.context.llvm, LLVMGetEnumAttributeKindForName(name.as_ptr(), name.len()))
    }

    pub fn add_flag(self, name: &str) {
        let (Context { llvm, raw, .. }, kind) = (self.context, self.kind(name));
        let attribute = call!(llvm, LLVMCreateEnumAttribute(*raw, kind, 0));
        call!(llvm, LLVMAddAttributeAtIndex(self.raw, FUNCTION, attribute));
    }

    pub fn has_flag(self, name: &str) -> bool {
        let kind = self.kind(name);
        !call!(self.context.llvm, LLVMGetEnumAttributeAtIndex(self.raw, FUNCTION, kind)).is_null()
    }

    pub fn set_flag(self, name: &str, is_set: bool) {
        let kind = self.kind(name);
        call!(self.context.llvm, LLVMRemoveEnumAttributeAtIndex(self.raw, FUNCTION, kind));
        if is_set {
            self.add_flag(name);
        }
    }

    /// Has the function inlined everywhere, even where it or a call to it says `noinline`.
    pub fn force_inline(self) {
        let (llvm, kind) = (self.context.llvm, self.kind("noinline"));
        self.set_flag("noinline", false);
        for site in self.calls() {
            call!(llvm, LLVMRemoveCallSiteEnumAttribute(site.raw, FUNCTION, kind));
        }
        self.add_flag("alwaysinline");
    }

    /// Has each function that leads to this one inlined, so that its calls end up in kernels.
    pub fn inline_callers(self) {
        self.reached_from().into_iter().for_each(Self::force_inline);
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

    pub fn attribute(self, key: &str) -> Option<String> {
        let (llvm, key_len, mut len) = (self.context.llvm, key.len() as u32, 0);
        let found =
            call!(llvm, LLVMGetStringAttributeAtIndex(self.raw, FUNCTION, key.as_ptr(), key_len));
        let start = (!found.is_null())
            .then(|| call!(llvm, LLVMGetStringAttributeValue(found, &mut len)))?;
        Some(string(start, len))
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

    pub(super) fn basic_blocks(self) -> impl Iterator<Item = Ref> {
        let llvm = self.context.llvm;
        let first = call!(llvm, LLVMGetFirstBasicBlock(self.raw));
        chain(first, |at| call!(llvm, LLVMGetNextBasicBlock(at)))
    }

    pub(super) fn instructions_in(self, block: Ref) -> impl Iterator<Item = Ref> {
        let llvm = self.context.llvm;
        let first = call!(llvm, LLVMGetFirstInstruction(block));
        chain(first, |at| call!(llvm, LLVMGetNextInstruction(at)))
    }

    pub(super) fn instructions(self) -> impl Iterator<Item = Ref> {
        self.basic_blocks().flat_map(move |block| self.instructions_in(block))
    }

    /// The instructions of each basic block.
    pub fn blocks(self) -> Vec<Vec<Self>> {
        let block = |block| self.instructions_in(block).map(|raw| self.with(raw)).collect();
        self.basic_blocks().map(block).collect()
    }

    pub(super) fn append_block(self) -> Ref {
        let Context { llvm, raw, .. } = self.context;
        call!(llvm, LLVMAppendBasicBlockInContext(*raw, self.raw, c"".as_ptr()))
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

    pub fn parameter(self, index: u32) -> Self {
        self.with(call!(self.context.llvm, LLVMGetParam(self.raw, index)))
    }

    /// The direct calls to the function.
    pub fn calls(self) -> Vec<Self> {
        let llvm = self.context.llvm;
        let is_call = |user: &Self| {
            !call!(llvm, LLVMIsACallInst(user.raw)).is_null() && user.called() == self.raw
        };
        self.users().filter(is_call).collect()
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
        let (llvm, merged) = (self.context.llvm, self.append_block());
        let builder = Builder::at_end(self.context, merged);
        let phi = |index| {
            let first = calls[0].argument(index).raw;
            let ty = call!(llvm, LLVMTypeOf(first));
            let phi = call!(llvm, LLVMBuildPhi(builder.raw, ty, c"".as_ptr()));
            for site in calls {
                let (value, block) = (site.argument(index).raw, site.block());
                call!(llvm, LLVMAddIncoming(phi, &value, &block, 1));
            }
            self.with(phi)
        };
        builder.call(callee, &Vec::from_iter((0..shared).map(phi).chain(more.iter().copied())));
        call!(llvm, LLVMBuildUnreachable(builder.raw));
        for site in calls {
            let block = site.block();
            let unreachable = call!(llvm, LLVMGetLastInstruction(block));
            call!(llvm, LLVMInstructionEraseFromParent(unreachable));
            site.erase_call();
            Builder::at_end(self.context, block).jump(merged);
        }
    }
}
