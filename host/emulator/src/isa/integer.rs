//! Vector instructions on integers and bits.

use crate::isa::lanes::{Lane, Meaning, Type, lanes, singly};
use crate::state::registers::join;

pub fn meaning(name: &str) -> Option<Meaning> {
    arithmetic(name).or_else(|| ordering(name)).or_else(|| bits(name)).or_else(|| narrow(name))
}

fn u24(a: u32) -> u64 {
    (a & 0xff_ffff).into()
}

fn i24(a: u32) -> i64 {
    ((a << 8) as i32 >> 8).into()
}

fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

/// The position that a search for a bit gives, or all ones if there is no such bit.
pub fn found(position: u32, width: u32) -> u32 {
    if position == width { u32::MAX } else { position }
}

fn arithmetic(name: &str) -> Option<Meaning> {
    Some(match name {
        "v_add_u32" | "v_add_nc_u32" | "v_add_i32" | "v_add_nc_i32" => lanes(u32::wrapping_add),
        "v_sub_u32" | "v_sub_nc_u32" | "v_sub_i32" | "v_sub_nc_i32" => lanes(u32::wrapping_sub),
        "v_subrev_u32" | "v_subrev_nc_u32" => lanes(|a: u32, b: u32| b.wrapping_sub(a)),
        "v_add_co_u32" => lanes(|a: u32, b: u32| (a.wrapping_add(b), b > !a)),
        "v_sub_co_u32" => lanes(|a: u32, b: u32| (a.wrapping_sub(b), b > a)),
        "v_subrev_co_u32" => lanes(|a: u32, b: u32| (b.wrapping_sub(a), a > b)),
        "v_addc_co_u32" | "v_add_co_ci_u32" => lanes(add_carry),
        "v_subb_co_u32" | "v_sub_co_ci_u32" => lanes(subtract_borrow),
        "v_subbrev_co_u32" | "v_subrev_co_ci_u32" => {
            lanes(|a, b, borrow| subtract_borrow(b, a, borrow))
        }
        "v_add3_u32" => lanes(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "v_lshl_add_u32" => lanes(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        "v_lshl_add_u64" => lanes(|a, by: u32, c| wide_add(wide_shift(a, by & 7), c)),
        "v_add_lshl_u32" => lanes(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),
        "v_xad_u32" => lanes(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "v_sad_u32" => lanes(|a: u32, b: u32, c: u32| a.abs_diff(b).wrapping_add(c)),

        "v_mul_lo_u32" => lanes(u32::wrapping_mul),
        "v_mul_hi_u32" => lanes(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "v_mul_hi_i32" => lanes(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "v_mul_u32_u24" => lanes(|a, b| (u24(a) * u24(b)) as u32),
        "v_mul_i32_i24" => lanes(|a, b| (i24(a) * i24(b)) as u32),
        "v_mul_hi_u32_u24" => lanes(|a, b| ((u24(a) * u24(b)) >> 32) as u32),
        "v_mul_hi_i32_i24" => lanes(|a, b| ((i24(a) * i24(b)) >> 32) as u32),
        "v_mad_u32_u24" => lanes(|a, b, c: u32| c.wrapping_add((u24(a) * u24(b)) as u32)),
        "v_mad_i32_i24" => lanes(|a, b, c: u32| c.wrapping_add((i24(a) * i24(b)) as u32)),
        "v_mad_u32_u16" => {
            lanes(|a: u16, b: u16, c: u32| c.wrapping_add(u32::from(a) * u32::from(b)))
        }
        "v_mad_i32_i16" => {
            lanes(|a: i16, b: i16, c: i32| c.wrapping_add(i32::from(a) * i32::from(b)))
        }
        "v_mad_u64_u32" | "v_mad_co_u64_u32" => lanes(|a: u32, b: u32, c: u64| {
            let sum = wide_add(wide_product(a, b), c);
            (sum, sum < c)
        }),
        "v_mad_i64_i32" | "v_mad_co_i64_i32" => lanes(|a: i32, b: i32, c: i64| {
            let sum = i128::from(i64::from(a) * i64::from(b)) + i128::from(c);
            (sum as i64, sum < 0)
        }),
        _ => return None,
    })
}

/// `v_lshl_add_u64` without a shift, which is how gfx942 adds to an address.
pub fn unshifted_add() -> Meaning {
    lanes(|a: u64, (), c: u64| wide_add(a, c))
}

/// In 32-bit halves, as registers hold them, the host does these three faster.
#[inline(always)]
fn wide_product(a: u32, b: u32) -> u64 {
    let ([a_low, a_high], [b_low, b_high]) = ([a & 0xffff, a >> 16], [b & 0xffff, b >> 16]);
    let first = a_high * b_low + ((a_low * b_low) >> 16);
    let second = a_low * b_high + (first & 0xffff);
    join(a.wrapping_mul(b), a_high * b_high + (first >> 16) + (second >> 16))
}

#[inline(always)]
fn wide_add(a: u64, b: u64) -> u64 {
    let (low, carry) = add_carry(a as u32, b as u32, false);
    join(low, ((a >> 32) as u32).wrapping_add((b >> 32) as u32).wrapping_add(carry.into()))
}

#[inline(always)]
fn wide_shift(a: u64, by: u32) -> u64 {
    let (low, high, within) = (a as u32, (a >> 32) as u32, by & 31);
    let (low, high) = (low << within, high << within | low >> 1 >> (31 - within));
    let stays = (by >> 5 & 1).wrapping_sub(1);
    join(low & stays, high & stays | low & !stays)
}

pub fn add_carry(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, (sum < a) | (carry & (sum == a)))
}

pub fn subtract_borrow(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (a.wrapping_sub(b).wrapping_sub(borrow.into()), (b > a) | (borrow & (a == b)))
}

fn ordering(name: &str) -> Option<Meaning> {
    macro_rules! of {
        ($ty:ty, $operation:expr) => {
            match $operation {
                "v_min" => lanes(<$ty>::min),
                "v_max" => lanes(<$ty>::max),
                "v_min3" => lanes(|a: $ty, b: $ty, c: $ty| a.min(b).min(c)),
                "v_max3" => lanes(|a: $ty, b: $ty, c: $ty| a.max(b).max(c)),
                "v_minmax" => lanes(|a: $ty, b: $ty, c: $ty| a.min(b).max(c)),
                "v_maxmin" => lanes(|a: $ty, b: $ty, c: $ty| a.max(b).min(c)),
                "v_med3" => lanes(median::<$ty>),
                _ => return None,
            }
        };
    }
    Some(match name.rsplit_once('_')? {
        (operation, "u32") => of!(u32, operation),
        (operation, "i32") => of!(i32, operation),
        (operation, "u16") => of!(u16, operation),
        (operation, "i16") => of!(i16, operation),
        _ => return None,
    })
}

fn bits(name: &str) -> Option<Meaning> {
    Some(match name {
        "v_mov_b32" => lanes(|a: u32| a),
        "v_mov_b64" => lanes(|a: u64| a),
        "v_cndmask_b32" => lanes(|a: u32, b: u32, take: bool| if take { b } else { a }),
        "v_not_b32" => lanes(|a: u32| !a),
        "v_and_b32" => lanes(|a: u32, b: u32| a & b),
        "v_or_b32" => lanes(|a: u32, b: u32| a | b),
        "v_xor_b32" => lanes(|a: u32, b: u32| a ^ b),
        "v_xnor_b32" => lanes(|a: u32, b: u32| !(a ^ b)),
        "v_or3_b32" => lanes(|a: u32, b: u32, c: u32| a | b | c),
        "v_xor3_b32" => lanes(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "v_and_or_b32" => lanes(|a: u32, b: u32, c: u32| a & b | c),
        "v_lshl_or_b32" => lanes(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),

        "v_lshlrev_b32" => lanes(|by: u32, a: u32| a.wrapping_shl(by)),
        "v_lshrrev_b32" => lanes(|by: u32, a: u32| a.wrapping_shr(by)),
        "v_ashrrev_i32" => lanes(|by: u32, a: i32| a.wrapping_shr(by)),
        "v_lshlrev_b64" => lanes(|by, a| wide_shift(a, by)),
        "v_lshrrev_b64" => lanes(|by: u32, a: u64| a.wrapping_shr(by)),
        "v_ashrrev_i64" => lanes(|by: u32, a: i64| a.wrapping_shr(by)),
        "v_alignbit_b32" => lanes(|high, low, by: u16| (join(low, high) >> (by & 31)) as u32),
        "v_alignbyte_b32" => lanes(|high, low, by: u16| (join(low, high) >> (8 * (by & 3))) as u32),

        "v_bfe_u32" => {
            lanes(|a: u32, at: u32, width: u32| a.wrapping_shr(at) & !u32::MAX.wrapping_shl(width))
        }
        "v_bfe_i32" => lanes(|a: i32, at: u32, width: u32| match width & 31 {
            0 => 0,
            width => a.wrapping_shr(at) << (32 - width) >> (32 - width),
        }),
        "v_bfi_b32" => lanes(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        "v_bfm_b32" => {
            lanes(|width: u32, at: u32| (!u32::MAX.wrapping_shl(width)).wrapping_shl(at))
        }
        "v_prng_b32" => lanes(super::scaled::next_noise),
        "v_bfrev_b32" => lanes(u32::reverse_bits),
        "v_perm_b32" => lanes(permute_bytes),
        "v_bcnt_u32_b32" => lanes(|a: u32, b: u32| b.wrapping_add(a.count_ones())),
        "v_ffbh_u32" | "v_clz_i32_u32" => lanes(|a: u32| found(a.leading_zeros(), 32)),
        "v_ffbl_b32" | "v_ctz_i32_b32" => lanes(|a: u32| found(a.trailing_zeros(), 32)),
        "v_ffbh_i32" | "v_cls_i32" => lanes(|a: i32| found((a ^ a >> 31).leading_zeros(), 32)),
        "v_mbcnt_lo_u32_b32" => lanes(|mask: u32, b: u32, lane| {
            b.wrapping_add((mask & below(lane) as u32).count_ones())
        }),
        "v_mbcnt_hi_u32_b32" => lanes(|mask: u32, b: u32, lane| {
            b.wrapping_add((mask & (below(lane) >> 32) as u32).count_ones())
        }),
        _ => return None,
    })
}

/// `v_bitop3`. Each bit of the result is the bit of `table` that those of the sources number, with the
/// first source's highest.
pub fn bitop3(table: u8, ty: Type) -> Meaning {
    let entries: [u32; 8] = std::array::from_fn(|at| u32::from(table >> at & 1).wrapping_neg());
    let kept = if ty.is_half() { 0xffff } else { u32::MAX };
    let choose = |mask: u32, clear: u32, set: u32| mask & set | !mask & clear;
    let meaning = lanes(move |a: u32, b: u32, c: u32| {
        let by_c = |at: usize| choose(c, entries[at], entries[at + 1]);
        choose(a, choose(b, by_c(0), by_c(2)), choose(b, by_c(4), by_c(6))) & kept
    });
    meaning.taking([ty; 3]).giving(ty)
}

fn below(Lane(lane): Lane) -> u64 {
    !u64::MAX.wrapping_shl(lane)
}

fn permute_bytes(high: u32, low: u32, selectors: u32) -> u32 {
    let bytes = join(low, high);
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 8)) as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

/// Instructions on 16 bits.
fn narrow(name: &str) -> Option<Meaning> {
    Some(match name {
        "v_mov_b16" => lanes(|a: u16| a),
        "v_cndmask_b16" => lanes(|a: u16, b: u16, take: bool| if take { b } else { a }),
        "v_not_b16" => lanes(|a: u16| !a),
        "v_and_b16" => lanes(|a: u16, b: u16| a & b),
        "v_or_b16" => lanes(|a: u16, b: u16| a | b),
        "v_xor_b16" => lanes(|a: u16, b: u16| a ^ b),
        "v_add_u16" | "v_add_nc_u16" | "v_add_i16" | "v_add_nc_i16" => lanes(u16::wrapping_add),
        "v_sub_u16" | "v_sub_nc_u16" | "v_sub_i16" | "v_sub_nc_i16" => lanes(u16::wrapping_sub),
        "v_subrev_u16" => lanes(|a: u16, b: u16| b.wrapping_sub(a)),
        "v_mul_lo_u16" => lanes(u16::wrapping_mul),
        "v_mad_legacy_u16" | "v_mad_legacy_i16" | "v_mad_u16" | "v_mad_i16" => {
            lanes(|a: u16, b: u16, c: u16| a.wrapping_mul(b).wrapping_add(c))
        }
        "v_lshlrev_b16" => lanes(|by: u16, a: u16| a << (by & 15)),
        "v_lshrrev_b16" => lanes(|by: u16, a: u16| a >> (by & 15)),
        "v_ashrrev_i16" => lanes(|by: u16, a: i16| a >> (by & 15)),
        "v_sat_pk_u8_i16" => singly(|a: i32| {
            u16::from_le_bytes([a << 16 >> 16, a >> 16].map(|half| half.clamp(0, 255) as u8))
        }),
        "v_ashr_pk_i8_i32" | "v_ashr_pk_u8_i32" => {
            let least = if name.contains("_i8_") { -128 } else { 0 };
            singly(move |a: i32, b: i32, by: u32| {
                u16::from_le_bytes(
                    [a, b].map(|it| it.wrapping_shr(by).clamp(least, least + 255) as u8),
                )
            })
        }
        "v_cvt_u32_u16" => lanes(|a: u16| u32::from(a)),
        "v_cvt_i32_i16" => lanes(|a: i16| i32::from(a)),
        "v_cvt_pk_u16_u32" => lanes(|low: u32, high: u32| high.min(0xffff) << 16 | low.min(0xffff)),
        "v_cvt_pk_i16_i32" => lanes(|low: i32, high: i32| {
            high.clamp(-0x8000, 0x7fff) << 16 | low.clamp(-0x8000, 0x7fff) & 0xffff
        }),
        _ => return None,
    })
}

pub fn within_i32(a: i64) -> i32 {
    a.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

/// A result that stays at `end` if it has a carry.
fn held((value, carry): (u32, bool), end: u32) -> (u32, bool) {
    (if carry { end } else { value }, carry)
}

/// The meanings that the clamp bit changes.
pub fn saturating(name: &str) -> Option<Meaning> {
    Some(match name {
        "v_add_u32" | "v_add_nc_u32" => lanes(u32::saturating_add),
        "v_sub_u32" | "v_sub_nc_u32" => lanes(u32::saturating_sub),
        "v_subrev_u32" | "v_subrev_nc_u32" => lanes(|a: u32, b: u32| b.saturating_sub(a)),
        "v_add_i32" | "v_add_nc_i32" => lanes(i32::saturating_add),
        "v_sub_i32" | "v_sub_nc_i32" => lanes(i32::saturating_sub),
        "v_add_u16" | "v_add_nc_u16" => lanes(u16::saturating_add),
        "v_sub_u16" | "v_sub_nc_u16" => lanes(u16::saturating_sub),
        "v_subrev_u16" => lanes(|a: u16, b: u16| b.saturating_sub(a)),
        "v_add_i16" | "v_add_nc_i16" => lanes(i16::saturating_add),
        "v_sub_i16" | "v_sub_nc_i16" => lanes(i16::saturating_sub),
        "v_add_co_u32" => lanes(|a: u32, b: u32| (a.saturating_add(b), b > !a)),
        "v_sub_co_u32" => lanes(|a: u32, b: u32| (a.saturating_sub(b), b > a)),
        "v_subrev_co_u32" => lanes(|a: u32, b: u32| (b.saturating_sub(a), a > b)),
        "v_addc_co_u32" | "v_add_co_ci_u32" => lanes(|a, b, c| held(add_carry(a, b, c), u32::MAX)),
        "v_subb_co_u32" | "v_sub_co_ci_u32" => lanes(|a, b, c| held(subtract_borrow(a, b, c), 0)),
        "v_subbrev_co_u32" | "v_subrev_co_ci_u32" => {
            lanes(|a, b, c| held(subtract_borrow(b, a, c), 0))
        }
        "v_mad_u64_u32" | "v_mad_co_u64_u32" => lanes(|a: u32, b: u32, c: u64| {
            let product = u64::from(a) * u64::from(b);
            (c.saturating_add(product), product > !c)
        }),
        "v_mad_i64_i32" | "v_mad_co_i64_i32" => lanes(|a: i32, b: i32, c: i64| {
            let sum = c.saturating_add(i64::from(a) * i64::from(b));
            (sum, sum < 0)
        }),
        "v_sad_u32" => singly(|a: u32, b: u32, c: u32| a.abs_diff(b).saturating_add(c)),
        "v_mul_u32_u24" => singly(|a, b| (u24(a) * u24(b)).min(u32::MAX.into()) as u32),
        "v_mul_i32_i24" => singly(|a, b| within_i32(i24(a) * i24(b))),
        "v_mad_u32_u24" => {
            singly(|a, b, c: u32| (u24(a) * u24(b) + u64::from(c)).min(u32::MAX.into()) as u32)
        }
        "v_mad_i32_i24" => singly(|a, b, c: i32| within_i32(i24(a) * i24(b) + i64::from(c))),
        "v_mad_u32_u16" => {
            singly(|a: u16, b: u16, c: u32| c.saturating_add(u32::from(a) * u32::from(b)))
        }
        "v_mad_i32_i16" => {
            singly(|a: i16, b: i16, c: i32| c.saturating_add(i32::from(a) * i32::from(b)))
        }
        "v_mad_u16" | "v_mad_legacy_u16" => {
            singly(|a: u16, b: u16, c: u16| a.saturating_mul(b).saturating_add(c))
        }
        "v_mad_i16" | "v_mad_legacy_i16" => singly(|a: i16, b: i16, c: i16| {
            (i32::from(a) * i32::from(b) + i32::from(c)).clamp(-0x8000, 0x7fff) as i16
        }),
        _ => return None,
    })
}
