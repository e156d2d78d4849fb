//! Job files: a launch, its arguments and its expected results, in TOML.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gcnsim_runtime::{Gpu, find_gpu, read_text};
use serde::Deserialize;
use toml::{Table, Value};

use super::argument::{Argument, Kind, Wishes, extent, whole_number};
use super::fixed::{self, Image, Object, Sampler, Wide};
use crate::data::compare::Tolerance;
use crate::data::element::Number;
use crate::data::source::Source;

const VERSION: i64 = 1;
const MAX_BYTES: u64 = 16 << 20;
const QUOTED_CHARACTERS: usize = 400;

/// One launch, from a job file or from the command line.
#[derive(Debug, Default)]
pub struct Job {
    pub code: PathBuf,
    pub flags: Vec<String>,
    pub kernel: Option<String>,
    pub gpu: Option<Gpu>,
    pub grid: Option<[u32; 3]>,
    pub group: Option<[u32; 3]>,
    pub lds: u32,
    pub stack: Option<u32>,
    pub cooperative: bool,
    pub offset: [u64; 3],
    pub dimensions: Option<u32>,
    pub code_address: Option<u64>,
    pub arguments: Vec<Argument>,
    /// Buffers that are no arguments.
    pub memory: Vec<Argument>,
    pub trap_handler: Option<String>,
    pub trap_memory: Option<Argument>,
    /// The compute state, if the code is bare words.
    pub raw: Option<Table>,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredJob {
    #[serde(rename = "version")]
    _version: i64,
    code: PathBuf,
    #[serde(default)]
    flags: Vec<String>,
    kernel: Option<String>,
    gpu: Option<String>,
    grid: Option<Value>,
    group: Option<Value>,
    #[serde(default)]
    lds: u32,
    stack: Option<u32>,
    #[serde(default)]
    cooperative: bool,
    offset: Option<[Wide; 3]>,
    dimensions: Option<u32>,
    code_address: Option<Wide>,
    #[serde(default)]
    args: Vec<StoredArgument>,
    #[serde(default)]
    memory: Vec<StoredArgument>,
    trap_handler: Option<Value>,
    trap_memory: Option<StoredArgument>,
    raw: Option<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredArgument {
    name: Option<String>,
    #[serde(rename = "type")]
    element: Option<String>,
    value: Option<Value>,
    count: Option<u64>,
    data: Option<Value>,
    local: Option<u32>,
    address: Option<Wide>,
    variable: Option<String>,
    image: Option<Image>,
    sampler: Option<Sampler>,
    #[serde(default)]
    queue: bool,
    #[serde(default)]
    print: bool,
    save: Option<PathBuf>,
    expect: Option<Value>,
    #[serde(default)]
    tolerance: Tolerance,
}

impl Job {
    pub fn is_job_file(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, MAX_BYTES)?;
        Self::parse(&text, path.parent().unwrap_or(path))
            .with_context(|| path.display().to_string())
    }

    /// The files that the job names are in `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        // The version comes first, because a newer file's keys are not mistakes.
        match from_toml::<Versioned>(text)?.version {
            Some(Value::Integer(VERSION)) => {}
            Some(other) => {
                bail!("its `version` is {other}; this gcnsim reads the number {VERSION}")
            }
            None => bail!("a job file starts with `version = {VERSION}`"),
        }
        let stored: StoredJob = from_toml(text)?;
        let gpu = stored.gpu.map(|name| match folder.join(&name) {
            file if file.is_file() && Gpu::named(&name).is_err() => find_gpu(file),
            _ => find_gpu(name),
        });
        let in_folder = |flag: String| match flag.strip_prefix("-I") {
            Some(include) if !include.is_empty() => format!("-I{}", folder.join(include).display()),
            _ => flag,
        };
        let arguments = stored.args.into_iter().enumerate().map(|(index, argument)| {
            let label = argument.name.clone().unwrap_or_else(|| index.to_string());
            argument.resolve(folder).with_context(|| format!("argument `{label}`"))
        });
        let memory = stored.memory.into_iter().enumerate().map(|(index, mut memory)| {
            let name = memory.name.get_or_insert_with(|| format!("mem{index}")).clone();
            let memory = memory.resolve(folder).with_context(|| format!("memory `{name}`"))?;
            ensure!(memory.place.is_some(), "memory `{name}` needs an `address` or a `variable`");
            Ok(memory)
        });
        let trap_memory = stored.trap_memory.map(|memory| memory.resolve(folder));
        Ok(Self {
            code: folder.join(stored.code),
            flags: stored.flags.into_iter().map(in_folder).collect(),
            kernel: stored.kernel,
            gpu: gpu.transpose()?,
            grid: stored.grid.as_ref().map(sizes).transpose().context("`grid`")?,
            group: stored.group.as_ref().map(sizes).transpose().context("`group`")?,
            lds: stored.lds,
            stack: stored.stack,
            cooperative: stored.cooperative,
            offset: stored.offset.map_or([0; 3], |offset| offset.map(|start| start.0)),
            dimensions: stored.dimensions,
            code_address: stored.code_address.map(|address| address.0),
            arguments: arguments.collect::<Result<_>>()?,
            memory: memory.collect::<Result<_>>()?,
            trap_handler: stored.trap_handler.map(|place| match place {
                Value::String(symbol) => symbol,
                offset => offset.to_string(),
            }),
            trap_memory: trap_memory.transpose().context("`trap_memory`")?,
            raw: stored.raw,
        })
    }

