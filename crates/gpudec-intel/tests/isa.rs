//! The instruction sets. `encodings.txt` has iga64's bytes and text, from `conformance/run intel_isa --pairs`.

use std::sync::LazyLock;

use gpudec_intel::isa::{Isa, explain};
use gpudec_intel::{Device, Platform};
use proptest::prelude::*;
use strum::VariantArray;

fn isa(device: &str) -> &'static Isa {
    Isa::of(Device::named(device).unwrap().platform)
}

fn encode(isa: &'static Isa, text: &str) -> Result<Vec<u8>, (usize, String)> {
    let encoded = isa.parse(text).and_then(|mut parsed| parsed.encode(0, |_| None));
    encoded.map(|bytes| bytes.to_vec()).map_err(|mistake| (mistake.at, mistake.cause))
}

static ENCODINGS: LazyLock<Vec<(&Isa, Vec<u8>, &str)>> = LazyLock::new(|| {
    let encoding = |line: &'static str| {
        let [platform, bytes, text] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        (isa(platform), hex::decode(bytes).unwrap(), text)
    };
    include_str!("encodings.txt").lines().map(encoding).collect()
});

#[test]
fn both_directions_agree_with_iga() {
    for (isa, bytes, text) in ENCODINGS.iter().cloned() {
        assert_eq!(isa.decode(&bytes).map(|instruction| instruction.text()).as_deref(), Some(text));
        assert_eq!(encode(isa, text), Ok(bytes.clone()), "{text}");
        assert_eq!(encode(isa, &text.to_uppercase().replace(' ', " \t ")), Ok(bytes), "{text}");
    }
}

#[test]
fn those_encodings_have_every_opcode_and_each_is_explained() {
    for &platform in Platform::VARIANTS {
        let own = ENCODINGS.iter().filter(|(isa, ..)| isa.platform == platform);
        let names: Vec<&str> = own.map(|(isa, bytes, _)| isa.decode(bytes).unwrap().form.row.name).collect();
        for mnemonic in Isa::of(platform).mnemonics() {
            assert!(names.contains(&mnemonic.split('.').next().unwrap()), "{mnemonic} on {platform}");
            assert!(explain(Isa::of(platform), mnemonic).unwrap().contains("opcode"));
        }
    }
}

#[test]
fn usual_parts_may_be_left_out() {
    for (device, short, whole) in [
        ("tgllp", "add (8) r2:f r4:f 1:f;", "add (8|M0) r2.0<1>:f r4.0<1;1,0>:f 1.0:f"),
        ("tgllp", "mov (1) r2.1:d r4.2:d {NoCompact}", "mov (1|M0) r2.1<1>:d r4.2<0;1,0>:d"),
        ("tgllp", "mov (8) r2:w 0xFFFE:w", "mov (8|M0) r2.0<1>:w -2:w"),
        ("tgllp", "mov (8) r2:f -0x3F800000:f", "mov (8|M0) r2.0<1>:f -1.0:f"),
        ("tgllp", "and (8) r2:ud r2:ud ~0xF:ud", "and (8|M0) r2.0<1>:ud r2.0<1;1,0>:ud 0xFFFFFFF0:ud"),
        ("skl", "mad (8) r2:f r4:f r6:f r8:f", "mad (8|M0) r2.0<1>:f r4.0<2;1>:f r6.0<2;1>:f r8.0<1>:f"),
        ("skl", "(f0) jmpi 32", "(W&f0.0) jmpi 32"),
        ("bmg", "mov (16) r[a0.1 + 8]:d r[a0.2 - 4]:d", "mov (16|M0) r[a0.1,8]<1>:d r[a0.2,-4]<1;1,0>:d"),
        (
            "bmg",
            "bfn.(s0&s1|~s0&s2) (16) r2:d r4:d r6:d r8:d",
            "bfn.0xD8 (16|M0) r2.0<1>:d r4.0<1;0>:d r6.0<1;0>:d r8.0<1>:d",
        ),
        ("bmg", "send.ugm (16) r2 r4 null 0 0x4100580", "send.ugm (16|M0) r2 r4 null:0 0x0 0x04100580"),
    ] {
        assert_eq!(isa(device).decode(&encode(isa(device), short).unwrap()).unwrap().text(), whole);
    }
}

