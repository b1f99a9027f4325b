#include "probes/mpi/observer.h"

#include "probes/preload/process.h"
#include "recording/passage.h"

/* The period doubles whenever so many have been kept. The log then lasts for longer than any job,
 * and the later half of a run always has a good share of it. */
enum { PASSAGES_A_PERIOD = 2048, FIRST_PERIOD_POWER = 15 };

enum { CHANNELS = 1 << 16, MOST_PROBES = 16, RECENT_COLLECTIVES = 256 };

/* Tags that differ by a multiple of this share a channel, for some programs use each only once. */
enum { TAG_CLASSES = 61 };

/* The messages from one rank to another, with one communicator and class of tags; or the
 * collectives of one communicator in which the data flows in one way. */
typedef struct {
    _Atomic uint64_t name; /* 0 while it is free */
    _Atomic uint64_t count;
    _Atomic uint64_t exit_ns, inside_ns; /* of its latest call; the second is that thread's sum */
} channel;

/* Messages and collectives have half of the log each, so that neither crowds out the other. */
typedef struct {
    _Atomic uint64_t kept, period_ns;
} budget;

typedef struct {
    uint64_t entry_ns, exit_ns;        /* of its latest call */
    uint64_t inside_ns;                /* of all its calls up to then */
    uint64_t met_ns, met_inside_ns;    /* at the end of its latest LP_MEETS_ALL */
    bool has_received, keeps_receives; /* in that call */
} thread_state;

static lp_ledger *log_ledger;
static uint32_t own_rank;
static _Atomic unsigned calling_threads;
static budget budgets[2];
static channel channels[CHANNELS], collectives[RECENT_COLLECTIVES];
static LP_PER_THREAD thread_state own_thread;

#define LOAD(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define STORE(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)

void lp_mpi_observe_start(lp_ledger *ledger, uint32_t world_rank,
                          uint32_t world_size __attribute__((unused)))
{
    log_ledger = ledger;
    own_rank = world_rank;
}

static inline uint64_t mixed(uint64_t number)
{
    number *= UINT64_C(0xd6e8feb86659fd93);
    return number ^ number >> 32;
}

/* The low bits of a channel's name. The sending end of one for messages is kept under the next. */
enum { OF_COLLECTIVES = 1, OF_MESSAGES = 2 };

static inline uint64_t name_of(uint64_t communicator, uint64_t detail, unsigned sort)
{
    return mixed(mixed(communicator) + detail) << 2 | sort;
}

static inline void note_call(const lp_mpi_span *span)
{
    thread_state *thread = &own_thread;
    if (thread->entry_ns == span->entry_ns && thread->exit_ns == span->exit_ns)
        return;

    if (!thread->exit_ns)
        calling_threads++;
    thread->entry_ns = span->entry_ns;
    thread->exit_ns = span->exit_ns;
    thread->inside_ns += span->exit_ns - span->entry_ns;
    thread->has_received = false;
}

/* NULL if there is no room, and then for good, so that no channel has a wrong count. */
static inline channel *channel_named(uint64_t name)
{
    for (unsigned i = 0; i < MOST_PROBES; i++) {
        channel *c = &channels[((name >> 8) + i) % CHANNELS];
        uint64_t found = LOAD(c->name);
        if (found == name)
            return c;
        if (!found && (atomic_compare_exchange_strong(&c->name, &found, name) || found == name))
            return c;
    }
    return NULL;
}

static inline uint64_t next_on(channel *c)
{
    if (LOAD(calling_threads) > 1)
        return atomic_fetch_add_explicit(&c->count, 1, memory_order_relaxed);

    uint64_t count = LOAD(c->count);
    STORE(c->count, count + 1);
    return count;
}

/* Channels of one communicator draw the same lots, so a halo exchange is kept as a whole. */
static inline uint64_t ticket_of(uint64_t communicator, uint64_t sequence)
{
    return sequence + (mixed(communicator) >> 54);
}

static inline uint64_t later_by(uint64_t later, uint64_t earlier)
{
    return later > earlier ? later - earlier : 0;
}

static inline bool is_drawn(const channel *c, const lp_mpi_span *span, lp_passage_role role,
                            uint64_t ticket)
{
    return lp_passage_is_kept(ticket, later_by(span->exit_ns, LOAD(c->exit_ns)),
                              LOAD(budgets[lp_is_collective(role)].period_ns));
}

typedef struct {
    lp_passage_role role;
    uint32_t members;
    uint64_t channel, ticket, started_ns;
} instance;

