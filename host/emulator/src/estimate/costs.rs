//! What each instruction costs, as far as that is known before it runs.

use ruddle_contract::processor::Pipelines;

use crate::card::Emulated;
use crate::exec::dispatch::Launch;
use crate::lower::info::{Class, Effect, InstructionInfo, Kind};

/// What `s_sleep` counts in.
const SLEEP_CYCLES: u32 = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// It only keeps its own wave.
    Idle,
    Scalar,
    Branch,
    Vector {
        writes_scalar: bool,
        is_dependent: bool,
    },
    Matrix,
    Lds,
    ScalarLoad,
    Load,
    Store,
    Atomic,
    /// It empties the vector cache.
    Invalidate,
    /// It takes as long as a store that goes beyond the die.
    WriteBack,
    Wait([u8; 4]),
    Barrier,
    End,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub work: Work,
    /// How long it holds its ALU, or else its wave.
    pub cycles: f32,
    /// The counters that it raises.
    pub counters: [bool; 4],
    /// Whether it is an access, whose place in the order of all waves' matters.
    pub is_access: bool,
    /// Whether the L1 cache may serve it, and whether a die's L2 cache may.
    pub cached: [bool; 2],
}

/// One for each of a program's instructions.
pub struct Costs(pub Vec<Cost>);

impl Costs {
    pub fn new(launch: &Launch, pipelines: &Pipelines) -> Self {
        let (infos, board, mut previous) = (&launch.program.infos, launch.module.board, None);
        let cost = |info| {
            let (work, cycles) = work(launch, pipelines, info, previous);
            if info.class == Class::Vector {
                previous = Some(info);
            }
            let is_access =
                matches!(info.class, Class::VectorMemory | Class::ScalarMemory | Class::Lds);
            let [near, far] = info.bits.caches(board.processor, false);
            // A lone die's L2 cache is where all waves agree.
            let cached = [near, far || board.card().dies == 1];
            Cost { work, cached, cycles: cycles as f32, counters: info.counters, is_access }
        };
        Self(infos.iter().map(cost).collect())
    }
}

/// `previous` is the vector instruction before it.
fn work(
    launch: &Launch,
    pipelines: &Pipelines,
    info: &InstructionInfo,
    previous: Option<&InstructionInfo>,
) -> (Work, u32) {
    let (processor, name, issue) = (launch.module.processor, info.name, pipelines.issue);
    let immediate = launch.module.word(info.word) & 0x7f;
    // RDNA runs a wave of 64 in two passes.
    let passes = (launch.lanes() as u32 / processor.wave_size()).max(1);
    let [is_cached, _] = info.bits.caches(processor, false);
    match (info.kind, info.class) {
        (Kind::Wait(limits), _) => (Work::Wait(limits), issue),
        (Kind::Barrier, _) => (Work::Barrier, issue),
        (Kind::End, _) => (Work::End, issue),
        (Kind::Sleep, _) => (Work::Idle, issue + SLEEP_CYCLES * immediate),
        (Kind::Cache, _) if name.starts_with("s_") => (Work::Idle, issue),
        (Kind::Cache, _) if !name.contains("inv") => (Work::WriteBack, issue),
        // Where the instruction has a scope, that of a workgroup leaves the cache alone.
        (Kind::Cache, _) if is_cached && matches!(name, "buffer_inv" | "global_inv") => {
            (Work::Idle, issue)
        }
        (Kind::Cache, _) => (Work::Invalidate, issue),
        (_, Class::Control) if name == "s_nop" => (Work::Idle, issue * (1 + immediate % 16)),
        (_, Class::Control) if name == "s_delay_alu" => (Work::Idle, 0),
        (_, Class::Control) => (Work::Idle, issue),
        (_, Class::Scalar) => (Work::Scalar, issue),
        (_, Class::Branch) => (Work::Branch, issue),
        (_, Class::ScalarMemory) => (Work::ScalarLoad, issue),
        (_, Class::Lds) => (Work::Lds, issue),
        (_, Class::VectorMemory) if info.effect == Some(Effect::Update) => (Work::Atomic, issue),
        (_, Class::VectorMemory) if info.effect == Some(Effect::Store) => (Work::Store, issue),
        (_, Class::VectorMemory) => (Work::Load, issue),
        (_, Class::Matrix) => (Work::Matrix, matrix(pipelines, name)),
        (_, Class::Vector) => {
            let writes_scalar = info.scalars_written != 0 || name.starts_with("v_cmp");
            // Which registers it writes is not recorded, so sharing any counts.
            let meet = |a: &std::ops::Range<u16>| {
                info.used.iter().any(|b| a.start < b.end && b.start < a.end)
            };
            let is_dependent = previous.is_some_and(|it| it.used.iter().any(meet));
            (Work::Vector { writes_scalar, is_dependent }, passes * vector(pipelines, name))
        }
    }
}

fn vector(pipelines: &Pipelines, name: &str) -> u32 {
    let begins = |starts: &[&str]| starts.iter().any(|it| name.starts_with(it));
    let plain = match name.contains("f64") {
        true => pipelines.double,
        false => pipelines.issue,
    };
    if begins(&["v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_", "v_sin_", "v_cos_"]) {
        plain.max(pipelines.transcendental)
    } else if begins(&["v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32"]) {
        pipelines.multiply
    } else if name.starts_with("v_mad_") && name.contains("64_") {
        2 * pipelines.multiply
    } else {
        plain
    }
}

/// The cycles of such as `v_mfma_f32_32x32x8_f16`.
fn matrix(pipelines: &Pipelines, name: &str) -> u32 {
    let (before, after) = name.split_once('x').unwrap_or_default();
    let side: u32 = before.rsplit('_').next().and_then(|it| it.parse().ok()).unwrap_or(16);
    let [bytes, halves, wide, double] = pipelines.matrix;
    let of_sixteen = match after.rsplit('_').next().unwrap_or_default() {
        _ if name.contains("f64") => return if side == 4 { 16 } else { double },
        _ if after.contains("b_") => wide,
        // The formats of 6 and 4 bits take half of this, which is not told apart.
        "f32" | "f8f6f4" => wide,
        "f16" | "bf16" | "xf32" => halves,
        _ => bytes,
    };
    of_sixteen * side / 16
}

#[cfg(test)]
mod tests {
    use ruddle_object::Processor;

    use super::*;

    /// The cycles are four for each pass in LLVM's `SISchedule.td`.
    #[test]
    fn a_product_takes_the_passes_of_its_shape() {
        let pipelines = &Processor::Gfx942.card().timing.pipelines;
        for (name, passes) in [
            ("v_mfma_f32_16x16x16_f16", 4),
            ("v_mfma_i32_16x16x32_i8", 4),
            ("v_mfma_f32_32x32x8_bf16", 8),
            ("v_mfma_f32_32x32x4_xf32", 8),
            ("v_mfma_f32_16x16x4_f32", 8),
            ("v_mfma_f32_32x32x4_2b_f16", 16),
            ("v_mfma_f32_4x4x4_16b_f16", 2),
            ("v_mfma_f64_4x4x4_4b_f64", 4),
            ("v_mfma_f64_16x16x4_f64", 8),
            ("v_smfmac_f32_32x32x16_f16", 8),
        ] {
            assert_eq!(matrix(pipelines, name), 4 * passes, "{name}");
        }
    }
}
