//! The notes and the gaps that come with a dump or a rebuilt binary.

use crate::Device;

/// What the user should know of a result.
#[derive(Debug, Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    /// What is missing, such as the listing of code that cannot be decoded.
    pub gaps: Vec<String>,
}

impl Remarks {
    pub(super) fn add_from(&mut self, member: &str, other: Remarks) {
        let inside = |remark: String| format!("in {member}: {remark}");
        self.notes.extend(other.notes.into_iter().map(inside));
        self.gaps.extend(other.gaps.into_iter().map(inside));
    }

    /// The user's word counts, but a slip of theirs would give nonsense.
    pub(super) fn choose_device(&mut self, named: Option<Device>, own: Option<Device>) -> Option<Device> {
        if let Some((named, own)) = named.zip(own).filter(|(named, own)| named.platform != own.platform) {
            self.notes.push(format!("taking the code as {named}'s, as -device says, though the binary is for {own}"));
        }
        named.or(own)
    }
}
