//! Owned, typed memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::allocation::ALIGNMENT;
use super::{Allocation, Place, Slice, SliceMut};
use crate::raw::RawResult;
use crate::{Device, Pod, Result, Stream};

/// Marks a [`Buffer`] in a device's own memory.
#[derive(Debug)]
#[non_exhaustive]
pub struct OnDevice;

/// An array of `T` that it owns, like a `Box<[T]>`.
///
/// [`Stream::upload`](crate::Stream::upload) and [`Stream::zeros`](crate::Stream::zeros) make one
/// in device memory; a [`HostBuffer`](crate::HostBuffer) is one that the host can reach too.
/// Dropping one in device memory waits for nothing: its memory goes to the device's pool, or stays with a graph that uses
/// it. Dropping any other waits for the work that uses it, unless a graph keeps it alive.
pub struct Buffer<T, P = OnDevice> {
    pub(super) allocation: Allocation,
    len: usize,
    _types: PhantomData<(T, P)>,
}

impl<T: Pod, P> Buffer<T, P> {
    pub(crate) fn allocate(device: Device, place: Place, len: usize) -> RawResult<Self> {
        if place != Place::Pageable {
            device.runtime.state.lock().refuse_if_unsafe("allocating")?;
        }
        Self::with(len, |bytes| Allocation::new(device, place, bytes))
    }

    fn with(len: usize, allocate: impl FnOnce(u64) -> RawResult<Allocation>) -> RawResult<Self> {
        const { assert!(align_of::<T>() <= ALIGNMENT, "a buffer is aligned to 256 bytes") };
        let bytes = len.saturating_mul(size_of::<T>()) as u64;
        // An atomic update of 16 bits may rewrite the word around them.
        let spare = if size_of::<T>() == 2 { bytes % 4 } else { 0 };
        Ok(Self::around(allocate(bytes.saturating_add(spare))?, len))
    }

    pub(crate) fn around(allocation: Allocation, len: usize) -> Self {
        Self { allocation, len, _types: PhantomData }
    }
}

impl Stream {
    /// A new buffer in this device's memory, whose items are unspecified until work writes them: HIP's `hipMallocAsync`.
    ///
    /// It may be made during any capture. The graph then owns the memory, and no replay may rely on what is in it before
    /// the captured work has written it. The emulator's checking reports a kernel that reads an item too early.
    #[doc(alias = "hipMallocAsync", alias = "cudaMallocAsync")]
    pub fn temporary<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let capture = self.state().member(self.0.slot);
        Ok(Buffer::with(len, |bytes| Allocation::pooled(self, bytes, capture))?)
    }

    /// The same, under HIP's rules for `hipMalloc` during a capture.
    pub(crate) fn allocate<T: Pod>(&self, len: usize) -> RawResult<Buffer<T>> {
        self.state().refuse_if_unsafe("allocating")?;
        Buffer::with(len, |bytes| Allocation::pooled(self, bytes, None))
    }
}

impl<T, P> Buffer<T, P> {
    /// Its items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that allocated it.
    pub fn device(&self) -> Device {
        self.allocation.device
    }

    /// A part of it, to read. Panics if `range` is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        Slice::within(&self.allocation, self.allocation.address, self.len).slice(range)
    }

    /// A part of it, to write. Panics if `range` is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        SliceMut(self.slice(range))
    }

    /// See [`SliceMut::split_at_mut`].
    #[track_caller]
    pub fn split_at_mut(&mut self, mid: usize) -> (SliceMut<'_, T>, SliceMut<'_, T>) {
        self.slice(..).split_to_write(mid)
    }

    /// See [`Slice::chunks`].
    #[track_caller]
    pub fn chunks(&self, size: usize) -> impl ExactSizeIterator<Item = Slice<'_, T>> {
        self.slice(..).chunks(size)
    }

    /// See [`SliceMut::chunks_mut`].
    #[track_caller]
    pub fn chunks_mut(&mut self, size: usize) -> impl ExactSizeIterator<Item = SliceMut<'_, T>> {
        self.chunks(size).map(SliceMut)
    }
}

impl<T, P> fmt::Debug for Buffer<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.slice(..).fmt(f)
    }
}
