//! Payne and Hanek's reduction of a huge angle by quarter turns, in registers.
//!
//! Numbers are digits in base 2^24. The digits that are kept and the order of the rounded sums are
//! libm's, and so the result is too.

use super::exact::{fma, ldexp};

const DIGIT: u32 = 24;
const MASK: u128 = (1 << DIGIT) - 1;

/// The digits of 2/π, from two places before the point.
static TWO_OVER_PI: [u32; 51] = [
    0, 0, 0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041, 0xfe5163,
    0xabdebb, 0xc561b7, 0x246e3a, 0x424dd2, 0xe00649, 0x2eea09, 0xd1921c, 0xfe1deb, 0x1cb129,
    0xa73ee8, 0x8235f5, 0x2ebb44, 0x84e99c, 0x7026b4, 0x5f7e41, 0x3991d6, 0x398353, 0x39f49c,
    0x845f8b, 0xbdf928, 0x3b1ff8, 0x97ffde, 0x05980f, 0xef2f11, 0x8b5a0a, 0x6d1f6d, 0x367ecf,
    0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d, 0x7527ba, 0xc7ebe5, 0xf17b3d, 0x0739f7, 0x8a5292,
    0xea6bfb, 0x5fb11f, 0x8d5d08, 0x560330,
];

/// The digits of π/4.
static QUARTER_PI: [u32; 5] = [0xc90fda, 0xa22168, 0xc234c4, 0xc6628b, 0x80dc1c];

/// Nine digits: four in `head`, and five in `tail`. The second counts units. That is enough, because
/// no `f64` is within 2^-62 of a multiple of π/2.
#[derive(Clone, Copy)]
struct Long {
    head: u128,
    tail: u128,
}

/// Reduces `angle`, whose first digit counts units of 2^`exponent`, to quarter turns modulo 8 and
/// the radians that are left, as the sum of two numbers. The exponent is from -3 to 1000.
#[inline(always)]
pub fn reduce(angle: [u32; 3], exponent: i32, is_double: bool) -> (u32, [f64; 2]) {
    // Earlier digits of 2/π would add only whole turns.
    let skipped = (exponent - 3).max(0) as u32 / DIGIT;
    let scale = exponent - (DIGIT * (skipped + 1)) as i32;
    let point = (2 * DIGIT as i32 - scale) as u32;

    let terms = if is_double { 4 } else { 3 };
    let mut kept = terms;
    loop {
        let turns = multiply(angle, skipped, kept);
        let is_below = turns.head >> (point - 1) & 1 != 0;
        let mut distance = if is_below { turns.negated() } else { turns };
        distance.head &= (1 << point) - 1;

        // Each leading digit that cancels is made up for at the end.
        if kept == terms && distance.head >> (2 * DIGIT) == 0 {
            kept += 1 + u32::from(distance.head <= MASK) + u32::from(distance.head == 0);
            continue;
        }
        let whole = (turns.head >> point) as u32 + u32::from(is_below);
        let unit = ldexp(if is_below { -1.0 } else { 1.0 }, scale);
        let [high, low] = distance.times_half_pi(kept, terms);
        return (whole % 8, [high * unit, low * unit]);
    }
}

/// The first `kept + 1` columns of the long multiplication by 2/π.
#[inline(always)]
fn multiply(angle: [u32; 3], skipped: u32, kept: u32) -> Long {
    let (mut head, mut tail) = (0, 0);
    for at in (0..kept + 1).rev() {
        // The limit only spares a bounds check.
        let first = ((skipped + at) as usize).min(TWO_OVER_PI.len() - 3);
        let term = |n: usize| u64::from(angle[n]) * u64::from(TWO_OVER_PI[first + 2 - n]);
        tail = tail >> DIGIT | (head & MASK) << (4 * DIGIT);
        head = (head >> DIGIT) + (u128::from(term(0) + term(1) + term(2)) << (2 * DIGIT));
    }
    Long { head, tail }
}

impl Long {
    #[inline(always)]
    fn negated(self) -> Self {
        let tail = self.tail.wrapping_neg() & ((1 << (5 * DIGIT)) - 1);
        Self { head: (!self.head).wrapping_add(u128::from(tail == 0)), tail }
    }

    /// The product with `terms + 1` digits of π/2, to `kept` digits after the units.
    #[inline(always)]
    fn times_half_pi(self, kept: u32, terms: u32) -> [f64; 2] {
        let high = (0..kept + 2).rev().fold(0.0, |sum, at| sum + self.column(at, terms));
        [high, (0..kept + 2).fold(-high, |low, at| low + self.column(at, terms))]
    }

    /// One column of that product. Each of its terms is exact.
    #[inline(always)]
    fn column(self, at: u32, terms: u32) -> f64 {
        let digits = match at {
            ..4 => self.head >> (DIGIT * (3 - at)),
            _ => self.head << (DIGIT * (at - 3)) | self.tail >> (DIGIT * (8 - at)),
        };
        let sum = (0..terms + 1).fold(0.0, |sum, term| {
            let digit = (digits >> (DIGIT * term) & MASK) as u32;
            fma(QUARTER_PI[term as usize].into(), digit.into(), sum)
        });
        ldexp(sum, 1 - (DIGIT * at) as i32)
    }
}
