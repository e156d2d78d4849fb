//! Runs the commands of the README, the docs and the course, and those at the head of each example.
//!
//! A page's commands run in order in one shell, in a folder with stand-ins for the files that they
//! name. Each must succeed, unless it is among the exceptions.

mod exceptions;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::{env, fs, thread};

use exceptions::{CARD, EXCEPTIONS, Exception, ITSELF, Meanwhile, PREPARATIONS, SLOW};
use gcnsim_tests::product::{FOLDER, gcnsim};
use gcnsim_tests::tools::{Tool, run, try_run, workspace_root};

const TOOLS: [Tool; 2] =
    [Tool { name: "ctest", package: "cmake" }, Tool { name: "jq", package: "jq" }];

/// The docs use it only to install packages. Root may have none, and nobody is there to say yes.
const SUDO: &str = r#"sudo() { if ((EUID)); then command sudo "$@" --yes; else "$@" --yes; fi; }"#;

struct Page {
    name: String,
    commands: Vec<String>,
}

fn read(name: &str) -> String {
    fs::read_to_string(workspace_root().join(name)).unwrap()
}

fn files_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(workspace_root().join(folder)).unwrap();
    let name = |entry: fs::DirEntry| format!("{folder}/{}", entry.file_name().display());
    let below = |name: String| {
        if workspace_root().join(&name).is_dir() { files_in(&name) } else { vec![name] }
    };
    entries.map(Result::unwrap).map(name).flat_map(below).collect()
}

/// The lines of the `sh` blocks, without their comments.
fn commands_of_page(name: &str, text: &str) -> Vec<String> {
    let (mut language, mut commands) = (None, Vec::new());
    for line in text.replace("\\\n", "").lines().map(str::trim) {
        match (line.strip_prefix("```"), language) {
            (Some(opened), None) => language = Some(opened),
            (Some(_), Some(_)) => language = None,
            (None, Some("sh")) => {
                commands.push(line.split(" # ").next().unwrap().trim().to_owned())
            }
            (None, Some(other)) => {
                let is_command =
                    ["$ ", "gcnsim ", "cargo "].iter().any(|start| line.starts_with(start));
                let is_shell = ["bash", "shell", "console"].contains(&other);
                assert!(
                    !(is_command && other.is_empty() || is_shell),
                    "{name}: `{line}` belongs in an `sh` block"
                );
            }
            (None, None) => {}
        }
    }
    commands.retain(|line| !line.is_empty() && !line.starts_with('#'));
    commands
}

/// They are indented in its first comment, and what follows a wider gap explains them.
fn commands_of_example(text: &str) -> Vec<String> {
    let head = text.lines().take_while(|line| line.starts_with("//"));
    let indented = head.filter_map(|line| line.strip_prefix("//     "));
    indented.map(|line| line.split("  ").next().unwrap().to_owned()).collect()
}

fn pages() -> Vec<Page> {
    let names =
        ["docs", "course", "examples"].into_iter().flat_map(files_in).chain(["README.md".into()]);
    let page = |name: String| {
        let commands = match name.ends_with(".md") {
            true => commands_of_page(&name, &read(&name)),
            false => commands_of_example(&read(name.starts_with("examples/").then_some(&name)?)),
        };
        (!commands.is_empty()).then_some(Page { name, commands })
    };
    names.filter_map(page).collect()
}

fn exception_for(command: &str) -> Option<&'static Exception> {
    EXCEPTIONS.iter().find(|it| it.commands.iter().any(|start| command.starts_with(start)))
}

/// What the shell is given for a command. Those that are left to `long_test` run as they stand.
fn adapted(command: &str, long_test: Option<&str>) -> Option<String> {
    let Some(exception) = exception_for(command).filter(|it| Some(it.run_by) != long_test) else {
        return Some(command.into());
    };
    match exception.meanwhile {
        Meanwhile::Nothing | Meanwhile::Packages => None,
        Meanwhile::Wrapped(before, after) => Some(format!("{before}{command}{after}")),
        Meanwhile::Instead(other) => Some(other.into()),
        Meanwhile::Options => {
            let program = command.split_once("--bin ")?.1.replace(" -- ", " ");
            Some(format!("target/release/{program} --help"))
        }
    }
}

