//! Filling memory with an item of any size, from a driver's fills of bytes and words and its copies.

use smallvec::SmallVec;

use crate::raw::{Pattern, Space, Transfer};
use crate::work::Work;

const WORD: usize = 4;

type List = SmallVec<[Work<'static>; 1]>;

/// Where a driver would block, [the kind of memory](Work) by way of which it would not.
#[derive(Clone, Copy)]
pub struct Detours {
    pub fill: Option<Space>,
    pub copy: Option<Space>,
}

/// The work that repeats `item` over `bytes` bytes at `to`, which hold a whole number of them.
///
/// An item that repeats within a word takes at most seven fills. Any other is written once, and then doubled by copies.
pub fn repeat(item: &[u8], to: usize, bytes: usize, detours: Detours) -> List {
    let mut fills = Fills { work: List::new(), detour: detours.fill };
    if bytes == 0 {
        return fills.work;
    }
    let repeats = |period: usize| item[period..] == item[..item.len() - period];
    let period = (1..=item.len()).find(|&it| item.len().is_multiple_of(it) && repeats(it));
    let item = &item[..period.expect("an item repeats after its own length")];
    match item.len() {
        1 => fills.push(to, Pattern::Byte(item[0]), bytes),
        2 | WORD => fills.spell(item, to, bytes, usize::MAX),
        period => {
            fills.spell(item, to, period, 1);
            let doublings = std::iter::successors(Some(period), |done| done.checked_mul(2));
            fills.work.extend(doublings.take_while(|&done| done < bytes).map(|done| {
                let transfer = Transfer { to: to + done, from: to, bytes: done.min(bytes - done) };
                Work::Copy { transfer, detour: detours.copy }
            }));
        }
    }
    fills.work
}

struct Fills {
    work: List,
    detour: Option<Space>,
}

impl Fills {
    /// Adds a fill, or lengthens the last.
    fn push(&mut self, to: usize, new: Pattern, more: usize) {
        match self.work.last_mut() {
            Some(Work::Fill { pattern, count, .. }) if *pattern == new => *count += more,
            _ => self.work.push(Work::Fill { to, pattern: new, count: more, detour: self.detour }),
        }
    }

    /// Writes `item` over and over: in runs of up to `run` aligned words, and in bytes around those.
    fn spell(&mut self, item: &[u8], to: usize, bytes: usize, run: usize) {
        let (byte, mut done) = (|at: usize| item[at % item.len()], 0);
        while done < bytes {
            let (at, words) = (to + done, run.min((bytes - done) / WORD));
            if at.is_multiple_of(WORD) && words > 0 {
                let word = u32::from_ne_bytes(std::array::from_fn(|index| byte(done + index)));
                self.push(at, Pattern::Word(word), words);
                done += words * WORD;
            } else {
                self.push(at, Pattern::Byte(byte(done)), 1);
                done += 1;
            }
        }
    }
}
