//! Making, signing, publishing and installing plugins.
//!
//! An author starts from a [`scaffold`], and [`pack`]s, [`test`](fn@test)s and signs ([`Keys`]) it. The result
//! is a [`Package`]: a component and its signature, in a file, on a web server or in a registry ([`Source`]).
//! The keeper of a marketplace [`check`]s it and lists it in an [`Index`]. An operator reads what it asks for
//! ([`describe`]) and adds it to the [`InstalledPlugins`], which pin its digest and the manifest that was
//! approved. It runs until it is removed, or revoked in the [`Trust`].
//!
//! [`bundle`] composes built-in families and plugins into one program for any WASI runtime.

mod authoring;
mod bundle;
mod checks;
mod index;
mod installed;
mod keys;
mod package;
mod registry;
mod requests;
mod review;
mod scaffold;
mod signed;
mod source;
mod stored;
mod trust;
mod version;

pub use authoring::{TestReport, pack, test};
pub use bundle::bundle;
pub use checks::{Finding, check};
pub use index::{Index, IndexSource, Release};
pub use installed::{Installed, InstalledPlugins, not_installed};
pub use keys::{Keys, SigningKey, public_key};
pub use package::Package;
pub use registry::Registry;
pub use review::{describe, difference, visible};
pub use scaffold::{LANGUAGES, scaffold};
pub use signed::Meter;
pub use source::Source;
pub use trust::{Revoked, Trust, revocable};
