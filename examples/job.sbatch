#!/bin/bash
# sbatch job.sbatch ./imbalance [ARGUMENTS], with lastprof on PATH.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=2
#SBATCH --time=00:10:00

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

# The summary goes to the job's output; the recording and its plots go to profile-JOB.STEP/.
# In an array, -o profile-%A_%a names each folder for its task.
# Your site's MPI may need an option such as --mpi=pmix.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" lastprof run -o profile-%j -- "$@"
