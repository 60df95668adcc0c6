//! The bytes and labels of a listing, in any dialect, and the references between them.

use gpudec_core::{Place, Result};
use rustc_hash::FxHashMap;

use super::expression::evaluate;
use super::line::{Line, strings};
use crate::container::image::{ABS32_HI, ABS32_LO, GOT_HI, GOT_LO, Patch, REL32_HI, REL32_LO, SECTION_ALIGNMENT};
use crate::isa::{self, Instruction, Isa, OperandKind, Reference};

/// `.fill` lets a short line ask for any amount of memory.
const MOST_BYTES: usize = 256 << 20;
/// Of symbols that are defined by other symbols.
const MOST_DEPTH: usize = 48;
const NOP: u32 = 0xbf80_0000;
const SIZES: [(&str, usize); 12] = [
    (".byte", 1),
    (".short", 2),
    (".hword", 2),
    (".2byte", 2),
    (".half", 2),
    (".long", 4),
    (".int", 4),
    (".word", 4),
    (".4byte", 4),
    (".quad", 8),
    (".8byte", 8),
    (".dword", 8),
];

/// The error is the cause.
pub(super) type Outcome = std::result::Result<(), String>;

/// Bytes that lie together: a section, or a part of one that a disassembler gave an address.
#[derive(Default)]
pub(super) struct Chunk {
    pub name: String,
    pub is_code: bool,
    pub bytes: Vec<u8>,
    pub line: usize,
    /// Where the listing says that it starts.
    pub stated: Option<u64>,
    pub address: u64,
}

struct Fixup {
    reference: Reference,
    chunk: usize,
    /// Of the bytes to fill in, and how many they are.
    offset: usize,
    size: usize,
    line: usize,
    /// Whether those already hold what a comment says.
    is_filled: bool,
}

#[derive(Default)]
pub(super) struct Assembly {
    pub chunks: Vec<Chunk>,
    pub current: usize,
    /// Each with its chunk and offset, in the order of the listing.
    pub labels: Vec<(String, usize, usize)>,
    /// The index of a label, by its name and chunk, and by its name alone.
    label_indices: FxHashMap<(String, Option<usize>), usize>,
    pub definitions: FxHashMap<String, String>,
    values: FxHashMap<(String, u64), Option<i64>>,
    fixups: Vec<Fixup>,
    size: usize,
    /// The lines whose text differs from their bytes: those where the text was taken, and the others.
    disagreements: [Vec<usize>; 2],
}

impl Assembly {
    pub fn start_chunk(&mut self, name: &str, is_code: bool, line: usize) {
        self.current = self.chunks.len();
        self.chunks.push(Chunk { name: name.to_owned(), is_code, line, ..Chunk::default() });
    }

    pub fn chunk(&mut self) -> &mut Chunk {
        &mut self.chunks[self.current]
    }

    pub fn label(&mut self, name: &str) -> Outcome {
        let (index, offset) = (self.labels.len(), self.chunk().bytes.len());
        self.labels.push((name.to_owned(), self.current, offset));
        self.label_indices.entry((name.to_ascii_lowercase(), None)).or_insert(index);
        self.label_indices
            .entry((name.to_owned(), None))
            .and_modify(|first| *first = if self.labels[*first].0 == name { *first } else { index })
            .or_insert(index);
        match self.label_indices.insert((name.to_owned(), Some(self.current)), index) {
            Some(_) => Err(format!("the label `{name}` is defined twice")),
            None => Ok(()),
        }
    }

    pub fn push(&mut self, bytes: &[u8], repeats: usize) -> Outcome {
        self.size = self.size.saturating_add(bytes.len().saturating_mul(repeats));
        if self.size > MOST_BYTES {
            return Err(format!("the listing asks for more than {} MiB", MOST_BYTES >> 20));
        }
        self.chunk().bytes.extend(bytes.repeat(repeats));
        Ok(())
    }

    /// The bytes in the comment are taken, since they say more than most dialects can, unless the text is plainly
    /// another instruction, as after an edit.
    pub fn instruction(&mut self, isa: Isa, text: &str, line: &Line) -> Outcome {
        let stated = isa::decode(isa, &line.bytes).filter(|stated| usize::from(stated.size) == line.bytes.len());
        let assembled = match (isa::assemble(isa, text, Some(line.bytes.len())), &stated) {
            (Ok(assembled), _) => assembled,
            (Err(_), _) if !line.bytes.is_empty() && line.bytes.len().is_multiple_of(4) => {
                let is_named = |stated: &Instruction| {
                    stated.row.name().starts_with(line.word().trim_end_matches(|letter: char| !letter.is_ascii_digit()))
                };
                self.disagreements[1].extend((!stated.as_ref().is_some_and(is_named)).then_some(line.number));
                return self.push(&line.bytes, 1);
            }
            (Err(cause), _) => return Err(cause),
        };
        let own = isa::decode(isa, &assembled.bytes);
        let is_stated = stated
            .as_ref()
            .zip(own.as_ref())
            .is_some_and(|(stated, own)| is_alike(stated, own, assembled.reference.is_some()));
        if !line.bytes.is_empty()
            && line.bytes != assembled.bytes
            && assembled.reference.is_none()
            && stated.map(|stated| stated.to_string()) != own.map(|own| own.to_string())
        {
            self.disagreements[usize::from(is_stated)].push(line.number);
        }
        let (bytes, start) = (if is_stated { &line.bytes } else { &assembled.bytes }, self.chunk().bytes.len());
        self.fixups.extend(assembled.reference.clone().map(|reference| {
            let (offset, size) =
                if let Reference::Branch(_) = reference { (start, 2) } else { (start + bytes.len() - 4, 4) };
            Fixup { reference, chunk: self.current, offset, size, line: line.number, is_filled: is_stated }
        }));
        self.push(bytes, 1)
    }

