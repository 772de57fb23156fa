//! Whether `std` or `alloc` gives something in a crate another value.
//!
//! Ordinary crates have two forms of many a function and type, one of which uses `std`. So a difference counts only
//! where `std` cannot be the reason for it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Delimiter, TokenTree};

use super::configured::{configure, extent};
use super::tokens::{is, is_block, trees};

const KINDS: [&str; 8] =
    ["fn", "const", "static", "type", "struct", "enum", "union", "macro_rules"];
/// What the name of a constant, a static or the constants of an `impl` begins with.
const CONSTANT: &str = "const ";

/// A definition's tokens, with each delimiter as one.
type Words = Vec<String>;

/// What some files define under some features.
#[derive(Default)]
struct Side {
    /// Modules are not told apart, because either side may take a name from another.
    definitions: BTreeMap<String, BTreeSet<Words>>,
    /// The files of the modules that they declare.
    modules: BTreeSet<PathBuf>,
}

/// Names a definition that `feature` changes when it joins `others`. `files` are the crate's, with it.
pub fn changed_by(feature: &str, others: &BTreeSet<String>, files: &[PathBuf]) -> Option<String> {
    // A build asks again for each vendor and each round of its plan, and its process ends with it.
    type Question = (String, BTreeSet<String>, Vec<PathBuf>);
    static ANSWERS: Mutex<BTreeMap<Question, Option<String>>> = Mutex::new(BTreeMap::new());
    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    let answer = answers.entry((feature.into(), others.clone(), files.into()));
    answer.or_insert_with(|| compare(feature, others, files)).clone()
}

fn compare(feature: &str, others: &BTreeSet<String>, files: &[PathBuf]) -> Option<String> {
    let (literal, mut all) = (format!("\"{feature}\""), others.clone());
    all.insert(feature.into());
    let names_it = |file: &&PathBuf| fs::read_to_string(file).is_ok_and(|it| it.contains(&literal));
    let files = Vec::from_iter(files.iter().filter(names_it));
    let sides = [&all, others].map(|features| {
        let mut side = Side::default();
        files.iter().for_each(|file| side.read(file, features));
        side
    });
    let [with, without] = [(0, &all), (1, others)].map(|(at, features)| {
        let (own, other, mut side) = (&sides[at].modules, &sides[1 - at].modules, Side::default());
        let mut seen = BTreeSet::from_iter(other.difference(own).cloned());
        let mut next = Vec::from_iter(files.iter().copied().chain(own.difference(other)).cloned());
        while let Some(file) = next.pop() {
            if seen.insert(file.clone()) {
                side.read(&file, features);
                // All that is below a module of one side is that side's.
                next.extend(
                    std::mem::take(&mut side.modules)
                        .into_iter()
                        .filter(|it| !own.contains(it) && !other.contains(it)),
                );
            }
        }
        side.definitions
    });
    let is_changed = |(name, host): &(String, BTreeSet<Words>)| {
        let Some(gpu) = without.get(name) else { return false };
        host.difference(gpu).any(|it| gpu.difference(host).any(|other| differs(name, it, other)))
    };
    with.into_iter().find(is_changed).map(|(name, _)| name)
}

/// Whether two forms of a definition differ in a way that needs no `std`.
fn differs(name: &str, host: &[String], gpu: &[String]) -> bool {
    let is_value = |it: &String| {
        it.starts_with(|it: char| it.is_ascii_digit()) || ["true", "false"].contains(&it.as_str())
    };
    let is_type = |it: &String| {
        it.strip_prefix(['f', 'i', 'u'])
            .is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok())
    };
    if host.len() == gpu.len()
        && host.iter().zip(gpu).all(|(a, b)| a == b || is_value(a) && is_value(b))
    {
        return true;
    }
    let start = host.iter().zip(gpu).take_while(|(a, b)| a == b).count();
    let end = host[start..]
        .iter()
        .rev()
        .zip(gpu[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let [own, other] = [host, gpu].map(|it| &it[start..it.len() - end]);
    if name.starts_with(CONSTANT) {
        // Another type for it is a matter of that type.
        let (is_retyped, is_std) =
            (host[..start].iter().all(|it| it != "="), |it: &String| it == "std" || it == "alloc");
        let names_type = || own.iter().any(|it| is_type_name(it));
        return !(host.iter().any(is_std) || is_retyped && names_type());
    }
    // A call, a macro, a path or a type may lead to `std`, or stand in for it.
    let may_need_std = |words: &[String], count: usize| {
        (start..start + count).any(|at| {
            let next = words.get(at + 1..words.len().min(at + 3)).unwrap_or_default().concat();
            let is_name = words[at].starts_with(|it: char| it.is_alphabetic() || it == '_')
                && !["if", "return"].contains(&&*words[at]);
            is_type_name(&words[at]) || is_name && (next.starts_with(['(', '!']) || next == "::")
        })
    };
    let is_excused =
        may_need_std(host, own.len()) || own.is_empty() && may_need_std(gpu, other.len());
    !name.contains('!')
        && !is_excused
        && own.iter().chain(other).any(|it| is_value(it) || is_type(it))
}

fn is_type_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}

