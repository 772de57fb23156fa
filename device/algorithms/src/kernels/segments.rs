//! Scans and reductions that begin again at each segment.
//!
//! Threads share the items out and not the segments, so one long segment costs what many short ones do.

use ruddle_device::{
    Atomic, Operation, Pod, Scatter, Tickets, Zeroable, grid_stride, kernel, thread_rank,
};

use crate::block;
use crate::chain::Chain;
use crate::operations::Indexed;
use crate::stage::after;
use crate::table::{BLOCK, SEGMENT_ITEMS};

/// What a scan knows at an item.
#[derive(Clone, Copy)]
struct Step<T> {
    index: usize,
    /// The number of its segment, among those that have items.
    segment: usize,
    /// The segment's items before it, and up to and including it.
    before: Option<T>,
    through: T,
}

/// Visits a tile's items. `begins` says whether a later item than the first begins a segment, and is asked in order.
#[inline(always)]
fn scan<T: Pod>(
    (tickets, slots): (Tickets, &[Atomic<u64>]),
    len: usize,
    mut begins: impl FnMut(usize) -> bool,
    item: impl Fn(usize) -> T,
    operation: impl Fn(T, T) -> T,
    mut visit: impl FnMut(Step<T>),
) {
    let tile = tickets.take();
    let start = tile as usize * BLOCK * SEGMENT_ITEMS;
    if start >= len {
        return;
    }
    // The index counts the segments that have begun, and the value is the total of the last.
    let combine = |a: Indexed<T>, b: Indexed<T>| Indexed {
        index: a.index + b.index,
        value: if b.index > 0 { b.value } else { operation(a.value, b.value) },
    };
    let first = start + thread_rank() as usize * SEGMENT_ITEMS;
    let (own, mut heads, mut total) = (first..len.min(first + SEGMENT_ITEMS), 0u32, None);
    for index in own.clone() {
        let is_head = index == 0 || begins(index);
        heads |= u32::from(is_head) << (index - first);
        total = Some(after(total, Indexed { index: is_head.into(), value: item(index) }, combine));
    }
    let threads = (len - start).div_ceil(SEGMENT_ITEMS).min(BLOCK) as u32;
    let earlier =
        block::exclusive_scan(total.unwrap_or(Indexed::zeroed()), threads, combine, |total| {
            Chain::new(tickets, slots).before(tile, total, combine)
        });
    let (mut begun, mut sum) = (earlier.map_or(0, Indexed::index), earlier.map(Indexed::value));
    for index in own {
        let is_head = heads >> (index - first) & 1 != 0;
        let before = sum.filter(|_| !is_head);
        let through = *sum.insert(after(before, item(index), &operation));
        begun += usize::from(is_head);
        visit(Step { index, segment: begun.wrapping_sub(1), before, through });
    }
}

/// Where each segment begins, and the last one ends. They are `u64`s if they are `wide`, and otherwise `u32`s.
#[derive(Clone, Copy)]
struct Offsets<'a> {
    words: &'a [u32],
    are_wide: bool,
}

impl Offsets<'_> {
    #[inline(always)]
    fn segments(self) -> usize {
        (self.words.len() >> usize::from(self.are_wide)) - 1
    }

    #[inline(always)]
    fn get(self, index: usize) -> usize {
        match self.are_wide {
            true => (self.words[2 * index + 1] as usize) << 32 | self.words[2 * index] as usize,
            false => self.words[index] as usize,
        }
    }

    /// The segment that has an item, which is no earlier than `known`.
    #[inline(always)]
    fn find(self, item: usize, known: usize) -> usize {
        let (mut low, mut high) = (known, self.segments());
        // A thread's next item is mostly in the same segment or the next.
        let mut middle = low + 1;
        while low + 1 < high {
            if self.get(middle) <= item {
                low = middle;
            } else {
                high = middle;
            }
            middle =
                if low == known + 1 && middle == low { low + 1 } else { low + (high - low) / 2 };
        }
        low
    }
}

