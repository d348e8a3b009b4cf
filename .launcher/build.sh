# shellcheck shell=bash
# The four parts of a build. Each leaves its output in target/ or dist/.

CLI=target/release/rushlight
unset CARGO_TARGET_DIR

# The service worker lists the site's files by their hashes, so it follows every change of dist/.
list_site() {
  [[ ! -e dist/index.html || ! -e dist/models/index.json ]] || node .launcher/service-worker.js
}

build_cli() {
  step "Building the command line"
  cargo build --locked --release
}

# build_engine NAME FEATURES [RUSTC_FLAG...]: the flags reach this crate alone, so all four builds
# share their dependencies.
build_engine() {
  cargo rustc --locked --release --lib --crate-type cdylib --target "$WASM" \
    --no-default-features --features "$2" -- "${@:3}"
  wasm-bindgen --target web --no-typescript --remove-name-section \
    --out-dir target/package/engine --out-name "$1" "target/$WASM/release/rushlight.wasm"
}

build_package() {
  step "Building the JavaScript package"
  # Cargo keeps only the last of the four builds, so it cannot tell that they are up to date.
  local stamp=target/package/engine/.inputs inputs relaxed=-Ctarget-feature=+relaxed-simd
  inputs=$({
    rustc --version
    find crate/src crate/build.rs Cargo.toml Cargo.lock .cargo .launcher/build.sh -type f -exec cksum {} + | sort
  } | cksum)
  if [[ $(cat $stamp 2>/dev/null) != "$inputs" ]]; then
    # The first page waits for this one. The kernels inline what they need themselves, so less
    # inlining elsewhere makes it a quarter smaller and no slower.
    local small=(-Ccodegen-units=1 "-Cllvm-args=-inline-threshold=50 -inlinehint-threshold=100 -unroll-runtime=false")
    build_engine tables worker "${small[@]}"
    build_engine tables-relaxed worker "${small[@]}" $relaxed
    build_engine full worker,media,train,course
    build_engine full-relaxed worker,media,train,course $relaxed
    echo "$inputs" >$stamp
  fi
  node .launcher/build-id.js >target/package/build.js
  npx tsc --project crate/js
  cp crate/js/package.json LICENSE-* target/package/
  rm -rf dist/package
  mkdir -p dist
  cp -R target/package dist/package
  list_site
}

build_models() {
  step "Collecting the models"
  node .launcher/models.js "$CLI" "$@"
  list_site
}

build_page() {
  step "Building the page"
  cargo fetch --locked
  # Trunk empties its folder, so that must not be target/page, where Cargo builds the macros.
  trunk build --release --offline --log warn --dist "$PWD/target/site"
  mkdir -p dist
  find dist -maxdepth 1 -type f -delete
  cp -R target/site/. dist/
  list_site
}

# Its arguments are models to add to the site.
build_all() {
  need_tools
  build_cli
  build_package
  build_models "$@"
  build_page
}
