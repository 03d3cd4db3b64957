//! `holdall:host/research`.

use std::time::Duration;

use holdall_base::Code;
use holdall_engine::{Capability, Import, State, import};
use holdall_manifest::{Capabilities, Tool};
use wasmtime::component::Resource;

use crate::service::{ResearchService, Response};
use crate::wit::research::{Failure, Host, HostResponse, Route};
use crate::{wasi_http, wit};

pub struct Web {
    /// The service behind the web tools.
    pub research: Option<ResearchService>,
}

impl Capability for Web {
    fn imports(&self) -> Vec<Import> {
        // Toolchains import `wasi:http` whether it is used or not, so each request is checked instead.
        vec![import!(wit::research), Import { grant: None, link: wasi_http::link }]
    }

    fn serves(&self, _: &Tool, granted: &Capabilities) -> bool {
        self.research.is_some() || !granted.may_import("research")
    }
}

impl Host for State {
    async fn post(
        &mut self,
        route: Route,
        body: String,
        millis: u32,
    ) -> Result<Resource<Response>, Failure> {
        let Some(service) = self.capability::<Web>().research.clone() else {
            let cause = "no research service is configured. Ask the user to set AWR_BASE_URL and AWR_API_KEY.";
            return Err(Code::Denied.because(cause).into());
        };
        let route = match route {
            Route::Search => "search",
            Route::Read => "read",
            Route::Research => "research",
        };
        let response = service.post(route, body, Duration::from_millis(millis.into())).await?;
        self.table
            .push(response)
            .map_err(|_| Code::TooLarge.because("too many responses are open.").into())
    }
}

impl HostResponse for State {
    fn status(&mut self, response: Resource<Response>) -> u16 {
        self.table.get(&response).map_or(0, Response::status)
    }

    fn retry_after(&mut self, response: Resource<Response>) -> Option<String> {
        self.table.get(&response).ok()?.retry_after()
    }

    async fn next_line(&mut self, response: Resource<Response>) -> Result<Option<String>, Failure> {
        match self.table.get_mut(&response) {
            Ok(response) => Ok(response.next_line().await?),
            Err(_) => Ok(None),
        }
    }

    fn drop(&mut self, response: Resource<Response>) -> wasmtime::Result<()> {
        self.table.delete(response)?;
        Ok(())
    }
}
