/* Finds the process of a program that is ready for a signal. */
#pragma once

#include <sys/types.h>

/* `pid` if it catches the signal, or has blocked it to wait for it; else the first such among its
 * descendants, as below a wrapper script; else 0. */
pid_t lp_signal_taker(pid_t pid, int number);
