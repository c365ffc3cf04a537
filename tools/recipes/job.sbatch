#!/usr/bin/env bash
#SBATCH --job-name=rankbench
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=01:00:00
#
# Usage: sbatch [OPTION...] job.sbatch [FLAG...]
# It uses the installed rankbench on PATH. Without one, submit from the checkout, which it then builds.
# SLURM_MPI_TYPE has to suit the MPI: pmi2 for MPICH, pmix for Open MPI (see srun --mpi=list).

run=$(command -v rankbench-run || command -v tools/run) || {
  echo "Put an installed rankbench's bin/ on PATH, or submit from the checkout." >&2
  exit 2
}
exec "$run" --launcher=srun --benchmark_out="rankbench-$SLURM_JOB_ID.json" "$@"
