//! The variables of a Direct3D 9 shader. It declares only some of them, so the others come from its instructions.

use std::collections::{BTreeMap, BTreeSet};

use gpudec_ir::Builtin;
use gpudec_ir::shader::{self, Base, Binding, Dimension, Interface, Kind, Shape, Variable, VariableId};

use super::arrays;
use super::declared::{Declared, Indexed, RegisterSpan};
use crate::Stage;
use crate::bytes::{field, nth_word};
use crate::d3d9::Code;
use crate::d3d9::decode::{File, Instruction, Operand};
use crate::d3d9::opcodes::{Meaning, Then};
use crate::d3d9::print::USAGES;
use crate::lift::elements::{Side, SignatureElement};
use crate::lift::ports::Ports;
use crate::lift::resources::default_name;
use crate::lift::stages::StageState;

fn class_of(file: File) -> char {
    <&str>::from(file).chars().next().unwrap_or('c')
}

/// Each register that an instruction reads, with those after the first of a matrix.
pub(super) fn read_by(instruction: &Instruction) -> impl Iterator<Item = Operand> {
    let rows = match (instruction.meaning(), &instruction.destination) {
        (Meaning::Matrix(_), Some(destination)) => 1..destination.mask().max(1).ilog2() + 1,
        _ => 0..0,
    };
    instruction.sources.iter().cloned().chain(rows.map(|row| instruction.sources[1].moved(row)))
}

