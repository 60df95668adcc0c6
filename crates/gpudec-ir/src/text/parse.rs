//! Reads the text form.

use rustc_hash::FxHashMap;

use super::declarations::{read_interface, read_signature};
use super::settings::settings;
use crate::shader::Interface;
use crate::{
    Block, Function, Handle, Intrinsic, Note, Op, Param, ParamKind, Qualifiers, Signature, Terminator, Type, Value,
    float_bits,
};

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("line {line}: cannot read `{text}`")]
pub struct ParseError {
    pub line: usize,
    pub text: String,
}

/// Reads one function as written, without simplifying or verifying it.
pub fn parse(text: &str) -> Result<Function, ParseError> {
    parse_function(&numbered_lines(text), &[])
}

/// Reads an interface and its functions, which may use the `intrinsics` of a front.
pub fn parse_all(text: &str, intrinsics: &'static [Intrinsic]) -> Result<(Interface, Vec<Function>), ParseError> {
    let (lines, mut interface) = (numbered_lines(text), Interface::default());
    let is_code = |line: &Line| line.0.starts_with("kernel ");
    let (declarations, code) = lines.split_at(lines.iter().position(is_code).unwrap_or(lines.len()));
    for &line in declarations {
        let read = line.0.split_once(' ').and_then(|(name, value)| read_interface(&mut interface, name, value));
        read.ok_or_else(|| unreadable(line))?;
    }
    let functions = code.chunk_by(|_, next| !is_code(next)).map(|lines| parse_function(lines, intrinsics));
    Ok((interface, functions.collect::<Result<_, _>>()?))
}

type Line<'a> = (&'a str, usize);

fn numbered_lines(text: &str) -> Vec<Line<'_>> {
    text.lines().map(str::trim).zip(1..).filter(|(text, _)| !text.is_empty() && !text.starts_with('#')).collect()
}

fn unreadable((text, line): Line) -> ParseError {
    ParseError { line, text: text.to_owned() }
}

fn parse_function(lines: &[Line], intrinsics: &'static [Intrinsic]) -> Result<Function, ParseError> {
    let (function, (values, blocks, phis)) = (Function::new(Signature::default()), Default::default());
    let mut parser = Parser { function, intrinsics, values, blocks, block: None, phis };
    lines.iter().filter_map(|line| line.0.strip_suffix(':')).for_each(|label| parser.add_block(label));
    lines.iter().try_for_each(|&line| parser.line(line).ok_or_else(|| unreadable(line)))?;
    for (line, block, phi, pairs) in std::mem::take(&mut parser.phis) {
        parser.phi_arguments(block, phi, &pairs).ok_or_else(|| unreadable(line))?;
    }
    Ok(parser.function)
}

struct Parser<'a> {
    function: Function,
    intrinsics: &'static [Intrinsic],
    values: FxHashMap<String, Value>,
    blocks: FxHashMap<String, Block>,
    /// None before the first label.
    block: Option<Block>,
    /// They name values and edges that come later, so they get their arguments last.
    phis: Vec<(Line<'a>, Block, Value, Vec<String>)>,
}

fn number(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse::<i64>().ok().map(|number| number as u64),
    }
}

