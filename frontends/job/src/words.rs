//! Instruction words, as files hold them and as people write them.

use anyhow::{Context, Result, ensure};
use gcnsim_runtime::decode_text;

/// The words of a binary file, or of hexadecimal text with comments.
pub fn read(bytes: &[u8]) -> Result<Vec<u32>> {
    let is_plain = |text: &str| !text.contains(|c: char| c.is_control() && !c.is_whitespace());
    let starts_with_words = |text: &str| {
        let first = text.lines().map(before_comment).find(|line| !line.trim().is_empty());
        first.and_then(from_text).is_some_and(|words| !words.is_empty())
    };
    match decode_text(bytes) {
        Ok(text) if is_plain(&text) || starts_with_words(&text) => read_lines(&text),
        // Its comments may be in any encoding.
        Ok(text) | Err(text) => read_lines(&text).or_else(|_| {
            let size = bytes.len();
            ensure!(
                size.is_multiple_of(4),
                "its {size} bytes are not a whole number of 32-bit words"
            );
            Ok(from_bytes(bytes))
        }),
    }
}

fn read_lines(text: &str) -> Result<Vec<u32>> {
    let lines = (1..).zip(text.lines().map(before_comment));
    let lines: Vec<(usize, &str)> = lines.filter(|(_, line)| !line.trim().is_empty()).collect();
    ensure!(!lines.is_empty(), "it has no instructions");
    let all: Vec<&str> = lines.iter().map(|(_, line)| *line).collect();
    from_text(&all.join("\n")).with_context(|| {
        let bad = lines.iter().find(|(_, line)| from_text(line).is_none());
        let place = bad.map_or("its text".into(), |(number, _)| format!("line {number}"));
        format!("{place} is not hexadecimal words, such as bf810000 or 0xbf810000")
    })
}

fn before_comment(line: &str) -> &str {
    let start = ["//", "#", ";"].iter().filter_map(|mark| line.find(mark)).min();
    &line[..start.unwrap_or(line.len())]
}

/// Little-endian words. Bytes after the last whole word are left out.
pub fn from_bytes(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Hexadecimal words, or bytes as `llvm-mc` lists them, with blanks or commas between them.
///
/// A number without `0x` needs all its digits. One of 16 digits is two words, the low one first.
pub fn from_text(text: &str) -> Option<Vec<u32>> {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '[' | ']' | '\u{feff}');
    let tokens = text.split(is_separator).filter(|token| !token.is_empty());
    let numbers: Vec<_> = tokens.map(number).collect::<Option<_>>()?;
    if numbers.len().is_multiple_of(4) && numbers.iter().all(|&(_, digits)| digits == 2) {
        let bytes: Vec<_> = numbers.iter().map(|&(value, _)| value as u8).collect();
        return (!bytes.is_empty()).then(|| from_bytes(&bytes));
    }
    let halves = |&(value, digits): &(u64, usize)| {
        [value as u32, (value >> 32) as u32].into_iter().take(digits.div_ceil(8))
    };
    Some(numbers.iter().flat_map(halves).collect())
}

/// The value and the number of digits.
fn number(token: &str) -> Option<(u64, usize)> {
    let prefixed = token.strip_prefix("0x").or(token.strip_prefix("0X"));
    let digits = prefixed.unwrap_or(token);
    let is_whole = matches!(digits.len(), 8 | 16) || prefixed.is_some() && digits.len() < 8;
    let value = u64::from_str_radix(digits, 16).ok()?;
    (is_whole && !digits.starts_with('+')).then_some((value, digits.len()))
}
