//! Copies and fills.

use std::iter::once;

use crate::error::refuse;
use crate::fill::{self, Detours};
use crate::memory::Place;
use crate::order::{Access, InCapture, Job, Use};
use crate::raw::{RawResult, Route, Space, Transfer};
use crate::work::Work;
use crate::{Buffer, Code, Device, Pod, Result, Slice, SliceMut, Stream};

impl Stream {
    /// A new buffer of zeros in this device's memory.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.allocate(len)?;
        // A replay must not clear it again, and it must be clear before any replay.
        self.repeat(buffer.slice(..), &[0], InCapture::Run)?;
        Ok(buffer)
    }

    /// A new buffer in this device's memory that nothing has written: HIP's `hipMalloc`. The
    /// emulator's checking mode reports a kernel that reads it too early.
    ///
    /// # Safety
    ///
    /// An item must not be read, by the host or by a kernel, before it has been written.
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(self.allocate(len)?)
    }

    /// A new buffer in this device's memory, with a copy of `items`. It waits for the stream.
    pub fn upload<T: Pod>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(items.len())?;
        self.write(items, &mut buffer)?;
        Ok(buffer)
    }

    /// Waits for the stream, and returns a copy of `from`.
    pub fn download<'a, T: Pod>(&self, from: impl Into<Slice<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        let Ok(mut items) = bytemuck::allocation::try_zeroed_vec(from.len()) else {
            refuse!(OutOfMemory, "the host cannot allocate {} bytes", from.bytes());
        };
        self.read(from, &mut items)?;
        Ok(items)
    }

    /// Copies a slice of the host's to a buffer, and waits until that is done.
    pub fn write<'a, T: Pod>(&self, from: &[T], to: impl Into<SliceMut<'a, T>>) -> Result {
        let to = to.into().0;
        same_length(from.len(), to.len())?;
        let ends = [from.as_ptr().expose_provenance(), to.address];
        self.copy_borrowed("a copy from a Rust slice", ends, to.bytes(), to.used(Access::Write))
    }

    /// Copies a buffer to a slice of the host's, and waits until that is done.
    pub fn read<'a, T: Pod>(&self, from: impl Into<Slice<'a, T>>, to: &mut [T]) -> Result {
        let from = from.into();
        same_length(from.len(), to.len())?;
        let ends = [from.address, to.as_mut_ptr().expose_provenance()];
        self.copy_borrowed("a copy to a Rust slice", ends, from.bytes(), from.used(Access::Read))
    }

    /// Queues a copy between two buffers of one length, of any kind and on any devices.
    ///
    /// Outside a capture, a copy to or from pageable memory first waits for the stream, as drivers
    /// do. On a GPU, so does one with no side in a device's memory, and on `hip` one between devices
    /// that cannot be peers.
    pub fn copy<'a, T: Pod>(
        &self,
        from: impl Into<Slice<'a, T>>,
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result {
        let (from, to) = (from.into(), to.into().0);
        same_length(from.len(), to.len())?;
        let (source, destination) = (from.allocation, to.allocation);
        [source, destination]
            .iter()
            .try_for_each(|it| self.device().runtime.owns("a handle", it.device.runtime))?;
        let uses = [from.used(Access::Read), to.used(Access::Write)];
        let job = Job {
            what: "a copy",
            uses: uses.into_iter(),
            peers: &[],
            in_capture: InCapture::Record,
        };
        let detour = self.detour(source.route_to(destination))?;
        let blocks =
            detour.is_some() || [source.place, destination.place].contains(&Place::Pageable);
        let work =
            copying(Transfer { to: to.address, from: from.address, bytes: to.bytes() }, detour);
        let submit = if blocks { Self::submit_blocking } else { Self::submit };
        // SAFETY: the job uses both buffers, which the borrows show to be distinct.
        Ok(unsafe { submit(self, job, work.as_slice()) }?)
    }

    /// If the driver would block on `route`, the kind of memory by way of which it would not.
    fn detour(&self, route: Route) -> RawResult<Option<Space>> {
        let space =
            if matches!(route, Route::BetweenDevices(..)) { Space::Pinned } else { Space::Device };
        Ok(self.device().runtime.backend.blocks_in(route)?.then_some(space))
    }

    /// Queues setting every item to `value`. One whose bytes repeat every one, two or four is HIP's `hipMemsetD8Async` or
    /// `hipMemsetD32Async`. Any other is written once and doubled by copies, each of which is a node in a graph.
    ///
    /// Outside a capture on a GPU, a fill of pinned or managed memory may first wait for the stream.
    pub fn fill<'a, T: Pod>(&self, to: impl Into<SliceMut<'a, T>>, value: T) -> Result {
        Ok(self.repeat(to.into().0, bytemuck::bytes_of(&value), InCapture::Record)?)
    }

    /// Queues setting every byte to `byte`: HIP's `hipMemsetAsync`.
    pub fn fill_bytes<'a, T: Pod>(&self, to: impl Into<SliceMut<'a, T>>, byte: u8) -> Result {
        Ok(self.repeat(to.into().0, &[byte], InCapture::Record)?)
    }

    fn repeat<T>(&self, to: Slice<T>, item: &[u8], in_capture: InCapture) -> RawResult {
        let peer = to.allocation.peer_access_from(self.device())?;
        let route =
            if to.allocation.place == Place::DEVICE { Route::Direct } else { Route::HostFill };
        let copy = self.detour(to.allocation.route_to(to.allocation))?;
        let work =
            fill::repeat(item, to.address, to.bytes(), Detours { fill: self.detour(route)?, copy });
        let uses = once(to.used(Access::Write));
        let job = Job { what: "a fill", uses, peers: peer.as_slice(), in_capture };
        let submit =
            if work.iter().any(Work::has_detour) { Self::submit_blocking } else { Self::submit };
        // SAFETY: the job uses the items, and the work stays within them.
        unsafe { submit(self, job, &work) }
    }

    pub(crate) fn copy_borrowed(
        &self,
        what: &'static str,
        [from, to]: [usize; 2],
        bytes: usize,
        buffer: Use,
    ) -> Result {
        let job = Job { what, uses: once(buffer), peers: &[], in_capture: InCapture::Refuse };
        // SAFETY: there is no work. This wait reports the failures of what the copy follows.
        unsafe { self.submit(job.clone(), &[])? };
        self.synchronize()?;
        let work = copying(Transfer { to, from, bytes }, None);
        // SAFETY: the job uses the buffer, and the slice stays borrowed until the stream drains.
        let queued = unsafe { self.submit_blocking(job, work.as_slice()) };
        Ok(queued.and(self.drain())?)
    }
}

