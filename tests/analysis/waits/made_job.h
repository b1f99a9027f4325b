/* Made-up MPI jobs. Each rank is played alone, on a timetable, through the real observer. */
#pragma once

#include "probes/mpi/observer.c" // NOLINT(bugprone-suspicious-include): each rank starts it anew
#include "tests/analysis/jobs.h"

enum { SOLVE_X, SOLVE_Y, EXCHANGE, OUTPUT, ASLEEP };
enum { CPU_CLOCK, MPI_CALLS, MPI_MESSAGES, MPI_BYTES, MPI_NS, MADE_EVENTS };
enum { BARRIER, SEND, RECEIVE, WAITALL, TEST_CALL, MADE_CALLS };
enum { MOST_SITES = 64, WORLD = 77 };

#define MS 1e6
#define LATENCY_NS 2000

typedef struct {
    unsigned call;
    uint64_t peer_from_1, size_bytes;
    double sums[MADE_EVENTS];
} made_site;

typedef struct player player;

typedef struct {
    const char *name;
    unsigned ranks;
    void (*play)(player *p);
    unsigned rounds;
    double sample_ns;
    unsigned ranks_a_host;   /* 0 for all */
    double offset_ns, drift; /* of each host's clock against the one before */
    unsigned missing_from_1; /* a rank without a file */
} made_job;

struct player {
    const made_job *job;
    unsigned rank, host;
    lp_writer *writer;
    lp_ledger *ledger;
    double now_ns, next_sample_ns; /* true time */
    uint64_t collectives, offsets[FUNCTIONS];
    made_site sites[MOST_SITES];
    unsigned site_count;
    double totals[MADE_EVENTS];
};

static inline uint64_t clock_at(const player *p, double true_ns)
{
    return (uint64_t)(SECOND + true_ns + p->host * (p->job->offset_ns + p->job->drift * true_ns));
}

static inline void work(player *p, unsigned function, double ns)
{
    p->now_ns += ns;
    while (p->next_sample_ns < p->now_ns) {
        if (function != ASLEEP) {
            lp_writer_sample(p->writer,
                             &(lp_sample){.thread = 1,
                                          .time_us = clock_at(p, p->next_sample_ns) / 1000,
                                          .module = OWN_MODULE,
                                          .offset = p->offsets[function],
                                          .weight = (uint64_t)p->job->sample_ns});
            p->totals[CPU_CLOCK] += p->job->sample_ns;
        }
        p->next_sample_ns += p->job->sample_ns;
    }
}

static inline gboolean is_same_site(const made_site *a, const made_site *b)
{
    return a->call == b->call && a->peer_from_1 == b->peer_from_1 && a->size_bytes == b->size_bytes;
}

/* A call in `exchange` that ends soon after that time. */
static inline lp_mpi_span call_until(player *p, made_site site, double ready_ns)
{
    unsigned index = 0;
    while (index < p->site_count && !is_same_site(&p->sites[index], &site))
        index++;
    if (index == p->site_count)
        p->sites[p->site_count++] = site;

    lp_mpi_span span = {&p->ledger->accounts[index], clock_at(p, p->now_ns), 0};
    work(p, ASLEEP, fmax(ready_ns - p->now_ns, 0) + LATENCY_NS);
    span.exit_ns = clock_at(p, p->now_ns);

    double *sums = p->sites[index].sums;
    sums[MPI_CALLS]++;
    sums[MPI_NS] += (double)(span.exit_ns - span.entry_ns);
    sums[MPI_MESSAGES] += site.call == SEND;
    sums[MPI_BYTES] += site.call == SEND ? (double)site.size_bytes : 0;
    return span;
}

static inline void barrier(player *p, double last_entry_ns)
{
    lp_mpi_span span = call_until(p, (made_site){.call = BARRIER}, last_entry_ns);
    lp_mpi_observe_collective(&span, &(lp_mpi_collective){WORLD, p->collectives++, span.entry_ns,
                                                          p->job->ranks, LP_MPI_ALL_TO_ALL, false});
}

/* It blocks until `taken_ns`. */
static inline void send_to(player *p, unsigned peer, uint64_t bytes, double taken_ns)
{
    lp_mpi_span span = call_until(p, (made_site){SEND, peer + 1, bytes, {0}}, taken_ns);
    lp_mpi_observe_send(&span, &(lp_mpi_message){WORLD, bytes, span.entry_ns, peer, 0});
}

static inline void receive_from(player *p, const unsigned *peers, unsigned count, double sent_ns)
{
    made_site site = count > 1 ? (made_site){.call = WAITALL}
                               : (made_site){.call = RECEIVE, .peer_from_1 = *peers + 1};
    lp_mpi_span span = call_until(p, site, sent_ns);
    for (unsigned i = 0; i < count; i++)
        lp_mpi_observe_receive(&span, &(lp_mpi_message){WORLD, 8, span.entry_ns, peers[i], 0});
}

