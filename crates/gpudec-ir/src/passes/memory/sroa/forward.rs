//! Hands what is stored in a fixed place to the loads from that place.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::reach::Reach;
use crate::{Builder, Function, Op, SsaBuilder, Type, Value};

/// The pieces that fixed accesses move whole, each with its size: words, or the parts of a word that is cut up.
pub fn cells(f: &Function, accesses: &[(Value, Reach)]) -> BTreeMap<u32, u32> {
    let mut words: BTreeMap<u32, u32> = BTreeMap::new();
    for &(access, reach) in accesses.iter().filter(|access| matches!(access.1, Reach::Fixed(_))) {
        let bytes = reach.bytes(f, access);
        let size = 1 << (bytes.start | bytes.end | 4).trailing_zeros();
        for word in bytes.start / 4..bytes.end.div_ceil(4) {
            words.entry(word * 4).and_modify(|own| *own = size.min(*own)).or_insert(size);
        }
    }
    words
        .into_iter()
        .flat_map(|(word, size)| (word..word + 4).step_by(size as usize).map(move |at| (at, size)))
        .collect()
}

/// A load stays if a store with an index may come between, and a store stays if a load that stays may read it.
pub fn forward(b: &mut Builder, accesses: &[(Value, Reach)]) -> bool {
    let (cells, reaches) = (cells(b, accesses), FxHashMap::from_iter(accesses.iter().copied()));
    if cells.is_empty() {
        return false;
    }
    let note = b.signature.note("slot", "a store with an index may have changed it");
    let (mut ssa, mut loads, mut stores, mut kept) = (SsaBuilder::default(), Vec::new(), Vec::new(), Vec::new());
    for block in b.blocks() {
        if let &[only] = b[block].predecessors.as_slice()
            && only < block
        {
            ssa.continue_from(only, block);
        }
        for access in b[block].body.clone() {
            let Some(&reach) = reaches.get(&access) else { continue };
            let (bytes, is_fixed) = (reach.bytes(b, access), matches!(reach, Reach::Fixed(_)));
            let touched = cells.range(bytes.start & !3..bytes.end).filter(|&(at, size)| at + size > bytes.start);
            let touched = touched.map(|(&at, &size)| (at, Type::int(size * 8)));
            b.origin = b[access].origin;
            match b[access].op {
                Op::Load(_) if is_fixed => {
                    let pieces: Vec<(u32, Value)> = touched.map(|(at, ty)| (at, ssa.read(b, block, at, ty))).collect();
                    loads.push((access, bytes, pieces));
                }
                Op::Store(_) if is_fixed => {
                    let lanes = b.lanes(b[access].args[1]);
                    touched.for_each(|(at, ty)| ssa.write(block, at, piece(b, &lanes, at - bytes.start, ty)));
                    stores.push((access, bytes));
                }
                Op::Load(_) => kept.push(bytes),
                op => {
                    touched.for_each(|(at, ty)| ssa.write(block, at, b.build(Op::Opaque(note), ty, &[])));
                    kept.extend(matches!(op, Op::Atomic(_) | Op::Invoke(_)).then_some(bytes));
                }
            }
        }
    }
    ssa.finish(b);
    let phis: Vec<Value> = b.blocks().flat_map(|block| b[block].phis.clone()).collect();
    let unknown = reached_by(b, &phis, Op::Opaque(note));
    let mut replacements = Vec::new();
    for (load, bytes, pieces) in loads {
        b.origin = b[load].origin;
        if pieces.iter().any(|&(_, piece)| unknown.contains(piece) || b[piece].op == Op::Opaque(note)) {
            kept.push(bytes);
        } else {
            let ty = b[load].ty;
            replacements.push((load, assemble(b, &pieces, bytes.start, ty)));
        }
    }
    let kept: BTreeSet<(u32, u32)> = kept.into_iter().map(|bytes| (bytes.start, bytes.end)).collect();
    stores.retain(|(_, bytes)| !kept.range(..(bytes.end, 0)).any(|&(_, end)| end > bytes.start));
    stores.iter().for_each(|&(store, _)| b.remove(store));
    replacements.iter().for_each(|&(load, value)| b.replace(load, value));
    !stores.is_empty() || !replacements.is_empty()
}

fn piece(b: &mut Builder, lanes: &[Value], offset: u32, ty: Type) -> Value {
    let size = b[lanes[0]].ty.bytes();
    let whole = lanes[(offset / size) as usize];
    if b[whole].ty == ty { whole } else { b.slice(lanes, offset, ty) }
}

/// The phis, and the copies that some have become, that can pass on this operation's value.
fn reached_by(f: &Function, phis: &[Value], op: Op) -> EntitySet<Value> {
    let (mut users, mut work) = (SecondaryMap::<Value, Vec<Value>>::new(), Vec::new());
    for &phi in phis {
        f[phi].args.iter().for_each(|&arg| if f[arg].op == op { work.push(phi) } else { users[arg].push(phi) });
    }
    let mut reached = EntitySet::new();
    while let Some(phi) = work.pop() {
        if reached.insert(phi) {
            work.extend(users[phi].iter());
        }
    }
    reached
}

fn assemble(b: &mut Builder, pieces: &[(u32, Value)], start: u32, ty: Type) -> Value {
    let unit = Type::int(ty.lane().bits().min(32));
    let mut word_at = |offset: u32| {
        let inside = pieces.iter().filter(|(at, _)| (offset..offset + unit.bytes()).contains(at));
        let placed = inside.fold(None, |word: Option<Value>, &(at, piece)| {
            let part = if b[piece].ty == unit { piece } else { b.place(piece, at, offset, unit) };
            Some(word.map_or(part, |word| b.apply(Op::Or, &[word, part])))
        });
        placed.unwrap_or_else(|| b.undef(unit))
    };
    let words: Vec<Value> = (start..start + ty.bytes()).step_by(unit.bytes() as usize).map(&mut word_at).collect();
    if ty == unit { words[0] } else { b.slice(&words, 0, ty) }
}
