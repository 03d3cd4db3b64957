//! Which provider an address goes to.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use holdall_base::{Code, Error, Result};

use crate::{Address, Context, Provider, Resource};

/// A provider for each scheme. One that is added replaces the default of that name.
#[derive(Clone, Default)]
pub struct Providers(pub(crate) BTreeMap<String, Arc<dyn Provider>>);

impl Providers {
    pub fn add(&mut self, scheme: &str, provider: impl Provider + 'static) {
        self.0.insert(scheme.to_ascii_lowercase(), Arc::new(provider));
    }

    /// None for a path.
    pub(crate) fn parse(&self, text: &str) -> Result<Option<Address>> {
        let address = Address::parse(text)?;
        match text
            .split_once(":/")
            .filter(|(scheme, _)| address.is_none() && self.0.contains_key(*scheme))
        {
            Some((scheme, rest)) => Err(Code::InvalidArgument
                .because(format!("{text} lacks a slash. Use {scheme}://{rest}"))),
            None => Ok(address),
        }
    }

    pub(crate) fn resolve(&self, address: &Address, context: &Context<'_>) -> Result<Resource> {
        let Some(provider) = self.0.get(address.scheme()) else {
            let advice = match address.scheme() {
                "http" | "https" => "It is a web page: use web_fetch, if that is on offer".into(),
                "file" => "Give the path alone".into(),
                _ => format!(
                    "Use a path, or one of {}",
                    self.0.keys().map(|it| format!("{it}://")).collect::<Vec<_>>().join(", ")
                ),
            };
            return Err(Code::InvalidArgument
                .because(format!("{address} is not a path or a known address. {advice}.")));
        };
        if context.is_change && !provider.takes_changes() {
            return Err(not_writable(address));
        }
        provider.resolve(address, context)
    }
}

pub(crate) fn not_writable(address: &Address) -> Error {
    Code::ReadOnly.because(format!(
        "{address} cannot be written, only read. Write a file under work:// instead."
    ))
}

impl fmt::Debug for Providers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}
