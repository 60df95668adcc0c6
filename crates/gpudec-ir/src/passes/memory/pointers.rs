//! Finds the pointer that each address starts from. Afterwards every address is a base moved by a number of bytes.
//!
//! ```text
//! a = c ? ptrtoint(left) : ptrtoint(right)  =>  p = c ? left : right
//! store inttoptr(a + 4 * i), x                  store (index i8 p, 4 * i), x
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Linear, Live, Term, sized};
use crate::passes::pass::Pass;
use crate::{Builder, Contents, Element, Function, ObjectId, Op, Space, Type, Value};

pub const PASS: Pass = Pass::new("pointers", recover);

fn recover(b: &mut Builder) -> bool {
    let live = b.live();
    let own = b.signature.objects.iter().filter(|(_, object)| matches!(object.contents, Contents::Uninitialized));
    let own_memory = own.map(|(id, object)| (object.space, id)).collect();
    let mut recovery = Recovery { spaces: derived_from_pointers(b, &live), pointers: SecondaryMap::new(), own_memory };
    let addresses: Vec<Value> = live.values.iter().copied().filter(|&value| b[value].op == Op::IntToPtr).collect();

    // Only the phis and selections that some address starts from become pointers.
    let mut choices = EntitySet::new();
    let mut work: Vec<Value> = addresses.iter().map(|&address| b[address].args[0]).collect();
    while let Some(address) = work.pop() {
        if let (Some(base), _) = recovery.split(b, address)
            && b[base].op != Op::PtrToInt
            && choices.insert(base)
        {
            work.extend(b[base].args.iter().filter(|&&arg| b[arg].ty != Type::BOOL));
        }
    }
    let choices: Vec<Value> = live.values.iter().copied().filter(|&value| choices.contains(value)).collect();
    for &choice in &choices {
        let (node, space) = (b[choice].clone(), recovery.spaces[choice].unwrap_or_default());
        b.origin = node.origin;
        recovery.pointers[choice] = Some(if node.op == Op::Phi {
            b.add_phi(live.home(choice), Type::pointer(space), node.origin)
        } else {
            let [then, otherwise] = [1, 2].map(|index| recovery.pointer_in(b, node.args[index], space));
            b.select(node.args[0], then, otherwise)
        });
    }
    let mut replacements = Vec::new();
    for &choice in &choices {
        let (node, Some(pointer)) = (b[choice].clone(), recovery.pointers[choice]) else { continue };
        if node.op == Op::Phi {
            let space = recovery.spaces[choice].unwrap_or_default();
            b[pointer].args = node.args.iter().map(|&arg| recovery.pointer_in(b, arg, space)).collect();
            b[pointer].shared = node.shared;
        }
        replacements.push((choice, b.to_bits(pointer)));
    }
    // The accesses are redirected rather than the conversions replaced, since a conversion may now be a base itself.
    for &access in live.values.iter().filter(|&&value| b[value].op.accesses_memory()).collect::<Vec<_>>() {
        let old = b[b[access].args[0]].clone();
        if let (Op::IntToPtr, Some(space)) = (old.op, old.ty.space()) {
            b.origin = old.origin;
            b[access].args[0] = recovery.pointer(b, old.args[0], space);
        }
    }
    replacements.into_iter().for_each(|(old, new)| b.replace(old, new));
    !addresses.is_empty()
}

/// A pointer from a number. In a function that is called, a local or private one counts from a parameter.
fn untraced(b: &mut Builder, address: Value, space: Space) -> Value {
    let ty = Type::pointer(space);
    let param = match (b.signature.frame, space) {
        (Some(frame), Space::Local) => frame.local,
        (Some(frame), Space::Private) => frame.private,
        _ => return b.build(Op::IntToPtr, ty, &[address]),
    };
    let base = b.build(Op::Param(param), ty, &[]);
    let moved = b.index(Element::BYTE, base, address);
    b.build(Op::Bitcast, ty, &[moved])
}

/// For each integer that may be a pointer plus an offset, that pointer's space.
fn derived_from_pointers(function: &Function, live: &Live) -> SecondaryMap<Value, Option<Space>> {
    let users = live.users(function);
    let mut spaces: SecondaryMap<Value, Option<Space>> = sized(function.value_count());
    let roots = live
        .values
        .iter()
        .filter_map(|&value| Some((value, function[function.as_unary(Op::PtrToInt, value)?].ty.space()?)));
    let mut work: Vec<(Value, Space)> = roots.collect();
    while let Some((value, space)) = work.pop() {
        if spaces[value].is_none() {
            spaces[value] = Some(space);
            let carries = |user: &&Value| match function[**user].op {
                Op::Add | Op::Or | Op::Phi | Op::Select => true,
                Op::Sub => function[**user].args[0] == value,
                _ => false,
            };
            work.extend(users[value].iter().filter(carries).map(|&user| (user, space)));
        }
    }
    spaces
}

struct Recovery {
    spaces: SecondaryMap<Value, Option<Space>>,
    /// The pointers that replace phis and selections.
    pointers: SecondaryMap<Value, Option<Value>>,
    own_memory: Vec<(Space, ObjectId)>,
}

impl Recovery {
    /// The term of an address that is its base, and the rest.
    fn split(&self, function: &Function, address: Value) -> (Option<Value>, Linear) {
        let mut sum = Linear::partial_sum(function, function[address].ty, &[(address, 1)], |value, _| {
            self.spaces[value].is_some()
        });
        let is_base = |&(value, scale): &(Value, u64)| {
            scale == 1
                && self.spaces[value].is_some()
                && function[value].ty == sum.ty
                && matches!(function[value].op, Op::PtrToInt | Op::Phi | Op::Select)
        };
        let base = sum
            .values()
            .filter(is_base)
            .map(|(value, _)| value)
            .min_by_key(|&value| function[value].op != Op::PtrToInt);
        base.inspect(|&base| sum.add(Term::Value(base), u64::MAX));
        (base, sum)
    }

    /// An address as a pointer, in the space of its base. Without a base it lies in `space`.
    fn pointer(&self, b: &mut Builder, address: Value, space: Space) -> Value {
        let (base, offset) = self.split(b, address);
        let own_memory = self.own_memory.iter().find(|own| own.0 == space);
        let (base, offset) =
            match (base.and_then(|base| self.pointers[base].or(b.as_unary(Op::PtrToInt, base))), own_memory) {
                (Some(base), _) => (base, offset.build(b)),
                (None, Some(&(_, object))) => (b.build(Op::Address(object), Type::pointer(space), &[]), address),
                (None, None) => {
                    // Small steps from one address are the members of what it points to.
                    let is_small = |&(_, step): &(Value, u64)| step < 1 << 16;
                    let (start, step) = b.with_constant(Op::Add, address).filter(is_small).unwrap_or((address, 0));
                    (untraced(b, start, space), b.constant(offset.ty, step))
                }
            };
        b.index(Element::BYTE, base, offset)
    }

    /// As `pointer`, converted if its base is in another space.
    fn pointer_in(&self, b: &mut Builder, address: Value, space: Space) -> Value {
        let pointer = self.pointer(b, address, space);
        if b[pointer].ty.space() == Some(space) {
            return pointer;
        }
        let (bits, zero) = (b.to_bits(pointer), b.constant(space.address_type(), 0));
        let converted = b.build(Op::IntToPtr, Type::pointer(space), &[bits]);
        b.index(Element::BYTE, converted, zero)
    }
}
