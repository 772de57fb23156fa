//! Replacing instructions by calls.

use super::Value;
use super::api::call;
use super::builder::Builder;

impl Value<'_> {
    /// In a function, replaces each instruction that is `wanted` by a call of the one of `callees`
    /// that has its signature, if there is one.
    pub fn replace_by_calls(self, wanted: impl Fn(Self) -> bool, callees: &[Self]) {
        let llvm = self.context.llvm;
        let all = self.instructions().map(|raw| self.with(raw));
        for old in all.filter(|&it| wanted(it)).collect::<Vec<_>>() {
            let fits = |callee: &&Self| {
                let signature = call!(llvm, LLVMGlobalGetValueType(callee.raw));
                call!(llvm, LLVMGetReturnType(signature)) == old.ty()
                    && callee.parameter(0).ty() == old.argument(0).ty()
            };
            let Some(callee) = callees.iter().find(fits) else { continue };
            let operands = Vec::from_iter(old.operands());
            old.replace_call(Builder::before(old).call(*callee, &operands));
        }
    }
}
