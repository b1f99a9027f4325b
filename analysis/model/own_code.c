#include "analysis/model/own_code.h"

#include "base/wildcard.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The beginnings of files' names. These stand in for no function of the C library. */
static const char *const *const workers =
    NAMES("liblastprof.so", "liblastprof-jvm.so", "liblastprof-python.so");

/* A wrapper calls these only for itself. */
static const char *const *const helpers = NAMES("[vdso]", "ld-", "libgcc_s");

static const char *const *const c_library =
    NAMES("libc.so", "libc-2", "libpthread", "libdl", "librt");

/* What else works for whoever has called it. */
static const char *const *const servants = NAMES("libpapi", "libpfm", "libjvm.so");

/* What wrappers call in the C library for themselves, without leading underscores. No function that
 * is wrapped may end in a jump to one of these, as calloc does to memset. */
static const char *const *const helper_functions =
    NAMES("clock_gettime*", "errno_location", "strlen*", "strnlen*", "strncmp*", "strcmp*",
          "memcmp*", "fileno*", "ftello*", "readlink", "snprintf", "syscall", "getpid", "gettid",
          "mmap*", "dlsym*", "dlvsym*", "dladdr*", "dl_find_object", "dl_iterate_phdr", "timer_*");

static gboolean begins_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(name, *prefixes))
            return TRUE;
    return FALSE;
}

static gboolean is_helper_function(const char *symbol)
{
    symbol += strspn(symbol, "_");
    if (g_str_has_prefix(symbol, "GI_"))
        symbol += strspn(symbol, "GI_");
    size_t unversioned_length = strcspn(symbol, "@");

    for (const char *const *pattern = helper_functions; *pattern; pattern++)
        if (lp_wildcard_matches(*pattern, symbol, unversioned_length))
            return TRUE;
    return FALSE;
}

lp_owner lp_owner_at(lp_code *code, uint64_t offset, lp_owner caller)
{
    if (caller == LP_OWNER_PROGRAM && !code->may_be_own)
        return LP_OWNER_PROGRAM;

    const char *slash = strrchr(code->path.text, '/');
    const char *name = slash ? slash + 1 : code->path.text;

    if (g_str_has_prefix(name, "liblastprof")) {
        if (begins_with_any(name, workers))
            return LP_OWNER_LASTPROF;
        if (g_str_has_prefix(name, "liblastprof-"))
            return caller == LP_OWNER_LASTPROF ? LP_OWNER_LASTPROF : LP_OWNER_WRAPPER;
    }
    if (caller == LP_OWNER_PROGRAM)
        return LP_OWNER_PROGRAM;

    gboolean is_ours = code->in_kernel || begins_with_any(name, helpers);
    if (caller == LP_OWNER_LASTPROF)
        is_ours |= begins_with_any(name, c_library) || begins_with_any(name, servants);
    else if (begins_with_any(name, c_library))
        is_ours |= is_helper_function(lp_code_symbol(code, offset)->symbol.text);
    return is_ours ? LP_OWNER_LASTPROF : LP_OWNER_PROGRAM;
}

lp_code *lp_own_code(lp_codes *codes)
{
    lp_code *code = lp_codes_get(codes, &(lp_module_record){.path = LP_OWN_NAME});
    lp_spot *spot = (lp_spot *)lp_code_place(code, 0);

    spot->symbol = spot->function = code->path;
    spot->is_named = TRUE;
    return code;
}

gboolean lp_code_is_own(const lp_code *code)
{
    return !code->is_file && g_str_equal(code->path.text, LP_OWN_NAME);
}

gboolean lp_row_is_own(const lp_table *table, unsigned row)
{
    for (const char *const *key = NAMES("module", "function", "script_function"); *key; key++) {
        const char *text = lp_table_get(table, row, *key).text;
        if (text)
            return g_str_equal(text, LP_OWN_NAME);
    }
    return FALSE;
}

void lp_put_own_rows_last(lp_table *table)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    unsigned kept = 0;
    for (unsigned row = 0; row < table->rows->len; row++) {
        if (lp_row_is_own(table, row))
            g_ptr_array_add(own, table->rows->pdata[row]);
        else
            table->rows->pdata[kept++] = table->rows->pdata[row];
    }

    for (unsigned i = 0; i < own->len; i++)
        table->rows->pdata[kept + i] = own->pdata[i];
}
