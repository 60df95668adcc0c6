//! Kernel metadata: MessagePack from code object version 3 on, and YAML with other key names in version 2.

use gpudec_core::Result;
use gpudec_ir::{Param, ParamKind, Print, Qualifiers, Query, Space};
use serde::Deserialize;

use super::arguments;
use super::fields::Fields;
use super::pal::Pipeline;
use crate::program::{Argument, Kernel, Role, Setup};

/// Far more than any runtime passes, and small enough that offsets cannot overflow.
pub(super) const MOST_ARGUMENT_BYTES: u32 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Document {
    #[serde(rename = "amdhsa.kernels", alias = "Kernels")]
    pub kernels: Vec<KernelMetadata>,
    #[serde(rename = "amdhsa.printf", alias = "Printf")]
    prints: Vec<String>,
    #[serde(rename = "amdpal.pipelines")]
    pub pipelines: Vec<Pipeline>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct KernelMetadata {
    #[serde(rename = ".name", alias = "Name")]
    pub name: String,
    #[serde(rename = ".symbol")]
    pub descriptor: Option<String>,
    #[serde(rename = ".args", alias = "Args")]
    arguments: Vec<ArgumentMetadata>,
    #[serde(rename = ".reqd_workgroup_size")]
    group_size: Option<[u32; 3]>,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_group_items: Option<u32>,
    #[serde(rename = ".uniform_work_group_size")]
    uniform_groups: Option<Flag>,
    #[serde(rename = ".language", alias = "Language")]
    language: String,
    #[serde(rename = ".language_version", alias = "LanguageVersion")]
    language_version: Vec<u32>,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: Option<u32>,
    #[serde(rename = ".vgpr_count")]
    vector_registers: Option<u32>,
    #[serde(rename = "Attrs")]
    attributes: Limits,
    #[serde(rename = "CodeProps")]
    properties: Limits,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Flag {
    Truth(bool),
    Number(u32),
}

/// Version 2 keeps these one level down.
#[derive(Default, Deserialize)]
struct Limits {
    #[serde(rename = "ReqdWorkGroupSize")]
    group_size: Option<[u32; 3]>,
    #[serde(rename = "MaxFlatWorkGroupSize")]
    max_group_items: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ArgumentMetadata {
    #[serde(rename = ".name", alias = "Name")]
    name: Option<String>,
    #[serde(rename = ".type_name", alias = "TypeName")]
    type_name: Option<String>,
    #[serde(rename = ".offset")]
    offset: Option<u32>,
    #[serde(rename = ".size", alias = "Size")]
    size: u32,
    #[serde(rename = "Align")]
    alignment: u32,
    #[serde(rename = ".value_kind", alias = "ValueKind")]
    kind: String,
    #[serde(rename = ".address_space", alias = "AddrSpaceQual")]
    space: String,
    #[serde(rename = ".access", alias = "AccQual")]
    access: String,
    #[serde(rename = ".actual_access")]
    actual_access: String,
    #[serde(rename = ".is_const", alias = "IsConst")]
    is_const: bool,
    #[serde(rename = ".is_volatile", alias = "IsVolatile")]
    is_volatile: bool,
    #[serde(rename = ".is_restrict", alias = "IsRestrict")]
    is_restrict: bool,
}

impl Document {
    pub fn from_message_pack(note: Fields) -> Result<Document> {
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(note.bytes);
        deserializer.set_max_depth(32);
        Document::deserialize(&mut deserializer).map_err(|error| note.error(&format!("cannot be read ({error})")))
    }

    /// Each is `ID:COUNT:SIZE:...:FORMAT`, with control characters and colons escaped.
    pub fn prints(&self) -> impl Iterator<Item = Print> {
        const ESCAPES: [(&str, &str); 7] = [
            ("\\a", "\x07"),
            ("\\b", "\x08"),
            ("\\f", "\x0c"),
            ("\\n", "\n"),
            ("\\r", "\r"),
            ("\\v", "\x0b"),
            ("\\72", ":"),
        ];
        self.prints.iter().filter_map(|text| {
            let (numbers, format) = text.rsplit_once(':')?;
            let numbers: Vec<u32> = numbers.split(':').map(|number| number.parse().ok()).collect::<Option<_>>()?;
            let format =
                ESCAPES.iter().fold(format.to_owned(), |format, (escape, letter)| format.replace(escape, letter));
            Some(Print { id: *numbers.first()?, sizes: numbers.get(2..)?.to_vec(), format })
        })
    }

    pub fn from_yaml(note: Fields) -> Result<Document> {
        serde_saphyr::from_str(String::from_utf8_lossy(note.bytes).trim_end_matches('\0')).map_err(|error| {
            note.error(&format!("cannot be read ({})", error.to_string().lines().next().unwrap_or_default()))
        })
    }
}

/// The two formats differ in case and underscores.
fn keyword(text: &str) -> String {
    let mut word = text.to_ascii_lowercase();
    word.retain(|letter| letter != '_');
    word
}

impl KernelMetadata {
    pub fn code_symbol(&self) -> &str {
        self.descriptor.as_deref().and_then(|symbol| symbol.strip_suffix(".kd")).unwrap_or(&self.name)
    }

    /// Takes what follows `.arg` in one of CLRX's listings: name, type, size, alignment, kind, and qualifiers.
    pub fn add_listed(&mut self, name: &str, type_name: &str, words: &[&str]) -> Option<()> {
        const KINDS: [(&str, &str); 6] = [
            ("value", "by_value"),
            ("globalbuf", "global_buffer"),
            ("dynshptr", "dynamic_shared_pointer"),
            ("image", ""),
            ("sampler", ""),
            ("pipe", ""),
        ];
        let (&[size, alignment, kind, ..], has) = (words, |word: &str| words.contains(&word)) else { return None };
        let offset =
            kind.strip_prefix("go").filter(|axis| axis.len() == 1).map(|axis| format!("hidden_global_offset_{axis}"));
        let known = KINDS.iter().find(|known| known.0 == kind).map(|known| known.1.to_owned());
        self.arguments.push(ArgumentMetadata {
            name: Some(name.to_owned()),
            type_name: Some(type_name.to_owned()),
            offset: None,
            size: size.parse().ok()?,
            alignment: alignment.parse().ok()?,
            kind: known
                .or(offset)
                .unwrap_or_else(|| if kind == "queue" { String::new() } else { format!("hidden_{kind}") }),
            space: if has("constant") { "constant" } else { "" }.to_owned(),
            access: if has("write_only") { "write_only" } else { "" }.to_owned(),
            actual_access: String::new(),
            is_const: has("const"),
            is_volatile: has("volatile"),
            is_restrict: has("restrict"),
        });
        Some(())
    }
    pub fn kernel(&self, mut setup: Setup) -> Kernel {
        setup.scalar_registers = self.scalar_registers.unwrap_or(setup.scalar_registers);
        setup.vector_registers = self.vector_registers.unwrap_or(setup.vector_registers);
        let group_size = self.group_size.or(self.attributes.group_size).filter(|size| !size.contains(&0));
        let max_group_items = self.max_group_items.or(self.properties.max_group_items).filter(|&items| items > 0);
        let mut kernel = Kernel { group_size, max_group_items, setup, ..Kernel::default() };
        let is_before_2 = self.language == "OpenCL C" && self.language_version.first() == Some(&1);
        let is_uniform = matches!(self.uniform_groups, Some(Flag::Truth(true) | Flag::Number(1..)));
        kernel.has_partial_groups = !(is_uniform || is_before_2 || self.language.is_empty());
        let mut end = 0u32;
        for argument in &self.arguments {
            let offset =
                argument.offset.or(end.checked_next_multiple_of(argument.alignment.max(1))).unwrap_or(u32::MAX);
            if offset < end
                || argument.size == 0 && !argument.kind.starts_with("by")
                || offset.saturating_add(argument.size) > MOST_ARGUMENT_BYTES
            {
                kernel.defect = Some("its metadata gives an argument an impossible place");
                break;
            }
            let previous_end = std::mem::replace(&mut end, offset + argument.size);
            kernel.arguments.push(Argument { offset, size: argument.size, role: argument.role(previous_end, offset) });
        }
        kernel.has_dynamic_local_memory = kernel.arguments.iter().any(|own| matches!(own.role, Role::SharedBytes))
            && !self.arguments.iter().any(|own| keyword(&own.kind) == "dynamicsharedpointer");
        kernel
    }
}

impl ArgumentMetadata {
    fn role(&self, previous_end: u32, offset: u32) -> Role {
        let (kind, type_name) = (keyword(&self.kind), self.type_name.as_deref());
        if let Some(hidden) = kind.strip_prefix("hidden") {
            let axis = ["x", "y", "z"]
                .iter()
                .zip(0..)
                .find_map(|(axis, dimension)| Some((hidden.strip_suffix(axis)?, dimension)));
            return match axis.unwrap_or((hidden, 0)) {
                ("globaloffset", dimension) => Role::WorkItem(Query::GlobalOffset, dimension),
                ("blockcount", dimension) => Role::WholeGroups(dimension),
                ("groupsize", dimension) => Role::WorkItem(Query::LocalSize, dimension),
                ("griddims", _) => Role::WorkItem(Query::WorkDim, 0),
                ("remainder", dimension) => Role::Remainder(dimension),
                ("dynamicldssize", _) => Role::SharedBytes,
                ("sharedbase", _) => Role::Aperture(Space::Local),
                ("privatebase", _) => Role::Aperture(Space::Private),
                _ => Role::Hidden(self.kind.clone()),
            };
        }
        // HIP records no types, only what the compiler found.
        let constant = self.is_const || self.type_name.is_none() && self.actual_access == "read_only";
        let qualifiers = Qualifiers { constant, volatile: self.is_volatile, restrict: self.is_restrict };
        let kind = match kind.as_str() {
            // Only a struct can lie elsewhere than a number of its size would.
            "byvalue" if type_name.is_none() && previous_end.next_multiple_of(self.size.max(1)) != offset => {
                ParamKind::Struct { name: None, size: self.size }
            }
            "byvalue" => arguments::by_value(type_name, self.size),
            "dynamicsharedpointer" => arguments::pointer(type_name, Space::Local, qualifiers),
            "globalbuffer" if keyword(&self.space) == "constant" => {
                arguments::pointer(type_name, Space::Constant, qualifiers)
            }
            "globalbuffer" => arguments::pointer(type_name, Space::Global, qualifiers),
            _ => arguments::handle(type_name, keyword(&self.access) == "writeonly"),
        };
        Role::Explicit {
            param: Param { name: self.name.clone().filter(|name| !name.is_empty()), kind },
            type_name: self.type_name.clone(),
        }
    }
}
