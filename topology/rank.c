#include "topology/rank.h"

#include "topology/batch.h"
#include "topology/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Which batch system's variables reach every rank. Only such an ID may be part of a name. */
typedef enum { ANY_BATCH_ID, SLURMS_ID, NO_BATCH_ID } shared_id;

typedef struct {
    const char *name;
    const char *rank, *size, *local_rank, *local_size;
    const char *job; /* names the launch */
    /* Name that launch apart from an earlier one whose `job` was the same. The second differs
     * between nodes, so it serves only where there is one. */
    const char *salt, *node_salt;
    shared_id batch_id;
} launcher;

/* In order of trust: an outer launcher's variables stay in the environment of an inner one's
 * ranks. What a row lacks comes from later rows that agree on the rank. */
static const launcher launchers[] = {
    /* It sets Open MPI's variables too, and numbers its launches anew in each LSF job. */
    {"jsrun", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_RANK",
     "JSM_NAMESPACE_LOCAL_SIZE", .job = "PMIX_NAMESPACE"},
    /* The namespace comes from mpirun's host and process ID, which repeat in containers. */
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE", .job = "PMIX_NAMESPACE",
     .salt = "OMPI_MCA_orte_precondition_transports", .node_salt = "PMIX_SERVER_URI2",
     .batch_id = SLURMS_ID},
    {"PMI", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",
     .job = "I_MPI_HYDRA_UUID"},
    {"MVAPICH", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_LOCAL_SIZE", .job = "MPIRUN_ID", .batch_id = NO_BATCH_ID},
    /* mpiexec -pmi-port */
    {"Hydra", "PMI_ID", NULL, "MPI_LOCALRANKID", "MPI_LOCALNRANKS", .job = "I_MPI_HYDRA_UUID"},
    {"PALS", "PALS_RANKID", NULL, "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", .job = "PALS_APID",
     .salt = "SLURM_RESTART_COUNT"},
    {"ALPS", "ALPS_APP_PE", .job = "ALPS_APP_ID"},
    {"Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", .job = "FLUX_JOB_ID"},
    {"PMIx", "PMIX_RANK", .job = "PMIX_NAMESPACE", .salt = "SLURM_RESTART_COUNT",
     .batch_id = SLURMS_ID},
    {"Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", .job = "SLURM_STEP_ID",
     .salt = "SLURM_RESTART_COUNT"},
};

static const launcher *const slurm = &launchers[G_N_ELEMENTS(launchers) - 1];

static const struct {
    const char *program, *verb;
    lp_launcher_kind kind;
} commands[] = {
    {"mpirun", NULL, LP_LOCAL_LAUNCHER},  {"mpiexec", NULL, LP_LOCAL_LAUNCHER},
    {"orterun", NULL, LP_LOCAL_LAUNCHER}, {"prterun", NULL, LP_LOCAL_LAUNCHER},
    {"srun", NULL, LP_REMOTE_LAUNCHER},   {"aprun", NULL, LP_REMOTE_LAUNCHER},
    {"jsrun", NULL, LP_REMOTE_LAUNCHER},  {"flux", "run", LP_REMOTE_LAUNCHER},
};

static const char *text_of(char **environment, const char *variable)
{
    return variable ? g_environ_getenv(environment, variable) : NULL;
}

static int number_of(char **environment, const char *variable)
{
    const char *text = text_of(environment, variable);
    guint64 number;
    return text && g_ascii_string_to_unsigned(text, 10, 0, LP_MAX_RANKS, &number, NULL)
               ? (int)number
               : -1;
}

