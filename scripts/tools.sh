# shellcheck shell=bash
# Finds or installs the pinned tools. All but the browsers, pgloader and rustup's Rust go in one cache directory, outside the checkout.

RUST_VERSION=1.100.1
NODE_VERSION=26
CLANG_VERSION=22
POSTGRES_VERSION=18
GECKODRIVER_VERSION=0.37
MYSQL_VERSION=9.6
PGLOADER_VERSION=3.6.9
TOOLS="${DRYLOAD_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/dryload}"

has_command() { command -v "$1" >/dev/null; }

fail() {
  echo "dev: $*" >&2
  exit 1
}

# install_from_conda DIRECTORY PACKAGE...: fails if there is no conda to install with.
install_from_conda() {
  local prefix="$TOOLS/$1" conda
  shift
  if [[ ! -e "$prefix/.complete" ]]; then
    conda=$(command -v micromamba mamba conda | head -n 1)
    [[ -n "$conda" ]] || return 1
    rm -rf "$prefix"
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" || return 1
    touch "$prefix/.complete"
  fi
  PATH="$prefix/bin:$PATH"
}

# install_from_apt PACKAGE...: fails unless this is root on a system with apt.
install_from_apt() {
  has_command apt-get && ((EUID == 0)) && apt-get update --quiet && apt-get install --yes --quiet --no-install-recommends "$@"
}

need_rust() {
  if has_command rustup; then
    rustup toolchain install "$RUST_VERSION" --no-self-update --profile minimal \
      --component clippy,rustfmt --target wasm32-unknown-unknown
    export RUSTUP_TOOLCHAIN="$RUST_VERSION"
  else
    install_from_conda "rust-$RUST_VERSION" "rust=$RUST_VERSION" "rust-std-wasm32-unknown-unknown=$RUST_VERSION" ||
      fail "Rust $RUST_VERSION is needed. Install rustup first."
  fi
}

# The command must have exactly the same version as the library.
need_wasm_bindgen() {
  local version
  version=$(grep -A 1 '^name = "wasm-bindgen"$' Cargo.lock | sed -n 's/^version = "\(.*\)"/\1/p')
  if [[ ! -x "$TOOLS/wasm-bindgen-$version/bin/wasm-bindgen" ]]; then
    cargo install wasm-bindgen-cli --version "$version" --debug --locked --root "$TOOLS/wasm-bindgen-$version"
  fi
  PATH="$TOOLS/wasm-bindgen-$version/bin:$PATH"
}

# SQLite is C, and only clang compiles that to wasm. It stays off the PATH, so that native builds keep their compiler.
need_clang() {
  local path="$PATH"
  install_from_conda "clang-$CLANG_VERSION" "clang=$CLANG_VERSION" "llvm-tools=$CLANG_VERSION" || true
  has_command clang && has_command llvm-ar || fail "Install clang and llvm-ar, or micromamba, first."
  CC_wasm32_unknown_unknown=$(command -v clang) AR_wasm32_unknown_unknown=$(command -v llvm-ar)
  export CC_wasm32_unknown_unknown AR_wasm32_unknown_unknown
  PATH="$path"
}

# Sets POSTGRES_BIN. The server will not run as root, so for root it goes where an unprivileged user can reach it.
need_postgres() {
  local path="$PATH" TOOLS="$TOOLS"
  ((EUID != 0)) || TOOLS=/var/cache/dryload
  if [[ -z "${POSTGRES_BIN:-}" ]]; then
    install_from_conda "postgresql-$POSTGRES_VERSION" "postgresql=$POSTGRES_VERSION" || true
    has_command initdb || fail "Install micromamba, or set POSTGRES_BIN to PostgreSQL $POSTGRES_VERSION's bin directory."
    POSTGRES_BIN=$(dirname "$(command -v initdb)")
  fi
  export POSTGRES_BIN
  PATH="$path"
}

# Sets MYSQL_BIN.
need_mysql() {
  local path="$PATH"
  if [[ -z "${MYSQL_BIN:-}" ]]; then
    install_from_conda "mysql-$MYSQL_VERSION" "mysql-server=$MYSQL_VERSION" "mysql-client=$MYSQL_VERSION" ||
      fail "Install micromamba, or set MYSQL_BIN to MySQL $MYSQL_VERSION's bin directory."
    MYSQL_BIN=$(dirname "$(command -v mysqld)")
  fi
  export MYSQL_BIN
  PATH="$path"
}

need_pgloader() {
  has_command pgloader || install_from_apt pgloader ||
    fail "pgloader $PGLOADER_VERSION is needed, and installing it takes root. On Debian or Ubuntu: sudo apt-get install pgloader"
}

need_node() {
  if ! has_command node || (($(node --print 'parseInt(process.versions.node)') < NODE_VERSION)); then
    install_from_conda "node-$NODE_VERSION" "nodejs=$NODE_VERSION" || fail "Install Node.js $NODE_VERSION or later first."
  fi
  if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
    npm ci --no-audit --no-fund
  fi
}

# Sets CHROMIUM to the system's browser, or else leaves it empty and has Playwright fetch its own.
need_chromium() {
  if [[ -z "${CHROMIUM:-}" ]] && ! has_command chromium; then
    install_from_apt chromium || true
  fi
  CHROMIUM="${CHROMIUM:-$(command -v chromium google-chrome | head -n 1 || true)}"
  export CHROMIUM
  [[ -n "$CHROMIUM" ]] || npx playwright install chromium
}

# Sets FIREFOX to the system's browser, and puts its WebDriver server on the PATH.
need_firefox() {
  if [[ -z "${FIREFOX:-}" ]]; then
    has_command firefox || has_command firefox-esr || install_from_apt firefox-esr ||
      fail "Install Firefox, or set FIREFOX to its executable."
    FIREFOX=$(command -v firefox || command -v firefox-esr)
  fi
  export FIREFOX
  has_command geckodriver || install_from_conda "geckodriver-$GECKODRIVER_VERSION" "geckodriver=$GECKODRIVER_VERSION" ||
    fail "Install geckodriver, or micromamba, first."
}

# WebKitGTK has no headless mode, so it also needs a virtual X server.
need_webkit() {
  { has_command WebKitWebDriver && has_command Xvfb; } || install_from_apt webkit2gtk-driver xvfb ||
    fail "WebKitGTK is needed, and installing it takes root. On Debian or Ubuntu: sudo apt-get install webkit2gtk-driver xvfb"
}
