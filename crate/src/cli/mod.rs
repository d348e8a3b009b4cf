//! The command line, and what it adds to the engine: files, threads and downloads.

mod arguments;
mod columns;
mod folder;
mod hub;
mod notices;
mod output;
mod quantise;
mod scaling;
mod setup;
mod threads;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub use threads::run;

use crate::model::Model;
use crate::request::{Inputs, describe, read_background, read_data};
use crate::schema::{Bytes, Choices, Request};
use crate::setup::Fitted;
use crate::table::{File, find_field};
use crate::{Code, Error, Result};
use arguments::{Action, Common};
use columns::Columns;
use folder::Folder;

const MAX_FILE_BYTES: u64 = 2 << 30;

pub fn main() -> ExitCode {
    match act(Action::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("rushlight: {}", output::printable(&error.message));
            ExitCode::from(if error.code == Code::Internal { 70 } else { 2 })
        }
    }
}

/// `name` is a shipped id, a model folder, a Hugging Face folder or `hf:owner/name`.
pub fn open_model(name: &str) -> Result<Model> {
    Folder::open(name)?.load()
}

fn act(action: Action) -> Result<()> {
    let (notices, (common, mut request, image)) = match action {
        Action::Fetch { model, out } => return Folder::open(&model)?.write(&out),
        Action::Describe { model, json } => {
            return output::print_info(&describe(&open_model(&model)?)?, json);
        }
        Action::Train(train) => return setup::train(*train),
        Action::Setup(setup) => return setup::review(*setup),
        Action::Job(job) => (job.notices(), job.into_parts()),
    };
    let Common { model, data, background, columns, threads, json, out, .. } = common;
    let inputs = [&data, &background, &image].map(Option::as_deref);
    let out =
        out.map(|path| output::Destination::new(path, inputs.into_iter().flatten())).transpose()?;
    let notices = notices.map(|flags| flags.check(out.as_ref())).transpose()?.flatten();
    request.input.image = image.as_deref().map(read_file).transpose()?.map(Bytes);
    let mut folder = Folder::open(&model)?;
    let scaling = scaling::apply(&mut folder.manifest, &mut request.settings)?;
    let (model, tables) = open_with_tables(folder, [data, background], &columns, &mut request)?;

    let threads = threads
        .map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    let bar = progress_bar("{wide_bar} {percent:>3}%, {eta} left");
    let records = threads::run_reporting(&model, &request, &tables, threads, |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    drop(bar);
    let mut records = records?;
    records.iter_mut().for_each(|record| record.request.settings.extend(scaling.clone()));
    if let Some(notices) = &notices {
        notices.write(&model, tables.data.as_deref(), &records, out.as_ref())?;
    }
    if let Some(out) = out.as_ref().filter(|out| notices.is_none() || !out.is_html()) {
        out.write(&records)?;
    }
    if json || out.is_none() && notices.is_none() { output::print(&records, json) } else { Ok(()) }
}

/// Sets the model up for the data where it is bare or the flags say so.
fn open_with_tables(
    folder: Folder,
    [data, background]: [Option<PathBuf>; 2],
    columns: &Columns,
    request: &mut Request,
) -> Result<(Model, Inputs)> {
    let mut choices = columns.choices()?;
    choices.check_scores = request.check_scores.take().or(choices.check_scores);
    let (model, data) = match data {
        Some(path) if folder.is_bare || columns.alters_fields() => {
            let Fitted { model, data } = setup::fit(&folder.draft()?, &path, &choices)?;
            (model, Some(data))
        }
        None if columns.alters_fields() => {
            return Err(Error::input("Corrections apply to a table. Give one with --data."));
        }
        _ => {
            let model = folder.load()?;
            let data =
                data.map(|path| read_data(&model, &mut *open_table(&path)?, &choices.reading));
            let data = data.transpose()?;
            data.iter().flat_map(|data| &data.sheet.notes).for_each(|note| remark(note));
            (model, data)
        }
    };
    if let Some(name) = choices.ignore.iter().find(|it| find_field(model.fields(), it).is_ok()) {
        let fault = "is an input of the model, so it cannot be ignored";
        return Err(Error::input(format!("{name} {fault}.")));
    }
    let background = background.map(|path| read_background(&model, &mut *open_table(&path)?));
    request.anyway |= choices.anyway;
    Choices {
        label: request.label,
        adverse: request.adverse,
        check_scores: request.check_scores,
        reading: request.reading,
        ..
    } = choices;
    Ok((model, Inputs { data, background: background.transpose()? }))
}

/// It shows on a terminal only, and clears itself when dropped.
fn progress_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

fn file_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        Error::input(format!("{error}. Check the path and its permissions.")).within(path.display())
    }
}

/// Tells the user how something was understood, apart from the result.
fn remark(text: &str) {
    eprintln!("{}", output::printable(text));
}

/// A pipe cannot be read twice, so it is taken whole.
fn open_table(path: &Path) -> Result<Box<dyn File>> {
    if path.is_file() {
        Ok(Box::new(fs::File::open(path).map_err(file_error(path))?))
    } else {
        Ok(Box::new(io::Cursor::new(read_file(path)?)))
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    if fs::metadata(path).map_err(file_error(path))?.len() > MAX_FILE_BYTES {
        return Err(
            Error::too_large("The file is over 2 GiB. Use a smaller one.").within(path.display())
        );
    }
    fs::read(path).map_err(file_error(path))
}
