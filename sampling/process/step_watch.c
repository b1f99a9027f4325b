#include "sampling/process/step_watch.h"

#include "recording/intern.h"
#include "sampling/base/clock.h"
#include "topology/process.h"

#include <sys/stat.h>
#include <unistd.h>

#define SCRIPT_PAUSE_NS (20 * LP_MS)
#define LAUNCH_PAUSE_NS (5 * LP_MS)
#define LAUNCH_NS (2 * LP_SECOND)

/* After so many steps, brief ones without samples are only counted, by their program. */
enum { MOST_SINGLE_STEPS = 500 };

enum { MOST_COMMAND_BYTES = 1024, MOST_LOOKS = 20 };

typedef struct lp_watched_step {
    lp_step_record record;
    char *command;
    GHashTable *ranks; /* the set of those that were found in it, from 1; or NULL */
    unsigned holders, leaders, looks_left;
    gboolean is_needed; /* something in the recording refers to it, or shows it */
    gboolean is_logged; /* its command is that of the launch log */
} step;

struct lp_step_watch {
    lp_writer *writer;
    lp_launch_log *log;
    GPtrArray *living;   /* of step */
    GHashTable *by_job;  /* a job's name -> the step of its ranks, if no launcher's is */
    GHashTable *tallies; /* an interned program -> lp_step_record, since the last launch */
    uint64_t own_pipes[3];
    uint64_t steps_made, launched_ns;
    unsigned spawned_worlds;
    gboolean has_shell;
};

static const char *const shells[] = {"sh",  "bash", "dash", "ash",     "ksh",     "ksh93", "mksh",
                                     "zsh", "csh",  "tcsh", "bsd-csh", "busybox", "fish",  NULL};

/* They only run the command that follows them. */
static const char *const prefixes[] = {"env",     "time",    "timeout",  "nice",
                                       "nohup",   "ionice",  "stdbuf",   "setsid",
                                       "taskset", "numactl", "lastprof", NULL};

static step *hold(step *s)
{
    s->holders++;
    return s;
}

static void release(void *data)
{
    step *s = data;
    if (--s->holders > 0)
        return;

    g_free(s->command);
    g_clear_pointer(&s->ranks, g_hash_table_unref);
    g_free(s);
}

static uint64_t pipe_of(pid_t pid, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
    g_autofree char *target = g_file_read_link(path, NULL);
    if (!target)
        return LP_STREAM_UNSEEN;
    if (!g_str_has_prefix(target, "pipe:["))
        return LP_STREAM_NO_PIPE;
    return g_ascii_strtoull(target + strlen("pipe:["), NULL, 10);
}

lp_step_watch *lp_step_watch_new(lp_writer *writer, lp_launch_log *log)
{
    lp_step_watch *watch = g_new(lp_step_watch, 1);
    *watch = (lp_step_watch){
        .writer = writer,
        .log = log,
        .living = g_ptr_array_new_with_free_func(release),
        .by_job = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release),
        .tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        watch->own_pipes[fd] = pipe_of(getpid(), fd);
    return watch;
}

void lp_step_watch_free(lp_step_watch *watch)
{
    g_ptr_array_unref(watch->living);
    g_hash_table_unref(watch->by_job);
    g_hash_table_unref(watch->tallies);
    g_free(watch);
}

void lp_step_member_fork(lp_step_member *child, const lp_step_member *parent, uint64_t time_ns)
{
    *child = (lp_step_member){.since_ns = time_ns};
    if (parent && parent->step)
        child->step = hold(parent->step);
}

void lp_step_member_clear(lp_step_member *member)
{
    g_clear_pointer(&member->step, release);
    member->leads = FALSE;
}

uint64_t lp_step_member_use(const lp_step_member *member)
{
    if (!member->step)
        return 0;

    member->step->is_needed = TRUE;
    return member->step->record.id;
}

void lp_step_member_note_remote_shell(lp_step_member *member)
{
    if (member->step)
        member->step->record.traits |= LP_STEP_USES_REMOTE_SHELL;
}

static void put(const lp_step_watch *watch, step *s)
{
    s->is_needed = TRUE;
    s->record.command = s->command;
    lp_writer_put(watch->writer, LP_STEP, &s->record);
}

