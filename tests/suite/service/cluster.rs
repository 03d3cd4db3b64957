//! Replicas that share PostgreSQL, S3 and a volume.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, RwLock};
use std::{env, fs, thread};

use serde_json::{Value, json};

use super::{Caller, Service, tenant};
use crate::support::{Scratch, assert_has, eventually, files_under, piped, succeeded};

/// One test stops the database.
static DATABASE: RwLock<()> = RwLock::new(());

struct Cluster {
    scratch: Scratch,
    /// All tests share the servers, so each has a tenant of its own.
    tenant: String,
}

impl Cluster {
    fn new(more: &str) -> Self {
        let (tenant, scratch) = (format!("t{}", fastrand::u64(..)), Scratch::new());
        scratch.put(format!("{tenant}/app.py"), "def one():\n    return 1\n");
        let [database, bucket, endpoint] =
            ["TEST_DATABASE", "TEST_BUCKET", "TEST_S3_ENDPOINT"].map(|it| env::var(it).unwrap());
        let storage = format!(
            "[storage]\ndatabase_url = '{database}'\nbucket = '{bucket}'\nendpoint = '{endpoint}'\n"
        );
        scratch.put("../local.toml", self::tenant(&tenant, more));
        Self { scratch: scratch.configured(&(storage + &self::tenant(&tenant, more))), tenant }
    }

    fn replica(&self) -> (Service, Caller) {
        let service = Service::start(&self.scratch);
        let caller = service.bearer(&self.tenant).with("Holdall-Session: s");
        (service, caller)
    }

    fn command_line(&self) -> Scratch {
        self.scratch.with(&["--tenant", &self.tenant, "--session", "s"])
    }

    fn text(&self, path: &str) -> String {
        self.scratch.text(&format!("{}/{path}", self.tenant))
    }
}

#[test]
#[ignore = "needs the servers of `just with-servers`"]
fn an_edit_begun_on_a_replica_that_is_killed_is_committed_on_another() {
    let (_running, cluster) = (DATABASE.read(), Cluster::new(""));
    let ((first, one), (_second, other)) = (cluster.replica(), cluster.replica());
    assert_eq!(one.get("/readyz").status, 200);
    let long: Vec<_> = (0..12)
        .map(|_| std::iter::repeat_with(fastrand::alphanumeric).take(250).collect::<String>())
        .collect();
    assert_has(
        &one.write(&long.join("/"), "").unwrap_err(),
        "too-large: a path may have 2000 bytes",
    );
    one.write("notes", "old").unwrap();
    cluster.scratch.put(format!("{}/notes", cluster.tenant), "theirs");
    assert_has(&other.write("notes", "new").unwrap_err(), "stale: ");
    one.read("notes").unwrap();
    other.write("notes", "new").unwrap();

    let replace = json!({"file_path": "app.py", "action": "replace", "address": "one", "text": "def one():\n    return 2\n"});
    one.call("read_segments", json!({"file_path": "app.py", "view": "segment", "address": "one"}))
        .unwrap();
    one.call("edit_segments", replace).unwrap();
    drop(first);
    assert_has(&cluster.text("app.py"), "return 1");
    other
        .call("edit_segments", json!({"file_path": "app.py", "action": "verify", "commit": true}))
        .unwrap();
    assert_has(&cluster.text("app.py"), "return 2");
    cluster.replica().1.call("undo", json!({})).unwrap();
    assert_has(&cluster.text("app.py"), "return 1");

    cluster.scratch.put("report.txt", "the findings");
    cluster.command_line().run(&["artifacts", "push", "report.txt"]);
    assert_has(
        &other.call("grep", json!({"pattern": "findings", "path": "artifact://"})).unwrap(),
        "report.txt:1:",
    );
    let on_volume = files_under(&cluster.scratch.state_dir());
    assert!(
        !on_volume.iter().any(|it| it.ends_with("store.sqlite") || it.ends_with("report.txt")),
        "{on_volume:?}"
    );

    let mut forgetful = cluster.scratch.program(env!("CARGO_BIN_EXE_holdall"));
    assert!(
        !forgetful
            .args(["tenant", "erase", &cluster.tenant, "--yes"])
            .output()
            .unwrap()
            .status
            .success()
    );
    cluster.scratch.run(&["tenant", "erase", &cluster.tenant, "--yes"]);
    assert_has(&other.read("artifact://").unwrap(), "no artifacts");
    assert_eq!(cluster.command_line().run(&["log"]), "No changes.");
}

