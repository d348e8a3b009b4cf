//! Training a top-k sparse autoencoder: each token is rebuilt from its few strongest features.

use candle_core::{DType, Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use rand::Rng;
use rand_distr::StandardNormal;
use rushlight::job::stream;
use rushlight::kernel::floats;
use rushlight::model::dictionary::strongest;
use rushlight::model::train::{Weights, dense};

use crate::Result;

pub const FEATURES: usize = 768;
pub const ACTIVE: usize = 16;
const STEPS: usize = 1000;
const BATCH: usize = 512;
const LEARNING_RATE: f64 = 3e-3;
/// The rate rises over the first share of the steps, and falls to zero over the last.
const RAMPS: [f64; 2] = [0.03, 0.4];

/// The weights of a `Dictionary`.
pub fn fit(tokens: &[&[f32]]) -> Result<Weights> {
    let (width, mut random) = (tokens[0].len(), stream(0, 0));
    let mut sums = vec![0.0; width];
    for token in tokens {
        sums.iter_mut().zip(*token).for_each(|(sum, &value)| *sum += f64::from(value));
    }
    let centre: Vec<f32> = sums.iter().map(|sum| (sum / tokens.len() as f64) as f32).collect();

    // Encoder and directions start alike, as random unit vectors, so that few features die.
    let draws = (0..FEATURES * width).map(|_| random.sample::<f32, _>(StandardNormal));
    let start = (Tensor::from_iter(draws, &Device::Cpu)? / (width as f64).sqrt())?;
    let start = start.reshape((FEATURES, width))?;
    let variables = [
        ("encoder.weight", Var::from_tensor(&start.copy()?)?),
        ("encoder.bias", Var::zeros(FEATURES, DType::F32, &Device::Cpu)?),
        ("directions", Var::from_tensor(&start)?),
    ];
    let mut weights: Weights =
        variables.iter().map(|(name, it)| (name.to_string(), it.as_tensor().clone())).collect();
    let settings = ParamsAdamW { weight_decay: 0.0, ..ParamsAdamW::default() };
    let mut optimiser = AdamW::new(variables.map(|(_, it)| it).into(), settings)?;

    for step in 1..=STEPS {
        let done = step as f64 / (STEPS + 1) as f64;
        let ramp = (done / RAMPS[0]).min((1.0 - done) / RAMPS[1]).min(1.0);
        optimiser.set_learning_rate(LEARNING_RATE * ramp);
        let mut batch = Vec::with_capacity(BATCH * width);
        for _ in 0..BATCH {
            let token = tokens[random.random_range(0..tokens.len())];
            batch.extend(token.iter().zip(&centre).map(|(value, centre)| value - centre));
        }
        let batch = Tensor::from_vec(batch, (BATCH, width), &Device::Cpu)?;
        let missed = (rebuilt(&weights, &batch)? - &batch)?.sqr()?.sum_all()?;
        optimiser.backward_step(&missed)?;
        if step % 50 == 0 {
            let share = missed.to_scalar::<f32>()? / batch.sqr()?.sum_all()?.to_scalar::<f32>()?;
            println!("Step {step} of {STEPS}: {:.1}% of the variance is missed", 100.0 * share);
        }
    }
    weights.insert("centre".into(), Tensor::new(centre, &Device::Cpu)?);
    Ok(weights.into_iter().map(|(name, tensor)| (name, tensor.detach())).collect())
}

fn rebuilt(weights: &Weights, batch: &Tensor) -> Result<Tensor> {
    let strengths = dense(weights, "encoder", batch)?;
    let mut kept = vec![0.0_f32; BATCH * FEATURES];
    for (kept, token) in kept.chunks_mut(FEATURES).zip(floats(&strengths).chunks(FEATURES)) {
        strongest(token, ACTIVE).into_iter().for_each(|feature| kept[feature] = 1.0);
    }
    let kept = Tensor::from_vec(kept, strengths.shape(), &Device::Cpu)?;
    Ok((strengths * kept)?.matmul(&weights["directions"])?)
}
