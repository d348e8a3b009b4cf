//! A method's settings: as it describes them, as the view holds them, and as a request takes them.

use rushlight::plot::scale_name;
use rushlight::schema::{
    Choice, MethodInfo, OutputSpec, Request, Scale, Setting, SettingKind, Value, format_number,
};

use crate::address::View;
use crate::browser::read_number;

/// Settings that change what a picture means. They stand beside the chart, not under "Settings".
const PROMINENT: [&str; 8] =
    ["base", "baseline", "baseline_row", "unit", "layer", "head", "evidence", "centre"];
const SCALES: [Scale; 3] = [Scale::Logit, Scale::Probability, Scale::Raw];

#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub method: MethodInfo,
    /// The method's own settings, then the request's budget, scale and seed in the same form.
    pub settings: Vec<Setting>,
    /// The keys whose defaults are the page's, which the engine must be told.
    preset: Vec<String>,
}

pub fn is_prominent(setting: &Setting) -> bool {
    PROMINENT.contains(&setting.key.as_str())
}

impl Tuning {
    pub fn new(method: &MethodInfo, output: &OutputSpec) -> Self {
        let setting = |key: &str, label: String, help: &str, kind, default| Setting {
            key: key.into(),
            label,
            help: help.into(),
            kind,
            default,
            only_with: None,
        };
        let mut settings = method.settings.clone();
        settings.extend(method.budget.as_ref().map(|budget| {
            let kind = SettingKind::Whole { min: budget.min as f64, max: budget.max as f64 };
            let help = "Leave it empty, and the method chooses how many it needs.";
            setting("samples", format!("Number of {}", budget.unit), help, kind, Value::Missing)
        }));
        let choice =
            |scale| Choice { value: scale_key(scale).into(), label: scale_name(scale).into() };
        let scales = SettingKind::Choice(output.scales().iter().copied().map(choice).collect());
        let help = "The unit of the score. With two classes, the logit is the log-odds.";
        settings.push(setting(
            "scale",
            "Scale".into(),
            help,
            scales,
            scale_key(method.scale).into(),
        ));
        let tuning = Self { method: method.clone(), settings, preset: Vec::new() };
        if method.budget.is_some() { tuning.seeded() } else { tuning }
    }

    /// Offers a seed, whether or not there is a budget to set.
    pub fn seeded(self) -> Self {
        let mut tuning = self.without("seed");
        let help = "Another seed draws other samples, where the method draws any.";
        let seed = Setting::whole("seed", "Seed", 0, u32::MAX as usize);
        tuning.settings.push(seed.by_default(0.0).help(help));
        tuning
    }

    pub fn without(mut self, key: &str) -> Self {
        self.settings.retain(|setting| setting.key != key);
        self
    }

    /// Gives a setting, if the method has it, a default that suits the page better.
    pub fn preset(mut self, key: &str, value: impl Into<Value>) -> Self {
        if let Some(setting) = self.settings.iter_mut().find(|setting| setting.key == key) {
            setting.default = value.into();
            self.preset.push(key.into());
        }
        self
    }

    /// Keeps the budget to what the page can draw.
    pub fn at_most(mut self, samples: usize) -> Self {
        for setting in self.settings.iter_mut().filter(|setting| setting.key == "samples") {
            if let SettingKind::Whole { max, .. } = &mut setting.kind {
                *max = max.min(samples as f64);
            }
        }
        self
    }

    pub fn entered<'a>(&self, view: &'a View, key: &str) -> Option<&'a String> {
        view.set.get(&self.method.id)?.get(key)
    }

    /// What was entered, or else the default.
    pub fn value(&self, view: &View, key: &str) -> String {
        let default =
            || self.settings.iter().find(|it| it.key == key).map(|it| it.default.to_string());
        self.entered(view, key).cloned().or_else(default).unwrap_or_default()
    }

    pub fn enter(&self, view: &mut View, setting: &Setting, value: String) {
        let entries = view.set.entry(self.method.id.clone()).or_default();
        if value.trim().is_empty() || value == setting.default.to_string() {
            entries.remove(&setting.key);
        } else {
            entries.insert(setting.key.clone(), value);
        }
        view.set.retain(|_, entries| !entries.is_empty());
    }

    pub fn applies(&self, view: &View, setting: &Setting) -> bool {
        (setting.only_with.as_ref())
            .is_none_or(|(key, values)| values.contains(&self.value(view, key)))
    }

    /// Takes over those prominent choices of the method `from` that it too offers, so that methods
    /// can be compared on equal terms.
    pub fn inherit(&self, view: &mut View, from: &str) {
        let before = view.set.get(from).cloned().unwrap_or_default();
        for setting in self.settings.iter().filter(|setting| is_prominent(setting)) {
            if let (SettingKind::Choice(choices), Some(value)) =
                (&setting.kind, before.get(&setting.key))
                && choices.iter().any(|choice| choice.value == *value)
            {
                self.enter(view, setting, value.clone());
            }
        }
    }

    /// The view's request for this method, without its input.
    pub fn request(&self, view: &View) -> Result<Request, String> {
        let mut request = Request { method: Some(self.method.id.clone()), ..Request::default() };
        let sent = |setting: &&Setting| {
            let given =
                self.entered(view, &setting.key).is_some() || self.preset.contains(&setting.key);
            given && self.applies(view, setting)
        };
        for setting in self.settings.iter().filter(sent) {
            let text = self.value(view, &setting.key);
            let value = read(setting, &text)?;
            match setting.key.as_str() {
                "samples" => request.samples = value.number().map(|samples| samples as usize),
                "seed" => request.seed = value.number().unwrap_or_default() as u32,
                "scale" => request.scale = SCALES.into_iter().find(|&it| scale_key(it) == text),
                key => _ = request.settings.insert(key.into(), value),
            }
        }
        Ok(request)
    }
}

pub fn scale_key(scale: Scale) -> &'static str {
    match scale {
        Scale::Logit => "logit",
        Scale::Probability => "probability",
        Scale::Raw => "raw",
    }
}

pub fn read(setting: &Setting, text: &str) -> Result<Value, String> {
    let number = |min: f64, max: f64, whole: bool| {
        let fits = |n: &f64| (min..=max).contains(n) && (!whole || n.fract() == 0.0);
        read_number(text).filter(fits).map(Value::from).ok_or_else(|| {
            let (min, max) = (format_number(min, 6), format_number(max, 6));
            let kind = if whole { "whole number" } else { "number" };
            format!("“{}” must be a {kind} from {min} to {max}.", setting.label)
        })
    };
    match &setting.kind {
        SettingKind::Whole { min, max } => number(*min, *max, true),
        SettingKind::Number { min, max } => number(*min, *max, false),
        SettingKind::Flag => Ok((text == "true").into()),
        SettingKind::Choice(choices) if choices.iter().all(|choice| choice.value != text) => Err(
            format!("“{}” has no choice called “{text}”. Pick one from its list.", setting.label),
        ),
        SettingKind::Choice(_) | SettingKind::List | SettingKind::Text => Ok(text.into()),
    }
}
