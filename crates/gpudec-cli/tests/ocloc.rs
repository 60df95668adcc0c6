//! `gpudec ocloc`: its flags, its files and bad input. ocloc made the samples and the dumps named after it.

mod support;

use std::collections::BTreeMap;

use gpudec_intel::dump::{self, Options};
use proptest::prelude::*;
use support::dumps::Bench;
use support::{run, sample};

const BINARIES: [&str; 7] = [
    "sum.skl.patchtokens",
    "sum.skl.bare",
    "sum.acm-g10.zebin",
    "sum.bmg.zebin",
    "sum.tgllp.fat",
    "calls.tgllp.patchtokens",
    "calls.acm-g10.zebin",
];

/// The offsets in `sum.skl.bare` of its kernel's header, and of the sizes there.
const KERNEL: usize = 60;
const NAME_SIZE: usize = KERNEL + 12;
const LIST_SIZE: usize = KERNEL + 16;
const CODE_SIZE: usize = KERNEL + 20;
const GENERAL_SIZE: usize = KERNEL + 24;
const NAME: usize = KERNEL + 40;

fn bare() -> Vec<u8> {
    let bytes = sample("intel/sum.skl.bare");
    assert_eq!(&bytes[NAME..NAME + 4], b"sum\0");
    bytes
}

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()) as usize
}

fn with_word(mut bytes: Vec<u8>, at: usize, word: usize) -> Vec<u8> {
    bytes[at..at + 4].copy_from_slice(&(word as u32).to_le_bytes());
    bytes
}

/// Its first instruction has a reserved opcode.
fn undecodable() -> Vec<u8> {
    with_word(bare(), NAME + 4, 0x7f)
}

fn instructions(listing: &str) -> Vec<String> {
    let plain = |line: &str| line.split("//").next().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    listing.lines().map(plain).filter(|line| !line.is_empty() && !line.ends_with(':')).collect()
}

#[test]
fn an_untouched_dump_gives_the_binary_back() {
    for name in BINARIES {
        let bench = Bench::dumped(name);
        assert_eq!(bench.assemble(), bench.read("in.bin"), "{name}");
    }
}

#[test]
fn the_dump_has_oclocs_files() {
    for (binary, theirs) in [("sum.skl.patchtokens", "ocloc-patchtokens"), ("sum.acm-g10.zebin", "ocloc-zebin")] {
        let (ours, theirs) = (Bench::dumped(binary), Bench::stored(theirs));
        let own_names: Vec<String> =
            ours.names("dump").into_iter().filter(|name| !name.starts_with("gpudec.")).collect();
        assert_eq!(own_names, theirs.names("dump"));
        for path in own_names.iter().map(|name| format!("dump/{name}")) {
            match path.rsplit('.').next() {
                Some("asm") => assert_eq!(instructions(&ours.text(&path)), instructions(&theirs.text(&path))),
                Some("txt") => assert_eq!(ours.text(&path), theirs.text(&path).trim_end_matches('\0')),
                _ => assert_eq!(ours.read(&path), theirs.read(&path), "{path}"),
            }
        }
        // What ocloc's dump assembles to has the same files again.
        let again = Bench::with(&theirs.assemble());
        assert_eq!(again.ocloc("disasm -file in.bin"), (0, String::new()));
        for path in own_names.iter().map(|name| format!("dump/{name}")) {
            match path.ends_with(".asm") {
                true => assert_eq!(instructions(&again.text(&path)), instructions(&ours.text(&path))),
                false => assert_eq!(again.read(&path), ours.read(&path), "{path}"),
            }
        }
    }
}

/// These are never made anew: users have stored their like.
#[test]
fn dumps_of_format_1_still_give_their_binaries() {
    for name in ["format-1-fat", "format-1-zebin"] {
        assert_eq!(Bench::stored(name).assemble(), sample(&format!("intel/dumps/{name}.bin")));
    }
    let bench = Bench::stored("format-1-zebin");
    bench.edit("dump/gpudec.json", "\"format\": 1", "\"format\": 2");
    assert!(bench.refusal("asm -out out.bin").contains("has format 2"));
}

