//! Debug assertions, overflow checks and `--cfg`.

use ruddle_object::{Bundle, CodeObject};

use crate::program::{Program, gives, has, outcome, succeed};

const CHECKED: &str = "pub const CHECKED: u32 = cfg!(debug_assertions) as u32;
    pub fn add(a: u32, b: u32) -> u32 { a + b }";

#[test]
#[ignore = "it builds a program many times; pass --ignored"]
fn each_package_has_the_checks_that_its_profile_gives_it() {
    let program = Program::new("profiles");
    for name in ["app/member", "named", "other"] {
        program.library(name, "", CHECKED);
    }
    program.kernels(
        "dependencies.member.path = '../app/member'
        dependencies.named.path = '../named'
        dependencies.other.path = '../other'",
        &[
            "cfg!(debug_assertions) as u32",
            "member::CHECKED",
            "named::CHECKED",
            "other::CHECKED",
            "named::add(u32::MAX, seed)",
        ],
    );
    program.app(
        "path = '../kernels'",
        "dependencies.member.path = 'member'
        profile.dev.package.'named@1' = { debug-assertions = false, overflow-checks = false }",
    );
    program.write("app/.cargo/config.toml", "profile.dev.package.member.debug-assertions = false");
    gives(&mut program.cargo("run"), &[1, 0, 0, 1, 1]);
    let line = "run --config profile.dev.package.profiles-kernels.debug-assertions=false \
        --config profile.dev.package.member.debug-assertions=true";
    gives(&mut program.cargo(line), &[0, 1, 0, 1, 1]);
}

#[test]
#[ignore = "it builds a program; pass --ignored"]
fn a_dev_kernel_panics_as_the_host_does_and_needs_no_stack_for_it() {
    let program = Program::new("overflow");
    program.app("path = '../kernels'", "");
    let values = [
        "{ debug_assert_eq!(seed, 2, \"the seed is {seed}\"); seed * seed - 1 }",
        "(1..seed).map(|it| it << seed).sum()",
        "unsafe { *[1, 2, 3].get_unchecked(seed as usize) }",
        "u32::MAX + seed",
    ];
    program.kernels("", &values);
    let (out, _) = succeed(&mut program.cargo("run"));
    has(&out, &["panicked\n", "attempt to add with overflow"]);
    let bundle = program.bundle();
    let (_, code) = Bundle::parse(&bundle).unwrap().objects().next().unwrap();
    let kernel = CodeObject::parse(code).unwrap().kernels()[0].clone();
    assert_eq!((kernel.scratch_bytes, kernel.dynamic_stack), (0, false));

    program.write("kernels/build.rs", "fn main() { ruddle_build::Embed::new().release().run(); }");
    assert_eq!(succeed(&mut program.cargo("run")).0, "panicked\n[3, 4, 3, 1]\n");
}

#[test]
#[ignore = "new RUSTFLAGS build all of the host again, which takes a minute"]
fn a_cfg_that_the_host_is_given_reaches_kernels() {
    let program = Program::new("cfg");
    program.library("dep", "", "pub const BIG: bool = cfg!(size = \"big\");");
    program.kernels(
        "dependencies.dep.path = '../dep'",
        &["cfg!(size = \"big\") as u32", "dep::BIG as u32"],
    );
    program.app("path = '../kernels'", "");
    gives(program.cargo("run").env("RUSTFLAGS", "--cfg size=\"big\""), &[1, 1]);
}

#[test]
#[ignore = "it builds a program; pass --ignored"]
fn a_kernel_in_a_program_beside_the_library_does_not_compile() {
    let program = Program::new("misplaced");
    program.kernels("", &["1"]);
    let source =
        "use misplaced_kernels::*; #[ruddle_device::kernel] fn fill(input: &[u8]) {} fn main() {}";
    program.write("kernels/src/main.rs", source);
    program.write(
        "kernels/Cargo.lock",
        &std::fs::read_to_string(program.path("app/Cargo.lock")).unwrap(),
    );
    let log =
        outcome(&mut program.cargo("check --manifest-path ../kernels/Cargo.toml")).unwrap_err();
    has(&log, &["only the package's library is compiled for the GPU", "src/main.rs"]);
}
