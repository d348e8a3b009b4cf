//! Files that cannot be read get a message that names the cause.

use rushlight::Result;
use rushlight::model::onnx::{Inspection, inspect};

use crate::read;
use crate::support::assert_refused;

fn given(content: &[u8]) -> Result<Inspection> {
    inspect("", "model.onnx", |_| Ok(content.into()))
}

#[test]
fn one_message_lists_every_unsupported_operator() {
    let outcome = inspect("", "refused-quantised.onnx", read);
    assert_refused(outcome, "DynamicQuantizeLinear, MatMulInteger. Export the model before");
}

#[test]
fn damaged_files_and_stand_ins_are_named() {
    let whole = read("sklearn-mlp.onnx").unwrap();
    (0..whole.len() - 40)
        .step_by(7)
        .for_each(|cut| assert_refused(given(&whole[..cut]), "cut short"));
    assert_refused(given(b"version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
    assert_refused(given(b"\x80\x04\x95 a pickle"), "Export the model to ONNX");
    assert_refused(inspect("", "model.joblib", |_| panic!("opened")), "never opened");
    assert_refused(inspect("", "refused-nan.onnx", read), "NaN");
}

#[test]
fn external_data_must_be_present_whole_and_inside_the_folder() {
    const NAME: &str = "torch-external.onnx";
    let beside = |data: Result<Vec<u8>>| {
        inspect("", NAME, |name| if name == NAME { read(name) } else { data.clone() })
    };
    assert_refused(beside(read("absent")), "torch-external.onnx.data, which is missing");
    assert_refused(beside(Ok(vec![0; 100])), "cut short");
    for path in [b"../ch", b"/tmp/", b"..\\ch", b"C:/ch"] {
        let mut file = read(NAME).unwrap();
        while let Some(at) = file.windows(14).position(|bytes| bytes == b"torch-external") {
            file[at..at + 5].copy_from_slice(path);
        }
        let only_the_model =
            |name: &str| if name == NAME { Ok(file.clone()) } else { panic!("read {name}") };
        assert_refused(inspect("", NAME, only_the_model), "outside the model's folder");
    }
}

#[test]
fn a_model_over_the_limit_is_refused_from_its_shapes() {
    // A graph with one stored tensor of 2³⁰ values, and an opset.
    let tensor = [0x08, 0x80, 0x80, 0x80, 0x80, 0x04, 0x10, 0x01];
    assert_refused(
        given(&[&[0x3a, 10, 0x2a, 8], &tensor[..], &[0x42, 2, 0x10, 13]].concat()),
        "2 GiB",
    );
}
