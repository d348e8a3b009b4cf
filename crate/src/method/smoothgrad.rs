//! SmoothGrad (Smilkov et al., 2017): E[A(x + ε)] with ε ~ N(0, σ²), for any gradient method A.
//!
//! Where A is itself an average, over a path or a background, each noisy copy takes one random
//! term of it. The mean is the same, and the error bars cover both kinds of noise.

use rand::Rng;
use rand_distr::StandardNormal;

use super::{
    Context, Method, Needs, deeplift, gradient, gradient_shap, input_x_gradient, precision,
};
use crate::Result;
use crate::job::{Estimate, Stream};
use crate::model::Model;
use crate::schema::{About, Axiom, Setting};
use crate::subject::settings;

pub const METHOD: Method = Method {
    about: About {
        id: "smoothgrad",
        name: "SmoothGrad",
        family: "Gradients",
        summary: "Averages a gradient method over noisy copies of the case.",
        pick: "When a gradient map looks like static.",
        paper: "Smilkov et al. (2017), SmoothGrad: removing noise by adding noise",
        axioms: &[Axiom::UnusedIsZero],
        cost: "hundreds of gradients",
        budget: Some(("samples", 2, 10_000_000)),
        ..About::USUAL
    },
    needs: Needs::Gradient,
    settings,
    explain: |context| Box::pin(explain(context)),
};

fn settings(model: &Model) -> Vec<Setting> {
    let bases = [
        gradient::METHOD.about,
        input_x_gradient::METHOD.about,
        super::integrated_gradients::METHOD.about,
        super::expected_ig::METHOD.about,
        gradient_shap::METHOD.about,
        deeplift::METHOD.about,
        super::deep_shap::METHOD.about,
    ];
    let own = vec![
        Setting::choice("base", "Method to smooth", &bases.map(|about| (about.id, about.name))),
        Setting::number("noise", "Noise", 0.0, 2.0)
            .by_default(0.15)
            .help("Its standard deviation, as a share of the input's own spread."),
        precision(model.kind()),
    ];
    let mut baseline = settings::baseline(model.kind());
    baseline[0] = baseline[0].clone().only_with("base", &["ig", "deeplift"]);
    [own, baseline, settings::unit(model.kind())].concat()
}

async fn explain(context: &Context<'_>) -> Result<Estimate> {
    let (subject, base) = (context.subject, context.options.choice("base"));
    let (spread, noise) = (&subject.spread()?, context.options.required("noise") as f32);
    let references = &match base {
        "gradient" | "input-x-gradient" => None,
        "ig" | "deeplift" => Some(subject.baseline()?),
        _ => Some(subject.background()?),
    };
    let draws = |mut streams: Vec<Stream>| async move {
        let noisy = |random: &mut Stream| -> Vec<f32> {
            let pairs = subject.point().iter().zip(spread);
            pairs
                .map(|(x, spread)| x + noise * spread * random.sample::<f32, _>(StandardNormal))
                .collect()
        };
        let copies: Vec<Vec<f32>> = streams.iter_mut().map(noisy).collect();
        let points: Vec<&[f32]> = copies.iter().map(Vec::as_slice).collect();
        match (base, references) {
            ("gradient", _) => gradient::at(subject, &points).await,
            (_, None) => input_x_gradient::at(subject, &points).await,
            ("deeplift" | "deep-shap", Some(references)) => {
                let drawn: Vec<&[f32]> =
                    streams.iter_mut().map(|random| references.draw(random)).collect();
                Ok(deeplift::contributions(subject, &points, &drawn, false).await?.1)
            }
            (_, Some(references)) => {
                gradient_shap::draw(subject, &points, references, &mut streams).await
            }
        }
    };
    let labelled = async |estimate| {
        let (measure, signed) = match base {
            "gradient" => subject.slope_measure()?,
            _ => (format!("Contribution to the {}", subject.score_name()?), true),
        };
        let reference = references.as_ref().map(|references| references.description.clone());
        Ok(Estimate {
            measure: Some((format!("{measure}, under noise"), signed)),
            reference,
            ..estimate
        })
    };
    context.average(3, draws, labelled).await
}
