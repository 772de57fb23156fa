//! The host's half of `ruddle_device::panic`.

use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use ruddle_device::panic::{RECORD_POINTER, Record, Text};

use crate::raw::{self, Answer, Failure, Space, Transfer};
use crate::{Code, Detail, Device, Thread};

/// Where a module's kernels report a panic. It must not outlive the memory that came with it.
pub struct PanicRecord(usize);

impl PanicRecord {
    /// Gives a module a record, if any of its kernels can panic.
    pub fn attach(device: Device, module: &raw::Module) -> Answer<Option<(raw::Memory, Self)>> {
        let variable = match module.variable(RECORD_POINTER) {
            Err(failure) if failure.code == Code::NotFound => return Ok(None),
            found => found?,
        };
        let memory = raw::Memory::new(device, Space::Pinned, size_of::<Record>())?;
        let (address, stream) = (memory.address(), raw::Stream::new(device)?);
        let from = (&raw const address).expose_provenance();
        // SAFETY: the record is new, the variable is a pointer, and `address` outlives the copy.
        unsafe {
            with_exposed_provenance_mut::<Record>(address).write_bytes(0, 1);
            stream.copy(Transfer { to: variable, from, bytes: 8, device_to_device: false })?;
        }
        stream.synchronize()?;
        Ok(Some((memory, Self(address))))
    }

    /// The first panic since the last call.
    pub fn take(&self) -> Option<Failure> {
        let record = with_exposed_provenance_mut::<Record>(self.0);
        // SAFETY: the record is live, and the device writes the rest only while `full` is clear.
        let Record { line, block, thread, kernel, file, message, .. } = unsafe {
            let full = AtomicU32::from_ptr(&raw mut (*record).full);
            (full.load(Acquire) != 0).then_some(())?;
            let copy = record.read_volatile();
            full.store(0, Release);
            copy
        };
        let (kernel, file, message) = (text(&kernel), text(&file), text(&message));
        let colon = if message.is_empty() { "" } else { ": " };
        let summary = format!(
            "kernel `{kernel}` panicked at {file}:{line} in block {block:?}, thread {thread:?}\
             {colon}{message}"
        );
        let thread = Thread { kernel, block, index: thread };
        Some(Failure::new(Code::Assert, summary).with(Detail::Panic {
            thread,
            file,
            line,
            message,
        }))
    }
}

fn text<const N: usize>(text: &Text<N>) -> String {
    String::from_utf8_lossy(&text.bytes[..N.min(text.len as usize)]).into_owned()
}
