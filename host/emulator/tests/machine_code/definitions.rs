//! What arithmetic instructions should give, from the verb and the types in their mnemonics.
//!
//! Unlike the emulator, it computes every width in `i128` or `f64`, and then fits the result.

use std::f64::consts::TAU;

use half::f16;

/// The slack of a zero whose sign is not defined.
const EITHER_ZERO: u128 = u128::MAX;

/// A type as mnemonics name it: `b`, `u`, `i` or `f`, and a number of bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(pub char, pub u32);

impl Type {
    pub fn mask(self) -> u128 {
        (1 << self.1) - 1
    }

    pub fn integer(self, bits: u128) -> i128 {
        let top = bits << (128 - self.1);
        if self.0 == 'i' { top as i128 >> (128 - self.1) } else { (top >> (128 - self.1)) as i128 }
    }

    pub fn saturated(self, value: i128) -> i128 {
        let least = if self.0 == 'i' { -(1 << (self.1 - 1)) } else { 0 };
        value.clamp(least, least + self.mask() as i128)
    }

    pub fn number(self, bits: u128) -> f64 {
        match self {
            Self('f', 16) => f16::from_bits(bits as u16).into(),
            Self('f', 32) => f32::from_bits(bits as u32).into(),
            Self('f', _) => f64::from_bits(bits as u64),
            _ => self.integer(bits) as f64,
        }
    }

    pub fn bits(self, number: f64) -> u128 {
        match self {
            // The conversion of the `half` crate drops the low word first.
            Self('f', 16) => {
                let sticky = u64::from(number.to_bits() as u32 != 0) << 32;
                f16::from_f64_const(f64::from_bits(number.to_bits() | sticky)).to_bits().into()
            }
            Self('f', 32) => (number as f32).to_bits().into(),
            Self('f', _) => number.to_bits().into(),
            _ => self.saturated(number as i128) as u128 & self.mask(),
        }
    }

    /// Whether `found` is `expected`, or within `slack` of its last place. All NaNs are alike.
    pub fn holds(self, found: u128, expected: f64, slack: u128) -> bool {
        if slack == EITHER_ZERO {
            return self.number(found) == 0.0;
        }
        (found & self.mask()).abs_diff(self.bits(expected)) <= slack
            || expected.is_nan() && self.number(found).is_nan()
    }

    fn least_normal(self) -> f64 {
        self.number(1 << [10, 23, 52][self.1.ilog2() as usize - 4])
    }

    pub fn flushed(self, number: f64) -> f64 {
        if number.abs() < self.least_normal() { 0f64.copysign(number) } else { number }
    }
}

/// A mnemonic without its unit.
#[derive(Clone)]
pub struct Mnemonic {
    pub verb: String,
    pub result: Type,
    pub source: Type,
}

impl Mnemonic {
    pub fn new(name: &str) -> Option<Self> {
        let ty = |word: &str| {
            Some(Type(
                word.chars().next().filter(|&c| "buif".contains(c))?,
                word[1..].parse().ok()?,
            ))
        };
        let words = || name.split('_').skip(1);
        let verb: Vec<_> = words()
            .filter(|word| ty(word).is_none() && !["s", "nc", "num"].contains(word))
            .collect();
        Some(Self {
            verb: verb.join("_"),
            result: words().find_map(ty)?,
            source: words().filter_map(ty).last()?,
        })
    }

