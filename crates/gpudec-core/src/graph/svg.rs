//! A picture. GPU code is mostly a line with short cuts, so blocks stand in one column, in the order of their addresses.
//! Jumps forward run down the right side, and loops up the left. Nothing overlaps, and the time is linear.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::io::{self, Write};

use crate::Listing;

const LINE_HEIGHT: usize = 15;
/// Of a letter at the size of the font, rounded up, in tenths.
const LETTER_WIDTH: usize = 73;
const PADDING: usize = 8;
const GAP: usize = 28;
const LANE_WIDTH: usize = 10;
/// A longer title is cut short, and is whole in its tooltip.
const LONGEST_TITLE: usize = 120;

const STYLE: &str = "text{font:12px monospace;fill:#1f2328;white-space:pre}.name{font-weight:bold}\
    .block{fill:#f6f8fa;stroke:#8c959f}path{fill:none;stroke:#57606a;stroke-width:1.5;marker-end:url(#arrow)}\
    .forward{stroke:#1a7f37}.back{stroke:#cf222e}";

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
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

/// Draws a function from `top` down, and returns its width and where it ends.
fn draw(listing: &Listing, top: usize, out: &mut Vec<u8>) -> io::Result<(usize, usize)> {
    let (blocks, title) = (listing.blocks(), listing.title());
    let texts: Vec<Vec<String>> = blocks.iter().map(|block| listing.lines_of(block).collect()).collect();
    let width_of = |text: &str| text.chars().count() * LETTER_WIDTH / 10 + 2 * PADDING;
    let width = texts.iter().flatten().map(|line| width_of(line)).max().unwrap_or(0);
    let mut bottom = top + LINE_HEIGHT;
    let rows: Vec<(usize, usize)> = texts
        .iter()
        .map(|lines| {
            let start = bottom + GAP;
            bottom = start + lines.len() * LINE_HEIGHT + PADDING;
            (start, bottom)
        })
        .collect();

    let edges =
        blocks.iter().enumerate().flat_map(|(from, block)| block.successors.iter().map(move |edge| (from, *edge)));
    let (jumps, falls): (Vec<_>, Vec<_>) = edges.partition(|(_, edge)| edge.taken);
    let (back, forward): (Vec<_>, Vec<_>) =
        jumps.into_iter().map(|(from, edge)| (from, edge.to)).partition(|(from, to)| to <= from);
    let back_lanes = lanes(&back.iter().map(|&(from, to)| (to, from + 1)).collect::<Vec<_>>());
    let forward_lanes = lanes(&forward);
    let room = |lanes: &[usize]| (lanes.iter().max().unwrap_or(&0) + 2) * LANE_WIDTH;
    let (left, right) = (room(&back_lanes), room(&back_lanes) + width);

    let shown: String = title.chars().take(LONGEST_TITLE).collect();
    writeln!(
        out,
        r#"<text class="name" x="{left}" y="{}">{}<title>{}</title></text>"#,
        top + LINE_HEIGHT + GAP / 2,
        escaped(&shown),
        escaped(&title)
    )?;
    for (lines, &(start, end)) in texts.iter().zip(&rows) {
        writeln!(
            out,
            r#"<rect class="block" x="{left}" y="{start}" width="{width}" height="{}" rx="4"/>"#,
            end - start
        )?;
        for (line, number) in lines.iter().zip(1..) {
            writeln!(
                out,
                r#"<text x="{}" y="{}">{}</text>"#,
                left + PADDING,
                start + number * LINE_HEIGHT,
                escaped(line)
            )?;
        }
    }
    for (from, edge) in falls {
        writeln!(out, r#"<path d="M{} {}V{}"/>"#, left + width / 2, rows[from].1, rows[edge.to].0)?;
    }
    let back =
        back.into_iter().zip(&back_lanes).map(|(ends, lane)| ("back", ends, left, left - (lane + 1) * LANE_WIDTH));
    let forward = forward
        .into_iter()
        .zip(&forward_lanes)
        .map(|(ends, lane)| ("forward", ends, right, right + (lane + 1) * LANE_WIDTH));
    for (class, (from, to), side, lane) in back.chain(forward) {
        let (start, end) = (rows[from].1 - PADDING, rows[to].0 + PADDING);
        writeln!(out, r#"<path class="{class}" d="M{side} {start}H{lane}V{end}H{side}"/>"#)?;
    }
    Ok(((right + room(&forward_lanes)).max(left + width_of(&shown)), bottom + GAP))
}

/// One picture, with the functions below each other.
pub fn write_svg(listings: &[&Listing], out: &mut dyn Write) -> io::Result<()> {
    let (mut body, mut width, mut height) = (Vec::new(), 0, 0);
    for listing in listings {
        let (own_width, bottom) = draw(listing, height, &mut body)?;
        (width, height) = (width.max(own_width), bottom);
    }
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">"#
    )?;
    writeln!(out, r#"<style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(
        out,
        r#"<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto"><polygon points="0,0 8,4 0,8"/></marker>"#
    )?;
    out.write_all(&body)?;
    writeln!(out, "</svg>")
}
