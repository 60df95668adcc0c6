//! The names of functions and GPUs.

use cpp_demangle::{DemangleOptions, Symbol};

/// A short mangled name can stand for one that is exponentially longer.
const LONGEST: usize = 1 << 16;

struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() <= LONGEST { Ok(()) } else { Err(std::fmt::Error) }
    }
}

/// Whether a name is the demangled one, of which it may leave out the parameters and the template arguments.
pub fn is_demangled_as(mangled: &str, name: &str) -> bool {
    let bare = |text: &str| text.strip_prefix("void ").unwrap_or(text).replace(' ', "");
    let goes_on = |rest: &str| rest.is_empty() || rest.starts_with(['(', '<']);
    demangle(mangled).is_some_and(|own| bare(&own).strip_prefix(&bare(name)).is_some_and(goes_on))
}

/// The C++ declaration that a mangled name stands for.
pub fn demangle(name: &str) -> Option<String> {
    let symbol = Symbol::new(name.starts_with("_Z").then_some(name)?).ok()?;
    let mut text = Bounded(String::with_capacity(2 * name.len()));
    symbol.structured_demangle(&mut text, &DemangleOptions::default()).ok()?;
    Some(text.0)
}

/// A question that names the likest of `known`, if `typed` may be a slip for it.
pub fn suggestion<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let (typed, most_slips) = (typed.to_lowercase(), (typed.len() / 3).clamp(1, 3));
    let known =
        known.into_iter().filter(|name| typed.len() <= 256 && name.as_ref().len().abs_diff(typed.len()) <= most_slips);
    let slips = known.map(|name| (strsim::osa_distance(&typed, &name.as_ref().to_lowercase()), name));
    let (_, name) = slips.filter(|(slips, _)| *slips <= most_slips).min_by_key(|(slips, _)| *slips)?;
    Some(format!("did you mean `{}`?", name.as_ref()))
}