#[test]
fn a_dump_as_editors_save_it_gives_the_same_binary() {
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| text.replace('\n', "  \n\n").into_bytes(),
        |text| text.trim_end().replace('\n', "\r").into_bytes(),
        |text| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
    ];
    for (binary, texts) in [
        ("sum.skl.bare", &["PTM.txt", "sum_KernelHeap.asm", "gpudec.json"][..]),
        ("calls.acm-g10.zebin", &["sections.txt", ".symtab", ".rel.text.steps", ".text.steps.asm"]),
    ] {
        for save in savings {
            let bench = Bench::dumped(binary);
            texts
                .iter()
                .map(|name| format!("dump/{name}"))
                .for_each(|path| bench.write(&path, save(&bench.text(&path))));
            assert_eq!(bench.assemble(), bench.read("in.bin"));
        }
    }
    let bench = Bench::dumped("sum.skl.bare");
    bench.write(
        "dump/sum_KernelHeap.asm",
        format!("/* Notes:\n  none */\n{}", bench.text("dump/sum_KernelHeap.asm").to_uppercase()),
    );
    assert_eq!(bench.assemble(), bench.read("in.bin"));
    bench.write("dump/PTM.txt", format!("My notes\n{}", bench.text("dump/PTM.txt")));
    assert!(
        bench.refusal("asm -out out.bin").contains("in PTM.txt: line 1: it must start with `ProgramBinaryHeader:`")
    );
}

#[test]
fn the_device_comes_from_the_binary_unless_it_is_named() {
    let bench = Bench::dumped("sum.skl.bare");
    assert_eq!(bench.ocloc("disasm -file in.bin -dump named/ -device KBL"), (0, String::new()));
    assert_eq!(
        instructions(&bench.text("named/sum_KernelHeap.asm")),
        instructions(&bench.text("dump/sum_KernelHeap.asm"))
    );
    let (status, note) = bench.ocloc("disasm -file in.bin -device voodoo");
    assert!(status == 0 && note.contains("`voodoo` is no known device"), "{note}");
    let (status, note) = bench.ocloc("disasm -file in.bin -device bmg");
    assert!(status == 3 && note.contains("though the binary is for gen9"), "{note}");

    let unknown = Bench::with(&with_word(bare(), 8, 99));
    assert!(unknown.ocloc("disasm -file in.bin").1.contains("the device is not known"));
    assert_eq!(unknown.ocloc("disasm -file in.bin -device skl").0, 0);
    assert!(!unknown.path("dump/sum_KernelHeap.dat").exists());
    assert_eq!(unknown.assemble(), unknown.read("in.bin"));
}

#[test]
fn code_that_cannot_be_decoded_is_kept_as_bytes_with_or_without_its_padding() {
    let (bench, padded) = (Bench::with(&undecodable()), word(&bare(), CODE_SIZE));
    let unpadded = word(&bare(), KERNEL + 36);
    for (flag, length) in [("-v", padded), ("-ignore_isa_padding", unpadded)] {
        let (status, error) = bench.ocloc(&format!("disasm -file in.bin {flag}"));
        assert!(status == 3 && error.contains("sum_KernelHeap is kept as bytes: at 0x0"), "{error}");
        assert_eq!(bench.read("dump/sum_KernelHeap.dat").len(), length);
        assert_eq!(bench.assemble(), undecodable());
    }
    assert_eq!(bench.ocloc("asm -out short.bin -ignore_isa_padding").0, 0);
    assert_eq!(word(&bench.read("short.bin"), CODE_SIZE), unpadded);
}

#[test]
fn a_zebin_can_be_dumped_without_listings_and_is_rebuilt_inside_its_dump() {
    let bench = Bench::dumped("sum.bmg.zebin");
    assert_eq!(bench.ocloc("disasm -file in.bin -skip-asm-translation"), (0, String::new()));
    assert!(bench.path("dump/.text.sum").exists() && !bench.path("dump/.text.sum.asm").exists());
    assert_eq!(bench.ocloc("asm -file again.bin -dump dump -device bmg"), (0, String::new()));
    assert_eq!(bench.read("dump/again.bin"), bench.read("in.bin"));
}

