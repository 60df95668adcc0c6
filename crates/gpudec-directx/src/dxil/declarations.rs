//! From DXIL's metadata to a shader's resources, signatures and settings.

use gpudec_core::{Place, Result};
use gpudec_ir::Type;
use gpudec_ir::shader::Mode;
use gpudec_ir::shader::{
    Base, Binding, Block, Counter, Dimension, Interface, Interpolation, Kind, Packing, Setting, Shape, Use, Variable,
    VariableId,
};
use rustc_hash::FxHashMap;

use super::Code;
use super::bitcode::{MetadataNode, Module, TypeId, TypeKind, ValueId};
use super::shapes::Shapes;
use crate::lift::elements::{MOST_ELEMENTS, Side, SignatureElement, Signatures};
use crate::lift::packing::{is_optimised, restore};
use crate::lift::ports::Ports;
use crate::lift::resources::TEXTURES;
use crate::lift::resources::{block_named, default_name};
use crate::lift::stages::StageState;

/// In the order of DXIL's numbers for them.
pub const CLASSES: [char; 4] = ['t', 'u', 'b', 's'];
/// Among the shader's flags.
const UNOPTIMISED: u32 = 1;
const EARLY_DEPTH: u32 = 8;
const CONSTANTS: u32 = 13;
const SAMPLER: u32 = 14;

pub struct Declared {
    pub ports: Ports,
    /// The elements as the code numbers them. Those of converted DXBC may be rows of one of `ports`.
    pub listed: Signatures,
    pub is_converted: bool,
    /// It is converted, and passes system values between stages that the two compilers pack differently.
    pub may_pack_otherwise: bool,
    /// By their class and their number in it.
    pub ranges: FxHashMap<(char, u32), VariableId>,
    pub bindings: FxHashMap<Binding, VariableId>,
    /// The name of each function that the pipeline calls, and its value.
    pub functions: Vec<(String, Option<ValueId>)>,
}

/// What metadata says of a declared resource, or an annotation of one from a heap.
#[derive(Default)]
pub struct Properties {
    pub kind: u32,
    pub is_written: bool,
    pub is_ordered: bool,
    pub is_coherent: bool,
    pub compares: bool,
    pub component: u32,
    pub lanes: u32,
    pub samples: u32,
    /// The size of a constant buffer or of an item, or what a texture of feedback records.
    pub size: u32,
}

impl Properties {
    pub fn variable(&self, shapes: &Shapes) -> Variable {
        let kind = match self.kind {
            1..=10 => {
                let dimension = TEXTURES.get(self.kind as usize - 1).copied().unwrap_or(Dimension::Buffer);
                Kind::Texels(dimension, if dimension.is_multisampled() { self.samples } else { 0 })
            }
            12 => Kind::Structured(Counter::Free),
            CONSTANTS => Kind::Constants(Block::Buffer),
            SAMPLER => Kind::Sampler { compares: self.compares },
            15 => Kind::Constants(Block::Texture),
            16 => Kind::Scene,
            17 | 18 => Kind::Feedback { is_array: self.kind == 18, records_regions: self.size == 1 },
            _ => Kind::Bytes,
        };
        let shape = match kind {
            Kind::Texels(..) => Shape::lanes_of(shapes.base(self.component), self.lanes.clamp(1, 4)),
            Kind::Constants(_) if self.size == 0 => Shape::Unknown(1 << 16),
            _ => Shape::Unknown(self.size),
        };
        let usage = if self.is_ordered {
            Use::Ordered
        } else if self.is_written {
            Use::Write
        } else {
            Use::Read
        };
        Variable { usage, is_coherent: self.is_coherent, ..Variable::new("descriptor", kind, shape) }
    }

    fn of(class: char, record: MetadataNode) -> Properties {
        let (number, tags) = (|index: usize| record.at(index).number(), record.at(if class == 'u' { 10 } else { 8 }));
        let tagged = |tag: u32| tags.tagged(tag).map(MetadataNode::number);
        let plain = Properties {
            kind: number(6),
            component: tagged(0).unwrap_or(0),
            lanes: 4,
            size: tagged(1).or(tagged(2)).unwrap_or(0),
            ..Properties::default()
        };
        match class {
            't' => Properties { samples: number(7), ..plain },
            'u' => Properties { is_written: true, is_coherent: number(7) != 0, is_ordered: number(9) != 0, ..plain },
            'b' => Properties { kind: CONSTANTS, size: number(6), ..plain },
            _ => Properties { kind: SAMPLER, compares: number(6) == 1, ..plain },
        }
    }
}

/// The struct that a resource's symbol points to, or has an array of.
fn class_of(module: &Module, record: MetadataNode) -> Option<TypeId> {
    let outermost = module.values[record.at(1).value()?].ty;
    std::iter::successors(Some(outermost), |&ty| module.types.part(ty, None)).take(64).last()
}

fn scalars_in(shape: &Shape) -> Option<(Base, u32)> {
    match (shape, shape.elements()) {
        (&Shape::Scalar(base), _) => Some((base, 1)),
        (_, Some((element, count, _))) => scalars_in(&element).map(|(base, own)| (base, own.saturating_mul(count))),
        _ => shape
            .members()
            .iter()
            .filter_map(|member| scalars_in(&member.shape))
            .reduce(|all, own| (all.0, all.1.saturating_add(own.1))),
    }
}

