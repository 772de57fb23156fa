//! The instructions between a probe's two marks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use ruddle_build::Disassembler;
use ruddle_object::CodeObject;

use super::catalogue::Entry;

const BEGIN: &str = "s_nop 0x5a00";
const END: &str = "s_nop 0x5b00";
/// These only pace the pipeline.
const PACING: [&str; 6] =
    ["s_nop", "s_delay_alu", "s_wait_alu", "s_waitcnt_depctr", "s_clause", "s_set_inst_prefetch"];

/// The most instructions that are shown in full, and the most mnemonics in a summary.
const SHOWN: usize = 10;
/// Parts of the mnemonics that say more than ordinary arithmetic does.
const TELLING: [&str; 17] = [
    "dpp", "lane", "barrier", "swappc", "mfma", "wmma", "dot", "div_", "_exp_f", "_log_", "_sin_",
    "_cos_", "_rcp_", "_rsq_", "_sqrt_", "getreg", "_pk_",
];

/// Each instruction's text and length, by its offset.
type Code = BTreeMap<usize, (String, usize)>;

/// `None` if the probe has no marks, because the target lacks its intrinsic.
pub fn between_marks(
    object: &CodeObject,
    entry: &Entry,
    reader: &Disassembler,
) -> Result<Option<Vec<String>>> {
    let (_, bytes) = object.code(&entry.kernel)?;
    let listing = reader.listing((0, bytes));
    ensure!(!listing.iter().any(|it| it.1.starts_with(".long")), "an unknown instruction");
    let ends = listing.iter().skip(1).map(|it| it.0 as usize).chain([bytes.len()]);
    let sized = |((at, text), end): (&(u64, String), usize)| {
        (*at as usize, (text.clone(), end - *at as usize))
    };
    let code = listing.iter().zip(ends).map(sized).collect();
    marked(&code, entry.arguments.is_empty())
}

/// What lies on any way from the first mark to the second. The compiler may have put a branch's
/// arm anywhere, and the way to a panic never comes back. `from_start` counts what comes before the first
/// mark too.
fn marked(code: &Code, from_start: bool) -> Result<Option<Vec<String>>> {
    let places = |mark| code.iter().filter(move |(_, it)| it.0 == mark).map(|(&at, _)| at);
    if places(BEGIN).count() == 0 {
        return Ok(None);
    }
    let mut steps = Vec::new();
    for (&at, (text, len)) in code.iter().filter(|(_, it)| it.0 != END) {
        let (name, operand) = text.split_once(' ').unwrap_or((text, ""));
        if name == "s_branch" || name.starts_with("s_cbranch") {
            let words = operand.parse::<u16>()? as i16;
            steps.push((at, (at + len).wrapping_add_signed(4 * words as isize)));
        }
        if !matches!(name, "s_branch" | "s_endpgm" | "s_trap") {
            steps.push((at, at + len));
        }
    }
    let after =
        reach(places(BEGIN).chain(from_start.then_some(0)), steps.iter().copied().collect());
    let before = reach(places(END), steps.iter().map(|&(from, to)| (to, from)).collect());
    ensure!(!after.is_disjoint(&before), "no way leads from the first mark to the second");
    let texts = after.intersection(&before).map(|at| code[at].0.clone());
    Ok(Some(texts.filter(|text| !PACING.iter().any(|name| text.starts_with(name))).collect()))
}

fn reach(starts: impl Iterator<Item = usize>, steps: BTreeSet<(usize, usize)>) -> BTreeSet<usize> {
    let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(at) = next.pop() {
        if reached.insert(at) {
            next.extend(steps.range((at, 0)..=(at, usize::MAX)).map(|&(_, to)| to));
        }
    }
    reached
}

/// A cell of a table: a short listing in full, or the count and the most telling mnemonics.
pub fn describe(listing: &[String]) -> String {
    let plain = |text: &str| text.replace("_e32", "").replace("_e64", "").replace('|', "\\|");
    if listing.is_empty() {
        return "No instruction".into();
    } else if listing.len() <= SHOWN {
        let lines: Vec<_> = listing.iter().map(|line| format!("`{}`", plain(line))).collect();
        return lines.join("<br>");
    }
    let mut counts = BTreeMap::<_, usize>::new();
    for line in listing {
        *counts.entry(plain(line.split(' ').next().unwrap_or(line))).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(name, count)| {
        let is_arithmetic = name.starts_with("v_") || name.starts_with("s_");
        let is_dull = is_arithmetic && !TELLING.iter().any(|part| name.contains(part));
        (is_dull, is_dull && name.starts_with("s_"), std::cmp::Reverse(*count))
    });
    let rest: usize = counts.iter().skip(SHOWN).map(|(_, count)| count).sum();
    let shown = counts.iter().take(SHOWN).map(|(name, count)| format!("{count} `{name}`"));
    let parts: Vec<_> = shown.chain((rest > 0).then(|| format!("and {rest} more"))).collect();
    format!("{} in all: {}", listing.len(), parts.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arm_beyond_the_end_counts_and_a_way_out_does_not() {
        let program = [
            "v_load",
            BEGIN,
            "s_cbranch_execnz 5",
            "s_cbranch_vccnz 6",
            "s_nop 0",
            END,
            "v_store",
            "s_endpgm",
            "v_arm",
            "s_branch 65530",
            "v_panic",
            "s_endpgm",
        ];
        let code = (0..).step_by(4).zip(program.map(|text| (text.to_owned(), 4))).collect();
        let wanted = ["s_cbranch_execnz 5", "s_cbranch_vccnz 6", "v_arm", "s_branch 65530"];
        assert_eq!(marked(&code, false).unwrap().unwrap(), wanted);
    }
}
