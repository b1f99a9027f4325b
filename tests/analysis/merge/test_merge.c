#include "analysis/merge/merge.h"
#include "tests/analysis/jobs.h"

enum { RANKS = 5 };

static gboolean merge(const char *from, const char *to)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    lp_merge_options options = {lp_test_scratch(from), lp_test_scratch(to), FALSE, FALSE};
    return lp_merge(&options, &(lp_team){.size = 1}, warnings, NULL);
}

/* With unequal weights, thinned samples, regions and a multiplexed event. */
static void make_job(const char *name)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int rank = 0; rank < RANKS; rank++) {
        made_rank r = {.job = name, rank, RANKS};
        start_rank(&r);
        lp_writer_put(r.writer, LP_LABEL, &(lp_label_record){1, "halo"});
        for (unsigned thread = 0; thread < 2; thread++)
            spend(&r, (stint){.ms = 1, .thread = thread});
        for (unsigned i = 0; i < 20000; i++) {
            uint64_t merged = g_rand_int_range(random, 0, 3);
            lp_writer_sample(r.writer,
                             &(lp_sample){.event = i % EVENTS,
                                          .thread = g_rand_int_range(random, 1, 3),
                                          .cpu = g_rand_int_range(random, 0, 2),
                                          .time_us = 1000000 + 50 * i,
                                          .module = OWN_MODULE,
                                          .offset = offset_of(g_rand_int_range(random, 0, 4)),
                                          .weight = 10007 * (1 + merged),
                                          .merged = merged,
                                          .region = g_rand_boolean(random)});
        }
        put_count(r.writer, CYCLES, 200200000, 1);
        put_count(r.writer, INSTRUCTIONS, 200200000, 0.3 + 0.1 * rank);
        end_part(r.writer, 3 * SECOND);
        lp_writer_close(r.writer);
    }
}

static void check_same(const char *before, const char *after, lp_query query)
{
    g_autoptr(lp_table) a = ask(before, query, NULL), b = ask(after, query, NULL);
    REQUIRE(a && b && a->rows->len == b->rows->len && a->columns->len == b->columns->len);
    CHECK(number_at(a, 0, "ipc_high") > number_at(a, 0, "ipc_low"), "%s has no interval", query.by);
    for (unsigned row = 0; row < a->rows->len; row++)
        CHECK(memcmp(a->rows->pdata[row], b->rows->pdata[row], a->columns->len * sizeof(lp_cell)) ==
                  0,
              "row %u by %s differs", row, query.by);
    g_autofree char *notes = joined_notes(a->notes), *merged_notes = joined_notes(b->notes);
    CHECK_TEXT(merged_notes, notes);
}

static void figures_intervals_and_notes_survive_two_merges(void)
{
    make_job("job");
    REQUIRE(merge("job", "once") && merge("once", "twice"));
    const lp_query queries[] = {{.by = "rank,thread,region,cpu,symbol"},
                                {.by = "symbol", .across = "rank"},
                                {.by = "region", .across = "thread"}};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        check_same("job", "once", queries[i]);
        check_same("job", "twice", queries[i]);
    }
    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch("once"), NULL);
    REQUIRE(profile);
    g_autoptr(GArray) samples = samples_of(profile->parts->pdata[0]);
    /* Events, threads, CPUs, functions, weights and regions; the four of `spend`, and four last
     * ones. */
    CHECK_EQUAL(samples->len, 2 * 2 * 2 * 4 * 3 * 2 + 4 + 4);
}

static void damage_to_a_merged_file_is_never_silent(void)
{
    make_job("whole");
    REQUIRE(merge("whole", "hurt"));
    const char *path = lp_test_scratch("hurt/example.merged.lpjob/0.lppack");
    g_autofree char *bytes = NULL;
    size_t size = 0;
    REQUIRE(g_file_get_contents(path, &bytes, &size, NULL));
    lp_query query = {.by = "host"};
    g_autoptr(lp_table) whole = ask("whole", query, NULL);
    for (size_t at = 0; at < size; at += at + 60 < size ? 53 : 1) {
        bytes[at] ^= 0x24;
        write_bytes(path, bytes, size);
        bytes[at] ^= 0x24;
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_table) table = ask("hurt", query, &error);
        g_autofree char *said = table ? joined_notes(table->notes) : g_strdup(error->message);
        CHECK(strstr(said, path) ||
                  (table && number_at(table, 0, "cycles") == number_at(whole, 0, "cycles")),
              "byte %zu: %s", at, said);
    }
}

TEST_MAIN(TEST(figures_intervals_and_notes_survive_two_merges),
          TEST(damage_to_a_merged_file_is_never_silent))
