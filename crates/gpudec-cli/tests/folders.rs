//! Whole folders as input.

mod support;

use std::fs;
use std::path::Path;

use support::{decompile, run, sample};
use tempfile::TempDir;

fn folder_of(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn files_in(folder: &Path) -> Vec<String> {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = files.filter(|entry| entry.file_type().is_file());
    files.map(|entry| entry.path().strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/")).collect()
}

/// The exit status, and the last message.
fn mirror(arguments: &[&str], from: &Path, to: &Path) -> (i32, String) {
    let (status, _, errors) = run(&[arguments, &[from.to_str().unwrap(), "-o", to.to_str().unwrap()]].concat());
    (status, errors.lines().last().unwrap().to_owned())
}

#[test]
fn tree_is_mirrored_and_counted() {
    let (kernel, shader) = (sample("blur.hsaco"), sample("shaders/lit.ps_5_0.cso"));
    let input = folder_of(&[
        ("a/blur.hsaco", &kernel),
        ("a/blur.cso", &shader),
        ("a/b/lanes", &sample("cross_lane.hsaco")),
        ("cut/blur.hsaco", &kernel[..200]),
        ("text/notes.txt", b"Nothing here.\n"),
        ("empty", b""),
        ("zeros", &[0; 4096]),
    ]);
    let output = input.path().join("a/results");
    for _ in 0..2 {
        let counts = "gpudec: 2 complete, 1 partial, 1 failed; 3 passed over";
        assert_eq!(mirror(&[], input.path(), &output), (1, counts.to_owned()));
        assert_eq!(files_in(&output), ["a/b/lanes.cl", "a/blur.cso.hlsl", "a/blur.hsaco.cl"]);
    }
    assert_eq!(fs::read_to_string(output.join("a/blur.hsaco.cl")).unwrap(), decompile(&kernel));
    assert!(!output.join("text").exists());
}

#[test]
fn no_two_inputs_share_an_output() {
    let (kernel, shader) = (sample("blur.hsaco"), sample("shaders/lit.ps_5_0.cso"));
    let input = folder_of(&[("x", &kernel), ("x.cl/y", &kernel), ("two", &shader.repeat(2))]);
    let output = tempfile::tempdir().unwrap();
    assert_eq!(mirror(&[], input.path(), output.path()).0, 0);
    assert_eq!(files_in(output.path()), ["two/two.2.ps_5_0.hlsl", "two/two.ps_5_0.hlsl", "x/x.gfx803.cl", "x.cl/y.cl"]);
}

#[test]
fn every_command_takes_a_folder_and_a_target_passes_others_over() {
    let input = folder_of(&[("k", &sample("blur.hsaco")), ("s", &sample("shaders/lit.ps_5_0.cso"))]);
    for (command, name) in
        [("disasm", "s.s"), ("info", "s.txt"), ("cfg", "s.dot"), ("view", "s.html"), ("extract", "s/s.ps_5_0.cso")]
    {
        let output = tempfile::tempdir().unwrap();
        let counts = "gpudec: 1 complete, 0 partial, 0 failed; 1 passed over";
        assert_eq!(mirror(&[command, "--target", "ps_5_0"], input.path(), output.path()), (0, counts.to_owned()));
        assert_eq!(files_in(output.path()), [name]);
    }
}

#[test]
fn results_never_land_among_the_inputs() {
    let root = folder_of(&[("in/in/k", &sample("blur.hsaco"))]);
    let input = root.path().join("in");
    assert_eq!([mirror(&[], &input, &input).0, mirror(&[], &input, root.path()).0], [1, 1]);
    assert_eq!(run(&[input.to_str().unwrap()]).0, 2);
    assert_eq!(files_in(root.path()), ["in/in/k"]);
}

/// The second input never ends, so the first one's text is written and not finished.
#[cfg(target_os = "linux")]
#[test]
fn interrupt_leaves_no_half_written_file() {
    interrupt(&[], "INT");
    // As under `nohup`.
    interrupt(&["--ignore-signal=HUP"], "TERM");
}

#[cfg(target_os = "linux")]
fn interrupt(ignored: &[&str], signal: &str) {
    use std::process::{Command, Stdio};

    let folder = tempfile::tempdir().unwrap();
    // Tests that run in the background ignore some signals, and would pass that on.
    let mut command = Command::new("env");
    command.arg("--default-signal").args(ignored).arg(env!("CARGO_BIN_EXE_gpudec"));
    command.arg(support::sample_path("blur.hsaco")).args(["-", "-o"]).arg(folder.path().join("out.cl"));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    while files_in(folder.path()).is_empty() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(files_in(folder.path()), [""; 0]);
}
