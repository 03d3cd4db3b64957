//! One server, as blocking calls.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use holdall_base::{Code, Error, Patience, Result, locked};
use rmcp::model::{CallToolRequestParams, ReadResourceRequestParams};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Map, Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::connection::{self, Connection};
use crate::{Definitions, McpServer, Pins};

const BETWEEN_CHECKS: Duration = Duration::from_millis(20);

/// Making one starts nothing.
pub struct Upstream {
    pub name: String,
    pub pins: Pins,
    server: Arc<McpServer>,
    connection: Arc<tokio::sync::Mutex<Option<Connection>>>,
    /// Its own, so that no other server can hold it up.
    runtime: OnceLock<std::io::Result<Runtime>>,
    /// Approved tools that it has been seen to define otherwise.
    withheld: Mutex<BTreeSet<String>>,
}

impl Upstream {
    /// `folder` holds the approvals.
    pub fn new(name: &str, server: &McpServer, folder: PathBuf) -> Self {
        Self {
            name: name.into(),
            pins: Pins::new(folder, name, server),
            server: server.clone().into(),
            connection: Arc::default(),
            runtime: OnceLock::new(),
            withheld: Mutex::default(),
        }
    }

    pub fn prefix(&self) -> String {
        self.server.prefix.clone().unwrap_or_else(|| format!("{}_", self.name))
    }

    /// What it offers now. Approved tools that are not among those are withheld.
    pub fn offered(&self, patience: Patience<'_>) -> Result<Definitions> {
        let tools = self.ask(patience, |peer| async move {
            let has_tools = peer.peer_info().is_none_or(|it| it.capabilities.tools.is_some());
            if has_tools { peer.list_all_tools().await } else { Ok(Vec::new()) }
        })?;
        let offered: Definitions =
            tools.iter().map(|tool| (tool.name.to_string(), json!(tool))).collect();
        let changed =
            self.pins.load()?.into_iter().filter(|(name, tool)| offered.get(name) != Some(tool));
        *locked(&self.withheld) = changed.map(|it| it.0).collect();
        Ok(offered)
    }

    pub fn withholds(&self, tool: &str) -> bool {
        locked(&self.withheld).contains(tool)
    }

    /// Only while the server defines the tool as it was `approved`.
    pub fn call(
        &self,
        approved: &Value,
        arguments: Map<String, Value>,
        patience: Patience<'_>,
    ) -> Result<Value> {
        let (server, tool) = (&self.name, approved["name"].as_str().unwrap_or_default().to_owned());
        // The new definition is not for the model to read.
        if self.offered(patience)?.get(&tool) != Some(approved) {
            return Err(Code::Denied.because(format!("{server} has changed or dropped {tool} since it was approved. Ask the user to run `holdall mcp trust {server}`, which shows the difference.")));
        }
        let request = CallToolRequestParams::new(tool).with_arguments(arguments);
        self.ask(patience, |peer| async move { peer.call_tool(request).await }).map(|it| json!(it))
    }

    /// Its resources, and then its templates.
    pub fn resources(&self, patience: Patience<'_>) -> Result<[Value; 2]> {
        self.ask(patience, |peer| async move {
            if peer.peer_info().is_some_and(|it| it.capabilities.resources.is_none()) {
                return Ok([json!([]), json!([])]);
            }
            Ok([
                json!(peer.list_all_resources().await?),
                json!(peer.list_all_resource_templates().await.unwrap_or_default()),
            ])
        })
    }

    pub fn read(&self, uri: &str, patience: Patience<'_>) -> Result<Value> {
        let request = ReadResourceRequestParams::new(uri);
        self.ask(patience, |peer| async move { peer.read_resource(request).await })
            .map(|it| json!(it.contents))
    }

    fn ask<T, F>(
        &self,
        patience: Patience<'_>,
        request: impl FnOnce(Peer<RoleClient>) -> F + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = std::result::Result<T, ServiceError>> + Send,
    {
        let runtime = self
            .runtime
            .get_or_init(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
        let runtime =
            runtime.as_ref().map_err(|error| Error::io("cannot start a thread", error))?;
        let (name, server, slot) =
            (self.name.clone(), Arc::clone(&self.server), Arc::clone(&self.connection));
        let (done, reply) = mpsc::channel();
        let exchange = async move {
            let failed = |cause: &str| {
                Code::Io.because(format!("the server {name} failed ({cause:.300}). Try again, or ask the user to check it."))
            };
            let peer = {
                let mut slot = slot.lock().await;
                slot.take_if(|it| it.client.is_closed() || it.client.is_transport_closed());
                match &mut *slot {
                    Some(open) => open.client.peer().clone(),
                    None => slot
                        .insert(connection::open(&name, &server).await.map_err(|it| failed(&it))?)
                        .client
                        .peer()
                        .clone(),
                }
            };
            match request(peer).await {
                Ok(reply) => Ok(reply),
                Err(ServiceError::McpError(error)) => {
                    let is_missing = error.code.0 == -32002
                        || error.message.to_lowercase().contains("not found");
                    Err(if is_missing { Code::NotFound } else { Code::InvalidArgument }
                        .because(format!("{name} says: {:.2000}", error.message)))
                }
                Err(error) => {
                    if let Some(Connection { last_words, .. }) = slot.lock().await.take() {
                        last_words.log(&name).await;
                    }
                    Err(failed(&connection::cause_of(&error, &server)))
                }
            }
        };
        let task = runtime.spawn(async move { done.send(exchange.await).is_ok() });
        let result = loop {
            match (reply.recv_timeout(BETWEEN_CHECKS), (patience.interrupt)()) {
                (Ok(result), _) => break result,
                (_, Err(stopped)) => break Err(stopped),
                (Err(RecvTimeoutError::Timeout), _) if Instant::now() < patience.deadline => {}
                _ => break Err(Code::Timeout.because(format!(
                    "the server {} did not answer in time. Try again, or ask the user to check it.",
                    self.name
                ))),
            }
        };
        task.abort();
        result
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        if let Some(Ok(runtime)) = self.runtime.take() {
            let entered = runtime.enter();
            drop(self.connection.try_lock().map(|mut it| it.take()));
            drop(entered);
            // Waiting would panic inside another runtime.
            runtime.shutdown_background();
        }
    }
}
