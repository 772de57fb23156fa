//! Variables, files and build scripts.

use std::fs::File;
use std::time::SystemTime;

use crate::program::{GPU, Program, gives, succeed};

const NUMBER: &str = "pub const fn number(text: Option<&str>) -> u32 {
    match text { Some(text) => text.as_bytes()[0] as u32 - 48, None => 0 }
}";

/// It declares what it reads, but for `UNDECLARED`, and does its work after `embed`.
const SCRIPT: &str = r#"
use std::{env, fs};
fn main() {
    ruddle_build::embed();
    let number = |name| env::var(name).map_or(0, |it| it.parse().unwrap());
    println!("cargo::rerun-if-env-changed=DECLARED");
    println!("cargo::rerun-if-changed=folder");
    println!("cargo::rustc-env=DECLARED={}", number("DECLARED") * 2);
    if number("UNDECLARED") > 0 {
        println!("cargo::rustc-cfg=undeclared");
    }
    let values = [number("DECLARED"), number("UNDECLARED"), fs::read_dir("folder").unwrap().count()];
    let out = env::var("OUT_DIR").unwrap();
    fs::write(format!("{out}/values.rs"), format!("{values:?}")).unwrap();
}
"#;

/// It asks for its target, as one that names `cfg`s for the GPU does.
const AWARE_SCRIPT: &str = r#"
use std::env;
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=AWARE={}", env::var("UNDECLARED").unwrap_or("0".into()));
    if env::var("CARGO_CFG_TARGET_ARCH").unwrap() == "amdgpu" {
        println!("cargo::rustc-cfg=gpu");
    }
}
"#;

#[test]
#[ignore = "it builds a program many times; pass --ignored"]
fn variables_files_and_build_scripts_are_followed() {
    let program = Program::new("inputs");
    program.library(
        "aware",
        "",
        &format!(
            "{NUMBER}
            pub const VALUE: u32 = number(option_env!(\"AWARE\"));
            pub const LEAKED: u32 = number(option_env!(\"DECLARED\"));
            const _: () = assert!(cfg!(gpu) == cfg!({GPU}));"
        ),
    );
    program.write("aware/build.rs", AWARE_SCRIPT);
    let variable = |name| format!("aware::number(option_env!({name:?}))");
    let generated = |at| format!("include!(concat!(env!(\"OUT_DIR\"), \"/values.rs\"))[{at}]");
    let values = [
        &variable("PLAIN"),
        &variable("CARGO_OURS"),
        &variable("RUST_OURS"),
        // Cargo gives this one to build scripts.
        &variable("DEBUG"),
        &variable("CONFIGURED"),
        &variable("DECLARED"),
        &generated(0),
        &generated(1),
        &generated(2),
        "cfg!(undeclared) as u32",
        "aware::VALUE",
        "aware::LEAKED",
        "include!(\"../included.rs\")",
    ];
    program.kernels("dependencies.aware.path = '../aware'", &values);
    program.write("kernels/build.rs", SCRIPT);
    program.write("kernels/folder/first", "");
    program.write("kernels/included.rs", "1");
    program.app("path = '../kernels'", "");
    gives(&mut program.cargo("run"), &[0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1]);

    program.write("kernels/folder/second", "");
    program.write("kernels/included.rs", "2");
    program.write("app/.cargo/config.toml", "env.CONFIGURED = '5'");
    let variables = [
        ("PLAIN", "1"),
        ("CARGO_OURS", "2"),
        ("RUST_OURS", "3"),
        ("DEBUG", "4"),
        ("DECLARED", "3"),
    ];
    gives(program.cargo("run").envs(variables), &[1, 2, 3, 4, 5, 6, 3, 0, 2, 0, 0, 3, 2]);
    let (_, log) = succeed(program.cargo("build").envs(variables));
    assert!(!log.contains("Compiling"), "{log}");

    // Cargo misses both this file, which has an old date, and the variable below.
    program.write("kernels/included.rs", "3");
    let included = File::open(program.path("kernels/included.rs")).unwrap();
    included.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    succeed(&mut program.cargo("clean -p inputs-kernels -p aware"));
    let mut run = program.cargo("run");
    gives(run.envs(variables).env("UNDECLARED", "7"), &[1, 2, 3, 4, 5, 6, 3, 7, 2, 1, 7, 3, 3]);
}

#[test]
#[ignore = "it builds a program; pass --ignored"]
fn what_only_the_gpu_reads_is_watched_too() {
    let program = Program::new("gpu-only");
    let source =
        format!("{NUMBER} pub const N: u32 = number(option_env!(\"GPU_ONLY\")) + include!(\"n\");");
    program.library("only", "", &source);
    program.write("only/src/n", "10");
    program.kernels(
        &format!("target.'cfg({GPU})'.dependencies.only.path = '../only'"),
        &[&format!("{{ let n = 0; #[cfg({GPU})] let n = only::N; n }}")],
    );
    program.app("path = '../kernels'", "");
    assert_eq!(succeed(&mut program.cargo("run")).0, "[0]\n[10]\n");
    program.write("only/src/n", "20");
    assert_eq!(succeed(&mut program.cargo("run")).0, "[0]\n[20]\n");
    assert_eq!(succeed(program.cargo("run").env("GPU_ONLY", "1")).0, "[0]\n[21]\n");
}

#[test]
#[ignore = "it builds a program many times; pass --ignored"]
fn a_script_that_declares_nothing_gives_both_sides_one_answer_and_follows_its_package() {
    let program = Program::new("undeclared");
    let script = r#"fn main() {
        let size = std::fs::read_to_string("size").unwrap();
        println!("cargo::rustc-env=VALUES=[{size}, {}]", std::process::id());
        let out = std::env::var("OUT_DIR").unwrap();
        std::fs::write(out + "/v.rs", format!("[{size}, {}]", std::process::id())).unwrap();
        ruddle_build::embed();
    }"#;
    program.write("kernels/build.rs", script);
    let value = |at| format!("include!(concat!(env!(\"OUT_DIR\"), \"/v.rs\"))[{at}]");
    program.kernels("", &[&value(0), &value(1), "env!(\"VALUES\").bytes().map(u32::from).sum()"]);
    program.app("path = '../kernels'", "");
    for size in ["8", "64"] {
        program.write("kernels/size", size);
        let (out, _) = succeed(&mut program.cargo("run"));
        let (host, kernel) = out.trim().split_once('\n').unwrap();
        assert!(host == kernel && host.starts_with(&format!("[{size}, ")), "{out}");
    }
}
