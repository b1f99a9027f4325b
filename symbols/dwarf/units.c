#include "symbols/dwarf/units.h"

#include "symbols/base/library_headers.h"
#include "symbols/base/paths.h"
#include "symbols/dwarf/build.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/function_name.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/openmp.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/survey.h"

typedef struct {
    Dwarf_Die root;
    lp_split *split;
    lp_scopes *scopes;     /* NULL until the unit is read */
    lp_terse *terse;       /* likewise, or if it describes its functions in full */
    char *main_file;       /* likewise, or if it names none */
    GHashTable *landmarks; /* by path; NULL until they are needed */
} unit;

/* So many units are enough to judge a header that hundreds include. */
enum { MOST_USERS = 8 };

typedef struct {
    char *name;
    const char *file;
    unsigned line;
} function;

struct lp_units {
    lp_search *search;
    lp_symbol_finder *find_symbol;
    void *symbols; /* its data */
    lp_dwarf_file *file, *dwz;
    uint64_t code_start;
    GArray *units;
    lp_spans *code;        /* values index `units` */
    GHashTable *lines;     /* Dwarf_CU to lp_lines */
    GHashTable *functions; /* the address in memory of a declaration's entry, to function */
    GHashTable *users;     /* a source's path, to an array of the units with places in it */
    GHashTable *defined;   /* the linkage names of the functions that have been listed */
    unsigned listed;       /* the steps of list_next_unit() so far */
};

static void clear_unit(void *data)
{
    unit *u = data;
    g_clear_pointer(&u->landmarks, g_hash_table_unref);
    g_free(u->main_file);
    lp_terse_free(u->terse);
    lp_scopes_free(u->scopes);
    lp_split_close(u->split);
}

static void free_function(void *data)
{
    function *f = data;
    g_free(f->name);
    g_free(f);
}

/* From each unit's root entry, because Clang writes no .debug_aranges. */
static void index_units(lp_units *units)
{
    unit found = {0};
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(units->file->dwarf, cu, &cu, NULL, NULL, &found.root, NULL) == 0;)
        if (found.root.addr)
            g_array_append_val(units->units, found);
    /* Backwards: where several units claim one inline function, the linker kept the first's. */
    for (size_t i = units->units->len; i-- > 0;) {
        Dwarf_Die *root = &g_array_index(units->units, unit, i).root;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(root, at, &base, &start, &end)) > 0;)
            if (start >= units->code_start)
                lp_spans_add(units->code, start, end, i);
    }
}

lp_units *lp_units_open(lp_search *search, lp_symbol_finder *find_symbol, void *data)
{
    lp_units *units = g_new(lp_units, 1);
    *units = (lp_units){
        .search = search,
        .find_symbol = find_symbol,
        .symbols = data,
        .defined = g_hash_table_new(g_str_hash, g_str_equal),
        .units = g_array_new(FALSE, FALSE, sizeof(unit)),
        .code = lp_spans_new(),
        .lines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lp_lines_close),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, free_function),
        .users =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    g_array_set_clear_func(units->units, clear_unit);
    Elf *elf = lp_search_dwarf(search);
    if (!elf)
        return units;
    units->code_start = lp_elf_code_start(elf);
    units->dwz = lp_dwarf_file_open(lp_search_dwz(search, elf));
    units->file = lp_dwarf_file_open(elf);
    if (units->file && units->dwz)
        dwarf_setalt(units->file->dwarf, units->dwz->dwarf);
    if (units->file)
        index_units(units);
    return units;
}

void lp_units_close(lp_units *units)
{
    if (!units)
        return;
    g_hash_table_unref(units->defined);
    g_hash_table_unref(units->users);
    g_hash_table_unref(units->functions);
    g_hash_table_unref(units->lines);
    lp_spans_free(units->code);
    g_array_unref(units->units);
    lp_dwarf_file_close(units->file);
    lp_dwarf_file_close(units->dwz);
    g_free(units);
}

/* With LTO, GCC applies -fdebug-prefix-map to the units of declarations but not to those of code.
 * Undoing it gives a function and its lines the same path. */
static const char *directory_of(Dwarf_Die *root, unit *u)
{
    const char *own = lp_die_string(root, DW_AT_comp_dir);
    const char *of_code = lp_die_string(&u->root, DW_AT_comp_dir);
    return own && of_code && *own == '.' && g_str_has_suffix(of_code, own + 1) ? of_code : own;
}

/* The line table of `cu`, which `u` refers to. LTO and dwz put declarations into other units than
 * their code; the half of a unit in a .dwo shares the table of its skeleton. */
