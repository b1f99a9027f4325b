#include "symbols/decode/objdump.h"

#include "symbols/code/routine.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
    unsigned machine;
    const char *name, *option, *cross_program;
    size_t lead_bytes; /* of one-byte no-ops, on which decoding falls into step before a range */
} architecture;

static const architecture architectures[] = {
    {EM_X86_64, "x86-64", "i386:x86-64", "x86_64-linux-gnu-objdump", 16},
    {EM_AARCH64, "AArch64", "aarch64", "aarch64-linux-gnu-objdump", 0},
};

static gboolean put(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* objdump takes one range only, but skips zeros: so it gets a sparse image of just these. Nor does
 * it then spend time on the binary's symbols and debug information. */
static gboolean write_image(int fd, Elf *elf, const architecture *a, const GArray *ranges,
                            uint64_t base)
{
    g_autofree char *lead = g_strnfill(a->lead_bytes, '\x90');
    const lp_span *all = (const lp_span *)ranges->data;
    for (unsigned i = 0; i < ranges->len; i++) {
        size_t size = MIN(a->lead_bytes, all[i].start - base);
        if (!put(fd, lead, size, all[i].start - base - size))
            return FALSE;
    }
    for (unsigned i = 0; i < ranges->len; i++) {
        lp_cursor code = lp_elf_code_at(elf, all[i].start);
        if (code.left &&
            !put(fd, code.at, MIN(code.left, all[i].end - all[i].start), all[i].start - base))
            return FALSE;
    }
    return TRUE;
}

/* The listing, or NULL and why not. */
static char *run(const char *program, const architecture *a, const char *image, uint64_t base,
                 char **reason)
{
    g_autofree char *shift = g_strdup_printf("--adjust-vma=0x%" PRIx64, base);
    const char *argv[] = {program,   "-D",  "-bbinary",           "-EL", "-m",
                          a->option, shift, "--no-show-raw-insn", image, NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    g_autofree char *listing = NULL, *errors = NULL;
    g_autoptr(GError) error = NULL;
    int status = -1;
    if (g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &listing,
                     &errors, &status, &error) &&
        status == 0)
        return g_steal_pointer(&listing);
    if (!reason)
        return NULL;
    if (g_error_matches(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        *reason = g_strdup("objdump is not on PATH");
    else if (error)
        *reason = g_strdup(error->message);
    else
        *reason =
            g_strdup_printf("objdump failed (%s)", g_strstrip(g_strdelimit(errors, "\n", ' ')));
    return NULL;
}

/* Lines are "  ADDRESS:\tMNEMONIC OPERANDS", on AArch64 with a tab between the two. */
GArray *lp_objdump_parse(char *listing, GStringChunk *strings)
{
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(lp_instruction));
    for (char *line, *rest; (line = strsep(&listing, "\n"));) {
        lp_instruction found = {.address = g_ascii_strtoull(line, &rest, 16)};
        if (rest == line || rest[0] != ':' || rest[1] != '\t')
            continue;
        /* Addresses wrap round at the end of the address space. */
        if (instructions->len &&
            found.address <=
                g_array_index(instructions, lp_instruction, instructions->len - 1).address)
            continue;
        char *comment = strstr(rest, "//");
        if (comment)
            *comment = 0;
        found.text = g_string_chunk_insert(strings, g_strstrip(g_strdelimit(rest + 2, "\t", ' ')));
        g_array_append_val(instructions, found);
    }
    return instructions;
}

static GArray *decode(Elf *elf, const architecture *a, const GArray *ranges, GStringChunk *strings,
                      GError **error)
{
    uint64_t base = UINT64_MAX;
    for (unsigned i = 0; i < ranges->len; i++)
        base = MIN(base, g_array_index(ranges, lp_span, i).start);
    g_autofree char *image = NULL, *reason = NULL, *listing = NULL;
    int fd = g_file_open_tmp("lastprof-code-XXXXXX", &image, error);
    if (fd < 0) {
        g_prefix_error(error, "cannot disassemble; set TMPDIR to a writable folder: ");
        return NULL;
    }
    if (!write_image(fd, elf, a, ranges, base))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "cannot write %s: %s; set TMPDIR to a folder with room", image,
                    g_strerror(errno));
    else if (!(listing = run("objdump", a, image, base, &reason)) &&
             !(listing = run(a->cross_program, a, image, base, NULL)))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "cannot disassemble %s code: %s; install GNU binutils (binutils-multiarch for "
                    "another machine's code), or copy the recording to a machine that has it",
                    a->name, reason);
    close(fd);
    unlink(image);
    return listing ? lp_objdump_parse(listing, strings) : NULL;
}

GArray *lp_objdump(Elf *elf, const GArray *ranges, GStringChunk *strings, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        if (architectures[i].machine == lp_elf_machine(elf))
            return decode(elf, &architectures[i], ranges, strings, error);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                "cannot disassemble code that is neither x86-64 nor AArch64; report it by line");
    return NULL;
}
