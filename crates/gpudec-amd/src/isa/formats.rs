//! The encodings: how each is recognised, and where its fields lie.

use super::Class;
use super::Modifier::{self, *};
use super::Slot::{self, *};
use super::registers::code;
use crate::Generations;

/// A run of bits in an instruction's first two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    low: u8,
    width: u8,
}

const fn bits(low: u8, width: u8) -> Bits {
    Bits { low, width }
}

const fn bit(position: u8) -> Bits {
    bits(position, 1)
}

impl Bits {
    pub fn largest(self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }

    pub fn get(self, word: u64) -> u32 {
        (word >> self.low) as u32 & self.largest()
    }

    pub fn put(self, value: u32) -> Option<u64> {
        (value <= self.largest()).then_some(u64::from(value) << self.low)
    }
}

/// Holds an operand code, as `base + scale * bits`. A field of no bits stands for a fixed operand.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub bits: Bits,
    pub base: u16,
    pub scale: u16,
}

const fn plain(low: u8, width: u8) -> Field {
    Field { bits: bits(low, width), base: 0, scale: 1 }
}

const fn vgpr(low: u8) -> Field {
    Field { base: code::VGPR, ..plain(low, 8) }
}

const fn aligned(low: u8, width: u8, scale: u16) -> Field {
    Field { scale, ..plain(low, width) }
}

const VCC: Field = Field { base: code::VCC, ..plain(0, 0) };
const LITERAL: Field = Field { base: code::LITERAL, ..plain(0, 0) };

/// The bits that negate a source, take its magnitude, or extend its sign.
#[derive(Clone, Copy, Debug)]
pub struct SourceModifiers {
    pub slot: Slot,
    pub neg: Bits,
    pub abs: Bits,
    pub sext: Option<Bits>,
}

const fn source(slot: Slot, neg: u8, abs: u8, sext: Option<Bits>) -> SourceModifiers {
    SourceModifiers { slot, neg: bit(neg), abs: bit(abs), sext }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Only,
    Short,
    Long,
    Sdwa,
    Dpp,
}

impl Form {
    pub const SUFFIXES: [(Form, &'static str); 4] =
        [(Form::Short, "_e32"), (Form::Long, "_e64"), (Form::Sdwa, "_sdwa"), (Form::Dpp, "_dpp")];
}

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub generations: Generations,
    pub class: Class,
    pub form: Form,
    /// The first word has `pattern` under `mask`.
    pub mask: u32,
    pub pattern: u32,
    /// In bytes, without a literal. Only four-byte formats can have one.
    pub size: u8,
    pub opcode: Bits,
    /// What this format adds to the opcodes of its class.
    pub opcode_base: u16,
    pub fields: &'static [(Slot, Field)],
    pub sources: &'static [SourceModifiers],
    /// In the order of the assembly text.
    pub modifiers: &'static [(Modifier, Bits)],
}

impl Format {
    pub fn field(&self, slot: Slot) -> Option<Field> {
        self.fields.iter().find(|field| field.0 == slot).map(|field| field.1)
    }

