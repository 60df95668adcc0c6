//! Takes a program's functions through lifting, the passes and the writer: callees first, and side by side where they can be.

use std::collections::{BTreeMap, BTreeSet};

use gpudec_amd::lift::{self, Library, Lifted};
use gpudec_amd::{Function, Program};
use gpudec_core::demangle;
use gpudec_ir::Op;
use gpudec_ir::passes::Pipeline;
use gpudec_ir::rules::{Phase, Selection};
use gpudec_source::Gap;
use gpudec_source::opencl::{LANGUAGE, Unit, Written};
use rayon::prelude::*;

use crate::rebuild::Rebuild;
use crate::{DecompileOptions, Decompiled, Diagnostic, DiagnosticKind};

/// Writing shares names and tables, so it goes one function at a time. This bounds how many wait for it.
const WAITING_PER_FURTHER_THREAD: usize = 5;

struct Raised {
    lifted: Lifted,
    divides_exactly: bool,
}

/// A kernel that has been written, with the IR that it was written from.
pub struct Finished<'a> {
    pub function: &'a Function<'a>,
    pub raised: gpudec_ir::Function,
    /// The first, if it has any.
    pub gap: Option<Gap>,
}

/// The IR of the functions that stand alone, by name.
pub type Callees = BTreeMap<String, gpudec_ir::Function>;

pub struct Translation<'a> {
    program: &'a Program<'a>,
    pipeline: Pipeline,
    library: Library,
    unit: Unit,
    diagnostics: Vec<Diagnostic>,
    inlined: BTreeSet<u64>,
    /// The functions that have been written, or left out for a cause that has been given.
    settled: BTreeSet<u64>,
    rebuild: Rebuild,
}

