#include "sampling/target/program.h"

#include "sampling/base/clock.h"
#include "sampling/target/crash_handler.h"
#include "sampling/target/signal_taker.h"

#include "sampling/base/descriptors.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct lp_program {
    char **command;
    char **environment, **instead;
    sigset_t blocked;
    struct sigaction on_child;
    struct rlimit descriptors;
    lp_relay *relay;
    off_t input_start; /* to rewind to; or -1 */
    int was_asked_to_end;
    int owed_signal;
    void (*prepare)(void *data);
    void *prepare_data;
    const lp_running *running; /* if there is no command */
    uint64_t end_ns;
    pid_t pid;
    int status; /* of the latest run that has ended */
    int gate;   /* a byte starts the program; then comes exec's errno, or end of file */
};

static void set_exec_error(GError **error, const char *name, int code)
{
    g_autofree char *found = code == ENOENT ? g_find_program_in_path(name) : NULL;
    const char *cause = g_strerror(code);
    if (found)
        cause = "its interpreter is missing; check its #! line, also for Windows line ends";
    else if (code == ENOENT && strchr(name, '\r'))
        cause = "its name has a carriage return; does the script have Windows line ends?";
    else if (code == ENOENT && g_regex_match_simple("^\\w+=", name, G_REGEX_RAW, 0))
        cause = "not found; set variables before lastprof, or put 'env' first";
    else if (code == ENOENT && !strchr(name, '/') && strchr(name, ' '))
        cause = "not found on PATH; give the program and its arguments without quotes around them";
    else if (code == ENOENT && !strchr(name, '/'))
        cause = g_file_test(name, G_FILE_TEST_EXISTS)
                    ? "not found on PATH; put ./ before it to run the one in this folder"
                    : "not found on PATH";
    g_set_error(error, LP_PROGRAM_ERROR,
                code == ENOENT ? LP_PROGRAM_NOT_FOUND : LP_PROGRAM_NOT_EXECUTABLE,
                "cannot run '%s': %s", name, cause);
}

/* A descriptor of ours must not land on a closed 0, 1 or 2, where messages would go into it. */
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
}

lp_program *lp_program_open(char **argv, size_t first, GError **error)
{
    fill_standard_descriptors();
    g_autoptr(lp_program) program = g_new0(lp_program, 1);
    program->command = argv + first;
    program->environment = g_get_environ();
    program->gate = -1;
    program->input_start = -1;
    sigprocmask(SIG_SETMASK, NULL, &program->blocked);
    /* If SIGCHLD is ignored, the kernel throws the exit status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &program->on_child);
    /* We need a descriptor per event and CPU. */
    getrlimit(RLIMIT_NOFILE, &program->descriptors);
    rlim_t most = program->descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    program->relay = lp_relay_open(argv, first, error);
    return program->relay ? g_steal_pointer(&program) : NULL;
}

void lp_program_watch(lp_program *program, const lp_running *running)
{
    program->running = *program->command ? NULL : running;
}

void lp_program_end_at(lp_program *program, uint64_t time_ns)
{
    program->end_ns = time_ns;
}

struct rusage lp_program_usage(const lp_program *program)
{
    struct rusage usage = {0};
    lp_add_usage_of(program->pid, &usage);
    return usage;
}

static void end_unstarted(lp_program *program)
{
    if (program->gate >= 0) {
        close(program->gate);
        kill(program->pid, SIGKILL);
        waitpid(program->pid, NULL, 0);
        program->gate = -1;
    }
}

static void end_helpers(lp_program *program)
{
    end_unstarted(program);
    g_clear_pointer(&program->relay, lp_relay_close);
}

void lp_program_close(lp_program *program)
{
    lp_rescue_with(NULL, NULL);
    end_helpers(program);
    g_strfreev(program->environment);
    g_free(program);
}

static void execute(const lp_program *program)
{
    setrlimit(RLIMIT_NOFILE, &program->descriptors);
    sigaction(SIGCHLD, &program->on_child, NULL);
    sigprocmask(SIG_SETMASK, &program->blocked, NULL);
    execvpe(program->command[0], program->command,
            program->instead ? program->instead : program->environment);
}

static _Noreturn void become_program(const lp_program *program, int gate)
{
    if (read(gate, &(char){0}, 1) == 1) {
        if (program->prepare)
            program->prepare(program->prepare_data);
        execute(program);
        send(gate, &(int){errno}, sizeof(int), MSG_NOSIGNAL);
    }
    _exit(LP_PROGRAM_FAILED);
}

void lp_program_become(lp_program *program, GError **error)
{
    end_helpers(program);
    /* What our own children and full disks have sent is not the program's business. */
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, SIGCHLD);
    sigaddset(&ours, SIGXFSZ);
    sigaddset(&ours, SIGPIPE);
    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0)
        continue;
    execute(program);
    set_exec_error(error, program->command[0], errno);
}

void lp_program_set_command(lp_program *program, char **command)
{
    program->command = command;
}

char **lp_program_environment(const lp_program *program)
{
    return program->environment;
}

void lp_program_set_environment(lp_program *program, char **environment)
{
    program->instead = environment;
}

void lp_program_set_preparation(lp_program *program, void (*prepare)(void *data), void *data)
{
    program->prepare = prepare;
    program->prepare_data = data;
}

