//! The shipped code objects as files, through an ELF reader that is not ours.

use goblin::elf::{Elf, header, program_header, sym};
use ruddle_harness::{objects, ptx};
use ruddle_object::CodeObject;

#[test]
fn a_second_reader_finds_what_the_loader_needs() {
    const AMDGPU_HSA: u8 = 64;
    const CODE_OBJECT_V5: u8 = 3;
    const CODE_OBJECT_V6: u8 = 4;
    for (processor, bytes) in
        [&ruddle_probes::KERNELS, &ruddle_fft_kernels::KERNELS, &ruddle_samples::KERNELS]
            .into_iter()
            .flat_map(objects)
    {
        let (elf, ours) = (Elf::parse(bytes).unwrap(), CodeObject::parse(bytes).unwrap());
        assert_eq!((elf.header.e_type, elf.header.e_machine), (header::ET_DYN, header::EM_AMDGPU));
        let version = if processor.ends_with("-generic") { CODE_OBJECT_V6 } else { CODE_OBJECT_V5 };
        assert_eq!(elf.header.e_ident[header::EI_OSABI..][..2], [AMDGPU_HSA, version]);
        assert!(elf.program_headers.iter().any(|it| it.p_type == program_header::PT_NOTE));
        assert_eq!(ours.target().processor(), processor);
        assert!(elf.dynsyms.iter().skip(1).all(|it| it.st_shndx != 0), "an undefined symbol");

        let symbol = |name: &str| elf.dynsyms.iter().find(|it| &elf.dynstrtab[it.st_name] == name);
        let functions = elf.dynsyms.iter().filter(|it| it.st_type() == sym::STT_FUNC);
        assert_eq!(functions.count(), ours.kernels().len());
        for kernel in ours.kernels() {
            let (code, descriptor) =
                (symbol(&kernel.name).unwrap(), symbol(&kernel.symbol).unwrap());
            assert_eq!((descriptor.st_size, descriptor.st_value % 64), (64, 0));
            assert_eq!(code.st_value % 256, 0);
            assert_eq!(ours.descriptor(kernel).unwrap().entry(), code.st_value);
        }
    }
}

/// Such a path would make the code depend on where it was built.
#[test]
fn a_panic_in_core_is_placed_in_the_library_and_nowhere_on_this_machine() {
    let text = String::from_utf8_lossy(ruddle_tests::KERNELS.bytes());
    let all = text.matches("core/src/").count();
    assert_eq!((all > 0, text.matches("library/core/src/").count()), (true, all));
}

/// LLVM writes them in an order that changes from run to run.
#[test]
fn the_sections_of_fences_are_in_the_order_of_their_names() {
    for (processor, bytes) in objects(&ruddle_tests::KERNELS) {
        let elf = Elf::parse(bytes).unwrap();
        let names = elf.section_headers.iter().map(|it| &elf.shdr_strtab[it.sh_name]);
        let fences = Vec::from_iter(names.filter(|name| name.starts_with(".ruddle.fence.")));
        assert!(fences.len() > 5 && fences.is_sorted(), "{processor}: {fences:?}");
    }
}

/// LLVM copies an argument there if a pointer to it passes through a choice or a call, and no emulator would show that.
#[test]
fn the_ptx_of_the_fft_has_no_local_memory() {
    for name in ["transform_f32_NARROW", "transform_f32_WIDE", "transform_f64_NARROW"] {
        let lines = ptx(&ruddle_fft_kernels::KERNELS, name);
        assert!(lines.iter().any(|it| it.starts_with("ld.param")), "{name}");
        assert_eq!(lines.iter().find(|it| it.starts_with(".local")), None, "{name}");
    }
}
