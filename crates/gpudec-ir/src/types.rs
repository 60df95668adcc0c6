//! The types of values, and of the data that pointers reach.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

use strum::{Display, EnumString, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    Display,
    EnumString,
    IntoStaticStr,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    #[default]
    Global,
    Constant,
    Local,
    Private,
    /// Any of the others. Local and private memory lie in it at their [`Op::Aperture`](crate::Op::Aperture).
    Generic,
    /// The variables of an interface. A pointer into one is a *reference*, which names a part and has no address.
    Interface,
}

impl Space {
    /// The integer type of an address.
    pub fn address_type(self) -> Type {
        Type::pointer(self).to_int()
    }

    /// The number that stands for this space's aperture. No real address has it as its high half.
    pub(crate) fn aperture(self) -> u64 {
        if self == Space::Local { 0x7a11_0000 } else { 0x7a12_0000 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    #[default]
    Void,
    Bool,
    Int(u8),
    Float(u8),
    Pointer(Space),
}

/// A scalar, or a vector of them. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(align(4))]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
    /// It follows from `scalar`, and is asked for too often to be worked out.
    bits: u8,
}

impl Type {
    pub const VOID: Type = Type::of(Scalar::Void);
    pub const BOOL: Type = Type::of(Scalar::Bool);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const F16: Type = Type::float(16);
    pub const F32: Type = Type::float(32);
    pub const F64: Type = Type::float(64);
    pub const REFERENCE: Type = Type::pointer(Space::Interface);

    const fn of(scalar: Scalar) -> Type {
        let bits = match scalar {
            Scalar::Void => 0,
            Scalar::Bool => 1,
            Scalar::Int(bits) | Scalar::Float(bits) => bits,
            Scalar::Pointer(Space::Global | Space::Constant | Space::Generic) => 64,
            Scalar::Pointer(Space::Local | Space::Private | Space::Interface) => 32,
        };
        Type { scalar, lanes: 1, bits }
    }

    pub const fn int(bits: u32) -> Type {
        Type::of(Scalar::Int(bits as u8))
    }

    pub const fn float(bits: u32) -> Type {
        Type::of(Scalar::Float(bits as u8))
    }

    pub const fn pointer(space: Space) -> Type {
        Type::of(Scalar::Pointer(space))
    }

    pub const fn vector(self, lanes: u32) -> Type {
        Type { lanes: lanes as u8, ..self }
    }

    /// The type of one lane.
    pub const fn lane(self) -> Type {
        self.vector(1)
    }

    /// The width of one lane.
    pub fn bits(self) -> u32 {
        self.bits.into()
    }

    /// The bytes that a load or store of this type touches.
    pub fn bytes(self) -> u32 {
        self.bits() / 8 * u32::from(self.lanes)
    }

    /// All the bits of one lane.
    pub fn mask(self) -> u64 {
        low_bits(self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Reads the bits of one lane as a two's complement number.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits().max(1);
        ((bits << spare) as i64) >> spare
    }

    pub fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int(_)) && !self.is_vector()
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::Float(_)) && !self.is_vector()
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// Integers of the same shape.
    pub fn to_int(self) -> Type {
        Type::int(self.bits()).vector(self.lanes.into())
    }
}

/// The number that up to eight bytes hold.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// A mask of the lowest `count` bits.
pub(crate) fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count.min(64)).unwrap_or(0)
}

/// The positions of the bits that are set, such as the lanes of a mask, from the lowest.
pub(crate) fn each_bit(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Void => write!(f, "void"),
            Scalar::Bool => write!(f, "bool"),
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Float(bits) => write!(f, "f{bits}"),
            Scalar::Pointer(space) => write!(f, "{space}"),
        }?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl FromStr for Type {
    type Err = ();

    fn from_str(text: &str) -> Result<Type, ()> {
        let (name, lanes) = text.split_once('x').unwrap_or((text, "1"));
        let plain =
            [Type::VOID, Type::BOOL, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
        let lane = plain.into_iter().find(|ty| ty.to_string() == name).or(name.parse().ok().map(Type::pointer));
        Ok(lane.ok_or(())?.vector(lanes.parse().map_err(drop)?))
    }
}

/// A type as source code declares it, with the sign that values do not carry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Element {
    pub ty: Type,
    pub signed: bool,
}

impl Element {
    pub const VOID: Element = Element::plain(Type::VOID);
    pub const BOOL: Element = Element::plain(Type::BOOL);
    pub const BYTE: Element = Element::plain(Type::I8);
    pub const INT: Element = Element { ty: Type::I32, signed: true };
    pub const UINT: Element = Element::plain(Type::I32);
    pub const ULONG: Element = Element::plain(Type::I64);
    pub const FLOAT: Element = Element::plain(Type::F32);

    /// An unsigned integer, or a type that has no choice of sign.
    pub const fn plain(ty: Type) -> Element {
        Element { ty, signed: false }
    }

    /// The distance between neighbours in an array, where three lanes take the room of four.
    pub fn stride(self) -> u32 {
        self.ty.lane().bytes() * u32::from(self.ty.lanes).next_power_of_two()
    }

    pub fn lane(self) -> Element {
        Element { ty: self.ty.lane(), ..self }
    }

    pub const fn vector(self, lanes: u32) -> Element {
        Element { ty: self.ty.vector(lanes), ..self }
    }

    /// Only integers have a sign.
    pub fn with_sign(ty: Type, signed: bool) -> Element {
        Element { ty, signed: signed && ty.lane().is_int() }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { "s" } else { "" }, self.ty)
    }
}

impl FromStr for Element {
    type Err = ();

    fn from_str(text: &str) -> Result<Element, ()> {
        Ok(Element { ty: text.trim_start_matches('s').parse()?, signed: text.starts_with('s') })
    }
}
