//! The register files, and how instructions number them.

use strum::{EnumString, IntoStaticStr, VariantArray};

use super::data_type::Type;
use crate::Platform::{self, *};

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, VariantArray)]
#[strum(ascii_case_insensitive)]
pub enum File {
    #[strum(serialize = "r")]
    General,
    #[strum(serialize = "null")]
    Null,
    #[strum(serialize = "a")]
    Address,
    #[strum(serialize = "acc")]
    Accumulator,
    #[strum(serialize = "mme")]
    MathAccumulator,
    #[strum(serialize = "f")]
    Flag,
    #[strum(serialize = "ce")]
    ChannelEnable,
    #[strum(serialize = "msg")]
    MessageControl,
    #[strum(serialize = "sp")]
    StackPointer,
    #[strum(serialize = "s")]
    Scalar,
    #[strum(serialize = "sr")]
    State,
    #[strum(serialize = "cr")]
    Control,
    #[strum(serialize = "n")]
    Notification,
    #[strum(serialize = "ip")]
    InstructionPointer,
    #[strum(serialize = "tdr")]
    ThreadDependency,
    #[strum(serialize = "tm")]
    Timestamp,
    #[strum(serialize = "fc")]
    FlowControl,
    #[strum(serialize = "dbg")]
    Debug,
}

impl File {
    /// The code of its first register, and how many it has. All but the general ones share one range of codes.
    fn extent(self, platform: Platform) -> (u8, u16) {
        let by_age = |until: Platform, old: u16, new: u16| if platform <= until { old } else { new };
        match self {
            File::General => (0, by_age(Gen11, 128, 256)),
            File::Null => (0, 1),
            File::Address => (0x10, 1),
            File::Accumulator => (0x20, by_age(Gen11, 2, by_age(XeHpg, 8, 16))),
            // Before Gen11, only a swizzle can name those after the first.
            File::MathAccumulator => (by_age(Gen11, 0x22, 0x28) as u8, by_age(Gen9, 1, by_age(XeHpg, 8, 0))),
            File::Flag => (0x30, by_age(XeHpg, 2, 4)),
            File::ChannelEnable => (0x40, 1),
            File::MessageControl => (0x50, by_age(XeHpc, 8, 2)),
            File::StackPointer => (0x60, by_age(XeLp, 1, 0)),
            File::Scalar => (0x60, by_age(Xe2, 0, 1)),
            File::State => (0x70, by_age(Gen11, 2, 1)),
            File::Control => (0x80, 1),
            File::Notification => (0x90, 1),
            File::InstructionPointer => (0xa0, 1),
            File::ThreadDependency => (0xb0, 1),
            File::Timestamp => (0xc0, 1),
            File::FlowControl => (0xd0, by_age(Gen11, 5, by_age(XeHpc, 4, 3))),
            File::Debug => (0xf0, 1),
        }
    }

    pub fn is_numbered(self) -> bool {
        self.has_elements() && self != File::StackPointer
    }

    pub fn has_elements(self) -> bool {
        !matches!(self, File::Null | File::ChannelEnable | File::InstructionPointer)
    }

    /// The step between the numbers after a register's dot. A few files count it alike for all types.
    pub fn element_bits(self, ty: Option<Type>, platform: Platform) -> u32 {
        let is_fixed = matches!(self, File::ChannelEnable | File::InstructionPointer)
            || matches!(self, File::FlowControl | File::MessageControl) && platform < Xe2;
        if is_fixed { platform.register_bytes() / 4 } else { ty.map_or(32, Type::bits) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Register {
    pub file: File,
    pub number: u8,
}

impl Register {
    pub const NULL: Register = Register { file: File::Null, number: 0 };
    pub const LIST: Register = Register { file: File::Scalar, number: 0 };

    #[inline]
    pub fn decode(is_general: bool, code: u8, platform: Platform) -> Option<Register> {
        File::VARIANTS[usize::from(!is_general)..].iter().take(if is_general { 1 } else { usize::MAX }).find_map(
            |&file| {
                let (first, count) = file.extent(platform);
                Some(Register { file, number: code.checked_sub(first).filter(|&number| u16::from(number) < count)? })
            },
        )
    }

    pub fn encode(self, platform: Platform) -> Option<u8> {
        let (first, count) = self.file.extent(platform);
        (u16::from(self.number) < count).then(|| first + self.number)
    }

    /// Such as `r12` or `null`.
    pub fn named(name: &str) -> Option<Register> {
        let (letters, digits) = name.split_at(name.find(|letter: char| letter.is_ascii_digit()).unwrap_or(name.len()));
        let file: File = letters.parse().ok()?;
        let number = if digits.is_empty() && !file.is_numbered() { 0 } else { digits.parse().ok()? };
        Some(Register { file, number })
    }

    pub fn name(self) -> String {
        let letters: &str = self.file.into();
        if self.file.is_numbered() { format!("{letters}{}", self.number) } else { letters.to_owned() }
    }
}
