//! Building and testing a plugin from its folder.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use holdall::{Access, Code, Effect, Error, Host, Plugin, Policy, Result, Session, Settings, Tool};
use holdall_manifest::{self as manifest, Declaration, TestCase};

use crate::signed::signature_path;
use crate::{Finding, Package, check};

pub struct TestReport {
    /// Each case's tool, and how it failed if it did.
    pub cases: Vec<(String, Option<String>)>,
    pub findings: Vec<Finding>,
}

/// Runs the folder's build command, adds the manifest, and gives the path of the plugin.
pub fn pack(folder: &Path) -> Result<PathBuf> {
    let declaration = declaration(folder)?;
    // A mistake here should not have to wait for the compiler.
    declaration.manifest().map_err(mistake)?;
    let built = declaration.component.as_ref().ok_or_else(|| {
        Code::InvalidArgument
            .because("holdall.toml has no `component`. Set it to the file that the compiler makes.")
    })?;
    if let Some(command) = &declaration.build {
        let status = Command::new("sh").args(["-c", command]).current_dir(folder).status();
        if !status.map_err(|error| Error::io("cannot run sh", &error))?.success() {
            return Err(Code::Io.because(format!(
                "`{command}` failed. See its output above; holdall.toml says what it needs."
            )));
        }
    }
    let wasm = fs::read(built).map_err(|error| Error::io(built.display(), &error))?;
    let (packed, path) =
        (manifest::pack(&wasm, &declaration).map_err(mistake)?, output(folder, &declaration));
    Plugin::check_size(&declaration.name, packed.len() as u64)?;
    fs::write(&path, packed).map_err(|error| Error::io(path.display(), &error))?;
    // It was for the bytes that have just been replaced.
    let _ = fs::remove_file(signature_path(&path));
    Ok(path)
}

/// Runs the folder's test cases on its packed plugin, with all that it asks for, and then a marketplace's checks.
pub fn test(folder: &Path, mut settings: Settings) -> Result<TestReport> {
    let declaration = declaration(folder)?;
    let path = output(folder, &declaration);
    if declaration.tests.is_empty() {
        return Err(Code::NotFound.because("holdall.toml has no tests. Add one under [[tests]]."));
    } else if !path.exists() {
        return Err(Code::NotFound
            .because(format!("there is no {}. Run `holdall plugin pack` first.", path.display())));
    }
    let scratch =
        tempfile::tempdir().map_err(|error| Error::io("cannot make a workspace", &error))?;
    settings.state_dir = Some(scratch.path().join("state"));
    let package = Package::read(&path)?;
    let plugin = package.plugin()?.approve();
    let is_untested = |tool: &&Tool| {
        !tool.traits.internal && declaration.tests.iter().all(|it| it.tool != tool.name)
    };
    let untested = plugin.manifest().tools.iter().filter(is_untested);
    let mut findings = check(&package, settings.clone())?;
    findings.extend(
        untested.map(|it| {
            Finding::Advice(format!("{} has no test. Add one under [[tests]].", it.name))
        }),
    );
    let host = Host::with_plugins(settings, [plugin])?;
    let outcomes = declaration.tests.iter().enumerate().map(|(index, case)| {
        Ok((case.tool.clone(), run(&host, folder, &scratch.path().join(index.to_string()), case)?))
    });
    Ok(TestReport { cases: outcomes.collect::<Result<_>>()?, findings })
}

fn run(host: &Host, folder: &Path, root: &Path, case: &TestCase) -> Result<Option<String>> {
    let failed = |error| Error::io(root.display(), &error);
    let is_plain =
        |name: &&String| Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
    if let Some(name) = case
        .files
        .keys()
        .chain(&case.copies)
        .chain(case.expect_files.keys())
        .find(|name| !is_plain(name))
    {
        return Err(Code::InvalidArgument
            .because(format!("a test's file, {name:?}, must be a plain relative path.")));
    }
    fs::create_dir(root).map_err(failed)?;
    let copy = |name: &String| fs::read(folder.join(name)).map_err(|error| Error::io(name, &error));
    let written = case.files.iter().map(|(name, text)| (name, Ok(text.clone().into())));
    for (name, content) in written.chain(case.copies.iter().map(|name| (name, copy(name)))) {
        let content: Vec<u8> = content?;
        let path = root.join(name);
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(path, content))
            .map_err(failed)?;
    }
    let session = host.open(Policy::default().grant(root, Access::ReadWrite))?.new_session();
    let result = session.call(&case.tool, case.arguments.clone());
    let text = result.as_ref().map_or_else(Error::to_string, |output| output.text());
    if result.is_err() != case.fails || !text.contains(&case.expect) {
        let wanted = if case.fails { "an error" } else { "a result" };
        return Ok(Some(format!("wanted {wanted} with {:?}, and got: {text}", case.expect)));
    }
    let wrong_file = case.expect_files.iter().find_map(|(name, wanted)| {
        let found = fs::read_to_string(root.join(name)).ok();
        (found.as_ref() != Some(wanted))
            .then(|| format!("wanted {name} to hold {wanted:?}, and found {found:?}"))
    });
    wrong_file.map_or_else(|| false_claim(&session, case), |it| Ok(Some(it)))
}

/// Clients run a tool unasked on the strength of its annotations. The case has been run once.
fn false_claim(session: &Session, case: &TestCase) -> Result<Option<String>> {
    let workspace = session.workspace();
    let Some(traits) = workspace.tools().find(|it| it.name == case.tool).map(|it| &it.traits)
    else {
        return Ok(None);
    };
    let changes = workspace.changes(None, u32::MAX)?;
    let has_overwritten =
        changes.iter().flat_map(|it| &it.files).any(|it| it.effect != Effect::Created);
    Ok(if traits.read_only && !changes.is_empty() {
        Some("it says that it is `read_only`, and changed a file".into())
    } else if !traits.destructive && has_overwritten {
        Some(
            "it says that it is not `destructive`, and changed or deleted a file that was there"
                .into(),
        )
    } else {
        None
    })
}

fn declaration(folder: &Path) -> Result<Declaration> {
    Declaration::load(&folder.join("holdall.toml")).map_err(mistake)
}

fn output(folder: &Path, declaration: &Declaration) -> PathBuf {
    folder.join(format!("{}.wasm", declaration.name))
}

fn mistake(error: manifest::Error) -> Error {
    Code::InvalidArgument.because(error.to_string())
}
