//! What is known of an integer's bits and size.

use crate::types::low_bits;
use crate::{Function, Op, Query, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    /// Bits that are certainly clear, including all those beyond the width.
    pub zeros: u64,
    /// Bits that are certainly set. Read as a number, they are also a lower bound.
    pub ones: u64,
    /// An unsigned upper bound.
    pub max: u64,
    /// How many of the top bits are certainly equal.
    pub sign_bits: u32,
}

impl Known {
    const NOTHING: Known = Known { zeros: 0, ones: 0, max: u64::MAX, sign_bits: 1 };

    fn bits(zeros: u64, ones: u64) -> Known {
        Known { zeros, ones, ..Known::NOTHING }
    }

    fn at_most(max: u64) -> Known {
        Known { max, ..Known::NOTHING }
    }

    /// Bits that may be set.
    pub fn possible(self) -> u64 {
        !self.zeros
    }

    pub fn constant(self) -> Option<u64> {
        (self.possible() == self.ones).then_some(self.ones)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// How many of the lowest bits are known, one way or the other.
    pub fn fixed_low_bits(self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }

    pub fn is_non_negative(self, ty: Type) -> bool {
        self.max < ty.sign_bit()
    }

    /// The bounds of the value read as a signed number.
    pub fn signed_range(self, ty: Type) -> (i64, i64) {
        if self.is_non_negative(ty) {
            return (self.ones as i64, self.max as i64);
        }
        if let Some(bits) = self.constant() {
            return (ty.signed(bits), ty.signed(bits));
        }
        let max = low_bits(ty.bits().saturating_sub(self.sign_bits)) as i64;
        (-max - 1, max)
    }

    /// What holds of both.
    pub(super) fn join(self, other: Known) -> Known {
        let (max, sign_bits) = (self.max.max(other.max), self.sign_bits.min(other.sign_bits));
        Known { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, max, sign_bits }
    }

    /// Lets each fact sharpen the others.
    pub(super) fn settle(self, ty: Type) -> Known {
        let max = self.max.min(self.possible() & ty.mask());
        let zeros = self.zeros | !low_bits(64 - max.leading_zeros());
        let (ones, spare) = (self.ones & ty.mask(), 64 - ty.bits().max(1));
        let leading = (zeros << spare).leading_ones().max((ones << spare).leading_ones());
        Known { zeros, ones, max, sign_bits: self.sign_bits.max(leading).clamp(1, ty.bits().max(1)) }
    }

    pub(crate) fn of(function: &Function, op: Op, ty: Type, args: &[Value]) -> Known {
        let tracked = ty.is_int() || ty == Type::BOOL;
        let known = if tracked { transfer(function, op, ty, args) } else { None };
        known.map_or(Known { zeros: !ty.mask(), max: ty.mask(), ..Known::NOTHING }, |known| known.settle(ty))
    }
}

fn transfer(function: &Function, op: Op, ty: Type, args: &[Value]) -> Option<Known> {
    let operand = |index: usize| args.get(index).map_or(Known::NOTHING, |&arg| function[arg].known);
    let (a, b) = (operand(0), operand(1));
    let source = args.first().map_or(ty, |&arg| function[arg].ty);
    let width = ty.bits();
    let count = b.constant().map(|count| count as u32 & (width - 1));
    let fitting = |max: Option<u64>| max.filter(|&max| max <= ty.mask()).unwrap_or(u64::MAX);
    let common_sign_bits = a.sign_bits.min(b.sign_bits);
    let bitwise = |zeros: u64, ones: u64, max: u64| Known { zeros, ones, max, sign_bits: common_sign_bits };
    Some(match op {
        Op::Const(bits) => Known::bits(!bits, bits),
        Op::WorkItem(query, dimension) => work_item(function, query, dimension),
        Op::Param(index) if function.signature.frame.is_some_and(|frame| frame.pointer == index) => {
            Known::bits(!0xff_fffc, 0)
        }
        Op::Aperture(_) => Known::bits(0xffff, 0),
        Op::Copy | Op::ZExt | Op::ReadFirst => Known { sign_bits: 1, ..a },
        Op::Select | Op::Pick => args[1..].iter().map(|&arg| function[arg].known).reduce(Known::join)?,
        Op::And => bitwise(a.zeros | b.zeros, a.ones & b.ones, a.max.min(b.max)),
        Op::Or => bitwise(a.zeros & b.zeros, a.ones | b.ones, a.max.saturating_add(b.max)),
        Op::Xor => bitwise(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros, u64::MAX),
        Op::Not => Known { sign_bits: a.sign_bits, ..Known::bits(a.ones, a.zeros) },
        Op::Add | Op::Sub => {
            let exact = low_bits(a.fixed_low_bits().min(b.fixed_low_bits()));
            let (low, max) = match op {
                Op::Add => (a.ones.wrapping_add(b.ones), a.max.checked_add(b.max)),
                _ => (a.ones.wrapping_sub(b.ones), (a.ones >= b.max).then_some(a.max)),
            };
            Known { zeros: !low & exact, ones: low & exact, max: fitting(max), sign_bits: common_sign_bits - 1 }
        }
        Op::Mul => Known {
            zeros: low_bits(a.trailing_zeros() + b.trailing_zeros()),
            ones: 0,
            max: fitting(a.max.checked_mul(b.max)),
            sign_bits: (a.sign_bits + b.sign_bits).saturating_sub(width + 1),
        },
        Op::UMulHi => Known::at_most(((u128::from(a.max) * u128::from(b.max)) >> width) as u64),
        Op::UDiv if b.ones > 0 => Known::at_most(a.max / b.ones),
        Op::URem if b.ones > 0 => Known::at_most(a.max.min(b.max - 1)),
        Op::SRem if b.ones > 0 => Known { sign_bits: b.sign_bits, ..Known::NOTHING },
        Op::UMin => Known { max: a.max.min(b.max), ..Known::bits(a.zeros & b.zeros, a.ones & b.ones) },
        Op::SMax if a.is_non_negative(ty) != b.is_non_negative(ty) => {
            let highest = a.signed_range(ty).1.max(b.signed_range(ty).1);
            Known::at_most(highest as u64)
        }
        Op::SMin if a.is_non_negative(ty) && b.is_non_negative(ty) => Known::at_most(a.max.min(b.max)),
        Op::UMax | Op::SMin | Op::SMax => a.join(b),
        Op::UClamp => Known::at_most(function[args[2]].known.max),
        Op::SClamp if b.is_non_negative(ty) && function[args[2]].known.is_non_negative(ty) => {
            Known::at_most(function[args[2]].known.max)
        }
        Op::SClamp => Known { sign_bits: b.sign_bits.min(function[args[2]].known.sign_bits), ..Known::NOTHING },
        Op::Clz | Op::Ctz | Op::PopCount => Known::at_most(width.into()),
        Op::LanesBelow => Known::at_most(u64::from(source.bits()) - 1),
        Op::Shl => match count {
            Some(count) => Known {
                zeros: a.zeros << count | low_bits(count),
                ones: a.ones << count,
                max: fitting(a.max.checked_mul(1 << count)),
                sign_bits: a.sign_bits.saturating_sub(count),
            },
            None => Known::bits(low_bits(a.trailing_zeros()), 0),
        },
        Op::AShr if !a.is_non_negative(ty) => Known {
            sign_bits: a.sign_bits + count.unwrap_or(0),
            ..count.map_or(Known::NOTHING, |count| Known::bits((a.zeros & ty.mask()) >> count, a.ones >> count))
        },
        Op::LShr | Op::AShr => count.map_or(Known::at_most(a.max), |count| shifted_right(a, count)),
        Op::High => Known { sign_bits: a.sign_bits, ..shifted_right(a, 32) },
        Op::Pack => Known::bits(a.zeros & low_bits(32) | b.zeros << 32, a.ones | b.ones << 32),
        Op::SExt if a.is_non_negative(source) => a,
        Op::SExt => {
            Known { sign_bits: a.sign_bits + width - source.bits(), ..Known::bits(a.zeros & source.mask(), a.ones) }
        }
        Op::Trunc => Known { sign_bits: a.sign_bits.saturating_sub(source.bits() - width), ..a },
        _ => return None,
    })
}

fn shifted_right(known: Known, count: u32) -> Known {
    Known { max: known.max >> count, ..Known::bits(!(known.possible() >> count), known.ones >> count) }
}

fn work_item(function: &Function, query: Query, dimension: u8) -> Known {
    let signature = &function.signature;
    let required = signature.group_size.and_then(|size| size.get(usize::from(dimension)).copied());
    let side = u64::from(required.unwrap_or(signature.group_items()));
    match query {
        Query::LocalId => Known::at_most(side.saturating_sub(1)),
        Query::LocalSize if required.is_some() && !signature.has_partial_groups => Known::bits(!side, side),
        Query::EnqueuedLocalSize if required.is_some() => Known::bits(!side, side),
        Query::LocalSize | Query::EnqueuedLocalSize => Known::at_most(side),
        Query::WorkDim => Known::at_most(3),
        _ => Known::NOTHING,
    }
}
