//! One wavefront's lanes, stepping together.

use smallvec::SmallVec;

use super::arithmetic::Arithmetic;
use super::code::{BlockExit, Code, CodeStep, Edge, ValueRows};
use super::junk::{JUNK, junk_bits};
use super::launch_state::LaunchState;
use super::races::Horizon;
use super::rows::MOST_LANES;
use super::rows::{Datum, RowForm, Rows};
use super::{Cause, Fault, Machine};
use crate::eval::geometry;
use crate::types::{each_bit, low_bits};
use crate::{Fences, Op, Query, Type, Value, little_endian};

/// The functions that stand alone never call themselves.
const MOST_CALL_DEPTH: usize = 64;

/// Gives the results of an operation on the variables of an interface. It takes the numbers of the active work-items, and the
/// arguments of each.
pub(super) type InterfaceHandler<'a> = dyn FnMut(Value, &[u32], &[Vec<Datum>]) -> Result<Vec<Datum>, Cause> + 'a;

#[derive(PartialEq, Eq)]
pub(super) enum Progress {
    Paused,
    AtBarrier,
    Finished,
}

/// Lanes that stand at one step.
#[derive(Clone, Copy)]
struct Party {
    block: usize,
    step: usize,
    lanes: u64,
}

pub(super) struct Wave<'a> {
    pub code: &'a Code<'a>,
    pub code_number: usize,
    pub width: usize,
    pub wave_size: usize,
    pub rows: Rows,
    /// The number in the group of the work-item in the first lane.
    pub first_item: u32,
    /// The lanes that have a work-item.
    pub present: u64,
    /// The lanes that have effects.
    pub active: u64,
    /// With the keys of their edges, the lowest last.
    ready: Vec<((usize, usize), Party)>,
    at_barrier: Vec<(Party, Fences)>,
    /// For local and for global memory.
    pub horizons: [Horizon; 2],
    pub private: Vec<Vec<u8>>,
    /// Of a call: its depth, the rows of its arguments, and the rows of its result.
    depth: usize,
    arguments: Vec<u64>,
    results: Vec<u64>,
}

fn needs_pipeline(op: Op) -> bool {
    op.is_reference()
        || op.accesses_memory()
        || matches!(op, Op::Read | Op::Builtin(_) | Op::Status | Op::Fence(_) | Op::Print(_) | Op::Trap)
}

fn to_bytes(ty: Type, datum: &Datum) -> SmallVec<[u8; 32]> {
    datum.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.lane().bytes() as usize)).collect()
}

fn from_bytes(ty: Type, bytes: &[u8]) -> Datum {
    let components = bytes.chunks(ty.lane().bytes().max(1) as usize).map(little_endian);
    components.chain(std::iter::repeat(0)).take(ty.lanes.into()).collect()
}

