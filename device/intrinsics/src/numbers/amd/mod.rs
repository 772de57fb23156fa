//! What only AMD processors can compute.

pub mod mfma;
pub mod wmma;

/// Defines functions that are one matrix instruction: `a × b + sum`. Each array has its IR type after
/// `as`. `$before` is passed ahead of each operand, and `$after` at the end.
macro_rules! instructions {
    ($module:literal: $(
        $(#[$doc:meta])*
        $name:ident($operand:ty as $operand_ir:literal, $sum:ty as $sum_ir:literal)
            if $available:expr => $intrinsic:literal $before:literal $after:literal;
    )*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(a: $operand, b: $operand, mut sum: $sum) -> $sum {
            $crate::ir::ir! {
                unsafe fn $name(a: *const u8, b: *const u8, sum: *mut u8) {
                    amd: concat!(
                        "%a = load ", $operand_ir, ", ptr %0, align 1\n",
                        "%b = load ", $operand_ir, ", ptr %1, align 1\n",
                        "%c = load ", $sum_ir, ", ptr %2, align 1\n",
                        "%d = call ", $sum_ir, " @llvm.amdgcn.", $module, ".", $intrinsic, "(",
                        $before, $operand_ir, " %a, ", $before, $operand_ir, " %b, ", $sum_ir, " %c",
                        $after, ")\nstore ", $sum_ir, " %d, ptr %2, align 1"
                    ),
                    ptx: ""
                }
            }
            $crate::ir::require!($available, concat!("amd::", $module, "::", stringify!($name)));
            $crate::numbers::matrix::expect_whole_wave();
            // SAFETY: the arrays have the sizes of their IR types, and every lane takes part.
            unsafe { $name((&raw const a).cast(), (&raw const b).cast(), (&raw mut sum).cast()) };
            sum
        }
    )*};
}
use instructions;
