//! ROCm's math library, as clang links it into HIP kernels, against the host's.
//!
//! `RUDDLE_OCML=DIR/ocml.bc cargo test -p ruddle-emu --test machine_code ocml -- --ignored --nocapture`

use std::fmt::Write;
use std::{env, fs};

use fastrand::Rng;
use ruddle_emu::Processor::{self, Gfx90a, Gfx942, Gfx1100, Gfx1201};

use crate::definitions::Type;
use crate::kernel::Kernels;
use crate::llvm;
use crate::sweep::joined;

const CASES: usize = 4096;
const TYPES: [(&str, Type); 3] =
    [("half", Type('f', 16)), ("float", Type('f', 32)), ("double", Type('f', 64))];

// The C library's, because those of the `libm` crate are several last places off.
// SAFETY: these are the declarations in math.h, and any argument is valid.
unsafe extern "C" {
    safe fn tgamma(x: f64) -> f64;
    safe fn lgamma(x: f64) -> f64;
}

/// A function, the host's, and the error in last places that OpenCL allows it.
type Function = (&'static str, fn(f64, f64) -> f64, u128);

const UNARY: &[Function] = &[
    ("acos", |x, _| x.acos(), 4),
    ("acosh", |x, _| libm::acosh(x), 4),
    ("asin", |x, _| x.asin(), 4),
    ("asinh", |x, _| libm::asinh(x), 4),
    ("atan", |x, _| x.atan(), 5),
    ("atanh", |x, _| libm::atanh(x), 5),
    ("cbrt", |x, _| x.cbrt(), 2),
    ("cos", |x, _| x.cos(), 4),
    ("cosh", |x, _| x.cosh(), 4),
    ("erf", |x, _| libm::erf(x), 16),
    ("erfc", |x, _| libm::erfc(x), 16),
    ("exp", |x, _| x.exp(), 3),
    ("exp2", |x, _| x.exp2(), 3),
    ("exp10", |x, _| 10f64.powf(x), 3),
    ("expm1", |x, _| x.exp_m1(), 3),
    ("log", |x, _| x.ln(), 3),
    ("log2", |x, _| x.log2(), 3),
    ("log10", |x, _| x.log10(), 3),
    ("log1p", |x, _| x.ln_1p(), 2),
    ("rint", |x, _| x.round_ties_even(), 0),
    ("round", |x, _| x.round(), 0),
    ("rsqrt", |x, _| 1.0 / x.sqrt(), 2),
    ("sin", |x, _| x.sin(), 4),
    ("sinh", |x, _| x.sinh(), 4),
    ("sqrt", |x, _| x.sqrt(), 0),
    ("tan", |x, _| x.tan(), 5),
    ("tanh", |x, _| x.tanh(), 5),
    ("tgamma", |x, _| tgamma(x), 16),
    ("lgamma", |x, _| lgamma(x), 16),
];
const BINARY: &[Function] = &[
    ("atan2", f64::atan2, 6),
    ("fmod", |x, y| x % y, 0),
    ("hypot", f64::hypot, 4),
    ("pow", f64::powf, 16),
    ("remainder", libm::remainder, 0),
];

/// The constants by which clang tells the library its target and options.
fn settings(processor: Processor) -> String {
    let version = match processor {
        Gfx90a => 9010,
        Gfx942 => 9402,
        Gfx1100 => 11000,
        Gfx1201 => 12001,
        _ => unreachable!(),
    };
    format!(
        "@__oclc_ISA_version = addrspace(4) constant i32 {version}
        @__oclc_correctly_rounded_sqrt32 = addrspace(4) constant i8 1
        @__oclc_finite_only_opt = addrspace(4) constant i8 0
        @__oclc_unsafe_math_opt = addrspace(4) constant i8 0\n"
    )
}

/// A kernel for each function and type. It replaces the first of each two 64-bit places by the result.
fn kernels(processor: Processor) -> String {
    let mut ir = settings(processor);
    for (functions, count) in [(UNARY, 1), (BINARY, 2)] {
        for ((name, ..), (ty, Type(_, bits))) in
            functions.iter().flat_map(|it| TYPES.map(|ty| (it, ty)))
        {
            let arguments = [format!("{ty} %x"), format!("{ty} %y")][..count].join(", ");
            writeln!(
                ir,
                "declare {ty} @__ocml_{name}_f{bits}({arguments})
                define amdgpu_kernel void @{name}{bits}(ptr addrspace(1) %words) {{
                    %block = call i32 @llvm.amdgcn.workgroup.id.x()
                    %thread = call i32 @llvm.amdgcn.workitem.id.x()
                    %own = getelementptr [256 x [2 x i64]], ptr addrspace(1) %words, i32 %block, i32 %thread
                    %next = getelementptr i64, ptr addrspace(1) %own, i32 1
                    %x = load {ty}, ptr addrspace(1) %own
                    %y = load {ty}, ptr addrspace(1) %next
                    %r = call {ty} @__ocml_{name}_f{bits}({arguments})
                    store {ty} %r, ptr addrspace(1) %own
                    ret void
                }}"
            )
            .unwrap();
        }
    }
    ir
}

/// Any bits, numbers of moderate size, and special ones.
fn argument(rng: &mut Rng, ty: Type) -> u128 {
    let special =
        [0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -3.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    match rng.u32(..16) {
        0 => ty.bits(rng.choice(special).unwrap()),
        1..5 => rng.u128(..=ty.mask()),
        _ => ty.bits((2.0 * rng.f64() - 1.0) * 2f64.powi(rng.i32(-2..8))),
    }
}

#[test]
#[ignore = "needs RUDDLE_OCML, the path of ROCm's ocml.bc"]
fn rocms_math_library_is_as_accurate_as_it_should_be() {
    let path = env::var("RUDDLE_OCML").expect("RUDDLE_OCML is the path of ocml.bc");
    let (library, mut wrong) = (fs::read(&path).expect(&path), Vec::new());
    for processor in Processor::ALL {
        let code =
            llvm::code_object_with(processor.name(), "", &kernels(processor), Some(&library));
        let kernels = Kernels::new(processor, &code);
        for (&(name, host, allowed), (_, ty)) in
            UNARY.iter().chain(BINARY).flat_map(|it| TYPES.map(|ty| (it, ty)))
        {
            let mut rng = Rng::with_seed(1);
            let cases: Vec<_> =
                (0..CASES).map(|_| [0; 2].map(|_| argument(&mut rng, ty))).collect();
            let mut words: Vec<_> = cases
                .as_flattened()
                .iter()
                .flat_map(|&bits| [bits as u32, (bits >> 32) as u32])
                .collect();
            kernels
                .run(&format!("{name}{}", ty.1), [CASES as u32 / 256, 1, 1], 256, &mut words, &[])
                .unwrap_or_else(|fault| panic!("{fault}"));
            let errors = cases.iter().zip(words.chunks(4)).map(|(case, words)| {
                let ([x, y], found) =
                    (case.map(|bits| ty.number(bits)), joined(words, 2) & ty.mask());
                let is_exact = ty.holds(found, host(x, y), 0);
                (
                    if is_exact { 0 } else { found.abs_diff(ty.bits(host(x, y))) },
                    x,
                    ty.number(found),
                    host(x, y),
                )
            });
            let errors: Vec<_> = errors.collect();
            let over = errors.iter().filter(|it| it.0 > allowed).count();
            let worst = errors.into_iter().max_by_key(|it| it.0).unwrap();
            println!("{processor:?} {name} f{}: {worst:?} {over}", ty.1);
            if worst.0 > allowed {
                wrong.push(name);
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}
