//! The one error type of plugins: a message for the person who saved the file.

use std::fmt;

/// The result of a plugin's operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. The host puts the file and the plugin in front of the message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// The same error, found in `place`: a sidecar, an object, a texture.
    #[cold]
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }

    /// The same error, found on this line of a text file, counted from 1.
    pub fn at_line(self, line: usize) -> Self {
        self.within(format_args!("line {line}"))
    }

    /// The same error, found at this byte of a binary file.
    pub fn at_offset(self, offset: usize) -> Self {
        self.within(format_args!("offset {offset}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// `Error` does not implement `std::error::Error`, so that `?` can convert everything that does.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// Makes an [`Error`] from a format string.
#[macro_export]
macro_rules! error {
    ($($message:tt)+) => { $crate::Error::new(format_args!($($message)+)) };
}

/// Returns an [`Error`] made from a format string.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::error!($($message)+)) };
}

/// Returns an [`Error`] made from a format string unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if $condition {} else { $crate::bail!($($message)+) }
    };
}
