//! Runs a shader, to compare it with another.
//!
//! There are no pixels or textures. A function that needs those stands for a smooth function of its arguments, which the
//! seed chooses, so two shaders agree only if they call it alike.

use std::collections::BTreeMap;

use smallvec::smallvec;

use super::junk::JUNK;
use super::launch_state::LaunchState;
use super::rows::Datum;
pub use super::storage::Inputs;
use super::storage::{StorageKey, Written};
use super::{Cause, Fault, Launch, Machine, Memory, Settings, Trace, builtins};
use crate::shader::{Base, Interface, Kind, Port, Shader, Shape, Variable, VariableId};
use crate::{Builtin, Call};
use crate::{Function, Op, Type, Value, float_bits, float_value, little_endian};

/// Of a larger group, only the first run.
const MOST_THREADS: u32 = 64;
const WAVE_LANES: usize = 32;
/// Random inputs may make a loop that accesses memory all but endless.
const MOST_REFERENCES: usize = 1 << 19;
const MOST_STEPS: u64 = 20_000_000;

/// What a shader has written where others see it.
pub struct Results {
    written: Written,
    /// A float may be a widened half, and no more exact than that.
    has_halves: bool,
}

#[derive(Clone)]
struct VariablePlace {
    variable: VariableId,
    place: StorageKey,
}

struct InterfaceState<'a> {
    interface: &'a Interface,
    inputs: &'a mut Inputs,
    references: Vec<VariablePlace>,
    /// What others see, and what only the shader does.
    memory: [Written; 2],
    /// How often each thing has happened, by a name for it.
    counts: BTreeMap<String, u32>,
    /// For a variable that was filled by consuming, the item.
    consumed: BTreeMap<String, VariablePlace>,
    local_id: [u32; 3],
    thread: u32,
    /// Each thread is another vertex or pixel.
    has_own_inputs: bool,
}

fn as_number(ty: Type, bits: u64) -> f64 {
    if ty.is_float() { float_value(ty, bits) } else { ty.signed(bits) as f64 }
}

/// A number by its value.
fn convert(bits: u64, from: Type, to: Type, is_signed: bool) -> u64 {
    match (from.is_float(), to.is_float()) {
        (true, _) if to == Type::BOOL => (float_value(from, bits) != 0.0).into(),
        (true, true) => float_bits(to, float_value(from, bits)),
        (true, false) => float_value(from, bits).round() as i64 as u64 & to.mask(),
        (false, true) => float_bits(to, if from == Type::BOOL { bits as f64 } else { from.signed(bits) as f64 }),
        _ if to == Type::BOOL => (bits != 0).into(),
        _ => (if is_signed { from.signed(bits) as u64 } else { bits }) & to.mask(),
    }
}

