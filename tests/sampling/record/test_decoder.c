/* Hand-built perf records go in, laid out as in perf_event_open(2); a recording comes out. */
#include "sampling/base/clock.h"
#include "sampling/record/decoder.h"
#include "tests/recording/parts.h"

#include <inttypes.h>

#define PAIR(first, second) ((pair){.halves = {first, second}}).word

typedef union {
    uint32_t halves[2];
    uint64_t word;
} pair;

typedef struct {
    uint32_t type;
    uint16_t misc;
    unsigned count;
    uint64_t words[8];
    const char *text;   /* follows the words */
    const char *wanted; /* of a sample: "command pid/tid#index module+offset"; NULL if dropped */
} step;

#define START_NS SECOND
#define USER PERF_RECORD_MISC_USER
#define STEP(type, misc, text, wanted, ...)                                                        \
    {                                                                                              \
        PERF_RECORD_##type, misc, sizeof((uint64_t[]){__VA_ARGS__}) / 8, {__VA_ARGS__}, text,      \
            wanted                                                                                 \
    }
#define HIT_AT(ns, misc, pid, tid, ip, wanted)                                                     \
    STEP(SAMPLE, misc, NULL, wanted, 77, ip, PAIR(pid, tid), ns)
#define HIT(pid, tid, ip, wanted) HIT_AT(START_NS, USER, pid, tid, ip, wanted)
#define MAP(pid, start, end, offset, path)                                                         \
    STEP(MMAP2, USER, path, NULL, PAIR(pid, pid), start, (end) - (start), offset, 0, 1, 0, 0)
#define EXEC(pid, name) STEP(COMM, PERF_RECORD_MISC_COMM_EXEC, name, NULL, PAIR(pid, pid))
#define RENAME(pid, name) STEP(COMM, 0, name, NULL, PAIR(pid, pid))
#define FORK(parent, pid, tid) STEP(FORK, 0, NULL, NULL, PAIR(pid, parent), PAIR(tid, parent), 0)
#define EXIT(pid, tid) STEP(EXIT, 0, NULL, NULL, PAIR(pid, 1), PAIR(tid, 1), 0)
#define THROTTLE(stream, ns) STEP(THROTTLE, 0, NULL, NULL, START_NS + (ns), 77, stream)
#define UNTHROTTLE(stream, ns) STEP(UNTHROTTLE, 0, NULL, NULL, START_NS + (ns), 77, stream)
#define STEPS(...) ((const step[]){__VA_ARGS__, {0}})

static struct perf_event_header *build(const step *s)
{
    size_t text_size = s->text ? (strlen(s->text) + 8) / 8 * 8 : 0;
    const uint64_t sample_id[] = {PAIR(5, 6), 1234, 77};
    size_t id_size = s->type == PERF_RECORD_SAMPLE ? 0 : sizeof sample_id;
    size_t size = 8 + 8 * s->count + text_size + id_size;
    struct perf_event_header *record = g_malloc0(size);
    *record = (struct perf_event_header){s->type, s->misc, size};
    char *text = mempcpy(record + 1, s->words, 8 * s->count);
    if (s->text)
        g_strlcpy(text, s->text, text_size);
    memcpy(text + text_size, sample_id, id_size);
    return record;
}

static char *describe(const lp_part *part, const lp_sample *sample)
{
    const lp_thread_record *thread = lp_records_find(part->records, LP_THREAD, &sample->thread);
    const lp_module_record *module = lp_records_find(part->records, LP_MODULE, &sample->module);
    if (!thread || !module)
        return NULL;
    return g_strdup_printf("%s %" PRIu64 "/%" PRIu64 "#%" PRIu64 " %s+%" PRIx64,
                           thread->command ? thread->command : "?", thread->pid, thread->tid,
                           thread->index, module->path,
                           g_str_equal(module->path, LP_JIT_MODULE) ? 0 : sample->offset);
}

typedef struct {
    uint64_t lost, throttled_ns, processes;
} outcome;

