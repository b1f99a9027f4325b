#include "sampling/divert/diversion.h"

#include "sampling/divert/file_calls.h"
#include "sampling/divert/stand_ins.h"
#include "sampling/target/program.h"
#include "topology/process.h"
#include "topology/rank.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    lp_overlay *overlay;
    lp_withheld withheld;
} tracing;

/* Beside the launchers, these have a daemon run commands, which would write the real files. */
static const char *const remote_commands[] = {
    "ssh",    "rsh",       "scp",    "pdsh",    "clush",    "docker", "systemd-run",
    "sbatch", "salloc",    "sbcast", "scancel", "scontrol", "qsub",   "qrsh",
    "pbsdsh", "pbs_tmrsh", "bsub",   "blaunch", NULL};

/* The program's words among Valgrind's. */
static char **simulated_command(char **words)
{
    char **word = *words ? words + 1 : words;
    while (*word && **word == '-')
        word++;
    return *word ? word : NULL;
}

static gboolean on_exec(pid_t pid, void *data)
{
    const tracing *t = data;
    g_auto(GStrv) words = lp_process_strings(pid, "cmdline");
    char **command = simulated_command(words);
    if (!command)
        return TRUE;

    g_autofree char *name = g_path_get_basename(*command);
    if (lp_launcher_kind_of(command) == LP_REMOTE_LAUNCHER ||
        g_strv_contains(remote_commands, name))
        lp_overlay_fail(t->overlay,
                        "the program starts %s, whose work cannot be diverted; give a launcher "
                        "with --launcher, or use --simulate-in-place",
                        name);
    return !t->overlay->has_failed;
}

/* A launcher reads its input whether or not a rank wants it, and passes it on through a pipe. */
static gboolean reads_withheld(const tracing *t, const lp_syscall *call)
{
    int fd = (int)call->given[0];
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", call->tid, fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (!path)
        return FALSE;

    if (lp_is_stand_in(t->overlay, path)) {
        g_auto(GStrv) words = lp_process_strings(call->tid, "cmdline");
        char **command = simulated_command(words);
        return !command || lp_launcher_kind_of(command) == LP_NO_LAUNCHER;
    }

    if (fd != STDIN_FILENO || !t->withheld.standard_input || !g_str_has_prefix(path, "pipe:"))
        return FALSE;
    g_auto(GStrv) environment = lp_process_strings(call->tid, "environ");
    lp_rank rank;
    return lp_rank_detect_below(environment, &rank);
}

static gboolean on_syscall(lp_syscall *call, void *data)
{
    const tracing *t = data;
    if (call->number != SYS_read && call->number != SYS_readv)
        lp_divert_call(t->overlay, call);
    else if (reads_withheld(t, call))
        lp_overlay_fail(t->overlay, "the program reads from a terminal or a pipe, which cannot be "
                                    "read twice; give it a file, or add '< /dev/null'");
    return !t->overlay->has_failed;
}

static void start_tracer(tracing *t)
{
    g_autoptr(GArray) calls = lp_file_calls();
    if (t->withheld.any)
        g_array_append_vals(calls, (lp_traced_call[]){{SYS_read, 0}, {SYS_readv, 0}}, 2);

    lp_tracer_options options = {(lp_traced_call *)calls->data, calls->len, on_syscall, on_exec, t};
    if (!lp_tracer_start(&options))
        lp_overlay_fail(t->overlay, "cannot trace the program on %s, to divert its writes: %s",
                        g_get_host_name(), g_strerror(errno));
}

/* The kernel would write one straight into the working folder. */
static void forgo_core_dumps(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_CORE, &limit);
    limit.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &limit);
}

void lp_divert(void *diversion)
{
    const lp_diversion *asked = diversion;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    forgo_core_dumps();

    g_autoptr(lp_overlay) overlay = lp_overlay_open(asked->scratch_dir);
    tracing t = {overlay, lp_stand_in(overlay, asked->is_rank)};
    if (!overlay->has_failed && !asked->only_descriptors)
        start_tracer(&t);

    if (overlay->has_failed)
        _exit(LP_PROGRAM_FAILED);
}
