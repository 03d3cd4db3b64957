//! `holdall tenant` and `holdall migrate`: what the operator of a service does.

use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Code, Host, Migrated, MigrationOutcome};

use crate::config::Config;
use crate::terminal::{self, print};
use crate::{Outcome, Stop};

pub(crate) fn command() -> Command {
    let yes = Arg::new("yes")
        .long("yes")
        .short('y')
        .action(ArgAction::SetTrue)
        .help("Erase without asking");
    Command::new("tenant")
        .about("Makes tokens for a service's tenants, and erases their data")
        .subcommands([
            Command::new("token").about("Prints a new token, and the line for the configuration"),
            Command::new("erase")
                .about("Erases all that is kept for a tenant, except its roots")
                .args([Arg::new("NAME").required(true), yes]),
        ])
}

pub(crate) fn run(action: &str, matches: &ArgMatches, config: Config) -> Outcome {
    if action == "token" {
        let token = holdall_service::new_token()?;
        return print(&format!(
            "{token}\ntoken_sha256 = \"{}\"",
            holdall_service::token_hash(&token)
        ));
    }
    let (mut settings, name) =
        (config.settings, matches.get_one::<String>("NAME").cloned().unwrap_or_default());
    if !matches.get_flag("yes")
        && !terminal::confirm(&format!("Erase all that is kept for {name}?"))
    {
        return Err(Stop::Usage(
            Code::Cancelled.because("nothing was erased. Confirm, or give --yes."),
        ));
    }
    settings.tenant = Some(name.clone());
    let had_state = holdall::has_tenant(&settings)?;
    Host::new(settings)?.erase_tenant()?;
    if !had_state {
        return Err(Code::NotFound.because(format!("the state folder has no tenant {name}. Check the name, and give the service's --config.")).into());
    }
    print(&format!(
        "Erased the history, sessions, artifacts, plugins, caches and audit log of {name}. Its roots are as they were."
    ))
}

pub(crate) fn migrate(host: &Host) -> Outcome {
    if host.settings().storage.is_none() || host.settings().tenant.is_some() {
        let message = "migrate copies every tenant's state to [storage]. Configure that, and give no --tenant.";
        return Err(Stop::Usage(Code::InvalidArgument.because(message)));
    }
    let mut left = 0;
    host.migrate(|Migrated { tenant, workspace, store, artifacts, .. }| {
        let outcome = match store {
            MigrationOutcome::Copied => "copied",
            MigrationOutcome::CopiedBefore => "copied before",
            _ => "NOT copied",
        };
        left += usize::from(store == MigrationOutcome::InTheWay);
        let _ = print(&format!(
            "{}{workspace}  {outcome}; artifacts: {artifacts}",
            tenant.map(|it| it + "/").unwrap_or_default()
        ));
    })?;
    if left > 0 {
        return Err(Code::Exists.because(format!(
            "{left} of the workspaces have been used in the database already. To replace that, run `holdall purge` for each, which also erases its work:// files and artifacts, and migrate again."
        )).into());
    }
    print("Done. Nothing was deleted from the state folder.")
}
