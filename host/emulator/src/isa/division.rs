//! The three instructions around the Newton iteration of a correctly rounded division.
//!
//! `scale` moves the operands to where no step overflows or loses bits, and flags a quotient that
//! it has moved too. `fused` is the last step, and moves such a quotient back. `fix` supplies the
//! sign and the special cases.

macro_rules! precision {
    ($module:ident: $ty:ident, shift $shift:literal, huge $huge:literal) => {
        pub mod $module {
            const DIGITS: i32 = <$ty>::MANTISSA_DIGITS as i32;
            const UP: $ty = (1u128 << ($shift - 1)) as $ty * 2.0;
            const DOWN: $ty = 1.0 / UP;
            /// The biased exponent of 1.
            const BIAS: i32 = <$ty>::MAX_EXP - 1;

            fn exponent(a: $ty) -> i32 {
                (a.abs().to_bits() >> (DIGITS - 1)) as i32
            }

            /// `value` is the denominator or the numerator.
            pub fn scale(value: $ty, denominator: $ty, numerator: $ty) -> ($ty, bool) {
                let only = |which: $ty, factor: $ty| {
                    (if value == which { value * factor } else { value }, true)
                };
                let tiny_reciprocal = denominator.recip().is_subnormal();
                let tiny_quotient = (numerator / denominator).abs() < <$ty>::MIN_POSITIVE;
                if numerator == 0.0 || denominator == 0.0 {
                    (<$ty>::NAN, false)
                } else if exponent(numerator) - exponent(denominator) >= $huge {
                    only(denominator, UP)
                } else if denominator.is_subnormal() {
                    (value * UP, false)
                } else if tiny_reciprocal && tiny_quotient {
                    only(denominator, DOWN)
                } else if tiny_reciprocal {
                    (value * DOWN, false)
                } else if tiny_quotient {
                    only(numerator, UP)
                } else if exponent(numerator) <= DIGITS {
                    (value * UP, false)
                } else {
                    (value, false)
                }
            }

            pub fn fused(a: $ty, b: $ty, quotient: $ty, scaled: bool) -> $ty {
                let sum = a.mul_add(b, quotient);
                if !scaled {
                    return sum;
                } else if exponent(quotient) > BIAS {
                    return sum * UP;
                }
                // The hardware rounds once. Rounding twice differs only where the first rounding
                // made a tie, which what it dropped then settles.
                let (rounded, smallest) = (sum * DOWN, <$ty>::from_bits(1));
                let (lost, dropped) = (sum - rounded * UP, a.mul_add(b, quotient - sum));
                let tie = lost.abs() * 2.0 == smallest * UP;
                if tie && dropped != 0.0 && (dropped > 0.0) == (lost > 0.0) {
                    rounded + smallest.copysign(lost)
                } else {
                    rounded
                }
            }

            pub fn fix(quotient: $ty, denominator: $ty, numerator: $ty) -> $ty {
                let special = |a: $ty| a == 0.0 || !a.is_finite();
                if special(numerator) || special(denominator) {
                    return numerator / denominator;
                }
                let magnitude = match exponent(numerator) - exponent(denominator) {
                    difference if difference < -(BIAS + DIGITS - 1) => 0.0,
                    _ if !quotient.is_finite() => <$ty>::INFINITY,
                    _ => quotient.abs(),
                };
                magnitude * numerator.signum() * denominator.signum()
            }
        }
    };
}

precision!(single: f32, shift 64, huge 96);
precision!(double: f64, shift 128, huge 768);
