//! A launch as the user gives it, and as the interpreter takes it.

use gpudec_ir::Handle;
use gpudec_source::opencl::handle_name;
use std::fmt;
use std::str::FromStr;

use gpudec_core::{is_demangled_as, suggestion};
use gpudec_ir::interpret::{self, Channel, Image};
use gpudec_ir::{Contents, Element, ParamKind, Part, Signature, Space, Type, float_bits};

use super::Array;

/// Four times what any GPU has.
const MOST_LOCAL_BYTES: u32 = 1 << 20;
const MOST_IMAGE_SIDE: u64 = 16_384;
const SAMPLER_WORDS: [(&str, u32); 8] = [
    ("normalized", 1),
    ("none", 0),
    ("clamp_to_edge", 2),
    ("clamp", 4),
    ("repeat", 6),
    ("mirrored_repeat", 8),
    ("nearest", 0x10),
    ("linear", 0x20),
];

/// What a kernel gets for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A buffer, an image of rows, columns and channels, or the bytes of a parameter that is passed by value.
    Array(Array),
    /// An image whose integers stand for numbers up to one.
    Normalized(Array),
    /// A buffer that follows the last parameter. Other arguments may hold its [address](Launch::address_of).
    Pointee(Array),
    /// The buffer of the earlier argument at this index.
    Same(usize),
    /// Such as `i32:-7`, `u64:0x10` or `f32:1,2.5`. The type may be left out where the binary gives it.
    Number(String),
    /// So many bytes for a `__local` pointer.
    Local(u32),
    /// OpenCL's flags, such as `CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR`.
    Sampler(u32),
    /// A null pointer.
    Null,
}

/// Reads all but arrays, as the command line has them.
impl FromStr for Argument {
    type Err = String;

    fn from_str(text: &str) -> Result<Argument, String> {
        match text.split_once(':') {
            None if text == "null" => Ok(Argument::Null),
            Some(("local", bytes)) => {
                bytes.parse().map(Argument::Local).map_err(|_| format!("`{bytes}` is no number of bytes"))
            }
            Some(("sampler", words)) => {
                let flags = words.split(',').map(|word| {
                    let known = SAMPLER_WORDS.iter().find(|known| known.0 == word).map(|known| known.1);
                    known.ok_or_else(|| {
                        format!("a sampler has no `{word}`, but {}", SAMPLER_WORDS.map(|own| own.0).join(", "))
                    })
                });
                flags.into_iter().try_fold(0, |all, flag| Ok(all | flag?)).map(Argument::Sampler)
            }
            Some((name, _)) if number_type(name).is_some() => Ok(Argument::Number(text.to_owned())),
            None if text.split(',').all(|own| integer(own).is_some() || own.parse::<f64>().is_ok()) => {
                Ok(Argument::Number(text.to_owned()))
            }
            _ => Err(format!(
                "`{text}` is none of NAME.npy, a number such as i32:7, local:BYTES, sampler:WORDS and null"
            )),
        }
    }
}

/// As the command line has it. An array is only named as one.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Argument::Number(text) => f.write_str(text),
            Argument::Local(bytes) => write!(f, "local:{bytes}"),
            Argument::Null => f.write_str("null"),
            Argument::Sampler(flags) => {
                let parts = [flags & 1, flags & 0xe, flags & 0x30];
                let words =
                    SAMPLER_WORDS.iter().filter(|word| parts.contains(&word.1) && (word.1 != 0 || parts[1] == 0));
                write!(f, "sampler:{}", words.map(|word| word.0).collect::<Vec<_>>().join(","))
            }
            _ => f.write_str("an array"),
        }
    }
}

/// A grid of work-items, and what they get.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// The work-items along one to three axes. The last group along each may be partial.
    pub global: Vec<u32>,
    /// The size of a group. It may be empty if the kernel requires one.
    pub local: Vec<u32>,
    /// The first global id, if that is not zero.
    pub offset: Vec<u64>,
    /// Local memory of dynamic size.
    pub shared_bytes: u32,
    /// In the order of the kernel's parameters.
    pub arguments: Vec<Argument>,
    /// What the host writes to variables of the program, by their symbols.
    pub variables: Vec<(String, Array)>,
}

