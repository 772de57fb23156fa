//! Borrowed parts of buffers, whatever their kind of memory.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use super::{Allocation, Buffer};
use crate::error::refuse;
use crate::order::{Access, Extent, Use};
use crate::{Device, Pod, Result};

/// A part of a [`Buffer`] that work may read, like a `&[T]`.
pub struct Slice<'a, T> {
    pub(crate) allocation: &'a Allocation,
    pub(crate) address: usize,
    len: usize,
    _item: PhantomData<&'a T>,
}

/// A part of a [`Buffer`] that work may write, like a `&mut [T]`.
pub struct SliceMut<'a, T>(pub(crate) Slice<'a, T>);

impl<'a, T> Slice<'a, T> {
    pub(crate) fn within(allocation: &'a Allocation, address: usize, len: usize) -> Self {
        Self { allocation, address, len, _item: PhantomData }
    }

    /// A use of just its items.
    pub(crate) fn used(self, access: Access) -> Use<'a> {
        let extent = Extent::new(self.address, self.bytes());
        Use { resource: &self.allocation.resource, access, extent }
    }

    #[track_caller]
    pub(super) fn split_to_write(self, mid: usize) -> (SliceMut<'a, T>, SliceMut<'a, T>) {
        (SliceMut(self.slice(..mid)), SliceMut(self.slice(mid..)))
    }

    /// Its items.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether it has no items.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    pub(crate) fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    /// The device that allocated it.
    pub fn device(self) -> Device {
        self.allocation.device
    }

    /// Its address, on the host and on every device. What is done through the pointer is neither
    /// ordered nor kept alive.
    pub fn as_ptr(self) -> *const T {
        std::ptr::with_exposed_provenance(self.address)
    }

    /// A part of it. Panics if `range` is out of bounds.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        assert!(start <= end && end <= self.len, "{start}..{end} is not within {self:?}");
        let len = end - start;
        Self { address: self.address + start * size_of::<T>(), len, ..self }
    }

    /// Its parts of `size` items each, of which the last may be shorter. Panics if `size` is zero.
    #[track_caller]
    pub fn chunks(self, size: usize) -> impl ExactSizeIterator<Item = Self> {
        assert!(size > 0, "a chunk has at least one item");
        (0..self.len)
            .step_by(size)
            .map(move |start| self.slice(start..start + size.min(self.len - start)))
    }

    /// The same bytes as items of another type, if they are aligned for it and divide evenly.
    pub fn cast<U: Pod>(self) -> Result<Slice<'a, U>> {
        let (Self { allocation, address, .. }, bytes) = (self, self.bytes());
        if bytes.checked_rem(size_of::<U>()) != Some(0) || address % align_of::<U>() != 0 {
            refuse!(
                InvalidValue,
                "{bytes} bytes at {address:#x} are no array of {}",
                type_name::<U>()
            );
        }
        Ok(Slice { allocation, address, len: bytes / size_of::<U>(), _item: PhantomData })
    }
}

impl<'a, T> SliceMut<'a, T> {
    /// Its items.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The device that allocated it.
    pub fn device(&self) -> Device {
        self.0.device()
    }

    /// See [`Slice::as_ptr`].
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.as_ptr().cast_mut()
    }

    /// A part of it, to read. Panics if `range` is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        self.0.slice(range)
    }

    /// A part of it, to write. Panics if `range` is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        SliceMut(self.0.slice(range))
    }

    /// The items before `mid`, and the rest. Streams that write one part each run at once. Panics if `mid` is past the end.
    #[track_caller]
    pub fn split_at_mut(&mut self, mid: usize) -> (SliceMut<'_, T>, SliceMut<'_, T>) {
        self.0.split_to_write(mid)
    }

    /// [`Slice::chunks`], to write. Streams that write different ones run at once.
    #[track_caller]
    pub fn chunks_mut(&mut self, size: usize) -> impl ExactSizeIterator<Item = SliceMut<'_, T>> {
        self.0.chunks(size).map(SliceMut)
    }

    /// See [`Slice::cast`].
    pub fn cast<U: Pod>(self) -> Result<SliceMut<'a, U>> {
        self.0.cast().map(SliceMut)
    }
}

impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<'_, T> {}

impl<'a, T, P> From<&'a Buffer<T, P>> for Slice<'a, T> {
    fn from(buffer: &'a Buffer<T, P>) -> Self {
        buffer.slice(..)
    }
}

impl<'a, T> From<&'a SliceMut<'_, T>> for Slice<'a, T> {
    fn from(slice: &'a SliceMut<'_, T>) -> Self {
        slice.0
    }
}

impl<'a, T, P> From<&'a mut Buffer<T, P>> for SliceMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T, P>) -> Self {
        buffer.slice_mut(..)
    }
}

impl<'a, T> From<&'a mut SliceMut<'_, T>> for SliceMut<'a, T> {
    fn from(slice: &'a mut SliceMut<'_, T>) -> Self {
        Self(slice.0)
    }
}

impl<T> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "[{}; {}] at {:#x} of {}",
            type_name::<T>(),
            self.len,
            self.address,
            self.device()
        )
    }
}

impl<T> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
