/* The measured program: started with everything that lastprof itself was started with. */
#pragma once

#include "sampling/target/attach.h"
#include "sampling/target/signal_relay.h"
#include "topology/process.h"

#include "sampling/target/error.h"
#include <sys/resource.h>

typedef struct lp_program lp_program;

/* Notes the environment, limits and signal state, so call it before anything changes them.
 * `argv` is main's, and the program's command starts at argv[first]. */
lp_program *lp_program_open(char **argv, size_t first, GError **error);

/* With no command, what runs already stands for the program: nothing is forked, and it "ends" with
 * status 0 when that does, at a signal such as Ctrl-C's, or at lp_program_end_at. */
void lp_program_watch(lp_program *program, const lp_running *running);
void lp_program_end_at(lp_program *program, uint64_t time_ns);

/* Of the program so far. */
struct rusage lp_program_usage(const lp_program *program);

/* Ends a process that was forked but never started. */
void lp_program_close(lp_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_program, lp_program_close)

/* What later forks run instead. It must outlive them. */
void lp_program_set_command(lp_program *program, char **command);

/* The one that lastprof was started with, and what later forks get instead, unless it is NULL. */
char **lp_program_environment(const lp_program *program);
void lp_program_set_environment(lp_program *program, char **environment);

/* What later forks do just before they execute the command; or NULL. */
void lp_program_set_preparation(lp_program *program, void (*prepare)(void *data), void *data);

/* Replaces lastprof itself with the program. Returns only if that fails. */
void lp_program_become(lp_program *program, GError **error);

/* Forks a process that waits for lp_program_start, so that counters can be attached first.
 * Returns its pid, or -1. May be called again once it has ended. */
pid_t lp_program_fork(lp_program *program, GError **error);

/* Makes every later fork rewind standard input. Fails if it is a pipe. `option` asks for this. */
gboolean lp_program_allow_reruns(lp_program *program, const char *option, GError **error);

/* From here on, if lastprof crashes, it still relays signals and ends as the program does. */
gboolean lp_program_start(lp_program *program, GError **error);

typedef struct {
    gboolean ended;
    int asked_to_end; /* the signal, if one like SIGTERM has just come */
    int time_warning; /* the signal, if one like SIGUSR1 has come so far */
    int status;       /* as from wait */
    struct rusage usage;
    lp_schedule_times first_thread; /* at its end */
} lp_program_state;

/* Relays signals until the program ends, one of the descriptors is readable or the time is up.
 * The array's first LP_RELAY_FDS entries are the function's own. */
lp_program_state lp_program_wait(lp_program *program, struct pollfd *fds, size_t count,
                                 int timeout_ms);

/* The signal, if lp_program_wait has ever said so; else 0. */
int lp_program_was_asked_to_end(const lp_program *program);

/* Between runs: the signal that has warned of the time limit, or 0. It is no longer passed on. */
int lp_program_take_time_warning(lp_program *program);

/* Sends the signal to the next run as soon as that can take it, so that it does not die of it. */
void lp_program_signal_when_ready(lp_program *program, int number);

/* The wait status of the latest run that has ended. */
int lp_program_status(const lp_program *program);

/* Only while it runs. */
void lp_program_signal(const lp_program *program, int number);

/* Lets go of every inherited descriptor but stderr, so that the other end sees it when the program
 * closes one. */
void lp_program_release_streams(void);

/* The exit status for a wait status. For death by a signal it does not return: it ends this
 * process by the same signal, without a core. */
int lp_program_exit_alike(int status);