/// What [`segmented`] writes.
pub mod form {
    /// For each item, the total of its segment up to and including it.
    pub const INCLUSIVE: u32 = 0;
    /// For each item, `init` and its segment before it.
    pub const EXCLUSIVE: u32 = 1;
    /// For each segment, `init` and all of its items.
    pub const TOTALS: u32 = 2;
}

/// Scans or reduces the segments between offsets, in one of the [`form`]s.
#[kernel(block = BLOCK)]
pub fn segmented<T: Pod, O: Operation<(T, T), Output = T>>(
    tickets: Tickets,
    slots: &[Atomic<u64>],
    input: &[T],
    words: &[u32],
    are_wide: bool,
    operation: O,
    init: T,
    form: u32,
    output: Scatter<T>,
) {
    let (offsets, combine) = (Offsets { words, are_wide }, |a, b| operation.call((a, b)));
    let spans_all = offsets.get(0) == 0 && offsets.get(offsets.segments()) == input.len();
    assert!(spans_all, "the offsets must begin with 0, and end with the input's length");
    for segment in grid_stride(offsets.segments()) {
        let (start, end) = (offsets.get(segment), offsets.get(segment + 1));
        assert!(start <= end, "an offset is less than the one before it");
        if form == form::TOTALS && start == end {
            output.set(segment, init);
        }
    }
    let (mut ahead, mut behind) = (0, 0);
    let begins = |index| {
        ahead = offsets.find(index, ahead);
        offsets.get(ahead) == index
    };
    scan(
        (tickets, slots),
        input.len(),
        begins,
        |index| input[index],
        combine,
        |step| match form {
            form::INCLUSIVE => output.set(step.index, step.through),
            form::EXCLUSIVE => {
                output.set(step.index, step.before.map_or(init, |it| combine(init, it)))
            }
            _ => {
                behind = offsets.find(step.index, behind);
                if offsets.get(behind + 1) == step.index + 1 {
                    output.set(behind, combine(init, step.through));
                }
            }
        },
    );
}

/// For each run of the `same` keys, writes its first key and the total of its values.
#[inline(always)]
fn reduce_runs<K: Pod, V: Pod>(
    chain: (Tickets, &[Atomic<u64>]),
    (keys, same): (&[K], impl Operation<(K, K), Output = bool>),
    (value, operation): (impl Fn(usize) -> V, impl Fn(V, V) -> V),
    (firsts, totals, count): (Scatter<K>, Scatter<V>, Scatter<u64>),
) {
    let begins = |index: usize| !same.call((keys[index - 1], keys[index]));
    scan(
        chain,
        keys.len(),
        begins,
        value,
        operation,
        |Step { index, segment, before, through }| {
            let has_room = segment < firsts.len() && segment < totals.len();
            assert!(has_room, "an output is too short for the runs that go to it");
            if before.is_none() {
                firsts.set(segment, keys[index]);
            }
            let is_last = index + 1 == keys.len();
            if is_last || begins(index + 1) {
                totals.set(segment, through);
            }
            if is_last {
                count.set(0, segment as u64 + 1);
            }
        },
    );
}

/// Combines the values of each run of keys.
#[kernel(block = BLOCK)]
pub fn reduce_by_key<K: Pod, V: Pod, E, O>(
    tickets: Tickets,
    slots: &[Atomic<u64>],
    keys: &[K],
    values: &[V],
    same: E,
    operation: O,
    firsts: Scatter<K>,
    totals: Scatter<V>,
    count: Scatter<u64>,
) where
    E: Operation<(K, K), Output = bool>,
    O: Operation<(V, V), Output = V>,
{
    let values = (|index: usize| values[index], |a, b| operation.call((a, b)));
    reduce_runs((tickets, slots), (keys, same), values, (firsts, totals, count));
}

/// Measures each run of items.
#[kernel(block = BLOCK)]
pub fn run_lengths<T: Pod, E: Operation<(T, T), Output = bool>>(
    tickets: Tickets,
    slots: &[Atomic<u64>],
    input: &[T],
    same: E,
    firsts: Scatter<T>,
    lengths: Scatter<u64>,
    count: Scatter<u64>,
) {
    reduce_runs(
        (tickets, slots),
        (input, same),
        (|_| 1, u64::wrapping_add),
        (firsts, lengths, count),
    );
}
