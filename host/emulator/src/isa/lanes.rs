//! The meaning of a vector instruction, as a function of one lane.
//!
//! The types of the function's parameters say how its operands are read, so that the tables in
//! `isa` can write an instruction as a plain closure.

use std::sync::Arc;

use crate::isa::rows::{map, one_by_one};
use crate::state::lockstep::Lockstep;
use crate::state::registers::Flattened;

/// Compiles a function once for each level of vector instructions, and chooses at run time. Without optimisation no
/// loop becomes such instructions, and the copies would only lengthen the build.
macro_rules! vectorised {
    ($function:item) => {
        #[cfg_attr(
            optimised,
            multiversion::multiversion(targets(
                "x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl+fma+bmi2",
                "x86_64+avx2+fma+bmi2"
            ))
        )]
        #[cfg_attr(not(optimised), multiversion::multiversion(targets()))]
        $function
    };
}
pub(crate) use vectorised;

/// What an operand is. Signs matter only in how a 32-bit literal widens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Nothing,
    B16,
    /// 16-bit floats, which a meaning takes and gives as `f32`. Further operations convert them.
    F16,
    Bf16,
    /// One that is not converted.
    F16Bits,
    Bf16Bits,
    /// Two 16-bit floats, as they are in the register.
    F16Pair,
    Bf16Pair,
    B32,
    F32,
    U64,
    I64,
    F64,
    /// A bit for each lane, in scalar registers.
    Mask,
    /// The lane's number in its wave. No operand encodes it.
    Lane,
}

impl Type {
    /// How many registers it fills, if it is a number.
    pub const fn words(self) -> usize {
        match self {
            Self::Nothing | Self::Mask | Self::Lane => 0,
            Self::U64 | Self::I64 | Self::F64 => 2,
            _ => 1,
        }
    }

    /// Whether it fills half a register.
    pub fn is_half(self) -> bool {
        matches!(self, Self::B16 | Self::F16 | Self::Bf16 | Self::F16Bits | Self::Bf16Bits)
    }
}

/// A lane's number in its wave.
#[derive(Clone, Copy)]
pub struct Lane(pub u32);

pub trait Operand: Copy + 'static {
    const TYPE: Type;
    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! operands {
    ($($ty:ty: $kind:ident, |$bits:pat_param| $from:expr, |$value:pat_param| $to:expr;)*) => {$(
        impl Operand for $ty {
            const TYPE: Type = Type::$kind;

            #[inline(always)]
            fn from_bits($bits: u64) -> Self {
                $from
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

operands! {
    (): Nothing, |_| (), |()| 0;
    bool: Mask, |bits| bits != 0, |value| value.into();
    Lane: Lane, |bits| Lane(bits as u32), |lane| lane.0.into();
    u16: B16, |bits| bits as u16, |value| value.into();
    i16: B16, |bits| bits as i16, |value| (value as u16).into();
    u32: B32, |bits| bits as u32, |value| value.into();
    i32: B32, |bits| bits as i32, |value| (value as u32).into();
    f32: F32, |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    u64: U64, |bits| bits, |value| value;
    i64: I64, |bits| bits as i64, |value| value as u64;
    f64: F64, |bits| f64::from_bits(bits), |value| value.to_bits();
}

/// A number, a bit of a mask, or both.
pub trait Output: Copy + 'static {
    const VALUE: Type;
    const MASK: bool;
    fn split(self) -> (u64, bool);
}

impl<T: Operand> Output for T {
    const VALUE: Type = if Self::MASK { Type::Nothing } else { T::TYPE };
    const MASK: bool = matches!(T::TYPE, Type::Mask);

    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.bits(), self.bits() != 0)
    }
}

impl<T: Operand> Output for (T, bool) {
    const VALUE: Type = T::TYPE;
    const MASK: bool = true;

    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.0.bits(), self.1)
    }
}

/// A source of an operation.
#[derive(Clone, Copy)]
pub enum Input {
    /// The row of its low word, in the first half.
    Row(u16),
    /// A number for every lane, a mask, or for [`Lane`] the first number in each half.
    Scalar(Flattened),
}

/// Where a wave finds an operation's operands.
#[derive(Clone, Copy)]
pub struct Places {
    pub sources: [Input; 4],
    pub value: u16,
    /// None if nothing reads it.
    pub mask: Option<u8>,
    pub exec: u8,
    /// How many rows a register has.
    pub halves: u8,
}