static void tally(const lp_step_watch *watch, const lp_step_record *brief)
{
    lp_step_record *sum = g_hash_table_lookup(watch->tallies, brief->program);
    if (!sum) {
        sum = g_new(lp_step_record, 1);
        *sum = (lp_step_record){.id = brief->id,
                                .program = brief->program,
                                .from_ns = brief->from_ns,
                                .to_ns = brief->from_ns,
                                .input = LP_STREAM_NO_PIPE,
                                .output = LP_STREAM_NO_PIPE};
        g_hash_table_insert(watch->tallies, (void *)brief->program, sum);
    }

    sum->count++;
    sum->to_ns += brief->to_ns - brief->from_ns;
    lp_writer_put(watch->writer, LP_STEP, sum);
}

static void take_logged_command(const lp_step_watch *watch, step *s)
{
    gboolean may_be_logged = watch->log && s->record.traits & LP_STEP_LAUNCHES && !s->is_logged;
    char *command = may_be_logged ? lp_launch_log_take(watch->log, (pid_t)s->record.pid) : NULL;
    if (!command)
        return;

    g_free(s->command);
    s->command = command;
    s->is_logged = TRUE;
    s->record.traits |= LP_STEP_FOLLOWED;
    put(watch, s);
}

static void end(lp_step_watch *watch, step *s, uint64_t time_ns)
{
    s->record.to_ns = MAX(time_ns, s->record.from_ns);
    take_logged_command(watch, s);

    gboolean is_brief = s->record.to_ns - s->record.from_ns < LP_BRIEF_STEP_NS;
    if (is_brief && !s->is_needed && !s->record.traits && s->record.id > MOST_SINGLE_STEPS)
        tally(watch, &s->record);
    else
        put(watch, s);
    g_ptr_array_remove_fast(watch->living, s);
}

void lp_step_watch_exit(lp_step_watch *watch, lp_step_member *member, uint64_t time_ns)
{
    if (member->leads && --member->step->leaders == 0)
        end(watch, member->step, time_ns);
    member->leads = FALSE;
}

static void lead(lp_step_watch *watch, lp_step_member *member, step *s)
{
    lp_step_member_clear(member);
    member->step = hold(s);
    member->leads = TRUE;
    s->record.from_ns = MIN(s->record.from_ns, member->since_ns);
    s->record.to_ns = 0;
    if (s->leaders++ == 0)
        g_ptr_array_add(watch->living, hold(s));
}

static void begin(lp_step_watch *watch, lp_step_member *member, pid_t pid, const char *program)
{
    step *s = g_new0(step, 1);
    s->record = (lp_step_record){.id = ++watch->steps_made,
                                 .program = lp_intern_text(program),
                                 .pid = pid,
                                 .from_ns = member->since_ns,
                                 .count = 1};
    s->looks_left = MOST_LOOKS;
    lead(watch, member, s);
}

static void mark_launch(lp_step_watch *watch, step *s, uint64_t time_ns)
{
    s->record.traits |= LP_STEP_LAUNCHES;
    watch->launched_ns = time_ns;
    g_hash_table_remove_all(watch->tallies);
}

static gboolean is_in_launch(const lp_step_member *member)
{
    return member->step && member->step->record.traits & LP_STEP_LAUNCHES;
}

void lp_step_watch_exec(lp_step_watch *watch, lp_step_member *member, const lp_execution *exec)
{
    if (is_in_launch(member))
        return;

    /* A shell may have run for hours before it replaces itself. */
    if (!member->since_ns || exec->time_ns > member->since_ns + LP_BRIEF_STEP_NS)
        member->since_ns = exec->time_ns;

    g_autofree char *binary = g_path_get_basename(exec->program);
    gboolean launches = lp_launcher_kind_of((char *[]){(char *)exec->name, NULL}) != LP_NO_LAUNCHER;
    gboolean is_shell = g_strv_contains(shells, binary);
    gboolean is_remote = lp_is_remote_shell(exec->name); /* a site's may be a script */
    gboolean only_runs_others =
        !launches && !is_remote && (is_shell || g_strv_contains(prefixes, exec->name));
    if (only_runs_others && !member->step) {
        watch->has_shell |= is_shell;
        return;
    }

    if (launches && member->leads) {
        member->since_ns = exec->time_ns;
        lp_step_watch_exit(watch, member, exec->time_ns);
    }
    if (launches || !member->step)
        begin(watch, member, exec->pid, exec->name);

    if (launches)
        mark_launch(watch, member->step, exec->time_ns);
    else if (is_remote)
        lp_step_member_note_remote_shell(member);
}

static char *command_of(pid_t pid)
{
    g_auto(GStrv) words = lp_process_strings(pid, "cmdline");
    if (!words[0])
        return NULL;

    char *command = lp_command_text(words);
    if (strlen(command) > MOST_COMMAND_BYTES)
        memcpy(command + MOST_COMMAND_BYTES - 3, "...", sizeof "...");
    return command;
}

