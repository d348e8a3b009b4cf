//! candle's gradient of the training loss against central differences, for every weight.

use candle_core::{DType, Device, Tensor, Var};
use rand::Rng;
use rushlight::job::stream;
use rushlight::model::train::{
    Activation, Examples, Mlp, Schedule, Trainable, Weights, initial_weights, loss,
};

use crate::network::Cnn;

const STEP: f64 = 1e-6;

fn random(shape: &[usize], index: u64) -> Tensor {
    let mut random = stream(7, index);
    let values = (0..shape.iter().product()).map(|_| random.random_range(-1.0..1.0));
    Tensor::from_vec(values.collect::<Vec<f64>>(), shape, &Device::Cpu).unwrap()
}

/// Weights in f64, moved off zero so that no ReLU starts on its kink.
fn weights_for(network: &impl Trainable) -> Weights {
    let moved = |((name, tensor), index): ((String, Tensor), u64)| {
        let shift = random(tensor.dims(), index) * 0.05;
        (name, (tensor.to_dtype(DType::F64).unwrap() + shift).unwrap())
    };
    initial_weights(network, 0).unwrap().into_iter().zip(1..).map(moved).collect()
}

fn check(network: &impl Trainable, weights: Weights, input_shape: &[usize]) {
    let outcomes = (0..input_shape[0]).map(|case| case % 2 == 0).collect();
    let examples = Examples { inputs: random(input_shape, 0), outcomes };
    let schedule = Schedule { positive_weight: 3.0, ridge: 0.1, ..Schedule::default() };
    let loss_at = |weights: &Weights| loss(network, weights, &examples, &schedule).unwrap();
    let numbers = |tensor: &Tensor| tensor.flatten_all().unwrap().to_vec1::<f64>().unwrap();

    let mut tracked = weights.clone();
    tracked
        .values_mut()
        .for_each(|tensor| *tensor = Var::from_tensor(tensor).unwrap().into_inner());
    let gradients = loss_at(&tracked).backward().unwrap();
    for (name, tensor) in &weights {
        for (index, gradient) in numbers(gradients.get(&tracked[name]).unwrap()).iter().enumerate()
        {
            let [above, below] = [STEP, -STEP].map(|step| {
                let (mut values, mut moved) = (numbers(tensor), weights.clone());
                values[index] += step;
                moved.insert(
                    name.clone(),
                    Tensor::from_vec(values, tensor.dims(), &Device::Cpu).unwrap(),
                );
                loss_at(&moved).to_scalar::<f64>().unwrap()
            });
            let expected = (above - below) / (2.0 * STEP);
            assert!(
                (gradient - expected).abs() < 1e-6,
                "{name}[{index}]: {gradient}, not {expected}"
            );
        }
    }
}

#[test]
fn mlp_gradients_match_finite_differences() {
    for (hidden, activation) in
        [(vec![6, 5], Activation::Gelu), (vec![6, 5], Activation::Relu), (vec![], Activation::Relu)]
    {
        let mlp = Mlp { inputs: 4, hidden, activation };
        check(&mlp, weights_for(&mlp), &[9, 4]);
    }
}

#[test]
fn cnn_gradients_match_finite_differences() {
    check(&Cnn, weights_for(&Cnn), &[2, 8, 8, 3]);
}

/// The loss is smooth, but it is built from two functions with a kink at a logit of zero, and from
/// an exponential that must not overflow.
#[test]
fn the_loss_has_the_right_gradient_at_zero_and_at_extreme_logits() {
    let logistic = Mlp { inputs: 2, hidden: vec![], activation: Activation::Relu };
    for bias in [0.0, 800.0, -800.0] {
        let weights = Weights::from([
            ("fc1.weight".into(), Tensor::new(&[[0.0, 0.0]], &Device::Cpu).unwrap()),
            ("fc1.bias".into(), Tensor::new(&[bias], &Device::Cpu).unwrap()),
        ]);
        check(&logistic, weights, &[5, 2]);
    }
}
