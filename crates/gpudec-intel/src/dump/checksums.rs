//! `gpudec.md5`, which tells the files that the user has edited from those that are as they were dumped.

use std::collections::BTreeMap;
use std::io;

use md5::{Digest, Md5};

use super::files::{Files, ReadFile, is_file_name, text_of};

pub const FILE: &str = "gpudec.md5";

/// By the paths of their files, in hexadecimal. The text is that of `md5sum`.
#[derive(Default)]
pub struct Checksums(BTreeMap<String, String>);

fn checksum(bytes: &[u8]) -> String {
    hex::encode(Md5::digest(bytes))
}

impl Checksums {
    pub fn of(files: &Files) -> Checksums {
        Checksums(files.iter().filter_map(|(name, bytes)| Some((name.clone(), checksum(bytes.as_ref()?)))).collect())
    }

    /// A damaged line vouches for no file.
    pub fn read(bytes: &[u8]) -> Checksums {
        let text = text_of(bytes);
        let rows = text.lines().filter_map(|line| line.split_once("  "));
        let rows = rows.filter(|(_, name)| name.split('/').all(is_file_name));
        Checksums(rows.map(|(sum, name)| (name.to_owned(), sum.to_ascii_lowercase())).collect())
    }

    pub fn write(&self) -> Vec<u8> {
        self.0.iter().flat_map(|(name, sum)| format!("{sum}  {name}\n").into_bytes()).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn is_untouched(&self, name: &str, bytes: &[u8]) -> bool {
        self.0.get(name).is_some_and(|sum| *sum == checksum(bytes))
    }
}

/// Work that a new dump would destroy.
pub struct Loss {
    pub file: String,
    pub cause: &'static str,
}

/// Readies a dump for the folder that `read` reads, and returns the first loss. An edited file is one even if its name is
/// not needed, since it is of no use without the rest of its dump. Untouched files that stay behind keep their checksums.
pub fn supersede(read: &ReadFile, files: &mut Files) -> Option<Loss> {
    let old = read(FILE).map_or_else(|_| Checksums::default(), |bytes| Checksums::read(&bytes));
    let mut new = Checksums::read(files.get(FILE)?.as_ref()?);
    let mut first = None;
    let others = files.keys().filter(|name| !old.has(name) && *name != FILE);
    for name in old.0.keys().chain(others) {
        let cause = match (read(name), files.get(name)) {
            (Err(error), _) if error.kind() == io::ErrorKind::NotFound => continue,
            (Err(_), _) => "it cannot be read, so it may have been edited",
            (Ok(bytes), Some(Some(contents))) if bytes == *contents => continue,
            (Ok(bytes), contents) if old.is_untouched(name, &bytes) => {
                if contents.is_none() {
                    new.0.insert(name.clone(), old.0[name].clone());
                }
                continue;
            }
            _ if old.has(name) => "it has been edited since it was dumped",
            _ => "it differs from the new dump, and nothing shows that it is unedited",
        };
        first.get_or_insert(Loss { file: name.clone(), cause });
    }
    files.insert(FILE.to_owned(), Some(new.write()));
    first
}
