//! Matrix products over a whole wavefront, MFMA and WMMA, as calls of clang's built-in functions.

use gpudec_ir::interpret::Lanes;
use gpudec_ir::{Type, Value, float_bits, float_value};

use super::state::Lifter;
use crate::isa::sets::GFX12;
use crate::isa::{Class, DataType, Instruction, Modifier, Slot};

/// What a mnemonic such as `v_mfma_f32_32x32x4_2b_f16` says, or the name of its built-in function.
struct Name<'a> {
    result: &'a str,
    shape: &'a str,
    input: &'a str,
}

impl Name<'_> {
    fn of(name: &str) -> Option<Name<'_>> {
        let (result, rest) = name.split_once("ma_")?.1.split_once('_')?;
        let (shape, rest) = rest.split_at(rest.find(['_', 'f', 'i', 'b'])?);
        let rest = rest.trim_start_matches('_');
        let input =
            rest.split_once("b_").filter(|(blocks, _)| blocks.parse::<u8>().is_ok()).map_or(rest, |(_, input)| input);
        Some(Name { result, shape, input })
    }
}

/// The type that clang gives so many words of a kind of number.
fn operand_type(kind: &str, words: u32, is_mfma: bool) -> Type {
    let lane = match kind.split('_').next().unwrap_or(kind) {
        "f64" => Type::F64,
        "f32" | "xf32" => Type::F32,
        "f16" => Type::F16,
        "bf16" => Type::I16,
        "i8" | "fp8" | "bf8" if is_mfma && words == 2 => Type::I64,
        _ => Type::I32,
    };
    lane.vector(words * 4 / lane.bytes())
}

impl Lifter<'_> {
    fn matrix_operand(&mut self, instruction: &Instruction, slot: Slot, ty: Type) -> Option<Value> {
        let operand = instruction.operand(slot)?;
        let Some(words) = self.words(instruction, slot) else {
            let element = match ty.lane() {
                Type::F16 => DataType::F16,
                Type::I16 => DataType::Bf16,
                Type::F64 => DataType::F64,
                _ => DataType::U32,
            };
            let constant = self.b.constant(ty.lane(), crate::isa::Operand { ty: element, ..*operand }.constant()?);
            return Some(self.b.vector(&vec![constant; ty.lanes.into()]));
        };
        if ty.bits() >= 32 {
            return Some(self.b.slice(&words, 0, ty));
        }
        let whole = self.b.vector(&words);
        Some(self.b.bitcast(ty, whole))
    }

    pub(super) fn matrix_product(&mut self, instruction: &Instruction) -> Option<()> {
        let (Name { result, shape, input }, is_mfma) =
            (Name::of(instruction.row.name)?, instruction.row.class == Class::Mfma);
        let words = |slot: Slot| Some(instruction.operand(slot)?.registers().len() as u32).filter(|&words| words > 0);
        let (input_words, ty) = (words(Slot::Src0)?, operand_type(result, words(Slot::Dst)?, false));
        let input_type = operand_type(input, input_words, is_mfma);
        let operands = [(Slot::Src0, input_type), (Slot::Src1, input_type), (Slot::Src2, ty)];
        let mut args: Vec<Value> =
            operands.into_iter().map(|(slot, ty)| self.matrix_operand(instruction, slot, ty)).collect::<Option<_>>()?;
        let name = if is_mfma {
            let settings = [Modifier::Cbsz, Modifier::Abid, Modifier::Blgp];
            args.extend(settings.map(|setting| self.b.constant(Type::I32, instruction.modifier(setting).into())));
            // The functions keep the names that the instructions had when they were new.
            let suffix = match (input.trim_end_matches("_1k"), input_words) {
                _ if instruction.has(Modifier::Neg) => return None,
                ("bf16", 4) => return None,
                ("bf16", 2) => "bf16_1k".to_owned(),
                (input @ ("f32" | "f64" | "bf16"), _) | (input @ "f16", 2) | (input @ "i8", 1) => input.to_owned(),
                (input, _) => format!("_{input}"),
            };
            format!("mfma_{result}_{shape}{suffix}")
        } else {
            let (signs, is_new) = (instruction.modifier(Modifier::NegLo), self.isa.is(GFX12));
            if input.starts_with("iu") {
                let [first, second, clamps] =
                    [signs & 1 != 0, signs & 2 != 0, instruction.has(Modifier::Clamp)].map(|flag| self.b.boolean(flag));
                args = vec![first, args[0], second, args[1], args[2], clamps];
            } else if signs != 0 || instruction.has(Modifier::NegHi) {
                return None;
            } else if ty.bits() == 16 && !is_new {
                args.push(self.b.boolean(instruction.modifier(Modifier::OpSel) & 4 != 0));
            }
            format!("wmma_{result}_{shape}_{input}_w{}{}", self.isa.wave_size(), if is_new { "_gfx12" } else { "" })
        };
        let product = self.call_builtin(&name, true, product, ty, &args)?;
        let words = self.b.bitcast(Type::I32.vector(ty.bytes() / 4), product);
        self.write(instruction.operand(Slot::Dst)?, if ty.bits() < 32 { words } else { product })
    }
}

/// The interpreter knows the products of single square blocks of floats or halves, into floats.
fn product(lanes: &Lanes, lane: usize, component: usize) -> Option<u64> {
    let (name, input) = (Name::of(lanes.name)?, lanes.types[0]);
    let sizes: Vec<usize> = name.shape.split('x').filter_map(|size| size.parse().ok()).collect();
    let (&[side, _, depth], items) = (sizes.as_slice(), usize::from(input.lanes)) else { return None };
    let is_plain = (3..lanes.types.len()).all(|setting| (lanes.bits)(setting, lane, 0) == 0);
    let is_one_block = side * side == lanes.wave_size * usize::from(lanes.result.lanes);
    (is_plain && is_one_block && input.lane().is_float() && lanes.result.lane() == Type::F32).then_some(())?;
    // Each group of `side` lanes holds a part of the depth, and some of the rows of the result.
    let (column, group, groups) = (lane % side, lane / side, lanes.wave_size / side);
    let row = match (lanes.name.contains("mfma"), lanes.name.ends_with("gfx12"), lanes.wave_size) {
        (true, ..) => component % 4 + 4 * (group + groups * (component / 4)),
        (_, false, _) => component * groups + group,
        (_, true, 32) => group * 8 + component,
        _ => return None,
    };
    let element = |matrix: usize, index: usize, k: usize| {
        float_value(input.lane(), (lanes.bits)(matrix, index + side * (k / items), k % items))
    };
    let sum: f64 = (0..depth).map(|k| element(0, row, k) * element(1, column, k)).sum();
    Some(float_bits(Type::F32, sum + float_value(Type::F32, (lanes.bits)(2, lane, component))))
}