fn number_type(name: &str) -> Option<Element> {
    let bits = name.get(1..)?.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?;
    match &name[..1] {
        "f" if bits > 8 => Some(Element::plain(Type::float(bits))),
        sign @ ("i" | "u") => Some(Element { ty: Type::int(bits), signed: sign == "i" }),
        _ => None,
    }
}

fn integer(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    Some(sign * i128::from(magnitude.ok()?))
}

fn number_bytes(text: &str, declared: Option<Element>) -> Result<Vec<u8>, String> {
    let (named, numbers) = text.split_once(':').map_or((None, text), |(name, numbers)| (number_type(name), numbers));
    let Some(Element { ty, signed }) = named.or(declared).map(Element::lane) else {
        return Err(format!("has no type in the binary, so the number needs one, as in i32:{text} or f32:{text}"));
    };
    if declared.is_some_and(|declared| declared.ty.lane() != ty) {
        return Err(format!("is {}, which `{text}` is not", declared.unwrap_or_default().ty));
    }
    let mut bytes = Vec::new();
    for number in numbers.split(',') {
        let lowest = if signed { -i128::from(ty.sign_bit()) } else { 0 };
        let highest = if signed && !number.starts_with("0x") { ty.mask() >> 1 } else { ty.mask() };
        let bits = if ty.is_float() {
            number.parse().ok().map(|number| float_bits(ty, number))
        } else {
            integer(number).filter(|own| (lowest..=highest.into()).contains(own)).map(|own| own as u64)
        };
        let bits = bits.ok_or_else(|| format!("cannot hold `{number}`"))?;
        bytes.extend(&bits.to_le_bytes()[..ty.bytes() as usize]);
    }
    Ok(bytes)
}

/// How many axes a type of image has, and which of them counts layers.
pub(crate) fn image_axes(handle: Handle) -> (usize, Option<usize>) {
    let Handle::Image { dimension, .. } = handle else { return (0, None) };
    (dimension.coordinates(), dimension.is_array().then(|| dimension.axes()))
}

fn image(array: &Array, handle: Handle, is_normalized: bool) -> Result<Image, String> {
    let ((axes, layer_axis), name) = (image_axes(handle), handle_name(handle));
    let (sides, channels) = match array.shape().split_at_checked(axes) {
        Some((sides, [])) => (sides, 1),
        Some((sides, &[channels @ (1 | 2 | 4)])) => (sides, channels as u32),
        _ => return Err(format!("is an {name}, whose array has {axes} axes and then one of 1, 2 or 4 channels")),
    };
    if !sides.iter().all(|side| (1..=MOST_IMAGE_SIDE).contains(side)) {
        return Err(format!("is an image, whose sides have from 1 to {MOST_IMAGE_SIDE} texels"));
    }
    let channel = match (array.number_type(), is_normalized) {
        (Some(('f', bytes @ (2 | 4))), false) => Channel::Float(8 * bytes),
        (Some(('i', bytes @ (1 | 2 | 4))), false) => Channel::Signed(8 * bytes),
        (Some(('u', bytes @ (1 | 2 | 4))), false) => Channel::Unsigned(8 * bytes),
        (Some(('i', bytes @ (1 | 2))), true) => Channel::SignedNormalized(8 * bytes),
        (Some(('u', bytes @ (1 | 2))), true) => Channel::UnsignedNormalized(8 * bytes),
        _ => return Err("is an image, and no format of images has the array's type".to_owned()),
    };
    let size = std::array::from_fn(|axis| sides.iter().rev().nth(axis).map_or(1, |&side| side as u32));
    Ok(Image { size, layer_axis, channels, channel, bytes: array.shared_bytes() })
}