    /// The exact result of an integer instruction, before it wraps or saturates.
    pub fn integer(&self, [a, b, c]: [u128; 3], carry: bool) -> Option<i128> {
        let (bits, carry) = (self.source.1, i128::from(carry));
        let (a, b, c) = (self.source.integer(a), self.source.integer(b), self.result.integer(c));
        let by = |count: i128| count as u32 % bits;
        let set = |value: i128| (0..bits).filter(move |at| value >> at & 1 == 1);
        let from_top = |value| set(value).next_back().map_or(-1, |at| (bits - 1 - at).into());
        let field = |at: u32, width: u32| {
            if width == 0 {
                0
            } else {
                Type(self.source.0, width.min(bits)).integer((a >> at) as u128)
            }
        };
        Some(match &*self.verb {
            "add" | "add_co" => a + b,
            "sub" | "sub_co" => a - b,
            "subrev" | "subrev_co" => b - a,
            "addc" | "addc_co" | "add_co_ci" => a + b + carry,
            "subb" | "subb_co" | "sub_co_ci" => a - b - carry,
            "subbrev_co" | "subrev_co_ci" => b - a - carry,
            "add3" => a + b + c,
            "mul" | "mul_lo" => a.wrapping_mul(b),
            "mul_hi" => (a * b) >> 32,
            "mad" | "mad_co" | "mad_legacy" => a * b + c,
            "sad" if bits == 32 => (a - b).abs() + c,
            "abs" => a.abs(),
            "absdiff" => self.source.integer((a - b) as u128).abs(),
            "min" => a.min(b),
            "max" => a.max(b),
            "mov" | "cvt" | "sext" => a,
            "cndmask" => [a, b][carry as usize],
            "cselect" | "cmov" => [b, a][carry as usize],

            "not" => !a,
            "and" => a & b,
            "or" => a | b,
            "xor" => a ^ b,
            "nand" => !(a & b),
            "nor" => !(a | b),
            "xnor" => !(a ^ b),
            "andn1" | "and_not0" => !a & b,
            "andn2" | "and_not1" => a & !b,
            "orn1" | "or_not0" => !a | b,
            "orn2" | "or_not1" => a | !b,
            "or3" => a | b | c,
            "xor3" => a ^ b ^ c,
            "and_or" => (a & b) | c,
            "xad" => (a ^ b) + c,
            "bfi" => (a & b) | (!a & c),

            "lshl" => a << by(b),
            "lshr" | "ashr" => a >> by(b),
            "lshlrev" => b << by(a),
            "lshrrev" | "ashrrev" => b >> by(a),
            "lshl_or" => a << by(b) | c,
            "lshl_add" => (a << (by(b) % if bits == 64 { 8 } else { 32 })) + c,
            "lshl1_add" => 2 * a + b,
            "lshl2_add" => 4 * a + b,
            "lshl3_add" => 8 * a + b,
            "lshl4_add" => 16 * a + b,
            "add_lshl" => (a + b) << by(c),
            "alignbit" => (a << 32 | b) >> by(c),
            "alignbyte" => (a << 32 | b) >> (8 * (c & 3)),
            "bfm" => ((1 << by(a)) - 1) << by(b),
            "bfe" => field(by(b), by(c)),
            "scalar_bfe" => field(by(b), (b >> 16) as u32 & 127),
            "bitset0" => b & !(1 << by(a)),
            "bitset1" => b | 1 << by(a),
            "bitcmp0" => !a >> by(b) & 1,
            "bitcmp1" => a >> by(b) & 1,

            "brev" | "bfrev" => set(a).map(|at| 1 << (bits - 1 - at)).sum(),
            "bitreplicate" => set(a).map(|at| 3 << (2 * at)).sum(),
            "wqm" => set(a).fold(0, |all, at| all | 15 << (at & !3)),
            "quadmask" => set(a).fold(0, |all, at| all | 1 << (at / 4)),
            "bcnt" => set(a).count() as i128 + b,
            "bcnt1" => set(a).count() as i128,
            "bcnt0" => set(!a).count() as i128,
            "ffbl" | "ctz" | "ff1" => set(a).next().map_or(-1, Into::into),
            "ff0" => set(!a).next().map_or(-1, Into::into),
            "ffbh" | "clz" | "cls" | "flbit" => from_top(if a < 0 { !a } else { a }),
            _ => return None,
        })
    }

