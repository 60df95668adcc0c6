//! The rules for after vectors are made.

use crate::Phase;
use crate::rewriting::{Rule, Site, rule};
use crate::{Builder, Op, Value};

pub(crate) const RULES: &[Rule] = &[
    rule("whole-vector", Phase::Vector, &[Op::Vector], super::casts::vector_of_lanes),
    rule("swizzles", Phase::Vector, &[Op::Vector], swizzles),
    // Earlier, it would make one lane unlike its neighbours.
    rule("last-times-one", Phase::Vector, &[Op::FMul], super::floats::times_one),
];

/// Neighbouring lanes that come from one vector are a swizzle of it.
fn swizzles(b: &mut Builder, site: &Site) -> Option<Value> {
    let is_splat = site.args.iter().all(|&arg| arg == site.args[0]) && b.as_constant(site.args[0]).is_none();
    let source = |&arg: &Value| match b[arg].op {
        Op::Extract(lane) if b[b[arg].args[0]].ty.lanes <= 16 => (b[arg].args[0], lane),
        _ => (arg, 0),
    };
    let sources: Vec<(Value, u8)> = site.args.iter().map(source).collect();
    let runs: Vec<_> =
        sources.chunk_by(|left, right| left.0 == right.0 && (is_splat || b[left.0].ty.is_vector())).collect();
    if runs.len() == sources.len() || sources.len() > 4 {
        return None;
    }
    let pieces = runs.into_iter().map(|run| {
        let (source, mut lanes) = (run[0].0, [0; 4]);
        lanes.iter_mut().zip(run).for_each(|(lane, part)| *lane = part.1);
        let ty = site.ty.vector(run.len() as u32);
        match run.len() {
            1 => b.extract(source, lanes[0].into()),
            count if ty == b[source].ty && lanes[..count] == [0, 1, 2, 3][..count] => source,
            _ => b.build(Op::Swizzle(lanes), ty, &[source]),
        }
    });
    let pieces: Vec<Value> = pieces.collect();
    Some(if let [only] = *pieces { only } else { b.build(Op::Join, site.ty, &pieces) })
}
