//! Finds the part of a shape that a byte offset leads to.

use crate::analysis::Linear;
use crate::shader::{Base, Member, Shape};
use crate::{Builder, Function, Op, Type, Value};

#[derive(Clone)]
pub struct Offset(pub Linear);

/// A byte in a scalar or a vector.
#[derive(Clone, Copy)]
pub struct LaneByte {
    pub reference: Value,
    pub base: Base,
    pub lanes: u32,
    pub byte: u32,
}

/// How far a search came.
pub struct Stuck {
    pub reference: Value,
    pub shape: Shape,
    pub offset: Offset,
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

fn signed(bits: u64) -> i64 {
    Type::I32.signed(bits)
}

impl Offset {
    pub fn of(f: &Function, offset: Value) -> Offset {
        Offset(Linear::of(f, offset, Type::I32))
    }

    pub fn fixed(constant: i64) -> Offset {
        Offset(Linear::zero(Type::I32)).moved(constant)
    }

    pub fn is_fixed(&self) -> bool {
        self.0.terms.is_empty()
    }

    pub fn constant(&self) -> i64 {
        signed(self.0.constant)
    }

    pub fn moved(&self, distance: i64) -> Offset {
        Offset(Linear { constant: (self.constant() + distance) as u64 & Type::I32.mask(), ..self.0.clone() })
    }

    /// What all its variable parts, and `stride`, are multiples of.
    pub fn unit(&self, stride: u32) -> i64 {
        self.0.terms.iter().fold(stride.into(), |unit, term| gcd(unit, signed(term.1)))
    }

    /// The whole strides that its terms and its constant plainly have, and the rest.
    pub fn divide(&self, stride: i64) -> (Offset, Offset) {
        let constant = self.constant();
        let (mut whole, mut rest) =
            (Offset::fixed(constant.div_euclid(stride)), Offset::fixed(constant.rem_euclid(stride)));
        for &(term, scale) in &self.0.terms {
            match signed(scale) % stride {
                0 => whole.0.add(term, (signed(scale) / stride) as u64),
                _ => rest.0.add(term, scale),
            }
        }
        (whole, rest)
    }

    fn in_member(&self, member: &Member) -> Offset {
        self.moved(-i64::from(member.offset))
    }

    /// Whether its variable parts are all indices of what lies in a shape.
    fn fits(&self, shape: &Shape) -> bool {
        match shape.elements() {
            _ if self.is_fixed() => true,
            Some((element, _, stride)) => stride > 0 && self.divide(stride.into()).1.fits(&element),
            None => self.choose(shape.members()).is_some_and(|(_, fits)| fits),
        }
    }

    /// An index such as `i - 1` moves the constant part out of its array, so the nearest member that fits is taken.
    fn choose(&self, members: &[Member]) -> Option<(usize, bool)> {
        let constant = self.constant();
        let distance =
            |member: &Member| (i64::from(member.offset) - constant).max(constant + 1 - i64::from(member.end()));
        let own = members.iter().position(|member| distance(member) <= 0);
        if self.is_fixed() || own.is_some_and(|own| self.in_member(&members[own]).fits(&members[own].shape)) {
            return Some((own?, true));
        }
        let is_array = |member: &Member| matches!(member.shape, Shape::Array { .. });
        if own.is_some_and(|own| is_array(&members[own])) {
            return Some((own?, false));
        }
        let fitting = (0..members.len()).filter(|&index| {
            Some(index) != own
                && is_array(&members[index])
                && self.in_member(&members[index]).fits(&members[index].shape)
        });
        Some((fitting.min_by_key(|&index| distance(&members[index]))?, true))
    }

    /// The index of an element and the offset in it, by a division at run time where that is needed.
    fn index(&self, b: &mut Builder, element: &Shape, stride: u32, may_divide: bool) -> Option<(Value, Offset)> {
        let (whole, rest) = self.divide(stride.into());
        // A lone term of a smaller scale may well run through many vectors or matrices.
        let is_plain = rest.is_fixed()
            || rest.fits(element)
                && (!whole.is_fixed() || element.innermost() != element || !element.members().is_empty());
        if is_plain || !may_divide {
            return is_plain.then(|| (whole.0.build(b), rest));
        }
        let unit = self.unit(stride);
        let ((units, mut rest), per_element) = (self.divide(unit), (i64::from(stride) / unit) as u64);
        let units = units.0.build(b);
        let (index, inside) = match per_element.is_power_of_two() {
            true => (
                b.apply_constant(Op::LShr, units, per_element.ilog2().into()),
                b.apply_constant(Op::And, units, per_element - 1),
            ),
            false => (b.apply_constant(Op::UDiv, units, per_element), b.apply_constant(Op::URem, units, per_element)),
        };
        rest.0.add_value(b, inside, unit as u64);
        Some((index, rest))
    }
}

/// Before model 4 there are no true integers, so an offset `may_divide` into an index only from then on.
pub fn locate(
    b: &mut Builder,
    may_divide: bool,
    mut reference: Value,
    mut shape: Shape,
    mut offset: Offset,
) -> Result<LaneByte, Box<Stuck>> {
    loop {
        let is_inside = (0..shape.size().into()).contains(&offset.constant());
        if let Some((base, lanes)) = shape.as_lanes()
            && offset.is_fixed()
            && is_inside
        {
            return Ok(LaneByte { reference, base, lanes, byte: offset.constant() as u32 });
        }
        if let Some((element, _, stride)) =
            shape.elements().filter(|parts| parts.2 > 0 && (is_inside || !offset.is_fixed()))
            && let Some((index, rest)) = offset.index(b, &element, stride, may_divide)
        {
            (reference, shape, offset) = (b.reference(Op::Subscript, &[reference, index]), element, rest);
        } else if let Some((index, _)) = offset.choose(shape.members()) {
            let member = &shape.members()[index];
            (reference, offset) = (b.reference(Op::MemberOf(index as u32), &[reference]), offset.in_member(member));
            shape = member.shape.clone();
        } else {
            return Err(Box::new(Stuck { reference, shape, offset }));
        }
    }
}
