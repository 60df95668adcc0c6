//! Images, interpolation and export.

use super::memory::data;
use super::vector::{CLAMP, LONG_SOURCES, SCALE, SELECT, VOP3_8, VOP3_10};
use super::*;
use crate::isa::{Class::*, Modifier::*, Slot::*, sets::*};

pub const EXPORT_MASK: Bits = bits(0, 4);

const fn image_fields(sampler: u8) -> [(Slot, Field); 5] {
    [
        (Dst, data(40, 16)),
        (Data, data(40, 16)),
        (Address, vgpr(32)),
        (Resource, aligned(48, 5, 4)),
        (Sampler, aligned(sampler, 5, 4)),
    ]
}

const MIMG: Format =
    format("MIMG", Mimg, (0x3c, 6), 8, bits(18, 7)).on(GFX10.before()).fields(&image_fields(53)).settings(&[
        field(Dmask, bits(8, 4)),
        field(Dimension, bits(3, 3)).on(GFX10),
        flag(Unorm, 12),
        flag(Glc, 13),
        flag(Slc, 25),
        flag(Dlc, 7).on(GFX10),
        flag(SystemCoherent, 7).on(GFX90A),
        flag(R128, 15).on(GFX9.before().or(GFX10)),
        flag(A16, 15).on(GFX9),
        flag(A16, 62).on(GFX10),
        flag(Tfe, 16).on(GFX90A.before().or(GFX10)),
        flag(Lwe, 17),
        flag(Da, 14).on(GFX10.before()),
        flag(D16, 63).on(GFX8.onward()),
    ]);
const MIMG10: Format = Format { opcode: bits(18, 7).then(bit(0)), ..MIMG.on(GFX10) };
const MIMG11: Format = Format { opcode: bits(18, 8), ..MIMG.on(GFX11).fields(&image_fields(58)) }.settings(&[
    field(Dmask, bits(8, 4)),
    field(Dimension, bits(2, 3)),
    flag(Unorm, 7),
    flag(Glc, 14),
    flag(Slc, 12),
    flag(Dlc, 13),
    flag(R128, 15),
    flag(A16, 16),
    flag(Tfe, 53),
    flag(Lwe, 54),
    flag(D16, 17),
]);

const VIMAGE_FIELDS: &[(Slot, Field)] =
    &[(Dst, vgpr(32)), (Data, vgpr(32)), (Address, vgpr(64)), (Resource, plain(41, 7)), (Sampler, plain(55, 7))];
const SHAPE: [Setting; 2] = [field(Dmask, bits(22, 4)), field(Dimension, bits(0, 3))];
const VIMAGE: Format =
    Format { more_addresses: &[9, 10, 11, 7], ..format("VIMAGE", Mimg, (0x34, 6), 12, bits(14, 8)).on(GFX12) }
        .fields(VIMAGE_FIELDS)
        .settings(with_policy!(
            [SHAPE[0], SHAPE[1]],
            50,
            7,
            [flag(R128, 4), flag(A16, 6), flag(Tfe, 55), flag(D16, 5)]
        ));
const VSAMPLE: Format =
    Format { more_addresses: &[9, 10, 11], ..format("VSAMPLE", Sample, (0x39, 6), 12, bits(14, 8)).on(GFX12) }
        .fields(VIMAGE_FIELDS)
        .settings(with_policy!(
            [SHAPE[0], SHAPE[1], flag(Unorm, 13)],
            50,
            7,
            [flag(R128, 4), flag(A16, 6), flag(Tfe, 3), flag(Lwe, 40), flag(D16, 5)]
        ));

/// With so many more words, each of whose bytes names an address register. `count` is where their number is.
const fn scattered(image: Format, count: Bits, words: u8) -> Format {
    const BYTES: &[u8] = &[8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19];
    Format {
        size: 8 + 4 * words,
        more_addresses: BYTES.split_at(4 * words as usize).0,
        ..image.when(count, words as u32)
    }
}

/// A ray query has fixed values for most of an image's settings.
const fn ray(image: Format, idle: u128, settings: &'static [Setting]) -> Format {
    Format { idle, ..image.of(Bvh).settings(settings) }
}

const BVH10: Format = ray(MIMG10, 0x9f00, &[flag(A16, 62)]);
const BVH11: Format = ray(MIMG11, 0x8f80, &[flag(A16, 16)]);