impl InterfaceState<'_> {
    fn refer(&mut self, variable: VariableId, name: String, offset: u32) -> Datum {
        self.references.push(VariablePlace { variable, place: (name, offset) });
        smallvec![self.references.len() as u64 - 1]
    }

    fn name_of(&self, id: VariableId, index: u32) -> String {
        let variable = &self.interface.variables[id];
        match (variable.kind, variable.bindings.first()) {
            (_, Some(first)) => {
                format!("{}{} of space {}", first.class, first.register.wrapping_add(index), first.space)
            }
            (Kind::Port(Port::OutputPatch), _) if self.interface.profile.starts_with("hs") => {
                "output 0 of thread ".to_owned()
            }
            (Kind::Port(Port::Output(stream)), _) => format!("output {stream} of thread {}", self.thread),
            (Kind::Port(Port::Input | Port::System), _) if self.has_own_inputs => format!("input {}", self.thread),
            (Kind::Port(Port::Input | Port::System), _) => "input".to_owned(),
            (Kind::Port(port), _) => format!("{port:?}"),
            (Kind::Private, _) => format!("{id} of thread {}", self.thread),
            (Kind::Shared | Kind::Table, _) => id.to_string(),
            _ => format!("descriptor {index}"),
        }
    }

    /// An input or an output goes by its semantic, and is a number of the type that it is declared with.
    fn place(&self, reference: &VariablePlace, ty: Type) -> (StorageKey, Type) {
        let (variable, (name, offset)) = (&self.interface.variables[reference.variable], &reference.place);
        let members = variable.shape.innermost().members().iter();
        let member = members
            .filter(|member| (member.offset..member.end()).contains(offset))
            .map(|member| (&member.semantic, &member.shape, offset - member.offset));
        let mut found = member.chain([(&variable.semantic, &variable.shape, *offset)]);
        match found
            .find_map(|(semantic, shape, inside)| Some((semantic.as_ref()?, shape.innermost().as_lanes()?.0, inside)))
        {
            Some((semantic, base, inside)) => {
                let name =
                    format!("{name} {}{}", semantic.name.to_uppercase(), semantic.index.wrapping_add(inside / 16));
                ((name, inside % 16), if base.ty.bits() == ty.bits() { base.ty } else { ty })
            }
            None => (reference.place.clone(), ty),
        }
    }

    fn memory_of(&mut self, variable: &Variable) -> &mut Written {
        &mut self.memory[usize::from(matches!(variable.kind, Kind::Shared | Kind::Private))]
    }

    /// The type that is declared for the number at a place.
    fn declared(&self, reference: &VariablePlace) -> Option<Base> {
        let (mut shape, mut offset) = (self.interface.variables[reference.variable].shape.clone(), reference.place.1);
        loop {
            if let Some((base, _)) = shape.as_lanes() {
                return Some(base);
            }
            (shape, offset) = match shape.elements() {
                Some((element, _, stride)) => (element, offset.checked_rem(stride)?),
                None => {
                    let member =
                        shape.members().iter().find(|member| (member.offset..member.end()).contains(&offset))?;
                    (member.shape.clone(), offset - member.offset)
                }
            };
        }
    }

    /// The type in which memory holds what is accessed as `ty`, if that is another.
    fn held_as(&self, reference: &VariablePlace, ty: Type) -> Option<Type> {
        let is_uniform = self.interface.variables[reference.variable].kind == Kind::Uniform;
        let is_widened = || self.declared(reference).is_some_and(|base| base.size == 4 && base.ty.bits() == 16);
        match ty {
            Type::BOOL | Type::I32 if is_uniform || self.interface.model < 4 => Some(Type::F32),
            Type::BOOL => Some(Type::I32),
            Type::F16 if is_widened() => Some(Type::F32),
            Type::I16 if is_widened() => Some(Type::I32),
            _ => None,
        }
    }

    fn read(&mut self, reference: &VariablePlace, ty: Type) -> u64 {
        let reference = &self.resolve(reference);
        if let Some(held) = self.held_as(reference, ty) {
            let bits = self.read_as_held(reference, held);
            return convert(bits, held, ty, false);
        }
        self.read_as_held(reference, ty)
    }

    /// What was consumed lies in its buffer.
    fn resolve(&self, reference: &VariablePlace) -> VariablePlace {
        match self.consumed.get(&reference.place.0) {
            Some(item) => VariablePlace { variable: item.variable, place: (item.place.0.clone(), reference.place.1) },
            None => reference.clone(),
        }
    }

    /// What a program stores for a truth is one of two values, and for a count before model 4 a whole number.
    fn as_stored(&self, reference: &VariablePlace, ty: Type, bits: u64) -> u64 {
        match self.declared(reference).map(|base| base.ty) {
            Some(Type::BOOL) if ty == Type::F32 => float_bits(ty, (bits & 1) as f64),
            Some(Type::BOOL) => self.truth(reference, bits & 1 == 1) & ty.mask(),
            Some(Type::I32) if ty == Type::F32 && self.interface.model < 4 => {
                float_bits(ty, (float_value(ty, bits).abs() * 3.0).floor().min(64.0))
            }
            _ => bits,
        }
    }

    /// Before model 6, a truth in a structured buffer is as it is in a register.
    fn truth(&self, reference: &VariablePlace, holds: bool) -> u64 {
        let is_structured = matches!(self.interface.variables[reference.variable].kind, Kind::Structured(_));
        u64::from(holds) * if is_structured && self.interface.model < 6 { Type::I32.mask() } else { 1 }
    }

    fn read_as_held(&mut self, reference: &VariablePlace, ty: Type) -> u64 {
        let (variable, (place, ty)) = (&self.interface.variables[reference.variable], self.place(reference, ty));
        let old = match (place.0.strip_prefix("input SV_"), &variable.data) {
            (Some("GROUPTHREADID0" | "DISPATCHTHREADID0"), _) => self.local_id[place.1 as usize / 4 % 3].into(),
            (Some("GROUPINDEX0" | "OUTPUTCONTROLPOINTID0"), _) => self.thread.into(),
            (_, Some(data)) => little_endian(
                data.get(place.1 as usize..).and_then(|rest| rest.get(..ty.bytes() as usize)).unwrap_or_default(),
            ),
            _ if matches!(variable.kind, Kind::Shared | Kind::Private) => 0,
            _ => {
                let fresh = self.inputs.read(&place, ty);
                self.as_stored(reference, ty, fresh)
            }
        };
        self.memory_of(variable).read(&place, ty, old)
    }

    fn write(&mut self, reference: &VariablePlace, ty: Type, bits: u64) {
        let (ty, bits) = match self.held_as(reference, ty) {
            Some(Type::I32) if ty == Type::BOOL => (Type::I32, self.truth(reference, bits == 1)),
            Some(held) if bits != JUNK & ty.mask() => {
                (held, convert(bits, ty, held, self.declared(reference).is_some_and(|base| base.signed)))
            }
            _ => (ty, bits),
        };
        let (variable, (place, ty)) = (&self.interface.variables[reference.variable], self.place(reference, ty));
        if bits != JUNK & ty.mask() {
            self.memory_of(variable).write(place, ty, bits);
        }
    }

    fn count(&mut self, name: String, step: i32) -> u32 {
        let count = self.counts.entry(name).or_default();
        std::mem::replace(count, count.wrapping_add_signed(step))
    }

    /// Copies what lies at a place, or in all whose names start so, to where others see it.
    fn publish(&mut self, event: &str, source: &VariablePlace) {
        let is_vertex = matches!(self.interface.variables[source.variable].kind, Kind::Port(_));
        let (memory, (name, start)) = (self.memory_of(&self.interface.variables[source.variable]), &source.place);
        let is_in = |(own, offset): &StorageKey| {
            if is_vertex { own.starts_with(&format!("{name} ")) } else { own == name && offset >= start }
        };
        let numbers = memory
            .types
            .iter()
            .filter(|(place, _)| is_in(place))
            .map(|(place, &ty)| (place.clone(), ty, memory.read(place, ty, 0)));
        let numbers: Vec<_> = numbers.collect();
        memory.types.retain(|place, _| !is_vertex || !is_in(place));
        for ((own, offset), ty, bits) in numbers {
            self.memory[0].write((format!("{event}{}", &own[name.len()..]), offset - start), ty, bits);
        }
    }

    /// Appends to a buffer or consumes from one, as a step of its counter and accesses would. Returns whether it is one.
    fn pass_item(&mut self, builtin: Builtin, [buffer, item]: [VariablePlace; 2]) -> bool {
        if !matches!(self.interface.variables[buffer.variable].kind, Kind::Structured(_)) {
            return false;
        }
        let counter = format!("IncrementCounter {:?}", buffer.place);
        let index =
            if builtin == Builtin::Append { self.count(counter, 1) } else { self.count(counter, -1).wrapping_sub(1) };
        let name = format!("{}{:?}", buffer.place.0, [index]);
        if builtin == Builtin::Consume {
            self.consumed.insert(item.place.0, VariablePlace { place: (name, 0), ..buffer });
            return true;
        }
        let parts = self.memory[1].types.iter().filter(|(place, _)| place.0 == item.place.0);
        for (place, ty) in parts.map(|(place, &ty)| (place.clone(), ty)).collect::<Vec<_>>() {
            let (bits, to) =
                (self.memory[1].read(&place, ty, 0), VariablePlace { place: (name.clone(), place.1), ..buffer });
            let is_truth = self.declared(&to).is_some_and(|base| base.ty == Type::BOOL);
            self.write(&to, if is_truth { Type::BOOL } else { ty }, bits);
        }
        true
    }

    /// Notes something that others see, in its order among this thread's.
    fn happen(&mut self, name: &str, numbers: &[f64]) -> String {
        let event = format!(
            "{name}, as effect {} of thread {}",
            self.count(format!("effects of {}", self.thread), 1),
            self.thread
        );
        self.memory[0].write((event.clone(), 0), Type::I32, 1);
        for (number, index) in numbers.iter().zip(1..) {
            self.memory[0].write((event.clone(), 8 * index), Type::F64, number.to_bits());
        }
        event
    }

    fn call(&mut self, function: &Function, call: Call, value: Value, args: &[&Datum]) -> Datum {
        let builtin = if call.builtin == Builtin::LoadMutable { Builtin::Load } else { call.builtin };
        let (node, mut name, mut numbers) = (&function[value], builtin.to_string(), Vec::new());
        let source = node.args.first().map_or(Type::F32, |&first| function[first].ty.lane());
        if let Some(result) = builtins::compute(call, node.ty, source, args)
            && node.ty != Type::VOID
        {
            return result;
        }
        if let (Builtin::Append | Builtin::Consume, &[buffer, item]) = (call.builtin, args)
            && self.pass_item(call.builtin, [buffer, item].map(|own| self.references[own[0] as usize].clone()))
        {
            return smallvec![0];
        }
        let passes_data = matches!(call.builtin, Builtin::Append | Builtin::DispatchMesh);
        for (&arg, datum) in node.args.iter().zip(args).take(args.len() - usize::from(passes_data)) {
            match function[arg].ty.lane() {
                Type::REFERENCE => {
                    name += &format!(" {:?}", self.place(&self.references[datum[0] as usize], Type::F32).0)
                }
                ty => numbers.extend(datum.iter().map(|&bits| as_number(ty, bits))),
            }
        }
        let counter = name.replacen("Decrement", "Increment", 1);
        match call.builtin {
            Builtin::IncrementCounter => return smallvec![self.count(counter, 1).into()],
            Builtin::DecrementCounter => return smallvec![self.count(counter, -1).wrapping_sub(1).into()],
            Builtin::Clip if numbers.iter().all(|&number| number >= 0.0) => {}
            Builtin::Clip | Builtin::Discard => self.memory[0].write(("discard".to_owned(), 0), Type::I32, 1),
            _ if node.op.has_effect() => {
                let event = self.happen(&name, &numbers);
                if let (true, Some(data)) = (passes_data, args.last()) {
                    self.publish(&(event + ":"), &self.references[data[0] as usize].clone());
                }
            }
            _ => {}
        }
        let signed = call.signed && call.builtin == Builtin::Unpack;
        let lane = |lane: u8| {
            let is_alone = call.builtin.is_lanewise();
            let (own_lane, lane) =
                if is_alone { (lane.into()..usize::from(lane) + 1, 0) } else { (0..usize::MAX, lane) };
            let weight = |position: usize| self.inputs.random((&name, signed, lane, position));
            let wave = numbers
                .iter()
                .skip(own_lane.start)
                .take(own_lane.len())
                .zip(1..)
                .fold(6.0 * weight(0), |sum, (number, position)| sum + weight(position) * number)
                .sin();
            if node.ty.lane().is_float() {
                float_bits(node.ty.lane(), wave)
            } else {
                (2.5 * wave + 3.5) as u64 & node.ty.mask()
            }
        };
        (0..node.ty.lanes).map(lane).collect()
    }

    fn product(&mut self, function: &Function, value: Value, args: &[&Datum]) -> Option<Datum> {
        let side = function[value].args.iter().position(|&arg| function[arg].ty == Type::REFERENCE)?;
        let Shape::Matrix { is_row_major, stride, .. } =
            self.interface.shape_of(function, function[value].args[side])?
        else {
            return None;
        };
        let VariablePlace { variable, place: (name, start) } = self.references[args[side][0] as usize].clone();
        let mut term = |lane: u32, (&factor, place): (&u64, u32)| {
            let [stored, inside] = if is_row_major == (side == 0) { [lane, place] } else { [place, lane] };
            let cell = self.read(
                &VariablePlace { variable, place: (name.clone(), start.wrapping_add(stored * stride + 4 * inside)) },
                Type::F32,
            );
            float_value(Type::F32, cell) * float_value(Type::F32, factor)
        };
        let lane =
            |lane: u32| float_bits(Type::F32, args[1 - side].iter().zip(0..).map(|factor| term(lane, factor)).sum());
        Some((0..function[value].ty.lanes.into()).map(lane).collect())
    }

    fn compute(&mut self, function: &Function, value: Value, args: &[&Datum]) -> Option<Datum> {
        let node = &function[value];
        let index = args.last().map_or(0, |datum| datum[0] as u32);
        let op = match node.op {
            Op::Variable(id) | Op::FromHeap(id) => return Some(self.refer(id, self.name_of(id, index), 0)),
            Op::Components(_) => return Some(args[0].clone()),
            Op::Fence(_) | Op::Print(_) | Op::Trap => {
                let typed = node.args.iter().zip(args).map(|(&arg, datum)| as_number(function[arg].ty, datum[0]));
                let name = match node.op {
                    Op::Print(format) => format!("{:?}", function.signature.formats[format as usize]),
                    op => op.to_string(),
                };
                self.happen(&name, &typed.collect::<Vec<_>>());
                return Some(smallvec![0]);
            }
            Op::Builtin(call) if call.builtin == Builtin::Mul => return self.product(function, value, args),
            Op::Builtin(call) => return Some(self.call(function, call, value, args)),
            Op::Status => return Some(smallvec![1]),
            op => op,
        };
        let VariablePlace { variable, place: (name, offset) } = self.references.get(args[0][0] as usize)?.clone();
        let (reference, mask) = function.stored_lanes(value);
        let (ty, outer) = (function.accessed_type(value).lane(), self.interface.shape_of(function, reference));
        let is_raw = function[reference].op == Op::At;
        let stride = match outer.as_ref().and_then(Shape::as_lanes) {
            Some((base, _)) if !is_raw => base.size,
            _ => ty.bytes(),
        };
        let at = |lane: u32| VariablePlace { variable, place: (name.clone(), offset.wrapping_add(lane * stride)) };
        // The vertices of a port are told apart by name, and all else in it by semantic.
        let is_port = function.path_of(node.args[0]).count() == 1
            && matches!(
                self.interface.variables[variable].kind,
                Kind::Port(Port::Vertices(_) | Port::InputPatch | Port::OutputPatch | Port::Mesh(_))
            );
        Some(match op {
            Op::Subscript if name.ends_with(' ') => self.refer(variable, format!("{name}{index}"), 0),
            Op::Subscript | Op::Item if is_port || op == Op::Item => {
                self.refer(variable, format!("{name}{:?}", args[1].as_slice()), 0)
            }
            Op::Subscript => self.refer(
                variable,
                name,
                offset.wrapping_add(
                    index.wrapping_mul(outer.and_then(|shape| shape.elements()).map_or(0, |parts| parts.2)),
                ),
            ),
            Op::MemberOf(field) => {
                self.refer(variable, name, offset + outer.map_or(0, |shape| shape.members()[field as usize].offset))
            }
            Op::At => self.refer(variable, name, offset.wrapping_add(index)),
            Op::Store(_) => {
                let lanes = (0..).filter(|&lane| is_raw || mask.checked_shr(lane).is_none_or(|rest| rest & 1 == 1));
                args[1].iter().zip(lanes).for_each(|(&bits, lane)| self.write(&at(lane), ty, bits));
                smallvec![0]
            }
            Op::Atomic(op) => {
                let old = self.read(&at(0), ty);
                let new = super::access::updated(op, ty, old, args[1][0], args[args.len() - 1][0]);
                self.write(&at(0), ty, new);
                smallvec![old]
            }
            _ => (0..node.ty.lanes.into()).map(|lane| self.read(&at(lane), ty)).collect(),
        })
    }
}

