//! Values that move between lanes: DPP, permutes and swizzles. Each is a call of clang's built-in function for it.

use gpudec_ir::interpret::{LaneFunction, Lanes};
use gpudec_ir::{Callee, Op, Type, Value};

use super::codes::ACTIVE;
use super::state::Lifter;
use crate::isa::sets::{GFX9, GFX10, GFX11};
use crate::isa::{Instruction, Modifier, Route, Slot};

/// The control under which each lane reads itself.
const SAME_LANE: u32 = 0xe4;

/// A result's register, which keeps its old word in the lanes that are not written.
#[derive(Clone, Copy)]
pub(super) struct Skipped {
    pub is_written: Value,
    pub register: u16,
    pub old: Value,
}

impl Lifter<'_> {
    /// `None` while lanes are switched on that the program has left behind, which source code cannot do.
    pub(super) fn call_builtin(
        &mut self,
        name: &str,
        signed: bool,
        eval: LaneFunction,
        ty: Type,
        args: &[Value],
    ) -> Option<Value> {
        if self.detour.is_some() && self.registers[ACTIVE] != self.all_active {
            return None;
        }
        // With a uniform operand clang drops a gather, and so the zero that it gives for a lane that is switched off.
        let needs_varying = name == "ds_bpermute" && !self.b.signature.is_compiled;
        let callee =
            self.b.signature.declare(Callee { name: format!("__builtin_amdgcn_{name}"), signed, needs_varying, eval });
        Some(self.pinned(Op::Call(callee), ty, args))
    }

    fn number(&mut self, number: u32) -> Value {
        self.b.constant(Type::I32, number.into())
    }

    /// `old` is for the lanes that get nothing.
    fn update(
        &mut self,
        instruction: &Instruction,
        old: Value,
        source: Value,
        control: u32,
        zero_fills: bool,
    ) -> Option<Value> {
        let [rows, banks] = [Modifier::RowMask, Modifier::BankMask].map(|mask| instruction.modifier(mask));
        let [control, rows, banks] = [control, rows, banks].map(|number| self.number(number));
        let args = [old, source, control, rows, banks, self.b.boolean(zero_fills)];
        self.call_builtin("update_dpp", false, update_dpp, Type::I32, &args)
    }

    /// The first source of an instruction with DPP. `old` is for the lanes that will not be written.
    fn fetch_or(&mut self, instruction: &Instruction, source: Value, old: Value) -> Option<Value> {
        if instruction.has(Modifier::FetchInactive) || self.b[source].ty != Type::I32 {
            return None;
        }
        if let Some(selectors) = instruction.setting(Modifier::EightLanes) {
            let selectors = self.number(selectors);
            return self.call_builtin("mov_dpp8", false, dpp8, Type::I32, &[source, selectors]);
        }
        self.update(
            instruction,
            old,
            source,
            instruction.modifier(Modifier::Lanes),
            instruction.has(Modifier::BoundCtrl),
        )
    }

    pub(super) fn fetch_from_lanes(&mut self, instruction: &Instruction, source: Value) -> Option<Value> {
        let zero = self.number(0);
        self.fetch_or(instruction, source, zero)
    }

    pub(super) fn move_across_lanes(&mut self, instruction: &Instruction) -> Option<()> {
        let (source, old) = (self.words(instruction, Slot::Src0)?, self.words(instruction, Slot::Dst)?);
        let result = instruction.operand(Slot::Dst).filter(|result| result.ty.bits() >= 32)?;
        let moved: Vec<Value> = source
            .into_iter()
            .zip(old)
            .map(|(source, old)| self.fetch_or(instruction, source, old))
            .collect::<Option<_>>()?;
        let value = self.b.vector(&moved);
        self.write(result, value)
    }

    /// Whether this lane gets a result, unless all do.
    pub(super) fn lanes_written(&mut self, instruction: &Instruction) -> Option<Value> {
        let (control, zero_fills) = (instruction.setting(Modifier::Lanes)?, instruction.has(Modifier::BoundCtrl));
        let is_whole = instruction.modifier(Modifier::RowMask) & instruction.modifier(Modifier::BankMask) == 15;
        let [zero, one] = [0, 1].map(|number| self.number(number));
        if is_whole && zero_fills {
            return None;
        }
        let flag = self.update(instruction, zero, one, if zero_fills { SAME_LANE } else { control }, false)?;
        Some(self.b.is_nonzero(flag))
    }

    /// The result for a lane that may be skipped. Where no choice of results can say that, the register is to be restored.
    pub(super) fn unless_write_is_skipped(
        &mut self,
        instruction: &Instruction,
        value: Value,
    ) -> Option<(Value, Option<Skipped>)> {
        let (register, ty) = (instruction.operand(Slot::Dst)?.registers().next()?, self.b[value].ty);
        let old = self.register(register);
        let is_plain = ty.bits() == 32
            && !instruction.row.has(Slot::CarryDst)
            && ![Modifier::Clamp, Modifier::Scale].into_iter().any(|modifier| instruction.has(modifier));
        // The fetch gives zero to a lane that is skipped, so adding it to the old value needs no test.
        let is_idle = matches!(self.b[value].op, Op::Add | Op::Or | Op::Xor | Op::UMax)
            && self
                .b
                .partner(self.b[value].op, value, old)
                .is_some_and(|fetched| matches!(self.b[fetched].op, Op::Call(_)) && fetched != old);
        if is_plain && is_idle {
            return Some((value, None));
        }
        let Some(is_written) = self.lanes_written(instruction) else { return Some((value, None)) };
        if !is_plain {
            return Some((value, Some(Skipped { is_written, register, old })));
        }
        let old = self.b.bitcast(ty, old);
        Some((self.b.select(is_written, value, old), None))
    }

    pub(super) fn exchange(&mut self, instruction: &Instruction, route: Route) -> Option<()> {
        if route == Route::AcrossHalves && self.isa.wave_size() == 32 {
            return Some(());
        }
        // These read lanes that are switched off, which have what they had before.
        if route == Route::AcrossHalves || instruction.modifier(Modifier::OpSel) & 1 == 1 {
            self.merge_vector_writes();
        }
        let (result, mut args) = (instruction.operand(Slot::Dst)?, self.sources(instruction)?);
        let (name, eval): (&str, LaneFunction) = match route {
            Route::Gather | Route::Scatter => {
                args[0] = self.b.apply_constant(Op::Add, args[0], instruction.displacement() as u64);
                // Before gfx12, each half of a wavefront of 64 is on its own.
                match (route, self.isa.wave_size() == 32 || self.isa.is(GFX10.to(GFX11))) {
                    (Route::Gather, false) => ("ds_bpermute", gather::<64>),
                    (Route::Gather, true) => ("ds_bpermute", gather::<32>),
                    (_, false) => ("ds_permute", scatter::<64>),
                    (_, true) => ("ds_permute", scatter::<32>),
                }
            }
            Route::Pattern => {
                args.push(self.number(instruction.modifier(Modifier::Swizzle)));
                ("ds_swizzle", if self.isa.is(GFX9.onward()) { swizzle::<true> } else { swizzle::<false> })
            }
            Route::InRow | Route::AcrossRows => {
                args.insert(0, self.read_bits(result)?);
                args.extend([1, 2].map(|bit| self.b.boolean(instruction.modifier(Modifier::OpSel) & bit != 0)));
                if route == Route::InRow {
                    ("permlane16", permute_row::<0>)
                } else {
                    ("permlanex16", permute_row::<16>)
                }
            }
            Route::AcrossHalves => ("permlane64", |lanes, lane, _| Some((lanes.bits)(0, lane ^ 32, 0))),
        };
        let value = self.call_builtin(name, false, eval, Type::I32, &args)?;
        if instruction.has(Modifier::Gds) {
            return None;
        }
        self.write(result, value)
    }
}

