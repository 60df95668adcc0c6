//! Where accesses lead. Until addresses are indices, only their spaces tell them apart.

use super::Linear;
use crate::{Access, Function, Op, ParamKind, Space, Value};

/// An element of an array.
pub(crate) struct Spot {
    pub base: Value,
    pub index: Linear,
    stride: u32,
}

impl Spot {
    /// `None` also for an access whose order matters in itself.
    pub(crate) fn of(f: &Function, access: Value) -> Option<Spot> {
        let is_plain = matches!(f[access].op, Op::Load(kind) | Op::Store(kind) if kind != Access::Volatile);
        let pointer = &f[*f[access].args.first().filter(|_| is_plain)?];
        let (Op::Index(element), &[base, index]) = (pointer.op, pointer.args.as_slice()) else { return None };
        let mut index = Linear::of(f, index, f[index].ty);
        index.terms.sort_unstable();
        (f.accessed_type(access).bytes() <= element.stride()).then_some(Spot { base, index, stride: element.stride() })
    }

    /// How many elements further the other is, if that is a constant.
    pub(crate) fn distance(&self, other: &Spot) -> Option<i64> {
        let is_parallel =
            (self.base, self.stride) == (other.base, other.stride) && self.index.terms == other.index.terms;
        is_parallel.then(|| self.index.ty.signed(other.index.constant.wrapping_sub(self.index.constant)))
    }
}

fn root(f: &Function, mut pointer: Value) -> Value {
    while f[pointer].op.is_offset() {
        pointer = f[pointer].args[0];
    }
    pointer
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
    let is_restricted = |&root: &Value| match f[root].op {
        Op::Param(index) => {
            matches!(f.signature.params[index as usize].kind, ParamKind::Pointer { qualifiers, .. } if qualifiers.restrict)
        }
        op => matches!(op, Op::Address(_)),
    };
    let are_named =
        roots[0] != roots[1] && roots.iter().all(|&root| matches!(f[root].op, Op::Param(_) | Op::Address(_)));
    let distance = || Spot::of(f, pair[0])?.distance(&Spot::of(f, pair[1])?);
    spaces[0] != spaces[1] && !spaces.contains(&Some(Space::Generic))
        || are_named && roots.iter().any(is_restricted) && f.signature.frame.is_none()
        || distance().is_some_and(|distance| (1..1 << 24).contains(&distance.unsigned_abs()))
}
