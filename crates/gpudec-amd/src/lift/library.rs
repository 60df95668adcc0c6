//! Decides which functions are decompiled on their own, and keeps what their callers need to know of them.
//!
//! A function that stands alone takes and gives registers, so its pointers are mere numbers. A kernel reads better with its
//! callees written into it, as long as that does not multiply much code.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gpudec_ir::{Type, little_endian};
use rustc_hash::FxHashMap;

use super::survey::{CodeFacts, FirstSurveys, RegisterSet, Surveys};
use crate::isa::code;
use crate::program::Entry;
use crate::{Function, Program};

/// With its own callees, a function this large is called from a kernel rather than written into it.
const LARGE: usize = 4000;
/// The same for a caller that stands alone itself.
const NOT_SMALL: usize = 100;

/// A function that only computes reads as well on its own. It is called if it has this size, and if its copies together would
/// be large.
const NOT_TINY: usize = 8;

/// A function with all that it calls.
#[derive(Clone, Default)]
pub(super) struct Summary {
    size: usize,
    /// How deep its calls nest.
    level: usize,
    pub written: RegisterSet,
    /// Local addresses may be those of a kernel's arguments, and a small group's barriers are restored only in a kernel.
    must_inline: bool,
    only_computes: bool,
    /// How many places in the program call it, or take its address.
    uses: usize,
    results: u32,
    callees: Vec<u64>,
}

impl Summary {
    /// Whether it is called, and not inlined, by a caller that takes in callees up to this size.
    fn stands_alone(&self, limit: usize) -> bool {
        let is_common = self.only_computes && self.size >= NOT_TINY && self.size.saturating_mul(self.uses) >= LARGE;
        !self.must_inline && (self.size >= limit || is_common)
    }
    /// Its results start at `v0`, which is one if it is written at all.
    pub fn result_words(&self) -> u32 {
        (32 - self.results.leading_zeros()).max(self.written.contains(code::VGPR).into())
    }

    pub fn result_type(&self) -> Type {
        match self.result_words() {
            0 => Type::VOID,
            words @ ..=4 => Type::I32.vector(words),
            words => Type::I32.vector(words.next_power_of_two()),
        }
    }
}

/// A function's words without its distances to other places, and what those places are.
type Fingerprint = (Vec<u32>, Vec<u64>);

#[derive(Default)]
pub struct Library {
    summaries: BTreeMap<u64, Summary>,
    pub(super) surveys: FirstSurveys,
    /// The functions that have been decompiled whole, with the parameters that each uses.
    finished: BTreeMap<u64, Vec<u32>>,
    /// For a function that has the same code as another, the first of them. It is written as a call of that.
    twins: BTreeMap<u64, u64>,
}

