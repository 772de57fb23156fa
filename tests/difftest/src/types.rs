//! Rust's primitive types, and values of them that tend to find faults.

use std::fmt;

use fastrand::Rng;

/// A primitive type, by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type(pub &'static str);

pub const UNSIGNED: &str = "u8 u16 u32 u64 u128 usize";
pub const SIGNED: &str = "i8 i16 i32 i64 i128 isize";
pub const INTEGERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";
pub const FLOATS: &str = "f32 f64";
pub const NUMBERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64";
pub const ALL: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char";

/// The types in a list of names.
pub fn types(names: &'static str) -> impl Iterator<Item = Type> {
    names.split(' ').map(Type)
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        types(ALL).find(|ty| ty.0 == name)
    }

    pub fn bits(self) -> u32 {
        match self.0 {
            "bool" => 1,
            "char" => 32,
            "usize" | "isize" => usize::BITS,
            name => name[1..].parse().expect("the name ends in the width"),
        }
    }

    pub fn is_float(self) -> bool {
        self.0.starts_with('f')
    }

    /// The number type of the same width whose name begins with `letter`, or else this one.
    pub fn sibling(self, letter: char) -> Self {
        Self::named(&format!("{letter}{}", &self.0[1..])).unwrap_or(self)
    }

    /// The bits of a value, which is more often than not near an edge.
    pub fn value(self, rng: &mut Rng) -> u128 {
        match self.0 {
            "f32" => float(rng, 32, 23).into(),
            "f64" => float(rng, 64, 52).into(),
            "char" => {
                let limit = ['\x7f', '\x7f', '\u{ff}', '\u{ffff}', char::MAX][rng.usize(..5)];
                rng.char(..=limit).into()
            }
            _ => integer(rng, self.bits()),
        }
    }

    /// The source of a constant with these bits.
    pub fn literal(self, bits: u128) -> String {
        match self.0 {
            "bool" => (bits == 1).to_string(),
            "char" => format!("'\\u{{{bits:x}}}'"),
            _ if self.is_float() => format!("{self}::from_bits({bits:#x})"),
            _ => format!("({bits:#x}_{} as {self})", self.sibling('u')),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

fn integer(rng: &mut Rng, bits: u32) -> u128 {
    let all = u128::MAX >> (128 - bits);
    let magnitude = match rng.u32(..8) {
        0 => rng.u128(..3),
        1 => rng.u128(..=2 * u128::from(bits)),
        2 => (1 << (bits - 1)) - rng.u128(..2),
        3 => (1 << rng.u32(..bits)) + rng.u128(..3) - 1,
        4 | 5 => rng.u128(..=all) >> rng.u32(..bits),
        _ => rng.u128(..),
    };
    all & if rng.u32(..3) == 0 { magnitude.wrapping_neg() } else { magnitude }
}

fn float(rng: &mut Rng, bits: u32, digits: u32) -> u64 {
    let top = (1 << (bits - 1 - digits)) - 1;
    let (bias, full) = (top / 2, (1 << digits) - 1);
    let exponent = match rng.u32(..8) {
        0 => [0, 0, 1, top - 1, top][rng.usize(..5)],
        // The limits of the integers, and of the fractions.
        1 => bias + [7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 127][rng.usize(..11)] - rng.u64(..2),
        2 => rng.u64(..=top),
        3 => bias - 127 + rng.u64(..=255),
        _ => bias - 3 + rng.u64(..10),
    };
    let fraction = match rng.u32(..6) {
        0 => 0,
        1 => [1, full][rng.usize(..2)],
        // Few digits make exact results and ties.
        2 | 3 => rng.u64(..=full) & full << rng.u32(..digits),
        _ => rng.u64(..=full),
    };
    u64::from(rng.u32(..3) == 0) << (bits - 1) | exponent << digits | fraction
}
