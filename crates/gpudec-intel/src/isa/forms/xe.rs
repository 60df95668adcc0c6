//! The layouts from Xe-LP on. Xe-HPC doubled the registers' size, and moved fields to make room for that.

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
        OpcodeShape::Math | OpcodeShape::Sync | OpcodeShape::Send => "92-95",
        OpcodeShape::TruthTable => "84-87 92-95",
        OpcodeShape::Systolic => "43-45 48-49",
        _ if row.takes_branch_control() => "33",
        _ => "",
    })
}

pub fn layout(platform: Platform, row: &Row, suffix: u8) -> Layout {
    let (header, [destination, first, second]) = (header(platform, row), basic_slots(platform, row));
    let with =
        |destination: Slot, sources: Vec<Slot>| Layout { destination: Some(destination), sources, ..header.clone() };
    let unary = |source: Slot| vec![Slot { long_immediate: field("96-127 64-95"), ..source }];
    let untyped = |slot: Slot| Slot {
        ty: Codes::default(),
        immediate_type: Codes::default(),
        is_indirect: Field::default(),
        ..slot.without_region().without_addresses()
    };
    let branch = |labels: usize, kinds: &str| {
        let first = Slot { kind: codes("66 46", kinds), ..untyped(first.clone()) };
        let first =
            if labels == 2 && !kinds.contains("grf") { Slot { kind: codes("46", "- label"), ..first } } else { first };
        let rejoin = Slot { kind: codes("47", "- label"), ..Slot::label(field("64-95")) };
        Layout { sources: [first, rejoin][..labels].to_vec(), ..header.clone() }
    };
    let mut layout = match row.shape {
        OpcodeShape::Illegal => return Layout::default(),
        OpcodeShape::Nop => {
            return Layout {
                options: vec![(Options::Breakpoint, field("30"), 1)],
                scoreboard: header.scoreboard,
                ..Layout::default()
            };
        }
        OpcodeShape::Unary => with(destination, unary(first)),
        OpcodeShape::Binary => with(destination, vec![first.without_immediates(), second]),
        OpcodeShape::Math => {
            let mut slots = [destination, first, second]
                .map(|slot| if platform == XeHpg { slot } else { slot.without_addresses() });
            if is_extended(suffix) {
                let mut accumulators = ["51-54", "67-70", "99-102"].into_iter();
                slots = slots.map(|slot| slot.extended(field(accumulators.next().unwrap_or_default())));
                slots[0].implied_region = Some(|_, _| Region::strides(None, 1));
            }
            let [destination, first, second] = slots;
            let sources =
                if takes_two_sources(suffix) { vec![first.without_immediates(), second] } else { vec![first] };
            Layout { condition: codes("", if is_extended(suffix) { "eo" } else { "" }), ..with(destination, sources) }
        }
        OpcodeShape::Ternary | OpcodeShape::ExtendedTernary | OpcodeShape::TruthTable | OpcodeShape::Systolic => {
            ternary(platform, row, header.clone())
        }
        OpcodeShape::Send => send(platform, suffix, header.clone()),
        OpcodeShape::Sync => {
            let source = Slot {
                is_indirect: Field::default(),
                implied_type: Some(Type::Ud),
                ..first.without_region().without_addresses()
            };
            let source = match platform {
                XeLp | XeHpg => Slot {
                    kind: codes("66 46", "arf - imm imm"),
                    number: Field::default(),
                    byte: Field::default(),
                    ..source
                },

                _ => Slot { kind: source.kind.without(OperandKind::General), ..source },
            };
            Layout { fixed: vec![(field("48-49"), 1)], sources: vec![source], ..header.clone() }
        }
        OpcodeShape::Branch(labels) => branch(labels, "- - label label"),
        OpcodeShape::IndirectBranch(labels) => branch(labels, "arf grf label label"),
        OpcodeShape::Jump => Layout {
            always_ignores_mask: true,
            channels: header.channels.clone().only(1),
            ..branch(1, "arf grf label label")
        },
        OpcodeShape::Call => Layout { destination: Some(untyped(destination)), ..branch(1, "arf grf label label") },
        OpcodeShape::Return => branch(1, "arf grf"),
        OpcodeShape::SplitSend | OpcodeShape::Wait => Layout::default(),
    };
    layout.hides_channels = matches!(row.shape, OpcodeShape::Jump | OpcodeShape::Sync);

    layout
}

