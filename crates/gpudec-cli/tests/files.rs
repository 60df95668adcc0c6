//! Nothing of the user's is lost or leaked: what outputs may replace, what `--source` may read, and inputs that change.

mod support;

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;

use support::dumps::Bench;
use support::{decompile, sample};

fn bench() -> Bench {
    let bench = Bench::with(&sample("blur.hsaco"));
    bench.write("scale.asm", sample("scale.asm"));
    bench
}

#[test]
fn no_name_of_an_input_is_written_to_even_by_force() {
    let bench = bench();
    fs::hard_link(bench.path("scale.asm"), bench.path("hard")).unwrap();
    #[cfg(unix)]
    symlink("scale.asm", bench.path("soft")).unwrap();
    for name in ["scale.asm", "./scale.asm", "hard"].into_iter().chain(cfg!(unix).then_some("soft")) {
        bench.keeps(name, &format!("disasm in.bin scale.asm --force -o {name}"), "it is an input");
    }
    #[cfg(target_os = "linux")]
    {
        let mut command = bench.command("- --force -o scale.asm");
        assert_eq!(command.stdin(fs::File::open(bench.path("hard")).unwrap()).output().unwrap().status.code(), Some(1));
        assert_eq!(bench.read("scale.asm"), sample("scale.asm"));
    }
}

#[test]
fn a_name_in_a_folder_gives_way_to_inputs_and_other_results() {
    let bench = bench();
    assert_eq!(bench.gpudec("disasm in.bin -o ./").0, 0);
    let listing = bench.text("in.gfx803.s") + "// my notes\n";
    bench.write("in.gfx803.s", &listing);
    bench.gpudec("disasm in.bin in.gfx803.s -o .");
    assert_eq!(bench.text("in.gfx803.s"), listing);
    assert!(bench.text("in.2.gfx803.s").contains("blur"));

    let inputs = ["k.3.bin", "k.bin", "k.a", "K.b", "k.2.bin", "k.c"];
    inputs.iter().for_each(|name| bench.write(name, sample("blur.hsaco")));
    assert_eq!(bench.gpudec(&format!("info {} -o out/", inputs.join(" "))).0, 0);
    let mut names: Vec<String> = bench.names("out").iter().map(|name| name.to_lowercase()).collect();
    names.sort();
    names.dedup();
    assert_eq!(names.len(), inputs.len());
}

#[test]
fn a_binary_or_a_listing_that_a_pattern_made_the_output_stays() {
    let bench = bench();
    let (kernel, code) = (sample("blur.hsaco"), vec![0x80, 0x02, 0x02, 0x7e]);
    let others = ["shaders/lit.ps_3_0.cso", "intel/sum.tgllp.fat", "containers/archive.a"].map(sample);
    for bytes in others.into_iter().chain([kernel[..100].to_vec(), kernel.clone(), code]) {
        bench.write("first.bin", bytes);
        for command in ["decompile", "disasm", "info", "cfg", "view"] {
            bench.keeps("first.bin", &format!("{command} -o first.bin in.bin"), "it is a binary");
        }
    }
    bench.write("first.asm", sample("scale.asm"));
    bench.keeps("first.asm", "-o first.asm scale.asm", "it is a listing");
    bench.keeps("first.asm", "disasm -o first.asm scale.asm", "it is a listing");
    assert_eq!([0, 1].map(|_| bench.gpudec("disasm -o own.asm scale.asm").0), [0, 0]);
    for name in ["first.bin", "first.asm"] {
        assert_eq!(bench.gpudec(&format!("-o {name} scale.asm --force")), (0, String::new()));
        assert_eq!(bench.text(name), decompile(&sample("scale.asm")));
    }
}

#[test]
fn each_command_replaces_its_own_result() {
    let bench = bench();
    for command in ["decompile", "disasm --color always", "disasm --format jsonl", "info", "cfg --format svg", "view"] {
        for output in ["again.asm", "again.asm", "folder/", "folder/"] {
            assert_eq!(bench.gpudec(&format!("{command} scale.asm -o {output}")), (0, String::new()), "{command}");
        }
        fs::remove_file(bench.path("again.asm")).unwrap();
    }
}

#[test]
fn a_read_only_file_stays() {
    let bench = bench();
    fs::create_dir_all(bench.path("from")).unwrap();
    bench.write("from/k", sample("blur.hsaco"));
    for (name, arguments) in [
        ("kept.cl", "in.bin -o kept.cl"),
        ("in.gfx803.cl", "in.bin -o ."),
        ("k.cl", "from -o ."),
        ("gpudec-view.1", "man -o ."),
    ] {
        bench.write(name, "my notes");
        bench.make_read_only(name);
        bench.keeps(name, arguments, "it is read-only");
        #[cfg(unix)]
        assert!(bench.gpudec(&format!("{arguments} --force")).0 == 0 && bench.text(name) != "my notes");
    }
}

#[test]
fn extract_keeps_a_program_that_has_been_patched() {
    let (bench, file) = (bench(), "out/in.gfx803.hsaco");
    assert_eq!([0; 2].map(|_| bench.gpudec("extract in.bin -o out").0), [0, 0]);
    bench.write(file, [sample("blur.hsaco"), vec![1]].concat());
    bench.keeps(file, "extract in.bin -o out", "it is a binary");
    assert_eq!(bench.gpudec("extract in.bin -o out --force").0, 0);
    assert_eq!(bench.read(file), sample("blur.hsaco"));
}

