//! The words that follow a mnemonic.

/// An operand or a modifier. Only names of symbols need their case.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub original: &'a str,
}

/// Splits at commas and spaces outside brackets.
pub(super) fn words<'a>(text: &'a str, original: &'a str) -> Vec<Word<'a>> {
    let (mut words, mut depth, mut start) = (Vec::new(), 0i32, 0);
    for (at, letter) in text.char_indices().chain([(text.len(), ',')]) {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        if depth == 0 && (letter == ',' || letter.is_ascii_whitespace()) || at == text.len() {
            words.extend((at > start).then(|| Word { text: &text[start..at], original: &original[start..at] }));
            start = at + 1;
        }
    }
    words
}
