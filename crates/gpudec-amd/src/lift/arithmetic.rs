//! The integer operation families.

use gpudec_ir::{Op, Type, Value};

use super::operands::ir_type;
use super::state::Lifter;
use crate::isa::{Alu, DataType, Logic};

impl Lifter<'_> {
    pub(super) fn integer_operation(
        &mut self,
        alu: Alu,
        source: DataType,
        result: DataType,
        args: &[Value],
    ) -> Option<Value> {
        let (signed, ty) = (source.is_signed(), ir_type(result));
        let by_sign = |unsigned: Op, when_signed: Op| if signed { when_signed } else { unsigned };
        let (min, max) = (by_sign(Op::UMin, Op::SMin), by_sign(Op::UMax, Op::SMax));
        Some(match (alu, args) {
            (Alu::Convert, &[x]) if ty.bits() < source.bits() => self.saturate(x, signed, ty, signed),
            (Alu::Convert, &[x]) => self.b.resize(ty, x, signed),
            (Alu::PackHalves(first, second), &[x, y]) => {
                let halves = [(x, first), (y, second)].map(|(word, at)| self.part(word, at.into(), Type::I16));
                self.side_by_side(halves)
            }
            (Alu::SaturateHalves, &[x]) => {
                let halves = [0, 16].map(|at| self.part(x, at, Type::I16));
                let bytes = halves.map(|half| self.saturate(half, true, Type::I8, false));
                self.side_by_side(bytes)
            }
            (Alu::ShiftToBytes(is_signed), &[x, y, count]) => {
                let shifted = [x, y].map(|word| self.b.apply(Op::AShr, &[word, count]));
                let bytes = shifted.map(|word| self.saturate(word, true, Type::I8, is_signed));
                self.side_by_side(bytes)
            }
            // gfx12 gives only 48 bits of the program counter, whose sign compilers extend.
            (Alu::ExtendFrom(16), &[x])
                if self.b.as_unary(Op::High, x).and_then(|pc| self.fixed_address(pc)).is_some() =>
            {
                x
            }
            (Alu::Choose, &[then, otherwise, condition]) => self.b.select(condition, then, otherwise),
            (Alu::ExtendFrom(width), &[x]) => self.field(x, 0, width.into(), true),
            (Alu::Add, [_, _]) => self.b.apply(Op::Add, args),
            (Alu::Add, _) => self.b.apply(Op::AddCarry, args),
            (Alu::ScaledAdd(shift), &[x, y]) => {
                let scaled = self.b.apply_constant(Op::Shl, x, shift.into());
                self.b.apply(Op::Add, &[scaled, y])
            }
            (Alu::Sub, [_, _]) => self.b.apply(Op::Sub, args),
            (Alu::Sub, _) => self.b.apply(Op::SubBorrow, args),
            (Alu::Mul, _) => self.b.apply(Op::Mul, args),
            (Alu::MulHigh, _) => self.b.apply(by_sign(Op::UMulHi, Op::SMulHi), args),
            (Alu::MulAdd, &[x, y, addend]) => {
                let factors = [x, y].map(|factor| self.b.resize(ty, factor, signed));
                let product = self.b.apply(Op::Mul, &factors);
                self.b.apply(Op::Add, &[product, addend])
            }
            (Alu::Min | Alu::Max, _) => self.fold(if alu == Alu::Min { min } else { max }, args)?,
            (Alu::Median, &[x, y, z]) => self.median(min, max, [x, y, z]),
            (Alu::Abs, _) => self.b.apply(Op::Abs, args),
            (Alu::AbsDifference, _) => {
                let difference = self.b.apply(Op::Sub, args);
                self.b.apply(Op::Abs, &[difference])
            }
            (Alu::SumOfDifferences(width, shift), &[x, y, addend]) => {
                self.sum_of_differences(x, y, width.into(), shift, addend)?
            }
            (Alu::AverageBytes, &[x, y, rounding]) => self.average_bytes(x, y, rounding)?,
            (Alu::Bitwise(logic), &[x, y]) => self.bitwise(logic, x, y),
            (Alu::Not, &[x]) => self.b.not(x),
            (Alu::ShiftLeft | Alu::ShiftRight, &[x, count]) => {
                let count = self.b.resize(Type::I32, count, false);
                self.b.apply(if alu == Alu::ShiftLeft { Op::Shl } else { by_sign(Op::LShr, Op::AShr) }, &[x, count])
            }
            (Alu::ShortShiftLeft, &[x, count]) => {
                let (count, zero) = (self.b.apply_constant(Op::And, count, 7), self.b.constant(Type::I32, 0));
                let is_supported = self.b.apply_constant(Op::ULt, count, 5);
                let count = self.b.select(is_supported, count, zero);
                self.b.apply(Op::Shl, &[x, count])
            }
            (Alu::ExtractField, &[x, offset, width]) => {
                let width = self.b.apply_constant(Op::And, width, 31);
                self.extract_field(x, offset, width, signed)
            }
            (Alu::ExtractField, &[x, packed]) => {
                let width = self.field(packed, 16, 7, false);
                self.extract_field(x, packed, width, signed)
            }
            (Alu::InsertField, &[mask, inside, outside]) => {
                let parts = [self.bitwise(Logic::And, inside, mask), self.bitwise(Logic::AndNot, outside, mask)];
                self.b.apply(Op::Or, &parts)
            }
            (Alu::FieldMask, &[width, offset]) => {
                let ones = self.low_ones(ty, width);
                self.b.apply(Op::Shl, &[ones, offset])
            }
            (Alu::Funnel(unit), &[high, low, count]) => {
                let count = self.b.resize(Type::I32, count, false);
                let count = self.b.apply_constant(Op::Shl, count, unit.ilog2().into());
                let operands = [self.b.pack(low, high), self.b.apply_constant(Op::And, count, 31)];
                let shifted = self.b.apply(Op::LShr, &operands);
                self.b.low(shifted)
            }
            (Alu::PermuteBytes, &[high, low, selectors]) => self.permute_bytes([low, high], selectors)?,
            (Alu::Reverse, _) => self.b.apply(Op::BitReverse, args),
            (Alu::SetBit(is_set), &[position, old]) => {
                let one = self.b.constant(ty, 1);
                let bit = self.b.apply(Op::Shl, &[one, position]);
                self.bitwise(if is_set { Logic::Or } else { Logic::AndNot }, old, bit)
            }
            (Alu::CountBits(of_ones), &[x, ref addend @ ..]) => {
                let counted = if of_ones { x } else { self.b.not(x) };
                let count = self.b.apply(Op::PopCount, &[counted]);
                let count = self.b.low(count);
                self.fold(Op::Add, &[&[count], addend].concat())?
            }
            (Alu::FindLowest(of_ones), &[x]) => {
                let searched = if of_ones { x } else { self.b.not(x) };
                self.position_or_none(Op::Ctz, searched)
            }
            (Alu::FindHighest, &[x]) if signed => {
                let sign = self.b.apply_constant(Op::AShr, x, u64::from(source.bits()) - 1);
                let differing = self.b.apply(Op::Xor, &[x, sign]);
                self.position_or_none(Op::Clz, differing)
            }
            (Alu::FindHighest, &[x]) => self.position_or_none(Op::Clz, x),
            (Alu::LanesBelow(shift), &[half, addend]) => {
                let zero = self.b.constant(Type::I32, 0);
                let mask = match (self.mask_type(), shift) {
                    (Type::I32, 0) => half,
                    (Type::I32, _) => return Some(addend),
                    (_, 0) => self.b.pack(half, zero),
                    _ => self.b.pack(zero, half),
                };
                let count = self.b.build(Op::LanesBelow, ty, &[mask]);
                self.b.apply(Op::Add, &[count, addend])
            }
            _ => return None,
        })
    }

    /// An operation whose exact result is limited to the range of its type.
    pub(super) fn clamped_integer(
        &mut self,
        alu: Alu,
        source: DataType,
        result: DataType,
        args: &[Value],
    ) -> Option<Value> {
        let (signed, ty) = (source.is_signed(), ir_type(result));
        let wide: Vec<Value> = args.iter().map(|&arg| self.b.resize(Type::I64, arg, signed)).collect();
        let exact = match (alu, args) {
            (Alu::Add | Alu::Sub, _) => self.fold(if alu == Alu::Add { Op::Add } else { Op::Sub }, &wide)?,
            (Alu::Mul, _) if matches!(source, DataType::I24 | DataType::U24) => self.b.apply(Op::Mul, &wide),
            (Alu::MulAdd, _) if ty != Type::I64 => self.integer_operation(alu, source, DataType::I64, &wide)?,
            (Alu::SumOfDifferences(..), &[x, y, addend]) => {
                let zero = self.b.constant(ty, 0);
                let sum = self.integer_operation(alu, source, result, &[x, y, zero])?;
                return Some(self.b.apply(Op::UAddSat, &[sum, addend]));
            }
            (Alu::Min | Alu::Max | Alu::Median, _) => return self.integer_operation(alu, source, result, args),
            _ => return None,
        };
        Some(self.saturate(exact, true, ty, signed))
    }

    pub(super) fn fold(&mut self, op: Op, values: &[Value]) -> Option<Value> {
        values.iter().copied().reduce(|all, value| self.b.apply(op, &[all, value]))
    }

    pub(super) fn median(&mut self, min: Op, max: Op, mut values: [Value; 3]) -> Value {
        // Constant bounds go first, where they fold.
        values.sort_by_key(|&value| self.b.as_constant(value).is_none());
        let [x, y, z] = values;
        let (low, high) = (self.b.apply(min, &[x, y]), self.b.apply(max, &[x, y]));
        let limited = self.b.apply(min, &[z, high]);
        self.b.apply(max, &[limited, low])
    }

    pub(super) fn bitwise(&mut self, logic: Logic, x: Value, y: Value) -> Value {
        let op = match logic {
            Logic::And | Logic::AndNot | Logic::NotAnd | Logic::Nand => Op::And,
            Logic::Or | Logic::OrNot | Logic::NotOr | Logic::Nor => Op::Or,
            Logic::Xor | Logic::Xnor => Op::Xor,
        };
        let x = if matches!(logic, Logic::NotAnd | Logic::NotOr) { self.b.not(x) } else { x };
        let y = if matches!(logic, Logic::AndNot | Logic::OrNot) { self.b.not(y) } else { y };
        let result = self.b.apply(op, &[x, y]);
        if matches!(logic, Logic::Nand | Logic::Nor | Logic::Xnor) { self.b.not(result) } else { result }
    }

    /// The table has a bit for each combination of the operands' bits, with the first operand's as the highest.
    pub(super) fn truth_table(&mut self, table: u32, operands: &[Value]) -> Value {
        let (first, rest) = (operands[0], &operands[1..]);
        let (rows, ty) = (1 << rest.len(), self.b[first].ty);
        let all = (1 << rows) - 1;
        let (clear, set) = (table & all, table >> rows & all);
        let mut side = |table: u32| match table {
            0 => self.b.constant(ty, 0),
            _ if table == all => self.b.constant(ty, u64::MAX),
            _ => self.truth_table(table, rest),
        };
        let (when_clear, when_set) = (side(clear), side(set));
        match (clear, set) {
            _ if clear == set => when_clear,
            _ if clear == set ^ all => self.bitwise(Logic::Xor, first, when_clear),
            (0, _) => self.bitwise(Logic::And, first, when_set),
            (_, 0) => self.bitwise(Logic::NotAnd, first, when_clear),
            _ if set == all => self.bitwise(Logic::Or, first, when_clear),
            _ if clear == all => self.bitwise(Logic::NotOr, first, when_set),
            _ => {
                let parts = [self.bitwise(Logic::And, first, when_set), self.bitwise(Logic::NotAnd, first, when_clear)];
                self.b.apply(Op::Or, &parts)
            }
        }
    }

    /// The nearest number of a narrower type.
    pub(super) fn saturate(&mut self, x: Value, signed: bool, ty: Type, to_signed: bool) -> Value {
        let (least, most) = if to_signed { (ty.signed(ty.sign_bit()) as u64, ty.mask() >> 1) } else { (0, ty.mask()) };
        let raised = if signed { self.b.apply_constant(Op::SMax, x, least) } else { x };
        let limited = self.b.apply_constant(if signed { Op::SMin } else { Op::UMin }, raised, most);
        self.b.resize(ty, limited, false)
    }

    fn low_ones(&mut self, ty: Type, count: Value) -> Value {
        let one = self.b.constant(ty, 1);
        let power = self.b.apply(Op::Shl, &[one, count]);
        self.b.apply_constant(Op::Sub, power, 1)
    }

    /// The offset counts modulo the width of `x`. A field that reaches past the top ends there.
    fn extract_field(&mut self, x: Value, offset: Value, width: Value, signed: bool) -> Value {
        let (ty, zero) = (self.b[x].ty, self.b.constant(self.b[x].ty, 0));
        let bits = u64::from(ty.bits());
        if let (Some(offset), Some(width @ 1..)) = (self.b.as_constant(offset), self.b.as_constant(width)) {
            return self.field(x, offset % bits, width.min(bits) as u32, signed);
        }
        let shift = if signed { Op::AShr } else { Op::LShr };
        let (shifted, is_partial) = (self.b.apply(shift, &[x, offset]), self.b.apply_constant(Op::ULt, width, bits));
        let partial = if signed {
            let spare = self.b.negate(width);
            let at_top = self.b.apply(Op::Shl, &[shifted, spare]);
            let (extended, is_empty) = (self.b.apply(shift, &[at_top, spare]), self.b.apply_constant(Op::Eq, width, 0));
            self.b.select(is_empty, zero, extended)
        } else {
            let mask = self.low_ones(ty, width);
            self.b.apply(Op::And, &[shifted, mask])
        };
        self.b.select(is_partial, partial, shifted)
    }

    /// A count of zeros, or -1 if there are only zeros.
    fn position_or_none(&mut self, count: Op, x: Value) -> Value {
        let (is_zero, none) = (self.b.apply_constant(Op::Eq, x, 0), self.b.constant(Type::I32, u64::MAX));
        let position = self.b.apply(count, &[x]);
        let position = self.b.low(position);
        self.b.select(is_zero, none, position)
    }

    fn sum_of_differences(&mut self, x: Value, y: Value, width: u32, shift: u8, addend: Value) -> Option<Value> {
        let differences: Vec<Value> = (0..32)
            .step_by(width as usize)
            .map(|offset| {
                let parts = [x, y].map(|word| self.field(word, offset, width, false));
                let ordered = [Op::UMax, Op::UMin].map(|op| self.b.apply(op, &parts));
                self.b.apply(Op::Sub, &ordered)
            })
            .collect();
        let sum = self.fold(Op::Add, &differences)?;
        let sum = self.b.apply_constant(Op::Shl, sum, shift.into());
        Some(self.b.apply(Op::Add, &[sum, addend]))
    }

    fn average_bytes(&mut self, x: Value, y: Value, rounding: Value) -> Option<Value> {
        let bytes: Option<Vec<Value>> = (0..32)
            .step_by(8)
            .map(|offset| {
                let parts = [(x, 8), (y, 8), (rounding, 1)].map(|(word, width)| self.field(word, offset, width, false));
                let sum = self.fold(Op::Add, &parts)?;
                let average = self.b.apply_constant(Op::LShr, sum, 1);
                Some(self.b.apply_constant(Op::Shl, average, offset))
            })
            .collect();
        self.fold(Op::Or, &bytes?)
    }

    /// Each selector names one of the eight bytes, the sign of one of the four halves, zero, or all ones.
    fn permute_bytes(&mut self, words: [Value; 2], selectors: Value) -> Option<Value> {
        let mut choices: Vec<Value> =
            (0..8).map(|byte| self.field(words[byte / 4], byte as u64 % 4 * 8, 8, false)).collect();
        for half in 0..4 {
            let sign = self.field(words[half / 2], half as u64 % 2 * 16 + 15, 1, true);
            choices.push(self.b.apply_constant(Op::And, sign, 0xff));
        }
        choices.extend([0, 0xff].map(|byte| self.b.constant(Type::I32, byte)));
        let bytes: Vec<Value> = (0..32)
            .step_by(8)
            .map(|offset| {
                let selector = self.field(selectors, offset, 8, false);
                let index = self.b.apply_constant(Op::UMin, selector, choices.len() as u64 - 1);
                let byte = self.b.build(Op::Pick, Type::I32, &[&[index], &choices[..]].concat());
                self.b.apply_constant(Op::Shl, byte, offset)
            })
            .collect();
        self.fold(Op::Or, &bytes)
    }
}