fn resource(
    module: &Module,
    shapes: &mut Shapes,
    class: char,
    record: MetadataNode,
) -> std::result::Result<Variable, String> {
    let (mut variable, name) = (Properties::of(class, record).variable(shapes), record.at(2).text());
    let binding = Binding { class, space: record.at(3).number(), register: record.at(4).number() };
    if let Some(ty) = class_of(module, record) {
        let class_name = module.types[ty].name.as_deref().unwrap_or_default();
        let item = if class_name.contains("class.") { module.types.part(ty, Some(0)) } else { None };
        match (variable.kind, item) {
            (Kind::Constants(_), _) if shapes.is_annotated(ty) => {
                variable.shape = shapes.shape(ty, None, Packing::Rows, 0)?
            }
            // Reflection that gives no members says that there are none.
            (Kind::Constants(Block::Buffer), _) if !name.is_empty() && record.at(6).number() == 0 => {
                variable.shape = Shape::of_members(None, Vec::new())
            }
            (Kind::Structured(_), _) => {
                let counters = [("class.Append", Counter::Append), ("class.Consume", Counter::Consume)];
                variable.kind = Kind::Structured(
                    counters.iter().find(|own| class_name.contains(own.0)).map_or(Counter::Free, |own| own.1),
                );
                let described =
                    shapes.is_annotated(ty).then(|| shapes.shape(ty, None, Packing::Tight, 0)).transpose()?;
                let described = described.and_then(|whole| Some(whole.members().first()?.shape.clone()));
                variable.shape =
                    described.filter(|item| item.size() == variable.shape.size()).unwrap_or(variable.shape);
            }
            (Kind::Texels(..), Some(item)) => {
                if let (Some((own, lanes)), Some((base, _))) =
                    (scalars_in(&shapes.plain(item)?), variable.shape.as_lanes())
                {
                    let wide = Base { signed: own.ty == Type::I64 && !class_name.contains("unsigned"), ..own };
                    variable.shape = Shape::lanes_of(if own.size == 8 { wide } else { base }, lanes.clamp(1, 4));
                }
            }
            _ => {}
        }
    }
    if variable.kind == Kind::Constants(Block::Buffer) {
        variable.kind = Kind::Constants(block_named(&name));
    }
    let is_array = record
        .at(1)
        .value()
        .and_then(|id| module.types.part(module.values[id].ty, None))
        .is_some_and(|ty| matches!(module.types[ty].kind, TypeKind::Array(..)));
    let count = Some(record.at(5).number())
        .filter(|&count| count != 1 || is_array)
        .map(|count| if count == u32::MAX { 0 } else { count });
    let (is_named, unnamed) = (!name.is_empty(), default_name(variable.kind, binding));
    Ok(Variable { name: if is_named { name } else { unnamed }, is_named, bindings: vec![binding], count, ..variable })
}

fn element(shapes: &Shapes, record: MetadataNode) -> SignatureElement {
    let number = |index: usize| record.at(index).number();
    let indices: Vec<u32> = record.at(4).items().take(32).map(MetadataNode::number).collect();
    let are_in_order = indices.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    SignatureElement {
        rows: number(6).clamp(1, 32),
        scattered: if are_in_order { Vec::new() } else { indices },
        register: Some(number(8)).filter(|&row| row != u32::MAX),
        column: if number(8) == u32::MAX { 0 } else { number(9) % 4 },
        stream: record.at(10).tagged(0).map_or(0, MetadataNode::number),
        interpolation: Interpolation::from_repr(number(5) as usize),
        ..SignatureElement::new(
            record.at(1).text(),
            record.at(4).at(0).number(),
            Base { size: 4, ..shapes.base(number(2)) },
            number(7).clamp(1, 4),
        )
    }
}

fn state(properties: MetadataNode) -> StageState {
    let mut state = StageState::default();
    let numbers = |list: MetadataNode| -> [u32; 7] { std::array::from_fn(|index| list.at(index).number()) };
    let threads = |list: MetadataNode| Some([0, 1, 2].map(|index| list.at(index).number()));
    for index in (0..properties.items().len()).step_by(2) {
        let value = properties.at(index + 1);
        match properties.at(index).number() {
            0 => state.tests_depth_early = value.number() & EARLY_DEPTH != 0,
            1 => {
                [state.input_primitive, state.most_vertices, state.stream_mask, state.topology, state.instances, ..] =
                    numbers(value);
                state.instances = if state.instances > 1 { state.instances } else { 0 };
            }
            2 => [state.domain, state.input_points, ..] = numbers(value),
            3 => {
                [
                    _,
                    state.input_points,
                    state.output_points,
                    state.domain,
                    state.partitioning,
                    state.output_primitive,
                    _,
                ] = numbers(value);
                state.most_factor =
                    Some(f32::from_bits(value.at(6).number())).filter(|&factor| factor != 64.0 && factor > 0.0);
            }
            4 => state.threads = threads(value),
            9 => {
                (state.threads, [_, state.most_vertices, state.most_primitives, state.topology, ..]) =
                    (threads(value.at(0)), numbers(value))
            }
            10 => state.threads = threads(value.at(0)),
            11 | 23 => state.wave_sizes = numbers(value).into_iter().take_while(|&lanes| lanes != 0).collect(),
            _ => {}
        }
    }
    state
}

