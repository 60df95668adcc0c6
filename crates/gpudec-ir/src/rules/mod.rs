//! Small named rewrites of one pure operation. The [`Builder`](crate::Builder) tries them on everything that it builds.

mod arithmetic;
mod bits;
mod casts;
mod division;
mod floats;
mod fold;
mod idioms;
mod logic;
mod lower;
mod polish;
pub mod shader;
mod shader_idioms;
mod swizzles;
mod wide;
mod work_item;

use std::sync::OnceLock;

use strum::EnumCount;

pub use crate::Phase;
use crate::Traits;
pub use crate::rewriting::{Rule, RuleSet, Site, rule};

/// The rules that know no vendor, in the order in which they are tried.
const COMMON: &[&[Rule]] = &[
    fold::RULES,
    logic::RULES,
    casts::RULES,
    wide::RULES,
    work_item::RULES,
    arithmetic::RULES,
    bits::RULES,
    floats::RULES,
    division::RULES,
    idioms::RULES,
    polish::RULES,
    lower::RULES,
    shader::RULES,
    shader_idioms::LOOSE,
    shader_idioms::STRICT,
    shader_idioms::SAME,
    swizzles::RULES,
];

/// The rules and the passes for looks that are to run. By default all do.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Leaves out all that is only for looks.
    pub literal: bool,
    /// Names to leave out, for finding a wrong one.
    pub disabled: Vec<String>,
    /// For a source map.
    pub keeps_history: bool,
}

impl Selection {
    pub fn literal(literal: bool) -> Selection {
        Selection { literal, ..Selection::default() }
    }

    pub(crate) fn allows(&self, name: &str, is_idiom: bool) -> bool {
        !(self.literal && is_idiom || self.disabled.iter().any(|own| own == name))
    }
}

/// A front's rules and the common ones, as a set for each phase.
pub struct Rules {
    chosen: Vec<&'static Rule>,
    keeps_history: bool,
    sets: [OnceLock<RuleSet>; Phase::COUNT],
}

impl Rules {
    pub fn new(own: &'static [Rule], traits: Traits, selection: &Selection) -> Rules {
        let is_chosen = |rule: &&Rule| {
            rule.suits(traits) && selection.allows(rule.name, matches!(rule.phase, Phase::Idiom | Phase::Polish))
        };
        let chosen = own.iter().chain(COMMON.iter().copied().flatten()).filter(is_chosen).collect();
        Rules { chosen, keeps_history: selection.keeps_history, sets: Default::default() }
    }

    pub fn at(&self, phase: Phase) -> &RuleSet {
        // The rules for scalars would take vectors apart again.
        let applies = |rule: &&Rule| rule.phase == phase || rule.phase < phase && phase != Phase::Vector;
        self.sets[phase as usize].get_or_init(|| {
            let mut set = RuleSet::new(phase, self.chosen.iter().copied().filter(applies));
            set.keeps_history = self.keeps_history;
            set
        })
    }
}

/// Only what lifters need, so that no other rule can hide a fault of its own.
pub fn folding() -> RuleSet {
    RuleSet::new(Phase::Wave, [fold::CONSTANT_OPERANDS, logic::DECIDED_SELECT].iter())
}
