//! From a DXBC shader's declarations and reflection to its variables.

use gpudec_ir::Builtin;
use gpudec_ir::shader::Mode;
use gpudec_ir::shader::{
    Base, Binding, Block, Counter, Dimension, Flavour, Interface, Interpolation, Kind, Shape, Use, Variable, VariableId,
};
use rustc_hash::FxHashMap;

use crate::Stage;
use crate::bytes::field;
use crate::container::reflection::Reflected;
use crate::dxbc::Code;
use crate::dxbc::decode::{File, Instruction, Operand, TABLE};
use crate::dxbc::opcodes::{Declaration, Meaning};
use crate::lift::elements::Side;
use crate::lift::nesting::Nest;
use crate::lift::packing;
use crate::lift::ports::Ports;
use crate::lift::resources::TEXTURES;
use crate::lift::resources::{block_named, default_name};
use crate::lift::stages::StageState;

const CONTROL_POINT_PHASE: u32 = 114;

/// Bits of `dcl_globalFlags`.
const MAY_REFACTOR: u32 = 1;
const EARLY_DEPTH: u32 = 4;

pub struct Declared {
    pub ports: Ports,
    /// By the file and the first index of the operands that name them.
    pub variables: FxHashMap<(File, u32), VariableId>,
    /// The registers that an index may choose among.
    pub ranges: Vec<(Side, std::ops::Range<u32>)>,
}

/// Where an operand's input or output lies.
pub fn side_of(file: File, is_in_patch_phase: bool) -> Side {
    match file {
        File::Output if !is_in_patch_phase => Side::Output,
        File::OutputPoint => Side::Output,
        File::Output | File::PatchConstant => Side::Patch,
        _ => Side::Input,
    }
}

fn texel_base(return_type: u32) -> Base {
    match return_type {
        1 => Base::FLOAT.flavoured(Flavour::Unorm),
        2 => Base::FLOAT.flavoured(Flavour::Snorm),
        3 => Base::INT,
        5 => Base::FLOAT,
        7 => Base::DOUBLE,
        _ => Base::UINT,
    }
}

fn dimension(number: u32) -> Dimension {
    TEXTURES.get(number.wrapping_sub(2) as usize).copied().unwrap_or(Dimension::Buffer)
}

