//! Rebuilds a shipped model's folder from its recipe. docs/models.md describes the models.

mod collateral;
mod credit_cards;
mod dictionary;
mod distilbert;
mod folder;
mod german;
mod mortgage;
mod narrative;
mod resnet18;
mod sentiment;
mod tabular;
mod taiwan;
mod taiwan_all_fields;
mod teaching;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use rushlight::model::train::Epoch;

use folder::Folder;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Rebuilds a shipped model. The same recipe, build and processor give the same bits.
#[derive(Parser)]
struct Arguments {
    id: Recipe,
    /// For `narrative` and its dictionary: a CSV file with the columns `text` and `default` (0 or 1)
    #[arg(long, required_if_eq_any([("id", "narrative"), ("id", "narrative-dictionary")]))]
    data: Option<PathBuf>,
    /// Where to write the model [default: models/ID]
    #[arg(long)]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Recipe {
    Taiwan,
    TaiwanAllFields,
    German,
    Mortgage,
    Collateral,
    Resnet18,
    Narrative,
    /// Adds a dictionary to `narrative`
    NarrativeDictionary,
    Sentiment,
    TeachingLogistic,
    TeachingNetwork,
    TeachingThree,
    TeachingRoofs,
    TeachingAudit,
    TeachingVendor,
}

fn rebuild(Arguments { id: recipe, data, out }: Arguments) -> Result<()> {
    let model = if let Recipe::NarrativeDictionary = recipe { Recipe::Narrative } else { recipe };
    let id = model.to_possible_value().ok_or("the recipe has no name")?.get_name().to_owned();
    let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("models").join(&id);
    let mut folder = Folder::new(id);
    let manifest = match (recipe, data) {
        (Recipe::Narrative, Some(data)) => narrative::build(&mut folder, &data),
        (Recipe::NarrativeDictionary, Some(data)) => {
            dictionary::build(&mut folder, &shipped, &data)
        }
        (Recipe::Narrative | Recipe::NarrativeDictionary, None) | (_, Some(_)) => {
            Err("--data goes with `narrative` and its dictionary, and with no other model".into())
        }
        (Recipe::Taiwan, _) => taiwan::build(&mut folder),
        (Recipe::TaiwanAllFields, _) => taiwan_all_fields::build(&mut folder),
        (Recipe::German, _) => german::build(&mut folder),
        (Recipe::Mortgage, _) => mortgage::build(&mut folder),
        (Recipe::Collateral, _) => collateral::build(&mut folder),
        (Recipe::Resnet18, _) => resnet18::build(&mut folder, &shipped),
        (Recipe::Sentiment, _) => Ok(sentiment::build(&folder)),
        (Recipe::TeachingLogistic, _) => teaching::loans::logistic(&mut folder),
        (Recipe::TeachingNetwork, _) => teaching::loans::network(&mut folder),
        (Recipe::TeachingThree, _) => teaching::loans::three_fields(&mut folder),
        (Recipe::TeachingRoofs, _) => teaching::roofs::build(&mut folder),
        (Recipe::TeachingAudit, _) => teaching::audit::build(&mut folder),
        (Recipe::TeachingVendor, _) => teaching::vendor::build(&mut folder),
    }?;
    let out = out.unwrap_or(shipped);
    folder.write(&manifest, &out)?;
    if let Some(held_out) = &manifest.held_out {
        println!("Held out: {}", serde_json::to_string(held_out)?);
    }
    println!("Wrote {}", out.display());
    Ok(())
}

fn print_epoch(epoch: Epoch) -> ControlFlow<()> {
    let validation = epoch.validation_loss.map(|loss| format!(", validation {loss:.4}"));
    let (number, loss) = (epoch.number, epoch.training_loss);
    println!("Epoch {number}: loss {loss:.4}{}", validation.unwrap_or_default());
    ControlFlow::Continue(())
}

fn main() -> ExitCode {
    match rebuild(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
