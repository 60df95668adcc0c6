//! Vector arithmetic.

use super::*;
use crate::isa::{Class::*, Modifier::*, Slot::*, sets::*};

/// The fields of a short instruction, with its sources where they are given.
const fn short_fields(first: Field, second: Field) -> [(Slot, Field); 7] {
    [
        (Dst, vgpr(17)),
        (ScalarDst, VCC),
        (CarryDst, VCC),
        (Src0, first),
        (Src1, second),
        (MaskSrc, VCC),
        (Constant, LITERAL),
    ]
}

const SHORT: &[(Slot, Field)] = &short_fields(plain(0, 9), vgpr(9));
/// A lane read has a scalar result in place of the vector one.
const SHORT_TO_SCALAR: &[(Slot, Field)] =
    &[(ScalarDst, plain(17, 8)), SHORT[0], SHORT[2], SHORT[3], SHORT[4], SHORT[5], SHORT[6]];

const fn short(name: &'static str, class: Class, prefix: (u32, u8), opcode: Bits) -> Format {
    Format { form: Form::Short, ..format(name, class, prefix, 4, opcode).fields(SHORT_TO_SCALAR) }
}

const VOP1: Format = short("VOP1", Vop1, (0x3f, 7), bits(9, 8));
const VOPC: Format = short("VOPC", Vopc, (0x3e, 7), bits(17, 8)).fields(SHORT);
const VOP2: Format = short("VOP2", Vop2, (0, 1), bits(25, 6));

const fn long_fields(first: Field) -> [(Slot, Field); 7] {
    let third = plain(50, 9);
    [
        (Dst, vgpr(0)),
        (ScalarDst, plain(0, 8)),
        (CarryDst, plain(8, 7)),
        (Src0, first),
        (Src1, plain(41, 9)),
        (Src2, third),
        (MaskSrc, third),
    ]
}

pub const LONG_SOURCES: &[SourceModifiers] = &[source(Src0, 61, 8), source(Src1, 62, 9), source(Src2, 63, 10)];
pub const CLAMP: Setting = flag(Clamp, 15).on(GFX8.onward()).with(Traits::CLAMP);
pub const SCALE: Setting = field(Scale, bits(59, 2)).with(Traits::SCALE);
pub const SELECT: Setting = field(OpSel, bits(11, 4))
    .on(GFX9.onward())
    .with(Traits::SELECT.union(Traits::SELECT_BYTE).union(Traits::LANE_FLAGS));

/// The settings of VOP3 or VOP3P, and then those given.
macro_rules! long_settings {
    (VOP3 $(, $more:expr)*) => {
        &[
            field(TruthTable, bits(61, 3).then(bits(8, 3)).then(bits(59, 2))).with(Traits::TRUTH_TABLE),
            SELECT,
            flag(BoundCtrl, 12).with(Traits::FETCH_FLAGS),
            flag(FetchInactive, 11).with(Traits::FETCH_FLAGS),
            field(ByteSel, bit(12).then(bit(11))).with(Traits::BYTE_SOURCE),
            field(ByteSel, bits(13, 2)).with(Traits::BYTE_DST),
            flag(Clamp, 11).on(GFX6_7).with(Traits::SCALE),
            CLAMP,
            SCALE,
            $($more,)*
        ]
    };
    (VOP3P $(, $more:expr)*) => {
        &[
            field(IndexKey, bits(11, 2)).with(Traits::INDEX_KEY),
            field(OpSel, bits(11, 3)).with(Traits::SELECT),
            field(OpSelHi, SELECT_HIGH).with(Traits::SELECT),
            field(NegLo, bits(61, 3)).with(Traits::NEGATE),
            field(NegHi, bits(8, 3)).with(Traits::NEGATE),
            CLAMP,
            $($more,)*
        ]
    };
    (MIXED $(, $more:expr)*) => {
        &[field(OpSel, bits(11, 3)), field(IsHalf, SELECT_HIGH), CLAMP, $($more,)*]
    };
}

const SELECT_HIGH: Bits = bits(59, 2).then(bit(14));

const fn vop3(sets: Sets, prefix: (u32, u8), opcode: Bits) -> Format {
    const FIELDS: &[(Slot, Field)] = &long_fields(plain(32, 9));
    let base = format("VOP3", Vop3, prefix, 8, opcode).on(sets).fields(FIELDS).settings(const { long_settings!(VOP3) });
    Format { literal: RDNA, sources: LONG_SOURCES, ..base }
}

const VOP3_6: Format = vop3(GFX6_7, (0x34, 6), bits(17, 9));
pub const VOP3_8: Format = vop3(GFX8_9, (0x34, 6), bits(16, 10));
pub const VOP3_10: Format = vop3(RDNA, (0x35, 6), bits(16, 10));

const fn long(vop3: Format, class: Class, opcode_base: u16) -> Format {
    Format { class, opcode_base, form: Form::Long, ..vop3 }
}

/// A comparison that sets only EXEC still names it in the field of its result.
const VOPC_10: Format = Format { idle: code::EXEC as u128, ..long(VOP3_10, Vopc, 0) };