static gboolean has_terminal(void)
{
    int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

/* Every step that is started from the shell of `srun --pty` inherits SLURM_PTY_PORT, but only that
 * shell has the terminal. And a shell gives each command a process group of its own, whereas
 * `srun --pty lastprof` stays in the task's. */
static gboolean is_in_slurm_shell(char **environment)
{
    return text_of(environment, "SLURM_PTY_PORT") &&
           number_of(environment, "SLURM_TASK_PID") != getpgrp() && has_terminal();
}

static gboolean is_started_with(pid_t pid, const char *ending)
{
    g_auto(GStrv) words = lp_process_strings(pid, "cmdline");
    for (char **word = words; *word; word++)
        if (g_str_has_suffix(g_strchomp(*word), ending))
            return TRUE;
    return FALSE;
}

/* A script that was submitted from within a step has inherited that step's variables. It may have
 * replaced itself by another program, and /proc may hide its parent, slurmstepd. */
static gboolean is_in_slurm_script(char **environment)
{
    int task = number_of(environment, "SLURM_TASK_PID");
    return task > 0 && (is_started_with(task, "/slurm_script") ||
                        is_started_with(lp_process_stat_of(task).parent, ".batch]"));
}

/* Slurm gives rank 0 to the batch script and to an interactive shell too. The IDs of its special
 * steps are just below 2^32. */
static int slurm_rank(char **environment)
{
    if (number_of(environment, "SLURM_STEP_ID") < 0)
        return -1;

    int rank = number_of(environment, slurm->rank);
    if (rank == 0 && (is_in_slurm_shell(environment) || is_in_slurm_script(environment)))
        return -1;
    return rank;
}

/* srun --mpi sets the variables of other launchers. They add nothing to its own, and unlike those
 * they stay behind in the steps that this one starts. */
static gboolean is_set_by_srun(char **environment, const launcher *row)
{
    if (!text_of(environment, slurm->rank))
        return FALSE;
    if (g_str_equal(row->name, "PMI"))
        return text_of(environment, "PMI_JOBID") && !text_of(environment, row->local_rank);

    const char *job = text_of(environment, row->job);
    if (job && g_str_equal(row->name, "PALS"))
        return g_regex_match_simple("^[0-9]+\\.[0-9]+$", job, G_REGEX_RAW, 0);
    return job && g_str_equal(row->name, "PMIx") && g_str_has_prefix(job, "slurm.pmix.");
}

static int rank_in(char **environment, const launcher *row)
{
    if (row == slurm)
        return slurm_rank(environment);
    if (is_set_by_srun(environment, row))
        return -1;
    return number_of(environment, row->rank);
}

/* From a list such as "2(x3),1": three nodes with two tasks, then one with one. */
static int slurm_local_size(char **environment)
{
    const char *at = text_of(environment, "SLURM_STEP_TASKS_PER_NODE");
    for (long node = number_of(environment, "SLURM_NODEID"); at && node >= 0;) {
        char *rest;
        long tasks = strtol(at, &rest, 10);
        node -=
            g_str_has_prefix(rest, "(x") ? CLAMP(strtol(rest + 2, NULL, 10), 1, LP_MAX_RANKS) : 1;
        if (node < 0 && tasks > 0 && tasks <= LP_MAX_RANKS)
            return (int)tasks;
        at = (at = strchr(at, ',')) ? at + 1 : NULL;
    }
    return -1;
}

static void fill(int *field, int value)
{
    *field = *field < 0 ? value : *field;
}

gboolean lp_rank_detect(char **environment, lp_rank *rank)
{
    *rank = (lp_rank){NULL, -1, -1, -1, -1};
    for (const launcher *row = launchers; row <= slurm; row++) {
        int own = rank_in(environment, row);
        if (own < 0 || (rank->launcher && own != rank->rank))
            continue;
        rank->launcher = rank->launcher ? rank->launcher : row->name;
        rank->rank = own;
        fill(&rank->size, number_of(environment, row->size));
        fill(&rank->local_rank, number_of(environment, row->local_rank));
        fill(&rank->local_size, row == slurm ? slurm_local_size(environment)
                                             : number_of(environment, row->local_size));
    }
    rank->size = rank->size > rank->rank ? rank->size : -1;
    return rank->launcher != NULL;
}

gboolean lp_rank_detect_below(char **environment, lp_rank *rank)
{
    lp_rank own;
    return lp_rank_detect(environment, rank) &&
           !(lp_rank_detect(environ, &own) && own.launcher == rank->launcher &&
             own.size == rank->size);
}

unsigned lp_ranks_on_node(const lp_rank *rank)
{
    if (!rank || rank->local_size > 0)
        return rank ? rank->local_size : 1;
    int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
    return MAX(rank->size > 0 ? MIN(rank->size, cpus) : cpus, rank->local_rank + 1);
}

/* MPICH's Hydra names no job, but its proxy on every node is told where mpiexec listens. */
static char *hydra_address(GPid pid)
{
    for (; pid > 1; pid = lp_process_stat_of(pid).parent) {
        g_auto(GStrv) words = lp_process_strings(pid, "cmdline");
        for (char **word = words; *word && strstr(words[0], "pmi_proxy"); word++)
            if (g_str_equal(*word, "--control-port"))
                return g_strdup(word[1]);
    }
    return NULL;
}

/* Over ssh, Open MPI passes on only its own variables. In a Slurm job it uses srun, unless it is
 * told otherwise. */
static gboolean all_ranks_know_batch_id(char **environment, const launcher *row)
{
    if (row->batch_id != SLURMS_ID)
        return row->batch_id == ANY_BATCH_ID;

    const char *starter = text_of(environment, "PRTE_MCA_plm");
    if (!starter)
        starter = text_of(environment, "OMPI_MCA_plm");
    return text_of(environment, "SLURM_JOB_ID") && (!starter || g_str_equal(starter, "slurm"));
}

/* Begins with the batch job's ID, since users know their jobs by that. */
static char *in_batch_job(char **environment, const launcher *row, const char *name)
{
    g_autoptr(lp_batch) batch = lp_batch_detect(environment);
    if (batch && batch->id && all_ranks_know_batch_id(environment, row))
        return g_strconcat(batch->id, ".", name, NULL);
    return g_strdup(name);
}

static char *name_launch(char **environment, const launcher *row, const char *launch)
{
    int size = number_of(environment, row->size);
    gboolean has_one_node = size > 0 && size == number_of(environment, row->local_size);
    const char *salt = text_of(environment, row->salt);
    const char *node_salt = has_one_node ? text_of(environment, row->node_salt) : NULL;

    g_autofree char *whole =
        g_strdup_printf("%s %d %s %s", launch, size, salt ? salt : "", node_salt ? node_salt : "");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, whole, -1);
    hash[10] = '\0';
    return in_batch_job(environment, row, hash);
}

