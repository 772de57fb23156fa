//! Keeping LLVM 22 from losing a value where branches meet.
//!
//! When it orders an `if` and its `else` for a wave, it moves a value that costs nothing, and that the
//! `else` hands to a phi, up above both. It takes there to be one way into the `else`, and on any other
//! the value is lost. It does so only where the `else` leads straight to the phi.

use super::api::{Ref, call};
use super::builder::Builder;
use super::{ANCHOR, Module, Value};

/// Methods of a function.
impl Value<'_> {
    /// The branches that lead to `block`, once for each edge.
    fn ways_in(self, block: Ref) -> Vec<Ref> {
        self.with(block).users().map(|branch| branch.raw).collect()
    }

    /// Whether `phi` takes from `block` a value that may cost no instruction. The code generator splits
    /// vectors into such values.
    fn may_be_free(self, phi: Ref, block: Ref) -> bool {
        let llvm = self.context.llvm;
        let is_from = |&at: &u32| call!(llvm, LLVMGetIncomingBlock(phi, at)) == block;
        let at = (0..).find(is_from).expect("a phi has each way in");
        let value = call!(llvm, LLVMGetOperand(phi, at));
        let is_costly = [
            call!(llvm, LLVMIsABinaryOperator(value)),
            call!(llvm, LLVMIsACmpInst(value)),
            call!(llvm, LLVMIsALoadInst(value)),
            call!(llvm, LLVMIsAPHINode(value)),
            call!(llvm, LLVMIsASelectInst(value)),
        ];
        let ty = call!(llvm, LLVMTypeOf(phi));
        let ty = llvm.take(call!(llvm, LLVMPrintTypeToString(ty)));
        let is_instruction = !call!(llvm, LLVMIsAInstruction(value)).is_null();
        ty.starts_with('<') || is_instruction && is_costly.iter().all(|it| it.is_null())
    }

    /// Wherever a block hands a free value to a phi, and is not simply one of two arms, puts a block
    /// between them that no pass removes. It is not empty, and has its address taken.
    ///
    /// Must run after the last optimisation.
    pub fn separate_from_phis(self, module: &Module) {
        let llvm = self.context.llvm;
        for block in Vec::from_iter(self.basic_blocks()) {
            let end = call!(llvm, LLVMGetLastInstruction(block));
            if call!(llvm, LLVMGetNumSuccessors(end)) != 1 {
                continue;
            }
            let (next, ways_in) = (call!(llvm, LLVMGetSuccessor(end, 0)), self.ways_in(block));
            let is_phi = |&at: &Ref| !call!(llvm, LLVMIsAPHINode(at)).is_null();
            let mut phis = self.instructions_in(next).take_while(is_phi);
            let is_simple = ways_in.len() <= 1 && self.ways_in(next).len() <= 2;
            if is_simple || !phis.any(|phi| self.may_be_free(phi, block)) {
                continue;
            }
            let between = self.append_block();
            // That is the only way to rename a block in phis. It also takes the ways in, which go back.
            call!(llvm, LLVMReplaceAllUsesWith(block, between));
            for branch in ways_in {
                let leads = |&at: &u32| call!(llvm, LLVMGetSuccessor(branch, at)) == between;
                let at = (0..).find(leads).expect("each edge was moved");
                call!(llvm, LLVMSetSuccessor(branch, at, block));
            }
            call!(llvm, LLVMSetSuccessor(end, 0, between));
            call!(llvm, LLVMMoveBasicBlockAfter(between, block));
            let builder = Builder::at_end(self.context, between);
            builder.call(module.intrinsic(ANCHOR), &[]);
            builder.jump(next);
            call!(llvm, LLVMBlockAddress(self.raw, between));
        }
    }
}
