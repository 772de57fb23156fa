//! The instruction sequences for division and square root must round correctly, denormals included.

use fastrand::Rng;

use crate::kernel::targets;

const THREADS: usize = 1024;
const BLOCKS: usize = 16;

/// A kernel that replaces each two numbers of 64 bits by their quotient and the first one's root.
fn kernel(ty: &str, widen: &str, narrow: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %words) {{
            %block = call i32 @llvm.amdgcn.workgroup.id.x()
            %thread = call i32 @llvm.amdgcn.workitem.id.x()
            %own = getelementptr [{THREADS} x <2 x double>], ptr addrspace(1) %words, i32 %block, i32 %thread
            %wide = load <2 x double>, ptr addrspace(1) %own
            %both = {narrow} <2 x double> %wide to <2 x {ty}>
            %a = extractelement <2 x {ty}> %both, i32 0
            %b = extractelement <2 x {ty}> %both, i32 1
            %quotient = fdiv {ty} %a, %b
            %root = call {ty} @llvm.sqrt({ty} %a)
            %first = insertelement <2 x {ty}> poison, {ty} %quotient, i32 0
            %second = insertelement <2 x {ty}> %first, {ty} %root, i32 1
            %results = {widen} <2 x {ty}> %second to <2 x double>
            store <2 x double> %results, ptr addrspace(1) %own
            ret void
        }}"
    )
}

macro_rules! check {
    ($ty:ty, $kernel:expr) => {{
        let mut rng = Rng::with_seed(1);
        let pair = |_| {
            let (a, b) = (<$ty>::from_bits(rng.u64(..) as _), <$ty>::from_bits(rng.u64(..) as _));
            let denormal = <$ty>::from_bits(
                (rng.u64(..1 << (<$ty>::MANTISSA_DIGITS - 1)) >> rng.u32(..4)) as _,
            );
            *rng.choice(&[[a, b], [a, denormal], [denormal, b], [a, a / denormal]]).unwrap()
        };
        let pairs: Vec<_> = (0..THREADS * BLOCKS).map(pair).collect();
        for target in targets() {
            let mut values = Vec::from_iter(pairs.as_flattened().iter().map(|&it| f64::from(it)));
            target
                .load(&$kernel)
                .run(
                    "k",
                    [BLOCKS as u32, 1, 1],
                    THREADS,
                    bytemuck::cast_slice_mut(&mut values),
                    &[],
                )
                .unwrap();
            for (&[a, b], results) in pairs.iter().zip(values.chunks(2)) {
                for (expected, found) in [a / b, a.sqrt()].map(f64::from).into_iter().zip(results) {
                    let same = found.to_bits() == expected.to_bits()
                        || found.is_nan() && expected.is_nan();
                    assert!(
                        same,
                        "{a:e} and {b:e} give {found:e}, not {expected:e}, on {target:?}"
                    );
                }
            }
        }
    }};
}

#[test]
fn quotients_and_roots_of_f32_are_those_of_the_host() {
    check!(f32, kernel("float", "fpext", "fptrunc"));
}

#[test]
fn quotients_and_roots_of_f64_are_those_of_the_host() {
    check!(f64, kernel("double", "bitcast", "bitcast"));
}
