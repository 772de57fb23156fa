//! Memory that the threads of a block share.

use bytemuck::Pod;

use crate::span::Span;
use crate::{Atomic, AtomicValue, barrier, block_dim, marker, thread_rank};

/// An array in shared memory, made by [`shared!`](crate::shared) or [`dynamic_shared`].
///
/// Items are copied in and out. Put a [`barrier`] between one thread's [`set`](Self::set) and
/// another's [`get`](Self::get). Without one, or before the first write, `get` returns some `T`,
/// but which is unspecified. That is a wrong result and never undefined behaviour, because every
/// bit pattern is a valid [`Pod`] and no plain reference to an item exists.
#[derive(Clone, Copy)]
#[doc(alias = "LDS")]
pub struct Shared<T>(Span<T, true>);

impl<T: Pod> Shared<T> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn __start(array: impl Fn() -> *mut u8) -> *mut T {
        array().cast()
    }

    /// # Safety
    ///
    /// `start` must lead to `len` items that only `Shared` values reach.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn __new(start: *mut T, len: usize) -> Self {
        Self(Span { start, len })
    }

    /// Items in the array.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len
    }

    /// Whether the array is empty.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.len == 0
    }

    /// The address of the first item.
    #[inline(always)]
    pub fn as_mut_ptr(self) -> *mut T {
        self.0.start
    }

    /// The `len` items from `first`. Panics if they reach out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn part(self, first: usize, len: usize) -> Self {
        Self(self.0.part(first, len))
    }

    /// The same memory, as the items of another type that fit in it. Panics unless it is aligned for those.
    #[inline(always)]
    #[track_caller]
    pub fn cast<U: Pod>(self) -> Shared<U> {
        Shared(self.0.try_cast().expect("the shared memory is not aligned for the type"))
    }

    /// Reads an item. Panics if `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        self.0.get(index)
    }

    /// Writes an item. Panics if `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        self.0.set(index, value);
    }

    /// Sets every item to `value`. All threads of the block call it and share the work; it ends
    /// with a [`barrier`].
    #[inline(always)]
    pub fn fill(self, value: T) {
        let (mut index, threads) = (thread_rank() as usize, block_dim().volume() as usize);
        while index < self.0.len {
            self.set(index, value);
            index += threads;
        }
        barrier();
    }
}

impl<T: AtomicValue> Shared<T> {
    /// An item, for atomic operations at [`Scope::Block`](crate::Scope::Block). Panics if `index`
    /// is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn atomic(&self, index: usize) -> &Atomic<T> {
        // SAFETY: `at` checks the bounds. A race with `get` or `set` only leaves a value unspecified.
        unsafe { Atomic::from_ptr(self.0.at(index)) }
    }
}

/// Declares static shared memory: `shared!([f32; 256])` is a [`Shared<f32>`] of 256 items.
///
/// Each place that names the macro has one array, however often it runs; in a generic function, one
/// for each instance. The type and the length may use generic parameters: `shared!([T; N * N])`.
#[macro_export]
#[doc(alias = "LDS", alias = "__shared__")]
macro_rules! shared {
    ([$item:ty; $len:expr]) => {{
        // The closure is never inlined by rustc, so the link step sees one call and makes one array.
        // Unlike a nested function, it can use the caller's generic parameters.
        let start = $crate::Shared::<$item>::__start(
            #[inline(never)]
            || $crate::__shared(
                const { ::core::mem::size_of::<$item>() * $len },
                const { ::core::mem::align_of::<$item>() },
            ),
        );
        let len: usize = const { $len };
        // SAFETY: that is the start of so many items in shared memory.
        unsafe { $crate::Shared::__new(start, len) }
    }};
    ([$item:ty; $len:expr] = $($value:tt)*) => {
        ::core::compile_error!("shared memory cannot have an initial value; call `fill` on the array")
    };
}

/// The shared memory that the launch asked for with `Launch::shared_bytes`, as items of `T`.
///
/// Every call gives the same memory, which is aligned to 16 bytes.
#[inline(always)]
#[doc(alias = "LDS")]
pub fn dynamic_shared<T: Pod>() -> Shared<T> {
    const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 16) };
    let len = marker::dynamic_shared_bytes() as usize / size_of::<T>();
    Shared(Span { start: marker::dynamic_shared().cast(), len })
}
