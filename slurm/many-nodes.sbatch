#!/bin/bash
# One rank for each GPU, on several nodes. Only the first node needs the job's files.
#   sbatch many-nodes.sbatch job.toml -o results.h5    # the arguments of `tutti tune`
#SBATCH --job-name=tutti
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60     # tutti saves on this warning before the time limit
#SBATCH --requeue
#SBATCH --open-mode=append   # restarts share one log
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4  # the GPUs of a node
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=16   # the cores of a node, divided by its GPUs

tune=("${TUTTI:-tutti}" tune)
restarts=${SLURM_RESTART_COUNT:-0}
for word; do # a restart must resume, not overwrite
    if [[ $word != --overwrite ]] || ((restarts == 0)); then tune+=("$word"); fi
done

# Some versions of srun do not inherit --cpus-per-task.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" "${tune[@]}"
status=$?

# 75 means saved and resumable; above 128, a rank was killed. A job that was cancelled stays so.
if (((status == 75 || status > 128) && restarts < ${TUTTI_MAX_RESTARTS:-10})) &&
    [[ $(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T) == RUNNING* ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