    /// `None` if the directive does not make bytes.
    pub fn data(&mut self, directive: &str, rest: &str, line: &Line) -> Option<Outcome> {
        if let Some(&(_, size)) = SIZES.iter().find(|entry| entry.0 == directive) {
            return Some(rest.split(',').try_for_each(|text| self.number(text, size, line.number)));
        }
        if matches!(directive, ".ascii" | ".asciz" | ".string") {
            let end = &b"\0"[..usize::from(directive != ".ascii")];
            let own = || strings(rest).iter().flat_map(|string| [string, end].concat()).collect();
            return Some(self.push(&if line.bytes.is_empty() { own() } else { line.bytes.clone() }, 1));
        }
        let is_alignment = matches!(directive, ".p2align" | ".p2alignl" | ".align" | ".balign");
        if !is_alignment && !matches!(directive, ".fill" | ".zero" | ".skip" | ".space") {
            return None;
        }
        let numbers: Vec<Option<u64>> =
            rest.split(',').map(|text| evaluate(text, &mut |_| None).map(|number| number as u64)).collect();
        let (Some(count), number) = (numbers[0], |index: usize| numbers.get(index).copied().flatten()) else {
            return Some(Err(format!("`{rest}` does not start with a number")));
        };
        let (repeats, size, value) = match directive {
            ".fill" => (count, number(1).unwrap_or(1).min(8), number(2).unwrap_or(0)),
            _ if is_alignment => {
                let alignment = if directive.starts_with(".p2") { 1 << count.min(32) } else { count.clamp(1, 1 << 32) };
                let chunk = self.chunk();
                let at = chunk.stated.unwrap_or(0) + chunk.bytes.len() as u64;
                let gap = Some(at.next_multiple_of(alignment) - at)
                    .filter(|&gap| number(2).is_none_or(|most| gap <= most))
                    .unwrap_or(0);
                let is_words = gap.is_multiple_of(4)
                    && (directive == ".p2alignl" || chunk.is_code && number(1).is_none_or(|fill| fill == 0));
                if is_words {
                    (gap / 4, 4, number(1).filter(|&fill| fill != 0).unwrap_or(NOP.into()))
                } else {
                    (gap, 1, number(1).unwrap_or(0))
                }
            }
            _ => (count, 1, number(1).unwrap_or(0)),
        };
        Some(self.push(&value.to_le_bytes()[..size as usize], usize::try_from(repeats).unwrap_or(usize::MAX)))
    }

