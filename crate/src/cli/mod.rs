//! The command line, and what it adds to the engine: files, threads and downloads.

mod arguments;
mod bench;
mod columns;
mod exercises;
mod folder;
mod hub;
mod notices;
mod opened;
mod output;
mod quantise;
mod replay;
mod report;
mod scaling;
mod setup;
mod study;
mod threads;

use std::path::Path;
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub use bench::Bench;
pub use threads::{drive, run};

use crate::model::Model;
use crate::request::describe;
use crate::schema::Bytes;
use crate::table::File;
use crate::{Code, Error, Result};
use arguments::{Action, JobAction};
use folder::Folder;

const MAX_FILE_BYTES: u64 = 2 << 30;
const PROGRESS: &str = "{msg}{wide_bar} {percent:>3}%, {eta} left";

pub fn main() -> ExitCode {
    match act(Action::parse()) {
        Ok(status) => status,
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

fn act(action: Action) -> Result<ExitCode> {
    match action {
        Action::Job(job) => run_job(*job)?,
        Action::Report(flags) => report::run(*flags)?,
        Action::Replay(flags) => return Ok(u8::from(!replay::run(&flags)?).into()),
        Action::Exercise(exercises) => exercises.act()?,
        Action::Train(train) => setup::train(*train)?,
        Action::Setup(setup) => setup::review(*setup)?,
        Action::Fetch { model, out } => Folder::open(&model)?.write(&out)?,
        Action::Describe { model, json } => {
            output::print_info(&describe(&open_model(&model)?)?, json)?
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn run_job(job: JobAction) -> Result<()> {
    let (notices, (common, mut request, image)) = (job.notices(), job.into_parts());
    let inputs = [&common.data, &common.background, &image].map(Option::as_deref);
    let out = common.out.clone();
    let out =
        out.map(|path| output::Destination::new(path, inputs.into_iter().flatten())).transpose()?;
    let notices = notices.map(|flags| flags.check(out.as_ref())).transpose()?.flatten();
    request.input.image = image.as_deref().map(read_file).transpose()?.map(Bytes);
    let opened = common.open(&mut request)?;
    let records = opened.run(request, common.threads.count(), progress_bar(PROGRESS))?;
    if let Some(notices) = &notices {
        notices.write(&opened.model, opened.tables.data.as_deref(), &records, out.as_ref())?;
    }
    if let Some(out) = out.as_ref().filter(|out| notices.is_none() || !out.is_html()) {
        out.write(&records)?;
    }
    let prints = common.json || out.is_none() && notices.is_none();
    if prints { output::print(&records, common.json) } else { Ok(()) }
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
