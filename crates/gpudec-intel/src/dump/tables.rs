//! A zebin's tables of symbols and of relocations as text, with commas between the columns.

use std::collections::HashMap;

use gpudec_core::{Place, Result, printable};
use object::elf::{SHT_RELA, STB_LOCAL};

use super::files::lines;
use crate::container::elf::Elf;
use crate::container::zebin::{Relocation, Symbol};

const NO_NAME: &str = "UNDEF";
/// Symbols can share one long name, so a small file could stand for a huge text.
const LONGEST_TEXT: usize = 1 << 28;

fn shown(name: &str) -> String {
    if name.is_empty() { NO_NAME.to_owned() } else { printable(name) }
}

/// All but its number.
fn symbol_line(elf: &Elf, table: usize, symbol: &Symbol) -> String {
    let name = shown(&elf.string(elf.skeleton.sections[table].link as usize, symbol.name));
    let section = shown(&elf.name(symbol.section as usize));
    format!("{name}, {section}, {}, {}, {}, {}", symbol.value, symbol.info & 15, symbol.other & 3, symbol.info >> 4)
}

pub fn write_symbols(elf: &Elf, table: usize) -> Result<String> {
    let mut text = "Id, Name, Section, Value, Type, Visibility, Binding\n".to_owned();
    for (number, symbol) in elf.symbols(table)?.iter().enumerate() {
        text += &format!("{number}, {}\n", symbol_line(elf, table, symbol));
        if text.len() > LONGEST_TEXT {
            return Err(Place::Offset(elf.skeleton.sections[table].offset)
                .error("the symbols' names overlap too much to be real"));
        }
    }
    Ok(text)
}

/// The lines after the headings.
fn rows<'a>(text: &'a str, first_heading: &str) -> Result<impl Iterator<Item = (Place, &'a str)> + use<'a>> {
    let mut lines = lines(text);
    let (place, headings) = lines.next().unwrap_or((Place::Whole, ""));
    let is_right = headings.split(',').next().is_some_and(|first| first.trim().eq_ignore_ascii_case(first_heading));
    is_right
        .then_some(lines)
        .ok_or_else(|| place.error(format!("it must start with its headings, from `{first_heading}` on")))
}

fn numbers<const N: usize>(columns: &[&str]) -> Option<[i128; N]> {
    columns.iter().map(|column| column.trim().parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// A symbol keeps from the table's present contents what the text does not have.
pub fn read_symbols(text: &str, elf: &mut Elf, table: usize) -> Result<()> {
    let (old, strings) = (elf.symbols(table)?, elf.skeleton.sections[table].link as usize);
    let sections: HashMap<String, u64> =
        (0..elf.contents.len()).rev().map(|index| (shown(&elf.name(index)), index as u64)).collect();
    let (mut symbols, mut is_changed) = (Vec::new(), false);
    for (place, line) in rows(text, "Id")? {
        let (id, rest) = line.split_once(',').unwrap_or_default();
        if id.trim().parse() != Ok(symbols.len()) {
            return Err(place.error(format!("this symbol's Id must be {}", symbols.len())));
        }
        let kept = old.get(symbols.len()).copied().unwrap_or_default();
        if symbols.len() < old.len() && symbol_line(elf, table, &kept).trim() == rest.trim() {
            symbols.push(kept);
            continue;
        }
        let columns: Vec<&str> = rest.rsplitn(6, ',').map(str::trim).collect();
        let read = columns.get(..4).and_then(numbers).filter(|&[binding, visibility, kind, value]| {
            (0..16).contains(&binding)
                && (0..4).contains(&visibility)
                && (0..16).contains(&kind)
                && (0..1 << (8 * elf.skeleton.word())).contains(&value)
        });
        let (Some(read), [.., section, name], 6) = (read, &columns[..], columns.len()) else {
            return Err(place.error("a symbol has an Id, a name, a section, and four numbers that fit"));
        };
        if name.contains(char::REPLACEMENT_CHARACTER) {
            return Err(place.error("this name is not in UTF-8"));
        }
        let [binding, visibility, kind, value] = read.map(|number| number as u64);
        let section = *sections.get(*section).ok_or_else(|| place.error(format!("there is no section `{section}`")))?;
        let name = if shown(&elf.string(strings, kept.name)) == *name {
            kept.name
        } else {
            add_string(elf, strings, name).ok_or(place.error("the table has no section for its names"))?
        };
        symbols.push(Symbol {
            name,
            section,
            value,
            info: binding << 4 | kind,
            other: kept.other & !3 | visibility,
            size: kept.size,
        });
        is_changed = true;
    }
    if is_changed || symbols.len() != old.len() {
        let last_local = symbols.iter().rposition(|symbol| symbol.info >> 4 == u64::from(STB_LOCAL));
        elf.skeleton.sections[table].info = last_local.map_or(0, |last| last as u64 + 1);
    }
    elf.set_symbols(table, &symbols);
    Ok(())
}

fn add_string(elf: &mut Elf, table: usize, text: &str) -> Option<u64> {
    if table == 0 {
        return None;
    }
    let strings = elf.contents.get_mut(table)?.to_mut();
    if text == NO_NAME {
        return Some(0);
    }
    let offset = strings.len() as u64;
    strings.extend(text.bytes().chain([0]));
    Some(offset)
}

fn has_addends(elf: &Elf, table: usize) -> bool {
    elf.skeleton.sections[table].kind == SHT_RELA
}

pub fn write_relocations(elf: &Elf, table: usize) -> Result<String> {
    let last = |column: &dyn std::fmt::Display| {
        if has_addends(elf, table) { format!(", {column}\n") } else { "\n".to_owned() }
    };
    let line = |own: Relocation| format!("{}, {}, {}{}", own.offset, own.kind, own.symbol, last(&own.addend));
    Ok(format!("Offset, Type, SymbolIdx{}", last(&"Addend"))
        + &elf.relocations(table)?.into_iter().map(line).collect::<String>())
}

pub fn read_relocations(text: &str, elf: &mut Elf, table: usize) -> Result<()> {
    let (mut relocations, has_addends) = (Vec::new(), has_addends(elf, table));
    for (place, line) in rows(text, "Offset")? {
        let columns: Vec<&str> = line.split(',').chain((!has_addends).then_some("0")).collect();
        let relocation = numbers(&columns).and_then(|[offset, kind, symbol, addend]| {
            let word = |number: i128| u32::try_from(number).ok().map(u64::from);
            Some(Relocation {
                offset: offset.try_into().ok()?,
                kind: word(kind)?,
                symbol: word(symbol)?,
                addend: addend.try_into().ok()?,
            })
        });
        relocations.push(relocation.ok_or(place.error("a relocation has a decimal number under each heading"))?);
    }
    elf.set_relocations(table, &relocations);
    Ok(())
}
