//! One wavefront's lanes, stepping together.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::memory::Memory;
use super::{Fault, Item, Lanes, Launch};
use crate::analysis::Schedule;
use crate::eval::{eval, geometry};
use crate::shader::Builtin;
use crate::types::low_bits;
use crate::{AtomicOp, Block, CalleeId, Function, Op, Terminator, Type, Value, little_endian};

const MOST_BLOCKS_RUN: u32 = 2_000_000;
/// What is undefined: a correct program ignores it, and it is unlikely to be right by chance.
pub(super) const JUNK: u64 = 0xdead_beef_dead_beef;

/// A value in one lane, with an entry for each component.
pub(super) type Datum = SmallVec<[u64; 1]>;

/// Gives the result of an operation that only shaders have, from its arguments.
pub(super) type Pipeline<'a> = dyn FnMut(Value, &[&Datum]) -> Result<Datum, Fault> + 'a;

#[derive(PartialEq, Eq)]
pub(super) enum Progress {
    AtBarrier,
    Finished,
}

pub(super) struct Wave<'a> {
    function: &'a Function,
    schedule: &'a Schedule,
    launch: &'a Launch,
    items: &'a [Item],
    values: SecondaryMap<Value, Vec<Datum>>,
    active: u64,
    block: Block,
    position: usize,
    blocks_run: u32,
}

fn to_bytes(ty: Type, datum: &Datum) -> Vec<u8> {
    datum.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.lane().bytes() as usize)).collect()
}

fn from_bytes(ty: Type, bytes: &[u8]) -> Datum {
    let components = bytes.chunks(ty.lane().bytes() as usize).take(ty.lanes.into());
    components.map(little_endian).collect()
}