impl<'a> Translation<'a> {
    /// `None` if there is nothing that can be written.
    pub fn run(
        program: &'a Program,
        kernels: &[&'a Function],
        others: &[&'a Function],
        options: &DecompileOptions,
    ) -> Option<Decompiled> {
        Translation::start(program, kernels, others, options, &mut drop)
    }

    /// Hands over the kernels a few at a time, as they are written.
    pub fn observe(
        program: &'a Program,
        kernels: &[&'a Function],
        options: &DecompileOptions,
        observer: &mut dyn FnMut(&[Finished], &Callees),
    ) {
        let mut callees = Callees::new();
        Translation::start(program, kernels, &[], options, &mut |mut batch| {
            let called = batch.extract_if(.., |own| own.raised.signature.frame.is_some());
            callees.extend(called.map(|own| (own.function.name.clone(), own.raised)));
            observer(&batch, &callees);
        });
    }

    fn start(
        program: &'a Program,
        kernels: &[&'a Function],
        others: &[&'a Function],
        options: &DecompileOptions,
        take: &mut dyn FnMut(Vec<Finished<'a>>),
    ) -> Option<Decompiled> {
        let pipeline = Pipeline::new(lift::FRONT, LANGUAGE, Selection::literal(options.literal));
        let (library, levels) = Library::plan(program, kernels, others);
        let unit = Unit::new(kernels.iter().map(|kernel| kernel.name.as_str()), options.annotate);
        let ((diagnostics, inlined, settled), rebuild) = (Default::default(), Rebuild::new(program.gpu));
        let mut this = Translation { program, pipeline, library, unit, diagnostics, inlined, settled, rebuild };
        let asked_for: BTreeSet<u64> = others.iter().map(|other| other.address).collect();
        let is_wanted = |function: &Function| kernels.is_empty() && asked_for.contains(&function.address);
        for level in &levels {
            this.translate(&level.iter().map(|&function| (function, is_wanted(function))).collect::<Vec<_>>(), take);
        }
        this.translate(&kernels.iter().map(|&kernel| (kernel, true)).collect::<Vec<_>>(), take);
        for function in others.iter().filter(|function| !function.is_kernel_copy()) {
            let fate = match () {
                () if this.settled.contains(&function.address) => continue,
                () if this.inlined.contains(&function.address) => "written into its callers",
                () if function.stage.is_some() => "left out, since a graphics stage can only be disassembled",
                () => "left out, since no kernel calls it",
            };
            this.report(DiagnosticKind::Note, function, None, fate);
        }
        let first_line = this.rebuild.first_line(this.unit.needs_version_2());
        (!kernels.is_empty() || !levels.is_empty())
            .then(|| Decompiled { source: first_line + &this.unit.finish(), diagnostics: this.diagnostics })
    }

    /// Each function comes with whether it is written even with gaps. Any other is then left to be inlined, where more is
    /// known about it.
    fn translate(&mut self, functions: &[(&'a Function, bool)], take: &mut dyn FnMut(Vec<Finished<'a>>)) {
        for batch in functions.chunks(1 + WAITING_PER_FURTHER_THREAD * (rayon::current_num_threads() - 1)) {
            let raise = |&(function, _): &(&Function, bool)| self.raise(function, true);
            let all: Vec<Option<Raised>> =
                if let [only] = batch { vec![raise(only)] } else { batch.par_iter().map(raise).collect() };
            let mut finished = Vec::new();
            for (&(function, is_wanted), raised) in batch.iter().zip(all) {
                finished.extend(raised.and_then(|raised| self.write(function, raised, is_wanted)));
            }
            take(finished);
        }
    }

    fn raise(&self, function: &Function, calls: bool) -> Option<Raised> {
        let mut lifted = self.library.lift(self.program, function, self.pipeline.rules.at(Phase::Wave), calls)?;
        let divides_exactly = lift::divides_exactly(&lifted.function);
        self.pipeline.raise(&mut lifted.function, &mut |_, _| {});
        Some(Raised { lifted, divides_exactly })
    }

    fn write(&mut self, function: &'a Function, mut raised: Raised, is_wanted: bool) -> Option<Finished<'a>> {
        if let Some(cause) = self.rebuild.admit(&raised.lifted.function, raised.divides_exactly) {
            raised.lifted.function.add_gap(function.address, "kernel", cause);
        }
        let (program, ir) = (self.program, &raised.lifted.function);
        let written = self.unit.add(ir, demangle(&function.name).as_deref(), &|address| program.describe(address));
        let Some(gap) = written.gaps.first() else { return Some(self.keep(function, raised, written)) };
        if !is_wanted {
            self.unit.remove_last();
            let message = format!("not written on its own, since at {:#x} {}", gap.origin, gap.cause);
            self.settled.insert(function.address);
            self.report(DiagnosticKind::Note, function, None, &message);
            return None;
        }
        // The gap may come from what was assumed of a callee.
        let has_calls = ir.pinned().any(|(_, value)| matches!(ir[value].op, Op::Invoke(_)));
        match has_calls.then(|| self.raise(function, false)).flatten() {
            Some(again) => {
                self.unit.remove_last();
                self.write(function, again, true)
            }
            None => Some(self.keep(function, raised, written)),
        }
    }

    fn keep(&mut self, function: &'a Function, Raised { lifted, .. }: Raised, written: Written) -> Finished<'a> {
        let (signature, mut notes) = (&lifted.function.signature, lifted.assumptions);
        if signature.frame.is_none() {
            let implicit =
                if signature.implicit_params > 0 { lifted.function.used_params() } else { Default::default() };
            let implicit = implicit
                .into_iter()
                .map(|index| index as usize)
                .filter(|index| index + signature.implicit_params >= signature.params.len());
            let names = implicit.filter_map(|index| signature.params[index].name.as_deref());
            notes.extend(
                names.map(|name| format!("takes `{name}` as a further parameter, which the driver passed unasked")),
            );
        } else if written.gaps.is_empty() {
            self.library.finish(function, &lifted.function);
        }
        notes.iter().for_each(|note| self.report(DiagnosticKind::Note, function, None, note));
        written.gaps.iter().for_each(|gap| self.report(DiagnosticKind::Gap, function, Some(gap.origin), &gap.cause));
        self.inlined.extend(lifted.callees);
        self.settled.insert(function.address);
        Finished { function, raised: lifted.function, gap: written.gaps.into_iter().next() }
    }

    fn report(&mut self, kind: DiagnosticKind, function: &Function, address: Option<u64>, message: &str) {
        let message =
            address.map_or(message.to_owned(), |address| format!("{}: {message}", self.program.describe(address)));
        self.diagnostics.push(Diagnostic { kind, function: function.name.clone(), address, message });
    }
}