/* Steps are numbered anew after a requeue. */
static char *name_step(char **environment)
{
    const char *job = text_of(environment, "SLURM_JOB_ID");
    const char *restarts = text_of(environment, slurm->salt);
    if (!job)
        return NULL;
    return g_strconcat(job, ".", text_of(environment, slurm->job), restarts ? "-restart" : NULL,
                       restarts, NULL);
}

static char *find_job(char **environment, GPid parent)
{
    lp_rank rank;
    if (!lp_rank_detect(environment, &rank))
        return NULL;

    for (const launcher *row = launchers; row <= slurm; row++) {
        int size = number_of(environment, row->size);
        if (rank_in(environment, row) != rank.rank || (size >= 0 && size != rank.size))
            continue;
        if (row == slurm)
            return name_step(environment);

        g_autofree char *launch = g_strdup(text_of(environment, row->job));
        gboolean is_hydra = g_strcmp0(row->local_rank, "MPI_LOCALRANKID") == 0 &&
                            text_of(environment, row->local_rank);
        if (!launch && is_hydra)
            launch = hydra_address(parent);
        if (launch)
            return name_launch(environment, row, launch);
    }
    return NULL;
}

char *lp_rank_job(char **environment, GPid parent)
{
    char *job = find_job(environment, parent);
    return job ? g_strcanon(job, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._", '_') : NULL;
}

char *lp_rank_unnamed_job(char **environment, const lp_rank *rank)
{
    const launcher *row = launchers;
    while (row < slurm && row->name != rank->launcher)
        row++;

    g_autofree char *name = g_strdup_printf("unnamed-%d", MAX(rank->size, 0));
    return in_batch_job(environment, row, name);
}

gboolean lp_rank_may_lack_batch_variables(const lp_rank *rank)
{
    for (const launcher *row = launchers; row <= slurm; row++)
        if (row->name == rank->launcher)
            return row->batch_id != ANY_BATCH_ID && rank->local_size > 0 &&
                   rank->local_size < rank->size;
    return FALSE;
}

lp_launcher_kind lp_launcher_kind_of(char *const *command)
{
    g_autofree char *program = g_path_get_basename(command[0]);
    program[strcspn(program, ".")] = '\0'; /* mpirun.openmpi, mpiexec.hydra */
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(program, commands[i].program) &&
            (!commands[i].verb || g_strcmp0(command[1], commands[i].verb) == 0))
            return commands[i].kind;
    return LP_NO_LAUNCHER;
}

gboolean lp_is_remote_shell(const char *name)
{
    static const char *const names[] = {"ssh",    "rsh",         "pdsh",    "clush",
                                        "pbsdsh", "pbs_tmrsh",   "blaunch", "qrsh",
                                        "docker", "systemd-run", NULL};
    return g_strv_contains(names, name);
}

gboolean lp_rank_is_spawned(char **environment)
{
    return text_of(environment, "OMPI_PARENT_PORT") || number_of(environment, "PMI_SPAWNED") == 1;
}
