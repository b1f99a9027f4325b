/* The input is a byte that chooses a command, and then records as in unpacked chunks. They are
 * packed here, or checksums would hide all that follows. A `chunk` record begins a chunk, and with
 * sequence 0 a file. With `packed` records, which become its index, all goes into one merged file.
 * What follows the last whole record ends the last file as it is. The recording keeps a binary
 * named "app". */
#include "cli/commands/commands.h"
#include "recording/codec.h"
#include "tests/fuzz/support.h"

enum { MOST_FILES = 8 };

static int merge_and_report(char **argv)
{
    return lp_merge_command(argv) ||
           lp_fuzz_command(lp_report_command, "merged --by rank,thread,function");
}

static const struct {
    int (*run)(char **argv);
    const char *arguments;
} commands[] = {
    {lp_report_command, "rec"},
    {lp_report_command, "rec@last --by function"},
    {lp_report_command, "rec@2- --by line,region --format csv"},
    {lp_report_command, "rec --by symbol,address,loop --format json"},
    {lp_report_command, "rec --by rank,host,process,thread"},
    {lp_report_command, "rec --by cpu,core,l3,numa,package,activity"},
    {lp_report_command, "rec --by data,level,path"},
    {lp_report_command, "rec --by region"},
    {lp_report_command, "rec --interval 10ms"},
    {lp_report_command, "rec --across rank"},
    {lp_report_command, "rec --across thread --where module=*a*"},
    {lp_report_command, "rec --from 1ms --to 1s --format quickfix"},
    {lp_report_command, "rec --tree"},
    {lp_report_command, "rec --callers * --format json"},
    {lp_annotate_command, "rec"},
    {lp_export_command, "rec --format folded"},
    {lp_export_command, "rec --format flamegraph"},
    {lp_export_command, "rec --format callgraph"},
    {lp_export_command, "rec --format pprof -o out"},
    {lp_export_command, "rec --format trace"},
    {lp_export_command, "rec --format callgrind"},
    {merge_and_report, "rec -o merged"},
    {lp_plot_command, "rec"},
    {lp_report_command, "rec --findings"},
    {lp_report_command, "rec --efficiency"},
    {lp_report_command, "rec --by step,mpi_call,peer,message_size"},
};

static GByteArray *new_file(void)
{
    return g_byte_array_append(g_byte_array_new(), lp_format_header, LP_FORMAT_HEADER_BYTES);
}

static void end_chunk(GByteArray *file, GByteArray *plain)
{
    static ZSTD_CCtx *zstd;
    zstd = zstd ? zstd : ZSTD_createCCtx();
    if (plain->len)
        lp_compress_chunk(file, plain, zstd);
    g_byte_array_set_size(plain, 0);
}

static void write_merged(const GPtrArray *files, GByteArray *index)
{
    g_autoptr(GByteArray) pack = new_file();
    for (unsigned i = 0; i < files->len; i++) {
        const GByteArray *file = files->pdata[i];
        g_byte_array_append(pack, file->data + LP_FORMAT_HEADER_BYTES,
                            file->len - LP_FORMAT_HEADER_BYTES);
    }
    uint64_t footer[] = {GUINT64_TO_LE(0x8184d2a5d), GUINT64_TO_LE(pack->len)};
    end_chunk(pack, index);
    g_byte_array_append(pack, (const uint8_t *)footer, sizeof footer);
    lp_fuzz_write("rec/job.lpjob/0.lppack", pack->data, pack->len);
}

static void write_recording(lp_cursor input)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    g_autoptr(GByteArray) plain = g_byte_array_new(), index = g_byte_array_new();
    GByteArray *file = new_file();
    g_ptr_array_add(files, file);
    const uint8_t *start = input.at, *end = input.at + input.left;
    lp_cursor body;
    for (uint64_t kind; lp_decode_next(&input, &kind, &body); start = input.at) {
        if (kind == LP_CHUNK && plain->len) {
            end_chunk(file, plain);
            if (body.left && *body.at == 0 && files->len < MOST_FILES)
                g_ptr_array_add(files, file = new_file());
        }
        g_byte_array_append(kind == LP_PACKED ? index : plain, start, input.at - start);
    }
    end_chunk(file, plain);
    g_byte_array_append(file, start, end - start);
    for (unsigned i = 0; i < files->len && !index->len; i++) {
        g_autofree char *path = g_strdup_printf("rec/job.lpjob/%u.lprec", i);
        file = files->pdata[i];
        lp_fuzz_write(path, file->data, file->len);
    }
    if (index->len)
        write_merged(files, index);
    lp_fuzz_write_binary("rec/job.lpjob/files/app");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    lp_fuzz_start_afresh();
    write_recording((lp_cursor){.at = data + 1, .left = size - 1});
#ifdef LP_FUZZING
    size_t first = data[0] % G_N_ELEMENTS(commands), end = first + 1;
#else /* A replay runs them all, so the corpus outlasts changes to the table. */
    size_t first = 0, end = G_N_ELEMENTS(commands);
#endif
    for (size_t i = first; i < end; i++)
        lp_fuzz_command(commands[i].run, commands[i].arguments);
    return 0;
}
