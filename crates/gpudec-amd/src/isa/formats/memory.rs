//! The data shares, flat addresses and buffers.

use super::*;
use crate::isa::{Class::*, Modifier::*, Slot::*, sets::*};

/// Data, which may be in accumulation registers if this bit says so.
pub const fn data(low: u8, switch: u8) -> Field {
    vgpr(low).or_file(UNIFIED_REGISTERS, switch, code::AGPR)
}

const DS_FIELDS: &[(Slot, Field)] =
    &[(Dst, data(56, 25)), (Address, vgpr(32)), (Src0, data(32, 25)), (Data, data(40, 25)), (Data1, data(48, 25))];
const GDS: [Setting; 3] = [
    flag(Gds, 16).on(GFX8.to(GFX908)).without(Traits::LOCAL_SHARE),
    flag(Gds, 16).on(UNIFIED_REGISTERS).with(Traits::GLOBAL_SHARE),
    flag(Gds, 17).on(GFX6_7.or(GFX10).or(GFX11)).without(Traits::LOCAL_SHARE),
];

const fn ds(sets: Sets, opcode: Bits) -> [Format; 3] {
    const ONE: &[Setting] = &[field(ByteOffset, bits(0, 16)), GDS[0], GDS[1], GDS[2]];
    const PAIR: &[Setting] = &[field(Offset0, bits(0, 8)), field(Offset1, bits(8, 8)), GDS[0], GDS[1], GDS[2]];
    const SWIZZLE: &[Setting] = &[field(Swizzle, bits(0, 16)), GDS[0], GDS[1], GDS[2]];
    let base = format("DS", Ds, (0x36, 6), 8, opcode).on(sets).fields(DS_FIELDS);
    [base.settings(ONE), base.of(DsPair).settings(PAIR), base.of(DsSwizzle).settings(SWIZZLE)]
}

const TO_LDS: Traits = Traits::MAY_FILL_LDS;

/// The settings of the flat formats up to gfx11, after those given for the offset.
macro_rules! flat_settings {
    ($($offset:expr),+) => {
        &[
            $($offset,)+
            flag(Glc, 16).on(GFX7.to(GFX90A).or(GFX10)),
            flag(Slc, 17).on(GFX7.to(GFX90A).or(GFX10)),
            flag(Dlc, 12).on(GFX10),
            flag(SystemCoherent, 25).on(GFX90A),
            flag(Sc0, 16).on(GFX94),
            flag(Nt, 17).on(GFX94),
            flag(Sc1, 25).on(GFX94),
            flag(Glc, 14).on(GFX11),
            flag(Slc, 15).on(GFX11),
            flag(Dlc, 13).on(GFX11),
            flag(Lds, 13).on(GFX9.to(GFX90A).or(GFX10)).with(TO_LDS),
        ]
    };
}

const UNSIGNED_OFFSET: &[Setting] =
    flat_settings!(field(ByteOffset, bits(0, 12)).on(GFX9.or(GFX11)), field(ByteOffset, bits(0, 11)).on(GFX10));
const SIGNED_OFFSET: &[Setting] =
    flat_settings!(field(SignedOffset, bits(0, 13)).on(GFX9.or(GFX11)), field(SignedOffset, bits(0, 12)).on(GFX10));
const FLAT12: &[Setting] = with_policy!([field(SignedOffset, bits(72, 24)), flag(ScaleOffset, 48)], 50, 7, []);

