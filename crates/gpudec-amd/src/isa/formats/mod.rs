//! The encodings: how each is recognised, and where its fields lie.

mod all;
mod graphics;
mod memory;
mod scalar;
mod vector;

use super::bits::{Bits, NO_BITS, bit, bits};
use super::registers::code;
use super::sets::{ALL, Sets};
use super::{Class, Immediate, Modifier, Slot, Traits};

pub use self::all::formats;
pub use self::graphics::EXPORT_MASK;

/// Holds an operand code, as `base + scale * bits`. A field of no bits stands for a fixed operand.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub bits: Bits,
    pub base: u16,
    pub scale: u16,
    pub switch: Option<Switch>,
    /// How many registers it names, if the format decides that. Zero is `off`.
    pub count: Option<u8>,
    /// It holds a number, though the row's operand could be a register.
    pub number: Option<Immediate>,
}

/// A bit that turns a vector register's number into another file's.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub sets: Sets,
    pub bit: Bits,
    /// The first code of the other file.
    pub base: u16,
}

const fn plain(low: u8, width: u8) -> Field {
    Field { bits: bits(low, width), base: 0, scale: 1, switch: None, count: None, number: None }
}

const fn vgpr(low: u8) -> Field {
    Field { base: code::VGPR, ..plain(low, 8) }
}

const fn aligned(low: u8, width: u8, scale: u16) -> Field {
    Field { scale, ..plain(low, width) }
}

impl Field {
    const fn or_file(self, sets: Sets, position: u8, base: u16) -> Field {
        Field { switch: Some(Switch { sets, bit: bit(position), base }), ..self }
    }

    const fn counting(self, count: u8) -> Field {
        Field { count: Some(count), ..self }
    }
}

const VCC: Field = Field { base: code::VCC, ..plain(0, 0) };
const LITERAL: Field = Field { base: code::LITERAL, ..plain(0, 0) };
const OFF: Field = plain(0, 0).counting(0);

/// The bits that negate a source, take its magnitude, or extend its sign.
#[derive(Clone, Copy, Debug)]
pub struct SourceModifiers {
    pub slot: Slot,
    pub neg: Bits,
    pub abs: Bits,
    pub sext: Bits,
}

const fn source(slot: Slot, neg: u8, abs: u8) -> SourceModifiers {
    SourceModifiers { slot, neg: bit(neg), abs: bit(abs), sext: NO_BITS }
}

/// A modifier's place. Where a row cannot take the modifier, a value there makes the instruction invalid.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub modifier: Modifier,
    pub bits: Bits,
    pub sets: Sets,
    /// A row needs one of these traits, unless there are none.
    pub with: Traits,
    pub without: Traits,
}

const fn field(modifier: Modifier, bits: Bits) -> Setting {
    Setting { modifier, bits, sets: ALL, with: Traits::empty(), without: Traits::empty() }
}

const fn flag(modifier: Modifier, position: u8) -> Setting {
    field(modifier, bit(position))
}

impl Setting {
    const fn on(self, sets: Sets) -> Setting {
        Setting { sets, ..self }
    }

    const fn with(self, with: Traits) -> Setting {
        Setting { with, ..self }
    }

    const fn without(self, without: Traits) -> Setting {
        Setting { without, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Only,
    Short,
    Long,
    Sdwa,
    /// DPP16 or DPP8, after a short instruction.
    Dpp,
    LongDpp,
    /// The halves of a dual-issue pair.
    First,
    Second,
}

#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// As AMD's manuals call it.
    pub name: &'static str,
    pub sets: Sets,
    pub class: Class,
    pub form: Form,
    /// An instruction has `pattern` under `mask`. Of the formats that match, those with more such bits come first.
    pub mask: u128,
    pub pattern: u128,
    /// In bytes, without a literal.
    pub size: u8,
    /// Where a literal may follow.
    pub literal: Sets,
    /// Where LLVM's assembler can write it.
    pub spelled: Sets,
    pub opcode: Bits,
    /// What this format adds to the opcodes of its class.
    pub opcode_base: u16,
    /// What LLVM's assembler puts in the bits that an instruction does not use.
    pub idle: u128,
    pub fields: &'static [(Slot, Field)],
    /// The bytes that name an image's address registers after the first.
    pub more_addresses: &'static [u8],
    pub sources: &'static [SourceModifiers],
    /// In the order of the assembly text.
    pub settings: &'static [Setting],
}

/// `prefix` is the top `length` bits of the first word.
const fn format(name: &'static str, class: Class, (prefix, length): (u32, u8), size: u8, opcode: Bits) -> Format {
    let top = bits(32 - length, length);
    Format {
        name,
        sets: ALL,
        class,
        form: Form::Only,
        mask: top.mask(),
        pattern: top.place(prefix),
        size,
        literal: if size == 4 { ALL } else { ALL.before() },
        spelled: ALL,
        opcode,
        opcode_base: 0,
        idle: 0,
        fields: &[],
        more_addresses: &[],
        sources: &[],
        settings: &[],
    }
}

impl Format {
    const fn on(self, sets: Sets) -> Format {
        Format { sets, ..self }
    }

    const fn of(self, class: Class) -> Format {
        Format { class, ..self }
    }

    /// Only where these bits have this value.
    const fn when(self, bits: Bits, value: u32) -> Format {
        Format { mask: self.mask | bits.mask(), pattern: self.pattern & !bits.mask() | bits.place(value), ..self }
    }

    const fn fields(self, fields: &'static [(Slot, Field)]) -> Format {
        Format { fields, ..self }
    }

    const fn settings(self, settings: &'static [Setting]) -> Format {
        Format { settings, ..self }
    }

    pub fn field(&self, slot: Slot) -> Option<Field> {
        self.fields.iter().find(|field| field.0 == slot).map(|field| field.1)
    }
}

/// The settings of an RDNA 4 memory instruction: those given, and then its cache policy. A hint's name depends on the scope.
macro_rules! with_policy {
    ([$($before:expr),*], $scope:literal, $non_volatile:literal, [$($after:expr),*]) => {
        &[
            $($before,)*
            field(LoadHint, bits($scope, 5)).without(Traits::STORES.union(Traits::ATOMIC)),
            field(StoreHint, bits($scope, 5)).with(Traits::STORES),
            field(AtomicHint, bits($scope, 5)).with(Traits::ATOMIC),
            field(Scope, bits($scope, 2)),
            flag(NonVolatile, $non_volatile),
            $($after,)*
        ]
    };
}
use with_policy;
