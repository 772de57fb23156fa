//! Features that the program turns on in the kernel crate's dependencies.

use crate::program::{GPU, Program, gives, has, outcome};

const BESIDE: &str = "path = '../kernels'";

#[test]
#[ignore = "it builds a program; pass --ignored"]
fn a_feature_reaches_kernels_whoever_turns_it_on_and_leaves_them_again() {
    let program = Program::new("features");
    program.library(
        "deep",
        "features.wide = []",
        "#[cfg(feature = \"wide\")] pub type Real = f64;
        #[cfg(not(feature = \"wide\"))] pub type Real = f32;",
    );
    program.library("extra", "features.big = []", "pub const BIG: bool = cfg!(feature = \"big\");");
    program.library(
        "dep",
        "dependencies.deep.path = '../deep'
        dependencies.extra = { path = '../extra', optional = true }
        features = { default = ['std'], std = [], root = [], line = [], dev = [], host = [] }",
        "#[cfg(feature = \"std\")] extern crate std;
        pub use deep::Real;
        pub const ON: [bool; 4] = [cfg!(feature = \"root\"), cfg!(feature = \"line\"),
            cfg!(feature = \"dev\"), cfg!(feature = \"host\")];
        #[cfg(feature = \"extra\")] pub use extra::BIG;
        #[cfg(not(feature = \"extra\"))] pub const BIG: bool = false;",
    );
    program.library(
        "sibling",
        "dependencies.deep = { path = '../deep', features = ['wide'] }
        dependencies.extra = { path = '../extra', features = ['big'] }",
        "",
    );
    program.kernels(
        &format!(
            "dependencies.renamed = {{ package = 'dep', path = '../dep', default-features = false }}
            target.'cfg(not({GPU}))'.dependencies.renamed = \
                {{ package = 'dep', path = '../dep', features = ['host'] }}"
        ),
        &[
            "renamed::ON[0] as u32",
            "renamed::ON[1] as u32",
            "renamed::ON[2] as u32",
            "renamed::ON[3] as u32",
            "size_of::<renamed::Real>() as u32",
            "renamed::BIG as u32",
        ],
    );
    program.app(
        BESIDE,
        "dependencies.dep.path = '../dep'
        dependencies.sibling = { path = '../sibling', optional = true }
        dev-dependencies.dep = { path = '../dep', features = ['dev'] }
        features.all = ['dep/root', 'dep/extra', 'dep:sibling']
        example = [{ name = 'features-example', path = 'src/main.rs' }]",
    );
    gives(&mut program.cargo("run"), &[0, 0, 0, 1, 4, 0]);
    let line = "run --example features-example --features all,dep/line";
    gives(&mut program.cargo(line), &[1, 1, 1, 1, 8, 1]);
    let log = gives(&mut program.cargo("run"), &[0, 0, 0, 1, 4, 0]);
    assert!(!log.contains("Compiling"), "{log}");
}

#[test]
#[ignore = "it builds a program many times; pass --ignored"]
fn a_feature_that_needs_std_is_left_out_if_it_only_adds_and_otherwise_stops_the_build() {
    let program = Program::new("needs-std");
    program.library(
        "dep",
        "features = { std = [], files = ['std'], precise = ['std'], big = [] }",
        "#[cfg(feature = \"std\")] extern crate std;
        #[cfg(feature = \"files\")] pub fn open() { drop(std::fs::read(\"a\")) }
        mod usual { pub const N: u32 = 8; }
        pub use usual::*;
        #[cfg(feature = \"big\")] pub const N: u32 = 64;
        pub const DIGITS: u32 = if cfg!(feature = \"precise\") { 15 } else { 7 };",
    );
    program.kernels("dependencies.dep.path = '../dep'", &["dep::N"]);
    program.app(
        BESIDE,
        "dependencies.dep = { path = '../dep', features = ['files', 'big', 'precise'] }",
    );
    let error = outcome(&mut program.cargo("run")).unwrap_err();
    has(&error, &["the feature `precise` of `dep`", "host_only(\"dep/precise\")"]);

    let script = "fn main() { ruddle_build::Embed::new().host_only(\"dep/precise\").run(); }";
    program.write("kernels/build.rs", script);
    gives(&mut program.cargo("run"), &[64]);
}

#[test]
#[ignore = "it builds a program many times; pass --ignored"]
fn a_value_that_std_changes_reaches_kernels_or_stops_the_build() {
    let program = Program::new("std-value");
    let source = "#[cfg(feature = \"std\")] pub const BUF: u32 = 4096;
        #[cfg(not(feature = \"std\"))] pub const BUF: u32 = 64;
        pub const SAME: u32 = 3;";
    program.library("dep", "features.std = []", source);
    program.kernels("dependencies.dep.path = '../dep'", &["dep::BUF"]);
    program.app(BESIDE, "dependencies.dep = { path = '../dep', features = ['std'] }");
    gives(&mut program.cargo("run"), &[4096]);

    let source = format!("#[cfg(feature = \"std\")] extern crate std; {source}");
    program.library("dep", "features.std = []", &source);
    let error = outcome(&mut program.cargo("run")).unwrap_err();
    has(
        &error,
        &["the feature `std` of `dep`", "`std` changes `const BUF`", "host_only(\"dep/std\")"],
    );

    program.kernels("dependencies.dep.path = '../dep'", &["dep::SAME"]);
    let script = "fn main() { ruddle_build::Embed::new().host_only(\"dep/std\").run(); }";
    program.write("kernels/build.rs", script);
    gives(&mut program.cargo("run"), &[3]);
}
