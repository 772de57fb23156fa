//! Why a file could not be read.

/// Why a code object or bundle could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is of another kind.
    #[error("not {expected}: {found}")]
    Foreign {
        /// What the file should have been.
        expected: &'static str,
        /// What gave it away.
        found: String,
    },
    /// The file is of the right kind, but truncated or corrupt.
    #[error("damaged {kind}: {cause}")]
    Damaged {
        /// "code object" or "bundle".
        kind: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// The file is well formed, but uses something that this crate does not read.
    #[error("unsupported: {0}")]
    Unsupported(String),
}

impl Error {
    pub(crate) fn damaged_object(cause: impl ToString) -> Self {
        Self::Damaged { kind: "code object", cause: cause.to_string() }
    }

    pub(crate) fn damaged_bundle(cause: impl ToString) -> Self {
        Self::Damaged { kind: "bundle", cause: cause.to_string() }
    }
}
