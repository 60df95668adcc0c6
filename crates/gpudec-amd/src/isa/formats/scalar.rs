//! Scalar arithmetic, control and memory.

use super::*;
use crate::isa::{Class::*, Modifier::*, Slot::*, sets::*};

const fn number(notation: Immediate, low: u8, width: u8) -> Field {
    Field { number: Some(notation), ..plain(low, width) }
}

/// The fields of a scalar memory instruction, with those given for its offset.
macro_rules! with_offset {
    ($($offset:expr),+) => {
        &[$($offset,)+ (Dst, plain(6, 7)), (Data, plain(6, 7)), (Imm, plain(6, 7)), (Address, aligned(0, 6, 2)), (Resource, aligned(0, 6, 2))]
    };
}

const fn smrd(offset: Field) -> [(Slot, Field); 4] {
    [(Dst, plain(15, 7)), (Address, aligned(9, 6, 2)), (Resource, aligned(9, 6, 2)), (Offset, offset)]
}

const SMRD: Format = format("SMRD", Smem, (0x18, 5), 4, bits(22, 5)).on(GFX6_7);
const SMEM8: Format = format("SMEM", Smem, (0x30, 6), 8, bits(18, 8)).on(GFX8_9).settings(&[flag(Glc, 16)]);
const SMEM10: Format = format("SMEM", Smem, (0x3d, 6), 8, bits(18, 8)).fields(with_offset!((Offset, plain(57, 7))));
const SMEM12: Format = Format { opcode: bits(13, 6), ..SMEM10.on(GFX12) };

const IS_IMMEDIATE: Bits = bit(17);
const OFFSET_REGISTER: Bits = bits(57, 7);
const OFFSET10: &[Setting] = &[
    field(Displacement, bits(32, 21)),
    flag(Glc, 16).on(GFX10),
    flag(Dlc, 14).on(GFX10),
    flag(Glc, 14).on(GFX11),
    flag(Dlc, 13).on(GFX11),
];
const CACHE10: &[Setting] = OFFSET10.split_at(1).1;
const IMMEDIATE21: &[(Slot, Field)] = with_offset!((Offset, number(Immediate::Displacement, 32, 21)));

pub const FORMATS: &[Format] = &[
    format("SOP1", Sop1, (0x17d, 9), 4, bits(8, 8)).fields(&[(Dst, plain(16, 7)), (Src0, plain(0, 8))]),
    format("SOPC", Sopc, (0x17e, 9), 4, bits(16, 7)).fields(&[
        (Src0, plain(0, 8)),
        (Src1, plain(8, 8)),
        (Imm, plain(8, 8)),
    ]),
    format("SOPP", Sopp, (0x17f, 9), 4, bits(16, 7)).fields(&[(Imm, plain(0, 16))]),
    format("SOPK", Sopk, (0xb, 4), 4, bits(23, 5)).fields(&[
        (Dst, plain(16, 7)),
        (Src0, plain(16, 7)),
        (Imm, plain(0, 16)),
        (Constant, LITERAL),
    ]),
    format("SOP2", Sop2, (0x2, 2), 4, bits(23, 7)).fields(&[
        (Dst, plain(16, 7)),
        (Src0, plain(0, 8)),
        (Src1, plain(8, 8)),
        (Constant, LITERAL),
    ]),
    // The offset is a register, a number, or from gfx9 on the sum of both.
    SMRD.when(bit(8), 0).fields(&smrd(plain(0, 7))),
    SMRD.when(bit(8), 1).fields(&smrd(number(Immediate::Unsigned, 0, 8))),
    Format {
        size: 8,
        ..SMRD.on(GFX7).when(bits(0, 9), 0xff).fields(const { &smrd(number(Immediate::Unsigned, 32, 32)) })
    },
    SMEM8.when(IS_IMMEDIATE, 0).fields(with_offset!((Offset, plain(32, 7)))),
    SMEM8.on(GFX8).when(IS_IMMEDIATE, 1).fields(with_offset!((Offset, number(Immediate::Unsigned, 32, 20)))),
    SMEM8.on(GFX9).when(IS_IMMEDIATE, 1).fields(IMMEDIATE21),
    SMEM8
        .on(GFX9)
        .when(IS_IMMEDIATE, 1)
        .when(bit(14), 1)
        .fields(SMEM10.fields)
        .settings(&[field(Displacement, bits(32, 21)), flag(Glc, 16)]),
    Format { spelled: ALL.before(), ..SMEM8.on(GFX9).when(IS_IMMEDIATE, 0).when(bit(14), 1).fields(SMEM10.fields) },
    SMEM10.on(GFX10.to(GFX11)).when(bits(32, 21), 0).settings(CACHE10),
    SMEM10.on(GFX10).when(OFFSET_REGISTER, 125).fields(IMMEDIATE21).settings(CACHE10),
    SMEM10.on(GFX11).when(OFFSET_REGISTER, 124).fields(IMMEDIATE21).settings(CACHE10),
    SMEM10.on(GFX10.to(GFX11)).settings(OFFSET10),
    SMEM12
        .when(OFFSET_REGISTER, 124)
        .fields(with_offset!((Offset, number(Immediate::Displacement, 32, 24))))
        .settings(POLICY12.split_at(1).1),
    SMEM12.settings(POLICY12),
    SMEM12.of(Prefetch).fields(&[
        (Address, aligned(0, 6, 2)),
        (Resource, aligned(0, 6, 2)),
        (Imm, plain(32, 24)),
        (Offset, plain(57, 7)),
        (Data, plain(6, 7)),
    ]),
];

const POLICY12: &[Setting] = &[
    field(Displacement, bits(32, 24)),
    flag(ScaleOffset, 56),
    field(LoadHint, bits(21, 4)),
    field(Scope, bits(21, 2)),
    flag(NonVolatile, 20),
];
