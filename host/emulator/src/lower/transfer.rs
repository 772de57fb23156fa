//! Moving data between registers and memory.
//!
//! This is the only place where a launch that is not observed touches host memory. Kernels may race,
//! as on a GPU. No reference to their memory is ever made, and what is aligned moves [`whole`].

use std::hint::black_box;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::decode::Space;
use crate::isa::lanes::vectorised;
use crate::isa::memory::{Shape, Update};
use crate::lower::addressing::{Addressing, Data, Scalars, Span};
use crate::lower::operation::Failure;
use crate::memory::{Bytes, Reach, View, whole};
use crate::report::{Cause, LaneFault, Outcome};
use crate::state::lockstep::Lockstep;
use crate::state::registers::{LANES, Registers, Row, active, join};
use crate::state::wave::Wave;

/// A load or a store, for each wave of a lockstep group.
pub type Move = fn(&mut Lockstep, &mut View, &mut Bytes, &Addressing, Data) -> Result<(), Failure>;

/// Applies `transfer` to each of `waves`, with which their lockstep group begins.
pub fn each(
    waves: &mut [Wave],
    view: &mut View,
    lds: &mut Bytes,
    transfer: impl Fn(&mut Registers, &mut Reach) -> Outcome,
) -> Result<(), Failure> {
    for (index, wave) in waves.iter_mut().enumerate() {
        let (registers, mut reach) = wave.reach(view, lds);
        transfer(registers, &mut reach).map_err(|fault| (index, fault))?;
    }
    Ok(())
}

/// Word `word` of the `bytes` bytes at `address`, zero-extended.
///
/// # Safety
///
/// Those bytes must have been checked.
#[inline(always)]
unsafe fn read(address: u64, bytes: usize, word: usize) -> u32 {
    let address = pointer::<u8>(address as usize);
    // SAFETY: each arm reads within the bytes.
    unsafe {
        match bytes {
            1 => address.read().into(),
            2 => address.cast::<u16>().read_unaligned().into(),
            _ => address.cast::<u32>().add(word).read_unaligned(),
        }
    }
}

/// The opposite of [`read`].
///
/// # Safety
///
/// The bytes must have been checked for writing.
#[inline(always)]
unsafe fn write(address: u64, bytes: usize, word: usize, value: u32) {
    let address = pointer::<u8>(address as usize);
    // SAFETY: each arm writes within the bytes.
    unsafe {
        match bytes {
            1 => address.write(value as u8),
            2 => address.cast::<u16>().write_unaligned(value as u16),
            _ => address.cast::<u32>().add(word).write_unaligned(value),
        }
    }
}

/// Whether an access could be torn if it moved word by word. A block's own memory has one thread of
/// the host.
#[inline(always)]
fn could_tear(bytes: usize, at: &Addressing) -> bool {
    matches!(bytes, 8 | 16) && matches!(at.space, Space::Global | Space::Flat)
}

/// Asks the host for the memory that a later block is likely to want. Its own prefetcher loses the thread between the bursts of
/// one block and the next.
#[inline(always)]
fn look_ahead(start: u64, bytes: usize, at: &Addressing) {
    const AHEAD_BYTES: u64 = 2048;
    const LINE_BYTES: usize = 64;
    #[cfg(target_arch = "x86_64")]
    if at.space != Space::Lds {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        for offset in (0..(LANES * bytes) as u64).step_by(LINE_BYTES) {
            // SAFETY: a prefetch touches nothing, and any x86-64 has the instruction.
            unsafe {
                _mm_prefetch::<_MM_HINT_T1>(pointer((start + AHEAD_BYTES + offset) as usize))
            };
        }
    }
}

vectorised! {
    /// Stores the first `BYTES` bytes, or loads so many and zero-extends them to whole words.
    pub fn rows<const BYTES: usize, const STORES: bool>(group: &mut Lockstep, view: &mut View, lds: &mut Bytes, at: &Addressing, data: Data) -> Result<(), Failure> {
        let (united, mut scalars) = (group.is_united(), at.scalars(group.scalars(0)));
        for (index, wave) in group.vectors().iter_mut().enumerate() {
            let (registers, mut reach) = wave.reach(view, lds);
            if !united {
                scalars = at.scalars(registers);
            }
            let moved = match STORES {
                true => store_row::<BYTES>(registers, &mut reach, at, scalars, data),
                false => load_row::<BYTES>(registers, &mut reach, at, scalars, data),
            };
            moved.map_err(|fault| (index, fault))?;
        }
        Ok(())
    }
}

