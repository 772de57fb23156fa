//! Bank conflicts in the LDS.
//!
//! The banks serve a wave in *phases*, each for a fixed group of lanes, and only lanes of one phase can
//! conflict. docs/checking.md has the groups, and says which have been measured.

use ruddle_object::{Family, Processor};

use crate::lower::access::{Access, Verb};
use crate::state::registers::{LANES, active};

const BANK_BYTES: usize = 4;
/// The banks that every processor has. Only some loads reach more.
const NARROW: usize = 32;
const WIDE: usize = 64;

/// The phases of each 32 lanes.
const WHOLE: &[u32] = &[u32::MAX];
const HALVES: &[u32] = &[0x0000_ffff, 0xffff_0000];
const QUARTERS: &[u32] = &[0x0000_00ff, 0x0000_ff00, 0x00ff_0000, 0xff00_0000];
const CROSSED_QUARTERS: &[u32] = &[0x00f0_000f, 0x000f_00f0, 0xf000_0f00, 0x0f00_f000];
const CROSSED_HALVES: &[u32] = &[0x0ff0_f00f, 0xf00f_0ff0];

/// Counts the conflicts of one instruction after another.
pub struct Banks {
    /// Whether loads reach all 64 banks, and whether their phases cross.
    is_wide: bool,
    crosses: bool,
    /// The words of the phase in hand.
    words: Vec<usize>,
    /// Its conflicts so far, if it goes on in the upper half of the wave.
    open: Option<u64>,
}

/// Whether no two different words are in one of the narrow banks. That is usual, and needs no sorting.
fn are_apart(words: &[usize]) -> bool {
    let mut last = [0; NARROW];
    words.iter().for_each(|&word| last[word % NARROW] = word);
    words.iter().all(|&word| last[word % NARROW] == word)
}

/// Whether so many banks serve both halves of a wave of 64 in one phase.
fn spans_wave(banks: usize, access: &Access) -> bool {
    banks > LANES * access.bytes.div_ceil(BANK_BYTES)
}

impl Banks {
    pub fn new(processor: Processor) -> Self {
        let is_wide = processor.row().unit.lds_banks as usize == WIDE;
        Self { is_wide, crosses: processor.family() < Family::Gfx12, words: Vec::new(), open: None }
    }

    pub fn begin_instruction(&mut self) {
        self.open = None;
    }

    /// The banks that an access meets, and its phases.
    fn phases(&self, access: &Access) -> (usize, &'static [u32]) {
        let [is_wide, crosses] = [self.is_wide, self.crosses].map(|it| it && !access.writes());
        match access.bytes {
            ..=8 if is_wide => (WIDE, WHOLE),
            16 if is_wide => (WIDE, CROSSED_HALVES),
            ..=4 => (NARROW, WHOLE),
            8 => (NARROW, HALVES),
            _ => (NARROW, if crosses { CROSSED_QUARTERS } else { QUARTERS }),
        }
    }

    /// The passes that an access needs if no lanes meet in a bank.
    pub fn passes(&self, access: &Access) -> u64 {
        let (banks, phases) = self.phases(access);
        let shares_pass = access.first_lane != 0 && spans_wave(banks, access);
        if shares_pass { 0 } else { phases.len() as u64 }
    }

    /// The further passes that an access needs. Lanes that load or store one word share a pass, and
    /// those that update it do not.
    pub fn conflicts(&mut self, access: &Access) -> u64 {
        let ((banks, phases), mut conflicts) = (self.phases(access), 0);
        // Accesses that are aligned to their size meet in all of their banks or in none, so the first word stands for all.
        let is_aligned = access.bytes.is_power_of_two()
            && active(access.exec)
                .all(|lane| access.addresses[lane] as usize & (access.bytes - 1) == 0);
        for phase in phases {
            let counted = self.open.take().filter(|_| access.first_lane != 0);
            if counted.is_none() {
                self.words.clear();
            }
            for start in active(access.exec & phase).map(|lane| access.addresses[lane] as usize) {
                match is_aligned {
                    true => self.words.push(start / BANK_BYTES),
                    false => self
                        .words
                        .extend(start / BANK_BYTES..(start + access.bytes).div_ceil(BANK_BYTES)),
                }
            }
            if !matches!(access.verb, Verb::Atomic { .. }) {
                if banks == NARROW && are_apart(&self.words) {
                    continue;
                }
                self.words.sort_unstable();
                self.words.dedup();
            }
            let mut passes = [0u8; WIDE];
            self.words.iter().for_each(|word| passes[word & (banks - 1)] += 1);
            let further = passes.into_iter().max().unwrap_or(0).saturating_sub(1).into();
            conflicts += further - counted.unwrap_or(0);
            self.open = (spans_wave(banks, access) && access.first_lane == 0).then_some(further);
        }
        conflicts
    }
}
