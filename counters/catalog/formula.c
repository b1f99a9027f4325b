#include "counters/catalog/formula.h"

#include <math.h>

typedef enum {
    NUMBER,
    NAME,
    ADD = '+',
    SUBTRACT = '-',
    TIMES = '*',
    OVER = '/',
    LEAST,
    MOST
} opcode;

typedef struct {
    opcode code;
    double number;
    unsigned name;
    size_t offset; /* of the name in the text */
} step;

struct lp_formula {
    char *text;
    GArray *steps; /* in postfix order */
    GPtrArray *names;
};

typedef struct {
    lp_formula *formula;
    const char *at;
    const char *problem;
    unsigned depth;
} parser;

static gboolean parse_sum(parser *p);

static gboolean emit(parser *p, step next)
{
    g_array_append_val(p->formula->steps, next);
    return TRUE;
}

static gboolean fail(parser *p, const char *problem)
{
    p->problem = problem;
    return FALSE;
}

/* Takes the next character if it is one of these, and returns it. */
static char accept(parser *p, const char *characters)
{
    while (g_ascii_isspace(*p->at))
        p->at++;
    return *p->at && strchr(characters, *p->at) ? *p->at++ : 0;
}

static gboolean expect(parser *p, const char *character, const char *problem)
{
    return accept(p, character) || fail(p, problem);
}

static gboolean parse_name(parser *p)
{
    const char *start = p->at;
    while (g_ascii_isalnum(*p->at) || *p->at == '_')
        p->at++;
    g_autofree char *name = g_strndup(start, p->at - start);
    if (accept(p, "(")) {
        gboolean least = g_ascii_strcasecmp(name, "min") == 0;
        if (!least && g_ascii_strcasecmp(name, "max") != 0) {
            p->at = start;
            return fail(p, "the only functions are min and max");
        }
        return parse_sum(p) && expect(p, ",", "expected ','") && parse_sum(p) &&
               expect(p, ")", "expected ')'") && emit(p, (step){.code = least ? LEAST : MOST});
    }
    GPtrArray *names = p->formula->names;
    unsigned index = 0;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index)) {
        index = names->len;
        g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return emit(p, (step){.code = NAME, .name = index, .offset = start - p->formula->text});
}

static gboolean parse_operand(parser *p)
{
    gboolean negative = accept(p, "-") != 0, parsed = FALSE;
    if (accept(p, "(")) {
        parsed = parse_sum(p) && expect(p, ")", "expected ')'");
    } else if (g_ascii_isalpha(*p->at) || *p->at == '_') {
        parsed = parse_name(p);
    } else if (g_ascii_isdigit(*p->at) || (*p->at == '.' && g_ascii_isdigit(p->at[1]))) {
        parsed = emit(p, (step){.code = NUMBER, .number = g_ascii_strtod(p->at, (char **)&p->at)});
    } else {
        return fail(p, "expected a name, a number or '('");
    }
    if (parsed && negative)
        return emit(p, (step){.code = NUMBER, .number = -1}) && emit(p, (step){.code = TIMES});
    return parsed;
}

static gboolean parse_chain(parser *p, const char *operators, gboolean (*parse_part)(parser *))
{
    if (!parse_part(p))
        return FALSE;
    for (char sign; (sign = accept(p, operators));)
        if (!parse_part(p) || !emit(p, (step){.code = (opcode)sign}))
            return FALSE;
    return TRUE;
}

static gboolean parse_product(parser *p)
{
    return parse_chain(p, "*/", parse_operand);
}

static gboolean parse_sum(parser *p)
{
    if (p->depth++ > LP_FORMULA_MAX_DEPTH)
        return fail(p, "nested more than " G_STRINGIFY(LP_FORMULA_MAX_DEPTH) " deep");
    gboolean parsed = parse_chain(p, "+-", parse_product);
    p->depth--;
    return parsed;
}

