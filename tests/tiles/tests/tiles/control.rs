//! That the machine code is what the source asks for.

use ruddle::{Code, Device, Launch, Result};
use ruddle_build::{Disassembler, Toolchain};
use ruddle_device::F16;
use ruddle_harness::{Family, cases, code_for, is_amd, refused, same, says};
use ruddle_object::CodeObject;
use ruddle_tile_tests::*;

pub fn cases(family: &mut Family) {
    cases!(family: assembly_and_intrinsics_are_reached, a_block_follows_the_target);
    let processor = family.device.properties().processor();
    let no_cores = processor.starts_with("gfx10").then_some("it has no matrix cores");
    let no_listing = (!is_amd(family.device)).then_some("it needs AMD's machine code");
    let no_mfma = (!processor.starts_with("gfx9")).then_some("it needs MFMA");
    family.case_unless(no_cores, "arrays_of_tiles_multiply", arrays_of_tiles_multiply);
    family.case_unless(
        no_cores.or(no_listing),
        "no_branch_parts_products",
        no_branch_parts_products,
    );
    family.case_unless(no_mfma, "hints_order_loads_and_products", hints_order_loads_and_products);
}

/// A kernel's instructions.
pub fn listing(device: Device, kernel: &str) -> Vec<String> {
    let object = CodeObject::parse(code_for(device, &KERNELS)).unwrap();
    let disassembler = Disassembler::for_object(&Toolchain::find().unwrap(), &object).unwrap();
    disassembler.listing(object.code(kernel).unwrap()).into_iter().map(|it| it.1).collect()
}

/// A letter for each of a kernel's products, loads and branches.
fn outline(device: Device, kernel: &str) -> String {
    let letters = [
        ("v_mfma", 'p'),
        ("v_wmma", 'p'),
        ("global_load", 'l'),
        ("s_cbranch", 'b'),
        ("s_branch", 'b'),
    ];
    let letter = |text: &str| letters.iter().find(|it| text.starts_with(it.0)).map(|it| it.1);
    listing(device, kernel).iter().filter_map(|it| letter(it)).collect()
}

/// The build has already shown that it needs no scratch memory.
fn arrays_of_tiles_multiply(device: Device) -> Result {
    let (stream, launch) = (device.stream()?, Launch::new(1, device.properties().wave_size));
    let item = |seed: usize, i: usize| (i * seed % 7) as f32 - 3.0;
    let upload = |seed| {
        stream.upload(&Vec::from_iter((0..ARRAY_SIDE * 16).map(|i| F16::from_f32(item(seed, i)))))
    };
    let mut sums = stream.zeros(ARRAY_SIDE * ARRAY_SIDE)?;
    tiles_in_arrays(&stream, launch, &upload(3)?, &upload(5)?, &mut sums)?;
    let wanted = |i: usize| {
        (0..16).map(|k| item(3, i / ARRAY_SIDE * 16 + k) * item(5, i % ARRAY_SIDE * 16 + k)).sum()
    };
    let got = Vec::from_iter(stream.download(&sums)?.into_iter().map(f32::round));
    same(&got, (0..ARRAY_SIDE * ARRAY_SIDE).map(wanted));
    Ok(())
}

fn no_branch_parts_products(device: Device) -> Result {
    let outline = outline(device, "tiles_in_arrays").replace('l', "");
    assert!(outline.contains(&"p".repeat(16)), "{outline}");
    Ok(())
}

fn hints_order_loads_and_products(device: Device) -> Result {
    let [plain, hinted] = ["scheduled_false", "scheduled_true"].map(|name| outline(device, name));
    let wanted = "llp".repeat(4);
    assert!(hinted.contains(&wanted) && !plain.contains(&wanted), "{plain} {hinted}");
    Ok(())
}

fn assembly_and_intrinsics_are_reached(device: Device) -> Result {
    let (stream, mut random) = (device.stream()?, fastrand::Rng::with_seed(6));
    let threes = Vec::from_iter((0..100).map(|_| [(); 3].map(|()| random.u32(..))));
    let mut output = stream.zeros(100)?;
    reversed_medians(&stream, Launch::over(100), &stream.upload(&threes)?, &mut output)?;
    let wanted = |mut three: [u32; 3]| three.select_nth_unstable(1).1.reverse_bits();
    same(&stream.download(&output)?, threes.into_iter().map(wanted));
    Ok(())
}

fn a_block_follows_the_target(device: Device) -> Result {
    let (stream, lanes) = (device.stream()?, device.properties().wave_size);
    let error =
        refused(print_all(&stream, Launch::new(1, 96 - lanes), 0.0), Code::InvalidConfiguration);
    says(&error, &["print_all", &lanes.to_string()]);
    let absent = device.kernel::<IncreaseKernel<0, 3>>();
    if is_amd(device) {
        says(&refused(absent, Code::NotSupported), &["increase", "no block for this GPU"]);
        return Ok(());
    }
    absent.map(drop)
}
