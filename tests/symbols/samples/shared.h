#pragma once

#include "marks.h"

/* Enough in common between the units for dwz to move it. */
struct totals {
    long first, second, third, fourth, fifth, sixth;
};

static INLINED void innermost(struct totals *totals)
{
    mark_a(); // in innermost
    totals->first++;
}

int other(struct totals *totals, int count);