/* Checks the samples. Each carries the number of its step as its CPU. */
static outcome play(const step *steps)
{
    const char *path = lp_test_scratch("part");
    g_autoptr(lp_writer) writer = start_part(path, "node1", LP_DEFAULT_MAX_BYTES);
    g_autoptr(lp_modules) modules = lp_modules_new(writer, lp_test_scratch("files"));
    g_autoptr(lp_decoder) decoder = lp_decoder_new(writer, modules, START_NS);
    unsigned wanted = 0;
    for (const step *s = steps; s->type; s++) {
        g_autofree struct perf_event_header *record = build(s);
        lp_decoder_take(
            decoder, record,
            &(lp_origin){.attr = &(struct perf_event_attr){.sample_type = LP_SAMPLE_TYPE},
                         .event = 2,
                         1009,
                         s - steps,
                         1});
        wanted += s->wanted != NULL;
    }
    end_part(writer, 2 * SECOND);
    outcome result = {lp_decoder_lost(decoder), lp_decoder_throttled_ns(decoder, 2, 1), 0};
    CHECK_EQUAL(lp_decoder_throttled_ns(decoder, 2, 0) + lp_decoder_throttled_ns(decoder, 0, 1), 0);

    g_autoptr(lp_part) part = lp_part_open(path, NULL);
    g_autoptr(GArray) samples = samples_of(part);
    CHECK_EQUAL(samples->len, wanted);
    g_autoptr(GHashTable) processes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < samples->len; i++) {
        const lp_sample *sample = SAMPLE(samples, i);
        g_autofree char *got = describe(part, sample);
        CHECK_TEXT(got, steps[sample->cpu].wanted);
        CHECK(sample->event == 2 && sample->weight == 1009 && sample->time_us == START_NS / 1000,
              "sample %u has another event, weight or time", i);
    }
    const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);
    for (unsigned i = 0; i < threads->len; i++)
        g_hash_table_add(processes, &((lp_thread_record *)threads->pdata[i])->process);
    result.processes = g_hash_table_size(processes);
    return result;
}

static void an_address_becomes_an_offset_in_a_module(void)
{
    play(STEPS(
        EXEC(10, "app"), MAP(10, 0x4000, 0x6000, 0x1000, "/none/app (deleted)"),
        MAP(10, 0x8000, 0x9000, 0x8000, "//anon"), HIT(10, 10, 0x3fff, "app 10/10#0 [unknown]+0"),
        HIT(10, 10, 0x4000, "app 10/10#0 /none/app+1000"),
        HIT(10, 10, 0x5fff, "app 10/10#0 /none/app+2fff"),
        HIT(10, 10, 0x6000, "app 10/10#0 [unknown]+0"), HIT(10, 10, 0x8010, "app 10/10#0 [jit]+0"),
        HIT(99, 98, 0x4000, "? 99/98#1 [unknown]+0"),
        HIT_AT(START_NS, PERF_RECORD_MISC_KERNEL, 10, 10, 0x4000, "app 10/10#0 [kernel]+0"),
        HIT_AT(START_NS - 1, USER, 10, 10, 0x4000, NULL)));
}

static void a_mapping_splits_the_one_beneath(void)
{
    play(STEPS(MAP(10, 0x1000, 0x9000, 0, "/none/a"), HIT(10, 10, 0x4000, "? 10/10#0 /none/a+3000"),
               MAP(10, 0x4000, 0x5000, 0, "/none/b"), HIT(10, 10, 0x3fff, "? 10/10#0 /none/a+2fff"),
               HIT(10, 10, 0x4000, "? 10/10#0 /none/b+0"),
               HIT(10, 10, 0x5000, "? 10/10#0 /none/a+4000")));
}

