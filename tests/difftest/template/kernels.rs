// Makes a kernel of each program.

#![no_std]
#![allow(warnings, arithmetic_overflow, unconditional_panic)]

use ruddle_device::{Float, kernel, thread_idx};

include!("support.rs");

macro_rules! programs {
    ($($kernel:ident: $function:ident),*) => {$(
        #[kernel(block = THREADS)]
        pub unsafe fn $kernel(own: *const [u128; OWN], first: u128, second: u128, results: *mut [u128; RESULTS]) {
            let thread = thread_idx().x as usize;
            // SAFETY: both buffers have an item for each thread.
            unsafe { $function(*own.add(thread), first, second, &mut *results.add(thread)) }
        }
    )*};
}
include!("programs.rs");
