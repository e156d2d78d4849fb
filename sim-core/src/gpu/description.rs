//! The stored form of a GPU: dotted keys, each with a value and where the value comes from.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use gcnsim_isa::Target;
use toml::{Table, Value};

use super::GpuError;

const VERSION: i64 = 1;

/// Every key, in the order of printing. A new key needs a value in each built-in card and no new
/// version, because a stored file takes what it lacks from a card.
pub(super) const KEYS: &[&str] = &[
    "base",
    "name",
    "product",
    "target",
    "dies",
    "shader_engines",
    "arrays_per_engine",
    "compute_units",
    "waves_per_simd",
    "lds_size",
    "memory_size",
    "clock_mhz",
    "realtime_mhz",
    "f64_cycles",
    "latency.scalar_memory",
    "latency.vector_memory",
    "latency.lds",
    "latency.l2",
    "latency.llc",
    "latency.dram",
    "latency.store",
    "latency.translation",
    "latency.group_start",
    "latency.launch",
    "latency.timestamps",
    "dispatch.group_cycles",
    "dispatch.waves_per_kilocycle",
    "l1.size",
    "l1.line",
    "scalar_cache.size",
    "scalar_cache.shared_by",
    "instruction_cache.size",
    "l2.size",
    "l2.line",
    "l2.channels",
    "l2.channel_bytes_per_cycle",
    "l2.indexing",
    "l2.loaded_latency",
    "l2.atomic_cycles",
    "llc.size",
    "llc.gb_per_s",
    "llc.loaded_latency",
    "dram.gb_per_s",
    "dram.read_efficiency",
    "dram.write_efficiency",
    "dram.loaded_latency",
    "translation.entries",
    "translation.page_size",
];

const SIZE_UNITS: [(&str, u64); 4] =
    [("gib", 1 << 30), ("mib", 1 << 20), ("kib", 1 << 10), ("b", 1)];