fn shell(folder: &Path, script: &str) -> Command {
    let search = env::var_os("PATH").unwrap_or_default();
    let search = env::join_paths([FOLDER.clone()].into_iter().chain(env::split_paths(&search)));
    let mut shell = Command::new("bash");
    shell.args(["-o", "pipefail", "-c", script]).current_dir(folder).stdin(Stdio::null());
    shell.env("PATH", search.unwrap()).env("ROOT", workspace_root());
    gcnsim().get_envs().for_each(|(option, _)| _ = shell.env_remove(option));
    shell
}

fn run_page(page: &Page, stand_ins: &Path, long_test: Option<&str>) -> Result<(), String> {
    let mut script = format!("{SUDO}\ncp -a '{}/.' . || exit\n", stand_ins.display());
    for command in &page.commands {
        let before =
            PREPARATIONS.iter().filter(|it| it.0 == page.name && command.starts_with(it.1));
        for line in before.map(|it| it.2.to_owned()).chain(adapted(command, long_test)) {
            let quoted = line.replace('\'', r"'\''");
            script +=
                &format!("{{ {line}\n}} || {{ echo 'this failed: {quoted}' >&2; exit 1; }}\n");
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let failure = |message: String| {
        format!("{}: {}", page.name, message.rsplit(" ended with ").next().unwrap())
    };
    try_run(&mut shell(folder.path(), &script)).map(drop).map_err(failure)
}

fn run_pages(long_test: Option<&str>) {
    let is_its =
        |command: &String| exception_for(command).is_some_and(|it| Some(it.run_by) == long_test);
    let chosen =
        pages().into_iter().filter(|page| long_test.is_none() || page.commands.iter().any(is_its));
    let (queue, failures) = (Mutex::new(chosen), Mutex::new(Vec::new()));
    let _: [PathBuf; 2] = TOOLS.map(Tool::path);
    let stand_ins = tempfile::tempdir().unwrap();
    run(&mut shell(stand_ins.path(), "\"$ROOT\"/tests/tests/whole/docs/stand-ins/make"));
    let work = || {
        while let Some(page) = { queue.lock().unwrap().next() } {
            let started = std::time::Instant::now();
            let failure = run_page(&page, stand_ins.path(), long_test).err();
            println!("{}: {:.1?}", page.name, started.elapsed());
            failures.lock().unwrap().extend(failure);
        }
    };
    thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_command_runs() {
    run_pages(None);
}

#[test]
fn a_failing_command_fails_its_page() {
    let text = "```sh\ntrue # fine\nfalse && true\ntrue\n```\n";
    let page = Page { name: "page.md".into(), commands: commands_of_page("page.md", text) };
    let failure = run_page(&page, tempfile::tempdir().unwrap().path(), None).unwrap_err();
    assert!(failure.contains("this failed: false && true"), "{failure}");
}

#[test]
fn each_exception_is_needed_and_has_a_longer_command() {
    let commands: Vec<String> = pages().into_iter().flat_map(|page| page.commands).collect();
    let (testing, packages) = (read("docs/testing.md"), read("tests/install-tools"));
    for Exception { commands: starts, reason, .. } in EXCEPTIONS {
        for start in *starts {
            assert!(
                commands.iter().any(|it| it.starts_with(start)),
                "no page has `{start}` ({reason})"
            );
        }
    }
    for (command, exception) in commands.iter().filter_map(|it| Some((it, exception_for(it)?))) {
        let longer = if exception.run_by == ITSELF {
            command.split(" -- ").next().unwrap()
        } else {
            exception.run_by
        };
        assert!(
            testing.contains(&format!("`{longer}")),
            "docs/testing.md does not list `{longer}`"
        );
        if let Meanwhile::Packages = exception.meanwhile {
            for package in command.split_once("install ").unwrap().1.split(' ') {
                assert!(
                    packages.split_whitespace().any(|it| it == package),
                    "no test installs {package}"
                );
            }
        }
    }
}

#[test]
#[ignore = "takes minutes, and installs packages"]
fn slow() {
    run_pages(Some(SLOW));
}

#[test]
#[ignore = "needs an AMD card with ROCm"]
fn card() {
    run_pages(Some(CARD));
}
