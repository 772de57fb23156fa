//! Choosing a pass's tile, the order of its radices, and its threads.

use bytemuck::Zeroable;
use ruddle_fft_kernels::program::{Dimension, Divisor, Offset, Tiles};

use super::cost::cost;
use super::factors::threads_for;
use super::limits::{LINE_BYTES, Limits};
use super::method::{Algorithm, Method, reordering_radix};
use super::task::{Dim, Kind, Task, merged};

/// The kernel's offsets within a tile have 32 bits. Its lanes may span this many real numbers.
const MOST_SPAN: usize = 1 << 29;
/// The most tiles of different sizes that are tried.
const SIZES: usize = 32;
/// The most rounds that are tried for the stage with the fewest butterflies.
const MOST_ROUNDS: usize = 4;

/// A tile: some lanes of one dimension, and perhaps all of a shorter one.
#[derive(Clone, Debug)]
pub struct Tiling {
    pub inner: Dim,
    /// Its length is the tile's.
    pub lane: Dim,
    /// The dimension of the lanes, and then those that no tile crosses.
    pub dims: Vec<Dim>,
    /// In the order of the stages.
    pub radices: Vec<usize>,
    pub threads: usize,
}

impl Tiling {
    /// The best few, best first, with their instructions for each point.
    pub fn candidates(task: &Task, method: &Method, limits: &Limits) -> Vec<(f64, Self)> {
        let has_columns = [0, 1].map(|end| task.has_columns(end));
        let mut dims = merged(&task.dims, usize::from(has_columns == [false, true]));
        // Rows that have a launch to themselves may have a tile from half the usual size to four times that.
        let is_alone = has_columns == [false; 2] && task.units.is_empty();
        let tile = if is_alone { limits.half_room().min(4 * limits.tile) } else { limits.tile };
        let wanted = sequences(task, method, &Limits { tile, ..*limits });
        // The stage that reorders may need a thread for each butterfly.
        let wanted = match method.algorithm {
            Algorithm::Halved => {
                wanted.min(limits.threads * method.widest_reordering(task) / method.points)
            }
            _ => wanted,
        };
        let span = |dim: Dim| dim.strides[0].max(dim.strides[1]).max(1);
        let first = dims[0];
        let is_inner = dims.len() > 1 && first.len <= wanted && first.index == 0;
        let inner = match is_inner && first.len * span(first) <= MOST_SPAN {
            true => dims.remove(0),
            false => Dim { len: 1, ..first },
        };
        let most = (wanted / inner.len).min(dims[0].len).min(MOST_SPAN / span(dims[0])).max(1);
        // Columns come in whole lines. Rows may be fewer, if that fills the waves better.
        let is_free = inner.len > 1 || !has_columns.contains(&true);
        let least = match (is_alone, is_free) {
            (true, _) => (most * limits.tile).div_ceil(2 * tile).min(most),
            (_, true) => (most * 2).div_ceil(3),
            _ => most,
        };
        dims.extend(&task.units);

        let mut all = Vec::new();
        for radices in method.orders.iter().cloned() {
            let mut tiling = Self { inner, lane: dims[0], dims: Vec::new(), radices, threads: 0 };
            let mut best = None::<(f64, Self)>;
            // Of an odd real sequence, some orders keep more than the one that the tile was sized for.
            let fitting = limits.room / (inner.len * method.kept(&tiling.radices));
            for len in (least..=most.min(fitting)).rev().step_by(most.div_ceil(SIZES)) {
                tiling.lane.len = len;
                for threads in tiling.blocks(task, method, limits) {
                    tiling.threads = threads;
                    let cost = cost(&tiling, None, task, method, limits);
                    if best.as_ref().is_none_or(|it| cost < it.0) {
                        best = Some((cost, tiling.clone()));
                    }
                }
            }
            all.extend(best);
        }
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let best = all.into_iter().take(4);
        best.map(|(cost, tiling)| (cost, Self { dims: dims.clone(), ..tiling })).collect()
    }

    pub fn sequences(&self) -> usize {
        self.inner.len * self.lane.len
    }

