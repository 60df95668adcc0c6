//! The older container: a header, and for each kernel its name, four heaps and a list of tokens that tell the driver
//! how to set it up.

use std::borrow::Cow;

use gpudec_core::Result;

use super::offset_role::OffsetRole;
use super::record::{self, Reader};
use super::token_kinds::{self as kinds, TokenKind};
use crate::Device;

pub const MAGIC: &[u8] = b"CTNI";
pub const PROGRAM_HEADER: [u8; 7] = [4; 7];
pub const KERNEL_HEADER: [u8; 9] = [4, 8, 4, 4, 4, 4, 4, 4, 4];
/// Its kind and its size.
pub const TOKEN_HEADER: [u8; 2] = [4, 4];

#[derive(Default)]
pub struct Binary<'a> {
    pub version: u64,
    /// A `GFXCORE_FAMILY`.
    pub core: u64,
    pub pointer_bytes: u64,
    pub stepping: u64,
    pub tokens: Vec<Token<'a>>,
    pub kernels: Vec<Kernel<'a>>,
    /// Whatever follows the last kernel.
    pub tail: Cow<'a, [u8]>,
}

#[derive(Default)]
pub struct Kernel<'a> {
    pub checksum: u64,
    pub hash: u64,
    /// With the zeros after it.
    pub name: Cow<'a, [u8]>,
    pub code: Cow<'a, [u8]>,
    /// The instruction cache reads ahead into this.
    pub padding: Cow<'a, [u8]>,
    /// Of the general, the dynamic and the surface state.
    pub heaps: [Cow<'a, [u8]>; 3],
    pub tokens: Vec<Token<'a>>,
}

pub struct Token<'a> {
    pub kind: u32,
    /// What its size counts, after its header.
    pub body: Cow<'a, [u8]>,
    /// The initial contents of program-scope variables, which its size leaves out.
    pub inline: Cow<'a, [u8]>,
}

impl<'a> Binary<'a> {
    pub fn read(mut file: Reader<'a>) -> Result<Binary<'a>> {
        let [_, version, core, pointer_bytes, count, stepping, tokens] =
            file.record(PROGRAM_HEADER, "the program's header")?;
        let tokens = read_tokens(file.take(tokens, "the program's list of tokens")?)?;
        let kernels = (0..count).map(|_| Kernel::read(&mut file)).collect::<Result<_>>()?;
        Ok(Binary { version, core, pointer_bytes, stepping, tokens, kernels, tail: file.rest.into() })
    }

    pub fn device(&self) -> Option<Device> {
        Device::of_core(self.core as u32)
    }

    pub fn header(&self) -> Vec<u8> {
        let [count, tokens] = [self.kernels.len(), write_tokens(&self.tokens).len()].map(|length| length as u64);
        record::write(
            [record::number(MAGIC), self.version, self.core, self.pointer_bytes, count, self.stepping, tokens],
            PROGRAM_HEADER,
        )
        .collect()
    }

    pub fn write(&self) -> Vec<u8> {
        let kernels = self.kernels.iter().flat_map(|kernel| [kernel.header(), kernel.body()]);
        [self.header(), write_tokens(&self.tokens)]
            .into_iter()
            .chain(kernels)
            .chain([self.tail.to_vec()])
            .collect::<Vec<_>>()
            .concat()
    }
}

impl<'a> Kernel<'a> {
    fn read(file: &mut Reader<'a>) -> Result<Kernel<'a>> {
        let start = *file;
        let [checksum, hash, name, tokens, padded, general, dynamic, surface, unpadded] =
            file.record(KERNEL_HEADER, "a kernel's header")?;
        if name == 0 {
            return Err(start.error("this kernel's name has a size of 0"));
        }
        let name = file.take(name, "a kernel's name")?.rest.into();
        let mut heap = file.take(padded, "a kernel's heap of code")?;
        let code = heap.take(unpadded, "the code in a kernel's heap")?.rest.into();
        let mut take = |size: u64, what: &str| {
            file.take(size, format_args!("a kernel's {what} state heap")).map(|heap| heap.rest.into())
        };
        let heaps = [take(general, "general")?, take(dynamic, "dynamic")?, take(surface, "surface")?];
        let tokens = read_tokens(file.take(tokens, "a kernel's list of tokens")?)?;
        Ok(Kernel { checksum, hash, name, code, padding: heap.rest.into(), heaps, tokens })
    }

    pub fn plain_name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(record::text(&self.name))
    }

    pub fn header(&self) -> Vec<u8> {
        let [general, dynamic, surface] = self.heaps.each_ref().map(|heap| heap.len() as u64);
        let [name, tokens, code, padding] =
            [self.name.len(), write_tokens(&self.tokens).len(), self.code.len(), self.padding.len()]
                .map(|length| length as u64);
        record::write(
            [self.checksum, self.hash, name, tokens, code + padding, general, dynamic, surface, code],
            KERNEL_HEADER,
        )
        .collect()
    }

    fn body(&self) -> Vec<u8> {
        [&self.name[..], &self.code, &self.padding, &self.heaps.concat(), &write_tokens(&self.tokens)].concat()
    }

