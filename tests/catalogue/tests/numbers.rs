//! What the entries of the numeric intrinsics do not show on a device.

use std::panic::catch_unwind;

use ruddle_catalogue::{Entry, KERNELS, pages};
use ruddle_device::matrix::{Sum, Tile};
use ruddle_device::{Bf16, Bf16x2, F16, F16x2};
use ruddle_harness::ptx;
use ruddle_object::{Bundle, CodeObject};

const COMPUTING: [&str; 5] = ["math", "fast-math", "16-bit-floats", "dot-products", "bits"];

fn entries_of(file: &str) -> impl Iterator<Item = &'static Entry> {
    pages().find(|page| page.file == file).unwrap().entries()
}

#[test]
fn the_host_computes_what_the_models_say() {
    for entry in COMPUTING.into_iter().flat_map(entries_of) {
        (entry.check)().run_on_host().unwrap_or_else(|why| panic!("{}: {why}", entry.kernel));
    }
}

#[test]
fn no_probe_needs_shared_memory() {
    let files = COMPUTING.into_iter().chain(["loads-and-stores", "matrix-cores"]);
    let probes: Vec<_> = files.flat_map(entries_of).map(|entry| entry.kernel).collect();
    for (target, bytes) in Bundle::parse(KERNELS.bytes()).unwrap().objects() {
        let object = CodeObject::parse(bytes).unwrap();
        for kernel in object.kernels().iter().filter(|it| probes.contains(&it.name.as_str())) {
            assert_eq!(kernel.shared_bytes, 0, "{} on {target}", kernel.name);
        }
    }
}

/// No emulator runs PTX, and a run on a GPU would not miss a hint or a slow square root.
#[test]
fn ptx_has_the_instructions_that_are_promised() {
    for (probe, instruction, is_there) in [
        // LLVM's own remainder truncates a rounded quotient.
        ("rem_euclid_f32", "cvt.rzi", false),
        ("rem_euclid_f64", "cvt.rzi", false),
        // The link step puts this in place of libm's loop.
        ("asin_f64", "sqrt.rn.f64", true),
        ("hypot_f32", "sqrt.rn.f32", true),
        ("non_temporal_load", "ld.global.cs.v2.b64", true),
        ("non_temporal_store", "st.global.cs.v2.b64", true),
        ("dot_i8x4", "dp4a.s32.s32", true),
        ("tile_product", "mma.sync.aligned.m16n8k8", true),
    ] {
        let found = ptx(&KERNELS, probe).iter().any(|line| line.contains(instruction));
        assert_eq!(found, is_there, "{instruction} in {probe}");
    }
}

#[test]
fn a_tile_is_refused_a_slice_that_lacks_its_last_item() {
    // On the host, a load that passes the check panics when it asks for its lane.
    let is_refused = |len: usize, stride: usize| {
        let panic = catch_unwind(|| _ = Tile::<Sum>::load(&vec![0.0; len], stride)).unwrap_err();
        panic.downcast_ref::<&str>().unwrap().contains("too short")
    };
    assert!(!is_refused(316, 20) && is_refused(315, 20));
    assert!(!is_refused(16, 0) && is_refused(15, 0));
    // Fifteen of these wrap round to a small number.
    assert!(is_refused(256, usize::MAX / 15 + 1));
}

macro_rules! sixteen_bits {
    ($($test:ident: $ty:ident, $pair:ident, $foreign:ty;)*) => {$(
        #[test]
        fn $test() {
            let constants = [$ty::ZERO, $ty::ONE, $ty::MAX, $ty::INFINITY].map(<$foreign>::from);
            let wanted = [<$foreign>::ZERO, <$foreign>::ONE, <$foreign>::MAX, <$foreign>::INFINITY];
            assert_eq!(constants, wanted);
            assert_eq!($ty::from(<$foreign>::NEG_ONE).to_string(), "-1");

            let [nan, two, three] = [f32::NAN, 2.0, 3.0].map($ty::from_f32);
            assert!($ty::ZERO == -$ty::ZERO && -three < -two && nan.partial_cmp(&nan).is_none());

            let (mut x, mut pair) = (two, $pair::new(two, three));
            x += three;
            x *= three;
            x -= two;
            x /= two;
            assert_eq!(f64::from(x), 6.5);
            pair += $pair::splat(three);
            pair *= $pair::splat(three);
            pair -= $pair::splat(two);
            pair /= $pair::splat(two);
            assert_eq!(format!("{pair:?}"), "[6.5, 8.0]");
        }
    )*};
}

sixteen_bits! {
    an_f16_has_its_constants_comparisons_and_assignments: F16, F16x2, half::f16;
    a_bf16_has_its_constants_comparisons_and_assignments: Bf16, Bf16x2, half::bf16;
}
