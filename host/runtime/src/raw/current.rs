//! What a driver keeps for each thread, and shares with all other code in the process.

use super::{Backend, RawResult};
use crate::Device;

const RELAXED: u32 = 2;

/// Runs `call` with `device` as the driver's current one.
pub fn with_current<R>(device: Device, call: impl FnOnce() -> R) -> RawResult<R> {
    let (mut call, mut result) = (Some(call), None);
    device
        .runtime
        .backend
        .with_current(device.index, &mut || result = call.take().map(|it| it()))?;
    Ok(result.expect("the backend has called it"))
}

/// Waits for all of a device's streams, whoever made them.
pub fn synchronize_device(device: Device) -> RawResult {
    device.runtime.backend.synchronize_device(device.index)
}

/// While it lives, the thread may allocate and wait, though other code is capturing a stream in the driver.
pub struct Relaxed {
    backend: &'static dyn Backend,
    before: u32,
}

impl Relaxed {
    pub fn new(device: Device) -> RawResult<Self> {
        let backend = &*device.runtime.backend;
        Ok(Self { backend, before: backend.exchange_capture_mode(RELAXED)? })
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        // The same call has just worked.
        let _ = self.backend.exchange_capture_mode(self.before);
    }
}
