//! The scan, in one pass over the data.

use ruddle_device::{Atomic, Operation, Pod, Scatter, Tickets, kernel};

use super::part;
use crate::block;
use crate::chain::Chain;
use crate::stage::{Stage, after};
use crate::table::BLOCK;

/// Sets each item of `output` to the combination of the input up to and including it. If it `is_exclusive`, that is `init`
/// and the input before it.
#[kernel(block = BLOCK)]
pub fn scan<T: Pod, O: Operation<(T, T), Output = T>>(
    tickets: Tickets,
    slots: &[Atomic<u64>],
    input: &[T],
    operation: O,
    init: T,
    is_exclusive: bool,
    output: Scatter<T>,
) {
    let (tile, combine) = (tickets.take(), |a, b| operation.call((a, b)));
    let first = tile as usize * BLOCK * Stage::<T>::RUN;
    let own = (first + block::own_wave() * Stage::<T>::capacity()).min(input.len());
    let stage = Stage::load(&input[own..]);
    let items = part(input, first, BLOCK * Stage::<T>::RUN).len() as u32;

    let total = stage.reduce(|_, item| item, combine).unwrap_or(T::zeroed());
    let mut sum = block::exclusive_scan(total, Stage::<T>::runs(items), combine, |total| {
        let seed = (is_exclusive && tile == 0).then_some(init);
        Chain::new(tickets, slots).before(tile, after(seed, total, combine), combine).or(seed)
    });
    if is_exclusive {
        let mut sum = sum.unwrap_or(init);
        stage.update(|item| {
            let before = sum;
            sum = combine(before, item);
            before
        });
    } else {
        stage.update(|item| *sum.insert(after(sum, item, combine)));
    }
    stage.store(output.skip(own));
}
