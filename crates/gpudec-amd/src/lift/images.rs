//! Reading and writing the images that are a kernel's arguments.

use gpudec_ir::shader::Dimension;
use gpudec_ir::{Builtin, Call, Handle, Op, ParamKind, Type, Value};

use super::rules::COORDINATE;
use super::state::Lifter;
use crate::isa::{Imaging, Instruction, Modifier, Slot, Traits};

impl Lifter<'_> {
    /// The argument whose descriptor an operand holds, with its type.
    fn handle(&mut self, words: &[Value]) -> Option<(Value, Handle)> {
        let first = self.likely_throughout(words[0]);
        let Op::Member { param, offset: 0 } = self.b[first].op else { return None };
        let ParamKind::Handle(handle) = self.b.signature.params[param as usize].kind else { return None };
        for (&word, offset) in words.iter().zip((0..).step_by(4)) {
            let expected = self.b.build(Op::Member { param, offset }, Type::I32, &[]);
            self.expect_equal(word, expected, "image", "the descriptor is not that of one argument");
        }
        Some((self.b.build(Op::Handle(param), Type::VOID, &[]), handle))
    }

    /// An argument, or the flags for a constant descriptor.
    fn sampler(&mut self, words: &[Value]) -> Option<Value> {
        let guesses = [0, 2].map(|index| (words[index], self.likely_throughout(words[index])));
        let [Some(first), Some(third)] = guesses.map(|(_, guess)| self.b.as_constant(guess)) else {
            return self.handle(words).map(|(sampler, _)| sampler);
        };
        for (word, guess) in guesses {
            self.expect_equal(word, guess, "sampler", "the sampler is not known to be constant");
        }
        let is_normalized = first >> 15 & 1 == 0;
        let addressing = match first & 7 {
            0 if is_normalized => 6,
            1 if is_normalized => 8,
            0 => 0,
            2 => 2,
            6 => 4,
            _ => return None,
        };
        Some(self.b.constant(Type::I32, u64::from(is_normalized) | addressing | 0x10 << (third >> 20 & 1)))
    }

    pub(super) fn image(&mut self, instruction: &Instruction, imaging: Imaging) -> Option<()> {
        let is_special = [Modifier::D16, Modifier::A16, Modifier::Tfe, Modifier::Lwe]
            .into_iter()
            .any(|modifier| instruction.has(modifier));
        let descriptor = self.words(instruction, Slot::Resource)?;
        if is_special {
            return None;
        }
        let (image, handle) = self.handle(&descriptor[..if instruction.has(Modifier::R128) { 4 } else { 8 }])?;
        let count = match handle {
            Handle::Image { dimension, .. } if dimension != Dimension::Buffer => dimension.coordinates(),
            _ => return None,
        };
        // Before RDNA the instruction names only the first register of its address.
        let parts = instruction.operands.iter().filter(|operand| operand.slot == Slot::Address);
        let named: Vec<u16> = parts.flat_map(|operand| operand.registers()).collect();
        let last = *named.last()?;
        let mut registers = named.into_iter().chain(last + 1..super::codes::REGISTERS);
        let mut coordinates: Vec<Value> =
            registers.by_ref().take(count).map(|register| self.register(register)).collect();
        if instruction.row.traits.contains(Traits::LEVEL) {
            let (level, zero) = (self.register(registers.next()?), self.b.constant(Type::I32, 0));
            self.expect_equal(level, zero, "image", "source code has only an image's first level of detail");
        }
        let mut args = vec![image];
        if imaging == Imaging::Sample {
            let words = self.words(instruction, Slot::Sampler)?;
            args.push(self.sampler(&words)?);
            for coordinate in &mut coordinates {
                let float = self.b.bitcast(Type::F32, *coordinate);
                *coordinate = self.b.apply(Op::Intrinsic(&COORDINATE), &[float]);
            }
        }
        if let [first, _, _] = *coordinates {
            coordinates.push(self.b.constant(self.b[first].ty, 0));
        }
        args.push(self.b.vector(&coordinates));
        let (mask, texel) = (instruction.modifier(Modifier::Dmask), Type::I32.vector(4));
        let channels = (0..4).filter(|channel| mask >> channel & 1 == 1);
        if imaging == Imaging::Write {
            let mut words = [self.b.constant(Type::I32, 0); 4];
            channels
                .zip(self.words(instruction, Slot::Data)?)
                .for_each(|(channel, word)| words[channel as usize] = word);
            args.push(self.b.vector(&words));
            self.pinned(Builtin::Store.into(), Type::VOID, &args);
            return Some(());
        }
        let builtin = if imaging == Imaging::Sample { Builtin::SampleLevel } else { Builtin::LoadMutable };
        let read = self.pinned(Op::Builtin(Call { stays: true, ..Call::of(builtin) }), texel, &args);
        let words: Vec<Value> = channels.map(|channel| self.b.extract(read, channel)).collect();
        let value = (!words.is_empty()).then(|| self.b.vector(&words))?;
        self.write(instruction.operand(Slot::Dst)?, value)
    }
}
