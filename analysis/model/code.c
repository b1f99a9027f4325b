#include "analysis/model/code.h"

#include "analysis/model/libraries.h"
#include "analysis/model/near_line.h"
#include "recording/files.h"
#include "symbols/base/jit_name.h"
#include "symbols/dwarf/trim.h"
#include "symbols/elf/source_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* A damaged binary or perf map may nest without end. */
enum { MOST_INLINE_DEPTH = 1023 };

struct lp_codes {
    char *files_dir;
    GHashTable *by_identity;
    GPtrArray *all;
    GHashTable *names;
    gboolean has_trampolines;
};

static guint hash_spot(const void *data)
{
    const lp_spot *spot = data;
    return (guint)(spot->offset ^ spot->offset >> 32) + 1000003 * spot->inline_depth;
}

static gboolean same_spot(const void *left, const void *right)
{
    const lp_spot *a = left, *b = right;
    return a->offset == b->offset && a->inline_depth == b->inline_depth;
}

static void free_statements(void *array)
{
    if (array)
        g_array_unref(array);
}

static void free_code(void *data)
{
    lp_code *code = data;
    g_clear_pointer(&code->binary, lp_binary_close);
    g_hash_table_unref(code->spots);
    g_hash_table_unref(code->loops);
    g_hash_table_unref(code->statements);
    g_hash_table_unref(code->decodings);
    g_hash_table_unref(code->sources);
    g_hash_table_unref(code->spinning);
    g_hash_table_unref(code->pipelines);
    g_free(code->build_id);
    g_free(code->build);
    g_free(code);
}

lp_codes *lp_codes_new(const char *files_dir)
{
    lp_codes *codes = g_new(lp_codes, 1);
    *codes = (lp_codes){
        g_strdup(files_dir), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_ptr_array_new_with_free_func(free_code), g_hash_table_new(NULL, NULL), FALSE};
    return codes;
}

void lp_codes_free(lp_codes *codes)
{
    g_free(codes->files_dir);
    g_hash_table_unref(codes->by_identity);
    g_ptr_array_unref(codes->all);
    g_hash_table_unref(codes->names);
    g_free(codes);
}

void lp_codes_add_names(lp_codes *codes, const lp_records *records)
{
    const GPtrArray *symbols = lp_records_all(records, LP_SYMBOL);
    for (unsigned i = 0; i < symbols->len; i++) {
        const lp_symbol_record *symbol = symbols->pdata[i];
        g_hash_table_insert(codes->names, GSIZE_TO_POINTER(symbol->offset), (void *)symbol);
        codes->has_trampolines |= symbol->name && g_str_has_prefix(symbol->name, "py::");
    }
}

gboolean lp_codes_have_trampolines(const lp_codes *codes)
{
    return codes->has_trampolines;
}

const GPtrArray *lp_codes_all(const lp_codes *codes)
{
    return codes->all;
}

