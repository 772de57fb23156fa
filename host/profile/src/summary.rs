//! The top of a profile, for a terminal.

use std::io::{self, Write};

use ruddle_emu::{Counters, accuracy};

use crate::{Line, Profile, Sources, printable};

const MOST_KERNELS: usize = 5;
const MOST_LINES: usize = 10;
const HEAD: &str =
    " share  instructions  lanes  global bytes  lines/access  conflicts  scratch  line";
/// The shares of a kernel's estimated cycles that a line takes, and in which waves stand still at it.
const ESTIMATED_HEAD: &str = "est. cycles  stalled  ";

impl Profile {
    /// Writes the lines of the greatest [weight](crate::weight), in the kernels of the greatest.
    pub fn summarise(&self, out: &mut impl Write, sources: &mut Sources) -> io::Result<()> {
        let kernels = self.kernels();
        for kernel in kernels.iter().take(MOST_KERNELS) {
            let ((processor, annotations), total) = (kernel.describe(), kernel.total());
            let (all, cycles) = (total.instructions.total(), total.estimated_cycles);
            let head = if cycles > 0 { ESTIMATED_HEAD } else { "" };
            sources.include(&annotations);
            let (name, launches) = (printable(&kernel.name), kernel.launches);
            let plural = if launches == 1 { "" } else { "es" };
            writeln!(
                out,
                "Kernel `{name:.200}` for {processor} ran {all} instructions in {launches} launch{plural}."
            )?;
            kernel.caveat().into_iter().try_for_each(|it| writeln!(out, "{it}"))?;
            writeln!(out, "{head}{HEAD}")?;
            for Line { place, counters } in kernel.lines(&annotations).iter().take(MOST_LINES) {
                let line = place.map_or("(no line)".into(), |place @ (file, line)| {
                    format!("{file}:{line}  {:.80}", sources.line(place).unwrap_or_default())
                });
                if cycles > 0 {
                    let [own, stalled] =
                        [counters.estimated_cycles, counters.estimated_stall_cycles]
                            .map(|it| 100.0 * it as f64 / cycles as f64);
                    write!(out, "{own:10.1}%  {stalled:6.1}%  ")?;
                }
                writeln!(out, "{}  {}", figures(counters, all), printable(&line).trim_end())?;
            }
            if cycles > 0 {
                writeln!(out, "{}", printable(&accuracy(&processor)))?;
            }
            writeln!(out)?;
        }
        match kernels.len().saturating_sub(MOST_KERNELS) {
            0 => Ok(()),
            more => writeln!(out, "{more} more kernels did less."),
        }
    }
}

fn figures(counters: &Counters, all: u64) -> String {
    let Counters { instructions, global, scratch, bank_conflicts, .. } = counters;
    let unless_none = |count: u64, text: String| if count == 0 { "-".into() } else { text };
    let count = |count: u64| unless_none(count, count.to_string());
    format!(
        "{:5.1}%  {:12}  {:>5}  {:>12}  {:>12}  {:>9}  {:>7}",
        100.0 * instructions.total() as f64 / all.max(1) as f64,
        instructions.total(),
        unless_none(counters.lanes, format!("{:.0}%", 100.0 * counters.active_share())),
        count(global.bytes()),
        unless_none(global.accesses, format!("{:.1}", counters.lines_per_access())),
        count(*bank_conflicts),
        count(scratch.accesses),
    )
}
