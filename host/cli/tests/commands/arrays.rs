//! What `ruddle run` reads and writes. A kernel that changes nothing shows what reached the device.

use crate::folder::{Folder, has};

const KEEP: &str = "run tests keep --grid 1 --block 1 inout:x.npy:y.npy";

#[test]
fn every_type_of_number_arrives_little_endian() {
    let folder = Folder::with_bundles();
    let types =
        ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "f16", "c8"];
    for name in types {
        let size: usize = name[1..].parse().unwrap();
        let little: Vec<u8> =
            if name == "b1" { vec![0, 1, 1] } else { (0..3 * size as u8).collect() };
        let number = if name == "c8" { 4 } else { size };
        let big: Vec<u8> = little.chunks(number).flat_map(|it| it.iter().rev().copied()).collect();
        let orders = if size == 1 { ['|'; 2] } else { ['<', '>'] };
        for (order, items) in orders.into_iter().zip([&little, &big]) {
            folder.save("x.npy", (&format!("{order}{name}"), "False", "3,"), items);
            folder.ruddle(KEEP).unwrap();
            let (header, items) = folder.load("y.npy");
            has(&header, &[&format!("'{}{name}'", orders[0])]);
            assert_eq!(items, little, "{order}{name}");
        }
    }
}

#[test]
fn any_shape_arrives_row_by_row() {
    let folder = Folder::with_bundles();
    for (fortran, shape, stored, rows) in [
        ("True", "2, 3", &[0, 3, 1, 4, 2, 5][..], 6),
        ("True", "2, 3, 2", &[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11], 12),
        ("True", "0, 4", &[], 0),
        ("False", "", &[0], 1),
    ] {
        folder.save("x.npy", ("|u1", fortran, shape), stored);
        folder.ruddle(KEEP).unwrap();
        let (header, items) = folder.load("y.npy");
        has(&header, &["'fortran_order': False", &format!("({shape}")]);
        assert_eq!(items, Vec::from_iter(0..rows));
    }
}

#[test]
fn a_file_that_is_no_whole_array_of_numbers_is_told_so() {
    let folder = Folder::with_bundles();
    folder.refuses(KEEP, &["inout:x.npy:y.npy", "No such file"]);
    folder.write("x.npy", "1,2,3\n");
    folder.refuses(KEEP, &["x.npy", "not an array that `numpy.save` wrote"]);
    for (descr, shape, complaint) in [
        ("<f4", "3,", "needs 12 bytes, and it has 8"),
        ("<f4", "1099511627776,", "cut short"),
        ("<U2", "1,", "not numbers"),
        ("|O", "1,", "not numbers"),
    ] {
        folder.save("x.npy", (descr, "False", shape), &[0; 8]);
        folder.refuses(KEEP, &["x.npy", complaint]);
    }
}

#[test]
fn no_array_of_bools_is_saved_with_another_byte() {
    let (folder, tally) = (Folder::with_bundles(), "run tests tally_locally --grid 1 --block 3");
    folder.save("x.npy", ("|b1", "False", "3,"), &[1, 1, 0]);
    folder.ruddle(&format!("{tally} in:x.npy out:counts.npy:u8:3")).unwrap();
    assert_eq!(folder.load("counts.npy").1, [1, 2, 0]);
    folder.refuses(&format!("{tally} in:x.npy inout:x.npy:y.npy"), &["holds u8, and not bool"]);
    // Behind an untyped pointer, only the result can tell.
    folder.save("x.npy", ("|b1", "False", "3,"), &[1, 2, 0]);
    folder.refuses(KEEP, &["y.npy cannot be written", "item 1 is 2, which is no bool"]);
    assert!(!folder.path("y.npy").exists());
}
