//! Writing a description as a signature, while rustc compiles for the GPU. `signature.rs` has the format.

use crate::description::{Bounds, Global, Item, Kernel, MAX_DOC_BYTES};

/// The first `N` bytes of a text, and the length of it all.
pub struct Text<const N: usize> {
    /// The start of the text.
    pub bytes: [u8; N],
    /// Its whole length.
    pub len: usize,
}

impl Kernel {
    /// Its signature, less the symbol and the fields, which the link step adds.
    pub const fn text<const N: usize>(&self) -> Text<N> {
        let mut text = Text { bytes: [0; N], len: 0 };
        let Bounds { max_block, block, min_waves, stack } = self.bounds;
        let [x, y, z] = if let Some(block) = block { block } else { [0; 3] };
        let [x, y, z, max_block] = [x as u64, y as u64, z as u64, max_block as u64];
        text.words(&["kernel", self.id, self.instance.0]);
        text.numbers(&[max_block, x, y, z, or_zero(min_waves), or_zero(stack)]);
        text.push("\n");
        text.words(&["build", if self.no_scratch { "no_scratch" } else { "" }, ""]);
        let mut rest = self.blocks;
        while let [first, others @ ..] = rest {
            text.number(*first as u64);
            text.push(" ");
            rest = others;
        }
        let (mut rest, mut room) = (self.docs, MAX_DOC_BYTES);
        while let [first, others @ ..] = rest
            && room > 0
        {
            let kept = if first.len() < room { first.len() } else { room };
            text.doc(first.as_bytes().split_at(kept).0);
            (rest, room) = (others, room - kept);
        }
        let mut rest = self.parameters;
        while let [first, others @ ..] = rest {
            text.push("\n");
            text.words(&["parameter", first.name, first.kind.word(), first.access.word()]);
            text.words(&[first.type_name.0]);
            text.item(&first.item);
            rest = others;
        }
        text.push("\n");
        text
    }
}

impl Global {
    /// Its signature, less the symbol and the fields, which the link step adds.
    pub const fn text<const N: usize>(&self) -> Text<N> {
        let mut text = Text { bytes: [0; N], len: 0 };
        text.words(&["global", self.id]);
        text.item(&self.item);
        text.push("\n");
        text
    }
}

const fn or_zero(number: Option<u32>) -> u64 {
    if let Some(number) = number { number as u64 } else { 0 }
}

impl<const N: usize> Text<N> {
    const fn push(&mut self, text: &str) {
        self.push_bytes(text.as_bytes());
    }

    const fn push_bytes(&mut self, text: &[u8]) {
        if self.len + text.len() <= N {
            let free = self.bytes.split_at_mut(self.len).1;
            free.split_at_mut(text.len()).0.copy_from_slice(text);
        }
        self.len += text.len();
    }

    const fn doc(&mut self, mut text: &[u8]) {
        const LINE: &str = "\n\tdoc\t";
        self.push(LINE);
        let mut at = 0;
        while at < text.len() {
            if let byte @ (b'\n' | b'\t') = text[at] {
                let (before, rest) = text.split_at(at);
                self.push_bytes(before);
                self.push(if byte == b'\n' { LINE } else { " " });
                (text, at) = (rest.split_at(1).1, 0);
            } else {
                at += 1;
            }
        }
        self.push_bytes(text);
    }

    const fn number(&mut self, number: u64) {
        if number >= 10 {
            self.number(number / 10);
        }
        self.push(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"][(number % 10) as usize]);
    }

    const fn words(&mut self, mut words: &[&str]) {
        while let [first, others @ ..] = words {
            self.push("\t");
            self.push(first);
            words = others;
        }
    }

    const fn numbers(&mut self, mut numbers: &[u64]) {
        while let [first, others @ ..] = numbers {
            self.push("\t");
            self.number(*first);
            numbers = others;
        }
    }

    const fn item(&mut self, item: &Item) {
        self.words(&[item.type_name.0]);
        self.numbers(&[item.size, item.align]);
    }
}
