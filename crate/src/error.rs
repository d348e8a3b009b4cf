//! The one error type. Every message names the cause and, where there is one, the remedy.

use serde::{Deserialize, Serialize};

/// What went wrong, for programs; it is the `code` of a JavaScript error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// The request, or a file that came with it, is wrong.
    InvalidInput,
    /// The model's files are damaged or contradict each other.
    InvalidModel,
    /// Valid, but this model or this build cannot do it.
    Unsupported,
    /// Past a stated limit.
    TooLarge,
    /// The model fails a check on the data, so it is probably not set up as in production.
    FailedCheck,
    /// A file could not be fetched.
    Download,
    /// A bug in Rushlight.
    Internal,
}

impl Code {
    /// Whether asking again would get the same answer.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::InvalidInput | Self::Unsupported | Self::TooLarge | Self::FailedCheck)
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn input(message: impl ToString) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    pub fn model(message: impl ToString) -> Self {
        Self::new(Code::InvalidModel, message)
    }

    pub fn unsupported(message: impl ToString) -> Self {
        Self::new(Code::Unsupported, message)
    }

    pub fn too_large(message: impl ToString) -> Self {
        Self::new(Code::TooLarge, message)
    }

    pub fn internal(message: impl ToString) -> Self {
        Self::new(Code::Internal, message)
    }

    /// Says where the error happened, such as in which file.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        Self::new(self.code, format!("{place}: {}", self.message))
    }
}

/// Shapes are checked when a graph is built, so a tensor error after that is a bug.
#[cfg(feature = "engine")]
impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::internal(error)
    }
}
