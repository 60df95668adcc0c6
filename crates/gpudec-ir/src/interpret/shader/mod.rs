//! Runs a shader, to compare it with another.
//!
//! There are no pixels or textures. A function that needs those stands for a smooth function of its arguments, which the
//! seed chooses, so two shaders agree only if they call it alike.

mod operations;
mod results;
mod storage;
mod variables;

pub use self::results::Results;
pub use self::storage::Inputs;
use self::variables::InterfaceState;
use super::launch_state::LaunchState;
use super::rows::Datum;
use super::{Cause, Fault, Launch, Machine, Memory, Settings, Trace};
use crate::shader::{Interface, Shader};
use crate::{Function, Op, Type, Value};

/// Of a larger group, only the first run.
const MOST_THREADS: u32 = 64;
const WAVE_LANES: usize = 32;
/// Random inputs may make a loop that accesses memory all but endless.
const MOST_REFERENCES: usize = 1 << 19;
const MOST_STEPS: u64 = 20_000_000;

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
            has_left_array: false,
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
        let InterfaceState { memory: [seen, _], has_left_array, .. } = pipeline;
        (Ok((Results { written: seen, has_halves: self.has_halves, has_left_array }, traces)), steps)
    }
}

/// As [`Stage::run`].
pub fn run(shader: &Shader, inputs: &mut Inputs) -> Result<Results, Fault> {
    let settings = Settings { most_steps: MOST_STEPS, ..Settings::default() };
    Ok(Stage::new(shader).run(inputs, &settings).0?.0)
}