static uint64_t pipeline_end_of(const lp_step_watch *watch, pid_t pid, int fd)
{
    uint64_t found = pipe_of(pid, fd);
    for (size_t i = 0; found != LP_STREAM_UNSEEN && i < G_N_ELEMENTS(watch->own_pipes); i++)
        if (found == watch->own_pipes[i])
            return LP_STREAM_NO_PIPE;
    return found;
}

/* An exec is reported before the new arguments can be read, so it may take a second look. */
static void look_at(const lp_step_watch *watch, step *s)
{
    pid_t pid = (pid_t)s->record.pid;
    s->looks_left--;
    if (!s->command && !(s->command = command_of(pid)))
        return;

    s->looks_left = 0;
    s->record.input = pipeline_end_of(watch, pid, STDIN_FILENO);
    s->record.output = pipeline_end_of(watch, pid, STDOUT_FILENO);
}

void lp_step_watch_look(lp_step_watch *watch, uint64_t now_ns)
{
    for (unsigned i = 0; i < watch->living->len; i++) {
        step *s = watch->living->pdata[i];
        if (s->looks_left)
            look_at(watch, s);
        take_logged_command(watch, s);

        const lp_step_record *known = lp_writer_find(watch->writer, LP_STEP, &s->record.id);
        gboolean is_due =
            s->is_needed || s->record.traits || now_ns >= s->record.from_ns + LP_BRIEF_STEP_NS;
        gboolean is_outdated = !known || known->traits != s->record.traits || known->to_ns ||
                               (s->command && !known->command);
        if (is_due && is_outdated)
            put(watch, s);
    }
}

uint64_t lp_step_watch_pause_ns(const lp_step_watch *watch, uint64_t now_ns)
{
    if (watch->launched_ns && now_ns < watch->launched_ns + LAUNCH_NS)
        return LAUNCH_PAUSE_NS;
    return watch->has_shell || watch->launched_ns ? SCRIPT_PAUSE_NS : UINT64_MAX;
}

/* The step that a rank seemed to be, before its environment was read. */
static void withdraw(lp_step_watch *watch, lp_step_member *member)
{
    step *s = member->step;
    if (!member->leads)
        return;

    s->record.count = 0;
    if (lp_writer_find(watch->writer, LP_STEP, &s->record.id))
        put(watch, s);
    g_ptr_array_remove_fast(watch->living, s);
}

/* Ranks whose launcher is not known, or that MPI_Comm_spawn has started, are a launch by the name
 * of their job. */
static void join_job(lp_step_watch *watch, lp_step_member *member, pid_t pid, char **environment,
                     uint64_t rank)
{
    lp_rank detected;
    lp_rank_detect(environment, &detected);
    char *job = lp_rank_job(environment, 0);
    if (!job)
        job = lp_rank_unnamed_job(environment, &detected);

    step *s = g_hash_table_lookup(watch->by_job, job);
    gboolean is_over =
        s && !s->leaders && g_hash_table_contains(s->ranks, GSIZE_TO_POINTER(rank + 1));
    if (s && s == member->step) {
        g_free(job);
        return;
    }

    withdraw(watch, member);
    if (s && !is_over) {
        lead(watch, member, s);
        g_free(job);
        return;
    }

    g_auto(GStrv) name = lp_process_strings(pid, "comm");
    begin(watch, member, pid, name[0] ? g_strchomp(name[0]) : "");
    mark_launch(watch, member->step, member->since_ns);
    if (lp_rank_is_spawned(environment)) {
        member->step->record.traits |= LP_STEP_SPAWNED;
        watch->spawned_worlds++;
    }
    g_hash_table_insert(watch->by_job, job, hold(member->step));
}

void lp_step_watch_rank(lp_step_watch *watch, lp_step_member *member, pid_t pid, char **environment,
                        const lp_rank_record *rank)
{
    if (!is_in_launch(member) || lp_rank_is_spawned(environment))
        join_job(watch, member, pid, environment, rank->rank);

    step *s = member->step;
    if (!s->ranks)
        s->ranks = g_hash_table_new(NULL, NULL);
    if (g_hash_table_add(s->ranks, GSIZE_TO_POINTER(rank->rank + 1)))
        lp_writer_put(watch->writer, LP_STEP_RANK, &(lp_step_rank_record){s->record.id, *rank});
}

unsigned lp_step_watch_spawned_worlds(const lp_step_watch *watch)
{
    return watch->spawned_worlds;
}
