//! A model as its own files describe it.

use super::{Files, patched};
use crate::model::{hugging_face, onnx};
use crate::schema::{
    Choices, Field, InputSpec, MANIFEST_FILE, Manifest, Network, OutputKind, TableSpec,
};
use crate::{Error, Result};

pub struct Draft {
    pub manifest: Manifest,
    pub files: Files,
    /// An ONNX file without a manifest, whose fields are the graph's columns one for one.
    pub is_bare: bool,
    /// False where the fields' names are made up.
    pub is_named: bool,
    pub output_unsure: bool,
}

impl Draft {
    /// The files may lack the sample.
    pub fn new(id: &str, files: Files) -> Result<Self> {
        let names: Vec<String> = files.keys().cloned().collect();
        let read = |name: &str| {
            let missing = || Error::model(format!("{name} is missing. Give it with the model."));
            files.get(name).cloned().ok_or_else(missing)
        };
        let graphs: Vec<&String> = names.iter().filter(|name| onnx::is_model(name)).collect();
        let is_described =
            [MANIFEST_FILE, hugging_face::WEIGHTS].iter().any(|it| files.contains_key(*it));
        let ([graph], false) = (&graphs[..], is_described) else {
            let manifest = hugging_face::manifest_of_folder(id, &names, read)?;
            return Ok(Self::described(manifest, files));
        };
        let onnx::Inspection { mut manifest, named, splits, output_is_certain } =
            onnx::inspect(id, graph, read)?;
        if let InputSpec::Table(spec) = &mut manifest.input {
            spec.fields.iter_mut().zip(splits).for_each(|(field, span)| field.expected = span);
        }
        Ok(Self {
            manifest,
            files,
            is_bare: true,
            is_named: named,
            output_unsure: !output_is_certain,
        })
    }

    pub fn described(manifest: Manifest, files: Files) -> Self {
        Self { manifest, files, is_bare: false, is_named: true, output_unsure: false }
    }

    pub fn table(&self) -> Option<&TableSpec> {
        if let InputSpec::Table(spec) = &self.manifest.input { Some(spec) } else { None }
    }

    /// The fields whose names a table should have.
    pub fn sought(&self) -> &[Field] {
        self.table().filter(|_| self.is_named).map_or(&[], |spec| &spec.fields)
    }

    /// The manifest with the chosen title and output. An adverse outcome that is also the name of
    /// a class makes that the adverse class, unless the model has one.
    pub(super) fn with_output(&self, choices: &Choices) -> Result<Manifest> {
        let mut manifest = self.manifest.clone();
        manifest.title = choices.title.clone().unwrap_or(manifest.title);
        let mut output =
            patched(&manifest.output, &choices.output).map_err(|it| it.within("The output"))?;
        let ends = ["low", "high"].map(String::from);
        let classes = if output.kind == OutputKind::Points { &ends[..] } else { &output.classes };
        let named = choices.adverse.as_ref().and_then(|adverse| {
            classes.iter().find(|class| adverse.is_same(&class.as_str().into())).cloned()
        });
        output.adverse = output.adverse.or(named);
        Ok(Manifest { output, ..manifest })
    }
}

/// Tells the graph which of its columns each of the fields' columns feeds, where they are not in
/// its order.
pub(super) fn wire(manifest: &mut Manifest, places: Vec<usize>) {
    if let (Network::Onnx { columns, .. }, false) = (&mut manifest.network, places.is_sorted()) {
        *columns = places.into_iter().map(Some).collect();
    }
}
