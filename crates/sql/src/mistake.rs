//! What is wrong with a piece of SQL, whatever the data.

/// Why some SQL is invalid, with what to underline and what to do.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub message: String,
    pub hint: Option<String>,
    /// The offending word, to underline.
    pub word: Option<String>,
}

impl Mistake {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, word: None }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn at(self, word: impl Into<String>) -> Self {
        Self { word: Some(word.into()), ..self }
    }
}