impl Library {
    /// Also gives the functions that stand alone, in groups that call only those of earlier groups.
    pub fn plan<'a>(
        program: &'a Program,
        kernels: &[&Function],
        others: &[&Function],
    ) -> (Library, Vec<Vec<&'a Function<'a>>>) {
        let mut library = Library::default();
        // A program that is all kernels needs no survey.
        if !program.is_compiled
            || program.functions.iter().all(|function| function.is_kernel() || function.is_kernel_copy())
        {
            return (library, Vec::new());
        }
        let mut codes = FxHashMap::default();
        kernels.iter().for_each(|kernel| library.summarise(program, kernel.address, &mut codes));
        let reached: BTreeSet<u64> = library.summaries.keys().copied().collect();
        let is_function = |address: &u64| {
            program.function_at(*address).is_some_and(|function| !function.is_kernel() && !function.is_kernel_copy())
        };
        let unreached = others.iter().map(|function| function.address).filter(|address| !reached.contains(address));
        let mut work: Vec<u64> = unreached.filter(is_function).collect();
        work.iter().for_each(|&address| library.summarise(program, address, &mut codes));
        work.extend(
            reached
                .into_iter()
                .filter(|address| is_function(address) && library.summaries[address].stands_alone(LARGE)),
        );
        let (mut levels, mut seen) = (BTreeMap::<usize, Vec<&Function>>::new(), BTreeSet::new());
        while let Some(address) = work.pop() {
            let Some(function) = program.function_at(address) else { continue };
            if !seen.insert(address) {
                continue;
            }
            let summary = &library.summaries[&address];
            let stands_alone =
                |callee: &&u64| library.summaries.get(callee).is_some_and(|own| own.stands_alone(NOT_SMALL));
            work.extend(summary.callees.iter().chain(library.twins.get(&address)).filter(stands_alone));
            levels.entry(summary.level).or_default().push(function);
        }
        levels.values_mut().for_each(|functions| functions.sort_by_key(|function| function.address));
        (library, levels.into_values().collect())
    }

    /// Callees go first. One that is still open is part of a recursion, which is a gap wherever it is met.
    fn summarise(&mut self, program: &Program, root: u64, codes: &mut FxHashMap<Fingerprint, u64>) {
        let (mut stack, mut open): (Vec<(u64, Option<CodeFacts>)>, _) = (vec![(root, None)], BTreeSet::new());
        let callees = |facts: &CodeFacts| Vec::from_iter(BTreeSet::from_iter(referred(program, facts)));
        while let Some((address, facts)) = stack.pop() {
            let Some(facts) = facts else {
                let is_new = |_: &&Function| !self.summaries.contains_key(&address) && open.insert(address);
                if let Some(function) = program.function_at(address).filter(is_new) {
                    let survey = Surveys::default().of(program, function, address, true);
                    let facts = survey.facts.clone();
                    Arc::make_mut(&mut self.surveys).insert(address, survey);
                    let next = callees(&facts);
                    stack.push((address, Some(facts)));
                    stack.extend(next.into_iter().map(|callee| (callee, None)));
                }
                continue;
            };
            for callee in referred(program, &facts) {
                let twin = self.twins.get(&callee).copied();
                for callee in [callee].into_iter().chain(twin) {
                    self.summaries.entry(callee).and_modify(|summary| summary.uses += 1);
                }
            }
            let CodeFacts { instructions, written, uses_local_memory, reaches_out, results, .. } = facts;
            let own = Summary {
                size: instructions,
                level: 0,
                written,
                must_inline: uses_local_memory,
                only_computes: !reaches_out,
                uses: 0,
                results,
                callees: callees(&facts),
            };
            let first = self.fingerprint(program, address, &facts).map(|code| *codes.entry(code).or_insert(address));
            let first = first.filter(|&first| first != address);
            self.twins.extend(first.map(|first| (address, first)));
            let own = Summary { level: first.map_or(0, |first| self.summaries[&first].level + 1), ..own };
            let summary =
                callees(&facts).iter().filter_map(|callee| self.summaries.get(callee)).fold(own, |all, callee| {
                    Summary {
                        size: all.size.saturating_add(callee.size),
                        level: all.level.max(callee.level + 1),
                        written: all.written.union(callee.written),
                        must_inline: all.must_inline || callee.must_inline,
                        ..all
                    }
                });
            self.summaries.insert(address, summary);
        }
    }

    fn fingerprint(&self, program: &Program, address: u64, facts: &CodeFacts) -> Option<Fingerprint> {
        let function = program.function_at(address).filter(|function| !function.is_kernel())?;
        let range = address..address + function.code.len() as u64;
        if facts.program_counters != facts.references.len() || program.relocations.range(range.clone()).next().is_some()
        {
            return None;
        }
        let words = function.code.chunks(4).zip(range.clone().step_by(4));
        let words = words.map(|(word, at)| if facts.distances.contains(&at) { 0 } else { little_endian(word) as u32 });
        let place = |target: &u64| {
            if range.contains(target) { !(target - address) } else { *self.twins.get(target).unwrap_or(target) }
        };
        Some((words.collect(), facts.references.values().map(place).collect()))
    }

    /// An earlier function that has the same code and can be called.
    pub(super) fn twin_of(&self, address: u64) -> Option<u64> {
        self.twins.get(&address).copied().filter(|&twin| self.interface(twin, false).is_some())
    }

    /// Lets later functions call one that has been decompiled without gaps.
    pub fn finish(&mut self, function: &Function, raised: &gpudec_ir::Function) {
        self.finished.insert(function.address, raised.used_params());
    }

    pub(super) fn summary(&self, address: u64) -> Option<&Summary> {
        self.summaries.get(&address)
    }

    /// The summary and the parameters of a function that is to be called, and not inlined.
    pub(super) fn interface(&self, address: u64, from_kernel: bool) -> Option<(&Summary, &[u32])> {
        let summary = self
            .summary(address)
            .filter(|summary| summary.stands_alone(if from_kernel { LARGE } else { NOT_SMALL }))?;
        Some((summary, self.finished.get(&address)?))
    }
}

/// The functions whose addresses a function puts together, once for each use.
fn referred(program: &Program, facts: &CodeFacts) -> impl Iterator<Item = u64> {
    let targets = facts.uses().map(|address| match program.pointers.get(&address) {
        Some(&Entry::Address(target)) => target,
        _ => address,
    });
    targets.filter(|&target| program.function_at(target).is_some_and(|function| function.address == target))
}
