//! Takes a program's functions through lifting, the passes and the writer: callees first, and side by side where they can be.

use std::collections::BTreeSet;

use gpudec_amd::lift::{self, Library, Lifted};
use gpudec_amd::{Function, Program};
use gpudec_core::demangle;
use gpudec_ir::Op;
use gpudec_ir::passes::Pipeline;
use gpudec_ir::rules::Phase;
use gpudec_source::Text;
use gpudec_source::lower::c::{self, Kernel};
use gpudec_source::opencl::{LANGUAGE, Unit};
use rayon::prelude::*;

use crate::rebuild::Rebuild;
use crate::{DecompileOptions, Diagnostic, DiagnosticKind};

/// Printing shares names and tables, so it goes one function at a time. This bounds how many wait for it.
const WAITING_PER_FURTHER_THREAD: usize = 5;

struct Raised {
    lifted: Lifted,
    divides_exactly: bool,
    tree: Kernel,
}

/// A function that has been written, with the IR and the tree that it was written from.
pub struct Finished<'a> {
    pub function: &'a Function<'a>,
    pub raised: gpudec_ir::Function,
    pub tree: Kernel,
}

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
    ) -> Option<(Text, Vec<Diagnostic>)> {
        Translation::start(program, kernels, others, options, &mut drop)
    }

    /// Hands over the functions a few at a time, as they are written.
    pub fn start(
        program: &'a Program,
        kernels: &[&'a Function],
        others: &[&'a Function],
        options: &DecompileOptions,
        take: &mut dyn FnMut(Vec<Finished<'a>>),
    ) -> Option<(Text, Vec<Diagnostic>)> {
        let pipeline = Pipeline::new(lift::FRONT, LANGUAGE, options.selection());
        let (library, levels) = Library::plan(program, kernels, others);
        let unit = Unit::new(kernels.iter().map(|kernel| kernel.name.as_str()), lift::VOCABULARY);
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
        (!kernels.is_empty() || !levels.is_empty()).then(|| (this.unit.finish(&first_line), this.diagnostics))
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
        Some(Raised { tree: self.lower(&lifted.function), lifted, divides_exactly })
    }

    fn lower(&self, function: &gpudec_ir::Function) -> Kernel {
        c::lower(function, &|address| self.program.describe(address))
    }

    fn write(&mut self, function: &'a Function, mut raised: Raised, is_wanted: bool) -> Option<Finished<'a>> {
        if let Some(cause) = self.rebuild.admit(&raised.lifted.function, raised.divides_exactly) {
            raised.lifted.function.add_gap(function.address, "kernel", cause);
            raised.tree = self.lower(&raised.lifted.function);
        }
        let ir = &raised.lifted.function;
        let Some(gap) = raised.tree.gaps.first() else { return Some(self.keep(function, raised)) };
        if !is_wanted {
            let message = format!("not written on its own, since at {:#x} {}", gap.origin, gap.cause);
            self.settled.insert(function.address);
            self.report(DiagnosticKind::Note, function, None, &message);
            return None;
        }
        // The gap may come from what was assumed of a callee.
        let has_calls = ir.pinned().any(|(_, value)| matches!(ir[value].op, Op::Invoke(_)));
        match has_calls.then(|| self.raise(function, false)).flatten() {
            Some(again) => self.write(function, again, true),
            None => Some(self.keep(function, raised)),
        }
    }

    fn keep(&mut self, function: &'a Function, Raised { lifted, tree, .. }: Raised) -> Finished<'a> {
        let (signature, mut notes) = (&lifted.function.signature, lifted.assumptions);
        self.unit.add(&lifted.function, &tree, demangle(&function.name).as_deref());
        if signature.frame.is_none() {
            let implicit =
                lifted.function.declared_params().split_off(signature.params.len() - signature.implicit_params);
            let names = implicit.into_iter().filter_map(|index| signature.params[index as usize].name.as_deref());
            notes.extend(
                names.map(|name| format!("takes `{name}` as a further parameter, which the driver passed unasked")),
            );
        } else if tree.gaps.is_empty() {
            self.library.finish(function, &lifted.function);
        }
        notes.iter().for_each(|note| self.report(DiagnosticKind::Note, function, None, note));
        tree.gaps.iter().for_each(|gap| self.report(DiagnosticKind::Gap, function, Some(gap.origin), &gap.cause));
        self.inlined.extend(lifted.callees);
        self.settled.insert(function.address);
        Finished { function, raised: lifted.function, tree }
    }

    fn report(&mut self, kind: DiagnosticKind, function: &Function, address: Option<u64>, message: &str) {
        let message =
            address.map_or(message.to_owned(), |address| format!("{}: {message}", self.program.describe(address)));
        self.diagnostics.push(Diagnostic { kind, function: function.name.clone(), address, message });
    }
}
