//! What instructions do, in words.

use crate::isa::Class;
use crate::isa::row::Row;

const GLOSSARY: &str = include_str!("glossary.txt");
/// What comes before the operation in a mnemonic.
const PREFIXES: [&str; 13] = [
    "v_", "dual_", "pk_", "s_", "ds_", "flat_", "global_", "scratch_", "tbuffer_", "buffer_", "image_", "atomic_",
    "pk_",
];

/// Each key of a section, with its sentence.
fn entries(section: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = GLOSSARY.lines().skip_while(move |line| line.trim_matches(['[', ']']) != section).skip(1);
    let entries = lines.take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(": "));
    entries.flat_map(|(keys, sentence)| keys.split(' ').map(move |key| (key, sentence)))
}

pub fn describe(row: &Row) -> Option<String> {
    let operation = PREFIXES.iter().fold(row.name(), |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
    let is_access =
        row.class == Class::Smem && ["load", "store", "atomic"].iter().any(|word| row.name().contains(word));
    let is_arithmetic = row.name().starts_with("v_") || row.class.is_scalar() && !is_access;
    let matches = |key: &str| match key.strip_suffix('*') {
        Some(start) => operation.starts_with(start),
        None => operation.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('_')),
    };
    let section = if is_arithmetic { "arithmetic" } else { "memory" };
    let mut sentences = vec![entries(section).filter(|entry| matches(entry.0)).max_by_key(|entry| entry.0.len())?.1];
    for word in row.name().split('_').skip(1) {
        let addition = match word {
            "o" if is_arithmetic => Some("It tests that neither is NaN."),
            "o" => Some("The coordinates are offset."),
            "pk" if row.name().starts_with("v_pk") => Some("It works on both packed parts."),
            "legacy"
                if ["mul", "mad", "mac", "fma"].iter().any(|start| operation.starts_with(start))
                    && row.name().ends_with("f32") =>
            {
                Some("Zero times anything is zero.")
            }
            "dual" if !is_arithmetic => None,
            _ => entries("words").find(|entry| entry.0 == word).map(|entry| entry.1),
        };
        sentences.extend(addition.filter(|addition| !sentences.contains(addition)));
    }
    Some(sentences.join(" "))
}

#[test]
fn every_instruction_is_described() {
    let missing: Vec<&str> =
        crate::isa::tables::rows().filter(|row| describe(row).is_none()).map(|row| row.name()).collect();
    assert_eq!(missing, [""; 0]);
}
