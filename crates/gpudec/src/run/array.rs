//! NumPy's arrays, as `.npy` files hold them.

use std::sync::Arc;

use gpudec_core::Place;

use crate::Error;

/// Bytes with a type and a shape, in the order of C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// As the header spells it: a quoted type such as `'<f4'`, or a list of fields.
    descr: String,
    shape: Vec<u64>,
    bytes: Arc<[u8]>,
}

/// What follows a key of the header's dictionary, up to the comma or brace that ends it.
fn entry<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let rest = header.split_once(&format!("'{key}':"))?.1;
    let mut depth = 0u32;
    let end = rest.find(|letter| {
        depth = match letter {
            '(' | '[' => depth + 1,
            ')' | ']' => depth.saturating_sub(1),
            _ => depth,
        };
        depth == 0 && matches!(letter, ',' | '}')
    });
    Some(rest[..end?].trim())
}

impl Array {
    /// What a `.npy` file starts with.
    pub const NPY_MAGIC: &[u8] = b"\x93NUMPY";

    /// `dtype` is NumPy's name, such as `<f4` or `|u1`.
    pub fn new(dtype: &str, shape: &[u64], bytes: Vec<u8>) -> Array {
        Array { descr: format!("'{dtype}'"), shape: shape.to_vec(), bytes: bytes.into() }
    }

    /// Reads what `numpy.save` writes.
    pub fn from_npy(file: &[u8]) -> Result<Array, Error> {
        let (length, rest) = match file.strip_prefix(Self::NPY_MAGIC) {
            Some([1, _, low, high, rest @ ..]) => (u32::from_le_bytes([*low, *high, 0, 0]), rest),
            Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
            _ => return Err(Place::Offset(0).error("this is no .npy file; numpy.save writes one")),
        };
        let damaged = || Place::Offset(8).error("the header of the array is damaged");
        let (header, bytes) = rest.split_at_checked(length as usize).ok_or_else(damaged)?;
        let header = String::from_utf8_lossy(header);
        let [Some(descr), Some(shape), Some(order)] =
            ["descr", "shape", "fortran_order"].map(|key| entry(&header, key))
        else {
            return Err(damaged());
        };
        let sides = shape.split(['(', ')', ',', ' ']).filter(|side| !side.is_empty());
        let shape: Vec<u64> = sides.map(str::parse).collect::<Result<_, _>>().map_err(|_| damaged())?;
        let array = Array { descr: descr.to_owned(), shape, bytes: bytes.into() };
        let items = array.shape.iter().fold(1u64, |items, &side| items.saturating_mul(side));
        let expected = array.number_type().map(|(_, size)| items.saturating_mul(size.into()));
        let refusal = match expected {
            _ if order != "False" => "is in Fortran's order; numpy.ascontiguousarray changes that".to_owned(),
            _ if descr.contains("'>") => "is big-endian, and GPUs are little-endian".to_owned(),
            _ if descr.contains("'|O") => "holds Python's objects, and not numbers".to_owned(),
            Some(size) if size != bytes.len() as u64 => {
                format!("has {} bytes, but its shape needs {size}", bytes.len())
            }
            _ => return Ok(array),
        };
        Err(Place::Whole.error(format!("the array {refusal}")))
    }

    /// What `numpy.load` reads.
    pub fn to_npy(&self) -> Vec<u8> {
        [&self.npy_header(), self.bytes()].concat()
    }

    /// What comes before [`Array::bytes`] in a `.npy` file.
    pub fn npy_header(&self) -> Vec<u8> {
        let shape: String = self.shape.iter().map(|side| format!("{side},")).collect();
        let mut header = format!("{{'descr': {}, 'fortran_order': False, 'shape': ({shape}), }}", self.descr);
        let is_plain = header.is_ascii() && header.len() < 60_000;
        let (version, length_bytes) = if is_plain { (1, 2) } else { (3, 4) };
        let before = Self::NPY_MAGIC.len() + 2 + length_bytes;
        header += &" ".repeat((before + header.len() + 1).next_multiple_of(64) - before - header.len() - 1);
        header.push('\n');
        let length = (header.len() as u32).to_le_bytes();
        [Self::NPY_MAGIC, &[version, 0], &length[..length_bytes], header.as_bytes()].concat()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The items, one after another.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn shared_bytes(&self) -> Arc<[u8]> {
        self.bytes.clone()
    }

    pub(crate) fn with_bytes(&self, bytes: Arc<[u8]>) -> Array {
        Array { descr: self.descr.clone(), shape: self.shape.clone(), bytes }
    }

    /// `i`, `u` or `f`, and the bytes of one item, if the items are plain numbers.
    pub(crate) fn number_type(&self) -> Option<(char, u32)> {
        let mut letters = self.descr.trim_matches('\'').strip_prefix(['<', '|', '='])?.chars();
        let kind = letters.next().filter(|kind| "iuf".contains(*kind))?;
        Some((kind, letters.as_str().parse().ok()?))
    }
}
