//! The layouts of Gen8, Gen9 and Gen11.

use super::common::{
    CHANNELS, CONDITIONS, GROUPINGS, HORIZONTAL, QUARTERS, VERTICAL, WIDTHS, is_extended, takes_two_sources,
};
use super::layout::{DescriptorLayout, Layout, MessageLayout, OperandKind, Slot};
use crate::Platform::{self, *};
use crate::isa::field::{Codes, Field, codes, field};
use crate::isa::opcodes::{OpcodeShape, Row};
use crate::isa::{Options, Region, Type};

pub fn suffix_field(row: &Row) -> Field {
    field(match row.shape {
        OpcodeShape::Math => "24-27",
        _ if row.takes_branch_control() => "28",
        _ => "",
    })
}

/// The usual one, and the one for Align16 mode if that differs.
pub fn layouts(platform: Platform, row: &Row, suffix: u8) -> (Layout, Option<Layout>) {
    let layout = layout(platform, row, suffix);
    let has_modes = platform < Gen11
        && matches!(row.shape, OpcodeShape::Unary | OpcodeShape::Binary | OpcodeShape::Math | OpcodeShape::Send);
    let align16 = (has_modes && !(row.shape == OpcodeShape::Math && is_extended(suffix))).then(|| match row.shape {
        OpcodeShape::Send => Layout { predicate: codes("16-19", ALIGN16_GROUPINGS), ..layout.clone() },
        _ => in_align16(layout.clone()),
    });
    (layout, align16)
}

fn layout(platform: Platform, row: &Row, suffix: u8) -> Layout {
    let (header, [destination, first, second]) = (header(platform, row), basic_slots(platform));
    let with =
        |destination: Slot, sources: Vec<Slot>| Layout { destination: Some(destination), sources, ..header.clone() };
    let unary = |source: Slot| vec![Slot { long_immediate: field("64-127"), ..source }];
    let (jump, rejoin) = (Slot::label(field("96-127")), Slot::label(field("64-95")));
    // Branches name registers that they do not use: `null` or `ip`, with a stride and a type.
    let null_destination = (field("35-40 47-63"), 0x10_0000);
    let ip_destination = |ty: u64| (field("35-40 47-63"), 0x1a_0000 | ty << 2);
    let signed_label = |bits: &str| (field(bits), 0b111);
    let general = |slot: Slot| Slot { kind: slot.kind.without(OperandKind::Architecture), ..slot };
    let scalar = |_, _| Region::SCALAR;
    let pair = |_, _| Region::rows(2, 2, 1);
    let address = |slot: Slot, kind: &str| Slot {
        kind: codes(kind, "arf grf - label"),
        immediate: field("96-127"),
        implied_type: Some(Type::D),
        ..slot
    };
    let mut layout = match row.shape {
        OpcodeShape::Illegal => return Layout::default(),
        OpcodeShape::Nop => {
            return Layout { options: vec![(Options::Breakpoint, field("30"), 1)], ..Layout::default() };
        }
        OpcodeShape::Unary => with(destination, unary(first)),
        OpcodeShape::Binary if row.name == "movi" => with(destination, vec![first.without_immediates(), second]),
        OpcodeShape::Binary => with(destination, vec![first.without_immediates(), general(second)]),
        OpcodeShape::Math => {
            let ([destination, first], second) =
                ([destination, first].map(general).map(Slot::without_addresses), general(second));
            let sources =
                if takes_two_sources(suffix) { vec![first.without_immediates(), second] } else { unary(first) };
            let math = with(destination, sources);
            if is_extended(suffix) { extended_math(platform, math) } else { math }
        }
        OpcodeShape::Ternary | OpcodeShape::ExtendedTernary => ternary(platform, row, header.clone()),
        OpcodeShape::Send | OpcodeShape::SplitSend => send(platform, row, with(destination, vec![first])),
        OpcodeShape::Wait => {
            Layout { mirror: Some(destination), sources: vec![first.without_immediates()], ..header.clone() }
        }
        OpcodeShape::Branch(1) => {
            Layout { fixed: vec![null_destination, signed_label("89-94")], sources: vec![jump], ..header.clone() }
        }
        OpcodeShape::Branch(_) => Layout {
            fixed: vec![null_destination, signed_label("41-46")],
            sources: vec![jump, rejoin],
            ..header.clone()
        },
        OpcodeShape::IndirectBranch(labels) => {
            let rejoin = Slot { immediate_type: first.immediate_type.clone(), implied_type: Some(Type::D), ..rejoin };
            let first = address(first, "41-42").implying(if labels == 2 { pair } else { scalar });
            Layout { fixed: vec![ip_destination(1)], sources: [first, rejoin][..labels].to_vec(), ..header.clone() }
        }
        OpcodeShape::Jump => Layout {
            fixed: vec![ip_destination(0), (field("41-46 64-88"), 0x1400 << 6)],
            channels: header.channels.clone().only(1),
            always_ignores_mask: true,
            sources: vec![Slot { counts_from_next: true, ..general(address(second, "89-90")).implying(scalar) }],
            ..header.clone()
        },
        OpcodeShape::Call => {
            let unused_region = match (platform, row.has_absolute_label()) {
                (Gen8, true) | (Gen9, _) => 0x45,
                (Gen11, false) => 0x49,
                _ => 0,
            };
            let destination =
                Slot { implied_type: Some(Type::D), ..destination }.implying(|_, _| Region::strides(None, 1));
            Layout {
                fixed: vec![(field("80-88"), unused_region)],
                ..with(destination, vec![general(address(second, "89-90")).implying(scalar)])
            }
        }
        OpcodeShape::Return => {
            let saved = Slot { implied_type: Some(Type::D), ..first }.without_immediates().implying(pair);
            Layout { fixed: vec![null_destination], sources: vec![saved], ..header.clone() }
        }
        OpcodeShape::TruthTable | OpcodeShape::Systolic | OpcodeShape::Sync => Layout::default(),
    };
    layout.hides_channels = matches!(row.shape, OpcodeShape::Jump | OpcodeShape::Wait);
    layout
}

