//! The counts of many launches, for each kernel.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use ruddle_emu::{Counters, Counts};
use ruddle_object::{Annotations, CodeObject};

/// What some launches did. It is by the kernels' names, which several code objects may share.
#[derive(Default)]
pub struct Profile(BTreeMap<String, Vec<Kernel>>);

/// What all the launches of one kernel did.
pub struct Kernel {
    /// Its symbol.
    pub name: String,
    /// Its code object.
    pub code: Arc<[u8]>,
    /// How often it was launched.
    pub launches: u64,
    /// Whether each of those ran only a sample of its blocks. They are never added to whole ones.
    pub is_sample: bool,
    /// What each instruction that ran did, by its address in the code object.
    pub instructions: BTreeMap<u64, Counters>,
}

/// What the instructions of one line of source did.
pub struct Line<'a> {
    /// The file and the line, unless the code object gives none.
    pub place: Option<(&'a str, u32)>,
    /// Their sum.
    pub counters: Counters,
}

/// How much something matters: by its estimated cycles if it has any, and then by its instructions.
pub fn weight(counters: &Counters) -> (u64, u64) {
    (counters.estimated_cycles, counters.instructions.total())
}

impl Profile {
    /// Adds `launches` of a kernel, which together did this.
    pub fn add(
        &mut self,
        name: &str,
        code: &Arc<[u8]>,
        launches: u64,
        is_sample: bool,
        counts: Counts,
    ) {
        let namesakes = self.0.entry(name.into()).or_default();
        let has_code = |it: &Kernel| Arc::ptr_eq(&it.code, code) || it.code == *code;
        let found = namesakes.iter().position(|it| it.is_sample == is_sample && has_code(it));
        let index = found.unwrap_or_else(|| {
            let (name, code) = (name.into(), code.clone());
            namesakes.push(Kernel {
                name,
                code,
                launches: 0,
                is_sample,
                instructions: BTreeMap::new(),
            });
            namesakes.len() - 1
        });
        let kernel = &mut namesakes[index];
        kernel.launches = kernel.launches.saturating_add(launches);
        for (address, counters) in &counts {
            kernel.instructions.entry(*address).or_default().add(counters);
        }
    }

    /// Its kernels, from the one of the greatest [`weight`].
    pub fn kernels(&self) -> Vec<&Kernel> {
        let mut all = Vec::from_iter(self.0.values().flatten());
        all.sort_by_cached_key(|it| Reverse(weight(&it.total())));
        all
    }
}

impl Kernel {
    /// What a reader must know before its counts, if anything.
    pub fn caveat(&self) -> Option<&'static str> {
        self.is_sample
            .then_some("Only a sample of the blocks ran, and these counts are of those alone.")
    }

    /// The sum over its instructions.
    pub fn total(&self) -> Counters {
        let mut total = Counters::default();
        self.instructions.values().for_each(|it| total.add(it));
        total
    }

    /// Its code object's processor and line table. One that cannot be read counts as empty, because the code has run all the same.
    pub fn describe(&self) -> (String, Annotations) {
        let described =
            |it: CodeObject| (it.target().processor().into(), it.annotations().unwrap_or_default());
        CodeObject::parse(&self.code).map(described).unwrap_or_default()
    }

    /// Its lines, from the one of the greatest [`weight`].
    pub fn lines<'a>(&self, annotations: &'a Annotations) -> Vec<Line<'a>> {
        let mut by_place = BTreeMap::<_, Counters>::new();
        for (&address, counters) in &self.instructions {
            by_place.entry(annotations.source(address)).or_default().add(counters);
        }
        let mut lines =
            Vec::from_iter(by_place.into_iter().map(|(place, counters)| Line { place, counters }));
        lines.sort_by_key(|it| Reverse(weight(&it.counters)));
        lines
    }
}
