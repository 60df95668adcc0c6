//! The words that follow an operation's name. Printing and reading go through the same list.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use cranelift_entity::EntityRef;

use crate::shader::{Base, VariableId};
use crate::{Call, CalleeId, Element, Fence, ObjectId, Op};

pub(super) trait TextSetting: Display {
    fn read(&mut self, word: &str) -> Option<()>;
}

impl<T: Display + FromStr> TextSetting for T {
    fn read(&mut self, word: &str) -> Option<()> {
        word.parse().ok().map(|read| *self = read)
    }
}

/// Without the note of those that have one.
pub(super) fn settings(op: &mut Op) -> Vec<&mut dyn TextSetting> {
    match op {
        Op::Const(bits) => vec![bits],
        Op::Param(number) | Op::Handle(number) | Op::Row(number) | Op::MemberOf(number) | Op::Print(number) => {
            vec![number]
        }
        Op::Member { param: first, offset } | Op::Field { size: first, offset } => vec![first, offset],
        Op::WorkItem(query, dimension) => vec![query, dimension],
        Op::Address(object) => vec![object],
        Op::Aperture(space) => vec![space],
        Op::Math(function) => vec![function],
        Op::Geometry(function) => vec![function],
        Op::Extract(lanes) | Op::Components(lanes) => vec![lanes],
        Op::Swizzle([x, y, z, w]) => vec![x, y, z, w],
        Op::Index(element) => vec![element],
        Op::Variable(variable) | Op::FromHeap(variable) => vec![variable],
        Op::Load(access) | Op::Store(access) => vec![access],
        Op::Atomic(op) | Op::Reduce(op) | Op::Scan(op) => vec![op],
        Op::Barrier(fences) => vec![fences],
        Op::Fence(fence) => vec![fence],
        Op::Builtin(call) => vec![call],
        Op::Invoke(callee) | Op::Call(callee) => vec![callee],
        Op::Wave(op) => vec![op],
        Op::Gap { unmasked, .. } => vec![unmasked],
        _ => Vec::new(),
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        settings(&mut { *self }).iter().try_for_each(|setting| write!(f, " {setting}"))
    }
}

macro_rules! numbered {
    ($($id:ty),*) => {$(
        impl FromStr for $id {
            type Err = ();

            fn from_str(word: &str) -> Result<$id, ()> {
                let number = word.trim_start_matches(|letter: char| !letter.is_ascii_digit()).parse::<u16>();
                number.map(|number| <$id>::new(number.into())).map_err(drop)
            }
        }
    )*};
}
numbered!(ObjectId, CalleeId, VariableId);

impl Display for Fence {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Fence::Orders(order, scope, memory) => write!(f, "{order}.{scope}.{memory}"),
            Fence::Wait(wait) => write!(f, "wait.{wait}"),
        }
    }
}

impl FromStr for Fence {
    type Err = strum::ParseError;

    fn from_str(word: &str) -> Result<Fence, strum::ParseError> {
        match word.split('.').collect::<Vec<_>>()[..] {
            ["wait", wait] => Ok(Fence::Wait(wait.parse()?)),
            [order, scope, memory] => Ok(Fence::Orders(order.parse()?, scope.parse()?, memory.parse()?)),
            _ => Err(strum::ParseError::VariantNotFound),
        }
    }
}

const CALL_FLAGS: [&str; 3] = [".signed", ".reports", ".stays"];

impl Display for Call {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let flags = CALL_FLAGS.into_iter().zip([self.signed, self.reports, self.stays]);
        write!(f, "{}{}", self.builtin, flags.filter(|flag| flag.1).map(|flag| flag.0).collect::<String>())
    }
}

impl FromStr for Call {
    type Err = strum::ParseError;

    fn from_str(word: &str) -> Result<Call, strum::ParseError> {
        let [signed, reports, stays] = CALL_FLAGS.map(|flag| word.contains(flag));
        Ok(Call { builtin: word.split('.').next().unwrap_or(word).parse()?, signed, reports, stays })
    }
}

/// Such as `si32`, or `f16.4.minimum` with a size and a flavour that are not the usual ones.
impl Display for Base {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.element())?;
        if *self == Base::of(self.ty, self.signed, self.ty.bytes()) {
            Ok(())
        } else {
            write!(f, ".{}.{}", self.size, self.flavour)
        }
    }
}

impl FromStr for Base {
    type Err = ();

    fn from_str(word: &str) -> Result<Base, ()> {
        let mut parts = word.split('.');
        let Element { ty, signed } = parts.next().ok_or(())?.parse()?;
        let size = parts.next().map_or(Ok(ty.bytes()), str::parse).map_err(drop)?;
        Ok(Base::of(ty, signed, size).flavoured(parts.next().unwrap_or("plain").parse().map_err(drop)?))
    }
}
