//! The command `report`.

use std::path::Path;

use clap::Args;

use super::arguments::{Common, pair};
use super::output::{Destination, emit, json_lines, printable};
use super::{PROGRESS, progress_bar, read_file, threads};
use crate::report::{card_html, card_summary};
use crate::request::plan_card;
use crate::schema::{Card, Value};
use crate::{Code, Error, Result};

#[derive(Args)]
#[command(mut_arg("out", |out| out.help("Writes the card as .html with its .json beside it, or as .json alone")))]
#[command(mut_arg("json", |json| json.help("Prints the card as one line of JSON")))]
pub struct ReportFlags {
    #[command(flatten)]
    common: Common,
    /// Also runs the analyses that train the model again
    #[arg(long)]
    retrain: bool,
    /// One of the settings listed below
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    set: Vec<(String, Value)>,
}

/// The HTML file, if one is asked for, and the JSON file.
fn destinations(out: &Path, common: &Common) -> Result<(Option<Destination>, Destination)> {
    let inputs = [&common.data, &common.background].map(Option::as_deref);
    let checked = |path: &Path| Destination::new(path.into(), inputs.into_iter().flatten());
    let has_ending =
        |ending: &str| out.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
    if has_ending("json") {
        return Ok((None, checked(out)?));
    }
    if !has_ending("html") {
        return Err(Error::input("--out must end in .html or .json.").within(out.display()));
    }
    let json = out.with_extension("json");
    let is_card = |file: Vec<u8>| {
        serde_json::from_slice(&file).is_ok_and(|it: serde_json::Value| it["analyses"].is_array())
    };
    if json.exists() && !read_file(&json).is_ok_and(is_card) {
        let fault = "The card's JSON would overwrite this file. Choose another name for --out.";
        return Err(Error::input(fault).within(json.display()));
    }
    Ok((Some(checked(out)?), checked(&json)?))
}

pub fn run(ReportFlags { common, retrain, set }: ReportFlags) -> Result<()> {
    let out = common.out.as_deref().map(|out| destinations(out, &common)).transpose()?;
    if out.is_none() && !common.json {
        return Err(Error::input("Say where the card goes: --out report.html, or --json."));
    }
    let mut request = common.request();
    request
        .settings
        .extend(set.into_iter().chain(retrain.then(|| ("retrain".into(), true.into()))));
    let (opened, threads) = (common.open(&mut request)?, common.threads.count());
    let plan = plan_card(&opened.model, request, opened.tables.clone());
    let mut card: Card = threads::drive(&opened.model, plan, threads, |_, _| ())?;
    card.date = Some(chrono::Local::now().date_naive().to_string());
    card.provenance.sources.clone_from(&opened.sources);

    let waiting: Vec<_> = card.analyses.iter_mut().filter(|it| it.not_run.is_none()).collect();
    let count = waiting.len();
    for (number, analysis) in (1..).zip(waiting) {
        let bar =
            progress_bar(PROGRESS).with_message(format!("{number}/{count} {} ", analysis.title));
        match opened.run(analysis.request.clone(), threads, bar) {
            Ok(mut records) => analysis.record = records.pop(),
            Err(error) if error.code == Code::Internal => return Err(error.within(&analysis.title)),
            Err(error) => analysis.not_run = Some(error.message),
        }
    }
    let json = json_lines(&[&card])?;
    if let Some((html_file, json_file)) = out {
        json_file.write_text(&json)?;
        html_file.map(|file| file.write_text(&card_html(&card)?)).transpose()?;
    }
    emit(&if common.json { json } else { printable(&card_summary(&card)) })
}
