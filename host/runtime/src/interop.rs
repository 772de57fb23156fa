//! Sharing streams and memory with other code that uses the same driver.

use std::ffi::c_void;

use crate::error::refuse;
use crate::memory::Allocation;
use crate::order::{Access, InCapture, Job, Kind, Use};
use crate::raw::{self, RawResult};
use crate::{Buffer, Device, Pod, Result, Slice, SliceMut, Stream, Value};

impl Device {
    /// Someone else's `hipStream_t` or `CUstream` as a [`Stream`], on which their work and Ruddle's run in the order of
    /// the calls. Null is the driver's default stream. Dropping the result waits for the stream, and does not destroy it.
    ///
    /// While its owner captures it, launches become part of the owner's graph. Pass them
    /// [borrowed slices](Stream::borrow_slice) and wait for nothing meanwhile, and keep the `Stream` and the kernels for as
    /// long as that graph runs.
    ///
    /// # Safety
    ///
    /// `handle` is a stream of this device, and on `cuda` of its primary context. If it is the per-thread stream, only this thread uses the result. On an emulator it came from
    /// [`Stream::lend`]. It outlives the result, the events that are recorded on that, and the graphs that are launched on it.
    #[doc(alias = "from_raw", alias = "ExternalStream")]
    pub unsafe fn borrow_stream(self, handle: *mut c_void) -> Result<Stream> {
        if handle.is_null() && self.runtime.is_emulator() {
            refuse!(InvalidHandle, "{self} has no driver, and so no stream whose handle is null");
        }
        // SAFETY: the caller vouches for it.
        let stream = unsafe { raw::Stream::borrow(self, handle) };
        Ok(Stream::around(self, Kind::NonBlocking, stream)?)
    }
}

impl Stream {
    /// Someone else's memory as a [`Buffer`], which is ordered as any other. Its first use, on any stream, follows all that
    /// this stream has been given so far, by Ruddle or not. Dropping it waits for the work that uses it, and frees nothing.
    ///
    /// # Safety
    ///
    /// `start` points to `len` aligned items in this device's own memory, or on an emulator in the host's. Until the result
    /// and every graph that uses it have been dropped, they stay there, no other buffer has them, and other code
    /// touches them only within [`lend`](Self::lend).
    #[doc(alias = "from_raw_parts")]
    pub unsafe fn borrow_buffer<T: Pod>(&self, start: *mut T, len: usize) -> Result<Buffer<T>> {
        let start = non_null(start, len)?;
        // An atomic update of 16 bits may rewrite the word around them, which is in the same page.
        let (bytes, unit) = (len * size_of::<T>(), if size_of::<T>() == 2 { 4 } else { 1 });
        let reached = start - start % unit..(start + bytes).next_multiple_of(unit);
        // SAFETY: the caller vouches for the memory.
        let allocation = unsafe { Allocation::borrowed(self.device(), start, reached) };
        let uses = [Use::whole(&allocation.resource, Access::Write)];
        self.count_foreign_work("borrowing a buffer", &uses)?;
        Ok(Buffer::around(allocation, len))
    }

    /// Memory whose owner orders it by this stream, as PyTorch's allocator does. Ruddle neither orders it nor waits for it.
    ///
    /// # Safety
    ///
    /// `start` points to `len` aligned items in this device's own memory. The result is used only on this stream. Until that
    /// work has run the items stay there, and nothing writes them but work that is ordered against it.
    pub unsafe fn borrow_slice<T: Pod>(&self, start: *const T, len: usize) -> Result<Slice<'_, T>> {
        let allocation = self.0.unordered.get_or_init(|| Allocation::unordered(self.device()));
        Ok(Slice::within(allocation, non_null(start, len)?, len))
    }

    /// The same, to write.
    ///
    /// # Safety
    ///
    /// That of [`borrow_slice`](Self::borrow_slice), for reads too. No other slice of the same call has any of the items.
    pub unsafe fn borrow_slice_mut<T: Pod>(
        &self,
        start: *mut T,
        len: usize,
    ) -> Result<SliceMut<'_, T>> {
        // SAFETY: the caller vouches for it.
        unsafe { self.borrow_slice(start, len) }.map(SliceMut)
    }

    /// Gives `call` the stream's `hipStream_t` or `CUstream`, with its device as the current one, for a vendor library to queue
    /// work on. That work is ordered, and keeps its buffers alive, as a launch with these `values` would.
    ///
    /// [`Slice::as_ptr`] gives a buffer's address. No other thread may replay a graph that uses the buffers during the call. It
    /// cannot be captured.
    #[doc(alias = "as_raw")]
    pub fn lend<R>(&self, values: &[Value], call: impl FnOnce(*mut c_void) -> R) -> Result<R> {
        /// Counts the work once it is queued, even if the call panics. A wait in between did not cover it.
        struct Afterwards<'a>(&'a Stream, &'a [Use<'a>]);
        impl Drop for Afterwards<'_> {
            fn drop(&mut self) {
                // What could refuse it has been checked, and every later call tells of a lost device.
                let _ = self.0.count_foreign_work(WHAT, self.1);
            }
        }
        const WHAT: &str = "lending a stream";
        let uses = Vec::from_iter(values.iter().filter_map(Value::memory).map(|it| it.used()));
        self.count_foreign_work(WHAT, &uses)?;
        let _afterwards = Afterwards(self, &uses);
        let handle = self.0.backend.handle();
        Ok(raw::with_current(self.device(), || call(handle))?)
    }

    /// Whether one of its kernels has panicked since the last wait. It waits for nothing and calls no driver, so a program that
    /// leaves waiting to a stream's owner can ask before each launch.
    pub fn has_panicked(&self) -> bool {
        self.0.record.is_full()
    }

    /// Whether it is borrowed, and its owner is capturing it. A wait would then end that capture.
    pub fn is_owner_capturing(&self) -> bool {
        self.0.backend.is_owner_capturing()
    }

    fn count_foreign_work(&self, what: &str, uses: &[Use]) -> RawResult {
        let job =
            Job { what, uses: uses.iter().copied(), peers: &[], in_capture: InCapture::Refuse };
        // SAFETY: there is no work.
        unsafe { self.submit(job, &[]) }
    }
}

/// The address of a slice. Frameworks give null for an empty one, at which no slice of a kernel's may start.
fn non_null<T>(start: *const T, len: usize) -> RawResult<usize> {
    if start.is_null() && len == 0 {
        return Ok(align_of::<T>());
    }
    let end = len.checked_mul(size_of::<T>()).and_then(|it| it.checked_add(start.addr()));
    if start.is_null() || !start.is_aligned() || end.is_none_or(|end| end > isize::MAX as usize) {
        refuse!(InvalidValue, "{start:?} is no array of {len} {}", std::any::type_name::<T>());
    }
    Ok(start.expose_provenance())
}
