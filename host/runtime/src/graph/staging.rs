//! Copies and fills that a driver would do on the CPU, as ones that it only queues.
//!
//! A replay is queued whole under its stream's lock, so none of its calls may wait for a device.

use crate::Device;
use crate::raw::{self, RawResult, Transfer};
use crate::work::Work;

/// Larger work goes through the memory in several parts.
const MOST_BYTES: usize = 16 << 20;

/// A node's work, by way of memory of its own.
pub struct Staged {
    /// For one stream, in this order.
    pub parts: Vec<Work<'static>>,
    _memory: raw::Memory,
}

impl Staged {
    /// Nothing, if the work needs no detour.
    pub fn new(device: Device, work: &Work) -> RawResult<Option<Self>> {
        let (to, bytes, space) = match *work {
            Work::Copy { transfer, detour: Some(space) } => (transfer.to, transfer.bytes, space),
            Work::Fill { to, pattern, count, detour: Some(space) } => {
                (to, count * pattern.bytes(), space)
            }
            _ => return Ok(None),
        };
        let room = bytes.min(MOST_BYTES);
        let memory = raw::Memory::new(device, space, room)?;
        let (via, mut parts) = (memory.address(), Vec::new());
        if let Work::Fill { pattern, .. } = *work {
            parts.push(Work::Fill {
                to: via,
                pattern,
                count: room / pattern.bytes(),
                detour: None,
            });
        }
        for offset in (0..bytes).step_by(room) {
            let bytes = room.min(bytes - offset);
            let copy =
                |from, to| Work::Copy { transfer: Transfer { to, from, bytes }, detour: None };
            if let Work::Copy { transfer, .. } = work {
                parts.push(copy(transfer.from + offset, via));
            }
            parts.push(copy(via, to + offset));
        }
        Ok(Some(Self { parts, _memory: memory }))
    }
}
