//! The formats in which clang packs the programs for several GPUs: offload bundles, plain and compressed, and offload
//! binaries.

use std::io::Read;

use gpudec_core::{Place, Result};

use super::fields::Fields;

pub const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";
const BINARY: &[u8] = &[0x10, 0xff, 0x10, 0xad];
pub const NESTED: &str = "holds another, which is past the limit of nesting";

pub fn is_bundle(bytes: &[u8]) -> bool {
    [PLAIN, COMPRESSED, BINARY].iter().any(|magic| bytes.starts_with(magic))
}

pub enum Bundle<'a> {
    /// Each program, after its target.
    Plain(Vec<(String, &'a [u8])>),
    /// A plain bundle.
    Compressed(Vec<u8>),
}

/// The bundle that `bytes` start with, and its length. `allowance` is how much may still be decompressed.
pub fn parse<'a>(bytes: &'a [u8], place: Place, allowance: &mut u64) -> Result<(Bundle<'a>, u64)> {
    let fields = Fields { bytes, place, what: "the offload bundle" };
    if bytes.starts_with(COMPRESSED) {
        return compressed(fields, allowance);
    }
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut entries = Vec::new();
    if bytes.starts_with(BINARY) {
        let whole = Fields { bytes: fields.slice(0, fields.number(8, 8)?.max(32))?, ..fields };
        let entry = Fields { bytes: whole.slice(whole.number(16, 8)?, 40)?, ..fields };
        let strings =
            Fields { bytes: whole.slice(entry.number(8, 8)?, entry.number(16, 8)?.saturating_mul(16))?, ..fields };
        let string = |at: u64| {
            let rest = whole.bytes.get(strings.number(at, 8).ok()? as usize..)?;
            rest[..rest.len().min(256)].split(|&byte| byte == 0).next()
        };
        let value = |key: &[u8]| {
            (0..strings.bytes.len() as u64)
                .step_by(16)
                .find(|&at| string(at) == Some(key))
                .and_then(|at| string(at + 8))
                .map_or(String::new(), text)
        };
        entries.push((
            format!("{}--{}", value(b"triple"), value(b"arch")),
            whole.slice(entry.number(24, 8)?, entry.number(32, 8)?)?,
        ));
        return Ok((Bundle::Plain(entries), whole.bytes.len() as u64));
    }
    let (mut at, mut end, mut held) = (PLAIN.len() as u64 + 8, 0, 0);
    for _ in 0..fields.number(PLAIN.len() as u64, 8)? {
        let (offset, size, target) =
            (fields.number(at, 8)?, fields.number(at + 8, 8)?, fields.slice(at + 24, fields.number(at + 16, 8)?)?);
        at += 24 + target.len() as u64;
        if size > 0 {
            entries.push((text(target), fields.slice(offset, size)?));
            (end, held) = (end.max(offset + size), held + size);
        }
    }
    if held > end {
        return Err(fields.error("has programs that overlap"));
    }
    Ok((Bundle::Plain(entries), end.max(at)))
}

fn compressed<'a>(fields: Fields, allowance: &mut u64) -> Result<(Bundle<'a>, u64)> {
    // The first version does not state its length. Each header ends in a hash.
    let (length, size, header) = match fields.number(4, 2)? {
        1 => (fields.bytes.len() as u64, fields.number(8, 4)?, 20),
        2 => (fields.number(8, 4)?, fields.number(12, 4)?, 24),
        3 => (fields.number(8, 8)?, fields.number(16, 8)?, 32),
        version => {
            return Err(fields.error(&format!(
                "is compressed in version {version} of the format, and versions 1 to 3 are supported"
            )));
        }
    };
    *allowance = allowance.checked_sub(size).ok_or_else(|| {
        fields.error(&format!("would unpack to {size} bytes, past the limit that --max-unpacked raises"))
    })?;
    let mut packed = fields.slice(header, length.saturating_sub(header))?;
    let method = [Method::Zlib, Method::Zstd].get(fields.number(6, 2)? as usize).copied();
    let plain =
        decompress(method.ok_or_else(|| fields.error("is compressed by an unknown method"))?, &mut packed, size);
    let plain = plain.map_err(|error| fields.error(&format!("cannot be decompressed ({error})")))?;
    if !plain.starts_with(PLAIN) {
        return Err(fields.error(if plain.starts_with(COMPRESSED) { NESTED } else { "does not unpack to a bundle" }));
    }
    Ok((Bundle::Compressed(plain), length.max(header) - if header == 20 { packed.len() as u64 } else { 0 }))
}

#[derive(Clone, Copy)]
pub enum Method {
    Zlib,
    Zstd,
}

/// Leaves `packed` after what was read.
pub fn decompress(method: Method, packed: &mut &[u8], size: u64) -> std::io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    match method {
        Method::Zlib => flate2::bufread::ZlibDecoder::new(packed).take(size + 1).read_to_end(&mut plain)?,
        Method::Zstd => ruzstd::decoding::StreamingDecoder::new(packed)
            .map_err(std::io::Error::other)?
            .take(size + 1)
            .read_to_end(&mut plain)?,
    };
    if plain.len() as u64 == size { Ok(plain) } else { Err(std::io::Error::other("its size is not the one stated")) }
}
