//! A wave's items on their way through shared memory.

use core::marker::PhantomData;

use ruddle_device::{Pod, Scatter, Shared, Wide, Zeroable, shared, unrolled, wave};

use crate::table::{BLOCK, Tuning};

const STAGE_CHUNKS: usize = Tuning::OWN.stage_chunks;
/// The rounds of a loop over the items whose loads overlap.
const BATCH: usize = 4;

/// What one instruction moves.
pub(crate) type Chunk = Wide<[u32; 4]>;

/// Gives each lane of a full wave a *run* of neighbouring items, which global memory reads and writes best a lane apart.
///
/// The block has at most 256 threads. Each wave has one stage for each type of item, so finish with one before loading the
/// next. An item has at most 80 bytes.
#[derive(Clone, Copy)]
#[doc(alias = "WarpLoad", alias = "WarpStore", alias = "BlockLoad", alias = "BlockStore")]
pub struct Stage<T> {
    chunks: Shared<Chunk>,
    len: u32,
    item: PhantomData<T>,
}

#[inline(always)]
fn lane() -> usize {
    (wave::lane() % wave::size()) as usize
}

impl<T: Pod> Stage<T> {
    /// The items of a full run, in a kernel. The host asks [`Tuning::run`].
    pub const RUN: usize = Tuning::OWN.run::<T>();
    const FILLS_CHUNKS: bool = Self::RUN * size_of::<T>() == STAGE_CHUNKS * size_of::<Chunk>();
    /// The items in a chunk, or zero if one may lie across two.
    const PACKED: usize = if 16 % size_of::<T>() == 0 { 16 / size_of::<T>() } else { 0 };

    /// The items that a wave can stage.
    #[inline(always)]
    pub fn capacity() -> usize {
        Self::RUN * wave::size() as usize
    }

    /// Stages the first of `items`, up to its [`capacity`](Self::capacity).
    #[inline(always)]
    pub fn load(items: &[T]) -> Self {
        const {
            let fits = size_of::<T>() <= 80 && align_of::<T>() <= 16;
            assert!(fits, "a stage's item has at most 80 bytes, aligned to at most 16");
        };
        let (size, items) = (wave::size() as usize, &items[..items.len().min(Self::capacity())]);
        let (all, own) = (shared!([Chunk; BLOCK * STAGE_CHUNKS]), wave::id() as usize);
        let chunks = all.part(own * size * STAGE_CHUNKS, size * STAGE_CHUNKS);
        let stage = Self { chunks, len: items.len() as u32, item: PhantomData };
        wave::sync();
        match bytemuck::try_cast_slice::<T, Chunk>(items) {
            Ok(from) if Self::FILLS_CHUNKS && from.len() == chunks.len() => {
                let mut held = [Chunk::zeroed(); STAGE_CHUNKS];
                unrolled(0..STAGE_CHUNKS).for_each(|it| held[it] = from[it * size + lane()]);
                unrolled(0..STAGE_CHUNKS).for_each(|it| chunks.set(it * size + lane(), held[it]));
            }
            _ => stage.copy(
                |(first, len), at| items[first..][..len][at],
                |(first, len), at, item| stage.items().part(first, len).set(at, item),
            ),
        }
        wave::sync();
        stage
    }

