//! Whether two shaders have written the same.

use super::storage::Written;
use crate::interpret::junk::JUNK;
use crate::{Type, float_value};

/// What a shader has written where others see it.
pub struct Results {
    pub(super) written: Written,
    /// A float may be a widened half, and no more exact than that.
    pub(super) has_halves: bool,
    /// Some index was outside its array.
    pub has_left_array: bool,
}

fn are_close(ty: Type, [own, other]: [u64; 2], has_halves: bool) -> bool {
    // Registers have no types, so a word may be a float's bits.
    let is_half = ty.bits() == 16 || has_halves && ty == Type::F32 && (own | other).trailing_zeros() >= 13;
    let (float, tolerance) = (Type::float(ty.bits().max(16)), if is_half { 2e-2 } else { 2e-3 });
    let [x, y] = [own, other].map(|bits| float_value(float, bits));
    let is_number = ty.is_float()
        || ty == Type::I32 && [x, y].iter().all(|&number| number == 0.0 || (1e-20..1e20).contains(&number.abs()));
    let is_same_nan = x.is_nan() && own ^ other == float.sign_bit();
    own == other || is_same_nan || is_number && (!x.is_finite() || (x - y).abs() <= tolerance * x.abs().max(1.0))
}

impl Results {
    /// The first thing that another shader left otherwise. That one may set outputs that this leaves undefined.
    pub fn difference(&self, other: &Results) -> Option<String> {
        let (own, other) = (&self.written, &other.written);
        let differing = own.types.iter().find_map(|(place, &ty)| {
            let [expected, found] = [own, other].map(|memory| memory.read(place, ty, JUNK));
            let double = [own, other].map(|memory| memory.read(&(place.0.clone(), place.1 & !7), Type::F64, JUNK));
            // It may be the low word of a double.
            let is_rounded = ty == Type::I32
                && place.1 % 8 == 0
                && double[0].abs_diff(double[1]) < 64
                && (1e-9..1e9).contains(&f64::from_bits(double[0]).abs())
                && expected > 1 << 16;
            // What one side moves as a word, the other may know for a float.
            let are_nans = other.types.get(place).is_some_and(|&own| {
                own.is_float() && [expected, found].iter().all(|&bits| float_value(own, bits).is_nan())
            });
            (!are_close(ty, [expected, found], self.has_halves) && !is_rounded && !are_nans)
                .then(|| format!("{} at byte {}: {found:#x} instead of {expected:#x}", place.0, place.1))
        });
        let is_output = |name: &str| name.contains("utput") || name.contains("Mesh") || name.contains("Append");
        let added = other.types.keys().find(|&place| !own.bytes.contains_key(place) && !is_output(&place.0));
        differing.or_else(|| added.map(|(name, offset)| format!("{name} at byte {offset} is written too")))
    }

    /// How many numbers were written.
    pub fn count(&self) -> usize {
        self.written.types.len()
    }
}
