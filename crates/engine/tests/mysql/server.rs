//! A MySQL server that the test starts for itself, on a Unix socket in a temporary directory.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const START_TIMEOUT: Duration = Duration::from_secs(120);
/// The database in which every script starts.
pub const DATABASE: &str = "test";
/// They keep the server off the network, let it read any file, and skip the work that only durability needs.
const SERVER_OPTIONS: &str = "--skip-networking --mysqlx=OFF --local-infile=1 --secure-file-priv= --default-time-zone=+00:00 \
    --collation-server=utf8mb4_0900_ai_ci --skip-log-bin --performance-schema=OFF --innodb-file-per-table=OFF \
    --innodb-flush-method=nosync --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=OFF --innodb-stats-persistent=OFF";

pub struct Server {
    bin_directory: PathBuf,
    directory: TempDir,
    process: Child,
}

pub struct ClientOutput {
    pub exit_code: i32,
    /// Both output streams, in the order in which mysql wrote them.
    pub text: String,
}

impl Server {
    pub fn start() -> Self {
        let bin_directory =
            PathBuf::from(std::env::var_os("MYSQL_BIN").expect("run this through ./dev, or set MYSQL_BIN"));
        let directory = TempDir::new().unwrap();
        let format_path_option = |name: &str| format!("--{name}={}", directory.path().join(name).display());
        let build_command = || {
            let mut command = Command::new(bin_directory.join("mysqld"));
            command.env_clear().arg("--no-defaults").args(SERVER_OPTIONS.split(' '));
            command.args(["datadir", "socket", "pid-file", "log-error"].map(format_path_option));
            command
                .args((directory.path().metadata().unwrap().uid() == 0).then_some("--user=root"))
                .stdin(Stdio::null());
            command
        };
        let read_log = || std::fs::read_to_string(directory.path().join("log-error.err")).unwrap_or_default();
        assert!(build_command().arg("--initialize-insecure").status().unwrap().success(), "{}", read_log());
        let process = build_command().spawn().unwrap();
        let mut server = Self { bin_directory, directory, process };
        let deadline = Instant::now() + START_TIMEOUT;
        while server.run_client(&format!("CREATE DATABASE {DATABASE}"), &[]).exit_code != 0 {
            assert!(server.process.try_wait().unwrap().is_none(), "mysqld has exited");
            assert!(Instant::now() < deadline, "mysqld accepts no connection after {START_TIMEOUT:?}");
            std::thread::sleep(Duration::from_millis(100));
        }
        assert!(server.run_query("SELECT version()").starts_with("9.6"), "these tests are of MySQL 9.6");
        server
    }

    pub fn get_directory(&self) -> &Path {
        self.directory.path()
    }

    /// Runs `mysql ARGUMENTS < SCRIPT` in the server's directory.
    pub fn run_client(&self, script: &str, arguments: &[&str]) -> ClientOutput {
        let [script_path, output_path] = ["client.sql", "client.log"].map(|name| self.get_directory().join(name));
        std::fs::write(&script_path, script).unwrap();
        let output = File::create(&output_path).unwrap();
        let mut command = Command::new(self.bin_directory.join("mysql"));
        command.env_clear().current_dir(self.get_directory()).args([
            "--no-defaults",
            "--no-login-paths",
            "--protocol=socket",
        ]);
        command.arg(format!("--socket={}", self.get_directory().join("socket").display()));
        command.args(
            "--user=root --ssl-mode=DISABLED --unbuffered --local-infile --default-character-set=utf8mb4".split(' '),
        );
        command
            .args(arguments)
            .stdin(File::open(script_path).unwrap())
            .stdout(output.try_clone().unwrap())
            .stderr(output);
        let exit_code = command.status().unwrap().code().unwrap();
        ClientOutput { exit_code, text: String::from_utf8_lossy_owned(std::fs::read(output_path).unwrap()) }
    }

    /// Runs `script`, which must succeed, and returns its rows with tabs between their values.
    pub fn run_query(&self, script: &str) -> String {
        let output = self.run_client(script, &["--skip-column-names", DATABASE]);
        assert_eq!(output.exit_code, 0, "{}", output.text.lines().last().unwrap_or_default());
        output.text
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Its data is deleted next, so it needs no clean shutdown.
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
