//! Edits of an Intel dump. `conformance/run intel` has ocloc read such rebuilt binaries.

mod support;

use std::collections::BTreeMap;

use support::dumps::Bench;
use support::{run_with, sample};

const INSERTED: &str = "(W) mov (1|M0) null<1>:ud 0x1234:ud";

/// The dump of what a dump assembles to. It has no note, so the checksums are right.
fn rebuilt(bench: &Bench) -> Bench {
    let again = Bench::with(&bench.assemble());
    assert_eq!(again.ocloc("disasm -file in.bin"), (0, String::new()));
    again
}

/// Each instruction of our listing, with the index of an instruction in place of a label, and with what refers to it:
/// a label before it, or a relocation.
fn shape(listing: &str) -> Vec<String> {
    let (mut labels, mut lines, mut mark) = (BTreeMap::new(), Vec::new(), "");
    for line in listing.lines().filter(|line| !line.starts_with("//")) {
        match line.strip_suffix(':') {
            Some(label) => (_, mark) = (labels.insert(label, lines.len()), "label: "),
            None => lines.push((std::mem::take(&mut mark), line)),
        }
    }
    let text = |(mark, line): (&str, &str)| {
        let word = |word: &str| labels.get(word).map_or(word.to_owned(), |index| format!("<{index}>"));
        let words: Vec<String> = line.split("//").next().unwrap().split_whitespace().map(word).collect();
        format!("{mark}{}{}", words.join(" "), if line.contains("relocated") { " relocated" } else { "" })
    };
    lines.into_iter().map(text).collect()
}

/// Puts a line after the label that the first branch back goes to.
fn insert_in_loop(bench: &Bench, file: &str, line: &str) {
    let text = bench.text(file);
    let is_target = |label: &&str| {
        text.split_once(&format!("{label}:")).unwrap().1.lines().any(|line| line.split(' ').any(|word| word == *label))
    };
    let label = text.lines().filter_map(|line| line.strip_suffix(':')).find(is_target).unwrap();
    bench.edit(file, &format!("{label}:\n"), &format!("{label}:\n{line}\n"));
}

#[test]
fn all_offsets_follow_an_insertion_in_a_loop_and_its_removal() {
    for (binary, file) in [
        ("sum.skl.bare", "sum_KernelHeap.asm"),
        ("sum.skl.patchtokens", "sum_KernelHeap.asm"),
        ("sum.tgllp.fat", "64.9.0.9/sum_KernelHeap.asm"),
        ("sum.bmg.zebin", ".text.sum.asm"),
        ("calls.tgllp.patchtokens", "steps_KernelHeap.asm"),
        ("calls.tgllp.patchtokens", "Intel_Symbol_Table_Void_Program_KernelHeap.asm"),
        ("calls.acm-g10.zebin", ".text.steps.asm"),
        ("calls.acm-g10.zebin", ".text.Intel_Symbol_Table_Void_Program.asm"),
    ] {
        let (bench, file) = (Bench::dumped(binary), &format!("dump/{file}"));
        let original = bench.text(file);
        insert_in_loop(&bench, file, &format!("{INSERTED}\n").repeat(9));
        let longer = rebuilt(&bench);
        assert_eq!(shape(&longer.text(file)), shape(&bench.text(file).replace("\n\n", "\n")), "{binary}");

        let kept: Vec<String> = longer
            .text(file)
            .lines()
            .filter(|line| !line.contains("0x1234:ud"))
            .map(|line| format!("{line}\n"))
            .collect();
        longer.write(file, kept.concat());
        assert_eq!(rebuilt(&longer).text(file), original, "{binary}");
    }
}

#[test]
fn a_symbols_size_follows() {
    let size = |bytes: &[u8]| {
        let kernel = [&[2, 0, 1, 0][..], &[0; 8]].concat();
        bytes[bytes.windows(12).position(|window| window == kernel).unwrap() + 12..]
            .first_chunk()
            .map(|&size| u64::from_le_bytes(size))
    };
    let bench = Bench::dumped("sum.bmg.zebin");
    insert_in_loop(&bench, "dump/.text.sum.asm", INSERTED);
    assert_eq!(size(&bench.assemble()), size(&bench.read("in.bin")).map(|size| size + 16));
}

#[test]
fn where_threads_start_stays_aligned() {
    let skip = |bench: &Bench| {
        bench
            .text("dump/.ze_info")
            .split("per_thread_data_load:")
            .nth(1)?
            .split_whitespace()
            .next()?
            .parse::<u32>()
            .ok()
    };
    let bench = Bench::dumped("sum.bmg.zebin");
    bench.edit("dump/.text.sum.asm", "L0:\n", "L0:\nsync.nop null {Compacted}\n");
    let again = rebuilt(&bench);
    assert_eq!(skip(&again), skip(&bench).map(|offset| offset + 64));
    let first = |bench: &Bench| {
        bench.text("dump/.text.sum.asm").split(&format!("L{}:\n", skip(bench).unwrap())).nth(1).unwrap()[..80]
            .to_owned()
    };
    assert_eq!(first(&again), first(&bench));
}

