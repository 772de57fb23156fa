//! Grouping the active lanes by a key.

use core::cell::Cell;

use bytemuck::Pod;

use super::{active, ballot, broadcast_first, size};
use crate::ir::ir;
use crate::threads::lanes;
use crate::{arch, unrolled};

ir! {
    safe fn matching(word: u32, mask: u32) -> u32 {
        amd: "",
        ptx: "%r = call i32 @llvm.nvvm.match.any.sync.i32(i32 %1, i32 %0)",
    }
    /// All ones if a bit of the word is set. LLVM would work it out again for each use.
    safe fn spread_bit(word: u32, bit: u32) -> u32 {
        amd: r#"%all = call i32 @llvm.amdgcn.sbfe.i32(i32 %0, i32 %1, i32 1)
                %r = call i32 asm "", "=v,0"(i32 %all) memory(none) nounwind willreturn"#,
        ptx: "",
    }
    /// The lanes whose word has the same of one bit as this one's, and some that are not in the mask. ptxas makes all of
    /// a byte's predicates at once from this form, and LLVM would change it.
    safe fn agreeing(word: u32, bit: u32, mask: u32) -> u32 {
        amd: "",
        ptx: r#"%bit = call i32 asm "and.b32 $0, $1, $2;", "=r,r,r"(i32 %0, i32 %1) memory(none) nounwind willreturn
                %is_set = icmp ne i32 %bit, 0
                %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %2, i1 %is_set)
                %r = call i32 asm "{ .reg .pred p; setp.ne.u32 p, $2, 0; @!p not.b32 $0, $0; }", "=r,0,r"(i32 %votes, i32 %bit) memory(none) nounwind willreturn"#,
    }
}

/// The mask of the active lanes whose `key` has the same bits as this lane's.
///
/// So a NaN matches itself, and `0.0` does not match `-0.0`. A key of one byte takes a vote for each bit, and any
/// other takes longer the more distinct keys there are.
#[inline(always)]
pub fn match_any<T: Pod>(key: T) -> u64 {
    if const { size_of::<T>() == 1 } {
        return match_byte(bytemuck::bytes_of(&key)[0].into());
    }
    if arch().is_amd() {
        return for_each_distinct(key, |_| active());
    }
    let lanes = active() as u32;
    let same = Cell::new(lanes);
    lanes::map(key, |word| same.replace(same.get() & matching(word, lanes)));
    same.get().into()
}

#[inline(always)]
fn match_byte(byte: u32) -> u64 {
    let lanes = active();
    let (mut low, mut high) = (0, 0);
    for bit in unrolled(0..u8::BITS) {
        if arch().is_amd() {
            let own = spread_bit(byte, bit);
            let votes = ballot(own != 0);
            (low, high) = (low | (votes as u32 ^ own), high | ((votes >> 32) as u32 ^ own));
        } else {
            low |= !agreeing(byte, 1 << bit, lanes as u32);
        }
    }
    let high = if size() == 64 { (lanes >> 32) as u32 & !high } else { 0 };
    u64::from(high) << 32 | u64::from(lanes as u32 & !low)
}

/// Runs `body` once for each distinct `key` among the active lanes, with only the lanes that have that
/// key active. Each lane takes part once, and gets what `body` gave it.
///
/// Keys are compared as in [`match_any`], and come in the order of their lowest lanes.
///
/// ```no_run
/// use ruddle_device::{Atomic, Ordering::Relaxed, Scope, wave};
///
/// /// Counts each lane in its bin, with one atomic addition for each bin that the wave touches.
/// fn count(bins: &[Atomic<u32>], bin: u32) {
///     wave::for_each_distinct(bin, |bin| {
///         let peers = wave::active();
///         if wave::count_below(peers) == 0 {
///             bins[bin as usize].fetch_add(peers.count_ones(), Relaxed, Scope::Device);
///         }
///     });
/// }
/// ```
#[inline(always)]
pub fn for_each_distinct<T: Pod, R>(key: T, mut body: impl FnMut(T) -> R) -> R {
    loop {
        let first = broadcast_first(key);
        // Returning from within the branch would put `body` after the loop.
        let result = if have_same_bits(first, key) { Some(body(first)) } else { None };
        if let Some(result) = result {
            return result;
        }
    }
}

#[inline(always)]
fn have_same_bits<T: Pod>(a: T, b: T) -> bool {
    let are_same = Cell::new(true);
    lanes::zip(a, b, |a, b| are_same.replace(are_same.get() & (a == b)).into());
    are_same.get()
}
