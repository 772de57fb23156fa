//! Keeping some items in their order, in one pass over the data.

use ruddle_device::{Atomic, Operation, Pod, Scatter, Tickets, grid_dim, kernel, wave};

use crate::block;
use crate::chain::Chain;
use crate::stage::Stage;
use crate::table::{BLOCK, Tuning};

/// Where this wave's items begin.
#[inline(always)]
fn first<T: Pod>(tile: u32, input: &[T]) -> usize {
    let own =
        tile as usize * BLOCK * Stage::<T>::RUN + wave::id() as usize * Stage::<T>::capacity();
    own.min(input.len())
}

#[inline(always)]
fn store<T: Pod>(stage: Stage<T>, place: usize, output: Scatter<T>) {
    let has_room = stage.len() <= output.len() && place <= output.len() - stage.len();
    assert!(has_room, "an output is too short for the items that go to it");
    stage.store(output.skip(place));
}

/// Writes a wave's `kept` items after those of all earlier waves, and returns how many those are. The last tile sets `count`.
#[inline(always)]
fn append<T: Pod>(
    (tickets, slots, tile): (Tickets, &[Atomic<u64>], u32),
    kept: Stage<T>,
    output: Scatter<T>,
    count: Scatter<u64>,
) -> usize {
    let waves = BLOCK as u32 / wave::size();
    let before = block::scan_waves(kept.len() as u64, waves, u64::wrapping_add, |total| {
        let before = Chain::new(tickets, slots).before(tile, total, u64::wrapping_add);
        if tile + 1 == grid_dim().x && wave::lane() == 0 {
            count.set(0, before.unwrap_or(0) + total);
        }
        before
    });
    let before = before.unwrap_or(0) as usize;
    store(kept, before, output);
    before
}

/// Writes the items that the predicate `keeps` to `kept`, and the others to `rest` if it `partitions`.
#[kernel(block = BLOCK, min_waves = Tuning::OWN.select_waves)]
pub fn select<T: Pod, P: Operation<(T,), Output = bool>>(
    tickets: Tickets,
    slots: &[Atomic<u64>],
    input: &[T],
    keeps: P,
    kept: Scatter<T>,
    rest: Scatter<T>,
    partitions: bool,
    count: Scatter<u64>,
) {
    let tile = tickets.take();
    let first = first(tile, input);
    let side = |verdict: bool| {
        Stage::load(&input[first..]).retain(|_, item| keeps.call((item,)) == verdict)
    };
    let before = append((tickets, slots, tile), side(true), kept, count);
    if partitions {
        store(side(false), first.wrapping_sub(before), rest);
    }
}

/// Writes each item that is not the `same` as the one before it.
#[kernel(block = BLOCK, min_waves = Tuning::OWN.select_waves)]
pub fn dedup<T: Pod, E: Operation<(T, T), Output = bool>>(
    tickets: Tickets,
    slots: &[Atomic<u64>],
    input: &[T],
    same: E,
    kept: Scatter<T>,
    count: Scatter<u64>,
) {
    let tile = tickets.take();
    let (earlier, own) = input.split_at(first(tile, input));
    let last = earlier.last().copied();
    let is_new = |before: Option<T>, item| !before.or(last).is_some_and(|it| same.call((it, item)));
    append((tickets, slots, tile), Stage::load(own).retain(is_new), kept, count);
}
