#include "tests/unit.h"
#include "topology/rank.h"

#define STEP "SLURM_JOB_ID=88 SLURM_STEP_ID=2 SLURM_STEP_NUM_TASKS=7 "
#define TASK STEP "SLURM_PROCID=6 SLURM_LOCALID=0 SLURM_NODEID=3 SLURM_STEP_TASKS_PER_NODE=2(x3),1"
#define OPEN_MPI "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_RANK=1 "

static char *job_of(const char *variables)
{
    g_auto(GStrv) environment = g_strsplit(variables, " ", -1);
    return lp_rank_job(environment, 0);
}

static void each_launcher_gives_its_rank(void)
{
    static const char *const cases[][2] = {
        {OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=2 " TASK, "Open MPI 3/8 1/2"},
        {"PMI_RANK=1 PMI_SIZE=4 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=4", "PMI 1/4 1/4"},
        {"MV2_COMM_WORLD_RANK=2 MV2_COMM_WORLD_SIZE=3", "MVAPICH 2/3 -1/-1"},
        {"PALS_RANKID=9 PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=4 PMIX_RANK=9", "PALS 9/-1 1/4"},
        {"FLUX_TASK_RANK=5 FLUX_JOB_SIZE=6 FLUX_TASK_LOCAL_ID=2", "Flux 5/6 2/-1"},
        {"PMIX_RANK=6 " TASK, "PMIx 6/7 0/1"},
        {TASK, "Slurm 6/7 0/1"},
        {STEP "SLURM_PROCID=5 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=2(x3),1", "Slurm 5/7 -1/2"},
        {"PMI_RANK=4 PMI_SIZE=4", "PMI 4/-1 -1/-1"},
        {"SLURM_JOB_ID=88 SLURM_PROCID=0 SLURM_NTASKS=4", "none"},
        {"SLURM_PROCID=0 SLURM_STEP_ID=4294967290", "none"},
        {TASK " SLURM_PTY_PORT=4000", "none"},
        {"PMI_RANK=-1", "none"},
        {"PMI_RANK=", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) environment = g_strsplit(cases[i][0], " ", -1);
        lp_rank r;
        g_autofree char *found = lp_rank_detect(environment, &r)
                                     ? g_strdup_printf("%s %d/%d %d/%d", r.launcher, r.rank, r.size,
                                                       r.local_rank, r.local_size)
                                     : g_strdup("none");
        CHECK_TEXT(found, cases[i][1]);
    }
}

static void slurm_steps_keep_their_names(void)
{
    static const char *const cases[][2] = {
        {TASK, "88.2"},
        {TASK " PMI_RANK=6 PMI_SIZE=7", "88.2"},
        {TASK " PMIX_RANK=6 PMIX_NAMESPACE=slurm.pmix.88.2", "88.2"},
        {TASK " SLURM_RESTART_COUNT=1", "88.2-restart1"},
        /* This step only started another launcher's daemons. */
        {TASK " PMI_RANK=6 PMI_SIZE=64", "none"},
        {"PMI_RANK=0 PMI_SIZE=2", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *job = job_of(cases[i][0]);
        CHECK_TEXT(job ? job : "none", cases[i][1]);
    }
}

/* Under mpirun, only the ranks on other nodes are within a Slurm step. */
static void ranks_agree_and_launches_differ(void)
{
    g_autofree char *near = job_of(OPEN_MPI "PMIX_NAMESPACE=../1 SLURM_JOB_ID=88");
    g_autofree char *far = job_of(OPEN_MPI "PMIX_NAMESPACE=../1 " TASK);
    g_autofree char *later = job_of(OPEN_MPI "PMIX_NAMESPACE=../1 SLURM_JOB_ID=88 "
                                             "OMPI_MCA_orte_precondition_transports=5");
    REQUIRE(near && far && later);
    CHECK_TEXT(near, far);
    CHECK(!g_str_equal(near, later) && !strchr(near, '/'), "%s and %s", near, later);
}

TEST_MAIN(TEST(each_launcher_gives_its_rank), TEST(slurm_steps_keep_their_names),
          TEST(ranks_agree_and_launches_differ))
