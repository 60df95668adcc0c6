//! The way from lifted machine code to the program of one work-item, with typed memory.

mod atomics;
mod barriers;
mod demand;
mod elements;
mod exchange_loops;
mod exits;
mod floats;
mod generic;
mod halves;
mod implied;
mod lane_loops;
mod lane_spills;
mod local_numbers;
mod masks;
mod pairs;
mod pointers;
mod prints;
mod records;
mod reducible;
mod selects;
mod shader;
mod shortcuts;
mod simplify;
mod slots;
mod tables;
mod tails;
mod thread;
mod tidy;
mod votes;
mod wide_reads;

pub use records::read_fixed;
pub use shader::{ShaderRules, is_fragile, raise_shader};
pub use simplify::simplify;

use crate::rules::{self, Rule, RuleSet, Stage};
use crate::{Builder, Function, Op};

/// Passes that feed each other repeat until they find nothing more, or this many times.
const MOST_ROUNDS: usize = 8;

/// The rules in force at each stage.
pub struct Rules {
    pub wave: RuleSet,
    pub item: RuleSet,
    pub late: RuleSet,
    pub lower: RuleSet,
}

impl Rules {
    /// The common rules and a vendor's, less those that `is_enabled` refuses.
    pub fn new(vendor: &'static [Rule], is_enabled: impl Fn(&Rule) -> bool) -> Rules {
        let up_to = |stage: Stage| {
            vendor.iter().chain(rules::common()).filter(|rule| rule.stage <= stage && is_enabled(rule)).collect()
        };
        Rules {
            wave: up_to(Stage::Wave),
            item: up_to(Stage::Idiom),
            late: up_to(Stage::Late),
            lower: up_to(Stage::Lower),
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
    ("waterfalls", votes::unwind_waterfalls),
    ("exchange-loops", exchange_loops::fold),
    ("uniform-votes", votes::drop_uniform),
    ("implied-comparisons", implied::decide),
    ("thread-flags", thread::remove_flags),
    ("flag-selects", selects::on_flags_to_phis),
    ("copied-branches", tails::merge_branches),
];

/// The passes that find what the lanes work out together for one atomic.
const LANE_WORK: &[(&str, Pass)] =
    &[("wide-reads", wide_reads::join), ("pairs", pairs::join_phis), ("lane-loops", lane_loops::fold)];

struct Run<'a> {
    function: &'a mut Function,
    rules: &'a RuleSet,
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

/// Takes a function in either form to the item form that source code is written from.
/// `observe` sees the function after each pass that changed it.
pub fn raise(function: &mut Function, rules: &Rules, observe: &mut dyn FnMut(&'static str, &Function)) -> Vec<Remark> {
    let mut run = Run { function, rules: &rules.wave, observe };
    run.pass("simplify-wave", |_| true);
    run.pass("register-saves", slots::promote_whole_registers);
    run.pass("lane-spills", lane_spills::forward);
    run.repeat(&[("records", records::read_fixed_fields)]);
    run.pass("generic", generic::resolve_known);

    run.pass("masks", masks::to_booleans);
    run.pass("thread-masks", thread::remove_masks);

    run.rules = &rules.item;
    run.pass("simplify-item", |_| true);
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
    let mut remarks = Vec::new();
    if run.pass("trust-compiler", |builder| shortcuts::trust_compiler(builder, &mut remarks)) {
        run.repeat(CONTROL_FLOW);
    }
    run.repeat(&[("pairs", pairs::join_phis)]);

    run.rules = &rules.late;
    run.pass("simplify-late", |_| true);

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
    run.pass("local-numbers", local_numbers::number_escaping_arguments);
    run.pass("pointers", pointers::recover);
    run.pass("tables", tables::separate);
    run.pass("declared-elements", elements::index_declared);
    run.repeat(&[("pairs", pairs::join_phis), ("floats", floats::retype)]);
    run.pass("inferred-elements", elements::index_inferred);
    run.repeat(&[("pairs", pairs::join_phis), ("floats", floats::retype), ("selects", selects::from_diamonds)]);

    run.pass("counters", exits::pass_counters);
    run.pass("restore-barriers", |builder| barriers::restore(builder, &mut remarks));
    run.pass("barrier-fences", barriers::drop_fences);
    run.pass("narrow-fences", barriers::narrow_fences);
    run.rules = &rules.lower;
    run.pass("lower", |_| true);
    run.pass("halves", halves::widen);
    votes::remark_on_partial_exchange(run.function, &mut remarks);
    remarks
}
