# shellcheck shell=bash
# Timing and memory of one command. Every command is capped: a debugger can take the machine down.

capped() {
  (ulimit -v 12000000 && timeout 900 "$@")
}

# seconds RUNS COMMAND...: the median, with the files in the page cache.
seconds() {
  local runs=$1
  shift
  capped hyperfine --shell=none --style=none --ignore-failure --warmup=$((runs > 1)) --runs="$runs" \
    --export-json "${work:?}/timing.json" "$(printf '%q ' "$@")" 2>/dev/null
  jq '.results[0].median' "$work/timing.json"
}

# megabytes COMMAND...: the peak resident size of its largest process. Leaves the output in $work/output.
megabytes() {
  capped /usr/bin/time -f %M -o "$work/memory" "$@" >"$work/output" 2>/dev/null || true
  tail -n 1 "$work/memory" | awk '{ printf "%.0f", $1 / 1024 }'
}

ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'; }

milliseconds() { awk -v s="$1" 'BEGIN { printf "%.1f ms", s * 1000 }'; }
