//! Hints to the hardware's scheduler and to the compiler's. None changes a result.

use crate::arch;
use crate::ir::{ir, require};

ir! {
    safe fn s_sleep(time: u32) { amd: "call void @llvm.amdgcn.s.sleep(i32 #0)", ptx: "" }
    safe fn s_setprio(level: u32) { amd: "call void @llvm.amdgcn.s.setprio(i16 #0)", ptx: "" }
    safe fn separate(mask: u32) { amd: "call void @llvm.amdgcn.sched.barrier(i32 #0)", ptx: "" }
    safe fn group(mask: u32, count: u32, id: u32) {
        amd: "call void @llvm.amdgcn.sched.group.barrier(i32 #0, i32 #1, i32 #2)",
        ptx: "",
    }
}

/// Puts the wave to sleep for about `64 * TIME` cycles. `TIME` is at most 127.
#[inline(always)]
pub fn sleep<const TIME: u32>() {
    const { assert!(TIME <= 127, "a wave sleeps for at most 127 units") };
    require!(arch().is_amd(), "amd::sleep");
    s_sleep(TIME);
}

/// Sets this wave's priority among those that share its SIMD, from 0 to 3. Waves start at 0.
#[inline(always)]
pub fn set_priority<const LEVEL: u32>() {
    const { assert!(LEVEL <= 3, "a wave's priority is at most 3") };
    require!(arch().is_amd(), "amd::set_priority");
    s_setprio(LEVEL);
}

/// Stops the compiler's scheduler from moving instructions past this point, except the kinds in
/// `MASK`.
///
/// | Bit | Instructions | Bit | Instructions |
/// |---|---|---|---|
/// | `0x1` | All arithmetic | `0x10`, `0x20`, `0x40` | Vector memory: all, reads, writes |
/// | `0x2`, `0x4` | Vector, scalar arithmetic | `0x80`, `0x100`, `0x200` | Shared memory: all, reads, writes |
/// | `0x8` | Matrix | `0x400` | Transcendental |
#[inline(always)]
pub fn sched_barrier<const MASK: u32>() {
    const { assert!(MASK < 0x800, "a scheduling mask has 11 bits") };
    require!(arch().is_amd(), "amd::sched_barrier");
    separate(MASK);
}

/// Asks the compiler's scheduler to group `COUNT` earlier instructions of the kinds in `MASK`. The
/// groups of one `ID` then run in the order of the calls.
///
/// [`sched_barrier`] lists the kinds.
#[inline(always)]
pub fn sched_group_barrier<const MASK: u32, const COUNT: u32, const ID: u32>() {
    const { assert!(MASK < 0x800, "a scheduling mask has 11 bits") };
    require!(arch().is_amd(), "amd::sched_group_barrier");
    group(MASK, COUNT, ID);
}
