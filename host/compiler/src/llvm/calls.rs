//! What a function calls, and giving functions and calls one more argument.

use std::ptr::null_mut;

use super::api::{Ref, call, string};
use super::builder::Builder;
use super::function::FUNCTION;
use super::{Module, Value};

/// Methods of a function.
impl<'c> Value<'c> {
    /// Its calls of functions that have a body, and its calls through pointers.
    pub fn real_calls(self) -> Vec<Self> {
        let llvm = self.context.llvm;
        let sites = self.instructions().filter(|&it| !call!(llvm, LLVMIsACallInst(it)).is_null());
        let is_real = |site: &Self| match site.direct_callee() {
            Some(callee) => callee.is_defined(),
            None => call!(llvm, LLVMIsAInlineAsm(site.called())).is_null(),
        };
        sites.map(|raw| self.with(raw)).filter(is_real).collect()
    }

    /// Whether anything but a direct call uses it.
    pub fn is_address_taken(self) -> bool {
        let is_passed = |site: &Self| site.arguments().contains(&self);
        let calls = self.calls();
        calls.len() < self.users().count() || calls.iter().any(is_passed)
    }

    pub fn last_parameter(self) -> Self {
        self.parameter(call!(self.context.llvm, LLVMCountParams(self.raw)) - 1)
    }

    /// Stack slots must stay in the first block, which inlining a call may split. So new code goes here.
    pub(super) fn first_after_slots(self) -> Self {
        let llvm = self.context.llvm;
        let is_slot = |&it: &Ref| !call!(llvm, LLVMIsAAllocaInst(it)).is_null();
        self.with(self.instructions().find(|it| !is_slot(it)).expect("a block has an end"))
    }

    /// Adds a call to the start of the function, and returns its result.
    pub fn begin_with_call(self, callee: Self, arguments: &[Self]) -> Self {
        Builder::before(self.first_after_slots()).call(callee, arguments)
    }

    /// A new stack slot for so many 64-bit words.
    pub fn new_slot(self, words: u64) -> Self {
        let (llvm, builder) = (self.context.llvm, Builder::before(self.first_after_slots()));
        let word = call!(llvm, LLVMIntTypeInContext(self.context.raw, 64));
        let ty = call!(llvm, LLVMArrayType2(word, words));
        self.with(call!(llvm, LLVMBuildAlloca(builder.raw, ty, c"".as_ptr())))
    }

    /// Replaces an internal function by one with a further parameter, which has the type of `like`. Each
    /// call of it must then be [given an argument](Self::add_argument). It is no longer inlined by force.
    pub fn add_parameter(self, module: &Module<'c>, like: Self) -> Self {
        let (llvm, old, name) = (self.context.llvm, self.raw, self.name());
        let ty = like.appended_to(call!(llvm, LLVMGlobalGetValueType(old)));
        let new = call!(llvm, LLVMAddFunction(module.raw, c"".as_ptr(), ty));
        let convention = call!(llvm, LLVMGetFunctionCallConv(old));
        call!(llvm, LLVMSetFunctionCallConv(new, convention));
        let subprogram = call!(llvm, LLVMGetSubprogram(old));
        call!(llvm, LLVMSetSubprogram(new, subprogram));
        let count = call!(llvm, LLVMCountParams(old));
        for index in (0..=count).chain([FUNCTION]) {
            for attribute in self.attributes(index) {
                call!(llvm, LLVMAddAttributeAtIndex(new, index, attribute));
            }
        }
        for kind in ["memory", "alwaysinline"].map(|it| self.kind(it)) {
            call!(llvm, LLVMRemoveEnumAttributeAtIndex(new, FUNCTION, kind));
        }
        for block in Vec::from_iter(self.basic_blocks()) {
            call!(llvm, LLVMRemoveBasicBlockFromParent(block));
            call!(llvm, LLVMAppendExistingBasicBlock(new, block));
        }
        let function = self.with(new);
        for index in 0..count {
            let [from, to] = [self, function].map(|it| it.parameter(index).raw);
            call!(llvm, LLVMReplaceAllUsesWith(from, to));
        }
        call!(llvm, LLVMReplaceAllUsesWith(old, new));
        call!(llvm, LLVMDeleteFunction(old));
        function.rename(&name);
        function.hide();
        function
    }

