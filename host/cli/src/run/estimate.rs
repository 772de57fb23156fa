//! An estimate of time, as a table.

use ruddle::emulation::Estimate;

use crate::table::{Values, rounded};

pub fn table(estimate: &Estimate) -> Values {
    let mut all = vec![
        ("microseconds".to_owned(), rounded(estimate.time.as_secs_f64() * 1e6)),
        ("bound by".into(), estimate.bound.to_string().into()),
        ("blocks that ran".into(), estimate.blocks.into()),
    ];
    let busy =
        estimate.busy.iter().map(|(it, share)| (format!("share of time that {it} is busy"), share));
    let stalls = estimate
        .stalls
        .iter()
        .map(|(it, share)| (format!("share of waves' time waiting for {it}"), share));
    all.extend(busy.chain(stalls).map(|(name, &share)| (name, rounded(share))));
    all.push(("accuracy".into(), estimate.accuracy().into()));
    Values { heading: "estimate", all }
}
