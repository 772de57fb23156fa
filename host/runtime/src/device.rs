//! Devices, and access from one to another.

use std::fmt;

use parking_lot::Mutex;

use crate::error::refuse;
use crate::kernel::{Cache, Output};
use crate::memory::Pool;
use crate::{Properties, Result, Runtime, Stream};

/// A GPU, real or emulated.
#[derive(Clone, Copy)]
pub struct Device {
    pub(crate) runtime: &'static Runtime,
    pub(crate) index: usize,
}

/// What a runtime keeps for each device.
pub struct Resident {
    properties: Properties,
    pub kernels: Cache,
    pub output: Output,
    pub pool: Pool,
    pub claims: Mutex<Option<usize>>,
    pub null_stream: Mutex<Option<Stream>>,
}

impl Resident {
    pub fn new(properties: Properties) -> Self {
        Self {
            pool: Pool::new(&properties),
            properties,
            kernels: Cache::default(),
            output: Output::default(),
            claims: Mutex::default(),
            null_stream: Mutex::default(),
        }
    }
}

impl Device {
    /// The first device of [`Runtime::open_default`].
    pub fn open_default() -> Result<Self> {
        Runtime::open_default()?.device(0)
    }

    /// The runtime that it belongs to.
    pub fn runtime(self) -> &'static Runtime {
        self.runtime
    }

    /// Its number in that runtime.
    pub fn index(self) -> usize {
        self.index
    }

    /// What it is, and its limits.
    pub fn properties(self) -> &'static Properties {
        &self.resident().properties
    }

    pub(crate) fn resident(self) -> &'static Resident {
        &self.runtime.devices[self.index]
    }

    /// Waits for all of its streams, and returns the first failure of their work, or of a dropped stream's.
    ///
    /// If it has [a borrowed stream](Self::borrow_stream), it waits for all other code's work on the device too.
    ///
    /// As in HIP, it is refused during any capture, and invalidates them all.
    pub fn synchronize(self) -> Result {
        let mut state = self.runtime.state.lock();
        state.refuse_during_any_capture(crate::Code::StreamCaptureUnsupported, "a device sync")?;
        let wait = state.wait_for_device(self);
        drop(state);
        Ok(wait.finish_and_report(self.runtime)?)
    }

    /// Whether its kernels could reach the memory of `peer`. A device is not its own peer.
    pub fn can_access_peer(self, peer: Self) -> Result<bool> {
        self.runtime.owns("a device", peer.runtime)?;
        Ok(self != peer && self.runtime.backend.can_access_peer(self.index, peer.index)?)
    }

    /// Lets its kernels and fills reach the memory of `peer`, but not the other way round. Copies
    /// need no peer access.
    pub fn enable_peer_access(self, peer: Self) -> Result {
        self.check_peer(peer)?;
        let mut state = self.runtime.state.lock();
        if state.peers.contains(&(self.index, peer.index)) {
            refuse!(PeerAccessAlreadyEnabled, "{self} has access to {peer} already");
        }
        match self.runtime.backend.set_peer_access(self.index, peer.index, true) {
            // Other code in the process may have enabled it.
            Err(failure) if failure.code == crate::Code::PeerAccessAlreadyEnabled => {}
            enabled => enabled?,
        }
        state.peers.insert((self.index, peer.index));
        Ok(())
    }

    /// Ends that access, once the work that is queued on this device has finished.
    pub fn disable_peer_access(self, peer: Self) -> Result {
        self.check_peer(peer)?;
        let mut state = self.runtime.state.lock();
        if !state.peers.remove(&(self.index, peer.index)) {
            refuse!(PeerAccessNotEnabled, "{self} has no access to {peer}");
        }
        let wait = state.wait_for_device(self);
        drop(state);
        wait.finish(self.runtime)?;
        Ok(self.runtime.backend.set_peer_access(self.index, peer.index, false)?)
    }

    fn check_peer(self, peer: Self) -> Result {
        if !self.can_access_peer(peer)? {
            refuse!(InvalidDevice, "{peer} cannot be a peer of {self}");
        }
        Ok(())
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.runtime, other.runtime) && self.index == other.index
    }
}

impl Eq for Device {}

/// Such as `device 0 (Emulated gfx942)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "device {} ({})", self.index, self.properties().name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
