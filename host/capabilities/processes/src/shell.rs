//! Starting shell commands, each in its session's sandbox.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, io};

use holdall_base::{Code, Error, Result, locked};
use holdall_journal::TraceOwner;
use holdall_tree::{Access, outer_git_dir};

use crate::environment::{self, CERTIFICATES, CHOICES, Variables};
use crate::git;
use crate::home::{
    GitSettings, Home, OWN_PROGRAMS, copy_settings, hide_credentials, kit_variables, offer_path,
};
use crate::hosts::AllowedHosts;
use crate::mechanism::Mechanism;
use crate::messages::{Assignment, Network, PrivateHome, Program, Setup};
use crate::process::Process;
use crate::runner::Runner;
use crate::short_paths;
use crate::supervisors::{Sandbox, Supervisor};
use crate::view::{Rule, View};

/// pyenv's wrapper fails each `pip install` if it cannot then write its shims. In bash, a function comes before a program.
const SKIP_PYENV_REHASH: &str = "BASH_FUNC_pyenv-rehash%%=() { :; }";

/// A command to run.
pub(crate) struct Launch<'a> {
    /// The session whose sandbox it runs in, and which can follow it.
    pub(crate) keeper: &'a str,
    /// The session and the tool in whose name it makes its changes.
    pub(crate) author: (&'a str, &'a str),
    /// Its variables come on top of the sandbox's.
    pub(crate) program: Program,
    pub(crate) timeout_ms: Option<u32>,
}

impl Runner {
    pub(crate) fn start(
        &self,
        Launch { keeper, author, mut program, timeout_ms }: Launch<'_>,
    ) -> Result<Process> {
        self.journal.reserve_storage(0)?;
        let (helper, mechanism) = (self.helper()?, self.shell_mechanism()?);
        let failed = |error| Error::io("cannot start the command", &error);
        let hosts = AllowedHosts::parse(&self.policy.allow_hosts)?;
        let mut supervisors = locked(&self.supervisors);
        let most = self.policy.limits.commands;
        if supervisors.running() >= most as usize {
            return Err(Code::Busy.because(format!(
                "{most} commands are running. Wait for one, or end one with shell_cancel."
            )));
        }
        let scratch = self.logs.scratch(keeper).map_err(failed)?;
        if !matches!(mechanism, Mechanism::Bubblewrap(_)) {
            // The system may have cleaned `/tmp` since the sandbox started.
            short_paths::link_to(&scratch.join("tmp"));
        }
        let grants = self.journal.grants();
        // A sandbox holds the folders themselves, so it is of no use once one has been replaced.
        let folders =
            grants.roots_on_disk().map(|(root, _)| root.to_owned()).chain([scratch.join("tmp")]);
        let folders: Vec<_> = folders.collect();
        let sandbox = supervisors.sandbox_of(keeper, &folders, || {
            let (setup, variables) = self.plan_sandbox(mechanism, hosts, scratch)?;
            let (session, tell) = (keeper.to_owned(), self.on_connection.clone());
            let supervisor =
                Supervisor::start(helper, &setup, self.logs.clone(), move |it| tell(&session, it))?;
            Ok(Sandbox::new(supervisor, variables, setup.home.map(|it| it.path.to_path_buf())))
        });
        let sandbox = sandbox.map_err(failed)?;
        program.variables.splice(0..0, sandbox.variables.iter().cloned());
        let (process, control) = self.logs.add(keeper, program.has_terminal).map_err(failed)?;
        let owner = TraceOwner {
            session: author.0.into(),
            tool: author.1.into(),
            command: process.id().into(),
            control: process.control_path().into(),
        };
        let assignment = Assignment {
            folder: process.folder.clone().into(),
            program,
            owner: Some(owner),
            timeout_ms,
        };
        sandbox.assign(&assignment, &process, control).map(|()| process).map_err(failed)
    }

    /// How a shell command would be confined, or why none can run.
    pub fn shell_mechanism(&self) -> Result<Mechanism> {
        let mechanism = self.mechanism()?;
        if mechanism == Mechanism::None && self.journal.fork_name().is_some() {
            return Err(Code::Unsupported.because("unconfined commands could leave the fork. Ask the user to set another `shell.confinement`."));
        }
        if matches!(mechanism, Mechanism::Seatbelt(_)) && self.journal.fork_name().is_some() {
            return Err(Code::Unsupported.because("commands cannot run in a fork under Seatbelt. Use the file tools there, or merge it first."));
        }
        #[cfg(target_os = "linux")]
        mechanism.check_fit_for_the_shell(&self.granted())?;
        Ok(mechanism)
    }