const fn attribute(number: u8, channel: u8) -> Field {
    Field { bits: bits(channel, 2).then(bits(number, 6)), ..plain(0, 0) }
}

const fn interpolation(sets: Sets, prefix: u32, form: Form) -> Format {
    const FIELDS: &[(Slot, Field)] = &[(Dst, vgpr(18)), (Src1, vgpr(0)), (Imm, plain(8, 8))];
    Format { form, ..format("VINTRP", Vintrp, (prefix, 6), 4, bits(16, 2)).on(sets).fields(FIELDS) }
}

const fn long_interpolation(vop3: Format, sets: Sets, opcode_base: u16) -> Format {
    const FIELDS: &[(Slot, Field)] =
        &[(Dst, vgpr(0)), (Src1, plain(41, 9)), (Imm, attribute(32, 38)), (Src2, plain(50, 9))];
    let base = Format { opcode_base, ..vop3.on(sets).fields(FIELDS) };
    if opcode_base == 0 {
        base.of(Vintrp16).settings(const { &[flag(HighHalf, 40), CLAMP, SCALE, SELECT] })
    } else {
        Format { form: Form::Long, ..base.of(Vintrp).settings(&[CLAMP, SCALE]) }
    }
}

const fn export(sets: Sets, prefix: u32) -> Format {
    const FIELDS: &[(Slot, Field)] =
        &[(Imm, plain(4, 6)), (Src0, vgpr(32)), (Src1, vgpr(40)), (Src2, vgpr(48)), (Src3, vgpr(56))];
    const SETTINGS: &[Setting] = &[
        flag(Done, 11),
        flag(Compr, 10).on(GFX11.before()),
        flag(Vm, 12).on(GFX11.before()),
        flag(RowEnable, 13).on(GFX11.onward()),
    ];
    format("EXP", Exp, (prefix, 6), 8, NO_BITS).on(sets).fields(FIELDS).settings(SETTINGS)
}

const fn negated(source: SourceModifiers) -> SourceModifiers {
    SourceModifiers { abs: NO_BITS, ..source }
}

pub const FORMATS: &[Format] = &[
    MIMG,
    scattered(MIMG10, bits(1, 2), 0),
    scattered(MIMG10, bits(1, 2), 1),
    scattered(MIMG10, bits(1, 2), 2),
    scattered(MIMG10, bits(1, 2), 3),
    scattered(MIMG11, bit(0), 0),
    scattered(MIMG11, bit(0), 1),
    VIMAGE,
    VSAMPLE,
    scattered(BVH10, bits(1, 2), 0),
    scattered(BVH10, bits(1, 2), 2),
    scattered(BVH10, bits(1, 2), 3),
    scattered(BVH11, bit(0), 0),
    scattered(BVH11, bit(0), 1),
    ray(VIMAGE, 0x03c0_0010, &[flag(A16, 6)]),
    interpolation(GFX6_7, 0x32, Form::Only),
    interpolation(GFX8_9, 0x35, Form::Short),
    interpolation(GFX10, 0x32, Form::Short),
    long_interpolation(VOP3_8, GFX8_9, 0x270),
    long_interpolation(VOP3_8, GFX8_9, 0),
    long_interpolation(VOP3_10, GFX10, 0x200),
    long_interpolation(VOP3_10, GFX10, 0),
    Format {
        sources: const { &[negated(LONG_SOURCES[0]), negated(LONG_SOURCES[1]), negated(LONG_SOURCES[2])] },
        ..format("VINTERP", Vinterp, (0xcd, 8), 8, bits(16, 7)).on(GFX11.onward()).fields(VOP3_10.fields)
    }
    .settings(&[flag(Clamp, 15), SELECT, field(WaitExp, bits(8, 3))]),
    format("LDSDIR", Ldsdir, (0xce, 8), 4, bits(20, 2))
        .on(GFX11.onward())
        .fields(&[(Dst, vgpr(0)), (Imm, plain(8, 8))])
        .settings(&[
            field(WaitVdst, bits(16, 4)).on(GFX11),
            field(WaitVaVdst, bits(16, 4)).on(GFX12),
            flag(WaitVmVsrc, 23).on(GFX12),
        ]),
    export(GFX8_9, 0x31),
    export(GFX6_7.or(RDNA), 0x3e),
];