/// The formats of a generation's flat, global and scratch instructions. `$base` is where the scalar part of the address
/// is, and holds `$off` if there is none.
macro_rules! segments {
    ($format:expr, $segment:expr, $base:expr, $off:expr, [$dst:expr, $address:expr, $data:expr], $flat:expr, $other:expr) => {{
        const fn fields(address: Field, base: Field) -> [(Slot, Field); 5] {
            [(Dst, $dst), (Returned, $dst), (Address, address), (Data, $data), (Base, base)]
        }
        const BASE: Field = Field { bits: $base, ..plain(0, 0) };
        const SCRATCH: Format = $format.of(Scratch).when($segment, 1).settings($other);
        const GLOBAL: Format = $format.of(Global).when($segment, 2).settings($other);
        Segments {
            flat: $format.when($segment, 0).fields(&fields($address, OFF)).settings($flat),
            global: [
                GLOBAL.fields(&fields($address.counting(1), BASE)),
                GLOBAL.when($base, $off).fields(&fields($address, OFF)),
            ],
            scratch: [
                SCRATCH.fields(&fields(OFF, BASE)),
                SCRATCH.when($base, $off).fields(&fields($address, OFF)),
                SCRATCH.when($base, $off).fields(&fields(OFF, OFF)),
                SCRATCH.fields(&fields($address, BASE)),
            ],
        }
    }};
}

struct Segments {
    flat: Format,
    global: [Format; 2],
    /// With a scalar address, a vector one, neither, and both.
    scratch: [Format; 4],
}

impl Segments {
    /// `idle` is what a flat instruction has for its scalar address.
    const fn without_scratch(self, idle: u128) -> [Format; 3] {
        [Format { idle, ..self.flat }, self.global[0], self.global[1]]
    }

    /// Where a bit says whether there is a vector address.
    const fn scratch_by(self, sets: Sets, has_vector: Bits) -> [Format; 4] {
        let [scalar, vector, neither, both] = self.scratch;
        [
            scalar.when(has_vector, 0).on(sets),
            vector.when(has_vector, 1).on(sets),
            neither.when(has_vector, 0).on(sets),
            both.when(has_vector, 1).on(sets),
        ]
    }
}

const FLAT: Format = format("FLAT", Flat, (0x37, 6), 8, bits(18, 7));
const VFLAT: Format = format("VFLAT", Flat, (0x3b, 6), 12, bits(14, 8)).on(GFX12);
const BASE_BITS: Bits = bits(48, 7);
const FLAT9: Segments = segments!(
    FLAT.on(GFX9),
    bits(14, 2),
    BASE_BITS,
    0x7f,
    [data(56, 55), vgpr(32), data(40, 55)],
    UNSIGNED_OFFSET,
    SIGNED_OFFSET
);
const FLAT10: Segments = segments!(
    FLAT.on(GFX10),
    bits(14, 2),
    BASE_BITS,
    0x7d,
    [vgpr(56), vgpr(32), vgpr(40)],
    UNSIGNED_OFFSET,
    SIGNED_OFFSET
);
const FLAT11: Segments = segments!(
    FLAT.on(GFX11),
    bits(16, 2),
    BASE_BITS,
    0x7c,
    [vgpr(56), vgpr(32), vgpr(40)],
    UNSIGNED_OFFSET,
    SIGNED_OFFSET
);
const VFLAT12: Segments =
    segments!(VFLAT, bits(24, 2), bits(0, 7), 0x7c, [vgpr(32), vgpr(64), vgpr(55)], FLAT12, FLAT12);

const BUFFER_FIELDS: &[(Slot, Field)] = &[
    (Dst, data(40, 55)),
    (Data, data(40, 55)),
    (Address, vgpr(32)),
    (Resource, aligned(48, 5, 4)),
    (Offset, plain(56, 8)),
];
const VBUFFER_FIELDS: &[(Slot, Field)] =
    &[(Dst, vgpr(32)), (Data, vgpr(32)), (Address, vgpr(64)), (Resource, plain(41, 7)), (Offset, plain(0, 7))];