impl Code<'_> {
    pub(super) fn is_early_pixel_shader(&self) -> bool {
        self.profile.stage == Stage::Pixel && self.profile.major == 1
    }

    fn with_meaning(&self, is_wanted: fn(Meaning) -> bool) -> impl Iterator<Item = (&Instruction<'_>, &Operand)> {
        let wanted = self.instructions.iter().filter(move |instruction| is_wanted(instruction.meaning()));
        wanted.filter_map(|instruction| Some((instruction, instruction.destination.as_ref()?)))
    }

    /// The semantic that a register has by its name, and its lanes if those are fixed.
    fn implied(&self, file: File, number: u32) -> Option<(Side, &'static str, u32, Option<u32>)> {
        Some(match (file, number) {
            (File::Input, _) if self.profile.stage == Stage::Pixel => {
                (Side::Input, "COLOR", number, self.is_early_pixel_shader().then_some(4))
            }
            (File::Texture, _) => (Side::Input, "TEXCOORD", number, self.is_early_pixel_shader().then_some(4)),
            (File::Pixel, 0) => (Side::Input, "VPOS", 0, Some(2)),
            (File::Pixel, _) => (Side::Input, "VFACE", 0, Some(1)),
            (File::Raster, 0) => (Side::Output, "POSITION", 0, Some(4)),
            (File::Raster, _) => (Side::Output, if number == 1 { "FOG" } else { "PSIZE" }, 0, Some(1)),
            (File::VertexColour, _) => (Side::Output, "COLOR", number, None),
            (File::VertexTexture, _) => (Side::Output, "TEXCOORD", number, None),
            (File::Colour, _) => (Side::Output, "COLOR", number, Some(4)),
            (File::Depth, _) => (Side::Output, "DEPTH", 0, Some(1)),
            _ => return None,
        })
    }

    fn declare_ports(&self, interface: &mut Interface, declared: &mut Declared) {
        let mut found: BTreeMap<(File, u32, u32), (Side, SignatureElement)> = BTreeMap::new();
        let lanes_of = |mask: u32| mask.max(1).ilog2() + 1;
        let mut imply = |file: File, number: u32, mask: u32, is_centroid: bool| {
            if number >= 32 {
                return;
            }
            let Some((side, name, index, lanes)) = self.implied(file, number) else { return };
            let own = &mut found
                .entry((file, number, 15))
                .or_insert((side, SignatureElement::new(name, index, Base::FLOAT, 1)))
                .1;
            own.lanes = lanes.unwrap_or(own.lanes.max(lanes_of(mask)));
            own.interpolation = own.interpolation.or(is_centroid.then_some(gpudec_ir::shader::Interpolation::Centroid));
        };
        let has_usage = |operand: &Operand| {
            matches!(operand.file, File::Input | File::Output)
                && (self.profile.stage == Stage::Vertex || self.profile.major >= 3)
        };
        for (_, operand) in self.with_meaning(|_| true).filter(|(_, operand)| !has_usage(operand)) {
            imply(operand.file, operand.number, operand.mask(), operand.is_centroid());
        }
        if self.is_early_pixel_shader() {
            self.instructions
                .iter()
                .flat_map(read_by)
                .for_each(|operand| imply(operand.file, operand.number, 15, false));
            imply(File::Colour, 0, 15, false);
            self.with_meaning(|meaning| matches!(meaning, Meaning::Depth | Meaning::Rows(_, Then::Depth)))
                .for_each(|_| imply(File::Depth, 0, 1, false));
        }
        for (instruction, operand) in self
            .with_meaning(|meaning| matches!(meaning, Meaning::Declare))
            .filter(|(_, operand)| has_usage(operand) && operand.number < 32)
        {
            let name = nth_word(USAGES, field(instruction.words[0], 0, 4)).to_uppercase();
            let lanes = if name == "FOG" || name == "PSIZE" { 1 } else { lanes_of(operand.mask()) };
            let lanes = if self.profile.stage == Stage::Vertex && operand.file == File::Input { 4 } else { lanes };
            let element = SignatureElement {
                interpolation: operand.is_centroid().then_some(gpudec_ir::shader::Interpolation::Centroid),
                ..SignatureElement::new(name, field(instruction.words[0], 16, 4), Base::FLOAT, lanes)
            };
            found.insert(
                (operand.file, operand.number, operand.mask()),
                (if operand.file == File::Input { Side::Input } else { Side::Output }, element),
            );
        }
        let mut signatures: [Vec<SignatureElement>; 3] = Default::default();
        for (register, (side, element)) in found {
            declared.registers[side as usize].push(register);
            signatures[side as usize].push(element);
        }
        declared.ports = Ports::declare(interface, self.profile.stage, &StageState::default(), signatures);
    }

    /// Model 1 does not declare its samplers, and only some of its instructions take one kind of texture.
    fn samplers(&self) -> BTreeMap<u32, Option<Dimension>> {
        let sampler = |(instruction, operand): (&Instruction, &Operand)| match instruction.meaning() {
            Meaning::Declare if operand.file == File::Sampler => {
                let all = [Dimension::Texture2D, Dimension::TextureCube, Dimension::Texture3D];
                Some((operand.number, all.get(field(instruction.words[0], 27, 4).wrapping_sub(2) as usize).copied()))
            }
            Meaning::Rows(_, Then::Reflect) => Some((operand.number, Some(Dimension::TextureCube))),
            Meaning::Rows(..3, Then::Sample) | Meaning::Dependent([1 | 3, ..]) => {
                Some((operand.number, Some(Dimension::Texture2D)))
            }
            Meaning::Sample(Builtin::Tex) | Meaning::Dependent(_) | Meaning::Rows(_, Then::Sample)
                if self.is_early_pixel_shader() =>
            {
                Some((operand.number, None))
            }
            _ => None,
        };
        self.with_meaning(|_| true).filter_map(sampler).collect()
    }

    fn declare_named(
        &self,
        interface: &mut Interface,
        declared: &mut Declared,
        samplers: &BTreeMap<u32, Option<Dimension>>,
    ) {
        let mut known: BTreeMap<&str, VariableId> = BTreeMap::new();
        for constant in self.constants.iter().flatten() {
            let file = [File::Boolean, File::Integer, File::Sampler]
                .into_iter()
                .find(|&file| class_of(file) == constant.class)
                .unwrap_or(File::Constant);
            let variable = *known.entry(&constant.name).or_insert_with(|| {
                let plain =
                    Variable { is_named: true, ..Variable::new(&constant.name, Kind::Uniform, constant.shape.clone()) };
                let own = samplers
                    .range(constant.first..constant.first + constant.count)
                    .find_map(|(_, &dimension)| dimension);
                let dimension =
                    constant.dimension.filter(|&named| named == Dimension::Texture1D).or(own).or(constant.dimension);
                interface.variables.push(match file {
                    File::Sampler => Variable {
                        kind: Kind::Combined(dimension.unwrap_or(Dimension::Texture2D)),
                        count: constant.shape.elements().map(|(_, count, _)| count),
                        shape: Shape::Unknown(0),
                        ..plain
                    },
                    _ => plain,
                })
            });
            if constant.default.is_some() {
                interface.variables[variable].default.clone_from(&constant.default);
            }
            interface.variables[variable].bindings.push(Binding {
                class: constant.class,
                space: 0,
                register: constant.first,
            });
            declared.spans.push(RegisterSpan { file, first: constant.first, count: constant.count, variable });
        }
    }

    /// `indices` has the range of each index of constants.
    pub(super) fn declare(&self, interface: &mut Interface, indices: &BTreeMap<Indexed, shader::Range>) -> Declared {
        let mut declared = Declared { has_names: self.constants.is_some(), ..Declared::default() };
        let samplers = self.samplers();
        for (instruction, operand) in self.with_meaning(|meaning| matches!(meaning, Meaning::Define)) {
            declared.definitions.insert(
                (operand.file, operand.number),
                std::array::from_fn(|lane| instruction.words.get(lane).copied().unwrap_or(0)),
            );
        }
        self.declare_named(interface, &mut declared, &samplers);
        let read: Vec<Operand> =
            self.instructions.iter().flat_map(read_by).filter(|operand| operand.relative.is_none()).collect();
        if !indices.is_empty() {
            let constants = read.iter().filter(|operand| operand.file == File::Constant);
            arrays::declare(interface, &mut declared, indices, &constants.map(|operand| operand.number).collect());
        }
        let registers = read
            .iter()
            .map(|operand| (operand.file, operand.number))
            .chain(samplers.keys().map(|&number| (File::Sampler, number)));
        for (file, number) in registers.collect::<BTreeSet<_>>() {
            let binding = Binding { class: class_of(file), space: 0, register: number };
            let uniform = |name: &str, shape: Shape| Variable::new(format!("{name}{number}"), Kind::Uniform, shape);
            let variable = match file {
                _ if declared.span(file, number).is_some() || declared.definitions.contains_key(&(file, number)) => {
                    continue;
                }
                File::Constant => uniform("constant", Shape::Vector(Base::FLOAT, 4)),
                File::Integer => uniform("count", Shape::Scalar(Base::INT)),
                File::Boolean => uniform("flag", Shape::Scalar(Base::BOOL)),
                File::Sampler => {
                    let dimension = samplers.get(&number).copied().flatten();
                    let kind = Kind::Combined(dimension.unwrap_or(Dimension::Texture2D));
                    if dimension.is_none() {
                        declared.open_samplers.insert(number);
                    }
                    Variable::new(default_name(kind, binding), kind, Shape::Unknown(0))
                }
                _ => continue,
            };
            let variable = interface.variables.push(Variable { bindings: vec![binding], ..variable });
            declared.spans.push(RegisterSpan { file, first: number, count: 1, variable });
        }
        self.declare_ports(interface, &mut declared);
        declared
    }
}