fn header(platform: Platform, row: &Row) -> Layout {
    let (is_wide, is_send) = (platform >= XeHpc, row.is_send());
    let options = [
        (Options::Breakpoint, "30", true),
        (Options::Atomic, "32", !is_send || platform < Xe3),
        (Options::AccWrEn, "33", !is_wide && !is_send && !row.is_branch() && row.shape != OpcodeShape::Sync),
        (Options::Serialize, "33", !is_wide && is_send),
        (Options::EOT, "34", is_send),
    ];
    Layout {
        scoreboard: field(if is_wide { "8-17" } else { "8-15" }),
        channels: codes(if is_wide { "18-20" } else { "16-18" }, CHANNELS),
        first_channel: if is_wide { codes("24-25", "0 8 16 24") } else { codes("19-21", QUARTERS) },
        flag: field(if is_wide { "21-23" } else { "22-23" }),
        predicate: if is_wide { codes("26-27", "- own any all") } else { codes("24-27", GROUPINGS) },
        is_inverted: field("28"),
        ignores_mask: field("31"),
        saturates: field("34"),
        condition: codes("92-95", CONDITIONS),
        options: options
            .into_iter()
            .filter(|option| option.2)
            .map(|(option, bits, _)| (option, field(bits), 1))
            .collect(),
        ..Layout::default()
    }
}

const INTEGERS: &str = "ub uw ud uq b w d q";

fn basic_slots(platform: Platform, row: &Row) -> [Slot; 3] {
    let floats = match platform {
        XeLp => "- hf f df",
        _ if matches!(row.shape, OpcodeShape::Math | OpcodeShape::Sync) => "- hf f df",
        XeHpc | Xe2 if row.converts_narrow_floats() => "bf8 hf f df - bf tf32",
        Xe3 if row.converts_narrow_floats() => "bf8 hf f df hf8 bf tf32",
        _ => "- hf f df - bf",
    };
    let types = format!("{INTEGERS} {floats}");
    let immediate_types = format!(
        "uv uw ud uq v w d q vf hf f df - {}",
        if platform == XeHpc && row.shape != OpcodeShape::Math { "bf" } else { "-" }
    );
    let is_wide = platform >= XeHpc;
    // The lowest bit of a wide register's offsets lies apart, or is 0.
    let widened = |lowest: &str, rest: &str| field(&if is_wide { format!("{lowest} {rest}") } else { rest.to_owned() });
    let destination = Slot {
        kind: codes("50", "arf grf"),
        ty: codes("36-39", &types),
        byte: widened("33", "51-55"),
        number: field("56-63"),
        horizontal: codes("48-49", HORIZONTAL),
        is_indirect: field("35"),
        address: field("60-63"),
        address_offset: widened("33", "50-59"),
        ..Slot::default()
    };
    let source = |is_immediate: u8, ty: &str, modifiers: &str, at: u8, lowest: &str| {
        let bits = |low: u8, high: u8| format!("{}-{}", at + low, at + high);
        Slot {
            kind: codes(&format!("{} {is_immediate}", at + 2), "arf grf imm imm"),
            ty: codes(ty, &types),
            modifiers: field(modifiers),
            horizontal: codes(&bits(0, 1), HORIZONTAL),
            byte: widened(lowest, &bits(3, 7)),
            number: field(&bits(8, 15)),
            is_indirect: field(&bits(16, 16)),
            width: codes(&bits(17, 19), WIDTHS),
            vertical: if is_wide {
                codes(&bits(20, 22), "0 1 2 4 8 16 32 255")
            } else {
                codes(&bits(20, 23), VERTICAL)
            },
            address: field(&bits(12, 15)),
            address_offset: widened(lowest, &bits(2, 11)),
            immediate_type: codes(ty, &immediate_types),
            immediate: field("96-127"),
            ..Slot::default()
        }
    };
    [destination, source(46, "40-43", "44-45", 64, "87"), source(47, "88-91", "120-121", 96, "_1")]
}

