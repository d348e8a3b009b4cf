//! The plain gradient (Simonyan, Vedaldi and Zisserman, 2014): Gⱼ = ∂f(x) ÷ ∂xⱼ.

use super::{Context, Method, Needs};
use crate::Result;
use crate::job::Estimate;
use crate::schema::{About, Axiom};
use crate::subject::{Subject, settings};

pub const METHOD: Method = Method {
    about: About {
        id: "gradient",
        name: "Gradient",
        family: "Gradients",
        summary: "How fast the score would move if each part were nudged.",
        pick: "As a plain yardstick. It is blind to a part whose effect has already levelled off.",
        paper: "Simonyan, Vedaldi and Zisserman (2014), Deep Inside Convolutional Networks",
        axioms: &[Axiom::ImplementationInvariance, Axiom::Symmetry, Axiom::UnusedIsZero],
        cost: "one gradient",
        ..About::USUAL
    },
    needs: Needs::Gradient,
    settings: |model| settings::unit(model.kind()),
    explain: |context| Box::pin(explain(context)),
};

pub async fn at(subject: &Subject<'_>, points: &[&[f32]]) -> Result<Vec<Vec<f64>>> {
    let (_, gradients) = subject.network.gradients(points.concat()).await?;
    Ok(gradients
        .chunks_exact(subject.point().len())
        .map(|gradient| subject.slopes(gradient))
        .collect())
}

async fn explain(Context { subject, .. }: &Context<'_>) -> Result<Estimate> {
    let values = at(subject, &[subject.point()]).await?.remove(0);
    Ok(Estimate { measure: Some(subject.slope_measure()?), ..Estimate::of(values) })
}