const fn vop3p(sets: Sets, prefix: (u32, u8)) -> Format {
    let base = vop3(sets, prefix, bits(16, 7)).of(Vop3p).settings(const { long_settings!(VOP3P) });
    Format { name: "VOP3P", idle: SELECT_HIGH.mask(), sources: &[], ..base }
}

const VOP3P_9: Format = vop3p(GFX9, (0x1a7, 9));
const VOP3P_10: Format = vop3p(RDNA, (0xcc, 8));

const fn mixed(vop3p: Format) -> Format {
    Format { sources: LONG_SOURCES, ..vop3p.of(Mixed).settings(const { long_settings!(MIXED) }) }
}

/// The fields of a matrix instruction that starts at a bit, with two more for its scales.
const fn matrix_fields(at: u8, result: Field, addend: Field) -> [(Slot, Field); 6] {
    let first = plain(at + 32, 9).or_file(ALL, at + 59, code::AGPR);
    let second = plain(at + 41, 9).or_file(ALL, at + 60, code::AGPR);
    [(Dst, result), (Src0, first), (Src1, second), (Src2, addend), (ScaleA, plain(32, 9)), (ScaleB, plain(41, 9))]
}

const fn accumulating(at: u8) -> [(Slot, Field); 6] {
    matrix_fields(at, vgpr(at).or_file(ALL, at + 15, code::AGPR), plain(at + 50, 9).or_file(ALL, at + 15, code::AGPR))
}

const MFMA: Format = Format { name: "VOP3P-MAI", idle: 0, ..VOP3P_9.of(Mfma).on(UNIFIED_REGISTERS) }.settings(&[
    field(Cbsz, bits(8, 3)),
    field(Abid, bits(11, 4)),
    field(Blgp, bits(61, 3)).without(Traits::NEGATE),
    field(Neg, bits(61, 3)).with(Traits::NEGATE),
]);

/// A short format whose first source is a marker, and is followed by a word with the real source and more.
const fn extended(short: Format, name: &'static str, form: Form, marker: u32) -> Format {
    const FIELDS: &[(Slot, Field)] = &short_fields(vgpr(32), vgpr(9));
    let is_late = matches!((short.class, form), (Vopc, Form::Dpp));
    Format {
        name,
        form,
        size: 8,
        spelled: if is_late { GFX11.onward() } else { ALL },
        literal: ALL.before(),
        ..short.when(bits(0, 9), marker).fields(FIELDS)
    }
}

const SDWA_SOURCES: &[SourceModifiers] = &[
    SourceModifiers { sext: bit(51), ..source(Src0, 52, 53) },
    SourceModifiers { sext: bit(59), ..source(Src1, 60, 61) },
];
const SDWA_FIELDS: &[(Slot, Field)] =
    &short_fields(vgpr(32).or_file(GFX9.onward(), 55, 0), vgpr(9).or_file(GFX9.onward(), 63, 0));
const SDWA_SETTINGS: &[Setting] = &[
    flag(Clamp, 45),
    field(Scale, bits(46, 2)).on(GFX9.onward()).with(Traits::SCALE),
    field(DstSel, bits(40, 3)).with(Traits::SDWA),
    field(DstUnused, bits(43, 2)).with(Traits::SDWA),
    field(Src0Sel, bits(48, 3)),
    field(Src1Sel, bits(56, 3)),
];

const fn sdwa(short: Format) -> Format {
    let base = extended(short, "SDWA", Form::Sdwa, 0xf9).on(GFX8.to(GFX10)).fields(SDWA_FIELDS).settings(SDWA_SETTINGS);
    Format { sources: SDWA_SOURCES, idle: bits(40, 3).place(Modifier::WHOLE), ..base }
}

const SDWA_COMPARE: Format = Format {
    idle: 0,
    ..sdwa(VOPC).settings(const { &[flag(Clamp, 45).on(GFX8), SDWA_SETTINGS[4], SDWA_SETTINGS[5]] })
};

/// The settings of a DPP16 word that starts at a bit.
const fn lane_settings(at: u8) -> [Setting; 5] {
    [
        field(Lanes, bits(at + 8, 9)),
        field(RowMask, bits(at + 28, 4)),
        field(BankMask, bits(at + 24, 4)),
        flag(BoundCtrl, at + 19),
        flag(FetchInactive, at + 18).on(RDNA),
    ]
}

const fn dpp(short: Format) -> Format {
    const SOURCES: &[SourceModifiers] = &[source(Src0, 52, 53), source(Src1, 54, 55)];
    Format {
        sources: SOURCES,
        ..extended(short, "DPP16", Form::Dpp, 0xfa).on(GFX8.onward()).settings(const { &lane_settings(32) })
    }
}

/// The marker of DPP8 is 0xe9, or 0xea to read inactive lanes too.
const fn dpp8(short: Format, marker: u32) -> Format {
    extended(short, "DPP8", Form::Dpp, marker)
        .on(RDNA)
        .settings(const { &[field(EightLanes, bits(40, 24)), flag(FetchInactive, 1)] })
}

