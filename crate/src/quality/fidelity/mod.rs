//! Whether attributions tell what the model really does, each beside a random attribution.

mod measure;

pub use measure::{Faithfulness, measure};

use super::lineup::{self, ANY_INPUT, Lineup, columns, mean_of, verdict, with_floor};
use super::{Analysis, Inquiry, USUAL, chore};
use crate::Result;
use crate::agreement::Name;
use crate::model::Model;
use crate::schema::{
    About, CaseUse, Cell, Flag, InputKind, Setting, Study, StudyTable, View, in_series, percent,
    sentence_case,
};
use crate::subject::settings::filling;

pub const ANALYSIS: Analysis = Analysis {
    about: About {
        id: "fidelity",
        name: "Fidelity",
        family: "Are the explanations true to the model?",
        summary: "Hides parts of each case, and checks that the score moves as each method says it should. A random attribution is the floor.",
        pick: "To choose among methods that disagree.",
        paper: "Yeh et al. (2019), On the (In)fidelity and Sensitivity of Explanations; Petsiuk, Das and Saenko (2018), RISE",
        cost: "one explanation and tens of scores per method and case",
        ..ANY_INPUT
    },
    case: CaseUse::Optional,
    settings,
    chores: &[chore::<measure::Hide>()],
    study: |inquiry| Box::pin(study(inquiry)),
    ..USUAL
};

fn settings(model: &Model) -> Vec<Setting> {
    let kind = model.kind();
    let stand_ins =
        [("background", "each background row in turn"), ("mean", "the average applicant")];
    let stand_in = match kind {
        InputKind::Table => Setting::choice("baseline", "", &stand_ins),
        _ => filling(kind).remove(0),
    };
    let own = vec![
        Setting { label: "Hidden parts come from".into(), ..stand_in }
            .help("The test favours a method that compares a case with the same thing."),
        Setting::whole("probes", "Probes per case", 8, 10_000)
            .by_default(measure::usual_probes(kind) as f64)
            .help("For infidelity. Each hides a random quarter of the parts."),
    ];
    [lineup::settings(model, lineup::usual_methods(model)), own].concat()
}

fn summary(inquiry: &Inquiry, names: &[Name], found: &[Vec<Faithfulness>], study: &mut Study) {
    let columns = [
        ("method", "Method"),
        ("infidelity", "Infidelity"),
        ("gain", "Gain over random"),
        ("deletion", "Deletion area"),
        ("insertion", "Insertion area"),
    ];
    let ([_, parts], floor) = (inquiry.bench.nouns(), names.len() - 1);
    let mut table = StudyTable::new("summary", "Fidelity beside a random attribution", columns)
        .percent(&["gain"])
        .caption(format!("Infidelity is the mean squared error in foretelling how the score falls when a quarter of the {parts} are hidden, and the gain is the share of a random attribution's error that is gone. Lower infidelity and deletion, and higher gain and insertion, are better. Marks compare each case with its own random floor."));
    let (mut gains, mut sound, mut unproven, mut failed) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (method, name) in names.iter().enumerate() {
        let of = |figure: fn(&Faithfulness) -> f64| mean_of(found, |case| figure(&case[method]));
        let judge = |merit: fn(&Faithfulness) -> f64| {
            let lead = mean_of(found, |case| merit(&case[method]) - merit(&case[floor]));
            verdict(&lead, found.len()).filter(|_| method != floor)
        };
        // Infidelity is judged by the gain, in which a few extreme cases do not outweigh the rest.
        let flags = [judge(|it| it.gain), judge(|it| -it.deletion), judge(|it| it.insertion)];
        let cells = [
            of(|it| it.infidelity).flagged(flags[0]),
            of(|it| it.gain).flagged(flags[0]),
            of(|it| it.deletion).flagged(flags[1]),
            of(|it| it.insertion).flagged(flags[2]),
        ];
        if method != floor {
            gains.extend(cells[1].number().map(|gain| (gain, &name.label)));
            let group = if flags.contains(&Some(Flag::Concern)) {
                &mut failed
            } else if flags.contains(&Some(Flag::Noise)) {
                &mut unproven
            } else {
                &mut sound
            };
            group.push(&name.label);
        }
        table.push_named(&name.id, &name.label, cells);
    }
    gains.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ranking = gains.iter().map(|(gain, name)| format!("{name} {}", percent(*gain, 2)));
    study
        .find(None, format!("Gain over a random attribution, best first: {}.", in_series(ranking)));
    let groups = [
        (failed, Flag::Concern, "No better than random on at least one measure"),
        (unproven, Flag::Noise, "Not shown by these cases to beat random on every measure"),
        (sound, Flag::Good, "Better than random on every measure"),
    ];
    for (names, flag, verdict) in groups.into_iter().filter(|group| !group.0.is_empty()) {
        let scope = if found.len() == 1 { ", in this one case" } else { "" };
        study.find(flag, format!("{verdict}{scope}: {}.", in_series(names)));
    }
    study.show(table, "Gain over a random attribution", View::Bars { values: vec!["gain".into()] });
}

