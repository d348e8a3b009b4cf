//! `resnet18`: timm's ImageNet classifier. data/derive.py makes its class names and photographs.

use std::fs;
use std::path::Path;

use rushlight::schema::{
    HubSource, ImageSample, ImageSpec, InputSpec, Manifest, Network, OutputSpec,
};

use crate::Result;
use crate::folder::{About, Folder, pinned};

const ABOUT: About = About {
    title: "Objects in a photograph",
    summary: "Names the main object in a photograph, from ImageNet's 1,000 classes. It is not a \
        credit model: it is here so that you can try the image methods on your own pictures. It \
        picks one of its classes even when none fits.",
    credit: "timm/resnet18.a1_in1k, by Ross Wightman, Hugo Touvron and Hervé Jégou, Apache-2.0, \
        trained on ImageNet-1k. Class names are from Princeton University's WordNet, by way of \
        timm. Photographs, cropped from scikit-image's samples: cat by Stefan van der Walt (CC0), \
        coffee by Rachel Michetti (CC0), rocket by SpaceX (public domain).",
};
const PHOTOGRAPHS: [(&str, &str); 3] = [
    ("Sample: cat", "cat.png"),
    ("Sample: coffee", "coffee.png"),
    ("Sample: rocket", "rocket.png"),
];

pub fn build(folder: &mut Folder, photographs: &Path) -> Result<Manifest> {
    let mut samples = Vec::new();
    for (title, name) in PHOTOGRAPHS {
        let file = folder.add(name, fs::read(photographs.join(name))?);
        samples.push(ImageSample { title: title.into(), file });
    }
    let input = InputSpec::Image(ImageSpec {
        width: 224,
        height: 224,
        mean: [0.485, 0.456, 0.406],
        std: [0.229, 0.224, 0.225],
        samples,
        background: Vec::new(),
    });
    let classes = include_str!("data/imagenet-classes.txt").lines().map(String::from).collect();
    let output = OutputSpec { classes, ..OutputSpec::default() };
    let hub = HubSource {
        repository: "timm/resnet18.a1_in1k".into(),
        files: vec![pinned(
            "model.safetensors",
            46_807_446,
            "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        )],
        quantise: false,
    };
    let network = Network::Resnet { blocks: vec![2; 4] };
    Ok(Manifest { hub: Some(hub), ..folder.manifest(&ABOUT, input, network, output) })
}
