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
        /* Steps inherit these from the interactive shell that starts them. */
        {TASK " SLURM_PTY_PORT=4000", "Slurm 6/7 0/1"},
        {TASK " PMI_RANK=0 PMI_SIZE=1 PMI_JOBID=88.0", "Slurm 6/7 0/1"},
        {TASK " PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.88.0", "Slurm 6/7 0/1"},
        {TASK " PMI_RANK=1 PMI_SIZE=4 PMI_JOBID=88.0 MPI_LOCALRANKID=1", "PMI 1/4 1/-1"},
        {"PMI_ID=2 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=2", "Hydra 2/-1 0/2"},
        {"ALPS_APP_PE=12", "ALPS 12/-1 -1/-1"},
        {OPEN_MPI "JSM_NAMESPACE_RANK=3 JSM_NAMESPACE_SIZE=8", "jsrun 3/8 1/-1"},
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
        {TASK " PALS_RANKID=6 PALS_APID=88.2 SLURM_RESTART_COUNT=1", "88.2-restart1"},
        {TASK " SLURM_PTY_PORT=4000", "88.2"},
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

#define INTEL "PMI_SIZE=2 MPI_LOCALRANKID=0 I_MPI_HYDRA_UUID="
#define PRTE "OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=prterun-box-1@1 OMPI_COMM_WORLD_"
#define FLUX "FLUX_JOB_SIZE=2 FLUX_JOB_ID=f7 PMI_SIZE=2 "
#define JSRUN "JSM_NAMESPACE_SIZE=2 PMIX_NAMESPACE=1 "
#define MVAPICH "MV2_COMM_WORLD_SIZE=2 MPIRUN_ID="

static void every_launcher_names_its_launch(void)
{
    /* Two ranks of one launch, and one of a later launch. */
    static const char *const cases[][3] = {
        {INTEL "a PMI_RANK=0", INTEL "a PMI_RANK=1", INTEL "b PMI_RANK=0"},
        {PRTE "RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=2 PMIX_SERVER_URI2=a",
         PRTE "RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=2 PMIX_SERVER_URI2=a",
         PRTE "RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=2 PMIX_SERVER_URI2=b"},
        /* Each node has its own server, and ssh leaves the batch system's variables behind. */
        {PRTE "RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1 PMIX_SERVER_URI2=a PBS_JOBID=4.head",
         PRTE "RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=1 PMIX_SERVER_URI2=b",
         PRTE "RANK=0 SLURM_JOB_ID=5"},
        {PRTE "RANK=0 OMPI_MCA_plm=rsh SLURM_JOB_ID=4", PRTE "RANK=1 OMPI_MCA_plm=rsh",
         PRTE "RANK=0 SLURM_JOB_ID=5"},
        {FLUX "FLUX_TASK_RANK=0 PMI_RANK=0 FLUX_ENCLOSING_ID=fA",
         FLUX "FLUX_TASK_RANK=1 PMI_RANK=1 FLUX_ENCLOSING_ID=fA",
         FLUX "FLUX_TASK_RANK=0 PMI_RANK=0 FLUX_ENCLOSING_ID=fB"},
        {JSRUN "JSM_NAMESPACE_RANK=0 LSB_JOBID=4", JSRUN "JSM_NAMESPACE_RANK=1 LSB_JOBID=4",
         JSRUN "JSM_NAMESPACE_RANK=0 LSB_JOBID=5"},
        {MVAPICH "71 MV2_COMM_WORLD_RANK=0 SLURM_JOB_ID=4", MVAPICH "71 MV2_COMM_WORLD_RANK=1",
         MVAPICH "72 MV2_COMM_WORLD_RANK=0"},
        {"PALS_RANKID=0 PALS_APID=a-1", "PALS_RANKID=1 PALS_APID=a-1",
         "PALS_RANKID=0 PALS_APID=b-1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *first = job_of(cases[i][0]), *second = job_of(cases[i][1]);
        g_autofree char *later = job_of(cases[i][2]);
        REQUIRE(first && second && later);
        CHECK_TEXT(first, second);
        CHECK(!g_str_equal(first, later), "%s repeats a name", cases[i][2]);
    }
}

TEST_MAIN(TEST(each_launcher_gives_its_rank), TEST(slurm_steps_keep_their_names),
          TEST(ranks_agree_and_launches_differ), TEST(every_launcher_names_its_launch))
