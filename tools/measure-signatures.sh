#!/usr/bin/env bash
# Measures false splits and false merges of signatures on testdata/signatures/bugs.cpp, built four ways.
# Each core is read with and without the system's debug files.
#
#   tools/measure-signatures.sh [-v]     -v lists every bug's signature
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
coretriage=${CORETRIAGE:-$root/build/coretriage}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ulimit -c 0

# Prints the text of the one signature that a core has.
signature_of() {
  rm -f baseline
  "$coretriage" --baseline baseline --update-baseline "$1" >/dev/null 2>&1
  sed -n 's/^[0-9a-f]\{12\}  //p' baseline
}

for compiler in g++ clang++; do
  for level in -O0 -O2; do
    "$compiler" -std=c++17 -g "$level" -fstack-protector-strong -pthread -w "$root/testdata/signatures/bugs.cpp" -o bugs
    for bug in $(./bugs); do
      "$coretriage" run --artifacts cores -- ./bugs "$bug" >/dev/null 2>&1 || true
      cores=(cores/*.core)
      [[ -f ${cores[0]} ]] || { echo "$bug did not crash under $compiler $level" >&2; exit 1; }
      printf '%s\t%s\t%s\n' "$bug" "$compiler $level" "$(signature_of "${cores[0]}")"
      printf '%s\t%s\t%s\n' "$bug" "$compiler $level bare" "$(CORETRIAGE_DEBUG_PATH='' signature_of "${cores[0]}")"
      rm -r cores
    done
  done
done >signatures.tsv

awk -F '\t' -v verbose="${1:-}" '
  !($1 in variants) { order[++bugs] = $1 }
  !(($1, $3) in builds) { text[$1, ++variants[$1]] = $3; ++owners[$3] }
  { builds[$1, $3] = builds[$1, $3] " [" $2 "]" }
  END {
    for (b = 1; b <= bugs; ++b) {
      bug = order[b]
      shared = 0
      for (v = 1; v <= variants[bug]; ++v) shared = shared || owners[text[bug, v]] > 1
      splits += variants[bug] > 1
      merges += shared
      verdict = variants[bug] > 1 ? "split" : shared ? "merged" : "ok"
      if (verdict == "ok" && verbose != "-v") continue
      for (v = 1; v <= variants[bug]; ++v) {
        printf "%-6s %-28s %s%s\n", verdict, bug, text[bug, v], verdict == "split" ? builds[bug, text[bug, v]] : ""
      }
    }
    printf "%d bugs: %d have more than one signature, %d share one with another bug\n", bugs, splits, merges
  }' signatures.tsv