__attribute__((noinline)) static void keep(const channel *c, const lp_mpi_span *span, instance i)
{
    budget *b = &budgets[lp_is_collective(i.role)];
    uint64_t period_ns = b->period_ns, kept = ++b->kept;
    if (kept > LP_MAX_PASSAGES / 2)
        return;
    if (kept % PASSAGES_A_PERIOD == 0)
        b->period_ns = UINT64_C(1) << (FIRST_PERIOD_POWER + kept / PASSAGES_A_PERIOD - 1);

    uint64_t index = log_ledger->passage_count++;
    if (index >= LP_MAX_PASSAGES)
        return;

    lp_logged_passage *entry = &log_ledger->passages[index];
    entry->account = (uint32_t)(span->account - log_ledger->accounts);
    entry->members = i.members;
    entry->channel = i.channel;
    entry->ticket = i.ticket;
    entry->period_ns = period_ns;
    entry->exit_ns = span->exit_ns;
    entry->length_ns = later_by(span->exit_ns, span->entry_ns);
    entry->started_before_ns = later_by(span->exit_ns, i.started_ns);
    entry->span_ns = later_by(span->exit_ns, LOAD(c->exit_ns));
    entry->inside_ns = later_by(own_thread.inside_ns - entry->length_ns, LOAD(c->inside_ns));
    entry->role = i.role;
}

static inline void pass(channel *c, const lp_mpi_span *span)
{
    STORE(c->exit_ns, span->exit_ns);
    STORE(c->inside_ns, own_thread.inside_ns);
}

/* What its ranks did before they last all met cannot have made one late. */
static inline void begin_at_last_meeting(channel *c)
{
    STORE(c->exit_ns, own_thread.met_ns);
    STORE(c->inside_ns, own_thread.met_inside_ns);
}

static inline lp_passage_role role_in(const lp_mpi_collective *collective)
{
    if (collective->flow == LP_MPI_FROM_ROOT)
        return collective->is_root ? LP_SPREADS : LP_AWAITS_ROOT;
    if (collective->flow == LP_MPI_TO_ROOT)
        return collective->is_root ? LP_COLLECTS : LP_CONTRIBUTES;
    return LP_MEETS_ALL;
}

void lp_mpi_observe_collective(const lp_mpi_span *span, const lp_mpi_collective *collective)
{
    note_call(span);
    if (collective->flow == LP_MPI_PARTIAL)
        return;

    /* MPI counts these, so a channel may lose its place to another. */
    uint64_t name = name_of(collective->communicator, collective->flow, OF_COLLECTIVES);
    channel *c = &collectives[(name >> 8) % RECENT_COLLECTIVES];
    if (LOAD(c->name) != name) {
        STORE(c->name, name);
        begin_at_last_meeting(c);
    }

    lp_passage_role role = role_in(collective);
    uint64_t ticket = ticket_of(collective->communicator, collective->sequence);
    if (is_drawn(c, span, role, ticket))
        keep(c, span, (instance){role, collective->size, name, ticket, collective->started_ns});
    pass(c, span);

    if (role == LP_MEETS_ALL) {
        own_thread.met_ns = span->exit_ns;
        own_thread.met_inside_ns = own_thread.inside_ns;
    }
}

/* The first receive of a call decides for all of them. */
static inline bool is_kept(const channel *c, const lp_mpi_span *span, instance *i)
{
    if (i->role != LP_RECEIVES)
        return is_drawn(c, span, i->role, i->ticket);

    if (own_thread.has_received)
        i->role = LP_RECEIVES_TOO;
    else
        own_thread.keeps_receives = is_drawn(c, span, i->role, i->ticket);
    own_thread.has_received = true;
    return own_thread.keeps_receives;
}

/* MPI delivers a channel's messages in order, so both ends count them alike. */
__attribute__((always_inline)) static inline void
observe_message(const lp_mpi_span *span, const lp_mpi_message *message, lp_passage_role role)
{
    note_call(span);

    bool sends = role == LP_SENDS;
    uint64_t from = sends ? own_rank : message->peer, to = sends ? message->peer : own_rank;
    uint64_t ends = from << 35 ^ to << 6 ^ (unsigned)message->tag % TAG_CLASSES;
    uint64_t name = name_of(message->communicator, ends, OF_MESSAGES);

    channel *c = channel_named(name + sends); /* a rank may send to itself */
    if (!c)
        return;
    if (!LOAD(c->exit_ns))
        begin_at_last_meeting(c);

    uint64_t sequence = role == LP_PROBES ? LOAD(c->count) : next_on(c);
    instance i = {role, 0, name, ticket_of(message->communicator, sequence), message->started_ns};
    if (is_kept(c, span, &i))
        keep(c, span, i);
    if (role != LP_PROBES)
        pass(c, span);
}

void lp_mpi_observe_send(const lp_mpi_span *span, const lp_mpi_message *message)
{
    observe_message(span, message, LP_SENDS);
}

void lp_mpi_observe_receive(const lp_mpi_span *span, const lp_mpi_message *message)
{
    observe_message(span, message, LP_RECEIVES);
}

void lp_mpi_observe_probe(const lp_mpi_span *span, const lp_mpi_message *message)
{
    observe_message(span, message, LP_PROBES);
}
