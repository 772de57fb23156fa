//! An access of one row of lanes, with its addresses found and checked and its data not yet moved.

use std::ptr::with_exposed_provenance_mut as pointer;

use bytemuck::cast;

use crate::decode::Space;
use crate::isa::lanes::vectorised;
use crate::isa::memory::Update;
use crate::lower::addressing::{Addressing, Data};
use crate::lower::transfer;
use crate::memory::{Reach, resolved, whole};
use crate::report::{Cause, LaneFault, Outcome};
use crate::state::registers::{LANES, Registers, Row, active, join};

#[derive(Clone, Copy)]
pub enum Verb {
    Load { to: Data },
    Store { from: Data },
    Atomic { update: Update, operands: [Data; 2], old: Option<Data> },
}

/// An access as the program holds it.
pub struct Request {
    pub at: Addressing,
    pub verb: Verb,
    pub bytes: usize,
    pub deferrable: bool,
}

/// Its memory stays mapped until the launch ends. Shared and scratch memory pass to another block
/// when its own has ended.
#[derive(Clone)]
pub struct Access {
    /// Never [`Space::Flat`]: such an instruction gives an access for each space that it reaches.
    pub space: Space,
    pub verb: Verb,
    /// For each lane.
    pub bytes: usize,
    /// The lanes that take part. There is at least one.
    pub exec: u32,
    /// The number of lane 0 in its wave.
    pub first_lane: u8,
    /// Host addresses. Those of the other lanes mean nothing.
    pub addresses: [u64; LANES],
    /// Whether all lanes are known to take part, each with the bytes that follow those of the one before.
    pub is_row: bool,
    /// Whether no further operation of its instruction needs the result.
    pub deferrable: bool,
}

impl Request {
    /// Checks the addresses, and hands `take` an access for each space.
    #[inline(always)]
    pub fn resolve(
        &self,
        registers: &mut Registers,
        reach: &mut Reach,
        mut take: impl FnMut(&Access, &mut Registers, &mut Reach) -> Outcome,
    ) -> Outcome {
        let Self { at: Addressing { space, first_lane, exec, .. }, verb, bytes, deferrable } =
            *self;
        let exec = registers.word(exec);
        if exec == 0 {
            return Ok(());
        }
        let (addresses, is_row) = ([0; LANES], false);
        let mut access =
            Access { space, verb, bytes, exec, first_lane, addresses, is_row, deferrable };
        let spaces = match find(&mut access, registers, reach, &self.at) {
            Some(space) => [(space, exec), (space, 0), (space, 0)],
            None => access.locate_each(reach)?,
        };
        if let Verb::Atomic { .. } = verb {
            for lane in active(exec) {
                let aligned = reach.check_alignment(access.addresses[lane], bytes);
                aligned.map_err(|cause| access.fault(lane, cause))?;
            }
        }
        for (space, exec) in spaces.into_iter().filter(|&(_, exec)| exec != 0) {
            (access.space, access.exec) = (space, exec);
            take(&access, registers, reach)?;
        }
        Ok(())
    }
}

vectorised! {
    /// Forms the addresses. If they are plainly in bounds, makes them the host's and gives their space.
    fn find(access: &mut Access, registers: &Registers, reach: &mut Reach, at: &Addressing) -> Option<Space> {
        let [low, high] = at.rows.map(|row| row.map_or(&Row::ZERO, |row| &registers.rows[usize::from(row)]));
        let base = at.scalars(registers).base;
        let kept = if at.space == Space::Lds { u32::MAX.into() } else { u64::MAX };
        let (first, step) = (join(low.0[0], high.0[0]).wrapping_add(base) & kept, access.bytes as u64);
        let mut astray = 0;
        for lane in 0..LANES {
            let address = join(low.0[lane], high.0[lane]).wrapping_add(base) & kept;
            astray |= address.wrapping_sub(first) ^ u64::from(lane as u32 * step as u32);
            access.addresses[lane] = address;
        }
        let is_row = astray == 0 && access.exec == u32::MAX;
        let (mut least, mut greatest) = (first, first.saturating_add((LANES as u64 - 1) * step));
        if !is_row {
            (least, greatest) = (u64::MAX, 0);
            for (lane, address) in access.addresses.iter().enumerate() {
                let counts = u64::from(access.exec >> lane & 1).wrapping_neg();
                (least, greatest) = (least.min(address | !counts), greatest.max(address & counts));
            }
        }
        let end = greatest.saturating_add(access.bytes as u64);
        let space = match at.space {
            Space::Lds if end <= reach.lds.len() as u64 => {
                let start = reach.lds.start();
                access.addresses.iter_mut().for_each(|address| *address += start);
                Some(Space::Lds)
            }
            Space::Global | Space::Flat if reach.view.knows(least, end, access.writes()) => Some(Space::Global),
            _ => None,
        };
        access.is_row = is_row && space.is_some();
        space
    }
}

impl Access {
    pub fn writes(&self) -> bool {
        !matches!(self.verb, Verb::Load { .. })
    }

    pub fn fault(&self, lane: usize, cause: Cause) -> Box<LaneFault> {
        Box::new(LaneFault { lane: lane as u32 + u32::from(self.first_lane), cause })
    }

    /// Makes each address the host's, and sorts the lanes by space.
    fn locate_each(&mut self, reach: &mut Reach) -> Outcome<[(Space, u32); 3]> {
        let mut spaces = [Space::Global, Space::Lds, Space::Scratch].map(|space| (space, 0));
        for lane in active(self.exec) {
            let (address, number) = (self.addresses[lane], lane + usize::from(self.first_lane));
            let reached = resolved(self.space, address);
            spaces.iter_mut().filter(|it| it.0 == reached).for_each(|it| it.1 |= 1 << lane);
            let located = reach.locate(self.space, address, self.bytes, number, self.writes());
            self.addresses[lane] = located.map_err(|cause| self.fault(lane, cause))?;
        }
        Ok(spaces)
    }

