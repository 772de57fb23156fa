//! `ruddle run`.

use std::fs;

use bytemuck::cast_slice;
use ruddle_object::{Bundle, TargetId};

use crate::folder::{Folder, has, outcome};

const SQUARE: &str = "run first square --grid 2 --block 64";

fn with_x() -> Folder {
    let folder = Folder::with_bundles();
    folder.save("x.npy", ("<f4", "False", "2, 3"), cast_slice(&[1f32, 2., 3., 4., 5., 6.]));
    folder
}

#[test]
fn a_slice_takes_a_length_or_that_of_its_array() {
    let folder = with_x();
    let bundle = Bundle::parse(first_kernel::KERNELS.bytes()).unwrap();
    folder.write("one.co", bundle.object_for(&TargetId::new("gfx942")).unwrap());
    for (line, wanted) in [
        (format!("{SQUARE} in:x.npy out:a:b.npy:f32:3"), [1f32, 4., 9.]),
        (format!("{SQUARE} in:x.npy u64:6 out:a:b.npy:f32:3 u64:2 --weak 7"), [1., 4., 0.]),
        ("run one.co square --device emu:gfx942 --grid 1,1,1 --block 1,2 in:x.npy out:a:b.npy:f32:3".into(), [1., 4., 9.]),
    ] {
        assert_eq!(folder.ruddle(&line).unwrap(), "");
        assert_eq!(folder.load("a:b.npy").1, cast_slice::<_, u8>(&wanted), "{line}");
    }
    folder.ruddle("run samples transpose --grid 1 --block 256 in:x.npy out:t.npy:f32:3x2").unwrap();
    assert_eq!(folder.load("t.npy").1, cast_slice::<_, u8>(&[1f32, 4., 2., 5., 3., 6.]));
}

#[test]
fn numbers_arrive_as_written() {
    let folder = Folder::with_bundles();
    let numbers =
        "u8:254 u64:0xff i16:-2 f32:1.5 out:y.npy:u64:8 u64:1 i8:-3 f64:-0.5 u16:9 i32:-4";
    folder.ruddle(&format!("run tests echo --grid 1 --block 1 {numbers}")).unwrap();
    let wanted = [254, 255, -2, 0x3fc0_0000, -3, (-0.5f64).to_bits() as i64, 9, -4];
    assert_eq!(folder.load("y.npy").1, cast_slice::<_, u8>(&wanted));
}

#[test]
fn wrong_arguments_are_told_what_the_kernel_takes() {
    let folder = with_x();
    for (arguments, complaint) in [
        ("in:x.npy", "takes 2 arguments, (input: &[f32], output: Disjoint<f32>), or 4 with their"),
        (
            "u64:1 in:x.npy",
            "argument 1, `u64:1`, stands where kernel `square` takes `input: &[f32]`",
        ),
        ("in:x.npy u32:6 in:x.npy u64:6", "its length `u32:6` is no u64"),
        ("in:x.npy f64:6 in:x.npy u64:6", "its length `f64:6` is no u64"),
        ("in:x.npy in:x.npy in:x.npy u64:6", "its length `in:x.npy` is no u64"),
        ("in:x.npy u64:7 in:x.npy u64:6", "the array's 24 bytes do not hold 7 items of `f32`"),
        ("in:x.npy out:y.npy:i32:6", "`output: Disjoint<f32>`: that holds f32, and not i32"),
        ("in:x.npy in:x.npy", "that is an output, and in: saves nothing"),
        ("u32:-1", "invalid digit"),
        ("f32:1e99", "too large"),
        ("7", "a number such as u32:7"),
        ("out:y.npy:f128:1", "`f128` is not one of"),
        ("in:x.npy out:y.npy:f32:99999999999999", "exceeds"),
        ("in:x.npy out:no/y.npy:f32:6", "no/y.npy cannot be written"),
        ("out:y.npy:f32:6 out:./y.npy:f32:6", "two arguments would be saved"),
    ] {
        folder.refuses(&format!("{SQUARE} {arguments}"), &[complaint]);
    }
    folder.refuses("run first cube --grid 1 --block 1", &["no kernel `cube`", "square"]);
    folder.refuses("run first square --grid 0 --block 1", &["numbers above 0"]);
    folder
        .refuses("run first square --grid 1 --block 512 in:x.npy out:y.npy:f32:6", &["512", "256"]);
    let sgemm = "run samples sgemm --grid 1 --block 256 in:x.npy in:x.npy out:y.npy:f32:2x3";
    folder.refuses(sgemm, &["only in blocks of [16, 16, 1]"]);
    folder.refuses("run x.npy square --grid 1 --block 1", &["x.npy", "not an AMD GPU code object"]);
}