    /// What the driver expects in the header: a word of Bob Jenkins's mix over all that follows it.
    pub fn right_checksum(&self) -> u64 {
        let mut state: [u32; 3] = [0x428a_2f98, 0x7137_4491, 0xb5c0_fbcf];
        for word in self.body().chunks(4) {
            // The bytes of a short last word count from the top, above a zero.
            state[0] ^= word.try_into().map_or_else(
                |_| word.iter().fold(0, |value, &byte| (value | u32::from(byte)) << 8),
                u32::from_le_bytes,
            );
            for (step, shift) in [13, 8, 13, 12, 16, 5, 3, 10, 15].into_iter().enumerate() {
                let [own, next, last] = [0, 1, 2].map(|offset| state[(step + offset) % 3]);
                state[step % 3] = own.wrapping_sub(next).wrapping_sub(last)
                    ^ if step % 3 == 1 { last << shift } else { last >> shift };
            }
        }
        state[2].into()
    }

    /// Replaces each offset into the code that the tokens have, those of relocations first.
    pub fn follow(&mut self, mut follow: impl FnMut(OffsetRole, u64) -> Result<u64>) -> Result<()> {
        let mut order: Vec<&mut Token> = self.tokens.iter_mut().collect();
        order.sort_by_key(|token| token.kind != kinds::RELOCATION_TABLE);
        for token in order {
            let places: &[(&str, OffsetRole)] = match token.kind {
                kinds::THREAD_PAYLOAD => &[
                    ("OffsetToSkipPerThreadDataLoad", OffsetRole::Entry),
                    ("OffsetToSkipSetFFIDGP", OffsetRole::Entry),
                ],
                kinds::INTERFACE_DESCRIPTOR_DATA => &[("KernelOffset", OffsetRole::Entry)],
                kinds::STATE_SIP => &[("SystemKernelOffset", OffsetRole::Entry)],
                _ => &[],
            };
            for (name, role) in places {
                if let Some(field) =
                    TokenKind::of(token.kind).and_then(|kind| token.body.to_mut().get_mut(kind.range_of(name)?))
                {
                    record::overwrite(field, follow(*role, record::number(field))?);
                }
            }
            let (is_symbols, Some(stride)) = (token.kind == kinds::SYMBOL_TABLE, token.table_stride()) else {
                continue;
            };
            for entry in token.body.to_mut()[4..].chunks_exact_mut(stride) {
                // A symbol's offset has grown to eight bytes.
                let (at, size_at) = if is_symbols && stride > kinds::SYMBOL_NAME_BYTES + 12 { (8, 16) } else { (4, 8) };
                let [kind, start, size] = [0, at, size_at].map(|at| record::number(&entry[at..at + 4]));
                if !is_symbols {
                    record::overwrite(&mut entry[at..at + 4], follow(OffsetRole::Relocation, start)?);
                } else if kinds::SYMBOLS_OF_CODE.contains(&kind) {
                    let (start, end) =
                        (follow(OffsetRole::Boundary, start)?, follow(OffsetRole::Boundary, start + size)?);
                    record::overwrite(&mut entry[at..at + 4], start);
                    record::overwrite(&mut entry[size_at..size_at + 4], end.saturating_sub(start));
                }
            }
        }
        Ok(())
    }
}

impl Token<'_> {
    pub fn field(&self, name: &str) -> Option<u64> {
        self.body.get(TokenKind::of(self.kind)?.range_of(name)?).map(record::number)
    }

    /// The size of an entry, if it is a table of symbols or relocations.
    pub fn table_stride(&self) -> Option<usize> {
        if ![kinds::SYMBOL_TABLE, kinds::RELOCATION_TABLE].contains(&self.kind) {
            return None;
        }
        let count = self.field("NumEntries")?;
        (self.body.len() - 4).checked_div(count as usize).filter(|&stride| stride >= kinds::SYMBOL_NAME_BYTES + 8)
    }

    pub fn size(&self) -> u64 {
        (record::length(TOKEN_HEADER) + self.body.len()) as u64
    }
}

pub fn read_tokens(mut list: Reader<'_>) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    while !list.rest.is_empty() {
        let mut whole = list;
        let [kind, size] = list.record(TOKEN_HEADER, "a token's header")?;
        if size < record::length(TOKEN_HEADER) as u64 {
            return Err(
                whole.error(format_args!("token {kind} has a size of {size}, which is less than its own header"))
            );
        }
        let body = whole.take(size, format_args!("token {kind}, to fit its list,"))?.rest
            [record::length(TOKEN_HEADER)..]
            .into();
        let (mut token, rest) = (Token { kind: kind as u32, body, inline: Cow::default() }, &mut whole);
        token.inline = rest
            .take(token.field("InlineDataSize").unwrap_or(0), format_args!("the data of token {kind}"))?
            .rest
            .into();
        tokens.push(token);
        list = whole;
    }
    Ok(tokens)
}

fn write_tokens(tokens: &[Token]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for token in tokens {
        bytes.extend(record::write([token.kind.into(), token.size()], TOKEN_HEADER));
        bytes.extend(token.body.iter().chain(&*token.inline));
    }
    bytes
}
