#include "analysis/timing/code_roles.h"

#include "base/wildcard.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A module's name is its file's, up to the first dot. */
static const char *const *const c_library = NAMES("libc", "libc-2", "libpthread*", "ld-musl-*");

/* They tell a rank of its peers and its machine. */
static const char *const *const starters = NAMES("libpmi*", "pmix_mca_*", "mca_pmix_*", "mca_ess_*",
                                                 "libopen-rte*", "libhwloc*", "hwloc_*");

/* MPI_Init loads these, and a program seldom computes in them. */
static const char *const *const loaded =
    NAMES("ld-linux*", "ld-2", "libxml2", "libudev", "libpciaccess", "libnuma", "libltdl",
          "libnl-*", "libX*", "libxcb", "libOpenCL", "libmunge", "libslurm*", "libicu*",
          "libgnutls", "libcrypto", "libnss_*");

typedef struct {
    uint64_t module, offset, stack;
    lp_code_role role;
} entry;

struct lp_code_roles {
    const lp_question *question;
    const lp_part *part;
    GHashTable *codes, *frames; /* by their IDs in the part; the second may be NULL */
    GHashTable *entries;        /* a set */
    gboolean is_sealed, has_missed;
};

static guint hash_entry(const void *data)
{
    const entry *e = data;
    return (guint)((e->module * 1000003 + e->stack) * 1000003 + e->offset);
}

static gboolean same_entry(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->module == b->module && a->offset == b->offset && a->stack == b->stack;
}

lp_code_roles *lp_code_roles_new(const lp_question *question, const lp_part *part,
                                 const lp_sums *sums)
{
    lp_code_roles *roles = g_new0(lp_code_roles, 1);
    roles->question = question;
    roles->part = part;
    roles->codes = g_hash_table_new(NULL, NULL);
    roles->entries = g_hash_table_new_full(hash_entry, same_entry, g_free, NULL);
    if (sums->frames)
        roles->frames = lp_frames_join(question->profile->frames, part, sums->frames);
    return roles;
}

void lp_code_roles_free(lp_code_roles *roles)
{
    g_hash_table_unref(roles->codes);
    g_hash_table_unref(roles->entries);
    g_clear_pointer(&roles->frames, g_hash_table_unref);
    g_free(roles);
}

static gboolean is_among(const char *const *patterns, const lp_code *code)
{
    const char *slash = code->path.text ? strrchr(code->path.text, '/') : NULL;
    if (!slash || !strstr(slash, ".so"))
        return FALSE;

    for (; *patterns; patterns++)
        if (lp_wildcard_matches(*patterns, slash + 1, strcspn(slash + 1, ".")))
            return TRUE;
    return FALSE;
}

static gboolean is_within_init(const lp_site *site)
{
    const lp_frame *call = site->stack ? site->stack->mpi_entry : NULL;
    const char *name = call ? lp_mpi_call_name(call->code, call->offset).text : NULL;
    return name && (g_str_equal(name, "MPI_Init") || g_str_equal(name, "MPI_Init_thread") ||
                    g_str_equal(name, "MPI_Finalize"));
}

static lp_doing doing_at(const lp_site *site)
{
    int kind = lp_activity_of_code(site->code, site->offset);
    gboolean knows_caller = site->stack && site->stack->code;
    if (!knows_caller && kind == LP_POLLS)
        return LP_IN_SERVICE;
    if (!knows_caller && (kind == LP_YIELDS || kind == LP_EXCHANGES))
        return LP_WAITS_UNSEEN;

    lp_activity activity = lp_activity_at(site, TRUE);
    if (activity == LP_MPI)
        return LP_IN_MPI;
    if (activity == LP_OPENMP || activity == LP_POOL_WAIT)
        return LP_IN_THREAD_RUNTIME;
    if (activity == LP_OWN_WORK)
        return LP_IN_SERVICE;
    if (knows_caller)
        return LP_AT_WORK;

    if (activity == LP_KERNEL || is_among(loaded, site->code) || is_among(starters, site->code))
        return LP_IN_SERVICE;

    /* MPI copies memory, but has little to clear. */
    const char *symbol = lp_code_symbol(site->code, site->offset)->symbol.text;
    gboolean clears = symbol && strstr(symbol, "memset");
    return is_among(c_library, site->code) && !clears ? LP_IN_LIBC : LP_AT_WORK;
}

static lp_code_role role_at(const lp_site *site)
{
    lp_code_role role = {
        .doing = doing_at(site),
        .yields = lp_activity_of_code(site->code, site->offset) == LP_YIELDS,
        .starts_mpi = is_among(starters, site->code) || is_within_init(site),
    };
    role.loads = role.starts_mpi || is_among(loaded, site->code);
    role.is_own = role.doing == LP_AT_WORK && !role.loads && !is_among(c_library, site->code);
    return role;
}

void lp_code_roles_seal(lp_code_roles *roles)
{
    roles->is_sealed = TRUE;
    roles->has_missed = FALSE;
}

gboolean lp_code_roles_unseal(lp_code_roles *roles)
{
    roles->is_sealed = FALSE;
    return !roles->has_missed;
}

const lp_code_role *lp_code_role_of(lp_code_roles *roles, const lp_sample *sample)
{
    entry wanted = {.module = sample->module, .offset = sample->offset, .stack = sample->stack};
    entry *known = g_hash_table_lookup(roles->entries, &wanted);
    if (known)
        return &known->role;

    if (roles->is_sealed) {
        static const lp_code_role any = {.doing = LP_AT_WORK};
        roles->has_missed = TRUE;
        return &any;
    }

    const lp_profile *profile = roles->question->profile;
    lp_site site = {
        .question = roles->question,
        .part = roles->part,
        .fields = sample,
        .code = lp_codes_of_id(profile->codes, roles->part->records, sample->module, roles->codes),
        .offset = sample->offset,
        .stack = lp_frames_at(profile->frames, roles->frames, sample->stack),
    };
    known = g_new(entry, 1);
    *known = wanted;
    known->role = role_at(&site);
    g_hash_table_add(roles->entries, known);
    return &known->role;
}
