#include "sampling/target/describe.h"

#include "counters/catalog/catalog.h"
#include "sampling/base/clock.h"
#include "sampling/ceilings/kept.h"
#include "sampling/target/program.h"

#include <sys/utsname.h>
#include <sys/wait.h>

static void describe_event(lp_writer *writer, const lp_plan *plan, unsigned id)
{
    const lp_event *event = plan->events->pdata[id];
    lp_writer_put(writer, LP_EVENT,
                  &(lp_event_record){
                      .id = id,
                      .name = event->spec->text,
                      .column = event->column,
                      .unit = event->unit,
                      .aggregation = "sum",
                      .formula = event->formula,
                      .missing = event->missing ? event->missing->message : NULL,
                      .period = plan->sampling ? event->period : 0,
                      .source = plan->sampling ? LP_SAMPLED : LP_COUNTED,
                      .traits = event->is_proven ? LP_PROVEN : 0,
                      .group = event->group,
                      .twin_of = event->twin_of,
                  });
    for (unsigned i = 0; i < event->encodings->len; i++) {
        const lp_encoding *encoding = &g_array_index(event->encodings, lp_encoding, i);
        lp_writer_put(writer, LP_ENCODING,
                      &(lp_encoding_record){
                          .event = id,
                          .core_kind = encoding->kind,
                          .native = encoding->native,
                          .level = encoding->level,
                          .type = encoding->type,
                          .config = encoding->config,
                          .config1 = encoding->config1,
                          .config2 = encoding->config2,
                          .modes = (encoding->user ? LP_MODE_USER : 0) |
                                   (encoding->kernel ? LP_MODE_KERNEL : 0),
                          .precise = encoding->precise,
                      });
    }
}

static void describe_cpu(lp_writer *writer, const lp_cpu *cpu, int kind)
{
    lp_writer_put(writer, LP_CPU,
                  &(lp_cpu_record){cpu->cpu, cpu->core, cpu->l3, cpu->numa, cpu->package, kind});
}

void lp_describe_spare_cpu(lp_writer *writer, const lp_topology *topology, int number,
                           unsigned kind)
{
    for (unsigned i = 0; i < topology->cpus->len; i++) {
        const lp_cpu *cpu = &g_array_index(topology->cpus, lp_cpu, i);
        if (cpu->cpu == number)
            describe_cpu(writer, cpu, (int)kind);
    }
}

static void describe_machine(lp_writer *writer, const lp_setup *setup)
{
    for (unsigned i = 0; i < setup->topology->cpus->len; i++) {
        const lp_cpu *cpu = &g_array_index(setup->topology->cpus, lp_cpu, i);
        int kind = lp_machine_kind_of(setup->plan->machine, cpu->cpu);
        if (kind >= 0)
            describe_cpu(writer, cpu, kind);
    }
    /* One copy for each node is enough. */
    if (setup->rank && setup->rank->local_rank > 0 && !setup->chosen_ranks)
        return;
    g_autofree char *xml = lp_topology_xml(setup->topology);
    lp_writer_put(writer, LP_TOPOLOGY, &(lp_topology_record){xml});
}

static void describe_estimates(lp_writer *writer, const lp_plan *plan)
{
    for (unsigned i = 0; i < plan->from_loops->len; i++) {
        const lp_metric_set *set = plan->from_loops->pdata[i];
        lp_writer_put(writer, LP_METRIC,
                      &(lp_metric_record){.id = plan->metrics->len + i,
                                          .column = set->from_loops,
                                          .provenance = LP_BY_MODEL,
                                          .role = LP_FROM_LOOPS});
    }
}

static void describe_ceilings(lp_writer *writer, const lp_setup *setup)
{
    for (int of_all_cores = FALSE; of_all_cores <= TRUE; of_all_cores++) {
        lp_ceilings kept;
        if (lp_recall_ceilings(setup->topology, setup->cpus, of_all_cores, &kept))
            lp_write_ceilings(writer, &kept);
    }
}

