//! The benchmark's figures and goals, as Markdown and as JSON.

use gcnsim_runtime::Simd;
use serde_json::{Map, Value, json};

use super::workload::Size;
use crate::simulation::{Simulation, host_threads};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Column {
    WaveInstructions,
    Time,
    Rate,
    PoclTime,
    OverPocl,
    OneThreadTime,
    TwoThreadGain,
    CycleTime,
    CycleCost,
    CycleOverUnfused,
    CycleTwoThreadGain,
    CheckCost,
    CheckOverUnfused,
    UnfusedTime,
    SimdTime(Simd),
    ReducedTime,
    OclgrindTime,
    OclgrindOver,
    LaunchTime,
    PoclLaunchTime,
}

impl Column {
    /// The key in JSON and the heading in Markdown.
    fn names(self) -> (String, String) {
        let (key, heading) = match self {
            Self::WaveInstructions => ("wave_instructions", "wave instructions"),
            Self::Time => ("ms", "ms"),
            Self::Rate => ("million_wave_instructions_per_second", "million a second"),
            Self::PoclTime => ("pocl_ms", "PoCL ms"),
            Self::OverPocl => ("time_over_pocl", "gcnsim / PoCL"),
            Self::OneThreadTime => ("one_thread_ms", "1 thread ms"),
            Self::TwoThreadGain => ("one_thread_over_two", "1 thread / 2"),
            Self::CycleTime => ("cycle_ms", "cycle ms"),
            Self::CycleCost => ("cycle_over_functional", "cycle / functional"),
            Self::CheckCost => ("checked_over_unchecked", "checked / unchecked"),
            Self::CycleOverUnfused => ("cycle_over_unfused", "cycle / unfused"),
            Self::CycleTwoThreadGain => ("cycle_one_thread_over_two", "cycle 1 thread / 2"),
            Self::CheckOverUnfused => ("checked_over_unfused", "checked / unfused"),
            Self::UnfusedTime => ("unfused_ms", "unfused ms"),
            Self::SimdTime(simd) => return (format!("{simd}_ms"), format!("{simd} ms")),
            Self::ReducedTime => ("reduced_ms", "reduced ms"),
            Self::OclgrindTime => ("oclgrind_ms", "Oclgrind ms"),
            Self::OclgrindOver => ("oclgrind_over_time", "Oclgrind / gcnsim"),
            Self::LaunchTime => ("us", "us"),
            Self::PoclLaunchTime => ("pocl_us", "PoCL us"),
        };
        (key.to_owned(), heading.to_owned())
    }

