//! How a panic reaches the host. This is a contract with the runtime, not an interface for kernels.
//!
//! Formatting on the device costs hundreds of kilobytes and a stack, and ROCm 6 answers a trap by
//! aborting the process. So a panicking thread copies its fixed message and location into a record
//! in host memory, and ends.

/// The module's variable that the host points at a [`Record`]. The name carries the layout's version.
pub const RECORD_POINTER: &str = "ruddle_panic_v1";

/// The end of a string, cut to `N` bytes.
#[repr(C)]
pub struct Text<const N: usize> {
    /// Bytes in use.
    pub len: u32,
    /// UTF-8, perhaps cut inside a character.
    pub bytes: [u8; N],
}

/// The first panic since the host last looked.
#[repr(C)]
pub struct Record {
    /// Set by the device once the rest is written, and cleared by the host once it is read.
    pub full: u32,
    /// The line in `file`.
    pub line: u32,
    /// The block's position.
    pub block: [u32; 3],
    /// The thread's position.
    pub thread: [u32; 3],
    /// The kernel, or `?` for a panic in a function that was not inlined.
    pub kernel: Text<128>,
    /// The source file.
    pub file: Text<256>,
    /// The message, or nothing if it needs formatting.
    pub message: Text<256>,
}

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
mod device {
    use core::panic::{Location, PanicInfo};

    use super::{Record, Text};
    use crate::Ordering::{Acquire, Relaxed, Release};
    use crate::grid::Rendezvous;
    use crate::{Atomic, Scope, block_idx, marker, thread_idx};

    marker::markers! {
        // The link step merges a kernel's calls to this into one call to `report`.
        "panic" => safe fn raise(location: *const u8, message: *const u8, len: usize) -> !;
        "trap" => safe fn trap() -> !;
    }

    #[unsafe(export_name = "__ruddle_host.ruddle_panic_v1")]
    static mut RECORD: *mut u8 = core::ptr::null_mut();

    crate::ir::ir! {
        /// Reads a pointer, and tells LLVM that it leads to global memory.
        unsafe fn global_pointer(at: *const *mut u8) -> *mut u8 {
            gpu: "%p = load ptr addrspace(1), ptr %0, align 8
                  %r = addrspacecast ptr addrspace(1) %p to ptr",
        }
    }

    /// Held while a thread writes the record. Host memory may not support atomic updates.
    static mut WRITING: u32 = 0;

    #[panic_handler]
    fn handler(info: &PanicInfo) -> ! {
        let message = info.message().as_str().unwrap_or("");
        let location = info.location().unwrap_or(Location::caller());
        raise(core::ptr::from_ref(location).cast(), message.as_ptr(), message.len())
    }

    #[unsafe(export_name = "__ruddle.report")]
    unsafe extern "C" fn report(
        location: &Location,
        message: *const u8,
        message_len: usize,
        kernel: *const u8,
        kernel_len: usize,
        rendezvous: Option<&Rendezvous>,
    ) -> ! {
        // SAFETY: the host writes the variable before any launch.
        let record = unsafe { global_pointer(&raw const RECORD) }.cast::<Record>();
        if record.is_null() {
            // The host is not Ruddle, and would never hear of the panic otherwise.
            trap();
        }
        // SAFETY: the host keeps the record alive with the module and reads it only while `full` is
        // set; `WRITING` admits one writer; the link step passes whole strings.
        unsafe {
            let writing = Atomic::from_ptr(&raw mut WRITING);
            if writing.swap(1, Acquire, Scope::Device) == 0 {
                let full = Atomic::from_ptr(&raw mut (*record).full);
                if full.load(Acquire, Scope::System) == 0 {
                    let (block, thread, file) = (block_idx(), thread_idx(), location.file());
                    (*record).line = location.line();
                    (*record).block = [block.x, block.y, block.z];
                    (*record).thread = [thread.x, thread.y, thread.z];
                    copy(&raw mut (*record).kernel, kernel, kernel_len);
                    copy(&raw mut (*record).file, file.as_ptr(), file.len());
                    copy(&raw mut (*record).message, message, message_len);
                    full.store(1, Release, Scope::System);
                }
                writing.store(0, Release, Scope::Device);
            }
        }
        if let Some(rendezvous) = rendezvous {
            rendezvous.abandoned.store(1, Relaxed, Scope::Device);
        }
        // Ending one lane ends its wave, so the lane that writes must have finished first.
        crate::pause();
        marker::exit()
    }

    #[inline(always)]
    unsafe fn copy<const N: usize>(to: *mut Text<N>, from: *const u8, len: usize) {
        let kept = len.min(N);
        // SAFETY: the caller owns `to` and passes `len` readable bytes. The writes are volatile to
        // keep this a small loop, where a `memcpy` would claim the kernel's registers.
        unsafe {
            (*to).len = kept as u32;
            let (to, from) = ((&raw mut (*to).bytes).cast::<u8>(), from.add(len - kept));
            for i in 0..kept {
                to.add(i).write_volatile(from.add(i).read());
            }
        }
    }
}
