//! `run`: the files that it writes, and its exit statuses.

mod support;

use std::fs;

use gpudec::Array;

fn words(numbers: [u32; 4]) -> Array {
    Array::new("<u4", &[4], numbers.into_iter().flat_map(u32::to_le_bytes).collect())
}

#[test]
fn command_writes_each_buffer_and_never_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let [input, out] = ["data.npy", "out"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&input, words([7; 4]).to_npy()).unwrap();
    let run = |global: &str, to: &str, count: &str| {
        let grid = ["--global", global, "--local", "4"];
        support::run(
            &[&["run", "launches.hsaco", "--function", "boundary", "-o", to][..], &grid, &[&input, count]].concat(),
        )
    };
    let written = || Array::from_npy(&fs::read(folder.path().join("out/data.npy")).unwrap()).unwrap();
    assert_eq!((run("4", &out, "-1").0, written()), (0, words([7; 4])));
    assert_eq!((run("4", &out, "i32:1").0, written()), (0, words([u32::MAX, 7, 7, 7])));

    let (status, _, message) = run("8", &out, "8");
    assert!(status == 4 && message.starts_with("gpudec: fault: launches.hsaco: boundary at 0x"), "{message}");
    assert_eq!(run("4", folder.path().to_str().unwrap(), "4").0, 1);
    assert_eq!(fs::read(&input).unwrap(), words([7; 4]).to_npy());
    assert_eq!(run("4", &out, "four").0, 2);
}
