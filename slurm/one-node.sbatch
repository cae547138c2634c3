#!/bin/bash
# One rank that drives all the GPUs it is given, and compiles on all its cores.
#   sbatch one-node.sbatch job.toml -o results.h5    # the arguments of `tutti tune`
#SBATCH --job-name=tutti
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60     # tutti saves on this warning before the time limit
#SBATCH --requeue
#SBATCH --open-mode=append   # restarts share one log
#SBATCH --ntasks=1
#SBATCH --gres=gpu:2
#SBATCH --cpus-per-task=16

tune=("${TUTTI:-tutti}" tune)
task=${SLURM_ARRAY_TASK_ID:-}
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${task:+_$task}
restarts=${SLURM_RESTART_COUNT:-0}
for word; do # a restart must resume, not overwrite; in an array, %a is the task
    if [[ $word != --overwrite ]] || ((restarts == 0)); then tune+=("${word//%a/${task:-%a}}"); fi
done

# Rank 0 notes its exit code here. srun's own is 1 if any compiler ran out of memory, and 137 if it killed a rank.
TUTTI_EXIT_FILE=$(mktemp "$PWD/.tutti-exit.XXXXXX" || mktemp) || exit
export TUTTI_EXIT_FILE
trap 'rm -f "$TUTTI_EXIT_FILE"' EXIT
trap true TERM

# srun passes the warning on to tutti. Some versions do not inherit --cpus-per-task.
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" "${tune[@]}"
status=$?
if read -r noted _ <"$TUTTI_EXIT_FILE"; then status=$noted; fi

# Where Slurm will not requeue this job, a new one follows it, with the options in this file.
follow() {
    SLURM_RESTART_COUNT=$((restarts + 1)) sbatch --export=ALL --dependency="afterany:$job" \
        ${task:+"--array=$task"} "$0" "$@"
}

# 75 means resumable; above 128, a rank was killed. A job that was cancelled stays so.
if (((status == 75 || status > 128) && restarts < ${TUTTI_MAX_RESTARTS:-10})); then
    if [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING* ]]; then
        scontrol requeue "$job" || follow "$@"
    elif [[ $(squeue --noheader --jobs="$job" --states=all --Format=Requeue:2,PreemptTime) == "0 "[0-9]* ]]; then
        follow "$@"
    fi
fi
exit "$status"
