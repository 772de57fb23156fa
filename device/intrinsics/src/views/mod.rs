//! Views of buffers. Of most outputs, each thread can reach only its own items.
//!
//! Who owns an item follows from the view's type and the thread's position, and from nothing that a
//! thread can choose. So all threads agree on it, under any launch. A view holds a raw pointer, so
//! it cannot pass to another thread.

mod disjoint;
mod per_block;
mod plane;
mod rows;
mod scatter;

pub use disjoint::Disjoint;
pub use per_block::PerBlock;
pub use plane::Disjoint2D;
pub use rows::{ColumnMajor, Order, RowMajor, View2D};
pub use scatter::Scatter;

/// This thread's indices below `len`: its [`global_rank`](crate::global_rank), and every
/// [`global_size`](crate::global_size) after that. Together the threads cover them all.
///
/// Indexing a slice of that length by them needs no bounds check.
#[inline(always)]
pub fn grid_stride(len: usize) -> impl Iterator<Item = usize> {
    Share::<1>::new(crate::global_rank(), crate::global_size()).runs(len)
}

crate::ir::ir! {
    /// The same number, which LLVM cannot see into. It would take a loop's index apart into the terms
    /// of the thread's rank, and carry and add up each in 64 bits. The assembly is empty.
    safe fn whole(number: usize) -> usize {
        amd: r#"%r = call i64 asm "", "=v,0"(i64 %0) memory(none) nounwind willreturn"#,
        ptx: "%r = add i64 %0, 0",
        host: number,
    }
    /// Whether the optimiser can tell that the number is zero.
    safe fn is_known_to_be_zero(number: usize) -> u32 {
        gpu: "%is_zero = icmp eq i64 %0, 0
              %is_known = call i1 @llvm.is.constant.i1(i1 %is_zero)
              %both = and i1 %is_zero, %is_known
              %r = zext i1 %both to i32",
        host: (number == 0).into(),
    }
}

/// One thread's share of an axis that is dealt out in runs of `RUN`, to each of `threads` in turn.
#[derive(Clone, Copy)]
struct Share<const RUN: usize> {
    thread: usize,
    threads: usize,
}

impl<const RUN: usize> Share<RUN> {
    #[inline(always)]
    fn new(thread: usize, threads: usize) -> Self {
        const { assert!(RUN > 0, "a thread must own at least one item at a time") };
        Self { thread, threads }
    }

    /// It is quick for this thread's first run, and folds away if the index was made from the thread's position.
    #[inline(always)]
    fn holds(self, index: usize) -> bool {
        index / RUN == self.thread || self.holds_any(index)
    }

    /// The same, with no branch for an index that is known to have 32 bits.
    #[inline(always)]
    fn holds_any(self, index: usize) -> bool {
        let run = index / RUN;
        if is_known_to_be_zero(run ^ self.thread) != 0 {
            return true;
        }
        if (run | self.threads) >> 32 != 0 {
            core::hint::cold_path();
            return run.checked_rem(self.threads) == Some(self.thread);
        }
        // Where a division is exact, it is a product by the odd part's inverse modulo 2³². Each of Newton's steps doubles the
        // bits of that, from five. A quotient that is wrong fails the test at the end.
        let (threads, zeros) = (self.threads as u32, (self.threads as u32).trailing_zeros());
        let odd = threads.wrapping_shr(zeros);
        let refine =
            |inverse: u32| inverse.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(inverse)));
        let inverse = whole(refine(refine(refine(odd.wrapping_mul(3) ^ 2))) as usize) as u32;
        let turn = (run.wrapping_sub(self.thread) as u32).wrapping_shr(zeros).wrapping_mul(inverse);
        turn as usize * threads as usize + self.thread == run
    }

    /// Where its runs start, below `len`.
    #[inline(always)]
    fn runs(self, len: usize) -> impl Iterator<Item = usize> {
        let (mut next, runs) = (self.thread, len.div_ceil(RUN));
        core::iter::from_fn(move || {
            let run = whole(next);
            (run < runs).then(|| {
                next = run + self.threads;
                run * RUN
            })
        })
    }

    /// Its indices below `len`, each once.
    #[inline(always)]
    fn indices(self, len: usize) -> impl Iterator<Item = usize> {
        let (mut runs, mut run) = (self.runs(len), 0..0);
        core::iter::from_fn(move || {
            if RUN == 1 {
                return runs.next();
            }
            if run.is_empty() {
                let start = runs.next()?;
                run = start..start + RUN.min(len - start);
            }
            run.next()
        })
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec::Vec;

    use super::*;

    fn check<const RUN: usize>() {
        for (threads, len) in [(1, 9), (3, 0), (3, 2), (3, 50), (7, 49), (64, 100)] {
            let mut owners = std::vec![0; len];
            for share in (0..threads).map(|thread| Share::<RUN>::new(thread, threads)) {
                let held: Vec<_> = (0..len).filter(|&index| share.holds(index)).collect();
                assert_eq!(share.indices(len).collect::<Vec<_>>(), held);
                held.into_iter().for_each(|index| owners[index] += 1);
            }
            assert!(owners.iter().all(|&count| count == 1), "{threads} threads: {owners:?}");
        }
    }

    #[test]
    fn ownership_is_exact_on_both_sides_of_32_bits() {
        for threads in [1, 6, 192, 1 << 20, 1_000_003, 0xffff_ffff, 3 << 32] {
            let share = Share::<1>::new(threads * 2 / 3, threads);
            for near in [0, 1 << 31, 1 << 32, 1 << 40] {
                let own = near / threads * threads + share.thread;
                for index in [own.saturating_sub(1), own, own + 1, own + threads / 2, own + threads]
                {
                    assert_eq!(
                        share.holds_any(index),
                        index % threads == share.thread,
                        "{index} of {threads}"
                    );
                }
            }
        }
    }

    #[test]
    fn every_index_has_one_owner() {
        check::<1>();
        check::<3>();
        check::<4>();
        check::<{ usize::MAX }>();
    }
}
