//! An Intel dump is never lost to another, and never assembles to something else than it says.

mod support;

use gpudec_intel::dump::{self, Options};
use support::dumps::Bench;
use support::sample;

const DISASM: &str = "ocloc disasm -file in.bin";
const LISTING: &str = "dump/.text.sum.asm";
const ZE_INFO: &str = "dump/.ze_info";

#[test]
fn any_edit_keeps_a_dump_from_being_written_over() {
    for (binary, file) in [
        ("sum.bmg.zebin", LISTING),
        ("sum.bmg.zebin", "dump/.spv"),
        ("sum.bmg.zebin", "dump/gpudec.json"),
        ("sum.tgllp.fat", "dump/64.9.0.9/sum_DynamicStateHeap.bin"),
    ] {
        let bench = Bench::dumped(binary);
        let original = bench.read(file);
        bench.write(file, [&original[..], b"\n"].concat());
        bench.write("other.bin", sample("intel/calls.tgllp.patchtokens"));
        for again in [DISASM, &format!("{DISASM} -skip-asm-translation"), "ocloc disasm -file other.bin"] {
            let before = bench.names("dump");
            bench.keeps(file, again, "it has been edited");
            assert_eq!(bench.names("dump"), before);
        }
        assert_eq!((bench.gpudec(&format!("{DISASM} --force")).0, bench.read(file)), (0, original));
    }
}

#[test]
fn an_untouched_dump_gives_way_to_any_other() {
    let bench = Bench::dumped("sum.bmg.zebin");
    for name in ["sum.skl.bare", "sum.acm-g10.zebin", "sum.tgllp.fat", "calls.acm-g10.zebin", "sum.bmg.zebin"] {
        bench.write("in.bin", sample(&format!("intel/{name}")));
        assert_eq!(bench.gpudec(DISASM), (0, String::new()));
        assert_eq!((bench.ocloc("asm -out out.bin --force").0, bench.read("out.bin")), (0, bench.read("in.bin")));
    }
}

#[test]
fn a_dump_without_checksums_gives_way_only_to_its_equal() {
    let bench = Bench::stored("format-1-zebin");
    bench.write("in.bin", sample("intel/sum.acm-g10.zebin"));
    assert!(bench.refusal("disasm -file in.bin").contains("nothing shows that it is unedited"));
    bench.write("in.bin", sample("intel/dumps/format-1-zebin.bin"));
    bench.edit(LISTING, "L0:", "L0: // mine");
    bench.keeps(LISTING, DISASM, "it differs from the new dump");
    bench.edit(LISTING, " // mine", "");
    assert_eq!(bench.gpudec(DISASM), (0, String::new()));
    bench.make_read_only(LISTING);
    bench.keeps(LISTING, &format!("{DISASM} -skip-asm-translation"), "it is read-only");
}

#[cfg(unix)]
#[test]
fn a_dump_that_cannot_be_finished_leaves_the_one_before() {
    let bench = Bench::dumped("sum.skl.bare");
    let (before, binary) = (bench.names("dump"), bench.read("in.bin"));
    bench.write("in.bin", sample("intel/sum.bmg.zebin"));
    let script = format!("ulimit -f 8; exec \"$0\" {DISASM}");
    let mut command = std::process::Command::new("sh");
    let output =
        command.args(["-c", &script, env!("CARGO_BIN_EXE_gpudec")]).current_dir(bench.path("")).output().unwrap();
    assert_eq!((output.status.code(), bench.names("dump"), bench.assemble()), (Some(1), before, binary));
}

#[cfg(unix)]
#[test]
fn links_in_a_dump_lead_nowhere_else() {
    use std::fs;
    use std::os::unix::fs::symlink;

    let bench = Bench::dumped("sum.bmg.zebin");
    bench.write("precious", "mine");
    symlink("../precious", bench.path("dump/again.bin")).unwrap();
    bench.keeps("dump/again.bin", "ocloc asm -file again.bin", "it is a link");
    fs::remove_file(bench.path("dump/.spv")).unwrap();
    symlink("../precious", bench.path("dump/.spv")).unwrap();
    assert!(bench.refusal("asm -out out.bin").contains("in .spv: a link leads out of the dump"));
    bench.keeps("dump/.spv", DISASM, "it is a link");
    assert_eq!((bench.gpudec(&format!("{DISASM} --force")).0, &*bench.text("precious")), (0, "mine"));

    bench.write("in.bin", sample("intel/sum.tgllp.fat"));
    fs::create_dir(bench.path("elsewhere")).unwrap();
    symlink("../elsewhere", bench.path("dump/64.9.0.9")).unwrap();
    assert!(bench.refusal("disasm -file in.bin --force").contains("64.9.0.9: it is a link"));
    assert_eq!(bench.names("elsewhere"), [""; 0]);
}

#[test]
fn asm_replaces_only_a_build_of_the_same_program() {
    let bench = Bench::dumped("sum.acm-g10.zebin");
    let first = bench.assemble();
    bench.edit(LISTING, "L0:\n", "L0:\nnop\n");
    assert_ne!(bench.assemble(), first);
    for other in ["intel/calls.acm-g10.zebin", "intel/sum.bmg.zebin", "blur.hsaco"] {
        bench.write("out.bin", sample(other));
        bench.keeps("out.bin", "ocloc asm -out out.bin", "it is a binary");
    }
    assert_eq!(bench.ocloc("asm -out out.bin --force").0, 0);
    bench.keeps(LISTING, "ocloc asm -file .text.sum.asm --force", "it is an input");
}

