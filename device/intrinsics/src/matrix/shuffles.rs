//! The product of fragments, where the processor has no matrix instruction for their type.

use core::mem::MaybeUninit;

use super::axes::Axes;
use super::instruction::{Fragment, depth};
use super::operand::Operand;
use crate::{unrolled, wave};

/// Adds the product of each of `lefts` with each of `rights`, a word of their depth at a time. Each lane fetches
/// that word of its own lines, and of the right lines that are its columns.
///
/// The loop over the words is a real one, in which the next word moves to the front of each line. Unrolled, it is
/// thousands of instructions, and takes LLVM minutes.
///
/// # Safety
///
/// `sum` has a lane's items of a tile with these axes and so many `ROWS`, the fragments span that tile, and the wave is whole.
#[inline(always)]
pub unsafe fn multiply<T: Operand, const ROWS: usize>(
    Axes { lanes, rows, columns, .. }: Axes,
    sum: *mut T::Sum,
    lefts: *mut Fragment,
    rights: *mut Fragment,
) {
    let (groups, lines, wide) =
        (lanes.operand_groups(), lanes.lines(), lanes.height() / lanes.groups);
    let words = depth::<T>() / groups * size_of::<T>() as u32 / 4;
    // SAFETY: each loop counts the lines and items that there are, and a line has so many words.
    unsafe {
        let start = |of: *mut Fragment, line: u32| {
            of.add((line / lines) as usize).cast::<u32>().add((line % lines * words) as usize)
        };
        let advance = |line: *mut u32| {
            let first = *line;
            for index in unrolled(0..words as usize - 1) {
                *line.add(index) = *line.add(index + 1);
            }
            *line.add(words as usize - 1) = first;
        };
        for step in 0..groups * words {
            let (group, mut own) = (step / words, MaybeUninit::<[u32; ROWS]>::uninit());
            let own = own.as_mut_ptr().cast::<u32>();
            for line in unrolled(0..rows.count) {
                let (word, holder) = (*start(lefts, line), lanes.lane_at(lanes.line, group));
                own.add(line as usize).write(if groups == 1 {
                    word
                } else {
                    wave::shuffle_in_whole(word, holder)
                });
                advance(start(lefts, line));
            }
            for column in unrolled(0..columns.count) {
                let offset = columns.offset(column % wide);
                let holder = lanes.line_of((columns.own + offset) % lanes.side);
                let other = *start(rights, column / wide * lines + offset / lanes.side);
                let other = wave::shuffle_in_whole(other, lanes.lane_at(holder, group));
                for line in unrolled(0..rows.count) {
                    let sum = sum.add((line * columns.count + column) as usize);
                    *sum = T::dot(*own.add(line as usize), other, *sum);
                }
            }
            for line in unrolled(0..columns.count / wide * lines) {
                advance(start(rights, line));
            }
        }
    }
}
