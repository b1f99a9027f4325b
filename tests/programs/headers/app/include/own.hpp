// The project's own header.
#pragma once

inline double own_quotient(double above, double below)
{
    return above / below; // line: own_header
}