/// An argument in another lane, if that lane is active.
fn fetch(lanes: &Lanes, argument: usize, lane: usize) -> Option<u64> {
    (lane < lanes.wave_size && lanes.active >> lane & 1 == 1).then(|| (lanes.bits)(argument, lane, 0))
}

/// The outer `None` is for an unknown control, and the inner one for a lane that has no source.
fn dpp_source(control: usize, lane: usize) -> Option<Option<usize>> {
    let (row, place, count) = (lane & !15, lane & 15, control & 15);
    let in_row = |place: Option<usize>| place.filter(|&place| place < 16).map(|place| row + place);
    Some(match control {
        0..=0xff => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        0x101..=0x10f => in_row(Some(place + count)),
        0x111..=0x11f => in_row(place.checked_sub(count)),
        0x121..=0x12f => in_row(Some((place + 16 - count) % 16)),
        0x130 => Some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => Some(row + count),
        0x160..=0x16f => Some(lane ^ count),
        _ => return None,
    })
}

fn update_dpp(lanes: &Lanes, lane: usize, _: usize) -> Option<u64> {
    let [old, control, rows, banks, zero_fills] = [0, 2, 3, 4, 5].map(|argument| (lanes.bits)(argument, lane, 0));
    let fetched = dpp_source(control as usize, lane)?.and_then(|source| fetch(lanes, 1, source));
    let is_written = rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 1;
    if !is_written {
        return Some(old);
    }
    Some(fetched.unwrap_or(if zero_fills == 1 { 0 } else { old }))
}

