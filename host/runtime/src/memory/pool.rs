//! A device's memory that buffers have given back, for later ones to take without the driver.
//!
//! A block keeps its [`Resource`], so the timeline orders the new buffer's work behind the old one's as it does any two
//! uses. Taking and giving back therefore wait for nothing. Only freeing does, since drivers then wait for the device.
//!
//! The pool's lock comes before the runtime's, and no block is dropped under either.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::order::{Member, Resource};
use crate::{Device, Properties, Runtime, Stream};

/// Blocks that are still in use may come to this much before an allocation waits for them, whatever the limit.
const LEAST_BACKLOG: u64 = 256 << 20;
/// An allocation looks at so many blocks at most, so that those of other streams do not slow it.
const MOST_CANDIDATES: usize = 64;

/// One allocation of the driver's.
pub struct Block {
    pub resource: Arc<Resource>,
    pub address: usize,
    pub bytes: usize,
    /// The capture of which it was a temporary.
    pub capture: Option<Member>,
}

pub struct Pool(Mutex<Spare>);

struct Spare {
    /// By their sizes, and then their resources' keys.
    blocks: BTreeMap<(usize, u64), Block>,
    bytes: u64,
    limit: u64,
}

impl Spare {
    /// Removes the largest blocks that `may_go`, until at most `bytes` are left.
    fn shrink_to(&mut self, bytes: u64, may_go: impl Fn(&Block) -> bool) -> Vec<Block> {
        let mut keys = Vec::new();
        for (&key, block) in self.blocks.iter().rev() {
            if self.bytes <= bytes {
                break;
            }
            if may_go(block) {
                self.bytes -= block.bytes as u64;
                keys.push(key);
            }
        }
        keys.iter().filter_map(|key| self.blocks.remove(key)).collect()
    }
}

impl Pool {
    /// An emulated device keeps nothing that it could free, so that a dangling pointer faults.
    pub fn new(properties: &Properties) -> Self {
        let limit = if properties.emulated { 0 } else { properties.memory_bytes / 8 };
        Self(Mutex::new(Spare { blocks: BTreeMap::new(), bytes: 0, limit }))
    }
}

impl Runtime {
    /// Runs when the host has seen work finish.
    pub(crate) fn trim_pools(&'static self) {
        (0..self.devices.len()).for_each(|index| Device { runtime: self, index }.trim_pool());
    }
}

impl Stream {
    /// A block that no other stream is still using. A temporary of a `capture` may be one that an earlier one had.
    pub(super) fn take_block(&self, bytes: usize, capture: Option<Member>) -> Option<Block> {
        let device = self.device();
        // The emulator finds an access past a buffer's end only if its block ends there.
        let most = if device.properties().emulated { bytes } else { bytes + bytes / 4 };
        let (mut spare, mut state) = (device.resident().pool.0.lock(), self.state());
        let candidates = spare.blocks.range((bytes, 0)..=(most, u64::MAX));
        let (&key, _) =
            candidates.take(MOST_CANDIDATES).find(|(_, block)| {
                match Arc::strong_count(&block.resource) {
                    1 => state.hand_over(&block.resource, self.0.slot),
                    2 => capture.is_some_and(|it| {
                        block.capture == Some(it) && state.has_recorded(it, &block.resource)
                    }),
                    _ => false,
                }
            })?;
        spare.bytes -= key.0 as u64;
        spare.blocks.remove(&key)
    }
}

impl Device {
    /// The bytes that dropped buffers have left in its pool.
    pub fn pooled_bytes(self) -> u64 {
        self.resident().pool.0.lock().bytes
    }

    /// Sets how many bytes its pool keeps for later buffers, and frees the rest, which waits for their work. The limit
    /// starts as an eighth of the device's memory, or as zero if that is emulated.
    #[doc(alias = "hipMemPoolTrimTo", alias = "hipMemPoolAttrReleaseThreshold")]
    pub fn set_pool_limit(self, bytes: u64) {
        self.resident().pool.0.lock().limit = bytes;
        self.shrink_pool(bytes);
    }

    /// Frees all but so many bytes, and waits for their work.
    pub(super) fn shrink_pool(self, bytes: u64) {
        let _freed_outside_the_lock = self.resident().pool.0.lock().shrink_to(bytes, |_| true);
    }

    pub(super) fn give_back(self, block: Block) {
        let mut spare = self.resident().pool.0.lock();
        spare.bytes += block.bytes as u64;
        spare.blocks.insert((block.bytes, block.resource.key), block);
        drop(spare);
        self.trim_pool();
    }

    /// Frees what is over the limit, as far as that waits for nothing.
    fn trim_pool(self) {
        let mut spare = self.resident().pool.0.lock();
        if spare.bytes <= spare.limit {
            return;
        }
        let (state, limit) = (self.runtime.state.lock(), spare.limit);
        if self.runtime.is_emulator() || state.is_idle(self) {
            let freed = spare.shrink_to(limit, |it| state.is_done_with(&it.resource, it.capture));
            drop((state, spare));
            drop(freed);
        }
    }

    /// Runs before the driver is asked for more. It forgets the blocks that graphs have come to own, and keeps a host that
    /// runs ahead from filling the memory with dropped buffers.
    pub(super) fn tidy_pool(self, bytes: usize) {
        let (mut spare, state) = (self.resident().pool.0.lock(), self.runtime.state.lock());
        let is_a_graphs = |_: &_, it: &mut Block| {
            Arc::strong_count(&it.resource) > 1 && it.capture.is_some_and(|it| !state.is_open(it))
        };
        let rivals = (bytes, 0)..=(bytes + bytes / 4, u64::MAX);
        let owned =
            Vec::from_iter(spare.blocks.extract_if(rivals, is_a_graphs).take(MOST_CANDIDATES));
        spare.bytes -= owned.iter().map(|(_, it)| it.bytes as u64).sum::<u64>();
        let backlog = spare.limit.max(LEAST_BACKLOG);
        drop((state, spare));
        drop(owned);
        self.shrink_pool(backlog);
    }
}