impl<'a> Wave<'a> {
    pub fn new(function: &'a Function, schedule: &'a Schedule, launch: &'a Launch, items: &'a [Item]) -> Wave<'a> {
        let (values, active, block) = (SecondaryMap::new(), low_bits(items.len() as u32), Function::ENTRY);
        Wave { function, schedule, launch, items, values, active, block, position: 0, blocks_run: 0 }
    }

    pub fn run(&mut self, memory: &mut Memory, pipeline: &mut Pipeline) -> Result<Progress, Fault> {
        while self.blocks_run < MOST_BLOCKS_RUN {
            while let Some(&value) = self.schedule.list(self.block).get(self.position) {
                self.position += 1;
                let op = self.function[value].op;
                if matches!(op, Op::Barrier(_)) || op.as_builtin().is_some_and(Builtin::waits) {
                    return Ok(Progress::AtBarrier);
                }
                self.values[value] = (0..self.items.len())
                    .map(|lane| self.compute(memory, pipeline, value, lane))
                    .collect::<Result<_, _>>()?;
            }
            let next = match self.function[self.block].terminator {
                Terminator::Return => return Ok(Progress::Finished),
                Terminator::Jump(next) => next,
                Terminator::Mask(condition, next) => {
                    self.active = self.ballot(condition);
                    next
                }
                Terminator::Branch(condition, [then, otherwise]) => {
                    match self.ballot(condition).count_ones() as usize {
                        0 => otherwise,
                        count if count == self.items.len() => then,
                        _ => return Err(Fault::DivergentBranch(condition)),
                    }
                }
            };
            self.enter(next);
        }
        Err(Fault::Endless)
    }

    fn enter(&mut self, next: Block) {
        let phis = self.function[next].phis.iter().filter(|&&phi| self.schedule.is_live(phi));
        let passed: Vec<_> =
            phis.map(|&phi| (phi, self.values[self.function.incoming(phi, next, self.block)].clone())).collect();
        passed.into_iter().for_each(|(phi, data)| self.values[phi] = data);
        (self.block, self.position, self.blocks_run) = (next, 0, self.blocks_run + 1);
    }

    fn ballot(&self, condition: Value) -> u64 {
        self.values[condition].iter().enumerate().fold(0, |mask, (lane, datum)| mask | datum[0] << lane)
    }

    fn compute(&self, memory: &mut Memory, pipeline: &mut Pipeline, value: Value, lane: usize) -> Result<Datum, Fault> {
        let node = &self.function[value];
        let arg = |index: usize| &self.values[node.args[index]][lane];
        let is_active = self.active >> lane & 1 == 1;
        let filled = |bits: u64| smallvec![bits & node.ty.mask(); node.ty.lanes.into()];
        Ok(match node.op {
            op if op.is_masked() && !is_active => filled(0),

            Op::Undef | Op::Opaque(_) if node.ty != Type::BOOL => filled(JUNK),
            Op::Undef | Op::Fence(_) | Op::WaveBarrier => filled(0),
            Op::Expect(_) if arg(0)[0] == 1 => filled(0),
            Op::Param(index) => from_bytes(node.ty, &memory.argument_bytes(index as usize)),
            Op::Member { param, offset } => {
                from_bytes(node.ty, &memory.argument_bytes(param as usize)[offset as usize..])
            }
            Op::WorkItem(query, dimension) => filled(self.launch.query(self.items[lane], query, dimension)),
            Op::Address(object) => filled(memory.object_address(object)),
            Op::Vector | Op::Join => (0..node.args.len()).flat_map(arg).copied().collect(),
            Op::Swizzle(lanes) => lanes[..node.ty.lanes.into()].iter().map(|&own| arg(0)[usize::from(own)]).collect(),
            Op::Geometry(function) => {
                let args = [0, node.args.len() - 1].map(|index| arg(index).as_slice());
                (0..node.ty.lanes.into()).map(|own| geometry(function, node.ty.lane(), args, own)).collect()
            }
            Op::Extract(component) => filled(arg(0)[usize::from(component)]),
            Op::Bitcast => from_bytes(node.ty, &to_bytes(self.function[node.args[0]].ty, arg(0))),
            op if op.accesses_memory() => self.access(memory, value, lane)?,
            Op::Shader(_) => pipeline(value, &(0..node.args.len()).map(arg).collect::<SmallVec<[_; 4]>>())?,
            Op::Break => filled(1),
            Op::Active => filled(is_active.into()),
            Op::Trap => return Err(Fault::Trap),
            Op::Call(callee) => self.call(callee, value, lane).ok_or(Fault::Meaningless(value))?,
            op => match self.cross_lane(value, lane) {
                Some(bits) => filled(bits),
                None => {
                    let source = node.args.first().map_or(node.ty, |&first| self.function[first].ty).lane();
                    let component = |at: usize| {
                        let args: SmallVec<[u64; 4]> =
                            (0..node.args.len()).map(|index| arg(index)[at % arg(index).len()]).collect();
                        eval(op, node.ty.lane(), source, &args).ok_or(Fault::Meaningless(value))
                    };
                    (0..node.ty.lanes.into()).map(component).collect::<Result<_, _>>()?
                }
            },
        })
    }

    fn call(&self, callee: CalleeId, value: Value, lane: usize) -> Option<Datum> {
        let (node, signature) = (&self.function[value], &self.function.signature);
        let lanes = Lanes {
            name: &signature.callees[callee].name,
            result: node.ty,
            types: node.args.iter().map(|&arg| self.function[arg].ty).collect(),
            wave_size: signature.wave_size.filter(|&lanes| lanes as usize == self.launch.lanes)? as usize,
            active: self.active,
            bits: &|arg, lane, component| self.values[node.args[arg]].get(lane).map_or(0, |datum| datum[component]),
        };
        (0..node.ty.lanes.into()).map(|component| (signature.callees[callee].eval)(&lanes, lane, component)).collect()
    }

    fn cross_lane(&self, value: Value, lane: usize) -> Option<u64> {
        let node = &self.function[value];
        let of = |index: usize, lane: usize| self.values[node.args[index]].get(lane).map_or(0, |datum| datum[0]);
        // A work-item that runs alone keeps the lane that the hardware would give it.
        let ([x, y, z], [width, height, _]) = (self.items[lane].local, self.launch.group_size);
        let size = self.function.signature.wave_size.unwrap_or(64);
        let number = ((z * height + y) * width + x) % size;
        let first = number.saturating_sub(lane as u32);
        Some(match node.op {
            Op::AnyActive => (self.active != 0).into(),
            Op::Ballot => self.ballot(node.args[0]) << first,
            Op::LaneBit => of(0, lane) >> number,
            Op::LanesBelow => (of(0, lane) & low_bits(number)).count_ones().into(),
            Op::AnyBits => (of(0, lane) != 0).into(),
            Op::Any => (self.ballot(node.args[0]) & self.active != 0).into(),
            Op::AnyLane => (self.ballot(node.args[0]) != 0).into(),
            Op::ReadFirst => of(0, self.active.trailing_zeros() as usize % 64),
            Op::ReadLane => of(0, (of(1, lane) % u64::from(size)).wrapping_sub(first.into()) as usize),
            Op::WriteLane => of(usize::from(of(2, lane) % u64::from(size) == u64::from(number)), lane),
            Op::Reduce(op) | Op::Scan(op) => {
                let end = if node.op == Op::Scan(op) { lane } else { self.items.len() };
                let mut lanes = (0..end).filter(|&lane| of(1, lane) == 1);
                lanes.try_fold(op.identity(node.ty), |total, lane| {
                    eval(op.arithmetic()?, node.ty, node.ty, &[total, of(0, lane)])
                })?
            }
            _ => return None,
        })
    }

    fn access(&self, memory: &mut Memory, value: Value, lane: usize) -> Result<Datum, Fault> {
        let node = &self.function[value];
        let arg = |index: usize| &self.values[node.args[index]][lane];
        let ty = self.function.accessed_type(value);
        let (space, address) = (self.function[node.args[0]].ty.space().unwrap_or_default(), arg(0)[0]);
        let Some(bytes) = memory.bytes(space, self.items[lane], address, ty.bytes() as usize) else {
            // A load that runs for no active lane is a guess of the compiler's, and may miss.
            return if self.active == 0 {
                Ok(smallvec![0; ty.lanes.into()])
            } else {
                Err(Fault::OutOfBounds(value, address))
            };
        };
        let old = from_bytes(ty, bytes);
        let new = match node.op {
            Op::Load(_) => return Ok(old),
            Op::Atomic(AtomicOp::CompareExchange) => if old == *arg(1) { arg(2) } else { &old }.clone(),
            Op::Atomic(AtomicOp::CountUp) => smallvec![if old[0] >= arg(1)[0] { 0 } else { old[0] + 1 }],
            Op::Atomic(AtomicOp::CountDown) => smallvec![old[0].wrapping_sub(1).min(arg(1)[0])],
            Op::Atomic(op) if op != AtomicOp::Exchange => {
                op.arithmetic().and_then(|op| eval(op, ty, ty, &[old[0], arg(1)[0]])).into_iter().collect()
            }
            _ => arg(1).clone(),
        };
        bytes.copy_from_slice(&to_bytes(ty, &new));
        Ok(old)
    }
}
