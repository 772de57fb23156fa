//! Each stream's record, and the memory that goes with it.
//!
//! Drivers may wait for a whole device when they free memory, so none of this is ever freed.

use std::mem::{ManuallyDrop, offset_of};
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use ruddle_contract::panic::{Claim, Claims, Destination, MOST_STREAMS, Report, StreamRecord};

use crate::error::within;
use crate::memory::PinnedPiece;
use crate::raw::{self, Failure, Pattern, RawResult, Space, Transfer};
use crate::{Code, Device};

/// A [`StreamRecord`]. Damaged code could write anything into it, so its index and size are kept here.
#[derive(Clone, Copy)]
pub struct Record {
    address: usize,
    index: usize,
    reports: usize,
}

impl Record {
    /// A record for a new stream, which is its own for as long as it keeps the piece.
    pub fn new(device: Device) -> RawResult<(Self, PinnedPiece)> {
        let reports = device.runtime.devices.len();
        let bytes = size_of::<StreamRecord>() + reports * size_of::<Report>();
        let piece = device.runtime.records.take(device, bytes, |address, index| {
            let asked = ("a total", index as u64 + 1, "streams");
            within(Code::OutOfMemory, asked, MOST_STREAMS as u64, device.runtime)?;
            let (index, own) = (index as u64, address as u64);
            let record = StreamRecord { full: 0, turn: 1, index, address: own, reports: [] };
            // SAFETY: the piece is new, and large enough.
            unsafe { pointer::<StreamRecord>(address).write(record) };
            Ok(())
        })?;
        Ok((Self { address: piece.address, index: piece.number, reports }, piece))
    }

    #[inline]
    pub fn destination(self, job: u64) -> Destination {
        Destination { record: self.address as u64, job }
    }

    /// Its `full` and its `turn`.
    fn state(self) -> [&'static AtomicU32; 2] {
        let offsets = [offset_of!(StreamRecord, full), offset_of!(StreamRecord, turn)];
        // SAFETY: a record is never freed, and every access to these is atomic.
        offsets.map(|offset| unsafe { AtomicU32::from_ptr(pointer(self.address + offset)) })
    }

    /// Not zero while it holds a panic.
    pub fn flag(self) -> &'static AtomicU32 {
        self.state()[0]
    }

    pub fn is_full(self) -> bool {
        self.flag().load(Acquire) != 0
    }

    /// The first panic since the last call, and a job that is no later than its launch.
    pub fn take(self) -> Option<(Failure, u64)> {
        let device = self.flag().load(Acquire).checked_sub(1)? as usize % self.reports;
        let reports = pointer::<Report>(self.address + offset_of!(StreamRecord, reports));
        // SAFETY: each device has a report, and writes it once in a turn, before it sets `full`.
        let Report { job, panic } = unsafe { reports.add(device).read_volatile() };
        self.reopen();
        Some((super::failure(&panic), job))
    }

    /// Lets a thread report again. In this order, no thread can use up the new turn unseen.
    pub fn reopen(self) {
        let [full, turn] = self.state();
        full.store(0, Release);
        turn.fetch_add(1, Release);
    }

    /// Two copies that set the `record` of the [`Destination`] at `to`, for a stream of the device that
    /// has `claims`. A driver would wait for the stream in one copy within the host.
    pub fn copies_to(self, to: usize, claims: usize) -> [Transfer; 2] {
        let claim = claims + offset_of!(Claims, streams) + self.index * size_of::<Claim>();
        let (relay, bytes) = (claim + offset_of!(Claim, relay), size_of::<u64>());
        [
            Transfer { to: relay, from: self.address + offset_of!(StreamRecord, address), bytes },
            Transfer { to: to + offset_of!(Destination, record), from: relay, bytes },
        ]
    }
}

impl Device {
    /// The address of its [`Claims`], which are made on first use.
    pub(crate) fn claims(self) -> RawResult<usize> {
        let mut claims = self.resident().claims.lock();
        if let Some(address) = *claims {
            return Ok(address);
        }
        let bytes = size_of::<Claims>();
        let memory = ManuallyDrop::new(raw::Memory::new(self, Space::Device, bytes)?);
        let (address, stream) = (memory.address(), raw::Stream::new(self)?);
        // SAFETY: the memory is new, and is never freed.
        unsafe {
            stream.fill(address, Pattern::Word(0), bytes / size_of::<u32>())?;
            stream.fill(
                address + offset_of!(Claims, device),
                Pattern::Word(self.index as u32),
                1,
            )?;
        }
        stream.synchronize()?;
        Ok(*claims.insert(address))
    }
}