const fn long_dpp(long: Format, name: &'static str, marker: u32, settings: &'static [Setting]) -> Format {
    const FIELDS: &[(Slot, Field)] = &long_fields(vgpr(64));
    let base = long.on(GFX11.onward()).when(bits(32, 9), marker).fields(FIELDS).settings(settings);
    Format { name, form: Form::LongDpp, size: 12, literal: ALL.before(), ..base }
}

const LANES: [Setting; 5] = lane_settings(64);

/// The three formats that add a word of DPP to a long one.
macro_rules! long_dpp {
    ($long:expr, $kind:ident) => {{
        const EIGHT: &[Setting] = long_settings!($kind, field(EightLanes, bits(72, 24)), flag(FetchInactive, 33));
        const SIXTEEN: &[Setting] = long_settings!($kind, LANES[0], LANES[1], LANES[2], LANES[3], LANES[4]);
        [
            long_dpp($long, "VOP3-DPP16", 0xfa, SIXTEEN),
            long_dpp($long, "VOP3-DPP8", 0xe9, EIGHT),
            long_dpp($long, "VOP3-DPP8", 0xea, EIGHT),
        ]
    }};
}

const fn dual(form: Form, opcode: Bits) -> Format {
    Format { form, literal: ALL, ..format("VOPD", Vopd, (0x32, 6), 8, opcode).on(GFX11.onward()) }
}

/// The second half's result is odd if the first's is even, and even if that is odd.
const fn second_fields(parity: u16) -> [(Slot, Field); 4] {
    [
        (Dst, Field { base: code::VGPR + parity, ..aligned(49, 7, 2) }),
        (Src0, plain(32, 9)),
        (Src1, vgpr(41)),
        (Constant, LITERAL),
    ]
}

pub const FORMATS: &[&[Format]] = &[
    &[VOP1, VOPC, VOP2],
    &[VOP3_6, long(VOP3_6, Vopc, 0), long(VOP3_6, Vop2, 0x100), long(VOP3_6, Vop1, 0x180)],
    &[VOP3_8, long(VOP3_8, Vopc, 0), long(VOP3_8, Vop2, 0x100), long(VOP3_8, Vop1, 0x140)],
    &[VOP3_10, VOPC_10, long(VOP3_10, Vop2, 0x100), long(VOP3_10, Vop1, 0x180)],
    &[VOP3P_9, VOP3P_10, mixed(VOP3P_9), mixed(VOP3P_10)],
    &[
        MFMA.fields(&accumulating(0)),
        // CDNA 1 accumulates only in its own registers.
        MFMA.on(GFX908).fields(&matrix_fields(
            0,
            vgpr(0).or_file(ALL, 23, code::AGPR),
            plain(50, 9).or_file(ALL, 23, code::AGPR),
        )),
        MFMA.of(SparseMfma)
            .fields(&matrix_fields(0, accumulating(0)[0].1, plain(50, 9)))
            .settings(MFMA.settings.split_at(2).0),
        Format {
            size: 16,
            opcode: bits(80, 7),
            idle: bit(75).mask(),
            ..MFMA.of(ScaledMfma).when(bits(16, 7), 0x2c).when(bits(87, 9), 0x1a7)
        }
        .fields(&accumulating(64))
        .settings(&[
            field(OpSel, bits(11, 3)),
            field(OpSelHi, SELECT_HIGH),
            field(Cbsz, bits(72, 3)),
            field(Blgp, bits(125, 3)),
        ]),
    ],
    &[
        sdwa(VOP1),
        sdwa(VOP2),
        SDWA_COMPARE.on(GFX8),
        SDWA_COMPARE.on(GFX9.to(GFX10)).when(bit(47), 0),
        SDWA_COMPARE
            .on(GFX9.to(GFX10))
            .when(bit(47), 1)
            .fields(const { &[(ScalarDst, plain(40, 7)), SDWA_FIELDS[3], SDWA_FIELDS[4]] }),
    ],
    &[dpp(VOP1), dpp(VOPC), dpp(VOP2)],
    &[dpp8(VOP1, 0xe9), dpp8(VOPC, 0xe9), dpp8(VOP2, 0xe9), dpp8(VOP1, 0xea), dpp8(VOPC, 0xea), dpp8(VOP2, 0xea)],
    &long_dpp!(VOP3_10, VOP3),
    &long_dpp!(VOPC_10, VOP3),
    &long_dpp!(long(VOP3_10, Vop2, 0x100), VOP3),
    &long_dpp!(long(VOP3_10, Vop1, 0x180), VOP3),
    &long_dpp!(VOP3P_10, VOP3P),
    &long_dpp!(mixed(VOP3P_10), MIXED),
    &[
        dual(Form::First, bits(22, 4)).fields(&[
            (Dst, vgpr(56)),
            (Src0, plain(0, 9)),
            (Src1, vgpr(9)),
            (Constant, LITERAL),
        ]),
        dual(Form::Second, bits(17, 5)).when(bit(56), 0).fields(&second_fields(1)),
        dual(Form::Second, bits(17, 5)).when(bit(56), 1).fields(&second_fields(0)),
    ],
];
