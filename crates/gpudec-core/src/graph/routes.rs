//! Lays edges out. GPU code is mostly a line with short cuts, so blocks stand in one column, in the order of their
//! addresses. Jumps forward run down the right side, and loops up the left. Nothing overlaps, and the time is linear.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::Block;

/// An edge, between the indices of two blocks.
#[derive(Clone, Copy)]
pub struct Route {
    pub from: usize,
    pub to: usize,
    /// Counts outward from the column: up on the right, and down on the left. Control that runs on has 0.
    pub lane: isize,
}

pub fn routes(blocks: &[Block]) -> Vec<Route> {
    let edges =
        blocks.iter().enumerate().flat_map(|(from, block)| block.successors.iter().map(move |edge| (from, *edge)));
    let (jumps, falls): (Vec<_>, Vec<_>) = edges.partition(|(_, edge)| edge.taken);
    let (back, forward): (Vec<_>, Vec<_>) =
        jumps.into_iter().map(|(from, edge)| (from, edge.to)).partition(|(from, to)| to <= from);
    let back_lanes = lanes(&back.iter().map(|&(from, to)| (to, from + 1)).collect::<Vec<_>>());
    let forward_lanes = lanes(&forward);
    let falls = falls.into_iter().map(|(from, edge)| ((from, edge.to), 0));
    let back = back.into_iter().zip(back_lanes.into_iter().map(|lane| -(lane as isize)));
    let forward = forward.into_iter().zip(forward_lanes.into_iter().map(|lane| lane as isize));
    falls.chain(back).chain(forward).map(|((from, to), lane)| Route { from, to, lane }).collect()
}

/// A lane for each span of blocks, such that spans in one lane do not meet. Inner spans get the nearer lanes.
fn lanes(spans: &[(usize, usize)]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..spans.len()).collect();
    order.sort_by_key(|&index| (spans[index].0, Reverse(spans[index].1)));
    let (mut busy, mut free, mut count, mut lanes) = (BinaryHeap::new(), BTreeSet::new(), 0, vec![0; spans.len()]);
    for index in order {
        while let Some(&Reverse((_, lane))) = busy.peek().filter(|&&Reverse((end, _))| end <= spans[index].0) {
            free.insert(lane);
            busy.pop();
        }
        lanes[index] = free.pop_first().unwrap_or(count);
        count = count.max(lanes[index] + 1);
        busy.push(Reverse((spans[index].1, lanes[index])));
    }
    lanes.into_iter().map(|lane| count - lane).collect()
}
