//! `german`: a small lender's loans, trained as `rushlight train` trains any user's table.

use std::io::Read;

use flate2::read::GzDecoder;
use rushlight::schema::{Choices, InputSpec, MANIFEST_FILE, Manifest, Reading};
use rushlight::setup::train;
use rushlight::table::Sheet;

use crate::folder::{About, Folder};
use crate::tabular::spanish;
use crate::{Result, print_epoch};

const ABOUT: About = About {
    title: "German bank loans",
    summary: "Estimates whether a consumer loan will go bad, from the application and the \
        applicant's accounts. It learned from 800 real loans that a German bank granted in 1973 to \
        1975, without sex, marital status, age or nationality. Bad loans were over-sampled to 30%, \
        so its chances are far above a real bank's. It is for study, not for lending.",
    credit: "Statlog German Credit Data, by Hans Hofmann (UCI Machine Learning Repository, \
        doi:10.24432/C5NC77), CC BY 4.0, with the meanings of its categories as corrected by Ulrike \
        Grömping (doi:10.24432/C5QG88). Weights: Rushlight, MIT OR Apache-2.0.",
};

pub fn build(folder: &mut Folder) -> Result<Manifest> {
    let mut table = Vec::new();
    GzDecoder::new(include_bytes!("data/german.csv.gz").as_slice()).read_to_end(&mut table)?;
    let sheet = Sheet::from_bytes(&table, &Reading::default(), &[])?;
    let choices: Choices = serde_json::from_str(include_str!("german.json"))?;
    let trained = train("german", &sheet.into(), &choices, |epoch| _ = print_epoch(epoch))?;
    println!("Logistic regression: AUC {:.4}", trained.record.result.logistic_auc);
    for (name, content) in trained.files.into_iter().filter(|file| file.0 != MANIFEST_FILE) {
        folder.add(&name, content);
    }
    let Manifest { mut input, network, output, held_out, .. } = trained.manifest;
    if let InputSpec::Table(table) = &mut input {
        table.translations.insert("es".into(), spanish(&table.fields)?);
    }
    Ok(Manifest { held_out, ..folder.manifest(&ABOUT, input, network, output) })
}
