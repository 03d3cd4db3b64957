//! Making, signing, publishing and installing plugins.
//!
//! An author starts from a [`scaffold`], and [`pack`]s, [`test`]s and signs ([`Keys`]) it. The result
//! is a [`Package`]: a component and its signature, in a file or a registry ([`Source`]). An operator
//! reads what it asks for ([`describe`]) and puts it on the [`InstalledPlugins`], which pins its digest and the
//! manifest that was approved.
//!
//! [`bundle`] composes the built-in families into one program for any WASI runtime.

mod authoring;
mod bundle;
mod installed;
mod keys;
mod package;
mod registry;
mod review;
mod scaffold;

pub use authoring::{pack, test};
pub use bundle::bundle;
pub use installed::{Installed, InstalledPlugins, not_installed};
pub use keys::Keys;
pub use package::{Package, Source};
pub use registry::{Meter, Registry};
pub use review::{describe, difference, visible};
pub use scaffold::{LANGUAGES, scaffold};