#[test]
fn a_mistake_has_its_place_and_its_cause() {
    for (device, text, place, cause) in [
        ("skl", "(W) mvo (8) r2:f r4:f", "mvo", "an instruction of gen9"),
        ("bmg", "math.pow (8) r2:f r4:f r6:f", "math", "math.inv"),
        ("skl", "mov (3) r2:f r4:f", "(3)", "this many channels"),
        ("skl", "mov (8) r2:f r200:f", "r200", "no such register"),
        ("skl", "mov (8) r2.9:f r4:f", "r2.9", "this element"),
        ("skl", "mov (8) r2:f r4<3;1,0>:f", "r4", "region"),
        ("skl", "mov (8) r2:f r4:g", ":g", "a type"),
        ("skl", "mov (8) r2:w 40000:w", "40000", "no number of this type"),
        ("skl", "mov (8) r2:hf 1e9:hf", "1e9", "no number of this type"),
        ("skl", "add (8) r2:df r4:df 1.0:df", "1.0", "no room"),
        ("skl", "add (8) r2:f r4:f r6:f r8:f", "r8", "the end"),
        ("skl", "mov (8) r2:f r4:f {@1}", "{", "distances and tokens"),
        ("skl", "(f0.0) cmp (8) (lt)f1.0 null:f r4:f r6:f", "(lt)", "same flag"),
        ("tgllp", "mad (8) r2:f r4:d r6:d r8:d", "r2", "the other operands"),
        ("tgllp", "bfrev (8) (sat)r2:ud r4:ud", "(sat)", "saturate"),
        ("tgllp", "mov (8) r2:d 123456:d {Compacted}", "{", "no compact form"),
        ("tgllp", "mov (8) r2:d r4:d {$16}", "{", "distances and tokens"),
        ("tgllp", "while (8) again", "again", "no label"),
        ("pvc", "mov (8) r2:d r4:d {AccWrEn}", "{", "`AccWrEn`"),
        ("bmg", "send.ugm (16) null r4 r6 0 0x4000584", "r6", "length"),
    ] {
        let (at, message) = encode(isa(device), text).unwrap_err();
        assert!(text[at..].starts_with(place) && message.contains(cause), "{text}: {at}: {message}");
    }
}

#[test]
fn the_registers_follow_from_regions_and_descriptors() {
    for (device, text, reads, writes) in [
        ("skl", "add (16) r2:f r4<8;8,1>:f r7.3<0;1,0>:f", "r4 r5 r7 ce", "r2 r3"),
        ("bmg", "add (16) r2:f r4:f r7.3<0;1,0>:f", "r4 r7 ce", "r2"),
        ("skl", "(W) mov (8) r2<2>:w r4.4<4;1,0>:w", "r2 r4 r5 r6", "r2"),
        ("skl", "(f0.1) sel (8) r2:f r4:f 0:f", "r4 f0 ce", "r2"),
        ("skl", "(W&f0.1) mov (8) r2:f r4:f", "r2 r4 f0", "r2"),
        ("skl", "cmp (32) (lt)f1.0 null:w r4:w 0:w", "r4 r5 ce", "f1"),
        ("skl", "(W) mach (8) r2:d r4:d r6:d", "r4 r6 acc0", "r2 acc0"),
        ("skl", "(W) sends (16) r10:w r2 r20 0x8C 0x04205E00", "r2 r3 r20 r21", "r10 r11"),
        (
            "pvc",
            "(W) dpas.8x8 (16) r10:f null:f r20:hf r30:hf",
            "r20 r21 r22 r23 r24 r25 r26 r27 r30 r31 r32 r33",
            "r10 r11 r12 r13 r14 r15 r16 r17",
        ),
    ] {
        let details = isa(device).parse(text).unwrap().instruction.details(|_| None);
        assert_eq!(
            (&*details.reads.join(" "), &*details.writes.join(" "), details.registers_known),
            (reads, writes, true),
            "{text}"
        );
    }
    for text in ["mov (8) r2:d r[a0.0]:d", "send.dc1 (8) r2 r4 null 0 a0.0"] {
        assert!(!isa("tgllp").parse(text).unwrap().instruction.details(|_| None).registers_known);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30_000, rng_seed: proptest::test_runner::RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_decodes_has_a_text_that_assembles_to_the_same(choice: prop::sample::Index, flips in prop::collection::vec(7..128usize, 0..6)) {

        let (isa, mut bytes, _) = choice.get(&ENCODINGS).clone();
        let length = bytes.len();
        flips.into_iter().for_each(|bit| bytes[bit / 8 % length] ^= 1 << (bit % 8));
        if let Some(instruction) = isa.decode(&bytes) {
            let text = instruction.text();
            prop_assert_eq!(isa.parse(&text).map(|parsed| parsed.instruction.text()), Ok(text.clone()));
            prop_assert_eq!(instruction.details(|_| None).mnemonic, instruction.form.mnemonic.as_str());
            instruction.remark();
        }
    }

    #[test]
    fn a_mangled_line_is_refused_or_gives_a_valid_instruction(choice: prop::sample::Index, at: prop::sample::Index, letter in "[ -~é]?") {

        let (isa, _, text) = choice.get(&ENCODINGS).clone();
        let mut text = text.to_owned();
        let at = at.index(text.len());
        text.replace_range(at..=at, &letter);
        match encode(isa, &text) {
            Ok(bytes) => prop_assert!(isa.decode(&bytes).is_some(), "{}", text),
            Err((at, _)) => prop_assert!(text.is_char_boundary(at)),
        }
    }
}
