//! A picture, with the blocks in one column.

use std::io::{self, Write};

use super::{Route, routes};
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

    let routes = routes(&blocks);
    let room =
        |side: isize| (routes.iter().map(|route| route.lane * side).fold(0, isize::max) as usize + 2) * LANE_WIDTH;
    let (left, right) = (room(-1), room(-1) + width);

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
    for &Route { from, to, lane } in &routes {
        let (start, end, out_by) = (rows[from].1, rows[to].0, (lane.unsigned_abs() + 1) * LANE_WIDTH);
        let (class, side, lane) = match lane {
            0 => {
                writeln!(out, r#"<path d="M{} {start}V{end}"/>"#, left + width / 2)?;
                continue;
            }
            ..0 => ("back", left, left - out_by),
            _ => ("forward", right, right + out_by),
        };
        writeln!(out, r#"<path class="{class}" d="M{side} {}H{lane}V{}H{side}"/>"#, start - PADDING, end + PADDING)?;
    }
    Ok(((right + room(1)).max(left + width_of(&shown)), bottom + GAP))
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
