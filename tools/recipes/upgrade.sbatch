#!/usr/bin/env bash
#SBATCH --job-name=rankbench-upgrade
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=01:00:00
#
# Records each node by itself before a driver upgrade and after it, and then compares. See README.md.
#   sbatch [OPTION...] upgrade.sbatch before|after DIR [--launches=N | --budget=TIME] [FLAG OF rankbench...]
# SLURM_MPI_TYPE has to suit the MPI: pmi2 for MPICH, pmix for Open MPI (see srun --mpi=list).
set -euo pipefail
shopt -s nullglob

if (($# < 2)) || [[ $1 != before && $1 != after ]]; then
  echo "Usage: sbatch [OPTION...] upgrade.sbatch before|after DIR [--launches=N | --budget=TIME] [FLAG OF rankbench...]" >&2
  exit 2
fi
side=$1 dir=$2
shift 2
options=()
while [[ ${1-} == --launches=* || ${1-} == --budget=* ]]; do options+=("$1") && shift; done

if run=$(command -v rankbench-run); then
  bin=$(dirname "$(readlink -f "$run")")
elif [[ -x tools/run ]]; then
  bin=${RANKBENCH_BUILD:-$PWD/build}/bin
  tools/run --launcher='srun --nodes=1 --ntasks=1' "$@" --version # Builds.
else
  echo "Put an installed rankbench's bin/ on PATH, or submit from the checkout." >&2 && exit 2
fi

is_recorded() { # FOLDER
  local launches=("$1"/launch_*.json)
  ((${#launches[@]} > 0))
}

# The kernel's driver and the loaded libcuda, in the newest launch.
driver_of() { # FOLDER
  "$bin/rankbench-compare" export "$1" --format=prometheus 2>/dev/null | grep '^rankbench_run_info' |
    grep -oE '\b(driver|libcuda)_version="[^"]+"' || true
}

commas() { (IFS=, && echo "$*"); }

mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
for node in "${nodes[@]}"; do
  # A baseline cannot be recorded again after the upgrade, so none is ever replaced.
  if [[ $side == before ]] && is_recorded "$dir/before/$node"; then
    echo "$dir/before/$node already holds a baseline. Name another DIR, or other nodes." >&2 && exit 2
  elif [[ $side == after ]] && ! is_recorded "$dir/before/$node"; then
    echo "$node has no baseline in $dir/before. Give --nodelist the nodes that have one." >&2 && exit 2
  fi
done

mkdir -p "$dir/$side" "$dir/logs"
declare -A recorder
for node in "${nodes[@]}"; do
  if [[ -e $dir/$side/$node ]]; then
    mkdir -p "$dir/replaced"
    mv "$dir/$side/$node" "$dir/replaced/$side-$node-until-job-$SLURM_JOB_ID"
  fi
  # The time limit keeps a node that hangs from holding up the verdict on the others.
  "$bin/rankbench-compare" ab "${options[@]}" --out="$dir/$side/$node" -- \
    srun --nodes=1 --nodelist="$node" --ntasks="$SLURM_NTASKS_PER_NODE" --cpu-bind=none --time=15 \
    "$bin/rankbench" --preset=quick "$@" >"$dir/logs/$side-$node.log" 2>&1 &
  recorder[$node]=$!
done
status=0
for node in "${nodes[@]}"; do
  wait "${recorder[$node]}" || { status=1 && echo "$node did not run well; see $dir/logs/$side-$node.log"; }
done

if [[ $side == before ]]; then
  echo "After the upgrade, submit this with 'after' and --nodelist=$SLURM_JOB_NODELIST"
  exit "$status"
fi

gate=(--output="$dir/report.html")
if [[ -f $dir/gate.rules ]]; then gate+=(--rules="$dir/gate.rules"); fi
"$bin/rankbench-compare" "$dir/before" "$dir/after" "${gate[@]}" && verdict=0 || verdict=$?
if ((status == 0)); then status=$verdict; fi

# Such a node is unchanged, which says nothing of the new driver.
kept=()
for folder in "$dir"/after/*/; do
  node=$(basename "$folder")
  if is_recorded "$folder" && [[ $(driver_of "$folder") == "$(driver_of "$dir/before/$node")" ]]; then
    kept+=("$node")
  fi
done
if ((${#kept[@]} > 0)); then
  echo "Nodes that kept the old driver: $(commas "${kept[@]}")"
  if ((status == 0)); then status=3 && echo "UNDECIDED: the new driver was not judged on them."; fi
fi
exit "$status"