#[derive(Clone, Debug, PartialEq, Eq)]
enum Scalar {
    Integer(i64),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    value: Scalar,
    source: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Description(BTreeMap<&'static str, Entry>);

pub(super) fn bad(key: &str, problem: impl Into<String>) -> GpuError {
    GpuError::BadValue { key: key.to_owned(), problem: problem.into() }
}

impl Description {
    pub(super) fn parse(text: &str) -> Result<Self, GpuError> {
        let mut table = text
            .parse::<Table>()
            .map_err(|error| GpuError::Syntax(error.to_string().trim_end().to_owned()))?;
        match table.remove("version") {
            Some(Value::Integer(VERSION)) => {}
            Some(other) => {
                return Err(bad(
                    "version",
                    format!("is {other}; this gcnsim reads the number {VERSION}"),
                ));
            }
            None => return Err(bad("version", format!("is missing: add `version = {VERSION}`"))),
        }
        let mut description = Self::default();
        description.add_table("", table)?;
        Ok(description)
    }

    fn add_table(&mut self, prefix: &str, table: Table) -> Result<(), GpuError> {
        for (name, value) in table {
            let path = format!("{prefix}{name}");
            let section = format!("{path}.");
            match (KEYS.iter().find(|key| **key == path), value) {
                (Some(key), value) => drop(self.0.insert(key, Entry::new(key, value)?)),
                (None, Value::Table(inner)) if KEYS.iter().any(|key| key.starts_with(&section)) => {
                    self.add_table(&section, inner)?;
                }
                (None, _) => return Err(GpuError::UnknownKey(path)),
            }
        }
        Ok(())
    }

    /// These values, and those of `base` where these have none.
    pub(super) fn over(self, mut base: Self) -> Self {
        base.0.extend(self.0);
        base
    }

    /// The same values, as estimates for another chip than `card`.
    pub(super) fn borrowed_from(mut self, card: &str) -> Self {
        for source in self.0.values_mut().filter_map(|entry| entry.source.as_mut()) {
            *source = format!("estimated (as {card})");
        }
        self
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub(super) fn set_text(&mut self, key: &'static str, text: &str) {
        self.0.insert(key, Entry { value: Scalar::Text(text.to_owned()), source: None });
    }

    /// Sets a value that a user gave as bare text.
    pub(super) fn set(&mut self, key: &str, text: &str) -> Result<(), GpuError> {
        let known = KEYS.iter().find(|known| known.eq_ignore_ascii_case(key) && **known != "base");
        let key = known.ok_or_else(|| GpuError::UnknownKey(key.to_owned()))?;
        let value = text.parse().map_or_else(|_| Scalar::Text(text.to_owned()), Scalar::Integer);
        self.0.insert(key, Entry { value, source: Some("set by the user".into()) });
        Ok(())
    }

    pub(super) fn source(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.source.as_deref()
    }

    pub(super) fn take_text(&mut self, key: &str) -> Result<Option<String>, GpuError> {
        let text = self.has(key).then(|| self.text(key)).transpose()?;
        self.0.remove(key);
        Ok(text)
    }

    fn value(&self, key: &str) -> Result<&Scalar, GpuError> {
        self.0.get(key).map(|entry| &entry.value).ok_or_else(|| bad(key, "is missing"))
    }

    pub(super) fn text(&self, key: &str) -> Result<String, GpuError> {
        match self.value(key)? {
            Scalar::Text(text) => Ok(text.clone()),
            other => Err(bad(key, format!("is {other}, but must be a string"))),
        }
    }

    pub(super) fn target(&self) -> Result<Target, GpuError> {
        let name = self.text("target")?.to_ascii_lowercase();
        name.parse().map_err(|error| bad("target", format!("is wrong: {error}")))
    }

    pub(super) fn number<T>(&self, key: &str, range: RangeInclusive<T>) -> Result<T, GpuError>
    where
        T: TryFrom<i64> + PartialOrd + fmt::Display,
    {
        let value = self.value(key)?;
        let number = match value {
            Scalar::Integer(number) => T::try_from(*number).ok(),
            Scalar::Text(_) => None,
        };
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            let (least, most) = range.into_inner();
            bad(key, format!("is {value}, but must be a whole number from {least} to {most}"))
        })
    }

    /// A number of bytes, bare or with a unit.
    pub(super) fn size<T>(&self, key: &str, range: RangeInclusive<u64>) -> Result<T, GpuError>
    where
        T: TryFrom<u64>,
    {
        let value = self.value(key)?;
        let bytes = match value {
            Scalar::Integer(bytes) => u64::try_from(*bytes).ok(),
            Scalar::Text(text) => parse_size(text),
        };
        bytes.filter(|bytes| range.contains(bytes)).and_then(|b| b.try_into().ok()).ok_or_else(
            || {
                let (least, most) = range.into_inner();
                let hint = "as a number or with the unit KiB, MiB or GiB";
                bad(key, format!("is {value}, but must be {least} to {most} bytes, {hint}"))
            },
        )
    }
}

fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let (digits, unit) =
        SIZE_UNITS.iter().find_map(|(name, unit)| Some((text.strip_suffix(name)?, *unit)))?;
    digits.trim_end().parse::<u64>().ok()?.checked_mul(unit)
}

impl Entry {
    /// Takes a bare value, or `{ value = …, source = "…" }`.
    fn new(key: &str, value: Value) -> Result<Self, GpuError> {
        let Value::Table(mut table) = value else {
            return Ok(Self { value: Scalar::new(key, value)?, source: None });
        };
        let (value, source) = (table.remove("value"), table.remove("source"));
        if let Some(extra) = table.keys().next() {
            return Err(bad(key, format!("has `{extra}`, but takes only `value` and `source`")));
        }
        let source = match source {
            None => None,
            Some(Value::String(source)) => Some(source),
            Some(_) => return Err(bad(key, "has a `source` that is not a string")),
        };
        let value = value.ok_or_else(|| bad(key, "has no `value`"))?;
        Ok(Self { value: Scalar::new(key, value)?, source })
    }
}

impl Scalar {
    fn new(key: &str, value: Value) -> Result<Self, GpuError> {
        match value {
            Value::Integer(number) => Ok(Self::Integer(number)),
            Value::String(text) => Ok(Self::Text(text)),
            other => Err(bad(key, format!("is {other}, but must be a whole number or a string"))),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(f),
            Self::Text(text) => Value::from(text.as_str()).fmt(f),
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "version = {VERSION}")?;
        let mut open_section = "";
        for (key, Entry { value, source }) in KEYS.iter().filter_map(|k| self.0.get_key_value(k)) {
            let (section, name) = key.rsplit_once('.').unwrap_or(("", key));
            if section != open_section {
                writeln!(f, "\n[{section}]")?;
                open_section = section;
            }
            match source.as_deref().map(Value::from) {
                Some(source) => writeln!(f, "{name} = {{ value = {value}, source = {source} }}")?,
                None => writeln!(f, "{name} = {value}")?,
            }
        }
        Ok(())
    }
}
