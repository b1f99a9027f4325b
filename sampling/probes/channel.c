#include "sampling/probes/channel.h"

#include "probes/ledger.h"
#include "sampling/base/clock.h"
#include "sampling/target/program.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct lp_channel {
    int fd;
    lp_board *board;
    unsigned seat_count;
    size_t slot_bytes;
    GPtrArray *slots; /* by seat; mapped when first needed */
    uint32_t request;
    gboolean wants_pause;
    uint64_t paused_since_ns, paused_ns; /* of the pause that lasts, or 0; of the earlier ones */
};

static const struct {
    unsigned bit;
    lp_note_kind kind;
    lp_severity severity;
    const char *text;
} problems[] = {
    {LP_PROBLEM_VERSION, LP_ON_REGIONS, LP_WARNING,
     "the program's liblastprof does not fit this lastprof, so its "
     "regions and pauses were ignored; use both from one installation."},
    {LP_PROBLEM_NO_SEAT, LP_ON_PROBES, LP_WARNING,
     "some threads' regions or some processes' probes are missing: over "
     "4,096 ran at once, or memory, descriptors or 'ulimit -f' ran out."},
    {LP_PROBLEM_BAD_NAME, LP_ON_REGIONS, LP_WARNING,
     "regions whose name is empty or longer than 255 bytes were ignored."},
    {LP_PROBLEM_MANY_NAMES, LP_ON_REGIONS, LP_WARNING,
     "a thread used more than 1,000 region names; the later ones were ignored."},
    {LP_PROBLEM_OWN_PAPI, LP_ON_REGIONS, LP_WARNING,
     "the program uses PAPI itself. To leave that undisturbed, its "
     "regions have only calls and time; 'lastprof record' gives their events."},
    {LP_PROBLEM_SHARED_PAPI, LP_ON_REGIONS, LP_WARNING,
     "the program loaded PAPI after its first region, and found it in use; its own "
     "counting may have failed. 'lastprof record' needs no PAPI."},
    {LP_PROBLEM_PAPI_FAILED, LP_ON_REGIONS, LP_WARNING,
     "regions could not be counted in some threads; were the counters "
     "taken, or the descriptors used up ('ulimit -n')?"},
    {LP_PROBLEM_NO_ANSWER, LP_ON_REGIONS, LP_WARNING,
     "lastprof was too late for a pause or resume, so the wrong "
     "part of the run may have been left out."},
    {LP_PROBLEM_OWN_NEW, LP_ON_PROBES, LP_WARNING,
     "the program has its own operator new; what that does not take "
     "from malloc is not measured."},
    {LP_PROBLEM_SCANNED_PIPE, LP_ON_PROBES, LP_CAUTION,
     "read_bytes lacks some of the bytes that scanf took from a pipe or a terminal."},
    {LP_PROBLEM_LOST_BLOCKS, LP_ON_PROBES, LP_CAUTION,
     "Large blocks came too fast for all to be named; --by data shows the rest by mapping."},
    {LP_PROBLEM_MANY_PEERS, LP_ON_PROBES, LP_CAUTION,
     "A rank had too many combinations of line, peer and message size. The later ones have their "
     "calls and bytes, but no peer and no size."},
};

static void *map(const lp_channel *channel, size_t bytes, uint64_t offset)
{
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, channel->fd, (off_t)offset);
    return memory == MAP_FAILED ? NULL : memory;
}

