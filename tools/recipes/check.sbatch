#!/usr/bin/env bash
#SBATCH --job-name=rankbench-check
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --no-kill
#SBATCH --time=01:00:00
#
# Runs each node alone and then in pairs, and prints the links and the nodes at fault. It drains none.
#   sbatch [OPTION...] check.sbatch [--duration=10m] [OPTION OF check...] [-- FLAG OF rankbench...]
# SLURM_MPI_TYPE has to suit the MPI: pmi2 for MPICH, pmix for Open MPI (see srun --mpi=list).
set -euo pipefail

rounds=3   # It takes two good partners to tell a bad node from a bad link, and one may be bad too.
minutes=15 # For a step, so that a node that hangs does not hold up the verdict on the others.
network=('--benchmark_filter=^(all_reduce/float32/sum/out_of_place/pipelined|pair_bandwidth/bandwidth)/'
  '--sizes=128M,256M,512M')

die() { echo "$*" >&2 && exit 2; }

options=() burn_in=() burn_in_minutes=0
while (($#)) && [[ $1 != -- ]]; do
  if [[ $1 =~ ^--duration=([1-9][0-9]{0,5})([smh])$ ]]; then
    declare -A unit=([s]=1 [m]=60 [h]=3600)
    burn_in=("$1") burn_in_minutes=$((BASH_REMATCH[1] * ${unit[${BASH_REMATCH[2]}]} / 60))
  elif [[ $1 == --duration* ]]; then
    die "Write the duration as in --duration=90s, 10m or 8h."
  else
    options+=("$1")
  fi
  shift
done
flags=(--backend=cuda "${@:2}") # Without it, a node that finds no GPU would measure its CPUs.

if ((${#burn_in[@]})) && end=$(date +%s --date="$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%e)" 2>/dev/null) &&
  ((end - $(date +%s) < 60 * (burn_in_minutes + minutes))); then
  die "The job could end before its verdict. Give sbatch --time=$((burn_in_minutes + 60))."
fi

if run=$(command -v rankbench-run); then
  bin=$(dirname "$(readlink -f "$run")")
elif [[ -x tools/run ]]; then
  bin=${RANKBENCH_BUILD:-$PWD/build}/bin
  tools/run --launcher='srun --nodes=1 --ntasks=1' --preset=health --version # Builds.
else
  die "Put an installed rankbench's bin/ on PATH, or submit from the checkout."
fi

# A job that Slurm starts again has the same number, and may have other nodes.
out=rankbench-check-$SLURM_JOB_ID${SLURM_RESTART_COUNT:+-$SLURM_RESTART_COUNT}
mkdir -p "$out/results/down"
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")

# launch STAGE NODE[,NODE] MINUTES FLAG...: in the background. check takes an empty file for a crash.
launch() {
  local count=1 result=$out/results/$1/$2.json
  if [[ $2 == *,* ]]; then count=2; fi
  mkdir -p "$out/results/$1" "$out/logs/$1"
  : >"$result"
  srun --nodes="$count" --nodelist="$2" --ntasks="$((count * SLURM_NTASKS_PER_NODE))" --cpu-bind=none \
    --no-kill=off --time="$3" "$bin/rankbench" --preset=health --benchmark_out="$result" "${@:4}" "${flags[@]}" \
    </dev/null >"$out/logs/$1/$2.log" 2>&1 &
}

# Waits for the launches, and leaves word for check of each node that Slurm has taken out of the job.
finish() {
  local left node
  wait
  left=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%N) && [[ $left ]] || return 0
  for node in $(printf '%s\n' "${nodes[@]}" | grep -vxFf <(scontrol show hostnames "$left")); do
    echo "Node failure on $node: Slurm has taken it out of the job" >"$out/results/down/$node.log"
  done
}

check() {
  rm -f "$out/failed.txt" "$out/again.txt"
  "$bin/rankbench-compare" check "$out/results" "${nodes[@]/#/--hosts=}" \
    --output="hostlist:$out/failed.txt" --output="reruns:$out/again.txt" "$@" "${options[@]}"
}

echo "Running ${#nodes[@]} nodes alone; the logs are in $out/logs"
for node in "${nodes[@]}"; do launch alone "$node" "$((minutes + burn_in_minutes))" "${burn_in[@]}"; done
finish
[[ $(find "$out/results/alone" -size +0 -type f) ]] || die "No node left a result; see $out/logs/alone."

# Rules for the pairs may match nothing yet, so only the last check may refuse its input.
check &>/dev/null || touch "$out/failed.txt"
mapfile -t good < <(printf '%s\n' "${nodes[@]}" | grep -vxFf <(tr , '\n' <"$out/failed.txt"))

# A round-robin tournament: in round r, i plays j if i + j = r modulo an odd number of seats. The one
# who would play itself meets the node without a seat, if there is one.
seats=$((${#good[@]} - 1 + ${#good[@]} % 2))
for ((round = 0; round < rounds && round < seats && ${#good[@]} > 1; round++)); do
  echo "Running pairs, round $((round + 1))"
  for ((i = 0; i < seats; i++)); do
    j=$(((seats + round - i) % seats))
    if ((i == j)); then j=$seats; fi
    if ((i < j && j < ${#good[@]})) && [[ ! -e $out/results/down/${good[i]}.log && ! -e $out/results/down/${good[j]}.log ]]; then
      launch "pairs$((round + 1))" "${good[i]},${good[j]}" "$minutes" "${network[@]}"
    fi
  done
  finish
done

# The pairs that check asks for may share a node, and then take turns.
check &>/dev/null || touch "$out/again.txt"
mapfile -t again <"$out/again.txt"
for ((round = 1; round <= rounds && ${#again[@]} > 0; round++)); do
  echo "Running pairs again, round $round"
  busy=, later=()
  for pair in "${again[@]}"; do
    if [[ $busy == *,"${pair%,*}",* || $busy == *,"${pair#*,}",* ]]; then
      later+=("$pair")
    else
      launch "again$round" "$pair" "$minutes" "${network[@]}"
      busy+=$pair,
    fi
  done
  finish
  again=("${later[@]}")
done

status=0
check --all --output="$out/report.html" --output="$out/report.json" || status=$?
((status < 2 || status == 3)) || exit "$status"
echo "Nodes to drain: $(grep . "$out/failed.txt" || echo none)"
exit "$status"
