//! How far methods agree on a case, or over a sample of cases.

use super::inquiry::Attribute;
use super::lineup::{self, ANY_INPUT, Lineup};
use super::{Analysis, Attribution, Inquiry, USUAL};
use crate::agreement::{Name, Panel};
use crate::schema::{About, CaseUse, Study};
use crate::{Error, Result};

pub const ANALYSIS: Analysis = Analysis {
    about: About {
        id: "agreement",
        name: "Agreement",
        family: "Do the methods agree?",
        summary: "Compares the methods' strongest parts by six measures, and tells differences within the error bars from real ones.",
        pick: "Before giving one method's answer as the reason for a decision.",
        paper: "Krishna et al. (2024), The Disagreement Problem in Explainable Machine Learning",
        cost: "one explanation per method and case",
        ..ANY_INPUT
    },
    case: CaseUse::Optional,
    settings: |model| {
        [lineup::settings(model, lineup::usual_methods(model)), vec![lineup::top_setting()]]
            .concat()
    },
    study: |inquiry| Box::pin(study(inquiry)),
    ..USUAL
};

async fn study(inquiry: &Inquiry<'_>) -> Result<Study> {
    let lineup = Lineup::new(inquiry, 500)?;
    let Lineup { recipes, specimens } = &lineup;
    if recipes.len() < 2 {
        return Err(Error::input("Agreement takes two methods or more. Name another."));
    }
    let names = recipes.iter().map(|recipe| Name::new(&recipe.method, &recipe.name)).collect();
    let mut panel =
        Panel::new(names, inquiry.options.required("top") as usize, inquiry.bench.nouns());
    let write = |panel: &Panel, found: &[Vec<Attribution>]| {
        let Study { basis, methods, mut notes, .. } =
            lineup.study(inquiry, found.len(), |case, method| &found[case][method]);
        let study = panel.study();
        if methods.iter().any(|method| method.reference != methods[0].reference) {
            notes.push("The methods do not all compare a case with the same thing, so part of their disagreement is about the question.".into());
        }
        if found[0].iter().any(|found| !found.signed) {
            notes.push(
                "Some of the methods give no signs, so their agreement on signs is left empty."
                    .into(),
            );
        }
        Study { basis, methods, notes: [notes, study.notes].concat(), ..study }
    };
    let parts = specimens.iter().map(|specimen| inquiry.bench.parts(specimen));
    let (mut parts, mut found) = (parts.collect::<Result<Vec<_>>>()?.into_iter(), Vec::new());
    let chore = |method: usize, cases| Attribute { recipe: recipes[method].clone(), cases };
    inquiry
        .by_case(specimens, recipes.len(), chore, |specimen, case| {
            let opinions: Vec<_> = case.iter().map(Attribution::opinion).collect();
            panel.hear(specimen.row, parts.next().unwrap_or_default(), &opinions);
            found.push(case);
            inquiry.report(found.len(), specimens.len(), || Some(write(&panel, &found)));
        })
        .await?;
    Ok(write(&panel, &found))
}