static void threads_share_mappings_and_children_copy_them(void)
{
    outcome got = play(STEPS(
        EXEC(10, "app"), MAP(10, 0x1000, 0x2000, 0, "/none/a"), FORK(10, 10, 12), FORK(10, 10, 11),
        FORK(10, 20, 20), MAP(10, 0x3000, 0x4000, 0, "/none/b"),
        MAP(20, 0x1000, 0x1800, 0, "/none/c"), HIT(10, 11, 0x1000, "app 10/11#2 /none/a+0"),
        HIT(10, 12, 0x3000, "app 10/12#1 /none/b+0"), HIT(20, 20, 0x1000, "app 20/20#0 /none/c+0"),
        HIT(20, 20, 0x1800, "app 20/20#0 /none/a+800"),
        HIT(20, 20, 0x3000, "app 20/20#0 [unknown]+0"), EXIT(10, 10),
        HIT(10, 11, 0x1004, "app 10/11#2 /none/a+4")));
    CHECK_EQUAL(got.processes, 2);
}

static void exec_drops_the_mappings_and_a_new_name_does_not(void)
{
    play(STEPS(EXEC(10, "sh"), MAP(10, 0x1000, 0x2000, 0, "/none/sh"), FORK(10, 20, 20),
               EXEC(20, "app"), RENAME(10, "worker"),
               HIT(20, 20, 0x1000, "app 20/20#0 [unknown]+0"),
               HIT(10, 10, 0x1000, "sh 10/10#0 /none/sh+0")));
}

static void a_pid_that_comes_again_is_another_process(void)
{
    outcome got = play(STEPS(EXEC(10, "sh"), FORK(10, 20, 20), EXEC(20, "first"),
                             MAP(20, 0x1000, 0x2000, 0, "/none/a"),
                             HIT(20, 20, 0x1000, "first 20/20#0 /none/a+0"), EXIT(20, 20),
                             FORK(10, 20, 20), HIT(20, 20, 0x1000, "sh 20/20#0 [unknown]+0")));
    CHECK_EQUAL(got.processes, 2);
}

static void throttled_time_adds_up(void)
{
    const struct {
        const step *steps;
        double ns;
    } cases[] = {
        {STEPS(THROTTLE(1, 0), UNTHROTTLE(1, 3 * LP_MS)), 3e6},
        {STEPS(THROTTLE(1, 0), THROTTLE(2, LP_MS), UNTHROTTLE(1, 2 * LP_MS),
               UNTHROTTLE(2, 4 * LP_MS), UNTHROTTLE(2, 5 * LP_MS)),
         5e6},
        {STEPS(THROTTLE(1, 0), UNTHROTTLE(1, SECOND)), 1e7},   /* asleep: one tick at most */
        {STEPS(THROTTLE(1, -LP_MS), UNTHROTTLE(1, LP_MS)), 0}, /* during the delay */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        CHECK_NEAR(play(cases[i].steps).throttled_ns, cases[i].ns, cases[i].ns ? 2 : 0);
    CHECK(play(STEPS(THROTTLE(1, 0))).throttled_ns > 0, "a throttle without an end does not show");
}

static void lost_records_add_up(void)
{
    outcome got = play(STEPS(STEP(LOST, 0, NULL, NULL, 77, 100), STEP(LOST, 0, NULL, NULL, 77, 20),
                             STEP(LOST_SAMPLES, 0, NULL, NULL, 3), STEP(MAX, 0, NULL, NULL, 9, 9)));
    CHECK_EQUAL(got.lost, 123);
}

static void every_record_has_a_stamp(void)
{
    for (const step *s = STEPS(HIT_AT(1234, USER, 5, 6, 0, NULL), EXEC(1, "app"), EXIT(1, 2));
         s->type; s++) {
        g_autofree struct perf_event_header *record = build(s);
        lp_stamp stamp = lp_record_stamp(record);
        CHECK(stamp.pid == 5 && stamp.tid == 6 && stamp.time_ns == 1234 && stamp.id == 77,
              "type %u", s->type);
    }
}

TEST_MAIN(TEST(an_address_becomes_an_offset_in_a_module), TEST(a_mapping_splits_the_one_beneath),
          TEST(threads_share_mappings_and_children_copy_them),
          TEST(exec_drops_the_mappings_and_a_new_name_does_not),
          TEST(a_pid_that_comes_again_is_another_process), TEST(throttled_time_adds_up),
          TEST(lost_records_add_up), TEST(every_record_has_a_stamp))
