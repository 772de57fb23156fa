//! A thread's place in a stage. The host works it out too, to keep threads out of each other's banks.

use crate::program::{Access, Divisor, POINTS, Stage};

/// The coordinates of a thread's first butterfly.
#[derive(Clone, Copy)]
pub struct Place {
    outer: u32,
    group: u32,
    pub(crate) phase: u32,
    column: u32,
    /// How many of its points are in use.
    pub points: u32,
}

impl Stage {
    /// The place of `thread` in a tile that is `width` wide, of which `outers` and `columns` exist.
    /// If `FULL`, a thread uses all of its points or none.
    #[inline(always)]
    pub fn place<const FULL: bool>(
        &self,
        thread: u32,
        width: Divisor,
        [outers, columns]: [u32; 2],
    ) -> Place {
        let (line, column) = width.split(thread);
        let (outer, butterfly) = self.threads.split(line);
        let (group, phase) = self.period.split(butterfly);
        let (first, end, busy) = match self.is_across {
            0 => (butterfly, self.butterflies, outers),
            _ => (outer, outers, outers.min(self.step.value)),
        };
        let points = if outer >= busy || column >= columns {
            0
        } else if FULL {
            POINTS as u32
        } else {
            self.each.min(self.step.split(end - first - 1).0 + 1) * self.radix
        };
        Place { outer, group, phase, column, points }
    }
}

impl Access {
    /// What a thread's coordinates add to each of its points.
    #[inline(always)]
    pub fn start(&self, place: Place) -> u32 {
        let Place { outer, group, phase, column, .. } = place;
        outer * self.outer + group * self.group + phase * self.phase + column * self.column
    }
}
