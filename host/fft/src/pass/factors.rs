//! Factoring a length into the radices of a pass, or into the lengths of several passes.

use ruddle_fft_kernels::program::NARROW;
use ruddle_fft_kernels::{RADICES, SUMS, has_radix, is_radix, sharers};

use super::task::Kind;

/// What a butterfly costs whatever its radix, in instructions: finding its place, and choosing its code.
const OVERHEAD: f64 = 130.0;
/// The largest prime that a stage sums. Past it, a convolution is less work for most lengths.
const MOST_SUMMED: usize = 127;

/// Whether a stage of this radix is a sum, for want of a butterfly.
pub fn is_summed(radix: usize) -> bool {
    !is_radix(radix)
}

/// The threads that one butterfly takes.
pub fn threads_for(radix: usize) -> usize {
    if is_summed(radix) { sharers(radix) } else { 1 }
}

/// Least first.
fn primes(mut rest: usize) -> Vec<usize> {
    let (mut primes, mut prime) = (Vec::new(), 2);
    while rest > 1 {
        if rest.is_multiple_of(prime) {
            primes.push(prime);
            rest /= prime;
        } else {
            prime = if prime * prime > rest { rest } else { prime + 1 };
        }
    }
    primes
}

/// Each set of at most `stages` radices whose product is `length`, for the instance that goes up to `most`. A set has
/// the radices with butterflies, largest first, and then the primes that are summed.
pub fn radix_sets(length: usize, stages: usize, most: usize) -> Vec<Vec<usize>> {
    fn extend(
        rest: usize,
        left: u32,
        radices: &[usize],
        set: &mut Vec<usize>,
        all: &mut Vec<Vec<usize>>,
    ) {
        if rest == 1 {
            return all.push(set.clone());
        }
        for (at, &radix) in radices.iter().enumerate() {
            if rest.is_multiple_of(radix) && radix.pow(left) >= rest {
                set.push(radix);
                extend(rest / radix, left - 1, &radices[at..], set, all);
                set.pop();
            }
        }
    }
    let radices = Vec::from_iter(RADICES.iter().copied().filter(|&it| has_radix(most, it)));
    let (mut summed, mut all) = (primes(length), Vec::new());
    summed.retain(|&it| is_summed(it));
    if summed.len() <= stages && summed.iter().all(|&it| it <= MOST_SUMMED && most == NARROW) {
        let rest = length / summed.iter().product::<usize>();
        extend(rest, (stages - summed.len()) as u32, &radices, &mut Vec::new(), &mut all);
    }
    all.iter_mut().for_each(|set| set.extend(if length == 1 { &[1] } else { &summed[..] }));
    all
}

/// About how many instructions these stages take for each point.
pub fn instructions(radices: &[usize]) -> f64 {
    let stage = |&radix: &usize| match radix {
        1 => 25.0,
        _ if is_summed(radix) => {
            (sharers(radix) * (radix / 2 * (13 + 4 * SUMS) + 200)) as f64 / radix as f64
        }
        _ => 9.0 + 2.7 * (radix as f64).log2() + OVERHEAD / radix as f64,
    };
    radices.iter().map(stage).sum()
}

/// The lengths from `least` to twice that with no prime factor above 7, least first.
pub fn smooth_lengths(least: usize) -> Vec<usize> {
    let most = least.next_power_of_two();
    let mut odd = vec![1];
    for prime in [3, 5, 7] {
        let powers = |first| std::iter::successors(Some(first), move |it| Some(it * prime));
        odd = odd.into_iter().flat_map(|it| powers(it).take_while(|&it| it <= most)).collect();
    }
    let mut all = Vec::from_iter(odd.iter().map(|&it| it * least.div_ceil(it).next_power_of_two()));
    all.retain(|&it| it <= most);
    all.sort_unstable();
    all
}

/// The fewest points of a convolution that gives a transform. A real signal's spectrum is wanted only up to its middle.
pub fn least_convolution(length: usize, kind: Kind) -> usize {
    if kind == Kind::FromReal { length + length / 2 } else { 2 * length - 1 }
}

/// Those of the convolution that gives a long transform. They are mostly twos, which make the best passes.
pub fn long_convolution(length: usize, kind: Kind) -> usize {
    let least = least_convolution(length, kind);
    let lengths = [1, 3, 5, 7, 9, 15].map(|odd| odd * least.div_ceil(odd).next_power_of_two());
    lengths.into_iter().fold(usize::MAX, usize::min)
}

/// The fewest factors of `length`, at least two, that each `fit`. They are about equal, and none exceeds `most`
/// unless it is prime.
pub fn split(length: usize, most: usize, fits: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
    let primes = primes(length);
    (2..=primes.len()).find_map(|count| {
        let mut factors = vec![1; count];
        for prime in primes.iter().rev() {
            *factors.iter_mut().min()? *= prime;
        }
        factors.sort_unstable();
        let suits = |it: &usize| (*it <= most || primes.contains(it)) && fits(*it);
        factors.iter().all(suits).then_some(factors)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_length_is_split_evenly() {
        let split = |length| split(length, 1024, |it| it < 5000);
        assert_eq!(split(1_000_000), Some(vec![1000, 1000]));
        assert_eq!(split(1 << 24), Some(vec![256; 3]));
        assert_eq!(split(6 * 4093), Some(vec![6, 4093]));
        assert_eq!((split(4093), split(2 * 5003)), (None, None));
    }

    #[test]
    fn radices_multiply_to_their_length() {
        assert_eq!(radix_sets(100, 3, 16), [vec![10, 10], vec![10, 5, 2], vec![5, 5, 4]]);
        assert_eq!(radix_sets(1, 3, 16), [[1]]);
        assert_eq!(radix_sets(2187, 5, 32), [[27, 9, 9]]);
        assert_eq!(radix_sets(4 * 19 * 17, 3, 16), [[4, 17, 19]]);
        assert!(radix_sets(262, 5, 16).is_empty() && radix_sets(3125, 4, 16).is_empty());
        assert!(radix_sets(34, 5, 32).is_empty());
        assert_eq!(smooth_lengths(109), [112, 120, 125, 126, 128]);
    }
}
