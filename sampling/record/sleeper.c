#include "sampling/record/sleeper.h"

#include <sys/syscall.h>
#include <sys/uio.h>

/* proc(5): "running", or a line from the call's number to the stack pointer and program counter. */
static char *syscall_text(pid_t pid, pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/syscall", pid, tid);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

gboolean lp_sleeps_in_epoll(pid_t pid, pid_t tid)
{
    g_autofree char *text = syscall_text(pid, tid);
    int64_t call = text ? g_ascii_strtoll(text, NULL, 10) : -1;
#ifdef SYS_epoll_wait
    if (call == SYS_epoll_wait)
        return TRUE;
#endif
    return call == SYS_epoll_pwait;
}

gboolean lp_read_sleeper(pid_t pid, pid_t tid, uint8_t *buffer, size_t size_bytes,
                         lp_frame_state *state)
{
    g_autofree char *text = syscall_text(pid, tid);
    if (!text)
        return FALSE;

    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    unsigned count = g_strv_length(words);
    if (count < 3)
        return FALSE;
    const lp_architecture *a = lp_own_architecture();
    *state = (lp_frame_state){.architecture = a,
                              .known = UINT64_C(1) << a->sp | UINT64_C(1) << a->pc,
                              .is_exact = TRUE,
                              .stack = buffer,
                              .stack_start = g_ascii_strtoull(words[count - 2], NULL, 16)};
    state->registers[a->sp] = state->stack_start;
    state->registers[a->pc] = g_ascii_strtoull(words[count - 1], NULL, 16);
    /* The copy ends where the stack's mapping does. */
    ssize_t copied =
        process_vm_readv(tid, &(struct iovec){buffer, size_bytes}, 1,
                         &(struct iovec){GSIZE_TO_POINTER(state->stack_start), size_bytes}, 1, 0);
    state->stack_bytes = MAX(copied, 0);
    return TRUE;
}
