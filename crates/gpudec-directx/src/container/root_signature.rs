//! The RTS0 part, as the text of HLSL's `RootSignature` attribute.

use gpudec_core::Result;

use crate::bytes::{Bytes, field};

const FLAGS: &str = "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT DENY_VERTEX_SHADER_ROOT_ACCESS DENY_HULL_SHADER_ROOT_ACCESS \
    DENY_DOMAIN_SHADER_ROOT_ACCESS DENY_GEOMETRY_SHADER_ROOT_ACCESS DENY_PIXEL_SHADER_ROOT_ACCESS ALLOW_STREAM_OUTPUT \
    LOCAL_ROOT_SIGNATURE DENY_AMPLIFICATION_SHADER_ROOT_ACCESS DENY_MESH_SHADER_ROOT_ACCESS \
    CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED SAMPLER_HEAP_DIRECTLY_INDEXED";
const DATA_FLAGS: &str = "DESCRIPTORS_VOLATILE DATA_VOLATILE DATA_STATIC_WHILE_SET_AT_EXECUTE DATA_STATIC \
    - - - - - - - - - - - - DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS";
const STAGES: &str = "ALL VERTEX HULL DOMAIN GEOMETRY PIXEL AMPLIFICATION MESH";
const ADDRESS_MODES: &str = "- WRAP MIRROR CLAMP BORDER MIRROR_ONCE";
const COMPARISONS: &str = "NONE NEVER LESS EQUAL LESS_EQUAL GREATER NOT_EQUAL GREATER_EQUAL ALWAYS";
const BORDERS: &str = "TRANSPARENT_BLACK OPAQUE_BLACK OPAQUE_WHITE OPAQUE_BLACK_UINT OPAQUE_WHITE_UINT";
/// By whether each of minifying, magnifying and changing levels is linear.
const FILTERS: &str = "MIN_MAG_MIP_POINT MIN_MAG_POINT_MIP_LINEAR MIN_POINT_MAG_LINEAR_MIP_POINT \
    MIN_POINT_MAG_MIP_LINEAR MIN_LINEAR_MAG_MIP_POINT MIN_LINEAR_MAG_POINT_MIP_LINEAR MIN_MAG_LINEAR_MIP_POINT \
    MIN_MAG_MIP_LINEAR";
/// In the order in which ranges number them.
const CLASSES: [(&str, char); 4] = [("SRV", 't'), ("UAV", 'u'), ("CBV", 'b'), ("Sampler", 's')];
/// What version 1.0 means, which has no flags.
const VOLATILE_DESCRIPTORS: u32 = 1;
const VOLATILE_DATA: u32 = 2;
/// A root signature has room for 64 words.
const MOST_PARAMETERS: u32 = 64;

struct RootSignatureReader<'a> {
    part: Bytes<'a>,
    has_flags: bool,
}

/// A setting, unless it has the value that goes without saying.
fn unless(is_default: bool, name: &str, value: impl std::fmt::Display) -> String {
    if is_default { String::new() } else { format!(", {name} = {value}") }
}

