//! What patch tokens say of a kernel.

use std::collections::BTreeMap;

use gpudec_core::{ArgumentInfo, KernelInfo, TokenInfo};

use super::patch_tokens::Token;
use super::record;
use super::token_kinds::{self as kinds, TokenKind};

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(record::text(bytes)).into_owned()
}

pub fn decode(token: &Token) -> TokenInfo {
    let (mut info, kind, mut rest) = (TokenInfo::default(), TokenKind::of(token.kind), &token.body[..]);
    (info.token, info.name) = (token.kind, kind.map(|kind| kind.name));
    for (name, range) in
        kind.into_iter().flat_map(TokenKind::fields).take_while(|field| field.1.end <= token.body.len())
    {
        rest = &token.body[range.end..];
        info.fields.push((name, record::number(&token.body[range])));
    }
    if [kinds::ARGUMENT_INFO, kinds::ATTRIBUTES_INFO, kinds::STRING].contains(&token.kind) {
        let sizes = info.fields.iter().filter(|field| field.0.ends_with("Size"));
        info.strings = sizes.map_while(|field| rest.split_off(..field.1 as usize)).map(text).collect();
    } else if let Some(stride) = token.table_stride() {
        let name_at = if token.kind == kinds::RELOCATION_TABLE {
            8
        } else if stride > kinds::SYMBOL_NAME_BYTES + 12 {
            20
        } else {
            12
        };
        info.strings = rest.chunks_exact(stride).map(|entry| text(&entry[name_at..])).collect();
    } else if token.kind == kinds::DATA_PARAMETER {
        info.strings.extend(
            token.field("Type").and_then(|ty| kinds::PARAMETER_TYPES.split(' ').nth(ty as usize)).map(str::to_owned),
        );
    }
    info.other_bytes = rest.len() + token.inline.len();
    info
}

/// With its SIMD width.
pub fn kernel(tokens: &[Token]) -> (KernelInfo, u32) {
    let first = |kind: u32, name: &str| {
        tokens.iter().find(|token| token.kind == kind).and_then(|token| token.field(name)).unwrap_or(0) as u32
    };
    let environment = |name: &str| first(kinds::EXECUTION_ENVIRONMENT, name);
    let (mut info, width) = (KernelInfo::default(), environment("LargestCompiledSIMDSize"));
    info.group_size = Some(["X", "Y", "Z"].map(|axis| environment(&format!("RequiredWorkGroupSize{axis}"))))
        .filter(|size| size[0] > 0);
    (info.vector_registers, info.local_bytes) =
        (environment("NumGRFRequired"), first(kinds::LOCAL_SURFACE, "TotalInlineLocalMemorySize"));
    let is_per_item = first(kinds::PRIVATE_MEMORY, "IsSimtThread") != 0;
    info.private_bytes =
        first(kinds::PRIVATE_MEMORY, "PerThreadPrivateMemorySize") / if is_per_item { 1 } else { width.max(1) };
    info.scratch_bytes = Some(
        kinds::SCRATCH.into_iter().fold(0, |sum: u32, kind| sum.saturating_add(first(kind, "PerThreadScratchSpace"))),
    );

    let mut arguments = ArgumentCollector::default();
    for token in tokens {
        let Some(number) = token.field("ArgumentNumber") else { continue };
        let place = |offset: &str, size: &str| {
            token.field(offset).zip(token.field(size)).map(|(offset, size)| (offset as u32, size as u32))
        };
        match (token.kind, token.field("Type")) {
            (kinds::ARGUMENT_INFO, _) => {
                if let [space, _, name, ty, ..] = &decode(token).strings[..] {
                    arguments.declare(number, name, ty, space);
                }
            }
            // A value, or a pointer to local memory.
            (kinds::DATA_PARAMETER, Some(1 | 8)) => {
                place("Offset", "DataSize").into_iter().for_each(|place| arguments.place(number, place))
            }
            _ => place("DataParamOffset", "DataParamSize").into_iter().for_each(|place| arguments.place(number, place)),
        }
    }
    info.arguments = arguments.finish();
    (info, width)
}

/// Gathers a kernel's arguments, which both containers describe in several places.
#[derive(Default)]
pub struct ArgumentCollector(BTreeMap<u64, ArgumentInfo>);

impl ArgumentCollector {
    /// A type is such as `int*;8`, with its size.
    pub fn declare(&mut self, number: u64, name: &str, ty: &str, space: &str) {
        let (argument, ty) = (self.0.entry(number).or_default(), ty.split(';').next().unwrap_or_default());
        [argument.name, argument.type_name] = [name, ty].map(|text| (!text.is_empty()).then(|| text.to_owned()));
        argument.address_space = ty.ends_with('*').then(|| space.trim_start_matches('_').to_owned());
    }

    /// A value may come in pieces.
    pub fn place(&mut self, number: u64, (offset, size): (u32, u32)) {
        let argument = self.0.entry(number).or_default();
        if argument.size == 0 {
            (argument.offset, argument.size) = (offset, size);
        } else if size > 0 {
            let end = offset.saturating_add(size).max(argument.offset.saturating_add(argument.size));
            argument.offset = argument.offset.min(offset);
            argument.size = end - argument.offset;
        }
    }

    pub fn finish(self) -> Vec<ArgumentInfo> {
        self.0.into_values().collect()
    }
}