    fn attributes(self, index: u32) -> Vec<Ref> {
        let llvm = self.context.llvm;
        let len = call!(llvm, LLVMGetAttributeCountAtIndex(self.raw, index));
        let mut attributes = vec![null_mut(); len as usize];
        call!(llvm, LLVMGetAttributesAtIndex(self.raw, index, attributes.as_mut_ptr()));
        attributes
    }

    /// The names of its attributes that are text.
    pub fn attribute_names(self) -> Vec<String> {
        let llvm = self.context.llvm;
        let name = |attribute| {
            let mut len = 0;
            let start = call!(llvm, LLVMGetStringAttributeKind(attribute, &mut len));
            string(start, len)
        };
        let all = self.attributes(FUNCTION).into_iter();
        all.filter(|&it| call!(llvm, LLVMIsStringAttribute(it)) != 0).map(name).collect()
    }
}

/// Methods of a call.
impl Value<'_> {
    pub(super) fn called(self) -> Ref {
        call!(self.context.llvm, LLVMGetCalledValue(self.raw))
    }

    fn arguments(self) -> Vec<Self> {
        let count = call!(self.context.llvm, LLVMGetNumArgOperands(self.raw));
        (0..count).map(|index| self.argument(index)).collect()
    }

    /// Nothing, for a call through a pointer.
    pub fn direct_callee(self) -> Option<Self> {
        let function = call!(self.context.llvm, LLVMIsAFunction(self.called()));
        (!function.is_null()).then(|| self.with(function))
    }

    /// The [`signature`](Self::signature) that its callee must have.
    pub fn called_signature(self) -> String {
        let llvm = self.context.llvm;
        let ty = call!(llvm, LLVMGetCalledFunctionType(self.raw));
        llvm.take(call!(llvm, LLVMPrintTypeToString(ty)))
    }

    /// Replaces the call by one that also passes `argument`.
    pub fn add_argument(self, argument: Self) {
        let (llvm, old, callee) = (self.context.llvm, self.raw, self.called());
        let ty = argument.appended_to(call!(llvm, LLVMGetCalledFunctionType(old)));
        let all = Vec::from_iter(self.arguments().iter().chain([&argument]).map(|it| it.raw));
        let (builder, count) = (Builder::before(self), all.len() as u32);
        let new =
            call!(llvm, LLVMBuildCall2(builder.raw, ty, callee, all.as_ptr(), count, c"".as_ptr()));
        let convention = call!(llvm, LLVMGetInstructionCallConv(old));
        call!(llvm, LLVMSetInstructionCallConv(new, convention));
        // A tail call promises not to use its caller's slots.
        if call!(llvm, LLVMIsAAllocaInst(argument.raw)).is_null() {
            let is_tail = call!(llvm, LLVMIsTailCall(old));
            call!(llvm, LLVMSetTailCall(new, is_tail));
        }
        for index in (0..count).chain([FUNCTION]) {
            let len = call!(llvm, LLVMGetCallSiteAttributeCount(old, index));
            let mut attributes = vec![null_mut(); len as usize];
            call!(llvm, LLVMGetCallSiteAttributes(old, index, attributes.as_mut_ptr()));
            for attribute in attributes {
                call!(llvm, LLVMAddCallSiteAttribute(new, index, attribute));
            }
        }
        for kind in ["memory", "alwaysinline"].map(|it| self.kind(it)) {
            call!(llvm, LLVMRemoveCallSiteEnumAttribute(new, FUNCTION, kind));
        }
        self.replace_call(self.with(new));
    }
}

/// Methods of any value.
impl Value<'_> {
    /// The null of its type.
    pub fn null_like(self) -> Self {
        self.with(call!(self.context.llvm, LLVMConstNull(self.ty())))
    }

    /// A function's type, with a last parameter of this value's.
    fn appended_to(self, signature: Ref) -> Ref {
        let llvm = self.context.llvm;
        let count = call!(llvm, LLVMCountParamTypes(signature));
        let mut types = vec![self.ty(); count as usize + 1];
        call!(llvm, LLVMGetParamTypes(signature, types.as_mut_ptr()));
        let output = call!(llvm, LLVMGetReturnType(signature));
        call!(llvm, LLVMFunctionType(output, types.as_ptr(), count + 1, 0))
    }
}
