//! The emulator's counters, as a table.

use ruddle::emulation::Counters;

use crate::table::{Values, rounded};

pub fn table(counters: &Counters) -> Values {
    let Counters { instructions, global, shared, scratch, scalar, .. } = counters;
    let mut all = Vec::from(
        [
            ("waves", counters.waves),
            ("instructions", instructions.total()),
            ("scalar instructions", instructions.scalar),
            ("vector instructions", instructions.vector),
            ("matrix instructions", instructions.matrix),
            ("products beside loads", counters.products_beside_loads),
            ("branches", instructions.branch),
            ("bank conflicts", counters.bank_conflicts),
        ]
        .map(|(name, count)| (name.to_owned(), count.into())),
    );
    all.push(("share of lanes active".into(), rounded(counters.active_share())));
    all.push(("cache lines for each access".into(), rounded(counters.lines_per_access())));
    for (space, traffic) in
        [("global", global), ("shared", shared), ("scratch", scratch), ("scalar", scalar)]
    {
        all.push((format!("{space} accesses"), traffic.accesses.into()));
        all.push((format!("{space} bytes read"), traffic.bytes_read.into()));
        all.push((format!("{space} bytes written"), traffic.bytes_written.into()));
    }
    Values { heading: "counter", all }
}
