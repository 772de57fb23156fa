//! The product of two fragments, by each processor's matrix instructions.

use core::mem::MaybeUninit;

use super::axes::{LEAST, Lanes};
use super::operand::{Format, Operand};
use crate::amd::mfma::raw as mfma;
use crate::amd::wmma::raw as wmma;
use crate::ir::ir;
use crate::{Arch, Feature, arch, nvidia, unrolled};

/// Room for a lane's items of a fragment, line by line.
pub type Fragment = MaybeUninit<[u32; 16]>;

/// The depth of a fragment.
#[inline(always)]
pub fn depth<T>() -> u32 {
    if size_of::<T>() == 1 { 2 * LEAST } else { LEAST }
}

/// Declares NVIDIA's products of 16 rows and 8 columns, on pointers to the two lines' sums.
macro_rules! mma {
    ($($name:ident: $ty:literal $constraint:literal $shape:literal $operands:literal;)*) => {
        ir! {$(
            unsafe fn $name(upper: *mut u8, lower: *mut u8, a0: u32, a1: u32, a2: u32, a3: u32, b0: u32, b1: u32) {
                amd: "",
                ptx: concat!(
                    "%p1 = getelementptr i32, ptr %0, i32 1\n%p3 = getelementptr i32, ptr %1, i32 1
                    %c0 = load ", $ty, ", ptr %0\n%c1 = load ", $ty, ", ptr %p1
                    %c2 = load ", $ty, ", ptr %1\n%c3 = load ", $ty, ", ptr %p3
                    %d = call {", $ty, ", ", $ty, ", ", $ty, ", ", $ty, r#"} asm "mma.sync.aligned."#, $shape,
                    " {$0, $1, $2, $3}, ", $operands, r#", {$0, $1, $2, $3};", "="#, $constraint, ",=", $constraint, ",=",
                    $constraint, ",=", $constraint, r#",r,r,r,r,r,r,0,1,2,3"(i32 %2, i32 %3, i32 %4, i32 %5, i32 %6, i32 %7, "#,
                    $ty, " %c0, ", $ty, " %c1, ", $ty, " %c2, ", $ty, " %c3) convergent memory(none) nounwind willreturn\n",
                    mma!(@store $ty 0 "%0"), mma!(@store $ty 1 "%p1"), mma!(@store $ty 2 "%1"), mma!(@store $ty 3 "%p3")
                ),
            }
        )*}
    };
    (@store $ty:literal $index:literal $to:literal) => {
        concat!(
            "%d", $index, " = extractvalue {", $ty, ", ", $ty, ", ", $ty, ", ", $ty, "} %d, ", $index,
            "\nstore ", $ty, " %d", $index, ", ptr ", $to, "\n"
        )
    };
}

mma! {
    mma_f16_early: "float" "f" "m16n8k8.row.col.f32.f16.f16.f32" "{$4, $5}, {$8}";
    mma_f16_late: "float" "f" "m16n8k8.row.col.f32.f16.f16.f32" "{$6, $7}, {$9}";
    mma_f16: "float" "f" "m16n8k16.row.col.f32.f16.f16.f32" "{$4, $5, $6, $7}, {$8, $9}";
    mma_bf16: "float" "f" "m16n8k16.row.col.f32.bf16.bf16.f32" "{$4, $5, $6, $7}, {$8, $9}";
    mma_e4m3: "float" "f" "m16n8k32.row.col.f32.e4m3.e4m3.f32" "{$4, $5, $6, $7}, {$8, $9}";
    mma_e5m2: "float" "f" "m16n8k32.row.col.f32.e5m2.e5m2.f32" "{$4, $5, $6, $7}, {$8, $9}";
    mma_i8: "i32" "r" "m16n8k32.row.col.s32.s8.s8.s32" "{$4, $5, $6, $7}, {$8, $9}";
}

/// Whether the processor has an instruction for the type.
#[inline(always)]
pub fn exists<T: Operand>(lanes: Lanes) -> bool {
    let nothing = core::ptr::null_mut();
    // SAFETY: they run no instruction, and so use no pointer.
    unsafe {
        match arch() {
            Arch::NVIDIA => on_nvidia::<T, false>(nothing, 0, [0; 4], nothing),
            _ => on_amd::<T, false>(lanes, nothing.cast(), nothing.cast(), nothing.cast()),
        }
    }
}

/// Adds `left × right` to a fragment of a sum, if an instruction [`exists`]. A lane's lines of the sum begin `pitch`
/// items apart.
///
/// # Safety
///
/// All three have a lane's items of a fragment, and the wave is whole.
#[inline(always)]
pub unsafe fn multiply<T: Operand>(
    lanes: Lanes,
    sum: *mut T::Sum,
    pitch: u32,
    left: &Fragment,
    right: &Fragment,
) {
    // SAFETY: the caller vouches for them.
    unsafe {
        match arch() {
            Arch::NVIDIA => on_nvidia::<T, true>(
                sum.cast(),
                pitch as usize,
                left.as_ptr().cast::<[u32; 4]>().read(),
                right.as_ptr().cast(),
            ),
            _ => on_amd::<T, true>(lanes, sum.cast(), left.as_ptr().cast(), right.as_ptr().cast()),
        };
    }
}

