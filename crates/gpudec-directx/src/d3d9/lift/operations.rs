//! The instructions of Direct3D 9 that do not change the flow of control.

use gpudec_ir::Builtin;
use gpudec_ir::{Args, Math, Op, Type, Value};

use super::Lifter;
use super::operands::register;
use crate::d3d9::decode::{File, Instruction, Operand};
use crate::d3d9::formulas::{number, reflected};
use crate::d3d9::opcodes::{Meaning, Then};
use crate::lift::emitter::{MALFORMED, Outcome};
use crate::lift::formulas::dot;
use crate::page::lanes_in;

const ROUGH_POWER: u32 = 78;
/// The kind of register that keeps each stage's dot product.
const PRODUCTS: u8 = 66;

impl Lifter<'_, '_> {
    pub(super) fn operation(&mut self, instruction: &Instruction) -> Outcome {
        let (meaning, sources) = (instruction.meaning(), &instruction.sources);
        let destination = match (meaning, &instruction.destination) {
            (Meaning::Unsupported(cause), _) => return Err(cause),
            (Meaning::Declare | Meaning::Define, _) | (_, None) => return Ok(()),
            (_, Some(destination)) => destination,
        };
        let used = &sources[..instruction.opcode.map_or(0, |opcode| opcode.least_sources)];
        let has_parts = self.code.profile.major == 1 && instruction.token & 0xffff == ROUGH_POWER;
        let texel = self.on_texture(instruction, destination)?;
        for lane in lanes_in(destination.mask()) {
            let mut at = |lane: u32| used.iter().map(|source| self.source(source, lane)).collect::<Args>();
            let value = match (meaning, texel) {
                (_, Some(texel)) => texel[lane as usize],
                (Meaning::Each(formula), _) => {
                    let args = at(lane);
                    formula.emit(self.e, &args, false)
                }
                (Meaning::Scalar(_), _) if has_parts => {
                    let x = at(3)[0];
                    let floor = self.e.math(Math::Floor, &[x]);
                    let parts = [
                        self.e.math(Math::Exp2, &[floor]),
                        self.e.apply(Builtin::Frac.into(), &[x]),
                        self.e.math(Math::Exp2, &[x]),
                        number(self.e, 1.0),
                    ];
                    parts[lane as usize]
                }
                (Meaning::Scalar(formula), _) => {
                    let args = at(3);
                    formula.emit(self.e, &args, false)
                }
                (Meaning::Whole(compute), _) => {
                    let args: Vec<[Value; 4]> = used.iter().map(|source| self.lanes(source)).collect();
                    compute(self.e, &args, lane as usize)
                }
                (Meaning::Matrix(lanes), _) => {
                    let [vector, row] = [self.lanes(&sources[0]), self.lanes(&sources[1].moved(lane))];
                    dot(self.e, &vector[..lanes], &row[..lanes])
                }
                (Meaning::Compare, _) => self.compare(instruction, lane)?,
                _ => return Ok(()),
            };
            self.assign(instruction, destination, lane, value)?;
        }
        Ok(())
    }

    fn sample(
        &mut self,
        builtin: Builtin,
        sampler: u32,
        coordinates: &[Value],
        gradients: &[Operand],
    ) -> Outcome<[Value; 4]> {
        if self.declared.open_samplers.contains(&sampler) {
            let note = self.e.signature.note("tex", "only the program knows what kind of texture it binds here");
            let args = [self.sampler(sampler)?, self.e.leading(coordinates, 3, Type::F32)];
            let texel = self.e.make(Op::Gap { note, unmasked: false }, Type::F32.vector(4), &args);
            return Ok([0, 1, 2, 3].map(|lane| self.e.extract(texel, lane)));
        }
        let (sampler, gradients) = (
            self.sampler(sampler)?,
            gradients.iter().map(|gradient| self.lanes(gradient).into()).collect::<Vec<Args>>(),
        );
        self.e.sample_combined(builtin, sampler, coordinates, &gradients)
    }

    /// The coordinates of a texture stage in model 1.
    fn coordinates(&mut self, stage: u32) -> Outcome<Vec<Value>> {
        (0..4).map(|lane| self.input(File::Texture, stage, lane)).collect()
    }

