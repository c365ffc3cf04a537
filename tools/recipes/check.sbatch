#!/usr/bin/env bash
#SBATCH --job-name=rankbench-check
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=01:00:00
#
# Runs the health preset on each node by itself, and prints the nodes to drain. It drains none.
# Submit from the checkout: sbatch [OPTION...] tools/recipes/check.sbatch [OPTION OF check...]
# SLURM_MPI_TYPE has to suit the MPI: pmi2 for MPICH, pmix for Open MPI (see srun --mpi=list).
set -euo pipefail

bin=${RANKBENCH_BUILD:-$PWD/build}/bin
out=rankbench-check-$SLURM_JOB_ID
tools/run --launcher='srun --nodes=1 --ntasks=1' --preset=health --version # Builds.
mkdir -p "$out/results" "$out/logs"

mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
for node in "${nodes[@]}"; do
  # The time limit keeps a node that hangs from holding up the verdict on the others.
  srun --nodes=1 --nodelist="$node" --ntasks="$SLURM_NTASKS_PER_NODE" --cpu-bind=none --time=15 \
    "$bin/rankbench" --preset=health --benchmark_out="$out/results/$node.json" \
    >"$out/logs/$node.log" 2>&1 &
done
wait

# A node that left no usable result is in no report.
drain=()
for node in "${nodes[@]}"; do
  "$bin/rankbench-compare" check "$out/results/$node.json" &>/dev/null || (($? == 1 || $? == 3)) || {
    echo "$node left no usable result; see $out/logs/$node.log"
    drain+=("$node")
  }
done

status=0
"$bin/rankbench-compare" check "$out/results" --output="$out/report.html" \
  --output="hostlist:$out/failed.txt" "$@" || status=$?
((status < 2 || status == 3)) || exit "$status"

if [[ -s $out/failed.txt ]]; then drain=("$(<"$out/failed.txt")" "${drain[@]}"); fi
((${#drain[@]} == 0)) || status=1
IFS=,
echo "Nodes to drain: ${drain[*]:-none}"
exit "$status"