    fn number(&mut self, text: &str, size: usize, line: usize) -> Outcome {
        let value = evaluate(text, &mut |_| None);
        if value.is_none() {
            let (reference, offset) = (Reference::Literal(text.trim().to_owned()), self.chunk().bytes.len());
            self.fixups.push(Fixup { reference, chunk: self.current, offset, size, line, is_filled: false });
        }
        if value.is_some_and(|value| size < 8 && !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&value)) {
            return Err(format!("{} does not fit in {size} bytes", text.trim()));
        }
        self.push(&value.unwrap_or(0).to_le_bytes()[..size], 1)
    }

    /// Gives each chunk the address that the listing states, if that is free. The others are laid out as in an object file.
    pub fn lay_out(&mut self) {
        let mut order: Vec<&mut Chunk> = self.chunks.iter_mut().collect();
        order.sort_by_key(|chunk| !chunk.is_code);
        let mut taken = std::collections::BTreeMap::new();
        for chunk in order.into_iter().filter(|chunk| !chunk.bytes.is_empty()) {
            let end = taken.last_key_value().map_or(0, |(_, &end): (_, &u64)| end);
            let is_free = |&start: &u64| {
                taken.range(..start + chunk.bytes.len() as u64).next_back().is_none_or(|(_, &end)| end <= start)
            };
            chunk.address = chunk.stated.filter(is_free).unwrap_or(end.next_multiple_of(SECTION_ALIGNMENT));
            taken.insert(chunk.address, chunk.address + chunk.bytes.len() as u64);
        }
    }

    pub fn address_of(&self, name: &str, chunk: Option<usize>) -> Option<u64> {
        let keys = [(name.to_owned(), chunk), (name.to_owned(), None), (name.to_ascii_lowercase(), None)];
        let (_, chunk, offset) = self.labels[*keys.iter().find_map(|key| self.label_indices.get(key))?];
        Some(self.chunks[chunk].address + offset as u64)
    }

    /// After the layout.
    pub fn value(&mut self, text: &str) -> Option<i64> {
        self.value_when_loaded(text, 0, 0)
    }

    fn value_when_loaded(&mut self, text: &str, base: u64, depth: usize) -> Option<i64> {
        evaluate(text, &mut |name| {
            let label = self.address_of(name, None).map(|address| (address + base) as i64);
            let (key, Some(definition), None) = ((name.to_owned(), base), self.definitions.get(name).cloned(), label)
            else {
                return label;
            };
            if !self.values.contains_key(&key) && depth < MOST_DEPTH {
                self.values.insert(key.clone(), None);
                let value = self.value_when_loaded(&definition, base, depth + 1);
                self.values.insert(key.clone(), value);
            }
            *self.values.get(&key)?
        })
    }

    /// Fills in what is known after the layout, and returns the rest as relocations, which hold `placeholder`.
    pub fn link(&mut self, placeholder: i64) -> Result<Vec<Patch>> {
        let mut patches = Vec::new();
        for Fixup { reference, chunk, offset, size, line, is_filled } in std::mem::take(&mut self.fixups) {
            let address = self.chunks[chunk].address + offset as u64;
            let value = match reference {
                Reference::Branch(label) => {
                    let target = self.address_of(label.trim_matches(['<', '>', '"']), Some(chunk));
                    if target.is_none() && is_filled {
                        continue;
                    }
                    let distance = target
                        .ok_or_else(|| Place::Line(line).error(format!("the label `{label}` is not defined")))?
                        .wrapping_sub(address + 4) as i64;
                    let words = if distance % 4 == 0 { i16::try_from(distance / 4).ok() } else { None };
                    words
                        .ok_or_else(|| Place::Line(line).error(format!("a branch cannot reach `{label}` from here")))?
                        .into()
                }
                Reference::Literal(text) => match self
                    .value(&text)
                    .filter(|&value| self.value_when_loaded(&text, 0x1234_5678_9000, 0) == Some(value))
                {
                    Some(value) => value,
                    None => {
                        let (kind, target, addend) = self.relocation(&text);
                        patches.push(Patch { address, kind, target, addend, section: None, target_section: None });
                        placeholder
                    }
                },
            };
            self.chunks[chunk].bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        Ok(patches)
    }

    /// The kind, target and addend of a half of an address, such as `table@rel32@lo+4` or `(.gdata+32)>>32`.
    fn relocation(&mut self, text: &str) -> (u32, Option<u64>, u64) {
        let kinds = [
            ("@rel32@lo", REL32_LO),
            ("@rel32@hi", REL32_HI),
            ("@gotpcrel32@lo", GOT_LO),
            ("@gotpcrel32@hi", GOT_HI),
            ("@abs32@lo", ABS32_LO),
            ("@abs32@hi", ABS32_HI),
            ("&0xffffffff", ABS32_LO),
            (">>32", ABS32_HI),
        ];
        let found =
            kinds.into_iter().find_map(|(mark, kind)| Some((text.to_ascii_lowercase().find(mark)?, mark.len(), kind)));
        found.map_or((0, None, 0), |(at, length, kind)| {
            let [target, addend] = [&text[..at], "0"].map(|start| self.value(&[start, &text[at + length..]].concat()));
            (kind, target.map(|target| target as u64), addend.unwrap_or(0) as u64)
        })
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let lists = self.disagreements.iter().zip(["text", "bytes"]).filter(|(lines, _)| !lines.is_empty());
        lists.map(|(lines, taken)| {
            let more = if lines.len() > 1 { format!(", as on {} more lines", lines.len() - 1) } else { String::new() };
            format!("line {}: the text differs from the bytes in its comment, and the {taken} won{more}", lines[0])
        })
    }
}

/// Whether two instructions are the same operation on the same operands, whatever their modifiers.
fn is_alike(stated: &Instruction, own: &Instruction, has_reference: bool) -> bool {
    let is_same = |(stated, own): (&isa::Operand, &isa::Operand)| match (stated.kind, own.kind) {
        (OperandKind::Registers { first, .. }, OperandKind::Registers { first: other, .. }) => first == other,
        (OperandKind::Literal(_) | OperandKind::Number(..), _) if has_reference => true,
        (OperandKind::Number(notation, _), _) if notation.is_phrase() => {
            stated.kind == own.kind || stated.constant().is_some()
        }
        _ if stated.ty.bits() == 16 => {
            stated.constant().map(|bits| bits as u16) == own.constant().map(|bits| bits as u16)
        }
        _ => stated.constant() == own.constant() || stated.neg != own.neg,
    };
    stated.row.name() == own.row.name()
        && stated.operands.len() == own.operands.len()
        && stated.operands.iter().zip(&own.operands).all(is_same)
}
