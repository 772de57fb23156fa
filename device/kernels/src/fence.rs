//! Message passing through a fence.
//!
//! The writer stores [`PAYLOAD`] to cell 0, fences, and stores [`FLAG`] to cell 1. The reader loads
//! cell 1, fences, and loads cell 0. A reader that saw the flag must see the payload. The accesses
//! are relaxed atomics, because LLVM orders volatile ones even without a fence.

use ruddle_device::Ordering::{Relaxed, SeqCst};
use ruddle_device::{Atomic, Scope, barrier, dynamic_shared, fence, global_rank, kernel, pause};

/// What the writer stores first.
pub const PAYLOAD: i32 = 10;
/// What the writer stores second.
pub const FLAG: i32 = 20;
/// Stands for a role that no thread of a launch has.
pub const NOBODY: u32 = u32::MAX;

/// The `SCOPE` of a fence among one block's threads.
pub const BLOCK: u8 = 0;
/// The `SCOPE` of a fence among one device's threads.
pub const DEVICE: u8 = 1;
/// The `SCOPE` of a fence among all devices and the host.
pub const SYSTEM: u8 = 2;

fn scope<const SCOPE: u8>() -> Scope {
    match SCOPE {
        BLOCK => Scope::Block,
        DEVICE => Scope::Device,
        _ => Scope::System,
    }
}

type Cells<'a> = [&'a Atomic<i32>; 2];

fn write([payload, flag]: Cells, scope: Scope) {
    payload.store(PAYLOAD, Relaxed, scope);
    fence(SeqCst, scope);
    flag.store(FLAG, Relaxed, scope);
}

fn read([payload, flag]: Cells, seen: Cells, scope: Scope, wait: bool) {
    while wait && flag.load(Relaxed, scope) != FLAG {
        pause();
    }
    // Nothing tests this value, because waiting for it would do the fence's work.
    let flag_seen = flag.load(Relaxed, scope);
    fence(SeqCst, scope);
    seen[0].store(payload.load(Relaxed, scope), Relaxed, scope);
    seen[1].store(flag_seen, Relaxed, scope);
}

fn play(cells: Cells, seen: Cells, scope: Scope, writer: u32, reader: u32, wait: u32) {
    if global_rank() == writer as usize {
        write(cells, scope);
    } else if global_rank() == reader as usize {
        read(cells, seen, scope, wait != 0);
    }
}

/// Passes the message through `cells`, and leaves what the reader saw in `seen`.
///
/// `writer` and `reader` are global ranks. If `wait` is not zero the reader waits for the flag, and
/// must then be in another wave than the writer.
#[kernel(instances(<0>, <1>, <2>))]
pub fn pass_message<const SCOPE: u8>(
    cells: &[Atomic<i32>],
    seen: &[Atomic<i32>],
    writer: u32,
    reader: u32,
    wait: u32,
) {
    play([&cells[0], &cells[1]], [&seen[0], &seen[1]], scope::<SCOPE>(), writer, reader, wait);
}

/// [`pass_message()`] within one block, through four integers of dynamic shared memory: two cells
/// that start as `cells` do, and two for what the reader sees.
#[kernel(instances(<0>, <1>, <2>))]
pub fn pass_message_shared<const SCOPE: u8>(
    cells: &[Atomic<i32>],
    seen: &[Atomic<i32>],
    writer: u32,
    reader: u32,
    wait: u32,
) {
    let (shared, scope) = (dynamic_shared::<i32>(), scope::<SCOPE>());
    let slots = [0, 1, 2, 3].map(|i| shared.atomic(i));
    if global_rank() == 0 {
        for i in 0..2 {
            slots[i].store(cells[i].load(Relaxed, scope), Relaxed, scope);
            slots[2 + i].store(seen[i].load(Relaxed, scope), Relaxed, scope);
        }
    }
    barrier();
    play([slots[0], slots[1]], [slots[2], slots[3]], scope, writer, reader, wait);
    barrier();
    if global_rank() == 0 {
        seen[0].store(slots[2].load(Relaxed, scope), Relaxed, scope);
        seen[1].store(slots[3].load(Relaxed, scope), Relaxed, scope);
    }
}
