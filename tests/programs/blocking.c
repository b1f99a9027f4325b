/* blocking ROUNDS: in each round, works for 10 ms and blocks in four calls. Fails, saying which,
 * if one is interrupted. epoll_wait is interrupted even by a stop and a continue. */
#include "work.h"

#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

static void check(const char *call, long result)
{
    if (result < 0) {
        perror(call);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    const struct itimerspec pause = {.it_value = {.tv_nsec = 5000000}};
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    int poller = epoll_create1(0);
    for (long round = argument(argc, argv, 1); round > 0; round--) {
        BURN_MS(10);
        uint64_t ticks;
        struct epoll_event event;
        check("poll", poll(NULL, 0, 5));
        check("nanosleep", nanosleep(&pause.it_value, NULL));
        check("epoll_wait", epoll_wait(poller, &event, 1, 5));
        check("timerfd_settime", timerfd_settime(timer, 0, &pause, NULL));
        check("read", read(timer, &ticks, sizeof ticks));
    }
    return 0;
}