    fn set_depth(&mut self, [z, w]: [Value; 2]) {
        let (zero, one, quotient) = (number(self.e, 0.0), number(self.e, 1.0), self.e.apply(Op::FDiv, &[z, w]));
        let is_zero = self.e.apply(Op::FEq, &[w, zero]);
        let depth = self.e.select(is_zero, one, quotient);
        self.e.set(register(File::Depth, 0, 0), depth);
    }

    /// The result, if it is an instruction for textures that has one.
    fn on_texture(&mut self, instruction: &Instruction, destination: &Operand) -> Outcome<Option<[Value; 4]>> {
        let (stage, is_early) = (destination.number, self.code.is_early_pixel_shader());
        Ok(Some(match (instruction.meaning(), instruction.sources.as_slice()) {
            (Meaning::Sample(builtin), [coordinates, sampler, gradients @ ..]) => {
                let forms = [builtin, Builtin::TexProj, Builtin::TexBias];
                let (builtin, coordinates) =
                    (*forms.get(instruction.control() as usize).ok_or(MALFORMED)?, self.lanes(coordinates));
                let texel = self.sample(builtin, sampler.number, &coordinates, gradients)?;
                sampler.swizzle().map(|lane| texel[lane as usize])
            }
            (Meaning::Sample(builtin), sources) => {
                let coordinates =
                    if let [source] = sources { self.lanes(source).into() } else { self.coordinates(stage)? };
                self.sample(builtin, stage, &coordinates, &[])?
            }
            (Meaning::Coordinates, [source, ..]) => self.lanes(source),
            (Meaning::Coordinates, []) => {
                let coordinates = self.coordinates(stage)?;
                std::array::from_fn(|lane| {
                    if lane < 3 {
                        self.e.apply(Builtin::Saturate.into(), &coordinates[lane..=lane])
                    } else {
                        number(self.e, 1.0)
                    }
                })
            }
            (Meaning::Dependent(lanes), [source, ..]) => {
                let colour = self.lanes(source);
                self.sample(Builtin::Tex, stage, &lanes.map(|lane| colour[lane]), &[])?
            }
            (Meaning::Rows(count, then), _) => return self.rows(instruction, stage, count, then),
            (Meaning::Kill, _) => {
                let lanes = if is_early && destination.file == File::Texture {
                    self.coordinates(stage)?
                } else {
                    self.lanes(&destination.as_source()).into()
                };
                let mut tested: Vec<Value> = lanes_in(if is_early { 7 } else { destination.mask().max(1) })
                    .map(|lane| lanes[lane as usize])
                    .collect();
                tested.dedup();
                let tested = self.e.vector(&tested);
                self.e.effect(Builtin::Clip, &[tested]);
                return Ok(None);
            }
            (Meaning::Depth, _) => {
                let [z, w, ..] = self.lanes(&destination.as_source());
                self.set_depth([z, w]);
                return Ok(None);
            }
            _ => return Ok(None),
        }))
    }

    fn rows(&mut self, instruction: &Instruction, stage: u32, count: u32, then: Then) -> Outcome<Option<[Value; 4]>> {
        let (coordinates, colour) = (self.coordinates(stage)?, self.lanes(&instruction.sources[0]));
        let (product, stages) =
            (dot(self.e, &coordinates[..3], &colour[..3]), (stage + 1).checked_sub(count).ok_or(MALFORMED)?..=stage);
        self.e.set((PRODUCTS, stage), product);
        let products: Vec<Value> = stages.clone().map(|stage| self.e.get((PRODUCTS, stage), Type::F32)).collect();
        Ok(Some(match (then, products.as_slice()) {
            (Then::Keep, &[x, y, z]) => [x, y, z, number(self.e, 1.0)],
            (Then::Keep, _) => [product; 4],
            (Then::Sample, _) => self.sample(Builtin::Tex, stage, &products, &[])?,
            (Then::Reflect, _) => {
                let eye = match instruction.sources.get(1) {
                    Some(constant) => self.lanes(constant)[..3].into(),
                    None => stages.map(|stage| self.input(File::Texture, stage, 3)).collect::<Outcome<Vec<_>>>()?,
                };
                let direction = reflected(self.e, &products, &eye);
                self.sample(Builtin::Tex, stage, &direction, &[])?
            }
            (Then::Depth, _) => {
                self.set_depth([products[0], product]);
                return Ok(None);
            }
        }))
    }
}
