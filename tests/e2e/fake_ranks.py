"""Ranks whose launcher variables are set by hand, so that no MPI is needed."""
from harness import report

# launch N COMMAND...: N ranks at once, as step STEP of job 77; fails if one does.
LAUNCH = """
size=$1; shift
for rank in $(seq 0 $((size - 1))); do
  SLURM_JOB_ID=77 SLURM_STEP_ID=${STEP:-0} SLURM_STEP_NUM_TASKS=$size SLURM_PROCID=$rank \\
    SLURM_LOCALID=$rank SLURM_NODEID=0 SLURM_STEP_TASKS_PER_NODE=$size "$@" &
  ranks="$ranks $!"
done
for pid in $ranks; do wait "$pid" || status=$?; done
exit ${status:-0}
"""


def launcher(size):
    return "sh", "-c", LAUNCH, "launch", str(size)


def recorded_ranks(folder):
    return sorted(report(folder, "rank").values("rank"))
