//! The names that `PTM.txt` gives to tokens and fields: ocloc's few, or those in Intel's headers.

use std::collections::HashMap;

use gpudec_core::{Place, Result};

use super::files::text_of;
use crate::container::patch_tokens::{KERNEL_HEADER, PROGRAM_HEADER};
use crate::container::token_kinds::KINDS;

/// The first is needed, and the others add to it.
pub const HEADER_FILES: [&str; 6] =
    ["patch_list.h", "patch_shared.h", "patch_g7.h", "patch_g8.h", "patch_g9.h", "patch_g10.h"];

/// Each with its size.
pub type FieldSizes = Vec<(String, usize)>;

pub struct Definitions {
    pub program: FieldSizes,
    pub kernel: FieldSizes,
    pub tokens: HashMap<u32, (String, FieldSizes)>,
}

impl Default for Definitions {
    /// Without headers, ocloc knows only the tokens that it cannot skip by their size.
    fn default() -> Definitions {
        let named = |names: &str, sizes: &[u8]| {
            names.split(' ').zip(sizes).map(|(name, &size)| (name.to_owned(), size.into())).collect()
        };
        let with_data = KINDS.iter().filter(|kind| kind.range_of("InlineDataSize").is_some());
        Definitions {
            program: named(
                "Magic Version Device GPUPointerSizeInBytes NumberOfKernels SteppingId PatchListSize",
                &PROGRAM_HEADER,
            ),
            kernel: named(
                "CheckSum ShaderHashCode KernelNameSize PatchListSize KernelHeapSize GeneralStateHeapSize DynamicStateHeapSize SurfaceStateHeapSize KernelUnpaddedSize",
                &KERNEL_HEADER,
            ),
            tokens: with_data
                .map(|kind| {
                    (
                        kind.number,
                        (
                            format!("PATCH_TOKEN_{}", kind.name),
                            kind.fields().map(|(name, range)| (name.to_owned(), range.len())).collect(),
                        ),
                    )
                })
                .collect(),
        }
    }
}

impl Definitions {
    /// From the contents of the header files. A token's line in the enumeration has a comment with its number and its
    /// struct, such as `// 17 @SPatchDataParameterBuffer@`.
    pub fn from_headers(files: &[Vec<u8>]) -> Result<Definitions> {
        let text = files.iter().map(|bytes| text_of(bytes).replace('\t', " ") + "\n").collect::<String>();
        // By the words that start each: `struct NAME`, `struct NAME :` or `enum NAME`.
        let mut blocks: HashMap<String, Vec<&str>> = HashMap::new();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let words: Vec<&str> = line.split_whitespace().take_while(|&word| word != "{").take(3).collect();
            if matches!(words[..], ["struct" | "enum", _, ..]) && !line.contains(';') {
                let body = lines.by_ref().take_while(|line| !line.contains("};")).collect();
                blocks.entry(words.join(" ")).or_insert(body);
            }
        }
        let block =
            |start: &str| blocks.get(start).ok_or_else(|| Place::Whole.error(format!("the headers have no `{start}`")));
        let fields =
            |start: &str| block(start).map(|lines| lines.iter().filter_map(|line| field(line)).collect::<FieldSizes>());
        let mut definitions = Definitions {
            program: fields("struct SProgramBinaryHeader")?,
            kernel: [fields("struct SKernelBinaryHeader")?, fields("struct SKernelBinaryHeaderCommon :")?].concat(),
            tokens: HashMap::new(),
        };
        let has_sizes = |fields: &FieldSizes, sizes: &[u8]| {
            fields.iter().map(|field| field.1).eq(sizes.iter().map(|&size| usize::from(size)))
        };
        if !has_sizes(&definitions.program, &PROGRAM_HEADER) || !has_sizes(&definitions.kernel, &KERNEL_HEADER) {
            return Err(
                Place::Whole.error("the headers describe a program's or a kernel's header that no known binary has")
            );
        }
        let token = |line: &str| {
            let (name, comment) = line[line.find("PATCH_TOKEN")?..].split_once(',')?;
            // As in ocloc, the number starts after `// `, so `//31` is read as 1 and token 31 goes without a name.
            let number: u8 = comment.get(comment.find('/')? + 3..)?.split(' ').next()?.parse().ok()?;
            let [_, own, _, ..] = comment.split('@').collect::<Vec<_>>()[..] else { return None };
            Some((number.into(), (name.to_owned(), fields(&format!("struct {own} :")).ok()?)))
        };
        definitions.tokens.extend(block("enum PATCH_TOKEN")?.iter().filter_map(|line| token(line)));
        Ok(definitions)
    }
}

fn field(line: &str) -> Option<(String, usize)> {
    let [ty, name] = line.split_once(';')?.0.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let size = ["uint8_t", "uint16_t", "uint32_t", "uint64_t"].iter().position(|&own| own == ty)?;
    Some((name.to_owned(), 1 << size))
}