#[inline(always)]
fn load_row<const BYTES: usize>(
    registers: &mut Registers,
    reach: &mut Reach,
    at: &Addressing,
    scalars: Scalars,
    to: Data,
) -> Outcome {
    let (exec, words) = (scalars.exec, BYTES.div_ceil(4));
    if exec == 0 {
        return Ok(());
    }
    match reach.span::<BYTES>(registers, at, scalars, false) {
        Some(span) if could_tear(BYTES, at) => {
            let mut quads = [[0; 4]; LANES];
            // SAFETY: the span was checked, for inactive lanes too.
            unsafe {
                match span {
                    Span::Run(start) => {
                        for (index, quad) in quads[..LANES * words / 4].iter_mut().enumerate() {
                            *quad = whole::read(start + 16 * index as u64, 4);
                        }
                    }
                    Span::Scattered(start, Row(offsets)) => {
                        let items = quads.as_flattened_mut().chunks_exact_mut(words);
                        for (item, offset) in items.zip(offsets) {
                            let value = whole::read(start + u64::from(offset), words);
                            item.copy_from_slice(&value[..words]);
                        }
                    }
                }
            }
            // Left to see where the words came from, the compiler moves them one by one.
            let items = black_box(&quads).as_flattened();
            for word in 0..words {
                registers.blend(to.word(word), &Row::of(|lane| items[lane * words + word]), exec);
            }
        }
        Some(Span::Run(start)) => {
            look_ahead(start, BYTES, at);
            for word in 0..words {
                // SAFETY: the span was checked.
                let row =
                    Row::of(|lane| unsafe { read(start + (lane * BYTES) as u64, BYTES, word) });
                registers.rows[to.word(word)] = row;
            }
        }
        Some(Span::Scattered(start, Row(offsets))) => {
            for word in 0..words {
                // SAFETY: the span was checked, for inactive lanes too.
                let row =
                    Row::of(|lane| unsafe { read(start + u64::from(offsets[lane]), BYTES, word) });
                registers.blend(to.word(word), &row, exec);
            }
        }
        None => return move_each(registers, reach, at, scalars, to, BYTES, false),
    }
    Ok(())
}

#[inline(always)]
fn store_row<const BYTES: usize>(
    registers: &mut Registers,
    reach: &mut Reach,
    at: &Addressing,
    scalars: Scalars,
    from: Data,
) -> Outcome {
    let (exec, words) = (scalars.exec, BYTES.div_ceil(4));
    if exec == 0 {
        return Ok(());
    }
    let Some(span) = reach.span::<BYTES>(registers, at, scalars, true) else {
        return move_each(registers, reach, at, scalars, from, BYTES, true);
    };
    let mut rows = [&Row::ZERO; 4];
    for (word, row) in rows.iter_mut().enumerate().take(words) {
        *row = &registers.rows[from.word(word)];
    }
    match span {
        Span::Run(start) => {
            look_ahead(start, BYTES, at);
            let mut items = [[0; 4]; LANES];
            let items = items.as_flattened_mut();
            for lane in 0..LANES {
                for word in 0..words {
                    items[lane * words + word] = rows[word].0[lane];
                }
            }
            if could_tear(BYTES, at) {
                let quads = black_box(&items[..LANES * words]).as_chunks().0;
                for (index, &quad) in quads.iter().enumerate().take(LANES * words / 4) {
                    // SAFETY: the span was checked for writing.
                    unsafe { whole::write(start + 16 * index as u64, 4, quad) };
                }
                return Ok(());
            }
            for (index, &value) in items.iter().enumerate().take(LANES * words) {
                // SAFETY: the span was checked for writing.
                unsafe { write(start + (index * (BYTES / words)) as u64, BYTES, 0, value) };
            }
        }
        Span::Scattered(start, Row(offsets)) if could_tear(BYTES, at) => {
            for lane in active(exec) {
                let value = rows.map(|row| row.0[lane]);
                // SAFETY: the span was checked for writing.
                unsafe { whole::write(start + u64::from(offsets[lane]), words, value) };
            }
        }
        Span::Scattered(start, Row(offsets)) => {
            for lane in active(exec) {
                for (word, row) in rows.iter().enumerate().take(words) {
                    // SAFETY: the span was checked for writing.
                    unsafe { write(start + u64::from(offsets[lane]), BYTES, word, row.0[lane]) };
                }
            }
        }
    }
    Ok(())
}

