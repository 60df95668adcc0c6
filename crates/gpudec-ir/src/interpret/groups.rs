//! Runs the work-groups of a launch, and in each lets the wavefronts take turns.

use std::ops::Range;

use rayon::prelude::*;

use super::launch::Group;
use super::launch_state::LaunchState;
use super::races::Horizon;
use super::wave::{InterfaceHandler, Progress, Wave};
use super::{Cause, Fault, Launch, Machine, Memory, Outcome, Races, Settings, mix};
use crate::Fences;

/// How many operations a wavefront runs before it lets the others, which it may be waiting for.
const TURN_STEPS: u64 = 1 << 14;

impl Machine<'_> {
    /// The result is the same on any number of threads. Each works on a copy of what it touches, and if their groups turn
    /// out to touch the same, the launch is run again in order.
    pub fn run(&self, launch: &Launch, settings: &Settings) -> Outcome {
        let (memory, count) = (Memory::new(self, launch, settings), launch.group_count());
        let is_parallel = settings.is_parallel && count > 1 && !self.codes.iter().any(|code| code.couples_groups());
        let threads = if is_parallel { count.min(rayon::current_num_threads() as u64) } else { 1 };
        if threads > 1 {
            let (share, run) = (count.div_ceil(threads), |groups| self.run_groups(launch, settings, &memory, groups));
            let parts = (0..threads).into_par_iter().map(|part| run(part * share..count.min((part + 1) * share)));
            let whole = parts.map(Some).reduce_with(|first, second| merge(first?, second?));
            if let Some(outcome) = whole.flatten() {
                return outcome;
            }
        }
        self.run_groups(launch, settings, &memory, 0..count)
    }

    fn run_groups(&self, launch: &Launch, settings: &Settings, memory: &Memory, groups: Range<u64>) -> Outcome {
        let mut run = LaunchState::new(self, launch, settings, memory.clone());
        let (mut waves, last) = (Vec::new(), launch.group_count().saturating_sub(1));
        let numbers = groups.map(|number| if settings.order & 1 == 1 { last - number } else { number });
        let fault = numbers.map(|number| launch.group(number)).find_map(|group| {
            let pipeline: &mut InterfaceHandler = &mut |_, _, _| Err(Cause::no_meaning());
            run.run_group(group, group.items(), &mut waves, pipeline).err()
        });
        Outcome { memory: run.memory, fault, races: run.races, trace: run.trace, steps: run.steps }
    }
}

/// `None` if the later groups may have needed what the earlier ones did.
fn merge(mut first: Outcome, second: Outcome) -> Option<Outcome> {
    if first.fault.is_some() {
        return Some(first);
    }
    let races = Races {
        on_hardware: first.races.on_hardware.or(second.races.on_hardware),
        between_lanes: first.races.between_lanes.or(second.races.between_lanes),
        has_polled: first.races.has_polled || second.races.has_polled,
    };
    let is_apart = first.memory.merge(second.memory);
    is_apart.then(|| Outcome { fault: second.fault, races, steps: first.steps + second.steps, ..first })
}

impl<'a> LaunchState<'a> {
    /// Runs the first `items` of a group. `waves` is only lent room.
    pub fn run_group(
        &mut self,
        group: Group,
        items: u32,
        waves: &mut Vec<Wave<'a>>,
        pipeline: &mut InterfaceHandler,
    ) -> Result<(), Fault> {
        let (lanes, order) = (self.machine.lanes, self.settings.order);
        (self.group, self.last_step) = (group, self.steps.saturating_add(self.settings.most_steps));
        let horizon = Horizon { group_start: self.tick(), lanes: lanes as u16, ..Horizon::default() };
        self.group_starts.push((self.time, group.number));
        self.memory.local.iter_mut().for_each(super::Region::reset);
        waves.resize_with((items as usize).div_ceil(lanes), || Wave::new(self.machine, 0));
        for (wave, first) in waves.iter_mut().zip((0..items).step_by(lanes)) {
            wave.start(first, (items - first).min(lanes as u32), horizon);
        }
        let mut running: Vec<usize> = (0..waves.len()).collect();
        if order != 0 {
            running.sort_by_key(|&wave| mix(order ^ group.number << 16 ^ wave as u64));
        }
        let mut waiting = Vec::new();
        while !running.is_empty() {
            for number in std::mem::take(&mut running) {
                match waves[number].run(self, self.steps + TURN_STEPS, pipeline)? {
                    Progress::Paused => running.push(number),
                    Progress::AtBarrier => waiting.push(number),
                    Progress::Finished => {}
                }
                if self.memory.touched_bytes() > self.settings.most_bytes {
                    return Err(Fault { cause: Cause::TooLarge, site: self.site(0, 0) });
                }
            }
            if running.is_empty() && !waiting.is_empty() {
                self.pass_barrier(waves);
                running = std::mem::take(&mut waiting);
            }
        }
        Ok(())
    }

    fn pass_barrier(&mut self, waves: &mut [Wave]) {
        let (time, signal) = (self.tick(), waves.iter().map(|wave| wave.horizons[1].signal).max().unwrap_or(0));
        for wave in waves {
            let fences = wave.leave_barrier();
            for (horizon, other) in wave.horizons.iter_mut().zip([Fences::Global, Fences::Local]) {
                if fences != other {
                    (horizon.barrier, horizon.signal) = (time, signal);
                }
            }
        }
    }
}