#[test]
#[ignore = "needs bubblewrap, and the servers of `just with-servers`"]
fn any_replica_follows_and_cancels_a_command() {
    let (_running, cluster) = (DATABASE.read(), Cluster::new("allow_shell = true"));
    let ((_first, one), (_second, other)) = (cluster.replica(), cluster.replica());
    let id =
        &one.json("shell", json!({"command": "echo begun; sleep 600", "wait_ms": 0}))["process_id"];
    let poll = || other.json("shell_poll", json!({"process_id": id, "wait_ms": 50}));
    eventually(|| poll().to_string().contains("begun"));
    assert_eq!(poll()["status"], "running");
    assert_eq!(
        other.read(&format!("artifact://executions/{}.log", id.as_str().unwrap())).unwrap(),
        "1|begun"
    );
    other.json("shell_cancel", json!({"process_id": id}));
    assert_eq!(
        one.json("shell_poll", json!({"process_id": id, "wait_ms": 50_000}))["status"],
        "cancelled"
    );
}

#[test]
#[ignore = "needs the servers of `just with-servers`"]
fn local_state_is_migrated_and_can_then_be_undone() {
    let (_running, cluster) = (DATABASE.read(), Cluster::new(""));
    let local = cluster.command_line();
    let run_locally = |arguments: &[&str]| {
        let options = ["--config", "../local.toml", "--tenant", &cluster.tenant, "--session", "s"];
        succeeded(
            local
                .program(env!("CARGO_BIN_EXE_holdall"))
                .args(options)
                .args(arguments)
                .output()
                .unwrap(),
        )
    };
    run_locally(&["edit", "app.py", "return 1", "return 2"]);
    run_locally(&["artifacts", "push", "../local.toml"]);
    local.run(&["write", "early", ""]);
    cluster.scratch.refused("exists", &["migrate"]);
    local.run(&["purge"]);
    run_locally(&["artifacts", "push", "../local.toml"]);
    local.run(&["read", "app.py"]);
    assert_has(&cluster.scratch.run(&["migrate"]), "copied; artifacts: 1");
    assert_has(&cluster.scratch.run(&["migrate"]), "copied before");
    assert_eq!(local.run(&["log"]), run_locally(&["log"]));
    fs::remove_dir_all(cluster.scratch.state_dir()).unwrap();
    let (_service, caller) = cluster.replica();
    assert_has(&caller.read("artifact://").unwrap(), "local.toml");
    caller.call("undo", json!({})).unwrap();
    assert_has(&cluster.text("app.py"), "return 1");
}

#[test]
#[ignore = "needs the servers of `just with-servers`"]
fn all_that_the_first_release_stored_in_postgresql_opens() {
    let (_running, database) = (DATABASE.read(), env::var("TEST_DATABASE").unwrap());
    let mut psql = Command::new("psql");
    psql.args(["--quiet", "--set", "ON_ERROR_STOP=1", &database]);
    succeeded(piped(psql, include_bytes!("../../fixtures/frozen/1/postgres.sql")));
    crate::frozen::assert_opens_whole(
        include_bytes!("../../fixtures/frozen/1/postgres.tar"),
        &format!("storage = {{ database_url = '{database}' }}"),
    );
}