/// The name and the index, if reflection names an element of an array.
fn split_index(name: &str) -> Option<(&str, u32)> {
    let (array, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((array, index.parse().ok()?))
}

impl Code<'_> {
    /// What the instructions do that take a resource that can be written.
    fn uses_of(&self, id: u32) -> impl Iterator<Item = Meaning> {
        let takes_it = move |operand: &Operand| operand.file == File::Unordered && operand.number(0) == id;
        self.instructions
            .iter()
            .filter(move |instruction| instruction.operands.iter().any(takes_it))
            .map(Instruction::meaning)
    }

    /// Without reflection, a texel has four lanes unless only one of one lane can be used so.
    fn has_scalar_texels(&self, id: u32) -> bool {
        self.uses_of(id).any(|meaning| {
            matches!(meaning, Meaning::Atomic(_)) || matches!(meaning, Meaning::Read) && !self.loads_wide_texels
        })
    }

    /// A buffer whose counter need not keep an order is appended to or consumed.
    fn counter_of(&self, declaration: &Instruction) -> Counter {
        let is_unordered = declaration.operands[0].file == File::Unordered && declaration.control(12, 1) == 0;
        if !is_unordered {
            return Counter::Free;
        }
        let step = self.uses_of(declaration.operands[0].number(0)).find_map(|meaning| match meaning {
            Meaning::Count(Builtin::IncrementCounter) => Some(Counter::Append),
            Meaning::Count(_) => Some(Counter::Consume),
            _ => None,
        });
        step.unwrap_or(Counter::Free)
    }

    fn resource(&self, instruction: &Instruction, declaration: Declaration) -> Variable {
        let operand = &instruction.operands[0];
        let class = if operand.file == File::Constants {
            'b'
        } else {
            <&str>::from(operand.file).chars().next().unwrap_or('t')
        };
        let (binding, count) = match self.has_ranges() {
            true => {
                let count = if operand.number(2) == u32::MAX {
                    0
                } else {
                    operand.number(2).wrapping_sub(operand.number(1)).wrapping_add(1)
                };
                (
                    Binding {
                        class,
                        space: instruction.rest.last().copied().unwrap_or(0),
                        register: operand.number(1),
                    },
                    count,
                )
            }
            false => (Binding { class, space: 0, register: operand.number(0) }, 1),
        };
        let covers = |own: &&Reflected| {
            own.binding == binding
                || own.binding.class == class
                    && !self.has_ranges()
                    && binding.register.wrapping_sub(own.binding.register) < own.count
        };
        let reflected = self.reflection.iter().flatten().find(covers);
        let described = |size: u32| reflected.and_then(|own| own.shape.clone()).unwrap_or(Shape::Unknown(size));
        let (mode, is_written) = (instruction.control(0, 5), operand.file == File::Unordered);
        let return_type = field(instruction.word(0), 0, 4);
        let (kind, shape) = match declaration {
            Declaration::Constants => {
                let rows = if self.has_ranges() { instruction.word(0) } else { operand.number(1) };
                let block = block_named(reflected.map_or("", |own| &own.name));
                (Kind::Constants(block), described(if rows == 0 { 1 << 16 } else { rows.saturating_mul(16) }))
            }
            Declaration::Sampler => (Kind::Sampler { compares: mode & 15 == 1 }, Shape::Unknown(0)),
            Declaration::Structured => (
                Kind::Structured(reflected.map_or_else(|| self.counter_of(instruction), |own| own.counter)),
                described(instruction.word(0)),
            ),
            Declaration::Texels if reflected.map_or(return_type == 6, |own| own.is_texture_buffer) => {
                (Kind::Constants(Block::Texture), described(1 << 16))
            }
            Declaration::Texels => {
                let (base, dimension) = (texel_base(return_type), dimension(mode));
                let words = reflected.map_or_else(
                    || if is_written && self.has_scalar_texels(operand.number(0)) { 1 } else { 4 },
                    |own| own.lanes,
                );
                let samples = if dimension.is_multisampled() { instruction.control(5, 7) } else { 0 };
                (
                    Kind::Texels(dimension, samples),
                    Shape::lanes_of(
                        base,
                        if base.size == 8 {
                            1 + u32::from(field(instruction.word(0), 8, 4) == return_type)
                        } else {
                            words
                        },
                    ),
                )
            }
            _ => (Kind::Bytes, Shape::Unknown(0)),
        };
        let (binding, count) = match reflected {
            Some(own) if !self.has_ranges() => (own.binding, own.count),
            _ => (binding, count),
        };
        Variable {
            is_named: reflected.is_some(),
            bindings: vec![binding],
            count: (count != 1).then_some(count),
            usage: match is_written {
                true if instruction.control(6, 1) == 1 => Use::Ordered,
                true => Use::Write,
                false => Use::Read,
            },
            is_coherent: is_written && instruction.control(5, 1) == 1,
            ..Variable::new(reflected.map_or_else(|| default_name(kind, binding), |own| own.name.clone()), kind, shape)
        }
    }

    /// Before model 5.1, each element of an array is declared alone.
    fn add_resource(&self, interface: &mut Interface, mut variable: Variable) -> VariableId {
        let first = &mut variable.bindings[0].register;
        if let Some((name, index)) =
            split_index(&variable.name).filter(|&(_, index)| index <= *first && variable.count.is_none())
        {
            (*first, variable.count) = (*first - index, Some(index.saturating_add(1)));
            variable.name = name.to_owned();
        }
        // A sampler of Direct3D 9 is compiled to a sampler and a texture of one name.
        let is_twin = |known: &Variable| {
            variable.is_named && known.name == variable.name && matches!(known.kind, Kind::Sampler { .. })
        };
        if let (Kind::Texels(dimension, _), Some((id, sampler))) =
            (variable.kind, interface.variables.iter_mut().find(|(_, known)| is_twin(known)))
        {
            sampler.kind = Kind::Combined(dimension);
            sampler.bindings.append(&mut variable.bindings);
            interface
                .modes
                .extend((!interface.modes.contains(&Mode::CombinedSamplers)).then_some(Mode::CombinedSamplers));
            return id;
        }
        let is_same = |known: &Variable| {
            variable.count.is_some() && known.name == variable.name && known.bindings == variable.bindings
        };
        match interface.variables.iter_mut().find(|(_, known)| is_same(known)) {
            Some((id, known)) => {
                known.count = known.count.max(variable.count);
                id
            }
            None => interface.variables.push(variable),
        }
    }

    pub(super) fn declare(&self, interface: &mut Interface) -> Declared {
        let (mut state, mut signatures, stage) = (StageState::default(), self.signatures.clone(), self.profile.stage);
        let (mut variables, mut ranges, mut is_in_patch_phase, mut flags) =
            (FxHashMap::default(), Vec::new(), false, 0);
        for instruction in &self.instructions {
            is_in_patch_phase = phase_of(instruction).map_or(is_in_patch_phase, |phase| phase == Side::Patch);
            let Meaning::Declare(declaration) = instruction.meaning() else { continue };
            let (setting, [first, second, third]) =
                (instruction.control(0, 6), [0, 1, 2].map(|position| instruction.word(position)));
            let (file, number) =
                instruction.operands.first().map_or((File::Table, 0), |operand| (operand.file, operand.number(0)));
            let mut add = |id: VariableId| variables.extend([((file, number), id)]);
            match declaration {
                Declaration::Texels
                | Declaration::Raw
                | Declaration::Structured
                | Declaration::Constants
                | Declaration::Sampler => {
                    add(self.add_resource(interface, self.resource(instruction, declaration)));
                }
                Declaration::Shared => {
                    let shape = if instruction.rest.len() > 1 {
                        Shape::Unknown(first).repeated(second, first)
                    } else {
                        Shape::Unknown(first)
                    };
                    add(interface.variables.push(Variable::new(format!("shared{number}"), Kind::Shared, shape)));
                }
                Declaration::Data if instruction.control(0, 21) == TABLE => {
                    let shape = Shape::Unknown(16).repeated(instruction.rest.len().div_ceil(4) as u32, 16);
                    add(interface.variables.push(Variable {
                        data: Some(instruction.bytes[8..].into()),
                        ..Variable::new("table", Kind::Table, shape)
                    }));
                }
                Declaration::PixelInput if file == File::Input => {
                    let in_register = signatures[0].iter_mut().filter(|element| element.register == Some(number));
                    in_register
                        .for_each(|element| element.interpolation = Interpolation::from_repr(setting as usize % 16));
                }
                Declaration::IndexRange => {
                    let start = instruction.operands[0].indices.last().map_or(0, |index| index.constant);
                    ranges.push((side_of(file, is_in_patch_phase), start..start.saturating_add(first.min(32))));
                }
                Declaration::Flags => flags = instruction.control(0, 13),
                Declaration::Stream => state.stream_mask |= 1 << (number % 4),
                Declaration::Threads => state.threads = Some([first, second, third]),
                Declaration::Topology => state.topology = setting,
                Declaration::Primitive => state.input_primitive = setting,
                Declaration::MostVertices => state.most_vertices = first,
                Declaration::Instances => state.instances = first,
                Declaration::InputPoints => state.input_points = setting,
                Declaration::OutputPoints => state.output_points = setting,
                Declaration::Domain => state.domain = setting,
                Declaration::Partitioning => state.partitioning = setting,
                Declaration::OutputPrimitive => state.output_primitive = setting,
                Declaration::MostFactor => state.most_factor = Some(f32::from_bits(first)),
                _ => {}
            }
        }
        state.tests_depth_early = flags & EARLY_DEPTH != 0;
        interface.is_strict = flags & MAY_REFACTOR == 0;
        interface.modes.extend(interface.is_strict.then_some(Mode::Strict));
        for (elements, side) in signatures.iter_mut().zip(Side::ALL) {
            // A phase indexes any registers that it writes alike, whether or not they are an array.
            let indexed: Vec<_> = ranges
                .iter()
                .filter(|range| range.0 == side && (stage, side) != (Stage::Hull, Side::Patch))
                .map(|range| range.1.clone())
                .collect();
            packing::restore(elements, &indexed, side.is_packed(stage));
        }
        state.describe(stage, interface);
        Declared { ports: Ports::declare(interface, stage, &state, signatures), variables, ranges }
    }
}

/// What a hull shader's phase writes, if an instruction starts one.
pub fn phase_of(instruction: &Instruction) -> Option<Side> {
    let opcode = instruction.opcode?;
    if instruction.nest() != Nest::Phase {
        return None;
    }
    Some(if opcode.number == CONTROL_POINT_PHASE { Side::Output } else { Side::Patch })
}