/// An operation, applied to each wave of a lockstep group.
pub type Step = Box<dyn Fn(&mut Lockstep) + Send + Sync>;

/// What a vector instruction computes.
pub struct Meaning {
    pub sources: [Type; 4],
    pub value: Type,
    pub mask: bool,
    pub bind: Box<dyn Fn(Places) -> Step>,
}

impl Meaning {
    /// The same, with each `f32` kept in 16 bits.
    pub fn halved(self) -> Self {
        let halve = |ty| if ty == Type::F32 { Type::F16 } else { ty };
        Self { sources: self.sources.map(halve), value: halve(self.value), ..self }
    }

    /// The same, with the first sources kept in registers as `types`.
    pub fn taking<const N: usize>(mut self, types: [Type; N]) -> Self {
        self.sources[..N].copy_from_slice(&types);
        self
    }

    /// This or one of `others`, which take the same operands. Each time that it runs, `choose` gives
    /// zero for this, or counts those from one.
    pub fn or_else<const N: usize>(
        self,
        others: [Self; N],
        choose: impl Fn(&mut Lockstep) -> usize + Copy + Send + Sync + 'static,
    ) -> Self {
        let binds: Vec<_> = [self.bind].into_iter().chain(others.map(|it| it.bind)).collect();
        let bind = move |places| -> Step {
            let steps: Vec<_> = binds.iter().map(|bind| bind(places)).collect();
            Box::new(move |group| steps[choose(group)](group))
        };
        Self { bind: Box::new(bind), ..self }
    }

    /// The same, with the result kept in a register as `value`.
    pub fn giving(self, value: Type) -> Self {
        Self { value, ..self }
    }
}

/// A closure over up to four operands.
pub trait Function<Parameters>: Copy + Send + Sync + 'static {
    type A: Operand;
    type B: Operand;
    type C: Operand;
    type D: Operand;
    type R: Output;
    fn call(&self, a: Self::A, b: Self::B, c: Self::C, d: Self::D) -> Self::R;
}

macro_rules! function {
    ($($name:ident: $ty:ident),*; $($absent:ident)*) => {
        impl<$($ty: Operand,)* R: Output, F> Function<($($ty,)*)> for F
        where
            F: Fn($($ty),*) -> R + Copy + Send + Sync + 'static,
        {
            $(type $ty = $ty;)*
            $(type $absent = ();)*
            type R = R;

            #[inline(always)]
            fn call(&self, $($name: $ty,)* $(_: Self::$absent),*) -> R {
                self($($name),*)
            }
        }
    };
}

function!(a: A; B C D);
function!(a: A, b: B; C D);
function!(a: A, b: B, c: C; D);
function!(a: A, b: B, c: C, d: D;);

fn typed<P, F: Function<P>>(bind: Box<dyn Fn(Places) -> Step>) -> Meaning {
    let sources = [F::A::TYPE, F::B::TYPE, F::C::TYPE, F::D::TYPE];
    Meaning { sources, value: F::R::VALUE, mask: F::R::MASK, bind }
}

/// The meaning of an instruction that applies `function` in every active lane.
pub fn lanes<P, F: Function<P>>(function: F) -> Meaning {
    typed::<P, F>(Box::new(move |places| {
        // Most carries are never read. The constants spare the compiler the forms that cannot occur.
        #[expect(
            clippy::collapsible_if,
            reason = "a constant alone keeps the body from being built"
        )]
        if const { F::R::MASK } {
            if const { F::R::VALUE.words() == 0 } || places.mask.is_some() {
                return Box::new(move |group| map::<P, F, true>(group, &places, function));
            }
        }
        Box::new(move |group| map::<P, F, false>(group, &places, function))
    }))
}

/// As [`lanes`], but a lane at a time, in a loop that all such instructions share. It is for those
/// that are rare or would not vectorise, and costs next to nothing to compile.
pub fn singly<P, F: Function<P, R: Operand>>(function: F) -> Meaning {
    let erased = move |[a, b, c]: [u64; 3]| {
        let (a, b, c) = (F::A::from_bits(a), F::B::from_bits(b), F::C::from_bits(c));
        function.call(a, b, c, F::D::from_bits(0)).bits()
    };
    let words = [F::A::TYPE, F::B::TYPE, F::C::TYPE, <F::R as Operand>::TYPE].map(Type::words);
    typed::<P, F>(one_by_one(Arc::new(erased), words))
}