impl RootSignatureReader<'_> {
    fn word(&self, words: &'static str, number: u32) -> Result<&'static str> {
        let word = words.split(' ').nth(number as usize).filter(|&word| word != "-");
        word.ok_or_else(|| self.part.error(0, format_args!("the setting {number} has no known name")))
    }

    fn flags(&self, words: &'static str, bits: u32) -> Result<String> {
        let set = (0..32).filter(|bit| bits >> bit & 1 == 1);
        Ok(set.map(|bit| self.word(words, bit)).collect::<Result<Vec<_>>>()?.join(" | "))
    }

    fn visibility(&self, stage: u32) -> Result<String> {
        Ok(unless(stage == 0, "visibility", format_args!("SHADER_VISIBILITY_{}", self.word(STAGES, stage)?)))
    }

    fn range(&self, at: usize) -> Result<String> {
        let [class, count, register, space, fifth] = self.part.words(at)?;
        let (name, letter) = *CLASSES.get(class as usize).ok_or_else(|| self.part.error(at, "a range has no class"))?;
        let (flags, offset) = match letter {
            _ if self.has_flags => (fifth, self.part.word(at + 20)?),
            's' => (VOLATILE_DESCRIPTORS, fifth),
            _ => (VOLATILE_DESCRIPTORS | VOLATILE_DATA, fifth),
        };
        Ok(format!(
            "{name}({letter}{register}{}{}{}{})",
            unless(
                count == 1,
                "numDescriptors",
                if count == u32::MAX { "unbounded".into() } else { count.to_string() }
            ),
            unless(space == 0, "space", space),
            unless(offset == u32::MAX, "offset", offset),
            unless(flags == 0, "flags", self.flags(DATA_FLAGS, flags)?)
        ))
    }

    fn parameter(&self, at: usize) -> Result<String> {
        let [kind, stage, details] = self.part.words(at)?;
        let (visibility, [first, second]) = (self.visibility(stage)?, self.part.words(details as usize)?);
        let (space, third) = (unless(second == 0, "space", second), || self.part.word(details as usize + 8));
        Ok(match kind {
            0 => {
                let ranges = self.part.table(second, first, if self.has_flags { 24 } else { 20 })?;
                let ranges = ranges.map(|at| self.range(at)).collect::<Result<Vec<_>>>()?.join(", ") + &visibility;
                format!("DescriptorTable({})", ranges.trim_start_matches(", "))
            }
            1 => format!("RootConstants(num32BitConstants = {}, b{first}{space}{visibility})", third()?),
            2..=4 => {
                let (name, letter) = CLASSES[kind as usize % 3];
                let flags = if self.has_flags { third()? } else { VOLATILE_DATA };
                let flags = unless(flags == 0, "flags", self.flags(DATA_FLAGS, flags)?);
                format!("{name}({letter}{first}{space}{visibility}{flags})")
            }
            _ => return Err(self.part.error(at, "a parameter is of no known kind")),
        })
    }

    fn filter(&self, filter: u32) -> Result<String> {
        let name = match filter & !0x180 {
            0x55 => "ANISOTROPIC",
            linear if linear & !0x15 == 0 => self.word(FILTERS, linear & 1 | linear >> 1 & 2 | linear >> 2 & 4)?,
            _ => self.word("-", filter)?,
        };
        Ok(format!("FILTER_{}{name}", ["", "COMPARISON_", "MINIMUM_", "MAXIMUM_"][field(filter, 7, 2) as usize]))
    }

    fn sampler(&self, at: usize) -> Result<String> {
        let [filter, u, v, w, bias, anisotropy, comparison, border, least, most, register, space, stage] =
            self.part.words(at)?;
        let mut text = format!("StaticSampler(s{register}, filter = {}", self.filter(filter)?);
        for (name, prefix, words, number, default) in [
            ("addressU", "TEXTURE_ADDRESS", ADDRESS_MODES, u, 1),
            ("addressV", "TEXTURE_ADDRESS", ADDRESS_MODES, v, 1),
            ("addressW", "TEXTURE_ADDRESS", ADDRESS_MODES, w, 1),
            ("comparisonFunc", "COMPARISON", COMPARISONS, comparison, 4),
            ("borderColor", "STATIC_BORDER_COLOR", BORDERS, border, 2),
        ] {
            text += &unless(number == default, name, format_args!("{prefix}_{}", self.word(words, number)?));
        }
        for (name, bits, default) in [("mipLODBias", bias, 0.0), ("minLOD", least, 0.0), ("maxLOD", most, f32::MAX)] {
            text += &unless(f32::from_bits(bits) == default, name, format_args!("{:?}", f32::from_bits(bits)));
        }
        text += &unless(anisotropy == 16, "maxAnisotropy", anisotropy);
        Ok(format!("{text}{}{})", unless(space == 0, "space", space), self.visibility(stage)?))
    }
}

/// Its flags, parameters and samplers, in version 1.1.
pub fn items(part: Bytes) -> Result<Vec<String>> {
    let [version, parameter_count, parameters, sampler_count, samplers, flags] = part.words(0)?;
    if !(1..=2).contains(&version) || parameter_count > MOST_PARAMETERS {
        return Err(part.error(0, "its version is not known, or it has too many parameters"));
    }
    let reader = RootSignatureReader { part, has_flags: version == 2 };
    let flags = if flags == 0 { "0".to_owned() } else { reader.flags(FLAGS, flags)? };
    let parameters = part.table(parameters, parameter_count, 12)?.map(|at| reader.parameter(at));
    let samplers = part.table(samplers, sampler_count, 52)?.map(|at| reader.sampler(at));
    [Ok(format!("RootFlags({flags})"))].into_iter().chain(parameters).chain(samplers).collect()
}