    pub fn modifier(&self, modifier: Modifier) -> Option<Bits> {
        self.modifiers.iter().find(|entry| entry.0 == modifier).map(|entry| entry.1)
    }
}

/// `prefix` is the top `length` bits of the first word.
const fn format(
    class: Class,
    (prefix, length): (u32, u32),
    size: u8,
    opcode: Bits,
    fields: &'static [(Slot, Field)],
) -> Format {
    let (mask, pattern) = (!(u32::MAX >> length), prefix << (32 - length));
    Format {
        generations: Generations::GFX8,
        class,
        form: Form::Only,
        mask,
        pattern,
        size,
        opcode,
        opcode_base: 0,
        fields,
        sources: &[],
        modifiers: &[],
    }
}

const VOP1: Format = Format {
    form: Form::Short,
    ..format(Class::Vop1, (0x3f, 7), 4, bits(9, 8), &[(Dst, vgpr(17)), (ScalarDst, plain(17, 8)), (Src0, plain(0, 9))])
};
const VOPC: Format = Format {
    form: Form::Short,
    ..format(Class::Vopc, (0x3e, 7), 4, bits(17, 8), &[(ScalarDst, VCC), (Src0, plain(0, 9)), (Src1, vgpr(9))])
};
const VOP2: Format = Format {
    form: Form::Short,
    fields: &[
        (Dst, vgpr(17)),
        (CarryDst, VCC),
        (Src0, plain(0, 9)),
        (Src1, vgpr(9)),
        (MaskSrc, VCC),
        (Constant, LITERAL),
    ],
    ..format(Class::Vop2, (0, 1), 4, bits(25, 6), &[])
};

const VOP3: Format = Format {
    fields: &[
        (Dst, vgpr(0)),
        (ScalarDst, plain(0, 8)),
        (CarryDst, plain(8, 7)),
        (Src0, plain(32, 9)),
        (Src1, plain(41, 9)),
        (Src2, plain(50, 9)),
        (MaskSrc, plain(50, 9)),
    ],
    sources: &[source(Src0, 61, 8, None), source(Src1, 62, 9, None), source(Src2, 63, 10, None)],
    modifiers: &[(Clamp, bit(15)), (Scale, bits(59, 2))],
    ..format(Class::Vop3, (0x34, 6), 8, bits(16, 10), &[])
};
const LONG_INTERPOLATION: Format = Format {
    class: Class::Vintrp16,
    fields: &[(Dst, vgpr(0)), (Src1, plain(41, 9)), (Imm, plain(32, 8)), (Src2, plain(50, 9))],
    modifiers: &[(HighHalf, bit(40)), (Clamp, bit(15)), (Scale, bits(59, 2))],
    ..VOP3
};

const fn long(class: Class, opcode_base: u16) -> Format {
    Format { class, opcode_base, form: Form::Long, ..VOP3 }
}

/// A short format whose first source is a marker, and is followed by a word with the real source and more.
const fn extended(
    short: Format,
    form: Form,
    marker: u32,
    sources: &'static [SourceModifiers],
    modifiers: &'static [(Modifier, Bits)],
) -> Format {
    const FIELDS: &[(Slot, Field)] =
        &[(Dst, vgpr(17)), (ScalarDst, VCC), (CarryDst, VCC), (Src0, vgpr(32)), (Src1, vgpr(9)), (MaskSrc, VCC)];
    Format {
        form,
        mask: short.mask | 0x1ff,
        pattern: short.pattern | marker,
        size: 8,
        fields: FIELDS,
        sources,
        modifiers,
        ..short
    }
}

const fn sdwa(short: Format, modifiers: &'static [(Modifier, Bits)]) -> Format {
    const SOURCES: &[SourceModifiers] = &[source(Src0, 52, 53, Some(bit(51))), source(Src1, 60, 61, Some(bit(59)))];
    extended(short, Form::Sdwa, 0xf9, SOURCES, modifiers)
}

const fn dpp(short: Format) -> Format {
    const SOURCES: &[SourceModifiers] = &[source(Src0, 52, 53, None), source(Src1, 54, 55, None)];
    const MODIFIERS: &[(Modifier, Bits)] =
        &[(Lanes, bits(40, 9)), (RowMask, bits(60, 4)), (BankMask, bits(56, 4)), (BoundCtrl, bit(51))];
    extended(short, Form::Dpp, 0xfa, SOURCES, MODIFIERS)
}

const SDWA_CLAMP: (Modifier, Bits) = (Clamp, bit(45));
const DST_SEL: (Modifier, Bits) = (DstSel, bits(40, 3));
const DST_UNUSED: (Modifier, Bits) = (DstUnused, bits(43, 2));
const SRC0_SEL: (Modifier, Bits) = (Src0Sel, bits(48, 3));
const SRC1_SEL: (Modifier, Bits) = (Src1Sel, bits(56, 3));

const DS: Format = Format {
    modifiers: &[(ByteOffset, bits(0, 16)), (Gds, bit(16))],
    ..format(
        Class::Ds,
        (0x36, 6),
        8,
        bits(17, 8),
        &[(Dst, vgpr(56)), (Address, vgpr(32)), (Data, vgpr(40)), (Data1, vgpr(48))],
    )
};
const BUFFER_FIELDS: &[(Slot, Field)] =
    &[(Dst, vgpr(40)), (Data, vgpr(40)), (Address, vgpr(32)), (Resource, aligned(48, 5, 4)), (Offset, plain(56, 8))];

/// In a scalar load, whether the offset is a number and not a register.
pub const SMEM_IS_IMMEDIATE: Bits = bit(17);
pub const EXPORT_MASK: Bits = bits(0, 4);

/// A word belongs to the first format that matches it and knows its opcode.
pub const FORMATS: &[Format] = &[
    format(Class::Sop1, (0x17d, 9), 4, bits(8, 8), &[(Dst, plain(16, 7)), (Src0, plain(0, 8))]),
    format(Class::Sopc, (0x17e, 9), 4, bits(16, 7), &[(Src0, plain(0, 8)), (Src1, plain(8, 8)), (Imm, plain(8, 8))]),
    format(Class::Sopp, (0x17f, 9), 4, bits(16, 7), &[(Imm, plain(0, 16))]),
    format(
        Class::Sopk,
        (0xb, 4),
        4,
        bits(23, 5),
        &[(Dst, plain(16, 7)), (Src0, plain(16, 7)), (Imm, plain(0, 16)), (Constant, LITERAL)],
    ),
    format(Class::Sop2, (0x2, 2), 4, bits(23, 7), &[(Dst, plain(16, 7)), (Src0, plain(0, 8)), (Src1, plain(8, 8))]),
    Format {
        fields: &[
            (Dst, plain(6, 7)),
            (Data, plain(6, 7)),
            (Imm, plain(6, 7)),
            (Address, aligned(0, 6, 2)),
            (Resource, aligned(0, 6, 2)),
            (Offset, plain(32, 20)),
        ],
        modifiers: &[(Glc, bit(16))],
        ..format(Class::Smem, (0x30, 6), 8, bits(18, 8), &[])
    },
    VOP1,
    VOPC,
    VOP2,
    Format {
        form: Form::Short,
        ..format(Class::Vintrp, (0x35, 6), 4, bits(16, 2), &[(Dst, vgpr(18)), (Src1, vgpr(0)), (Imm, plain(8, 8))])
    },
    VOP3,
    long(Class::Vopc, 0),
    long(Class::Vop2, 0x100),
    long(Class::Vop1, 0x140),
    Format {
        class: Class::Vintrp,
        opcode_base: 0x270,
        form: Form::Long,
        modifiers: VOP3.modifiers,
        ..LONG_INTERPOLATION
    },
    LONG_INTERPOLATION,
    sdwa(VOP1, &[SDWA_CLAMP, DST_SEL, DST_UNUSED, SRC0_SEL]),
    sdwa(VOPC, &[SDWA_CLAMP, SRC0_SEL, SRC1_SEL]),
    sdwa(VOP2, &[SDWA_CLAMP, DST_SEL, DST_UNUSED, SRC0_SEL, SRC1_SEL]),
    dpp(VOP1),
    dpp(VOPC),
    dpp(VOP2),
    DS,
    Format { class: Class::DsPair, modifiers: &[(Offset0, bits(0, 8)), (Offset1, bits(8, 8)), (Gds, bit(16))], ..DS },
    Format { class: Class::DsSwizzle, modifiers: &[(Swizzle, bits(0, 16)), (Gds, bit(16))], ..DS },
    Format {
        modifiers: &[(Glc, bit(16)), (Slc, bit(17))],
        ..format(
            Class::Flat,
            (0x37, 6),
            8,
            bits(18, 7),
            &[(Dst, vgpr(56)), (Returned, vgpr(56)), (Address, vgpr(32)), (Data, vgpr(40))],
        )
    },
    Format {
        modifiers: &[
            (Idxen, bit(13)),
            (Offen, bit(12)),
            (ByteOffset, bits(0, 12)),
            (Glc, bit(14)),
            (Slc, bit(17)),
            (Lds, bit(16)),
            (Tfe, bit(55)),
        ],
        ..format(Class::Mubuf, (0x38, 6), 8, bits(18, 7), BUFFER_FIELDS)
    },
    Format {
        modifiers: &[
            (BufferFormat, bits(19, 7)),
            (Idxen, bit(13)),
            (Offen, bit(12)),
            (ByteOffset, bits(0, 12)),
            (Glc, bit(14)),
            (Slc, bit(54)),
            (Tfe, bit(55)),
        ],
        ..format(Class::Mtbuf, (0x3a, 6), 8, bits(15, 4), BUFFER_FIELDS)
    },
    Format {
        fields: &[
            (Dst, vgpr(40)),
            (Data, vgpr(40)),
            (Address, vgpr(32)),
            (Resource, aligned(48, 5, 4)),
            (Sampler, aligned(53, 5, 4)),
        ],
        modifiers: &[
            (Dmask, bits(8, 4)),
            (Unorm, bit(12)),
            (Glc, bit(13)),
            (Slc, bit(25)),
            (R128, bit(15)),
            (Tfe, bit(16)),
            (Lwe, bit(17)),
            (Da, bit(14)),
            (D16, bit(63)),
        ],
        ..format(Class::Mimg, (0x3c, 6), 8, bits(18, 7), &[])
    },
    Format {
        fields: &[(Imm, plain(4, 6)), (Src0, vgpr(32)), (Src1, vgpr(40)), (Src2, vgpr(48)), (Src3, vgpr(56))],
        modifiers: &[(Done, bit(11)), (Compr, bit(10)), (Vm, bit(12))],
        ..format(Class::Exp, (0x31, 6), 8, bits(0, 0), &[])
    },
];
