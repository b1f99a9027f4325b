/* Every later lastprof must read fixtures/v1, so it is never written again. To make the fixture
 * of a new format version, run this test with LASTPROF_NEW_FIXTURE=DIR/example.lpjob/0.lprec. */
#include "tests/recording/parts.h"

#define XML "<topology version=\"2.0\"/>"

static void describe_example(lp_writer *writer)
{
    const char *names[] = {"cycles", "instructions"};
    for (unsigned i = 0; i < 2; i++) {
        lp_writer_put(writer, LP_EVENT,
                      &(lp_event_record){.id = i,
                                         names[i],
                                         names[i],
                                         i ? NULL : "cycles",
                                         "sum",
                                         NULL,
                                         NULL,
                                         i ? 500000 : 2000000});
        lp_writer_put(writer, LP_ENCODING,
                      &(lp_encoding_record){i, 0, names[i], "core", 4, 0x3c + i, 5, 6, 1, 2});
        lp_writer_put(writer, LP_CPU, &(lp_cpu_record){2 + i, 1, -1, 4, 5, 0});
        lp_writer_put(writer, LP_THREAD,
                      &(lp_thread_record){.id = 1 + i, 9, 100, 100 + i, i, "solver"});
    }
    lp_writer_put(writer, LP_EVENT,
                  &(lp_event_record){.id = 2,
                                     "cache-misses",
                                     "cache_misses",
                                     NULL,
                                     "sum",
                                     NULL,
                                     "this machine lacks it",
                                     0});
    lp_writer_put(writer, LP_MODULE,
                  &(lp_module_record){.id = 1, "/example/solver", "abcd", "abcd-8", 7});
    lp_writer_put(writer, LP_TOPOLOGY, &(lp_topology_record){XML});
    lp_writer_note(writer, LP_ON_RUN, LP_REMARK, "This recording is made up.");
}

/* Three seconds, each with 100 samples of cycles, and 100 of instructions that stand for two. */
static void write_example(const char *path)
{
    g_autoptr(lp_writer) writer = start_part(path, "node1", LP_DEFAULT_MAX_BYTES);
    describe_example(writer);
    for (uint64_t second = 1; second <= 3; second++) {
        for (unsigned i = 0; i < 200; i++)
            lp_writer_sample(writer, &(lp_sample){.event = i % 2,
                                                  .thread = 1 + i / 100,
                                                  .cpu = 2 + i / 100,
                                                  .time_us = second * 1000000 + i * 5000,
                                                  .module = 1,
                                                  .offset = 0x1000 + i,
                                                  .weight = i % 2 ? 1000000 : 2000000,
                                                  .merged = i % 2});
        uint64_t ns = second * SECOND;
        lp_writer_put(writer, LP_COUNT, &(lp_count_record){0, 0, ns / 5, ns - 1, ns, 0, 0, 0, 0});
        lp_writer_put(writer, LP_COUNT,
                      &(lp_count_record){1, 0, ns / 10, ns - 1, ns, 11, 12, 0, 0});
        lp_writer_put(writer, LP_PROGRESS, &(lp_progress_record){.task_ns = ns + 1, ns, 12});
        lp_writer_flush(writer, ns + SECOND, NULL);
    }
    lp_writer_put(writer, LP_END, &(lp_end_record){4 * SECOND, 3, 0, 3 * SECOND, 1, 4096, 0});
    lp_writer_finish(writer, 4 * SECOND, NULL);
}

/* By name, so that a field which moves in its struct is noticed. */
#define FIND(type, name, kind, ...)                                                                \
    const type *name = lp_records_find(part->records, kind, (uint64_t[]){__VA_ARGS__});            \
    REQUIRE(name)

