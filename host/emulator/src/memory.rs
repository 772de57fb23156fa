//! The table of allocations. A device address is a host address that is in this table.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};
use parking_lot::RwLock;

use crate::{Cause, Refusal, Region};

/// Who can reach an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// One device, and those that have peer access to it.
    Device(usize),
    /// Every device: pinned and managed memory.
    Host,
}

/// Mapped pages, of which kernels may use the first `size` bytes.
pub struct Allocation {
    map: MmapRaw,
    size: u64,
    owner: Owner,
    /// Kernels may write from this offset on. Code and constants come before it.
    writable_from: u64,
}

impl Allocation {
    pub fn new(size: usize, owner: Owner, writable_from: usize) -> Option<Self> {
        // The further page keeps allocations apart, so that running off one never lands in the next.
        let map = MmapMut::map_anon(size.checked_add(4096)?).ok()?;
        // Only advice. Huge pages make a large buffer several times quicker to touch.
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Self {
            map: map.into(),
            size: size as u64,
            owner,
            writable_from: writable_from as u64,
        })
    }

    pub fn start(&self) -> u64 {
        self.map.as_mut_ptr().expose_provenance() as u64
    }

    /// Copies `bytes` to `offset`, before the allocation is shared.
    pub fn write(&mut self, offset: u64, bytes: &[u8]) -> Option<()> {
        // SAFETY: the mapping is this long, and `&mut self` is its only user.
        let all =
            unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr(), self.size as usize) };
        all.get_mut(offset as usize..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(())
    }

    /// Word `index`, or zero past the end, before the allocation is shared.
    pub fn word(&self, index: usize) -> u32 {
        if 4 * index as u64 >= self.size {
            return 0;
        }
        // SAFETY: the word is aligned and begins in the mapping, which has a further page.
        unsafe { self.map.as_ptr().cast::<u32>().add(index).read() }
    }

    pub fn region(&self) -> Region {
        let device = if let Owner::Device(device) = self.owner { Some(device) } else { None };
        Region::Allocation { start: self.start(), bytes: self.size, device }
    }

    /// The offsets, from [`start`](Self::start), that kernels may write.
    pub fn writable(&self) -> std::ops::Range<u64> {
        self.writable_from..self.size
    }

    #[inline]
    pub fn holds(&self, first: u64, end: u64, write: bool) -> bool {
        let start = self.start();
        first >= start + if write { self.writable_from } else { 0 } && end <= start + self.size
    }
}

/// The memory of a machine with any number of devices.
#[derive(Default)]
pub struct Memory {
    allocations: RwLock<BTreeMap<u64, Arc<Allocation>>>,
    /// The first of a pair can reach the memory of the second.
    peers: RwLock<BTreeSet<(usize, usize)>>,
}

impl Memory {
    /// The address of `size` new bytes, aligned to a page, unless the host has no room.
    pub fn allocate(&self, size: usize, owner: Owner) -> Option<u64> {
        Allocation::new(size, owner, 0).map(|allocation| self.insert(allocation))
    }

    pub(crate) fn insert(&self, allocation: Allocation) -> u64 {
        let start = allocation.start();
        self.allocations.write().insert(start, Arc::new(allocation));
        start
    }

    /// Frees the allocation that starts at `address`, and returns its size and owner. A kernel that
    /// is using it keeps the pages until it ends.
    pub fn free(&self, address: u64) -> Option<(usize, Owner)> {
        let allocation = self.allocations.write().remove(&address)?;
        Some((allocation.size as usize, allocation.owner))
    }

    pub(crate) fn remove(&self, address: u64) {
        self.allocations.write().remove(&address);
    }

    /// The allocation within which `device` may make an access.
    pub(crate) fn admit(
        &self,
        device: usize,
        address: u64,
        bytes: usize,
        write: bool,
    ) -> Result<Arc<Allocation>, Cause> {
        let (allocations, end) = (self.allocations.read(), address.saturating_add(bytes as u64));
        let below = allocations.range(..=address).next_back().map(|(_, below)| below);
        let Some(below) = below.filter(|below| address - below.start() < below.map.len() as u64)
        else {
            return Err(Cause::bad(Refusal::OutOfBounds, address, bytes, Region::Unknown));
        };
        let why = match below.owner {
            _ if !below.holds(address, end, false) => Refusal::OutOfBounds,
            _ if !below.holds(address, end, write) => Refusal::ReadOnly,
            Owner::Device(owner)
                if owner != device && !self.peers.read().contains(&(device, owner)) =>
            {
                Refusal::NoPeerAccess
            }
            _ => return Ok(below.clone()),
        };
        Err(Cause::bad(why, address, bytes, below.region()))
    }

    /// Lets kernels on `device` reach the memory of `peer`, or stops them. Returns whether that is a
    /// change.
    pub fn set_peer_access(&self, device: usize, peer: usize, enabled: bool) -> bool {
        let mut peers = self.peers.write();
        if enabled { peers.insert((device, peer)) } else { peers.remove(&(device, peer)) }
    }
}
