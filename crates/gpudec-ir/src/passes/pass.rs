//! What a pass is, and what it may ask.

use super::idioms::routines::trial::Catalogue;
use crate::rules::Rules;
use crate::shader::Interface;
use crate::{Builder, Function, Traits, Type, Value};

/// Steps that feed each other repeat until they find nothing more, or this many times.
pub const MOST_ROUNDS: usize = 8;

/// Its work returns whether it changed anything. It may leave copies and dead code, for the simplification after it.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    /// It is only for looks.
    pub is_idiom: bool,
    /// Its job is to change the operations across lanes, or which lanes reach them together, so it is free of its [`Promises`](crate::Promises).
    pub(super) regroups: bool,
    pub(super) work: Work,
}

#[derive(Clone, Copy)]
pub enum Work {
    Alone(fn(&mut Builder) -> bool),
    InContext(fn(&mut Builder, &mut Context) -> bool),
    /// On all the functions that share an interface.
    Joint(fn(&mut [Function], &mut Context) -> bool),
}

impl Pass {
    pub const fn new(name: &'static str, work: fn(&mut Builder) -> bool) -> Pass {
        Pass { name, is_idiom: false, regroups: false, work: Work::Alone(work) }
    }

    pub(super) const fn in_context(name: &'static str, work: fn(&mut Builder, &mut Context) -> bool) -> Pass {
        Pass { name, is_idiom: false, regroups: false, work: Work::InContext(work) }
    }

    pub(super) const fn joint(name: &'static str, work: fn(&mut [Function], &mut Context) -> bool) -> Pass {
        Pass { name, is_idiom: false, regroups: false, work: Work::Joint(work) }
    }

    pub const fn regrouping(self) -> Pass {
        Pass { regroups: true, ..self }
    }

    pub(super) const fn idiom(self) -> Pass {
        Pass { is_idiom: true, ..self }
    }
}

/// Whether a language has a value's operation for vectors too.
pub type Lanewise = fn(&Function, Value) -> bool;

/// What an output language can express.
#[derive(Clone, Copy)]
pub struct Language {
    pub traits: Traits,
    pub is_lanewise: Lanewise,
    /// The types that it has dot and cross products for.
    pub product_types: &'static [Type],
}

/// Something that the reader of the output should know, though it is no gap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub origin: u64,
    pub message: &'static str,
}

pub struct Context<'a> {
    pub language: &'a Language,
    pub rules: &'a Rules,
    pub routines: &'a Catalogue,
    pub interface: &'a mut Interface,
    pub remarks: Vec<Remark>,
    /// The function as it was before its masks went, for the case that that has lost something.
    pub wave_form: Option<Function>,
    /// The addresses of the operations that lanes reach in turns, though no loop of a single lane says so.
    pub out_of_step: Vec<u64>,
}
