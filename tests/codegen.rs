//! What the machine code of the shipped bundles holds, read by tools that are not ours.
//!
//! The sequences here are those of the memory model in LLVM's AMDGPU user guide, and of the PTX ISA.

use std::io::{self, Write};
use std::sync::LazyLock;

use goblin::elf::Elf;
use ruddle::Embedded;
use ruddle_build::{Disassembler, Toolchain};
use ruddle_harness::{objects, ptx};
use ruddle_object::Processor;
use ruddle_tests::UPDATES;

static TOOLCHAIN: LazyLock<Toolchain> = LazyLock::new(|| Toolchain::find().unwrap());

/// A kernel's instructions on each processor, as LLVM disassembles them.
fn listings(kernels: &Embedded, name: &str) -> impl Iterator<Item = (String, Vec<String>)> {
    objects(kernels).into_iter().map(move |(processor, bytes)| {
        let elf = Elf::parse(bytes).unwrap();
        let symbol = elf.dynsyms.iter().find(|it| &elf.dynstrtab[it.st_name] == name).unwrap();
        let section = &elf.section_headers[symbol.st_shndx];
        let start = (symbol.st_value - section.sh_addr + section.sh_offset) as usize;
        let code = &bytes[start..][..symbol.st_size as usize];
        let disassembler = Disassembler::new(&TOOLCHAIN, processor.parse().unwrap()).unwrap();
        let listing = Vec::from_iter(disassembler.listing((0, code)).into_iter().map(|it| it.1));
        assert!(!listing.iter().any(|line| line.starts_with(".long")), "LLVM knows its own code");
        (processor, listing)
    })
}

fn count(listing: &[impl AsRef<str>], text: &str) -> usize {
    listing.iter().filter(|line| line.as_ref().contains(text)).count()
}

/// The instructions that write back or invalidate a cache.
fn cache_controls(listing: &[String]) -> Vec<&str> {
    let controls = |line: &&String| line.starts_with("buffer_") || line.starts_with("global_");
    let lines = listing.iter().filter(controls).map(String::as_str);
    lines.filter(|line| line.contains("_wb") || line.contains("_inv")).collect()
}

/// A machine's own processor may be one that these tests do not know, but a default one may not.
fn unlisted(processor: &str) {
    assert!(
        Processor::defaults().all(|it| it.name() != processor),
        "add what {processor} should have here"
    );
    // The test harness would hide `eprintln!`.
    let _ = writeln!(io::stderr(), "{processor} is skipped: it is not listed in {}", file!());
}

/// What a sequentially consistent fence does to the caches at block, device and system scope.
fn fences(processor: &str) -> Option<[&'static [&'static str]; 3]> {
    Some(match processor {
        "gfx90a" => {
            [&[], &["buffer_wbinvl1_vol"], &["buffer_wbl2", "buffer_invl2", "buffer_wbinvl1_vol"]]
        }
        "gfx942" | "gfx950" => [
            &[],
            &["buffer_wbl2 sc1", "buffer_inv sc1"],
            &["buffer_wbl2 sc0 sc1", "buffer_inv sc0 sc1"],
        ],
        "gfx1030" | "gfx1100" | "gfx1151" | "gfx10-3-generic" | "gfx11-generic" => [
            &["buffer_gl0_inv"],
            &["buffer_gl1_inv", "buffer_gl0_inv"],
            &["buffer_gl1_inv", "buffer_gl0_inv"],
        ],
        "gfx1201" | "gfx12-generic" => [
            &["global_inv scope:SCOPE_SE"],
            &["global_inv scope:SCOPE_DEV"],
            &["global_wb scope:SCOPE_SYS", "global_inv scope:SCOPE_SYS"],
        ],
        _ => {
            unlisted(processor);
            return None;
        }
    })
}

#[test]
fn a_fence_controls_the_caches_of_its_scope_and_no_others() {
    for scope in 0..3 {
        for (processor, listing) in listings(&ruddle_tests::KERNELS, &format!("scoped_{scope}")) {
            if let Some(wanted) = fences(&processor) {
                assert_eq!(cache_controls(&listing), wanted[scope], "{processor}, scope {scope}");
            }
        }
    }
}

