#include "symbols/dwarf/die.h"

const char *lp_die_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

uint64_t lp_die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value) == 0 ? value : 0;
}

gboolean lp_die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target) != NULL;
}

gboolean lp_die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Die declared;
    return lp_die_follow(die, DW_AT_type, &declared) && dwarf_peel_type(&declared, type) == 0;
}

Dwarf_Die lp_die_declaration(Dwarf_Die *die)
{
    Dwarf_Die current = *die, next;
    Dwarf_Attribute link;
    for (int hops = 0; hops < 16; hops++) {
        if (!dwarf_attr(&current, DW_AT_abstract_origin, &link) &&
            !dwarf_attr(&current, DW_AT_specification, &link))
            break;
        if (!dwarf_formref_die(&link, &next))
            break;
        current = next;
    }
    return current;
}

/* Entries lie in preorder: the last child that starts at or before `die` is it or holds it. */
static gboolean step_towards(Dwarf_Die *current, const Dwarf_Die *die)
{
    Dwarf_Die parent = *current, child;
    LP_EACH_CHILD(&parent, child)
    {
        if (child.addr > die->addr)
            break;
        *current = child;
    }
    return current->addr != parent.addr;
}

gboolean lp_die_parent(Dwarf_Die *die, Dwarf_Die *parent)
{
    Dwarf_Die current;
    gboolean nested = FALSE;
    if (!dwarf_diecu(die, &current, NULL, NULL))
        return FALSE;
    while (step_towards(&current, die)) {
        if (current.addr == die->addr)
            return nested;
        if (dwarf_tag(&current) != DW_TAG_lexical_block) {
            *parent = current;
            nested = TRUE;
        }
    }
    return FALSE;
}

gboolean lp_unit_is_fortran(Dwarf_Die *root)
{
    enum { FORTRAN_18 = 0x2d }; /* older headers lack it */
    switch (dwarf_srclang(root)) {
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case FORTRAN_18:
        return TRUE;
    default:
        return FALSE;
    }
}

gboolean lp_unit_is_by_gcc(Dwarf_Die *root)
{
    const char *producer = lp_die_string(root, DW_AT_producer);
    return producer && g_str_has_prefix(producer, "GNU");
}

gboolean lp_unit_is_linked(Dwarf_Die *root)
{
    const char *producer = lp_die_string(root, DW_AT_producer);
    return producer && g_str_has_prefix(producer, "GNU GIMPLE");
}
