#include "cli/common/options.h"
#include "tests/unit.h"

static void quantities_take_units_as_people_type_them(void)
{
    const struct {
        lp_quantity quantity;
        const char *text;
        double value;
    } cases[] = {
        {LP_TIME, "5", 5e9},           {LP_TIME, "1.5s", 1.5e9},     {LP_TIME, "500ms", 5e8},
        {LP_TIME, " 500 MS\r", 5e8},   {LP_TIME, "20us", 2e4},       {LP_TIME, "2m", 12e10},
        {LP_TIME, "2min", 12e10},      {LP_TIME, ".5h", 18e11},      {LP_TIME, "0", 0},
        {LP_SIZE, "4096", 4096},       {LP_SIZE, "512K", 512 << 10}, {LP_SIZE, "64m", 64 << 20},
        {LP_SIZE, "64 MiB", 64 << 20}, {LP_SIZE, "1.5GB", 3 << 29},  {LP_RATE, "99Hz", 99},
        {LP_RATE, "4k", 4000},         {LP_RATE, "0.5", 0.5},        {LP_NUMBER, "1e6", 1e6},
        {LP_NUMBER, "2.5M", 2.5e6},    {LP_NUMBER, NULL, -1},        {LP_NUMBER, "4.1M", 4.1e6},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = -1;
        g_autoptr(GError) error = NULL;
        lp_parse_quantity("--x", cases[i].text, cases[i].quantity, 0, &value, &error);
        CHECK_TEXT(MESSAGE(error), NULL);
        CHECK_EQUAL(value, cases[i].value);
    }
}

