//! From a line of IGA's syntax to an instruction. Parts that have a usual value may be left out, as IGA allows.

mod cursor;
mod operands;

use arrayvec::ArrayVec;

pub use self::cursor::Mistake;
use self::cursor::{Cursor, Result, integer};
use super::forms::Form;
use super::{
    Descriptor, File, Grouping, Instruction, InstructionPart, Isa, Message, OpcodeShape, OperandPlace, Options,
    Predicate, Register, truth_table,
};

pub struct Parsed<'a> {
    pub instruction: Instruction,
    /// The sources that are named labels, whose values are still 0.
    pub labels: ArrayVec<(usize, &'a str), 3>,
    /// The byte at which each part starts.
    starts: ArrayVec<(InstructionPart, usize), 12>,
}

impl Parsed<'_> {
    /// `label` returns the address of a name.
    pub fn encode(&mut self, address: u64, label: impl Fn(&str) -> Option<u64>) -> Result<ArrayVec<u8, 16>> {
        let start = |part: InstructionPart| self.starts.iter().find(|start| start.0 == part).map_or(0, |start| start.1);
        let base = self.instruction.label_base(address);
        for &(position, name) in &self.labels {
            let mistake = || Mistake {
                at: start(InstructionPart::Source(position)),
                cause: format!("there is no label or register `{name}`"),
            };
            let target = label(name).ok_or_else(mistake)?;
            let place = &mut self.instruction.sources[position].place;
            *place = if matches!(place, OperandPlace::Label(_)) {
                OperandPlace::Label(target.wrapping_sub(base) as i32)
            } else {
                OperandPlace::Immediate(target)
            };
        }
        self.instruction.encode().map_err(|(part, cause)| Mistake { at: start(part), cause })
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    parsed: Parsed<'a>,
}

impl Isa {
    /// `line` has one instruction, and no label or comment.
    pub fn parse<'a>(&'static self, line: &'a str) -> Result<Parsed<'a>> {
        let mut cursor = Cursor::new(line);
        let start = cursor.at();
        let (ignores_mask, predicate) = predicate(&mut cursor)?;
        let mut instruction = Instruction::new(self.mnemonic(&mut cursor)?);
        instruction.ignores_mask = ignores_mask || instruction.form.layout.always_ignores_mask;
        (instruction.predicate, instruction.flag) =
            predicate.map_or((None, 0), |(predicate, flag)| (Some(predicate), flag));
        let starts = ArrayVec::from_iter([(InstructionPart::Predicate, start)]);
        let mut parser = Parser { cursor, parsed: Parsed { instruction, labels: ArrayVec::new(), starts } };
        parser.channels()?;
        parser.condition()?;
        parser.operands()?;
        parser.options()?;
        parser.cursor.eat(";");
        if parser.cursor.rest.trim().is_empty() {
            Ok(parser.parsed)
        } else {
            Err(parser.cursor.expected("the end of the instruction"))
        }
    }

    fn mnemonic(&'static self, cursor: &mut Cursor) -> Result<&'static Form> {
        let mut start = *cursor;
        let mnemonic = cursor.take_while(|letter| letter.is_ascii_alphanumeric() || "._".contains(letter));
        let (name, suffix) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
        let opcode =
            self.opcode_named(name).ok_or_else(|| start.expected(&format!("an instruction of {}", self.platform)))?;
        let table = |ahead: &mut Cursor| {
            truth_table::read_term(ahead.rest)
                .map(|(table, rest)| (table.into(), ahead.rest = &ahead.rest[ahead.rest.len() - rest.len()..]).0)
        };
        let form = match opcode.row.shape {
            OpcodeShape::TruthTable => integer(suffix)
                .or_else(|| cursor.attempt(table))
                .and_then(|table| opcode.form(self.platform, table.try_into().ok()?)),
            _ => self.form_named(mnemonic),
        };
        form.ok_or_else(|| {
            let examples: Vec<&str> =
                opcode.variants.iter().flatten().map(|variant| &*variant.mnemonic).take(16).collect();
            start.mistake(format_args!("{} has no `{mnemonic}`, but it has {}", self.platform, examples.join(", ")))
        })
    }
}

/// Counted in halves.
fn flag(cursor: &mut Cursor) -> Result<u8> {
    cursor.require("a flag such as `f0.1`", |ahead| {
        let register =
            Register::named(ahead.word()).filter(|register| register.file == File::Flag && register.number < 8)?;
        let half = ahead.attempt(|ahead| ahead.eat(".").then(|| integer(ahead.word()))?).unwrap_or(0);
        (half < 2).then_some(2 * register.number + half as u8)
    })
}

fn predicate(cursor: &mut Cursor) -> Result<(bool, Option<(Predicate, u8)>)> {
    if !cursor.eat("(") {
        return Ok((false, None));
    }
    let (ignores_mask, mut predicate) = (cursor.eat("W"), None);
    if !ignores_mask || cursor.eat("&") {
        let (is_inverted, flag) = (cursor.eat("~"), flag(cursor)?);
        let grouping = if cursor.eat(".") { cursor.name("a group such as `any16h`")? } else { Grouping::Own };
        predicate = Some((Predicate { grouping, is_inverted }, flag));
    }
    cursor.expect(")").map(|()| (ignores_mask, predicate))
}

impl Parser<'_> {
    fn begin(&mut self, part: InstructionPart) {
        self.parsed.starts.push((part, self.cursor.at()));
    }