static void check_descriptions(const lp_part *part)
{
    FIND(lp_event_record, event, LP_EVENT, 0);
    FIND(lp_event_record, absent, LP_EVENT, 2);
    FIND(lp_encoding_record, encoding, LP_ENCODING, 1, 0);
    FIND(lp_cpu_record, cpu, LP_CPU, 3);
    FIND(lp_thread_record, thread, LP_THREAD, 2);
    FIND(lp_module_record, module, LP_MODULE, 1);
    FIND(lp_count_record, count, LP_COUNT, 1, 0);
    FIND(lp_progress_record, progress, LP_PROGRESS, 0);
    FIND(lp_note_record, note, LP_NOTE, 0);
    g_autofree char *xml = lp_part_topology(part);
    const char *texts[][2] = {
        {part->run->job, "example"},
        {part->run->command, "./solver 'a b'"},
        {part->run->host, "node1"},
        {part->run->cpu_model, "Example CPU"},
        {part->run->binding, "0-3"},
        {event->unit, "cycles"},
        {event->formula, NULL},
        {absent->name, "cache-misses"},
        {absent->column, "cache_misses"},
        {absent->missing, "this machine lacks it"},
        {encoding->native, "instructions"},
        {thread->command, "solver"},
        {module->path, "/example/solver"},
        {module->build_id, "abcd"},
        {module->kept, "abcd-8"},
        {note->text, "This recording is made up."},
        {xml, XML},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        CHECK_TEXT(texts[i][0], texts[i][1]);
    const double numbers[][2] = {
        {part->run->start_ns, 1e9},
        {part->last_ns, 4e9},
        {event->period, 2e6},
        {encoding->type, 4},
        {encoding->config, 0x3d},
        {encoding->modes, LP_MODE_USER},
        {encoding->precise, 2},
        {cpu->core, 1},
        {cpu->l3, -1},
        {cpu->numa, 4},
        {cpu->package, 5},
        {thread->process, 9},
        {thread->pid, 100},
        {thread->tid, 101},
        {thread->index, 1},
        {module->mtime_ns, 7},
        {count->value, 3e8},
        {count->running_ns, 3e9 - 1},
        {count->task_ns, 3e9},
        {count->throttled_ns, 11},
        {count->lost, 12},
        {progress->task_ns, 3e9 + 1},
        {progress->watched_ns, 3e9},
        {progress->lost, 12},
        {part->end->status, 3},
        {part->end->user_ns, 3e9},
        {part->end->max_rss_bytes, 4096},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        CHECK_EQUAL(numbers[i][0], numbers[i][1]);
}

static void check_example(const char *path)
{
    g_autoptr(lp_part) part = lp_part_open(path, NULL);
    REQUIRE(part && part->end);
    CHECK_EQUAL(part->damaged_bytes + part->missing_chunks, 0);
    check_descriptions(part);
    g_autoptr(GArray) samples = samples_of(part);
    REQUIRE(samples->len == 600);
    CHECK_EQUAL(sum_of(samples, 0).weight, 6e8);
    CHECK_EQUAL(sum_of(samples, 1).weight, 3e8);
    CHECK_EQUAL(sum_of(samples, 1).merged, 600);
    const lp_sample *last = SAMPLE(samples, 599);
    CHECK(last->thread == 2 && last->cpu == 3 && last->time_us == 3995000 && last->module == 1 &&
              last->offset == 0x1000 + 199,
          "the last sample differs");
}

static void a_version_1_recording_opens_whole(void)
{
    g_autoptr(lp_folder) folder =
        lp_folder_open(LP_SOURCE_DIR "/tests/recording/fixtures/v1", NULL);
    REQUIRE(folder);
    g_autoptr(GPtrArray) parts = lp_folder_parts(folder);
    REQUIRE(parts->len == 1);
    check_example(parts->pdata[0]);
}

static void a_new_recording_says_the_same(void)
{
    const char *path = g_getenv("LASTPROF_NEW_FIXTURE");
    path = path ? path : lp_test_scratch("0.lprec");
    write_example(path);
    check_example(path);
}

TEST_MAIN(TEST(a_new_recording_says_the_same), TEST(a_version_1_recording_opens_whole))
