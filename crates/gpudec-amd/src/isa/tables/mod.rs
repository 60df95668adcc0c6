//! The instructions, one to a row: mnemonic, opcode in each generation, operands, traits, and meaning.
//!
//! Opcodes are those of each class's own encoding, and were found by probing LLVM's disassembler.

use super::row::Row;

macro_rules! rows {
    ($($class:ident { $(
        $name:ident {$($generation:ident: $opcode:literal),+} ($($slot:ident $ty:expr),*) [$($trait:ident)*] $meaning:expr;
    )* })*) => {
        pub static ROWS: &[super::Row] = {
            #[allow(unused_imports, reason = "no table uses the whole vocabulary")]
            use {
                crate::isa::{Alu::*, Condition::*, DataType::*, Logic::*, Meaning::*, Taken::*, immediates::Immediate::*},
                gpudec_ir::{AtomicOp, Math},
            };
            &[$($(super::Row {
                name: stringify!($name),
                class: crate::isa::Class::$class,
                opcodes: &[$((crate::Generations::$generation, $opcode)),+],
                operands: &[$((crate::isa::Slot::$slot, $ty)),*],
                traits: crate::isa::Traits::empty()$(.union(crate::isa::Traits::$trait))*,
                meaning: $meaning,
            },)*)*]
        };
    };
}

mod compare;
mod graphics;
mod local;
mod memory;
mod scalar;
mod vector;

pub fn rows() -> impl Iterator<Item = &'static Row> {
    [scalar::ROWS, vector::ROWS, compare::ROWS, local::ROWS, memory::ROWS, graphics::ROWS].into_iter().flatten()
}