    fn plan_sandbox(
        &self,
        mechanism: Mechanism,
        hosts: AllowedHosts,
        scratch: PathBuf,
    ) -> io::Result<(Setup, Variables)> {
        let (policy, grants, granted) = (&self.policy, self.journal.grants(), self.granted());
        let is_confined = mechanism != Mechanism::None;
        let users_home = env::home_dir().filter(|it| it.is_absolute());
        let real_home = users_home.as_deref().filter(|_| !policy.hides_toolchains);
        let (mut view, mut path, mut unoffered) =
            (granted.clone(), environment::search_path(), Vec::new());

        let holdall = policy.holdall.as_ref().and_then(|it| it.canonicalize().ok());
        holdall.iter().filter(|it| !granted.shows(it)).for_each(|it| view.grant(it, Rule::Read));
        let first_root = grants.roots_on_disk().next();
        let outer_git_dir =
            first_root.filter(|_| !policy.hides_toolchains).and_then(|(root, access)| {
                let folder = outer_git_dir(root).filter(|it| !grants.is_in_a_root(it))?;
                // A fork has no layer over it.
                let may_change = access == Access::ReadWrite && self.journal.fork_name().is_none();
                view.grant(&folder, if may_change { Rule::Guard } else { Rule::Read });
                Some(folder)
            });

        // Programs that have been granted all of the user's home use that.
        let is_granted =
            |it: &&Path| !is_confined || granted.shows(it) && !View::system().shows(it);
        let mut home = Home::open(&self.logs.scratch(&self.home_name())?, grants)?;
        let home_path = real_home.filter(is_granted).unwrap_or(&home.path).to_owned();
        if let Some(in_the_system) =
            users_home.as_deref().filter(|it| it.parent().is_some() && !is_granted(it))
        {
            in_the_system
                .canonicalize()
                .iter()
                .filter(|it| !grants.is_in_a_root(it))
                .for_each(|it| view.hide(it));
        }
        let mut git =
            GitSettings { global: Vec::new(), hidden: grants.describe().hidden_in_first_root() };
        if let Some(real_home) = real_home.filter(|_| is_confined) {
            // Only the mediator can lend a cache, by copying what a command changes in it.
            let lends_caches = !matches!(mechanism, Mechanism::Seatbelt(_));
            home.offer_kits(real_home, &mut view, &granted, lends_caches);
            unoffered = offer_path(&path, real_home, &mut view, &granted);
            home.link_shown(real_home, &view);
            copy_settings(&home, real_home, &mut view);
            hide_credentials(real_home, &mut view, |it| {
                granted.0.contains_key(it) || grants.is_in_a_root(it)
            });
            if let (Ok(program), Some((root, _))) = (self.find_program("git"), first_root) {
                git.global = git::global_settings(&program, root);
            }
        } else if is_confined {
            // A folder that cannot be read would only hide the programs after it.
            path.retain(|folder| view.shows(folder));
            users_home.iter().for_each(|real_home| home.link_shown(real_home, &view));
        }
        git.write(&home, real_home);
        path.insert(0, environment::stand_ins(&scratch, holdall.as_deref(), &unoffered)?);
        path.extend(
            OWN_PROGRAMS.iter().map(|it| home.path.join(it)).filter(|_| home_path == home.path),
        );

        let mut setup = self.setup(mechanism, view, scratch, &[&home.path])?;
        let mut variables = environment::basics(&path, &home_path, &setup.tmp);
        let is_shown =
            |(_, value): &(OsString, OsString)| !is_confined || setup.view.shows(value.as_ref());
        variables.extend(environment::chosen(CERTIFICATES).into_iter().filter(is_shown));
        if real_home.is_some() {
            variables.extend(environment::chosen(CHOICES));
            variables.extend(environment::chosen(is_confined.then_some(SKIP_PYENV_REHASH)));
            variables.extend(kit_variables(|it| !is_confined || granted.lets_change(it)));
        }
        variables.extend(environment::chosen(&policy.env));
        setup.network =
            if policy.network || !is_confined { Network::Open } else { Network::Proxied(hosts) };
        outer_git_dir.iter().for_each(|it| setup.rules.add_folder(it));
        setup.outer_git_dir = outer_git_dir.map(Into::into);
        let real = real_home.unwrap_or(&home.path).to_owned().into();
        setup.home = Some(PrivateHome { real, path: home.path.into(), loans: home.loans });
        Ok((setup, variables))
    }

    /// A workspace's commands share a home for each set of grants, since those decide what is a link in it.
    /// No real session's name has a control character in it.
    fn home_name(&self) -> String {
        format!(
            "\nhome {:?}",
            (&self.policy.read, &self.policy.write, self.policy.hides_toolchains)
        )
    }
}
