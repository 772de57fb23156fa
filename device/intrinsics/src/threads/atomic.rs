//! Atomic integers whose operations take a scope.

use core::cell::UnsafeCell;

use super::sync::code;
use crate::{Ordering, Scope};

mod sealed {
    #[derive(Clone, Copy)]
    pub enum Update {
        Swap,
        Add,
        Sub,
        And,
        Or,
        Xor,
        Min,
        Max,
    }

    pub trait Operations: Copy + Eq {
        unsafe fn load(at: *mut Self, code: u32) -> Self;
        unsafe fn store(at: *mut Self, value: Self, code: u32);
        unsafe fn update(how: Update, at: *mut Self, value: Self, code: u32) -> Self;
        unsafe fn compare_exchange(at: *mut Self, current: Self, new: Self, code: u32) -> Self;
    }
}
use sealed::{Operations, Update};

/// The integers that can be [`Atomic`]: `u32`, `i32`, `u64` and `i64`.
pub trait AtomicValue: Operations + bytemuck::Pod {}

macro_rules! integer {
    ($module:ident: $ty:ty, $width:literal, $min:literal, $max:literal) => {
        integer!(@ $module: $ty, $width, Swap swap "xchg", Add add "add", Sub sub "sub",
            And and "and", Or or "or", Xor xor "xor", Min min $min, Max max $max);
    };
    (@ $module:ident: $ty:ty, $width:literal, $($how:ident $name:ident $operation:literal),*) => {
        // A signed and an unsigned type share a symbol wherever the sign makes no difference.
        #[allow(clashing_extern_declarations)]
        mod $module {
            crate::marker::markers! {
                concat!("atomic.load.", $width) => unsafe fn load(at: *mut $ty, code: u32) -> $ty;
                concat!("atomic.store.", $width) => unsafe fn store(at: *mut $ty, value: $ty, code: u32);
                concat!("atomic.cmpxchg.", $width) =>
                    unsafe fn compare_exchange(at: *mut $ty, current: $ty, value: $ty, code: u32) -> $ty;
                $(concat!("atomic.", $operation, ".", $width) =>
                    unsafe fn $name(at: *mut $ty, value: $ty, code: u32) -> $ty;)*
            }
        }

        impl AtomicValue for $ty {}

        impl Operations for $ty {
            #[inline(always)]
            unsafe fn load(at: *mut Self, code: u32) -> Self {
                // SAFETY: the caller vouches for `at`.
                unsafe { $module::load(at, code) }
            }
            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self, code: u32) {
                // SAFETY: the caller vouches for `at`.
                unsafe { $module::store(at, value, code) }
            }
            #[inline(always)]
            unsafe fn update(how: Update, at: *mut Self, value: Self, code: u32) -> Self {
                // SAFETY: the caller vouches for `at`.
                unsafe { match how { $(Update::$how => $module::$name(at, value, code)),* } }
            }
            #[inline(always)]
            unsafe fn compare_exchange(at: *mut Self, current: Self, new: Self, code: u32) -> Self {
                // SAFETY: the caller vouches for `at`.
                unsafe { $module::compare_exchange(at, current, new, code) }
            }
        }
    };
}

integer!(unsigned_32: u32, "i32", "umin", "umax");
integer!(signed_32: i32, "i32", "min", "max");
integer!(unsigned_64: u64, "i64", "umin", "umax");
integer!(signed_64: i64, "i64", "min", "max");

/// An integer in global or shared memory that many threads may use at once.
///
/// The methods are those of `core`'s atomics, with a [`Scope`]; `core`'s own are always at system
/// scope. The scope must include every thread that uses the integer at the same time. An ordering
/// that an operation cannot have, such as a `Release` load, is taken as `SeqCst`.
#[repr(transparent)]
pub struct Atomic<T: AtomicValue>(UnsafeCell<T>);

// SAFETY: every access to the value is atomic.
unsafe impl<T: AtomicValue> Sync for Atomic<T> {}

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident: $how:ident,)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(&self, value: T, order: Ordering, scope: Scope) -> T {
            // SAFETY: the pointer comes from a reference.
            unsafe { T::update(Update::$how, self.0.get(), value, code(order, scope)) }
        }
    )*};
}

impl<T: AtomicValue> Atomic<T> {
    /// Views an integer as atomic.
    ///
    /// # Safety
    ///
    /// For all of `'a`, `pointer` must be valid and aligned, and any access that overlaps in time
    /// with one through the result must be atomic too.
    #[inline(always)]
    pub unsafe fn from_ptr<'a>(pointer: *mut T) -> &'a Self {
        // SAFETY: `Self` has the layout of `T`, and the caller vouches for the rest.
        unsafe { &*pointer.cast() }
    }

    /// Reads the value.
    #[inline(always)]
    pub fn load(&self, order: Ordering, scope: Scope) -> T {
        // SAFETY: the pointer comes from a reference.
        unsafe { T::load(self.0.get(), code(order, scope)) }
    }

    /// Writes `value`.
    #[inline(always)]
    pub fn store(&self, value: T, order: Ordering, scope: Scope) {
        // SAFETY: the pointer comes from a reference.
        unsafe { T::store(self.0.get(), value, code(order, scope)) }
    }

    /// Writes `new` if the value is `current`. Returns the old value, as `Ok` if it was replaced.
    /// A failure has the acquiring half of `order`.
    #[inline(always)]
    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        order: Ordering,
        scope: Scope,
    ) -> Result<T, T> {
        // SAFETY: the pointer comes from a reference.
        let old = unsafe { T::compare_exchange(self.0.get(), current, new, code(order, scope)) };
        if old == current { Ok(old) } else { Err(old) }
    }

    updates! {
        /// Writes `value` and returns the old value.
        swap: Swap,
        /// Adds, wrapping, and returns the old value.
        fetch_add: Add,
        /// Subtracts, wrapping, and returns the old value.
        fetch_sub: Sub,
        /// Takes the bitwise and, and returns the old value.
        fetch_and: And,
        /// Takes the bitwise or, and returns the old value.
        fetch_or: Or,
        /// Takes the bitwise exclusive or, and returns the old value.
        fetch_xor: Xor,
        /// Keeps the lesser value, and returns the old one.
        fetch_min: Min,
        /// Keeps the greater value, and returns the old one.
        fetch_max: Max,
    }
}
