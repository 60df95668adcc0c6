//! Where accesses lead. Until addresses are indices, only their spaces tell them apart.

use super::{Linear, Term};
use crate::{Access, Function, Op, ParamKind, Qualifiers, Space, Value};

/// An element of an array.
pub struct Spot {
    pub base: Value,
    pub index: Linear,
    stride: u32,
}

impl Spot {
    /// `None` also for an access whose order matters in itself.
    pub fn of(f: &Function, access: Value) -> Option<Spot> {
        let is_plain = matches!(f[access].op, Op::Load(kind) | Op::Store(kind) if kind != Access::Volatile);
        if !is_plain {
            return None;
        }
        let pointer = &f[*f[access].args.first()?];
        let (Op::Index(element), &[base, index]) = (pointer.op, pointer.args.as_slice()) else { return None };
        let mut index = Linear::of(f, index, f[index].ty);
        index.terms.sort_unstable();
        (f.accessed_type(access).bytes() <= element.stride()).then_some(Spot { base, index, stride: element.stride() })
    }

    /// How many elements further the other is, if that is a constant.
    pub(crate) fn distance(&self, other: &Spot) -> Option<i64> {
        if self.base == other.base { self.offset_from(other) } else { None }
    }

    /// The same, if both arrays started at one address.
    pub(crate) fn offset_from(&self, other: &Spot) -> Option<i64> {
        let is_parallel = self.stride == other.stride && self.index.terms == other.index.terms;
        is_parallel.then(|| self.index.ty.signed(other.index.constant.wrapping_sub(self.index.constant)))
    }
}

pub(crate) fn root(f: &Function, mut pointer: Value) -> Value {
    while f[pointer].op.is_offset() {
        pointer = f[pointer].args[0];
    }
    pointer
}

/// Those of a pointer that is a parameter. Any other has none.
pub(crate) fn qualifiers(f: &Function, pointer: Value) -> Qualifiers {
    let Op::Param(index) = f[pointer].op else { return Qualifiers::default() };
    match f.signature.params[index as usize].kind {
        ParamKind::Pointer { qualifiers, .. } => qualifiers,
        _ => Qualifiers::default(),
    }
}

/// While addresses are numbers: the one pointer that an access counts from, if that is plain to see.
pub(crate) fn base_of(f: &Function, access: Value) -> Option<Value> {
    let address = f.as_unary(Op::IntToPtr, f[access].args[0])?;
    let sum = Linear::of(f, address, f[address].ty);
    let mut bases = sum.values().filter_map(|(value, _)| f.as_unary(Op::PtrToInt, value));
    let base = bases.next()?;
    bases.next().is_none().then_some(base)
}

/// While addresses are numbers: whether two accesses from one base can have a byte in common, in any two work-items.
pub(crate) fn may_overlap(f: &Function, pair: [Value; 2]) -> bool {
    let bytes = |access: Value| {
        let address = f.as_unary(Op::IntToPtr, f[access].args[0])?;
        let mut offset = Linear::of(f, address, f[address].ty);
        offset.terms.retain(|term| !matches!(term.0, Term::Value(base) if f[base].op == Op::PtrToInt));
        let (least, most) = offset.range(f);
        Some(least..most.saturating_add(f.accessed_type(access).bytes().into()))
    };
    let [Some(first), Some(second)] = pair.map(bytes) else { return true };
    first.start < second.end && second.start < first.end
}

/// Whether two pinned operations do the same in either order.
pub(crate) fn commute(f: &Function, pair: [Value; 2]) -> bool {
    if pair.iter().all(|&value| !f[value].op.has_effect()) {
        return true;
    }
    if !pair.iter().all(|&value| matches!(f[value].op, Op::Load(kind) | Op::Store(kind) if kind != Access::Volatile)) {
        return false;
    }
    let roots = pair.map(|access| root(f, f[access].args[0]));
    let spaces = roots.map(|root| f[root].ty.space());
    let is_restricted = |&root: &Value| qualifiers(f, root).restrict || matches!(f[root].op, Op::Address(_));
    let are_named =
        roots[0] != roots[1] && roots.iter().all(|&root| matches!(f[root].op, Op::Param(_) | Op::Address(_)));
    let distance = || Spot::of(f, pair[0])?.distance(&Spot::of(f, pair[1])?);
    spaces[0] != spaces[1] && !spaces.contains(&Some(Space::Generic))
        || are_named && roots.iter().any(is_restricted) && f.signature.frame.is_none()
        || distance().is_some_and(|distance| (1..1 << 24).contains(&distance.unsigned_abs()))
}
