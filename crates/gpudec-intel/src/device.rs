//! Intel's GPUs, by their names and by the numbers that binaries have for them.

use std::fmt;

use strum::{Display, VariantArray};

/// The GPUs that share an instruction set, from the oldest.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Platform {
    Gen8,
    Gen9,
    Gen11,
    XeLp,
    XeHpg,
    XeHpc,
    Xe2,
    Xe3,
}

use Platform::*;

impl Platform {
    /// Of a general register.
    pub fn register_bytes(self) -> u32 {
        if self >= XeHpc { 64 } else { 32 }
    }
}

/// A product, or a platform where no more is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    pub platform: Platform,
    product: Option<&'static Product>,
}

#[derive(Debug, PartialEq, Eq)]
struct Product {
    /// Each also stands for the names that start with it and a hyphen, which tell a variant or a stepping.
    names: &'static [&'static str],
    platform: Platform,
    /// Its `PRODUCT_FAMILY`.
    family: u32,
    /// The major number of its IP version, and the minor ones.
    version: (u32, &'static [u32]),
}

const fn product(names: &'static [&str], platform: Platform, family: u32, version: (u32, &'static [u32])) -> Product {
    Product { names, platform, family, version }
}

static PRODUCTS: &[Product] = &[
    product(&["bdw"], Gen8, 0x10, (8, &[0])),
    product(&["skl"], Gen9, 0x12, (9, &[0])),
    product(&["kbl", "aml"], Gen9, 0x13, (9, &[1, 6])),
    product(&["cfl", "whl", "cml"], Gen9, 0x14, (9, &[2, 5, 7])),
    product(&["apl", "bxt"], Gen9, 0x16, (9, &[3])),
    product(&["glk"], Gen9, 0x17, (9, &[4])),
    product(&["icllp", "icl"], Gen11, 0x1a, (11, &[0])),
    product(&["lkf"], Gen11, 0x1b, (11, &[1])),
    product(&["ehl", "jsl"], Gen11, 0x1c, (11, &[2])),
    product(&["tgllp", "tgl"], XeLp, 0x1d, (12, &[0])),
    product(&["rkl"], XeLp, 0x1e, (12, &[1])),
    product(&["adl-s", "rpl-s"], XeLp, 0x1f, (12, &[2])),
    product(&["adl-p", "rpl-p"], XeLp, 0x20, (12, &[3])),
    product(&["adl-n"], XeLp, 0x21, (12, &[4])),
    product(&["dg1"], XeLp, 0x4ba, (12, &[10])),
    product(&["dg2", "acm", "ats"], XeHpg, 0x4f6, (12, &[55, 56, 57])),
    product(&["pvc"], XeHpc, 0x4f7, (12, &[60, 61])),
    product(&["mtl"], XeHpg, 0x4f8, (12, &[70, 71])),
    product(&["arl"], XeHpg, 0x4f9, (12, &[74])),
    product(&["bmg"], Xe2, 0x4fa, (20, &[1, 2])),
    product(&["lnl"], Xe2, 0x4fb, (20, &[4])),
    product(&["ptl", "wcl"], Xe3, 0x514, (30, &[0, 1, 3])),
    product(&["nvl-s", "nvl-u", "nvl-h", "nvl-hx", "nvl-ul"], Xe3, 0x53c, (30, &[4, 5])),
];

/// For each platform, its `GFXCORE_FAMILY` and its other names, of which the first is iga64's.
const PLATFORMS: [(u32, &[&str]); 8] = [
    (11, &["8"]),
    (12, &["9"]),
    (15, &["11", "gen11lp"]),
    (18, &["12p1", "gen12lp", "xelp"]),
    (0xc07, &["12p71", "xehpg", "xe-lpg", "xe-lpgplus"]),
    (0xc08, &["12p72", "xehpc", "xe-hpc-vg"]),
    (0xc09, &["2", "xe2-hpg", "xe2-lpg"]),
    (0x1e00, &["3", "xe3-lpg"]),
];

impl Device {
    fn product(is_meant: impl Fn(&Product) -> bool) -> Option<Device> {
        let product = PRODUCTS.iter().find(|product| is_meant(product))?;
        Some(Device { platform: product.platform, product: Some(product) })
    }

    fn platform(is_meant: impl Fn(Platform, u32, &[&str]) -> bool) -> Option<Device> {
        let mut platforms = Platform::VARIANTS.iter().zip(PLATFORMS);
        let (&platform, _) = platforms.find(|&(&platform, (core, names))| is_meant(platform, core, names))?;
        Some(Device { platform, product: None })
    }

    /// As ocloc or iga64 names it: `tgllp`, `acm-g10`, `xe2`, `12p71`, or an IP version such as `12.55.8`.
    pub fn named(name: &str) -> Option<Device> {
        let name = name.to_ascii_lowercase().replace('_', "-");
        if let [major, minor, _] = name.split('.').collect::<Vec<_>>()[..] {
            return Device::of_version(major.parse().ok()?, minor.parse().ok()?);
        }
        let starts_it =
            |own: &&str| name.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        Device::product(|product| product.names.iter().any(starts_it))
            .or_else(|| Device::platform(|platform, _, names| platform.to_string() == name || names.contains(&&*name)))
    }

    pub fn product_names() -> impl Iterator<Item = &'static str> {
        PRODUCTS.iter().flat_map(|product| product.names).copied()
    }

    pub fn of_version(major: u32, minor: u32) -> Option<Device> {
        Device::product(|product| product.version.0 == major && product.version.1.contains(&minor))
    }

    pub fn of_family(family: u32) -> Option<Device> {
        Device::product(|product| product.family == family)
    }

    pub fn of_core(core: u32) -> Option<Device> {
        const GEN11_LP: u32 = 16;
        Device::platform(|platform, own, _| own == core || (platform, core) == (Gen11, GEN11_LP))
    }

    /// A binary may name only the platform of the product that it is known to be for.
    pub fn refined(self, other: Option<Device>) -> Device {
        other.filter(|other| self.product.is_none() && self.fits(*other)).unwrap_or(self)
    }

    /// Whether both may be the same GPU.
    pub fn fits(self, other: Device) -> bool {
        self.platform == other.platform && self.product.zip(other.product).is_none_or(|(own, other)| own == other)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.product {
            Some(product) => f.write_str(product.names[0]),
            None => self.platform.fmt(f),
        }
    }
}
