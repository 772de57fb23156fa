//! Waves that run in step must compute what they would alone.

use crate::kernel::targets;

/// Blocks from the second on run in step.
const BLOCKS: usize = 3;
const THREADS: usize = 256;

/// Each thread replaces its word with the `%result` that `body` makes of `%word`, `%thread` and `%own`.
fn kernel(body: &str) -> String {
    format!(
        "@shared = internal addrspace(3) global [256 x i32] poison
        define amdgpu_kernel void @k(ptr addrspace(1) %words, i64 %threads) {{
        entry:
            %thread = call i32 @llvm.amdgcn.workitem.id.x()
            %block = call i32 @llvm.amdgcn.workgroup.id.x()
            %size = trunc i64 %threads to i32
            %before = mul i32 %block, %size
            %rank = add i32 %before, %thread
            %own = getelementptr i32, ptr addrspace(1) %words, i32 %rank
            %word = load i32, ptr addrspace(1) %own
            {body}
            store i32 %result, ptr addrspace(1) %own
            ret void
        }}"
    )
}

/// Runs `body` on each target, on the numbers from 0, and compares each result with `expected`.
fn check(body: &str, blocks: usize, threads: usize, expected: impl Fn(u32, u32) -> u32) {
    for target in targets() {
        let mut words: Vec<_> = (0..(blocks * threads) as u32).collect();
        let wanted: Vec<_> =
            words.iter().map(|&word| expected(word, target.lanes as u32)).collect();
        let kernels = target.load(&kernel(body));
        kernels.run("k", [blocks as u32, 1, 1], threads, &mut words, &[threads as u64]).unwrap();
        let wrong = words.iter().zip(&wanted).enumerate().find(|(_, (got, wanted))| got != wanted);
        assert_eq!(wrong, None, "{target:?}");
    }
}

#[test]
fn waves_keep_their_own_scalars_through_loops_of_different_lengths() {
    let body = "%first = call i32 @llvm.amdgcn.readfirstlane(i32 %word)
            br label %loop
        loop:
            %count = phi i32 [0, %entry], [%next, %loop]
            %sum = phi i32 [%word, %entry], [%result, %loop]
            %mixed = mul i32 %sum, 3
            %result = xor i32 %mixed, %count
            %next = add i32 %count, 32
            %again = icmp ult i32 %count, %first
            br i1 %again, label %loop, label %done
        done:";
    check(body, BLOCKS, THREADS, |word, lanes| {
        (0..=word / lanes * lanes).step_by(32).fold(word, |sum, count| sum.wrapping_mul(3) ^ count)
    });
}

#[test]
fn a_mask_that_differs_in_one_wave_parts_it_from_the_rest() {
    let body = "%odd = icmp eq i32 %thread, 130
        %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)
        %low = trunc i64 %mask to i32
        %result = add i32 %low, %word";
    let expected = |word: u32, lanes| word + if word % 256 / lanes == 130 / lanes { 4 } else { 0 };
    check(body, BLOCKS, THREADS, expected);
}

#[test]
fn each_wave_rounds_in_its_own_mode() {
    // Waves take turns between rounding to nearest and upwards, 64 threads at a time.
    let body = "%turn = lshr i32 %thread, 6
        %parity = and i32 %turn, 1
        %mode = call i32 @llvm.amdgcn.readfirstlane(i32 %parity)
        %result = call i32 asm sideeffect
            \"s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), $2\\0Av_add_f32 $0, 1.0, $1\",
            \"=v,v,s\"(i32 1, i32 %mode)";
    check(body, BLOCKS, THREADS, |word, _| 1f32.to_bits() + (word >> 6 & 1));
}

#[test]
fn every_block_of_a_large_grid_runs_once_with_full_and_partial_waves() {
    for threads in [64, 70] {
        check("%result = add i32 %word, 5", 20_011, threads, |word, _| word + 5);
    }
}

#[test]
fn a_missing_barrier_gives_a_wrong_result() {
    let body = "%slot = getelementptr i32, ptr addrspace(3) @shared, i32 %thread
        store volatile i32 %word, ptr addrspace(3) %slot
        %mirror = xor i32 %thread, 255
        %other = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
        %result = load volatile i32, ptr addrspace(3) %other";
    for target in targets() {
        let (mut kernels, mut words) = (target.load(&kernel(body)), Vec::from_iter(0..256));
        kernels.options = Default::default();
        kernels.run("k", [1; 3], THREADS, &mut words, &[THREADS as u64]).unwrap();
        assert_ne!(words[0], 255, "{target:?}");
    }
}