/// A load or a store of a row that is in several pieces of memory, in a new one, or out of bounds.
#[cold]
fn move_each(
    registers: &mut Registers,
    reach: &mut Reach,
    at: &Addressing,
    scalars: Scalars,
    data: Data,
    bytes: usize,
    stores: bool,
) -> Outcome {
    let addresses = reach.locate_each(registers, at, scalars, bytes, stores)?;
    for lane in active(scalars.exec) {
        let (address, words, mut value) = (addresses[lane], bytes.div_ceil(4), [0; 4]);
        for (word, value) in value[..words].iter_mut().enumerate() {
            *value = registers.rows[data.word(word)].0[lane];
        }
        // SAFETY: the lane's address was checked for this kind of access.
        unsafe {
            match (stores, bytes) {
                (true, ..4) => write(address, bytes, 0, value[0]),
                (true, _) => whole::write(address, words, value),
                (false, ..4) => value[0] = read(address, bytes, 0),
                (false, _) => value = whole::read(address, words),
            }
        }
        for (word, &value) in value[..words].iter().enumerate() {
            registers.rows[data.word(word)].0[lane] = value;
        }
    }
    Ok(())
}

/// Applies `update` at a host address, and returns the old value.
///
/// # Safety
///
/// The address must have been checked for writing, and be aligned.
#[inline(always)]
pub unsafe fn apply(Update { bytes, apply, .. }: Update, address: u64, a: u64, b: u64) -> u64 {
    // SAFETY: the caller vouches for the address.
    unsafe {
        if bytes == 8 {
            let cell = AtomicU64::from_ptr(pointer(address as usize));
            cell.update(SeqCst, SeqCst, |old| apply(old, a, b))
        } else {
            let cell = AtomicU32::from_ptr(pointer(address as usize));
            cell.update(SeqCst, SeqCst, |old| apply(old.into(), a, b) as u32).into()
        }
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
    let bytes = update.bytes;
    let addresses = reach.locate_each(registers, at, at.scalars(registers), bytes, true)?;
    for lane in active(registers.word(at.exec)) {
        let address = addresses[lane];
        let number = lane as u32 + u32::from(at.first_lane);
        reach.check_alignment(address, bytes).map_err(|cause| LaneFault { lane: number, cause })?;
        let [a, b] = operands.map(|data| {
            let word = |index| registers.rows[data.word(index)].0[lane];
            join(word(0), if bytes == 8 { word(1) } else { 0 })
        });
        // SAFETY: the address was checked, and is aligned.
        let before = unsafe { apply(update, address, a, b) };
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
    let (is_known, words, mut done) =
        (view.knows(address, address + bytes as u64, false), bytes / 4, 0);
    while done < words {
        let at = address + 4 * done as u64;
        // The longest piece that is aligned to its size, so that it moves whole and is in one page.
        let len = 1 << (words - done).ilog2().min(((at / 4) | 4).trailing_zeros());
        let exists = |word: usize| {
            let at = at + 4 * word as u64;
            is_known || view.knows(at, at + 1, false)
        };
        let mut deliver = |piece: &[u32]| {
            for (word, &value) in piece.iter().enumerate() {
                let value = if exists(word) { value } else { 0 };
                registers.set_word(to.wrapping_add((done + word) as u8), value);
            }
        };
        // SAFETY: the piece begins in an allocation, whose pages the view keeps mapped.
        unsafe {
            // With a constant length, a piece stays in the host's registers.
            match len {
                _ if !exists(0) => deliver(&[0; 4][..len]),
                4 => deliver(&whole::read(at, 4)),
                2 => deliver(&whole::read(at, 2)[..2]),
                _ => deliver(&whole::read(at, 1)[..1]),
            }
        }
        done += len;
    }
    Ok(())
}