#[test]
fn quiet_verbose_help_and_usage() {
    let bench = Bench::with(&undecodable());
    assert_eq!(bench.ocloc("disasm -q -file in.bin"), (3, String::new()));
    assert!(bench.refusal("disasm -q -file none.bin").contains("none.bin"));
    assert!(bench.ocloc("disasm -v -file in.bin").1.contains("PTM.txt"));
    assert!(bench.ocloc("asm -v -out out.bin").1.contains("wrote out.bin"));
    assert!(bench.refusal("asm -out dump/PTM.txt").contains("also named as the output"));
    assert!(bench.refusal("asm -out out.bin -dump .").contains("this is no dump"));
    for wrong in ["compile", "disasm", "asm", "disasm -file", "disasm -file in.bin -x", "asm -out a -file b"] {
        assert_eq!(bench.ocloc(wrong).0, 2, "{wrong}");
    }
    let (status, help, _) = run(&["ocloc", "disasm", "--help"]);
    assert!(status == 0 && help.contains("-ignore_isa_padding"));
}

#[test]
fn headers_name_the_tokens() {
    let bench = Bench::with(&bare());
    assert!(bench.refusal("disasm -file in.bin -patch .").contains("patch_list.h"));
    let fields = |names: &str| {
        names
            .split(' ')
            .map(|name| format!("\tuint{}_t  {name};\r\n", if name == "Hash" { 64 } else { 32 }))
            .collect::<String>()
    };
    let structs = [
        ("SProgramBinaryHeader", "A B C D E F G"),
        ("SKernelBinaryHeader", "H Hash I J"),
        ("SKernelBinaryHeaderCommon :", "K L M N O"),
    ];
    let structs: String = structs.map(|(name, own)| format!("struct {name}\n{{\n{}}};\n", fields(own))).concat();
    bench.write("patch_list.h", structs.clone());
    assert!(bench.refusal("disasm -file in.bin -patch .").contains("no `enum PATCH_TOKEN`"));
    bench.write(
        "patch_list.h",
        structs
            + "enum PATCH_TOKEN\n{\n  PATCH_TOKEN_SHARED, // 15 @SShared@\n  PATCH_TOKEN_OTHER, // 19 - (Unused)\n};\n",
    );
    bench.write("patch_g9.h", format!("struct SShared :\n  SPatchItemHeader\n{{\n{}}};\n", fields("First")));
    assert_eq!(bench.ocloc("disasm -file in.bin -patch ."), (0, String::new()));
    assert!(
        bench
            .text("dump/PTM.txt")
            .contains("PATCH_TOKEN_SHARED:\n\t4 Token 15\n\t4 Size 16\n\t4 First 0\n\tHex 0 1 0 0\n")
    );
    assert_eq!(bench.assemble(), bare());
}

