#include "analysis/loops/pipeline.h"

#include "analysis/mca/batch.h"
#include "analysis/mca/program.h"

#include <inttypes.h>
#include <math.h>

/* What lp_code.pipelines remembers. */
typedef struct {
    double least_cycles, throughput_cycles;
    const char *limit;
    const char *problem; /* interned: why there are no figures, if the user should hear of it */
} answer;

/* The cases that have no answer yet, with one entry in each array. */
typedef struct {
    GPtrArray *cases, *answers;
    GArray *listings; /* of lp_mca_listing */
} open_cases;

static char *key_of(const lp_pipeline_case *asked, const lp_mca_cpu *cpu)
{
    GString *key = g_string_new(cpu->name);

    g_string_append(key, asked->carries_memory ? " carried" : " free");
    for (unsigned i = 0; i < asked->path->len; i++) {
        const lp_instruction *instruction = asked->path->pdata[i];
        g_string_append_printf(key, " %" PRIx64, instruction->address);
    }
    return g_string_free(key, FALSE);
}

/* A new answer is still empty, and its case is added to `open`. */
static const answer *answer_for(lp_pipeline_case *asked, const lp_mca_cpu *cpu, open_cases *open)
{
    g_autofree char *key = key_of(asked, cpu);
    answer *known = g_hash_table_lookup(asked->code->pipelines, key);
    if (known)
        return known;

    answer *added = g_new(answer, 1);
    *added = (answer){.least_cycles = NAN, .throughput_cycles = NAN};
    g_hash_table_insert(asked->code->pipelines, g_steal_pointer(&key), added);

    /* An emulator has run code of another architecture. */
    if (asked->routine->decoder->machine != cpu->machine)
        return added;

    lp_mca_listing listing = {.routine = asked->routine, .path = asked->path};
    g_ptr_array_add(open->cases, asked);
    g_ptr_array_add(open->answers, added);
    g_array_append_val(open->listings, listing);
    return added;
}

static gboolean check_program(lp_mca_program program, GError **error)
{
    if (program.version >= LP_LEAST_MCA_VERSION)
        return TRUE;

    g_autofree char *fault = lp_mca_fault(program);
    g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "%s; %s", fault, LP_MCA_CURE);
    return FALSE;
}

/* What is an option of a whole run of llvm-mca. Most programs' loops all have the same. */
typedef struct {
    const lp_mca_cpu *model; /* NULL if the case needs no run, or no further one */
    gboolean loads_wait;
} setup;

/* Answers the cases that have the setup `wanted`, and strikes them out. */
static gboolean answer_alike(open_cases *open, const char *program, setup *setups, setup wanted,
                             GError **error)
{
    g_autoptr(GArray) loops = g_array_new(FALSE, FALSE, sizeof(lp_mca_loop));
    g_autoptr(GPtrArray) answers = g_ptr_array_new();

    for (unsigned i = 0; i < open->cases->len; i++) {
        if (setups[i].model != wanted.model || setups[i].loads_wait != wanted.loads_wait)
            continue;

        lp_mca_loop loop = {&g_array_index(open->listings, lp_mca_listing, i), NAN, NAN, NULL};
        g_array_append_val(loops, loop);
        g_ptr_array_add(answers, open->answers->pdata[i]);
        setups[i].model = NULL;
    }

    if (!lp_mca_simulate(program, wanted.model, wanted.loads_wait, loops, error)) {
        g_prefix_error(error, "%s ", program);
        return FALSE;
    }

    for (unsigned i = 0; i < loops->len; i++) {
        const lp_mca_loop *loop = &g_array_index(loops, lp_mca_loop, i);
        answer *found = answers->pdata[i];

        *found = (answer){loop->least_cycles, loop->throughput_cycles, loop->limit, NULL};
    }
    return TRUE;
}

static gboolean answer_listed(open_cases *open, const char *program, const lp_mca_cpu *cpu,
                              GError **error)
{
    g_autofree setup *setups = g_new0(setup, open->cases->len);

    for (unsigned i = 0; i < open->cases->len; i++) {
        const lp_pipeline_case *asked = open->cases->pdata[i];
        const lp_mca_listing *listing = &g_array_index(open->listings, lp_mca_listing, i);

        if (listing->lines)
            setups[i] =
                (setup){lp_mca_model_for(cpu, listing->operations), !!asked->carries_memory};
    }

    for (unsigned i = 0; i < open->cases->len; i++)
        if (setups[i].model && !answer_alike(open, program, setups, setups[i], error))
            return FALSE;
    return TRUE;
}

static void answer_all(open_cases *open, const lp_mca_cpu *cpu)
{
    g_autoptr(GError) error = NULL;
    lp_mca_program program = lp_mca_find();

    if (check_program(program, &error) && lp_mca_write_listings(open->listings, &error) &&
        answer_listed(open, program.path, cpu, &error))
        return;

    for (unsigned i = 0; i < open->answers->len; i++) {
        answer *missing = open->answers->pdata[i];
        if (isnan(missing->least_cycles))
            missing->problem = g_intern_string(error->message);
    }
}

static void remark(lp_notes *notes, const char *problem)
{
    lp_note_add(notes, LP_ON_TABLE, LP_REMARK, "The least cycles of loops are unknown: %s.",
                problem);
}

/* NULL, with a remark, if there is no model of it. An import does not tell its CPU. */
static const lp_mca_cpu *cpu_of(const lp_part *part, lp_notes *notes)
{
    g_autofree char *topology = part->has_topology ? lp_part_topology(part) : NULL;
    const lp_mca_cpu *cpu = topology ? lp_mca_cpu_of(topology) : NULL;

    if (topology && !cpu)
        remark(notes, "llvm-mca has no model of the recorded CPU");
    return cpu;
}

void lp_model_pipelines(const lp_part *part, GArray *cases, lp_notes *notes)
{
    lp_pipeline_case *all = (lp_pipeline_case *)cases->data;
    for (unsigned i = 0; i < cases->len; i++) {
        all[i].least_cycles = all[i].throughput_cycles = NAN;
        all[i].limit = NULL;
    }

    const lp_mca_cpu *cpu = cases->len ? cpu_of(part, notes) : NULL;
    if (!cpu)
        return;

    g_autoptr(GPtrArray) new_cases = g_ptr_array_new(), new_answers = g_ptr_array_new();
    g_autoptr(GArray) listings = g_array_new(FALSE, FALSE, sizeof(lp_mca_listing));
    g_array_set_clear_func(listings, lp_mca_listing_clear);
    open_cases open = {new_cases, new_answers, listings};

    g_autofree const answer **answers = g_new(const answer *, cases->len);
    for (unsigned i = 0; i < cases->len; i++)
        answers[i] = answer_for(&all[i], cpu, &open);
    if (new_cases->len)
        answer_all(&open, cpu);

    for (unsigned i = 0; i < cases->len; i++) {
        all[i].least_cycles = answers[i]->least_cycles;
        all[i].throughput_cycles = answers[i]->throughput_cycles;
        all[i].limit = answers[i]->limit;
        if (answers[i]->problem)
            remark(notes, answers[i]->problem);
    }
}
