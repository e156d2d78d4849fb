//! Where a buffer's contents, or the values expected in it, come from.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::element::{Element, Number};
use super::npy;

/// Data as the user described it.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Constant(Number),
    List(Vec<Number>),
    Iota { start: Number, step: Number },
    Random { seed: u64, range: Option<(Number, Number)> },
    File(PathBuf),
}

/// Data that is ready to be read, as little-endian elements in C order.
pub struct Data {
    pub element: Element,
    /// How much there is. A pattern has no end.
    pub shape: Option<Vec<u64>>,
    stream: Stream,
}

enum Stream {
    /// The bits of the element at each index.
    Pattern(Box<dyn Fn(u64) -> u64>, u64),
    Bytes {
        reader: Box<dyn Read>,
        big_endian: bool,
    },
}

impl Source {
    pub const ZEROS: Self = Self::Constant(Number::Integer(0));

    /// Reads a pattern, numbers, or the name of a file, which is looked for in `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let mut parts = text.split(':');
        let name = parts.next().unwrap_or_default().trim().to_ascii_lowercase();
        let parameters = || parts.map(str::parse).collect::<Result<Vec<Number>>>();
        let (zero, one) = (Number::Integer(0), Number::Integer(1));
        Ok(match name.as_str() {
            "zeros" if !text.contains(':') => Self::ZEROS,
            "iota" => match parameters()?[..] {
                [] => Self::Iota { start: zero, step: one },
                [start] => Self::Iota { start, step: one },
                [start, step] => Self::Iota { start, step },
                _ => bail!("`{text}` should be iota, iota:START or iota:START:STEP"),
            },
            "random" => match parameters()?[..] {
                [] => Self::Random { seed: 0, range: None },
                [Number::Integer(seed)] => Self::Random { seed: seed as u64, range: None },
                [Number::Integer(seed), low, high] => {
                    Self::Random { seed: seed as u64, range: Some((low, high)) }
                }
                _ => bail!("`{text}` should be random, random:SEED or random:SEED:LOW:HIGH"),
            },
            _ => match Number::list(text) {
                Ok(numbers) if numbers.len() == 1 => Self::Constant(numbers[0]),
                Ok(numbers) => Self::List(numbers),
                Err(_) if folder.join(text).exists() => Self::File(folder.join(text)),
                Err(error) if text.contains(',') => return Err(error),
                Err(_) => bail!(
                    "`{}` is not a file, a number or a pattern (zeros, iota, random)",
                    folder.join(text).display()
                ),
            },
        })
    }

    pub fn is_zeros(&self) -> bool {
        *self == Self::ZEROS
    }

    /// Opens the data as `element`s. Only a .npy file has a type of its own, and keeps it.
    pub fn open(&self, element: Option<Element>) -> Result<Data> {
        if let Self::File(path) = self {
            return open_file(path, element)
                .with_context(|| format!("cannot use {}", path.display()));
        }
        let element = element.context("its type is not known: give one, such as f32")?;
        let pattern: Box<dyn Fn(u64) -> u64> = match *self {
            Self::Constant(number) => {
                let bits = element.encode(number)?;
                Box::new(move |_| bits)
            }
            Self::Iota { start, step } => iota(element, start, step)?,
            Self::Random { seed, range } => random(element, seed, range)?,
            Self::List(ref numbers) => {
                let reader = Box::new(Cursor::new(element.pack(numbers)?));
                return Ok(Data::finite(element, vec![numbers.len() as u64], reader, false));
            }
            Self::File(_) => unreachable!("files are opened above"),
        };
        Ok(Data { element, shape: None, stream: Stream::Pattern(pattern, 0) })
    }
}

fn iota(element: Element, start: Number, step: Number) -> Result<Box<dyn Fn(u64) -> u64>> {
    if element.is_float() {
        return Ok(Box::new(move |n| element.round(start.to_f64() + n as f64 * step.to_f64())));
    }
    let start = element.encode(start)?;
    let Number::Integer(step) = step else { bail!("the step {step} is not an integer") };
    Ok(Box::new(move |n| element.wrap(start.wrapping_add(n.wrapping_mul(step as u64)).into())))
}

fn random(
    element: Element,
    seed: u64,
    range: Option<(Number, Number)>,
) -> Result<Box<dyn Fn(u64) -> u64>> {
    let (low, high) = match range {
        None if !element.is_float() => {
            return Ok(Box::new(move |n| element.wrap(split_mix(seed, n).into())));
        }
        None => (Number::Integer(0), Number::Integer(1)),
        Some(range) => range,
    };
    element.encode(low).and(element.encode(high))?;
    ensure!(low.to_f64() <= high.to_f64(), "the range from {low} to {high} is empty");
    if element.is_float() {
        let (low, width) = (low.to_f64(), high.to_f64() - low.to_f64());
        let fraction = move |n| (split_mix(seed, n) >> 11) as f64 / (1u64 << 53) as f64;
        return Ok(Box::new(move |n| element.round(low + fraction(n) * width)));
    }
    let (Number::Integer(low), Number::Integer(high)) = (low, high) else {
        bail!("the range from {low} to {high} needs integers")
    };
    let choices = (high - low + 1) as u128;
    Ok(Box::new(move |n| {
        element.wrap(low + ((u128::from(split_mix(seed, n)) * choices) >> 64) as i128)
    }))
}

