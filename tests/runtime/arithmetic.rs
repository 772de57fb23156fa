//! Kernels against the same Rust run natively.

use std::any::type_name;
use std::fmt::Debug;

use ruddle::{Device, Entry, Launch, Pod, Result};
use ruddle_harness::{Family, same};
use ruddle_tests::*;

use crate::cases;

macro_rules! integer_edges {
    ($ty:ty) => {{
        let powers = (0..<$ty>::BITS).step_by(7).chain([<$ty>::BITS / 2, <$ty>::BITS - 1]);
        let around = |power: $ty| [power.wrapping_sub(1), power, !power, power.wrapping_neg()];
        powers.map(|bit| 1 << bit).flat_map(around).collect()
    }};
}

macro_rules! float_edges {
    ($ty:ident) => {{
        let tiny =
            [0.0, $ty::from_bits(1), $ty::MIN_POSITIVE / 3.0, $ty::MIN_POSITIVE, $ty::EPSILON];
        let plain = [0.5, 1.0, 1.5, 3.0, 255.5, 32768.0, 2147483648.0, 4294967296.0, 1e19, 2e19];
        let all = tiny.into_iter().chain(plain).chain([$ty::MAX, $ty::INFINITY, $ty::NAN]);
        all.flat_map(|value| [value, -value]).collect()
    }};
}

pub fn cases(family: &mut Family) {
    macro_rules! operands {
        ($edges:ident: $($ty:ident),*) => {$(
            family.case(type_name::<$ty>(), |device| agrees::<$ty>(device, $edges!($ty)));
        )*};
    }
    operands!(integer_edges: u8, i8, u16, i16, u32, i32, u64, i64);
    operands!(float_edges: f32, f64);
    cases!(family: divergent_loops_over_a_private_array);
}

fn agrees<T: Operand + Pod + Debug>(device: Device, edges: Vec<T>) -> Result
where
    OperateKernel<T>: Entry,
    [T; 2]: Pod,
{
    let (mut noise, mut random) = (vec![[T::zeroed(); 2]; 5000], fastrand::Rng::with_seed(2));
    random.fill(bytemuck::cast_slice_mut(&mut noise));
    let mixed = edges.iter().zip(noise.clone()).flat_map(|(&edge, [a, b])| [[a, edge], [edge, b]]);
    let mut pairs: Vec<_> =
        edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
    pairs.extend(mixed.chain(noise));

    let stream = device.stream()?;
    let mut results = stream.zeros(pairs.len())?;
    operate::<T>(&stream, Launch::over(pairs.len()), &stream.upload(&pairs)?, &mut results)?;
    for ([a, b], got) in pairs.into_iter().zip(stream.download(&results)?) {
        for (index, (got, wanted)) in got.into_iter().zip(a.results(b)).enumerate() {
            assert!(
                got == wanted,
                "result {index} of {a:?} and {b:?} is {got:#x}, not {wanted:#x}"
            );
        }
    }
    Ok(())
}

fn divergent_loops_over_a_private_array(device: Device) -> Result {
    let (stream, mut random) = (device.stream()?, fastrand::Rng::with_seed(4));
    let seeds: Vec<_> = (0..1000).map(|_| random.u32(..)).collect();
    let mut values = stream.upload(&seeds)?;
    wander_all(&stream, Launch::over(1000), &mut values)?;
    same(&stream.download(&values)?, seeds.into_iter().map(wander));
    Ok(())
}
