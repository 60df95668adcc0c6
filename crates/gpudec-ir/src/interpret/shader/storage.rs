//! The memory of shaders. It has no bounds, and an input gets its value when it is first read.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use rustc_hash::FxHashMap;

use crate::{Type, float_bits, little_endian};

/// What is read or written, in words that two shaders with one interface share, and a byte in it.
pub(super) type StorageKey = (String, u32);

/// What shaders find in their inputs. Those that are compared must share one.
pub struct Inputs {
    seed: u64,
    bytes: FxHashMap<StorageKey, u8>,
    floats: Vec<f64>,
    integers: Vec<i64>,
}

/// What a shader has written.
#[derive(Default)]
pub(super) struct Written {
    pub bytes: BTreeMap<StorageKey, u8>,
    /// Of the last number that starts at each place.
    pub types: BTreeMap<StorageKey, Type>,
}

fn places((name, offset): &StorageKey, ty: Type) -> impl Iterator<Item = StorageKey> {
    (0..ty.bytes().max(1)).map(move |byte| (name.clone(), offset.wrapping_add(byte)))
}

impl Inputs {
    pub fn new(seed: u64) -> Inputs {
        Inputs::among(seed, &[], &[])
    }

    /// A third of the numbers are among these.
    pub fn among(seed: u64, floats: &[f64], integers: &[i64]) -> Inputs {
        Inputs { seed, bytes: FxHashMap::default(), floats: floats.to_vec(), integers: integers.to_vec() }
    }

    /// From 0 to 1.
    pub(super) fn random(&self, key: impl Hash) -> f64 {
        (BuildHasherDefault::<DefaultHasher>::default().hash_one((self.seed, key)) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Integers are small, since they may count the rounds of a loop.
    pub(super) fn read(&mut self, place: &StorageKey, ty: Type) -> u64 {
        let random = self.random(place);
        let choice = |count: usize| (self.random((place, "among")) * 3.0 * count as f64) as usize;
        let fresh = if ty.is_float() {
            float_bits(ty, self.floats.get(choice(self.floats.len())).copied().unwrap_or(random * 3.0 - 1.0))
        } else {
            self.integers.get(choice(self.integers.len())).map_or((random * 6.0) as u64, |&number| number as u64)
        };
        let bytes =
            places(place, ty).zip(fresh.to_le_bytes()).map(|(place, byte)| *self.bytes.entry(place).or_insert(byte));
        little_endian(&bytes.collect::<Vec<_>>())
    }
}

impl Written {
    /// `old` has the bytes that have not been written.
    pub fn read(&self, place: &StorageKey, ty: Type, old: u64) -> u64 {
        let bytes =
            places(place, ty).zip(old.to_le_bytes()).map(|(place, old)| self.bytes.get(&place).copied().unwrap_or(old));
        little_endian(&bytes.collect::<Vec<_>>())
    }

    pub fn write(&mut self, place: StorageKey, ty: Type, bits: u64) {
        for (own, byte) in places(&place, ty).zip(bits.to_le_bytes()) {
            self.types.remove(&own);
            self.bytes.insert(own, byte);
        }
        self.types.insert(place, ty);
    }
}
