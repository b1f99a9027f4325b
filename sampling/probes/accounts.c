#include "sampling/probes/accounts.h"

#include "sampling/base/ranges.h"
#include "sampling/probes/agents.h"
#include "sampling/process/data_addresses.h"

#include <inttypes.h>

enum { MOST_EVENTS = 5, MOST_PATH_BYTES = 4096 };

typedef struct {
    uint64_t ended_ns; /* 0 while it lives */
} life;

typedef struct {
    unsigned probe; /* 0 until it is resolved */
    gboolean is_hidden;
    const life *thread;
    lp_sample place;
    uint64_t written[MOST_EVENTS], behind[MOST_EVENTS];
} account;

typedef struct {
    uint64_t start, end;
    uint64_t account;
} block;

struct lp_accounts {
    lp_probe_set *events;
    lp_ledger *ledger;
    uint32_t pid;
    GArray *all;        /* of account, as in the ledger */
    GArray *unresolved; /* their indexes */
    GPtrArray *lives;
    GHashTable *living; /* by tid */
    GTree *blocks;
    uint64_t heap_thread;
    uint64_t written_passages;
};

lp_accounts *lp_accounts_new(lp_probe_set *events, lp_ledger *ledger, uint32_t pid)
{
    lp_accounts *accounts = g_new(lp_accounts, 1);
    *accounts = (lp_accounts){.events = events,
                              .ledger = ledger,
                              .pid = pid,
                              .all = g_array_new(FALSE, TRUE, sizeof(account)),
                              .unresolved = g_array_new(FALSE, FALSE, sizeof(unsigned)),
                              .lives = g_ptr_array_new_with_free_func(g_free),
                              .living = g_hash_table_new(NULL, NULL),
                              .blocks = lp_ranges_new()};
    return accounts;
}

void lp_accounts_free(lp_accounts *accounts)
{
    g_array_unref(accounts->all);
    g_array_unref(accounts->unresolved);
    g_ptr_array_unref(accounts->lives);
    g_hash_table_unref(accounts->living);
    g_tree_unref(accounts->blocks);
    g_free(accounts);
}

static const life *life_of(lp_accounts *accounts, uint32_t tid)
{
    life *known = g_hash_table_lookup(accounts->living, GUINT_TO_POINTER(tid));
    if (!known) {
        g_ptr_array_add(accounts->lives, known = g_new0(life, 1));
        g_hash_table_insert(accounts->living, GUINT_TO_POINTER(tid), known);
    }
    return known;
}

static void locate(const lp_places *places, const lp_thread *thread, uint64_t address,
                   lp_sample *place)
{
    const lp_mapping *mapping = lp_thread_mapping(thread, address);
    place->module =
        lp_modules_use(places->modules,
                       mapping ? mapping->module : lp_modules_named(places->modules, "[unknown]"));
    place->offset = mapping ? lp_code_offset(places->jit, thread, mapping, address) : 0;
}

/* What runtimes and agents write for the recorder is not the program's I/O. */
static gboolean is_for_recorder(const char *path)
{
    return (g_str_has_prefix(path, "/tmp/perf-") &&
            g_regex_match_simple("^/tmp/perf-[0-9]+\\.map$", path, G_REGEX_RAW, 0)) ||
           strstr(path, "/memfd:" LP_MEMORY_PREFIX) || strstr(path, "/" LP_DUMP_FOLDER_PREFIX);
}

static void name_mpi_call(lp_writer *writer, lp_mpi_subject subject, lp_sample *place)
{
    static const char *const names[] = {
#define LP_CALL(name, ...) "MPI_" #name,
#define LP_LARGE LP_CALL
#include "probes/mpi/calls.def"
    };

    if (subject.call < G_N_ELEMENTS(names))
        place->mpi_call = lp_writer_label(writer, names[subject.call]);
    place->peer_from_1 = subject.peer_from_1;

    unsigned size_class = MIN(subject.size_class, 64);
    place->size_from_1 = size_class < 2 ? size_class : (UINT64_C(1) << (size_class - 2)) + 1;
}

