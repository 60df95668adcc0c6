//! The path that stands for a standard stream, and how messages name a path.

use std::path::Path;

use gpudec_core::printable;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn display_name(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".to_owned() } else { printable(&path.to_string_lossy()) }
}
