//! Short loops that are sure to be unrolled, which keeps an array in registers.

use bytemuck::Zeroable;

/// An array of zeros. For `[zero; N]` rustc writes a loop, which LLVM unrolls only once it is in the kernel. There, each
/// of thousands of such loops would cost a walk over all the code.
#[inline(always)]
pub fn zeros<T: Zeroable, const N: usize>() -> [T; N] {
    Zeroable::zeroed()
}

/// Calls `body` with each number below `N`, which is at most 32.
///
/// The butterflies have hundreds of these. As loops, or expanded by rustc, they take LLVM half as long again. So this
/// is not marked for inlining, which LLVM does anyway for a function with one caller.
pub fn repeat<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 32, "the loop is too long to unroll") };
    macro_rules! calls {
        ($($index:literal)*) => {$(
            if const { N > $index } {
                body($index);
            }
        )*};
    }
    calls!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
}

/// [`repeat`], with a body that is inlined whatever its size: `unrolled!(i < 4 => x[i] = y[i])`.
macro_rules! unrolled {
    ($index:ident < $count:tt => $body:expr) => {
        crate::repeat::repeat::<$count>(
            #[inline(always)]
            |$index| $body,
        )
    };
}
pub(crate) use unrolled;