static lp_lines *lines_of(lp_units *units, unit *u, Dwarf_CU *cu)
{
    const lp_dwarf_file *file = units->file;
    if (units->dwz && dwarf_cu_getdwarf(cu) == units->dwz->dwarf)
        file = units->dwz;
    else if (dwarf_cu_getdwarf(cu) != file->dwarf)
        cu = u->root.cu;
    lp_lines *lines = g_hash_table_lookup(units->lines, cu);
    if (lines)
        return lines;
    Dwarf_Die root = {0};
    uint64_t offset = UINT64_MAX;
    const char *directory = NULL;
    if (dwarf_cu_die(cu, &root, NULL, NULL, NULL, NULL, NULL, NULL) &&
        dwarf_hasattr(&root, DW_AT_stmt_list)) {
        offset = lp_die_number(&root, DW_AT_stmt_list);
        directory = directory_of(&root, u);
    }
    lines = lp_lines_open(file, offset, directory, units->code_start);
    g_hash_table_insert(units->lines, cu, lines);
    return lines;
}

static const char *file_of(lp_units *units, unit *u, Dwarf_Die *die, unsigned hops)
{
    if (hops == LP_DIE_MAX_DEPTH)
        return NULL;
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    Dwarf_Die declaration = lp_die_declaration(die), closure;
    /* GCC gives a lambda no file of its own. */
    if (!dwarf_hasattr_integrate(die, DW_AT_decl_file) && lp_die_parent(&declaration, &closure))
        return file_of(units, u, &closure, hops + 1);
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) != 0)
        return NULL;
    return lp_lines_file(lines_of(units, u, attribute.cu), number);
}

static Dwarf_Die *full_root(unit *u)
{
    return u->split ? lp_split_root(u->split) : &u->root;
}

static void complete_terse(lp_units *units, unit *u, Dwarf_Die *die, function *f)
{
    if (!f->file)
        f->file = lp_terse_file(u->terse, die);

    gboolean has_its_scope = f->name && lp_unit_is_fortran(full_root(u)) && strstr(f->name, "::");
    if (has_its_scope)
        return;

    char *name = lp_terse_name(u->terse, die, units->find_symbol, units->symbols);
    if (name) {
        g_free(f->name);
        f->name = name;
    }
}

/* GCC gives a lambda no line of its own, but its closure has one. */
static unsigned line_of(Dwarf_Die *die)
{
    Dwarf_Die declaration = lp_die_declaration(die), closure;
    uint64_t line = lp_die_number(die, DW_AT_decl_line);

    if (!line && lp_die_parent(&declaration, &closure) &&
        dwarf_tag(&closure) == DW_TAG_structure_type)
        line = lp_die_number(&closure, DW_AT_decl_line);
    return (unsigned)line;
}

static const function *function_of(lp_units *units, unit *u, Dwarf_Die *die)
{
    Dwarf_Die declaration = lp_die_declaration(die);
    function *found = g_hash_table_lookup(units->functions, declaration.addr);
    if (!found) {
        Dwarf_Die origin = lp_outlined_origin(die, lines_of(units, u, declaration.cu));
        found = g_new(function, 1);
        *found =
            (function){lp_function_name(&origin), file_of(units, u, &origin, 0), line_of(&origin)};
        if (u->terse)
            complete_terse(units, u, &origin, found);
        g_hash_table_insert(units->functions, declaration.addr, found);
    }
    return found;
}

static const lp_scope *described(lp_units *units, unit *u, lp_scope *scope)
{
    if (scope->function)
        return scope;
    scope->function = function_of(units, u, &scope->die);
    scope->call_line = (unsigned)lp_die_number(&scope->die, DW_AT_call_line);
    scope->call_file = scope->call_line ? lp_lines_file(lines_of(units, u, scope->die.cu),
                                                        lp_die_number(&scope->die, DW_AT_call_file))
                                        : NULL;
    return scope;
}

static void read_unit(lp_units *units, unit *u)
{
    u->split = lp_split_open(units->file, &u->root, units->search);
    u->scopes = lp_scopes_read(full_root(u), u->split, units->code_start);
    if (lp_unit_is_terse(full_root(u)))
        u->terse = lp_terse_read(u->scopes, lines_of(units, u, u->root.cu));

    const char *name = lp_die_string(full_root(u), DW_AT_name);
    g_autofree char *path =
        name ? lp_path_join(lp_die_string(&u->root, DW_AT_comp_dir), name) : NULL;
    u->main_file = path ? lp_path_normalise(path) : NULL;
}

