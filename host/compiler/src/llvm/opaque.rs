//! Hiding what is known of a value from LLVM's code generators.

use super::api::{Ref, call};
use super::builder::Builder;
use super::{Module, Opcode, Value};

/// Outside a pixel shader it is a copy, but LLVM makes it one only after its last fold. Unlike empty
/// assembly, it leaves a uniform value uniform, and in a scalar register.
const COPY: &str = "llvm.amdgcn.softwqm";

impl<'c> Module<'c> {
    /// Makes an operand opaque to its instruction, which is no phi. It is a number, a pointer or a vector.
    pub fn hide_operand(&self, instruction: Value<'c>, at: u32) {
        let hidden = self.hidden(&Builder::before(instruction), instruction.argument(at));
        instruction.replace_operand(at, hidden);
    }

    /// Makes a quiet NaN of a signalling one in an operand, which is a float or a vector of them.
    pub fn quiet_operand(&self, instruction: Value<'c>, at: u32) {
        let (builder, operand) = (Builder::before(instruction), instruction.argument(at));
        let quiet = self.call_intrinsic(&builder, "llvm.canonicalize", &[operand]);
        instruction.replace_operand(at, quiet);
    }

    /// Keeps folds from looking into an operand that is a float or a vector of them, on either vendor.
    pub fn fence_operand(&self, instruction: Value<'c>, at: u32) {
        let (builder, operand) = (Builder::before(instruction), instruction.argument(at));
        let fenced = self.call_intrinsic(&builder, "llvm.arithmetic.fence", &[operand]);
        instruction.replace_operand(at, fenced);
    }

    /// Puts a mark, which takes no code, after a call that does not return.
    pub fn mark_end_after(&self, site: Value<'c>) {
        self.call_intrinsic(&Builder::before(site.following()), "llvm.amdgcn.unreachable", &[]);
    }

    fn hidden(&self, builder: &Builder<'c>, value: Value<'c>) -> Value<'c> {
        let (llvm, name) = (self.context.llvm, c"".as_ptr());
        if let Some(lanes) = value.lanes() {
            let poison = value.with(call!(llvm, LLVMGetPoison(value.ty())));
            return (0..lanes).map(|at| self.word(at).raw).fold(poison, |all, at| {
                let item = call!(llvm, LLVMBuildExtractElement(builder.raw, value.raw, at, name));
                let item = self.hidden(builder, value.with(item)).raw;
                all.with(call!(llvm, LLVMBuildInsertElement(builder.raw, all.raw, item, at, name)))
            });
        }
        let bits = value.bits();
        if bits == 0 {
            return self.call_intrinsic(builder, COPY, &[value]);
        }
        let integer = |bits| call!(llvm, LLVMIntTypeInContext(self.context.raw, bits));
        let words = bits.div_ceil(32).next_power_of_two();
        let plain = builder.cast(Opcode::BitCast, value, integer(bits));
        let wide = builder.cast(Opcode::ZExt, plain, integer(32 * words));
        let hidden = if words <= 2 {
            self.call_intrinsic(builder, COPY, &[wide])
        } else {
            // One copy has all the words, so that they are uniform only together.
            let parts = call!(llvm, LLVMVectorType(integer(32), words));
            let parts =
                self.call_intrinsic(builder, COPY, &[builder.cast(Opcode::BitCast, wide, parts)]);
            builder.cast(Opcode::BitCast, parts, wide.ty())
        };
        builder.cast(Opcode::BitCast, builder.cast(Opcode::Trunc, hidden, plain.ty()), value.ty())
    }

    /// Calls one that is overloaded on the type of each argument.
    fn call_intrinsic(
        &self,
        builder: &Builder<'c>,
        name: &str,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let (llvm, mut types) =
            (self.context.llvm, Vec::from_iter(arguments.iter().map(|it| it.ty())));
        let id = call!(llvm, LLVMLookupIntrinsicID(name.as_ptr(), name.len()));
        let raw =
            call!(llvm, LLVMGetIntrinsicDeclaration(self.raw, id, types.as_mut_ptr(), types.len()));
        builder.call(Value { context: self.context, raw }, arguments)
    }
}

impl<'c> Builder<'c> {
    /// It builds nothing if the value has that type.
    fn cast(&self, how: Opcode, value: Value<'c>, ty: Ref) -> Value<'c> {
        let llvm = value.context.llvm;
        value.with(call!(llvm, LLVMBuildCast(self.raw, how as u32, value.raw, ty, c"".as_ptr())))
    }
}

/// Methods of an instruction.
impl Value<'_> {
    /// Gives it a copy of its own of an operand, which is an instruction, and returns the copy.
    pub fn copy_operand(self, at: u32) -> Self {
        let llvm = self.context.llvm;
        let copy = call!(llvm, LLVMInstructionClone(self.argument(at).raw));
        call!(llvm, LLVMInsertIntoBuilder(Builder::before(self).raw, copy));
        call!(llvm, LLVMSetOperand(self.raw, at, copy));
        self.with(copy)
    }

    /// Takes `nsw` off an addition, a product or a shift.
    pub fn allow_signed_overflow(self) {
        call!(self.context.llvm, LLVMSetNSW(self.raw, 0));
    }

    /// Replaces a division or a remainder by one in whole words.
    pub fn widen_division(self) {
        let (llvm, builder) = (self.context.llvm, Builder::before(self));
        let bits = self.bits().next_multiple_of(32);
        let item = call!(llvm, LLVMIntTypeInContext(self.context.raw, bits));
        let ty = self.lanes().map_or(item, |lanes| call!(llvm, LLVMVectorType(item, lanes)));
        let is_signed = self.is_any(&[Opcode::SDiv, Opcode::SRem]);
        let how = if is_signed { Opcode::SExt } else { Opcode::ZExt };
        let [left, right] = [0, 1].map(|at| builder.cast(how, self.argument(at), ty).raw);
        let wide = call!(
            llvm,
            LLVMBuildBinOp(builder.raw, self.opcode() as u32, left, right, c"".as_ptr())
        );
        self.replace_call(builder.cast(Opcode::Trunc, self.with(wide), self.ty()));
    }
}