#[test]
fn a_relocated_instruction_must_be_there_once() {
    let file = "dump/.text.steps.asm";
    let bench = Bench::dumped("calls.acm-g10.zebin");
    let (text, line) =
        (bench.text(file), bench.text(file).lines().find(|line| line.contains("relocated")).unwrap().to_owned());
    bench.edit(file, &line, &format!("{line}\n{line}"));
    assert!(bench.refusal("asm -out out.bin").contains("remove that comment from the copy"));
    bench.write(file, text.replace(&line, ""));
    assert!(bench.refusal("asm -out out.bin").contains("or remove the relocation"));
}

#[test]
fn in_oclocs_listing_relocations_follow_as_far_as_that_is_certain() {
    let (ours, theirs, file) =
        (Bench::dumped("calls.acm-g10.zebin"), Bench::dumped("calls.acm-g10.zebin"), "dump/.text.steps.asm");
    let relocated = |bench: &Bench| {
        Vec::from_iter(
            shape(&rebuilt(bench).text(file)).into_iter().enumerate().filter(|line| line.1.ends_with("relocated")),
        )
    };
    let without_comments: String =
        theirs.text(file).lines().map(|line| line.split("//").next().unwrap().to_owned() + "\n").collect();
    theirs.write(file, without_comments);
    std::fs::remove_file(theirs.path("dump/gpudec.json")).unwrap();
    [&ours, &theirs].into_iter().for_each(|bench| insert_in_loop(bench, file, &[INSERTED; 3].join("\n")));
    assert_eq!(relocated(&theirs), relocated(&ours));

    let theirs = Bench::stored("ocloc-zebin");
    theirs.edit("dump/.text.sum.asm", "L0:\n", "L0:\nnop\n");
    let (status, note) = theirs.ocloc("asm -out out.bin");
    assert!(status == 0 && note.contains("taken to lie before the edit"), "{note}");
}

#[test]
fn a_mistake_has_its_file_line_and_column_and_writes_nothing() {
    for (mistake, place) in [
        ("  mov (8) r2:f r4<5>:f", "line 5, column 16: "),
        ("/* é */ here: jmpi nowhere", "line 5, column 20: there is no label"),
        ("L0:", "line 5, column 1: there is already a label"),
        ("nop /* and so on", "line 5, column 5: this comment has no end"),
        (" .kernel sum", "line 5, column 2: the only directives"),
    ] {
        let bench = Bench::dumped("sum.skl.patchtokens");
        bench.edit("dump/sum_KernelHeap.asm", "L0:\n", &format!("L0:\n\n{mistake}\n"));
        let error = bench.refusal("asm -out out.bin");
        assert!(error.contains(&format!("dump: in sum_KernelHeap.asm: {place}")), "{error}");
    }
}

#[test]
fn tokens_heaps_symbols_and_sections_can_be_edited() {
    let bench = Bench::dumped("sum.skl.patchtokens");
    bench.edit("dump/PTM.txt", "Hex 3 0 0 0", "Hex 9 9 9 9 3 0 0 0");
    bench.edit("dump/PTM.txt", "Token 15\n\t4 Size 16\n\tHex 0 0 0 0 0 1", "Token 15\n\t4 Size 16\n\tHex 0 0 0 0 0 2");
    bench.write("dump/sum_DynamicStateHeap.bin", [7; 50]);
    bench.write("dump/spirv.bin", [1; 9]);
    let again = rebuilt(&bench);
    assert!(again.text("dump/PTM.txt").contains("InlineDataSize 20\n\tHex 9 9 9 9 3"));
    assert_eq!([again.read("dump/sum_DynamicStateHeap.bin"), again.read("dump/spirv.bin")], [vec![7; 50], vec![1; 9]]);
    assert!(run_with(&["info", "-"], &again.read("in.bin")).1.contains("512 bytes local"));

    let bench = Bench::dumped("calls.acm-g10.zebin");
    bench.edit("dump/.symtab", "twice", "doubled");
    assert_eq!(rebuilt(&bench).text("dump/.symtab"), bench.text("dump/.symtab"));
    bench.edit("dump/sections.txt", ".spv, 4278190089\n", "");
    let again = rebuilt(&bench);
    assert_eq!(
        [again.text("dump/.symtab"), again.text("dump/sections.txt")],
        [bench.text("dump/.symtab"), bench.text("dump/sections.txt")]
    );
}

#[test]
fn stray_bits_survive_until_their_instruction_is_edited() {
    let mut bytes = sample("intel/sum.bmg.zebin");

    // The first instruction moves a number, so its source has no register.
    bytes[64 + 9] = 0x55;
    let bench = Bench::with(&bytes);
    assert_eq!(bench.ocloc("disasm -file in.bin").0, 0);
    insert_in_loop(&bench, "dump/.text.sum.asm", INSERTED);
    assert_eq!(bench.assemble()[64..80], bytes[64..80]);
    bench.edit("dump/.text.sum.asm", "0x0:ud", "0x1:ud");
    assert_eq!(bench.assemble()[64 + 9..80], [0, 0, 0, 1, 0, 0, 0]);
}