    /// Puts `argument` in the place of the one of its name, whose wishes stay.
    pub fn replace(&mut self, argument: Argument) -> Option<()> {
        let name = argument.name?;
        let old = self.arguments.iter_mut().find(|old| old.name.as_ref() == Some(&name))?;
        old.element = argument.element.or(old.element);
        old.kind = argument.kind;
        Some(())
    }
}

impl StoredArgument {
    fn resolve(self, folder: &Path) -> Result<Argument> {
        let is_buffer = self.count.is_some() || self.data.is_some();
        let objects =
            self.image.map(Object::Image).into_iter().chain(self.sampler.map(Object::Sampler));
        let objects: Vec<_> = objects.chain(self.queue.then_some(Object::Queue)).collect();
        let kind = match (self.value, is_buffer, self.local, &objects[..]) {
            (None, false, None, &[object]) => Kind::Object(object),
            (Some(value), false, None, []) => Kind::Value(numbers(&value)?),
            (None, false, Some(bytes), []) => Kind::Local(bytes),
            (None, true, None, []) => {
                let source = self.data.map_or(Ok(Source::ZEROS), |data| source(&data, folder))?;
                Kind::Buffer { count: self.count, source }
            }
            _ => bail!(
                "it needs just one of `value`, `local`, `image`, `sampler`, `queue`, and a buffer's `count` or `data`"
            ),
        };
        let expect =
            self.expect.map(|data| source(&data, folder)).transpose().context("`expect`")?;
        let save = self.save.map(|file| folder.join(file));
        let wishes = Wishes { print: self.print, save, expect, tolerance: self.tolerance };
        let element = self.element.map(|name| name.parse()).transpose()?;
        ensure!(self.name.as_deref() != Some(""), "its `name` is empty");
        let place = fixed::place(self.address, self.variable, &kind)?;
        Ok(Argument { name: self.name, element, kind, place, wishes })
    }
}

fn from_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        // The message quotes the line, which may be a list of a million numbers.
        let message = error.to_string();
        let lines = message.lines().map(|line| format!("{line:.QUOTED_CHARACTERS$}"));
        anyhow!("{}", Vec::from_iter(lines).join("\n"))
    })
}

/// Lists may be nested, like the rows of a matrix. A string holds what TOML's numbers cannot.
fn numbers(value: &Value) -> Result<Vec<Number>> {
    Ok(match value {
        Value::Integer(integer) => vec![Number::Integer((*integer).into())],
        Value::Float(float) => vec![Number::Float(*float)],
        Value::String(text) => Number::list(text)?,
        Value::Array(items) => items.iter().map(numbers).collect::<Result<Vec<_>>>()?.concat(),
        other => bail!("{other} is not a number"),
    })
}

fn source(value: &Value, folder: &Path) -> Result<Source> {
    match value {
        Value::String(text) => Source::parse(text, folder),
        Value::Array(_) => Ok(Source::List(numbers(value)?)),
        _ => Ok(Source::Constant(numbers(value)?[0])),
    }
}

fn sizes(value: &Value) -> Result<[u32; 3]> {
    let size = |number: &Number| whole_number(&number.to_string());
    extent(&numbers(value)?.iter().map(size).collect::<Result<Vec<u32>>>()?)
}