static inline void describe_rank(player *p)
{
    g_autofree char *name = g_strdup_printf("%s/example.lpjob/%u.lprec", p->job->name, p->rank);
    g_autofree char *host = g_strdup_printf("n%u", p->host);
    p->writer = start_recording(name, host);
    lp_writer_put(p->writer, LP_RUN,
                  &(lp_run_record){.job = "example",
                                   .command = "./solver",
                                   .host = host,
                                   .start_ns = clock_at(p, 0),
                                   .rank_from_1 = p->rank + 1});
    lp_writer_put(p->writer, LP_RANK, &(lp_rank_record){p->rank, p->job->ranks, -1, "MPICH", NULL});
    lp_writer_put(p->writer, LP_THREAD,
                  &(lp_thread_record){.id = 1, .process = 1, .pid = 9, .tid = 9, .command = "a"});

    static const char *const events[MADE_EVENTS][2] = {{"cpu_clock", "ns"},
                                                       {"mpi_calls", NULL},
                                                       {"mpi_sent_messages", NULL},
                                                       {"mpi_sent_bytes", "bytes"},
                                                       {"mpi_ns", "ns"}};
    for (unsigned i = 0; i < MADE_EVENTS; i++)
        lp_writer_put(p->writer, LP_EVENT,
                      &(lp_event_record){.id = i,
                                         .name = events[i][0],
                                         .column = events[i][0],
                                         .unit = events[i][1],
                                         .source = i ? LP_EXACT : LP_SAMPLED,
                                         .probe = i ? LP_PROBE_MPI : 0});

    static const char *const calls[MADE_CALLS] = {"MPI_Barrier", "MPI_Send", "MPI_Recv",
                                                  "MPI_Waitall", "MPI_Test"};
    for (unsigned i = 0; i < MADE_CALLS; i++)
        lp_writer_label(p->writer, calls[i]);
}

static inline void write_sites(player *p)
{
    for (const made_site *site = p->sites; site < p->sites + p->site_count; site++) {
        for (unsigned event = MPI_CALLS; event < MADE_EVENTS; event++) {
            p->totals[event] += site->sums[event];
            lp_writer_sample(p->writer,
                             &(lp_sample){.event = event,
                                          .thread = 1,
                                          .time_us = clock_at(p, p->now_ns) / 1000,
                                          .module = OWN_MODULE,
                                          .offset = p->offsets[EXCHANGE],
                                          .weight = (uint64_t)site->sums[event],
                                          .mpi_call = site->call + 1,
                                          .peer_from_1 = site->peer_from_1,
                                          .size_from_1 = site->size_bytes + !!site->size_bytes});
        }
    }
}

static inline void write_log(const player *p)
{
    for (unsigned i = 0; i < p->ledger->passage_count; i++) {
        const lp_logged_passage *e = &p->ledger->passages[i];
        const made_site *site = &p->sites[e->account];
        lp_writer_passage(
            p->writer, (lp_passage_record){1, OWN_MODULE, p->offsets[EXCHANGE], 0, site->call + 1,
                                           site->peer_from_1, 0, e->role, e->channel, e->ticket,
                                           e->members, e->period_ns, e->exit_ns, e->length_ns,
                                           e->started_before_ns, e->span_ns, e->inside_ns});
    }
}

/* The chunk's two clocks agree on every host, so the real time is as wrong as the monotonic. */
static inline void finish_rank(player *p)
{
    write_sites(p);
    write_log(p);
    for (unsigned event = 0; event < MADE_EVENTS; event++)
        put_count(p->writer, event, (uint64_t)p->totals[event], 1);

    uint64_t used_ns = (uint64_t)p->totals[CPU_CLOCK];
    lp_writer_put(p->writer, LP_PROGRESS,
                  &(lp_progress_record){.task_ns = used_ns, .watched_ns = used_ns});
    lp_writer_put(p->writer, LP_END,
                  &(lp_end_record){.time_ns = clock_at(p, p->now_ns), .user_ns = used_ns});
    CHECK(lp_writer_finish(p->writer, SECOND + (uint64_t)p->now_ns, NULL), "cannot write");
    lp_writer_close(p->writer);
}

static inline void restart_observer(const player *p)
{
    memset(channels, 0, sizeof channels);
    memset(collectives, 0, sizeof collectives);
    memset(budgets, 0, sizeof budgets);
    own_thread = (thread_state){0};
    calling_threads = 0;
    p->ledger->passage_count = 0;
    lp_mpi_observe_start(p->ledger, p->rank, p->job->ranks);
}

/* Returns the most passages that a rank has kept. */
static inline unsigned make_job(made_job job)
{
    static lp_ledger the_ledger;
    lp_ledger *ledger = &the_ledger;
    unsigned most = 0;
    job.sample_ns = job.sample_ns ? job.sample_ns : 0.9973 * MS;

    for (unsigned rank = 0; rank < job.ranks; rank++) {
        player p = {.job = &job, .rank = rank, .ledger = ledger};
        p.host = job.ranks_a_host ? rank / job.ranks_a_host : 0;
        for (unsigned i = 0; i < FUNCTIONS; i++)
            p.offsets[i] = offset_of(i);
        if (rank + 1 == job.missing_from_1)
            continue;

        describe_rank(&p);
        restart_observer(&p);
        for (unsigned round = 0; round < job.rounds; round++)
            job.play(&p);
        finish_rank(&p);
        most = MAX(most, ledger->passage_count);
    }
    return most;
}
