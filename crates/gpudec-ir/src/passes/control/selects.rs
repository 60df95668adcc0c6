//! Moves between branches and selections, toward whichever needs no flag.
//!
//! ```text
//! branch %c then else                =>    %y = select %c %a %b
//! join: %y = phi then %a, else %b
//!
//! join: %flag = phi true, false      =>    join: %y = phi %a, %b
//!       %y = select %flag %a %b
//! ```

use crate::analysis::Layout;
use crate::passes::pass::Pass;
use crate::{Args, Block, Builder, Function, Op, Terminator, Type, Value};

pub const IF_CONVERSION: Pass = Pass::new("if-conversion", from_diamonds);
pub const ON_FLAGS: Pass = Pass::new("flag-selects", on_flags_to_phis);

/// The most operations that the two sides may hold between them.
const MOST_COMPUTED: usize = 4;

/// A branch that only chooses one small value becomes a selection.
fn from_diamonds(b: &mut Builder) -> bool {
    if b.blocks().all(|block| diamond(b, block).is_none()) {
        return false;
    }
    let layout = b.layout();
    let (dominators, schedule) = (&layout.dominators, &layout.schedule);
    let mut changed = false;
    for &block in dominators.order.iter().rev() {
        let Some((condition, [left, right, join], phi)) = diamond(b, block) else { continue };
        if schedule.list(left).len() + schedule.list(right).len() > MOST_COMPUTED {
            continue;
        }
        let Some(index) = b[join].predecessors.iter().position(|&from| from == left) else { continue };
        b.origin = b[condition].origin;
        let [then, otherwise] = [left, right].map(|from| b.incoming(phi, join, from));
        b[phi].args[index] = b.select(condition, then, otherwise);
        b.decide_branch(block, true);
        changed = true;
    }
    changed
}

/// The condition, the two sides and their join, and the one phi, if the branch that ends a block chooses nothing else.
fn diamond(f: &Function, block: Block) -> Option<(Value, [Block; 3], Value)> {
    let Terminator::Branch(condition, targets) = f[block].terminator else { return None };
    let [(left, join), (right, other)] = targets.map(|target| f.skip_empty(block, target));
    if join != other || [left, right] != targets {
        return None;
    }
    let mut chosen = f[join].phis.iter().filter(|&&phi| f.incoming(phi, join, left) != f.incoming(phi, join, right));
    let &phi = chosen.next()?;
    if chosen.next().is_some() {
        return None;
    }
    // A vector is selected by a vector of conditions.
    (!f[phi].ty.is_vector()).then_some((condition, [left, right, join], phi))
}

/// A flag may only tell which way a join was reached. What is chosen by it, or a test of it, becomes a phi of that join.
fn on_flags_to_phis(b: &mut Builder) -> bool {
    let flag_of = |f: &Function, value: Value| {
        let flag = match (f[value].op, f[value].args.as_slice()) {
            (Op::Select, &[flag, ..]) => Some(flag),
            (Op::Eq | Op::ULt | Op::SLt, &[x, y]) => f.as_constant(y).map(|_| x).or(f.as_constant(x).map(|_| y)),
            _ => None,
        };
        flag.filter(|&flag| f[flag].op == Op::Phi && is_made_of_constants(f, flag, 3))
    };
    let uses: Vec<_> = b.live().values.iter().filter_map(|&value| Some((value, flag_of(b, value)?))).collect();
    if uses.is_empty() {
        return false;
    }
    let (layout, mut replacements) = (b.layout(), Vec::new());
    for (value, flag) in uses {
        let node = b[value].clone();
        let join = layout.schedule.block(flag);
        b.origin = node.origin;
        let inputs = (0..b[flag].args.len()).map(|edge| {
            let needed = match node.op {
                Op::Select => node.args[2 - b.as_constant(b[flag].args[edge])? as usize],
                _ => value,
            };
            before_join(b, &layout, needed, (join, edge), 2)
        });
        if let Some(args) = inputs.collect::<Option<Args>>()
            && !layout.loops.is_header(join)
        {
            let phi = b.add_phi(join, node.ty, node.origin);
            b[phi].args = args;
            replacements.push((value, phi));
        }
    }
    replacements.iter().for_each(|&(old, phi)| b.replace(old, phi));
    !replacements.is_empty()
}

fn is_made_of_constants(f: &Function, value: Value, depth: u32) -> bool {
    let all = |args: &[Value]| depth > 0 && args.iter().all(|&arg| is_made_of_constants(f, arg, depth - 1));
    match f[value].op {
        Op::Const(_) => true,
        Op::ZExt => f[f[value].args[0]].ty == Type::BOOL,
        Op::Phi => all(&f[value].args),
        Op::Select => all(&f[value].args[1..]),
        _ => false,
    }
}

/// What `value` will be for a lane on one edge into a join, if that can be computed on the edge in a few steps.
fn before_join(
    b: &mut Builder,
    layout: &Layout,
    value: Value,
    (join, edge): (Block, usize),
    depth: u32,
) -> Option<Value> {
    let (node, block) = (b[value].clone(), layout.schedule.earliest(value));
    if block != join && layout.dominators.dominates(block, join) {
        return Some(value);
    }
    if node.op.is_pinned() {
        return (node.op == Op::Phi && block == join).then(|| node.args[edge]);
    }
    let args: Args = node
        .args
        .iter()
        .map(|&arg| before_join(b, layout, arg, (join, edge), depth.checked_sub(1)?))
        .collect::<Option<_>>()?;
    Some(b.build(node.op, node.ty, &args))
}
