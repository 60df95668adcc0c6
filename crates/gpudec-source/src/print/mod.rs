//! The syntax tree as text, in a language's [`Spelling`].

mod exprs;
pub mod names;
mod statements;
mod text;
mod wrap;

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use cranelift_entity::SecondaryMap;

use self::names::Namer;
pub use self::text::{Statement, Text};
use self::wrap::Break;
pub use self::wrap::List;
use crate::syntax::{
    CallExpr, Expr, Global, Literal, Local, Locals, Notation, SharedStruct, Sources, Swizzle, Ty, Var,
};

/// All that differs between languages once the tree stands.
pub trait Spelling {
    fn style(&self) -> Style;
    /// As in a cast, and before the name in a declaration.
    fn ty(&self, ty: &Ty, out: &mut String);
    fn declaration(&self, local: &Local, name: &str, out: &mut String);
    fn literal(&self, literal: Literal, out: &mut String);
    fn global(&self, global: Global, out: &mut String);
    fn is_method(&self, _call: &CallExpr) -> bool {
        false
    }
    /// Writes the name, and says what follows it.
    fn function(&self, call: &CallExpr, out: &mut String) -> Arguments;
    /// Of a struct of the interface.
    fn member(&self, _whole: &Expr, _index: usize, _of: &SharedStruct) -> MemberName<'_> {
        MemberName::Unsaid
    }
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// What stands before each loop, and before each `if`.
    pub loop_attribute: &'static str,
    pub branch_attribute: &'static str,
    /// A loop's counter is still declared after the loop.
    pub keeps_counters: bool,
    /// A vector literal is a cast to the grammar, however much it looks like a call.
    pub casts_vectors: bool,
}

pub enum Arguments {
    Plain,
    /// With these after the call's own.
    Followed(Cow<'static, str>),
    /// The name has opened a parenthesis of its own.
    Enclosed,
    None,
}

pub enum MemberName<'a> {
    Dotted(Cow<'a, str>),
    /// It stands without its whole.
    Alone(&'a str),
    /// The whole stands for it.
    Unsaid,
}

pub struct Printer<'a, S> {
    spelling: &'a S,
    style: Style,
    locals: &'a Locals,
    /// Variables are named as they first appear, so that numbers count upward. These are places in `spelled`.
    names: SecondaryMap<Var, Range<u32>>,
    spelled: String,
    namer: &'a mut Namer,
    first_name: usize,
    depth: usize,
    /// How many expressions the one being written is inside.
    nesting: u32,
    /// Where the current line starts, and may be broken.
    line_start: usize,
    breaks: Vec<Break>,
    out: &'a mut String,
    /// Each statement's bytes in the output, if those are wanted.
    pub spans: Option<Vec<(Range<usize>, Sources)>>,
}

impl<'a, S: Spelling> Printer<'a, S> {
    pub fn new(spelling: &'a S, locals: &'a Locals, namer: &'a mut Namer, out: &'a mut String) -> Printer<'a, S> {
        let (style, (names, spelled, depth, nesting, line_start, breaks, spans)) =
            (spelling.style(), Default::default());
        Printer {
            spelling,
            style,
            locals,
            names,
            spelled,
            first_name: namer.mark(),
            namer,
            depth,
            nesting,
            line_start,
            breaks,
            out,
            spans,
        }
    }

    pub fn write(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn name(&mut self, var: Var) -> Range<usize> {
        if self.names[var].is_empty() {
            let start = self.spelled.len() as u32;
            self.spelled.push_str(self.namer.name(&self.locals[var].role));
            self.names[var] = start..self.spelled.len() as u32;
        }
        self.names[var].start as usize..self.names[var].end as usize
    }

    fn declaration(&mut self, var: Var) {
        let name = self.name(var);
        self.spelling.declaration(&self.locals[var], &self.spelled[name], self.out);
    }

    /// Writes a list of parameters after the line's opening parenthesis. Those that are no variables come as text.
    pub fn parameters(&mut self, params: impl IntoIterator<Item = Result<Var, String>>) {
        const MOST_INDENT: usize = 40;
        let mut list = List::after(self.out, MOST_INDENT);
        for param in params {
            list.open(self.out);
            match param {
                Ok(var) => self.declaration(var),
                Err(text) => self.out.push_str(&text),
            }
            list.close(self.out);
        }
    }
}

/// An expression without variables, on one line.
pub fn constant(spelling: &impl Spelling, expr: &Expr, out: &mut String) {
    match *expr {
        Expr::Literal(literal) => spelling.literal(literal, out),
        _ => Printer::new(spelling, &Locals::new(), &mut Namer::new(|_| false), out).expr(expr),
    }
}

/// The lanes of a vector, by letters or else by numbers.
fn swizzle(swizzle: Swizzle, out: &mut String) {
    let names: &[u8] = if swizzle.of <= 4 { b"xyzw" } else { b"0123456789abcdef" };
    out.push_str(if swizzle.of <= 4 { "." } else { ".s" });
    out.extend(swizzle.lanes().iter().map(|&lane| char::from(names[usize::from(lane) % names.len()])));
}

/// Masks, and numbers that are not round, are hexadecimal.
pub fn digits(Literal { bits, notation, .. }: Literal, out: &mut String) {
    let is_round = bits < 100_000 || bits.is_multiple_of(1000);
    if bits > 15 && notation == Notation::Mask || !is_round {
        out.push_str("0x");
        out.extend(
            (0..=bits.ilog2() / 4)
                .rev()
                .map(|digit| char::from(b"0123456789abcdef"[(bits >> (4 * digit) & 15) as usize])),
        );
    } else {
        out.push_str(itoa::Buffer::new().format(bits));
    }
}

/// Text that cannot end the comment that it stands in.
pub fn comment_text(text: &str) -> String {
    let printable: String =
        text.chars().map(|letter| if letter == ' ' || letter.is_ascii_graphic() { letter } else { '_' }).collect();
    printable.replace("*/", "* /").replace("/*", "/ *").replace('\\', "/").replace("??", "? ?")
}

/// Anything that could end the literal, or mislead a terminal, is escaped.
pub fn string_literal(text: &str, out: &mut String) {
    out.push('"');
    for byte in text.bytes() {
        match byte {
            b'\n' => out.push_str("\\n"),
            b'\t' => out.push_str("\\t"),
            b'"' | b'\\' | b'?' => out.extend(['\\', char::from(byte)]),
            b' '..=b'~' => out.push(char::from(byte)),
            _ => _ = write!(out, "\\{byte:03o}"),
        }
    }
    out.push('"');
}