/// # Safety
///
/// That of [`multiply`], if it `RUNS` the instruction.
#[inline(always)]
unsafe fn on_amd<T: Operand, const RUNS: bool>(
    lanes: Lanes,
    sum: *mut u8,
    left: *const u8,
    right: *const u8,
) -> bool {
    use Feature::*;
    let bytes = (depth::<T>() / lanes.operand_groups()) as usize * size_of::<T>();
    // Each line has what it needs, the bytes that an instruction takes from a lane, and the instruction.
    macro_rules! first_of {
        ($($has:expr, $each:literal, $instruction:path;)*) => {{
            $(if $has {
                if !RUNS {
                    return true;
                }
                for step in unrolled(0..bytes / $each) {
                    // SAFETY: the steps are within the fragments. The operands change places, as `axes` explains.
                    unsafe { $instruction(right.add(step * $each), left.add(step * $each), sum, 0) };
                }
                return true;
            })*
            false
        }};
    }
    let has = |feature| arch().has(feature);
    let (large, small) = (|feature| lanes.side == 32 && has(feature), has);
    match T::FORMAT {
        Format::F16 => first_of! {
            large(MfmaScaled), 16, mfma::f32_32x32x16_f16;
            large(Mfma), 8, mfma::f32_32x32x8_f16;
            small(Mfma), 8, mfma::f32_16x16x16_f16;
            small(WmmaGfx11), 32, wmma::f32_f16_gfx11;
            small(WmmaGfx12), 16, wmma::f32_f16_gfx12;
        },
        Format::Bf16 => first_of! {
            large(MfmaScaled), 16, mfma::f32_32x32x16_bf16;
            large(MfmaBf16), 8, mfma::f32_32x32x8_bf16;
            small(MfmaBf16), 8, mfma::f32_16x16x16_bf16;
            large(MfmaBf16x2), 4, mfma::f32_32x32x4_bf16;
            small(MfmaBf16x2), 4, mfma::f32_16x16x8_bf16;
            small(WmmaGfx11), 32, wmma::f32_bf16_gfx11;
            small(WmmaGfx12), 16, wmma::f32_bf16_gfx12;
        },
        Format::Float8 { feature, .. } if !has(feature) => false,
        Format::Float8 { is_e5m2: false, .. } => first_of! {
            large(Mfma), 8, mfma::f32_32x32x16_fp8_fp8;
            small(Mfma), 8, mfma::f32_16x16x32_fp8_fp8;
            small(WmmaGfx12), 8, wmma::f32_fp8_fp8;
        },
        Format::Float8 { is_e5m2: true, .. } => first_of! {
            large(Mfma), 8, mfma::f32_32x32x16_bf8_bf8;
            small(Mfma), 8, mfma::f32_16x16x32_bf8_bf8;
            small(WmmaGfx12), 8, wmma::f32_bf8_bf8;
        },
        Format::I8 => first_of! {
            large(MfmaScaled), 16, mfma::i32_32x32x32_i8;
            large(MfmaI8x8), 8, mfma::i32_32x32x16_i8;
            small(MfmaI8x8), 8, mfma::i32_16x16x32_i8;
            large(MfmaI8x4), 4, mfma::i32_32x32x8_i8;
            small(MfmaI8x4), 4, mfma::i32_16x16x16_i8;
            small(WmmaGfx11), 16, wmma::i32_i8_gfx11;
            small(WmmaGfx12), 8, wmma::i32_i8_gfx12;
        },
        Format::F32 => first_of! {
            large(Mfma), 4, mfma::f32_32x32x2_f32;
            small(Mfma), 4, mfma::f32_16x16x4_f32;
        },
    }
}

/// # Safety
///
/// That of [`multiply`], if it `RUNS` the instruction.
#[inline(always)]
unsafe fn on_nvidia<T: Operand, const RUNS: bool>(
    sum: *mut u32,
    pitch: usize,
    [a, b, c, d]: [u32; 4],
    right: *const u32,
) -> bool {
    // An instruction is for eight of the columns, which are one of a lane's lines of `right`.
    macro_rules! by {
        ($($instruction:ident),*) => {{
            if !RUNS {
                return true;
            }
            for half in unrolled(0..2) {
                // SAFETY: the caller vouches for both halves.
                unsafe {
                    let (upper, right) = (sum.add(2 * half), right.add(2 * half));
                    $($instruction(upper.cast(), upper.add(pitch).cast(), a, c, b, d, *right, *right.add(1));)*
                }
            }
            true
        }};
    }
    // Only a crate that multiplies 8-bit floats is to ask for their PTX.
    if const { matches!(T::FORMAT, Format::Float8 { feature: Feature::Fp8Ocp, .. }) } {
        let is_e5m2 = matches!(T::FORMAT, Format::Float8 { is_e5m2: true, .. });
        return nvidia::has_sm_89() && if is_e5m2 { by!(mma_e5m2) } else { by!(mma_e4m3) };
    }
    match T::FORMAT {
        Format::F16 if nvidia::has_sm_80() => by!(mma_f16),
        Format::F16 => by!(mma_f16_early, mma_f16_late),
        Format::Bf16 if nvidia::has_sm_80() => by!(mma_bf16),
        Format::I8 if nvidia::has_sm_80() => by!(mma_i8),
        _ => false,
    }
}
