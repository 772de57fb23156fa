//! Items that any thread may copy in and out, wherever they are.

use crate::{Pod, racy};

/// What [`Shared`](crate::Shared) and [`Scatter`](crate::Scatter) are. No reference to its items exists, but to atomics.
#[derive(Clone, Copy)]
pub struct Span<T, const IS_SHARED: bool> {
    pub start: *mut T,
    pub len: usize,
}

impl<T: Pod, const IS_SHARED: bool> Span<T, IS_SHARED> {
    #[inline(always)]
    #[track_caller]
    fn expect(is_inside: bool) {
        match IS_SHARED {
            true => assert!(is_inside, "shared memory index out of bounds"),
            false => assert!(is_inside, "index out of bounds"),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub fn at(self, index: usize) -> *mut T {
        Self::expect(index < self.len);
        // SAFETY: the index is in bounds.
        unsafe { self.start.add(index) }
    }

    #[inline(always)]
    #[track_caller]
    pub fn part(self, first: usize, len: usize) -> Self {
        Self::expect(len <= self.len && first <= self.len - len);
        // SAFETY: they are in bounds.
        Self { start: unsafe { self.start.add(first) }, len }
    }

    #[inline(always)]
    #[track_caller]
    pub fn skip(self, count: usize) -> Self {
        Self::expect(count <= self.len);
        // SAFETY: that is within the items, or is their end.
        Self { start: unsafe { self.start.add(count) }, len: self.len - count }
    }

    #[inline(always)]
    pub fn try_cast<U: Pod>(self) -> Option<Span<U, IS_SHARED>> {
        const { assert!(size_of::<U>() > 0, "items of no size fill no memory") };
        let (start, len) = (self.start.cast::<U>(), self.len * size_of::<T>() / size_of::<U>());
        // LLVM cannot see how an address in shared memory is aligned.
        let is_aligned = align_of::<U>() <= align_of::<T>() || start.is_aligned();
        if is_aligned { Some(Span { start, len }) } else { None }
    }

    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        // SAFETY: `at` checks the bounds.
        unsafe { racy::load(self.at(index)) }
    }

    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: `at` checks the bounds, and no reference to the items exists but to atomics.
        unsafe { racy::store(self.at(index), value) }
    }
}