fn ternary(platform: Platform, row: &Row, mut header: Layout) -> Layout {
    let floats = match (platform, row.shape) {
        (Xe2 | XeHpg, OpcodeShape::Systolic) => "- hf f - - bf",
        (XeLp, _) | (XeHpg, OpcodeShape::ExtendedTernary | OpcodeShape::TruthTable) => "- hf f df - - - nf",
        (_, OpcodeShape::ExtendedTernary | OpcodeShape::TruthTable) => "- hf f df",
        (XeHpg, _) => "- hf f df - bf - nf",
        _ => "- hf f df - bf",
    };
    // One bit makes all operands floats.
    let slot = |kind: Codes<OperandKind>, ty: &str, modifiers: &str, vertical: &str, at: u8| {
        let bits = |low: u8, high: u8| format!("{}-{}", at + low, at + high);
        Slot {
            kind,
            ty: codes(&format!("{ty} 39"), &format!("{INTEGERS} {floats}")),
            modifiers: field(modifiers),
            vertical: if vertical.is_empty() { Codes::default() } else { codes(vertical, "0 1 4 8") },
            horizontal: codes(&bits(0, 1), HORIZONTAL),
            byte: field(&format!("_{} {}", u8::from(platform >= XeHpc), bits(3, 7))),
            number: field(&bits(8, 15)),
            accumulator: field(&bits(3, 6)),
            immediate_type: codes(&format!("{ty} 39"), &format!("ub uw ud uq - w d q {floats}")).without(Type::Nf),
            immediate: field(&bits(0, 15)),
            ..Slot::default()
        }
    };
    let mut slots = [
        Slot { horizontal: codes("48", "1 2"), ..slot(codes("50", "arf grf"), "36-38", "", "", 48) },
        slot(codes("66 46", "arf grf imm imm"), "40-42", "44-45", "35 43", 64),
        slot(codes("98", "arf grf"), "88-90", "86-87", "83 91", 96),
        slot(codes("114 47", "arf grf imm imm"), "80-82", "84-85", "", 112),
    ];
    if platform == XeLp {
        slots[0].byte = field("_3 54-55");
    }
    for (position, slot) in slots.iter_mut().enumerate() {
        let (accumulator, plain) = (std::mem::take(&mut slot.accumulator), slot.clone());
        *slot = match (row.shape, position) {
            (OpcodeShape::ExtendedTernary, 1 | 2) => {
                plain.without_immediates().extended(accumulator).implying(|_, _| Region::strides(Some(4), 1))
            }
            (OpcodeShape::ExtendedTernary, _) => Slot { horizontal: plain.horizontal.only(1), ..plain }
                .without_immediates()
                .extended(accumulator)
                .implying(|_, _| Region::strides(None, 1)),
            (OpcodeShape::Systolic, _) => matrix(platform, position, plain),
            _ => plain,
        };
    }
    if row.shape == OpcodeShape::TruthTable {
        header.condition = codes("44-45", "- eq gt lt");
    }
    let [destination, sources @ ..] = slots;
    Layout { destination: Some(destination), sources: sources.into(), ..header }
}

/// An operand of `dpas`.
fn matrix(platform: Platform, position: usize, slot: Slot) -> Slot {
    let signed = if platform == XeHpg { "b s4 s2 s1" } else { "b s4 s2 -" };
    let (bf8, hf8, tf32) = match platform {
        XeHpg => ("-", "-", "-"),
        Xe3 => ("bf8", "hf8", "tf32"),
        _ => ("bf8", "-", "tf32"),
    };
    let gap = |count: usize| " -".repeat(count);
    let precisions =
        format!("ub u4 u2 u1{} {signed}{} {bf8} - - - hf{} {hf8} - - - bf - - - {tf32}", gap(12), gap(12), gap(11));
    let slot = Slot { hides_element: position < 3, ..slot.without_region() };
    match position {
        0 => slot,
        1 => Slot { kind: codes("66 46", "arf grf"), ..slot },
        2 => Slot { kind: codes("98", "- grf"), ty: codes("86-90 39", &precisions), ..slot },
        _ => Slot { kind: codes("114 47", "- grf"), ty: codes("84-85 80-82 39", &precisions), ..slot },
    }
}

fn send(platform: Platform, unit: u8, header: Layout) -> Layout {
    const UNTYPED_GLOBAL: u8 = 15;
    let payload = |kind: &str, number: &str| Slot {
        kind: codes(kind, "arf grf"),
        number: field(number),
        hides_element: true,
        ..Slot::default()
    };
    let is_always_surface = platform >= Xe2 && unit == UNTYPED_GLOBAL;
    let only = |is_present: bool, bits: &str| field(if is_present { bits } else { "" });
    let message = MessageLayout {
        descriptor: DescriptorLayout {
            is_in_register: codes("48", "false true"),
            immediate: field("81-91 113-121 51-55 67-71 122-123"),
            ..Default::default()
        },
        extended: DescriptorLayout {
            is_in_register: codes("49", "false true"),
            immediate: field(&format!(
                "_6 {} 35-47 64-65 96-97 124-127",
                if platform == XeLp { "99-103" } else { "_5" }
            )),
            element: field("40-42"),
            ..Default::default()
        },
        length: only(platform > XeLp, "99-103"),
        is_surface: only(platform > XeLp && !is_always_surface, "39"),
        is_coarse: only(matches!(platform, XeHpg | XeHpc), "35"),
        offset: only(
            platform >= Xe2,
            &format!("_11 35-38 {} _3 43-47 64-65 96-97 124-127", if is_always_surface { "39" } else { "_1" }),
        ),
    };
    Layout {
        destination: Some(payload("50", "56-63")),
        sources: vec![
            Slot { list: only(platform == Xe3, "_1 99-103"), ..payload("66", "72-79") },
            payload("98", "104-111"),
        ],
        message: Some(message),
        ..header
    }
}