#[test]
fn a_release_only_writes_back_and_an_acquire_only_invalidates() {
    for (scope, level) in ["cta", "gpu", "sys"].into_iter().enumerate() {
        let name = format!("one_way_{scope}");
        for (processor, listing) in listings(&ruddle_tests::KERNELS, &name) {
            let Some(all) = fences(&processor) else { continue };
            let (acquire, release): (Vec<&str>, _) =
                all[scope].iter().partition(|line| line.contains("inv"));
            let wanted = [release, acquire].concat().repeat(2);
            assert_eq!(cache_controls(&listing), wanted, "{name} on {processor}");
        }
        let listing = ptx(&ruddle_tests::KERNELS, &name);
        for (operation, wanted) in [("fence.acq_rel", 2), ("ld.acquire", 1), ("st.release", 1)] {
            assert_eq!(count(&listing, &format!("{operation}.{level}")), wanted, "{listing:#?}");
        }
    }
}

/// Left to itself, LLVM 22 drops the wait if the wave has no other access outstanding.
#[test]
fn a_write_back_is_waited_for_before_the_next_access() {
    let names = ["scoped", "one_way", "every_update", "plain_message_passing"];
    let names = names.iter().flat_map(|name| [1, 2].map(|scope| format!("{name}_{scope}")));
    let all = names.flat_map(|name| listings(&ruddle_tests::KERNELS, &name).collect::<Vec<_>>());
    for (processor, listing) in all.chain(listings(&ruddle_probes::KERNELS, "rotate")) {
        let writes_back =
            |line: &str| line.starts_with("buffer_wbl2") || line.starts_with("global_wb");
        let waits = |line: &str| line.contains("vmcnt(0)") || line.contains("storecnt");
        let accesses =
            |line: &str| ["global_", "flat_", "buffer_"].iter().any(|it| line.starts_with(it));
        for at in (0..listing.len()).filter(|&at| writes_back(&listing[at])) {
            let next = listing[at + 1..].iter().find(|line| waits(line) || accesses(line));
            assert!(next.is_some_and(|line| waits(line)), "{processor}: {:#?}", &listing[at..]);
        }
    }
}

/// An update that the processor lacks is a loop around one compare-exchange.
#[test]
fn every_update_has_the_bits_and_the_cache_controls_of_its_scope() {
    for scope in 0..3 {
        let name = format!("every_update_{scope}");
        for (processor, listing) in listings(&ruddle_tests::KERNELS, &name) {
            let Some(all) = fences(&processor) else { continue };
            assert_eq!(
                cache_controls(&listing),
                all[scope].repeat(UPDATES),
                "{name} on {processor}"
            );
            // The others do every update in the L2 cache, and have no bit for its scope.
            let bits = match processor.as_str() {
                "gfx942" | "gfx950" => [None, None, Some("sc1")],
                "gfx1201" | "gfx12-generic" => {
                    ["scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS"].map(Some)
                }
                _ => [None; 3],
            };
            assert_eq!(count(&listing, "global_atomic"), UPDATES, "{name} on {processor}");
            for update in listing.iter().filter(|line| line.starts_with("global_atomic")) {
                let found = update.split(' ').find(|&it| it == "sc1" || it.starts_with("scope:"));
                assert_eq!(found, bits[scope], "{name} on {processor}: {update}");
            }
        }
    }
}

#[test]
fn every_update_in_ptx_has_its_scope_and_its_ordering() {
    for (scope, level) in ["cta", "gpu", "sys"].into_iter().enumerate() {
        let listing = ptx(&ruddle_tests::KERNELS, &format!("every_update_{scope}"));
        let steps = listing.iter().filter(|it| it.starts_with("atom.") || it.starts_with("fence."));
        let (steps, fence): (Vec<_>, _) = (steps.collect(), format!("fence.acq_rel.{level};"));
        assert_eq!(count(&steps, "atom."), UPDATES);
        for (at, update) in steps.iter().enumerate().filter(|(_, it)| it.starts_with("atom.")) {
            // One that names no scope has the device's, which is wide enough for a block.
            let named = update.split('.').find(|part| ["cta", "gpu", "sys"].contains(part));
            assert!(named == Some(level) || (named.is_none() && level != "sys"), "{update}");
            let is_fenced = at > 0 && *steps[at - 1] == fence && *steps[at + 1] == fence;
            assert!(update.contains("acq_rel") || is_fenced, "{level}: {update}");
        }
    }
}

