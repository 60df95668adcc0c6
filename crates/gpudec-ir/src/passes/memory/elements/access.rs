//! Cuts one access into accesses of elements.

use super::offsets::MovedBase;
use crate::{Access, Builder, Element, Op, Type, Value};

/// A piece of an access: so many bytes after its start, of this type, through this pointer.
struct Piece {
    start: i64,
    ty: Type,
    pointer: Value,
}

/// Returns the accesses that are to stand in its place.
pub fn rewrite(b: &mut Builder, access: Value, offset: &MovedBase, element: Element, declared: bool) -> Vec<Value> {
    let node = b[access].clone();
    let ty = b.accessed_type(access);
    if let Op::Atomic(_) = node.op {
        // The hardware demands the alignment of an atomic, so it needs no proof.
        b[access].args[0] = offset.pointer(b, if element.ty == ty { element } else { Element::plain(ty) }, 0);
        return vec![access];
    }
    // Compilers narrow a load when only some bits are used. Where the element is known to exist, it is read whole.
    let may_widen = declared && matches!(node.op, Op::Load(Access::Plain | Access::Unmasked));
    // A volatile access may have been an atomic one, which must not be torn.
    let is_volatile = matches!(node.op, Op::Load(Access::Volatile) | Op::Store(Access::Volatile));
    let is_whole = is_volatile && [2, 4, 8].contains(&ty.bytes()) && element.stride() < ty.bytes();
    let element = match is_whole && offset.remainder(b, ty.bytes()) == Some(0) {
        true => Element::plain(Type::int(ty.bytes() * 8)),
        false => element,
    };
    let pieces = cut(b, offset, element, ty.bytes(), may_widen, node.ty == Type::VOID);
    let mut accesses = Vec::new();
    if let Op::Load(_) = node.op {
        accesses.extend(pieces.iter().map(|piece| b.unplaced(node.op, piece.ty, &[piece.pointer])));
        let whole = match *accesses {
            // Bytes that were read only because of their alignment are cast back at once.
            [only] if b[only].ty.bytes() == ty.bytes() && !ty.is_vector() && !element.ty.is_vector() => {
                b.bitcast(ty, only)
            }
            _ => {
                let lanes: Vec<Value> = accesses.iter().flat_map(|&load| b.lanes(load)).collect();
                b.slice(&lanes, -pieces[0].start as u32, ty)
            }
        };
        b.replace(access, whole);
    } else {
        let words = b.lanes(node.args[1]);
        for piece in pieces {
            let part = take(b, &words, piece.start as u32, piece.ty);
            accesses.push(b.unplaced(node.op, Type::VOID, &[piece.pointer, part]));
        }
    }
    accesses
}

fn cut(
    b: &mut Builder,
    offset: &MovedBase,
    element: Element,
    size: u32,
    may_widen: bool,
    is_store: bool,
) -> Vec<Piece> {
    let lane = element.lane();
    let step = lane.stride();
    let lead = match offset.remainder(b, step) {
        Some(0) if size.is_multiple_of(step) => 0,
        Some(lead) if may_widen => lead,
        _ => return cut(b, offset, Element::BYTE, size, false, is_store),
    };
    let end = (lead + size).next_multiple_of(step);
    let in_vector = match element.ty.is_vector() {
        true => offset.remainder(b, element.stride()).map(|remainder| remainder - lead),
        false => None,
    };
    let (mut pieces, mut position) = (Vec::new(), 0);
    while position < end {
        let (ty, pointer) = match in_vector.map(|first| (first + position) % element.stride()) {
            Some(0) if end - position >= element.ty.bytes() => (element.ty, offset.pointer(b, element, position)),
            Some(inside) if inside < element.ty.bytes() => {
                let (vector, component) = (offset.pointer(b, element, position), u64::from(inside / step));
                let component = b.constant(b[vector].ty.to_int(), component);
                (lane.ty, b.index(lane, vector, component))
            }
            // Words were merged by the compiler, but narrow integers are more likely a vector of the source.
            _ if step >= 4 || lane.ty.is_float() && !is_store => (lane.ty, offset.pointer(b, lane, position)),
            _ => (lane.ty.vector(1 << ((end - position) / step).ilog2().min(4)), offset.pointer(b, lane, position)),
        };
        pieces.push(Piece { start: i64::from(position) - i64::from(lead), ty, pointer });
        position += ty.bytes();
    }
    pieces
}

/// The value of type `ty` at a byte offset in what is stored.
fn take(b: &mut Builder, words: &[Value], offset: u32, ty: Type) -> Value {
    let is_assembled = |word: Value| matches!(b[b.as_unary(Op::Trunc, word).unwrap_or(word)].op, Op::Or | Op::Const(_));
    match *words {
        // A word that was not put together from its bytes is better cast than taken apart.
        [word] if ty.is_vector() && b[word].ty.bytes() == ty.bytes() && !is_assembled(word) => b.bitcast(ty, word),
        _ => b.slice(words, offset, ty),
    }
}
