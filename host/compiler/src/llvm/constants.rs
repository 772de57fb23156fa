//! The symbols within constants: finding them, and putting run-time values in their place.

use std::collections::HashSet;

use super::api::{Ref, call};
use super::builder::Builder;
use super::{Opcode, Value};

/// Ranges of `LLVMOpcode`.
const ARITHMETIC: std::ops::RangeInclusive<u32> = 8..=25;
const CASTS: std::ops::RangeInclusive<u32> = 30..=41;

impl<'c> Value<'c> {
    fn is_symbol(self) -> bool {
        !call!(self.context.llvm, LLVMIsAGlobalValue(self.raw)).is_null()
    }

    /// The address space of a symbol, if it is a variable that may be written.
    pub fn writable_space(self) -> Option<u32> {
        let llvm = self.context.llvm;
        let is_variable = !call!(llvm, LLVMIsAGlobalVariable(self.raw)).is_null();
        let ty = self.ty();
        (is_variable && call!(llvm, LLVMIsGlobalConstant(self.raw)) == 0)
            .then(|| call!(llvm, LLVMGetPointerAddressSpace(ty)))
    }

    /// The symbols that a function's body, or a variable's initial value, names.
    pub fn named_symbols(self) -> Vec<Self> {
        let mut left: Vec<_> = match call!(self.context.llvm, LLVMIsAFunction(self.raw)).is_null() {
            true => self.operands().collect(),
            false => self.instructions().flat_map(|it| self.with(it).operands()).collect(),
        };
        let (mut seen, mut symbols) = (HashSet::new(), Vec::new());
        while let Some(value) = left.pop() {
            match value.is_constant() && seen.insert(value) {
                true if value.is_symbol() => symbols.push(value),
                true => left.extend(value.operands()),
                false => {}
            }
        }
        symbols
    }

    /// Has a function use the result of a new first call wherever it names `symbol`.
    pub fn replace_symbol(self, symbol: Self, callee: Self, arguments: &[Self]) {
        let instructions = Vec::from_iter(self.instructions().map(|it| self.with(it)));
        let builder = Builder::before(self.first_after_slots());
        let value = builder.call(callee, arguments);
        for instruction in instructions {
            for (index, operand) in (0..).zip(instruction.operands()) {
                if let Some(new) = operand.rebuilt(&builder, symbol, value) {
                    call!(self.context.llvm, LLVMSetOperand(instruction.raw, index, new));
                }
            }
        }
    }

    /// If it is a constant that names `symbol`, instructions that compute the same from `value`.
    fn rebuilt(self, builder: &Builder<'c>, symbol: Self, value: Self) -> Option<Ref> {
        if !self.is_constant() || self.is_symbol() {
            return (self == symbol).then_some(value.raw);
        }
        let new = Vec::from_iter(self.operands().map(|it| it.rebuilt(builder, symbol, value)));
        new.iter().find(|part| part.is_some())?;
        let parts = self.operands().zip(&new).map(|(old, new)| new.unwrap_or(old.raw));
        let (parts, llvm) = (Vec::from_iter(parts), self.context.llvm);
        let (at, name, ty) = (builder.raw, c"".as_ptr(), self.ty());
        if call!(llvm, LLVMIsAConstantExpr(self.raw)).is_null() {
            let is_vector = !call!(llvm, LLVMIsAConstantVector(self.raw)).is_null();
            let word = call!(llvm, LLVMIntTypeInContext(self.context.raw, 32));
            let insert = |whole, (index, part): (u32, Ref)| match is_vector {
                true => {
                    let index = call!(llvm, LLVMConstInt(word, index.into(), 0));
                    call!(llvm, LLVMBuildInsertElement(at, whole, part, index, name))
                }
                false => call!(llvm, LLVMBuildInsertValue(at, whole, part, index, name)),
            };
            return Some((0..).zip(parts).fold(call!(llvm, LLVMGetUndef(ty)), insert));
        }
        Some(match call!(llvm, LLVMGetConstOpcode(self.raw)) {
            it if Opcode::from(it) == Opcode::GetElementPtr => {
                let item = call!(llvm, LLVMGetGEPSourceElementType(self.raw));
                let (indices, count) = (parts[1..].as_ptr(), parts.len() as u32 - 1);
                call!(llvm, LLVMBuildGEP2(at, item, parts[0], indices, count, name))
            }
            cast if CASTS.contains(&cast) || Opcode::from(cast) == Opcode::AddrSpaceCast => {
                call!(llvm, LLVMBuildCast(at, cast, parts[0], ty, name))
            }
            operation if ARITHMETIC.contains(&operation) => {
                call!(llvm, LLVMBuildBinOp(at, operation, parts[0], parts[1], name))
            }
            // It stays a constant, which means the same.
            _ => return None,
        })
    }
}
