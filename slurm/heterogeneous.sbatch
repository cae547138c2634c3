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
job=$SLURM_JOB_ID
restarts=${SLURM_RESTART_COUNT:-0}
for word; do # a restart must resume, not overwrite
    if [[ $word != --overwrite ]] || ((restarts == 0)); then tune+=("$word"); fi
done

# Rank 0 notes its exit code here. srun's own is 1 if any compiler ran out of memory, and 137 if it killed a rank.
TUTTI_EXIT_FILE=$(mktemp "$PWD/.tutti-exit.XXXXXX" || mktemp) || exit
export TUTTI_EXIT_FILE
trap 'rm -f "$TUTTI_EXIT_FILE"' EXIT
trap true TERM

# One MPI job, with a part for each group above. The MPI type is the site's; SLURM_MPI_TYPE names another.
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK_HET_GROUP_0" "${tune[@]}" \
    : --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK_HET_GROUP_1" "${tune[@]}" \
    : --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK_HET_GROUP_2" "${tune[@]}" --compile-only &
# Slurm 22.05's srun can hang once a heterogeneous PMIx step is over.
launcher=$!
(until grep -q ended "$TUTTI_EXIT_FILE"; do sleep 1; done; sleep 10; kill -KILL "$launcher") &>/dev/null &
watchdog=$!
trap 'kill "$watchdog" 2>/dev/null; rm -f "$TUTTI_EXIT_FILE"' EXIT
wait "$launcher" || wait "$launcher" # SIGTERM cuts the first one short
status=$?
if read -r noted _ <"$TUTTI_EXIT_FILE"; then status=$noted; fi

# Where Slurm will not requeue this job, a new one follows it, with the options in this file.
follow() { SLURM_RESTART_COUNT=$((restarts + 1)) sbatch --export=ALL --dependency="afterany:$job" "$0" "$@"; }

# 75 means resumable; above 128, a rank was killed. A job that was cancelled stays so.
if (((status == 75 || status > 128) && restarts < ${TUTTI_MAX_RESTARTS:-10})); then
    if [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING* ]]; then
        scontrol requeue "$job" || follow "$@"
    elif [[ $(squeue --noheader --jobs="$job" --states=all --Format=Requeue:2,PreemptTime) == "0 "[0-9]* ]]; then
        follow "$@"
    fi
fi
exit "$status"
