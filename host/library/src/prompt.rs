//! A section for a system prompt.

use std::fmt::Write;
use std::time::Instant;

use holdall_addresses::Context;

use crate::Session;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PromptOptions {
    /// What the user calls the product that the agent is part of.
    pub product_name: String,
    /// Nobody is there to answer, and the skills are not listed.
    pub unattended: bool,
}

impl Default for PromptOptions {
    fn default() -> Self {
        Self { product_name: "Holdall".into(), unattended: false }
    }
}

impl Session {
    /// How to work with the tools and addresses that this session has.
    pub fn prompt(&self, options: &PromptOptions) -> String {
        let (workspace, name) = (self.workspace(), &options.product_name);
        let (settings, sources) = (&workspace.host.0.settings, workspace.schemes.sources());
        let has = |tool: &str| workspace.tools().any(|it| it.name == tool);
        let rules = [
            (
                true,
                "Paths are relative to the first granted folder. Find with grep and glob, then read only the lines that you need. A result that is cut ends with the call that continues it.",
            ),
            (has("search"), "Use search for a topic or a question, and grep for exact text."),
            (
                has("changes"),
                "To catch up on files that others may have edited, use changes and then reads.",
            ),
            (
                !options.unattended,
                "Before a task that a skill describes, read that skill first and follow it.",
            ),
            (
                options.unattended,
                "Nobody is watching this run, so do not ask questions. Decide, and say what you assumed.",
            ),
            (
                true,
                "When you mention an artifact, give its Markdown link, as in [report.pdf](artifact://…), and never a bare path.",
            ),
            (
                has("shell"),
                "To hand over a file, run `holdall artifacts push FILE` in the shell, and use the link that it prints.",
            ),
            (
                has("diff"),
                "Before you finish, check your work with diff. undo takes back an edit or a command, and with `to` all since a point.",
            ),
            (!settings.media.image, "Images are not sent to you. read gives their text by OCR."),
            (
                settings.suppress_repeat_reads,
                "A read that would repeat an earlier result says so instead. Set `fresh` if you no longer have that result.",
            ),
            (
                workspace.is_in_plan_mode(),
                "You are in Plan mode: only your own work:// files can change. Write the plan to work://plan.md.",
            ),
        ];
        let addresses = [
            (
                true,
                "work://PATH: your own files, which your sub-agents share. work://shared/PATH outlasts this session.",
            ),
            (
                true,
                "memory://root: what has been remembered. Read it before you start, and add to it what will matter again.",
            ),
            (sources.journal.is_some(), "memory://journal/: dated records."),
            (true, "artifact://: published files, and results that were too long."),
            (
                has("shell"),
                "artifact://executions/ID.log: a command's output, by its process_id, even while it runs.",
            ),
            (true, "history://: this conversation, and saved ones."),
            (
                true,
                "agent://root/NAME: a sub-agent's result. Add #/POINTER for part of a JSON one.",
            ),
            (
                sources.shared.is_some(),
                "shared://: documents and whiteboards that people have shared.",
            ),
            (
                workspace.host.mcp_servers().next().is_some(),
                "mcp://: the resources of other servers.",
            ),
            (true, "holdall://: the manual of these tools."),
        ];
        let list = |lines: &[(bool, &str)]| {
            lines.iter().filter(|it| it.0).map(|it| format!("- {}\n", it.1)).collect::<String>()
        };
        let mut text = format!(
            "# Working in {name}\n\n{}\n## Addresses\n\nread takes these as it takes a path, and lists a bare one. grep and glob take most.\n\n{}",
            list(&rules),
            list(&addresses)
        );
        if !options.unattended {
            let deadline = Instant::now() + settings.call_timeout;
            let context =
                Context::new(self.family(), workspace.journal.grants(), deadline, &|| Ok(()));
            text += "\n## Skills\n\n";
            for skill in workspace.schemes.skills(&context) {
                let _ =
                    writeln!(text, "- {}: {} ({})", skill.name, skill.description, skill.address);
            }
        }
        text
    }
}