#[cfg(unix)]
#[test]
fn links_in_an_output_folder_are_not_followed() {
    let bench = bench();
    ["from/a/b", "elsewhere", "out"].iter().for_each(|name| fs::create_dir_all(bench.path(name)).unwrap());
    bench.write("from/a/b/k", sample("blur.hsaco"));
    bench.write("from/two", sample("shaders/lit.ps_5_0.cso").repeat(2));
    bench.write("from/one", sample("blur.hsaco"));
    for link in ["out/a", "out/two", "out/one.cl"] {
        symlink("../elsewhere", bench.path(link)).unwrap();
    }
    let (status, errors) = bench.gpudec("from -o out --force");
    assert!(status == 1 && errors.contains("out/a: it is a link") && errors.contains("3 failed"), "{errors}");
    assert_eq!(bench.names("elsewhere"), [""; 0]);

    bench.write("notes", "mine");
    symlink("../notes", bench.path("out/in.gfx803.cl")).unwrap();
    bench.keeps("out/in.gfx803.cl", "in.bin -o out", "it is a link");
    assert_eq!((bench.gpudec("in.bin -o out --force").0, &*bench.text("notes")), (0, "mine"));

    // A link that the user names is meant.
    symlink("notes", bench.path("named.cl")).unwrap();
    assert_eq!([bench.gpudec("in.bin -o named.cl").0, bench.gpudec("in.bin -o out/a").0], [0, 0]);
    assert_eq!(bench.text("notes"), bench.text("elsewhere/in.gfx803.cl"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_file_behind_standard_output_is_added_to() {
    let bench = bench();
    bench.write("log", "earlier\n");
    let log = fs::File::options().append(true).open(bench.path("log")).unwrap();
    assert!(bench.command("in.bin -o /dev/stdout").stdout(log).status().unwrap().success());
    assert_eq!(bench.text("log"), format!("earlier\n{}", decompile(&sample("blur.hsaco"))));
}

/// The sample's source is `./listings/steps.cl`. The binary is in `project`, with another folder of as many letters.
fn naming_a_source_in(folder: &str) -> Bench {
    let (bench, mut binary) = (Bench::with(b""), sample("listings/debug.hsaco"));
    while let Some(at) = binary.windows(10).position(|window| window == b"./listings") {
        binary[at..at + 10].copy_from_slice(folder.as_bytes());
    }
    for folder in ["private", "project/own", "project/.secrets"] {
        fs::create_dir_all(bench.path(folder)).unwrap();
        bench.write(&format!("{folder}/steps.cl"), "the very line\n".repeat(99));
    }
    bench.write("project/k.hsaco", binary);
    bench
}

#[test]
fn source_lines_come_only_from_below_a_root() {
    let show = |bench: &Bench, arguments: &str| {
        let output = bench.command(arguments).current_dir(bench.path("project")).output().unwrap();
        let shown = String::from_utf8(output.stdout).unwrap().contains("the very line");
        (output.status.code().unwrap(), shown, String::from_utf8(output.stderr).unwrap())
    };
    let link = cfg!(unix).then_some(("./the_link", "../private", "it is not below"));
    let cases = [("../private", "../private", "it is not below"), ("./.secrets", ".secrets", "it is hidden")];
    for command in ["disasm k.hsaco --source", "view k.hsaco --source"] {
        for (folder, root, cause) in cases.into_iter().chain(link) {
            let bench = naming_a_source_in(folder);
            #[cfg(unix)]
            symlink("../private", bench.path("project/the_link")).unwrap();
            let (status, is_shown, notes) = show(&bench, command);
            assert!(status == 0 && !is_shown && notes.contains(&format!("steps.cl is not shown: {cause}")), "{notes}");
            let (status, is_shown, notes) = show(&bench, &format!("{command} --source-root {root}"));
            assert!(status == 0 && is_shown && !notes.contains("steps.cl"), "{notes}");
        }
        let bench = naming_a_source_in("own/../own");
        assert!(show(&bench, command).1);
        assert!(show(&bench, &format!("{command} --source-root none")).2.contains("the source root none: "));
        assert!(show(&bench, &format!("{command} -o own/steps.cl")).2.contains("steps.cl: it is an input"));
        assert!(show(&naming_a_source_in("./no_where"), command).2.contains("steps.cl is not shown"));
    }
}

/// The listing is written while the input is mapped, and nobody reads that until the file has changed.
#[cfg(unix)]
#[test]
fn an_input_that_shrinks_is_an_error_that_names_it() {
    use std::io::Read;
    use std::process::Stdio;

    let archive = |member: &[u8]| [format!("{:<48}{:<10}`\n", "k/", member.len()).as_bytes(), member].concat();
    let kernels = [b"!<arch>\n".to_vec(), archive(&sample("blur.hsaco")).repeat(400)].concat();
    assert!(kernels.len() > 1 << 20 && sample("blur.hsaco").len().is_multiple_of(2));
    for (length, cause) in [(0, "it shrank while it was read"), (kernels.len() - 1, "it changed while it was read")] {
        let bench = Bench::with(&kernels);
        let mut child = bench.command("disasm in.bin").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        fs::File::options().write(true).open(bench.path("in.bin")).unwrap().set_len(length as u64).unwrap();
        let output = child.wait_with_output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && errors.contains(&format!("error: in.bin: {cause}")), "{errors}");
    }
}
