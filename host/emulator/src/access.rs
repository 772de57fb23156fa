//! Memory accesses of one row of lanes: finding and checking the addresses, and moving the data.
//!
//! This is the only place where a kernel touches host memory. Kernels may race, as on a GPU. No
//! reference to their memory is ever made, and aligned words move whole.

use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::decode::Space;
use crate::fault::{Cause, LaneFault, Outcome, Refusal, Region};
use crate::isa::memory::{Shape, Update};
use crate::lanes::vectorised;
use crate::registers::{LANES, Registers, Row, Scalar, active, join};
use crate::view::View;

/// Flat addresses reach shared and scratch memory through windows of 4 GiB, above any host address.
pub const SHARED_WINDOW: u64 = 1 << 62;
pub const SCRATCH_WINDOW: u64 = 1 << 61;

/// Memory that the emulator itself owns, aligned for any access.
pub struct Bytes {
    words: Vec<u128>,
    len: usize,
}

impl Bytes {
    pub fn new(len: usize) -> Self {
        Self { words: vec![0; len.div_ceil(16)], len }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn start(&mut self) -> u64 {
        self.words.as_mut_ptr().expose_provenance() as u64
    }
}

/// All the memory that a wave can reach.
pub struct Reach<'a, 'm> {
    pub view: &'a mut View<'m>,
    pub shared: &'a mut Bytes,
    /// Each lane has an equal share.
    pub scratch: &'a mut Bytes,
    pub lanes: usize,
}

/// How one half of a wave forms its addresses.
#[derive(Clone, Copy)]
pub struct Addressing {
    pub space: Space,
    /// The rows of the low and the high word, as far as they come from vector registers.
    pub rows: [Option<u16>; 2],
    pub base: Scalar,
    pub offset: i64,
    pub exec: u8,
    pub first_lane: u8,
}

/// Host addresses that have been checked for the lanes in `exec`.
pub struct Checked {
    addresses: [u64; LANES],
    exec: u32,
}

impl Reach<'_, '_> {
    /// The host address of one lane's access.
    pub fn locate(
        &mut self,
        space: Space,
        address: u64,
        bytes: usize,
        lane: usize,
        write: bool,
    ) -> Result<u64, Cause> {
        let offset = address & 0xffff_ffff;
        let (start, len, region): (_, _, fn(usize) -> Region) = match (space, address - offset) {
            (Space::Shared, _) | (Space::Flat, SHARED_WINDOW) => {
                (self.shared.start(), self.shared.len, Region::Shared)
            }
            (Space::Scratch, _) | (Space::Flat, SCRATCH_WINDOW) => {
                let each = self.scratch.len / self.lanes;
                (self.scratch.start() + (lane * each) as u64, each, Region::Scratch)
            }
            _ => return self.view.check(address, bytes, write).map(|()| address),
        };
        if offset as usize + bytes > len {
            return Err(Cause::bad(Refusal::OutOfBounds, offset, bytes, region(len)));
        }
        Ok(start + offset)
    }

    #[cold]
    fn locate_each(
        &mut self,
        checked: &mut Checked,
        at: &Addressing,
        bytes: usize,
        write: bool,
    ) -> Outcome {
        for lane in active(checked.exec) {
            let (address, lane) = (&mut checked.addresses[lane], lane + usize::from(at.first_lane));
            let located = self.locate(at.space, *address, bytes, lane, write);
            *address = located.map_err(|cause| LaneFault { lane: lane as u32, cause })?;
        }
        Ok(())
    }