fn header(platform: Platform, row: &Row) -> Layout {
    let is_send = row.is_send();
    let options = [
        (Options::Breakpoint, "30", 1, true),
        (Options::AccWrEn, "28", 1, !is_send && !row.is_branch()),
        (Options::NoDDClr, "9", 1, !is_send),
        (Options::NoDDChk, "10", 1, !is_send),
        (Options::Atomic, "14-15", 1, !is_send || platform > Gen8),
        (Options::Switch, "14-15", 2, !is_send || platform == Gen9),
        (Options::NoPreempt, "14-15", 3, platform == Gen11),
        (Options::NoSrcDepSet, "28", 1, is_send && platform > Gen8),
        (Options::EOT, "127", 1, is_send),
    ];
    Layout {
        channels: codes("21-23", CHANNELS),
        first_channel: codes("11-13", QUARTERS),
        ignores_mask: field("34"),
        predicate: codes("16-19", GROUPINGS),
        is_inverted: field("20"),
        condition: codes("24-27", CONDITIONS),
        flag: field("32-33"),
        saturates: field("31"),
        options: options
            .into_iter()
            .filter(|option| option.3)
            .map(|(option, bits, value, _)| (option, field(bits), value))
            .collect(),
        ..Layout::default()
    }
}

fn basic_slots(platform: Platform) -> [Slot; 3] {
    let (types, immediate_types) = match platform {
        Gen11 => ("ud d uw w ub b uq q hf f df nf", "ud d uw w uv v uq q hf f df vf"),
        _ => ("ud d uw w ub b df f uq q hf", "ud d uw w uv vf v f uq q df hf"),
    };
    let destination = Slot {
        kind: codes("35-36", "arf grf"),
        ty: codes("37-40", types),
        byte: field("48-52"),
        number: field("53-60"),
        horizontal: codes("61-62", HORIZONTAL),
        is_indirect: field("63"),
        address: field("57-60"),
        address_offset: field("48-56 47"),
        ..Slot::default()
    };
    let source = |kind: &str, ty: &str, at: u8, offset_sign: u8| {
        let bits = |low: u8, high: u8| format!("{}-{}", at + low, at + high);
        Slot {
            kind: codes(kind, "arf grf - imm"),
            ty: codes(ty, types),
            byte: field(&bits(0, 4)),
            number: field(&bits(5, 12)),
            modifiers: field(&bits(13, 14)),
            is_indirect: field(&bits(15, 15)),
            horizontal: codes(&bits(16, 17), HORIZONTAL),
            width: codes(&bits(18, 20), WIDTHS),
            vertical: codes(&bits(21, 24), VERTICAL),
            address: field(&bits(9, 12)),
            address_offset: field(&format!("{} {offset_sign}", bits(0, 8))),
            immediate_type: codes(ty, immediate_types),
            immediate: field("96-127"),
            ..Slot::default()
        }
    };
    [destination, source("41-42", "43-46", 64, 95), source("89-90", "91-94", 96, 121)]
}

