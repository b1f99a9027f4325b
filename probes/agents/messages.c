#include "probes/agents/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *path;

/* The program may change its environment later, in any thread. Agents' constructors follow. */
__attribute__((constructor(101))) static void find_recorder(void)
{
    const char *value = getenv(LP_MESSAGES_VARIABLE), *colon = value ? strchr(value, ':') : NULL;
    path = colon ? strdup(colon + 1) : NULL;
}

static int open_messages(void)
{
    static const char kind[] = "/memfd:" LP_MESSAGES_NAME;
    char link[sizeof kind - 1];
    return path && readlink(path, link, sizeof link) == sizeof link &&
                   memcmp(link, kind, sizeof link) == 0
               ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC)
               : -1;
}

bool lp_agent_say(const char *format, ...)
{
    int saved = errno;
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length++] = '\n';
    int fd = open_messages();
    bool said = fd >= 0 && write(fd, line, length) == (ssize_t)length;
    if (fd >= 0)
        close(fd);
    errno = saved;
    return said;
}

void lp_agent_tell_pauses(const lp_pauses *pauses)
{
    lp_agent_say("gc %d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, getpid(), pauses->tid,
                 pauses->end_ns, pauses->count, pauses->length_ns);
}
