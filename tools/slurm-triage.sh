#!/usr/bin/env bash
# Triages a folder on every node of a Slurm allocation and merges the reports here. Cores stay where they are, and no
# shared file system is needed: each report comes back on its task's standard output.
#
#   salloc -N 16 tools/slurm-triage.sh /var/crash/job42 --baseline known-crashes.txt --fail-on new
#
# FOLDER is a path on the nodes, in which %N is the node's name. OPTIONS apply to the merged report, whose exit status
# is this script's. $CORETRIAGE names the program if it is not on PATH; $NODE_OPTIONS go to it on each node.
set -euo pipefail

if (($# == 0)) || [[ -z ${SLURM_JOB_NODELIST:-} ]]; then
  echo "usage, under salloc or sbatch: $0 FOLDER [OPTIONS...]" >&2
  exit 2
fi
folder=$1
shift
export CORETRIAGE=${CORETRIAGE:-coretriage}
reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT

# Runs on a node. A folder that the job never made holds no crashes. Through the link, sources carry the node's name.
triage_node() {
  local folder options
  folder=$(realpath -m "${1//%N/$SLURMD_NODENAME}")
  read -ra options <<<"${NODE_OPTIONS:-}"
  scratch=$(mktemp -d) && cd "$scratch" || return
  trap 'rm -rf "$scratch"' EXIT
  if [[ -e $folder ]]; then
    ln -s "$folder" "$SLURMD_NODENAME"
  else
    echo "$SLURMD_NODENAME: there is no $folder" >&2
    mkdir "$SLURMD_NODENAME"
  fi
  # The report lists what could not be read, and the merge then exits 2.
  "$CORETRIAGE" --json "${options[@]}" "$SLURMD_NODENAME" || true
}

mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
((${#nodes[@]} > 0)) || exit 2
files=()
for node in "${nodes[@]}"; do
  files+=("$reports/$node.json")
  srun --nodes=1 --ntasks=1 --nodelist="$node" --overlap --input=none \
    bash -c "$(declare -f triage_node); triage_node \"\$1\"" bash "$folder" >"${files[-1]}" &
done
wait

# Each report is named, so that an empty or cut one from a lost node is an error and never a pass.
"$CORETRIAGE" "$@" "${files[@]}"
