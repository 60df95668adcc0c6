//! A kernel's `.config` or `.hsaconfig`.

use gpudec_ir::{ParamKind, Qualifiers, Space};

use super::clrx::Format;
use crate::container::metadata::KernelMetadata;
use crate::container::{amdcl2, arguments, catalyst, gallium};
use crate::isa::parse_number;
use crate::lift::abi::USER_REGISTERS;
use crate::program::Kernel;

/// The bits of `user_registers` that each switch of `.config` stands for. The scratch descriptor is always there.
const FEATURES: [(&str, u16); 4] =
    [(".useargs", 0b1000), (".usesetup", 0b1010), (".useenqueue", 0b10_1010), (".usegeneric", 0b10_1110)];
/// The switches of `.hsaconfig`, in the order of those bits.
const SWITCHES: [&str; 7] = [
    ".use_private_segment_buffer",
    ".use_dispatch_ptr",
    ".use_queue_ptr",
    ".use_kernarg_segment_ptr",
    ".use_dispatch_id",
    ".use_flat_scratch_init",
    ".use_private_segment_size",
];

/// Settings that the decompiled code does not depend on, or that the resource words repeat.
const IGNORED: &str = ".priority .dx10clamp .debugmode .privmode .exceptions .gdssize .sampler .vectypehint \
    .work_group_size_hint .userdatanum .codeversion .machine .kernel_code_entry_offset .kernel_code_prefetch_offset \
    .kernel_code_prefetch_size .max_scratch_backing_memory .private_elem_size .use_ptr64 .use_ordered_append_gds \
    .use_debug_enabled .use_xnack_enabled .kernarg_segment_size .workgroup_fbarrier_count .wavefront_sgpr_count \
    .workitem_vgpr_count .reserved_vgprs .reserved_sgprs .debug_wavefront_private_segment_offset_sgpr \
    .debug_private_segment_buffer_sgpr .kernarg_segment_align .group_segment_align .private_segment_align \
    .call_convention .runtime_loader_kernel_symbol .gds_segment_size";

/// The numbers after a directive.
fn numbers(text: &str) -> Result<Vec<u32>, String> {
    let number = |word: &str| parse_number(&word.to_ascii_lowercase()).and_then(|number| u32::try_from(number).ok());
    text.split(',').map(|word| number(word).ok_or_else(|| format!("`{}` is not a number", word.trim()))).collect()
}

pub(super) struct Config {
    format: Format,
    kernel: Kernel,
    /// The arguments of an HSA kernel.
    metadata: KernelMetadata,
}

impl Config {
    pub fn new(format: Format, is_hsa: bool) -> Config {
        let mut kernel = Kernel::default();
        kernel.setup.user_registers = (format == Format::Amdcl2 && !is_hsa).into();
        Config { format, kernel, metadata: KernelMetadata::default() }
    }

