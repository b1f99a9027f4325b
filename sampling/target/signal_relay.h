/* Makes every signal reach the program exactly once.
 *
 * A signal to lastprof alone must be passed on; one to the whole process group must not, since
 * the program has it already. The two look the same to the receiver, so an idle witness process
 * stands in the group: what it got too went to everyone. */
#pragma once

#include <glib.h>
#include <poll.h>
#include <signal.h>

typedef struct lp_relay lp_relay;

/* Blocks the signals, for good, and forks the witness: call it before any thread exists.
 * `own_arguments` are the strings of the real argv that precede the program's command. */
lp_relay *lp_relay_open(char **own_arguments, size_t count, GError **error);
void lp_relay_close(lp_relay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_relay, lp_relay_close)

#define LP_RELAY_FDS 2

/* Fills in what to poll for, and returns a timeout no later than the one given. */
int lp_relay_prepare(const lp_relay *relay, struct pollfd fds[LP_RELAY_FDS], int timeout_ms);

/* Call after every poll. Returns a signal that has just asked the job to end, or 0. If `program`
 * is 0, nothing is passed on. */
int lp_relay_dispatch(lp_relay *relay, pid_t program);

/* The latest signal with which batch systems warn of the time limit, such as SIGUSR1; or 0. */
int lp_relay_time_warning(const lp_relay *relay);

/* The same, but it is forgotten, and no longer passed on if that is still to come. */
int lp_relay_take_time_warning(lp_relay *relay);

/* From here on Ctrl-C and its like end lastprof itself. */
void lp_relay_allow_termination(void);
