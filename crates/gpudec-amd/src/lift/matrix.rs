//! Matrix products over a whole wavefront, MFMA and WMMA, as calls of clang's built-in functions.

use gpudec_ir::interpret::LaneFunction;
use gpudec_ir::{Type, Value};

use super::products::{Brain, Byte, Double, Flushed, Half, Mini, Single, Truncated, integer_wmma, mfma_of, wmma};
use super::state::Lifter;
use crate::isa::sets::{GFX12, GFX90A, GFX942};
use crate::isa::{Class, DataType, Instruction, Modifier, Slot};

/// What a mnemonic such as `v_mfma_f32_32x32x4_2b_f16` says.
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
            (Name::of(instruction.row.name())?, instruction.row.class == Class::Mfma);
        let words = |slot: Slot| Some(instruction.operand(slot)?.registers().len() as u32).filter(|&words| words > 0);
        let (input_words, ty) = (words(Slot::Src0)?, operand_type(result, words(Slot::Dst)?, false));
        let input_type = operand_type(input, input_words, is_mfma);
        let operands = [(Slot::Src0, input_type), (Slot::Src1, input_type), (Slot::Src2, ty)];
        let mut args: Vec<Value> =
            operands.into_iter().map(|(slot, ty)| self.matrix_operand(instruction, slot, ty)).collect::<Option<_>>()?;
        let (mut chosen_half, registers) = (None, |slot: Slot| instruction.operand(slot).map(|own| own.registers()));
        let name = if is_mfma {
            // For doubles the field negates, where it does anything.
            if ty.lane() == Type::F64 && instruction.has(Modifier::Blgp) {
                return None;
            }
            let last = if instruction.has(Modifier::Neg) { Modifier::Neg } else { Modifier::Blgp };
            let settings = [Modifier::Cbsz, Modifier::Abid, last];
            args.extend(settings.map(|setting| self.b.constant(Type::I32, instruction.modifier(setting).into())));
            // The functions keep the names that the instructions had when they were new.
            let suffix = match (input.trim_end_matches("_1k"), input_words) {
                ("bf16", 4) => return None,
                ("bf16", 2) => "bf16_1k".to_owned(),
                (input @ ("f32" | "f64" | "bf16"), _) | (input @ "f16", 2) | (input @ "i8", 1) => input.to_owned(),
                (input, _) => format!("_{input}"),
            };
            format!("mfma_{result}_{shape}{suffix}")
        } else {
            let (signs, is_new) = (instruction.modifier(Modifier::NegLo), self.isa.is(GFX12));
            let mut tied = "";
            if input.starts_with("iu") {
                let [first, second, clamps] =
                    [signs & 1 != 0, signs & 2 != 0, instruction.has(Modifier::Clamp)].map(|flag| self.b.boolean(flag));
                args = vec![first, args[0], second, args[1], args[2], clamps];
            } else if signs != 0 || instruction.has(Modifier::NegHi) {
                return None;
            } else if ty.bits() == 16 && !is_new {
                let is_high = instruction.modifier(Modifier::OpSel) & 4 != 0;
                args.push(self.b.boolean(is_high));
                // The other halves of the result's registers stay. One function promises that, if they are those of C.
                if registers(Slot::Dst) == registers(Slot::Src2) {
                    tied = "_tied";
                } else {
                    chosen_half = Some(is_high);
                }
            }
            format!(
                "wmma_{result}_{shape}_{input}{tied}_w{}{}",
                self.isa.wave_size(),
                if is_new { "_gfx12" } else { "" }
            )
        };
        let (side, depth) = (shape.split('x').next()?.parse().ok()?, shape.rsplit('x').next()?);
        let eval = match (is_mfma, self.isa.is(GFX12)) {
            (true, _) => self.mfma_function(input, side)?,
            (false, true) => wmma_function::<true>(input, depth)?,
            (false, false) => wmma_function::<false>(input, depth)?,
        };
        let mut product = self.call_builtin(&name, true, eval, ty, &args)?;
        if ty.bits() < 32 {
            product = self.b.bitcast(Type::I32.vector(ty.bytes() / 4), product);
        }
        if let Some(is_high) = chosen_half {
            let pairs = self.words(instruction, Slot::Dst)?.into_iter().zip(self.b.lanes(product));
            let words = pairs.map(|(old, new)| {
                let [low, high] = if is_high { [old, new] } else { [new, old] };
                let halves = [self.part(low, 0, Type::I16), self.part(high, 16, Type::I16)];
                self.side_by_side(halves)
            });
            let words: Vec<Value> = words.collect();
            product = self.b.vector(&words);
        }
        self.write(instruction.operand(Slot::Dst)?, product)
    }

    fn mfma_function(&mut self, input: &str, side: usize) -> Option<LaneFunction> {
        Some(match input.trim_end_matches("_1k") {
            "f64" => mfma_of::<Double, Double>(side),
            // Only these follow the mode, and the function can only follow that of the whole kernel.
            "f32" if self.mode()?.flushes_inputs(Type::F32) != self.ir_flushes(Type::F32) => return None,
            "f32" if self.ir_flushes(Type::F32) => mfma_of::<Flushed<Single, -126>, Flushed<Single, -126>>(side),
            "f32" => mfma_of::<Single, Single>(side),
            "xf32" => mfma_of::<Truncated, Truncated>(side),
            "f16" if self.isa.is(GFX90A) => mfma_of::<Flushed<Half, -14>, Flushed<Half, -14>>(side),
            "bf16" if self.isa.is(GFX90A) => mfma_of::<Flushed<Brain, -126>, Flushed<Brain, -126>>(side),
            "f16" => mfma_of::<Half, Half>(side),
            "bf16" => mfma_of::<Brain, Brain>(side),
            "i8" => mfma_of::<Byte, Byte>(side),
            _ if self.isa.is(GFX942) => mini_mfma_function::<true>(input, side)?,
            _ => mini_mfma_function::<false>(input, side)?,
        })
    }
}

