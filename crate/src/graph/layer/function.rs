//! Any function of one value. The commonest have vector kernels instead: see `Activation`.

use std::sync::Arc;

use super::{Inputs, Layer};

type Curve = Arc<dyn Fn(f64) -> f64 + Send + Sync>;

/// It is computed in f64, where a secant keeps its digits down to the smallest gap between f32s.
#[derive(Clone)]
pub struct Function {
    value: Curve,
    slope: Option<Curve>,
}

/// Below this relative gap the tangent half way is more exact than the secant.
const NARROW_GAP: f64 = 1e-9;

impl Function {
    pub fn smooth(
        value: impl Fn(f64) -> f64 + Send + Sync + 'static,
        slope: impl Fn(f64) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { value: Arc::new(value), slope: Some(Arc::new(slope)) }
    }

    pub fn stepped(value: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self { value: Arc::new(value), slope: None }
    }

    pub fn at(&self, x: f64) -> f64 {
        (self.value)(x)
    }
}

impl Layer for Function {
    fn forward(&self, inputs: Inputs, _: usize) -> Vec<f32> {
        inputs[0].iter().map(|&x| self.at(x.into()) as f32).collect()
    }

    fn backward(
        &self,
        upstream: &[f32],
        inputs: Inputs,
        others: Inputs,
        _: usize,
    ) -> Vec<Vec<f32>> {
        let secant = |a: f64, b: f64| match &self.slope {
            _ if (a - b).abs() > NARROW_GAP * a.abs().max(1.0) => {
                (self.at(a) - self.at(b)) / (a - b)
            }
            Some(slope) => slope(0.5 * (a + b)),
            None => 0.0,
        };
        let pairs = upstream.iter().zip(inputs[0].iter().zip(others[0]));
        vec![pairs.map(|(up, (&a, &b))| up * secant(a.into(), b.into()) as f32).collect()]
    }

    fn jumps(&self) -> bool {
        self.slope.is_none()
    }

    fn cost(&self) -> f64 {
        100.0
    }
}
