//! The expressions of an assembler.

use crate::isa::parse_number;

const MOST_DEPTH: usize = 64;
/// Each operator and how tightly it binds, as in the GNU assembler. Longer ones come first.
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("==", 3),
    ("!=", 3),
    ("<=", 3),
    (">=", 3),
    ("<<", 6),
    (">>", 6),
    ("<", 3),
    (">", 3),
    ("+", 4),
    ("-", 4),
    ("|", 5),
    ("^", 5),
    ("&", 5),
    ("*", 6),
    ("/", 6),
    ("%", 6),
];

/// `None` if the text is no expression, or has a symbol without a value.
pub(super) fn evaluate(text: &str, symbol: &mut dyn FnMut(&str) -> Option<i64>) -> Option<i64> {
    let mut parser = Parser { rest: text, symbol };
    let value = parser.binary(0, 0)?;
    parser.rest.trim().is_empty().then_some(value)
}

struct Parser<'a> {
    rest: &'a str,
    symbol: &'a mut dyn FnMut(&str) -> Option<i64>,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn binary(&mut self, least: u8, depth: usize) -> Option<i64> {
        let mut left = self.unary(depth)?;
        while let Some(&(operator, binding)) = OPERATORS
            .iter()
            .find(|operator| self.rest.trim_start().starts_with(operator.0))
            .filter(|operator| operator.1 > least)
        {
            self.eat(operator);
            let right = self.binary(binding, depth + 1)?;
            left = match operator {
                "||" => i64::from(left != 0 || right != 0),
                "&&" => i64::from(left != 0 && right != 0),
                "==" => -i64::from(left == right),
                "!=" => -i64::from(left != right),
                "<=" => -i64::from(left <= right),
                ">=" => -i64::from(left >= right),
                "<" => -i64::from(left < right),
                ">" => -i64::from(left > right),
                "<<" => left.checked_shl(right.try_into().ok()?)?,
                ">>" => left.checked_shr(right.try_into().ok()?)?,
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            };
        }
        Some(left)
    }

    fn unary(&mut self, depth: usize) -> Option<i64> {
        if depth >= MOST_DEPTH {
            return None;
        }
        let prefixes =
            [("-", i64::wrapping_neg as fn(i64) -> i64), ("~", |value| !value), ("!", |value| (value == 0).into())];
        if let Some((_, apply)) = prefixes.into_iter().find(|prefix| self.eat(prefix.0)) {
            return self.unary(depth + 1).map(apply);
        } else if self.eat("(") {
            let value = self.binary(0, depth + 1)?;
            return self.eat(")").then_some(value);
        } else if self.eat("\"") {
            let (name, rest) = self.rest.split_once('"')?;
            self.rest = rest;
            return (self.symbol)(name);
        }
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(
            text.find(|letter: char| !letter.is_alphanumeric() && !"_.$".contains(letter)).unwrap_or(text.len()),
        );
        self.rest = rest;
        if !self.eat("(") {
            return parse_number(&word.to_ascii_lowercase())
                .map(|number| number as i64)
                .or_else(|| (self.symbol)(word));
        }
        let mut arguments = vec![self.binary(0, depth + 1)?];
        while self.eat(",") {
            arguments.push(self.binary(0, depth + 1)?);
        }
        match (word, self.eat(")")) {
            ("max", true) => arguments.into_iter().max(),
            ("or", true) => arguments.into_iter().reduce(|all, value| all | value),
            _ => None,
        }
    }
}
