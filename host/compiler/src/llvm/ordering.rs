//! Taking the release out of an atomic access or a fence.

use std::ptr::null_mut;

use super::api::call;
use super::memory::{ACQUIRE, OPCODE_COMPARE_EXCHANGE, OPCODE_FENCE, OPCODE_STORE, RELEASE};
use super::{Module, Value};

const MONOTONIC: u32 = 2;

impl<'c> Module<'c> {
    /// Puts a release fence and `s_waitcnt counts` before `instruction`, which must be one that
    /// releases, and leaves it the rest of its ordering. A fence with nothing left is erased.
    pub fn release_and_wait_before(&self, instruction: Value<'c>, counts: u64) {
        const WAIT: &str = "llvm.amdgcn.s.waitcnt";
        let (llvm, raw) = (self.context.llvm, instruction.raw);
        let id = call!(llvm, LLVMLookupIntrinsicID(WAIT.as_ptr(), WAIT.len()));
        let wait = call!(llvm, LLVMGetIntrinsicDeclaration(self.raw, id, null_mut(), 0));
        let counts = call!(llvm, LLVMConstInt(self.integer_type(32), counts, 0));
        let scope = call!(llvm, LLVMGetAtomicSyncScopeID(raw));
        let builder = call!(llvm, LLVMCreateBuilderInContext(self.context.raw));
        call!(llvm, LLVMPositionBuilderBefore(builder, raw));
        call!(llvm, LLVMBuildFenceSyncScope(builder, RELEASE, scope, c"".as_ptr()));
        instruction.with(wait).build_call(builder, &[counts]);
        call!(llvm, LLVMDisposeBuilder(builder));

        let rest =
            |ordering| if ordering == ACQUIRE || ordering > RELEASE { ACQUIRE } else { MONOTONIC };
        match call!(llvm, LLVMGetInstructionOpcode(raw)) {
            OPCODE_STORE => call!(llvm, LLVMSetOrdering(raw, MONOTONIC)),
            OPCODE_COMPARE_EXCHANGE => {
                let success = rest(call!(llvm, LLVMGetCmpXchgSuccessOrdering(raw)));
                let failure = rest(call!(llvm, LLVMGetCmpXchgFailureOrdering(raw)));
                call!(llvm, LLVMSetCmpXchgSuccessOrdering(raw, success));
                call!(llvm, LLVMSetCmpXchgFailureOrdering(raw, failure));
            }
            opcode => match rest(call!(llvm, LLVMGetOrdering(raw))) {
                MONOTONIC if opcode == OPCODE_FENCE => {
                    call!(llvm, LLVMInstructionEraseFromParent(raw))
                }
                ordering => call!(llvm, LLVMSetOrdering(raw, ordering)),
            },
        }
    }
}
