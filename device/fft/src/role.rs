//! The usual kinds of stage, which have code of their own for each radix.
//!
//! The general code asks in each butterfly where its points are and what multiplies them. That takes about as many
//! instructions as ten points' arithmetic. The code of a *role* is the same source, with the answers as constants.

use crate::program::{Stage, flag, form};

/// What the stages of a role may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Role {
    /// The [`form`]s that they read.
    pub from: u32,
    /// Those that they write.
    pub to: u32,
    /// The [`flag`]s that they have, but for those that all code reads.
    pub flags: u32,
}

impl Role {
    const fn new(from: u32, to: u32, flags: u32) -> Self {
        Self { from, to, flags }
    }

    /// The place among the [`ROLES`] of the code for a stage of butterflies.
    pub fn of(stage: &Stage) -> usize {
        let own =
            Self::new(stage.from.form, stage.to.form, stage.flags & !(flag::DEEP | flag::WAITS));
        ROLES.iter().position(|&it| it == own && it.has(stage.radix as usize)).unwrap_or(ANY)
    }

    /// Whether only an odd real inverse has such a stage.
    pub(crate) const fn is_odd_inverse(self) -> bool {
        self.from == form::ODD_HALF || self.from == form::ODD_SHARED
    }

    /// Whether it has code for a radix. A twist seldom meets any but these, and only an odd one has the odd forms.
    pub(crate) const fn has(self, radix: usize) -> bool {
        (matches!(radix, 4 | 5 | 8..=10 | 16..) || self.flags != flag::TWISTS)
            && (radix % 2 == 1 || (self.from | self.to) & (form::ODD_REAL | form::ODD_HALF) == 0)
    }
}

/// The place of the general code among the [`ROLES`].
pub const ANY: usize = 0;

/// The general code; the first, a middle and the last stage of a complex pass; the last stage before the halves of a
/// real one; the first and the last stage of an odd real one; the three stages of a pass that twists; and the first and
/// the last stage of an odd real inverse.
pub const ROLES: [Role; 12] = [
    Role::new(!0, !0, !0),
    Role::new(form::COMPLEX, form::SHARED, flag::POWERS),
    Role::new(form::SHARED, form::SHARED, flag::POWERS),
    Role::new(form::SHARED, form::COMPLEX, 0),
    Role::new(form::SHARED, form::SHARED, flag::REORDERS),
    Role::new(form::ODD_REAL, form::ODD_SHARED, flag::POWERS),
    Role::new(form::SHARED, form::ODD_HALF, flag::WRITES_SOME),
    Role::new(form::COMPLEX, form::SHARED, flag::TWISTS),
    Role::new(form::SHARED, form::SHARED, flag::TWISTS),
    Role::new(form::SHARED, form::COMPLEX, flag::TWISTS),
    Role::new(form::ODD_HALF, form::SHARED, flag::POWERS | flag::READS_SOME),
    Role::new(form::ODD_SHARED, form::ODD_REAL, 0),
];

/// In place of one of those, the role of a stage whose radix is a prime with no butterfly of its own.
pub const SUM: usize = ROLES.len();
/// That of a stage of radix 1 that only moves points between global and shared memory. Its strides are from one round to
/// the next, and its [`second`](crate::program::Stage::second) is the points that each lane adds.
pub const MOVE: usize = SUM + 1;
