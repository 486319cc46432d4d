#!/usr/bin/env bash
# Checks format and lints all code. Needs the build folder that tools/test.sh configures.
set -euo pipefail
cd "$(dirname "$0")/.."

echo "== clang-format"
find include src tests tools \( -name '*.h' -o -name '*.cpp' \) -print0 | xargs -0 clang-format --dry-run --Werror

echo "== shellcheck"
find .ci tools testdata -type f \( -name '*.sh' -o -name '*.bash' -o -name '*.sbatch' -o -path .ci/run \) -print0 |
  xargs -0 shellcheck --external-sources

echo "== clang-tidy"
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build/compile_commands.json | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build --quiet --config-file=.clang-tidy \
    --extra-arg=-fno-caret-diagnostics --extra-arg=-Wno-unknown-warning-option
echo "Lint is clean"
