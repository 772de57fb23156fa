//! Accurate math for `f32` and `f64`.

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

use super::exact;
use crate::Pod;

/// What code that is generic over [`Float`] can do besides call its methods. It also seals it.
pub trait Arithmetic:
    Pod
    + From<f32>
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
}
impl Arithmetic for f32 {}
impl Arithmetic for f64 {}

/// Defines the trait from methods that name a function for each type, and methods with one body.
macro_rules! float {
    (
        $(#[$about:meta])*
        pub trait Float {
            $($(#[$doc:meta])* $name:ident($($argument:ident: $ty:ty),*) -> $output:ty
                = $single:expr, $double:expr;)*
        }
        $($provided:tt)*
    ) => {
        $(#[$about])*
        pub trait Float: Arithmetic {
            $($(#[$doc])* fn $name(self, $($argument: $ty),*) -> $output;)*
            $($provided)*
        }
        impl Float for f32 {$(
            #[inline(always)]
            fn $name(self, $($argument: $ty),*) -> $output { $single(self, $($argument),*) }
        )*}
        impl Float for f64 {$(
            #[inline(always)]
            fn $name(self, $($argument: $ty),*) -> $output { $double(self, $($argument),*) }
        )*}
    };
}

float! {
    /// The math methods that `std` gives `f32` and `f64`, and HIP's common extras.
    ///
    /// They handle every input, subnormal numbers and huge angles too, and give the same bits on
    /// every GPU and on the host. Where there is no exact instruction, those are the bits of the
    /// `libm` crate, except that `acosh` is NaN for every number below 1. A NaN's own bits may vary.
    /// [`fast`](crate::fast) has the hardware's approximations.
    ///
    /// On the host, `x.sin()` finds `std`'s own method first, whose last bit may differ.
    /// `Float::sin(x)` is always this one.
    ///
    /// Code that is generic over `Float` also has the operators, comparisons and `From<f32>`.
    pub trait Float {
        /// The magnitude.
        abs() -> Self = f32::abs, f64::abs;
        /// The lesser of two numbers. If one is NaN, the other; of two zeros, either.
        min(other: Self) -> Self = f32::min, f64::min;
        /// The greater of two numbers. If one is NaN, the other; of two zeros, either.
        max(other: Self) -> Self = f32::max, f64::max;
        /// Rounds down to an integer.
        floor() -> Self = exact::floorf, exact::floor;
        /// Rounds up to an integer.
        ceil() -> Self = exact::ceilf, exact::ceil;
        /// Rounds to the nearest integer, and halves away from zero.
        round() -> Self = exact::roundf, exact::round;
        /// Rounds to the nearest integer, and halves to the even one.
        round_ties_even() -> Self = exact::roundevenf, exact::roundeven;
        /// Rounds towards zero to an integer.
        trunc() -> Self = exact::truncf, exact::trunc;
        /// `self * a + b`, rounded once. Rust never fuses the operators themselves.
        mul_add(a: Self, b: Self) -> Self = exact::fmaf, exact::fma;
        /// `self` times 2 to the power `n`.
        ldexp(n: i32) -> Self = exact::ldexpf, exact::ldexp;
        /// Splits into a fraction, of magnitude from 0.5 up to 1, and an exponent of 2.
        frexp() -> (Self, i32) = exact::frexpf, exact::frexp;
        /// The square root, correctly rounded.
        sqrt() -> Self = exact::sqrtf, exact::sqrt;
        /// The cube root.
        cbrt() -> Self = libm::cbrtf, cbrt;
        /// The length of the vector `(self, other)`, with no overflow on the way.
        hypot(other: Self) -> Self = libm::hypotf, libm::hypot;
        /// `self` to the power `n`.
        powf(n: Self) -> Self = libm::powf, libm::pow;
        /// e to the power `self`.
        exp() -> Self = libm::expf, libm::exp;
        /// 2 to the power `self`.
        exp2() -> Self = libm::exp2f, libm::exp2;
        /// 10 to the power `self`.
        exp10() -> Self = libm::exp10f, libm::exp10;
        /// `self.exp() - 1`, accurate near zero too.
        exp_m1() -> Self = libm::expm1f, libm::expm1;
        /// The natural logarithm.
        ln() -> Self = libm::logf, libm::log;
        /// The logarithm to base 2.
        log2() -> Self = libm::log2f, libm::log2;
        /// The logarithm to base 10.
        log10() -> Self = libm::log10f, libm::log10;
        /// `(1 + self).ln()`, accurate near zero too.
        ln_1p() -> Self = libm::log1pf, libm::log1p;
        /// The sine of an angle in radians.
        sin() -> Self = libm::sinf, libm::sin;
        /// The cosine of an angle in radians.
        cos() -> Self = libm::cosf, libm::cos;
        /// The sine and the cosine, for little more than the cost of one.
        sin_cos() -> (Self, Self) = libm::sincosf, libm::sincos;
        /// The tangent of an angle in radians.
        tan() -> Self = libm::tanf, libm::tan;
        /// The inverse sine, from -π/2 to π/2.
        asin() -> Self = libm::asinf, libm::asin;
        /// The inverse cosine, from 0 to π.
        acos() -> Self = libm::acosf, libm::acos;
        /// The inverse tangent, from -π/2 to π/2.
        atan() -> Self = libm::atanf, libm::atan;
        /// The angle of the point `(x, self)`, from -π to π.
        atan2(x: Self) -> Self = libm::atan2f, libm::atan2;
        /// The hyperbolic sine.
        sinh() -> Self = libm::sinhf, libm::sinh;
        /// The hyperbolic cosine.
        cosh() -> Self = libm::coshf, libm::cosh;
        /// The hyperbolic tangent.
        tanh() -> Self = libm::tanhf, libm::tanh;
        /// The inverse hyperbolic sine.
        asinh() -> Self = libm::asinhf, libm::asinh;
        /// The inverse hyperbolic cosine.
        acosh() -> Self = acosh(libm::acoshf), acosh(libm::acosh);
        /// The inverse hyperbolic tangent.
        atanh() -> Self = libm::atanhf, libm::atanh;
        /// The error function. Call it as `Float::erf(x)`: `std` has an unstable method of this name.
        erf() -> Self = libm::erff, libm::erf;
        /// `1 - erf(self)`, accurate for large numbers too. Call it as `Float::erfc(x)`.
        erfc() -> Self = libm::erfcf, libm::erfc;
        /// The gamma function. Call it as `Float::gamma(x)`.
        gamma() -> Self = libm::tgammaf, libm::tgamma;
        /// The logarithm of the gamma function's magnitude, and its sign. Call it as
        /// `Float::ln_gamma(x)`.
        ln_gamma() -> (Self, i32) = libm::lgammaf_r, libm::lgamma_r;
    }

    /// `self - self.trunc()`.
    #[inline(always)]
    fn fract(self) -> Self {
        self - self.trunc()
    }

    /// The integer `n` for which `self - n * divisor` is [`rem_euclid`](Self::rem_euclid).
    #[inline(always)]
    fn div_euclid(self, divisor: Self) -> Self {
        let (quotient, zero) = ((self / divisor).trunc(), Self::zeroed());
        let step = Self::from(if divisor > zero { 1.0 } else { -1.0 });
        if self % divisor < zero { quotient - step } else { quotient }
    }

    /// The remainder that is not negative.
    #[inline(always)]
    fn rem_euclid(self, divisor: Self) -> Self {
        let remainder = self % divisor;
        if remainder < Self::zeroed() { remainder + divisor.abs() } else { remainder }
    }

    /// `1 / self.sqrt()`.
    #[inline(always)]
    fn rsqrt(self) -> Self {
        Self::from(1.0) / self.sqrt()
    }

    /// `self` to an integer power, by repeated squaring. The error grows in proportion to `n`.
    #[inline(always)]
    fn powi(self, n: i32) -> Self {
        let (mut power, mut square, mut bits) = (Self::from(1.0), self, n.unsigned_abs());
        while bits != 0 {
            if bits & 1 != 0 {
                power *= square;
            }
            square *= square;
            bits >>= 1;
        }
        if n < 0 { Self::from(1.0) / power } else { power }
    }

    /// The logarithm to any base: `self.ln() / base.ln()`.
    #[inline(always)]
    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }
}

/// libm's gives numbers for some negative inputs, which have no result.
#[inline(always)]
fn acosh<T: Float>(libm: impl Fn(T) -> T) -> impl Fn(T) -> T {
    move |x| if x < T::from(1.0) { T::from(f32::NAN) } else { libm(x) }
}

/// libm's has a table on the stack. This is as good as correctly rounded too: two of Newton's steps
/// take the root of an `f32` to over 90 bits.
#[inline(always)]
fn cbrt(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() {
        return x;
    }
    let (fraction, exponent) = exact::frexp(x);
    let cube = exact::ldexp(fraction, exponent % 3);
    let step = |root: f64| {
        let square = root * root;
        let excess = exact::fma(square, root, -cube) + exact::fma(root, root, -square) * root;
        root - excess / (3.0 * square)
    };
    exact::ldexp(step(step(libm::cbrtf(cube as f32).into())), exponent / 3)
}