#[test]
fn the_probes_have_a_fence_for_the_writer_and_one_for_the_reader() {
    for (scope, level) in ["cta", "gpu", "sys"].into_iter().enumerate() {
        let name = format!("pass_message_{scope}");
        // Reporting a panic needs fences too. This kernel has those and no others.
        let squares = listings(&ruddle_probes::KERNELS, "square_f32");
        for ((processor, listing), (_, square)) in
            listings(&ruddle_probes::KERNELS, &name).zip(squares)
        {
            if let Some(fence) = fences(&processor).map(|all| all[scope]) {
                let mut wanted = [fence, fence, &cache_controls(&square)].concat();
                let mut found = cache_controls(&listing);
                wanted.sort_unstable();
                found.sort_unstable();
                assert_eq!(found, wanted, "{name} on {processor}");
            }
        }
        assert_eq!(count(&ptx(&ruddle_probes::KERNELS, &name), &format!("fence.sc.{level};")), 2);
    }
}

#[test]
fn an_atomic_load_bypasses_the_caches_below_its_scope() {
    for scope in 0..3 {
        for (processor, listing) in listings(&ruddle_tests::KERNELS, &format!("scoped_{scope}")) {
            let bits = match processor.as_str() {
                "gfx90a" => ["", "glc", "glc"],
                "gfx942" | "gfx950" => ["sc0", "sc1", "sc0 sc1"],
                "gfx1030" | "gfx10-3-generic" => ["glc", "glc dlc", "glc dlc"],
                "gfx1100" | "gfx1151" | "gfx11-generic" => ["glc", "glc", "glc"],
                "gfx1201" | "gfx12-generic" => {
                    ["scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS"]
                }
                _ => {
                    unlisted(&processor);
                    continue;
                }
            };
            let load = listing.iter().find(|line| line.starts_with("global_load")).unwrap();
            let (_, modifiers) = load.split_once("offset:4").unwrap();
            assert_eq!(modifiers.trim(), bits[scope], "{processor}: {load}");
        }
    }
}

#[test]
fn ptx_names_the_scope_of_each_access() {
    for (scope, level) in ["cta", "gpu", "sys"].into_iter().enumerate() {
        let listing = ptx(&ruddle_tests::KERNELS, &format!("scoped_{scope}"));
        for operation in ["st.relaxed", "fence.sc", "ld.relaxed"] {
            assert_eq!(count(&listing, &format!("{operation}.{level}")), 1, "{listing:#?}");
        }
        // An update that names no scope has the device's, which is wide enough for a block.
        let update = if level == "sys" { "atom.relaxed.sys.add" } else { "atom.global.add" };
        assert_eq!(count(&listing, update), 1, "{listing:#?}");
    }
}

/// rustc and LLVM both like to copy the code between two equal conditions into each arm.
#[test]
fn a_barrier_between_two_equal_guards_stays_one_barrier() {
    for (processor, listing) in listings(&ruddle_tests::KERNELS, "guarded_swap") {
        let barrier = if processor.starts_with("gfx12") { "s_barrier_wait" } else { "s_barrier" };
        assert_eq!(count(&listing, barrier), 1, "{processor}");
    }
    assert_eq!(count(&ptx(&ruddle_tests::KERNELS, "guarded_swap"), "bar.sync"), 1);
}

#[test]
fn nvidias_lanes_meet_before_a_barrier_that_a_block_may_not_reach_together() {
    let listing = ptx(&ruddle_tests::KERNELS, "swap_apart");
    let counts = ["bar.sync", "barrier.sync", "bar.warp.sync"].map(|it| count(&listing, it));
    assert_eq!(counts, [0, 2, 2], "{listing:#?}");
}

#[test]
fn each_clock_reads_the_counter_that_its_processor_has() {
    for (clock, name) in ["read_clock", "read_wall_clock"].into_iter().enumerate() {
        for (processor, listing) in listings(&ruddle_probes::KERNELS, name) {
            let wanted = match processor.starts_with("gfx11") || processor.starts_with("gfx12") {
                true => ["SHADER_CYCLES", "MSG_RTN_GET_REALTIME"],
                false => ["s_memtime", "s_memrealtime"],
            };
            assert_ne!(count(&listing, wanted[clock]), 0, "{processor}: {listing:#?}");
            assert_eq!(count(&listing, wanted[1 - clock]), 0, "{processor}: {listing:#?}");
        }
        assert_ne!(
            count(&ptx(&ruddle_probes::KERNELS, name), ["%clock64", "%globaltimer"][clock]),
            0
        );
    }
}
