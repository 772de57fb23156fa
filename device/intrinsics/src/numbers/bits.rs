//! Bit fields, byte permutations, and the multiplications that `*` does not give.
//!
//! All work on the host too. Rust's own `count_ones`, `leading_zeros`, `trailing_zeros` and
//! `reverse_bits` are single instructions already.

use crate::{Arch, arch};

mod raw {
    crate::ir::ir! {
        safe fn ubfe(value: u32, offset: u32, width: u32) -> u32 {
            amd: "llvm.amdgcn.ubfe.i32", ptx: ""
        }
        safe fn sbfe(value: i32, offset: u32, width: u32) -> i32 {
            amd: "llvm.amdgcn.sbfe.i32", ptx: ""
        }
        safe fn perm(high: u32, low: u32, bytes: u32) -> u32 { amd: "llvm.amdgcn.perm", ptx: "" }
        safe fn prmt(low: u32, high: u32, nibbles: u32) -> u32 { amd: "", ptx: "llvm.nvvm.prmt" }
        safe fn sad_u8(a: u32, b: u32, sum: u32) -> u32 { amd: "llvm.amdgcn.sad.u8", ptx: "" }
        safe fn fshl(high: u32, low: u32, shift: u32) -> u32 {
            gpu: "llvm.fshl.i32", host: (super::join(high, low) << (shift % 32) >> 32) as u32
        }
        safe fn fshr(high: u32, low: u32, shift: u32) -> u32 {
            gpu: "llvm.fshr.i32", host: (super::join(high, low) >> (shift % 32)) as u32
        }
    }
}

#[inline(always)]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
fn ones(width: u32) -> u32 {
    (1 << (width % 32)) - 1
}

/// The `width` bits of `value` from bit `offset` up. Both numbers are taken modulo 32.
#[inline(always)]
pub fn extract(value: u32, offset: u32, width: u32) -> u32 {
    if arch().is_amd() {
        raw::ubfe(value, offset, width)
    } else {
        value >> (offset % 32) & ones(width)
    }
}

/// As [`extract`], with the field's highest bit as its sign. Bits beyond `value` are its sign.
#[inline(always)]
pub fn extract_signed(value: i32, offset: u32, width: u32) -> i32 {
    if arch().is_amd() {
        return raw::sbfe(value, offset, width);
    }
    let spare = 32 - width % 32;
    (value >> (offset % 32)).unbounded_shl(spare).unbounded_shr(spare)
}

/// `value`, with its `width` bits from bit `offset` up replaced by the lowest bits of `field`. Both
/// numbers are taken modulo 32.
#[inline(always)]
pub fn insert(value: u32, field: u32, offset: u32, width: u32) -> u32 {
    let mask = ones(width) << (offset % 32);
    value & !mask | field << (offset % 32) & mask
}

/// Picks four of eight bytes: those of `low` are 0 to 3, and those of `high` 4 to 7. Each hexadecimal
/// digit of `selector`, modulo 8, names one byte of the result, so `0x0123` reverses `low`.
#[inline(always)]
pub fn byte_permute(low: u32, high: u32, selector: u32) -> u32 {
    if arch() == Arch::NVIDIA {
        // The fourth bit of a digit would ask for the byte's sign.
        return raw::prmt(low, high, selector & 0x7777);
    }
    let pairs = selector & 0x77 | (selector & 0x7700) << 8;
    let picks = (pairs | pairs << 4) & 0x0707_0707;
    if arch().is_amd() {
        return raw::perm(high, low, picks);
    }
    u32::from_le_bytes(picks.to_le_bytes().map(|pick| (join(high, low) >> (8 * pick)) as u8))
}

/// The high word of `high:low` after a shift to the left by `shift` modulo 32.
#[inline(always)]
pub fn funnel_shift_left(low: u32, high: u32, shift: u32) -> u32 {
    raw::fshl(high, low, shift)
}

/// The low word of `high:low` after a shift to the right by `shift` modulo 32.
#[inline(always)]
pub fn funnel_shift_right(low: u32, high: u32, shift: u32) -> u32 {
    raw::fshr(high, low, shift)
}

macro_rules! mul_high {
    ($($name:ident: $ty:ident in $wide:ident;)*) => {$(
        #[doc = concat!("The high half of the whole product of two `", stringify!($ty), "`s.")]
        #[inline(always)]
        pub fn $name(a: $ty, b: $ty) -> $ty {
            (($wide::from(a) * $wide::from(b)) >> $ty::BITS) as $ty
        }
    )*};
}

mul_high! {
    mul_high_u32: u32 in u64;
    mul_high_i32: i32 in i64;
    mul_high_u64: u64 in u128;
    mul_high_i64: i64 in i128;
}

/// The low 32 bits of the product of the low 24 bits of each. AMD's processors do this at up to four
/// times the rate of `*`.
#[inline(always)]
pub fn mul_u24(a: u32, b: u32) -> u32 {
    (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff)
}

/// As [`mul_u24`], with bit 23 of each as its sign.
#[inline(always)]
pub fn mul_i24(a: i32, b: i32) -> i32 {
    (a << 8 >> 8).wrapping_mul(b << 8 >> 8)
}

/// `sum` plus the absolute differences of four pairs of bytes. It wraps.
#[inline(always)]
pub fn sad_u8x4(a: [u8; 4], b: [u8; 4], sum: u32) -> u32 {
    if arch().is_amd() {
        return raw::sad_u8(u32::from_le_bytes(a), u32::from_le_bytes(b), sum);
    }
    (0..4).fold(sum, |sum, at| sum.wrapping_add(a[at].abs_diff(b[at]).into()))
}

/// `sum` plus the absolute difference of `a` and `b`. It wraps.
#[inline(always)]
pub fn sad_u32(a: u32, b: u32, sum: u32) -> u32 {
    sum.wrapping_add(a.max(b) - a.min(b))
}
