//! The part of private memory that an access can touch.

use std::ops::Range;

use crate::analysis::conditions::{bounds, conditions};
use crate::analysis::{Dominators, Linear, Term};
use crate::{Block, Function, Op, Space, Type, Value};

/// No work-item has this much.
const END: u32 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Nothing,
    /// It always starts at this address.
    Fixed(u32),
    /// The least and the greatest address that it may start at.
    Between(u32, u32),
}

impl Reach {
    pub const EVERYTHING: Reach = Reach::Between(0, END);

    pub fn fixed(f: &Function, access: Value) -> Option<Reach> {
        let address = f.as_unary(Op::IntToPtr, *f[access].args.first()?)?;
        // A function that is called has its places above its stack pointer.
        let address = match f.signature.frame {
            Some(frame) => {
                let (base, offset) = f.with_constant(Op::Add, address).unwrap_or((address, 0));
                (f[base].op == Op::Param(frame.pointer)).then_some(offset)?
            }
            None => f.as_constant(address)?,
        };
        (space_of(f, access) == Some(Space::Private) && address < END.into()).then_some(Reach::Fixed(address as u32))
    }

    pub fn of(f: &Function, dominators: &Dominators, block: Block, access: Value) -> Reach {
        let address = match (space_of(f, access), f.as_unary(Op::IntToPtr, f[access].args[0])) {
            (Some(Space::Private), Some(address)) => address,
            (Some(Space::Private | Space::Generic), _) => return Reach::EVERYTHING,
            _ => return Reach::Nothing,
        };
        let (sum, conditions) = (Linear::of(f, address, Type::I32), conditions(f, dominators, block));
        let most = |value: Value| i128::from(bounds(f, &conditions, value).1.min(f.known(value).max).min(END.into()));
        let start = i128::from(Type::I32.signed(sum.constant));
        let (low, high) = sum.terms.iter().fold((start, start), |(low, high), &(term, scale)| {
            let most = match term {
                Term::Value(value) => most(value),
                Term::Product(left, right) => most(left) * most(right),
            };
            let step = most * i128::from(Type::I32.signed(scale));
            (low + step.min(0), high + step.max(0))
        });
        if low <= -i128::from(END) || high >= END.into() {
            return Reach::EVERYTHING;
        }
        let [low, high] = [low, high].map(|address| address.max(0) as u32);
        Reach::fixed(f, access).unwrap_or(Reach::Between(low, high))
    }

    fn starts(self) -> Option<(u32, u32)> {
        match self {
            Reach::Nothing => None,
            Reach::Fixed(address) => Some((address, address)),
            Reach::Between(low, high) => Some((low, high)),
        }
    }

    pub fn join(self, other: Reach) -> Reach {
        match (self.starts(), other.starts()) {
            (Some(own), Some(others)) if self != other => Reach::Between(own.0.min(others.0), own.1.max(others.1)),
            (Some(_), _) => self,
            (None, _) => other,
        }
    }

    pub fn bytes(self, f: &Function, access: Value) -> Range<u32> {
        self.starts().map_or(0..0, |(low, high)| low..high + f.accessed_type(access).bytes())
    }
}

pub fn space_of(f: &Function, value: Value) -> Option<Space> {
    if !f[value].op.accesses_memory() {
        return None;
    }
    f[*f[value].args.first()?].ty.space()
}
