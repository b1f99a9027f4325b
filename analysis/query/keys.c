#include "analysis/query/keys.h"

#include "analysis/query/data_keys.h"
#include "analysis/sources/loop_places.h"
#include "analysis/threads/phases.h"
#include "counters/catalog/suggest.h"

#define SPOT_KEY(name, lookup)                                                                     \
    static lp_cell name##_of(const lp_site *site)                                                  \
    {                                                                                              \
        return lookup(site->code, site->offset)->name;                                             \
    }

#define LOOP_KEY(name, field)                                                                      \
    static lp_cell name##_of(const lp_site *site)                                                  \
    {                                                                                              \
        return lp_code_loop(site->question, site->code, site->offset).field;                       \
    }

#define NUMBER_KEY(name, record, field)                                                            \
    static lp_cell name##_of(const lp_site *site)                                                  \
    {                                                                                              \
        return lp_number(site->record && (int64_t)site->record->field >= 0                         \
                             ? (double)site->record->field                                         \
                             : NAN);                                                               \
    }

#define LABEL_KEY(name)                                                                            \
    static lp_cell name##_of(const lp_site *site)                                                  \
    {                                                                                              \
        return lp_site_label(site, site->fields->name);                                            \
    }

#define FROM_1_KEY(name, field)                                                                    \
    static lp_cell name##_of(const lp_site *site)                                                  \
    {                                                                                              \
        return lp_number(site->fields->field ? (double)(site->fields->field - 1) : NAN);           \
    }

SPOT_KEY(address, lp_code_symbol)
SPOT_KEY(symbol, lp_code_symbol)
LOOP_KEY(loop, loop)
LOOP_KEY(loop_function, function)
LOOP_KEY(depth, depth)
LOOP_KEY(vector_bits, vector_bits)
LOOP_KEY(arithmetic, arithmetic)
LABEL_KEY(region)
LABEL_KEY(level)
LABEL_KEY(path)
LABEL_KEY(mpi_call)
FROM_1_KEY(peer, peer_from_1)
FROM_1_KEY(message_size, size_from_1)
NUMBER_KEY(thread, thread, index)
NUMBER_KEY(tid, thread, tid)
NUMBER_KEY(process, thread, pid)
NUMBER_KEY(cpu, cpu, cpu)
NUMBER_KEY(core, cpu, core)
NUMBER_KEY(l3, cpu, l3)
NUMBER_KEY(numa, cpu, numa)
NUMBER_KEY(package, cpu, package)

/* NULL if it has none to show. */
static const lp_spot *place_of(const lp_site *site)
{
    const lp_frame *caller = site->shown_caller;
    if (caller)
        return lp_code_outer_place(caller->code, caller->offset, site->caller_inline_depth);
    return site->hides_source ? NULL : lp_site_place(site);
}

static gboolean is_mpi_call(const lp_site *site)
{
    return site->shown_caller && site->kind != LP_SITE_CALLEE && !site->hides_source;
}

static lp_cell function_of(const lp_site *site)
{
    return is_mpi_call(site) ? lp_mpi_call_name(site->code, site->offset)
                             : lp_site_place(site)->function;
}

static lp_cell function_file_of(const lp_site *site)
{
    if (is_mpi_call(site) || site->hides_source)
        return lp_text(NULL);
    return lp_site_place(site)->function_file;
}

static lp_cell file_of(const lp_site *site)
{
    const lp_spot *place = place_of(site);
    return place ? place->file : lp_text(NULL);
}

static lp_cell line_of(const lp_site *site)
{
    const lp_spot *place = place_of(site);
    return place ? place->line : lp_text(NULL);
}

/* The innermost generated code that has a name. */
static const lp_spot *script_of(const lp_site *site)
{
    const lp_frame own = {.caller = site->stack, .code = site->code, .offset = site->offset};
    for (const lp_frame *at = &own; at && at->code; at = at->caller)
        if (at->code->names && !at->code->in_kernel &&
            lp_code_symbol(at->code, at->offset)->is_named)
            return lp_code_place(at->code, at->offset);
    return NULL;
}

static lp_cell script_function_of(const lp_site *site)
{
    if (lp_code_is_own(site->code))
        return site->code->path;
    return script_of(site) ? script_of(site)->function : lp_text(NULL);
}

static lp_cell script_file_of(const lp_site *site)
{
    return script_of(site) ? script_of(site)->function_file : lp_text(NULL);
}

static lp_cell module_of(const lp_site *site)
{
    return site->code->path;
}

static lp_cell command_of(const lp_site *site)
{
    return lp_text(site->thread ? site->thread->command : NULL);
}

static lp_cell host_of(const lp_site *site)
{
    return lp_text(site->part->run->host);
}

