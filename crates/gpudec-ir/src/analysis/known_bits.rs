//! What is known of an operation's result, from what is known of its operands.

use crate::types::low_bits;
use crate::{Function, Known, Op, Query, Signature, Type, Value};

#[inline]
pub fn transfer(function: &Function, op: Op, ty: Type, args: &[Value]) -> Known {
    let tracked = ty.is_int() || ty == Type::BOOL;
    let known = if tracked { of_integer(function, op, ty, args) } else { None };
    known.map_or(Known { zeros: !ty.mask(), max: ty.mask(), ..Known::NOTHING }, |known| known.settle(ty))
}

fn of_integer(function: &Function, op: Op, ty: Type, args: &[Value]) -> Option<Known> {
    let operand = |index: usize| args.get(index).map_or(Known::NOTHING, |&arg| function.known(arg));
    let (a, b) = (operand(0), operand(1));
    let source = args.first().map_or(ty, |&arg| function[arg].ty);
    let width = ty.bits();
    let count = b.constant().map(|count| count as u32 & (width - 1));
    let fitting = |max: Option<u64>| max.filter(|&max| max <= ty.mask()).unwrap_or(u64::MAX);
    let common_sign_bits = a.sign_bits.min(b.sign_bits);
    let bitwise = |zeros: u64, ones: u64, max: u64| Known { zeros, ones, max, sign_bits: common_sign_bits };
    Some(match op {
        Op::Const(bits) => Known::bits(!bits, bits),
        Op::WorkItem(query, dimension) => work_item(&function.signature, query, dimension),
        Op::Param(index) if function.signature.frame.is_some_and(|frame| frame.pointer == index) => {
            Known::bits(!0xff_fffc, 0)
        }
        Op::Aperture(_) => Known::bits(0xffff, 0),
        Op::Copy | Op::ZExt | Op::ReadFirst => Known { sign_bits: 1, ..a },
        Op::Select | Op::Pick => args[1..].iter().map(|&arg| function.known(arg)).reduce(Known::join)?,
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
        Op::UClamp => Known::at_most(function.known(args[2]).max),
        Op::SClamp if b.is_non_negative(ty) && function.known(args[2]).is_non_negative(ty) => {
            Known::at_most(function.known(args[2]).max)
        }
        Op::SClamp => Known { sign_bits: b.sign_bits.min(function.known(args[2]).sign_bits), ..Known::NOTHING },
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

fn work_item(signature: &Signature, query: Query, dimension: u8) -> Known {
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
