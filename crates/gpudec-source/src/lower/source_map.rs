//! The instructions that each statement comes from: those of the values that are written in it, and those of the values
//! that the passes have folded into these. One of the second kind goes with the first statement that it leads to.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use gpudec_ir::{Function, Op, Value};

use crate::print::Statement;
use crate::syntax::Sources;

#[derive(Clone)]
pub struct SourceMap {
    pub(super) inlined: SecondaryMap<Value, bool>,
}

impl SourceMap {
    pub fn statements(&self, function: &Function, spans: Vec<(Range<usize>, Sources)>) -> Vec<Statement> {
        let Some(history) = &function.history else { return Vec::new() };
        let (layout, mut claimed) = (function.last_layout(), EntitySet::new());
        // A constant is shared by its users, and a phi has the address of whatever comes first after its join.
        let has_origin = |value: &Value| !matches!(function[*value].op, Op::Const(_) | Op::Undef | Op::Phi);
        let is_gone = |value: Value| !layout.schedule.is_live(value);
        let statement = |(bytes, sources): (Range<usize>, Sources)| {
            let mut work: Vec<Value> = sources.into_iter().filter(has_origin).collect();
            let (main, mut others) = (function[*work.first()?].origin, Vec::new());
            while let Some(value) = work.pop() {
                let node = &function[value];
                others.extend((!node.args.is_empty() && node.op != Op::Vector).then_some(node.origin));
                history.claim(value, is_gone, &mut claimed, &mut others);
                work.extend(node.args.iter().copied().filter(|arg| self.inlined[*arg] && has_origin(arg)));
            }
            others.sort_unstable();
            others.dedup();
            others.retain(|&other| other != main);
            others.insert(0, main);
            Some(Statement { bytes, addresses: others })
        };
        spans.into_iter().filter_map(statement).collect()
    }
}