static lp_cell rank_of(const lp_site *site)
{
    uint64_t found = site->thread ? site->thread->rank_from_1 : 0;
    uint64_t from_1 = found ? found : site->part->run->rank_from_1;
    return lp_number(from_1 ? (double)(from_1 - 1) : NAN);
}

static lp_cell step_of(const lp_site *site)
{
    uint64_t number = site->part->step;
    if (!number && site->thread)
        number = site->thread->step;
    return lp_number(number ? (double)number : NAN);
}

static lp_cell activity_of(const lp_site *site)
{
    lp_activity activity = lp_activity_at(site, !lp_cell_is_empty(rank_of(site)));
    return lp_activity_cell(activity);
}

static lp_cell parallel_region_of(const lp_site *site)
{
    const lp_roles *roles = lp_omp_teams_roles(lp_omp_teams_of(site->question->profile));
    return lp_text(lp_roles_region(roles, lp_phase_region(site->fields->weight))->name);
}

static lp_cell threading_of(const lp_site *site)
{
    static const char *const names[LP_THREADINGS] = {
        [LP_SERIAL] = "serial", [LP_ALONE] = "alone", [LP_TOGETHER] = "together"};
    return lp_text(names[lp_phase_threading(site->fields->weight)]);
}

static lp_cell time_of(const lp_site *site)
{
    return lp_number((double)(site->fields->time_us * 1000) / 1e9);
}

static lp_cell repeat_of(const lp_site *site)
{
    return lp_number((double)site->fields->repeat);
}

const lp_key lp_repeat_key = {"repeat", LP_KEY_NUMBER, LP_NEEDS_REPEAT, repeat_of, NULL};

#define SYMBOL (LP_NEEDS_MODULE | LP_NEEDS_OFFSET)
#define PLACE (SYMBOL | LP_NEEDS_PLACE)
#define LOOP (PLACE | LP_NEEDS_LOOP)

static const lp_key keys[] = {
    {"function", LP_KEY_NAME, PLACE, function_of, "function,file,module"},
    {"symbol", LP_KEY_NAME, SYMBOL, symbol_of, "symbol,module"},
    {"line", LP_KEY_NUMBER, PLACE | LP_NEEDS_BLOCK, line_of, "file,line,function,module"},
    {"loop", LP_KEY_PATH, LOOP, loop_of, "loop,function,depth,vector_bits,arithmetic,module"},
    {"depth", LP_KEY_NUMBER, LOOP, depth_of, NULL},
    {"vector_bits", LP_KEY_NUMBER, LOOP, vector_bits_of, NULL},
    {"arithmetic", LP_KEY_NAME, LOOP, arithmetic_of, NULL},
    {"file", LP_KEY_PATH, PLACE, file_of, NULL},
    {"module", LP_KEY_PATH, LP_NEEDS_MODULE, module_of, NULL},
    {"address", LP_KEY_ADDRESS, SYMBOL | LP_NEEDS_BLOCK, address_of, "address,module"},
    {"thread", LP_KEY_NUMBER, LP_NEEDS_THREAD, thread_of, "thread,tid,process,command,host"},
    {"tid", LP_KEY_NUMBER, LP_NEEDS_THREAD, tid_of, "tid,host"},
    {"process", LP_KEY_NUMBER, LP_NEEDS_THREAD, process_of, "process,command,host"},
    {"command", LP_KEY_NAME, LP_NEEDS_THREAD, command_of, NULL},
    {"rank", LP_KEY_NUMBER, LP_NEEDS_RANK, rank_of, NULL},
    {"step", LP_KEY_NUMBER, LP_NEEDS_RANK, step_of, NULL},
    {"host", LP_KEY_NAME, 0, host_of, NULL},
    {"cpu", LP_KEY_NUMBER, LP_NEEDS_CPU, cpu_of, "cpu,host"},
    {"core", LP_KEY_NUMBER, LP_NEEDS_CPU, core_of, "core,host"},
    {"l3", LP_KEY_NUMBER, LP_NEEDS_CPU, l3_of, "l3,host"},
    {"numa", LP_KEY_NUMBER, LP_NEEDS_CPU, numa_of, "numa,host"},
    {"package", LP_KEY_NUMBER, LP_NEEDS_CPU, package_of, "package,host"},
    {"activity", LP_KEY_NAME, SYMBOL | LP_NEEDS_RANK, activity_of, NULL},
    {"region", LP_KEY_NAME, LP_NEEDS_REGION, region_of, NULL},
    {"parallel_region", LP_KEY_PATH, LP_NEEDS_PHASE, parallel_region_of, NULL},
    {"threading", LP_KEY_NAME, LP_NEEDS_PHASE, threading_of, NULL},
    {"data", LP_KEY_NAME, LP_NEEDS_DATA, lp_data_of, NULL},
    {"level", LP_KEY_NAME, LP_NEEDS_FIELD(level), level_of, NULL},
    {"path", LP_KEY_PATH, LP_NEEDS_FIELD(path), path_of, NULL},
    {"mpi_call", LP_KEY_NAME, LP_NEEDS_FIELD(mpi_call), mpi_call_of, NULL},
    {"peer", LP_KEY_NUMBER, LP_NEEDS_FIELD(peer_from_1), peer_of, NULL},
    {"message_size", LP_KEY_NUMBER, LP_NEEDS_FIELD(size_from_1), message_size_of, NULL},
    {"script_function", LP_KEY_NAME, SYMBOL | LP_NEEDS_STACK, script_function_of,
     "script_function,script_file"},
    {"script_file", LP_KEY_PATH, SYMBOL | LP_NEEDS_STACK, script_file_of, NULL},
    {"time", LP_KEY_SECONDS, LP_NEEDS_TIME, time_of, NULL},
};

