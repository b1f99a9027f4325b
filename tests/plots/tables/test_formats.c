#include "plots/base/text.h"
#include "plots/tables/format.h"
#include "tests/unit.h"

#include <jansson.h>

static char *written(const char *format, const lp_table *table)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    lp_format_find(format, NULL)->write(table, out);
    fclose(out);

    /* GCC 12 takes the stream's own buffer for a dangling pointer. */
    return g_strdup(text);
}

static void add_row(lp_table *table, const char *function, double line, double cycles, double ipc)
{
    lp_cell *row = lp_table_add_row(table);
    row[0] = lp_text(function);
    row[1] = lp_number(line);
    row[2] = lp_number(cycles);
    row[3] = lp_number(ipc);
}

static lp_table *example(void)
{
    lp_table *table = lp_table_new();
    lp_table_add_column(table, (lp_column){"function", LP_TEXT, .role = LP_ROLE_KEY});
    lp_table_add_column(table, (lp_column){"line", LP_INTEGER, .role = LP_ROLE_KEY});
    lp_table_add_column(table, (lp_column){"cycles", .type = LP_INTEGER});
    lp_table_add_column(table, (lp_column){"ipc", LP_REAL, .decimals = 2});
    lp_table_add_column(table,
                        (lp_column){"ipc_low", LP_REAL, .role = LP_ROLE_BOUND, .detail = TRUE});
    add_row(table, "f<a, \"b\">", 1200, 12e9, 0.1 + 0.2);
    add_row(table, "計算é", NAN, 0, NAN);
    lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK, "Skid blurs lines.");
    return table;
}

static void formats_are_found_by_name(void)
{
    g_autoptr(GError) error = NULL;
    CHECK_TEXT(lp_format_find("CSV", NULL)->name, "csv");
    CHECK(!lp_format_find("xml", &error), "xml is no format");
    CHECK_TEXT(MESSAGE(error), "unknown format 'xml'; use table, full, csv, json or markdown");
}

static void csv_has_a_header_and_no_notes(void)
{
    g_autoptr(lp_table) table = example();
    g_autofree char *text = written("csv", table);
    CHECK_TEXT(text, "function,line,cycles,ipc,ipc_low\n"
                     "\"f<a, \"\"b\"\">\",1200,12000000000,0.3,\n"
                     "計算é,,0,,\n");
}

static void csv_cells_are_plain(void)
{
    static const struct {
        lp_column_type type;
        lp_cell cell;
        const char *text;
    } cases[] = {
        {LP_REAL, {NULL, 2.0 / 3}, "0.666667"},
        {LP_REAL, {NULL, 100}, "100"},
        {LP_REAL, {NULL, 99.9999999}, "100"},
        {LP_REAL, {NULL, 12345678.9}, "12345679"},
        {LP_REAL, {NULL, -0.0000123456789}, "-0.0000123457"},
        {LP_REAL, {NULL, -0.0}, "0"},
        {LP_REAL, {NULL, 1.5e-30}, "1.5e-30"},
        {LP_REAL, {NULL, NAN}, "\"\""},
        {LP_INTEGER, {NULL, 1e19}, "10000000000000000000"},
        {LP_INTEGER, {NULL, -41.6}, "-42"},
        {LP_TEXT, {"=A1", NAN}, "'=A1"},
        {LP_TEXT, {"+x", NAN}, "'+x"},
        {LP_TEXT, {"@x", NAN}, "'@x"},
        {LP_TEXT, {"-[a, b]", NAN}, "\"'-[a, b]\""},
        {LP_TEXT, {"memcpy@plt", 3}, "memcpy@plt"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_table) table = lp_table_new();
        lp_table_add_column(table, (lp_column){"x", .type = cases[i].type});
        *lp_table_add_row(table) = cases[i].cell;
        g_autofree char *text = written("csv", table);
        CHECK_TEXT(g_strchomp(text) + strlen("x\n"), cases[i].text);
    }
}

static void json_has_nulls_and_short_reals(void)
{
    g_autoptr(lp_table) table = example();
    g_autofree char *text = written("json", table);
    CHECK_TEXT(text,
               "{\"columns\": [\"function\", \"line\", \"cycles\", \"ipc\", \"ipc_low\"],\n"
               " \"rows\": [\n"
               "  {\"function\": \"f<a, \\\"b\\\">\", \"line\": 1200, \"cycles\": 12000000000, "
               "\"ipc\": 0.3, \"ipc_low\": null},\n"
               "  {\"function\": \"計算é\", \"line\": null, \"cycles\": 0, \"ipc\": null, "
               "\"ipc_low\": null}],\n"
               " \"notes\": [\"Skid blurs lines.\"]}\n");
}

static void json_is_valid_without_rows_and_with_stray_bytes(void)
{
    g_autoptr(lp_table) table = example();
    lp_table_keep_top(table, 0);
    lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK, "caf\xe9");
    g_autofree char *text = written("json", table);
    json_t *parsed = json_loads(text, 0, NULL);
    REQUIRE(parsed);
    CHECK_EQUAL(json_array_size(json_object_get(parsed, "rows")), 0);
    CHECK_TEXT(json_string_value(json_array_get(json_object_get(parsed, "notes"), 1)), "caf\ufffd");
    json_decref(parsed);
}

