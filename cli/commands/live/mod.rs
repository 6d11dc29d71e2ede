//! Running servers.

mod capture;
pub mod configured;
mod coverage;
pub mod last;
mod observe;
mod observer;
mod options;
mod proxy;
mod references;
mod sweep;
mod vantage;
pub mod withheld;
mod wrap;

pub use coverage::Coverage;
pub use options::{Listed, LiveOptions, is_url};

use crate::{context::Context, error::Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Capture(capture::Args),
    Proxy(proxy::Args),
    Wrap(wrap::WrapArgs),
    Unwrap(wrap::UnwrapArgs),
    Observe(observe::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Capture(args) => capture::run(&args, context),
            Self::Proxy(args) => proxy::run(&args, context),
            Self::Wrap(args) => wrap::wrap(&args, context),
            Self::Unwrap(args) => wrap::unwrap(&args, context),
            Self::Observe(args) => observe::run(&args, context),
        }
    }
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    use crate::json_schemas::of;
    vec![("observe", of::<observe::ObserveReport>()), ("wrap", of::<wrap::WrapReport>())]
}