const ALIGN16_GROUPINGS: &str = "- own - - - - any4h all4h";

/// Operands have swizzles and write masks in place of most of their regions.
fn in_align16(mut layout: Layout) -> Layout {
    let parts = [("_4 52", "48-51", ""), ("_4 68", "64-67 80-83", "85-88"), ("_4 100", "96-99 112-115", "117-120")];
    for (slot, (byte, components, vertical)) in layout.destination.iter_mut().chain(&mut layout.sources).zip(parts) {
        let vertical = if vertical.is_empty() { Codes::default() } else { codes(vertical, "- - - 4") };
        *slot = Slot {
            byte: field(byte),
            components: field(components),
            vertical,
            ..slot.clone().without_region().without_addresses()
        };
    }
    Layout { predicate: codes("16-19", ALIGN16_GROUPINGS), ..layout }
}

fn extended_math(platform: Platform, mut layout: Layout) -> Layout {
    let parts = [("48-51", ""), ("64-67", "85-88"), ("96-99", "117-120")];
    for (slot, (accumulator, vertical)) in layout.destination.iter_mut().chain(&mut layout.sources).zip(parts) {
        let extended = slot.clone().extended(field(accumulator));
        *slot = match (platform, vertical) {
            (Gen11, "") => extended.implying(|_, _| Region::strides(None, 1)),
            (Gen11, _) => {
                extended.implying(|channels, _| if channels == 1 { Region::SCALAR } else { Region::rows(2, 2, 1) })
            }
            (_, "") => extended.without_region(),
            _ => Slot {
                vertical: codes(vertical, VERTICAL),
                address_offset: field("_4 100-104 121"),
                ..extended.without_region()
            }
            .implying(|_, ty| Region { vertical: Some(if ty == Some(Type::Df) { 2 } else { 4 }), ..Region::default() }),
        };
    }
    if platform < Gen11 {
        (layout.fixed, layout.predicate) = (vec![(field("8"), 1)], codes("16-19", ALIGN16_GROUPINGS));
    }
    Layout { condition: codes("", "eo"), ..layout }
}

fn ternary(platform: Platform, row: &Row, header: Layout) -> Layout {
    let (mut slots, accumulators, header) = match platform {
        Gen11 => (align1_ternary(), ["52-55", "72-75", "93-96", "114-117"], header),
        _ => {
            let header =
                Layout { fixed: vec![(field("8"), 1)], predicate: codes("16-19", ALIGN16_GROUPINGS), ..header };
            (align16_ternary(platform), ["49-52", "65-68", "86-89", "107-110"], header)
        }
    };
    for (position, slot) in slots.iter_mut().enumerate() {
        slot.number = field(["56-63", "76-83", "97-104", "118-125"][position]);
        slot.modifiers = field(["", "37-38", "39-40", "41-42"][position]);
        if row.shape == OpcodeShape::ExtendedTernary {
            let plain = Slot { components: Field::default(), ..slot.clone() };
            let extended = plain.extended(field(accumulators[position]));
            *slot = match position {
                _ if platform < Gen11 => extended,
                1 | 2 => extended.implying(|_, _| Region::strides(Some(4), 1)),
                _ => Slot { horizontal: extended.horizontal.only(1), ..extended }
                    .implying(|_, _| Region::strides(None, 1)),
            };
        }
    }
    let [destination, sources @ ..] = slots;
    Layout { destination: Some(destination), sources: sources.into(), ..header }
}

