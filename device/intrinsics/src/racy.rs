//! Loads and stores that may race, or read what nothing wrote.
//!
//! In Rust either is undefined behaviour, but in LLVM's memory model neither is: such a load gives
//! `undef`, and `freeze` turns that into one fixed value. So these are written in IR, a word at a
//! time. They compile to plain loads and stores, which the back end merges into wide ones.

use bytemuck::Pod;

use crate::ir::ir;

trait Word: Copy {
    unsafe fn load(at: *const Self) -> Self;
    unsafe fn store(at: *mut Self, word: Self);
}

macro_rules! words {
    ($($ty:ty: $ir:literal),*) => {$(
        const _: () = {
            ir! {
                unsafe fn load(at: *const $ty) -> $ty {
                    gpu: concat!("%word = load ", $ir, ", ptr %0\n%r = freeze ", $ir, " %word"),
                }
                unsafe fn store(at: *mut $ty, word: $ty) {
                    gpu: concat!("store ", $ir, " %1, ptr %0"),
                }
            }

            impl Word for $ty {
                #[inline(always)]
                unsafe fn load(at: *const Self) -> Self {
                    // SAFETY: the caller vouches for `at`.
                    unsafe { load(at) }
                }
                #[inline(always)]
                unsafe fn store(at: *mut Self, word: Self) {
                    // SAFETY: the caller vouches for `at`.
                    unsafe { store(at, word) }
                }
            }
        };
    )*};
}

words!(u8: "i8", u16: "i16", u32: "i32", u64: "i64");

/// Runs `$body` for each of the widest words that tile a `$ty`, as `$word` number `$index`.
macro_rules! each_word {
    ($ty:ty, |$word:ident, $index:ident| $body:expr) => {
        match align_of::<$ty>() {
            1 => each_word!(@ u8, $ty, $word, $index, $body),
            2 => each_word!(@ u16, $ty, $word, $index, $body),
            4 => each_word!(@ u32, $ty, $word, $index, $body),
            _ => each_word!(@ u64, $ty, $word, $index, $body),
        }
    };
    (@ $chosen:ty, $ty:ty, $word:ident, $index:ident, $body:expr) => {{
        type $word = $chosen;
        let mut $index = 0;
        // LLVM would hoist the access out of a loop that runs once, and drop its source line.
        if const { size_of::<$ty>() == size_of::<$word>() } {
            $body;
        } else {
            while $index < size_of::<$ty>() / size_of::<$word>() {
                $body;
                $index += 1;
            }
        }
    }};
}

/// # Safety
///
/// `at` must be in bounds and aligned.
#[inline(always)]
pub unsafe fn load<T: Pod>(at: *const T) -> T {
    let mut value = T::zeroed();
    let to = &raw mut value;
    // SAFETY: the words lie inside both values, and any bits are a valid `T`.
    unsafe { each_word!(T, |W, i| *to.cast::<W>().add(i) = W::load(at.cast::<W>().add(i))) };
    value
}

/// # Safety
///
/// `at` must be in bounds and aligned, and be read only by [`load`] and by atomics.
#[inline(always)]
pub unsafe fn store<T: Pod>(at: *mut T, value: T) {
    let from = &raw const value;
    // SAFETY: the words lie inside both values, and a `Pod` has no padding.
    unsafe { each_word!(T, |W, i| W::store(at.cast::<W>().add(i), *from.cast::<W>().add(i))) };
}
