//! The view of a buffer that any thread may write anywhere.

use crate::Pod;
use crate::parameter::description::{Access, Kind};
use crate::parameter::{Parameter, Words};
use crate::span::Span;

/// A kernel's view of a buffer in which any thread may read and write any item.
///
/// Items are copied in and out. If one thread's [`set`](Self::set) is not ordered with another's access to that
/// item, by a barrier or by fences and atomics, the item holds some `T`, but which is unspecified. That is a
/// wrong result and never undefined behaviour, as it is in [`Shared`](crate::Shared), and the emulator's checking
/// reports it as a race.
#[derive(Clone, Copy)]
pub struct Scatter<T>(Span<T, false>);

impl<T: Pod> Scatter<T> {
    /// The view of `len` items from `start`.
    ///
    /// # Safety
    ///
    /// They must be valid and aligned for as long as it or a copy is used, and no reference to them may exist.
    #[inline(always)]
    pub unsafe fn from_raw_parts(start: *mut T, len: usize) -> Self {
        Self(Span { start, len })
    }

    /// Items in the view.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len
    }

    /// Whether it has none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.len == 0
    }

    /// The address of the first item.
    #[inline(always)]
    pub fn as_mut_ptr(self) -> *mut T {
        self.0.start
    }

    /// The view of all but the first `count` items. Panics if there are fewer.
    #[inline(always)]
    #[track_caller]
    pub fn skip(self, count: usize) -> Self {
        Self(self.0.skip(count))
    }

    /// The `len` items from `first`. Panics if they reach out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn part(self, first: usize, len: usize) -> Self {
        Self(self.0.part(first, len))
    }

    /// The same memory, as the items of another type that fit in it, if it is aligned for those.
    #[inline(always)]
    pub fn try_cast<U: Pod>(self) -> Option<Scatter<U>> {
        self.0.try_cast().map(Scatter)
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
}

// SAFETY: it reads and writes items of that type.
unsafe impl<T: Pod> Parameter<'_> for Scatter<T> {
    const KIND: Kind = Kind::Slice;
    const ACCESS: Access = Access::Write;
    type Item = T;

    #[inline(always)]
    unsafe fn assemble(words: Words) -> Self {
        Self(Span { start: words.pointer.cast(), len: words.first })
    }
}