    /// The error is the cause.
    pub fn set(&mut self, directive: &str, rest: &str) -> Result<(), String> {
        let number = || Ok::<u32, String>(numbers(rest)?[0]);
        let setup = &mut self.kernel.setup;
        match directive {
            ".arg" if self.format == Format::Gallium => {}
            ".arg" => return self.argument(rest).ok_or_else(|| format!("the argument `{rest}` is not understood")),
            ".dims" => {
                let (groups, items) = rest.split_once(',').unwrap_or((rest, rest));
                let items = axes(items).checked_ilog2().unwrap_or(0);
                setup.resources[1] |= axes(groups) << 7 | items << 11;
            }
            ".cws" | ".reqd_work_group_size" => {
                let sizes = numbers(rest)?;
                self.kernel.group_size =
                    Some([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1))).filter(|size| !size.contains(&0));
            }
            ".pgmrsrc1" => setup.resources[0] |= number()?,
            ".pgmrsrc2" => setup.resources[1] |= number()?,
            ".floatmode" => setup.resources[0] |= (number()? & 0xff) << 12,
            ".ieeemode" => setup.resources[0] |= 1 << 23,
            ".tgsize" => setup.resources[1] |= 1 << 10,
            ".sgprsnum" => setup.scalar_registers = number()?,
            ".vgprsnum" => setup.vector_registers = number()?,
            ".localsize" | ".workgroup_group_segment_size" => setup.local_bytes = setup.local_bytes.max(number()?),
            ".scratchbuffer" | ".workitem_private_segment_size" => {
                setup.private_bytes = setup.private_bytes.max(number()?);
                setup.resources[1] |= u32::from(setup.private_bytes > 0);
            }
            ".wavefront_size" => setup.is_wave32 = number()? == 32,
            ".use_wave32" => setup.is_wave32 = true,
            ".max_flat_work_group_size" => self.kernel.max_group_items = Some(number()?).filter(|&items| items > 0),
            ".use_dynamic_call_stack" => setup.has_dynamic_stack = true,
            ".use_grid_workgroup_count" => setup.user_registers |= (axes(rest) as u16) << SWITCHES.len(),
            _ => {
                let switch = SWITCHES.iter().position(|&name| name == directive).map(|bit| 1 << bit);
                let bits = switch.or(FEATURES.iter().find(|feature| feature.0 == directive).map(|feature| feature.1));
                let ignored = (self.format != Format::Amdcl2
                    || IGNORED.split_whitespace().any(|name| name == directive))
                .then_some(0);
                setup.user_registers |=
                    bits.or(ignored).ok_or_else(|| format!("the setting `{directive}` is not known"))?;
            }
        }
        Ok(())
    }

    /// `NAME, "TYPE NAME", TYPE`, then a size for a struct, then a space and qualifiers for a pointer.
    fn argument(&mut self, text: &str) -> Option<()> {
        let (name, rest) = text.split_once(',')?;
        let quoted = rest.trim().strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let rest = quoted.map_or(rest, |(_, rest)| rest).to_ascii_lowercase();
        let words: Vec<&str> = rest.split([',', ' ', '\t']).filter(|word| !word.is_empty()).collect();
        if self.format == Format::Rocm {
            return self.metadata.add_listed(name.trim(), quoted.map_or("", |quoted| quoted.0), &words);
        }
        let (&stored, has) = (words.first()?, |word: &str| words.contains(&word));
        let type_name = quoted.map_or(stored, |(type_name, _)| type_name);
        let kind = if let Some(pointee) = stored.strip_suffix('*') {
            let space =
                [Space::Global, Space::Constant, Space::Local].into_iter().find(|space| has(&space.to_string()))?;
            let qualifiers =
                Qualifiers { constant: has("const"), volatile: has("volatile"), restrict: has("restrict") };
            let pointee = arguments::element(type_name.trim_end_matches('*')).or(arguments::element(pointee));
            ParamKind::Pointer { space, pointee, qualifiers }
        } else if stored == "structure" {
            arguments::by_value(Some(type_name), words.get(1)?.parse().ok()?)
        } else if ["image", "sampler", "queue", "pipe", "clkevent", "counter"]
            .iter()
            .any(|handle| stored.starts_with(handle))
        {
            arguments::handle(Some(type_name), has("write_only") || has("wronly"))
        } else {
            let stored = arguments::element(stored)?;
            ParamKind::Value(
                arguments::element(type_name).filter(|declared| declared.stride() == stored.stride()).unwrap_or(stored),
            )
        };
        amdcl2::add_argument(&mut self.kernel, name.trim(), type_name, kind);
        Some(())
    }

    pub fn finish(&self) -> Kernel {
        let mut kernel = self.kernel.clone();
        match self.format {
            Format::Rocm => {
                kernel = Kernel {
                    group_size: kernel.group_size,
                    max_group_items: kernel.max_group_items,
                    ..self.metadata.kernel(kernel.setup)
                }
            }
            Format::Catalyst => kernel.defect = Some(catalyst::UNTRANSLATED),
            Format::Gallium => kernel.defect = Some(gallium::UNTRANSLATED),
            Format::Amdcl2 | Format::Raw => {}
        }
        let enabled = USER_REGISTERS.iter().zip(0..).filter(|&(_, bit)| kernel.setup.user_registers >> bit & 1 == 1);
        let count: u32 = enabled.map(|((_, registers), _)| u32::from(*registers)).sum();
        if kernel.setup.resources[1] >> 1 & 31 == 0 {
            kernel.setup.resources[1] |= count << 1;
        }
        kernel
    }
}

/// A bit for each of `x`, `y` and `z` in the text.
fn axes(text: &str) -> u32 {
    "xyz".chars().zip(0..).filter(|&(axis, _)| text.to_ascii_lowercase().contains(axis)).map(|(_, bit)| 1 << bit).sum()
}