static void name_subject(const lp_accounts *accounts, const lp_thread *thread, uint64_t subject,
                         account *a)
{
    const lp_places *places = &accounts->events->places;
    if (a->probe == LP_PROBE_IO && subject && subject < LP_LEDGER_WORDS) {
        g_autofree char *path = g_strndup((const char *)&accounts->ledger->words[subject],
                                          MIN(MOST_PATH_BYTES, 8 * (LP_LEDGER_WORDS - subject)));
        a->is_hidden = is_for_recorder(path);
        a->place.path = lp_writer_label(places->writer, path);
    } else if (a->probe == LP_PROBE_LOCKS &&
               !lp_data_in_image(places->modules, thread, subject, &a->place)) {
        g_autofree char *name = g_strdup_printf("[lock 0x%" PRIx64 "]", subject);
        a->place.data = lp_writer_label(places->writer, subject ? name : "[omp critical]");
    } else if (a->probe == LP_PROBE_MPI) {
        name_mpi_call(places->writer, (lp_mpi_subject){.word = subject}, &a->place);
    } else if (a->probe == LP_PROBE_HEAP) {
        a->place.data = lp_writer_label(places->writer, "heap");
        a->place.data_module = a->place.module;
        a->place.data_address = a->place.offset;
    }
}

static uint64_t root_of(unsigned ending)
{
    switch (ending) {
    case LP_FRAMES_WHOLE:
        return LP_STACK_WHOLE;
    case LP_FRAMES_TOO_DEEP:
        return LP_STACK_TOO_DEEP;
    case LP_FRAMES_TOO_MANY:
        return LP_STACK_TOO_MANY;
    default:
        return LP_STACK_BROKEN;
    }
}

static void resolve(lp_accounts *accounts, unsigned index)
{
    const lp_account *kept = &accounts->ledger->accounts[index];
    account *a = &g_array_index(accounts->all, account, index);
    const lp_places *places = &accounts->events->places;
    unsigned probe = kept->probe, first = kept->frames, depth = kept->depth;
    if (a->probe || depth == 0 || (uint64_t)first + depth > LP_LEDGER_WORDS)
        return;
    lp_thread *thread = lp_tasks_thread(places->tasks, accounts->pid, kept->tid);
    const uint64_t *calls = &accounts->ledger->words[first];
    *a = (account){.probe = probe,
                   .thread = life_of(accounts, kept->tid),
                   .place.thread = lp_tasks_use(places->tasks, thread)};
    unsigned own = probe != LP_PROBE_CALLS; /* of the calls, the place itself */
    locate(places, thread, own ? calls[0] : kept->subject, &a->place);
    if (!own || accounts->events->probes & LP_PROBE_STACKS)
        a->place.stack = lp_stacks_of_calls(places->stacks, thread, calls + own, depth - own,
                                            root_of(kept->ending));
    name_subject(accounts, thread, kept->subject, a);
    lp_probe_events_confirm(accounts->events, probe & LP_PROBE_CALLS);
}

static void list_new(lp_accounts *accounts)
{
    uint64_t count = accounts->ledger->account_count;
    for (unsigned i = accounts->all->len; i < MIN(count, LP_MAX_ACCOUNTS); i++) {
        g_array_append_val(accounts->unresolved, i);
        g_array_set_size(accounts->all, i + 1);
    }
}

void lp_accounts_resolve(lp_accounts *accounts, uint64_t time_ns)
{
    list_new(accounts);
    unsigned left = 0, *indexes = (unsigned *)accounts->unresolved->data;
    for (unsigned i = 0; i < accounts->unresolved->len; i++) {
        const lp_account *kept = &accounts->ledger->accounts[indexes[i]];
        if (kept->probe && kept->since_ns <= time_ns)
            resolve(accounts, indexes[i]);
        else
            indexes[left++] = indexes[i];
    }
    g_array_set_size(accounts->unresolved, left);
}

