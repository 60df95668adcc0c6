//! Sampling, reading, writing and measuring resources, from operands as DXBC and DXIL give them.

use gpudec_ir::shader::{Base, Binding, Block, Dimension, Kind, Use, VariableId};
use gpudec_ir::{Args, AtomicOp, Op, Type, Value};
use gpudec_ir::{Builtin, Call};

use super::emitter::{Emitter, MALFORMED, Outcome, VariableAddress};

const WRONG_KIND: &str = "the resource is not of the kind that it takes";

/// In the order in which both DXBC and DXIL number them.
pub const TEXTURES: [Dimension; 9] = {
    use Dimension::*;
    [
        Texture1D,
        Texture2D,
        Texture2DMS,
        Texture3D,
        TextureCube,
        Texture1DArray,
        Texture2DArray,
        Texture2DMSArray,
        TextureCubeArray,
    ]
};

/// Four lanes, and the status if that was asked for.
pub type Fetched = [Value; 5];

/// How a texture is read. Each list may have more lanes than the texture takes.
#[derive(Default)]
pub struct ResourceAccess {
    pub coordinates: Args,
    pub offsets: Args,
    /// The value to compare with, then the bias or the level. For a load, the level or the sample.
    pub scalars: Args,
    pub gradients: Option<[Args; 2]>,
    pub clamp: Option<Value>,
    pub reports: bool,
}

/// For a resource that reflection does not name.
pub fn default_name(kind: Kind, Binding { class, space, register }: Binding) -> String {
    let noun = match kind {
        Kind::Constants(Block::Texture) => "tb",
        Kind::Constants(_) => "cb",
        Kind::Sampler { .. } | Kind::Combined(_) => "sampler",
        Kind::Texels(dimension, _) if dimension != Dimension::Buffer => ["texture", "image"][usize::from(class == 'u')],
        _ => ["buffer", "rwBuffer"][usize::from(class == 'u')],
    };
    format!(
        "{noun}{}{register}",
        if space > 0 { format!("{space}_") } else { "_".repeat(usize::from(noun == "sampler")) }
    )
}

/// The compilers have names of their own for constants that stand in no buffer.
pub fn block_named(name: &str) -> Block {
    match name {
        "$Globals" => Block::Globals,
        "$Params" => Block::Parameters,
        _ => Block::Buffer,
    }
}

pub fn gather(channel: u32, compares: bool) -> Builtin {
    use Builtin::*;
    let choices = if compares {
        [GatherCmpRed, GatherCmpGreen, GatherCmpBlue, GatherCmpAlpha]
    } else {
        [Gather, GatherGreen, GatherBlue, GatherAlpha]
    };
    choices[channel as usize % 4]
}