/// A shader, ready for any number of runs.
pub struct Stage<'a> {
    interface: &'a Interface,
    has_halves: bool,
    /// One for each of its functions.
    pub machines: Vec<Machine<'a>>,
}

impl<'a> Stage<'a> {
    /// The functions must be simplified. Threads go one by one, unless they work together as a wave.
    pub fn new(Shader { interface, functions }: &'a Shader) -> Stage<'a> {
        let machine = |function: &'a Function| {
            let is_wave = function.mentions(Op::crosses_lanes);
            Machine {
                is_shader: true,
                wave_size: WAVE_LANES,
                ..Machine::new(function, |_| None).with_lanes(if is_wave { WAVE_LANES } else { 1 })
            }
        };
        let has_halves = functions.iter().any(|f| f.nodes.values().any(|node| node.ty.lane() == Type::F16));
        Stage { interface, has_halves, machines: functions.iter().map(machine).collect() }
    }

    /// Runs one group, one patch, or the vertices or pixels of one wave. Gives a trace for each function, and the
    /// number of steps.
    pub fn run(&self, inputs: &mut Inputs, settings: &Settings) -> (Result<(Results, Vec<Trace>), Fault>, u64) {
        let (interface, (references, memory, counts, consumed, local_id, thread, has_own_inputs)) =
            (self.interface, Default::default());
        let mut pipeline = InterfaceState {
            interface,
            inputs,
            references,
            memory,
            counts,
            consumed,
            local_id,
            thread,
            has_own_inputs,
        };
        let (mut traces, mut steps) = (Vec::new(), 0);
        for (position, machine) in self.machines.iter().enumerate() {
            let declared = match (interface.numbers("numthreads"), interface.numbers("outputcontrolpoints")) {
                (&[x, y, z], _) => Some([x, y, z].map(|side| side.clamp(1, 1024))),
                (_, &[points]) => Some([if position == 0 { points.max(1) } else { 1 }, 1, 1]),
                _ => None,
            };
            pipeline.has_own_inputs = declared.is_none() && machine.lanes > 1;
            let size = declared.unwrap_or([machine.lanes as u32, 1, 1]);
            let launch = Launch { global: size, local: size, dimensions: 3, ..Launch::linear(1, 1, Vec::new()) };
            let (function, group) = (machine.kernel(), launch.group(0));
            let mut run = LaunchState::new(machine, &launch, settings, Memory::new(machine, &launch, settings));
            let mut compute = |value: Value, threads: &[u32], args: &[Vec<Datum>]| {
                if pipeline.references.len() > MOST_REFERENCES {
                    return Err(Cause::Endless);
                }
                let each = threads.iter().zip(args).map(|(&thread, operands)| {
                    (pipeline.thread, pipeline.local_id) = (thread, group.local_id(thread));
                    pipeline.compute(function, value, &operands.iter().collect::<Vec<_>>())
                });
                each.collect::<Option<_>>().ok_or_else(Cause::no_meaning)
            };
            let ended = run.run_group(group, group.items().min(MOST_THREADS), &mut Vec::new(), &mut compute);
            steps += run.steps;
            if let Err(fault) = ended {
                return (Err(fault), steps);
            }
            traces.push(run.trace);
        }
        let [seen, _] = pipeline.memory;
        (Ok((Results { written: seen, has_halves: self.has_halves }, traces)), steps)
    }
}

