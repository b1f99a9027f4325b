#include "sampling/divert/tracer.h"

#include "sampling/target/program.h"

#include "sampling/base/descriptors.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* From here on, calls have the same numbers on all architectures. */
enum { PIDFD_SEND_SIGNAL = 424, PIDFD_OPEN = 434, CLONE3 = 435, CLOSE_RANGE = 436 };

enum { DENY = SECCOMP_RET_ERRNO | ENOSYS, SYSCALL_STOP = SIGTRAP | 0x80 };

static void add(GArray *filter, uint16_t code, uint32_t value, uint8_t if_true, uint8_t if_false)
{
    g_array_append_vals(filter, &(struct sock_filter){code, if_true, if_false, value}, 1);
}

static void add_load(GArray *filter, size_t offset)
{
    add(filter, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0, 0);
}

static void add_verdict(GArray *filter, uint16_t comparison, uint32_t value, uint32_t verdict)
{
    add(filter, BPF_JMP | comparison | BPF_K, value, 0, 1);
    add(filter, BPF_RET | BPF_K, verdict, 0, 0);
}

static void add_call(GArray *filter, lp_traced_call call)
{
    if (!call.request) {
        add_verdict(filter, BPF_JEQ, (uint32_t)call.number, SECCOMP_RET_TRACE);
        return;
    }

    add(filter, BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)call.number, 0, 4);
    add_load(filter, offsetof(struct seccomp_data, args[1]));
    add_verdict(filter, BPF_JEQ, call.request, SECCOMP_RET_TRACE);
    add_load(filter, offsetof(struct seccomp_data, nr));
}

static gboolean install_filter(const lp_tracer_options *options)
{
    g_autoptr(GArray) filter = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));
    add_load(filter, offsetof(struct seccomp_data, arch));
    add(filter, BPF_JMP | BPF_JEQ | BPF_K, LP_AUDIT_ARCH, 1, 0);
    add(filter, BPF_RET | BPF_K, DENY, 0, 0);

    add_load(filter, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < options->call_count; i++)
        add_call(filter, options->calls[i]);

    static const uint32_t harmless[] = {PIDFD_OPEN, CLONE3, CLOSE_RANGE};
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        add_verdict(filter, BPF_JEQ, harmless[i], SECCOMP_RET_ALLOW);
    add_verdict(filter, BPF_JGT, PIDFD_SEND_SIGNAL, DENY);
    add(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);

    struct sock_fprog program = {(unsigned short)filter->len, (struct sock_filter *)filter->data};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static _Noreturn void kill_all(void)
{
    _exit(lp_program_exit_alike(SIGKILL));
}

/* `changed` holds, by thread, the calls that are running with other arguments than were given. */
static void enter_syscall(const lp_tracer_options *options, pid_t tid, GHashTable *changed)
{
    g_autofree lp_syscall *call = g_new(lp_syscall, 1);
    if (!lp_syscall_read(tid, call))
        return; /* it has been killed */
    if (options->on_syscall && !options->on_syscall(call, options->data))
        kill_all();

    if (!call->has_result && memcmp(call->arguments, call->given, sizeof call->given) == 0) {
        ptrace(PTRACE_CONT, tid, 0, 0);
    } else if (lp_syscall_submit(call)) {
        g_hash_table_insert(changed, GINT_TO_POINTER(tid), g_steal_pointer(&call));
        ptrace(PTRACE_SYSCALL, tid, 0, 0);
    } else {
        kill(tid, SIGKILL);
    }
}

static void handle_stop(const lp_tracer_options *options, pid_t tid, int status,
                        GHashTable *changed)
{
    int event = status >> 16, number = WSTOPSIG(status);
    if (event == PTRACE_EVENT_SECCOMP) {
        enter_syscall(options, tid, changed);
        return;
    }

    const lp_syscall *call = g_hash_table_lookup(changed, GINT_TO_POINTER(tid));
    if (number == SYSCALL_STOP && call)
        lp_syscall_finish(call);
    g_hash_table_remove(changed, GINT_TO_POINTER(tid));

    if (event == PTRACE_EVENT_EXEC && options->on_exec && !options->on_exec(tid, options->data))
        kill_all();

    gboolean is_stopped_by_job_control = event == PTRACE_EVENT_STOP && number != SIGTRAP;
    gboolean is_signalled = event == 0 && number != SYSCALL_STOP;
    if (is_stopped_by_job_control)
        ptrace(PTRACE_LISTEN, tid, 0, 0);
    else
        ptrace(PTRACE_CONT, tid, 0, (long)(is_signalled ? number : 0));
}

static gboolean keeps_none(int fd G_GNUC_UNUSED, const void *data G_GNUC_UNUSED)
{
    return FALSE;
}

static _Noreturn void trace(const lp_tracer_options *options, pid_t child)
{
    lp_close_descriptors(keeps_none, NULL);
    GHashTable *changed = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (;;) {
        int status;
        pid_t tid = waitpid(-1, &status, __WALL);
        if (tid < 0)
            kill_all();

        if (WIFSTOPPED(status))
            handle_stop(options, tid, status, changed);
        else if (tid == child)
            _exit(lp_program_exit_alike(status));
        else
            g_hash_table_remove(changed, GINT_TO_POINTER(tid));
    }
}

gboolean lp_tracer_start(const lp_tracer_options *options)
{
    int gate[2];
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || pipe(gate) < 0)
        return FALSE;

    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        if (read(gate[0], &(char){0}, 1) != 1)
            _exit(LP_PROGRAM_FAILED);
        close(gate[0]);
        /* A script's `kill 0` must not reach the job. */
        return setsid() > 0 && install_filter(options);
    }

    long events = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
                  PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                  PTRACE_O_EXITKILL;
    if (child < 0 || ptrace(PTRACE_SEIZE, child, 0, events) < 0 || write(gate[1], "", 1) != 1)
        return FALSE;
    trace(options, child);
}

const char *lp_tracer_obstacle(void)
{
    /* Older kernels stop twice on the way into a call, which would undo its changes. */
    struct utsname system;
    if (uname(&system) == 0 && strverscmp(system.release, "4.8") < 0)
        return "Linux is older than 4.8";

    pid_t probe = fork();
    if (probe == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a filter may kill for ptrace */
        _exit(!lp_tracer_start(&(lp_tracer_options){0}));
    }

    int status = -1;
    if (probe > 0)
        waitpid(probe, &status, 0);
    return status ? "ptrace or seccomp is denied here, or a debugger is attached" : NULL;
}
