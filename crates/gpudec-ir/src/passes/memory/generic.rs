//! Gives each access through a generic pointer its space. An address leaves global memory only by way of an aperture.
//!
//! ```text
//! store generic(pack(4, aperture private)), x  =>  store private(4), x
//! store generic(either), y                         if high(either) == aperture private: store private(either), y
//!                                                  else: store global(either), y
//! ```

use cranelift_entity::SecondaryMap;

use crate::analysis::Live;
use crate::passes::pass::Pass;
use crate::{Block, Builder, Function, Op, Space, Terminator, Type, Value};

pub const KNOWN_SPACES: Pass = Pass::new("known-spaces", resolve_known);
pub const DISPATCH: Pass = Pass::new("generic-dispatch", dispatch);

/// A bit for each space that an address, or its high half, may lie in.
type Spaces = u8;

const SPACES: [Space; 3] = [Space::Local, Space::Private, Space::Global];
const GLOBAL: Spaces = bit(Space::Global);

const fn bit(space: Space) -> Spaces {
    1 << space as u8
}

/// Each access with its block, its address, and the spaces that it may reach.
fn generic_accesses(f: &Function) -> Vec<(Block, Value, Value, Vec<Space>)> {
    let is_generic =
        |access: Value| f[access].op.accesses_memory() && f[f[access].args[0]].ty.space() == Some(Space::Generic);
    let accesses: Vec<(Block, Value)> = f.pinned().filter(|&(_, value)| is_generic(value)).collect();
    let has_apertures = || f.mentions(|op| matches!(op, Op::Aperture(_)));
    let spaces = if !accesses.is_empty() && has_apertures() { trace(f) } else { SecondaryMap::new() };
    let described = accesses.into_iter().filter_map(|(block, access)| {
        let address = f.as_unary(Op::IntToPtr, f[access].args[0])?;
        let reached = if spaces[address] == 0 { GLOBAL } else { spaces[address] };
        Some((block, access, address, SPACES.into_iter().filter(|&space| reached & bit(space) != 0).collect()))
    });
    described.collect()
}

/// First spreads the apertures, and then finds which of the values that they reach can also be global addresses.
fn trace(f: &Function) -> SecondaryMap<Value, Spaces> {
    let (mut spaces, live) = (SecondaryMap::new(), Live::of(f));
    let carriers = |value: Value| match f[value].op {
        Op::Select | Op::Pick | Op::Pack => &f[value].args[1..],
        _ if f[value].ty == Type::BOOL || f[value].op.accesses_memory() => &[],
        _ => &f[value].args[..],
    };
    let is_load = |value: Value| matches!(f[value].op, Op::Load(_) | Op::Atomic(_));
    for space in [Space::Local, Space::Private] {
        let mut is_stored = false;
        let mut changed = live.values.iter().any(|&value| f[value].op == Op::Aperture(space));
        while std::mem::take(&mut changed) {
            for &value in &live.values {
                let has = |args: &[Value]| args.iter().any(|&arg| spaces[arg] & bit(space) != 0);
                // What has been stored can come back from any load.
                let stores = f[value].op.accesses_memory() && has(&f[value].args[1..]);
                changed |= stores && !std::mem::replace(&mut is_stored, true);
                let is_reached =
                    f[value].op == Op::Aperture(space) || is_stored && is_load(value) || has(carriers(value));
                if is_reached && !has(&[value]) {
                    spaces[value] |= bit(space);
                    changed = true;
                }
            }
        }
    }
    let reached: Vec<Value> = live.values.iter().copied().filter(|&value| spaces[value] != 0).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &value in &reached {
            let is_global = |&arg: &Value| spaces[arg] == 0 || spaces[arg] & GLOBAL != 0;
            let is_address = |arg: &&Value| !matches!(f[**arg].op, Op::Const(0) | Op::Undef);
            let may_be_global = match f[value].op {
                Op::Aperture(_) => false,
                Op::Phi | Op::Select | Op::Pick => carriers(value).iter().filter(is_address).any(is_global),
                // An offset does not take an address out of its space.
                _ => carriers(value).iter().all(is_global),
            };
            if may_be_global && spaces[value] & GLOBAL == 0 {
                spaces[value] |= GLOBAL;
                changed = true;
            }
        }
    }
    spaces
}

fn pointer_in(b: &mut Builder, space: Space, address: Value) -> Value {
    let address = if space == Space::Global { address } else { low_half(b, address, 8) };
    b.build(Op::IntToPtr, Type::pointer(space), &[address])
}

/// Cuts an address short at the leaves, where the pointer that it was made from shows.
fn low_half(b: &mut Builder, address: Value, depth: u32) -> Value {
    match (b[address].op, b[address].args.clone().as_slice()) {
        (Op::Add, &[x, y]) if depth > 0 => {
            let halves = [x, y].map(|operand| low_half(b, operand, depth - 1));
            b.apply(Op::Add, &halves)
        }
        (Op::Select, &[condition, x, y]) if depth > 0 => {
            let [then, otherwise] = [x, y].map(|operand| low_half(b, operand, depth - 1));
            b.select(condition, then, otherwise)
        }
        _ => b.low(address),
    }
}

pub fn resolve_known(b: &mut Builder) -> bool {
    let mut changed = false;
    for (_, access, address, spaces) in generic_accesses(b) {
        if let [space] = *spaces {
            b.origin = b[access].origin;
            b[access].args[0] = pointer_in(b, space, address);
            b.forget_layout();
            changed = true;
        }
    }
    changed
}

/// An access that may reach several spaces becomes one access for each, under a test of the address.
fn dispatch(b: &mut Builder) -> bool {
    let accesses = generic_accesses(b);
    for (block, access, address, spaces) in accesses.iter().rev() {
        let Some(index) = b[*block].body.iter().position(|value| value == access) else { continue };
        let (rest, node) = (b.split_block(*block, index + 1), b[*access].clone());
        b[*block].body.pop();
        b.origin = node.origin;
        let (mut test, mut results) = (*block, Vec::new());
        for space in spaces {
            let mut own = test;
            if Some(space) != spaces.last() {
                let operands = [b.high(*address), b.build(Op::Aperture(*space), Type::I32, &[])];
                let (is_inside, sides) = (b.apply(Op::Eq, &operands), [b.add_block(), b.add_block()]);
                b.terminate(test, Terminator::Branch(is_inside, sides));
                [own, test] = sides;
            }
            let mut args = node.args.clone();
            args[0] = pointer_in(b, *space, *address);
            results.push(b.append(own, node.op, node.ty, &args));
            b.terminate(own, Terminator::Jump(rest));
        }
        if node.ty != Type::VOID {
            let phi = b.add_phi(rest, node.ty, node.origin);
            b[phi].args = results.into();
            b.replace(*access, phi);
        }
    }
    !accesses.is_empty()
}