#[test]
fn an_array_or_a_number_of_another_type_is_refused_with_both_types() {
    let folder = with_x();
    folder.save("d.npy", ("<f8", "False", "3,"), cast_slice(&[1f64, 2., 3.]));
    let parts = ["`in:d.npy`", "`input: &[f32]`", "not f64", "float64"];
    folder.refuses(&format!("{SQUARE} in:d.npy out:y.npy:f32:3"), &parts);
    folder.refuses(&format!("{SQUARE} in:d.npy u64:3 out:y.npy:f32:3 u64:3"), &parts);
    assert!(!folder.path("y.npy").exists());
    let echo = "run tests echo --grid 1 --block 1 u8:1 u64:2 i16:3 u32:4 out:y.npy:u64:8 i8:5 f64:6 u16:7 i32:8";
    folder.refuses(echo, &["argument 4, `u32:4`", "`d: f32`", "holds f32, and not u32"]);
}

#[test]
fn a_length_counts_the_kernels_items() {
    let (folder, line) = (with_x(), "run tests sum_fours --grid 1 --block 64");
    let eight = [1f32, 2., 3., 4., 5., 6., 7., 8.];
    for (descr, shape) in [("<f4", "2, 4"), ("<f4", "8,"), ("<c8", "4,")] {
        folder.save("w.npy", (descr, "False", shape), cast_slice(&eight));
        folder.ruddle(&format!("{line} in:w.npy u8:1 out:y.npy:f32:2")).unwrap();
        assert_eq!(folder.load("y.npy").1, cast_slice::<_, u8>(&[-10f32, -26.]));
    }
    folder.refuses(&format!("{line} in:w.npy u8:0 out:y.npy:f32:3"), &["out of bounds"]);
    folder.refuses(
        &format!("{line} in:w.npy u8:2 out:y.npy:f32:2"),
        &["it is 2, and its type allows only 0 or 1"],
    );
    let odd = ["24 bytes of the array are no whole number of `Wide<[f32; 4]>`"];
    folder.refuses(&format!("{line} in:x.npy u8:0 out:y.npy:f32:1"), &odd);
}

#[test]
fn bytes_that_are_no_value_of_their_type_are_refused() {
    let folder = Folder::with_bundles();
    let line =
        |order| format!("run tests choose --grid 1 --block 1 {order} value:c.npy out:y.npy:u32:1");
    // Each `Choice` has a letter, a count, no limit, three flags, a sign, and a variant with its field.
    let good = [[0x61, 5, 0, 0xff01_0001, 0, 9], [0x10_ffff, 1, 7, 0x0100_0100, 1, 0x62u32]];
    let save = |choices: [[u32; 6]; 2]| {
        folder.save("c.npy", ("<u4", "False", "12,"), cast_slice(&choices))
    };
    save(good);
    folder.ruddle(&line("u8:7")).unwrap();
    assert_eq!(folder.load("y.npy").1, (7u32 + 5 + 0x10_ffff).to_le_bytes());
    folder.refuses(&line("u8:9"), &["`order: Order`", "it is 9, and its type allows only 3 or 7"]);
    for (word, value, complaint) in [
        (0, 0xd800, "`1.letter`, at byte 24, is 55296"),
        (0, 0x11_0000, "allows only 0 to 55295 or 57344 to 1114111"),
        (1, 0, "`1.count`, at byte 28, is 0"),
        (3, 0x0102_0000, "`1.flags[]`, at byte 38, is 2"),
        (3, 0, "`1.sign`, at byte 39, is 0, and its type allows only 255 or 1"),
        (4, 2, "`1.key`, at byte 40, is 2"),
        (5, 0xdfff, "`1.key.Letter.0`, at byte 44"),
    ] {
        let mut choices = good;
        choices[1][word] = value;
        save(choices);
        folder.refuses(&line("u8:3"), &[complaint]);
    }
    // This variant's field is a plain number.
    save([good[0], [0x61, 1, 0, 0x0100_0000, 0, 0xdfff]]);
    folder.ruddle(&line("u8:3")).unwrap();
}

#[test]
fn a_block_of_one_thread_reports_its_panic() {
    let folder = Folder::with_bundles();
    folder.save("c.npy", ("<u4", "False", "12,"), cast_slice(&[[0x61u32, 1, 0, 1 << 24, 0, 0]; 2]));
    for target in ["gfx942", "gfx1100"] {
        let line = format!("run tests choose --device emu:{target} --grid 1 --block 1");
        folder.refuses(&format!("{line} u8:3 value:c.npy out:y.npy:u32:0"), &["out of bounds"]);
    }
}

