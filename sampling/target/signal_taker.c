#include "sampling/target/signal_taker.h"

#include "topology/process.h"

#include <signal.h>

enum { MOST_GENERATIONS = 8 };

static gboolean mask_has(const char *status, const char *field, int number)
{
    const char *found = strstr(status, field);
    return found && g_ascii_strtoull(found + strlen(field), NULL, 16) >> (number - 1) & 1;
}

static gboolean is_ready(pid_t pid, int number)
{
    g_auto(GStrv) status = lp_process_strings(pid, "status");
    if (!*status)
        return FALSE;

    /* The C library blocks every signal for a moment when it starts a thread or a process. */
    gboolean awaits =
        mask_has(*status, "\nSigBlk:", number) && !mask_has(*status, "\nSigBlk:", SIGSEGV);
    return awaits || mask_has(*status, "\nSigCgt:", number);
}

static pid_t find_taker(pid_t pid, int number, unsigned generations)
{
    if (is_ready(pid, number))
        return pid;

    g_autofree char *name = g_strdup_printf("task/%d/children", pid);
    g_auto(GStrv) children = lp_process_strings(pid, name);
    char *rest = *children;
    for (pid_t child;
         generations > 0 && rest && (child = (pid_t)g_ascii_strtoll(rest, &rest, 10));) {
        pid_t taker = find_taker(child, number, generations - 1);
        if (taker)
            return taker;
    }
    return 0;
}

pid_t lp_signal_taker(pid_t pid, int number)
{
    return find_taker(pid, number, MOST_GENERATIONS);
}
