#!/usr/bin/env bash
# Installs what is missing, then builds with warnings as errors, runs the tests and lints.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

test_libraries=(libgtest-dev libgmock-dev libc6-dbg libdebuginfod1)
oracles=(gdb elfutils llvm python3 python3-dev python3-dbg cmark-gfm python3-numpy python3-jsonschema libxml2-utils chromium)
crash_makers=(clang lld g++-aarch64-linux-gnu qemu-user dwz debuginfod bzip2 lz4 xz-utils zip zstd)
install_missing "${build_packages[@]}" "${test_libraries[@]}" "${oracles[@]}" "${crash_makers[@]}" \
  clang-format clang-tidy shellcheck mypy dpkg-dev file zsh

# Debian has one Python. The tests of the others skip where conda-forge's cannot be had.
export CORETRIAGE_TEST_PYTHONS=${CORETRIAGE_TEST_PYTHONS:-/tmp/coretriage-pythons}
if command -v micromamba >/dev/null; then
  for version in 3.9 3.10 3.11 3.12 3.13; do
    [ -x "$CORETRIAGE_TEST_PYTHONS/$version/bin/python$version" ] ||
      micromamba create -q -y -p "$CORETRIAGE_TEST_PYTHONS/$version" -c conda-forge "python=$version" >/dev/null ||
      echo "Python $version could not be installed"
  done
fi

echo "== Build"
configure build -DCORETRIAGE_TESTS=ON -DCORETRIAGE_WERROR=ON
cmake --build build --parallel "$(nproc)"

echo "== Tests"
export CORETRIAGE_TEST_JSON_DIR=$root/build/test-json
rm -rf "$CORETRIAGE_TEST_JSON_DIR"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --progress --no-tests=error

echo "== JSON Schema"
outputs=("$CORETRIAGE_TEST_JSON_DIR"/*.json)
/usr/bin/python3 -W ignore -m jsonschema "${outputs[@]/#/--instance=}" docs/schema.json
echo "${#outputs[@]} outputs satisfy docs/schema.json"

tools/lint.sh
