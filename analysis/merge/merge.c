#include "analysis/merge/merge.h"

#include "analysis/merge/compact.h"
#include "analysis/sources/debug_copies.h"
#include "analysis/sources/sources.h"
#include "recording/files.h"
#include "recording/sourceless.h"

/* The folder to write to, and the files to read; none if the leader has failed. */
#define PLAN "(^ay^aay)"
/* The parts, a failure or "", the problems, and the addresses. */
#define FINDINGS "(u^ay^aay@ay)"

static GBytes *serialize(GVariant *floating)
{
    g_autoptr(GVariant) value = g_variant_ref_sink(floating);
    return g_variant_get_data_as_bytes(value);
}

static GVariant *deserialize(const char *type, GBytes *bytes)
{
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, FALSE));
}

static char **strings_of(const GPtrArray *array)
{
    char **strings = g_new0(char *, (array ? array->len : 0) + 1);
    for (unsigned i = 0; array && i < array->len; i++)
        strings[i] = array->pdata[i];
    return strings;
}

/* Only the leader lists the folder, so all agree on the files of a job that still runs. */
static GVariant *share_plan(const lp_team *team, const lp_folder *from, const lp_folder *draft)
{
    g_autoptr(GPtrArray) paths = draft ? lp_folder_parts(from) : NULL;
    g_autofree char **list = strings_of(paths);
    g_autoptr(GBytes) own = serialize(g_variant_new(PLAN, draft ? draft->job_dir : "", list));
    g_autoptr(GBytes) shared =
        team->size > 1 ? team->broadcast(team->index ? NULL : own) : g_bytes_ref(own);
    return deserialize("(ayaay)", shared);
}

static void compact_share(const lp_team *team, GVariant *plan, lp_compacted *found, GError **error)
{
    g_autofree char *job_dir = NULL;
    g_auto(GStrv) paths = NULL;
    g_variant_get(plan, PLAN, &job_dir, &paths);
    uint64_t count = g_strv_length(paths);
    unsigned first = count * team->index / team->size, end = count * (team->index + 1) / team->size;
    g_autofree char *pack = g_strdup_printf("%s/%d" LP_PACK_SUFFIX, job_dir, team->index);
    if (first < end && !lp_compact(paths + first, end - first, pack, found, error) && team->index)
        g_prefix_error(error, "on %s: ", g_get_host_name());
}

static void send_findings(const lp_team *team, int to, const lp_compacted *found,
                          const GError *failure)
{
    g_autofree char **problems = strings_of(found->problems);
    g_autoptr(GBytes) addresses = lp_addresses_encode(found->addresses);
    g_autoptr(GBytes) bytes = serialize(
        g_variant_new(FINDINGS, found->parts, failure ? failure->message : "", problems,
                      g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, addresses, TRUE)));
    team->send(bytes, to);
}

static void receive_findings(const lp_team *team, int from, lp_compacted *found, GError **error)
{
    g_autoptr(GBytes) bytes = team->receive(from);
    g_autoptr(GVariant) findings = deserialize("(uayaayay)", bytes), encoded = NULL;
    g_autofree char *failure = NULL, **problems = NULL;
    unsigned parts;
    g_variant_get(findings, FINDINGS, &parts, &failure, &problems, &encoded);
    found->parts += parts;
    if (*failure && !*error)
        g_set_error_literal(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED, failure);
    for (char **problem = problems; *problem; problem++)
        g_ptr_array_add(found->problems, *problem);
    g_autoptr(GBytes) addresses = g_variant_get_data_as_bytes(encoded);
    lp_addresses_add_encoded(found->addresses, addresses);
}

/* Along a binomial tree. The sets of addresses grow, which MPI_Reduce does not allow for. */
static void reduce(const lp_team *team, lp_compacted *found, GError **error)
{
    for (int step = 1; step < team->size; step *= 2) {
        if (team->index & step) {
            send_findings(team, team->index - step, found, *error);
            return;
        }
        if (team->index + step < team->size)
            receive_findings(team, team->index + step, found, error);
    }
}

static gboolean keep_files(const lp_merge_options *options, const lp_folder *from,
                           const lp_folder *draft, const lp_addresses *addresses, GError **error)
{
    gboolean keeps_sources = !options->withholds_sources && !lp_is_sourceless(from->files_dir);
    if (!lp_copy_kept_files(from->files_dir, draft->files_dir,
                            keeps_sources ? NULL : LP_KEPT_SOURCES, error))
        return FALSE;
    if (!keeps_sources && !lp_mark_sourceless(draft->files_dir, error))
        return FALSE;
    if (!keeps_sources && !lp_remove_embedded_sources(draft->files_dir, error))
        return FALSE;

    lp_codes *codes = lp_codes_new(draft->files_dir);
    lp_addresses_look_up(addresses, codes);
    gboolean kept = lp_keep_files_of(codes, draft->files_dir, keeps_sources, from->owner, error);
    lp_codes_free(codes);
    return kept;
}

static gboolean conclude(const lp_merge_options *options, const lp_folder *from,
                         const lp_folder *draft, const lp_compacted *found, GError **error)
{
    if (found->parts == 0) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "%s holds nothing that can be merged", from->job_dir);
        return FALSE;
    }
    return keep_files(options, from, draft, found->addresses, error) &&
           lp_folder_publish(draft, from, options->force, error);
}

gboolean lp_merge(const lp_merge_options *options, const lp_team *team, GPtrArray *warnings,
                  GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(lp_folder) from = team->index ? NULL : lp_folder_open(options->dir, &failure);
    g_autoptr(lp_folder) draft =
        from ? lp_folder_draft(options->out, from, options->force, &failure) : NULL;
    g_autoptr(GVariant) plan = share_plan(team, from, draft);
    lp_compacted found = {0, warnings, lp_addresses_new()};
    compact_share(team, plan, &found, &failure);
    reduce(team, &found, &failure);
    if (draft && (failure || !conclude(options, from, draft, &found, &failure)))
        lp_folder_remove(draft);
    lp_addresses_free(found.addresses);
    if (team->index)
        g_ptr_array_set_size(warnings, 0);
    if (!failure || team->index)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}
