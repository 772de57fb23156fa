//! The profile as one HTML page, with each kernel's source beside its disassembly. `maud` escapes all text.

use std::collections::{BTreeMap, BTreeSet};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use ruddle::emulation::Counters;
use ruddle_profile::Sources;

use super::listing::Listing;

/// The lines that are shown before and after each that has code.
const CONTEXT: u32 = 3;
/// The columns that both tables have, with what each means.
const SHARED_COLUMNS: [(&str, &str); 6] = [
    ("Lanes", "The share of lanes that were active in vector and memory instructions"),
    ("Global", "Bytes of global memory that lanes read and wrote"),
    ("Lines", "The cache lines that an access to global memory touched, in the mean"),
    ("Shared", "Bytes of shared memory (LDS) that lanes read and wrote"),
    (
        "Conflicts",
        "The further passes that accesses to shared memory needed, because lanes met in a bank",
    ),
    ("Scratch", "Accesses to scratch memory"),
];

pub fn render(listings: &[Listing], sources: &mut Sources) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Ruddle profile" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Ruddle profile" }
                p { "These are counts from an emulator. Only the columns that are marked as estimates say anything of time. An instruction counts once for each wave. Click a line to see its instructions, or an instruction to see its line." }
                table.kernels {
                    thead { tr { th.text { "Kernel" } th.text { "Processor" } th { "Launches" } th { "Instructions" } (headings()) } }
                    @for (index, Listing { kernel, processor, .. }) in listings.iter().enumerate() {
                        @let total = kernel.total();
                        tr {
                            td.text { a href={ "#kernel-" (index) } { (kernel.name) } @if kernel.is_sample { " (a sample)" } }
                            td.text { (processor) }
                            (count(kernel.launches)) (count(total.instructions.total())) (figures(&total))
                        }
                    }
                }
                @for (index, listing) in listings.iter().enumerate() {
                    section #{ "kernel-" (index) } { (section(listing, sources)) }
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    }
}

fn section(listing: &Listing, sources: &mut Sources) -> Markup {
    let Listing { kernel, annotations, texts, .. } = listing;
    let (lines, total, none) = (kernel.lines(annotations), kernel.total(), Counters::default());
    let by_place = BTreeMap::from_iter(lines.iter().map(|it| (it.place, &it.counters)));
    // A row's number ties a line to its instructions. The file with the busiest line comes first.
    let places = BTreeSet::from_iter(texts.keys().map(|&address| annotations.source(address)));
    let numbers = BTreeMap::from_iter(places.iter().copied().zip(0..));
    let (mut files, mut seen) = (
        Vec::from_iter(
            lines.iter().map(|it| it.place).chain(places.iter().copied()).flatten().map(|it| it.0),
        ),
        BTreeSet::new(),
    );
    files.retain(|&file| seen.insert(file));
    let most_in_line = lines.iter().map(|it| it.counters.instructions.total()).max().unwrap_or(0);
    let (accuracy, all) = (listing.accuracy(), total.estimated_cycles);
    let columns = if all > 0 { 11 } else { 9 };
    let most_of_one =
        kernel.instructions.values().map(|it| it.instructions.total()).max().unwrap_or(0);
    let line = |place, number: Option<u32>, text: &str| {
        let counters = by_place.get(&place).copied().unwrap_or(&none);
        html! {
            tr .idle[counters.instructions.total() == 0] data-line=[numbers.get(&place)] {
                (estimated(counters, all)) (busy(counters, most_in_line, &total)) (figures(counters))
                td.place { @if let Some(number) = number { (number) } } td.code { (text) }
            }
        }
    };
    html! {
        h2 { (kernel.name) }
        @if let Some(caveat) = kernel.caveat() { p { strong { (caveat) } } }
        p { (classes(&total)) }
        @if let Some(accuracy) = accuracy { p { (accuracy) } }
        .panes {
            .pane { table {
                thead { tr { (estimated_headings(all)) th { "Instructions" } (headings()) th { "Line" } th.text { "Source" } } }
                @for file in files {
                    @let text = sources.file(file);
                    @let own = places.range(Some((file, 0))..=Some((file, u32::MAX))).flatten().map(|it| it.1);
                    @let around = |own: u32| (own.saturating_sub(CONTEXT).max(1)..=own.saturating_add(CONTEXT)).filter(move |&it| it == own || it as usize <= text.len());
                    @let shown = BTreeSet::from_iter(own.flat_map(around));
                    tr.file { th colspan=(columns) { (file) @if text.is_empty() { " (not found)" } } }
                    @for &number in &shown {
                        (line(Some((file, number)), Some(number), text.get(number as usize - 1).map_or("", |it| it)))
                        @if shown.last() != Some(&number) && !shown.contains(&(number + 1)) { tr.gap { td colspan=(columns) {} } }
                    }
                }
                @if by_place.contains_key(&None) {
                    tr.file { th colspan=(columns) { "No line" } }
                    (line(None, None, "What the line table leaves out, or all of the code if there is no table"))
                }
            } }
            .pane { table {
                thead { tr { (estimated_headings(all)) th { "Runs" } (headings()) th { "Line" } th.text { "Instruction" } } }
                @for (address, text) in texts {
                    @let (place, counters) = (annotations.source(*address), kernel.instructions.get(address).unwrap_or(&none));
                    tr .idle[counters.instructions.total() == 0] data-line=(numbers[&place]) {
                        (estimated(counters, all)) (busy(counters, most_of_one, &total)) (figures(counters))
                        td.place title=[place.map(|it| it.0)] { @if let Some((_, line)) = place { (line) } }
                        td.code title=(format!("{address:#x}")) { (text) }
                    }
                }
            } }
        }
    }
}