impl<'a> Wave<'a> {
    pub fn new(machine: &'a Machine<'a>, code_number: usize) -> Wave<'a> {
        let (code, width) = (&machine.codes[code_number], machine.lanes);
        Wave {
            code,
            code_number,
            width,
            wave_size: machine.wave_size,
            rows: Rows::new(code.rows, width),
            first_item: 0,
            present: 0,
            active: 0,
            ready: Vec::new(),
            at_barrier: Vec::new(),
            horizons: Default::default(),
            private: vec![Vec::new(); width],
            depth: 0,
            arguments: Vec::new(),
            results: Vec::new(),
        }
    }

    pub fn start(&mut self, first_item: u32, items: u32, horizon: Horizon) {
        (self.first_item, self.present, self.horizons) =
            (first_item, low_bits(items), [Horizon { first_item: first_item as u16, ..horizon }; 2]);
        self.private.iter_mut().for_each(Vec::clear);
        self.ready.clear();
        self.make_ready((0, 0), Party { block: 0, step: 0, lanes: self.present });
    }

    #[inline]
    fn make_ready(&mut self, key: (usize, usize), party: Party) {
        match self.ready.binary_search_by(|own| key.cmp(&own.0)) {
            Ok(index) => self.ready[index].1.lanes |= party.lanes,
            Err(index) => self.ready.insert(index, (key, party)),
        }
    }

    /// Gives the memory that the barrier orders.
    pub fn leave_barrier(&mut self) -> Fences {
        let fences = self.at_barrier.first().map_or(Fences::Both, |waiting| waiting.1);
        for (party, _) in std::mem::take(&mut self.at_barrier) {
            self.make_ready((party.block, 1 + party.step), party);
        }
        fences
    }

    /// Of an argument of the current step.
    #[inline]
    pub fn row(&self, row: usize) -> &[u64] {
        self.rows.lanes(row)
    }

    pub fn set_each(&mut self, row: usize, bits: impl Fn(&Self, usize) -> u64) {
        let mut new = [0; MOST_LANES];
        new[..self.width].iter_mut().enumerate().for_each(|(lane, own)| *own = bits(self, lane));
        self.rows.set_lanes(row, &new);
    }

    #[inline]
    pub fn fill(&mut self, result: ValueRows, bits: u64) {
        result.components().for_each(|own| self.rows.set_uniform(result.row(own), bits & result.ty.mask()));
    }

    pub fn datum(&self, operand: ValueRows, lane: usize) -> Datum {
        operand.components().map(|component| self.row(operand.row(component))[lane]).collect()
    }

    #[inline]
    pub fn set_component(&mut self, row: usize, lane: usize, bits: u64) {
        self.rows.lanes_mut(row)[lane] = bits;
    }

    pub fn set_datum(&mut self, result: ValueRows, lane: usize, datum: &[u64]) {
        result.components().zip(datum).for_each(|(own, &bits)| self.set_component(result.row(own), lane, bits));
    }

    /// The lanes whose values mean something.
    pub fn visible(&self) -> u64 {
        if self.code.is_wave_form { low_bits(self.width as u32) } else { self.active }
    }

    pub fn fault(&self, run: &LaunchState, origin: u64, lane: usize, cause: Cause) -> Fault {
        Fault { cause, site: run.site(origin, self.first_item + lane as u32) }
    }

    fn first_lane(&self) -> usize {
        self.active.trailing_zeros() as usize % MOST_LANES
    }

    /// Goes on until the launch has run so many steps.
    pub fn run(
        &mut self,
        run: &mut LaunchState<'a>,
        until: u64,
        pipeline: &mut InterfaceHandler,
    ) -> Result<Progress, Fault> {
        let code = self.code;
        'parties: while run.steps < until {
            let Some((_, party)) = self.ready.pop() else {
                return Ok(if self.at_barrier.is_empty() { Progress::Finished } else { Progress::AtBarrier });
            };
            let is_alone = self.ready.is_empty() && self.at_barrier.is_empty();
            (self.active, self.rows.writable) = (party.lanes, if is_alone { u64::MAX } else { party.lanes });
            let block = &code.blocks[party.block];
            run.steps += (block.steps.end - party.step) as u64 + 1;
            if run.steps > run.last_step {
                return Err(self.fault(run, block.origin, self.first_lane(), Cause::Endless));
            }
            if run.settings.is_traced && self.active != 0 {
                run.trace.enter(self.code_number, party.block);
            }
            for (step, number) in code.steps[party.step..block.steps.end].iter().zip(party.step..) {
                if let Some(fences) = step.waits {
                    self.at_barrier.push((Party { step: number + 1, ..party }, fences));
                    continue 'parties;
                }
                self.step(run, step, number, pipeline)?;
            }
            self.leave(run, party)?;
        }
        Ok(Progress::Paused)
    }

    fn leave(&mut self, run: &LaunchState, party: Party) -> Result<(), Fault> {
        let block = &self.code.blocks[party.block];
        match &block.exit {
            BlockExit::Return => {}
            BlockExit::Jump(edge) => self.follow(edge, party.lanes),
            BlockExit::Mask(test, edge) => {
                // Later the code may switch on lanes that have no work-item, as the hardware lets it.
                self.follow(edge, self.rows.ballot(*test) & if party.block == 0 { self.present } else { u64::MAX });
            }
            BlockExit::Branch(test, edges) if self.code.is_wave_form => {
                let taken = self.rows.ballot(*test) & self.present;
                if taken != 0 && taken != self.present {
                    let cause = Cause::Meaningless("lanes in lockstep disagree on a branch".to_owned());
                    return Err(self.fault(run, block.origin, 0, cause));
                }
                self.follow(&edges[usize::from(taken == 0)], party.lanes);
            }
            BlockExit::Branch(test, edges) => {
                let taken = self.rows.ballot(*test) & party.lanes;
                for (edge, lanes) in edges.iter().zip([taken, party.lanes & !taken]).filter(|side| side.1 != 0) {
                    self.rows.writable = if lanes == party.lanes { self.rows.writable } else { lanes };
                    self.follow(edge, lanes);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn follow(&mut self, edge: &Edge, lanes: u64) {
        edge.moves.iter().for_each(|&(to, from)| self.rows.copy(to, from));
        let party = Party { block: edge.target, step: self.code.blocks[edge.target].steps.start, lanes };
        self.make_ready(edge.key, party);
    }

    #[inline]
    fn step(
        &mut self,
        run: &mut LaunchState<'a>,
        step: &CodeStep,
        number: usize,
        pipeline: &mut InterfaceHandler,
    ) -> Result<(), Fault> {
        if let Some(arithmetic) = &step.arithmetic {
            step.result.components().for_each(|component| self.calculate(run, step, number, arithmetic, component));
        } else if self.without_lanes(run, step).is_none() {
            for arg in &step.args {
                arg.components().for_each(|component| self.rows.spread(arg.row(component)));
            }
            self.special(run, step, number, pipeline).map_err(|(lane, cause)| match cause {
                Stop::Own(cause) => self.fault(run, self.code.function[step.value].origin, lane, cause),
                Stop::Callees(fault) => fault,
            })?;
        }
        Ok(())
    }

    #[inline]
    fn calculate(
        &mut self,
        run: &mut LaunchState,
        step: &CodeStep,
        number: usize,
        arithmetic: &Arithmetic,
        component: usize,
    ) {
        let (row, count, noise) = (step.result.row(component), step.args.len(), run.settings.noise);
        if count > 3 {
            let rows: Vec<usize> = step.args.iter().map(|arg| arg.row(component)).collect();
            rows.iter().for_each(|&arg| self.rows.spread(arg));
            let (mut new, args) = ([0; MOST_LANES], Vec::from_iter(rows.iter().map(|&arg| self.row(arg))));
            arithmetic.compute(&mut new[..self.width], &args, noise);
            return self.rows.set_lanes(row, &new);
        }
        let all = step.args.as_slice();
        let args = [all[0].row(component), all[count / 2].row(component), all[count - 1].row(component)];
        let watched = if run.settings.is_traced && step.op.is_comparison() { self.active & self.present } else { 0 };
        let mut compute = |out: &mut [u64], args: [&[u64]; 3], watched: u64| {
            arithmetic.compute(out, &args[..count], noise);
            if watched != 0 {
                run.trace.compare(self.code_number, number, step, &args, out, watched);
            }
        };
        let (rows, is_truth) = (&mut self.rows, step.result.ty.lane() == Type::BOOL);
        match (step.op, [rows.form(args[0]), rows.form(args[1]), rows.form(args[2])]) {
            (_, [RowForm::Uniform(x), RowForm::Uniform(y), RowForm::Uniform(z)]) => {
                let mut out = [0];
                match arithmetic.compute_plainly([x, y, z]) {
                    Some(bits) if watched == 0 => out[0] = bits,
                    _ => compute(&mut out, [&[x], &[y], &[z]], watched.min(1)),
                }
                rows.set_uniform(row, out[0]);
            }
            (Op::Select, [RowForm::Uniform(truth), ..]) => rows.copy(row, args[2 - (truth & 1) as usize]),
            (Op::Not, _) if is_truth => rows.set_mask(row, !rows.ballot(args[0])),
            (Op::And, _) if is_truth => rows.set_mask(row, rows.ballot(args[0]) & rows.ballot(args[1])),
            (Op::Or, _) if is_truth => rows.set_mask(row, rows.ballot(args[0]) | rows.ballot(args[1])),
            (Op::Xor, _) if is_truth => rows.set_mask(row, rows.ballot(args[0]) ^ rows.ballot(args[1])),
            _ => rows.compute(row, args, |out, args| compute(out, args, watched)),
        }
    }

    /// The steps that need no argument in each lane. `None` for any other.
    #[inline]
    fn without_lanes(&mut self, run: &mut LaunchState, step: &CodeStep) -> Option<()> {
        let (result, args) = (step.result, &step.args);
        match step.op {
            op if self.active == 0 && op.is_masked() => self.fill(result, 0),
            Op::Const(bits) => self.fill(result, bits),
            Op::Undef if run.settings.junk != 0 => self.fill(result, junk_bits(run.settings.junk)),
            Op::Undef => self.fill(result, if result.ty == Type::BOOL { 0 } else { JUNK }),
            Op::Opaque(_) => self.fill(result, junk_bits(1 + run.settings.unknown)),
            Op::Break => self.fill(result, 1),
            Op::SharedBytes => self.fill(result, run.launch.shared_bytes.into()),
            Op::Aperture(space) => self.fill(result, space.aperture()),
            Op::Address(object) => self.fill(result, run.memory.objects[self.code_number][object]),
            Op::Handle(_) => self.fill(result, 0),
            Op::Fence(..) | Op::Print(_) if !run.machine.is_shader => self.fill(result, 0),
            Op::LaneCount => self.fill(result, self.wave_size as u64),
            Op::NonUniform | Op::Precise => {
                result.components().for_each(|own| self.rows.copy(result.row(own), args[0].row(own)))
            }
            Op::Vector | Op::Join => {
                let rows = args.iter().flat_map(|arg| arg.components().map(|component| arg.row(component)));
                rows.zip(result.components()).for_each(|(row, own)| self.rows.copy(result.row(own), row));
            }
            Op::Swizzle(lanes) => {
                result.components().for_each(|own| self.rows.copy(result.row(own), args[0].row(lanes[own].into())))
            }
            Op::Extract(component) => self.rows.copy(result.row(0), args[0].row(component.into())),
            _ => return self.vote(step),
        }
        Some(())
    }

    fn special(
        &mut self,
        run: &mut LaunchState<'a>,
        step: &CodeStep,
        number: usize,
        pipeline: &mut InterfaceHandler,
    ) -> Stepped {
        let (result, args, signature) = (step.result, &step.args, &self.code.function.signature);
        let meaningless = |lane: usize, cause: &str| Err((lane, Stop::Own(Cause::Meaningless(cause.to_owned()))));
        match step.op {
            Op::WaveBarrier => {
                let time = run.tick();
                self.horizons.iter_mut().for_each(|horizon| horizon.wave_barrier = time);
            }
            Op::Param(param) if self.depth > 0 => {
                let position = self.code.passed_params.iter().position(|&passed| passed == param).unwrap_or(0);
                self.set_each(result.row(0), |this, lane| this.arguments[position * this.width + lane]);
            }
            Op::Param(param) | Op::Member { param, .. } => {
                let start = if let Op::Member { offset, .. } = step.op { offset as usize } else { 0 };
                let bytes = run.memory.param_bytes(self.code.function, run.launch, param);
                for (component, bits) in
                    from_bytes(result.ty, bytes.get(start..).unwrap_or(&[])).into_iter().enumerate()
                {
                    self.rows.set_uniform(result.row(component), bits);
                }
            }
            Op::WorkItem(query, axis) => {
                let first = run.launch.query(&run.group, 0, query, axis);
                if matches!(query, Query::GlobalId | Query::GridId | Query::LocalId) {
                    let mut new = [0; MOST_LANES];
                    for (own, id) in new[..self.width].iter_mut().zip(run.group.local_ids(self.first_item)) {
                        *own = first.wrapping_add(id[usize::from(axis)].into()) & result.ty.mask();
                    }
                    self.rows.set_lanes(result.row(0), &new);
                } else {
                    self.fill(result, first);
                }
            }
            Op::Bitcast => {
                for lane in each_bit(self.visible()) {
                    let datum = from_bytes(result.ty, &to_bytes(args[0].ty, &self.datum(args[0], lane)));
                    self.set_datum(result, lane, &datum);
                }
            }
            Op::Geometry(function) => {
                for lane in each_bit(self.visible()) {
                    let noisy =
                        |bits: u64| run.settings.noise.map_or(bits, |noise| noise.add_to(bits, result.ty.lane()));
                    // The products inside are rounded too, which matters where they cancel.
                    let [x, y]: [Datum; 2] = [args[0], args[args.len() - 1]]
                        .map(|arg| self.datum(arg, lane).into_iter().map(noisy).collect());
                    let geometry = if run.machine.is_shader { super::builtins::geometry } else { geometry };
                    let component = |own: usize| geometry(function, result.ty.lane(), [&x, &y], own);
                    let datum: Datum = result.components().map(component).map(noisy).collect();
                    self.set_datum(result, lane, &datum);
                }
            }
            op if run.machine.is_shader && needs_pipeline(op) => {
                let lanes: Vec<usize> = each_bit(self.active).collect();
                let items: Vec<u32> = lanes.iter().map(|&lane| self.first_item + lane as u32).collect();
                let operands = |&lane: &usize| args.iter().map(|&arg| self.datum(arg, lane)).collect();
                let data = pipeline(step.value, &items, &lanes.iter().map(operands).collect::<Vec<_>>());
                let data = data.map_err(|cause| (self.first_lane(), Stop::Own(cause)))?;
                lanes.into_iter().zip(data).for_each(|(lane, datum)| self.set_datum(result, lane, &datum));
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(_) => return self.access(run, step, number),
            Op::Builtin(call) => return self.image(run, step, number, call.builtin),
            Op::Trap => return Err((self.first_lane(), Stop::Own(Cause::Trap))),
            Op::Gap { note, .. } => return meaningless(self.first_lane(), &signature.notes[note].cause),
            Op::Expect(note) | Op::Require(note) => {
                if let Some(lane) = each_bit(self.active & !self.rows.ballot(args[0].row(0))).next() {
                    let cause = if step.op == Op::Expect(note) { Cause::Meaningless } else { Cause::Undefined };
                    return Err((lane, Stop::Own(cause(signature.notes[note].cause.clone()))));
                }
            }
            Op::Invoke(callee) => return self.invoke(run, step, &signature.callees[callee].name, pipeline),
            Op::Yield => {
                self.results.resize(args[0].components().len() * self.width, 0);
                for (component, lane) in
                    args[0].components().flat_map(|own| each_bit(self.active).map(move |lane| (own, lane)))
                {
                    self.results[component * self.width + lane] = self.rows.lanes(args[0].row(component))[lane];
                }
            }
            _ if self.across_lanes(step, run.settings.noise).is_some() => {}
            _ => return Err((self.first_lane(), Stop::Own(Cause::no_meaning()))),
        }
        Ok(())
    }

    fn invoke(
        &mut self,
        run: &mut LaunchState<'a>,
        step: &CodeStep,
        name: &str,
        pipeline: &mut InterfaceHandler,
    ) -> Stepped {
        let stop = |cause: &str| Err((0, Stop::Own(Cause::Meaningless(format!("the function `{name}` {cause}")))));
        let number = run.machine.codes.iter().position(|code| code.function.signature.name == name);
        let number = match number {
            Some(number) if self.depth < MOST_CALL_DEPTH => number,
            _ => return stop("is not known"),
        };
        let mut callee = Wave {
            first_item: self.first_item,
            present: self.present,
            ready: vec![((0, 0), Party { block: 0, step: 0, lanes: self.active })],
            horizons: self.horizons,
            private: std::mem::take(&mut self.private),
            depth: self.depth + 1,
            arguments: step.args.iter().flat_map(|arg| self.row(arg.row(0))).copied().collect(),
            ..Wave::new(run.machine, number)
        };
        if callee.run(run, u64::MAX, pipeline).map_err(|fault| (0, Stop::Callees(fault)))? != Progress::Finished {
            return stop("has a barrier");
        }
        (self.horizons, self.private) = (callee.horizons, callee.private);
        let rows = callee.results.chunks(self.width).zip(step.result.components());
        rows.for_each(|(row, component)| self.rows.set_lanes(step.result.row(component), row));
        Ok(())
    }
}

pub(super) enum Stop {
    Own(Cause),
    Callees(Fault),
}

/// A stop comes with its lane.
pub(super) type Stepped = Result<(), (usize, Stop)>;
