//! A 64-bit value crosses lanes in two halves. They are one read while patterns are looked for, and two again afterwards.
//!
//! ```text
//! %low = readlane (trunc %x) 5    =>   %y = readlane %x 5
//! %high = readlane (high %x) 5
//! %y = pack %low %high
//! ```

use std::collections::BTreeMap;

use crate::passes::pass::Pass;
use crate::{Builder, Op, Type, Value};

pub const JOIN: Pass = Pass::new("wide-reads", join);
pub const SPLIT: Pass = Pass::new("narrow-reads", split).regrouping();

fn is_read(op: Op) -> bool {
    matches!(op, Op::ReadFirst | Op::ReadLane)
}

fn join(b: &mut Builder) -> bool {
    let layout = b.layout();
    let schedule = &layout.schedule;
    let mut pairs: Vec<[Value; 2]> = schedule.values.iter().filter_map(|&pack| b.as_op(Op::Pack, pack)).collect();
    let reads_of = |half: Op| {
        let reads = b.pinned().filter(|&(_, read)| is_read(b[read].op));
        reads
            .filter_map(|(block, read)| Some(((block, b.as_unary(half, b[read].args[0])?), read)))
            .collect::<BTreeMap<_, _>>()
    };
    let highs = reads_of(Op::High);
    pairs.extend(reads_of(Op::Trunc).into_iter().filter_map(|(whole, low)| Some([low, *highs.get(&whole)?])));
    let mut changed = false;
    for halves @ [low, high] in pairs {
        let (op, block) = (b[low].op, schedule.block(low));
        if !is_read(op)
            || b[high].op != op
            || low == high
            || schedule.block(high) != block
            || b[low].args[1..] != b[high].args[1..]
        {
            continue;
        }
        // The whole read stands where the later half did, so nothing before that may need the earlier one.
        let positions = halves.map(|half| b[block].body.iter().position(|&value| value == half).unwrap_or(0));
        let (first, last) = (positions[0].min(positions[1]), positions[0].max(positions[1]));
        let between: Vec<Value> =
            b[block].body[first + 1..=last].iter().flat_map(|&value| b[value].args.clone()).collect();
        if b.depends_on(&between, &[b[block].body[first]]) {
            continue;
        }
        b.origin = b[low].origin;
        let mut args = b[low].args.clone();
        args[0] = b.pack(args[0], b[high].args[0]);
        let whole = b.unplaced(op, Type::I64, &args);
        b[block].body.insert(last, whole);
        let parts = [b.low(whole), b.high(whole)];
        halves.into_iter().zip(parts).for_each(|(half, part)| b.replace(half, part));
        changed = true;
    }
    changed
}

fn split(b: &mut Builder) -> bool {
    let wide: Vec<_> = b.pinned().filter(|&(_, value)| is_read(b[value].op) && b[value].ty == Type::I64).collect();
    for &(block, read) in &wide {
        let node = b[read].clone();
        b.origin = node.origin;
        let halves = [b.low(node.args[0]), b.high(node.args[0])]
            .map(|half| b.unplaced(node.op, Type::I32, &[&[half], &node.args[1..]].concat()));
        let position = b[block].body.iter().position(|&value| value == read).unwrap_or(0);
        b[block].body.splice(position..position, halves);
        let whole = b.pack(halves[0], halves[1]);
        b.replace(read, whole);
    }
    !wide.is_empty()
}
