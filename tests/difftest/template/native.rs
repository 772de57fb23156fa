// Runs the programs on the inputs in stdin, and writes their results to stdout.

#![allow(warnings, arithmetic_overflow, unconditional_panic)]

use std::io::{BufWriter, Read, Write, stdin, stdout};

include!("support.rs");

macro_rules! programs {
    ($($kernel:ident: $function:ident),*) => {
        const PROGRAMS: &[fn([u128; OWN], u128, u128, &mut [u128; RESULTS])] = &[$($function),*];
    };
}
include!("programs.rs");

fn main() {
    let (mut input, mut output) = (stdin().lock(), BufWriter::new(stdout().lock()));
    let mut next = || {
        let mut bytes = [0; 16];
        input.read_exact(&mut bytes).unwrap();
        u128::from_ne_bytes(bytes)
    };
    for program in PROGRAMS {
        for _ in 0..LAUNCHES {
            let (first, second) = (next(), next());
            for _ in 0..THREADS {
                let mut results = [0; RESULTS];
                program(std::array::from_fn(|_| next()), first, second, &mut results);
                for result in results {
                    output.write_all(&result.to_ne_bytes()).unwrap();
                }
            }
        }
    }
}
