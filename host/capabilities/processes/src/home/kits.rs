//! The folders in which toolchains keep their programs and their downloads.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Home, variable};
use crate::view::{Rule, View};

/// A folder in the home, the variable that moves it, and the parts of it that hold no secret. With no parts, all
/// of it is shown.
type Kit = (&'static str, &'static str, &'static [&'static str]);

/// Programs run these where they are.
const TOOLCHAINS: &[Kit] = &[
    (".asdf", "ASDF_DATA_DIR", &[]),
    (".bun", "", &["bin"]),
    (".conda", "", &["envs", "environments.txt"]),
    (".dotnet", "", &["tools"]),
    (".fnm", "FNM_DIR", &[]),
    (".gem", "", &["ruby"]),
    (".ghcup", "", &[]),
    (".goenv", "GOENV_ROOT", &[]),
    (".jenv", "JENV_ROOT", &[]),
    (".local", "", &["bin", "lib", "pipx"]),
    (
        ".local/share",
        "XDG_DATA_HOME",
        &["fnm", "gem/ruby", "mise", "pipx", "uv/python", "uv/tools", "virtualenvs"],
    ),
    (".nodenv", "NODENV_ROOT", &[]),
    (".nvm", "NVM_DIR", &[]),
    (".opam", "OPAMROOT", &[]),
    (".pyenv", "PYENV_ROOT", &[]),
    (".rbenv", "RBENV_ROOT", &[]),
    (".rustup", "RUSTUP_HOME", &[]),
    (".rvm", "", &[]),
    (".sdkman", "SDKMAN_DIR", &["bin", "candidates", "contrib", "etc", "libexec", "src", "var"]),
    (".virtualenvs", "WORKON_HOME", &[]),
    (".volta", "VOLTA_HOME", &[]),
];

/// Programs find these in the private home, where they can write. Of two for one place, the first holds.
const CACHES: &[Kit] = &[
    (".bun", "BUN_INSTALL", &["install/cache"]),
    (".cache/go-build", "GOCACHE", &[]),
    (".cache/pip", "PIP_CACHE_DIR", &[]),
    (".cache/uv", "UV_CACHE_DIR", &[]),
    (
        ".cache",
        "XDG_CACHE_HOME",
        &["go-build", "ms-playwright", "node", "node-gyp", "pip", "pnpm", "pypoetry", "uv", "yarn"],
    ),
    (".cargo", "CARGO_HOME", &["bin", "git", "registry"]),
    (".conda", "", &["pkgs"]),
    (".gradle", "GRADLE_USER_HOME", &["caches/modules-2", "jdks", "wrapper"]),
    (".local/share", "XDG_DATA_HOME", &["pnpm/store"]),
    (".m2", "", &["repository", "wrapper"]),
    (".npm", "npm_config_cache", &["_cacache"]),
    (".nuget/packages", "NUGET_PACKAGES", &[]),
    (".yarn/berry", "", &["cache"]),
    ("go/pkg/mod", "GOMODCACHE", &[]),
    ("go", "GOPATH", &["bin", "pkg/mod", "pkg/sumdb"]),
];

/// These stay hidden where a wider grant, or a system folder, would show them.
const CREDENTIALS: &[Kit] = &[
    (".cargo", "CARGO_HOME", &["credentials", "credentials.toml"]),
    (".gem", "", &["credentials"]),
    (".gradle", "GRADLE_USER_HOME", &["gradle.properties"]),
    (".local/share", "XDG_DATA_HOME", &["gem/credentials", "keyrings", "uv/credentials"]),
    (".m2", "", &["settings.xml", "settings-security.xml"]),
];

impl Home {
    /// Shows the toolchains and caches that the user has. `granted` tells what a tool could have written.
    pub(crate) fn offer_kits(
        &mut self,
        real_home: &Path,
        view: &mut View,
        granted: &View,
        with_caches: bool,
    ) {
        for (kits, is_cache) in
            [(TOOLCHAINS, false), (if with_caches { CACHES } else { &[] }, true)]
        {
            for (inside, path) in kits.iter().flat_map(|kit| parts(kit, real_home)) {
                let Ok(real) = path.canonicalize() else { continue };
                // A whole that the user has granted is linked as one.
                let is_granted = path.starts_with(real_home) && granted.shows(&path);
                if is_granted || real_home.starts_with(&real) {
                    continue;
                } else if !granted.lets_change(&path) {
                    view.grant(&path, Rule::Read);
                }
                if view.shows(&real) {
                    self.link(&inside, &real, view, is_cache);
                }
            }
        }
    }
}

/// `is_named` says whether the user has granted that very file.
pub(crate) fn hide_credentials(
    real_home: &Path,
    view: &mut View,
    is_named: impl Fn(&Path) -> bool,
) {
    let files = CREDENTIALS.iter().flat_map(|kit| parts(kit, real_home));
    files
        .filter_map(|(_, path)| path.canonicalize().ok())
        .filter(|it| !is_named(it))
        .for_each(|it| view.hide(&it));
}

/// The variables that say where toolchains are. Those of caches are passed on only if `is_in_place`
/// says that commands use the user's own.
pub(crate) fn kit_variables(is_in_place: impl Fn(&Path) -> bool) -> Vec<(OsString, OsString)> {
    let set = |name: &str| Some((name.into(), variable(name)?));
    let toolchains =
        TOOLCHAINS.iter().filter(|kit| !kit.1.starts_with("XDG_")).filter_map(|kit| set(kit.1));
    let caches =
        CACHES.iter().filter_map(|kit| set(kit.1)).filter(|(_, path)| is_in_place(path.as_ref()));
    toolchains.chain(caches).collect()
}

/// Each as its place in a home, and its path for this user.
fn parts(&(folder, name, parts): &Kit, real_home: &Path) -> Vec<(PathBuf, PathBuf)> {
    let moved = variable(name)
        .and_then(|it| std::env::split_paths(&it).next())
        .filter(|it| it.is_absolute());
    let top = moved.unwrap_or_else(|| real_home.join(folder));
    match parts {
        [] => vec![(folder.into(), top)],
        _ => parts.iter().map(|part| (Path::new(folder).join(part), top.join(part))).collect(),
    }
}