    /// Most rows fall within one allocation, which their least and greatest address show at once.
    #[inline(always)]
    fn check(
        &mut self,
        registers: &Registers,
        at: &Addressing,
        bytes: usize,
        write: bool,
    ) -> Outcome<Checked> {
        let exec = registers.word(at.exec);
        let [low, high] =
            at.rows.map(|row| row.map_or(&Row::ZERO, |row| &registers.rows[usize::from(row)]));
        let base = at.base.read(registers).wrapping_add_signed(at.offset);
        let mut checked = Checked { addresses: [0; LANES], exec };
        if at.space == Space::Shared {
            let (start, mut greatest) = (self.shared.start(), 0);
            for lane in 0..LANES {
                let offset =
                    low.0[lane].wrapping_add(base as u32) & (exec >> lane & 1).wrapping_neg();
                (checked.addresses[lane], greatest) =
                    (start + u64::from(offset), greatest.max(offset));
            }
            if greatest as usize + bytes <= self.shared.len {
                return Ok(checked);
            }
        }
        let (mut least, mut greatest) = (u64::MAX, 0);
        for lane in 0..LANES {
            let address = join(low.0[lane], high.0[lane]).wrapping_add(base);
            let counts = u64::from(exec >> lane & 1).wrapping_neg();
            (least, greatest) = (least.min(address | !counts), greatest.max(address & counts));
            checked.addresses[lane] = address;
        }
        let global = matches!(at.space, Space::Global | Space::Flat);
        if !(global && self.view.knows(least, greatest.saturating_add(bytes as u64), write)) {
            self.locate_each(&mut checked, at, bytes, write)?;
        }
        Ok(checked)
    }
}

impl Checked {
    #[inline(always)]
    fn each(&self, mut work: impl FnMut(usize, *mut u8)) {
        if self.exec == u32::MAX {
            (0..LANES).for_each(|lane| work(lane, pointer(self.addresses[lane] as usize)));
        } else {
            active(self.exec).for_each(|lane| work(lane, pointer(self.addresses[lane] as usize)));
        }
    }
}

/// Where one half of a wave keeps the data of an access: rows `step` apart.
#[derive(Clone, Copy)]
pub struct Data {
    pub row: usize,
    pub step: usize,
}

impl Data {
    #[inline(always)]
    pub fn word(self, index: usize) -> usize {
        self.row + index * self.step
    }
}

vectorised! {
    /// Loads `BYTES` bytes, zero-extended to whole words.
    pub fn load<const BYTES: usize>(registers: &mut Registers, reach: &mut Reach, at: &Addressing, to: Data) -> Outcome {
        let checked = reach.check(registers, at, BYTES, false)?;
        for pair in 0..BYTES.div_ceil(8) {
            let (size, mut values) = ((BYTES - 8 * pair).min(8), [0u64; LANES]);
            checked.each(|lane, address| {
                // SAFETY: `BYTES` bytes at the address were checked, and `size` fits a `u64`.
                unsafe { address.add(8 * pair).copy_to_nonoverlapping((&raw mut values[lane]).cast(), size) }
            });
            for word in 0..size.div_ceil(4) {
                let mut row = Row::ZERO;
                for (lane, value) in row.0.iter_mut().zip(&values) {
                    *lane = (value >> (32 * word)) as u32;
                }
                registers.blend(to.word(2 * pair + word), &row, checked.exec);
            }
        }
        Ok(())
    }
}

vectorised! {
    /// Stores the first `BYTES` bytes.
    pub fn store<const BYTES: usize>(registers: &mut Registers, reach: &mut Reach, at: &Addressing, from: Data) -> Outcome {
        let checked = reach.check(registers, at, BYTES, true)?;
        let mut values = [[0u64; LANES]; 2];
        for (word, shift) in (0..BYTES.div_ceil(4)).map(|word| (word, word % 2 * 32)) {
            for (value, lane) in values[word / 2].iter_mut().zip(&registers.rows[from.word(word)].0) {
                *value |= u64::from(*lane) << shift;
            }
        }
        checked.each(|lane, address| {
            for (pair, values) in values.iter().enumerate().take(BYTES.div_ceil(8)) {
                let size = (BYTES - 8 * pair).min(8);
                // SAFETY: `BYTES` bytes at the address were checked, and `size` fits a `u64`.
                unsafe { address.add(8 * pair).copy_from_nonoverlapping((&raw const values[lane]).cast(), size) }
            }
        });
        Ok(())
    }
}

/// Applies `update` lane by lane, and puts the old values in `old`.
pub fn atomic(
    registers: &mut Registers,
    reach: &mut Reach,
    at: &Addressing,
    update: Update,
    operands: [Data; 2],
    old: Option<Data>,
) -> Outcome {
    let Update { bytes, apply, .. } = update;
    let checked = reach.check(registers, at, bytes, true)?;
    for lane in active(checked.exec) {
        let address = checked.addresses[lane];
        if !address.is_multiple_of(bytes as u64) {
            let cause = Cause::bad(Refusal::Misaligned, address, bytes, Region::Unknown);
            return Err(LaneFault { lane: lane as u32 + u32::from(at.first_lane), cause }.into());
        }
        let [a, b] = operands.map(|data| {
            let word = |index| registers.rows[data.word(index)].0[lane];
            join(word(0), if bytes == 8 { word(1) } else { 0 })
        });
        // SAFETY: the address was checked, and is aligned.
        let before = unsafe {
            if bytes == 8 {
                AtomicU64::from_ptr(pointer(address as usize))
                    .update(SeqCst, SeqCst, |old| apply(old, a, b))
            } else {
                let cell = AtomicU32::from_ptr(pointer(address as usize));
                cell.update(SeqCst, SeqCst, |old| apply(old.into(), a, b) as u32).into()
            }
        };
        for (data, word) in old.iter().flat_map(|data| (0..bytes / 4).map(move |word| (data, word)))
        {
            registers.rows[data.word(word)].0[lane] = (before >> (32 * word)) as u32;
        }
    }
    Ok(())
}

/// Loads into scalar registers. The compiler widens such a load to a power of two
/// within an aligned block, so only its first word has to exist; words that do not are zero.
pub fn load_scalars(
    registers: &mut Registers,
    view: &mut View,
    address: u64,
    Shape { bytes, signed, .. }: Shape,
    to: u8,
) -> Result<(), Cause> {
    let address = address & !(bytes.min(4) as u64 - 1);
    view.check(address, 1, false)?;
    if bytes < 4 {
        // SAFETY: the aligned word has a byte in an allocation, whose pages the view keeps mapped.
        let word = unsafe { pointer::<u32>(address as usize & !3).read_volatile() };
        let spare = 32 - 8 * bytes as u32;
        let top = word >> (8 * (address & 3)) << spare;
        registers.set_word(to, if signed { (top as i32 >> spare) as u32 } else { top >> spare });
        return Ok(());
    }
    let whole = view.knows(address, address + bytes as u64, false);
    for word in 0..bytes / 4 {
        let at = address + 4 * word as u64;
        let exists = whole || view.knows(at, at + 1, false);
        // SAFETY: the word is aligned and begins in an allocation, whose pages the view keeps mapped.
        let value = if exists { unsafe { pointer::<u32>(at as usize).read_volatile() } } else { 0 };
        registers.set_word(to.wrapping_add(word as u8), value);
    }
    Ok(())
}
