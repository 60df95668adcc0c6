//! A set of a function's values, for the loops that visit all of them. It trades room for speed.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::{Function, Value};

#[derive(Clone)]
pub(crate) struct Marks(Vec<bool>);

impl Marks {
    /// Empty, and only for the values that the function has now.
    pub fn new(function: &Function) -> Marks {
        Marks(vec![false; function.value_count()])
    }

    pub fn of(function: &Function, values: &[Value]) -> Marks {
        let mut marks = Marks::new(function);
        values.iter().for_each(|&value| marks.0[value.index()] = true);
        marks
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, value: Value) -> bool {
        !std::mem::replace(&mut self.0[value.index()], true)
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, value: Value) -> bool {
        std::mem::take(&mut self.0[value.index()])
    }

    /// A value that was made since is not there.
    pub fn contains(&self, value: Value) -> bool {
        self.0.get(value.index()) == Some(&true)
    }
}

/// A map that need not grow as it is filled.
pub fn sized<Key: EntityRef, Entry: Clone + Default>(keys: usize) -> SecondaryMap<Key, Entry> {
    let mut map = SecondaryMap::new();
    map.resize(keys);
    map
}
