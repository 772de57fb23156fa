//! Where code keeps the signatures of Ruddle's kernels. Code from elsewhere has none.

use std::collections::HashSet;

use object::{Object, ObjectSection};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};
use ruddle_contract::signature::{NAME, Signatures};

use crate::code_object::within;
use crate::limits::SIGNATURE_BYTES;
use crate::{Bundle, CodeObject, Error};

/// NVIDIA's assembler refuses all but ASCII, even in a comment.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').remove(b'\t');

impl CodeObject<'_> {
    /// Reads its signatures.
    pub fn signatures(&self) -> Result<Signatures, Error> {
        let section = self.elf.section_by_name(NAME).map(|section| section.data());
        parse(section.transpose().map_err(Error::damaged_object)?.unwrap_or_default())
    }
}

/// Reads the signatures in a text of PTX.
pub fn ptx_signatures(ptx: &[u8]) -> Result<Signatures, Error> {
    let start = format!("// {NAME} ");
    let lines = ptx.split_inclusive(|&byte| byte == b'\n');
    let lines = lines.filter_map(|line| line.strip_prefix(start.as_bytes()));
    parse(&Vec::from_iter(lines.flat_map(percent_decode)))
}

/// Reads those of a code object, or of every target in a bundle, since a kernel may be left out for some. Each kernel and
/// global is given once, as its first target has it.
pub fn all_signatures(image: &[u8]) -> Result<Signatures, Error> {
    if !Bundle::is_bundle(image) {
        return CodeObject::parse(image)?.signatures();
    }
    let (bundle, mut all, mut ids) = (Bundle::parse(image)?, Signatures::default(), HashSet::new());
    let amd = bundle.objects().map(|(_, code)| CodeObject::parse(code)?.signatures());
    for signatures in amd.chain(bundle.texts().map(|(_, text)| ptx_signatures(text))) {
        let Signatures { kernels, globals } = signatures?;
        all.kernels.extend(kernels.into_iter().filter(|it| ids.insert(it.id.clone())));
        all.globals.extend(globals.into_iter().filter(|it| ids.insert(it.id.clone())));
    }
    Ok(all)
}

/// The comments that store `text` in PTX.
pub fn ptx_comments(text: &str) -> String {
    let comment = |line| format!("// {NAME} {}\n", utf8_percent_encode(line, ESCAPED));
    text.lines().map(comment).collect()
}

fn parse(text: &[u8]) -> Result<Signatures, Error> {
    within(text.len(), SIGNATURE_BYTES)?;
    let text = str::from_utf8(text).map_err(Error::damaged_object)?;
    Signatures::parse(text).map_err(Error::damaged_object)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_keeps_any_name_in_ascii() {
        let comments = ptx_comments("G\tglobal\tgröße::G 1.0.0 lib.rs:1:1\tC<'%'>\t4\t4\n");
        assert!(comments.is_ascii());
        for end in ["\n", "\r\n"] {
            let ptx = format!(".version 6.3\n{comments}").replace('\n', end);
            let global = &ptx_signatures(ptx.as_bytes()).unwrap().globals[0];
            assert_eq!(
                [&global.id, &global.item.type_name],
                ["größe::G 1.0.0 lib.rs:1:1", "C<'%'>"]
            );
        }
    }
}
