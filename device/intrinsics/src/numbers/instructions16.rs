//! The instructions for 16-bit floats, on their bits.

pub mod convert {
    crate::ir::ir! {
        safe fn to_f16(x: f32) -> u16 {
            gpu: "%x = fptrunc float %0 to half\n%r = bitcast half %x to i16",
            host: half::f16::from_f32(x).to_bits()
        }
        safe fn from_f16(bits: u16) -> f32 {
            gpu: "%x = bitcast i16 %0 to half\n%r = fpext half %x to float",
            host: half::f16::from_bits(bits).to_f32()
        }
        safe fn to_bf16(x: f32) -> u16 {
            gpu: "%x = fptrunc float %0 to bfloat\n%r = bitcast bfloat %x to i16",
            host: half::bf16::from_f32(x).to_bits()
        }
    }

    #[inline(always)]
    pub fn from_bf16(bits: u16) -> f32 {
        f32::from_bits(u32::from(bits) << 16)
    }

    /// Rounds to the neighbouring `f32` whose last bit is set, unless `x` is an `f32` already. Then
    /// rounding to a narrower type gives what rounding `x` itself would.
    #[inline(always)]
    pub fn round_to_odd(x: f64) -> f32 {
        let nearest = x as f32;
        let (rounded, wanted) = (f64::from(nearest).abs(), x.abs());
        let towards_zero = nearest.to_bits() - u32::from(rounded > wanted);
        f32::from_bits(towards_zero | u32::from(rounded != wanted))
    }
}

/// Defines arithmetic on an integer that holds `F16`s. On the host, `emulate` computes it in `f64`.
macro_rules! arithmetic {
    ($ty:ident, $integer:literal as $float:literal) => {
        arithmetic!(@define $ty, $integer as $float:
            add(a 0, b 1) ["fadd ", $float, " %a, %b"] a + b;
            sub(a 0, b 1) ["fsub ", $float, " %a, %b"] a - b;
            mul(a 0, b 1) ["fmul ", $float, " %a, %b"] a * b;
            div(a 0, b 1) ["fdiv ", $float, " %a, %b"] a / b;
            min(a 0, b 1)
                ["call ", $float, " @llvm.minimumnum(", $float, " %a, ", $float, " %b)"] a.min(b);
            max(a 0, b 1)
                ["call ", $float, " @llvm.maximumnum(", $float, " %a, ", $float, " %b)"] a.max(b);
            mul_add(a 0, b 1, c 2)
                ["call ", $float, " @llvm.fma(", $float, " %a, ", $float, " %b, ", $float, " %c)"]
                a * b + c;
        );
    };
    (@define $ty:ident, $integer:literal as $float:literal:
        $($name:ident($($argument:ident $number:literal),*) [$($text:literal),*] $host:expr;)*
    ) => {
        crate::ir::ir! {$(
            safe fn $name($($argument: $ty),*) -> $ty {
                gpu: concat!(
                    $("%", stringify!($argument), " = bitcast ", $integer, " %", $number, " to ", $float, "\n",)*
                    "%x = ", $($text,)* "\n%r = bitcast ", $float, " %x to ", $integer
                ),
                host: super::emulate([$($argument.into()),*], |[$($argument),*]| $host) as $ty
            }
        )*}
    };
}

pub mod single {
    arithmetic!(u16, "i16" as "half");
}

pub mod pair {
    arithmetic!(u32, "i32" as "<2 x half>");
}

/// Defines arithmetic on `Bf16`s and on pairs of them, for which no target has instructions. An
/// `f32` has enough bits that rounding an operator's result twice does no harm.
macro_rules! through_f32 {
    ($($name:ident($($argument:ident),*) $body:expr;)*) => {
        pub mod brain {$(
            #[inline(always)]
            pub fn $name($($argument: u16),*) -> u16 {
                $(let $argument = super::convert::from_bf16($argument);)*
                super::convert::to_bf16($body)
            }
        )*}

        pub mod brain_pair {$(
            #[inline(always)]
            pub fn $name($($argument: u32),*) -> u32 {
                let low = super::brain::$name($($argument as u16),*);
                let high = super::brain::$name($(($argument >> 16) as u16),*);
                u32::from(low) | u32::from(high) << 16
            }
        )*}
    };
}

through_f32! {
    add(a, b) a + b;
    sub(a, b) a - b;
    mul(a, b) a * b;
    div(a, b) a / b;
    min(a, b) a.min(b);
    max(a, b) a.max(b);
    mul_add(a, b, c) crate::Float::mul_add(a, b, c);
}

/// Applies `operation` to the low halves and to the high halves.
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
fn emulate<const N: usize>(words: [u32; N], operation: impl Fn([f64; N]) -> f64) -> u32 {
    let half = |shift: u32| {
        let exact = operation(words.map(|word| convert::from_f16((word >> shift) as u16).into()));
        u32::from(convert::to_f16(convert::round_to_odd(exact))) << shift
    };
    half(0) | half(16)
}