gboolean lp_program_allow_reruns(lp_program *program, const char *option, GError **error)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0 &&
        (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED,
                    "%s runs the program again, but its standard input is a pipe, which cannot be "
                    "read twice; redirect it from a file, or add '< /dev/null'",
                    option);
        return FALSE;
    }
    program->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return TRUE;
}

pid_t lp_program_fork(lp_program *program, GError **error)
{
    if (program->running)
        return getpid();
    end_unstarted(program);
    if (program->input_start >= 0)
        lseek(STDIN_FILENO, program->input_start, SEEK_SET);
    int ends[2] = {-1, -1};
    program->pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (program->pid == 0) {
        close(ends[0]);
        become_program(program, ends[1]);
    }
    if (program->pid < 0) {
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, "cannot start a process: %s",
                    g_strerror(errno));
        close(ends[0]);
    } else {
        program->gate = ends[0];
    }
    close(ends[1]);
    return program->pid;
}

/* A launcher would end the whole job if this rank's lastprof died before its program. */
static void see_out(void *data)
{
    static const char text[] =
        "lastprof: warning: lastprof has broken down, perhaps for lack of "
        "memory; the program runs on, and what was written can be reported\n";
    lp_program *program = data;
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, text, sizeof text - 1);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    while (program->gate < 0 &&
           !lp_program_wait(program, (struct pollfd[LP_RELAY_FDS]){0}, LP_RELAY_FDS, 1000).ended)
        continue;
    _exit(lp_program_exit_alike(program->status));
}

gboolean lp_program_start(lp_program *program, GError **error)
{
    int code;
    if (program->running)
        return TRUE;
    send(program->gate, "", 1, MSG_NOSIGNAL);
    if (read(program->gate, &code, sizeof code) == sizeof code) {
        set_exec_error(error, program->command[0], code);
        return FALSE;
    }
    close(program->gate);
    program->gate = -1;
    lp_rescue_with(see_out, program);
    return TRUE;
}

static void offer_owed_signal(lp_program *program)
{
    pid_t taker = lp_signal_taker(program->pid, program->owed_signal);
    if (taker && kill(taker, program->owed_signal) == 0)
        program->owed_signal = 0;
}

/* Whether it has ended. /proc has its first thread's times only until it is reaped. */
static gboolean reap(lp_program *program, lp_program_state *state)
{
    siginfo_t info = {0};
    if (waitid(P_PID, program->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid)
        return FALSE;

    state->first_thread = lp_schedule_times_of(program->pid, program->pid);
    return wait4(program->pid, &program->status, WNOHANG, &state->usage) != 0;
}

lp_program_state lp_program_wait(lp_program *program, struct pollfd *fds, size_t count,
                                 int timeout_ms)
{
    enum { OFFER_PAUSE_MS = 100 };
    if (program->owed_signal)
        timeout_ms = (int)MIN((unsigned)timeout_ms, OFFER_PAUSE_MS);

    uint64_t end_ns = program->running && program->end_ns ? program->end_ns : G_MAXINT64;
    timeout_ms =
        (int)MIN((uint64_t)timeout_ms, (end_ns - MIN(lp_now_ns(), end_ns) + LP_MS - 1) / LP_MS);
    poll(fds, count, lp_relay_prepare(program->relay, fds, timeout_ms));
    /* A ring hangs up for good when its tasks are gone, or have become set-user-ID. */
    for (size_t i = LP_RELAY_FDS; i < count; i++)
        fds[i].fd = fds[i].revents & POLLHUP ? -1 : fds[i].fd;
    lp_program_state state = {.asked_to_end = lp_relay_dispatch(program->relay, program->pid)};
    if (state.asked_to_end)
        program->was_asked_to_end = state.asked_to_end;
    if (program->running)
        state.ended =
            state.asked_to_end || lp_now_ns() >= end_ns || lp_running_has_ended(program->running);
    else
        state.ended = reap(program, &state);
    state.status = program->status;

    state.time_warning = lp_relay_time_warning(program->relay);
    if (program->owed_signal && !state.ended)
        offer_owed_signal(program);
    return state;
}

int lp_program_was_asked_to_end(const lp_program *program)
{
    return program->was_asked_to_end;
}

int lp_program_take_time_warning(lp_program *program)
{
    int ending = lp_relay_dispatch(program->relay, 0);
    if (ending)
        program->was_asked_to_end = ending;
    return lp_relay_take_time_warning(program->relay);
}

void lp_program_signal_when_ready(lp_program *program, int number)
{
    program->owed_signal = number;
}

int lp_program_status(const lp_program *program)
{
    return program->status;
}

void lp_program_signal(const lp_program *program, int number)
{
    kill(program->pid, number);
}

/* All that we open is close-on-exec, which nothing inherited can be. */
static gboolean is_ours(int fd, const void *data G_GNUC_UNUSED)
{
    return fd <= STDERR_FILENO || fcntl(fd, F_GETFD) != 0;
}

void lp_program_release_streams(void)
{
    lp_close_descriptors(is_ours, NULL);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

int lp_program_exit_alike(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    fflush(NULL);
    /* A core of ours would overwrite the program's. A limit of 0 does not stop a piped one. */
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    return 128 + number; /* the first process of a container cannot kill itself */
}