/// HIP's synchronous calls. Each runs on the null stream and waits for it. As in HIP, they are
/// refused during any capture, and invalidate them all.
impl Device {
    /// [`Stream::copy`], synchronously: HIP's `hipMemcpy`.
    pub fn copy<'a, T: Pod>(
        self,
        from: impl Into<Slice<'a, T>>,
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result {
        self.synchronously("a synchronous copy", |stream| stream.copy(from, to))
    }

    /// [`Stream::fill`], synchronously: HIP's `hipMemsetD8` and `hipMemsetD32`.
    pub fn fill<'a, T: Pod>(self, to: impl Into<SliceMut<'a, T>>, value: T) -> Result {
        self.synchronously("a synchronous fill", |stream| stream.fill(to, value))
    }

    /// [`Stream::fill_bytes`], synchronously: HIP's `hipMemset`.
    pub fn fill_bytes<'a, T: Pod>(self, to: impl Into<SliceMut<'a, T>>, byte: u8) -> Result {
        self.synchronously("a synchronous fill", |stream| stream.fill_bytes(to, byte))
    }

    fn synchronously(self, what: &str, work: impl FnOnce(&Stream) -> Result) -> Result {
        self.runtime.state.lock().refuse_during_any_capture(Code::StreamCaptureImplicit, what)?;
        let stream = self.null_stream()?;
        work(&stream)?;
        stream.synchronize()
    }
}

fn copying(transfer: Transfer, detour: Option<Space>) -> Option<Work<'static>> {
    (transfer.bytes > 0).then_some(Work::Copy { transfer, detour })
}

fn same_length(from: usize, to: usize) -> RawResult {
    if from != to {
        refuse!(InvalidValue, "a copy of {from} items has a destination of {to}; slice the longer");
    }
    Ok(())
}
