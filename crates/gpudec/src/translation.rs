//! Takes a program's functions through lifting, the passes and the writer: callees first, and side by side where they can be.

use std::collections::BTreeSet;

use gpudec_amd::lift::{self, Library, Lifted};
use gpudec_amd::{Function, Program};
use gpudec_core::demangle;
use gpudec_ir::Op;
use gpudec_ir::passes::{self, Remark, Rules};
use gpudec_ir::rules::Selection;
use gpudec_source::opencl::{Unit, Written};
use rayon::prelude::*;

use crate::{DecompileOptions, Decompiled, Diagnostic, DiagnosticKind};

/// Writing shares names and tables, so it goes one function at a time. This bounds how many wait for it.
const WAITING_PER_FURTHER_THREAD: usize = 5;

struct Raised {
    lifted: Lifted,
    remarks: Vec<Remark>,
}

pub struct Translation<'a> {
    program: &'a Program<'a>,
    rules: Rules,
    library: Library,
    unit: Unit,
    diagnostics: Vec<Diagnostic>,
    inlined: BTreeSet<u64>,
    /// The functions that have been written, or left out for a cause that has been given.
    settled: BTreeSet<u64>,
}

impl<'a> Translation<'a> {
    /// `None` if there is nothing that can be written.
    pub fn run(
        program: &'a Program,
        kernels: &[&Function],
        others: &[&Function],
        options: &DecompileOptions,
    ) -> Option<Decompiled> {
        let rules = Rules::new(lift::HABITS, Selection { literal: options.literal, ..Selection::default() });
        let (library, levels) = Library::plan(program, kernels, others);
        let unit = Unit::new(kernels.iter().map(|kernel| kernel.name.as_str()), options.annotate);
        let (diagnostics, inlined, settled) = Default::default();
        let mut this = Translation { program, rules, library, unit, diagnostics, inlined, settled };
        let asked_for: BTreeSet<u64> = others.iter().map(|other| other.address).collect();
        let is_wanted = |function: &Function| kernels.is_empty() && asked_for.contains(&function.address);
        for level in &levels {
            this.translate(&level.iter().map(|&function| (function, is_wanted(function))).collect::<Vec<_>>());
        }
        this.translate(&kernels.iter().map(|&kernel| (kernel, true)).collect::<Vec<_>>());
        for function in others.iter().filter(|function| !function.is_kernel_copy()) {
            let fate = match () {
                () if this.settled.contains(&function.address) => continue,
                () if this.inlined.contains(&function.address) => "written into its callers",
                () if function.stage.is_some() => "left out, since a graphics stage can only be disassembled",
                () => "left out, since no kernel calls it",
            };
            this.report(DiagnosticKind::Note, function, None, fate);
        }
        (!kernels.is_empty() || !levels.is_empty())
            .then(|| Decompiled { source: this.unit.finish(), diagnostics: this.diagnostics })
    }

    /// Each function comes with whether it is written even with gaps. Any other is then left to be inlined, where more is
    /// known about it.
    fn translate(&mut self, functions: &[(&Function, bool)]) {
        for batch in functions.chunks(1 + WAITING_PER_FURTHER_THREAD * (rayon::current_num_threads() - 1)) {
            let raise = |&(function, _): &(&Function, bool)| self.raise(function, true);
            let all: Vec<Option<Raised>> =
                if let [only] = batch { vec![raise(only)] } else { batch.par_iter().map(raise).collect() };
            for (&(function, is_wanted), raised) in batch.iter().zip(all) {
                raised.into_iter().for_each(|raised| self.write(function, raised, is_wanted));
            }
        }
    }

    fn raise(&self, function: &Function, calls: bool) -> Option<Raised> {
        let mut lifted = self.library.lift(self.program, function, &self.rules.wave, calls)?;
        let remarks = passes::raise(&mut lifted.function, &self.rules, &mut |_, _| {});
        Some(Raised { lifted, remarks })
    }

    fn write(&mut self, function: &Function, raised: Raised, is_wanted: bool) {
        let (program, ir) = (self.program, &raised.lifted.function);
        let written = self.unit.add(ir, demangle(&function.name).as_deref(), &|address| program.describe(address));
        let Some(gap) = written.gaps.first() else { return self.keep(function, raised, written) };
        if !is_wanted {
            self.unit.remove_last();
            let message = format!("not written on its own, since at {:#x} {}", gap.origin, gap.cause);
            self.settled.insert(function.address);
            return self.report(DiagnosticKind::Note, function, None, &message);
        }
        // The gap may come from what was assumed of a callee.
        let has_calls = ir.pinned().any(|(_, value)| matches!(ir[value].op, Op::Invoke(_)));
        match has_calls.then(|| self.raise(function, false)).flatten() {
            Some(again) => {
                self.unit.remove_last();
                self.write(function, again, true);
            }
            None => self.keep(function, raised, written),
        }
    }

    fn keep(&mut self, function: &Function, Raised { lifted, remarks }: Raised, written: Written) {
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
            notes.extend(
                (written.name != function.name)
                    .then(|| format!("renamed `{}`, since OpenCL C cannot take its name", written.name)),
            );
        } else if written.gaps.is_empty() {
            self.library.finish(function, &lifted.function);
        }
        notes.iter().for_each(|note| self.report(DiagnosticKind::Note, function, None, note));
        remarks
            .iter()
            .for_each(|remark| self.report(DiagnosticKind::Note, function, Some(remark.origin), remark.message));
        written.gaps.iter().for_each(|gap| self.report(DiagnosticKind::Gap, function, Some(gap.origin), &gap.cause));
        self.inlined.extend(lifted.callees);
        self.settled.insert(function.address);
    }

    fn report(&mut self, kind: DiagnosticKind, function: &Function, address: Option<u64>, message: &str) {
        let message =
            address.map_or(message.to_owned(), |address| format!("{}: {message}", self.program.describe(address)));
        self.diagnostics.push(Diagnostic { kind, function: function.name.clone(), address, message });
    }
}
