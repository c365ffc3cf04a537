# shellcheck shell=bash
# Starts the ranks.

# spread_ranks HOSTS RANKS RANKS_PER_HOST: sets `placement` to "a:4,b:4" and `ranks` to the total.
spread_ranks() {
  local entries index count total=0 placed=()
  IFS=, read -ra entries <<<"$1"
  for index in "${!entries[@]}"; do
    if [[ ${entries[index]} == *:* ]]; then
      count=${entries[index]#*:}
    elif [[ $2 ]]; then
      count=$(($2 / ${#entries[@]} + (index < $2 % ${#entries[@]})))
    else
      count=$3
    fi
    ((count > 0)) || die "-n $2 leaves no rank for ${entries[index]}"
    placed+=("${entries[index]%:*}:$count")
    total=$((total + count))
  done
  [[ ${2:-$total} == "$total" ]] || die "-n is $2, but --hosts adds up to $total"
  placement=$(IFS=, && echo "${placed[*]}")
  ranks=$total
}

# Fills the array `command` with `mpiexec`, that of the MPI that was linked, for `ranks` and `placement`.
mpiexec_command() {
  local name
  have "$mpiexec" || die "the MPI that was linked has no mpiexec. Name a launcher, as in --launcher=srun."
  command=("$mpiexec" -n "$ranks")
  if [[ ! $("$mpiexec" --version 2>&1) =~ Open\ ?(MPI|RTE) ]]; then
    if [[ $placement ]]; then command+=(-hosts "$placement"); fi
    return
  fi
  command+=(--oversubscribe)
  if [[ $(id -u) == 0 ]]; then command+=(--allow-run-as-root); fi
  if [[ $placement ]]; then command+=(--host "$placement"); fi
  # Unlike MPICH, Open MPI hands on no variables to other hosts.
  local prefixes='BENCHMARK|CUBLAS|CUBLASLT|CUDA|CUDNN|FI|MKL|MLX5|NCCL|OFI_NCCL|OMP|PYTORCH|RDMAV|SHARP|TORCH|UCX'
  local whole_names='LD_LIBRARY_PATH|LD_PRELOAD|NVIDIA_TF32_OVERRIDE'
  for name in $(compgen -e); do
    if [[ $name =~ ^($prefixes)_|^($whole_names)$ ]]; then command+=(-x "$name"); fi
  done
}

# Variables reach a launcher of the user's choice too, and yield to its flags and to the user's own.
quieten_launchers() {
  # rankbench binds each rank near its GPU. Open MPI would give it one core for all its threads.
  export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
  export PRTE_MCA_hwloc_default_binding_policy=${PRTE_MCA_hwloc_default_binding_policy:-none}
  export SLURM_CPU_BIND=${SLURM_CPU_BIND:-none} I_MPI_PIN=${I_MPI_PIN:-0}
  export MV2_ENABLE_AFFINITY=${MV2_ENABLE_AFFINITY:-0}
  # Open MPI's banner about a non-zero status would bury rankbench's own message.
  export OMPI_MCA_orte_execute_quiet=${OMPI_MCA_orte_execute_quiet:-1}
}

# Runs a command and sets `status`. A signal that reaches only this script ends the ranks too.
launch() {
  local child
  "$@" &
  child=$!
  trap 'kill -TERM "$child" 2>/dev/null' HUP INT TERM
  while true; do
    status=0
    wait "$child" || status=$?
    kill -0 "$child" 2>/dev/null || break
  done
  trap - HUP INT TERM
}