#[test]
fn ze_info_as_editors_save_it_gives_the_same_binary() {
    let savings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| text.trim_end().replace('\n', "\r").into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bench in [Bench::dumped("sum.bmg.zebin"), Bench::stored("format-1-zebin"), Bench::stored("ocloc-zebin")] {
        // The offset in it has to follow this.
        bench.edit(LISTING, "L0:\n", "L0:\nnop\nnop\nnop\nnop\n");
        let (text, expected) = (bench.text(ZE_INFO), bench.assemble());
        for save in savings {
            bench.write(ZE_INFO, save(&text));
            assert!(bench.assemble() == expected);
        }
        for (bytes, cause) in [
            (Vec::new(), "the file is empty"),
            (text[..text.find("    payload_arguments").unwrap()].into(), "it is cut off"),
            (text.encode_utf16().flat_map(u16::to_le_bytes).collect(), "save it as UTF-8"),
            (text.replace("\n  ", "\n      ").into(), "must be a decimal number on a line of its own"),
            (format!("My notes\n{text}").into(), ""),
        ] {
            bench.write(ZE_INFO, bytes);
            let error = bench.refusal("asm -out new.bin");
            assert!(error.contains("in .ze_info: ") && error.contains(cause), "{error}");
        }
    }
}

#[test]
fn a_listing_that_is_cut_anywhere_is_refused_or_whole() {
    for (binary, file) in [
        ("sum.bmg.zebin", ".text.sum.asm"),
        ("sum.skl.bare", "sum_KernelHeap.asm"),
        ("calls.tgllp.patchtokens", "Intel_Symbol_Table_Void_Program_KernelHeap.asm"),
        ("calls.acm-g10.zebin", ".text.Intel_Symbol_Table_Void_Program.asm"),
    ] {
        let binary = sample(&format!("intel/{binary}"));
        let (files, _) = dump::disassemble(&binary, &Options::default()).unwrap();
        let text = str::from_utf8(files[file].as_ref().unwrap()).unwrap();
        let marks = text.match_indices(['\n', '{']).chain(text.match_indices("// 0x")).map(|(at, _)| at);
        for length in marks.flat_map(|at| [at, at + 1]).chain([0]) {
            let read = |name: &str| match name == file {
                true => Ok(text[..length].into()),
                false => files.get(name).cloned().flatten().ok_or(std::io::ErrorKind::NotFound.into()),
            };
            match dump::assemble(&read, &Options::default()) {
                Ok((bytes, _)) => {
                    assert!(bytes == binary, "{file} up to {:?}", &text[length.saturating_sub(150)..length])
                }
                Err(error) => assert!(error.to_string().contains(file), "{error}"),
            }
        }
    }
}

#[test]
fn a_cut_is_found_in_any_dump_and_can_be_declared_meant() {
    for (dump, file) in
        [("ocloc-zebin", LISTING), ("ocloc-patchtokens", "dump/sum_KernelHeap.asm"), ("format-1-zebin", LISTING)]
    {
        let bench = Bench::stored(dump);
        let text = bench.text(file);
        bench.write(file, &text[..text.find("{EOT").unwrap()]);
        assert!(bench.refusal("asm -out out.bin").contains("the listing is cut off"), "{dump}");
        bench.write(file, "\n");
        assert!(bench.refusal("asm -out out.bin").contains("the listing has no instructions"));
    }
    let bench = Bench::stored("format-1-zebin");
    let text = bench.text(LISTING);
    let unpadded = &text[..text.find("        illegal").unwrap()];
    bench.write(LISTING, unpadded);
    assert!(bench.refusal("asm -out out.bin").contains("add the label `L1088:`"));
    bench.write(LISTING, format!("{unpadded}L1088:"));
    assert!(bench.assemble().len() < sample("intel/dumps/format-1-zebin.bin").len());

    let bench = Bench::dumped("sum.skl.bare");
    let (file, last) =
        ("dump/sum_KernelHeap.asm", bench.text("dump/sum_KernelHeap.asm").lines().last().unwrap().to_owned());
    bench.edit(file, &last, &format!("nop\n{}", last.split("//").next().unwrap()));
    assert_eq!(bench.ocloc("asm -out out.bin"), (0, String::new()));
    let tokens = bench.text("dump/PTM.txt");
    bench.write("dump/PTM.txt", &tokens[..tokens.rfind("Hex").unwrap() + 5]);
    assert!(bench.refusal("asm -out out.bin").contains("cut off in this token"));
}

#[test]
fn bytes_beside_a_listing_must_agree_with_it() {
    for (binary, raw) in [("sum.skl.bare", "sum_KernelHeap.dat"), ("sum.bmg.zebin", ".text.sum")] {
        let (bench, path) = (Bench::dumped(binary), &format!("dump/{raw}"));
        assert_eq!(bench.ocloc("disasm -file in.bin -dump bytes -skip-asm-translation").0, 0);
        let mut code = bench.read(&format!("bytes/{raw}"));
        bench.write(path, &code);
        assert_eq!(bench.assemble(), bench.read("in.bin"));
        code[12] ^= 1;
        bench.write(path, code);
        assert!(bench.refusal("asm -out out.bin").contains(&format!("in {raw}: ")));
        bench.write(&format!("bytes/{raw}"), "");
        assert!(bench.refusal("asm -dump bytes -out out.bin").contains("the file is empty"));
    }
}
