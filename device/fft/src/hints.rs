//! Hints to LLVM, to NVIDIA's assembler and to its cache. None of them changes a result.

use ruddle_device::{Pod, Scatter};

mod raw {
    ruddle_device::llvm! {
        /// Assembly with no instruction, which might touch any memory.
        pub unsafe fn nothing() {
            gpu: r#"call void asm sideeffect "", "~{memory}"()"#
        }

        /// A barrier for the lanes that are together anyway, in PTX.
        pub unsafe fn meet() {
            amd: "",
            ptx: r#"call void asm sideeffect "{ .reg .b32 lanes; activemask.b32 lanes; bar.warp.sync lanes; }", "~{memory}"()"#,
        }

        /// A copy that LLVM does not see through, in PTX.
        pub unsafe fn copy(value: u32) -> u32 {
            amd: "%r = add i32 %0, 0",
            ptx: r#"%r = call i32 asm "mov.b32 $0, $1;", "=r,r"(i32 %0)"#,
        }

        /// Asks the L2 cache for a line of global memory, in PTX.
        pub unsafe fn prefetch(address: u64) {
            amd: "",
            ptx: r#"call void asm sideeffect "prefetch.global.L2 [$0];", "l"(i64 %0)"#,
        }

        /// The low byte four times over, in PTX.
        pub unsafe fn spread(value: u32) -> u32 {
            amd: "%r = add i32 %0, 0",
            ptx: r#"%r = call i32 asm "prmt.b32 $0, $1, $1, 0;", "=r,r"(i32 %0)"#,
        }
    }
}

/// Keeps code in its branch. LLVM would merge accesses to shared and to global memory into slow ones to either.
#[inline(always)]
pub fn keep_apart() {
    // SAFETY: it does nothing.
    unsafe { raw::nothing() }
}

/// Has the loads so far begin here. In a large butterfly NVIDIA's assembler puts some off, to spare registers, and the
/// thread then waits for memory twice.
#[inline(always)]
pub fn load_now() {
    // SAFETY: it waits only for the lanes that are here.
    unsafe { raw::meet() }
}

/// Hides where a number came from, so that what follows from it is worked out anew, and not kept in NVIDIA's registers.
#[inline(always)]
pub fn hidden(value: u32) -> u32 {
    // SAFETY: it only computes.
    unsafe { raw::copy(value) }
}

/// A truth value as a number. NVIDIA's assembler would work a condition out once for each radix, before it chooses.
#[inline(always)]
pub fn in_register(value: bool) -> u32 {
    // SAFETY: it only computes.
    unsafe { raw::spread(value.into()) }
}

/// Starts to bring an item's line into NVIDIA's L2 cache, if the array has that item.
#[inline(always)]
pub fn prefetch<T: Pod>(array: Scatter<T>, item: usize) {
    if item < array.len() {
        // SAFETY: the address is in the array, and nothing is changed.
        unsafe { raw::prefetch(array.as_mut_ptr().add(item).addr() as u64) }
    }
}