static GError *point_at(const char *text, size_t offset, const char *problem)
{
    int column = (int)offset + 1;
    return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                       "bad formula at column %d: %s\n  %s\n  %*s", column, problem, text, column,
                       "^");
}

lp_formula *lp_formula_parse(const char *text, GError **error)
{
    if (strlen(text) > LP_FORMULA_MAX_LENGTH) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "bad formula: longer than %d characters", LP_FORMULA_MAX_LENGTH);
        return NULL;
    }
    g_autoptr(lp_formula) formula = g_new(lp_formula, 1);
    formula->text = g_strdup(text);
    formula->steps = g_array_new(FALSE, FALSE, sizeof(step));
    formula->names = g_ptr_array_new_with_free_func(g_free);
    parser p = {.formula = formula, .at = formula->text};
    if (parse_sum(&p) && (!*p.at || fail(&p, "expected an operator")))
        return g_steal_pointer(&formula);
    g_propagate_error(error, point_at(text, p.at - formula->text, p.problem));
    return NULL;
}

void lp_formula_free(lp_formula *formula)
{
    g_free(formula->text);
    g_array_unref(formula->steps);
    g_ptr_array_unref(formula->names);
    g_free(formula);
}

const GPtrArray *lp_formula_names(const lp_formula *formula)
{
    return formula->names;
}

GError *lp_formula_blame(const lp_formula *formula, unsigned name, const char *problem)
{
    const step *at = &g_array_index(formula->steps, step, 0);
    while (at->code != NAME || at->name != name)
        at++;
    return point_at(formula->text, at->offset, problem);
}

char *lp_formula_substitute(const lp_formula *formula, const GPtrArray *texts)
{
    GString *result = g_string_new(NULL);
    size_t done = 0;
    for (unsigned i = 0; i < formula->steps->len; i++) {
        const step *at = &g_array_index(formula->steps, step, i);
        if (at->code != NAME)
            continue;
        g_string_append_len(result, formula->text + done, (gssize)(at->offset - done));
        g_string_append(result, texts->pdata[at->name]);
        done = at->offset + strlen(formula->names->pdata[at->name]);
    }
    return g_string_free(g_string_append(result, formula->text + done), FALSE);
}

/* Evaluates the subexpression that ends before *end, and moves *end to its start. */
static double evaluate(const step **end, const double *values)
{
    const step *last = --*end;
    if (last->code == NUMBER)
        return last->number;
    if (last->code == NAME)
        return values[last->name];
    double right = evaluate(end, values), left = evaluate(end, values);
    if (!isfinite(left) || !isfinite(right))
        return NAN;
    switch (last->code) {
    case ADD:
        return left + right;
    case SUBTRACT:
        return left - right;
    case TIMES:
        return left * right;
    case OVER:
        return left / right;
    default:
        return last->code == LEAST ? fmin(left, right) : fmax(left, right);
    }
}

double lp_formula_evaluate(const lp_formula *formula, const double *values)
{
    const step *end = &g_array_index(formula->steps, step, formula->steps->len);
    double value = evaluate(&end, values);
    return isfinite(value) ? value + 0.0 : NAN; /* the sum turns -0 into 0 */
}

/* The samples behind the subexpression that ends before *end, which moves as in evaluate. */
static double support(const step **end, const double *samples, double *least_divisor)
{
    const step *last = --*end;
    if (last->code == NUMBER)
        return INFINITY;
    if (last->code == NAME)
        return samples[last->name];
    double right = support(end, samples, least_divisor),
           left = support(end, samples, least_divisor);
    if (last->code == OVER)
        *least_divisor = fmin(*least_divisor, right);
    return last->code == ADD || last->code == SUBTRACT ? left + right : fmin(left, right);
}

double lp_formula_least_divisor(const lp_formula *formula, const double *samples)
{
    const step *end = &g_array_index(formula->steps, step, formula->steps->len);
    double least = INFINITY;
    support(&end, samples, &least);
    return least;
}