void lp_accounts_end_thread(lp_accounts *accounts, uint32_t tid, uint64_t time_ns)
{
    life *known = g_hash_table_lookup(accounts->living, GUINT_TO_POINTER(tid));
    if (known)
        known->ended_ns = time_ns;
    g_hash_table_remove(accounts->living, GUINT_TO_POINTER(tid));
}

typedef struct {
    lp_probe_event first;
    uint64_t values[MOST_EVENTS], behind[MOST_EVENTS];
    unsigned count;
} reading;

/* A call that began after `time_ns` must not take back what has been written. */
static uint64_t elapsed_ns(const lp_account *kept, const account *a, unsigned at, uint64_t time_ns)
{
    int64_t word = (int64_t)kept->values[LP_TIME_VALUE];
    int64_t ns = word >> 1;
    if (word & 1)
        ns += (int64_t)(a->thread->ended_ns ? a->thread->ended_ns : time_ns);
    return MAX(ns, (int64_t)a->written[at]);
}

/* The peer and size of a call, and so its account, are known only when it returns. One that its
 * thread has died in counts without them. */
static reading read_mpi_account(const lp_account *kept, const account *a)
{
    const _Atomic uint64_t *v = kept->values;
    uint64_t calls = v[LP_COUNT_VALUE], ns = v[LP_TIME_VALUE] / 2, entered_ns = v[LP_ENTERED_VALUE];

    if (entered_ns && a->thread->ended_ns > entered_ns) {
        calls++;
        ns += a->thread->ended_ns - entered_ns;
    }
    return (reading){LP_MPI_CALLS,
                     {calls, v[LP_MESSAGES_VALUE], v[LP_SENT_VALUE], v[LP_RECEIVED_VALUE], ns},
                     .count = 5};
}

static reading read_account(const lp_ledger *ledger, const lp_account *kept, const account *a,
                            uint64_t time_ns)
{
    const _Atomic uint64_t *v = kept->values;
    if (a->probe == LP_PROBE_MPI)
        return read_mpi_account(kept, a);
    if (a->probe == LP_PROBE_HEAP) {
        unsigned peak = v[LP_EPOCH_VALUE] == ledger->peak_epoch ? LP_PEAK_VALUE : LP_LIVE_VALUE;
        uint64_t blocks = v[LP_ALLOCATED_VALUE + 1];
        return (reading){LP_ALLOC_COUNT,
                         {v[LP_COUNT_VALUE], v[LP_ALLOCATED_VALUE], v[peak], v[LP_LIVE_VALUE]},
                         {blocks, blocks, v[peak + 1], v[LP_LIVE_VALUE + 1]},
                         4};
    }
    if (a->probe == LP_PROBE_IO)
        return (reading){LP_IO_CALLS,
                         {v[LP_COUNT_VALUE], v[LP_READ_VALUE], v[LP_WRITTEN_VALUE],
                          elapsed_ns(kept, a, 3, time_ns)},
                         .count = 4};
    return (reading){a->probe == LP_PROBE_LOCKS ? LP_LOCK_WAITS : LP_CALLS,
                     {v[LP_COUNT_VALUE], elapsed_ns(kept, a, 1, time_ns)},
                     .count = 2};
}

static lp_passage_record passage_at(lp_sample place, const lp_logged_passage *logged)
{
    return (lp_passage_record){.thread = place.thread,
                               .module = place.module,
                               .offset = place.offset,
                               .stack = place.stack,
                               .mpi_call = place.mpi_call,
                               .peer_from_1 = place.peer_from_1,
                               .role = logged->role,
                               .channel = logged->channel,
                               .ticket = logged->ticket,
                               .members = logged->members,
                               .period_ns = logged->period_ns,
                               .exit_ns = logged->exit_ns,
                               .length_ns = logged->length_ns,
                               .started_before_ns = logged->started_before_ns,
                               .span_ns = logged->span_ns,
                               .inside_ns = logged->inside_ns};
}