fn mini_mfma_function<const IS_CDNA3: bool>(input: &str, side: usize) -> Option<LaneFunction> {
    Some(match input {
        "fp8_fp8" => mfma_of::<Mini<3, IS_CDNA3>, Mini<3, IS_CDNA3>>(side),
        "fp8_bf8" => mfma_of::<Mini<3, IS_CDNA3>, Mini<2, IS_CDNA3>>(side),
        "bf8_fp8" => mfma_of::<Mini<2, IS_CDNA3>, Mini<3, IS_CDNA3>>(side),
        "bf8_bf8" => mfma_of::<Mini<2, IS_CDNA3>, Mini<2, IS_CDNA3>>(side),
        _ => return None,
    })
}

fn wmma_function<const IS_GFX12: bool>(input: &str, depth: &str) -> Option<LaneFunction> {
    Some(match (input, depth) {
        ("f16", _) => wmma::<Half, Half, IS_GFX12>,
        ("bf16", _) => wmma::<Brain, Brain, IS_GFX12>,
        ("fp8_fp8", _) => wmma::<Mini<3, false>, Mini<3, false>, IS_GFX12>,
        ("fp8_bf8", _) => wmma::<Mini<3, false>, Mini<2, false>, IS_GFX12>,
        ("bf8_fp8", _) => wmma::<Mini<2, false>, Mini<3, false>, IS_GFX12>,
        ("bf8_bf8", _) => wmma::<Mini<2, false>, Mini<2, false>, IS_GFX12>,
        ("iu8", _) => integer_wmma::<8, 16, IS_GFX12>,
        ("iu4", "16") => integer_wmma::<4, 16, IS_GFX12>,
        ("iu4", _) => integer_wmma::<4, 32, IS_GFX12>,
        _ => return None,
    })
}
