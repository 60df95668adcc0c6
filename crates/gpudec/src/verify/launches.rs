//! Makes up launches, and changes those that reached new code so that they may reach more.

use gpudec_ir::Handle;
use std::sync::Arc;

use gpudec_ir::interpret::{Argument, Channel, Comparison, Image, Launch};
use gpudec_ir::{Signature, Type, float_bits, float_value};

use super::data::{Random, Style, get, set};
use super::profile::{Profile, Record, Role};
use crate::run::arguments::{Kernel, image_axes};

/// A buffer costs only what is touched of it.
const BUFFER_BYTES: u64 = 64 << 20;
const LOCAL_BYTES: u32 = 16 << 10;
const MOST_SET_VARIABLES: usize = 64;
const SHAPES: [&[[u32; 3]]; 3] = [
    &[[128, 1, 1], [128, 1, 1], [64, 1, 1], [64, 1, 1], [256, 1, 1], [32, 1, 1], [96, 1, 1], [512, 1, 1], [1024, 1, 1]],
    &[[16, 8, 1], [8, 8, 1], [16, 16, 1], [16, 16, 1], [32, 4, 1], [4, 4, 1], [64, 1, 1], [1, 64, 1], [32, 32, 1]],
    &[[8, 4, 4], [4, 2, 2], [4, 4, 4], [16, 8, 1], [64, 1, 1], [8, 8, 2]],
];

/// The parts of a launch that the user has given.
#[derive(Default)]
pub(super) struct Fixed {
    pub grid: Option<Launch>,
    pub arguments: Option<Vec<Argument>>,
    pub variables: Vec<(String, Vec<u8>)>,
}

pub(super) struct Inventor<'a> {
    pub kernel: Kernel<'a>,
    pub profile: &'a Profile,
    pub fixed: &'a Fixed,
    /// The most work-items in a group that both sides take.
    pub group_items: u32,
    pub may_have_shared_bytes: bool,
    pub random: Random,
    /// The style of all numbers in the launch that is being made, so that they meet each other.
    pub theme: Option<Style>,
}

