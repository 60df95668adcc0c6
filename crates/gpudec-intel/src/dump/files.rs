//! A dump's files, the names that they may have, and their text.

use std::collections::BTreeMap;
use std::io;

use gpudec_core::Place;

/// By their paths in the folder. One with no contents must not be there: an earlier dump's would be taken for this one's.
pub type Files = BTreeMap<String, Option<Vec<u8>>>;

/// Given a path in the folder.
pub type ReadFile<'a> = dyn Fn(&str) -> io::Result<Vec<u8>> + 'a;

const LONGEST_NAME: usize = 255;
/// Lists the sections of a zebin.
pub const SECTIONS_FILE: &str = "sections.txt";

pub fn is_file_name(name: &str) -> bool {
    let is_forbidden = |letter: char| {
        letter.is_control() || "/\\\u{fffd}".contains(letter) || cfg!(windows) && ":*?\"<>|".contains(letter)
    };
    !name.trim_matches(['.', ' ']).is_empty() && name.len() <= LONGEST_NAME && !name.contains(is_forbidden)
}

pub fn text_of(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.trim_end_matches('\0').replace("\r\n", "\n").replace('\r', "\n")
}

/// Those that are not blank, with their numbers.
pub fn lines(text: &str) -> impl Iterator<Item = (Place, &str)> {
    text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).map(|(line, number)| (Place::Line(number), line))
}
