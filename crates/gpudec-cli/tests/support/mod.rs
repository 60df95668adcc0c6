//! The library's support for tests, and running the command.

#![allow(dead_code, unused_imports, reason = "each test file uses a part of this")]

pub mod dumps;
#[path = "../../../gpudec/tests/support/mod.rs"]
mod library;

use std::io::Write;
use std::process::{Command, Stdio};

pub use library::*;

/// The exit status, standard output and standard error of a run in the folder of the samples.
pub fn run_with(arguments: &[&str], input: &[u8]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpudec"));
    command
        .args(arguments)
        .current_dir(sample_path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

pub fn run(arguments: &[&str]) -> (i32, String, String) {
    run_with(arguments, b"")
}
