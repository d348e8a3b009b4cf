# shellcheck shell=bash
# Finds the tools, or installs them in the user's cache folder, where every checkout can use them.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/rushlight
WASM=wasm32-unknown-unknown
RUST_VERSION=1.96.0
BINDGEN_VERSION=$(sed -n 's/^wasm-bindgen = { version = "=\([^"]*\)".*/\1/p' Cargo.toml)
SPLIT_VERSION=$(sed -n 's/^wasm_split_helpers = "=\([^"]*\)"/\1/p' www/Cargo.toml)

step() { echo "==> $*" >&2; }
has() { command -v "$1" >/dev/null; }
fail() {
  echo "$*" >&2
  exit 1
}

# installed NAME COMMAND...: runs COMMAND once, with the tool's folder in $folder, and puts the
# tool on the path. An install that was cut off starts again.
installed() {
  local folder=$CACHE/$1
  shift
  if [[ ! -e $folder/.complete ]]; then
    step "Installing ${folder##*/}"
    rm -rf "$folder"
    mkdir -p "$CACHE"
    "$@" >&2
    touch "$folder/.complete"
  fi
  PATH=$folder/bin:$PATH
}

from_conda() { micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@"; }
from_pip() { python3 -m venv "$folder" && "$folder/bin/pip" install --quiet "$@"; }
from_cargo() {
  # These tools run for seconds, so a quick build beats an optimised one.
  CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_LTO=off \
    cargo install --locked --quiet --root "$folder" "$@"
}

need_rust() {
  if has rustc && [[ -d $(rustc --print target-libdir --target $WASM) ]]; then
    return
  elif has micromamba; then
    installed "rust-$RUST_VERSION" from_conda "rust=$RUST_VERSION" "rust-std-$WASM=$RUST_VERSION"
  elif has rustup; then
    rustup target add $WASM
  else
    fail "Rushlight needs Rust with the $WASM target. Install rustup (https://rustup.rs) or micromamba, and run this again."
  fi
}

need_node() {
  if ! has npm || ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; then
    has micromamba || fail "Rushlight needs Node.js 20 or later (https://nodejs.org). Install it and run this again."
    installed nodejs from_conda "nodejs>=20"
  fi
  if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
    step "Installing the npm packages"
    npm ci --ignore-scripts --no-audit --no-fund --loglevel error >&2
  fi
}

need_tools() {
  need_rust
  need_node
  installed "wasm-split-$SPLIT_VERSION" from_cargo wasm_split_cli_support --version "$SPLIT_VERSION" --features build-binary
  [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $BINDGEN_VERSION" ]] ||
    installed "wasm-bindgen-$BINDGEN_VERSION" from_cargo wasm-bindgen-cli --version "$BINDGEN_VERSION" --bin wasm-bindgen
}

need_linters() {
  need_rust
  need_node
  has python3 || fail "The linters need Python 3. Install it and run this again."
  local list=.launcher/linters.txt
  installed "linters-$(cksum <$list | cut -d' ' -f1)" from_pip --requirement $list
  if ! has shellcheck; then
    has micromamba || fail "The linters need shellcheck. Install it and run this again."
    installed shellcheck from_conda shellcheck
  fi
}

# find_browser VARIABLE NAME...: exports the path of the first program found.
find_browser() {
  local variable=$1 name path
  shift
  for name in "${!variable:-}" "$@"; do
    if path=$(command -v "$name"); then
      export "$variable=$path"
      return
    fi
  done
  return 1
}

# from_apt VARIABLE PROGRAM [PACKAGE...]
from_apt() {
  if [[ $(id -u) != 0 ]] || ! has apt-get; then
    fail "The browser tests need $2. Install it, or set $1 to its path."
  fi
  step "Installing $2"
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes "${@:2}" >/dev/null
  find_browser "$1" "$2"
}

need_firefox() {
  find_browser FIREFOX firefox-esr firefox /Applications/Firefox.app/Contents/MacOS/firefox ||
    from_apt FIREFOX firefox-esr
}

need_browser() {
  find_browser CHROMIUM chromium chromium-browser google-chrome \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" ||
    from_apt CHROMIUM chromium fonts-liberation fonts-dejavu-core fonts-noto-core
}
