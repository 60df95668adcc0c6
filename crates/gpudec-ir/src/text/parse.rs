use std::str::{FromStr, SplitWhitespace};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::{
    Block, Contents, Fence, Function, Object, ObjectId, Op, Param, ParamKind, Signature, Terminator, Type, Value,
};

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("line {line}: cannot read `{text}`")]
pub struct ParseError {
    pub line: usize,
    pub text: String,
}

/// Reads a function as written, without simplifying or verifying it.
pub fn parse(text: &str) -> Result<Function, ParseError> {
    let (values, blocks) = Default::default();
    let mut parser = Parser { function: Function::new(Signature::default()), values, blocks, block: Function::ENTRY };
    let lines = text.lines().map(|line| line.split(';').next().unwrap_or(line).trim()).zip(1..);
    let lines = lines.filter(|(text, _)| !text.is_empty());
    // Phis name values and edges that come later, so they get their arguments in a second reading.
    for step in [Parser::line, Parser::phi_arguments] {
        for (text, line) in lines.clone() {
            step(&mut parser, text).ok_or_else(|| ParseError { line, text: text.to_owned() })?;
        }
    }
    Ok(parser.function)
}

struct Parser<'a> {
    function: Function,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
    block: Block,
}

fn next<T: FromStr>(words: &mut SplitWhitespace) -> Option<T> {
    words.next()?.parse().ok()
}

impl<'a> Parser<'a> {
    fn line(&mut self, text: &'a str) -> Option<()> {
        let mut words = text.split_whitespace();
        let terminator = match words.next()? {
            "kernel" => return self.header(text.strip_prefix("kernel")?),
            "group" => {
                self.function.signature.group_size = Some([next(&mut words)?, next(&mut words)?, next(&mut words)?]);
                return Some(());
            }
            "object" => {
                let (space, size) = (next(&mut words)?, next(&mut words)?);
                let object = Object { name: None, space, size, element: None, contents: Contents::Uninitialized };
                self.function.signature.objects.push(object);
                return Some(());
            }
            "return" => Terminator::Return,
            "jump" => Terminator::Jump(self.block(words.next()?)),
            "mask" => Terminator::Mask(self.value(words.next()?)?, self.block(words.next()?)),
            "branch" => {
                Terminator::Branch(self.value(words.next()?)?, [self.block(words.next()?), self.block(words.next()?)])
            }
            name if name.starts_with('%') => return self.definition(name, words),
            label => {
                self.block = self.block(label.strip_suffix(':')?);
                return Some(());
            }
        };
        self.function.terminate(self.block, terminator);
        Some(())
    }

    fn header(&mut self, text: &str) -> Option<()> {
        let (name, params) = text.strip_suffix(')')?.split_once('(')?;
        self.function.signature.name = name.trim().to_owned();
        for param in params.split(',').filter(|param| !param.trim().is_empty()) {
            let mut words = param.split_whitespace();
            let kind = match words.next()? {
                "struct" => ParamKind::Struct { name: None, size: next(&mut words)? },
                word => match word.parse() {
                    Ok(space) => {
                        ParamKind::Pointer { space, pointee: next(&mut words), qualifiers: Default::default() }
                    }
                    Err(_) => ParamKind::Value(word.parse().ok()?),
                },
            };
            self.function.signature.params.push(Param { name: None, kind });
        }
        Some(())
    }

    fn definition(&mut self, name: &'a str, mut words: SplitWhitespace<'a>) -> Option<()> {
        words.next().filter(|&word| word == "=")?;
        let ty: Type = next(&mut words)?;
        let op = self.operation(&mut words)?;
        let value = if op == Op::Phi {
            self.function.add_phi(self.block, ty, 0)
        } else {
            let args: Vec<Value> = words.map(|word| self.value(word)).collect::<Option<_>>()?;
            let value = self.function.add_node(op, ty, &args, 0);
            self.function[self.block].body.extend(op.is_pinned().then_some(value));
            value
        };
        self.values.insert(name, value).is_none().then_some(())
    }

    fn operation(&mut self, words: &mut SplitWhitespace) -> Option<Op> {
        let mut op: Op = next(words)?;
        match &mut op {
            Op::Const(bits) => *bits = next(words)?,
            Op::Aperture(space) => *space = next(words)?,
            Op::Image(kind) => *kind = next(words)?,
            Op::Call(_) | Op::Invoke(_) | Op::Print(_) => return None,
            Op::Param(index) | Op::Handle(index) => *index = next(words)?,
            Op::Member { param, offset } => (*param, *offset) = (next(words)?, next(words)?),
            Op::WorkItem(query, dimension) => (*query, *dimension) = (next(words)?, next(words)?),
            Op::Address(object) => {
                *object = ObjectId::new(words.next()?.strip_prefix('@')?.parse::<u16>().ok()?.into())
            }
            Op::Math(function) => *function = next(words)?,
            Op::Geometry(function) => *function = next(words)?,
            Op::Row(size) => *size = next(words)?,
            Op::Field { size, offset } => (*size, *offset) = (next(words)?, next(words)?),
            Op::Extract(lane) => *lane = next(words)?,
            Op::Index(element) => *element = next(words)?,
            Op::Load(access) | Op::Store(access) => *access = next(words)?,
            Op::Atomic(kind) | Op::Reduce(kind) | Op::Scan(kind) => *kind = next(words)?,
            Op::Barrier(fences) => *fences = next(words)?,
            Op::Fence(fence) => {
                *fence = match words.next()? {
                    "wait" => Fence::Wait(next(words)?),
                    order => Fence::Orders(order.parse().ok()?, next(words)?),
                }
            }
            Op::Opaque(note) | Op::Gap { note, .. } | Op::Expect(note) => {
                *note = self.function.signature.note("note", "")
            }
            _ => {}
        }
        Some(op)
    }

    fn phi_arguments(&mut self, text: &'a str) -> Option<()> {
        match text.split_whitespace().collect::<Vec<_>>().as_slice() {
            [label] if label.ends_with(':') => self.block = self.block(label.trim_end_matches(':')),
            [name, "=", _, "phi", pairs @ ..] => {
                let phi = self.value(name)?;
                for from in self.function[self.block].predecessors.clone() {
                    let pair = pairs.chunks_exact(2).find(|pair| self.blocks.get(pair[0]) == Some(&from))?;
                    let arg = self.value(pair[1])?;
                    self.function[phi].args.push(arg);
                }
            }
            _ => {}
        }
        Some(())
    }

    /// The first block that is named is the entry.
    fn block(&mut self, name: &'a str) -> Block {
        let is_first = self.blocks.is_empty();
        *self.blocks.entry(name).or_insert_with(|| if is_first { Function::ENTRY } else { self.function.add_block() })
    }

    fn value(&mut self, word: &str) -> Option<Value> {
        let Some((ty, number)) = word.split_once(':') else { return self.values.get(word).copied() };
        let ty: Type = ty.parse().ok()?;
        let bits = match number.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok()?,
            None => number.parse::<i64>().ok()? as u64,
        };
        Some(self.function.intern(Op::Const(bits & ty.mask()), ty, &[], 0))
    }
}