#[test]
fn a_size_that_does_not_fit_is_refused_with_its_offset() {
    let list = bare().len() - word(&bare(), LIST_SIZE);
    for (bytes, offset, cause) in [
        (with_word(bare(), list + 4, 0), list, "has a size of 0"),
        (with_word(bare(), list + 4, word(&bare(), LIST_SIZE) + 4), list, "to fit its list"),
        (with_word(bare(), LIST_SIZE, word(&bare(), LIST_SIZE) - 4), 0, "to fit its list"),
        // These fit the whole binary, but not what is left of it.
        (with_word(bare(), LIST_SIZE, bare().len() - 4), list, "list of tokens needs"),
        (with_word(bare(), CODE_SIZE, bare().len() - 4), NAME + 4, "heap of code needs"),
        (with_word(bare(), KERNEL + 36, word(&bare(), CODE_SIZE) + 8), NAME + 4, "the code in a kernel's heap"),
        (with_word(bare(), NAME_SIZE, 0), KERNEL, "name has a size of 0"),
        (with_word(bare(), 16, 2), bare().len(), "a kernel's header"),
        (with_word(bare(), 40, 1 << 30), 44, "the data of token 42"),
        (sample("intel/sum.bmg.zebin")[..999].to_vec(), 0, "the table of sections"),
        (sample("intel/sum.tgllp.fat")[..9000].to_vec(), 0, "cut off"),
    ] {
        let error = Bench::with(&bytes).refusal("disasm -file in.bin");
        let place = if offset == 0 { "in.bin: offset 0x".to_owned() } else { format!("in.bin: offset {offset:#x}: ") };
        assert!(error.contains(&place) && error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_general_state_heap_has_its_own_size() {
    let (mut bytes, heap) = (with_word(bare(), GENERAL_SIZE, 7), b"general");
    let start = NAME + 4 + word(&bytes, CODE_SIZE);
    bytes.splice(start..start, *heap);
    let (bench, plain) = (Bench::with(&bytes), Bench::dumped("sum.skl.bare"));
    assert_eq!(bench.ocloc("disasm -file in.bin").0, 0);
    assert_eq!(bench.read("dump/sum_GeneralStateHeap.bin"), heap);
    assert_eq!(bench.read("dump/sum_DynamicStateHeap.bin"), plain.read("dump/sum_DynamicStateHeap.bin"));
    assert_eq!(bench.assemble(), bytes);
}

#[test]
fn no_name_leads_out_of_the_dump() {
    let absolute = tempfile::tempdir().unwrap();
    let names = [
        "../out".to_owned(),
        "..\\out".to_owned(),
        format!("{}/out", absolute.path().display()),
        "n".repeat(5000),
        "two\nKernel #1: lines".to_owned(),
    ];
    for name in names.map(String::into_bytes).into_iter().chain([vec![0xff, 0xfe, 0, 1]]) {
        let mut bytes = with_word(bare(), NAME_SIZE, name.len());
        bytes.splice(NAME..NAME + 4, name);
        let bench = Bench::with(&bytes);
        let (status, note) = bench.ocloc("disasm -file in.bin");
        assert!(status == 0 && note.contains("are named after"), "{note}");
        assert_eq!((bench.names(""), bench.names("dump").len()), (vec!["dump".to_owned(), "in.bin".to_owned()], 6));
        assert_eq!(bench.assemble(), bytes);
    }
    assert_eq!(absolute.path().read_dir().unwrap().count(), 0);

    let mut zebin = sample("intel/sum.bmg.zebin");
    let at = zebin.windows(5).rposition(|window| window == b".spv\0").unwrap();
    zebin[at..at + 4].copy_from_slice(b"../s");
    let bench = Bench::with(&zebin);
    assert_eq!((bench.ocloc("disasm -file in.bin").0, bench.names("").len()), (0, 2));
    assert_eq!(bench.assemble(), zebin);

    let theirs = Bench::stored("ocloc-zebin");
    theirs.edit("dump/sections.txt", ".spv", "../in.bin");
    assert!(theirs.refusal("asm -out out.bin").contains("`../in.bin` cannot be the name of a file"));
}

fn assemble(files: &BTreeMap<String, Option<Vec<u8>>>) -> Option<Vec<u8>> {
    let read = |name: &str| files.get(name).cloned().flatten().ok_or(std::io::ErrorKind::NotFound.into());
    dump::assemble(&read, &Options::default()).map(|(bytes, _)| bytes).ok()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::with_cases(1500) })]

    #[test]
    fn a_damaged_binary_is_refused_or_comes_back_whole(name in prop::sample::select(&BINARIES[..]), changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..5)) {
        let mut bytes = sample(&format!("intel/{name}"));
        let length = bytes.len();
        changes.iter().for_each(|(at, byte)| bytes[at.index(length)] = *byte);
        support::any_input::open(&bytes);
        if let Ok((files, _)) = dump::disassemble(&bytes, &Options::default()) {
            prop_assert!(assemble(&files) == Some(bytes));
        }
    }

    #[test]
    fn a_damaged_dump_is_refused_or_assembled(name in prop::sample::select(&BINARIES[..]), file: prop::sample::Index, at: prop::sample::Index, text in "[0-9]{1,19}|[ -~\n]?") {
        let (mut files, _) = dump::disassemble(&sample(&format!("intel/{name}")), &Options::default()).unwrap();
        let mut contents: Vec<&mut Vec<u8>> = files.values_mut().flatten().filter(|own| !own.is_empty()).collect();
        let chosen = file.get_mut(&mut contents);
        let at = at.index(chosen.len());
        chosen.splice(at..=at, text.bytes());
        prop_assert!(assemble(&files).is_none_or(|bytes| bytes.len() < 1 << 20));
    }
}
