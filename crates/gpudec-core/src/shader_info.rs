//! What a DirectX shader shows to the program that loads it. The field names are those of `gpudec info --format json`.

use std::fmt;

use serde::Serialize;

use crate::printable;

/// A shader's interface. Its text has a line for each part of it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ShaderInfo {
    /// The names of its container's parts, such as `RDEF`.
    pub parts: Vec<String>,
    /// As HLSL writes them, such as `numthreads(8, 8, 1)`.
    pub attributes: Vec<String>,
    /// Everything that is bound to a register.
    pub resources: Vec<ResourceInfo>,
    /// What it takes from other stages and gives to them.
    pub signatures: Vec<SignatureInfo>,
}

/// A buffer, a texture, a sampler, or a constant of Direct3D 9.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ResourceInfo {
    /// If the binary records it.
    pub name: Option<String>,
    /// In HLSL. A type that the binary does not record is given as its size.
    pub type_name: String,
    /// The first, such as `t3`.
    pub register: String,
    /// The space of its registers.
    pub space: u32,
    /// How many there are, or `None` for an array without a bound.
    pub count: Option<u32>,
    /// Of a buffer, if the binary records them.
    pub members: Vec<MemberInfo>,
}

/// A member of a constant buffer, or of the item of a structured one.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct MemberInfo {
    /// As the binary spells it.
    pub name: String,
    /// In HLSL, with the dimensions of an array.
    pub type_name: String,
    /// In bytes.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

/// An input or an output.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SignatureInfo {
    /// `input`, `output`, `patch` or `primitive`.
    pub side: &'static str,
    /// Without its index.
    pub semantic: String,
    /// Of the semantic, or of its first row.
    pub index: u32,
    /// In HLSL, with the dimensions of an array.
    pub type_name: String,
}

impl fmt::Display for ShaderInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |label: &str, text: String| writeln!(f, "{label:<11} {}", printable(text.trim_end()));
        self.attributes.iter().try_for_each(|attribute| line("attribute", attribute.clone()))?;
        for SignatureInfo { side, semantic, index, type_name } in &self.signatures {
            line(side, format!("{type_name} {semantic}{index}"))?;
        }
        for ResourceInfo { name, type_name, register, space, count, members } in &self.resources {
            let count =
                count.map_or("[]".to_owned(), |count| if count == 1 { String::new() } else { format!("[{count}]") });
            let place = if *space == 0 { register.clone() } else { format!("{register},space{space}") };
            line(&place, format!("{type_name} {}{count}", name.as_deref().unwrap_or_default()))?;
            for MemberInfo { name, type_name, offset, size } in members {
                line("", format!("  {type_name} {name} ({size} bytes at {offset})"))?;
            }
        }
        Ok(())
    }
}