/* Beside a function alone, `file` is where it is defined, or included lines would split its row. */
static const lp_key defining_file = {"file", LP_KEY_PATH, PLACE, function_file_of, NULL};

/* Beside a loop alone, `function` holds the loop statement, or inlined calls would split its row.
 */
static const lp_key holding_function = {"function", LP_KEY_NAME, LOOP, loop_function_of, NULL};

const lp_key *lp_key_find(const char *name, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(name));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (g_ascii_strcasecmp(keys[i].name, bare) == 0)
            return &keys[i];
        g_ptr_array_add(names, (void *)keys[i].name);
    }
    g_autofree char *suggestion = lp_suggest(bare, names);
    g_ptr_array_add(names, NULL);
    g_autofree char *all = g_strjoinv(", ", (char **)names->pdata);
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                "unknown key '%s'%s The keys are %s", bare, *suggestion ? suggestion : ".", all);
    return NULL;
}

static void add_once(GPtrArray *columns, const lp_key *key)
{
    if (!g_ptr_array_find(columns, key, NULL))
        g_ptr_array_add(columns, (void *)key);
}

GPtrArray *lp_keys_expand(const char *list, GError **error)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_auto(GStrv) names = g_strsplit(*list ? list : " ", ",", -1);
    gboolean by_file = FALSE, by_function = FALSE;
    for (char **name = names; *name; name++) {
        const lp_key *key = lp_key_find(*name, error);
        if (!key)
            return NULL;
        by_function |= key->of == function_of || key->of == line_of;
        by_file |= key->of == file_of || key->of == line_of;
        g_auto(GStrv) given = g_strsplit(key->columns ? key->columns : key->name, ",", -1);
        for (char **column = given; *column; column++)
            add_once(columns, lp_key_find(*column, NULL));
    }
    unsigned at;
    if (!by_file && g_ptr_array_find(columns, lp_key_find("file", NULL), &at))
        columns->pdata[at] = (void *)&defining_file;
    if (!by_function && g_ptr_array_find(columns, lp_key_find("function", NULL), &at))
        columns->pdata[at] = (void *)&holding_function;
    /* What all rows tend to share goes last. */
    const char *const trailing[] = {"module", "host"};
    for (size_t i = 0; i < G_N_ELEMENTS(trailing); i++)
        if (g_ptr_array_remove(columns, (void *)lp_key_find(trailing[i], NULL)))
            add_once(columns, lp_key_find(trailing[i], NULL));
    return g_steal_pointer(&columns);
}

lp_needs lp_keys_needs(const GPtrArray *all)
{
    lp_needs needs = 0;
    for (unsigned i = 0; i < all->len; i++)
        needs |= ((const lp_key *)all->pdata[i])->needs;
    return needs;
}

static lp_wording wording_of(const lp_key *key)
{
    if (key->type != LP_KEY_PATH)
        return LP_CODE_NAME;
    return key->of == path_of ? LP_DATA_PATH : LP_CODE_PATH;
}

lp_column lp_key_column(const lp_key *key)
{
    return (lp_column){.name = key->name,
                       .type = key->type == LP_KEY_NUMBER    ? LP_INTEGER
                               : key->type == LP_KEY_SECONDS ? LP_REAL
                                                             : LP_TEXT,
                       .decimals = 3,
                       .unit = key->type == LP_KEY_SECONDS ? LP_UNIT_SECONDS : LP_UNIT_NONE,
                       .role = LP_ROLE_KEY,
                       .is_telling = key->of == depth_of || key->of == vector_bits_of ||
                                     key->of == arithmetic_of,
                       .wording = wording_of(key)};
}
