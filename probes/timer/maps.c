#include "probes/timer/maps.h"

#include "probes/timer/queue.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_RANGES = 8192 };

/* Threads that list the mappings at once write the same ranges, and each sets the count only after
 * it has sent them. A thread that finds none meanwhile lists them too. */
static struct {
    _Atomic uintptr_t start, end;
} ranges[MOST_RANGES];
static _Atomic unsigned range_count;

bool lp_maps_have(uintptr_t address)
{
    unsigned count = range_count;
    for (unsigned i = 0; i < count; i++)
        if (address >= ranges[i].start && address < ranges[i].end)
            return true;

    /* To list so many anew for each sample would slow the program down. */
    return count == MOST_RANGES;
}

void lp_maps_forget(void)
{
    range_count = 0;
}

/* Moves on past the number and the character after it. */
static uintptr_t take_hex(const char **at)
{
    uintptr_t number = 0;
    for (char digit; (digit = *(*at)++) >= '0';)
        number = number * 16 + (digit >= 'a' ? digit - 'a' + 10 : digit - '0');
    return number;
}

typedef struct {
    lp_draft draft; /* without a message once the queue is full */
    unsigned range_count;
} listing;

static bool begin_message(listing *l)
{
    l->draft = lp_queue_draft(LP_TIMER_MAPS, LP_TIMER_MAPS_BYTES);
    if (l->draft.message)
        l->draft.message->data_bytes = 0;
    return l->draft.message != NULL;
}

/* Such as "7f52c000-7f530000 r-xp 00001000 fe:00 4711 /lib/libm.so.6\n". */
static void take_line(listing *l, const char *line, size_t length)
{
    const char *at = line;
    uintptr_t start = take_hex(&at), end = take_hex(&at);
    bool is_code = at[2] == 'x';
    if (!is_code || !l->draft.message)
        return;

    if (l->draft.message->data_bytes + length > LP_TIMER_MAPS_BYTES) {
        lp_queue_send(l->draft);
        if (!begin_message(l))
            return;
    }

    char *text = (char *)l->draft.message->data;
    for (size_t i = 0; i < length; i++)
        text[l->draft.message->data_bytes++] = line[i];

    if (l->range_count < MOST_RANGES) {
        ranges[l->range_count].start = start;
        ranges[l->range_count++].end = end;
    }
}

/* Returns the length of the last line if that is not whole, and moves it to the front. */
static size_t take_lines(listing *l, char *text, size_t length)
{
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\n') {
            take_line(l, text + start, i + 1 - start);
            start = i + 1;
        }
    }

    for (size_t i = start; i < length; i++)
        text[i - start] = text[i];
    return length - start;
}

void lp_maps_send(char *scratch)
{
    /* First, so that a recorder that has stopped costs no reading. */
    listing l = {0};
    if (!begin_message(&l))
        return;
    lp_maps_forget();

    /* /proc/self shows no memory once the first thread has ended. */
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    size_t held = 0;
    for (long got; (got = syscall(SYS_read, fd, scratch + held, LP_TIMER_MAPS_BYTES - held)) > 0;)
        held = take_lines(&l, scratch, held + got);
    syscall(SYS_close, fd);

    if (l.draft.message) {
        lp_queue_send(l.draft);
        range_count = l.range_count;
    }
}
