//! The instructions, one to a row: mnemonic, opcode in each instruction set, operands, traits, and meaning.
//!
//! `GFX6-GFX7 GFX10: 0x09` gives an opcode for a range of sets and one more; it is that of the class's own encoding.
//! A mnemonic has a second row where its operands or its class differ between sets. The facts were found by probing
//! LLVM's assembler and disassembler.

use super::Class;
use super::row::Row;

macro_rules! rows {
    ($($class:ident { $(
        $name:ident {$($($first:ident $(- $last:ident)?)+ : $opcode:literal),+}
        ($($slot:ident $(: $kinds:ident)? $ty:ident $(($($size:tt),+))?),*) [$($trait:ident)*] $meaning:expr;
    )* })*) => {
        pub static CLASSES: &[&[crate::isa::row::Row]] = {
            #[allow(unused_imports, reason = "no table uses the whole vocabulary")]
            use {
                crate::isa::{Alu::*, Condition::*, DataType::*, Half, Imaging::*, Route::*, Immediate::*, Logic::*, Meaning::*, Taken::*, sets::*},
                crate::isa::{meaning::Step, row::{Short, Slot}},
                gpudec_ir::{AtomicOp, Math},
            };
            &[$(&[$(crate::isa::row::Row {
                name: Short::new(stringify!($name).as_bytes(), 0),
                class: crate::isa::Class::$class,
                opcodes: Short::new(&[$((GFX6.before()$(.or($first$(.to($last))?))+, $opcode)),+], (GFX6, 0)),
                operands: Short::new(&[$((Slot::$slot, $ty$(($($size),+))?, kinds!($($kinds)?))),*], (Slot::Dst, U32, None)),
                traits: crate::isa::Traits::empty()$(.union(crate::isa::Traits::$trait))*,
                meaning: $meaning,
            },)*],)*]
        };
    };
}

macro_rules! kinds {
    () => {
        None
    };
    ($kinds:ident) => {
        Some(crate::isa::row::Kinds::$kinds)
    };
}

mod buffer;
mod compare;
mod control;
mod flat;
mod graphics;
mod local;
mod packed;
mod scalar;
mod scalar_memory;
mod vector;
mod vector_long;

fn classes() -> impl Iterator<Item = &'static [Row]> {
    let scalar = [scalar::CLASSES, control::CLASSES, scalar_memory::CLASSES];
    let vector = [vector::CLASSES, vector_long::CLASSES, compare::CLASSES, packed::CLASSES];
    let memory = [local::CLASSES, flat::CLASSES, buffer::CLASSES, graphics::CLASSES];
    scalar.into_iter().chain(vector).chain(memory).flatten().copied()
}

pub fn rows() -> impl Iterator<Item = &'static Row> {
    classes().flatten()
}

pub fn rows_of(class: Class) -> &'static [Row] {
    classes().find(|rows| rows[0].class == class).unwrap_or_default()
}