impl Side {
    /// A file that cannot be read is left to rustc.
    fn read(&mut self, file: &Path, features: &BTreeSet<String>) {
        if let Some(tokens) = fs::read_to_string(file).ok().and_then(|it| it.parse().ok()) {
            let folders = [file.with_extension(""), file.with_file_name("")];
            self.add(&configure(tokens, features), "", &folders);
        }
    }

    /// `owner` is the header of the `impl` or the trait that the tokens are in, and its modules are in `folders`.
    fn add(&mut self, mut tokens: &[TokenTree], owner: &str, folders: &[PathBuf; 2]) {
        while !tokens.is_empty() {
            let (item, rest) = tokens.split_at(extent(tokens));
            let (mut owner, mut folders) = (owner.to_owned(), folders.clone());
            tokens = rest;
            let head = Vec::from_iter(
                item.iter().take_while(|it| !is_block(it) && !is(it, ";")).map(outline),
            );
            let after = |word: &str| {
                head.iter()
                    .skip_while(|it| *it != word)
                    .skip(1)
                    .find(|it| !["mut", "!"].contains(&it.as_str()))
            };
            let (path, is_member) = (after("="), after("impl").or(after("trait")).is_some());
            // `'static`, `*const` and `const fn` begin no constant.
            let kind = head.iter().enumerate().find(|&(at, it)| {
                KINDS.contains(&it.as_str())
                    && !head[..at].last().is_some_and(|it| it == "'" || it == "*")
                    && !head[at + 1..].iter().take(2).any(|it| it == "fn")
            });
            if let Some(module) = after("mod") {
                let files = match path {
                    Some(path) => vec![folders[1].join(path.trim_matches('"'))],
                    None => folders
                        .iter()
                        .flat_map(|it| {
                            [it.join(format!("{module}.rs")), it.join(module).join("mod.rs")]
                        })
                        .collect(),
                };
                self.modules.extend(files.into_iter().find(|it| it.is_file()));
                folders = folders.map(|it| it.join(module));
            } else if after("use").is_some() {
                let name = head.last().filter(|it| {
                    it.len() > 1
                        && !it.contains(char::is_lowercase)
                        && it.starts_with(char::is_uppercase)
                });
                name.inspect(|name| self.define(format!("{CONSTANT}{name}"), item));
            } else if let Some((kind, name)) = kind
                .and_then(|(_, kind)| Some((kind, after(kind)?)))
                .filter(|(kind, _)| !is_member || *kind == "fn" || *kind == "type")
            {
                let kind = match kind.as_str() {
                    "const" | "static" => CONSTANT.into(),
                    "macro_rules" => "macro_rules! ".into(),
                    _ => format!("{kind} "),
                };
                if name != "_" {
                    self.define(format!("{kind}{name}{owner}"), item);
                }
            } else if let [.., TokenTree::Group(body)] = item
                && is_member
            {
                owner = format!(" in {}", head.join(" "));
                if after("for").is_some() {
                    // One side may leave a constant as the trait has it.
                    let body = trees(body);
                    let names = body.windows(3).filter(|it| is(&it[0], "const") && is(&it[2], ":"));
                    self.define(
                        format!("{CONSTANT}items{owner}"),
                        &Vec::from_iter(names.map(|it| it[1].clone())),
                    );
                }
            } else if let [name, bang, ..] = &head[..]
                && bang == "!"
            {
                self.define(format!("{name}!{owner}"), item);
            }
            for token in item {
                if let TokenTree::Group(group) = token {
                    self.add(&trees(group), &owner, &folders);
                }
            }
        }
    }

