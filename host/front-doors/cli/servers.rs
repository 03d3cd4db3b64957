//! `holdall mcp`: reviewing and approving other servers' tools.

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Code, Host};

use crate::terminal::{self, print};
use crate::{Outcome, Stop};

/// A server's first start may have to download it.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn command() -> Command {
    let server = Arg::new("SERVER").help("One of mcpServers [default: each of them]");
    let yes = Arg::new("yes")
        .long("yes")
        .short('y')
        .action(ArgAction::SetTrue)
        .help("Approve without asking");
    Command::new("mcp").about("Approves the tools of other MCP servers").subcommands([
        Command::new("status")
            .about("Shows how each server's tools differ from those approved")
            .arg(&server),
        Command::new("trust")
            .about("Shows that difference, and pins the tools as they are now")
            .args([server, yes]),
    ])
}

pub(crate) fn run(action: &str, matches: &ArgMatches, host: &Host) -> Outcome {
    let names: Vec<_> = matches
        .get_one::<String>("SERVER")
        .map_or_else(|| host.mcp_servers().collect(), |name| vec![&**name]);
    if names.is_empty() {
        return Err(Stop::Usage(Code::NotFound.because("no server is configured. Add one under [mcpServers.NAME] in the file that --config names.")));
    }
    let worst = names
        .into_iter()
        .map(|name| review(name, action, matches, host).err().map_or(0, Stop::report))
        .max();
    worst.filter(|status| *status > 0).map_or(Ok(()), |status| Err(Stop::Status(status)))
}

fn review(name: &str, action: &str, matches: &ArgMatches, host: &Host) -> Outcome {
    let review =
        terminal::while_showing(&format!("Asking {name}"), || host.review_mcp(name, PATIENCE))?;
    if review.difference.is_empty() {
        return print(&format!("{name}: every tool is as it was approved."));
    }
    print(&format!(
        "{name}:\n{}",
        review.difference.lines().map(holdall_plugins::visible).collect::<Vec<_>>().join("\n")
    ))?;
    if action == "trust" {
        if !matches.get_flag("yes")
            && !terminal::confirm(&format!("Approve these tools of {name}?"))
        {
            return Err(Code::Denied
                .because(format!("{name} was not approved. Run it at a terminal, or add --yes."))
                .into());
        }
        review.approve()?;
        print(&format!(
            "{name}: approved. A server that is running offers these tools from its next start."
        ))?;
    }
    Ok(())
}
