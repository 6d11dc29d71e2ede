use std::{
    fs,
    process::{Command, Output},
};

use serde_json::Value;

/// A finished process. The assertions print all that it wrote when they fail.
#[derive(Debug)]
pub struct Run {
    command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        Self::from_output(command, output)
    }

    pub fn from_output(command: &Command, output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            command: format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>()),
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Stdout, then stderr.
    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.command, self.all());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "{} did not say {text:?}:\n{}", self.command, self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{} said {text:?}:\n{}", self.command, self.all());
        self
    }

    /// Stdout as JSON, checked against `schemas/v1/SCHEMA.json`.
    #[track_caller]
    pub fn json(&self, schema: &str) -> Value {
        let value = serde_json::from_str(&self.stdout);
        let value = value.unwrap_or_else(|error| panic!("{}: {error}\n{}", self.command, self.all()));
        assert_valid(schema, &value);
        value
    }
}

#[track_caller]
pub fn assert_valid(schema: &str, value: &Value) {
    let text = fs::read_to_string(super::repository(&format!("schemas/v1/{schema}.json"))).unwrap();
    let validator = jsonschema::validator_for(&serde_json::from_str(&text).unwrap()).unwrap();
    let errors: Vec<_> = validator.iter_errors(value).map(|error| error.to_string()).collect();
    assert!(errors.is_empty(), "not a valid `{schema}`: {errors:#?}\n{value:#}");
}