static void terminal_puts_values_before_keys(void)
{
    g_autoptr(lp_table) table = example();
    g_autofree char *text = written("table", table);
    CHECK_TEXT(text, "        cycles   ipc  function   line\n"
                     "12,000,000,000  0.30  f<a, \"b\">  1200\n"
                     "             0     -  計算é         -\n"
                     "\n"
                     "Skid blurs lines.\n");
}

static void a_long_name_widens_only_its_row(void)
{
    g_autoptr(lp_table) table = example();
    g_autofree char *name = g_strnfill(500, 'n');
    g_autofree char *ending = g_strdup_printf("  1.00  %s  7\n", name);
    add_row(table, name, 7, 1, 1);
    g_autofree char *text = written("full", table);
    CHECK_CONTAINS(text, "f<a, \"b\">  1200\n");
    CHECK_CONTAINS(text, ending);
}

static void check_width(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        CHECK(lp_text_width(*line) <= 120, "%.200s", *line);
}

static void a_huge_name_keeps_what_tells_it(void)
{
    g_autoptr(GString) name = g_string_new("solver::sweep<");
    while (name->len < 500000)
        g_string_append(name, "std::pair<int, long>, ");
    g_string_append(name, "int>(double)");

    g_autoptr(lp_table) table = example();
    g_array_index(table->columns, lp_column, 0).wording = LP_CODE_NAME;
    add_row(table, name->str, 7, 1, 1);
    lp_note_add(table->notes, LP_ON_RUN, LP_WARNING, "%s is late.", name->str);

    g_autofree char *text = written("table", table);
    check_width(text);
    CHECK_CONTAINS(text, "1.00  solver::sweep<…>(…)");
    CHECK_CONTAINS(text, "Warning: solver::sweep<…>(double) is late.");

    g_autofree char *csv = written("csv", table);
    CHECK(strstr(csv, name->str) != NULL, "CSV has cut the name");
}

static void paths_keep_the_folders_that_tell_them_apart(void)
{
    g_autoptr(lp_table) table = example();
    g_array_index(table->columns, lp_column, 0).wording = LP_CODE_PATH;
    g_array_index(table->columns, lp_column, 2).unit = LP_UNIT_NS;
    lp_table_keep_top(table, 0);
    add_row(table, "/src/ocean/grid.c", 1, 1141003423, NAN);
    add_row(table, "/src/air/grid.c", 2, 2e6, NAN);
    add_row(table, "/src/air/wind.c", 3, 0, NAN);

    g_autofree char *text = written("table", table);
    CHECK_CONTAINS(text, " cycles  function      line\n"
                         "1.141 s  ocean/grid.c     1\n"
                         "0.002 s  air/grid.c       2\n"
                         "0.000 s  wind.c           3\n");
}

static void counts_that_do_not_fit_go_on_below(void)
{
    g_autoptr(lp_table) table = example();
    for (unsigned i = 0; i < 20; i++) {
        g_autofree char *name = g_strdup_printf("counted_event_%02u", i);
        unsigned index =
            lp_table_add_column(table, (lp_column){lp_text(name).text, .type = LP_INTEGER});
        ((lp_cell *)table->rows->pdata[0])[index] = lp_number(700 + i);
    }

    g_autofree char *text = written("table", table);
    check_width(text);
    for (unsigned i = 0; i < 20; i++) {
        g_autofree char *figure = g_strdup_printf(" %u  ", 700 + i);
        CHECK_CONTAINS(text, figure);
    }
}

static void only_remarks_are_cut_to_three_lines(void)
{
    g_autoptr(lp_table) table = example();
    for (unsigned i = 0; i < 8; i++)
        lp_note_add(table->notes, LP_ON_STACKS, LP_REMARK, "Remark %070u.", i);
    lp_note_add(table->notes, LP_ON_STACKS, LP_WARNING, "it misleads.");

    g_autofree char *text = written("table", table);
    g_auto(GStrv) lines = g_strsplit(strstr(text, "\n\n") + 2, "\n", -1);
    REQUIRE(g_strv_length(lines) == 3 + 1);
    CHECK_TEXT(lines[0], "Warning: it misleads. Skid blurs lines. Remark "
                         "0000000000000000000000000000000000000000000000000000000000000000000000.");
    CHECK_CONTAINS(lines[2], "02. 5 more notes: --format full");

    g_autofree char *full = written("full", table);
    CHECK_CONTAINS(full, "07.\n");

    for (unsigned i = 0; i < 5; i++)
        lp_note_add(table->notes, LP_ON_EVENTS, LP_CAUTION, "Bound %090u.", i);
    g_autofree char *longer = written("table", table);
    CHECK_CONTAINS(longer, "04.\n9 more notes: --format full\n");
}

TEST_MAIN(TEST(a_huge_name_keeps_what_tells_it), TEST(paths_keep_the_folders_that_tell_them_apart),
          TEST(counts_that_do_not_fit_go_on_below), TEST(only_remarks_are_cut_to_three_lines),
          TEST(formats_are_found_by_name), TEST(csv_has_a_header_and_no_notes),
          TEST(csv_cells_are_plain), TEST(json_has_nulls_and_short_reals),
          TEST(json_is_valid_without_rows_and_with_stray_bytes),
          TEST(terminal_puts_values_before_keys), TEST(a_long_name_widens_only_its_row))
