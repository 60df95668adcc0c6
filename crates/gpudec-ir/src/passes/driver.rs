//! Takes functions through the [`STAGES`].

use smallvec::SmallVec;

use super::idioms::routines::routine::Routine;
use super::idioms::routines::trial::Catalogue;
use super::pass::{Context, Language, MOST_ROUNDS, Pass, Remark, Work};
use super::simplify::{apply_new_rules, simplify};
use super::stages::{AFTER_WAVE_FORM, Hook, STAGES, Step};
use crate::rules::{Phase, Rule, Rules, Selection};
use crate::shader::Interface;
use crate::{Builder, Function, Intrinsic, Promises, Traits};

/// What one kind of binary needs, and what its compilers and libraries leave in it.
#[derive(Clone, Copy)]
pub struct Front {
    pub traits: Traits,
    pub rules: &'static [Rule],
    pub passes: &'static [(Hook, Pass)],
    pub routines: &'static [Routine],
    pub intrinsics: &'static [Intrinsic],
}

impl Front {
    /// One that adds nothing of its own.
    pub const fn plain(traits: Traits) -> Front {
        Front { traits, rules: &[], passes: &[], routines: &[], intrinsics: &[] }
    }
}

/// Sees a function after each pass that changed it, with the name of that pass.
pub type Observer<'a> = dyn FnMut(&'static str, &Function) + 'a;

pub struct Pipeline {
    front: Front,
    language: Language,
    selection: Selection,
    pub rules: Rules,
    routines: Catalogue,
}

impl Pipeline {
    pub fn new(front: Front, language: Language, selection: Selection) -> Pipeline {
        let rules = Rules::new(front.rules, front.traits | language.traits, &selection);
        Pipeline { front, language, selection, rules, routines: Catalogue::new(front.routines) }
    }

    /// Takes a function that has no variables, in either form, to what source code is written from.
    pub fn raise(&self, function: &mut Function, observe: &mut Observer) {
        self.raise_all(std::slice::from_mut(function), &mut Interface::default(), observe);
    }

    /// The same for the functions that share an interface. Only one that is alone may be in wave form.
    pub fn raise_all(
        &self,
        functions: &mut [Function],
        interface: &mut Interface,
        observe: &mut Observer,
    ) -> Vec<Remark> {
        let mut run = PipelineRun::new(self, functions, interface, observe);
        let mut next = 0;
        while let Some(stage) = STAGES.get(next) {
            let goes_on = !self.traits().contains(stage.given) || run.steps(stage.steps);
            next = if goes_on { next + 1 } else { AFTER_WAVE_FORM };
        }
        run.finish()
    }

    /// Runs some passes, each under the rules of a phase.
    pub fn run_passes(&self, passes: &[(Pass, Option<Phase>)], functions: &mut [Function], interface: &mut Interface) {
        let observe = &mut |_: &str, _: &Function| {};
        let mut run = PipelineRun::new(self, functions, interface, observe);
        for &(pass, phase) in passes {
            phase.inspect(|&phase| run.switch_rules(phase));
            run.pass(pass);
        }
        run.finish();
    }

    /// Each pass that any traits lead to, with the phase in which it first runs. There is none for what sees lifted code.
    pub fn passes(&self) -> Vec<(Pass, Option<Phase>)> {
        let mut work: Vec<&Step> = STAGES.iter().flat_map(|stage| stage.steps).rev().collect();
        let (mut phase, mut found) = (None, Vec::<(Pass, Option<Phase>)>::new());
        while let Some(step) = work.pop() {
            let (own, inner): (Vec<Pass>, &[Step]) = match *step {
                Step::Rules(next) => {
                    phase = Some(next);
                    continue;
                }
                Step::Restart(_, pass) => {
                    found.push((pass, Some(Phase::Wave)));
                    continue;
                }
                Step::Run(pass) => (vec![pass], &[]),
                Step::Then(pass, steps) => (vec![pass], steps),
                Step::Own(hook) => (self.own_passes(hook).collect(), &[]),
                Step::Repeat(steps) | Step::If(_, steps) | Step::Given(_, steps) | Step::Unless(_, steps) => {
                    (Vec::new(), steps)
                }
            };
            found.extend(own.into_iter().map(|pass| (pass, phase)));
            work.extend(inner.iter().rev());
        }
        let mut names = rustc_hash::FxHashSet::default();
        found.retain(|(pass, _)| names.insert(pass.name));
        found
    }

    fn traits(&self) -> Traits {
        self.front.traits | self.language.traits
    }

    fn own_passes(&self, hook: Hook) -> impl Iterator<Item = Pass> {
        self.front.passes.iter().filter(move |own| own.0 == hook).map(|own| own.1)
    }

    /// The steps inside one that traits decide, if they allow them.
    fn allowed(&self, step: &Step) -> &'static [Step] {
        match *step {
            Step::Given(traits, steps) if self.traits().contains(traits) => steps,
            Step::Unless(traits, steps) if !self.traits().intersects(traits) => steps,
            _ => &[],
        }
    }

    fn gather(&self, steps: &[Step], passes: &mut SmallVec<[Pass; 16]>) {
        for step in steps {
            match *step {
                Step::Run(pass) => passes.push(pass),
                Step::Own(hook) => passes.extend(self.own_passes(hook)),
                _ => self.gather(self.allowed(step), passes),
            }
        }
    }
}

