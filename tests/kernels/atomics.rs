//! Every atomic operation, at every scope.

use ruddle_device::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use ruddle_device::{
    Atomic, AtomicInteger, Scope, barrier, fence, global_rank, kernel, shared, thread_rank,
};

const SCOPES: [Scope; 3] = [Scope::Block, Scope::Device, Scope::System];

/// An integer that can be atomic, and summed.
pub trait Summand: AtomicInteger {
    /// The wrapping sum.
    fn plus(self, other: Self) -> Self;
}

macro_rules! summands {
    ($($integer:ty),*) => {$(
        impl Summand for $integer {
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}
summands!(u32, i32, u64, i64);

/// The cells that [`fold()`] updates.
pub const CELLS: usize = 10;

#[inline(always)]
fn update<'a, T: Summand + 'a>(cell: impl Fn(usize) -> &'a Atomic<T>, value: T, scope: Scope) {
    cell(0).fetch_add(value, Relaxed, scope);
    cell(1).fetch_sub(value, Release, scope);
    cell(2).fetch_and(value, Acquire, scope);
    cell(3).fetch_or(value, AcqRel, scope);
    cell(4).fetch_xor(value, SeqCst, scope);
    cell(5).fetch_min(value, Relaxed, scope);
    cell(6).fetch_max(value, Relaxed, scope);
    let mut old = cell(7).load(Relaxed, scope);
    while let Err(found) = cell(7).compare_exchange(old, old.plus(value), AcqRel, scope) {
        old = found;
    }
    cell(9).fetch_add(cell(8).swap(value, Relaxed, scope), Relaxed, scope);
}

/// Folds `values` into the cells: add, sub, and, or, xor, min, max, an add by compare-exchange, a
/// swap, and the sum of what the swaps displaced. `SCOPE` counts from block to system.
#[kernel(instances(<u32, 1>, <i32, 2>, <u64, 2>, <i64, 1>))]
pub fn fold<T: Summand, const SCOPE: usize>(values: &[T], cells: &[Atomic<T>]) {
    if let Some(&value) = values.get(global_rank()) {
        update(|i| &cells[i], value, SCOPES[SCOPE]);
    }
}

/// [`fold()`] in one block, through shared memory.
#[kernel(instances(<u32>, <i32>, <u64>, <i64>))]
pub fn fold_shared<T: Summand>(values: &[T], cells: &[Atomic<T>]) {
    let (array, own, scope) = (shared!([T; CELLS]), thread_rank() as usize, Scope::Block);
    let cell = |i| array.atomic(i);
    if own < CELLS {
        cell(own).store(cells[own].load(Relaxed, scope), Relaxed, scope);
    }
    barrier();
    if let Some(&value) = values.get(own) {
        update(cell, value, scope);
    }
    barrier();
    if own < CELLS {
        cells[own].store(cell(own).load(Relaxed, scope), Relaxed, scope);
    }
}

/// A store, a fence, a load and an add at one scope, for reading their machine code.
///
/// # Safety
///
/// `cells` has three items for each thread.
#[kernel(instances(<0>, <1>, <2>))]
pub unsafe fn scoped<const SCOPE: usize>(cells: *mut u32) {
    // SAFETY: the caller vouches for the cells. Each lane has its own, so no access is made scalar.
    let cell = |i| unsafe { Atomic::from_ptr(cells.add(3 * thread_rank() as usize + i)) };
    cell(0).store(1, Relaxed, SCOPES[SCOPE]);
    fence(SeqCst, SCOPES[SCOPE]);
    cell(2).fetch_add(cell(1).load(Relaxed, SCOPES[SCOPE]), Relaxed, SCOPES[SCOPE]);
}

/// How many updates [`every_update()`] makes.
pub const UPDATES: usize = 4 * 6 + 2 * 6 + 2 * 2;

/// Every update of every type, each acquiring and releasing at one scope, for reading their machine
/// code.
///
/// # Safety
///
/// `cells` has an item for each thread.
#[kernel(instances(<0>, <1>, <2>))]
pub unsafe fn every_update<const SCOPE: usize>(cells: *mut u64, operand: u32) {
    macro_rules! each {
        ($($ty:ty),*: $methods:tt) => { $(each!(@ $ty: $methods);)* };
        (@ $ty:ty: [$($method:ident $($current:literal)?),*]) => {
            // SAFETY: the caller vouches for the cell, which is this thread's alone.
            let cell = unsafe { Atomic::<$ty>::from_ptr(cells.add(thread_rank() as usize).cast()) };
            $(let _ = cell.$method($($current as $ty,)? operand as $ty, AcqRel, SCOPES[SCOPE]);)*
        };
    }
    each!(u32, u64, f32, f64: [swap, compare_exchange 1_u8, fetch_add, fetch_sub, fetch_min, fetch_max]);
    each!(u32, u64: [fetch_and, fetch_nand, fetch_or, fetch_xor, fetch_increment, fetch_decrement]);
    each!(i32, i64: [fetch_min, fetch_max]);
}

/// A releasing fence, an acquiring load, a releasing store and an acquiring fence at one scope, for
/// reading their machine code.
///
/// # Safety
///
/// `cells` has two items for each thread.
#[kernel(instances(<0>, <1>, <2>))]
pub unsafe fn one_way<const SCOPE: usize>(cells: *mut u32) {
    // SAFETY: the caller vouches for the cells.
    let cell = |i| unsafe { Atomic::from_ptr(cells.add(2 * thread_rank() as usize + i)) };
    fence(Release, SCOPES[SCOPE]);
    cell(0).store(cell(1).load(Acquire, SCOPES[SCOPE]), Release, SCOPES[SCOPE]);
    fence(Acquire, SCOPES[SCOPE]);
}
