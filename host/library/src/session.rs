//! One conversation, and the path of a call through the host.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Instant;

use holdall_addresses::{Agents, Artifacts, History, Schemes, check_name};
use holdall_base::Patience;
use holdall_engine::{Approver, Call, Caller, Family, Trail};
use holdall_journal::SUBAGENT;
use holdall_json as json;
use holdall_render::Rendering;
use serde_json::Value;

use crate::audit::AuditEvent;
use crate::media::Gate;
use crate::{
    CallOptions, CancellationToken, Code, Error, Hooks, Output, Result, Tool, Workspace, output,
    priority,
};

/// No tool has a longer name, so no more of one is logged.
const MAX_TOOL_NAME_BYTES: usize = 128;

/// One agent conversation: what it has read, and what it can undo. A clone is the same session,
/// and calls on it run side by side.
#[derive(Clone)]
pub struct Session {
    workspace: Workspace,
    pub(crate) inner: Arc<holdall_journal::Session>,
    /// Whose commands and buffers it uses. It is `inner`, except for a client that has no lasting name.
    pub(crate) keeper: Arc<holdall_journal::Session>,
    /// Those that hold for this session alone.
    pub(crate) hooks: Hooks,
    /// What history calls its changes, if not by their tools.
    pub(crate) label: Option<&'static str>,
}

impl Session {
    pub(crate) fn new(workspace: Workspace, name: String) -> Self {
        let inner = Arc::new(holdall_journal::Session::new(Arc::clone(&workspace.journal), name));
        Self { workspace, keeper: Arc::clone(&inner), inner, hooks: Hooks::default(), label: None }
    }

    /// Another session, with this one's hooks.
    fn related(&self, workspace: Workspace, name: String) -> Self {
        Self { hooks: self.hooks.clone(), ..Self::new(workspace, name) }
    }

    pub fn name(&self) -> &str {
        self.inner.name()
    }

    /// A sub-agent's session. It has its own read record and undo order, and shares the addresses.
    pub fn subagent(&self, name: &str) -> Result<Self> {
        check_name(name, "an agent")?;
        Ok(self.related(self.workspace.clone(), format!("{}{SUBAGENT}{name}", self.family())))
    }

    /// For one of several clients that have all joined this session for want of a name. As a
    /// sub-agent does, it has its own read record and undo order. Unless its `id` lasts from one
    /// request to the next, it shares this session's commands and buffers, or it would lose them.
    #[doc(hidden)]
    #[must_use]
    pub fn client(&self, id: &str, is_lasting: bool) -> Self {
        let client = self.related(self.workspace.clone(), format!("{}{SUBAGENT}{id}", self.name()));
        if is_lasting { client } else { Self { keeper: Arc::clone(&self.keeper), ..client } }
    }

    /// Waits until the reads made `since` then are recorded. A program that ends with its call
    /// should withhold the result if this fails, or a later one could overwrite a change unseen.
    pub fn record_reads(&self, since: Instant) -> Result<()> {
        self.inner.record_reads(since)
    }

    /// The session of the same name in another workspace.
    #[must_use]
    pub fn in_workspace(&self, workspace: Workspace) -> Self {
        self.related(workspace, self.name().into())
    }

