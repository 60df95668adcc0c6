//! Turns byte offsets into indices, and accesses of registers' width into accesses of elements.
//!
//! Memory is only ever accessed as its own element type, as that type's lanes, or as bytes, so the output breaks no
//! aliasing or alignment rule. Declared types go first, since what flows from them shows the types of the rest.
//!
//! ```text
//! word = i32 load (index i8 data, 4 * i)  =>  x = f32 load (index f32 data, i)
//! x = f32 bitcast word
//! ```

mod access;
pub mod infer;
pub mod offsets;

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use self::offsets::MovedBase;
use crate::analysis::Live;
use crate::passes::pass::Pass;
use crate::{Builder, Element, Function, Op, ParamKind, Value};

pub const DECLARED: Pass = Pass::new("declared-elements", index_declared);
pub const INFERRED: Pass = Pass::new("inferred-elements", index_inferred);

/// Pointers that flow into each other.
#[derive(Default)]
pub struct Family {
    /// Parameters, objects and converted integers.
    pub roots: Vec<Value>,
    /// The pointers that are inputs of phis and selections.
    pub steps: Vec<Value>,
    pub accesses: Vec<Value>,
}

fn index_declared(b: &mut Builder) -> bool {
    index_families(b, true)
}

fn index_inferred(b: &mut Builder) -> bool {
    index_families(b, false)
}

fn index_families(b: &mut Builder, declared: bool) -> bool {
    let live = b.live();
    let users = live.users(b);
    let (mut pieces, mut changed) = (FxHashMap::default(), false);
    for family in families(b, &live) {
        let known = family.roots.iter().find_map(|&root| element_of(b, root));
        if known.is_some() == declared {
            let element =
                known.unwrap_or_else(|| infer::element(b, family.roots.first().copied(), &family.accesses, users));
            index_family(b, &family, element, declared, &mut pieces);
            changed = true;
        }
    }
    put_in_place(b, pieces);
    changed
}

pub fn put_in_place(b: &mut Builder, mut pieces: FxHashMap<Value, Vec<Value>>) {
    for block in b.blocks() {
        b[block].body = b[block].body.iter().flat_map(|&value| pieces.remove(&value).unwrap_or(vec![value])).collect();
    }
}

pub fn families(function: &Function, live: &Live) -> Vec<Family> {
    let is_pointer = |value: &&Value| function[**value].ty.space().is_some();
    let mut sets = UnionFind::new(function.value_count());
    let mut members = FxHashMap::default();
    for &value in live.values.iter().filter(is_pointer) {
        match (function[value].op, &function[value].args) {
            (Op::Bitcast, _) => {}
            // A member has its own type, which is the same in every struct of an array.
            (Op::Field { offset, .. }, args) => {
                _ = sets.union(value.index(), *members.entry((args[0], offset)).or_insert(value.index()))
            }
            (_, args) => args.iter().filter(is_pointer).for_each(|arg| _ = sets.union(value.index(), arg.index())),
        }
    }
    let mut families: BTreeMap<usize, Family> = BTreeMap::new();
    for &value in &live.values {
        let node = &function[value];
        if node.op.accesses_memory() {
            families.entry(sets.find_mut(node.args[0].index())).or_default().accesses.push(value);
        } else if node.ty.space().is_some() {
            let family = families.entry(sets.find_mut(value.index())).or_default();
            match node.op {
                Op::Phi | Op::Select => family.steps.extend(node.args.iter().filter(is_pointer)),
                Op::Index(_) => {}
                _ => family.roots.push(value),
            }
        }
    }
    families.into_values().collect()
}

fn element_slot(function: &mut Function, root: Value) -> Option<&mut Option<Element>> {
    match function[root].op {
        Op::Address(object) => Some(&mut function.signature.objects[object].element),
        Op::Param(index) => match &mut function.signature.params[index as usize].kind {
            ParamKind::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        },
        _ => None,
    }
}

fn element_of(function: &mut Function, root: Value) -> Option<Element> {
    *element_slot(function, root)?
}

fn index_family(
    b: &mut Builder,
    family: &Family,
    element: Element,
    declared: bool,
    pieces: &mut FxHashMap<Value, Vec<Value>>,
) {
    for &root in &family.roots {
        element_slot(b, root).map(|slot| slot.get_or_insert(element));
    }
    // A pointer variable has the largest type in whose steps it moves.
    let steps: Vec<(Value, MovedBase)> =
        family.steps.iter().filter_map(|&step| Some((step, MovedBase::of(b, step)?))).collect();
    let fits = |element: &Element| steps.iter().all(|(_, offset)| offset.is_multiple_of(b, element.stride()));
    let cursor = [element, element.lane()].into_iter().find(fits).unwrap_or(Element::BYTE);

    for &access in &family.accesses {
        let Some(offset) = MovedBase::of(b, b[access].args[0]) else { continue };
        let is_variable = matches!(b[offset.base].op, Op::Phi | Op::Select);
        let element = element_of(b, offset.base).unwrap_or(if is_variable { cursor } else { element });
        b.origin = b[access].origin;
        pieces.insert(access, access::rewrite(b, access, &offset, element, declared));
    }
    for (step, offset) in steps {
        b.origin = b[step].origin;
        let pointer = offset.pointer(b, cursor, 0);
        b.replace(step, pointer);
    }
}