    /// The result of a floating-point instruction, and by how much its last place may be wrong. `old` is
    /// what the destination held.
    pub fn float(&self, [a, exponent, c]: [u128; 3], old: u128) -> Option<(f64, u128)> {
        let (ty, verb) = (self.source, self.verb.trim_end_matches("_iflag"));
        let byte = |at: u32| f64::from((a >> (8 * at)) as u8);
        let [a, b, c, old] = [a, exponent, c, old].map(|bits| ty.number(bits));
        let fused = |c: f64| {
            if ty.1 == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) }
        };
        let rounded = |number| ty.flushed(ty.number(ty.bits(number)));
        let unfused = |c| rounded(rounded(ty.flushed(a) * ty.flushed(b)) + ty.flushed(c));
        let approximate = |function: fn(f64) -> f64| {
            Some((if ty.1 == 32 { rounded(function(ty.flushed(a))) } else { function(a) }, 1))
        };
        let exact = match verb {
            "add" => a + b,
            "sub" => a - b,
            "subrev" => b - a,
            "mul" => a * b,
            "fma" | "fma_legacy" => fused(c),
            "fmac" => fused(old),
            "mad" => unfused(c),
            "mad_legacy" if ty.1 == 16 => unfused(c),
            "mac" => unfused(old),
            "mul_legacy" | "mul_dx9_zero" => {
                if a == 0.0 || b == 0.0 {
                    0.0
                } else {
                    a * b
                }
            }
            "fmac_dx9_zero" => {
                if a == 0.0 || b == 0.0 {
                    old
                } else {
                    fused(old)
                }
            }
            "floor" | "cvt_flr" | "cvt_floor" => a.floor(),
            "cvt_rpi" | "cvt_nearest" => (a + 0.5).floor(),
            "ceil" => a.ceil(),
            "trunc" => a.trunc(),
            "rndne" => a.round_ties_even(),
            "fract" if !a.is_finite() => f64::NAN,
            "fract" => (a - a.floor()).min(ty.number(ty.bits(1.0) - 1)),
            "ldexp" => libm::ldexp(a, Type('i', ty.1.min(32)).integer(exponent) as i32),
            "frexp_mant" => libm::frexp(a).0,
            "frexp_exp" => {
                if a.is_finite() {
                    libm::frexp(a).1.into()
                } else {
                    0.0
                }
            }
            "cvt" => a,
            "cvt_ubyte0" => byte(0),
            "cvt_ubyte1" => byte(1),
            "cvt_ubyte2" => byte(2),
            "cvt_ubyte3" => byte(3),
            "rcp" => return approximate(|a| 1.0 / a),
            "rsq" => return approximate(|a| 1.0 / a.sqrt()),
            "sqrt" => return approximate(f64::sqrt),
            "exp" | "exp_legacy" => return approximate(f64::exp2),
            "log" | "log_legacy" => return approximate(f64::log2),
            // Where the result is zero, the error of the angle would show.
            "sin" | "cos" if (4.0 * a).fract() == 0.0 => {
                let quarter = (4.0 * a).rem_euclid(4.0) as usize + usize::from(verb == "cos");
                return Some(
                    [(0.0, EITHER_ZERO), (1.0, 0), (0.0, EITHER_ZERO), (-1.0, 0)][quarter % 4],
                );
            }
            "sin" => return Some(((a % 1.0 * TAU).sin(), 1)),
            "cos" => return Some(((a % 1.0 * TAU).cos(), 1)),
            _ => return None,
        };
        Some((exact, 0))
    }

    /// Whether a float is in one of `classes`: signalling NaN, quiet NaN, and then from −∞ to +∞.
    pub fn is_in_class(&self, bits: u128, classes: u128) -> bool {
        let (a, least) = (self.source.number(bits), self.source.least_normal());
        let size =
            [0.0 < a.abs(), least <= a.abs(), a.is_infinite()].into_iter().filter(|&it| it).count();
        let class = match (a.is_nan(), a.is_sign_negative()) {
            (true, _) => usize::from(bits & (self.source.bits(least) / 2) != 0),
            (false, true) => 5 - size,
            (false, false) => 6 + size,
        };
        classes >> class & 1 == 1
    }
}
