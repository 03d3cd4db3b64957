//! The subcommands that tell about a workspace.

use std::time::SystemTime;

use clap::ArgMatches;
use holdall::{Access, ChangeSummary, Effect, Format, Host, Lease, Session, Workspace};
use serde_json::{Value, json};

use crate::Outcome;
use crate::terminal::print;

pub(crate) fn tools(workspace: &Workspace, matches: &ArgMatches) -> Outcome {
    let format = matches.get_one::<String>("format").map(|it| it.parse()).transpose()?;
    if let Some(format) = format.or(matches.get_flag("json").then_some(Format::Mcp)) {
        let tools: Value = workspace.tools().map(|tool| format.definition(tool)).collect();
        return print(&format!("{tools:#}"));
    }
    let width = workspace.tools().map(|tool| tool.name.len()).max().unwrap_or_default();
    let line =
        |tool: &holdall::Tool| format!("{:width$}  {}\n", tool.name, holdall_flags::summary(tool));
    print(&workspace.tools().map(line).collect::<String>())
}

pub(crate) fn log(workspace: &Workspace, session: Option<&str>, matches: &ArgMatches) -> Outcome {
    let limit = matches.get_one::<u32>("limit").copied().unwrap_or_default();
    let mut changes = workspace.changes(session, limit.saturating_add(1))?;
    let has_more = changes.len() > limit as usize;
    changes.truncate(limit as usize);
    if matches.get_flag("json") {
        return print(&format!("{:#}", json!(changes)));
    }
    let mut text: String = changes.iter().map(change_text).collect();
    if has_more {
        text.push_str("… There are older changes. Raise --limit to see them.");
    }
    print(if text.is_empty() { "No changes." } else { &text })
}

fn change_text(change: &ChangeSummary) -> String {
    let ChangeSummary { id, session, tool, .. } = change;
    let undid = change.reverts.map(|id| format!(" of {id}")).unwrap_or_default();
    let undone = if change.reverted { "  (undone)" } else { "" };
    let files =
        change.files.iter().map(|file| format!("    {:8}  {}\n", effect(file.effect), file.path));
    let files: String = files.collect();
    format!("{id}  {}  {session}  {tool}{undid}{undone}\n{files}", time(change.at))
}

pub(crate) fn status(host: &Host, workspace: &Workspace, as_json: bool) -> Outcome {
    let roots =
        workspace.roots().map(|(path, access)| (path.display(), access == Access::ReadWrite));
    let (state, cache, audit) =
        (workspace.state_dir().display(), host.cache_dir().display(), host.audit_log().display());
    let stored = || -> holdall::Result<_> {
        Ok((workspace.sessions()?, workspace.stored_bytes()?, workspace.activity()?))
    };
    if as_json {
        let (sessions, bytes, activity) = stored()?;
        let roots =
            roots.map(|(path, writable)| json!({"path": path.to_string(), "writable": writable}));
        let sessions = sessions.iter().map(|it| {
            json!({"name": it.name, "last_active": time(it.last_active), "changes": it.changes})
        });
        let leases = activity.leases.iter().map(|it| json!({"process_id": it.process_id, "session": it.session, "started": time(it.started)}));
        let status = json!({
            "roots": roots.collect::<Value>(),
            "state_dir": state.to_string(),
            "stored_bytes": bytes,
            "quota": workspace.storage_quota()?.map(|(used, limit)| json!({"used_bytes": used, "max_stored_bytes": limit})),
            "cache_dir": cache.to_string(),
            "audit_log": audit.to_string(),
            "last_active": activity.last_active.map(time),
            "leases": leases.collect::<Value>(),
            "sessions": sessions.collect::<Value>(),
        });
        return print(&format!("{status:#}"));
    }
    for (path, writable) in roots {
        print(&format!("root     {path}{}", if writable { "" } else { " (read-only)" }))?;
    }
    // Said before the store is asked anything: a damaged one is found by this line.
    print(&format!("cache    {cache}\naudit    {audit}\nstate    {state}"))?;
    let (sessions, bytes, activity) = stored()?;
    print(&format!("stored   {}", crate::terminal::size(bytes)))?;
    if let Some((used, limit)) = workspace.storage_quota()? {
        print(&format!(
            "quota    {} of {}",
            crate::terminal::size(used),
            crate::terminal::size(limit)
        ))?;
    }
    print(&format!("active   {}", activity.last_active.map_or("never".into(), time)))?;
    for Lease { process_id, session, started, .. } in &activity.leases {
        print(&format!("lease    {process_id}  {session}  since {}", time(*started)))?;
    }
    sessions.iter().try_for_each(|it| {
        print(&format!(
            "session  {}  last active {}  changes: {}",
            it.name,
            time(it.last_active),
            it.changes
        ))
    })
}

pub(crate) fn rejoin(host: &Host, policy: holdall::Policy, earlier: &std::path::Path) -> Outcome {
    let changes: u64 = host.rejoin(policy, earlier)?.sessions()?.iter().map(|it| it.changes).sum();
    let plural = if changes == 1 { "" } else { "s" };
    print(&format!(
        "This root now has the history of {}: {changes} change{plural}.",
        earlier.display()
    ))
}

pub(crate) fn purge(workspace: &Workspace) -> Outcome {
    workspace.purge()?;
    print(
        "Erased this workspace's history, snapshots, sessions and command logs. The audit log is kept.",
    )?;
    match workspace.activity()?.leases.len() {
        0 => Ok(()),
        running => print(&format!(
            "So are the logs and temporary files of the commands that still run ({running})."
        )),
    }
}

fn effect(effect: Effect) -> &'static str {
    match effect {
        Effect::Created => "created",
        Effect::Deleted => "deleted",
        _ => "modified",
    }
}

pub(crate) fn time(at: SystemTime) -> String {
    format!("{:.0}", jiff::Timestamp::try_from(at).unwrap_or_default())
}

pub(crate) fn checkpoint(session: &Session, name: Option<&String>) -> Outcome {
    if let Some(name) = name {
        session.checkpoint(name)?;
        return print(&format!("Checkpoint {name}."));
    }
    let all = session.checkpoints()?;
    let lines: String =
        all.iter().map(|it| format!("{}  after change {}\n", it.name, it.after_change)).collect();
    print(if all.is_empty() { "No checkpoints." } else { &lines })
}
