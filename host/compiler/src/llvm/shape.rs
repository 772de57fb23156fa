//! Asking what any value is: its opcode, its type, and its numbers if it is a constant.

use super::Value;
use super::api::{Ref, call};

macro_rules! opcodes {
    ($($name:ident = $number:literal,)*) => {
        /// The values of `LLVMOpcode` that the link step looks for.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Opcode {
            $($name = $number,)*
            Other = 255,
        }

        impl From<u32> for Opcode {
            fn from(number: u32) -> Self {
                match number {
                    $($number => Self::$name,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

opcodes! {
    NoInstruction = 0,
    Ret = 1,
    Br = 2,
    Unreachable = 7,
    Add = 8,
    FAdd = 9,
    Sub = 10,
    FSub = 11,
    Mul = 12,
    UDiv = 14,
    SDiv = 15,
    URem = 17,
    SRem = 18,
    FRem = 19,
    Shl = 20,
    LShr = 21,
    AShr = 22,
    And = 23,
    Or = 24,
    Xor = 25,
    Alloca = 26,
    Load = 27,
    Store = 28,
    GetElementPtr = 29,
    Trunc = 30,
    ZExt = 31,
    SExt = 32,
    FPTrunc = 37,
    PtrToInt = 39,
    BitCast = 41,
    ICmp = 42,
    FCmp = 43,
    Phi = 44,
    Call = 45,
    Select = 46,
    ExtractElement = 50,
    InsertElement = 51,
    ShuffleVector = 52,
    ExtractValue = 53,
    Fence = 55,
    AtomicCmpXchg = 56,
    AtomicRmw = 57,
    AddrSpaceCast = 60,
    FNeg = 66,
    Freeze = 68,
}

/// The values of `LLVMRealPredicate` and `LLVMIntPredicate` that it looks for.
#[derive(Clone, Copy)]
pub enum Predicate {
    One = 6,
    Ueq = 9,
    Eq = 32,
    Ne = 33,
}

/// Values of `LLVMTypeKind`.
const HALF: u32 = 1;
const FLOAT: u32 = 2;
const DOUBLE: u32 = 3;
const INTEGER: u32 = 8;
const VECTOR: u32 = 13;
const BFLOAT: u32 = 18;

impl Value<'_> {
    pub fn opcode(self) -> Opcode {
        call!(self.context.llvm, LLVMGetInstructionOpcode(self.raw)).into()
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.is_any(&[opcode])
    }

    pub fn is_any(self, opcodes: &[Opcode]) -> bool {
        opcodes.contains(&self.opcode())
    }

    /// Whether it calls a function whose name begins with one of these.
    pub fn calls_any(self, starts: &[&str]) -> bool {
        self.is(Opcode::Call) && {
            let name = self.with(self.called()).name();
            starts.iter().any(|start| name.starts_with(start))
        }
    }

    /// Whether an `or` is known to have no bit set in both operands.
    pub fn is_disjoint(self) -> bool {
        call!(self.context.llvm, LLVMGetIsDisjoint(self.raw)) != 0
    }

    pub fn predicate(self) -> Option<Predicate> {
        let llvm = self.context.llvm;
        let own = match self.is(Opcode::ICmp) {
            true => call!(llvm, LLVMGetICmpPredicate(self.raw)),
            false if self.is(Opcode::FCmp) => call!(llvm, LLVMGetFCmpPredicate(self.raw)),
            false => return None,
        };
        let known = [Predicate::One, Predicate::Ueq, Predicate::Eq, Predicate::Ne];
        known.into_iter().find(|&predicate| predicate as u32 == own)
    }

    /// Those of an instruction or a constant.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        let count = call!(self.context.llvm, LLVMGetNumOperands(self.raw));
        (0..count as u32).map(move |at| self.argument(at))
    }

    pub(super) fn ty(self) -> Ref {
        call!(self.context.llvm, LLVMTypeOf(self.raw))
    }

    /// The length of a vector.
    pub fn lanes(self) -> Option<u32> {
        let (llvm, ty) = (self.context.llvm, self.ty());
        (call!(llvm, LLVMGetTypeKind(ty)) == VECTOR).then(|| call!(llvm, LLVMGetVectorSize(ty)))
    }

    /// The width of a number, or of those in a vector. It is zero for anything else.
    pub fn bits(self) -> u32 {
        let llvm = self.context.llvm;
        let ty = self.lanes().map_or(self.ty(), |_| call!(llvm, LLVMGetElementType(self.ty())));
        match call!(llvm, LLVMGetTypeKind(ty)) {
            HALF | BFLOAT => 16,
            FLOAT => 32,
            DOUBLE => 64,
            INTEGER => call!(llvm, LLVMGetIntTypeWidth(ty)),
            _ => 0,
        }
    }

    /// A constant, or the items of a constant vector.
    fn constants(self) -> Vec<Ref> {
        let item = |at| call!(self.context.llvm, LLVMGetAggregateElement(self.raw, at));
        match self.lanes() {
            _ if !self.is_constant() => Vec::new(),
            Some(lanes) => (0..lanes).map(item).collect(),
            None => vec![self.raw],
        }
    }

    /// The low 64 bits of each integer in a constant, with its sign extended.
    pub fn integers(self) -> Vec<i64> {
        let llvm = self.context.llvm;
        let is_integer = |&it: &Ref| !call!(llvm, LLVMIsAConstantInt(it)).is_null();
        let all = self.constants().into_iter().filter(is_integer);
        all.map(|it| call!(llvm, LLVMConstIntGetSExtValue(it))).collect()
    }

    /// Each float in a constant.
    pub fn floats(self) -> Vec<f64> {
        let llvm = self.context.llvm;
        let is_float = |&it: &Ref| !call!(llvm, LLVMIsAConstantFP(it)).is_null();
        let all = self.constants().into_iter().filter(is_float);
        all.map(|it| call!(llvm, LLVMConstRealGetDouble(it, &mut 0))).collect()
    }
}
