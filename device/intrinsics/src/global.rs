//! Variables in device memory that the host can find. `#[global]` generates code against this.

use core::cell::UnsafeCell;
use core::ops::Deref;

use bytemuck::Pod;

use crate::ir::ir;
use crate::{Atomic, AtomicValue};

/// A `#[global]` on the GPU. The cell stops rustc from trusting the initial value.
#[repr(transparent)]
pub struct Global<T>(UnsafeCell<T>);

// SAFETY: kernels get only `&T`, and the host writes only while no kernel of the module runs.
unsafe impl<T: Sync> Sync for Global<T> {}

impl<T> Global<T> {
    /// The variable as a module starts with it.
    pub const fn new<Plain>(value: T) -> Self
    where
        T: Holds<Plain>,
    {
        assert!(size_of::<T>() > 0, "a global cannot be empty");
        Self(UnsafeCell::new(value))
    }
}

impl<T> Deref for Global<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: see `Sync`.
        unsafe { &*self.0.get() }
    }
}

/// The type of a global that the host sees as `Plain`.
///
/// # Safety
///
/// The two must have one layout, and any bits must be valid in both.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be shared with the host as a global",
    note = "a global is a `Pod`, an `Atomic` or an array of atomics"
)]
pub unsafe trait Holds<Plain> {}

// SAFETY: it is the same type.
#[diagnostic::do_not_recommend]
unsafe impl<T: Pod> Holds<T> for T {}
// SAFETY: an `Atomic` is transparent, and its value is `Pod`.
unsafe impl<T: AtomicValue> Holds<T> for Atomic<T> {}
// SAFETY: likewise.
unsafe impl<T: AtomicValue, const N: usize> Holds<[T; N]> for [Atomic<T>; N] {}

ir! {
    /// Reads a pointer that the runtime has set, and tells LLVM that it leads to global memory.
    unsafe fn host_pointer(at: *const *mut u8) -> *mut u8 {
        gpu: "%global = load ptr addrspace(1), ptr %0, align 8
              %r = addrspacecast ptr addrspace(1) %global to ptr",
    }
}
