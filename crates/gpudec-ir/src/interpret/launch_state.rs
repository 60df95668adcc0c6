//! The state that a wavefront works on beside its own.

use super::launch::Group;
use super::races::{Conflict, Stamp};
use super::{Launch, Location, Machine, Memory, Race, Races, Settings, Site, Trace};

/// All that the wavefronts of a launch share.
pub(super) struct LaunchState<'a> {
    pub machine: &'a Machine<'a>,
    pub launch: &'a Launch,
    pub settings: &'a Settings,
    pub memory: Memory,
    pub races: Races,
    pub trace: Trace,
    pub group: Group,
    pub steps: u64,
    /// The count of steps at which the group is taken to be endless.
    pub last_step: u64,
    pub time: u32,
    /// When each group started.
    pub group_starts: Vec<(u32, u64)>,
}

impl<'a> LaunchState<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        launch: &'a Launch,
        settings: &'a Settings,
        memory: Memory,
    ) -> LaunchState<'a> {
        let trace = if settings.is_traced { Trace::new(machine) } else { Trace::default() };
        let (races, group, steps, last_step, time, group_starts) = Default::default();
        LaunchState { machine, launch, settings, memory, races, trace, group, steps, last_step, time, group_starts }
    }

    pub fn tick(&mut self) -> u32 {
        self.time = self.time.saturating_add(1);
        self.time
    }

    pub fn site(&self, origin: u64, item: u32) -> Site {
        Site { origin, item: self.launch.global_id(&self.group, item) }
    }

    /// Keeps the first race of each kind. Each access comes with whether it wrote.
    #[cold]
    pub fn report(&mut self, conflict: Conflict, location: Location, earlier: (Stamp, bool), later: (Site, bool)) {
        let first = match conflict {
            Conflict::Signal => return self.races.has_polled = true,
            Conflict::BetweenLanes => &mut self.races.between_lanes,
            Conflict::BetweenWaves => &mut self.races.on_hardware,
        };
        if first.is_none() {
            let (stamp, kernel) = (earlier.0, &self.machine.codes[0]);
            let started = self.group_starts.partition_point(|&(start, _)| start <= stamp.time);
            let group = self.launch.group(self.group_starts[started.saturating_sub(1)].1);
            let step = if stamp.step == u16::MAX { None } else { kernel.steps.get(usize::from(stamp.step)) };
            let origin = step.map_or(0, |step| kernel.function[step.value].origin);
            let site = Site { origin, item: self.launch.global_id(&group, stamp.item.into()) };
            *first = Some(Race { location, accesses: [(site, earlier.1), later] });
        }
    }
}