    pub fn artifacts(&self) -> Artifacts<'_> {
        self.schemes().artifacts(self.family())
    }

    pub fn agents(&self) -> Agents<'_> {
        self.schemes().agents(self.family())
    }

    pub fn history(&self) -> History<'_> {
        self.schemes().history(self.family())
    }

    /// The name of the session that owns its addresses.
    pub(crate) fn family(&self) -> &str {
        self.inner.family()
    }

    pub(crate) fn schemes(&self) -> &Schemes {
        &self.workspace.schemes
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Calls a tool on this thread, and waits for it.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<Output> {
        self.call_with(tool, arguments, CallOptions::default())
    }

    /// As [`Session::call`], with cancellation and progress.
    pub fn call_with(&self, tool: &str, arguments: Value, options: CallOptions) -> Result<Output> {
        self.audited(tool, |trail| {
            let run = AssertUnwindSafe(|| self.run(tool, arguments, options, trail, false));
            panic::catch_unwind(run).unwrap_or_else(|_| {
                Err(Code::Internal.because(format!("the host failed in {tool}. Report this bug.")))
            })
        })
    }

    /// Calls a tool on Tokio's blocking pool. Dropping the future cancels the call.
    pub async fn call_async(
        &self,
        tool: &str,
        arguments: Value,
        options: CallOptions,
    ) -> Result<Output> {
        let cancel = options.cancellation().child_token();
        let (_cancel_on_drop, options) = (cancel.clone().drop_guard(), options.cancel_on(cancel));
        let (session, tool) = (self.clone(), tool.to_owned());
        let task =
            tokio::task::spawn_blocking(move || session.call_with(&tool, arguments, options));
        task.await.unwrap_or_else(|_| Err(Code::Cancelled.because("the host is shutting down.")))
    }

    /// Records a call that a front door refused before it could be made, and gives the error back.
    #[doc(hidden)]
    pub fn refuse(&self, tool: &str, error: Error) -> Result<Output> {
        self.audited(tool, |_| Err(error))
    }

    pub(crate) fn audited<T>(
        &self,
        tool: &str,
        call: impl FnOnce(&Trail) -> Result<T>,
    ) -> Result<T> {
        let (host, started, trail) = (&self.workspace.host.0, Instant::now(), Trail::default());
        let tenant = host.settings.tenant.as_deref();
        let tool = &tool[..tool.floor_char_boundary(MAX_TOOL_NAME_BYTES)];
        let _span = tracing::info_span!("call", tenant, session = self.name(), tool).entered();
        // With no roots there is no workspace to keep a store for.
        let is_alive = self.workspace.journal.is_alive();
        let has_store = is_alive && self.workspace.roots().next().is_some();
        if has_store {
            self.inner.note_activity();
        }
        let discarded =
            || Code::NotFound.because("this fork has been discarded. Ask the user for another.");
        let mut result = if is_alive { call(&trail) } else { Err(discarded()) };
        // A call that has had an effect must not seem to have failed.
        if let Some(Err(error)) = has_store.then(|| self.inner.end_call(started))
            && host.tools().any(|(_, it)| it.name == tool && it.traits.read_only)
        {
            result = result.and(Err(error));
        }
        let touches = trail.take();
        let event = AuditEvent {
            tenant,
            workspace: self.workspace.roots().next().map(|(root, _)| root),
            fork: self.workspace.fork_name(),
            session: self.name(),
            tool,
            paths: &touches.paths,
            more_paths: touches.more_paths,
            failure: result.as_ref().err().map(|error| error.code),
            duration: started.elapsed(),
        };
        host.record(&event);
        result
    }

    /// For the person at the reader page, no budget applies, and internal functions are found too.
    pub(crate) fn run(
        &self,
        name: &str,
        arguments: Value,
        options: CallOptions,
        trail: &Trail,
        is_for_the_person: bool,
    ) -> Result<Output> {
        let host = &self.workspace.host.0;
        let (cancel, rendering) =
            (options.cancellation().clone(), self.workspace.capabilities.get::<Rendering>());
        let interrupt = || match cancel.is_cancelled() {
            true => Err(Code::Cancelled.because(format!("{name} was cancelled."))),
            false => Ok(()),
        };
        let gate = || {
            let patience = Patience {
                deadline: Instant::now() + host.settings.call_timeout,
                interrupt: &interrupt,
            };
            Gate { media: host.settings.media, renderer: &rendering.renderer, patience }
        };
        if let Some(foreign) = host.foreign.iter().find(|it| it.tool.name == name) {
            if self.workspace.is_in_plan_mode() && !foreign.tool.traits.read_only {
                return Err(Code::ReadOnly.because(format!("{name} may change things, so it cannot run in Plan mode. Describe the step instead.")));
            }
            return self.fitted(
                foreign.call(arguments, &gate())?.map_err(|text| json::coded(text, Code::Io)),
            );
        }
        let (family, tool) = if is_for_the_person { host.built_in(name) } else { None }
            .map_or_else(|| self.find(name), Ok)?;
        family.check_current()?;
        let parameters = json::parameters(tool, arguments)?;
        let timeout = host.settings.call_timeout.max(family.timeout());
        let mut call = Call::new(
            self.as_caller(name, &cancel, is_for_the_person),
            self.label.unwrap_or(name),
            timeout,
            options,
            trail.clone(),
        );
        let _turn = host.turns.as_ref().map(|turns| turns.take(&call)).transpose()?;
        let ready = host.runner.prepare(family, &self.workspace.capabilities, &mut call)?;
        self.workspace.journal.grants().follow_roots();
        // A commit insists on this for itself. Reading must stay possible, to find out what is wrong.
        if let Err(error) = self.workspace.recover(&call.interrupt()) {
            tracing::warn!("{error}");
        }
        let remarks = call.remarks.clone();
        let run = || ready.run(tool, parameters, call);
        // Among tenants, only the file tools are sure to be brief.
        let is_brief =
            host.turns.is_none() || family.is_built_in() && family.manifest().name == "files";
        let returned = if is_brief { run() } else { priority::at_low_priority(run) };
        let content =
            returned.and_then(|returned| output::of(tool, returned, |it| gate().contents(it)));
        if is_for_the_person {
            content.map(|content| Output { content })
        } else {
            output::with_remarks(self.fitted(content), &remarks)
        }
    }

    fn as_caller(&self, tool: &str, cancel: &CancellationToken, is_for_the_person: bool) -> Caller {
        let settings = &self.workspace.host.0.settings;
        let approver = || -> Approver {
            let (session, tool, cancel) = (self.clone(), tool.to_owned(), cancel.clone());
            Box::new(move |files| session.approve(&tool, files, &cancel))
        };
        Caller {
            session: Arc::clone(&self.inner),
            keeper: Arc::clone(&self.keeper),
            result_bytes: if is_for_the_person { u32::MAX } else { settings.result_bytes() },
            is_for_the_person,
            approver: self.has_approver().then(approver),
        }
    }

    fn fitted(&self, result: Result<Vec<crate::Content>>) -> Result<Output> {
        output::fitted(
            result,
            self.workspace.host.0.settings.result_bytes() as usize,
            &self.artifacts(),
        )
    }

    /// A tool that is not listed is found too, so that it can say why it is of no use.
    fn find(&self, name: &str) -> Result<(&Family, &Tool)> {
        self.workspace.host.0.tools().find(|(_, tool)| tool.name == name).ok_or_else(|| {
            let is_theirs = self.workspace.host.0.servers.may_have(name);
            let hint = if is_theirs {
                " Another server's are withheld until the user runs `holdall mcp trust`."
            } else {
                ""
            };
            let names: Vec<_> = self.workspace.tools().map(|tool| &*tool.name).collect();
            Code::NotFound.because(format!(
                "there is no tool named {}. The tools are: {}.{hint}",
                json::quoted(name),
                names.join(", ")
            ))
        })
    }
}
