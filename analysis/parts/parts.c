#include "analysis/parts/parts.h"

#include "analysis/base/parallel.h"
#include "recording/pack.h"

#define PROBLEM(problems, ...) g_ptr_array_add(problems, g_strdup_printf(__VA_ARGS__))

typedef struct {
    const lp_part_list *list;
    GPtrArray *parts, *problems;
} opener;

typedef struct {
    lp_part *part;
    GError *error;
} opened;

static void *open_part(unsigned index, void *data)
{
    opened *result = g_new0(opened, 1);
    result->part = lp_part_list_open(((const opener *)data)->list, index, &result->error);
    return result;
}

static void take_part(G_GNUC_UNUSED unsigned index, void *made, void *data)
{
    const opener *o = data;
    g_autofree opened *result = made;
    if (result->part)
        g_ptr_array_add(o->parts, result->part);
    else
        PROBLEM(o->problems, "%s", result->error->message);
    g_clear_error(&result->error);
}

static const char *job_of(const lp_part *part)
{
    return part->run->job ? part->run->job : "";
}

/* The job that the folder is named for; if it was renamed, the one with the most parts. */
static char *own_job(const lp_folder *folder, const GPtrArray *parts)
{
    g_autofree char *named = lp_folder_job(folder);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const char *commonest = "";
    for (unsigned i = 0, most = 0; i < parts->len; i++) {
        const char *job = job_of(parts->pdata[i]);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, job)) + 1;
        g_hash_table_insert(counts, (void *)job, GUINT_TO_POINTER(count));
        commonest = count > most ? job : commonest;
        most = MAX(count, most);
    }
    return g_strdup(g_hash_table_contains(counts, named) ? named : commonest);
}

/* A rank has several files only if it was launched several times, or has periods. */
static char *identity_of(const lp_part *part)
{
    return g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
                           part->run->rank_from_1, part->run->start_ns, part->run->period);
}

GPtrArray *lp_open_parts(const lp_folder *folder, GPtrArray *problems)
{
    g_autoptr(GPtrArray) paths = lp_folder_parts(folder);
    g_autoptr(lp_part_list) list = lp_part_list_new((char **)paths->pdata, paths->len);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    lp_work_in_order(&(lp_work){open_part, take_part, &(opener){list, all, problems}},
                     lp_part_list_count(list));
    g_autofree char *job = own_job(folder, all);
    GPtrArray *parts = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < all->len; i++) {
        g_autoptr(lp_part) part = all->pdata[i];
        if (!g_str_equal(job_of(part), job))
            PROBLEM(problems, "%s is of another job, %s, and not of %s", part->path, job_of(part),
                    job);
        else if (part->run->failure)
            PROBLEM(problems, "rank %d on %s was not recorded: %s",
                    (int)(part->run->rank_from_1 - 1),
                    part->run->host ? part->run->host : "its node", part->run->failure);
        else if (part->run->rank_from_1 && !g_hash_table_add(seen, identity_of(part)))
            PROBLEM(problems, "%s is a second copy of rank %d's file", part->path,
                    (int)(part->run->rank_from_1 - 1));
        else
            g_ptr_array_add(parts, g_steal_pointer(&part));
    }
    return parts;
}