/// As [`Stage::run`].
pub fn run(shader: &Shader, inputs: &mut Inputs) -> Result<Results, Fault> {
    let settings = Settings { most_steps: MOST_STEPS, ..Settings::default() };
    Ok(Stage::new(shader).run(inputs, &settings).0?.0)
}

fn are_close(ty: Type, [own, other]: [u64; 2], has_halves: bool) -> bool {
    // Registers have no types, so a word may be a float's bits.
    let is_half = ty.bits() == 16 || has_halves && ty == Type::F32 && (own | other).trailing_zeros() >= 13;
    let (float, tolerance) = (Type::float(ty.bits().max(16)), if is_half { 2e-2 } else { 2e-3 });
    let [x, y] = [own, other].map(|bits| float_value(float, bits));
    let is_number = ty.is_float()
        || ty == Type::I32 && [x, y].iter().all(|&number| number == 0.0 || (1e-20..1e20).contains(&number.abs()));
    let is_same_nan = x.is_nan() && own ^ other == float.sign_bit();
    own == other || is_same_nan || is_number && (!x.is_finite() || (x - y).abs() <= tolerance * x.abs().max(1.0))
}

impl Results {
    /// The first thing that another shader left otherwise. That one may set outputs that this leaves undefined.
    pub fn difference(&self, other: &Results) -> Option<String> {
        let (own, other) = (&self.written, &other.written);
        let differing = own.types.iter().find_map(|(place, &ty)| {
            let [expected, found] = [own, other].map(|memory| memory.read(place, ty, JUNK));
            let double = [own, other].map(|memory| memory.read(&(place.0.clone(), place.1 & !7), Type::F64, JUNK));
            // It may be the low word of a double.
            let is_rounded = ty == Type::I32
                && place.1 % 8 == 0
                && double[0].abs_diff(double[1]) < 64
                && (1e-9..1e9).contains(&f64::from_bits(double[0]).abs())
                && expected > 1 << 16;
            // What one side moves as a word, the other may know for a float.
            let are_nans = other.types.get(place).is_some_and(|&own| {
                own.is_float() && [expected, found].iter().all(|&bits| float_value(own, bits).is_nan())
            });
            (!are_close(ty, [expected, found], self.has_halves) && !is_rounded && !are_nans)
                .then(|| format!("{} at byte {}: {found:#x} instead of {expected:#x}", place.0, place.1))
        });
        let is_output = |name: &str| name.contains("utput") || name.contains("Mesh") || name.contains("Append");
        let added = other.types.keys().find(|&place| !own.bytes.contains_key(place) && !is_output(&place.0));
        differing.or_else(|| added.map(|(name, offset)| format!("{name} at byte {offset} is written too")))
    }

    /// How many numbers were written.
    pub fn count(&self) -> usize {
        self.written.types.len()
    }
}
