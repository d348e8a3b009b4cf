//! Every backward rule against finite differences, and DeepLIFT's against its own identity.

use futures_lite::future::block_on;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::layer::{Depthwise, Gather, Pair, Sparse};
use super::*;
use crate::kernel::Packed;
use crate::kernel::activation::Activation;
use crate::kernel::norm::LayerNorm;
use crate::kernel::window::Window;

fn draw(random: &mut Pcg64Mcg, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn linear(random: &mut Pcg64Mcg, depth: usize, width: usize) -> Linear {
    let weights = draw(random, depth * width);
    Linear::new(Packed::new(depth, width, |k, n| weights[k * width + n]), draw(random, width))
}

/// A graph for each kind of layer, on a batch of two.
fn graphs(random: &mut Pcg64Mcg) -> Vec<Graph> {
    let window = |size, stride, padding| Window { height: size, width: size, stride, padding };
    let (image, text) = (&[2, 8, 9, 3][..], &[2, 5, 6][..]);
    let norm = LayerNorm { gain: draw(random, 6), shift: draw(random, 6), epsilon: 1e-12 };
    let single = [
        ("dense", text, Op::Dense(linear(random, 6, 7))),
        ("conv", image, Op::Conv(linear(random, 27, 5), window(3, 1, 1))),
        ("strided conv", image, Op::Conv(linear(random, 27, 5), window(3, 2, 1))),
        ("pointwise conv", image, Op::Conv(linear(random, 3, 4), window(1, 2, 0))),
        ("max pool", image, Op::MaxPool(window(2, 2, 0))),
        ("overlapping max pool", image, Op::MaxPool(window(3, 2, 1))),
        ("average", image, Op::GlobalAveragePool),
        ("flatten", image, Op::Flatten),
        ("affine", image, Op::Affine { scale: draw(random, 3), shift: draw(random, 3) }),
        ("positions", text, Op::Positions(draw(random, 60))),
        ("layer norm", text, Op::LayerNorm(norm)),
        ("softmax", text, Op::Softmax),
        ("first token", text, Op::FirstToken),
    ];
    let mut graphs = Vec::new();
    for (name, shape, op) in single {
        graphs.push(Graph::new(shape));
        graphs.last_mut().unwrap().then(name, op).unwrap();
    }
    for activation in [Activation::Relu, Activation::Gelu, Activation::Tanh, Activation::Sigmoid] {
        let mut graph = Graph::new(text);
        graph.then("dense", Op::Dense(linear(random, 6, 6))).unwrap();
        let active = graph.then("activation", Op::Activation(activation)).unwrap();
        graph.push(&format!("{activation:?} and sum"), Op::Add, &[active, INPUT]).unwrap();
        graphs.push(graph);
    }
    graphs.extend(custom_graphs(random));
    for first_only in [false, true] {
        let mut graph = Graph::new(text);
        let asking = if first_only { graph.then("first", Op::FirstToken).unwrap() } else { INPUT };
        let [queries, keys, values] = [asking, INPUT, INPUT]
            .map(|from| graph.push("", Op::Dense(linear(random, 6, 6)), &[from]).unwrap());
        graph.push("scores", Op::Scores { heads: 2 }, &[queries, keys]).unwrap();
        let weights = graph.then("softmax", Op::Softmax).unwrap();
        graph.push("attention", Op::Attend { heads: 2 }, &[weights, values]).unwrap();
        graphs.push(graph);
    }
    graphs
}

/// The layers of imported models.
fn custom_graphs(random: &mut Pcg64Mcg) -> Vec<Graph> {
    let on_two_inputs = |name: &str, op: Op, random: &mut Pcg64Mcg| {
        let mut graph = Graph::new(&[2, 6]);
        graph.then("", Op::Dense(linear(random, 6, 6))).unwrap();
        graph.then("", Op::Activation(Activation::Sigmoid)).unwrap();
        let second = graph.then("", Op::Affine { scale: vec![0.5; 6], shift: vec![0.4; 6] });
        graph.push(name, op, &[INPUT, second.unwrap()]).unwrap();
        graph
    };
    let mut gather = Gather::new(&[7]);
    gather.constant(3.0);
    [(0, 1), (0, 2), (1, 5), (0, 2), (1, 0), (1, 1)].iter().for_each(|it| gather.copy(it.0, it.1));
    let mut graphs = vec![on_two_inputs("gather", Op::custom(gather), random)];
    for (name, pair) in [
        ("subtract", Pair::Subtract),
        ("multiply", Pair::Multiply),
        ("divide", Pair::Divide),
        ("larger, like Relu", Pair::Larger),
        ("smaller, like Relu", Pair::Smaller),
    ] {
        graphs.push(on_two_inputs(name, Op::custom(pair), random));
    }
    let sparse = Sparse::new(&[2], vec![(1.0, vec![(0, 2.0), (4, -1.0)]), (0.0, vec![(4, 0.5)])]);
    let taps = [[0, 0], [0, 2], [1, 0], [1, 2]].map(|at| (at, draw(random, 3))).into();
    let depthwise = Depthwise { input: [5, 6, 3], output: [2, 4, 3], strides: [2, 1], taps };
    for (name, shape, op) in [
        ("sparse", &[2, 5][..], Op::custom(sparse)),
        ("depthwise", &[2, 5, 6, 3], Op::custom(depthwise)),
        ("function", &[2, 5], Op::custom(layer::Function::smooth(f64::sin, f64::cos))),
    ] {
        graphs.push(Graph::new(shape));
        graphs.last_mut().unwrap().then(name, op).unwrap();
    }
    graphs
}

fn run(graph: &Graph, input: &[f32], keep: Keep) -> Tape {
    let shape = &graph.nodes[INPUT].shape;
    block_on(graph.forward(input.to_vec(), shape, &[graph.output()], keep)).unwrap()
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

fn score(graph: &Graph, input: &[f32], seed: &[f32]) -> f64 {
    dot(&run(graph, input, Keep::Nothing).value(graph.output()), seed)
}

fn pull_back(graph: &Graph, input: &[f32], seed: &[f32], rule: Rule) -> Vec<f32> {
    let tape = run(graph, input, rule.keep());
    block_on(graph.backward(&tape, seed.to_vec(), rule, &[INPUT])).remove(0)
}

/// Calls `check` with each graph, its name, an input and a seed for the output.
fn for_each_graph(check: impl Fn(&Graph, &str, Vec<f32>, &[f32], &mut Pcg64Mcg)) {
    let mut random = Pcg64Mcg::seed_from_u64(7);
    for graph in graphs(&mut random) {
        let [input, seed] = [INPUT, graph.output()]
            .map(|node| draw(&mut random, graph.nodes[node].shape.iter().product()));
        check(&graph, &graph.nodes[graph.output()].name, input, &seed, &mut random);
    }
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f32 = 2e-3;
    for_each_graph(|graph, name, input, seed, _| {
        let gradient = pull_back(graph, &input, seed, Rule::Gradient);
        let mut checked = 0;
        for (at, &slope) in gradient.iter().enumerate() {
            let [below, here, above] = [-STEP, 0.0, STEP].map(|step| {
                let mut moved = input.clone();
                moved[at] += step;
                score(graph, &moved, seed) / f64::from(STEP)
            });
            // Across a kink the two sides disagree, and a difference says nothing.
            if !(name.contains("pool") || name.contains("Relu"))
                || (above - 2.0 * here + below).abs() < 2e-3
            {
                let expected = (above - below) / 2.0;
                assert!(
                    (f64::from(slope) - expected).abs() < 3e-3,
                    "{name}[{at}]: {slope} {expected}"
                );
                checked += 1;
            }
        }
        assert!(checked * 10 > gradient.len() * 9, "{name}: only {checked} checked");
    });
}

#[test]
fn multipliers_add_up_and_tend_to_gradients() {
    for_each_graph(|graph, name, input, seed, random| {
        let far = draw(random, input.len());
        let change: Vec<f32> = input.iter().zip(&far).map(|(a, b)| a - b).collect();
        let near: Vec<f32> = input.iter().zip(&change).map(|(x, c)| x - 1e-5 * c).collect();
        let expected = score(graph, &input, seed) - score(graph, &far, seed);
        let gradient = pull_back(graph, &input, seed, Rule::Gradient);
        let tapes = [&far, &near].map(|reference| run(graph, reference, Keep::Everything));
        for rule in [Rule::Rescale, Rule::RevealCancel] {
            let sum = dot(&pull_back(graph, &input, seed, rule(&tapes[0])), &change);
            assert!((sum - expected).abs() < 1e-4, "{name}: {sum} against {expected}");
            for (a, b) in pull_back(graph, &input, seed, rule(&tapes[1])).iter().zip(&gradient) {
                assert!((a - b).abs() < 1e-3, "{name}: {a} against {b}");
            }
        }
    });
}

#[test]
fn relu_has_no_gradient_at_zero() {
    let mut graph = Graph::new(&[1, 3]);
    graph.then("relu", Op::Activation(Activation::Relu)).unwrap();
    assert_eq!(pull_back(&graph, &[-1.0, 0.0, 1.0], &[1.0; 3], Rule::Gradient), [0.0, 0.0, 1.0]);
}

/// Two branches with uneven windows, then a head that reads either the mean or every pixel.
fn branching(random: &mut Pcg64Mcg, flatten: bool) -> Graph {
    let mut graph = Graph::new(&[1, random.random_range(30..45), random.random_range(30..45), 3]);
    let window = |height, width, stride, padding| Window { height, width, stride, padding };
    let (stride, padding) = (random.random_range(1..3), random.random_range(0..3));
    graph.then("", Op::Conv(linear(random, 45, 32), window(5, 3, stride, padding))).unwrap();
    let pooled = graph.then("", Op::MaxPool(window(3, 3, 1, 1))).unwrap();
    graph.then("", Op::Affine { scale: vec![0.1; 32], shift: draw(random, 32) }).unwrap();
    graph.then("", Op::Conv(linear(random, 288, 32), window(3, 3, 1, 1))).unwrap();
    graph.then("", Op::Activation(Activation::Relu)).unwrap();
    let branch = graph.then("", Op::Conv(linear(random, 288, 2), window(3, 3, 3, 1))).unwrap();
    let skip = Op::Conv(linear(random, 32, 2), window(1, 1, 3, 0));
    let skip = graph.push("", skip, &[pooled]).unwrap();
    graph.push("", Op::Add, &[branch, skip]).unwrap();
    graph.then("", if flatten { Op::Flatten } else { Op::GlobalAveragePool }).unwrap();
    graph
}

#[test]
fn a_patched_pass_matches_a_whole_one() {
    let mut random = Pcg64Mcg::seed_from_u64(11);
    for case in 0..8 {
        let graph = branching(&mut random, case % 2 == 0);
        let shape = &graph.nodes[INPUT].shape;
        let image = draw(&mut random, shape.iter().product());
        let known = block_on(graph.know(image.clone(), shape)).unwrap();
        for side in [0, 1, 1, 2, 5, 9, 20, 45] {
            let mut changed = image.clone();
            let [top, left] = [1, 2].map(|axis| random.random_range(0..shape[axis]));
            for y in top..(top + side).min(shape[1]) {
                let columns = left..(left + side).min(shape[2]);
                columns.for_each(|x| changed[(y * shape[2] + x) * 3 + y % 3] = 4.0);
            }
            let whole = block_on(graph.outputs(INPUT, changed.clone(), shape)).unwrap();
            let patched = block_on(known.outputs(&changed)).unwrap();
            assert_eq!(whole.len(), patched.len());
            for (a, b) in whole.iter().zip(patched) {
                assert!((a - b).abs() < if side == 0 { 1e-30 } else { 2e-3 }, "{side}: {a} {b}");
            }
        }
    }
}

#[test]
fn the_linear_front_ends_where_a_later_layer_reads_past_it() {
    let mut random = Pcg64Mcg::seed_from_u64(3);
    let mut graph = Graph::new(&[1, 4]);
    let scaled = graph.then("", Op::Affine { scale: vec![2.0; 4], shift: vec![1.0; 4] }).unwrap();
    let dense = graph.then("", Op::Dense(linear(&mut random, 4, 4))).unwrap();
    let active = graph.then("", Op::Activation(Activation::Tanh)).unwrap();
    assert_eq!(graph.linear_front(), Some(dense));
    graph.push("", Op::Add, &[active, scaled]).unwrap();
    assert_eq!(graph.linear_front(), None);
}
