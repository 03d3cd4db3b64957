//! Answering requests.

use holdall::{CallOptions, Code, Output, Progress, Session};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProgressToken, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::watch;

use crate::frame::NotUnicode;
use crate::objects;
use crate::roots::Grant;

const INSTRUCTIONS: &str = "Paths are literal, and relative to the first granted folder or absolute. \
    Find with grep and glob, then read only the lines that you need. A result that is cut ends with \
    the call that continues it. read also takes addresses: skill://, memory://root, work:// and more in holdall://addresses.md. A failure starts with a code and says what to do next.";

pub(crate) struct Server {
    grant: Grant,
}

impl Server {
    pub(crate) fn new(grant: Grant) -> Self {
        Self { grant }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("holdall", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.grant.configured().workspace().tools();
        Ok(ListToolsResult::with_all_items(tools.map(objects::listed).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tool, arguments) = (&*request.name, request.arguments.unwrap_or_default());
        let result = match self.grant.session(&context).await {
            Ok(session) if context.extensions.get::<NotUnicode>().is_some() => {
                let cause = "the request holds a lone surrogate or bytes that are not UTF-8. Send whole characters.";
                session.refuse(tool, Code::InvalidArgument.because(cause))
            }
            Ok(session) => call(&session, tool, arguments.into(), &context).await,
            Err(error) => self.grant.configured().refuse(tool, error),
        };
        match result {
            // The protocol counts an unknown tool as the client's mistake, not the tool's.
            Err(error) if !self.grant.host().tools().any(|known| known.name == tool) => {
                Err(ErrorData::invalid_params(error.to_string(), None))
            }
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
