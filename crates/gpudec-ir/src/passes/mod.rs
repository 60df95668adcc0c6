//! The way from lifted machine code to the program of one work-item, with typed memory.

mod approximations;
mod atomics;
mod demand;
mod elements;
mod exchange_loops;
mod exits;
mod floats;
mod generic;
mod halves;
mod idle_bits;
mod implied;
mod joins;
mod lane_loops;
mod lane_spills;
mod local_numbers;
mod lockstep;
mod loops;
mod masks;
mod ordering;
mod pairs;
mod pointers;
mod prints;
mod records;
mod reducible;
mod rounds;
mod routines;
mod selects;
mod shader;
mod shortcuts;
mod simplify;
mod slots;
mod switches;
mod tables;
mod tails;
mod thread;
mod tidy;
mod unequal_sides;
pub(crate) mod vectors;
mod votes;
mod waking;
mod wide_reads;

pub use records::read_fixed;
pub use routines::{Anchor, Arguments, Meaning, Routine};
pub use shader::{ShaderRules, is_fragile, raise_shader};
pub use simplify::simplify;

use crate::rules::{self, Rule, RuleSet, Selection, Stage};
use crate::{Builder, Function, Op};

/// Passes that feed each other repeat until they find nothing more, or this many times.
const MOST_ROUNDS: usize = 8;

/// What one vendor's compilers and libraries leave in code.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    pub rules: &'static [Rule],
    pub routines: &'static [Routine],
}

/// The rules in force at each stage.
pub struct Rules {
    pub wave: RuleSet,
    item: RuleSet,
    late: RuleSet,
    polish: RuleSet,
    lower: RuleSet,
    vector: RuleSet,
    routines: routines::Catalogue,
    selection: Selection,
}

impl Rules {
    /// The common rules and a vendor's.
    pub fn new(vendor: Habits, selection: Selection) -> Rules {
        let up_to = |stage: Stage| selection.up_to(stage, vendor.rules.iter().chain(rules::common()));
        let [wave, item, late, polish, lower] =
            [Stage::Wave, Stage::Idiom, Stage::Late, Stage::Polish, Stage::Lower].map(up_to);
        Rules {
            wave,
            item,
            late,
            polish,
            lower,
            vector: rules::swizzles::RULES.iter().collect(),
            routines: routines::Catalogue::new(vendor.routines),
            selection,
        }
    }
}

/// Something that the reader of the output should know, though it is no gap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub origin: u64,
    pub message: &'static str,
}

/// Returns whether it changed anything. It may leave copies and dead code, which the simplification after it removes.
type Pass = fn(&mut Builder) -> bool;

/// The passes that find one work-item's control flow in what removing the masks leaves.
const CONTROL_FLOW: &[(&str, Pass)] = &[
    ("unused-operands", demand::drop_unused_operands),
    ("junk", thread::remove_junk),
    ("idle-breaks", rounds::drop_idle_breaks),
    ("waterfalls", votes::unwind_waterfalls),
    ("exchange-loops", exchange_loops::fold),
    ("uniform-votes", votes::drop_uniform),
    ("implied-comparisons", implied::decide),
    ("thread-flags", thread::remove_flags),
    ("flag-selects", selects::on_flags_to_phis),
    ("copied-branches", tails::merge_branches),
];

/// The passes that find what the lanes work out together for one atomic.
const LANE_WORK: &[(&str, Pass)] = &[
    ("halved-votes", votes::join_halves),
    ("wide-reads", wide_reads::join),
    ("pairs", pairs::join_phis),
    ("lane-loops", lane_loops::fold),
];

struct Run<'a> {
    function: &'a mut Function,
    rules: &'a RuleSet,
    selection: &'a Selection,
    observe: &'a mut dyn FnMut(&'static str, &Function),
}