/// What is known of a kernel's parameters, beyond its signature.
#[derive(Clone, Copy)]
pub(crate) struct Kernel<'a> {
    pub signature: &'a Signature,
    pub has_types: bool,
}

impl Kernel<'_> {
    pub fn explicit_params(&self) -> usize {
        self.signature.params.len() - self.signature.implicit_params
    }

    /// As messages name it.
    pub fn param_name(&self, index: usize) -> String {
        let name = self.signature.params.get(index).and_then(|param| param.name.as_ref());
        name.map_or_else(|| format!("argument {}", index + 1), |name| format!("argument {} (`{name}`)", index + 1))
    }

    pub fn variables(&self) -> impl Iterator<Item = &Part> {
        self.signature.objects.values().flat_map(|object| match (&object.contents, object.space) {
            (Contents::Bytes { parts, .. }, Space::Global) => parts.as_slice(),
            _ => &[],
        })
    }

    fn bind(&self, index: usize, argument: &Argument) -> Result<interpret::Argument, String> {
        use interpret::Argument as Bound;
        let kind = &self.signature.params[index].kind;
        let (size, element) = match *kind {
            ParamKind::Value(element) => (element.stride(), Some(element)),
            ParamKind::Struct { size, .. } => (size, None),
            _ => (0, None),
        };
        let as_value = |mut bytes: Vec<u8>| {
            let is_undescribed = self.signature.param_places.is_empty() && element.is_none();
            let is_whole = [size, element.map_or(size, |own| own.ty.bytes())].contains(&(bytes.len() as u32));
            if !(is_whole || is_undescribed && bytes.len() <= size as usize) {
                return Err(format!("has {size} bytes, but was given {}", bytes.len()));
            }
            bytes.resize(size as usize, 0);
            Ok(Bound::Value(bytes))
        };
        // Some kernels take their pointers as numbers.
        let is_address = matches!(kind, ParamKind::Pointer { .. }) || size == 8 && !self.has_types;
        match (kind, argument) {
            (ParamKind::Pointer { space: Space::Local, .. }, &Argument::Local(bytes @ ..=MOST_LOCAL_BYTES)) => {
                Ok(Bound::Local(bytes))
            }
            (ParamKind::Pointer { space: Space::Local, .. }, _) => {
                Err(format!("is a __local pointer, which takes local:BYTES, up to {MOST_LOCAL_BYTES}"))
            }
            (ParamKind::Handle(Handle::Sampler), &Argument::Sampler(flags)) => Ok(Bound::Sampler(flags)),
            (ParamKind::Handle(Handle::Sampler), _) => Err("is a sampler, such as sampler:clamp,nearest".to_owned()),
            (&ParamKind::Handle(handle), Argument::Array(array)) => image(array, handle, false).map(Bound::Image),
            (&ParamKind::Handle(handle), Argument::Normalized(array)) => image(array, handle, true).map(Bound::Image),
            (ParamKind::Handle(_), _) => Err("is an image, which takes an array of its own".to_owned()),
            (_, Argument::Null) if is_address => Ok(Bound::Value(vec![0; 8])),
            (_, &Argument::Same(earlier)) if is_address && earlier < index => Ok(Bound::Alias(earlier)),
            (_, Argument::Array(array)) if is_address && (size == 0 || array.bytes().len() != 8) => {
                Ok(Bound::buffer(array.shared_bytes()))
            }
            (ParamKind::Pointer { .. }, _) => Err("is a pointer, which takes an array or null".to_owned()),
            (_, Argument::Array(array)) => as_value(array.bytes().to_vec()),
            (_, Argument::Number(text)) => as_value(number_bytes(text, if self.has_types { element } else { None })?),
            _ => Err(format!("is passed by value, so it cannot be {argument}")),
        }
    }

    /// With the implicit ones as null, and the pointees after those.
    pub fn bind_arguments(&self, given: &[Argument]) -> Result<Vec<interpret::Argument>, String> {
        let count = given.iter().take_while(|argument| !matches!(argument, Argument::Pointee(_))).count();
        if count != self.explicit_params() {
            return Err(format!("takes {} arguments, not {count}; `gpudec info` lists them", self.explicit_params()));
        }
        let mut bound = Vec::new();
        for (index, argument) in given[..count].iter().enumerate() {
            let earlier = if let &Argument::Same(earlier) = argument { given[..index].get(earlier) } else { None };
            // The same bytes may be passed by value twice.
            let is_copy = earlier.is_some() && !matches!(self.signature.params[index].kind, ParamKind::Pointer { .. });
            let is_value = |earlier: &usize| matches!(bound.get(*earlier), Some(interpret::Argument::Value(_)));
            let argument = match (argument, earlier) {
                (Argument::Same(own), Some(earlier)) if is_value(own) || is_copy && self.has_types => earlier,
                _ => argument,
            };
            bound.push(self.bind(index, argument).map_err(|cause| format!("{} {cause}", self.param_name(index)))?);
        }
        bound.resize(self.signature.params.len(), interpret::Argument::Value(vec![0; 8]));
        for argument in &given[count..] {
            let Argument::Pointee(array) = argument else { return Err("takes its pointees last".to_owned()) };
            bound.push(interpret::Argument::buffer(array.shared_bytes()));
        }
        Ok(bound)
    }

    pub fn bind_variables(&self, given: &[(String, Array)]) -> Result<Vec<(String, Vec<u8>)>, String> {
        let bind = |(name, array): &(String, Array)| {
            let Some(part) = self.variables().find(|part| part.name == *name || is_demangled_as(&part.name, name))
            else {
                let help = suggestion(name, self.variables().map(|part| &part.name));
                return Err(format!(
                    "has no variable `{name}`{}",
                    help.map_or(String::new(), |help| format!("; {help}"))
                ));
            };
            if array.bytes().len() > part.size as usize {
                return Err(format!("has {} bytes in `{name}`, which was given {}", part.size, array.bytes().len()));
            }
            Ok((part.name.clone(), array.bytes().to_vec()))
        };
        given.iter().map(bind).collect()
    }

    /// A launch without arguments. It is refused where a runtime would refuse it.
    pub fn bind_grid(&self, launch: &Launch) -> Result<interpret::Launch, String> {
        fn padded<T: Copy>(sides: &[T], rest: T) -> [T; 3] {
            std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(rest))
        }
        let required = self.signature.group_size;
        let local = if launch.local.is_empty() { required } else { Some(padded(&launch.local, 1)) };
        let Some(local) = local else { return Err("needs the size of a group, which --local gives".to_owned()) };
        let (axes, global) = (launch.global.len(), padded(&launch.global, 1));
        let items = local.iter().fold(1u32, |items, &side| items.saturating_mul(side));
        let refusal = match required {
            _ if !(1..=3).contains(&axes) || launch.local.len() > 3 || launch.offset.len() > 3 => {
                "takes a grid of one to three axes".to_owned()
            }
            _ if items == 0 || global.contains(&0) => "takes no size of zero".to_owned(),
            Some([x, y, z]) if [x, y, z] != local => format!("requires groups of {x}x{y}x{z}"),
            _ if items > self.signature.group_items().min(1024) => {
                format!("takes groups of up to {} work-items, not {items}", self.signature.group_items().min(1024))
            }
            _ if launch.shared_bytes > MOST_LOCAL_BYTES => format!("takes up to {MOST_LOCAL_BYTES} bytes of --shared"),
            _ => {
                return Ok(interpret::Launch {
                    global,
                    local,
                    offset: padded(&launch.offset, 0),
                    dimensions: axes as u32,
                    shared_bytes: launch.shared_bytes,
                    arguments: Vec::new(),
                    variables: self.bind_variables(&launch.variables)?,
                });
            }
        };
        Err(refusal)
    }
}

impl Launch {
    /// Where the buffer of the argument at an index lies.
    pub fn address_of(index: usize) -> u64 {
        interpret::Launch::buffer_address(index)
    }
}