/// The settings of a buffer format up to gfx11, with the bit of `slc` on gfx8 and gfx9 and that of `scc`.
macro_rules! buffer_settings {
    ([$($before:expr),*], $slc:literal, $scc:literal, [$($after:expr),*]) => {
        &[
            $($before,)*
            flag(Idxen, 13).on(GFX11.before()),
            flag(Offen, 12).on(GFX11.before()),
            flag(Addr64, 15).on(GFX6_7),
            flag(Idxen, 55).on(GFX11),
            flag(Offen, 54).on(GFX11),
            field(ByteOffset, bits(0, 12)),
            flag(Lds, 16).with(Traits::FROM_LDS),
            flag(Glc, 14).on(GFX94.before().or(RDNA)),
            flag(Slc, 54).on(GFX6_7.or(GFX10)),
            flag(Slc, $slc).on(GFX8.to(GFX90A)),
            flag(Slc, 12).on(GFX11),
            flag(Dlc, 15).on(GFX10),
            flag(Dlc, 13).on(GFX11),
            flag(SystemCoherent, $scc).on(GFX90A),
            flag(Sc0, 14).on(GFX94),
            flag(Nt, $slc).on(GFX94),
            flag(Sc1, $scc).on(GFX94),
            $($after,)*
        ]
    };
}

const MUBUF: Format =
    format("MUBUF", Mubuf, (0x38, 6), 8, bits(18, 7)).fields(BUFFER_FIELDS).settings(buffer_settings!(
        [],
        17,
        15,
        [
            flag(Lds, 16).on(GFX11.before()).with(TO_LDS),
            flag(Tfe, 55).on(GFX90A.before().or(GFX10)).without(Traits::ATOMIC),
            flag(Tfe, 53).on(GFX11).without(Traits::ATOMIC)
        ]
    ));
const MTBUF: Format = format("MTBUF", Mtbuf, (0x3a, 6), 8, bits(15, 4))
    .fields(BUFFER_FIELDS)
    .settings(buffer_settings!([field(BufferFormat, bits(19, 7))], 54, 53, []));
const VBUFFER: Format = format("VBUFFER", Mubuf, (0x31, 6), 12, bits(14, 8)).on(GFX12).fields(VBUFFER_FIELDS);
const VTBUFFER_SETTINGS: &[Setting] = with_policy!(
    [field(BufferFormat, bits(55, 7)), flag(Idxen, 63), flag(Offen, 62), field(SignedOffset, bits(72, 24))],
    50,
    7,
    [flag(Tfe, 22).without(Traits::ATOMIC)]
);

pub const FORMATS: &[&[Format]] = &[
    &ds(GFX8_9, bits(17, 8)),
    &ds(GFX6_7.or(RDNA), bits(18, 8)),
    &[FLAT.on(GFX7.to(GFX8)).fields(FLAT9.flat.fields).settings(UNSIGNED_OFFSET)],
    &FLAT9.without_scratch(0),
    &[FLAT9.scratch[0].on(GFX9.to(GFX90A)), FLAT9.scratch[1].on(GFX9.to(GFX90A))],
    &FLAT9.scratch_by(GFX94, bit(13)),
    &FLAT10.without_scratch(BASE_BITS.place(0x7d)),
    &[FLAT10.scratch[0], FLAT10.scratch[1], FLAT10.scratch[2].when(BASE_BITS, 0x7f)],
    &FLAT11.without_scratch(BASE_BITS.place(0x7c)),
    &FLAT11.scratch_by(GFX11, bit(55)),
    &VFLAT12.without_scratch(0x7c),
    &VFLAT12.scratch_by(GFX12, bit(49)),
    &[
        MUBUF.on(GFX10.before()),
        Format { opcode: bits(18, 8), ..MUBUF.on(GFX10.to(GFX11)) },
        Format { opcode: bits(16, 3), ..MTBUF.on(GFX6_7) },
        Format { opcode: bits(16, 3).then(bit(53)), ..MTBUF.on(GFX10) },
        MTBUF.on(GFX8_9.or(GFX11)),
        Format { idle: bit(55).mask(), ..VBUFFER.settings(VTBUFFER_SETTINGS.split_at(1).1) },
        Format { opcode_base: 0x80, ..VBUFFER.of(Mtbuf).settings(VTBUFFER_SETTINGS) },
    ],
];
