//! Integrated Gradients (Sundararajan, Taly and Yan, 2017):
//!
//! IGⱼ = (xⱼ − x′ⱼ) × Σₖ wₖ ∂f(x′ + αₖ (x − x′)) ÷ ∂xⱼ
//!
//! With αₖ = k ÷ m and wₖ = 1 ÷ m this is the right Riemann sum. `quadrature.rs` chooses better
//! steps, and as many as the case needs.

use super::quadrature::{self, Reading};
use super::{Context, Method, Needs};
use crate::Result;
use crate::job::Estimate;
use crate::schema::{About, Axiom};
use crate::subject::{References, Subject, settings};

pub const METHOD: Method = Method {
    about: About {
        id: "ig",
        name: "Integrated Gradients",
        family: "Gradients",
        summary: "Walks in a straight line from a baseline to the case, and adds up how each part moves the score on the way.",
        pick: "A first look at any network: quick, repeatable, and it adds up.",
        paper: "Sundararajan, Taly and Yan (2017), Axiomatic Attribution for Deep Networks",
        axioms: &Axiom::ALL,
        cost: "tens to hundreds of gradients",
        budget: Some(("steps", 1, 10_000)),
        ..About::USUAL
    },
    needs: Needs::Gradient,
    settings: |model| {
        let kind = model.kind();
        [settings::baseline(kind), settings::unit(kind), quadrature::settings(kind)].concat()
    },
    explain: |context| Box::pin(async { along_paths(context, context.subject.baseline()?).await }),
};

/// A place on the straight line from `reference` (α = 0) to `point` (α = 1).
pub struct Place<'a> {
    pub point: &'a [f32],
    pub reference: &'a [f32],
    pub alpha: f64,
}

/// The score at each place, and each part's (x − x′) × gradient there.
pub async fn integrand(subject: &Subject<'_>, places: &[Place<'_>]) -> Result<Vec<Reading>> {
    let mut between = Vec::with_capacity(places.len() * subject.point().len());
    for place in places {
        let pairs = place.point.iter().zip(place.reference);
        between.extend(pairs.map(|(x, from)| from + place.alpha as f32 * (x - from)));
    }
    let (scores, gradients) = subject.network.gradients(between).await?;
    let gradients = gradients.chunks_exact(subject.point().len());
    let read = |((place, score), gradient): ((&Place, f64), &[f32])| Reading {
        score,
        parts: subject.credit(place.point, place.reference, gradient),
    };
    Ok(places.iter().zip(scores).zip(gradients).map(read).collect())
}

/// The mean over `references` of the integral from each to the case.
pub async fn along_paths(context: &Context<'_>, references: References) -> Result<Estimate> {
    let (subject, starts) = (context.subject, &references.points);
    let read = |steps: Vec<(usize, f64)>| async move {
        let place = |&(path, alpha): &(usize, f64)| Place {
            point: subject.point(),
            reference: &starts[path],
            alpha,
        };
        integrand(subject, &steps.iter().map(place).collect::<Vec<_>>()).await
    };
    quadrature::integrate(context, &references, read).await
}