    fn channels(&mut self) -> Result<()> {
        self.begin(InstructionPart::Channels);
        let (cursor, instruction) = (&mut self.cursor, &mut self.parsed.instruction);
        let mut ahead = *cursor;
        let is_written = ahead.eat("(") && integer(ahead.word()).is_some();
        if !is_written && !instruction.form.layout.shows_channels() {
            return Ok(());
        }
        cursor.require("the channels, such as `(16|M0)`,", |ahead| ahead.eat("(").then_some(()))?;
        instruction.channels = cursor.number("the number of channels")?;
        if cursor.eat("|") {
            cursor.expect("M")?;
            instruction.first_channel = cursor.number("the first channel")?;
        }
        cursor.expect(")")
    }

    fn condition(&mut self) -> Result<()> {
        self.begin(InstructionPart::Condition);
        let (mut start, instruction) = (self.cursor, &mut self.parsed.instruction);
        instruction.condition = self.cursor.attempt(|ahead| {
            if !ahead.eat("(") {
                return None;
            }
            let condition = ahead.word().parse().ok()?;
            ahead.eat(")").then_some(condition)
        });
        if instruction.condition.is_some() {
            let flag = flag(&mut self.cursor)?;
            if std::mem::replace(&mut instruction.flag, flag) != flag && instruction.predicate.is_some() {
                return Err(start.mistake("the condition must have the same flag as the predicate"));
            }
        }
        Ok(())
    }

    fn operands(&mut self) -> Result<()> {
        let layout = &self.parsed.instruction.form.layout;
        if let Some(slot) = &layout.destination {
            self.begin(InstructionPart::Destination);
            self.parsed.instruction.saturates = self.cursor.eat("(sat)");
            self.parsed.instruction.destination = Some(self.register_operand(slot, true)?);
        }
        for (position, slot) in layout.sources.iter().enumerate() {
            if position < layout.source_count(self.parsed.instruction.sources.first()) {
                self.begin(InstructionPart::Source(position));
                let source = self.source(slot)?;
                self.parsed.instruction.sources.push(source);
            }
        }
        // A register has both labels, and `null` may stand for the second.
        if self.parsed.instruction.form.row.shape == OpcodeShape::IndirectBranch(2)
            && self.parsed.instruction.sources.len() == 1
        {
            self.cursor.eat("null");
        }
        if layout.message.is_some() {
            let length = self.cursor.eat(":").then(|| self.cursor.number("the payload's length")).transpose()?;
            self.begin(InstructionPart::Extended);
            let offset = self.cursor.attempt(|ahead| {
                let offset = ahead.number("").ok()?;
                ahead.eat(":").then_some(offset)
            });
            let offset = offset.unwrap_or(0);
            let extended = self.descriptor()?;
            self.begin(InstructionPart::Descriptor);
            self.parsed.instruction.message =
                Some(Message { descriptor: self.descriptor()?, extended, offset, length });
        }
        Ok(())
    }

    fn descriptor(&mut self) -> Result<Descriptor> {
        match self.cursor.eat("a0.") {
            true => self.cursor.number("an element of `a0`").map(Descriptor::Register),
            false => self.cursor.number("a descriptor of 32 bits").map(Descriptor::Immediate),
        }
    }

    fn options(&mut self) -> Result<()> {
        self.begin(InstructionPart::Options);
        let (cursor, Instruction { options, scoreboard, .. }) = (&mut self.cursor, &mut self.parsed.instruction);
        let mut has_more = cursor.eat("{") && !cursor.eat("}");
        while has_more {
            let (mut start, word) = (*cursor, cursor.word());
            let is_first = if cursor.eat("@") {
                let pipe = word.parse().map_err(|_| start.expected("a pipe, such as `I` or `F`,"))?;
                scoreboard.distance.replace((pipe, cursor.number("a distance")?)).is_none()
            } else if word.is_empty() && cursor.eat("$") {
                let token = cursor.number("a token")?;
                let usage = cursor.require("`.src` or `.dst`", |ahead| {
                    ahead.take_while(|letter| letter == '.' || letter.is_ascii_alphabetic()).parse().ok()
                })?;
                scoreboard.token.replace((usage, token)).is_none()
            } else if word.eq_ignore_ascii_case("NoAccSBSet") {
                !std::mem::replace(&mut scoreboard.skips_accumulator, true)
            } else {
                // Nothing is compacted unless it says so.
                let all = Options::all()
                    .iter_names()
                    .chain([("NoCompact", Options::empty()), ("Uncompacted", Options::empty())]);
                *options |= { all }
                    .find(|(name, _)| name.eq_ignore_ascii_case(word))
                    .ok_or_else(|| start.expected("an option"))?
                    .1;
                true
            };
            if !is_first {
                return Err(start.mistake("an instruction takes one distance and one token at most"));
            }
            has_more = cursor.eat(",");
            if !has_more {
                cursor.expect("}")?;
            }
        }
        Ok(())
    }
}
