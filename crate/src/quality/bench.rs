//! What every worker of an analysis has at hand: the model, the request and the background.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::agreement::{Name, nouns};
use crate::model::Model;
use crate::schema::{InputSpec, Options, Request};
use crate::subject::{Background, Case, Objective, Picture, Row, Subject, Text};
use crate::table::Table;
use crate::{Error, Result};

/// A case as it travels.
#[derive(Clone, Serialize, Deserialize)]
pub struct Specimen {
    /// Its number in the data or among the model's samples, counted from 1.
    pub row: Option<usize>,
    /// Each case of a sample has its own, so that their sampling errors are independent.
    pub seed: u32,
    pub content: Content,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Content {
    Row(Vec<f64>),
    /// A PNG file.
    Image(Vec<u8>),
    Text(String),
}

pub struct Bench<'a> {
    pub model: &'a Model,
    /// With its defaults filled in, and without its input.
    pub request: Request,
    pub options: Options,
    /// That of the first case. It holds for all, unless each is explained for its own class.
    pub objective: Objective,
    pub background: Option<Table>,
    pub(super) encoded_background: Option<Rc<Background>>,
}

impl<'a> Bench<'a> {
    pub fn new(
        model: &'a Model,
        request: Request,
        objective: Objective,
        background: Option<Table>,
    ) -> Self {
        let encode = |rows: &Table| Rc::new(Background::new(model.fields(), rows.clone()));
        let encoded_background = background.as_ref().map(encode);
        let options = Options(request.settings.clone());
        Self { model, request, options, objective, background, encoded_background }
    }

    pub fn case(&self, specimen: &Specimen) -> Result<Case> {
        self.case_against(specimen, self.encoded_background.clone())
    }

    pub(super) fn case_against(
        &self,
        specimen: &Specimen,
        background: Option<Rc<Background>>,
    ) -> Result<Case> {
        Ok(match (&specimen.content, &self.model.manifest.input) {
            (Content::Row(raw), InputSpec::Table(spec)) => {
                Case::Row(Row::new(&spec.fields, raw.clone(), background))
            }
            (Content::Image(file), InputSpec::Image(spec)) => {
                Case::Picture(Picture::read(spec, file)?)
            }
            (Content::Text(text), _) => Case::Text(Text::read(self.model, text)?),
            _ => return Err(Error::internal("A case does not fit the model.")),
        })
    }

    /// Where the request has no target, a case is explained for the class that it is given.
    pub async fn objective_of(&self, specimen: &Specimen) -> Result<Objective> {
        if self.request.target.is_some() {
            return Ok(self.objective);
        }
        let case = self.case(specimen)?;
        let outputs = case.network(self.model, None).outputs(case.point().into()).await?;
        let own = Objective::choose(self.model, None, self.objective.scale, &outputs)?;
        Ok(own.unwrap_or(self.objective))
    }

    /// Such as "log-odds of default".
    pub fn score_name(&self) -> String {
        match self.request.target {
            Some(_) => self.objective.describe(self.model),
            None => "score of each case's likeliest class".into(),
        }
    }

    /// What a case is called, and what its parts are, in the plural.
    pub fn nouns(&self) -> [&'static str; 2] {
        nouns(self.model.kind())
    }

    /// The names of the parts that attributions have values for.
    pub fn parts(&self, specimen: &Specimen) -> Result<Vec<Name>> {
        let options = Options::default();
        Ok(match &self.model.manifest.input {
            InputSpec::Table(spec) => {
                spec.fields.iter().map(|it| Name::new(&it.name, &it.label)).collect()
            }
            InputSpec::Image(spec) => Name::of_squares([spec.width, spec.height]),
            InputSpec::Text(_) => {
                let subject = Subject::new(self.model, self.case(specimen)?, None, &options)?;
                subject.named_parts().iter().map(Name::of_part).collect()
            }
        })
    }
}
