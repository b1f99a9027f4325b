#include "probes/timer/signal.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef void (*handler)(int number, siginfo_t *info, void *context);

/* As rt_sigaction takes it, on x86-64 and AArch64 alike. */
typedef struct {
    handler handle;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} kernel_action;

static void (*_Atomic timer_handler)(const ucontext_t *context);
static _Atomic handler library_handler;

#if defined(__x86_64__)
/* The kernel wants code to return to. Unwinders know a signal frame by these very instructions, if
 * the byte before them belongs to no function. */
__asm__(".text\n"
        "nop\n"
        "lp_return_from_signal: movq $15, %rax\n"
        "syscall\n");
__attribute__((visibility("hidden"))) void lp_return_from_signal(void);
#define RESTORER lp_return_from_signal
#define RESTORER_FLAG 0x04000000
#else
#define RESTORER NULL
#define RESTORER_FLAG 0
#endif

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER) {
        int saved = errno;
        timer_handler(context);
        errno = saved;
    } else if (library_handler) {
        /* It may end the thread, whose clean-up code must find the signal mask as it was. */
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL,
                sizeof(uint64_t));
        library_handler(number, info, context);
    }
}

bool lp_signal_install(void (*on_timer)(const ucontext_t *context))
{
    kernel_action action = {0};
    if (syscall(SYS_rt_sigaction, LP_TIMER_SIGNAL, NULL, &action, sizeof action.mask) < 0)
        return false;
    if (action.handle == on_signal)
        return true;

    bool is_a_function = (uintptr_t)action.handle > (uintptr_t)SIG_IGN;
    if (is_a_function)
        library_handler = action.handle;
    timer_handler = on_timer;

    /* With all blocked, no handler of the program's runs within ours, or jumps out of it. */
    action = (kernel_action){on_signal, SA_SIGINFO | SA_ONSTACK | SA_RESTART | RESTORER_FLAG,
                             RESTORER, UINT64_MAX};
    return syscall(SYS_rt_sigaction, LP_TIMER_SIGNAL, &action, NULL, sizeof action.mask) == 0;
}
