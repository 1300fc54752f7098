#!/usr/bin/env bash
# devgauge on a Slurm cluster: a job array of shards, then a job that merges and gates them.
#
#   slurm.sh DEVICE FOLDER [OPTION...]     further options for `devgauge run`
#
# Waits, prints the gate's findings and exits with its code. The merged run is FOLDER/merged.
# FOLDER must be new, and on a file system that the nodes share. `devgauge` must be on PATH.
#
# From a commit's CI job, run a level:
#   SHARDS=1 slurm.sh acme "runs/$commit" --level inference --label "commit=$commit"
# At night, from cron, run `standard`:
#   17 2 * * * SHARDS=8 /path/to/slurm.sh acme "runs/$(date -I)"
set -euo pipefail

# EDIT these, or set them in the environment.
shards=${SHARDS:-4}
read -ra shard_options <<<"${SHARD_OPTIONS:---time=2:00:00}" # add --partition, --gres and so on
read -ra gate_job_options <<<"${GATE_JOB_OPTIONS:---time=0:30:00}"
read -ra gate_options <<<"${GATE_OPTIONS:-}" # such as: --baseline acme.baseline

export DEVGAUGE_REQUIRE_DEVICE=1

run_shard() {
  local count=$1 device=$2 folder=$3 status=0
  # With --resume, a task that Slurm requeues goes on where it stopped.
  devgauge run --device "$device" --shard "$SLURM_ARRAY_TASK_ID/$count" --resume \
    --out "$folder/shards/$SLURM_ARRAY_TASK_ID" "${@:4}" || status=$?
  # Failures (1) and a shard with nothing to attempt (4) are for the gate to judge.
  [[ $status == [014] ]] || exit "$status"
}

merge_and_gate() {
  # With a shard missing (1), the merged run is written as incomplete, and the gate fails it.
  devgauge merge "$1"/shards/* --out "$1/merged" || (($? == 1)) || exit 2
  devgauge report "$1/merged" --format html --out "$1/dashboard"
  devgauge gate "$1/merged" "${gate_options[@]}"
}

submit() {
  local device=${1:?usage: slurm.sh DEVICE FOLDER [OPTION...]} folder=${2:?name a new folder}
  local logs=${folder//%/%%} array status=0
  # An old shard must never stand in for one that did not run.
  mkdir -p "$(dirname "$folder")"
  mkdir "$folder" || exit 2

  array=$(sbatch --parsable --job-name "devgauge-$device" --array "1-$shards" \
    --output "$logs/shard-%a.log" --open-mode append "${shard_options[@]}" \
    "$0" --run-shard "$shards" "$@")
  # afterany, not afterok: a shard that dies must fail the gate, not leave it waiting for ever.
  sbatch --wait --job-name "devgauge-$device-gate" --dependency "afterany:${array%%;*}" \
    --output "$logs/gate.log" "${gate_job_options[@]}" "$0" --gate "$folder" || status=$?
  cat "$folder/gate.log"
  ((status == 0)) || echo "The shards' own output is in $folder/shard-*.log"
  exit "$status"
}

case ${1:-} in
  --run-shard) run_shard "${@:2}" ;;
  --gate) merge_and_gate "$2" ;;
  *) submit "$@" ;;
esac