struct PipelineRun<'a, 'b> {
    pipeline: &'a Pipeline,
    functions: &'a mut [Function],
    context: Context<'a>,
    observe: &'a mut Observer<'b>,
    /// None until the first simplification.
    phase: Option<Phase>,
    /// The pass that a simplification must follow. That waits, so that one serves for a change of the rules too.
    changed_by: Option<&'static str>,
    /// Of each function before that pass, in a debug build.
    promises: Vec<Promises>,
}

impl<'a, 'b> PipelineRun<'a, 'b> {
    fn new(
        pipeline: &'a Pipeline,
        functions: &'a mut [Function],
        interface: &'a mut Interface,
        observe: &'a mut Observer<'b>,
    ) -> PipelineRun<'a, 'b> {
        let Pipeline { language, rules, routines, .. } = pipeline;
        let (remarks, wave_form, out_of_step) = Default::default();
        let context = Context { language, rules, routines, interface, remarks, wave_form, out_of_step };
        PipelineRun { pipeline, functions, context, observe, phase: None, changed_by: None, promises: Vec::new() }
    }

    /// Returns whether to go on, and not to start again.
    fn steps(&mut self, steps: &[Step]) -> bool {
        steps.iter().all(|step| match *step {
            Step::Run(_) | Step::Own(_) => self.repeat(std::slice::from_ref(step), 1),
            Step::Repeat(steps) => self.repeat(steps, MOST_ROUNDS),
            Step::Rules(phase) => {
                self.switch_rules(phase);
                true
            }
            Step::Then(pass, steps) => !self.pass(pass) || self.steps(steps),
            Step::If(holds, steps) => !self.holds(holds) || self.steps(steps),
            Step::Given(..) | Step::Unless(..) => self.steps(self.pipeline.allowed(step)),
            Step::Restart(is_needed, pass) => !self.restart(is_needed, pass),
        })
    }

    fn repeat(&mut self, steps: &[Step], rounds: usize) -> bool {
        let (mut passes, mut idle) = (SmallVec::new(), 0);
        self.pipeline.gather(steps, &mut passes);
        for &pass in passes.iter().cycle().take(rounds * passes.len()) {
            idle = if self.pass(pass) { 0 } else { idle + 1 };
            if idle == passes.len() {
                break;
            }
        }
        true
    }

    fn holds(&mut self, test: fn(&mut Function) -> bool) -> bool {
        self.settle();
        self.functions.iter_mut().any(test)
    }

    fn restart(&mut self, is_needed: fn(&mut Function) -> bool, pass: Pass) -> bool {
        if self.context.wave_form.is_none() || !self.holds(is_needed) {
            return false;
        }
        if let (Some(wave_form), [function]) = (self.context.wave_form.take(), &mut *self.functions) {
            (*function, self.phase) = (wave_form, Some(Phase::Idiom));
        }
        self.pass(pass)
    }

    fn pass(&mut self, pass: Pass) -> bool {
        if pass.is_idiom && !self.pipeline.selection.allows(pass.name, true) {
            return false;
        }
        self.settle();
        if cfg!(debug_assertions) && !pass.regroups {
            self.promises = self.functions.iter().map(Promises::of).collect();
        }
        let (rules, context) = (self.pipeline.rules.at(self.phase.unwrap_or_default()), &mut self.context);
        let builders = self.functions.iter_mut().map(|function| Builder::new(function, rules));
        let is_changed = match pass.work {
            Work::Alone(work) => builders.fold(false, |any, mut b| work(&mut b) | any),
            Work::InContext(work) => builders.fold(false, |any, mut b| work(&mut b, context) | any),
            Work::Joint(work) => work(self.functions, context),
        };
        self.changed_by = is_changed.then_some(pass.name);
        is_changed
    }

    fn switch_rules(&mut self, phase: Phase) {
        let (rules, is_first) = (self.pipeline.rules.at(phase), self.phase.replace(phase).is_none());
        if is_first || self.changed_by.is_none() && self.functions.iter_mut().any(|f| apply_new_rules(f, rules)) {
            self.changed_by.get_or_insert(phase.into());
        }
        self.settle();
    }

    fn settle(&mut self) {
        let mut promises = std::mem::take(&mut self.promises).into_iter();
        let Some(name) = self.changed_by.take() else { return };
        for function in self.functions.iter_mut() {
            simplify(function, self.pipeline.rules.at(self.phase.unwrap_or_default()));
            let kept = promises.next().map_or(Ok(()), |promises| promises.check(function));
            debug_assert_eq!(crate::verify(function).and(kept), Ok(()), "after {name}:\n{function:#}");
            (self.observe)(name, function);
        }
    }

    fn finish(mut self) -> Vec<Remark> {
        self.settle();
        self.context.remarks
    }
}