#[test]
#[ignore = "needs the servers of `just with-servers`"]
fn a_database_that_restarts_under_load_costs_clear_errors_and_nothing_else() {
    let (_alone, cluster) = (DATABASE.write(), Cluster::new(""));
    let replicas = [cluster.replica(), cluster.replica()];
    let control = |arguments: &[&str]| {
        assert!(
            Command::new(env::var("TEST_PG_CTL").unwrap())
                .args(arguments)
                .status()
                .unwrap()
                .success()
        )
    };
    let (written, errors, is_over) =
        (Mutex::new(BTreeSet::new()), Mutex::new(Vec::new()), AtomicBool::new(false));
    let work = |writer: usize| {
        for number in (0..).take_while(|_| !is_over.load(Relaxed)) {
            let name = format!("load/{writer}-{number}");
            match replicas[writer % 2].1.write(&name, &name) {
                Ok(_) => drop(written.lock().unwrap().insert(name)),
                Err(error) => errors.lock().unwrap().push(error),
            }
        }
    };
    let goes_on = || {
        let before = written.lock().unwrap().len();
        eventually(|| written.lock().unwrap().len() > before + 20);
    };
    thread::scope(|scope| {
        (0..4).for_each(|writer| drop(scope.spawn(move || work(writer))));
        let driver = scope.spawn(|| {
            for mode in ["fast", "immediate"] {
                goes_on();
                control(&["stop", "--mode", mode]);
                eventually(|| replicas[0].1.get("/readyz").status == 503);
                control(&["start"]);
            }
            goes_on();
        });
        let outcome = driver.join();
        is_over.store(true, Relaxed);
        outcome.unwrap();
    });
    eventually(|| replicas[0].1.get("/readyz").status == 200);
    let (written, errors) = (written.into_inner().unwrap(), errors.into_inner().unwrap());
    assert!(!errors.is_empty());
    errors.iter().for_each(|error| assert_has(error, "the database is unavailable"));

    // What succeeded is on disk and in the history, and what failed is in neither.
    let log: Vec<Value> =
        serde_json::from_str(&cluster.command_line().run(&["log", "--json", "--limit", "100000"]))
            .unwrap();
    assert_eq!(
        log.iter()
            .map(|it| it["files"][0]["path"].as_str().unwrap().to_owned())
            .collect::<BTreeSet<_>>(),
        written
    );
    let on_disk = files_under(&cluster.scratch.root.join(&cluster.tenant).join("load"));
    assert_eq!(
        on_disk.iter().map(|it| fs::read_to_string(it).unwrap()).collect::<BTreeSet<_>>(),
        written
    );
}

#[test]
#[ignore = "needs the servers of `just with-servers`"]
fn the_configuration_for_kubernetes_starts() {
    let (_running, endpoint) = (DATABASE.read(), env::var("TEST_S3_ENDPOINT").unwrap());
    let ours = format!(
        "holdall\"\nendpoint = '{endpoint}'\ndatabase_url = '{}'",
        env::var("TEST_DATABASE").unwrap()
    );
    let config = include_str!("../../../docs/deploy/holdall.toml").replace("my-bucket\"", &ours);
    let service = Service::start(&Scratch::new().configured(&config));
    assert_eq!(
        [service.anyone().get("/readyz").status, service.anyone().list().status],
        [200, 401]
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the servers of `just with-servers`"]
fn a_fork_is_the_same_on_every_replica() {
    let (_running, cluster) = (DATABASE.read(), Cluster::new(""));
    let ((_first, one), (_second, other)) = (cluster.replica(), cluster.replica());
    super::check_forks_and_checkpoints(&one, &other);
    assert_eq!(cluster.text("a"), "1\n");
}

#[test]
#[ignore = "needs the servers of `just with-servers`"]
fn workspaces_made_at_run_time_are_the_same_on_every_replica() {
    let (_running, name) = (DATABASE.read(), format!("t{}", fastrand::u64(..)));
    let storage = format!("[storage]\ndatabase_url = '{}'", env::var("TEST_DATABASE").unwrap());
    super::run_time::check_life_cycle(
        &Scratch::new().configured(&(super::run_time::configuration() + &storage)),
        &name,
    );
}

#[test]
#[ignore = "needs the servers of `just with-servers`"]
fn the_database_is_reached_by_tls_and_by_the_variable_alone() {
    let (_running, scratch) = (DATABASE.read(), Scratch::new());
    let [url, authority] =
        ["TEST_DATABASE", "TEST_DATABASE_AUTHORITY"].map(|it| env::var(it).unwrap());
    // The server admits this user only by TLS.
    let url =
        url.replace("holdall@", "guarded@").rsplit_once('/').unwrap().0.to_owned() + "/guarded";
    let write = |query: &str| {
        let mut command = scratch.command(&["write", "a", query]);
        let output = command.env("HOLDALL_DATABASE_URL", format!("{url}{query}")).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    for query in ["", "?sslmode=prefer", &format!("?sslmode=verify-full&sslrootcert={authority}")] {
        write(query);
        assert_eq!(scratch.text("a"), query);
    }
    assert!(!files_under(&scratch.state_dir()).iter().any(|it| it.ends_with("store.sqlite")));
    assert_has(&write("?sslmode=require"), "UnknownIssuer");
    assert_has(&write("?sslmode=disable"), "no encryption");
    assert_has(&write("?sslrootcert=absent.pem"), "`sslrootcert` names absent.pem");
    assert_has(&write("?sslkey=a"), "unknown option `sslkey`");
}