    /// Writes its items to the start of `to`. Panics if that is too short.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, to: Scatter<T>) {
        let (size, to) = (wave::size() as usize, to.part(0, self.len as usize));
        wave::sync();
        match to.try_cast::<Chunk>() {
            Some(to) if Self::FILLS_CHUNKS && to.len() == self.chunks.len() => {
                for round in unrolled(0..STAGE_CHUNKS) {
                    to.set(round * size + lane(), self.chunks.get(round * size + lane()));
                }
            }
            _ => self.copy(
                |(first, len), at| self.items().part(first, len).get(at),
                |(first, len), at, item| to.part(first, len).set(at, item),
            ),
        }
    }

    /// The items that it has.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether it has none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Closes up the items that it `keeps`, in their order. That is given each item after the one before it, if the stage has that.
    #[inline(always)]
    pub fn retain(self, keeps: impl Fn(Option<T>, T) -> bool) -> Self {
        let len = if self.is_packed() {
            self.retain_by_runs(keeps)
        } else {
            self.retain_by_rounds(keeps)
        };
        wave::sync();
        Self { len: len.min(self.len), ..self }
    }

    #[inline(always)]
    fn retain_by_runs(self, keeps: impl Fn(Option<T>, T) -> bool) -> u32 {
        let mut held = [Chunk::zeroed(); STAGE_CHUNKS];
        unrolled(0..STAGE_CHUNKS)
            .for_each(|it| held[it] = self.chunks.get(lane() * STAGE_CHUNKS + it));
        let first = self.before(lane() * Self::RUN);
        let mut item =
            |index: usize| *item_of(&mut held[index / Self::PACKED], index % Self::PACKED);
        // A bit for each item takes fewer registers than LLVM would give the verdicts.
        let (mut verdicts, mut count) = ([0u32; STAGE_CHUNKS.div_ceil(2)], 0u32);
        for index in unrolled(0..Self::RUN) {
            let before = if index == 0 { first } else { Some(item(index - 1)) };
            verdicts[index / 32] |= u32::from(keeps(before, item(index))) << (index % 32);
        }
        unrolled(0..verdicts.len())
            .for_each(|it| count = count.wrapping_add(verdicts[it].count_ones()));
        let through = crate::wave::inclusive_scan(count, wave::size(), u32::wrapping_add);
        let mut next = through.wrapping_sub(count);
        wave::sync();
        for index in unrolled(0..Self::RUN) {
            if verdicts[index / 32] & 1 << (index % 32) != 0 {
                self.items().set(self.clamped(next as usize), item(index));
                next = next.wrapping_add(1);
            }
        }
        wave::broadcast(through, wave::size() - 1)
    }

    /// An item only ever moves down, so the one before a round is still there. Past the end a lane takes the last again.
    #[inline(always)]
    fn retain_by_rounds(self, keeps: impl Fn(Option<T>, T) -> bool) -> u32 {
        let (mut next, mut first) = (0u32, 0);
        while first < self.len() {
            let place = (first + lane()).min(self.len() - 1);
            let (before, item) = (self.before(place), self.get(place));
            let is_kept = keeps(before, item) & (place == first + lane());
            let (rank, count) = crate::wave::select(is_kept);
            wave::sync();
            if is_kept {
                self.items().set(self.clamped(next.wrapping_add(rank) as usize), item);
            }
            wave::sync();
            (next, first) = (next.wrapping_add(count), first + wave::size() as usize);
        }
        next
    }

    /// Whether it is full, and each chunk has whole items.
    #[inline(always)]
    fn is_packed(self) -> bool {
        Self::PACKED > 0 && self.len() == Self::capacity()
    }

    #[inline(always)]
    fn before(self, place: usize) -> Option<T> {
        Some(self.get(place.saturating_sub(1))).filter(|_| place > 0)
    }

    /// A place that is in bounds already, in a form that needs no check.
    #[inline(always)]
    fn clamped(self, place: usize) -> usize {
        (place as u32).min(Self::capacity() as u32 - 1) as usize
    }

    #[inline(always)]
    fn get(self, place: usize) -> T {
        self.items().get(self.clamped(place))
    }

    /// The lanes that have an item.
    #[inline(always)]
    pub fn lanes(self) -> u32 {
        self.len.div_ceil(Self::RUN as u32)
    }

    /// Combines what `lift` makes of each item of this lane's run, and of its place in the stage.
    #[inline(always)]
    pub fn reduce<S: Copy>(
        self,
        lift: impl Fn(usize, T) -> S,
        operation: impl Fn(S, S) -> S,
    ) -> Option<S> {
        let mut sum = None;
        self.visit::<false>(|place, item| {
            sum = Some(after(sum, lift(place, item), &operation));
            item
        });
        sum
    }

    /// Replaces each item of this lane's run, in their order.
    #[inline(always)]
    pub fn update(self, mut change: impl FnMut(T) -> T) {
        self.visit::<true>(|_, item| change(item));
    }

    #[inline(always)]
    fn visit<const WRITES: bool>(self, mut change: impl FnMut(usize, T) -> T) {
        let first = lane() * Self::RUN;
        if self.is_packed() {
            for index in unrolled(0..STAGE_CHUNKS) {
                let mut chunk = self.chunks.get(lane() * STAGE_CHUNKS + index);
                for at in unrolled(0..Self::PACKED) {
                    let item = item_of(&mut chunk, at);
                    *item = change(first + index * Self::PACKED + at, *item);
                }
                if WRITES {
                    self.chunks.set(lane() * STAGE_CHUNKS + index, chunk);
                }
            }
            return;
        }
        for place in first..(first + Self::RUN).min(self.len as usize) {
            let item = change(place, self.items().get(place));
            if WRITES {
                self.items().set(place, item);
            }
        }
    }

    #[inline(always)]
    fn items(self) -> Shared<T> {
        self.chunks.cast()
    }

    /// Moves the items a lane apart, in batches whose loads overlap. `read` and `write` take a range, and a place in that.
    #[inline(always)]
    fn copy(
        self,
        read: impl Fn((usize, usize), usize) -> T,
        write: impl Fn((usize, usize), usize, T),
    ) {
        let (size, mut first) = (wave::size() as usize, 0);
        while self.len() - first >= BATCH * size {
            let (batch, mut held) = ((first, BATCH * size), [T::zeroed(); BATCH]);
            unrolled(0..BATCH).for_each(|it| held[it] = read(batch, it * size + lane()));
            unrolled(0..BATCH).for_each(|it| write(batch, it * size + lane(), held[it]));
            first += BATCH * size;
        }
        let (all, mut place) = ((0, self.len()), first + lane());
        while place < self.len() {
            write(all, place, read(all, place));
            place += size;
        }
    }
}

/// One of the items that fill a chunk.
#[inline(always)]
pub(crate) fn item_of<T: Pod>(chunk: &mut Chunk, at: usize) -> &mut T {
    &mut bytemuck::cast_slice_mut(core::slice::from_mut(chunk))[at]
}

/// `value`, combined with what comes before it.
#[inline(always)]
pub(crate) fn after<T>(before: Option<T>, value: T, operation: impl Fn(T, T) -> T) -> T {
    match before {
        Some(before) => operation(before, value),
        None => value,
    }
}

/// The same, where either may be missing.
#[inline(always)]
pub(crate) fn join<T: Copy>(
    a: Option<T>,
    b: Option<T>,
    operation: impl Fn(T, T) -> T,
) -> Option<T> {
    match b {
        Some(b) => Some(after(a, b, operation)),
        None => a,
    }
}
