//! Types and operations that the library has never seen. A dev build gives their instances overflow checks.

#![no_std]
#![forbid(unsafe_code)]

use core::cmp::Ordering;

use ruddle_algorithms::*;
use ruddle_device::{
    Disjoint, Pod, Zeroable, barrier, instance, kernel, operation, shared, thread_rank,
};

/// The map from `x` to `scale × x + shift`. Two fill a chunk of a stage.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

/// The three free entries of a unitriangular matrix, which fill no chunk and no word.
pub type Triangle = [u16; 3];

/// What [`Picky`] panics at.
pub const POISON: u32 = u32::MAX;

operation! {
    /// One map after the other, which does not commute.
    pub Compose = |first: Affine, second: Affine| -> Affine {
        let shift = second.scale.wrapping_mul(first.shift).wrapping_add(second.shift);
        Affine { scale: first.scale.wrapping_mul(second.scale), shift }
    };
    /// The matrices' product, which does not commute either.
    pub Multiply = |[a, b, c]: Triangle, [d, e, f]: Triangle| -> Triangle {
        [a.wrapping_add(d), b.wrapping_add(e), c.wrapping_add(f).wrapping_add(a.wrapping_mul(e))]
    };
    /// Adds, and panics at a zero, which is what would pad a tile, and at the poison.
    pub Picky = |a: u32, b: u32| -> u32 {
        assert!(a != 0 && b != 0 && a != POISON && b != POISON, "an item is bad");
        a + b
    };
    /// Its captures would have padding between them.
    pub Rescale { shift: u8, scale: f64 } = |item: u32| -> f64 { f64::from(item >> shift) * scale };
    /// Orders by the first field alone, so that the second shows whether a sort is stable.
    pub ByScale { is_careless: u8 } = |a: Affine, b: Affine| -> Ordering {
        if is_careless != 0 { (a.scale ^ b.shift).cmp(&b.scale) } else { a.scale.cmp(&b.scale) }
    };
}

instance!(Reduce<Affine, Compose>);
instance!(Scan<Affine, Compose>);
instance!(Segmented<Affine, Compose>);
instance!(ReduceByKey<f32, Affine, Equal, Compose>);
instance!(Reduce<Triangle, Multiply>);
instance!(Scan<Triangle, Multiply>);
instance!(Scan<u32, Picky>);
instance!(Reduce<u32, Picky>);
instance!(Map<u32, Rescale>);
instance!(MapFold<u32, Rescale, Max>);
instance!(MapInPlace<u32, Flip> where pub Flip { mask: u32 } = |item: u32| -> u32 { item ^ mask });
instance!(Zip<u32, u32, Sum>);
instance!(Filter<Triangle, Below> where pub Below { limit: u16 } = |item: Triangle| -> bool { item[0] < limit });
instance!(SortBy<Affine, ByScale>);
instance!(Sort<u8>);
instance!(Sort<u128>);
// It would not compile without its `cfg`.
instance!(#[cfg(false)] Sort<NoSuchType>);
instance!(Random<Normal<f64>>);
instance!(Random<Uniform<i64>>);
// The feature `u32` has this one too, so a call must say which it means.
instance!(
    /// The home of a second instance.
    pub Second = Search<u32, Ascending>
);

/// The threads of [`levels`].
pub const THREADS: usize = 256;

/// Gives each thread the result of each form for a wave and for a block, where only `threads` have values.
#[kernel(block = THREADS)]
pub fn levels(
    input: &[Affine],
    threads: u32,
    mut scans: Disjoint<[Affine; 5]>,
    mut ranks: Disjoint<[u32; 7]>,
) {
    use ruddle_device::Operation;
    let (own, compose) = (thread_rank() as usize, |a, b| Compose.call((a, b)));
    let (item, none) = (input[own], Affine::zeroed());
    scans[own] = [
        wave::exclusive_scan(item, 20, compose).unwrap_or(none),
        wave::reduce(item, 20, compose),
        block::inclusive_scan(item, threads, compose),
        block::exclusive_scan(item, threads, compose, |_| Some(input[0])).unwrap_or(none),
        block::reduce(item, threads, compose),
    ];
    let keys = shared!([i16; THREADS]);
    keys.set(own, item.shift as i16);
    barrier();
    block::sort::<_, 1>(keys);
    let is_odd = item.shift & 1 != 0;
    let [(a, b), (c, d), (e, f)] =
        [wave::select(is_odd), block::select(is_odd), wave::rank(item.shift as u8 & 0xc3)];
    ranks[own] = [a, b, c, d, e, f, keys.get(own) as u32];
}

ruddle_device::embed_kernels!();

/// The programs on its page of the manual run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/algorithms.md")]
struct Manual;
