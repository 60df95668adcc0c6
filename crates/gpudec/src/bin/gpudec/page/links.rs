//! Which statement each instruction belongs to. A statement is known by the address that it comes from.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use gpudec::{Details, Instruction};

const OTHER_LANES: usize = 3;

/// A line of annotated source, and its statement.
pub fn split_annotation(line: &str) -> (&str, Option<u64>) {
    let annotated =
        line.rsplit_once(" // 0x").and_then(|(text, digits)| Some((text, u64::from_str_radix(digits, 16).ok()?)));
    annotated.map_or((line, None), |(text, address)| (text, Some(address)))
}

/// An instruction that is no statement's own belongs to the first statement in its loop that needs its result. Where there
/// is none, as for a branch, it belongs to the last that wrote what it reads. Both go by the order of the addresses.
pub fn statements(instructions: &[(Instruction, Details)], known: &HashSet<u64>) -> Vec<Option<u64>> {
    let mut statements = vec![None; instructions.len()];
    // For each register, a statement and the index of its instruction that reads it.
    let mut readers: HashMap<&str, (u64, usize)> = HashMap::new();
    let mut loops: Vec<RangeInclusive<usize>> = Vec::new();
    for (index, (instruction, details)) in instructions.iter().enumerate().rev() {
        while loops.pop_if(|span| !span.contains(&index)).is_some() {}
        loops.extend(instruction.target_index().filter(|&start| start <= index).map(|start| start..=index));
        let reader = details.writes.iter().filter_map(|name| readers.remove(name.as_str())).min();
        let reader = reader.filter(|(_, reader)| loops.last().is_none_or(|span| span.contains(reader)));
        statements[index] = own_statement(instructions, index, known).or(reader.map(|(statement, _)| statement));
        for (name, own) in data(&details.reads).filter_map(|name| Some((name, (statements[index]?, index)))) {
            readers.entry(name).and_modify(|first| *first = own.min(*first)).or_insert(own);
        }
    }
    let mut writers: HashMap<&str, Option<u64>> = HashMap::new();
    for (statement, (_, details)) in statements.iter_mut().zip(instructions) {
        *statement = statement.or_else(|| details.reads.iter().filter_map(|name| *writers.get(name.as_str())?).max());
        writers.extend(details.writes.iter().map(|name| (name.as_str(), *statement)));
    }
    statements
}

/// A statement on vectors names the instruction for one lane. The others are those beside it that do the same to one of
/// its registers.
fn own_statement(instructions: &[(Instruction, Details)], index: usize, known: &HashSet<u64>) -> Option<u64> {
    let (own, is_alike) = (&instructions[index].1, |other: &usize| {
        instructions.get(*other).is_some_and(|(_, other)| other.mnemonic == instructions[index].1.mnemonic)
    });
    let shares = |other: &usize| {
        data(&instructions[*other].1.reads)
            .any(|name| own.reads.iter().any(|read| read == name) && !own.writes.iter().any(|written| written == name))
    };
    let lanes = (0..index)
        .rev()
        .take(OTHER_LANES)
        .take_while(is_alike)
        .chain((index + 1..).take(OTHER_LANES).take_while(is_alike));
    std::iter::once(index)
        .chain(lanes.filter(shares))
        .find_map(|index| known.get(&instructions[index].0.address()).copied())
}

/// Every vector instruction reads the mask of active lanes, which says nothing about what computes its operands.
fn data(registers: &[String]) -> impl Iterator<Item = &str> {
    registers.iter().map(String::as_str).filter(|name| !name.starts_with("exec"))
}