impl Emitter<'_> {
    /// A resource, or the one of an array that has this register.
    pub fn resource(&mut self, id: VariableId, register: Value, is_non_uniform: bool) -> Value {
        let variable = &self.interface.variables[id];
        let first = match variable.bindings.first() {
            Some(first) if variable.count.is_some() => first.register,
            _ => return self.variable(id),
        };
        let index = self.apply_constant(Op::Add, register, first.wrapping_neg().into());
        let index = self.resource_index(index, is_non_uniform);
        self.reference(Op::Variable(id), &[index])
    }

    pub fn resource_index(&mut self, index: Value, is_non_uniform: bool) -> Value {
        if is_non_uniform { self.apply(Op::NonUniform, &[index]) } else { index }
    }

    fn texture(&self, reference: Value) -> Outcome<(Dimension, Base, u32)> {
        let variable = self.variable_of(reference)?;
        let (Kind::Texels(dimension, _), Some((base, lanes))) = (variable.kind, variable.shape.as_lanes()) else {
            return Err(WRONG_KIND);
        };
        Ok((dimension, base, lanes))
    }

    pub fn dimension(&self, texture: Value) -> Outcome<Dimension> {
        Ok(self.texture(texture)?.0)
    }

    /// The first lanes of a list as a vector, with zero for those that are not set.
    pub fn leading(&mut self, lanes: &[Value], count: usize, ty: Type) -> Value {
        let lane = |index: usize| match lanes.get(index).filter(|&&lane| self[lane].op != Op::Undef) {
            Some(&lane) if self[lane].ty.bits() == ty.bits() => self.bitcast(ty, lane),
            Some(_) => self.unknown("operand", MALFORMED, ty),
            None => self.constant(ty, 0),
        };
        let lanes: Args = (0..count).map(lane).collect();
        self.vector(&lanes)
    }

    fn has_offset(&self, access: &ResourceAccess, axes: usize) -> bool {
        access.offsets.iter().take(axes).any(|&offset| self[offset].op != Op::Undef && !self.is_constant(offset, 0))
    }

    /// Calls a method that gives `result`, and takes that apart into lanes of type `ty`.
    fn fetch(&mut self, builtin: Builtin, reports: bool, result: Type, args: &[Value], ty: Type) -> Fetched {
        let call = self.make(Op::Builtin(Call { reports, ..Call::of(builtin) }), result, args);
        let lanes = if result == Type::VOID { Vec::new() } else { self.lanes(call) };
        std::array::from_fn(|index| match lanes.get(index) {
            _ if index == 4 && reports => self.build(Op::Status, Type::I32, &[call]),
            _ if index == 4 => self.undef(Type::I32),
            Some(&lane) if result.bits() == ty.bits() => self.bitcast(ty, lane),
            Some(&lane) if self[lane].ty.is_float() && ty.is_float() => self.convert(Op::FConvert, ty, lane),
            Some(&lane) if result.bits() < 64 && self[lane].ty.is_int() && ty.is_int() => self.resize(ty, lane, false),
            _ if result.bits() == 64 && ty.bits() == 32 && index < 2 * lanes.len() => {
                self.slice(&lanes, 4 * index as u32, ty)
            }
            _ => self.unknown("lane", "the resource is declared with fewer lanes", ty),
        })
    }

    /// The arguments of a sampling method, from its coordinates on.
    pub fn sampling_arguments(
        &mut self,
        dimension: Dimension,
        access: &ResourceAccess,
        offset: bool,
        clamp: bool,
    ) -> Args {
        let mut args = Args::from_elem(self.leading(&access.coordinates, dimension.coordinates(), Type::F32), 1);
        args.extend(access.scalars.iter().map(|&scalar| self.leading(&[scalar], 1, Type::F32)));
        args.extend(access.gradients.iter().flatten().map(|lanes| self.leading(lanes, dimension.axes(), Type::F32)));
        let bound = access.clamp.filter(|&bound| self[bound].op != Op::Undef && !self.is_constant(bound, 0));
        let clamp = clamp && (bound.is_some() || access.reports);
        if offset && !dimension.is_cube() && (clamp || access.reports || self.has_offset(access, dimension.axes())) {
            args.push(self.leading(&access.offsets, dimension.axes(), Type::I32));
        }
        args.extend(clamp.then(|| self.leading(bound.as_slice(), 1, Type::F32)));
        args
    }

    pub fn sample(
        &mut self,
        builtin: Builtin,
        [texture, sampler]: [Value; 2],
        access: &ResourceAccess,
        ty: Type,
    ) -> Outcome<Fetched> {
        use Builtin::*;
        if let Kind::Combined(dimension) = self.variable_of(texture)?.kind {
            let own = [(Sample, Tex), (SampleBias, TexBias), (SampleLevel, TexLod), (SampleGrad, TexGrad)]
                .into_iter()
                .find(|pair| pair.0 == builtin);
            let (_, builtin) = own.ok_or(WRONG_KIND)?;
            if texture != sampler || self.has_offset(access, 3) || access.clamp.is_some() {
                return Err(WRONG_KIND);
            }
            let mut coordinates = [self.undef(Type::F32); 4];
            coordinates.iter_mut().zip(&access.coordinates).take(dimension.axes()).for_each(|(lane, &own)| *lane = own);
            coordinates[3] = access.scalars.first().copied().unwrap_or(coordinates[3]);
            let [x, y, z, w] = self.sample_combined(
                builtin,
                sampler,
                &coordinates,
                access.gradients.as_ref().map_or(&[], |both| both),
            )?;
            return Ok([x, y, z, w, self.undef(Type::I32)]);
        }
        let (dimension, base, lanes) = self.texture(texture)?;
        let has_clamp = matches!(builtin, Sample | SampleBias | SampleGrad | SampleCmp | SampleCmpBias | SampleCmpGrad);
        let mut args = self.sampling_arguments(dimension, access, true, has_clamp);
        args.insert_many(0, [texture, sampler]);
        let is_fixed = access.offsets.iter().all(|&offset| matches!(self[offset].op, Op::Const(_) | Op::Undef));
        let builtin = if builtin == Gather && (access.reports || !is_fixed) { GatherRed } else { builtin };
        let result = match builtin {
            Sample | SampleBias | SampleLevel | SampleGrad => base.ty.vector(lanes),
            SampleCmp | SampleCmpBias | SampleCmpGrad | SampleCmpLevel | SampleCmpLevelZero => Type::F32,
            GatherRaw => ty.vector(4),
            _ => base.ty.vector(4),
        };
        let mut fetched = self.fetch(builtin, access.reports, result, &args, ty);
        if result == Type::F32 && !access.scalars.is_empty() && !matches!(builtin, SampleBias | SampleLevel) {
            let compared = fetched[0];
            fetched[..4].fill(compared);
        }
        Ok(fetched)
    }

    /// Through a sampler of Direct3D 9. The last coordinate is the divisor, the bias or the level.
    pub fn sample_combined(
        &mut self,
        builtin: Builtin,
        sampler: Value,
        coordinates: &[Value],
        gradients: &[Args],
    ) -> Outcome<[Value; 4]> {
        let Kind::Combined(dimension) = self.variable_of(sampler)?.kind else { return Err(WRONG_KIND) };
        let has_four = matches!(builtin, Builtin::TexProj | Builtin::TexBias | Builtin::TexLod);
        let mut coordinates = coordinates.to_vec();
        if has_four && dimension.axes() < 3 {
            coordinates[2] = self.undef(Type::F32);
        }
        let mut args =
            vec![sampler, self.leading(&coordinates, if has_four { 4 } else { dimension.axes() }, Type::F32)];
        args.extend(gradients.iter().map(|lanes| self.leading(lanes, dimension.axes(), Type::F32)));
        let texel = self.make(builtin, Type::F32.vector(4), &args);
        Ok([0, 1, 2, 3].map(|lane| self.extract(texel, lane)))
    }

    pub fn level_of_detail(
        &mut self,
        [texture, sampler]: [Value; 2],
        coordinates: &[Value],
        is_clamped: bool,
    ) -> Outcome<Value> {
        let coordinates = self.leading(coordinates, self.dimension(texture)?.axes(), Type::F32);
        let builtin =
            if is_clamped { Builtin::CalculateLevelOfDetail } else { Builtin::CalculateLevelOfDetailUnclamped };
        Ok(self.make(builtin, Type::F32, &[texture, sampler, coordinates]))
    }

    /// In a texture, or else in the render target.
    pub fn sample_position(&mut self, texture: Option<Value>, sample: Value) -> [Value; 2] {
        let builtin =
            if texture.is_some() { Builtin::GetSamplePosition } else { Builtin::GetRenderTargetSamplePosition };
        let position = self.make(builtin, Type::F32.vector(2), &texture.into_iter().chain([sample]).collect::<Args>());
        [0, 1].map(|lane| self.extract(position, lane))
    }

    /// Where coordinates lead in any resource or shared memory: to a texel, to a byte in an item, or to a byte.
    pub fn locate(&mut self, reference: Value, coordinates: &[Value]) -> Outcome<VariableAddress> {
        let variable = self.variable_of(reference)?;
        let (kind, is_array) = (variable.kind, variable.shape.elements().is_some());
        let [first, second] =
            [0, 1].map(|index| self.leading(coordinates.get(index..).unwrap_or_default(), 1, Type::I32));
        Ok(match kind {
            Kind::Texels(dimension, _) => {
                let coordinates = self.leading(coordinates, dimension.coordinates(), Type::I32);
                let texel = self.reference(Op::Item, &[reference, coordinates]);
                self.at(texel, 0)
            }
            Kind::Structured(_) => {
                VariableAddress { reference: self.reference(Op::Item, &[reference, first]), offset: second }
            }
            Kind::Shared if is_array => {
                VariableAddress { reference: self.reference(Op::Subscript, &[reference, first]), offset: second }
            }
            Kind::Shared | Kind::Bytes => VariableAddress { reference, offset: first },
            Kind::Constants(_) => VariableAddress { reference, offset: self.scaled(first, 16, 0) },
            _ => return Err(WRONG_KIND),
        })
    }

    /// The bytes between the lanes that an instruction moves. A minimum precision takes as much room as the full one.
    pub fn lane_size(&self, ty: Type) -> u32 {
        if self.interface.has_native_halves { ty.bytes() } else { ty.bytes().max(4) }
    }

    /// Reads the lanes of `mask` from any resource or shared memory.
    pub fn read(&mut self, reference: Value, access: &ResourceAccess, mask: u32, ty: Type) -> Outcome<Fetched> {
        let variable = self.variable_of(reference)?;
        let (kind, builtin) =
            (variable.kind, if variable.usage == Use::Read { Builtin::Load } else { Builtin::LoadMutable });
        if let Kind::Texels(dimension, _) = kind {
            let is_plain =
                access.scalars.iter().all(|&level| self[level].op == Op::Undef || self.is_constant(level, 0));
            if !is_plain || access.reports || dimension.is_multisampled() || self.has_offset(access, dimension.axes()) {
                return self.load_texel(builtin, reference, access, ty);
            }
        }
        let (address, mut fetched) = (self.locate(reference, &access.coordinates)?, [self.undef(ty); 5]);
        let size = self.lane_size(ty);
        let Some(last) = mask.checked_ilog2().or(access.reports.then_some(0)) else { return Ok(fetched) };
        if kind == Kind::Bytes {
            let first = if access.reports { 0 } else { mask.trailing_zeros() };
            let (address, vector) = (self.moved(address, first * size), ty.vector(last + 1 - first));
            if access.reports {
                return Ok(self.fetch(builtin, true, vector, &[reference, address.offset], ty));
            }
            let vector = self.load(address, vector);
            fetched[first as usize..=last as usize].copy_from_slice(&self.lanes(vector));
            return Ok(fetched);
        }
        if access.reports {
            let index = self.leading(&access.coordinates, 1, Type::I32);
            fetched[4] = self.fetch(builtin, true, Type::VOID, &[reference, index], ty)[4];
        }
        for lane in (0..4).filter(|lane| mask >> lane & 1 == 1) {
            let address = self.moved(address, lane * size);
            fetched[lane as usize] = self.load(address, ty);
        }
        Ok(fetched)
    }

    fn load_texel(&mut self, builtin: Builtin, texture: Value, access: &ResourceAccess, ty: Type) -> Outcome<Fetched> {
        let (dimension, base, lanes) = self.texture(texture)?;
        let has_offsets = builtin == Builtin::Load && dimension != Dimension::Buffer;
        let (level, mut coordinates) = (self.leading(&access.scalars, 1, Type::I32), access.coordinates.clone());
        coordinates.resize(dimension.coordinates(), level);
        coordinates.extend((has_offsets && !dimension.is_multisampled()).then_some(level));
        let mut args = vec![texture, self.leading(&coordinates, coordinates.len().min(4), Type::I32)];
        args.extend(dimension.is_multisampled().then_some(level));
        if has_offsets && (access.reports || self.has_offset(access, dimension.axes())) {
            args.push(self.leading(&access.offsets, dimension.axes(), Type::I32));
        }
        Ok(self.fetch(builtin, access.reports, base.ty.vector(lanes), &args, ty))
    }

    /// Writes lanes that follow each other.
    pub fn write(&mut self, reference: Value, coordinates: &[Value], lanes: &[Value]) -> Outcome {
        let address = self.locate(reference, coordinates)?;
        if self.variable_of(reference)?.kind == Kind::Bytes && !lanes.is_empty() {
            let vector = self.vector(lanes);
            self.store(address, vector);
            return Ok(());
        }
        for (&lane, index) in lanes.iter().zip(0..) {
            let address = self.moved(address, index * self.lane_size(self[lane].ty));
            self.store(address, lane);
        }
        Ok(())
    }

    pub fn write_sample(&mut self, texture: Value, coordinates: &[Value], sample: Value, lanes: &[Value]) -> Outcome {
        let (dimension, base, count) = self.texture(texture)?;
        let args = [
            texture,
            sample,
            self.leading(coordinates, dimension.coordinates(), Type::I32),
            self.leading(lanes, count as usize, base.ty),
        ];
        self.effect(Builtin::StoreSample, &args);
        Ok(())
    }

    pub fn atomic(&mut self, op: AtomicOp, address: VariableAddress, operands: &[Value]) -> Value {
        let args: Args = [self.place(address)].iter().chain(operands).copied().collect();
        self.make(Op::Atomic(op), self[operands[0]].ty, &args)
    }

    /// The sides and the layers, and in the last lane the number of levels or samples.
    pub fn measure(&mut self, reference: Value, level: Value) -> Outcome<[Value; 4]> {
        let variable = self.variable_of(reference)?;
        let (sides, has_levels, has_last) = match variable.kind {
            Kind::Texels(dimension, _) if dimension != Dimension::Buffer => {
                let has_levels = variable.usage == Use::Read && !dimension.is_multisampled();
                (
                    dimension.coordinates() - usize::from(dimension.is_cube()),
                    has_levels,
                    has_levels || dimension.is_multisampled(),
                )
            }
            Kind::Feedback { is_array, .. } => (2 + usize::from(is_array), false, false),
            Kind::Structured(_) => (2, false, false),
            Kind::Texels(..) | Kind::Bytes => (1, false, false),
            _ => return Err(WRONG_KIND),
        };
        let args = [reference, self.leading(&[level], 1, Type::I32)];
        let ty = Type::I32.vector((sides + usize::from(has_last)) as u32);
        let call = self.make(Builtin::GetDimensions, ty, &args[..1 + usize::from(has_levels)]);
        Ok(std::array::from_fn(|lane| match lane {
            _ if lane < sides => self.extract(call, lane as u32),
            3 if has_last => self.extract(call, sides as u32),
            _ => self.int(u32::from(lane == 3)),
        }))
    }
}
