//! Finds the programs in files that wrap them: archives, the host's objects, executables and libraries, and bundles.

use std::borrow::Cow;

use gpudec_core::{Place, Result};
use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectSection};

use super::bundle::{self, Bundle};
use super::{amdcl2, catalyst};
use crate::Gpu;

const MOST_NESTING: usize = 8;
/// Libraries of real code unpack to about 30 times their size.
const MOST_EXPANSION: u64 = 200;
const LEAST_ALLOWANCE: u64 = 256 << 20;
/// Where compilers put bundles. Windows cuts a section's name to eight letters.
const SECTIONS: [&[u8]; 3] = [b".hip_fatbin", b".hip_fat", b".llvm.offloading"];

/// A file that may be a program.
pub struct Embedded<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// The GPU that its bundle names.
    pub target: Option<String>,
    /// What it lies in, from the inside out.
    pub inside: Vec<String>,
}

impl Embedded<'_> {
    pub fn gpu(&self) -> Option<Gpu> {
        Gpu::named(self.target.as_deref()?).ok()
    }
}

/// In the order of the file. A file that wraps nothing is its own program.
pub fn unwrap(bytes: &[u8], most_unpacked: Option<u64>) -> Result<Vec<Embedded<'_>>> {
    if bytes.is_empty() {
        return Err(Place::Whole.nothing_found("the file is empty"));
    }
    let mut allowance = most_unpacked.unwrap_or((bytes.len() as u64 * MOST_EXPANSION).max(LEAST_ALLOWANCE));
    match contents(bytes, 0, &mut allowance)? {
        None => Ok(vec![Embedded { bytes: Cow::Borrowed(bytes), target: None, inside: Vec::new() }]),
        Some((found, _)) if !found.is_empty() => Ok(found),
        Some((_, what)) => Err(Place::Whole.nothing_found(format!("this {what} holds no code for an AMD GPU"))),
    }
}

fn is_gpu_elf(bytes: &[u8]) -> bool {
    let machine = bytes.get(18..).and_then(|rest| rest.first_chunk()).map(|&machine| u16::from_le_bytes(machine));
    let is_ours =
        |machine: u16| [object::elf::EM_AMDGPU, amdcl2::MACHINE].contains(&machine) || catalyst::has_machine(machine);
    bytes.starts_with(&object::elf::ELFMAG) && machine.is_none_or(is_ours)
}

fn within<'a>(part: &str, found: Result<Vec<Embedded<'a>>>) -> Result<Vec<Embedded<'a>>> {
    let mut found = found.map_err(|error| gpudec_core::inside(part, error))?;
    found.iter_mut().for_each(|embedded| embedded.inside.push(part.to_owned()));
    Ok(found)
}