    /// The threads that each stage has work for.
    pub fn shares(&self, method: &Method) -> impl Iterator<Item = usize> {
        let (real, kept) = (method.real_stage(&self.radices), method.kept(&self.radices));
        let points = move |at| if Some(at) == real { method.points } else { kept };
        self.radices
            .iter()
            .enumerate()
            .map(move |(at, radix)| self.sequences() * points(at) / radix * threads_for(*radix))
    }

    /// The numbers of threads that are worth trying.
    fn blocks(&self, task: &Task, method: &Method, limits: &Limits) -> Vec<usize> {
        let fewest = self.shares(method).fold(usize::MAX, usize::min);
        let reordered =
            if method.algorithm == Algorithm::Halved { self.reordered_at_once(task) } else { 0 };
        let rounds = (fewest.div_ceil(limits.threads)..).take(MOST_ROUNDS);
        let threads = |rounds| fewest.div_ceil(rounds).max(reordered).next_multiple_of(limits.wave);
        let mut all = Vec::from_iter(rounds.map(threads).filter(|&it| it <= limits.threads));
        all.dedup();
        all
    }

    /// See [`reordering_radix`].
    pub fn reordering_radix(&self, task: &Task) -> usize {
        reordering_radix(&self.radices, task.kind)
    }

    /// The butterflies of that stage.
    pub fn reordered(&self, task: &Task) -> usize {
        self.sequences() * task.length / 2 / self.reordering_radix(task)
    }

    /// Those of them that one round can take.
    pub fn reordered_in_a_round(&self, task: &Task) -> usize {
        self.threads - self.threads % self.reordered_at_once(task)
    }

    /// Those that must all read before any writes. Those are one lane's, if the lanes follow
    /// each other in shared memory.
    fn reordered_at_once(&self, task: &Task) -> usize {
        let is_in_turn = self.inner.len == 1
            && (task.kind == Kind::ToReal || self.lane.strides[0] >= task.length);
        self.reordered(task) / if is_in_turn { self.sequences() } else { 1 }
    }
}

/// How many sequences a tile should have. Columns fill two lines, or as much as there is room for.
pub fn sequences(task: &Task, method: &Method, limits: &Limits) -> usize {
    let (points, has_columns) =
        (method.kept(&method.orders[0]), task.has_columns(0) || task.has_columns(1));
    let usual = (limits.tile / points).max(1);
    if !has_columns {
        return usual;
    }
    // Rows that start within a line waste one line in each piece, so their tile may have all the room.
    let is_aligned =
        task.strides.iter().all(|it| (it * limits.bytes / 2).is_multiple_of(LINE_BYTES));
    let room = if is_aligned { limits.half_room() } else { limits.room };
    // A fused pass finds its input in the cache, and so gains less from whole lines.
    let wide = room.min(limits.tile * if task.units.is_empty() { 4 } else { 1 });
    let width = |(piece, room): (usize, usize)| (piece / limits.bytes).min(room / points);
    let pieces = [(2 * LINE_BYTES, wide), (LINE_BYTES / 2, limits.room * 16 / 17)];
    let widest = pieces.into_iter().map(width).fold(usual, usize::max);
    1 << widest.ilog2()
}

/// The kernel's table of tiles that have `lanes` of the first dimension, and how many they are.
pub fn tiles(dims: &[Dim], lanes: usize) -> (Tiles, usize) {
    let offset = |Dim { strides: [from, to], index, .. }| Offset { from, to, index };
    let (lane, all_lanes) = (offset(dims[0]), dims[0].len as u32);
    let mut tiles = Tiles { lane, lanes: lanes as u32, all_lanes, ..Tiles::zeroed() };
    let dims =
        Vec::from_iter([dims[0].in_runs(lanes)[1]].into_iter().chain(dims[1..].iter().copied()));
    for (at, &dim) in dims.iter().enumerate() {
        let is_last = (at + 1 == dims.len()).into();
        tiles.dimensions[at] =
            Dimension { step: offset(dim), tiles: Divisor::new(dim.len as u32), is_last };
    }
    (tiles, dims.iter().map(|it| it.len).product())
}