impl Run<'_> {
    fn pass(&mut self, name: &'static str, pass: impl FnOnce(&mut Builder) -> bool) -> bool {
        let changed = pass(&mut Builder::new(self.function, self.rules));
        if changed {
            simplify(self.function, self.rules);
            debug_assert_eq!(crate::verify(self.function), Ok(()), "after {name}:\n{}", self.function);
            (self.observe)(name, self.function);
        }
        changed
    }

    /// A pass that is only for looks.
    fn idiom(&mut self, name: &'static str, pass: impl FnOnce(&mut Builder) -> bool) -> bool {
        self.selection.allows(name, Stage::Idiom) && self.pass(name, pass)
    }

    fn repeat_idioms(&mut self, passes: &[(&'static str, Pass)]) {
        let allowed = passes.iter().filter(|pass| self.selection.allows(pass.0, Stage::Idiom));
        self.repeat(&allowed.copied().collect::<Vec<_>>());
    }

    fn repeat(&mut self, passes: &[(&'static str, Pass)]) {
        let mut idle = 0;
        for &(name, pass) in passes.iter().cycle().take(MOST_ROUNDS * passes.len()) {
            idle = if self.pass(name, pass) { 0 } else { idle + 1 };
            if idle == passes.len() {
                break;
            }
        }
    }
}

/// Finds the program of one work-item in what removing the masks leaves.
fn find_control_flow(run: &mut Run) {
    run.pass("reducible", reducible::give_loops_one_entry);
    run.repeat(CONTROL_FLOW);
    run.pass("generic", generic::resolve_known);
    if run.pass("slots", slots::promote) {
        run.repeat(&[("records", records::read_fixed_fields), ("generic", generic::resolve_known)]);
        run.repeat(CONTROL_FLOW);
    }
    if run.function.pinned().any(|(_, value)| run.function[value].op == Op::Ballot) {
        run.repeat(&[LANE_WORK, CONTROL_FLOW].concat());
        run.repeat(&[&[("combined-atomics", atomics::uncombine as Pass)], CONTROL_FLOW].concat());
        run.pass("narrow-reads", wide_reads::split);
    }
    if run.pass("stale-scalars", shortcuts::settle_by_vote) {
        run.repeat(&[&[("stale-scalars", shortcuts::settle_by_vote as Pass)], CONTROL_FLOW].concat());
    }
}

fn start_again_in_lockstep<'a>(run: &mut Run<'a>, rules: &'a Rules, wave_form: Function) {
    (*run.function, run.rules) = (wave_form, &rules.item);
    run.pass("lockstep", lockstep::predicate);
    find_control_flow(run);
}

/// Finds the types, arrays and loops of one work-item's program, and then the barriers that its accesses need.
fn find_data_and_order<'a>(run: &mut Run<'a>, rules: &'a Rules) {
    run.pass("lane-reads", lockstep::hoist_lane_reads);
    run.repeat(&[("pairs", pairs::join_phis)]);

    run.rules = &rules.late;
    run.pass("simplify-late", simplify::has_work_for_new_rules);

    run.repeat(&[("pairs", pairs::join_phis), ("records", records::read_all_fields)]);
    run.repeat(&[("selects", selects::from_diamonds), ("uniform-votes", votes::drop_uniform)]);

    if prints::has_buffer(run.function) {
        run.repeat(
            &[&[("print-space", prints::reserve_at_once as Pass), ("pairs", pairs::join_phis)], CONTROL_FLOW].concat(),
        );
        run.pass("prints", prints::gather);
    }
    run.pass("launch-spills", slots::drop_spilled_launch_addresses);
    run.pass("generic-dispatch", generic::dispatch);
    run.pass("polls", ordering::keep_polling);
    run.pass("local-numbers", local_numbers::number_escaping_arguments);
    run.idiom("switches", switches::compare_for_equality);
    if run.idiom("joins", joins::merge) {
        run.repeat(&[("flag-selects", selects::on_flags_to_phis), ("joins", joins::merge)]);
    }
    run.repeat_idioms(&[
        ("induction", loops::count_with_one_variable),
        ("counters", exits::pass_counters),
        ("rotation", loops::test_first),
    ]);
    run.pass("pointers", pointers::recover);
    run.pass("tables", tables::separate);
    run.pass("declared-elements", elements::index_declared);
    run.repeat(&[("pairs", pairs::join_phis), ("floats", floats::retype)]);
    run.idiom("structs", elements::separate_members);
    run.pass("inferred-elements", elements::index_inferred);
    run.repeat(&[("pairs", pairs::join_phis), ("floats", floats::retype), ("selects", selects::from_diamonds)]);

    if run.idiom("unpaired", pairs::split_phis) {
        run.pass("floats", floats::retype);
    }
    if run.idiom("routines", |builder| routines::recognise(builder, &rules.routines)) {
        run.repeat(&[("floats", floats::retype), ("selects", selects::from_diamonds)]);
    }
    run.pass("counters", exits::pass_counters);
    run.repeat_idioms(&[("joins", joins::merge), ("rotation", loops::test_first)]);
    if run.idiom("cursors", loops::index_from_start) {
        run.idiom("induction", loops::count_with_one_variable);
    }
    run.pass("lockstep-barriers", lockstep::drop_barriers);
    run.pass("restore-barriers", ordering::restore_local_barriers);
    run.pass("exchanges", ordering::separate_exchanges);
}

/// Takes a function in either form to the item form that source code is written from.
/// `observe` sees the function after each pass that changed it.
pub fn raise(function: &mut Function, rules: &Rules, observe: &mut dyn FnMut(&'static str, &Function)) {
    let mut run = Run { function, rules: &rules.wave, selection: &rules.selection, observe };
    run.pass("simplify-wave", |builder| ordering::sort_waits(builder) | true);
    run.pass("register-saves", slots::promote_whole_registers);
    run.pass("lane-spills", lane_spills::forward);
    run.repeat(&[("records", records::read_fixed_fields)]);
    run.pass("masks", |builder| generic::resolve_known(builder) | masks::to_booleans(builder));
    run.pass("reducible-waves", reducible::give_loops_of_lanes_one_entry);

    run.rules = &rules.item;
    let unmasked = thread::remove_masks(&mut Builder::new(run.function, &rules.wave));
    // One simplification serves both for what that leaves and for the new rules, so it follows in any case.
    run.pass("thread-masks", |_| true);
    find_control_flow(&mut run);
    let mut wave_form = unmasked.map(|thread::Unmasked { wave_form, out_of_step }| {
        run.pass("out-of-step", |builder| lockstep::mark_out_of_step(builder, out_of_step));
        wave_form
    });
    if let Some(wave_form) = wave_form.take_if(|_| lockstep::is_needed(run.function)) {
        start_again_in_lockstep(&mut run, rules, wave_form);
    }
    find_data_and_order(&mut run, rules);
    if let Some(wave_form) = wave_form.filter(|_| lockstep::is_needed_for_order(run.function)) {
        start_again_in_lockstep(&mut run, rules, wave_form);
        find_data_and_order(&mut run, rules);
    }
    run.pass("fences", ordering::settle_fences);
    run.pass("narrow-fences", ordering::narrow_fences);
    run.idiom("early-returns", joins::copy_last_store);
    run.repeat_idioms(&[("unrolled", loops::roll_up)]);
    run.idiom("arrays", elements::separate_arrays);
    run.rules = &rules.polish;
    run.idiom("polish", simplify::has_work_for_new_rules);
    run.rules = &rules.lower;
    run.pass("lower", simplify::has_work_for_new_rules);
    run.pass("halves", halves::widen);
    run.pass("approximations", approximations::flush_denormals);
    run.idiom("crosses", |builder| vectors::products::find_crosses(builder, vectors::products::OPENCL_TYPES));
    run.idiom("dots", |builder| {
        vectors::products::find_dots(builder, vectors::in_opencl, vectors::products::OPENCL_TYPES)
    });
    run.idiom("vector-stores", vectors::join_stores);
    run.rules = &rules.vector;
    run.idiom("vectors", |builder| vectors::pack(builder, vectors::in_opencl));
    run.idiom("vector-steps", |builder| elements::count_in_vectors(&mut Builder::new(builder, &rules.lower)));
}
