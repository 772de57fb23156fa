//! Atomic updates by many threads, against the same updates made one after another.

use ruddle::Launch;
use ruddle_harness::{Family, same};
use ruddle_tests::{CELLS, fold, fold_shared};

macro_rules! atomics {
    ($family:ident: $($ty:ident $scope:literal),*) => {$(
        $family.case(stringify!($ty), |device| {
            let (stream, mut random) = (device.stream()?, fastrand::Rng::with_seed(3));
            // Few values, lest the and and the or lose all their bits.
            for (count, shared) in [(3, false), (1000, false), (3, true), (200, true)] {
                let values: Vec<_> = (0..count).map(|_| random.$ty(..)).collect();
                let start: [$ty; CELLS] = std::array::from_fn(|_| random.$ty(..));
                let (input, cells) = (stream.upload(&values)?, stream.upload(&start)?);
                let kernel = if shared { fold_shared::<$ty> } else { fold::<$ty, $scope> };
                kernel(&stream, Launch::over(count), &input, &cells)?;
                let got = stream.download(&cells)?;
                let steps: [fn($ty, $ty) -> $ty; 8] = [
                    $ty::wrapping_add, $ty::wrapping_sub, |a, b| a & b, |a, b| a | b, |a, b| a ^ b,
                    $ty::min, $ty::max, $ty::wrapping_add,
                ];
                let over = |start, step| values.iter().copied().fold(start, step);
                same(&got[..8], start.into_iter().zip(steps).map(|(start, step)| over(start, step)));
                assert!(values.contains(&got[8]));
                assert_eq!(got[8].wrapping_add(got[9]), over(start[8].wrapping_add(start[9]), steps[0]));
            }
            Ok(())
        });
    )*};
}

pub fn cases(family: &mut Family) {
    atomics!(family: u32 1, i32 2, u64 2, i64 1);
}