static unit *unit_at(lp_units *units, uint64_t address)
{
    const lp_span *span = lp_spans_find(units->code, address);
    unit *u = span ? &g_array_index(units->units, unit, span->value) : NULL;
    if (u && !u->scopes)
        read_unit(units, u);
    return u;
}

void lp_units_frames(lp_units *units, uint64_t address, GArray *frames)
{
    g_array_set_size(frames, 0);
    unit *u = unit_at(units, address);
    if (!u)
        return;
    lp_source_frame frame = {0};
    frame.line = lp_lines_find(lines_of(units, u, u->root.cu), address, &frame.file);
    lp_scope *scope = lp_scopes_find(u->scopes, address);
    if (!scope)
        g_array_append_val(frames, frame);
    for (; scope; scope = lp_scopes_caller(u->scopes, scope)) {
        frame.scope = scope->die.addr;
        frame.function = ((const function *)described(units, u, scope)->function)->name;
        g_array_prepend_val(frames, frame);
        frame.line = scope->call_line;
        frame.file = scope->call_file;
    }
}

static void add_user(lp_units *units, const char *path, unit *u)
{
    GPtrArray *users = g_hash_table_lookup(units->users, path);
    if (!users) {
        users = g_ptr_array_new();
        g_hash_table_insert(units->users, (void *)path, users);
    }
    if (users->len < MOST_USERS && !g_ptr_array_find(users, u, NULL))
        g_ptr_array_add(users, u);
}

lp_place lp_units_place(lp_units *units, uint64_t address, unsigned steps)
{
    lp_place place = {0};
    unit *u = unit_at(units, address);
    if (!u)
        return place;
    place.unit_file = u->main_file;
    place.line = lp_lines_find(lines_of(units, u, u->root.cu), address, &place.file);
    lp_scope *scope = lp_scopes_find(u->scopes, address);
    for (; scope && scope->caller >= 0 && steps > 0; steps--) {
        place.line = described(units, u, scope)->call_line;
        place.file = scope->call_file;
        scope = lp_scopes_caller(u->scopes, scope);
    }
    if (place.file)
        add_user(units, place.file, u);
    place.is_inlined = scope && scope->caller >= 0;
    const function *found = scope ? described(units, u, scope)->function : NULL;
    if (found && found->name) {
        place.function = found->name;
        place.function_file = found->file;
        place.function_line = found->line;
    }
    return place;
}

/* The function in whose frame a scope runs. */
static Dwarf_Die *holder_of(unit *u, lp_scope *scope)
{
    while (scope && scope->caller >= 0)
        scope = lp_scopes_caller(u->scopes, scope);
    return scope ? &scope->die : NULL;
}

lp_build_facts lp_units_build_facts(lp_units *units, uint64_t address)
{
    unit *u = unit_at(units, address);
    if (!u)
        return (lp_build_facts){0};
    return lp_function_build_facts(full_root(u), holder_of(u, lp_scopes_find(u->scopes, address)));
}

const char *lp_units_array_name(lp_units *units, const lp_array_question *question)
{
    unit *u = unit_at(units, question->address);
    if (!u)
        return NULL;

    lp_location_lists lists =
        lp_location_lists_of(units->file, &u->root, u->split ? lp_split_file(u->split) : NULL);
    lp_scope *scope = lp_scopes_find(u->scopes, question->address);
    Dwarf_Die *holder = holder_of(u, scope);
    const char *of_library = NULL;

    for (; scope; scope = lp_scopes_caller(u->scopes, scope)) {
        const char *name = lp_array_name(question, u->scopes, &lists, &scope->die, holder);
        if (!name)
            continue;

        const function *f = described(units, u, scope)->function;
        if (!lp_is_library_header(f->file, u->main_file))
            return name;
        of_library = name;
    }
    return of_library;
}

static void list_definitions(GHashTable *defined, Dwarf_Die *parent, gboolean with_nested)
{
    Dwarf_Die child;
    LP_EACH_CHILD(parent, child)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_module && with_nested && dwarf_tag(parent) == DW_TAG_compile_unit)
            list_definitions(defined, &child, TRUE);
        if (tag != DW_TAG_subprogram || dwarf_hasattr(&child, DW_AT_declaration))
            continue;

        const char *name = lp_die_string(&child, DW_AT_linkage_name);
        if (!name)
            name = dwarf_diename(&child);
        if (name)
            g_hash_table_add(defined, (void *)name);
        if (with_nested)
            list_definitions(defined, &child, FALSE);
    }
}

