#include "sampling/target/signal_relay.h"

#include "sampling/base/clock.h"

#include "sampling/base/descriptors.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Batch systems signal a job's processes one by one, so the witness may get its copy later. */
#define GRACE_NS (100 * LP_MS)

enum { ROLL_CALL = 0, ROLL_CALL_TIMEOUT_MS = 2000 };

struct lp_relay {
    int signals, witness_socket;
    pid_t witness;
    int time_warning;
    struct {
        int surplus; /* how many more we got than the witness; negative if fewer */
        uint64_t due_ns;
        gboolean upward; /* the program sent it, to its parent or to its group */
    } balance[NSIG];
};

static const int terminating[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static sigset_t relayed_signals(void)
{
    /* Faults are our own, and job control must stop us together with the program. */
    static const int own[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGTRAP,
                              SIGSYS,  SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t set;
    sigfillset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        sigdelset(&set, own[i]);
    return set;
}

static gboolean is_either(int fd, const void *pair)
{
    return fd == ((const int *)pair)[0] || fd == ((const int *)pair)[1];
}

static void tell(int socket, unsigned number)
{
    send(socket, &(uint8_t){number}, 1, MSG_NOSIGNAL);
}

/* Reports each signal as a byte, and answers a roll call once it has nothing more to report. */
static _Noreturn void be_witness(int signals, int socket)
{
    prctl(PR_SET_NAME, "signal-witness");
    lp_close_descriptors(is_either, (int[]){signals, socket});
    for (;;) {
        poll((struct pollfd[]){{signals, POLLIN, 0}, {socket, POLLIN, 0}}, 2, -1);
        ssize_t called = recv(socket, &(uint8_t){0}, 1, MSG_DONTWAIT);
        if (called == 0 || (called < 0 && errno != EAGAIN))
            _exit(0);
        for (struct signalfd_siginfo info; read(signals, &info, sizeof info) > 0;)
            tell(socket, info.ssi_signo);
        if (called > 0)
            tell(socket, ROLL_CALL);
    }
}

lp_relay *lp_relay_open(char **own_arguments, size_t count, GError **error)
{
    sigset_t set = relayed_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
    g_autoptr(lp_relay) relay = g_new0(lp_relay, 1);
    int sockets[2] = {-1, -1};
    relay->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (relay->signals >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
        (relay->witness = fork()) == 0) {
        /* 'pkill -f' must hit the witness exactly when it hits the program. */
        for (size_t i = 0; i < count; i++)
            memset(own_arguments[i], 0, strlen(own_arguments[i]));
        close(sockets[0]);
        be_witness(relay->signals, sockets[1]);
    }
    relay->witness_socket = sockets[0];
    if (relay->witness <= 0)
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FORK, "cannot start a process: %s",
                    g_strerror(errno));
    close(sockets[1]);
    return relay->witness > 0 ? g_steal_pointer(&relay) : NULL;
}

void lp_relay_close(lp_relay *relay)
{
    if (relay->witness > 0) {
        kill(relay->witness, SIGKILL);
        waitpid(relay->witness, NULL, 0);
    }
    close(relay->signals);
    close(relay->witness_socket);
    g_free(relay);
}

int lp_relay_prepare(const lp_relay *relay, struct pollfd fds[LP_RELAY_FDS], int timeout_ms)
{
    fds[0] = (struct pollfd){relay->signals, POLLIN, 0};
    fds[1] = (struct pollfd){relay->witness_socket, POLLIN, 0};
    for (int number = 1; number < NSIG; number++)
        if (relay->balance[number].surplus)
            return MIN(timeout_ms, (int)(GRACE_NS / LP_MS / 4));
    return timeout_ms;
}

static void book(lp_relay *relay, unsigned number, int change)
{
    if (relay->balance[number].surplus == 0)
        relay->balance[number].due_ns = lp_now_ns() + GRACE_NS;
    relay->balance[number].surplus += change;
}

/* With `roll_call`, waits until a witness that is slow to be scheduled has said everything. */
static void hear_witness(lp_relay *relay, gboolean roll_call)
{
    if (roll_call)
        tell(relay->witness_socket, ROLL_CALL);
    while (relay->witness_socket >= 0 && poll(&(struct pollfd){relay->witness_socket, POLLIN, 0}, 1,
                                              roll_call ? ROLL_CALL_TIMEOUT_MS : 0) > 0) {
        uint8_t number;
        if (read(relay->witness_socket, &number, 1) != 1) {
            close(relay->witness_socket);
            relay->witness_socket = -1;
        } else if (number == ROLL_CALL) {
            roll_call = FALSE;
        } else if (number < NSIG) {
            book(relay, number, -1);
        }
    }
}

/* Our own full disk, broken pipe, CPU limit or child. */
static gboolean concerns_only_us(const struct signalfd_siginfo *info)
{
    return info->ssi_signo == SIGCHLD || (pid_t)info->ssi_pid == getpid() ||
           (info->ssi_signo == SIGXCPU && info->ssi_code == SI_KERNEL);
}

/* A program that has left our process group no longer gets the group's signals, so the witness
 * must not either. Returns whether it had to be moved. */
static gboolean move_witness(const lp_relay *relay, pid_t program)
{
    gboolean with_us = getpgid(program) == getpgrp();
    return with_us != (getpgid(relay->witness) == getpgrp()) &&
           setpgid(relay->witness, with_us ? getpgrp() : relay->witness) == 0;
}

/* A blocked signal arrives even if it is ignored, as SIGHUP is under nohup. */
static gboolean asks_to_end(int number)
{
    struct sigaction action;
    if (number == SIGHUP && sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(terminating); i++)
        if (number == terminating[i])
            return TRUE;
    return FALSE;
}

static gboolean warns_of_time_limit(int number)
{
    return number == SIGUSR1 || number == SIGUSR2 || number == SIGXCPU || number == SIGURG;
}

int lp_relay_dispatch(lp_relay *relay, pid_t program)
{
    int ending = 0;
    gboolean moved = program && move_witness(relay, program);
    for (struct signalfd_siginfo info; read(relay->signals, &info, sizeof info) > 0;) {
        if (concerns_only_us(&info))
            continue;
        ending = asks_to_end((int)info.ssi_signo) ? (int)info.ssi_signo : ending;
        relay->balance[info.ssi_signo].upward = (pid_t)info.ssi_pid == program;
        gboolean is_from_program = program && (pid_t)info.ssi_pid == program;
        if (warns_of_time_limit((int)info.ssi_signo) && !is_from_program)
            relay->time_warning = (int)info.ssi_signo;
        if (!program)
            continue;
        if (!moved || (pid_t)info.ssi_pid == program)
            book(relay, info.ssi_signo, 1);
        else
            kill(program, (int)info.ssi_signo);
    }
    hear_witness(relay, FALSE);
    for (int number = 1; number < NSIG; number++) {
        if (!relay->balance[number].surplus || lp_now_ns() < relay->balance[number].due_ns)
            continue;
        hear_witness(relay, TRUE);
        /* Outside our pid namespace the parent is 0, which would mean the whole group. */
        pid_t target = relay->balance[number].upward ? getppid() : program;
        for (int i = 0; target > 0 && i < relay->balance[number].surplus; i++)
            kill(target, number);
        relay->balance[number].surplus = 0;
    }
    return ending;
}

int lp_relay_time_warning(const lp_relay *relay)
{
    return relay->time_warning;
}

int lp_relay_take_time_warning(lp_relay *relay)
{
    int number = relay->time_warning;
    if (number) {
        hear_witness(relay, TRUE);
        relay->balance[number].surplus = 0;
    }

    relay->time_warning = 0;
    return number;
}

void lp_relay_allow_termination(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(terminating); i++)
        sigaddset(&set, terminating[i]);
    /* One that is still pending was meant for the program. */
    while (sigtimedwait(&set, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}
