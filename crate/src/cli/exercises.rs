//! `rushlight exercise`: checks exercises, prints their keys, and marks hand-ins.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value as Json, json};

use super::arguments::Threads;
use super::bench::Bench;
use super::output::{emit, printable};
use super::{read_file, remark};
use crate::course::{Exercise, read_glossary, read_hand_in};
use crate::report::{Marked, marks_csv};
use crate::schema::course::{GLOSSARY_FILE, Key, Paper};
use crate::{Error, Result};

#[derive(Args)]
pub struct Exercises {
    /// Exercises, as TOML files. Their own models are looked for beside the first
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A student code; give it again for more keys
    #[arg(long, default_value = "sample")]
    code: Vec<String>,
    /// Prints the value of an expression in place of the key
    #[arg(long, value_name = "EXPRESSION")]
    show: Vec<String>,
    /// Fixes a name, such as row=12, to try one case
    #[arg(long, value_name = "NAME=JSON", value_parser = draw)]
    set: Vec<(String, Json)>,
    /// Prints each paper and its key as a line of JSON
    #[arg(long)]
    json: bool,
    /// Marks these hand-ins, and prints CSV
    #[arg(long, value_name = "HAND-IN", num_args = 1.., conflicts_with_all = ["code", "show", "set", "json"])]
    mark: Vec<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

fn draw(pair: &str) -> Result<(String, Json), &'static str> {
    let (name, value) = pair.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.into(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

fn read<T>(path: &Path, reader: fn(&str, &[u8]) -> Result<T>) -> Result<T> {
    reader(&path.to_string_lossy(), &read_file(path)?)
}

/// Each fault is told at once, and the other files go on.
#[derive(Default)]
struct Faults(usize);

impl Faults {
    fn past<T>(&mut self, outcome: Result<T>) -> Option<T> {
        self.0 += usize::from(outcome.is_err());
        outcome.inspect_err(|error| remark(&error.message)).ok()
    }
}

impl Exercises {
    pub fn act(self) -> Result<()> {
        let folder = self.files[0].parent().unwrap_or(Path::new(""));
        let (mut bench, mut faults) = (Bench::new(folder, self.threads.count()), Faults::default());
        bench.fixed.extend(self.set.clone());
        let glossary = Some(folder.join(GLOSSARY_FILE)).filter(|path| path.exists());
        let glossary = glossary.and_then(|path| faults.past(read(&path, read_glossary)));
        let files = self.files.iter().filter(|path| !path.ends_with(GLOSSARY_FILE));
        let exercises: Vec<Exercise> =
            files.filter_map(|path| faults.past(read(path, Exercise::read))).collect();
        if self.mark.is_empty() {
            for exercise in &exercises {
                for term in exercise.terms() {
                    if glossary.as_ref().is_some_and(|glossary| !glossary.contains_key(&term)) {
                        remark(&format!(
                            "{}: {GLOSSARY_FILE} lacks {term}.",
                            exercise.outline().id
                        ));
                    }
                }
                for code in &self.code {
                    let text = self.describe(&mut bench, exercise, code);
                    let text = text.map_err(|error| error.within(format!("For the code {code}")));
                    faults.past(text).map(|text| emit(&printable(&text))).transpose()?;
                }
            }
        } else {
            let marked = |path: &PathBuf| faults.past(mark(&mut bench, &exercises, path));
            let class: Vec<Marked> = self.mark.iter().filter_map(marked).collect();
            emit(&marks_csv(&Vec::from_iter(exercises.iter().map(Exercise::outline)), &class)?)?;
        }
        match faults.0 {
            0 => Ok(()),
            count => Err(Error::input(format!("Faults to mend: {count}."))),
        }
    }

    fn describe(&self, bench: &mut Bench, exercise: &Exercise, code: &str) -> Result<String> {
        if !self.show.is_empty() {
            let line = |it: &String| Ok(format!("{}\n", bench.value(exercise, code, it)?));
            return self.show.iter().map(line).collect();
        }
        let outline = exercise.outline();
        let (paper, key) = (bench.paper(exercise, code)?, bench.key(exercise, code)?);
        match self.json {
            true => Ok(format!(
                "{}\n",
                json!({ "outline": outline, "code": code, "paper": paper, "key": key })
            )),
            false => markdown(&format!("{} ({code})", outline.title), &paper, &key)
                .map_err(Error::internal),
        }
    }
}

fn mark(bench: &mut Bench, exercises: &[Exercise], path: &Path) -> Result<Marked> {
    let (hand_in, is_intact) = read(path, read_hand_in)?;
    let grades = exercises.iter().filter_map(|exercise| {
        let id = exercise.outline().id;
        let grade = bench.grade(exercise, &hand_in.code, hand_in.exercises.get(&id)?);
        Some((id, grade.map_err(|error| error.message)))
    });
    let file = path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(Marked { file, grades: grades.collect(), hand_in, is_intact })
}

fn markdown(title: &str, paper: &Paper, key: &Key) -> Result<String, std::fmt::Error> {
    let mut text = format!("# {title}\n\n{}\n\n", paper.intro.markdown);
    for (number, step) in (1..).zip(&paper.experiments) {
        writeln!(text, "{number}. {}", step.text.markdown)?;
        step.open.iter().try_for_each(|open| writeln!(text, "   #/{open}"))?;
    }
    for (posed, solution) in
        [&paper.predict].into_iter().chain(&paper.questions).zip(&key.solutions)
    {
        writeln!(text, "\n## {}\n\n{}\n", posed.id, posed.ask.markdown)?;
        posed.options.iter().try_for_each(|(_, option)| writeln!(text, "- {}", option.markdown))?;
        if solution.answer.is_some() {
            writeln!(text, "\nAnswer: {}", solution.shown.markdown)?;
        }
        writeln!(text, "\n{}", solution.why.markdown)?;
    }
    writeln!(text, "\n## Notes\n\n{}\n", key.notes.markdown)?;
    Ok(text)
}
