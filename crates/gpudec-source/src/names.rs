//! Names: what a value's role suggests, made unique and legal.

use gpudec_ir::analysis::Layout;
use gpudec_ir::shader::{Builtin, ShaderOp};
use gpudec_ir::{Function, Op, Query, Value};
use rustc_hash::{FxHashMap, FxHashSet};

const COUNTER: &str = "i";
const COUNTER_NAMES: [&str; 3] = ["i", "j", "k"];

#[derive(Clone)]
pub struct Namer {
    is_reserved: fn(&str) -> bool,
    taken: FxHashSet<String>,
    last_number: FxHashMap<String, u32>,
}

impl Namer {
    pub fn new(is_reserved: fn(&str) -> bool) -> Namer {
        Namer { is_reserved, taken: FxHashSet::default(), last_number: FxHashMap::default() }
    }

    /// An identifier as near to `wish` as is free. Any text will do, such as a name from a binary.
    pub fn name(&mut self, wish: &str) -> String {
        let mut base = identifier(wish);
        if (self.is_reserved)(&base) {
            base.insert_str(0, "my_");
        }
        let alternatives = if wish == COUNTER { &COUNTER_NAMES[..] } else { &[base.as_str()] };
        if let Some(name) = alternatives.iter().find(|&&name| self.taken.insert(name.to_owned())) {
            return (*name).to_owned();
        }
        let separator = if base.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
        let number = self.last_number.entry(base.clone()).or_insert(1);
        loop {
            *number += 1;
            let name = format!("{base}{separator}{number}");
            if !(self.is_reserved)(&name) && self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

pub fn identifier(text: &str) -> String {
    let name: String = text.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect();
    if name.starts_with(|first: char| !first.is_ascii_digit()) { name } else { format!("_{name}") }
}

/// What to call the variable that holds these values. `plain` serves where nothing better is known.
pub fn role(function: &Function, layout: &Layout, values: &[Value], plain: &'static str) -> String {
    let first = &function[values[0]];
    let source = &function[function.as_unary(Op::Trunc, values[0]).unwrap_or(values[0])];
    if let ([_], Op::WorkItem(query, dimension)) = (values, source.op) {
        let name = match query {
            Query::GlobalId => "gid",
            Query::LocalId => "lid",
            Query::GroupId => "group",
            _ => &query.to_string(),
        };
        return format!("{name}{}", ["", "_y", "_z"][usize::from(dimension)]);
    }
    let carried = values.iter().find_map(|&value| carried_role(function, layout, value));
    let role = match first.op {
        _ if first.ty.space().is_some() => "cursor",
        _ if first.ty == gpudec_ir::Type::BOOL => "holds",
        Op::Load(_) | Op::Shader(ShaderOp::Read | ShaderOp::Load) => "value",
        Op::Atomic(_) | Op::Shader(ShaderOp::Atomic(_)) => "old",
        Op::Shader(ShaderOp::FromHeap(_)) => "resource",
        Op::Shader(ShaderOp::Call(call)) => match call.builtin {
            Builtin::GetDimensions => "size",
            Builtin::SplitDouble => "halves",
            Builtin::IncrementCounter | Builtin::DecrementCounter => "slot",
            builtin if builtin.is_method() || builtin.is_combined_sample() => "texel",
            _ => plain,
        },
        Op::UDiv | Op::SDiv => "quotient",
        Op::URem | Op::SRem => "rest",
        _ => plain,
    };
    carried.unwrap_or(role).to_owned()
}

/// The role of a value that a loop adds to.
fn carried_role(function: &Function, layout: &Layout, phi: Value) -> Option<&'static str> {
    if function[phi].op != Op::Phi || !layout.loops.is_header(layout.schedule.block(phi)) {
        return None;
    }
    function[phi].args.iter().find_map(|&next| {
        let step = function.partner(Op::Add, next, phi).or(function.partner(Op::FAdd, next, phi))?;
        let is_fixed = function[step].args.is_empty() && !function[step].op.is_pinned();
        Some(if is_fixed && function[phi].ty.is_int() { COUNTER } else { "sum" })
    })
}
