//! The truth table of a `bfn`, and the formula in `s0`, `s1` and `s2` that it stands for.

use std::sync::LazyLock;

const TERMS: [(&str, u8); 5] = [("s0", 0xaa), ("s1", 0xcc), ("s2", 0xf0), ("zeros", 0), ("ones", 0xff)];
type Operator = (char, fn(u8, u8) -> u8);
/// From the one that binds least.
const OPERATORS: [Operator; 3] =
    [('|', |left, right| left | right), ('^', |left, right| left ^ right), ('&', |left, right| left & right)];
const DEEPEST: usize = 32;

/// A short formula for a table.
pub fn formula(table: u8) -> &'static str {
    static ALL: LazyLock<Vec<String>> = LazyLock::new(|| {
        // Each with its outermost operator.
        let mut best: Vec<Option<(String, Option<char>)>> = vec![None; 256];
        for (name, table) in TERMS {
            best[usize::from(!table)].get_or_insert((format!("~{name}"), None));
            best[usize::from(table)] = Some((name.to_owned(), None));
        }
        while best.contains(&None) {
            let known: Vec<_> = (0..=255).zip(best.clone()).filter_map(|(table, own)| Some((table, own?))).collect();
            for ((left_table, left), (right_table, right)) in
                known.iter().flat_map(|left| known.iter().map(move |right| (left, right)))
            {
                for (operator, apply) in OPERATORS {
                    let place = &mut best[usize::from(apply(*left_table, *right_table))];
                    if place.as_ref().is_some_and(|own| own.0.len() < left.0.len() + right.0.len() + 1) {
                        continue;
                    }
                    let part = |(text, outer): &(String, Option<char>)| {
                        if outer.is_some_and(|outer| outer != operator) { format!("({text})") } else { text.clone() }
                    };
                    let text = format!("{}{operator}{}", part(left), part(right));
                    let rank = |text: &str| (text.len(), text.replace(|letter: char| !letter.is_ascii_digit(), ""));
                    if place.as_ref().is_none_or(|own| rank(&text) < rank(&own.0)) {
                        *place = Some((text, Some(operator)));
                    }
                }
            }
        }
        best.into_iter().flatten().map(|(text, _)| text).collect()
    });
    &ALL[usize::from(table)]
}

/// The table of the term that a text starts with, such as `(s0&~s1)`, and the rest of the text.
pub fn read_term(text: &str) -> Option<(u8, &str)> {
    term(text, 0)
}

fn term(text: &str, depth: usize) -> Option<(u8, &str)> {
    if depth >= DEEPEST {
        return None;
    }
    let text = text.trim_start();
    if let Some(rest) = text.strip_prefix('~') {
        return term(rest, depth + 1).map(|(table, rest)| (!table, rest));
    }
    if let Some(rest) = text.strip_prefix('(') {
        let (table, rest) = chain(rest, 0, depth + 1)?;
        return Some((table, rest.trim_start().strip_prefix(')')?));
    }
    let starts_it = |name: &str| text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    TERMS.iter().find(|(name, _)| starts_it(name)).map(|(name, table)| (*table, &text[name.len()..]))
}

fn chain(text: &str, level: usize, depth: usize) -> Option<(u8, &str)> {
    let Some((operator, apply)) = OPERATORS.get(level) else { return term(text, depth) };
    let (mut table, mut rest) = chain(text, level + 1, depth)?;
    while let Some(after) = rest.trim_start().strip_prefix(*operator) {
        let (right, after) = chain(after, level + 1, depth)?;
        (table, rest) = (apply(table, right), after);
    }
    Some((table, rest))
}

#[test]
fn each_formula_reads_back_as_its_table() {
    for table in 0..=255 {
        assert_eq!(read_term(&format!("({})", formula(table))), Some((table, "")));
    }
    assert_eq!(formula(0x96), "s0^s1^s2");
}
