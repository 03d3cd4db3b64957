//! Answering requests.

use std::sync::Arc;
use std::time::Instant;

use holdall::{CallOptions, CancellationToken, Code, Output, Progress, Session};
use http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProgressToken, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::watch;

use crate::callers::{Caller, Running};
use crate::frame::NotUnicode;
use crate::objects;
use crate::roots::Grant;
use crate::tool_changes::ToolChanges;

const INSTRUCTIONS: &str = "Paths are literal, and relative to the first granted folder or absolute. \
    Find with grep and glob, then read only the lines that you need. A result that is cut ends with \
    the call that continues it. read also takes addresses: skill://, memory://root, work:// and more in holdall://addresses.md. A failure starts with a code and says what to do next.";

pub(crate) enum Server {
    /// The token is cancelled when the input ends.
    Stdio(Box<Grant>, CancellationToken),
    /// Each request brings its [`Caller`].
    Http(Arc<Running>),
}

impl Server {
    /// The session that a request has before the client's roots are known.
    fn session<'a>(
        &'a self,
        context: &'a RequestContext<RoleServer>,
    ) -> Result<&'a Session, ErrorData> {
        match self {
            Self::Stdio(grant, _) => Ok(grant.configured()),
            Self::Http(_) => caller(context).map(Caller::session),
        }
    }
}

fn caller(context: &RequestContext<RoleServer>) -> Result<&dyn Caller, ErrorData> {
    let caller =
        context.extensions.get::<Parts>().and_then(|it| it.extensions.get::<Arc<dyn Caller>>());
    caller
        .map(|it| &**it)
        .ok_or_else(|| ErrorData::internal_error("the request has no caller", None))
}

fn is_repaired(context: &RequestContext<RoleServer>) -> bool {
    let in_head = || context.extensions.get::<Parts>()?.extensions.get();
    context.extensions.get::<NotUnicode>().or_else(in_head).is_some()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build(),
        )
        .with_server_info(Implementation::new("holdall", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
    }

    /// Up to 2025-11-25, a client is told unasked. Over HTTP there is no stream to tell it on.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let Self::Stdio(grant, _) = self else { return };
        let mut changes = ToolChanges::from_now(grant.configured().workspace().host());
        tokio::spawn(async move {
            loop {
                changes.next().await;
                if context.peer.notify_tool_list_changed().await.is_err() {
                    break;
                }
            }
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let context = subscription.request_context();
        let mut changes = ToolChanges::from_now(self.session(context)?.workspace().host());
        let is_over = match self {
            Self::Stdio(_, input_ended) => input_ended.clone(),
            Self::Http(_) => caller(context)?.shutdown(),
        };
        let telling = async {
            loop {
                changes.next().await;
                // It may have asked for other notices only.
                let _ = subscription.sink().notify_tool_list_changed().await;
            }
        };
        context.ct.run_until_cancelled(is_over.run_until_cancelled(telling)).await;
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.session(&context)?.workspace().tools();
        Ok(ListToolsResult::with_all_items(tools.filter_map(objects::listed).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tool, arguments) = (&*request.name, request.arguments.unwrap_or_default().into());
        let session = self.session(&context)?;
        let exists = session.workspace().host().tools().any(|known| known.name == tool);
        let refuse = |error| tokio::task::block_in_place(|| session.refuse(tool, error));
        let result = match self {
            _ if is_repaired(&context) => {
                let cause = "the request holds a lone surrogate or bytes that are not UTF-8. Send whole characters.";
                refuse(Code::InvalidArgument.because(cause))
            }
            Self::Stdio(grant, _) => match grant.session(&context).await {
                Ok(session) => call(&session, tool, arguments, &context).await,
                Err(error) => refuse(error),
            },
            Self::Http(running) => {
                let (caller, started) = (caller(&context)?, Instant::now());
                let _listed = running.list(session, &context);
                let result = match context.ct.run_until_cancelled(caller.turns().acquire()).await {
                    Some(_turn) => call(session, tool, arguments, &context).await,
                    None => {
                        refuse(Code::Cancelled.because("the call was cancelled while it waited."))
                    }
                };
                if exists {
                    caller.note(tool, result.as_ref().err().map(|it| it.code), started.elapsed());
                }
                result
            }
        };
        match result {
            // The protocol counts an unknown tool as the client's mistake, not the tool's.
            Err(error) if !exists => Err(ErrorData::invalid_params(error.to_string(), None)),
            result => Ok(objects::called(result).into()),
        }
    }
}

async fn call(
    session: &Session,
    tool: &str,
    arguments: Value,
    context: &RequestContext<RoleServer>,
) -> holdall::Result<Output> {
    let mut options = CallOptions::default().cancel_on(context.ct.clone());
    let mut relaying = None;
    if let Some(token) = context.meta.get_progress_token() {
        // Only the latest report is kept, so a busy tool cannot flood a slow client.
        let (report, reports) = watch::channel(None);
        options = options.on_progress(move |progress| drop(report.send(Some(progress))));
        relaying = Some(tokio::spawn(relay(reports, token, context.peer.clone())));
    }
    // The call starts here at once, and it is the server that moves to another thread.
    let result = tokio::task::block_in_place(|| session.call_with(tool, arguments, options));
    if let Some(relaying) = relaying {
        let _ = relaying.await;
    }
    result
}

/// Passes reports on until the call ends. The protocol wants each to exceed the last.
async fn relay(
    mut reports: watch::Receiver<Option<Progress>>,
    token: ProgressToken,
    client: Peer<RoleServer>,
) {
    let mut last = None;
    while reports.changed().await.is_ok() {
        let latest = reports.borrow_and_update().clone();
        let Some(progress) = latest.filter(|it| Some(it.done) > last) else { continue };
        last = Some(progress.done);
        let mut notice = ProgressNotificationParam::new(token.clone(), progress.done as f64);
        notice.total = progress.total.map(|total| total as f64);
        notice.message = Some(progress.message);
        let _ = client.notify_progress(notice).await;
    }
}