/// What a wrapper holds, and what it is called. `None` if it is no wrapper.
fn contents<'a>(
    bytes: &'a [u8],
    depth: usize,
    allowance: &mut u64,
) -> Result<Option<(Vec<Embedded<'a>>, &'static str)>> {
    if depth > MOST_NESTING {
        return Err(Place::Offset(0).error(format!("archives nest deeper than the limit of {MOST_NESTING}")));
    }
    if bundle::is_bundle(bytes) {
        return Ok(Some((bundles(bytes, allowance)?, "offload bundle")));
    }
    let damaged = |what: &str, error: object::Error| {
        Place::Offset(0).error(format!("the {what} is damaged or cut off ({error})"))
    };
    let mut found = Vec::new();
    match FileKind::parse(bytes) {
        _ if is_gpu_elf(bytes) => Ok(None),
        Ok(FileKind::Archive) => {
            let archive = ArchiveFile::parse(bytes).map_err(|error| damaged("archive", error))?;
            if archive.is_thin() {
                return Err(
                    Place::Offset(0).nothing_found("this thin archive only names its members; give those files")
                );
            }
            for member in archive.members() {
                let (name, bytes) = member
                    .and_then(|member| Ok((member.name(), member.data(bytes)?)))
                    .map_err(|error| damaged("archive", error))?;
                let own = || {
                    is_gpu_elf(bytes).then(|| Embedded {
                        bytes: Cow::Borrowed(bytes),
                        target: None,
                        inside: Vec::new(),
                    })
                };
                let held = contents(bytes, depth + 1, allowance)
                    .map(|held| held.map_or_else(|| Vec::from_iter(own()), |held| held.0));
                found.extend(within(&format!("the archive member `{}`", String::from_utf8_lossy(name)), held)?);
            }
            Ok(Some((found, "archive")))
        }
        // COFF has no magic number, so what does not parse as that is something else.
        Ok(
            kind @ (FileKind::Elf32
            | FileKind::Elf64
            | FileKind::Pe32
            | FileKind::Pe64
            | FileKind::Coff
            | FileKind::CoffBig),
        ) => {
            let file = match object::File::parse(bytes) {
                Err(_) if kind == FileKind::Coff => return Ok(None),
                file => file.map_err(|error| damaged("file for the CPU", error))?,
            };
            let mut unread = bytes.len();
            for section in file.sections() {
                let name = section.name_bytes().unwrap_or_default();
                // An object that is not linked yet may have a section for each target.
                let target = name.strip_prefix(bundle::PLAIN).map(String::from_utf8_lossy);
                if SECTIONS.contains(&name) || target.is_some() {
                    let data = section.data().map_err(|error| damaged("file for the CPU", error))?;
                    unread =
                        unread.checked_sub(data.len()).ok_or_else(|| Place::Offset(0).error("the sections overlap"))?;
                    let held = target
                        .map_or_else(|| bundles(data, allowance), |target| Ok(Vec::from_iter(entry(&target, data))));
                    found.extend(within(&format!("the section `{}`", String::from_utf8_lossy(name)), held)?);
                }
            }
            Ok(Some((found, "file is for the CPU, and")))
        }
        _ => Ok(None),
    }
}

/// A target is such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`. Those of the host and of other vendors are left out.
fn entry<'a>(target: &str, bytes: &'a [u8]) -> Option<Embedded<'a>> {
    let gpu = target
        .find("-gfx")
        .map(|at| &target[at + 1..])
        .or(target.rsplit_once("--").map(|parts| parts.1))
        .filter(|gpu| !gpu.is_empty());
    (target.contains("amd") && !target.starts_with("host") && !bytes.is_empty()).then(|| Embedded {
        bytes: Cow::Borrowed(bytes),
        target: gpu.map(str::to_owned),
        inside: Vec::new(),
    })
}

/// Bundles follow each other, with zeros between.
fn bundles<'a>(bytes: &'a [u8], allowance: &mut u64) -> Result<Vec<Embedded<'a>>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(zeros) = bytes[at..].iter().position(|&byte| byte != 0) {
        at += zeros;
        let place = Place::Offset(at as u64);
        if !bundle::is_bundle(&bytes[at..]) {
            return Err(place.error("these bytes are no offload bundle"));
        }
        let (bundle, length) = bundle::parse(&bytes[at..], place, allowance)?;
        found.extend(match bundle {
            Bundle::Plain(entries) => within(
                &format!("the offload bundle at {at:#x}"),
                Ok(entries.into_iter().filter_map(|(target, bytes)| entry(&target, bytes)).collect()),
            )?,
            Bundle::Compressed(plain) => {
                let own = |Embedded { bytes, target, .. }| Embedded {
                    bytes: Cow::Owned(bytes.into_owned()),
                    target,
                    inside: Vec::new(),
                };
                // What is inside may not be compressed again.
                within(
                    &format!("the compressed offload bundle at {at:#x}"),
                    bundles(&plain, &mut 0).map(|found| found.into_iter().map(own).collect()),
                )?
            }
        });
        at += length as usize;
    }
    Ok(found)
}
