#include "topology/batch.h"

typedef struct {
    const char *id, *array_id, *array_index, *title, *restarts;
    const char *interactive, *interactive_value; /* a NULL value stands for any */
    const char *no_index; /* the index outside an array, if it is set there */
} batch_system;

/* The first row whose ID is set counts. Flux clears Slurm's variables, but not those of others. */
static const batch_system systems[] = {
    {.id = "SLURM_JOB_ID",
     .array_id = "SLURM_ARRAY_JOB_ID",
     .array_index = "SLURM_ARRAY_TASK_ID",
     .title = "SLURM_JOB_NAME",
     .restarts = "SLURM_RESTART_COUNT",
     .interactive = "SLURM_PTY_PORT"},
    /* The script of `flux batch`, and its jobs; then a job that was submitted by itself. */
    {.id = "FLUX_ENCLOSING_ID", .array_index = "FLUX_JOB_CC"},
    {.id = "FLUX_JOB_ID", .array_index = "FLUX_JOB_CC"},
    {.id = "PBS_JOBID",
     .array_index = "PBS_ARRAY_INDEX",
     .title = "PBS_JOBNAME",
     .interactive = "PBS_ENVIRONMENT",
     .interactive_value = "PBS_INTERACTIVE"},
    {.id = "LSB_JOBID",
     .array_index = "LSB_JOBINDEX",
     .title = "LSB_JOBNAME",
     .restarts = "LSB_RESTART",
     .interactive = "LSB_INTERACTIVE",
     .interactive_value = "Y",
     .no_index = "0"},
};

/* NULL if it is empty too. */
static const char *text_of(char **environment, const char *variable)
{
    const char *text = variable ? g_environ_getenv(environment, variable) : NULL;
    return text && *text ? text : NULL;
}

/* PBS writes 123[4].server for 123's task 4. Flux begins with an f that has a hook in some
 * locales, and takes a plain one for it. */
static char *plain_id(const char *text)
{
    static const char hooked_f[] = "\xc6\x92";
    if (!text)
        return NULL;

    GString *id = g_string_new(NULL);
    if (g_str_has_prefix(text, hooked_f)) {
        g_string_append_c(id, 'f');
        text += strlen(hooked_f);
    }
    g_string_append_len(id, text, (gssize)strcspn(text, "[."));
    return g_strcanon(g_string_free(id, FALSE), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

static char *array_index_in(char **environment, const batch_system *row)
{
    const char *index = text_of(environment, row->array_index);
    if (!index && g_str_equal(row->id, "PBS_JOBID"))
        index = text_of(environment, "PBS_ARRAYID"); /* Torque's spelling */
    if (g_strcmp0(index, row->no_index) == 0)
        return NULL;
    return plain_id(index);
}

static gboolean says_interactive(char **environment, const batch_system *row)
{
    const char *value = text_of(environment, row->interactive);
    return value && (!row->interactive_value || g_str_equal(value, row->interactive_value));
}

static lp_batch *read_batch(char **environment, const batch_system *row)
{
    lp_batch *batch = g_new0(lp_batch, 1);
    batch->id = plain_id(text_of(environment, row->id));
    batch->array_index = array_index_in(environment, row);
    batch->title = g_strdup(text_of(environment, row->title));

    batch->array_id = plain_id(text_of(environment, row->array_id));
    if (!batch->array_id)
        batch->array_id = g_strdup(batch->id);

    gboolean tasks_share_id = batch->array_index && !row->array_id;
    if (tasks_share_id) {
        g_free(batch->id);
        batch->id = g_strconcat(batch->array_id, "_", batch->array_index, NULL);
    }

    const char *restarts = text_of(environment, row->restarts);
    if (restarts) /* LSF says only Y */
        batch->restarts = *restarts == 'Y' ? 1 : (unsigned)g_ascii_strtoull(restarts, NULL, 10);

    /* A script inherits the variables of the interactive job that it was submitted from. */
    batch->is_scripted = g_strcmp0(text_of(environment, "ENVIRONMENT"), "BATCH") == 0;
    batch->is_interactive = !batch->is_scripted && says_interactive(environment, row);
    return batch;
}

lp_batch *lp_batch_detect(char **environment)
{
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
        if (text_of(environment, systems[i].id))
            return read_batch(environment, &systems[i]);

    /* An older Flux tells a batch script nothing else. */
    if (text_of(environment, "FLUX_URI"))
        return g_new0(lp_batch, 1);
    return NULL;
}

void lp_batch_free(lp_batch *batch)
{
    g_free(batch->id);
    g_free(batch->array_id);
    g_free(batch->array_index);
    g_free(batch->title);
    g_free(batch);
}
