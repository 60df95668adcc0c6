//! From one line of text to bytes, in the syntax of LLVM, CLRX or AMD's tools. Listings go this way, so that they and
//! binaries share one decoder, and offsets come from the instructions themselves.

mod operands;
mod spellings;
mod words;

use self::words::{Word, words};
use super::encoding::Encoding;
use super::formats::{EXPORT_MASK, Form};
use super::index::Index;
use super::{Class, DataType, Instruction, Isa, Modifier, Slot, decode};

#[derive(Debug, PartialEq, Eq)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub reference: Option<Reference>,
}

/// A part that the caller must fill in, since it names something outside the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reference {
    /// A label, whose distance belongs in the first two bytes.
    Branch(String),
    /// An expression, whose value belongs in the last four bytes.
    Literal(String),
}

/// Takes the shortest encoding that can hold the line, or one of `size` bytes if there is one. The error is the cause.
pub fn assemble(isa: Isa, line: &str, size: Option<usize>) -> Result<Assembled, String> {
    let (first, second) = line.split_once("::").map_or((line, None), |(first, second)| (first, Some(second)));
    let mut candidates = encoders(isa, first, None)?;
    if let Some(second) = second {
        candidates =
            encoders(isa, second, Some(candidates.first().ok_or("`::` must follow a `v_dual_` instruction")?))?;
    }
    let mut assembled: Vec<Assembled> =
        candidates.into_iter().filter_map(|encoder| encoder.finish(second.is_some())).collect();
    assembled.sort_by_key(|assembled| Some(assembled.bytes.len()) != size);
    assembled.into_iter().next().ok_or_else(|| format!("`{}` has no encoding with these operands", line.trim()))
}

/// An encoder for each encoding that can take the line. `partner` has the first half of a dual-issue pair.
fn encoders(isa: Isa, line: &str, partner: Option<&Encoder>) -> Result<Vec<Encoder>, String> {
    let (line, lower) = (line.trim(), line.trim().to_ascii_lowercase());
    let split = lower.find(char::is_whitespace).unwrap_or(lower.len());
    let (rest, original) = (lower[split..].trim(), line[split..].trim());
    let mut words = words(rest, original);
    let (rows, form) = spellings::rows(isa, &lower[..split], &mut words);
    if rows.is_empty() {
        return Err(format!("`{}` is not an instruction of this GPU", &line[..split]));
    }
    let mut encoders = Vec::new();
    for encoding in rows.iter().flat_map(|row| Index::of(isa).encodings(row)) {
        let own = encoding.format.form;
        let is_wanted = match form {
            _ if (own == Form::Second) != partner.is_some() => false,
            Some(Form::Long) => matches!(own, Form::Only | Form::Long | Form::LongDpp),
            Some(form) => own == form || own == Form::Only || form == Form::Dpp && own == Form::LongDpp,
            None => true,
        };
        let is_phrase = matches!(*encoding.row.operands, [(_, DataType::Number(notation), _)] if notation.is_phrase());
        let words = if is_phrase { &[Word { text: rest, original }][..] } else { &words };
        encoders.extend(is_wanted.then(|| Encoder::new(encoding, partner)?.encode(words)).flatten());
    }
    if encoders.is_empty() {
        return Err(format!("`{}` cannot take the operands `{original}`", rows[0].name()));
    }
    Ok(encoders)
}

struct Encoder {
    /// Without operands: only its bits are filled in.
    draft: Instruction,
    more_addresses: Vec<u8>,
    literal: Option<u32>,
    reference: Option<Reference>,
}

impl Encoder {
    fn new(encoding: &'static Encoding, partner: Option<&Encoder>) -> Option<Encoder> {
        let earlier = partner.map_or(encoding.blank, |partner| partner.draft.bits);
        (earlier & encoding.format.mask == encoding.format.pattern).then(|| Encoder {
            draft: Instruction::without_operands(encoding, encoding.blank | earlier),
            more_addresses: Vec::new(),
            literal: partner.and_then(|partner| partner.literal),
            reference: partner.and_then(|partner| partner.reference.clone()),
        })
    }

    fn encode(mut self, words: &[Word]) -> Option<Encoder> {
        let Instruction { encoding, row, .. } = self.draft;
        let mut operands = words.to_vec();
        // Modifiers go first, since some decide how many registers an operand has.
        let least =
            encoding.operands.iter().filter(|layout| !matches!(layout.slot, Slot::Returned | Slot::Dst)).count();
        for &(modifier, field) in &encoding.modifiers {
            let mut candidates = operands.iter().enumerate().skip(least);
            let given =
                candidates.find_map(|(index, word)| Some((index, modifier.parse(word.text, field, encoding.isa)?)));
            given.inspect(|&(index, _)| _ = operands.remove(index));
            let value = given.map(|given| given.1).or_else(|| modifier.default_value(field))?;
            // The marker of DPP8 has its own formats.
            if modifier == Modifier::FetchInactive
                && field.mask() & encoding.format.mask != 0
                && field.get(encoding.blank) != value
            {
                return None;
            }
            self.draft.bits |= field.put(value)?;
        }
        if row.class == Class::Exp {
            let used =
                operands.iter().skip(1).zip(0..4).map(|(word, position)| u32::from(word.text != "off") << position);
            self.draft.bits |= EXPORT_MASK.put(used.sum())?;
        }
        self.operands(&operands)?;
        (self.draft.bits & encoding.format.mask == encoding.format.pattern).then_some(self)
    }

    /// Checks that the bytes are what was asked for.
    fn finish(self, is_pair: bool) -> Option<Assembled> {
        let Instruction { encoding, bits, .. } = self.draft;
        let mut bytes = bits.to_le_bytes().to_vec();
        bytes.resize(encoding.format.size.into(), 0);
        for (&at, &number) in encoding.format.more_addresses.iter().zip(&self.more_addresses) {
            bytes[usize::from(at)] = number;
        }
        bytes.extend(self.literal.iter().flat_map(|literal| literal.to_le_bytes()));
        let decoded = decode(encoding.isa, &bytes).filter(|decoded| usize::from(decoded.size) == bytes.len())?;
        let own = if is_pair { decoded.second_half()? } else { decoded };
        let is_same = std::ptr::eq(own.row, encoding.row)
            && own.encoding.format.form == encoding.format.form
            && encoding.format.form != Form::First;
        is_same.then_some(Assembled { bytes, reference: self.reference })
    }
}

/// The rows that a mnemonic in lower case may mean.
pub(crate) fn rows_named(isa: Isa, mnemonic: &str) -> Vec<&'static super::row::Row> {
    spellings::rows(isa, mnemonic, &mut Vec::new()).0
}

/// Whether a word in lower case is a mnemonic of any GPU.
pub(crate) fn is_mnemonic(word: &str) -> bool {
    spellings::is_mnemonic(word)
}