static void list_unit(lp_units *units, unit *u)
{
    gboolean is_skeleton = dwarf_haschildren(&u->root) <= 0;
    if (is_skeleton && !u->scopes)
        read_unit(units, u);

    /* The assembler describes every alias as a function. */
    if (dwarf_srclang(full_root(u)) != DW_LANG_Mips_Assembler)
        list_definitions(units->defined, full_root(u), lp_unit_is_fortran(full_root(u)));
}

/* It goes through the units twice. Those of LTO's code are for the second time: they are slow to
 * read, and seldom have a name that the others lack. */
static void list_next_unit(lp_units *units)
{
    gboolean is_second_time = units->listed >= units->units->len;
    unit *u = &g_array_index(units->units, unit, units->listed++ % units->units->len);

    if (lp_unit_is_linked(&u->root) == is_second_time)
        list_unit(units, u);
}

lp_definition lp_units_definition(lp_units *units, uint64_t address, const char *name)
{
    unit *u = unit_at(units, address);
    if (!u)
        return LP_NOT_DESCRIBED;

    /* With line tables only, Clang leaves out most functions, and may leave out all. */
    gboolean lists_all_functions = lp_unit_is_by_gcc(full_root(u)) || !u->terse;
    gboolean is_assembler = dwarf_srclang(full_root(u)) == DW_LANG_Mips_Assembler;
    if (is_assembler)
        return LP_ONLY_AN_ALIAS;
    if (!lists_all_functions || lp_scopes_all(u->scopes)->len == 0)
        return LP_NOT_DESCRIBED;

    while (!g_hash_table_contains(units->defined, name) && units->listed < 2 * units->units->len)
        list_next_unit(units);
    return g_hash_table_contains(units->defined, name) ? LP_OWN_FUNCTION : LP_ONLY_AN_ALIAS;
}

gboolean lp_units_is_remnant(lp_units *units, uint64_t address, uint64_t target)
{
    unit *u = unit_at(units, target);
    if (!u || unit_at(units, address) != u || !lp_unit_is_by_gcc(full_root(u)))
        return FALSE;
    return lp_scopes_find(u->scopes, target) && !lp_scopes_find(u->scopes, address);
}

typedef struct {
    lp_units *units;
    unit *u;
} surveyed;

static lp_lines *lines_for_survey(Dwarf_CU *cu, void *data)
{
    const surveyed *s = data;
    return lines_of(s->units, s->u, cu);
}

static const uint8_t *md5_of(lp_lines *lines, const char *path)
{
    for (size_t i = 0; i < lp_lines_file_count(lines); i++)
        if (lp_lines_md5(lines, i) && g_strcmp0(lp_lines_file(lines, i), path) == 0)
            return lp_lines_md5(lines, i);
    return NULL;
}

static lp_source_facts facts_of(lp_units *units, unit *u, const char *path)
{
    lp_lines *lines = lines_of(units, u, u->root.cu);
    lp_source_facts facts = {.md5 = md5_of(lines, path),
                             .dialect = lp_unit_dialect(full_root(u)),
                             .lacks_preprocessor = lp_unit_lacks_preprocessor(full_root(u)),
                             .main_file = u->main_file,
                             .directory = lp_die_string(&u->root, DW_AT_comp_dir)};
    if (facts.md5)
        return facts;

    if (!u->landmarks)
        u->landmarks = lp_survey_unit(full_root(u), lines, lines_for_survey, &(surveyed){units, u});
    facts.landmarks = g_hash_table_lookup(u->landmarks, path);
    return facts;
}

GArray *lp_units_source_facts(lp_units *units, const char *path)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(lp_source_facts));
    const GPtrArray *users = g_hash_table_lookup(units->users, path);
    for (unsigned i = 0; users && i < users->len; i++) {
        lp_source_facts facts = facts_of(units, users->pdata[i], path);
        g_array_append_val(all, facts);
    }
    return all;
}

void lp_units_each_source(lp_units *units, lp_source_visitor *visit, void *data)
{
    for (unsigned i = 0; i < units->units->len; i++) {
        Dwarf_Die *root = &g_array_index(units->units, unit, i).root;
        if (!dwarf_hasattr(root, DW_AT_stmt_list))
            continue;

        /* Not through lines_of, which would hold the tables of all units at once. */
        lp_source_facts facts = {.directory = lp_die_string(root, DW_AT_comp_dir)};
        lp_lines *lines = lp_lines_open(units->file, lp_die_number(root, DW_AT_stmt_list),
                                        facts.directory, units->code_start);
        for (size_t number = 0; number < lp_lines_file_count(lines); number++) {
            const char *path = lp_lines_file(lines, number);
            facts.md5 = lp_lines_md5(lines, number);
            if (path)
                visit(path, &facts, data);
        }
        lp_lines_close(lines);
    }
}
