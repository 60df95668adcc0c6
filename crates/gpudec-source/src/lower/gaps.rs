//! Marks for what could not be translated.

use gpudec_ir::{Contents, Function, Op, Value};

use crate::syntax::{Called, Expr};

/// A place where the output calls an undeclared function, because the binary could not be translated there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// The address of the instruction.
    pub origin: u64,
    pub cause: String,
}

/// Gives the instruction at an address.
pub type Describe<'a> = &'a dyn Fn(u64) -> String;

pub struct Gaps<'a> {
    describe: Describe<'a>,
    pub found: Vec<Gap>,
}

impl<'a> Gaps<'a> {
    pub fn new(describe: Describe<'a>) -> Gaps<'a> {
        Gaps { describe, found: Vec::new() }
    }

    /// A call that no compiler will pass over, with the instruction that it stands for.
    pub fn mark(&mut self, name: &str, cause: &str, origin: u64, args: Vec<Expr>) -> Expr {
        self.found.push(Gap { origin, cause: cause.to_owned() });
        Expr::call(Called::Missing(name.into()), args).remarked(&format!("{origin:#x}: {}", (self.describe)(origin)))
    }

    pub fn finish(mut self) -> Vec<Gap> {
        self.found.sort();
        self.found.dedup();
        self.found
    }
}

/// A short name for a value that has no translation, and why it has none.
pub fn explain(function: &Function, value: Value) -> (&str, &str) {
    let (op, signature) = (function[value].op, &function.signature);
    if let Some(note) = op.note() {
        return (&signature.notes[note].name, &signature.notes[note].cause);
    }
    match op {
        Op::Member { .. } => {
            ("descriptor", "the descriptor of an image or a sampler is read in a way that is not understood")
        }
        Op::Stale => {
            ("shared_scalar", "a scalar register carries a value from code that only other lanes may have run")
        }
        Op::Address(object) if matches!(signature.objects[object].contents, Contents::Prints(_)) => {
            ("printf", "what is printed here cannot be put together again")
        }
        Op::Address(_) => ("launch_data", "the kernel's launch data is used other than by reading fixed fields"),
        Op::IntToPtr | Op::PtrToInt => ("address", "a local or private address cannot be traced to its array"),
        Op::Intrinsic(_) => (op.name(), "the instruction is not part of a sequence that is understood"),
        _ if op.crosses_lanes()
            || matches!(op, Op::Active | Op::AnyActive | Op::LaneBit | Op::LanesBelow | Op::WriteLane) =>
        {
            (op.name(), "this is work across the lanes of a wavefront, which is not translated")
        }
        _ => (op.name(), "the language has no way to say this"),
    }
}