static void describe_run(lp_writer *writer, const lp_setup *setup, uint64_t start_ns,
                         const char *failure)
{
    struct utsname names;
    uname(&names);
    g_autofree char *system = g_strjoin(" ", names.sysname, names.release, names.machine, NULL);
    g_autofree char *command = lp_command_text(setup->command);
    g_autofree char *binding = failure ? NULL : lp_cpuset_text(setup->cpus);
    /* A command line of megabytes would crowd out the samples. */
    enum { MAX_COMMAND_BYTES = 4096 };
    if (strlen(command) > MAX_COMMAND_BYTES)
        memcpy(command + MAX_COMMAND_BYTES - 3, "...", sizeof "...");
    lp_writer_put(writer, LP_RUN,
                  &(lp_run_record){
                      .job = setup->job,
                      .version = LP_VERSION,
                      .command = command,
                      .host = names.nodename,
                      .system = system,
                      .cpu_model = failure ? NULL : lp_topology_cpu_model(setup->topology),
                      .binding = binding,
                      .start_ns = start_ns,
                      .delay_ns = setup->delay_ns,
                      .duration_ns = setup->duration_ns,
                      .counted_by = setup->counted_by,
                      .interval_ns = setup->interval_ns,
                      .rank_from_1 = setup->rank ? setup->rank->rank + 1 : 0,
                      .chosen_ranks = setup->chosen_ranks,
                      .failure = failure,
                      .passes = setup->passes,
                      .unwinding = (const char *[]){NULL, "dwarf", "fp"}[setup->unwinding],
                      .attached = setup->running ? setup->running->text : NULL,
                      .period = setup->rotates,
                  });
    if (setup->rank && !failure)
        lp_describe_rank(writer, setup->rank, binding);
}

void lp_describe_failure(int fd, const lp_setup *setup, const char *cause)
{
    g_autoptr(lp_writer) writer = lp_writer_open(fd, LP_LEAST_MAX_BYTES);
    describe_run(writer, setup, lp_now_ns(), cause);
    lp_writer_finish(writer, lp_now_ns(), NULL);
}

static gboolean is_share(const lp_metric *metric)
{
    static const char *const sets_of_shares[] = {"topdown", "topdown2", "stalls", NULL};

    return metric->set && g_strv_contains(sets_of_shares, metric->set);
}

void lp_describe(lp_writer *writer, const lp_setup *setup, uint64_t start_ns)
{
    describe_run(writer, setup, start_ns, NULL);
    for (unsigned i = 0; i < setup->plan->events->len; i++)
        describe_event(writer, setup->plan, i);
    for (unsigned i = 0; i < setup->plan->metrics->len; i++) {
        const lp_metric *metric = setup->plan->metrics->pdata[i];
        lp_writer_put(writer, LP_METRIC,
                      &(lp_metric_record){i, metric->column, metric->formula,
                                          metric->missing ? metric->missing->message : NULL,
                                          metric->decimals, 0, NULL, is_share(metric)});
    }
    describe_estimates(writer, setup->plan);
    describe_machine(writer, setup);
    describe_ceilings(writer, setup);
}

void lp_describe_end(lp_writer *writer, const lp_setup *setup, int status,
                     const struct rusage *usage, uint64_t end_ns)
{
    gboolean lacks_status = status < 0 || setup->running;
    struct rusage of_running = setup->running ? lp_running_usage(setup->running) : *usage;
    of_running.ru_maxrss = usage->ru_maxrss;
    usage = &of_running;
    status = lacks_status ? 0 : status;
    /* Its file is whole, but the work that it is compared by is not. */
    if (setup->rank && WIFSIGNALED(status))
        lp_writer_note(writer, LP_ON_RUN, LP_WARNING,
                       "the run is incomplete: signal %d (%s) ended the program.", WTERMSIG(status),
                       g_strsignal(WTERMSIG(status)));
    else if (status != 0 && lp_launcher_kind_of(setup->command))
        lp_writer_note(writer, LP_ON_RUN, LP_WARNING,
                       "the launcher failed, so the run may be incomplete.");
    lp_writer_put(writer, LP_END,
                  &(lp_end_record){
                      .time_ns = end_ns,
                      .status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                      .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                      .user_ns = lp_timeval_ns(usage->ru_utime),
                      .system_ns = lp_timeval_ns(usage->ru_stime),
                      .max_rss_bytes = (uint64_t)usage->ru_maxrss * 1024,
                      .lacks_status = lacks_status,
                  });
}

void lp_flush_or_warn(lp_writer *writer, uint64_t now_ns, gboolean last,
                      void (*warn)(const char *message), gboolean *warned)
{
    g_autoptr(GError) error = NULL;
    if ((last ? lp_writer_finish : lp_writer_flush)(writer, now_ns, &error) || *warned)
        return;
    g_autofree char *message = g_strdup_printf(
        "%s; %s", error->message,
        last ? "its end is missing" : "the program runs on, and what was written can be reported");
    warn(message);
    *warned = TRUE;
}

void lp_write_count(lp_writer *writer, lp_count_record *totals, const lp_sample *sample)
{
    lp_count_record *total = &totals[sample->event];
    total->value += sample->weight;
    total->running_ns += sample->running_ns;
    total->task_ns += sample->task_ns;
    lp_writer_sample(writer, sample);
}
