#include "symbols/decode/objdump.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

static gboolean put(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* objdump takes one range only, but skips zeros: so it gets a sparse image of just these. Nor does
 * it then spend time on the binary's symbols and debug information. */
static gboolean write_image(int fd, const lp_decoder *decoder, const GArray *ranges, uint64_t base)
{
    g_autofree char *lead = g_strnfill(decoder->lead_bytes, '\x90');
    const lp_code_range *all = (const lp_code_range *)ranges->data;
    for (unsigned i = 0; i < ranges->len; i++) {
        size_t size = MIN(decoder->lead_bytes, all[i].start - base);
        if (!put(fd, lead, size, all[i].start - base - size))
            return FALSE;
    }
    for (unsigned i = 0; i < ranges->len; i++)
        if (!put(fd, all[i].bytes.at, all[i].bytes.left, all[i].start - base))
            return FALSE;
    return TRUE;
}

/* The listing, or NULL and why not. `option` may be NULL. */
static char *run(const char *program, const lp_decoder *decoder, const char *option,
                 const char *image, uint64_t base, char **reason)
{
    g_autofree char *shift = g_strdup_printf("--adjust-vma=0x%" PRIx64, base);
    const char *argv[] = {program,    "-D",
                          "-bbinary", "-EL",
                          "-m",       decoder->objdump_machine,
                          shift,      "--no-show-raw-insn",
                          image,      option,
                          NULL};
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
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(lp_listed_instruction));
    for (char *line, *rest; (line = strsep(&listing, "\n"));) {
        lp_listed_instruction found = {.address = g_ascii_strtoull(line, &rest, 16)};
        if (rest == line || rest[0] != ':' || rest[1] != '\t')
            continue;
        /* Addresses wrap round at the end of the address space. */
        if (instructions->len &&
            found.address <=
                g_array_index(instructions, lp_listed_instruction, instructions->len - 1).address)
            continue;
        char *comment = strstr(rest, "//");
        if (comment)
            *comment = 0;
        found.text = g_string_chunk_insert(strings, g_strstrip(g_strdelimit(rest + 2, "\t", ' ')));
        g_array_append_val(instructions, found);
    }
    return instructions;
}

GArray *lp_objdump(const lp_decoder *decoder, const GArray *ranges, lp_objdump_syntax syntax,
                   GStringChunk *strings, GError **error)
{
    uint64_t base = UINT64_MAX;
    for (unsigned i = 0; i < ranges->len; i++)
        base = MIN(base, g_array_index(ranges, lp_code_range, i).start);
    const char *option = syntax == LP_SYNTAX_TO_PARSE ? decoder->parsed_syntax : NULL;
    g_autofree char *image = NULL, *reason = NULL, *listing = NULL;
    int fd = g_file_open_tmp("lastprof-code-XXXXXX", &image, error);
    if (fd < 0) {
        g_prefix_error(error, "cannot disassemble; set TMPDIR to a writable folder: ");
        return NULL;
    }
    if (!write_image(fd, decoder, ranges, base))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "cannot write %s: %s; set TMPDIR to a folder with room", image,
                    g_strerror(errno));
    else if (!(listing = run("objdump", decoder, option, image, base, &reason)) &&
             !(listing = run(decoder->cross_objdump, decoder, option, image, base, NULL)))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "cannot disassemble %s code: %s; install GNU binutils (binutils-multiarch for "
                    "another machine's code), or copy the recording to a machine that has it",
                    decoder->name, reason);
    close(fd);
    unlink(image);
    return listing ? lp_objdump_parse(listing, strings) : NULL;
}
