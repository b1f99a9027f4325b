#include "sampling/target/crash_handler.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile struct {
    pid_t pid;
    void (*last_act)(void *data);
    void *data;
} rescue;

static void on_fatal_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    gboolean was_sent = info->si_code <= 0 && info->si_pid != getpid();
    if (was_sent || rescue.pid != getpid() || !rescue.last_act) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (syscall(SYS_gettid) == getpid()) {
        rescue.last_act(rescue.data);
    } else {
        /* SIGABRT is blocked there, to be relayed. */
        syscall(SYS_tgkill, getpid(), getpid(), SIGTRAP);
        pause();
    }
}

/* Under `ulimit -v` the stack itself may be unable to grow. */
static void provide_stack(void)
{
    static char spare[64 << 10];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
}

void lp_rescue_with(void (*last_act)(void *data), void *data)
{
    /* GLib reports a failed allocation with SIGTRAP or SIGABRT. */
    static const int fatal[] = {SIGTRAP, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    rescue.pid = getpid();
    rescue.data = data;
    rescue.last_act = last_act;
    if (!last_act)
        return;
    provide_stack();
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK},
                     present;
    sigfillset(&action.sa_mask);
    /* One that is ignored must stay so, for the program to inherit. */
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
}
