//! Answering requests.

use holdall::{CallOptions, Code, Output, Progress, Session};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::watch;

use crate::frame::NotUnicode;
use crate::objects;
use crate::roots::Grant;

const INSTRUCTIONS: &str = "Paths are literal, and relative to the first granted folder or absolute. \
    Find with grep and glob, then read only the lines that you need. A result that is cut ends with \
    the call that continues it. A failure starts with a code and says what to do next.";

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

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.grant.forget_client_roots();
    }
}

async fn call(
    session: &Session,
    tool: &str,
    arguments: Value,
    context: &RequestContext<RoleServer>,
) -> holdall::Result<Output> {
    let options = CallOptions::default().cancel_on(context.ct.clone());
    let Some(token) = context.meta.get_progress_token() else {
        return session.call_async(tool, arguments, options).await;
    };
    // Only the latest report is kept, so a busy tool cannot flood a slow client.
    let (report, mut reports) = watch::channel(None::<Progress>);
    let options = options.on_progress(move |progress| {
        report.send_if_modified(|latest| {
            let grows = latest.as_ref().is_none_or(|latest| progress.done > latest.done);
            if grows {
                *latest = Some(progress);
            }
            grows
        });
    });
    let relay = async {
        while reports.changed().await.is_ok() {
            let Some(progress) = reports.borrow_and_update().clone() else { continue };
            let mut notice = ProgressNotificationParam::new(token.clone(), progress.done as f64);
            (notice.total, notice.message) =
                (progress.total.map(|it| it as f64), Some(progress.message));
            let _ = context.peer.notify_progress(notice).await;
        }
    };
    tokio::join!(session.call_async(tool, arguments, options), relay).0
}
