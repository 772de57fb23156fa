//! Branches, waits and cache control.

use std::sync::atomic::{Ordering, fence};

use super::{Lowered, Lowering, OPCODE};
use crate::Cause;
use crate::lanes::Type;
use crate::program::Action;
use crate::registers::{EXEC, SCC, Scalar, VCC};

/// The message with which a gfx11 wave hands back its registers just before it ends.
const MSG_DEALLOC_VGPRS: i16 = 3;

impl Lowering {
    pub(super) fn immediate(&mut self, name: &str, register: u16, immediate: i16) -> Lowered {
        let word = self.next_word as i64 + i64::from(immediate);
        let mask = |register: u8| self.scalar_source(register.into(), self.mask_type());
        let action = match name {
            "s_branch" => Action::Branch { test: Scalar::Constant(0), zero: true, word },
            "s_cbranch_scc0" | "s_cbranch_scc1" => {
                Action::Branch { test: Scalar::Word(SCC), zero: name.ends_with('0'), word }
            }
            "s_cbranch_vccz" | "s_cbranch_vccnz" => {
                Action::Branch { test: mask(VCC)?, zero: !name.ends_with("nz"), word }
            }
            "s_cbranch_execz" | "s_cbranch_execnz" => {
                Action::Branch { test: mask(EXEC)?, zero: !name.ends_with("nz"), word }
            }
            "s_barrier" => Action::Barrier,
            "s_sleep" => Action::Sleep,
            "s_endpgm" => Action::End,
            "s_trap" => Action::Fail(Cause::Trap),
            // Every access is complete when its instruction is, so only a host that reorders them has
            // anything to wait for.
            "s_waitcnt" | "s_waitcnt_vscnt" | "s_waitcnt_vmcnt" | "s_waitcnt_lgkmcnt"
                if !cfg!(target_arch = "x86_64") =>
            {
                Action::Compute(Box::new(|_| fence(Ordering::AcqRel)))
            }
            _ if name.starts_with("s_waitcnt") => return Ok(()),
            // These affect timing alone.
            "s_nop" | "s_clause" | "s_delay_alu" | "s_setprio" | "s_set_inst_prefetch_distance" => {
                return Ok(());
            }
            "s_sendmsg" if immediate == MSG_DEALLOC_VGPRS => return Ok(()),
            "s_set_gpr_idx_on" => {
                let (index, m0) = (self.scalar_source(register, Type::B32)?, self.m0());
                self.relative = immediate as u16 & 15;
                Action::Compute(Box::new(move |registers| {
                    registers.set(m0, 1, index.read(registers) & 0xff)
                }))
            }
            "s_set_gpr_idx_off" => {
                self.relative = 0;
                return Ok(());
            }
            _ => return self.scalar_immediate(name, register, immediate),
        };
        self.push(action);
        Ok(())
    }

    /// There are no caches, but these mark the fences that order a store before a later load.
    pub(super) fn cache_control(&mut self, name: &str) -> Lowered {
        match name {
            "buffer_wbl2" | "buffer_inv" | "buffer_gl0_inv" | "buffer_gl1_inv" | "s_dcache_inv"
            | "s_gl1_inv" => {
                self.compute(|_| fence(Ordering::SeqCst));
                Ok(())
            }
            _ => Err(OPCODE),
        }
    }
}
