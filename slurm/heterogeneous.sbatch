#!/bin/bash
# Two GPU models, each with its own winner, and CPU nodes that compile for both.
#   sbatch heterogeneous.sbatch job.toml -o results.h5    # the arguments of `tutti tune`
#SBATCH --job-name=tutti
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60     # tutti saves on this warning before the time limit
#SBATCH --requeue
#SBATCH --open-mode=append   # restarts share one log
#SBATCH --partition=a100 --nodes=1 --ntasks-per-node=2 --gres=gpu:2 --cpus-per-task=8
#SBATCH hetjob
#SBATCH --partition=h100 --nodes=1 --ntasks-per-node=2 --gres=gpu:2 --cpus-per-task=8
#SBATCH hetjob
#SBATCH --partition=cpu --nodes=1 --ntasks-per-node=1 --cpus-per-task=64

tune=("${TUTTI:-tutti}" tune)
restarts=${SLURM_RESTART_COUNT:-0}
for word; do # a restart must resume, not overwrite
    if [[ $word != --overwrite ]] || ((restarts == 0)); then tune+=("$word"); fi
done

# Slurm 22.05's srun can hang once a heterogeneous PMIx step is over, so rank 0 also notes its exit code.
ending=$(mktemp) || exit
noting=(bash -c 'trap true USR1 TERM; "$@"; code=$?; ((SLURM_PROCID)) || echo $code >"$0"; exit $code' "$ending")

# One MPI job, with a part for each group above.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK_HET_GROUP_0" "${noting[@]}" "${tune[@]}" \
    : --cpus-per-task="$SLURM_CPUS_PER_TASK_HET_GROUP_1" "${tune[@]}" \
    : --cpus-per-task="$SLURM_CPUS_PER_TASK_HET_GROUP_2" "${tune[@]}" --compile-only &
launcher=$!
(until [[ -s $ending ]]; do sleep 1; done; sleep 10; kill -KILL "$launcher") &>/dev/null &
watchdog=$!
trap 'kill "$watchdog" 2>/dev/null; rm -f "$ending"' EXIT
wait "$launcher" || (code=$?; exit "$(grep . "$ending" || echo $code)")
status=$?

# 75 means saved and resumable; above 128, a rank was killed. A job that was cancelled stays so.
if (((status == 75 || status > 128) && restarts < ${TUTTI_MAX_RESTARTS:-10})) &&
    [[ $(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T) == RUNNING* ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
