//! The file tests of the passes. `passes/NAME/CASE.ir` holds IR, a line `---`, and what the pass `NAME` makes of it. Both
//! sides also run on the interpreter.
//!
//! | Line | Means |
//! |---|---|
//! | `#! passes A B` | These run, where the pass needs another before or after it. |
//! | `#! unchanged` | The pass must leave it as it is. |
//! | `#! gap` | The result has a gap that is reached, so only the input runs. |
//!
//! `PASS=NAME` runs the tests of one pass, and `INSTA_UPDATE=always` rewrites what follows `---`.

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use gpudec_amd::lift;
use gpudec_ir::interpret::{Cause, Machine, Region, Settings, shader};
use gpudec_ir::passes::{Front, Pipeline, simplify};
use gpudec_ir::rules::{self, Selection};
use gpudec_ir::shader::{Interface, Shader};
use gpudec_ir::text::{parse_all, print_all};
use gpudec_ir::{Traits, verify};
use gpudec_source::{hlsl, opencl};
use support::oracle;

fn cases(pass: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes").join(pass);
    let mut files: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

/// That of shaders for an interface that has a profile, and otherwise that of AMD kernels.
fn pipeline(interface: &Interface) -> Pipeline {
    match interface.profile.is_empty() {
        true => Pipeline::new(lift::FRONT, opencl::LANGUAGE, Selection::default()),
        false => Pipeline::new(Front::plain(Traits::BYTECODE), hlsl::language(interface), Selection::default()),
    }
}

fn pass_names() -> Vec<&'static str> {
    pipeline(&Interface::default()).passes().iter().map(|(pass, _)| pass.name).collect()
}

fn read(text: &str) -> Shader {
    let (interface, functions) = parse_all(text, lift::FRONT.intrinsics).unwrap_or_else(|error| panic!("{error}"));
    functions.iter().for_each(|function| assert_eq!(verify(function), Ok(()), "{function:#}"));
    Shader { interface, functions }
}

/// With the rules that the passes would have, whether or not `skipped` runs.
fn after(mut code: Shader, names: &[&str], skipped: Option<&str>) -> Shader {
    let pipeline = pipeline(&code.interface);
    let step = |name: &&str| {
        let (pass, phase) = pipeline.passes().into_iter().find(|own| own.0.name == *name).unwrap();
        (if skipped == Some(name) { gpudec_ir::passes::Pass::new("nothing", |_| false) } else { pass }, phase)
    };
    pipeline.run_passes(&Vec::from_iter(names.iter().map(step)), &mut code.functions, &mut code.interface);
    code
}

fn compare_kernels(sides: [&Shader; 2], has_gap: bool) {
    let (kernel, mut writes) = (&sides[0].functions[0], false);
    for launch in (0..4).map(|seed| oracle::launch(kernel, seed)) {
        let [before, after] = sides.map(|side| {
            let callee = |name: &str| side.functions.iter().find(|own| own.signature.name == name);
            Machine::new(&side.functions[0], callee).run(&launch, &Settings::default())
        });
        assert_eq!(before.fault, None, "before the pass");
        let [expected, found] = [&before, &after].map(|outcome| {
            (0..launch.arguments.len())
                .filter_map(|index| outcome.memory.argument(index))
                .map(Region::to_vec)
                .collect::<Vec<_>>()
        });
        writes |= (0..launch.arguments.len())
            .any(|index| before.memory.argument(index).is_some_and(|own| own.written_words().count() > 0));
        match after.fault {
            Some(fault) => assert!(has_gap && matches!(fault.cause, Cause::Meaningless(_)), "after the pass: {fault}"),
            None => {
                assert!(has_gap || oracle::are_close(kernel, &expected, &found), "the pass changes what is written")
            }
        }
    }
    assert!(writes, "it writes nothing to compare");
}

fn compare_shaders(sides: [&Shader; 2], has_gap: bool) {
    let mut writes = false;
    for mut inputs in (0..8).map(shader::Inputs::new) {
        let expected = shader::run(sides[0], &mut inputs).unwrap();
        writes |= expected.count() > 0;
        if !has_gap {
            assert_eq!(expected.difference(&shader::run(sides[1], &mut inputs).unwrap()), None);
        }
    }
    assert!(writes, "it writes nothing to compare");
}

fn check(pass: &str, path: &Path) {
    let text = fs::read_to_string(path).unwrap();
    let (input, expected) = text.split_once("---\n").unwrap_or((&text, ""));
    let directive = |name: &str| input.lines().find_map(|line| line.strip_prefix("#! ")?.strip_prefix(name));
    let names: Vec<&str> = directive("passes").unwrap_or(pass).split_whitespace().collect();
    let print = |code: &Shader| print_all(&code.interface, &code.functions);
    let (mut before, result) = (read(input), after(read(input), &names, None));
    let found = print(&result);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(path, format!("{input}---\n{found}")).unwrap();
    } else {
        assert!(found == expected, "the result is now:\n{found}");
    }
    assert_eq!(
        found == print(&after(read(input), &names, Some(pass))),
        directive("unchanged").is_some(),
        "whether it is unchanged"
    );
    let has_gap = directive("gap").is_some();
    assert!(
        !has_gap || result.functions.iter().any(|function| function.mentions(|op| op.note().is_some())),
        "it has no gap"
    );
    before.functions.iter_mut().for_each(|function| simplify(function, &rules::folding()));
    let compare = if before.interface.profile.is_empty() { compare_kernels } else { compare_shaders };
    compare([&before, &read(&found)], has_gap);
}

#[test]
fn passes_do_what_their_files_say() {
    let wanted = std::env::var("PASS").ok();
    let chosen = pass_names().into_iter().filter(|&pass| wanted.as_deref().is_none_or(|wanted| wanted == pass));
    let all: Vec<_> = chosen.flat_map(|pass| cases(pass).into_iter().map(move |path| (pass, path))).collect();
    let fails = |(pass, path): &&(&str, PathBuf)| {
        std::panic::catch_unwind(|| check(pass, path)).inspect_err(|_| eprintln!("in {}\n", path.display())).is_err()
    };
    assert_eq!(all.iter().filter(fails).count(), 0);
    assert!(!all.is_empty());
}

#[test]
fn every_pass_has_a_file_that_it_changes() {
    let is_changed = |path: &PathBuf| !fs::read_to_string(path).unwrap().contains("#! unchanged");
    let untested: Vec<&str> = pass_names().into_iter().filter(|pass| !cases(pass).iter().any(is_changed)).collect();
    assert!(untested.is_empty(), "{untested:?}");
    assert_eq!(cases("").len(), pass_names().len(), "a folder is that of no pass");
}
