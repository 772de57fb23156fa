//! An output buffer of which each thread can reach only its own items.

use crate::{Parameter, global_rank, global_size};

/// A kernel's view of a buffer that it writes.
///
/// Item `i` belongs to the thread whose [`global_rank`] is `i % global_size()`, so each has exactly
/// one writer under any launch.
pub struct Disjoint<T> {
    start: *mut T,
    len: usize,
}

impl<T> Disjoint<T> {
    /// Items in the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the whole buffer is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// This thread's items, each with its index. Together the threads cover the buffer.
    #[inline(always)]
    pub fn grid_stride(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let (start, len, stride) = (self.start, self.len, global_size());
        let mut next = global_rank();
        core::iter::from_fn(move || {
            let index = next;
            (index < len).then(|| {
                next = index + stride;
                // SAFETY: the index is in bounds and this thread's alone, it is yielded once, and
                // `self` stays borrowed for as long as the item is.
                (index, unsafe { &mut *start.add(index) })
            })
        })
    }

    /// The start of the whole buffer, for a kernel that shares it out in its own way.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.start
    }
}

impl<T> Parameter for Disjoint<T> {
    type Head = *mut T;
    type Tail = usize;

    #[inline(always)]
    unsafe fn assemble(start: *mut T, len: usize) -> Self {
        Self { start, len }
    }
}