static void wrong_quantities_are_named(void)
{
    const struct {
        lp_quantity quantity;
        const char *text;
        double least;
        const char *message;
    } cases[] = {
        {LP_TIME, "soon", 0, "--x takes a time such as"},
        {LP_TIME, "", 0, "not ''"},
        {LP_TIME, "ms", 0, "not 'ms'"},
        {LP_TIME, "5K", 0, "not '5K'"},
        {LP_TIME, "1m30s", 0, "not '1m30s'"},
        {LP_TIME, "-1", 0, "not '-1'"},
        {LP_TIME, "nan", 0, "not 'nan'"},
        {LP_TIME, "1,5s", 0, "'.' for decimals"},
        {LP_TIME, "1ms", 1e7, "too small: the least is 0.01s"},
        {LP_TIME, "inf", 0, "too large"},
        {LP_SIZE, "5s", 0, "--x takes a size such as"},
        {LP_SIZE, "63K", 65536, "too small: the least is 64K"},
        {LP_SIZE, "1e30G", 0, "too large"},
        {LP_RATE, "101k", 0, "too large: the most is 100000"},
        {LP_NUMBER, "2.5", 0, "a whole number"},
        {LP_NUMBER, "1,000", 0, "without commas"},
        {LP_NUMBER, "0", 1, "too small: the least is 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value;
        g_autoptr(GError) error = NULL;
        CHECK(!lp_parse_quantity("--x", cases[i].text, cases[i].quantity, cases[i].least, &value,
                                 &error),
              "'%s' is taken", cases[i].text);
        CHECK_CONTAINS(MESSAGE(error), cases[i].message);
    }
}

/* Gives "output|events|force|the other words", or the error. */
static char *parse(const char *line, gboolean starts_program)
{
    g_autofree char *output = NULL;
    g_auto(GStrv) events = NULL;
    gboolean force = FALSE;
    const GOptionEntry first[] = {LP_VALUE("output", 'o', &output, "DIR", ""), {0}};
    const GOptionEntry second[] = {
        LP_VALUES("events", 'e', &events, "LIST", ""), LP_FLAG("force", 'f', &force, ""), {0}};
    const lp_syntax syntax = {"DIR [NAME]", "", {first, second}};
    g_autofree char *whole = g_strconcat("lastprof try ", line, NULL);
    g_auto(GStrv) argv = g_strsplit(whole, " ", -1);

    g_autoptr(GError) error = NULL;
    size_t program = starts_program ? lp_parse_up_to_program(&syntax, argv, &error) : 0;
    g_auto(GStrv) operands = starts_program ? NULL : lp_parse_operands(&syntax, argv, 1, 2, &error);
    if (!program && !operands)
        return g_strdup(MESSAGE(error));
    g_autofree char *rest = g_strjoinv(" ", operands ? operands : argv + program);
    g_autofree char *list = lp_join_values(events);
    return g_strdup_printf("%s|%s|%d|%s", output ? output : "", list ? list : "", force, rest);
}

static void options_end_at_the_program(void)
{
    const char *cases[][2] = {
        {"app", "||0|app"},
        {"-o d -f -- app 1", "d||1|app 1"},
        {"-od app -o x --force -- y", "d||0|app -o x --force -- y"},
        {"--output=a=b --FORCE app", "a=b||1|app"},
        {"--output -f app", "-f||0|app"},
        {"-o caf\xe9 app \xff", "caf\xe9||0|app \xff"},
        {"-e a,b --events c -ed app", "|a,b,c,d|0|app"},
        {"-- --force", "||0|--force"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = parse(cases[i][0], TRUE);
        CHECK_TEXT(got, cases[i][1]);
    }
}

static void options_mix_with_operands(void)
{
    const char *cases[][2] = {
        {"dir -o d name -f", "d||1|dir name"},
        {"-f -- -dir --force", "||1|-dir --force"},
        {"-", "||0|-"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = parse(cases[i][0], FALSE);
        CHECK_TEXT(got, cases[i][1]);
    }
}

static void wrong_options_are_named(void)
{
    const struct {
        const char *line;
        gboolean starts_program;
        const char *message;
    } cases[] = {
        {"--ouptut=d app", TRUE, "--output"},
        {"-x app", TRUE, "unknown option -x"},
        {"-o", TRUE, "--output needs a value: DIR"},
        {"-o -- app", TRUE, "--output needs a value"},
        {"--output= app", TRUE, "--output needs a value"},
        {"--force=no app", TRUE, "--force takes no value"},
        {"-f", FALSE, "too few arguments; usage: lastprof try [OPTIONS] DIR [NAME]"},
        {"a b c", FALSE, "too many arguments"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = parse(cases[i].line, cases[i].starts_program);
        CHECK_CONTAINS(got, cases[i].message);
    }
}

/* What a line of perf's options becomes: ours, then the operands; or the error. */
static char *translate(const char *line)
{
    static const char *const names[] = {"events", "unwind",   "stack-size", "frequency",
                                        "repeat", "interval", "format",     "by",
                                        "sort",   "delay",    "metrics"};
    static const char letters[] = {'e', 0, 0, 'F', 0, 0, 0, 0, 0, 0, 'm'};
    char **values[G_N_ELEMENTS(names)] = {0};
    gboolean all = FALSE, stacks = FALSE;
    GOptionEntry entries[G_N_ELEMENTS(names) + 3] = {LP_FLAG("all", 'a', &all, ""),
                                                     LP_FLAG("stacks", 'g', &stacks, "")};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        entries[i + 2] = (GOptionEntry)LP_VALUES(names[i], letters[i], &values[i], "X", "");

    g_autoptr(GError) error = NULL;
    g_autofree char *whole = g_strconcat("lastprof ", line, NULL);
    g_auto(GStrv) argv = g_strsplit(whole, " ", -1);
    g_auto(GStrv) operands = lp_parse_operands(&(lp_syntax){"", "", {entries}}, argv, 0, 1, &error);
    if (!operands)
        return g_strdup(MESSAGE(error));

    GString *text = g_string_new(all ? "all " : "");
    g_string_append(text, stacks ? "stacks " : "");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *list = lp_join_values(values[i]);
        if (list)
            g_string_append_printf(text, "%s=%s ", names[i], list);
        g_strfreev(values[i]);
    }
    g_string_append(text, operands[0] ?: "");
    return g_strchomp(g_string_free(text, FALSE));
}

static void options_of_perf_become_ours(void)
{
    const char *cases[][2] = {
        {"record -agF99", "all stacks frequency=99"},
        {"record -ga --freq 99 --event=a -T", "all stacks events=a frequency=99"},
        {"run --call-graph dwarf,8192", "unwind=dwarf stack-size=8192"},
        {"record --call-graph=FP", "unwind=FP"},
        {"record -D 500", "delay=500ms"},
        {"STAT -r5 -x, -I 1000", "repeat=5 interval=1000ms format=csv"},
        {"stat -I 2s --per-socket -A", "interval=2s by=package,cpu"},
        {"report -i dir --stdio --no-children", "dir"},
        {"report --sort overhead,comm,DSO,symbol dir", "by=command,module,symbol dir"},
        {"report -s sym", "by=symbol"},
        {"report --sort symbol,cycles", "sort=symbol,cycles"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = translate(cases[i][0]);
        CHECK_TEXT(got, cases[i][1]);
    }
}

static void other_options_of_perf_name_ours(void)
{
    const char *cases[][2] = {
        {"record -r 1", "--repeat"},
        {"record --call-graph lbr", "--call-graph lbr here: stacks are unwound by dwarf"},
        {"record --call-graph", "--call-graph needs a value"},
        {"record -m 512", "sample buffers"},
        {"record -F max", "-F 10k"},
        {"record -gy", "unknown option -y"},
        {"record -g=1", "unknown option -g=1"},
        {"stat -x;", "--format csv"},
        {"stat -M TopdownL1", "-m takes sets"},
        {"stat --per-core=1", "takes no value"},
        {"report --percent-limit 1", "--top"},
        {"diff -r 5", "unknown option -r"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = translate(cases[i][0]);
        CHECK_CONTAINS(got, cases[i][1]);
    }
}

TEST_MAIN(TEST(options_of_perf_become_ours), TEST(other_options_of_perf_name_ours),
          TEST(quantities_take_units_as_people_type_them), TEST(wrong_quantities_are_named),
          TEST(options_end_at_the_program), TEST(options_mix_with_operands),
          TEST(wrong_options_are_named))