fn write(inquiry: &Inquiry, lineup: &Lineup, found: &[Vec<Faithfulness>]) -> Study {
    let mut study =
        lineup.study(inquiry, found.len(), |case, method| &found[case][method].attribution);
    study.rests_on(inquiry.options.required("probes") as usize, "probes of each, at most");
    let (names, [_, parts]) = (with_floor(&lineup.recipes), inquiry.bench.nouns());
    summary(inquiry, &names, found, &mut study);
    let steps = measure::steps(inquiry.bench);
    let curves = [("deletion", "hidden", "falls"), ("insertion", "shown", "rises")];
    for (curve, (id, state, moves)) in curves.into_iter().enumerate() {
        let axis = format!("Share of {parts} {state}");
        let mut table = StudyTable::new(id, format!("{} curves", sentence_case(id)), columns(("share", &axis), &names))
            .percent(&["share"])
            .caption(format!("The score as {parts} are {state}, starting with those that a method says raise it most. The faster it {moves}, the better."));
        for step in 0..=steps {
            let scores = (0..names.len())
                .map(|method| mean_of(found, |case| case[method].curves[curve][step]));
            table.push([Cell::from(step as f64 / steps as f64)].into_iter().chain(scores));
        }
        let values = names.iter().map(|name| name.id.clone()).collect();
        let view = View::Curves { x: "share".into(), values, guides: vec!["random".into()] };
        study.show(table, sentence_case(&inquiry.bench.score_name()), view);
    }
    study.notes.push(format!(
        "Hidden {parts} come from {}. That favours the methods which compare a case with the same.",
        found[0][0].reference
    ));
    if lineup.recipes.iter().any(|recipe| matches!(&*recipe.method, "gradient" | "smoothgrad")) {
        study.notes.push(format!("Gradient and SmoothGrad give slopes, which do not claim to say what hiding {parts} does."));
    }
    let (methods, classes) =
        (&found[0][..lineup.recipes.len()], &inquiry.model.manifest.output.classes);
    if classes.len() == 2 && methods.iter().any(|found| !found.attribution.signed) {
        study.notes.push(
            "A method without signs is read as evidence for the class that each case leans to."
                .into(),
        );
    }
    study
}

async fn study(inquiry: &Inquiry<'_>) -> Result<Study> {
    let (lineup, mut found) = (Lineup::new(inquiry, 500)?, Vec::new());
    let add = |case| {
        found.push(case);
        inquiry
            .report(found.len(), lineup.specimens.len(), || Some(write(inquiry, &lineup, &found)));
    };
    measure::each_case(inquiry, &lineup.recipes, &lineup.specimens, add).await?;
    Ok(write(inquiry, &lineup, &found))
}