impl Code<'_> {
    pub fn interface(&self) -> Result<Interface> {
        Ok(self.declare()?.0)
    }

    pub(super) fn declare(&self) -> Result<(Interface, Declared)> {
        let (module, reflection) = (&self.module, self.reflection.map(|bytes| Module::read(bytes, false)).transpose()?);
        let invalid = |cause: String| Place::Whole.error(format!("in the DXIL part, {cause}"));
        let described = reflection.as_ref().unwrap_or(module);
        let mut shapes = Shapes::new(described);
        let mut interface = Interface {
            profile: self.profile.to_string(),
            model: 6,
            has_native_halves: shapes.has_native_halves,
            ..Interface::default()
        };
        let (mut ranges, mut bindings) = (FxHashMap::default(), FxHashMap::default());
        for position in [2, 0, 1, 3] {
            for record in described.first_named("dx.resources").at(position).items() {
                let variable = resource(described, &mut shapes, CLASSES[position], record).map_err(invalid)?;
                let (binding, id) = (variable.bindings[0], interface.variables.push(variable));
                bindings.insert(binding, id);
            }
            // The code numbers its ranges as its own module does.
            for record in module.first_named("dx.resources").at(position).items() {
                let binding =
                    Binding { class: CLASSES[position], space: record.at(3).number(), register: record.at(4).number() };
                ranges.extend(bindings.get(&binding).map(|&id| ((binding.class, record.at(0).number()), id)));
            }
        }
        let entry = module.first_named("dx.entryPoints");
        if entry.at(2).items().any(|list| list.items().len() > MOST_ELEMENTS) {
            return Err(invalid("a signature has more elements than it can".to_owned()));
        }
        let mut signatures: Signatures =
            [0, 1, 2].map(|side| entry.at(2).at(side).items().map(|record| element(&shapes, record)).collect());
        let (state, listed) = (state(entry.at(4)), signatures.clone());
        // Only the first converters did not name themselves.
        let is_converted =
            module.named("llvm.ident").next().is_none_or(|ident| ident.at(0).text().starts_with("dxbc2dxil"));
        if is_converted {
            for (elements, side) in signatures.iter_mut().zip(Side::ALL) {
                restore(elements, &[], side.is_packed(self.profile.stage));
            }
        }
        state.describe(self.profile.stage, &mut interface);
        if module.attributes.contains("waveops-include-helper-lanes") {
            interface.set("WaveOpsIncludeHelperLanes", Setting::Numbers(Vec::new()));
        }
        interface.modes.extend(shapes.has_native_halves.then_some(Mode::NativeHalves));
        let mut packed = signatures.iter().zip(Side::ALL).filter(|(_, side)| side.is_packed(self.profile.stage));
        interface.modes.extend(
            (!is_converted && packed.any(|(elements, _)| is_optimised(elements))).then_some(Mode::PackedSignatures),
        );
        interface
            .modes
            .extend(entry.at(4).tagged(0).filter(|flags| flags.number() & UNOPTIMISED != 0).map(|_| Mode::Unoptimised));
        let denormals =
            [("fp32-denorm-mode\0ftz", Mode::FlushedDenormals), ("fp32-denorm-mode\0preserve", Mode::KeptDenormals)];
        interface.modes.extend(denormals.iter().filter(|mode| module.attributes.contains(mode.0)).map(|mode| mode.1));
        let is_placed_alike = |element: &SignatureElement| {
            let is_not_passed = ["SV_IsFrontFace", "SV_SampleIndex"].iter().any(|name| element.is(name));
            !element.is_system_value() || element.is("SV_Position") || element.register.is_none() || is_not_passed
        };
        let mut packed = signatures.iter().zip(Side::ALL).filter(|(_, side)| side.is_packed(self.profile.stage));
        let may_pack_otherwise = is_converted && packed.any(|(elements, _)| !elements.iter().all(is_placed_alike));
        let ports = Ports::declare(&mut interface, self.profile.stage, &state, signatures);
        let patch = entry.at(4).tagged(3).map(|hull| hull.at(0).value());
        let patch =
            patch.map(|id| (id.map_or("patchConstants".to_owned(), |id| source_name(&module.values[id].name)), id));
        let functions = [(entry.at(1).text(), entry.at(0).value())].into_iter().chain(patch).collect();
        Ok((interface, Declared { ports, listed, is_converted, may_pack_otherwise, ranges, bindings, functions }))
    }
}

/// Without what mangling and the optimiser add.
pub fn source_name(symbol: &[u8]) -> String {
    let symbol = String::from_utf8_lossy(symbol);
    symbol.trim_start_matches(['\u{1}', '?']).trim_start_matches("dx.").split(['@', '.']).take(1).collect()
}
