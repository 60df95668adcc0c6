//! Stages and shader models.

use std::fmt;

/// With the numbers that DXBC and DXIL give them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::FromRepr, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Hull,
    Domain,
    Compute,
    Library,
    Mesh = 13,
    Amplification,
}

impl Stage {
    fn prefix(self) -> String {
        if self == Stage::Library { "lib".to_owned() } else { format!("{}s", &<&str>::from(self)[..1]) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub stage: Stage,
    pub major: u8,
    pub minor: u8,
}

impl Profile {
    /// The minor version of Direct3D 9's shaders that run in software.
    pub(crate) const SOFTWARE: u8 = 0xff;

    /// From the first word of a DXBC or DXIL program.
    pub(crate) fn of_version(word: u32) -> Option<Profile> {
        // DXBC has its own number for libraries.
        let stage = if word >> 16 == 0xfff0 { Stage::Library } else { Stage::from_repr((word >> 16) as usize)? };
        Some(Profile { stage, major: (word >> 4 & 15) as u8, minor: (word & 15) as u8 })
    }

    /// From a name such as `ps_5_0`.
    pub fn named(name: &str) -> Option<Profile> {
        let name = name.to_ascii_lowercase();
        let [prefix, major, minor] = *name.split('_').collect::<Vec<_>>() else { return None };
        let stage = <Stage as strum::IntoEnumIterator>::iter().find(|stage| stage.prefix() == prefix)?;
        let minor = match minor {
            "x" | "a" | "b" => 1,
            "sw" => Profile::SOFTWARE,
            number => number.parse().ok()?,
        };
        Some(Profile { stage, major: major.parse().ok().filter(|major| (1..=6).contains(major))?, minor })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_", self.stage.prefix(), self.major)?;
        match (self.major, self.minor) {
            (2, 1) => f.write_str("x"),
            (_, Profile::SOFTWARE) => f.write_str("sw"),
            (_, minor) => write!(f, "{minor}"),
        }
    }
}