static gboolean original_is_unchanged(const lp_module_record *module)
{
    struct stat status;
    if (stat(module->path, &status) < 0 || !S_ISREG(status.st_mode))
        return FALSE;
    if (!module->build_id)
        return lp_mtime_ns(&status) == module->mtime_ns;
    int fd = open(module->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FALSE;
    g_autofree char *build_id = lp_elf_build_id(fd);
    close(fd);
    return g_strcmp0(build_id, module->build_id) == 0;
}

/* A copy that got no room is empty. */
static lp_binary *open_copy(const lp_binary_options *options, unsigned *lacks)
{
    struct stat status;
    lp_binary *copy = lp_binary_open(options, NULL);
    if (copy)
        *lacks = lp_binary_lacks(copy);
    else if (stat(options->path, &status) == 0 && status.st_size == 0)
        *lacks = LP_WHOLE_FILE;
    return copy;
}

static void open_binary(const lp_codes *codes, const lp_module_record *module, lp_code *code)
{
    g_autofree char *kept = module->kept ? lp_kept_path(codes->files_dir, module->kept) : NULL;
    lp_binary_options options = {kept, module->path, codes->files_dir};
    if (kept)
        code->binary = open_copy(&options, &code->copy_lacks);

    gboolean copy_will_do = code->binary && !code->copy_lacks;
    if (copy_will_do || module->path[0] != '/' || !original_is_unchanged(module))
        return;

    /* It may have been stripped since, which leaves its build ID as it is. */
    options.path = module->path;
    g_autoptr(lp_binary) original = lp_binary_open(&options, NULL);
    if (!original ||
        (code->binary && lp_binary_has_symbols(code->binary) && !lp_binary_has_symbols(original)))
        return;

    lp_binary_close(code->binary);
    code->binary = g_steal_pointer(&original);
}

char *lp_module_identity(const lp_module_record *module)
{
    return g_strconcat(module->path, "\n", module->kept ? module->kept : module->build_id, NULL);
}

lp_code *lp_codes_get(lp_codes *codes, const lp_module_record *module)
{
    static const lp_module_record unknown = {.path = "[unknown]"};
    module = module && module->path ? module : &unknown;
    g_autofree char *identity = lp_module_identity(module);
    lp_code *code = g_hash_table_lookup(codes->by_identity, identity);
    if (code)
        return code;
    code = g_new(lp_code, 1);
    *code = (lp_code){
        .path = lp_text(module->path),
        .mtime_ns = module->mtime_ns,
        .build_id = g_strdup(module->build_id),
        .build = lp_build_of(module),
        .max_kept_bytes = module->max_kept_bytes,
        .is_file = module->path[0] == '/',
        .is_runtime = lp_is_language_runtime(module->path),
        .may_be_own = strstr(module->path, "liblastprof") != NULL,
        .in_kernel = module->in_kernel || g_str_equal(module->path, LP_KERNEL_MODULE),
        .names =
            g_str_equal(module->path, LP_JIT_MODULE) || g_str_equal(module->path, LP_KERNEL_MODULE)
                ? codes->names
                : NULL,
        .spots = g_hash_table_new_full(hash_spot, same_spot, g_free, NULL),
        .loops = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .statements = g_hash_table_new_full(NULL, NULL, NULL, free_statements),
        .decodings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .sources = g_hash_table_new(NULL, NULL),
        .spinning = g_hash_table_new(NULL, NULL),
        .pipelines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    open_binary(codes, module, code);
    g_ptr_array_add(codes->all, code);
    g_hash_table_insert(codes->by_identity, g_steal_pointer(&identity), code);
    return code;
}

lp_code *lp_codes_of_id(lp_codes *codes, const lp_records *records, uint64_t id, GHashTable *known)
{
    lp_code *code = g_hash_table_lookup(known, GSIZE_TO_POINTER(id));
    if (!code) {
        code = lp_codes_get(codes, lp_records_find(records, LP_MODULE, &id));
        g_hash_table_insert(known, GSIZE_TO_POINTER(id), code);
    }
    return code;
}

static const lp_symbol_record *generated_symbol(const lp_code *code, uint64_t offset)
{
    const lp_symbol_record *symbol =
        code->names ? g_hash_table_lookup(code->names, GSIZE_TO_POINTER(offset)) : NULL;
    return symbol && symbol->name ? symbol : NULL;
}

static lp_spot *add_spot(lp_code *code, uint64_t offset, unsigned inline_depth)
{
    lp_spot *spot = g_new(lp_spot, 1);
    *spot = (lp_spot){.offset = offset, .inline_depth = inline_depth};
    spot->address = spot->function = spot->function_file = spot->file = spot->line = lp_text(NULL);
    const char *symbol = "[unknown]";
    uint64_t address;
    if (code->binary && lp_binary_address(code->binary, offset, &address)) {
        g_autofree char *hex = g_strdup_printf("0x%" PRIx64, address);
        spot->address = (lp_cell){lp_text(hex).text, (double)address};
        symbol = lp_binary_symbol(code->binary, address);
    }
    const lp_symbol_record *generated = generated_symbol(code, offset);
    symbol = generated ? lp_jit_symbol(generated->name) : symbol;
    spot->symbol = lp_text(symbol);
    spot->is_named = !g_str_has_prefix(symbol, "[unknown");
    g_hash_table_add(code->spots, spot);
    return spot;
}

static lp_spot *find_spot(lp_code *code, uint64_t offset, unsigned inline_depth)
{
    lp_spot *spot = code->last_spot;
    if (spot && spot->offset == offset && spot->inline_depth == inline_depth)
        return spot;

    lp_spot wanted; /* of which only these are read */
    wanted.offset = offset;
    wanted.inline_depth = inline_depth;
    spot = g_hash_table_lookup(code->spots, &wanted);

    code->last_spot = spot ? spot : add_spot(code, offset, inline_depth);
    return code->last_spot;
}

const lp_spot *lp_code_symbol(lp_code *code, uint64_t offset)
{
    return find_spot(code, offset, 0);
}

const lp_spot *lp_code_outer_place(lp_code *code, uint64_t offset, unsigned inline_depth)
{
    lp_spot *spot = find_spot(code, offset, inline_depth);
    uint64_t address;
    if (spot->function.text)
        return spot;
    spot->function = spot->symbol;
    const lp_symbol_record *generated = generated_symbol(code, offset);
    if (generated) {
        lp_jit_name name = lp_parse_jit_name(generated->name, inline_depth);
        spot->function = lp_text(name.function);
        spot->function_file = lp_text(name.file ? name.file : generated->function_file);
        spot->file = generated->file ? lp_text(generated->file) : spot->function_file;
        if (generated->line)
            spot->line = lp_number((double)generated->line);
        spot->is_inlined = name.is_inlined && inline_depth < MOST_INLINE_DEPTH;
        g_free(name.function);
        g_free(name.file);
    }
    if (!code->binary || !lp_binary_address(code->binary, offset, &address))
        return spot;
    lp_place place = lp_binary_outer_place(code->binary, address, inline_depth);
    if (inline_depth == 0)
        lp_take_near_line(code->binary, address, &place);
    spot->is_inlined = place.is_inlined && inline_depth < MOST_INLINE_DEPTH;
    spot->function = lp_text(place.function);
    spot->function_file = lp_text(place.function_file);
    spot->function_line = place.function_line;
    spot->file = lp_text(place.file);
    spot->in_library_header =
        lp_is_library_header(place.file ? place.file : place.function_file, place.unit_file);
    spot->line = lp_number(place.line ? (double)place.line : NAN);
    if (place.file)
        g_hash_table_insert(code->sources, (void *)spot->file.text, (void *)place.file);
    return spot;
}
