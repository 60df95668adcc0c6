//! The order of the passes, for every front and language.

use self::Step::*;
use super::control::{dead_inputs, demanded_bits, implied, limits, reducible, selects, tail_merging, threading};
use super::idioms::loops::{counters, cursors, induction, rotation, unrolled};
use super::idioms::vectors::{packs, products};
use super::idioms::{arrays, joins, matrices, routines, structs, switches};
use super::lanes::{combined_atomics, exchange_loops, lane_loops, stale_scalars, votes, wide_reads};
use super::memory::variables::{appends, infer, members};
use super::memory::{elements, generic, launch_data, local_numbers, pointers, prints, sroa, tables};
use super::ordering::{barriers, exchanges, fences, polls};
use super::pass::Pass;
use super::values::{approximations, floats, halves, pairs, truths};
use super::wave::{lockstep, masks, rounds, unmask, waits};
use crate::rules::Phase;
use crate::{Function, Op, Traits};

pub struct Stage {
    pub name: &'static str,
    /// It runs only with all of these.
    pub(super) given: Traits,
    pub(super) steps: &'static [Step],
}

pub enum Step {
    Run(Pass),
    /// These rules are in force from here on, and are applied at once.
    Rules(Phase),
    /// The passes take turns until none finds anything more.
    Repeat(&'static [Step]),
    /// The steps follow only if the pass changed something.
    Then(Pass, &'static [Step]),
    If(fn(&mut Function) -> bool, &'static [Step]),
    /// Only with all of these.
    Given(Traits, &'static [Step]),
    /// Only with none of these.
    Unless(Traits, &'static [Step]),
    /// The front's own passes for this place.
    Own(Hook),
    /// If this holds, the function starts again from wave form, once: the pass, and then the stages from [`AFTER_WAVE_FORM`] on.
    Restart(fn(&mut Function) -> bool, Pass),
}

/// A place for a front's own passes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// In wave form, for values that were kept out of their registers.
    Spills,
    /// In item form, for loops and branches that the source did not have.
    ControlFlow,
}

const CONTROL_FLOW: Step = Given(
    Traits::FLAGS,
    &[
        Run(demanded_bits::PASS),
        Run(dead_inputs::PASS),
        Run(rounds::IDLE_BREAKS),
        Own(Hook::ControlFlow),
        Run(exchange_loops::PASS),
        Run(votes::UNIFORM),
        Run(implied::PASS),
        Run(threading::PASS),
        Run(selects::ON_FLAGS),
        Run(tail_merging::PASS),
    ],
);

const fn stage(name: &'static str, given: Traits, steps: &'static [Step]) -> Stage {
    Stage { name, given, steps }
}

fn has_ballots(f: &mut Function) -> bool {
    f.pinned().any(|(_, value)| f[value].op == Op::Ballot)
}

const ALWAYS: Traits = Traits::empty();
const FIXED_ROUNDING: Traits = Traits::STRICT.union(Traits::PRECISE);

pub const AFTER_WAVE_FORM: usize = 2;

#[rustfmt::skip]
pub const STAGES: &[Stage] = &[
    stage("limits", ALWAYS, &[Run(limits::PASS)]),
    stage("wave", Traits::WAVES, &[
        Run(waits::PASS),
        Rules(Phase::Wave),
        Run(sroa::REGISTER_SAVES),
        Own(Hook::Spills),
        Repeat(&[Run(launch_data::FIXED_FIELDS)]),
        Run(generic::KNOWN_SPACES),
        Run(masks::PASS),
        Run(reducible::LOOPS_OF_LANES),
        Run(unmask::PASS),
    ]),
    stage("control", ALWAYS, &[
        Rules(Phase::Idiom),
        Run(reducible::PASS),
        Repeat(&[CONTROL_FLOW]),
        Given(Traits::ADDRESSES, &[
            Run(generic::KNOWN_SPACES),
            Then(sroa::PASS, &[
                Repeat(&[Run(launch_data::FIXED_FIELDS), Run(generic::KNOWN_SPACES)]),
                Repeat(&[CONTROL_FLOW]),
            ]),
        ]),
    ]),
    stage("lanes", Traits::WAVES, &[
        If(has_ballots, &[
            Repeat(&[Run(votes::HALVED), Run(wide_reads::JOIN), Run(pairs::JOIN), Run(lane_loops::PASS), CONTROL_FLOW]),
            Repeat(&[Run(combined_atomics::PASS), CONTROL_FLOW]),
            Run(wide_reads::SPLIT),
        ]),
        Then(stale_scalars::PASS, &[Repeat(&[Run(stale_scalars::PASS), CONTROL_FLOW])]),
        Run(lockstep::OUT_OF_STEP),
        Restart(lockstep::is_needed, lockstep::PASS),
        Run(lockstep::LANE_READS),
    ]),
    stage("values", ALWAYS, &[
        Repeat(&[
            Given(Traits::WORD_TRUTHS, &[Run(truths::PASS)]),
            Run(pairs::JOIN),
            Given(Traits::VARIABLES, &[Run(floats::PASS)]),
        ]),
        Rules(Phase::Late),
    ]),
    stage("accesses", Traits::ADDRESSES, &[
        Repeat(&[Run(pairs::JOIN), Run(launch_data::INDEXED_FIELDS)]),
        Repeat(&[Run(selects::IF_CONVERSION), Run(votes::UNIFORM)]),
        If(prints::has_buffer, &[Repeat(&[Run(prints::SPACE), Run(pairs::JOIN), CONTROL_FLOW]), Run(prints::PASS)]),
        Run(sroa::LAUNCH_SPILLS),
        Run(generic::DISPATCH),
        Run(polls::PASS),
        Run(local_numbers::PASS),
    ]),
    stage("counters", Traits::FLAGS, &[
        Run(switches::PASS),
        Then(joins::MERGE, &[Repeat(&[Run(selects::ON_FLAGS), Run(joins::MERGE)])]),
        Repeat(&[Run(induction::PASS), Run(counters::PASS), Run(rotation::PASS)]),
    ]),
    stage("memory", ALWAYS, &[
        Given(Traits::ADDRESSES, &[
            Run(pointers::PASS),
            Run(tables::PASS),
            Run(elements::DECLARED),
            Repeat(&[Run(pairs::JOIN), Run(floats::PASS)]),
            Run(structs::PASS),
            Run(elements::INFERRED),
        ]),
        Given(Traits::VARIABLES, &[Run(infer::PASS), Run(appends::IRREGULAR), Run(appends::PASS), Run(members::PASS)]),
        Repeat(&[Run(pairs::JOIN), Run(floats::PASS), Given(Traits::FLAGS, &[Run(selects::IF_CONVERSION)])]),
        Given(Traits::NO_WIDE_INTEGERS, &[Run(floats::DOUBLES)]),
    ]),
    stage("library", Traits::LOWERED, &[
        Then(pairs::SPLIT, &[Run(floats::PASS)]),
        Then(routines::PASS, &[Repeat(&[Run(floats::PASS), Run(selects::IF_CONVERSION)])]),
        Run(counters::PASS),
    ]),
    stage("loops", ALWAYS, &[
        Repeat(&[Run(joins::MERGE), Run(rotation::PASS)]),
        Given(Traits::ADDRESSES, &[Then(cursors::PASS, &[Run(induction::PASS)])]),
    ]),
    stage("ordering", Traits::WAVES, &[
        Run(lockstep::BARRIERS),
        Run(barriers::RESTORE),
        Run(exchanges::PASS),
        Restart(lockstep::is_needed_for_order, lockstep::PASS),
        Run(fences::PASS),
        Run(barriers::NARROW),
    ]),
    stage("shapes", ALWAYS, &[
        Given(Traits::ADDRESSES, &[Run(joins::EARLY_RETURNS), Repeat(&[Run(unrolled::PASS)]), Run(arrays::PASS)]),
        Given(Traits::GRAPHICS_FUNCTIONS, &[
            Unless(Traits::PRECISE, &[Run(matrices::PASS)]),
            Unless(FIXED_ROUNDING, &[Run(products::DOTS)]),
        ]),
        Rules(Phase::Polish),
    ]),
    stage("lowering", ALWAYS, &[
        Rules(Phase::Lower),
        Given(Traits::OPTIONAL_HALVES, &[Run(halves::PASS)]),
        Run(approximations::PASS),
    ]),
    stage("vectors", ALWAYS, &[
        Unless(FIXED_ROUNDING, &[Run(products::CROSSES), Run(products::DOTS)]),
        Given(Traits::ADDRESSES, &[Run(packs::STORES)]),
        Given(Traits::VECTORS, &[Run(packs::REQUIRED)]),
        Unless(Traits::VECTORS, &[Run(packs::PASS)]),
        Rules(Phase::Vector),
        Given(Traits::ADDRESSES, &[Run(arrays::VECTOR_STEPS)]),
    ]),
];
