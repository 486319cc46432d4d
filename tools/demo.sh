#!/usr/bin/env bash
# Installs what is missing, builds build/coretriage, and triages a host crash and an NPU crash.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"
build_program

cd "$root"
demo=build/demo
rm -rf "$demo" && mkdir -p "$demo"
g++ -g -O2 testdata/host/demo.cpp -o "$demo/app"

show() {
  printf '\n$ %s\n\n' "$*"
  "$@"
}

# `run` writes the core itself, so this works where the kernel writes none. It exits 1 because it finds a crash.
build/coretriage run --artifacts "$demo/crash" -- "$demo/app" >/dev/null 2>&1 || true
core=$(find "$demo/crash" -maxdepth 2 -type f -name '*core*' | head -n 1)
if [ -z "$core" ]; then
  echo "This machine allows neither ptrace nor core files, so there is no host crash to show:" >&2
  build/coretriage doctor >&2 || true
else
  show build/coretriage "$core" "$demo/app"
fi
show build/coretriage testdata/npu/scale_custom.core
