//! A zebin's `.ze_info`: YAML that tells the driver how to set each kernel up.

use std::collections::{HashMap, HashSet};

use gpudec_core::{KernelInfo, Result};
use serde::Deserialize;

use super::record;
use super::token_info::ArgumentCollector;

const OFFSET_KEYS: [&str; 3] =
    ["offset_to_skip_per_thread_data_load", "offset_to_skip_set_ffid_gp", "actual_kernel_start_offset"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    kernels: Vec<Kernel>,
    kernels_misc_info: Vec<Kernel>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kernel {
    name: String,
    execution_env: Environment,
    payload_arguments: Vec<Payload>,
    per_thread_memory_buffers: Vec<Buffer>,
    args_info: Vec<Declaration>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Environment {
    simd_size: u32,
    grf_count: u32,
    slm_size: u32,
    required_work_group_size: Option<[u32; 3]>,
    offset_to_skip_per_thread_data_load: Option<u64>,
    offset_to_skip_set_ffid_gp: Option<u64>,
    actual_kernel_start_offset: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    arg_type: String,
    arg_index: Option<u64>,
    offset: u32,
    size: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Buffer {
    #[serde(rename = "type")]
    kind: String,
    size: u32,
    is_simt_thread: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Declaration {
    index: u64,
    name: String,
    address_qualifier: String,
    type_name: String,
}

fn parse(bytes: &[u8]) -> std::result::Result<Document, String> {
    // A library may have thousands of kernels, so the parser's limits grow with the text.
    let options = serde_saphyr::options! { budget: serde_saphyr::budget! { max_nodes: bytes.len(), max_events: 2 * bytes.len() + 8, }, };
    serde_saphyr::from_str_with_options(&String::from_utf8_lossy(record::text(bytes)), options)
        .map_err(|error| error.to_string().lines().take(1).collect::<String>())
}

/// By their names, each with its SIMD width.
pub fn kernels(bytes: &[u8]) -> std::result::Result<HashMap<String, (KernelInfo, u32)>, String> {
    let document = parse(bytes)?;
    let mut declared: HashMap<String, Vec<Declaration>> =
        document.kernels_misc_info.into_iter().map(|own| (own.name, own.args_info)).collect();
    let describe =
        |Kernel { name, execution_env: environment, payload_arguments, per_thread_memory_buffers, .. }| {
            let (mut info, mut arguments) = (KernelInfo::default(), ArgumentCollector::default());
            (info.vector_registers, info.local_bytes) = (environment.grf_count, environment.slm_size);
            (info.group_size, info.scratch_bytes) =
                (environment.required_work_group_size.filter(|size| size[0] > 0), Some(0));
            for buffer in per_thread_memory_buffers {
                match &*buffer.kind {
                    "scratch" => info.scratch_bytes = info.scratch_bytes.map(|sum| sum.saturating_add(buffer.size)),
                    "global" => {
                        info.private_bytes =
                            buffer.size / if buffer.is_simt_thread { 1 } else { environment.simd_size.max(1) }
                    }
                    _ => {}
                }
            }
            for own in declared.remove(&name).unwrap_or_default() {
                arguments.declare(own.index, &own.name, &own.type_name, &own.address_qualifier);
            }
            for own in payload_arguments
                .iter()
                .filter(|own| ["arg_bypointer", "arg_byvalue", "buffer_address"].contains(&&*own.arg_type))
            {
                own.arg_index.into_iter().for_each(|index| arguments.place(index, (own.offset, own.size)));
            }
            info.arguments = arguments.finish();
            (name, (info, environment.simd_size))
        };
    Ok(document.kernels.into_iter().map(describe).collect())
}

/// Replaces each offset into a kernel's code, given the kernel's name. It works on the lines, so that all else stays as
/// it was written.
pub fn follow(bytes: &[u8], mut follow: impl FnMut(&str, u64) -> Result<u64>) -> Result<Vec<u8>> {
    let (mut out, mut kernel) = (Vec::new(), "");
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let (before, after) = std::str::from_utf8(line).ok().and_then(|line| line.split_once(':')).unwrap_or_default();
        let (key, value) = (before.trim_start_matches([' ', '-']), after.split(" #").next().unwrap_or(after).trim());
        if key == "name" && before.len() <= "  - name".len() {
            kernel = value.trim_matches(['\'', '"']);
        }
        let offset = if OFFSET_KEYS.contains(&key) { value.parse().ok() } else { None };
        match offset {
            Some(offset) => out.extend(
                format!("{before}:{}", after.replacen(&format!("{offset}"), &follow(kernel, offset)?.to_string(), 1))
                    .bytes(),
            ),
            None => out.extend(line),
        }
    }
    Ok(out)
}

/// YAML has other ways to write the same, in which [`follow`] would miss an offset or take it for another kernel's.
pub fn check_followed(bytes: &[u8]) -> std::result::Result<(), String> {
    let mut found = HashSet::new();
    let note = |name: &str, offset: u64| {
        found.insert((name.to_owned(), offset));
        Ok(offset)
    };
    follow(bytes, note).map_err(|error| error.to_string())?;
    for Kernel { name, execution_env: own, .. } in parse(bytes)?.kernels {
        let offsets =
            [own.offset_to_skip_per_thread_data_load, own.offset_to_skip_set_ffid_gp, own.actual_kernel_start_offset];
        for (key, offset) in OFFSET_KEYS.into_iter().zip(offsets) {
            if offset.is_some_and(|offset| !found.contains(&(name.clone(), offset))) {
                return Err(format!(
                    "`{key}` of `{name}` must be a decimal number on a line of its own, below `  - name:`"
                ));
            }
        }
    }
    Ok(())
}
