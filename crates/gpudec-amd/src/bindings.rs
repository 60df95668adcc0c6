//! Where the Catalyst driver puts the descriptors of a kernel's arguments.

#[derive(Clone, Debug, Default)]
pub(crate) struct Bindings {
    pub has_long_pointers: bool,
    /// Where the buffer of `printf` is among the others.
    pub print_slot: Option<u32>,
    /// Each with its first scalar register.
    pub user_data: Vec<(u32, UserData)>,
    /// Each with its table and its place in that.
    pub bound: Vec<(Table, u32, Bound)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    /// Images that are read.
    Resources,
    Samplers,
    Constants,
    /// Global memory, and images that are written.
    Buffers,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum UserData {
    Entry(Table, u32),
    Table(Table),
    /// A pointer to the user data that has no registers.
    Extension,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Bound {
    /// The memory of a pointer parameter.
    Buffer(u32),
    /// An image or a sampler that is a parameter.
    Handle(u32),
    /// A constant sampler, by the driver's flags.
    Sampler(u32),
}

/// The classes of user data that kernels use: the driver's number, CLRX's name, the table, and whether it is one entry.
const CLASSES: [(u32, &str, Option<Table>, bool); 9] = [
    (0, "imm_resource", Some(Table::Resources), true),
    (1, "imm_sampler", Some(Table::Samplers), true),
    (2, "imm_const_buffer", Some(Table::Constants), true),
    (4, "imm_uav", Some(Table::Buffers), true),
    (17, "ptr_resource_table", Some(Table::Resources), false),
    (19, "ptr_sampler_table", Some(Table::Samplers), false),
    (20, "ptr_const_buffer_table", Some(Table::Constants), false),
    (23, "ptr_uav_table", Some(Table::Buffers), false),
    (25, "ptr_extended_user_data", None, false),
];

impl Table {
    pub fn stride(self) -> u32 {
        if matches!(self, Table::Resources | Table::Buffers) { 32 } else { 16 }
    }
}

impl Bindings {
    /// User data of another class stays unknown, and is a gap where it is used.
    pub fn add_user_data(&mut self, is_class: impl Fn(u32, &str) -> bool, slot: u32, first_register: u32) {
        let Some(&(_, _, table, is_entry)) = CLASSES.iter().find(|class| is_class(class.0, class.1)) else { return };
        let in_table = |table: Table| if is_entry { UserData::Entry(table, slot) } else { UserData::Table(table) };
        self.user_data.push((first_register, table.map_or(UserData::Extension, in_table)));
    }

    pub fn short_pointers(&self) -> impl Iterator<Item = u32> {
        self.bound.iter().filter_map(|&(table, _, bound)| match bound {
            Bound::Buffer(param) if table == Table::Buffers && !self.has_long_pointers => Some(param),
            _ => None,
        })
    }
}