fn dpp8(lanes: &Lanes, lane: usize, _: usize) -> Option<u64> {
    let place = (lanes.bits)(1, lane, 0) as usize >> (3 * (lane & 7)) & 7;
    Some(fetch(lanes, 0, lane & !7 | place).unwrap_or(0))
}

/// The lane that a byte address names, among the `REACH` lanes around this one.
fn addressed<const REACH: usize>(lanes: &Lanes, lane: usize) -> usize {
    lane / REACH * REACH + (lanes.bits)(0, lane, 0) as usize / 4 % REACH
}

fn gather<const REACH: usize>(lanes: &Lanes, lane: usize, _: usize) -> Option<u64> {
    Some(fetch(lanes, 1, addressed::<REACH>(lanes, lane)).unwrap_or(0))
}

/// The highest lane wins.
fn scatter<const REACH: usize>(lanes: &Lanes, lane: usize, _: usize) -> Option<u64> {
    let mut senders = (0..lanes.wave_size).rev().filter(|&sender| addressed::<REACH>(lanes, sender) == lane);
    Some(senders.find_map(|sender| fetch(lanes, 1, sender)).unwrap_or(0))
}

fn swizzle<const HAS_ROTATION: bool>(lanes: &Lanes, lane: usize, _: usize) -> Option<u64> {
    let pattern = (lanes.bits)(1, lane, 0) as usize;
    let [low, middle, high] = [0, 5, 10].map(|position| pattern >> position & 31);
    let source = match pattern {
        0xe000.. if HAS_ROTATION => ((lane as u8 & 31).reverse_bits() as usize >> 3 >> low.count_ones()) | lane & low,
        0xc000.. if HAS_ROTATION => lane & low | (lane + if high & 1 == 1 { 32 - middle } else { middle }) & !low,
        0x8000.. => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        _ => (lane & low | middle) ^ high,
    };
    Some(fetch(lanes, 0, source & 31 | lane & 32).unwrap_or(0))
}

fn permute_row<const OTHER_ROW: usize>(lanes: &Lanes, lane: usize, _: usize) -> Option<u64> {
    let [old, low, high, reads_inactive, zero_fills] = [0, 2, 3, 4, 5].map(|argument| (lanes.bits)(argument, lane, 0));
    let source = (lane & !15 ^ OTHER_ROW) + ((high << 32 | low) >> (4 * (lane & 15)) & 15) as usize;
    let fetched = if reads_inactive == 1 { Some((lanes.bits)(1, source, 0)) } else { fetch(lanes, 1, source) };
    Some(fetched.unwrap_or(if zero_fills == 1 { 0 } else { old }))
}
