//! The table of allocations. A device address is a host address that is in this table.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};
use parking_lot::RwLock;

use crate::Cause;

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

    fn holds(&self, first: u64, end: u64, write: bool) -> bool {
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

    /// Lets kernels on `device` reach the memory of `peer`, or stops them. Returns whether that is a
    /// change.
    pub fn set_peer_access(&self, device: usize, peer: usize, enabled: bool) -> bool {
        let mut peers = self.peers.write();
        if enabled { peers.insert((device, peer)) } else { peers.remove(&(device, peer)) }
    }
}

/// One thread's window on [`Memory`]. It remembers what it has found, and keeps that mapped.
pub struct View<'m> {
    memory: &'m Memory,
    device: usize,
    found: Vec<Arc<Allocation>>,
}

impl<'m> View<'m> {
    pub fn new(memory: &'m Memory, device: usize) -> Self {
        Self { memory, device, found: Vec::new() }
    }

    /// Whether the bytes from `first` to `end` are in one allocation that is already known.
    #[inline]
    pub fn knows(&self, first: u64, end: u64, write: bool) -> bool {
        self.found.iter().any(|allocation| allocation.holds(first, end, write))
    }

    /// Checks an access. If it passes, the bytes stay mapped for as long as `self` lives.
    pub fn check(&mut self, address: u64, bytes: usize, write: bool) -> Result<(), Cause> {
        let end = address.saturating_add(bytes as u64);
        if self.knows(address, end, write) {
            return Ok(());
        }
        let allocations = self.memory.allocations.read();
        let below = allocations.range(..=address).next_back();
        let why = match below.filter(|(start, below)| address - *start < below.map.len() as u64) {
            None => "which is in no allocation".into(),
            Some((start, below)) if !below.holds(address, end, false) => {
                format!(
                    "which is at offset {} of an allocation of {} bytes",
                    address - start,
                    below.size
                )
            }
            Some((_, below)) if !below.holds(address, end, write) => "which is read-only".into(),
            Some((_, below)) => match below.owner {
                Owner::Device(owner) if !self.reaches(owner) => {
                    format!(
                        "which is on device {owner}, to which device {} has no peer access",
                        self.device
                    )
                }
                _ => {
                    self.found.push(below.clone());
                    return Ok(());
                }
            },
        };
        Err(Cause::BadAddress { address, bytes, why })
    }

    fn reaches(&self, owner: usize) -> bool {
        owner == self.device || self.memory.peers.read().contains(&(self.device, owner))
    }
}
