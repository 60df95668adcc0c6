//! A folder in which `gpudec` runs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::{sample, sample_path};

pub struct Bench(TempDir);

impl Bench {
    /// With these bytes as `in.bin`.
    pub fn with(bytes: &[u8]) -> Bench {
        let bench = Bench(tempfile::tempdir().unwrap());
        bench.write("in.bin", bytes);
        bench
    }

    /// With our dump of a sample as `dump`.
    pub fn dumped(name: &str) -> Bench {
        let bench = Bench::with(&sample(&format!("intel/{name}")));
        assert_eq!(bench.ocloc("disasm -file in.bin"), (0, String::new()));
        bench
    }

    /// With a copy of a stored dump as `dump`.
    pub fn stored(name: &str) -> Bench {
        let (bench, mut folders) = (Bench::with(b""), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            fs::create_dir(bench.path("dump").join(&folder)).unwrap();
            for entry in fs::read_dir(sample_path("intel/dumps").join(name).join(&folder)).unwrap().map(Result::unwrap)
            {
                let own = folder.join(entry.file_name());
                if entry.path().is_dir() {
                    folders.push(own)
                } else {
                    _ = fs::copy(entry.path(), bench.path("dump").join(own)).unwrap()
                }
            }
        }
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Replaces the first of some text.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.text(name).contains(old), "{old} in {name}");
        self.write(name, self.text(name).replacen(old, new, 1));
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<String> = fs::read_dir(self.path(folder))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn make_read_only(&self, name: &str) {
        let mut permissions = fs::metadata(self.path(name)).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(self.path(name), permissions).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpudec"));
        command.args(arguments.split(' ')).current_dir(self.path(""));
        command
    }

    /// The exit status and standard error.
    pub fn gpudec(&self, arguments: &str) -> (i32, String) {
        let output = self.command(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    pub fn ocloc(&self, arguments: &str) -> (i32, String) {
        self.gpudec(&format!("ocloc {arguments}"))
    }

    /// The run must leave a file as it is, and fail with its name and this cause.
    pub fn keeps(&self, name: &str, arguments: &str, cause: &str) {
        let (before, (status, error)) = (self.read(name), self.gpudec(arguments));
        assert!(self.read(name) == before, "{arguments} replaced {name}");
        assert!(status == 1 && error.replace('\\', "/").contains(&format!("{name}: {cause}")), "{arguments}: {error}");
    }

    pub fn assemble(&self) -> Vec<u8> {
        let (status, error) = self.ocloc("asm -out out.bin");
        assert_eq!(status, 0, "{error}");
        self.read("out.bin")
    }

    /// The message of a run that must fail, and write nothing.
    pub fn refusal(&self, arguments: &str) -> String {
        let (before, (status, error)) = (self.names(""), self.ocloc(arguments));
        assert_eq!((status, self.names("")), (1, before), "{error}");
        error
    }
}
