/* What /proc says of a running process. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

/* One of its files, such as "environ", split at the NUL bytes; empty if it cannot be read. */
char **lp_process_strings(pid_t pid, const char *name);

/* Its "stat", or a thread's. Ticks are those of _SC_CLK_TCK, and include the children that it has
 * waited for. */
typedef struct {
    char state; /* 0 if it is gone, and then all else too */
    pid_t parent;
    unsigned threads;
    unsigned cpu; /* that it last ran on */
    uint64_t user_ticks, system_ticks;
    uint64_t start_ticks; /* since the machine's */
} lp_process_stat;

lp_process_stat lp_process_stat_of(pid_t pid);
lp_process_stat lp_thread_stat_of(pid_t pid, pid_t tid);

/* On the calendar's clock; now, if it is gone. */
time_t lp_process_start_s(pid_t pid);

typedef struct {
    uid_t uid;
    pid_t leader;  /* another one if `pid` is a thread's */
    pid_t own_pid; /* in its own namespace */
} lp_process_ids;

/* For one that is gone: our own user, and the same pid. */
lp_process_ids lp_process_ids_of(pid_t pid);

/* The CPUs that it may run on, as "0-3,8"; NULL if it is gone. */
char *lp_process_binding(pid_t pid);

/* The largest resident size that it has had since its exec; 0 if it has ended. */
uint64_t lp_process_peak_kib(pid_t pid);

/* A thread's time on a CPU, and in the queue for one. */
typedef struct {
    uint64_t running_ns, queued_ns;
    uint64_t turns; /* how often it has got one */
} lp_schedule_times;

/* Zeros if it is gone, or the kernel keeps none. It allocates nothing, so that it still works
 * after a crash. */
lp_schedule_times lp_schedule_times_of(pid_t pid, pid_t tid);

/* The command as one could type it. */
char *lp_command_text(char *const *command);
