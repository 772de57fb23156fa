//! The table of allocations. A device address is a host address that is in this table.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw, UncheckedAdvice};
use parking_lot::{Mutex, RwLock};

use crate::written::Written;
use crate::{Cause, Refusal, Region};

/// Unused bytes follow each allocation, so that running off one does not land in the next. A
/// machine for checking has more of them.
const GAP_BYTES: usize = 4096;
const CHECKED_GAP_BYTES: usize = 64 << 10;
/// How many freed allocations such a machine remembers, and the most address space that they keep.
const MOST_FREED: usize = 4096;
const MOST_FREED_BYTES: u64 = 16 << 30;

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
    pub written: Written,
}

impl Allocation {
    pub fn new(size: usize, owner: Owner, writable_from: usize) -> Option<Self> {
        Self::with_gap(size, GAP_BYTES, owner, writable_from)
    }

    fn with_gap(size: usize, gap: usize, owner: Owner, writable_from: usize) -> Option<Self> {
        let map = MmapMut::map_anon(size.checked_add(gap)?).ok()?;
        // Only advice. Huge pages make a large buffer several times quicker to touch.
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Self::within(map.into(), size, owner, writable_from))
    }

    fn within(map: MmapRaw, size: usize, owner: Owner, writable_from: usize) -> Self {
        let (size, writable_from) = (size as u64, writable_from as u64);
        Self { map, size, owner, writable_from, written: Written::new(size, true) }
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
    pub fn writable(&self) -> Range<u64> {
        self.writable_from..self.size
    }

    /// How far `address` is from its bytes.
    fn distance(&self, address: u64) -> u64 {
        self.start().saturating_sub(address) + address.saturating_sub(self.start() + self.size)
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
    checked: bool,
    /// The oldest first. They keep their addresses, and have given up their pages.
    freed: Mutex<VecDeque<Arc<Allocation>>>,
    spare_packets: Mutex<Vec<Allocation>>,
}

impl Memory {
    /// A machine for [checking](crate::Options::check). It knows which bytes of device memory have
    /// been written, and remembers freed allocations. Its host must say what it writes, with
    /// [`note_fill`](Self::note_fill) and [`note_copy`](Self::note_copy).
    pub fn checked() -> Self {
        Self { checked: true, ..Self::default() }
    }

    /// The address of `size` new bytes, aligned to a page, unless the host has no room.
    pub fn allocate(&self, size: usize, owner: Owner) -> Option<u64> {
        let gap = if self.checked { CHECKED_GAP_BYTES } else { GAP_BYTES };
        let mut allocation = Allocation::with_gap(size, gap, owner, 0)?;
        // The host writes its own memory unseen.
        allocation.written = Written::new(size as u64, !self.checked || owner == Owner::Host);
        Some(self.insert(allocation))
    }

    /// The allocation that has `bytes` bytes at `address`, and the offset of those, unless all of it
    /// has been written.
    fn unfinished(&self, address: u64, bytes: u64) -> Option<(Arc<Allocation>, u64)> {
        let allocations = self.checked.then(|| self.allocations.read())?;
        let (start, found) = allocations.range(..=address).next_back()?;
        let is_it = found.holds(address, address.saturating_add(bytes), false);
        (is_it && !found.written.is_whole()).then(|| (found.clone(), address - start))
    }

    /// Takes note that the host has written `bytes` bytes at `to`.
    pub fn note_fill(&self, to: u64, bytes: u64) {
        if let Some((allocation, offset)) = self.unfinished(to, bytes) {
            allocation.written.mark(offset..offset + bytes);
        }
    }

    /// Takes note of a copy. Bytes that nothing had written at `from` do not count as written.
    pub fn note_copy(&self, to: u64, from: u64, bytes: u64) {
        let mut done = 0;
        if let Some((source, offset)) = self.unfinished(from, bytes) {
            while let Some(gap) = source.written.gap(offset + done..offset + bytes) {
                self.note_fill(to + done, gap.start - offset - done);
                done = gap.end - offset;
            }
        }
        self.note_fill(to + done, bytes - done);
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
        let answer = (allocation.size as usize, allocation.owner);
        if self.checked {
            self.remember(allocation);
        }
        Some(answer)
    }

    fn remember(&self, mut allocation: Arc<Allocation>) {
        if let Some(unused) = Arc::get_mut(&mut allocation) {
            unused.written = Written::new(0, true);
            // SAFETY: nothing may use the memory any more, and it would read as zeros if it did.
            let _only_advice = unsafe { unused.map.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
        let mut freed = self.freed.lock();
        let mut bytes: u64 = freed.iter().map(|allocation| allocation.size).sum();
        while freed.len() >= MOST_FREED || bytes > MOST_FREED_BYTES {
            bytes -= freed.pop_front().map_or(0, |oldest| oldest.size);
        }
        freed.push_back(allocation);
    }

    /// Zeros for a launch's packet and arguments, which kernels may only read. Mapping a page takes
    /// longer than an empty launch, so they are those of an earlier one if they fit.
    pub(crate) fn packet(&self, size: usize, device: usize) -> Option<Allocation> {
        let (spare, owner) = (self.spare_packets.lock().pop(), Owner::Device(device));
        let Some(Allocation { map, .. }) = spare.filter(|it| it.map.len() >= size + GAP_BYTES)
        else {
            return Allocation::new(size, owner, size);
        };
        let mut packet = Allocation::within(map, size, owner, size);
        packet.write(0, &vec![0; size]).map(|()| packet)
    }

    /// Takes back a [`packet`](Self::packet) that has been inserted.
    pub(crate) fn retire(&self, address: u64) {
        let packet = self.allocations.write().remove(&address);
        self.spare_packets.lock().extend(packet.and_then(Arc::into_inner));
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
        let Some(below) = below.filter(|below| below.holds(address, end, false)) else {
            let (above, freed) = (allocations.range(address..).next(), self.freed.lock());
            let live = below.into_iter().chain(above.map(|(_, above)| above));
            let all = live.map(|it| (it, false)).chain(freed.iter().map(|it| (it, true)));
            let near = all.filter(|(it, _)| it.distance(address) < CHECKED_GAP_BYTES as u64);
            let (why, region) = match near.min_by_key(|(it, _)| it.distance(address)) {
                Some((freed, true)) => (Refusal::Freed, freed.region()),
                Some((live, false)) => (Refusal::OutOfBounds, live.region()),
                None => (Refusal::OutOfBounds, Region::Unknown),
            };
            return Err(Cause::bad(why, address, bytes, region));
        };
        let why = match below.owner {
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