/* Those that had ended by then, whose accounts have therefore been resolved. */
static void write_passages(lp_accounts *accounts, uint64_t time_ns)
{
    uint64_t count = accounts->ledger->passage_count;
    for (; accounts->written_passages < MIN(count, LP_MAX_PASSAGES); accounts->written_passages++) {
        const lp_logged_passage *logged = &accounts->ledger->passages[accounts->written_passages];
        if (!logged->role || logged->exit_ns > time_ns)
            return;
        if (logged->account >= accounts->all->len || accounts->events->in_gap)
            continue;

        const account *a = &g_array_index(accounts->all, account, logged->account);
        if (a->probe)
            lp_writer_passage(accounts->events->places.writer, passage_at(a->place, logged));
    }
}

void lp_accounts_write(lp_accounts *accounts, uint64_t time_ns)
{
    write_passages(accounts, time_ns);
    for (unsigned i = 0; i < accounts->all->len; i++) {
        account *a = &g_array_index(accounts->all, account, i);
        if (!a->probe || a->is_hidden)
            continue;
        reading now = read_account(accounts->ledger, &accounts->ledger->accounts[i], a, time_ns);
        a->place.time_us = time_ns / 1000;
        for (unsigned j = 0; j < now.count; j++) {
            lp_probe_events_add(accounts->events, now.first + j, a->place,
                                now.values[j] - a->written[j], now.behind[j] - a->behind[j]);
            a->written[j] = now.values[j];
            a->behind[j] = now.behind[j];
        }
    }
}

void lp_accounts_write_heap(lp_accounts *accounts, uint64_t time_ns)
{
    for (unsigned i = 0; !accounts->heap_thread && i < accounts->all->len; i++)
        accounts->heap_thread = g_array_index(accounts->all, account, i).place.thread;
    if (!accounts->heap_thread || accounts->ledger->unmeasured & LP_PROBE_HEAP)
        return;
    uint64_t live = accounts->ledger->live_bytes;
    uint64_t recent = atomic_exchange(&accounts->ledger->recent_peak_bytes, 0);
    lp_probe_events_add(accounts->events, LP_HEAP_BYTES,
                        (lp_sample){.thread = accounts->heap_thread, .time_us = time_ns / 1000},
                        MAX(live, recent), 0);
}

static void take_change(lp_accounts *accounts, lp_block_change change)
{
    block *b = g_new(block, 1);
    *b = (block){change.address, change.address + MAX(change.bytes, 1), change.account};
    if (change.bytes && b->start < b->end) {
        lp_ranges_put(accounts->blocks, b);
        return;
    }
    g_tree_remove(accounts->blocks, b);
    g_free(b);
}

void lp_accounts_name_block(lp_accounts *accounts, uint64_t time_ns, uint64_t address,
                            lp_sample *sample)
{
    lp_ledger *ledger = accounts->ledger;
    uint64_t head = ledger->changes_head, tail = ledger->changes_tail;
    for (; head - tail - 1 < LP_BLOCK_CHANGES &&
           ledger->changes[tail % LP_BLOCK_CHANGES].time_ns <= time_ns;
         tail++)
        take_change(accounts, ledger->changes[tail % LP_BLOCK_CHANGES]);
    ledger->changes_tail = tail;
    const block *b = sample ? lp_ranges_find(accounts->blocks, address) : NULL;
    if (!b)
        return;
    list_new(accounts);
    if (b->account >= accounts->all->len)
        return;
    /* A block bears the time at which its call began, and its account is opened at the end. */
    resolve(accounts, b->account);
    const lp_sample *site = &g_array_index(accounts->all, account, b->account).place;
    sample->data = site->data;
    sample->data_module = site->data_module;
    sample->data_address = site->data_address;
}