    fn define(&mut self, name: String, tokens: &[TokenTree]) {
        let mut words = Vec::new();
        flatten(tokens, &mut words);
        let start =
            words.iter().position(|it| !["pub", "(", "crate", "super", ")"].contains(&it.as_str()));
        self.definitions.entry(name).or_default().insert(words.split_off(start.unwrap_or(0)));
    }
}

/// A token's text, but for what a group holds.
fn outline(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => "(".into(),
        TokenTree::Group(_) => "[".into(),
        _ => token.to_string(),
    }
}

fn flatten(tokens: &[TokenTree], words: &mut Words) {
    for token in tokens {
        words.push(outline(token));
        if let TokenTree::Group(group) = token {
            flatten(&trees(group), words);
            words.push(")".into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `ON` and `OFF` stand for the two attributes, and `S` for their condition.
    fn changed(source: &str) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        let source = source.replace("ON", "#[cfg(S)]").replace("OFF", "#[cfg(not(S))]");
        let source =
            source.replace("(S", "(feature = \"std\"").replace("S =>", "feature = \"std\" =>");
        let files = [
            ("lib.rs", &*source),
            ("big.rs", "pub const N: u8 = 9;"),
            ("small.rs", "pub const N: u8 = 1;"),
        ];
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        changed_by("std", &BTreeSet::new(), &[folder.path().join("lib.rs")])
    }

    #[test]
    fn another_value_is_found() {
        for (source, name) in [
            ("ON pub const N: u64 = 4096; OFF pub const N: u64 = 64;", "const N"),
            ("ON static N: u64 = big(); OFF static N: u64 = small();", "const N"),
            ("const N: u8 = if cfg!(S) { 9 } else { 1 };", "const N"),
            ("impl A { ON const N: u8 = 9; OFF const N: u8 = 1; }", "const N in impl A"),
            ("impl B for A { ON const N: u8 = 9; }", "const items in impl B for A"),
            ("ON mod big; OFF mod small;", "const N"),
            ("#[cfg_attr(S, path = \"big.rs\")] mod small;", "const N"),
            ("mod big; mod small; ON use big::MOST; OFF use small::MOST;", "const MOST"),
            ("cfg_if! { if ON { mod big; } else { const N: u8 = 1; } }", "const N"),
            ("cfg_select! { S => { mod big; } _ => { mod small; } }", "const N"),
            ("ON type R = f64; OFF type R = f32;", "type R"),
            ("struct A { a: u8, ON b: u32 }", "struct A"),
            ("ON const fn n() -> u8 { 9 } OFF const fn n() -> u8 { 1 }", "fn n"),
            ("fn n(x: u8) -> u8 { ON return x * 2; g(x) }", "fn n"),
            ("fn n(x: u8) -> u8 { if cfg!(S) { f(x) } else { g(x) } }", "fn n"),
            ("ON size!(N, 9); OFF size!(N, 1);", "size!"),
        ] {
            assert_eq!(changed(source).as_deref(), Some(name), "{source}");
        }
    }

    #[test]
    fn additions_and_stand_ins_for_std_are_not() {
        for source in [
            "#![cfg_attr(not(S), no_std)] ON mod big; const N: u8 = 1; ON impl Error for A {}",
            "ON const N: u8 = 1; OFF pub const N: u8 = 1;",
            "ON const E: f32 = std::f32::EPSILON; OFF const E: f32 = core::f32::EPSILON;",
            "ON fn r(x: f32) -> f32 { x.sqrt() } OFF fn r(x: f32) -> f32 { libm::sqrtf(x) }",
            "fn r(x: f32) -> f32 { ON { f32::abs(x) } OFF { f32::from_bits(x.to_bits() & 0x7fff_ffff) } }",
            "struct E { ON inner: Box<dyn Error>, OFF code: u32 }",
            "ON fn f(a: &'static str) { g(a) } OFF fn f(_: &'static str, b: *const A) {}",
            "enum E { A(u8), ON Io(std::io::Error) }",
            "#[cfg(test)] mod t { ON const N: u8 = 9; OFF const N: u8 = 1; }",
        ] {
            assert_eq!(changed(source), None, "{source}");
        }
    }
}
