//! The ledger and the people who sign it.

mod change;
mod describe;
pub mod init;
mod log;
mod policy;
mod revoke;
mod second;
mod show;
mod signer;
mod since;
mod trust;
mod verify;

pub use change::proposal_lines;

use crate::{context::Context, error::Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Revoke(revoke::Args),
    Log(log::Args),
    Show(show::Args),
    Verify(verify::Args),
    Trust(trust::Args),
    Signer(signer::Args),
    Policy(policy::Args),
    Second(second::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        context.allow_formats(&[])?;
        match self {
            Self::Trust(args) => trust::run(&args, context),
            Self::Revoke(args) => revoke::run(&args, context),
            Self::Log(args) => log::run(&args, context),
            Self::Show(args) => show::run(&args, context),
            Self::Verify(args) => verify::run(&args, context),
            Self::Signer(args) => signer::run(&args, context),
            Self::Policy(args) => policy::run(&args, context),
            Self::Second(args) => second::run(&args, context),
        }
    }
}

#[cfg(test)]
pub fn json_schemas() -> Vec<(&'static str, schemars::Schema)> {
    use crate::json_schemas::of;
    vec![
        ("init", of::<init::InitReport>()),
        ("trust", of::<trust::TrustReport>()),
        ("revoke", of::<revoke::RevokeReport>()),
        ("log", of::<log::LogReport>()),
        ("show", of::<show::ShowReport>()),
        ("verify", of::<countersign_ledger::Verification>()),
        ("signer-list", of::<signer::SignerList>()),
        ("signer-keygen", of::<signer::KeyReport>()),
        ("policy-show", of::<policy::PolicyReport>()),
        ("trust-change", of::<change::ChangeReport>()),
    ]
}