static gboolean clock_is_tsc(void)
{
    g_autofree char *name = NULL;
    return g_file_get_contents("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                               &name, NULL, NULL) &&
           g_str_equal(name, "tsc\n");
}

lp_channel *lp_channel_open(const char *name, size_t slot_bytes, GError **error)
{
    lp_channel *channel = g_new0(lp_channel, 1);
    channel->slot_bytes = slot_bytes;
    channel->slots = g_ptr_array_new();
    /* The file is sparse, but 'ulimit -f' holds for it. */
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    channel->seat_count = LP_MAX_SEATS;
    while (channel->seat_count && lp_slot_offset(channel->seat_count, slot_bytes) > limit.rlim_cur)
        channel->seat_count /= 2;
    channel->fd = memfd_create(name, MFD_CLOEXEC);
    if (channel->fd < 0 ||
        ftruncate(channel->fd, (off_t)lp_slot_offset(channel->seat_count, slot_bytes)) < 0 ||
        !(channel->board = map(channel, sizeof(lp_board), 0))) {
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED,
                    "cannot share memory with the program: %s", g_strerror(errno));
        lp_channel_close(channel);
        return NULL;
    }
    channel->board->version = LP_PROTOCOL_VERSION;
    channel->board->recorder_pid = getpid();
    channel->board->seat_count = channel->seat_count;
    channel->board->slot_bytes = slot_bytes;
    channel->board->start_ns = lp_now_ns();
    channel->board->probes = clock_is_tsc() ? LP_PROBE_TSC : 0;
    return channel;
}

void lp_channel_close(lp_channel *channel)
{
    if (channel->board)
        munmap(channel->board, sizeof(lp_board));
    for (unsigned i = 0; i < channel->slots->len; i++)
        if (channel->slots->pdata[i])
            munmap(channel->slots->pdata[i], channel->slot_bytes);
    g_ptr_array_unref(channel->slots);
    close(channel->fd);
    g_free(channel);
}

lp_board *lp_channel_board(const lp_channel *channel)
{
    return channel->board;
}

char *lp_channel_path(const lp_channel *channel)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), channel->fd);
}

unsigned lp_channel_seats(const lp_channel *channel)
{
    unsigned used = channel->board->seats_used;
    return MIN(used, channel->seat_count);
}

void *lp_channel_slot(lp_channel *channel, unsigned seat)
{
    if (channel->board->seats[seat].state != LP_SEAT_READY)
        return NULL;
    if (seat >= channel->slots->len)
        g_ptr_array_set_size(channel->slots, (int)seat + 1);
    void **slot = &channel->slots->pdata[seat];
    if (!*slot &&
        !(*slot = map(channel, channel->slot_bytes, lp_slot_offset(seat, channel->slot_bytes))))
        channel->board->problems |= LP_PROBLEM_NO_SEAT;
    return *slot;
}

void *lp_channel_share_slot(lp_channel *channel)
{
    if (channel->seat_count == 0)
        return NULL;
    channel->board->seats[0].state = LP_SEAT_READY;
    return lp_channel_slot(channel, 0);
}

void lp_channel_free_seat(lp_channel *channel, unsigned seat)
{
    if (fallocate(channel->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)lp_slot_offset(seat, channel->slot_bytes),
                  (off_t)channel->slot_bytes) == 0)
        channel->board->seats[seat].state = LP_SEAT_FREE;
    else
        channel->board->seats[seat].state = LP_SEAT_TAKEN;
}

gboolean lp_channel_take_request(lp_channel *channel, gboolean *paused)
{
    uint32_t before = channel->request;
    channel->request = channel->board->requests;
    if (channel->request == before)
        return FALSE;
    *paused = channel->wants_pause = channel->board->paused != 0;
    return TRUE;
}

void lp_channel_answer(lp_channel *channel, uint64_t now_ns)
{
    if (channel->paused_since_ns)
        channel->paused_ns += now_ns - channel->paused_since_ns;
    channel->paused_since_ns = channel->wants_pause ? now_ns : 0;
    channel->board->answered = channel->request;
    syscall(SYS_futex, &channel->board->answered, FUTEX_WAKE, G_MAXINT, NULL, NULL, 0);
}

void lp_channel_add_pauses(const lp_channel *channel, uint64_t now_ns, lp_progress_record *progress)
{
    progress->paused_ns +=
        channel->paused_ns + (channel->paused_since_ns ? now_ns - channel->paused_since_ns : 0);
    progress->paused_user_ns += channel->board->paused_user_ns;
    progress->paused_system_ns += channel->board->paused_system_ns;
}

void lp_channel_tell(const lp_channel *channel, lp_writer *writer)
{
    for (size_t i = 0; i < G_N_ELEMENTS(problems); i++)
        if (channel->board->problems & problems[i].bit)
            lp_writer_note(writer, problems[i].kind, problems[i].severity, "%s", problems[i].text);
}