impl Inventor<'_> {
    fn signature(&self) -> &Signature {
        self.kernel.signature
    }

    fn style(&mut self, is_tame: bool) -> Style {
        self.theme.unwrap_or_else(|| Style::choose(&mut self.random, is_tame))
    }

    fn grid(&mut self, is_tame: bool) -> Launch {
        if let Some(grid) = &self.fixed.grid {
            return grid.clone();
        }
        let mut dimensions = self.profile.dimensions.min(3);
        if !is_tame && self.random.one_in(8) {
            dimensions = 1 + self.random.below(3);
        }
        let limit = if is_tame || !self.random.one_in(4) { self.group_items.min(256) } else { self.group_items };
        let fitting = SHAPES[dimensions - 1].iter().filter(|shape| shape.iter().product::<u32>() <= limit);
        let fitting: Vec<[u32; 3]> = fitting.copied().collect();
        // A limit other than the default is usually the size that the kernel was written for.
        let is_limit_likely = ![256, 1024].contains(&self.group_items) && dimensions == 1 && self.random.one_in(2);
        let free =
            if fitting.is_empty() || is_limit_likely { [self.group_items, 1, 1] } else { self.random.pick(&fitting) };
        let local = self.signature().group_size.unwrap_or(free);
        let mut launch = Launch { local, global: local, ..Launch::linear(1, 1, Vec::new()) };
        launch.dimensions = dimensions.max(local.iter().rposition(|&side| side > 1).map_or(1, |axis| axis + 1)) as u32;
        for (axis, &side) in local.iter().enumerate().take(dimensions) {
            launch.global[axis] *= self.random.pick(if dimensions == 1 { &[2, 2, 2, 3, 1] } else { &[1, 2] });
            if self.signature().has_partial_groups && self.random.one_in(3) {
                launch.global[axis] -= self.random.below(side as usize) as u32;
            }
            if self.profile.uses_offset && self.random.one_in(5) {
                launch.offset[axis] = self.random.pick(&[1, 3, 16, 64, 100]);
            }
        }
        launch.shared_bytes = if self.may_have_shared_bytes { LOCAL_BYTES } else { 0 };
        launch
    }

    /// Sizes of the grid are likely to be sizes of the problem.
    fn scalar(&mut self, ty: Type, launch: &Launch, is_tame: bool) -> u64 {
        if ty.is_float() || !is_tame && self.random.one_in(3) || self.theme.is_some() && !self.random.one_in(4) {
            return self.style(is_tame).number(&mut self.random, self.profile, ty, 1);
        }
        let random = &mut self.random;
        let axis = random.below(launch.dimensions as usize);
        let side = u64::from(launch.global[axis]);
        match random.below(10) {
            0..=2 => 1 + random.below(8) as u64,
            3 => random.below(if is_tame { 20 } else { 3 }) as u64,
            4 | 5 => side,
            6 => side - random.below(side as usize / 2 + 1) as u64,
            7 => 1 << random.below(7),
            8 => launch.local[axis].into(),
            _ => side * (1 + random.below(4) as u64) + random.below(5) as u64,
        }
    }

    fn buffer(&mut self, element: &Record, is_tame: bool) -> Argument {
        let bytes = self.style(is_tame).fill(&mut self.random, self.profile, element);
        Argument::Buffer { bytes: bytes.into(), size: BUFFER_BYTES }
    }

    fn image(&mut self, handle: Handle, is_integer: bool, launch: &Launch, is_tame: bool) -> Argument {
        let (axes, layer_axis) = image_axes(handle);
        let mut side = |axis: usize| match self.random.below(4) {
            _ if axis >= axes => 1,
            0 => 1 + self.random.below(40) as u32,
            _ => (launch.global[axis] + launch.offset[axis] as u32).clamp(4, 1024),
        };
        let size = [side(0), side(1), side(2)];
        let (channel, ty) = match self.random.below(3) {
            0 if is_integer => (Channel::Signed(32), Type::I32),
            1 if is_integer => (Channel::Unsigned(32), Type::I32),
            _ => (Channel::Float(32), Type::F32),
        };
        let bytes = self.style(is_tame).fill(&mut self.random, self.profile, &Record::of(ty));
        Argument::Image(Image { size, layer_axis, channels: 4, channel, bytes: bytes.into() })
    }

    fn sampler(&mut self) -> Argument {
        let is_normalized = self.random.one_in(2);
        let addressing = self.random.pick(if is_normalized { &[2, 4, 6, 8] } else { &[2, 4] });
        Argument::Sampler(u32::from(is_normalized) | addressing | self.random.pick(&[0x10, 0x20]))
    }

    /// Adds a buffer to the launch for each pointer in a struct.
    fn argument(&mut self, role: &Role, launch: &mut Launch, is_tame: bool) -> Argument {
        match role {
            Role::Value(record) => {
                let mut bytes = vec![0; record.size as usize];
                for (&offset, &ty) in &record.fields {
                    let bits = if ty.space().is_some() {
                        let ty = self.random.pick(&[Type::F32, Type::I32]);
                        let pointee = self.buffer(&Record::of(ty), true);
                        launch.arguments.push(pointee);
                        Launch::buffer_address(launch.arguments.len() - 1)
                    } else {
                        self.scalar(ty, launch, is_tame)
                    };
                    set(&mut bytes, offset as usize, ty, bits);
                }
                Argument::Value(bytes)
            }
            Role::Buffer { element, .. } => self.buffer(element, is_tame),
            Role::Local => Argument::Local(LOCAL_BYTES),
            Role::Image { handle, is_integer } => self.image(*handle, *is_integer, launch, is_tame),
            Role::Sampler => self.sampler(),
        }
    }

    /// A tame one has only small numbers.
    pub fn fresh(&mut self, is_tame: bool) -> Launch {
        let mut launch = self.grid(is_tame);
        launch.variables = self.fixed.variables.clone();
        if let Some(arguments) = &self.fixed.arguments {
            return Launch { arguments: arguments.clone(), ..launch };
        }
        launch.arguments = vec![Argument::Value(vec![0; 8]); self.profile.roles.len()];
        let bound = self.random.pick(&[2, 4, 16, 100]);
        let themes = [Style::Signed(bound), Style::Signed(bound), Style::Small(bound), Style::Wide, Style::Compared];
        self.theme = (!is_tame && self.random.one_in(2)).then(|| themes[self.random.below(themes.len())]);
        for (index, role) in self.profile.roles.iter().enumerate().take(self.kernel.explicit_params()) {
            let is_tame = is_tame || self.random.one_in(3);
            launch.arguments[index] = self.argument(role, &mut launch, is_tame);
        }
        self.theme = None;
        if self.signature().has_host_variables && launch.variables.is_empty() && !self.random.one_in(4) {
            let kernel = self.kernel;
            for part in kernel.variables().take(MOST_SET_VARIABLES) {
                let element = Record::of(self.random.pick(&[Type::F32, Type::I32]));
                let mut bytes = Style::choose(&mut self.random, true).fill(&mut self.random, self.profile, &element);
                bytes.truncate(part.size as usize);
                launch.variables.push((part.name.clone(), bytes));
            }
        }
        launch
    }

    /// `open` are the comparisons of the launch that have not yet come out every way.
    pub fn mutated(&mut self, mut launch: Launch, open: &[Comparison]) -> Launch {
        if self.fixed.arguments.is_some() || self.kernel.explicit_params() == 0 {
            return self.fresh(false);
        }
        for _ in 0..self.random.pick(&[1, 1, 2, 3]) {
            let index = self.random.below(self.kernel.explicit_params());
            match (self.random.below(12), &self.profile.roles[index]) {
                (0..=4, _) if !open.is_empty() => {
                    let comparison = self.random.pick(open);
                    self.steer(&mut launch, comparison, index);
                }
                (5, _) => {
                    launch = Launch { arguments: launch.arguments, variables: launch.variables, ..self.grid(false) }
                }
                (6 | 7, Role::Buffer { .. }) if self.alias(&mut launch, index) => {}
                (_, Role::Value(record)) => {
                    let fields: Vec<(u32, Type)> = numbers(record).collect();
                    let (offset, ty) = self.random.pick(&fields);
                    let bits = if fields.is_empty() { 0 } else { self.scalar(ty, &launch, false) };
                    if let Argument::Value(bytes) = &mut launch.arguments[index] {
                        set(bytes, offset as usize, ty, bits);
                    }
                }
                (_, role) => launch.arguments[index] = self.argument(role, &mut launch, false),
            }
        }
        launch
    }

    /// `None` if it is that already, or the grid cannot be chosen.
    pub fn for_one_item(&self, launch: &Launch) -> Option<Launch> {
        let is_free = self.fixed.grid.is_none() && self.signature().group_size.is_none();
        (is_free && launch.global != [1; 3]).then(|| Launch { global: [1; 3], local: [1; 3], ..launch.clone() })
    }

    /// Passes an earlier buffer again, if the kernel allows that.
    fn alias(&mut self, launch: &mut Launch, index: usize) -> bool {
        let (earlier, roles) = (self.random.below(index), &self.profile.roles);
        let is_free = |own: usize| {
            matches!(
                (&roles[own], &launch.arguments[own]),
                (Role::Buffer { may_alias: true, .. }, Argument::Buffer { .. })
            )
        };
        let is_allowed = earlier != index && is_free(earlier) && is_free(index);
        if is_allowed && !launch.arguments.contains(&Argument::Alias(index)) {
            launch.arguments[index] = Argument::Alias(earlier);
        }
        is_allowed
    }

    /// Takes one operand for an input, or for an input plus a constant, and moves that input to the other operand.
    fn steer(&mut self, launch: &mut Launch, comparison: Comparison, fallback: usize) {
        let Comparison { ty, operands: [mut from, mut to], .. } = comparison;
        if self.random.one_in(3) {
            (from, to) = (to, from);
        }
        let step = self.random.pick(&[0, 0, 1, u64::MAX]);
        let moved = |own: Type, bits: u64| match (own.is_float(), ty.is_float()) {
            (true, true) if own == ty && bits == from => Some(to.wrapping_add(step)),
            (true, true) => Some(float_bits(own, float_value(own, bits) + float_value(ty, to) - float_value(ty, from))),
            (false, false) => Some(bits.wrapping_add(ty.signed(to.wrapping_sub(from)) as u64).wrapping_add(step)),
            _ => None,
        };
        let (mut holders, mut others) = (Vec::new(), Vec::new());
        for (index, (role, argument)) in self.profile.roles.iter().zip(&launch.arguments).enumerate() {
            let (Role::Value(record) | Role::Buffer { element: record, .. }) = role else { continue };
            let bytes: &[u8] = match argument {
                Argument::Value(bytes) => bytes,
                Argument::Buffer { bytes, .. } => bytes,
                _ => continue,
            };
            for start in (0..bytes.len()).step_by(record.size.max(1) as usize) {
                for (offset, own) in numbers(record).filter(|(_, own)| own.is_float() == ty.is_float()) {
                    let place = (index, start + offset as usize, own);
                    if get(bytes, place.1, own) == from & own.mask() {
                        holders.push(place);
                    } else if index == fallback {
                        others.push(place);
                    }
                }
            }
        }
        let mut places = if holders.is_empty() || self.random.one_in(4) { others } else { holders };
        let (chosen, ..) = self.random.pick(&places);
        places.retain(|place| place.0 == chosen);
        if matches!(launch.arguments[chosen], Argument::Value(_)) && !places.is_empty() {
            places = vec![self.random.pick(&places)];
        }
        for (index, offset, own) in places {
            let bytes: &mut [u8] = match &mut launch.arguments[index] {
                Argument::Value(bytes) => bytes,
                Argument::Buffer { bytes, .. } => Arc::make_mut(bytes),
                _ => continue,
            };
            moved(own, get(bytes, offset, own)).inspect(|&bits| set(bytes, offset, own, bits));
        }
    }
}

fn numbers(record: &Record) -> impl Iterator<Item = (u32, Type)> {
    record.fields.iter().map(|(&offset, &ty)| (offset, ty)).filter(|(_, ty)| ty.space().is_none())
}
