#!/usr/bin/env bash
# Checks format and lints all code. Needs the build folder that tools/test.sh configures.
set -euo pipefail
cd "$(dirname "$0")/.."

echo "== clang-format"
find include src tests tools \( -name '*.h' -o -name '*.cpp' \) -print0 | xargs -0 clang-format --dry-run --Werror

echo "== shellcheck"
find .ci tools testdata -type f \( -name '*.sh' -o -name '*.bash' -o -name '*.sbatch' -o -path .ci/run \) -print0 |
  xargs -0 shellcheck --external-sources

echo "== mypy and ruff"
/usr/bin/mypy --strict --cache-dir=build/mypy tools/benchmark
ruff=$(command -v ruff || echo build/ruff/bin/ruff)
# Debian 12 has no ruff.
if [ ! -x "$ruff" ] && command -v micromamba >/dev/null; then
  micromamba create -q -y -p "$PWD/build/ruff" -c conda-forge ruff >/dev/null || true
fi
if [ -x "$ruff" ]; then "$ruff" check --no-cache tools; else echo "ruff is not installed: skipped"; fi

echo "== clang-tidy"
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build/compile_commands.json | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build --quiet --config-file=.clang-tidy \
    --extra-arg=-fno-caret-diagnostics --extra-arg=-Wno-unknown-warning-option
echo "Lint is clean"
