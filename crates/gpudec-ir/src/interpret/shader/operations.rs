//! The operations on references, and the functions of resources and of the pipeline.

use smallvec::smallvec;

use super::storage::StorageKey;
use super::variables::{InterfaceState, VariablePlace};
use crate::interpret::rows::Datum;
use crate::interpret::{access, builtins};
use crate::shader::{Kind, Port, Shape};
use crate::{Builtin, Call, Function, Op, Type, Value, float_bits, float_value};

fn as_number(ty: Type, bits: u64) -> f64 {
    if ty.is_float() { float_value(ty, bits) } else { ty.signed(bits) as f64 }
}

impl InterfaceState<'_> {
    pub fn compute(&mut self, function: &Function, value: Value, args: &[&Datum]) -> Option<Datum> {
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
            Op::Subscript => {
                let elements = outer.and_then(|shape| shape.elements());
                self.has_left_array |= elements.as_ref().is_some_and(|&(_, count, _)| index >= count);
                self.refer(variable, name, offset.wrapping_add(index.wrapping_mul(elements.map_or(0, |own| own.2))))
            }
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
                let new = access::updated(op, ty, old, args[1][0], args[args.len() - 1][0]);
                self.write(&at(0), ty, new);
                smallvec![old]
            }
            _ => (0..node.ty.lanes.into()).map(|lane| self.read(&at(lane), ty)).collect(),
        })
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
            let phase = numbers
                .iter()
                .skip(own_lane.start)
                .take(own_lane.len())
                .zip(1..)
                .fold(6.0 * weight(0), |sum, (number, position)| sum + weight(position) * number);
            let wave = libm::sin(phase);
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
}
