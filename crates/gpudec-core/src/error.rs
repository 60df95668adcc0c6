use std::fmt;

/// Where in the input something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Whole,
    Offset(u64),
    Line(usize),
    /// A line, and a column in it.
    Column(usize, usize),
}

/// Why an input cannot be used. Its text gives the place and the cause, but not the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{place}{}", printable(inside), printable(cause))]
pub struct Error {
    inside: String,
    place: Place,
    cause: String,
    is_nothing_found: bool,
}

impl Error {
    /// Whether the input merely holds no GPU code, or none for the target or of the name that was asked for.
    pub fn is_nothing_found(&self) -> bool {
        self.is_nothing_found
    }
}

pub type Result<T> = std::result::Result<T, Error>;

impl Place {
    pub fn error(self, cause: impl fmt::Display) -> Error {
        Error { inside: String::new(), place: self, cause: cause.to_string(), is_nothing_found: false }
    }

    pub fn nothing_found(self, cause: impl fmt::Display) -> Error {
        Error { is_nothing_found: true, ..self.error(cause) }
    }
}

/// Says that an error's place counts from the start of a part of the file.
pub fn inside(part: impl fmt::Display, error: Error) -> Error {
    Error { inside: format!("in {part}: {}", error.inside), is_nothing_found: false, ..error }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Whole => Ok(()),
            Place::Offset(offset) => write!(f, "offset {offset:#x}: "),
            Place::Line(line) => write!(f, "line {line}: "),
            Place::Column(line, column) => write!(f, "line {line}, column {column}: "),
        }
    }
}

/// Text from an input, with everything escaped that a terminal or another program would act on.
pub fn printable(text: &str) -> String {
    let is_plain = |letter: char| matches!(letter, ' '..='~');
    if text.bytes().all(|byte| is_plain(byte.into())) {
        return text.to_owned();
    }
    text.chars()
        .map(|letter| if is_plain(letter) { letter.to_string() } else { letter.escape_debug().to_string() })
        .collect()
}