    /// The first table sets gcnsim beside others, and the second beside itself.
    fn is_in_second_table(self) -> bool {
        use Column::*;
        matches!(self, OneThreadTime | TwoThreadGain | CycleTime | CycleCost | CycleOverUnfused)
            || matches!(self, CycleTwoThreadGain | SimdTime(_) | UnfusedTime)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

/// A figure, with what it should be.
pub struct Limit {
    pub(super) subject: &'static str,
    pub(super) figure: f64,
    pub(super) bound: Bound,
}

impl Limit {
    /// Its wording, the figure, and whether it holds.
    fn verdict(&self) -> (String, f64, bool) {
        let Self { subject, figure, bound } = *self;
        match bound {
            Bound::AtLeast(least) => {
                (format!("{subject}: at least {least}"), figure, figure >= least)
            }
            Bound::AtMost(most) => (format!("{subject}: at most {most}"), figure, figure <= most),
        }
    }
}

/// What a geometric mean must reach.
type Goal = (&'static str, Column, Bound);

const GOALS: &[Goal] = &[
    ("speed, in times Oclgrind's", Column::OclgrindOver, Bound::AtLeast(1000.0)),
    ("time, in times PoCL's", Column::OverPocl, Bound::AtMost(0.666)),
    ("speed on two threads, in times that on one", Column::TwoThreadGain, Bound::AtLeast(1.8)),
    (
        "the cycle engine's time, in times the functional engine's",
        Column::CycleCost,
        Bound::AtMost(8.0),
    ),
    (
        "its speed on two threads, in times that on one",
        Column::CycleTwoThreadGain,
        Bound::AtLeast(1.4),
    ),
];

const GOALS_WITH_CHECKS: &[Goal] = &[
    (
        "speed, in times that of Oclgrind's race detector",
        Column::OclgrindOver,
        Bound::AtLeast(20.0),
    ),
    ("time, in times an unchecked run's", Column::CheckCost, Bound::AtMost(10.0)),
];

/// One kernel's figures.
pub struct Row {
    pub(super) name: &'static str,
    pub(super) figures: Vec<(Column, f64)>,
}

impl Row {
    fn json(&self) -> Value {
        let figures =
            self.figures.iter().map(|&(column, figure)| (column.names().0, json!(figure)));
        Value::Object(Map::from_iter(figures.chain([("name".to_owned(), json!(self.name))])))
    }
}

/// The figures of one run of the benchmark.
pub struct Report {
    /// A row for each kernel, all with the same columns.
    pub rows: Vec<Row>,
    /// What a launch costs besides its work.
    pub empty_launch: Vec<Row>,
    /// How near to the host's own limits it comes.
    pub limits: Vec<Limit>,
    /// What was measured, and on what.
    setting: [(&'static str, String); 4],
    goals: &'static [Goal],
}

impl Report {
    pub(super) fn new(simulation: &Simulation, size: Size, others: Vec<String>) -> Self {
        let build = if cfg!(debug_assertions) { ", NOT A RELEASE BUILD" } else { "" };
        let setting = [
            ("host", format!("{}, {} threads", host_cpu(), host_threads())),
            ("gcnsim", format!("{simulation}{build}")),
            ("size", format!("{size:?}").to_lowercase()),
            ("others", if others.is_empty() { "none".to_owned() } else { others.join("; ") }),
        ];
        let goals = if simulation.check.is_empty() { GOALS } else { GOALS_WITH_CHECKS };
        Self { rows: Vec::new(), empty_launch: Vec::new(), limits: Vec::new(), setting, goals }
    }

    fn geometric_mean(&self) -> Row {
        let columns = self.rows.first().map_or(&[][..], |row| &row.figures);
        let mean = |(index, &(column, _)): (usize, &(Column, f64))| {
            let logarithms: f64 = self.rows.iter().map(|row| row.figures[index].1.ln()).sum();
            (column, (logarithms / self.rows.len() as f64).exp())
        };
        Row { name: "geometric mean", figures: columns.iter().enumerate().map(mean).collect() }
    }

    /// Each goal that was measured: its wording, the figure, and whether it holds.
    fn verdicts(&self) -> Vec<(String, f64, bool)> {
        let mean = self.geometric_mean();
        let of_mean = |&(subject, column, bound): &Goal| {
            let &(_, figure) = mean.figures.iter().find(|(other, _)| *other == column)?;
            Some(Limit { subject, figure, bound })
        };
        let of_worst = |(subject, rows, most): (&'static str, &Vec<Row>, f64)| {
            let figures = rows.iter().flat_map(|row| &row.figures);
            let ratios = figures.filter(|(column, _)| *column == Column::OverPocl);
            let figure = ratios.map(|&(_, ratio)| ratio).reduce(f64::max)?;
            Some(Limit { subject, figure, bound: Bound::AtMost(most) })
        };
        let worst = [
            ("the worst kernel's time, in times PoCL's", &self.rows, 3.0),
            ("an empty launch's time, in times PoCL's", &self.empty_launch, 1.0),
        ];
        let goals =
            self.goals.iter().filter_map(of_mean).chain(worst.into_iter().filter_map(of_worst));
        goals.map(|goal| goal.verdict()).chain(self.limits.iter().map(Limit::verdict)).collect()
    }

    /// Tables whose columns line up, so that they also read well in a terminal.
    pub fn markdown(&self) -> String {
        let mut text: String =
            self.setting.iter().map(|(name, value)| format!("- {name}: {value}\n")).collect();
        let mean = self.geometric_mean();
        for second in [false, true] {
            let cells = |first: &str, row: &Row, cell: fn(Column, f64) -> String| -> Vec<String> {
                let shown =
                    row.figures.iter().filter(|(column, _)| column.is_in_second_table() == second);
                [first.to_owned()]
                    .into_iter()
                    .chain(shown.map(|&(column, figure)| cell(column, figure)))
                    .collect()
            };
            let mut lines = vec![cells("kernel", &mean, |column, _| column.names().1)];
            let rows = self.rows.iter().chain((self.rows.len() > 1).then_some(&mean));
            lines.extend(rows.map(|row| cells(row.name, row, |_, figure| three_digits(figure))));
            if lines[0].len() > 1 {
                text += &table(&lines);
            }
        }
        if let Some(first) = self.empty_launch.first() {
            let line = |first: &str, row: &Row, cell: fn(&(Column, f64)) -> String| {
                [first.to_owned()].into_iter().chain(row.figures.iter().map(cell)).collect()
            };
            let mut lines = vec![line("empty launch", first, |(column, _)| column.names().1)];
            let rows = self.empty_launch.iter();
            lines.extend(rows.map(|row| line(row.name, row, |&(_, figure)| three_digits(figure))));
            text += &table(&lines);
        }
        let mut lines = vec![["goal", "measured", "verdict"].map(String::from).to_vec()];
        for (goal, figure, holds) in self.verdicts() {
            lines.push(vec![
                goal,
                three_digits(figure),
                if holds { "holds" } else { "MISSED" }.to_owned(),
            ]);
        }
        if lines.len() > 1 {
            text += &table(&lines);
        }
        text
    }

    /// The same figures, unrounded.
    pub fn json(&self) -> Value {
        let goals = self.verdicts().into_iter();
        let goals = goals
            .map(|(goal, figure, holds)| json!({"goal": goal, "measured": figure, "holds": holds}));
        let mut report = json!({
            "version": 1,
            "kernels": Value::from_iter(self.rows.iter().map(Row::json)),
            "geometric_mean": self.geometric_mean().json(),
            "empty_launch": Value::from_iter(self.empty_launch.iter().map(Row::json)),
            "goals": Value::from_iter(goals),
        });
        for (name, value) in &self.setting {
            report[name] = json!(value);
        }
        report
    }
}

fn three_digits(figure: f64) -> String {
    let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{figure:.decimals$}")
}

/// The first line holds the headings. All columns but the first are aligned to the right.
fn table(lines: &[Vec<String>]) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
    let rule = (0..lines[0].len())
        .map(|column| "-".repeat(width(column) - 1) + if column == 0 { "-" } else { ":" });
    let mut text = "\n".to_owned();
    for line in [&lines[0], &rule.collect()].into_iter().chain(&lines[1..]) {
        text += &format!("| {:<1$} |", line[0], width(0));
        for (column, cell) in line.iter().enumerate().skip(1) {
            text += &format!(" {cell:>0$} |", width(column));
        }
        text.push('\n');
    }
    text
}

fn host_cpu() -> String {
    let description = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        let mut fields = description.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    match (field("model name"), field("cpu family"), field("model")) {
        // Virtual machines often give only a brand as the name.
        (Some(name), Some(family), Some(model)) => {
            format!("{name} (family {family}, model {model})")
        }
        (name, ..) => name.unwrap_or(std::env::consts::ARCH).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn goals_are_judged_by_geometric_means() {
        let mut report = Report::new(&Simulation::of("gfx900"), Size::Full, Vec::new());
        for (name, over_pocl, gain) in [("a", 0.0625, 1.0), ("b", 4.0, 2.25)] {
            let figures = vec![(Column::OverPocl, over_pocl), (Column::TwoThreadGain, gain)];
            report.rows.push(Row { name, figures });
        }
        let text = report.markdown();
        assert!(text.contains("| geometric mean |         0.500 |"), "{text}");
        let goals = &report.json()["goals"];
        assert_eq!((&goals[0]["holds"], &goals[1]["holds"]), (&json!(true), &json!(false)));
        assert_eq!((&goals[2]["measured"], &goals[2]["holds"]), (&json!(4.0), &json!(false)));
        assert!(goals[3].is_null());
    }
}
