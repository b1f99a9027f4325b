#include "symbols/dwarf/arrays.h"

#include "symbols/dwarf/die.h"

/* With an index that starts at 1 or is offset, an access names an address before its array. */
enum { MOST_BYTES_BEFORE_ARRAY = 64 };

/* Of DWARF's expressions, only those that are one register plus a constant are understood. */
typedef enum { UNKNOWN, VALUE_IS, LIES_AT } relation;

typedef struct {
    relation relation; /* of the variable to `reg` + `offset` */
    gboolean is_from_frame_base;
    unsigned reg;
    int64_t offset;
} place;

typedef struct {
    const lp_array_question *question;
    lp_scopes *scopes;
    const lp_location_lists *lists;
    gboolean leads_to_frame; /* the frame's base is the register plus `frame_offset` */
    int64_t frame_offset;

    const char *name;
    uint64_t distance; /* in bytes, from that variable's address: the nearest wins */
} search;

static int64_t sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static int64_t difference(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static gboolean take_operation(lp_cursor *expression, unsigned operation)
{
    gboolean is_next = expression->left && *expression->at == operation;
    if (is_next)
        lp_cursor_byte(expression);
    return is_next;
}

/* Of a variable in pieces, it gives the first. That is where descriptors, spans and iterators have
 * their pointer. */
static place read_place(lp_cursor expression)
{
    place found = {0};
    unsigned first = lp_cursor_byte(&expression);

    if (first >= DW_OP_reg0 && first <= DW_OP_reg31) {
        found = (place){.relation = VALUE_IS, .reg = first - DW_OP_reg0};
    } else if (first == DW_OP_fbreg || (first >= DW_OP_breg0 && first <= DW_OP_breg31)) {
        found.is_from_frame_base = first == DW_OP_fbreg;
        found.reg = first - DW_OP_breg0;
        found.offset = (int64_t)lp_cursor_sleb(&expression);
        found.relation = take_operation(&expression, DW_OP_stack_value) ? VALUE_IS : LIES_AT;
    }

    gboolean is_whole = expression.left == 0 && !expression.failed;
    gboolean is_piece = found.relation == VALUE_IS && take_operation(&expression, DW_OP_piece);
    return is_whole || is_piece ? found : (place){0};
}

static gboolean is_pointer(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

static gboolean is_structure(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

static gboolean is_users_name(const char *name)
{
    if (!name || g_str_equal(name, "this") || strpbrk(name, ".$"))
        return FALSE;
    return name[0] != '_' || g_ascii_islower(name[1]);
}

static gboolean is_within(Dwarf_Die *type, uint64_t offset)
{
    /* The size of a Fortran array is that of its data, and not of its descriptor. */
    Dwarf_Word size = 0;
    if (dwarf_hasattr(type, DW_AT_data_location) || dwarf_aggregate_size(type, &size) != 0)
        return TRUE;
    return offset < size;
}

/* The member that holds a byte of a structure, even in a base class. `offset` becomes that within
 * the member. */
static gboolean find_member(Dwarf_Die *structure, uint64_t *offset, Dwarf_Die *member,
                            unsigned depth)
{
    if (!is_structure(structure) || !is_within(structure, *offset) || depth == LP_DIE_MAX_DEPTH)
        return FALSE;

    Dwarf_Die child, nearest = {0}, type;
    Dwarf_Word start = 0, nearest_start = 0;
    LP_EACH_CHILD(structure, child)
    {
        Dwarf_Attribute attribute;
        if (dwarf_formudata(dwarf_attr(&child, DW_AT_data_member_location, &attribute), &start))
            continue;
        if (start >= nearest_start && start <= *offset) {
            nearest = child;
            nearest_start = start;
        }
    }
    if (!nearest.addr || !lp_die_type(&nearest, &type))
        return FALSE;

    *offset -= nearest_start;
    if (dwarf_tag(&nearest) == DW_TAG_inheritance)
        return find_member(&type, offset, member, depth + 1);
    *member = nearest;
    return is_within(&type, *offset);
}

static gboolean starts_with_pointer(Dwarf_Die type)
{
    for (unsigned depth = 0; depth < LP_DIE_MAX_DEPTH && is_structure(&type); depth++) {
        uint64_t offset = 0;
        Dwarf_Die member;
        if (!find_member(&type, &offset, &member, 0) || !lp_die_type(&member, &type))
            return FALSE;
    }
    return is_pointer(&type) || dwarf_hasattr(&type, DW_AT_data_location);
}

static void offer(search *s, const char *name, int64_t offset)
{
    uint64_t distance = offset < 0 ? -(uint64_t)offset : (uint64_t)offset;

    if (is_users_name(name) && (!s->name || distance < s->distance)) {
        s->name = name;
        s->distance = distance;
    }
}

static void consider_variable(search *s, const char *name, Dwarf_Die *type, place at)
{
    gboolean is_aggregate = dwarf_tag(type) == DW_TAG_array_type || is_structure(type);

    if (at.relation == VALUE_IS && starts_with_pointer(*type))
        offer(s, name, at.offset);
    else if (at.relation == LIES_AT && is_aggregate && at.offset == 0)
        offer(s, name, 0);
}

static void consider_member(search *s, const char *name, Dwarf_Die *type, place at)
{
    Dwarf_Die structure = *type, member;
    if (at.relation == VALUE_IS && !(is_pointer(type) && lp_die_type(type, &structure)))
        return;

    uint64_t offset = (uint64_t)difference(s->question->offset, at.offset);
    if ((int64_t)offset < 0 || !find_member(&structure, &offset, &member, 0))
        return;

    /* The members of a std::vector say less than its own name. */
    const char *member_name = dwarf_diename(&member);
    offer(s, is_users_name(member_name) ? member_name : name, at.offset);
}

static void consider_frame(search *s, const char *name, Dwarf_Die *type, place at)
{
    Dwarf_Word size = 0;
    gboolean is_plain_array = dwarf_tag(type) == DW_TAG_array_type &&
                              !dwarf_hasattr(type, DW_AT_data_location) &&
                              dwarf_aggregate_size(type, &size) == 0;
    if (at.relation != LIES_AT || !is_plain_array)
        return;

    int64_t within = difference(s->question->offset, at.offset);
    if (within >= -MOST_BYTES_BEFORE_ARRAY && within < (int64_t)size)
        offer(s, name, within);
}

static void consider(search *s, Dwarf_Die *variable)
{
    const lp_array_question *question = s->question;
    place at = read_place(lp_location_at(s->lists, variable, DW_AT_location, question->address));
    if (at.is_from_frame_base && s->leads_to_frame && question->kind == LP_ASK_FRAME) {
        at.reg = question->reg;
        at.offset = sum(at.offset, s->frame_offset);
    } else if (at.is_from_frame_base) {
        return;
    }

    Dwarf_Die type;
    if (at.relation == UNKNOWN || at.reg != question->reg || !lp_die_type(variable, &type))
        return;

    /* That a pointer leads into the frame does not make the whole frame its array. */
    const char *name = lp_die_string(variable, DW_AT_name);
    gboolean may_be_in_frame = question->may_hold_frame && at.offset != 0;

    if (question->kind == LP_ASK_FRAME)
        consider_frame(s, name, &type, at);
    else if (question->kind == LP_ASK_MEMBER)
        consider_member(s, name, &type, at);
    else if (!may_be_in_frame)
        consider_variable(s, name, &type, at);
}

static void search_block(search *s, Dwarf_Die *block, unsigned depth)
{
    Dwarf_Die child;
    LP_EACH_CHILD(block, child)
    {
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < LP_DIE_MAX_DEPTH &&
            lp_scopes_covers(s->scopes, &child, s->question->address))
            search_block(s, &child, depth + 1);
    }

    LP_EACH_CHILD(block, child)
    {
        if (dwarf_tag(&child) == DW_TAG_variable || dwarf_tag(&child) == DW_TAG_formal_parameter)
            consider(s, &child);
    }
}

static void find_frame(search *s, Dwarf_Die *holder)
{
    const lp_array_question *question = s->question;
    lp_cursor expression = lp_location_at(s->lists, holder, DW_AT_frame_base, question->address);
    place base = read_place(expression);

    if (take_operation(&expression, DW_OP_call_frame_cfa)) {
        s->leads_to_frame = question->leads_to_cfa;
        s->frame_offset = question->cfa_offset;
    } else {
        s->leads_to_frame = base.relation != UNKNOWN && base.reg == question->reg;
        s->frame_offset = base.offset;
    }
}

const char *lp_array_name(const lp_array_question *question, lp_scopes *scopes,
                          const lp_location_lists *lists, Dwarf_Die *function, Dwarf_Die *holder)
{
    search s = {.question = question, .scopes = scopes, .lists = lists};

    find_frame(&s, holder);
    search_block(&s, function, 0);
    return s.name;
}