/// Output `n` of Steele, Lea and Flood's SplitMix64. Job files rely on its never changing.
fn split_mix(seed: u64, n: u64) -> u64 {
    let state = seed.wrapping_add((n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mixed = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

pub fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

fn is_named_as_text(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["csv", "tsv", "txt", "json"].iter().any(|text| ending.eq_ignore_ascii_case(text))
}

/// A `.bin` file is taken at its word.
fn has_numbers_in_text(path: &Path) -> Result<bool> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("bin")) {
        return Ok(false);
    }
    let mut start = Vec::new();
    File::open(path)?.take(4096).read_to_end(&mut start)?;
    Ok(start.iter().all(|byte| b"0123456789+-.eE,; \t\r\n".contains(byte))
        && start.iter().any(u8::is_ascii_digit)
        && start.iter().any(u8::is_ascii_whitespace))
}

fn open_file(path: &Path, element: Option<Element>) -> Result<Data> {
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    let mut file = File::open(path)?;
    if !is_npy(path) {
        let (element, size) = (element.unwrap_or(Element::BYTE), metadata.len());
        ensure!(
            element.bytes == 1 || !(is_named_as_text(path) || has_numbers_in_text(path)?),
            "numbers in text are not read; save them with numpy.save, or as raw bytes in a .bin file"
        );
        let whole = size.is_multiple_of(element.bytes as u64);
        ensure!(whole, "its {size} bytes are not a whole number of {element}");
        return Ok(Data::finite(element, vec![size / element.bytes as u64], Box::new(file), false));
    }
    let header = npy::Header::read(&mut file)?;
    let stored = metadata.len().saturating_sub(file.stream_position()?);
    let needed = header.data_bytes().context("its shape is impossibly large")?;
    ensure!(stored >= needed, "it is cut short: {stored} of {needed} bytes of data are there");
    let reader: Box<dyn Read> = if header.fortran_order {
        let mut data = vec![0; needed as usize];
        file.read_exact(&mut data)?;
        Box::new(Cursor::new(header.to_c_order(&data)))
    } else {
        Box::new(file)
    };
    let element =
        element.filter(|e| npy::stored_as(*e) == header.element).unwrap_or(header.element);
    Ok(Data::finite(element, header.shape, reader, header.big_endian))
}

impl Data {
    fn finite(element: Element, shape: Vec<u64>, reader: Box<dyn Read>, big_endian: bool) -> Self {
        Self { element, shape: Some(shape), stream: Stream::Bytes { reader, big_endian } }
    }

    pub fn count(&self) -> Option<u64> {
        self.shape.as_ref().map(|shape| shape.iter().product())
    }

    /// The next `count` elements.
    pub fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        let size = self.element.bytes;
        let mut bytes = vec![0; count * size];
        match &mut self.stream {
            Stream::Pattern(bits_at, next) => {
                for element in bytes.chunks_exact_mut(size) {
                    element.copy_from_slice(&bits_at(*next).to_le_bytes()[..size]);
                    *next += 1;
                }
            }
            Stream::Bytes { reader, big_endian } => {
                reader.read_exact(&mut bytes)?;
                if *big_endian {
                    bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
                }
            }
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(element: &str, source: &str, count: usize) -> Vec<String> {
        let element: Element = element.parse().unwrap();
        let mut data = Source::parse(source, Path::new("")).unwrap().open(Some(element)).unwrap();
        element.split(&data.take(count).unwrap()).map(|bits| element.show(bits)).collect()
    }

    #[test]
    fn patterns_give_what_they_say() {
        assert_eq!(first("i8", "iota:1:-2", 3), ["1", "-1", "-3"]);
        assert_eq!(first("u8", "iota:255", 2), ["255", "0"]);
        assert_eq!(first("f32", "IOTA:0.5:0.25", 3), ["0.5", "0.75", "1.0"]);
        assert_eq!(first("f64", "-3", 2), ["-3.0", "-3.0"]);
        assert_eq!(first("u16", "7, 0x10", 2), ["7", "16"]);
    }

    #[test]
    fn random_is_split_mix_64() {
        // The published first outputs for the seed 1234567.
        let expected = ["6457827717110365317", "3203168211198807973", "9817491932198370423"];
        assert_eq!(first("u64", "random:1234567", 3), expected);
    }

    #[test]
    fn a_random_range_includes_both_ends() {
        let mut values = first("i32", "random:5:-1:1", 100);
        values.sort();
        values.dedup();
        assert_eq!(values, ["-1", "0", "1"]);
    }
}
