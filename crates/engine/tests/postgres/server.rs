//! A PostgreSQL server that the test starts for itself, on a Unix socket in a temporary directory.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const NOBODY_ID: u32 = 65_534;

pub struct Server {
    bin_directory: PathBuf,
    directory: TempDir,
    is_root: bool,
}

pub struct ProcessOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run_process(command: &mut Command, input: &str) -> ProcessOutput {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // psql may stop before it has read all of its input.
        scope.spawn(move || drop(stdin.write_all(input.as_bytes())));
        child.wait_with_output().unwrap()
    });
    let decode = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    ProcessOutput {
        exit_code: output.status.code().unwrap(),
        stdout: decode(&output.stdout),
        stderr: decode(&output.stderr),
    }
}

impl Server {
    pub fn start(settings: &str) -> Self {
        let bin_directory =
            std::env::var_os("POSTGRES_BIN").expect("run this through ./dev, or set POSTGRES_BIN").into();
        let directory = TempDir::new().unwrap();
        let is_root = directory.path().metadata().unwrap().uid() == 0;
        if is_root {
            chown(directory.path(), Some(NOBODY_ID), Some(NOBODY_ID)).unwrap();
        }
        let server = Self { bin_directory, directory, is_root };
        server.run_control_program(
            "initdb",
            &["--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"],
        );
        let options = format!(
            "-h '' -k '{}' -p 5432 -c fsync=off -c timezone=UTC -c datestyle=iso,mdy {settings}",
            server.directory().display()
        );
        server.run_control_program("pg_ctl", &["start", "--wait", "--log=server.log", "-o", &options]);
        assert!(server.psql("SHOW server_version_num").stdout.starts_with("18"), "these tests are of PostgreSQL 18");
        server
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    fn run_control_program(&self, program: &str, arguments: &[&str]) {
        let mut command = Command::new(self.bin_directory.join(program));
        command.env_clear().args(["-D", "data"]).args(arguments).current_dir(self.directory());
        if self.is_root {
            command.uid(NOBODY_ID).gid(NOBODY_ID);
        }
        let output = run_process(&mut command, "");
        assert!(output.exit_code == 0 || std::thread::panicking(), "{program}: {}", output.stderr);
    }

    fn build_psql_command(&self) -> Command {
        let mut command = Command::new(self.bin_directory.join("psql"));
        command.env_clear().args("-X -A -t -v VERBOSITY=verbose -U test -d postgres -p 5432 -h".split(' '));
        command.arg(self.directory());
        command
    }

    pub fn psql(&self, script: &str) -> ProcessOutput {
        run_process(self.build_psql_command().args(["-f", "-"]), script)
    }

    /// Returns both output streams in `stdout`, in the order in which psql wrote them.
    pub fn run_psql_with_merged_output(&self, script: &str, arguments: &[&str]) -> ProcessOutput {
        let script_path = self.directory().join("driver.sql");
        std::fs::write(&script_path, script).unwrap();
        self.merge_output(
            self.build_psql_command().args(["-f", "-"]).args(arguments).stdin(File::open(script_path).unwrap()),
        )
    }

    /// The same for a psql that starts in `directory`, and whose `arguments` name what it runs.
    pub fn run_psql_in_directory(&self, directory: &Path, arguments: &[String]) -> ProcessOutput {
        self.merge_output(self.build_psql_command().args(arguments).current_dir(directory).stdin(Stdio::null()))
    }

    fn merge_output(&self, command: &mut Command) -> ProcessOutput {
        let output_path = self.directory().join("driver.log");
        let output = File::create(&output_path).unwrap();
        command.stdout(output.try_clone().unwrap()).stderr(output);
        let exit_code = command.status().unwrap().code().unwrap();
        let stdout = String::from_utf8_lossy(&std::fs::read(output_path).unwrap()).into_owned();
        ProcessOutput { exit_code, stdout, stderr: String::new() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.run_control_program("pg_ctl", &["stop", "--mode=immediate", "--wait"]);
    }
}