fn param(words: &[&str]) -> Option<ParamKind> {
    Some(match *words {
        ["struct", size] => ParamKind::Struct { name: None, size: size.parse().ok()? },
        ["sampler"] => ParamKind::Handle(Handle::Sampler),
        ["image", dimension, ..] => ParamKind::Handle(Handle::Image {
            dimension: dimension.parse().ok()?,
            is_written: words.contains(&"written"),
        }),
        [first, ..] => match first.parse() {
            Ok(space) => {
                let [constant, volatile, restrict] =
                    ["const", "volatile", "restrict"].map(|word| words.contains(&word));
                let pointee = words.get(1).and_then(|word| word.parse().ok());
                ParamKind::Pointer { space, pointee, qualifiers: Qualifiers { constant, volatile, restrict } }
            }
            Err(_) => ParamKind::Value(first.parse().ok()?),
        },
        [] => return None,
    })
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: Line<'a>) -> Option<()> {
        match line.0.split_once(' ') {
            Some(("kernel", rest)) => return self.header(rest),
            Some((name, value)) if self.block.is_none() => {
                return read_signature(&mut self.function.signature, name, value);
            }
            _ => {}
        }
        let words = shlex::split(line.0)?;
        let terminator = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["return"] => Terminator::Return,
            ["jump", next] => Terminator::Jump(self.block(next)?),
            ["mask", test, next] => Terminator::Mask(self.value(test)?, self.block(next)?),
            ["branch", test, then, otherwise] => {
                Terminator::Branch(self.value(test)?, [self.block(then)?, self.block(otherwise)?])
            }
            [label] if label.ends_with(':') => {
                self.block = self.block(label.trim_end_matches(':'));
                return Some(());
            }
            [name, "=", ty, ref rest @ ..] => {
                let value = self.definition(line, ty.parse().ok()?, rest)?;
                if self.values.insert(name.to_owned(), value).is_some() {
                    return None;
                }
                return Some(());
            }
            ref effect => return self.definition(line, Type::VOID, effect).map(drop),
        };
        self.function.terminate(self.block?, terminator);
        Some(())
    }

    fn header(&mut self, text: &str) -> Option<()> {
        let (name, params) = text.strip_suffix(')')?.rsplit_once('(')?;
        self.function.signature.name = shlex::split(name)?.concat();
        for words in params.split(',').filter(|words| !words.trim().is_empty()) {
            let kind = param(&words.split_whitespace().collect::<Vec<_>>())?;
            self.function.signature.params.push(Param { name: None, kind });
        }
        Some(())
    }

    fn definition(&mut self, line: Line<'a>, ty: Type, words: &[&str]) -> Option<Value> {
        let (words, origin) = match words {
            [rest @ .., "at", address] => (rest, number(address)?),
            _ => (words, line.1 as u64),
        };
        let mut words = words.iter().copied();
        let op = self.operation(&mut words)?;
        if op == Op::Phi {
            let (phi, pairs) =
                (self.function.add_phi(self.block?, ty, origin), Vec::from_iter(words.map(str::to_owned)));
            self.function[phi].shared = pairs.last().is_some_and(|word| word == "shared");
            self.phis.push((line, self.block?, phi, pairs));
            return Some(phi);
        }
        let args: Vec<Value> = words.map(|word| self.value(word)).collect::<Option<_>>()?;
        let value = self.function.add_node(op, ty, &args, origin);
        self.function[self.block?].body.extend(op.is_pinned().then_some(value));
        Some(value)
    }

    fn operation<'w>(&mut self, words: &mut impl Iterator<Item = &'w str>) -> Option<Op> {
        let name = words.next()?;
        let mut op =
            name.parse().ok().or_else(|| self.intrinsics.iter().find(|own| own.name == name).map(Op::Intrinsic))?;
        settings(&mut op).into_iter().try_for_each(|setting| setting.read(words.next()?))?;
        if let Some(note) = op.note_mut() {
            let (name, cause) = (words.next()?.to_owned(), words.next()?.to_owned());
            *note = self.function.signature.notes.push(Note { name, loss: cause.parse().ok(), cause });
        }
        Some(op)
    }

    fn phi_arguments(&mut self, block: Block, phi: Value, pairs: &[String]) -> Option<()> {
        if self.function[block].phis.first() == Some(&phi) {
            let blocks = &self.blocks;
            let position = |from: &Block| pairs.iter().step_by(2).position(|label| blocks.get(label) == Some(from));
            self.function[block].predecessors.sort_by_key(position);
        }
        for from in self.function[block].predecessors.clone() {
            let pair = pairs.chunks_exact(2).find(|pair| self.blocks.get(&pair[0]) == Some(&from))?;
            let arg = self.value(&pair[1])?;
            self.function[phi].args.push(arg);
        }
        Some(())
    }

    /// The first is the entry.
    fn add_block(&mut self, label: &str) {
        let block = if self.blocks.is_empty() { Function::ENTRY } else { self.function.add_block() };
        self.blocks.insert(label.to_owned(), block);
    }

    fn block(&self, label: &str) -> Option<Block> {
        self.blocks.get(label).copied()
    }

    fn value(&mut self, word: &str) -> Option<Value> {
        let Some((ty, digits)) = word.split_once(':') else { return self.values.get(word).copied() };
        let ty: Type = ty.parse().ok()?;
        let bits = number(digits).or_else(|| Some(float_bits(ty, digits.parse().ok()?)))?;
        Some(self.function.intern(Op::Const(bits & ty.mask()), ty, &[], 0))
    }
}