fn headings() -> Markup {
    html! { @for (name, meaning) in SHARED_COLUMNS { th title=(meaning) { (name) } } }
}

/// There are none unless the kernel has some estimated cycles in `all`.
fn estimated_headings(all: u64) -> Markup {
    html! {
        @if all > 0 {
            th title="The share of the waves' estimated cycles that they spend here" { "Est. cycles" }
            th title="The share of the waves' estimated cycles in which they stand still here" { "Stalled" }
        }
    }
}

/// The cells under [`estimated_headings`].
fn estimated(counters: &Counters, all: u64) -> Markup {
    html! {
        @if all > 0 {
            @for own in [counters.estimated_cycles, counters.estimated_stall_cycles] {
                @let share = format!("{:.1}%", 100.0 * own as f64 / all as f64);
                @if own == 0 { td {} } @else { td.busy style={ "--bar:" (share) } title={ (grouped(own)) " cycles" } { (share) } }
            }
        }
    }
}

/// A cell of the instructions that ran, with a bar that is full for the `most`.
fn busy(counters: &Counters, most: u64, total: &Counters) -> Markup {
    let own = counters.instructions.total();
    let share = |of: u64| format!("{:.1}%", 100.0 * own as f64 / of.max(1) as f64);
    html! {
        @if own == 0 { td {} } @else {
            td.busy style={ "--bar:" (share(most)) } title={ (share(total.instructions.total())) " of the kernel's: " (classes(counters)) } { (grouped(own)) }
        }
    }
}

/// The cells under [`headings`].
fn figures(counters: &Counters) -> Markup {
    html! {
        td { @if counters.lanes != 0 { (format!("{:.0}%", 100.0 * counters.active_share())) } }
        (count(counters.global.bytes()))
        td { @if counters.global.accesses != 0 { (format!("{:.1}", counters.lines_per_access())) } }
        (count(counters.shared.bytes())) (count(counters.bank_conflicts)) (count(counters.scratch.accesses))
    }
}

fn count(count: u64) -> Markup {
    html! { td { @if count != 0 { (grouped(count)) } } }
}

/// Such as `12 scalar, 3 vector memory`.
fn classes(counters: &Counters) -> String {
    let classes = counters
        .named()
        .into_iter()
        .filter_map(|(name, count)| Some((name.strip_suffix("_instructions")?, count)));
    let classes = classes
        .filter(|it| it.1 != 0)
        .map(|(name, count)| format!("{} {}", grouped(count), name.replace('_', " ")));
    Vec::from_iter(classes).join(", ") + " instructions"
}

fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}
