#include "tests/analysis/jobs.h"

#include "analysis/query/step_choice.h"

enum { MS = 1000000, PLAIN = LP_STREAM_NO_PIPE, UNSEEN = LP_STREAM_UNSEEN };

typedef struct {
    const char *program;
    unsigned from_ms, to_ms;
    uint64_t input, output, traits;
    unsigned ranks, size;
} command;

static void write_script(const char *job, const command *commands, unsigned count)
{
    made_rank script = {.job = job};
    start_rank(&script);
    for (unsigned i = 0; i < count; i++) {
        const command *c = &commands[i];
        lp_writer_put(
            script.writer, LP_STEP,
            &(lp_step_record){i + 1, c->program, NULL, 100 + i, SECOND + (uint64_t)c->from_ms * MS,
                              SECOND + (uint64_t)c->to_ms * MS, 1, c->traits, c->input, c->output});
        for (unsigned rank = 0; rank < c->ranks; rank++) {
            lp_rank_record found = {rank, c->size, rank, "MPICH", NULL};
            lp_writer_put(script.writer, LP_RANK, &found);
            lp_writer_put(script.writer, LP_STEP_RANK, &(lp_step_rank_record){i + 1, found});
        }
    }
    spend(&script, (stint){.ms = 10});
    end_rank(&script, ENDED);
}

static char *list_of(const lp_profile *profile)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < profile->steps->len; i++) {
        const lp_job_step *step = profile->steps->pdata[i];
        g_ptr_array_add(texts, g_strdup_printf("[%s x%u %.0f]", step->command, step->count,
                                               1000 * step->seconds));
    }
    return joined(texts);
}

static void pipelines_and_brief_repeats_are_one_step(void)
{
    const command commands[] = {
        {"head", 0, 300, PLAIN, 77, 0, 0, 0},
        {"gzip", 1, 310, 77, PLAIN, 0, 0, 0},
        {"left", 400, 600, PLAIN, PLAIN, 0, 0, 0},
        {"right", 401, 600, PLAIN, PLAIN, 0, 0, 0},
        {"expr", 700, 702, UNSEEN, UNSEEN, 0, 0, 0},
        {"ls", 703, 706, UNSEEN, UNSEEN, 0, 0, 0},
        {"wc", 704, 707, UNSEEN, UNSEEN, 0, 0, 0},
        {"expr", 710, 713, UNSEEN, UNSEEN, 0, 0, 0},
        {"srun", 800, 810, UNSEEN, UNSEEN, LP_STEP_LAUNCHES, 0, 0},
        {"srun", 801, 811, UNSEEN, UNSEEN, LP_STEP_LAUNCHES, 0, 0},
        {"expr", 900, 901, UNSEEN, UNSEEN, 0, 0, 0},
    };
    write_script("folded", commands, G_N_ELEMENTS(commands));
    g_autoptr(told) t = tell("folded");
    g_autofree char *list = list_of(t->profile);
    CHECK_TEXT(list, "[head | gzip x1 310]|[left x1 200]|[right x1 199]|[expr x2 5]|"
                     "[ls | wc x1 4]|[srun x1 10]|[srun x1 10]|[expr x1 1]");
}

static void trifles_around_a_launch_make_no_script(void)
{
    const command commands[] = {
        {"driver", 0, 1950, PLAIN, PLAIN, 0, 0, 0},
        {"mkdir", 5, 10, PLAIN, PLAIN, 0, 0, 0},
        {"mpirun", 20, 1940, PLAIN, PLAIN, LP_STEP_LAUNCHES, 2, 2},
    };
    write_script("single", commands, G_N_ELEMENTS(commands));
    g_autoptr(told) t = tell("single");
    CHECK(!t->summary->steps, "it lists steps");
    CHECK_CONTAINS(t->facts, "2 ranks on 1 host");
}

static void each_step_has_its_own_ranks_and_says_which_it_lacks(void)
{
    const command commands[] = {
        {"mpirun", 0, 500, PLAIN, PLAIN, LP_STEP_LAUNCHES, 2, 2},
        {"mpirun", 500, 1500, PLAIN, PLAIN, LP_STEP_LAUNCHES, 3, 8},
        {"srun", 1500, 1700, PLAIN, PLAIN, LP_STEP_LAUNCHES, 0, 0},
        {"ssh", 1700, 1900, PLAIN, PLAIN, LP_STEP_USES_REMOTE_SHELL, 0, 0},
    };
    write_script("gaps", commands, G_N_ELEMENTS(commands));
    g_autoptr(told) t = tell("gaps");
    CHECK_EQUAL(t->profile->ranks->len, 0);
    CHECK_CONTAINS(t->notes, "5 of the 8 ranks of step 2, all ranks of step 3 (srun) are missing");
    CHECK_CONTAINS(t->notes, "elsewhere, in step 4");

    const lp_profile *second = lp_chosen_profile(t->profile, (char *[]){"Step = 2", NULL}, NULL);
    REQUIRE(second);
    CHECK_EQUAL(second->ranks->len, 3);
    CHECK_EQUAL(second->job_size, 8);
    CHECK(!lp_chosen_profile(t->profile, (char *[]){"step=5", NULL}, NULL), "step 5 exists");
}

static void a_recording_without_steps_is_one(void)
{
    write_script("earlier", NULL, 0);
    g_autoptr(told) t = tell("earlier");
    g_autofree char *list = list_of(t->profile);
    CHECK_TEXT(list, "[./solver x1 2000]");
    CHECK(lp_chosen_profile(t->profile, (char *[]){"step=1", NULL}, NULL) == t->profile,
          "step 1 is not the whole");
}

TEST_MAIN(TEST(pipelines_and_brief_repeats_are_one_step),
          TEST(trifles_around_a_launch_make_no_script),
          TEST(each_step_has_its_own_ranks_and_says_which_it_lacks),
          TEST(a_recording_without_steps_is_one))
