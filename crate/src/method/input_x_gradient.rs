//! Input × gradient (Shrikumar et al., 2016): xⱼ ∂f(x) ÷ ∂xⱼ.

use super::{Context, Method, Needs};
use crate::Result;
use crate::job::Estimate;
use crate::schema::{About, Axiom};
use crate::subject::{Subject, settings};

pub const METHOD: Method = Method {
    about: About {
        id: "input-x-gradient",
        name: "Input × gradient",
        family: "Gradients",
        summary: "Each part's value times its gradient: its contribution, if the model were a straight line through the case.",
        pick: "As a plain yardstick. It is exact only for a linear model.",
        paper: "Shrikumar et al. (2016), Not Just a Black Box",
        axioms: &[
            Axiom::ImplementationInvariance,
            Axiom::Linearity,
            Axiom::Symmetry,
            Axiom::UnusedIsZero,
        ],
        cost: "one gradient",
        ..About::USUAL
    },
    needs: Needs::Gradient,
    settings: |model| settings::unit(model.kind()),
    explain: |context| Box::pin(explain(context)),
};

pub async fn at(subject: &Subject<'_>, points: &[&[f32]]) -> Result<Vec<Vec<f64>>> {
    let (_, gradients) = subject.network.gradients(points.concat()).await?;
    let zeros = vec![0.0; subject.point().len()];
    let cases = points.iter().zip(gradients.chunks_exact(zeros.len()));
    Ok(cases.map(|(point, gradient)| subject.credit(point, &zeros, gradient)).collect())
}

async fn explain(Context { subject, .. }: &Context<'_>) -> Result<Estimate> {
    let values = at(subject, &[subject.point()]).await?.remove(0);
    let measure = format!("Input × slope of the {}", subject.score_name()?);
    Ok(Estimate { measure: Some((measure, true)), ..Estimate::of(values) })
}