    fn pointer(&self, lane: usize) -> *mut u8 {
        assert!(self.exec >> lane & 1 == 1, "only the lanes that take part were checked");
        pointer(self.addresses[lane] as usize)
    }

    /// What a lane stores, or the operands of its atomic, with the second in the high 64 bits.
    pub fn operand(&self, registers: &Registers, lane: usize) -> u128 {
        let value = |data: Data| -> u128 {
            let word = |index| u128::from(registers.rows[data.word(index)].0[lane]) << (32 * index);
            (0..self.bytes.div_ceil(4)).map(word).sum()
        };
        match self.verb {
            Verb::Load { .. } => 0,
            Verb::Store { from } => value(from),
            Verb::Atomic { operands: [a, b], .. } => value(a) | value(b) << 64,
        }
    }

    /// The bytes that a lane stores.
    pub fn value(&self, registers: &Registers, lane: usize) -> u128 {
        self.operand(registers, lane) & u128::MAX >> (128 - 8 * self.bytes)
    }

    /// Puts what a lane has read in its registers, if it has any for that.
    pub fn deliver(&self, registers: &mut Registers, lane: usize, value: u128) {
        if let Verb::Load { to } | Verb::Atomic { old: Some(to), .. } = self.verb {
            for word in 0..self.bytes.div_ceil(4) {
                registers.rows[to.word(word)].0[lane] = (value >> (32 * word)) as u32;
            }
        }
    }

    pub fn read(&self, lane: usize) -> u128 {
        let at = self.pointer(lane);
        // SAFETY: the lane's bytes were checked.
        unsafe {
            match self.bytes {
                1 => at.read().into(),
                2 => at.cast::<u16>().read_unaligned().into(),
                bytes => cast(whole::read(at.addr() as u64, bytes / 4)),
            }
        }
    }

    pub fn write(&self, lane: usize, value: u128) {
        let at = self.pointer(lane);
        // SAFETY: the lane's bytes were checked for writing.
        unsafe {
            match self.bytes {
                1 => at.write(value as u8),
                2 => at.cast::<u16>().write_unaligned(value as u16),
                bytes => whole::write(at.addr() as u64, bytes / 4, cast(value)),
            }
        }
    }

    /// Applies a lane's atomic to memory, and returns the old value.
    pub fn update(&self, lane: usize, operand: u128) -> u128 {
        let Verb::Atomic { update, .. } = self.verb else { unreachable!("only an atomic updates") };
        let address = self.pointer(lane).addr() as u64;
        // SAFETY: the address was checked, and is aligned.
        unsafe { transfer::apply(update, address, operand as u64, (operand >> 64) as u64) }.into()
    }

    /// Moves the data now.
    pub fn perform(&self, registers: &mut Registers) {
        let lanes = active(self.exec);
        let moves_by_words = self.bytes == 4 || (self.bytes > 4 && self.space != Space::Global);
        match self.verb {
            Verb::Load { to } if self.is_row && self.bytes == 4 => {
                // SAFETY: the row's words were checked.
                registers.rows[to.row].0 =
                    unsafe { self.pointer(0).cast::<[u32; LANES]>().read_unaligned() };
            }
            Verb::Store { from } if self.is_row && self.bytes == 4 => {
                // SAFETY: the row's words were checked for writing.
                unsafe {
                    self.pointer(0)
                        .cast::<[u32; LANES]>()
                        .write_unaligned(registers.rows[from.row].0)
                };
            }
            Verb::Load { to } if self.exec == u32::MAX && moves_by_words => {
                for word in 0..self.bytes / 4 {
                    let row = &mut registers.rows[to.word(word)].0;
                    for (value, address) in row.iter_mut().zip(&self.addresses) {
                        // SAFETY: every lane's bytes were checked, and this word is among them.
                        *value =
                            unsafe { pointer::<u32>(*address as usize).add(word).read_unaligned() };
                    }
                }
            }
            Verb::Store { from } if self.exec == u32::MAX && self.bytes == 4 => {
                for (value, address) in registers.rows[from.row].0.iter().zip(&self.addresses) {
                    // SAFETY: every lane's word was checked for writing.
                    unsafe { pointer::<u32>(*address as usize).write_unaligned(*value) };
                }
            }
            Verb::Load { to } if self.bytes == 16 => {
                for lane in lanes {
                    // SAFETY: the lane's bytes were checked.
                    let words = unsafe { whole::read(self.addresses[lane], 4) };
                    (0..4).for_each(|word| registers.rows[to.word(word)].0[lane] = words[word]);
                }
            }
            Verb::Store { from } if self.bytes == 16 => {
                for lane in lanes {
                    let words = [0, 1, 2, 3].map(|word| registers.rows[from.word(word)].0[lane]);
                    // SAFETY: the lane's bytes were checked for writing.
                    unsafe { whole::write(self.addresses[lane], 4, words) };
                }
            }
            Verb::Load { .. } => {
                lanes.for_each(|lane| self.deliver(registers, lane, self.read(lane)))
            }
            Verb::Store { .. } => {
                lanes.for_each(|lane| self.write(lane, self.operand(registers, lane)))
            }
            Verb::Atomic { .. } => {
                for lane in lanes {
                    let old = self.update(lane, self.operand(registers, lane));
                    self.deliver(registers, lane, old);
                }
            }
        }
    }
}
