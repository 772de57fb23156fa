//! Memory that the threads of a block share.

use crate::marker;

/// An array in shared memory, made by [`shared!`](crate::shared) or [`dynamic_shared`].
///
/// It starts uninitialised in every block. Indices are checked; that accesses do not race is for
/// the caller to ensure, usually with a [`barrier`](crate::barrier).
#[derive(Clone, Copy)]
pub struct Shared<T> {
    start: *mut T,
    len: usize,
}

impl<T: Copy> Shared<T> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn __new<const N: usize>(array: *mut [T; N]) -> Self {
        Self { start: array.cast(), len: N }
    }

    /// Items in the array.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether the array is empty.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The address of an item. Panics if `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at(self, index: usize) -> *mut T {
        assert!(index < self.len, "shared memory index out of bounds");
        self.start.wrapping_add(index)
    }

    /// Reads an item. Panics if `index` is out of bounds.
    ///
    /// # Safety
    ///
    /// The item must have been written, and no other thread may write it between the barriers that
    /// surround this call.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(self, index: usize) -> T {
        // SAFETY: `at` checks the bounds, and the caller rules out races.
        unsafe { self.at(index).read() }
    }

    /// Writes an item. Panics if `index` is out of bounds.
    ///
    /// # Safety
    ///
    /// No other thread may read or write the item between the barriers that surround this call.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(self, index: usize, value: T) {
        // SAFETY: `at` checks the bounds, and the caller rules out races.
        unsafe { self.at(index).write(value) }
    }
}

/// Declares static shared memory: `shared!([f32; 256])` is a [`Shared<f32>`] of 256 items.
///
/// Each place that names the macro has one array for each type, however often it runs. The type and
/// the length may use the kernel's generic parameters.
#[macro_export]
macro_rules! shared {
    ([$item:ty; $len:expr]) => {{
        // Never inlined by rustc, so that the link step sees one call and makes one array.
        #[inline(never)]
        fn array<A>() -> *mut A {
            $crate::__shared(const { size_of::<A>() }, const { align_of::<A>() }).cast()
        }
        $crate::Shared::__new(array::<[$item; $len]>())
    }};
}

/// The shared memory that the launch asked for with `Launch::shared_bytes`, as items of `T`.
///
/// Every call gives the same memory, which is aligned to 16 bytes.
#[inline(always)]
pub fn dynamic_shared<T: Copy>() -> Shared<T> {
    const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 16) };
    let len = marker::dynamic_shared_bytes() as usize / size_of::<T>();
    Shared { start: marker::dynamic_shared().cast(), len }
}
