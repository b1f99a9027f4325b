/* The timers' signal, which the program can neither see nor block.
 *
 * It is 32, which the C library keeps for cancelling threads (see nptl(7)): sigaction refuses it,
 * and sigfillset, sigprocmask and sigwait leave it out. What the library itself sends is passed on
 * to its own handler. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

enum { LP_TIMER_SIGNAL = 32 };

/* Call it again whenever the C library may have installed its own handler. */
bool lp_signal_install(void (*on_timer)(const ucontext_t *context));