fn align16_ternary(platform: Platform) -> [Slot; 4] {
    const TYPES: &str = "f d ud df hf";
    let slot = |ty: Codes<Type>, byte: &str, components: &str, replicates: &str| Slot {
        kind: codes("", "grf"),
        ty,
        byte: field(byte),
        components: field(components),
        replicates: field(replicates),
        ..Slot::default()
    };
    // Gen9 mixes half floats with full ones, and so has a bit more for each type and each offset.
    let mixed = |bit: u8| match platform {
        Gen8 => codes("43-45", TYPES),
        _ => codes(&format!("43-45 {bit}"), "f d ud df f - - - hf d ud df hf"),
    };
    let byte =
        |half: u8, words: &str| if platform == Gen8 { format!("_2 {words}") } else { format!("_1 {half} {words}") };
    [
        slot(codes("46-48", TYPES), "_2 53-55", "49-52", ""),
        slot(codes("43-45", TYPES), &byte(84, "73-75"), "65-72", "64"),
        slot(mixed(36), &byte(105, "94-96"), "86-93", "85"),
        slot(mixed(35), &byte(126, "115-117"), "107-114", "106"),
    ]
}

fn align1_ternary() -> [Slot; 4] {
    // One bit makes all operands floats.
    let slot =
        |kind: Codes<OperandKind>, ty: &str, byte: &str, horizontal: &str, vertical: &str, immediate: &str| Slot {
            kind,
            ty: codes(&format!("{ty} 35"), "ud d uw w ub b - - hf f df nf"),
            byte: field(byte),
            horizontal: codes(horizontal, if byte.starts_with('_') { "1 2" } else { HORIZONTAL }),
            vertical: if vertical.is_empty() { Codes::default() } else { codes(vertical, "0 2 4 8") },
            immediate_type: codes(&format!("{ty} 35"), "ud d uw w ub - - - hf f df"),
            immediate: field(immediate),
            ..Slot::default()
        };
    [
        slot(codes("36", "grf arf"), "46-48", "_3 54-55", "49", "", ""),
        slot(codes("43", "grf imm"), "64-66", "71-75", "69-70", "67-68", "67-82"),
        slot(codes("44", "grf arf"), "85-87", "92-96", "90-91", "88-89", ""),
        slot(codes("45", "grf imm"), "106-108", "113-117", "111-112", "", "109-124"),
    ]
}

fn send(platform: Platform, row: &Row, mut layout: Layout) -> Layout {
    let is_split = row.shape == OpcodeShape::SplitSend;
    let offsets = if is_split {
        ["_4 52-56 62", "_4 68-72 78"]
    } else {
        ["48-56 47", if platform == Gen8 { "64-72 95" } else { "_4 68-72 95" }]
    };
    for (slot, offset) in layout.destination.iter_mut().chain(&mut layout.sources).zip(offsets) {
        let payload = slot.clone().without_region().without_immediates();
        let implied_type = (!is_split).then_some(Type::Ud);
        *slot = Slot {
            byte: Field::default(),
            modifiers: Field::default(),
            hides_element: true,
            address_offset: field(offset),
            implied_type,
            ..payload
        };
    }
    let immediate = field(if platform == Gen8 { "96-124" } else { "96-126" });
    let (descriptor, extended);
    if is_split {
        layout.destination.iter_mut().for_each(|slot| slot.kind = codes("35", "arf grf"));
        layout.sources[0] = Slot { kind: codes("", "grf"), ty: Codes::default(), ..layout.sources[0].clone() };
        layout.sources.push(Slot {
            kind: codes("36", "arf grf"),
            number: field("44-51"),
            hides_element: true,
            ..Slot::default()
        });
        descriptor = DescriptorLayout { is_in_register: codes("77", "false true"), immediate, ..Default::default() };
        extended = DescriptorLayout {
            is_in_register: codes("61", "false true"),
            immediate: field("24-27 _1 127 64-67 _6 80-95"),
            element: field("80-82"),
            ..Default::default()
        };
    } else {
        layout.destination = layout.destination.map(|slot| {
            Slot { horizontal: codes("61-62", HORIZONTAL), ..slot }.implying(|_, _| Region::strides(None, 1))
        });
        descriptor = DescriptorLayout {
            is_in_register: codes("89-90", "true - - false"),
            immediate,
            register: field("101-108"),
            ..Default::default()
        };
        let immediate =
            field(if platform == Gen8 { "24-27 _1 127" } else { "24-27 _1 127 _10 64-67 80-83 85-88 91-94" });
        extended = DescriptorLayout { is_in_register: codes("", "false"), immediate, ..Default::default() };
    }
    Layout { message: Some(MessageLayout { descriptor, extended, ..Default::default() }), ..layout }
}