#[test]
fn kernels_of_one_name_are_told_apart_by_their_paths() {
    let (folder, rest) = (Folder::with_bundles(), "--grid 1 --block 1 out:y.npy:u32:1");
    folder.refuses(&format!("run tests forward {rest}"), &["dense::forward", "sparse::forward"]);
    folder.ruddle(&format!("run tests sparse::forward {rest}")).unwrap();
    assert_eq!(folder.load("y.npy").1, 2u32.to_le_bytes());
    let rows = folder.json("inspect tests --arch gfx942 --kernel forward");
    let paths = ["dense", "sparse"].map(|it| format!("ruddle_tests::names::{it}::forward"));
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row["path"].as_str().unwrap())), paths);
}

#[test]
fn a_run_that_fails_changes_no_file() {
    let folder = with_x();
    folder.write("y.npy", "precious");
    let (x, count) = (folder.read("x.npy"), || fs::read_dir(folder.path("")).unwrap().count());
    let before = count();
    folder.refuses(
        &format!("{SQUARE} inout:x.npy:x.npy out:y.npy:f32:7"),
        &["`square`", "out of bounds"],
    );
    folder.refuses(
        &format!("{SQUARE} in:x.npy u64:6 out:new.npy:f32:99 u64:99"),
        &["`square`", "lib.rs"],
    );
    assert_eq!(
        (folder.read("x.npy"), folder.read("y.npy"), count()),
        (x, b"precious".into(), before)
    );
}

#[test]
fn checking_finds_a_race_that_a_plain_run_does_not() {
    let folder = Folder::with_bundles();
    let mirror = "run tests mirror_twice --grid 1 --block 128 out:y.npy:u32:128";
    folder.refuses(&format!("{mirror} u32:2 --check"), &["kernel `mirror_twice`", "data race"]);
    assert!(!folder.path("y.npy").exists());
    folder.ruddle(&format!("{mirror} u32:2")).unwrap();
    folder.ruddle(&format!("{mirror} u32:0 --check")).unwrap();
}

#[test]
fn a_kernel_that_hangs_is_stopped() {
    let line = "run tests wait_before_barrier --grid 1 --block 128 --timeout 0.1 out:y.npy:u32:1";
    Folder::with_bundles().refuses(line, &["`wait_before_barrier`", "time limit of 100ms"]);
}

#[test]
fn statistics_count_what_the_kernel_did() {
    let (folder, line) = (with_x(), format!("{SQUARE} --stats in:x.npy out:y.npy:f32:6"));
    let rows = folder.json(&line);
    let value =
        |name: &str| rows.iter().find(|row| row["counter"] == name).unwrap()["value"].clone();
    assert_eq!([value("waves"), value("global bytes written")], [4, 24]);
    has(&folder.ruddle(&line).unwrap(), &["counter", "bank conflicts"]);
}

/// It has no signatures, so its metadata has to serve.
#[test]
fn a_bundle_of_an_earlier_release_is_inspected_and_run() {
    let folder = Folder::new();
    folder.write("old", include_bytes!("../../../../tests/runtime/released_v1.bundle"));
    assert_eq!(
        folder.json("inspect old --arch gfx942 --kernel scale")[0]["arguments"][2]["size"],
        4
    );
    folder.save("x.npy", ("<f4", "False", "1,"), &2f32.to_le_bytes());
    let said =
        folder.ruddle("run old scale --grid 1 --block 1 in:x.npy f32:3 out:y.npy:f32:1").unwrap();
    assert!(said.contains("item 0 is 6.50"), "{said}");
    assert_eq!(folder.load("y.npy").1, 6.5f32.to_le_bytes());
    folder.refuses("run old give_up --grid 1 --block 1 u32:1", &["it gives up"]);
}

#[test]
fn the_device_is_chosen_as_a_program_chooses_it() {
    let (folder, line) = (with_x(), format!("{SQUARE} in:x.npy out:y.npy:f32:6"));
    let under = |device, options| {
        outcome(folder.command(&format!("{line} {options}")).env("RUDDLE_DEVICE", device))
    };
    has(&under("no-such", "--check").unwrap_err(), &["RUDDLE_DEVICE: ", "no-such"]);
    under("no-such", "--device emu:gfx942").unwrap();
    has(&under("", "--stats").unwrap(), &["waves"]);
}
