//! How a kernel's parameters cross from the host.

/// A type that a kernel can take.
///
/// | In the kernel | The launcher takes | A C host passes |
/// |---|---|---|
/// | an integer up to 64 bits, `f32`, `f64` | the same | the same |
/// | `&[T]` | `&Buffer<T>` or a slice of one | pointer, `size_t` length |
/// | `&[Atomic<T>]` | `&Buffer<T>` or a slice of one | pointer, `size_t` length |
/// | [`Disjoint<T>`](crate::Disjoint) | `&mut Buffer<T>` or a mutable slice of one | pointer, `size_t` length |
/// | `*const T` | `&Buffer<T>`, a slice of one, or the pointer | pointer |
/// | `*mut T` | `&mut Buffer<T>`, a mutable slice of one, or the pointer | pointer |
/// | [`Grid`](crate::Grid) | nothing | pointer to 8 zeroed bytes of device memory |
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "kernels take numbers, `&[T]`, `&[Atomic<T>]`, `Disjoint<T>` and raw pointers"
)]
pub trait Parameter {
    /// The first machine-level argument.
    #[doc(hidden)]
    type Head;
    /// The second one, or `()`.
    #[doc(hidden)]
    type Tail;

    /// # Safety
    ///
    /// The halves must be those of the launch, and be assembled once.
    #[doc(hidden)]
    unsafe fn assemble(head: Self::Head, tail: Self::Tail) -> Self;
}

macro_rules! as_they_are {
    ($($(for<$generic:ident>)? ($ty:ty)),*) => {$(
        impl<$($generic)?> Parameter for $ty {
            type Head = Self;
            type Tail = ();

            #[inline(always)]
            unsafe fn assemble(head: Self, (): ()) -> Self {
                head
            }
        }
    )*};
}

as_they_are! {
    (u8), (i8), (u16), (i16), (u32), (i32), (u64), (i64), (usize), (isize), (f32), (f64),
    for<T> (*const T), for<T> (*mut T)
}

impl<T> Parameter for &[T] {
    type Head = *const T;
    type Tail = usize;

    #[inline(always)]
    unsafe fn assemble(start: *const T, len: usize) -> Self {
        // SAFETY: the host passes a live buffer, never null, that nothing writes to during the
        // launch except through atomics.
        unsafe { core::slice::from_raw_parts(start, len) }
    }
}
