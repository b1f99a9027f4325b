/* An hwloc XML file, made safe to hand to hwloc, whose own parser stops at a carriage return and
 * crashes on some damaged files. Internal to topology/. */
#pragma once

#include <glib.h>

#define LP_XML_MAX_MIB 64

/* The file's text. An error gives the cause, without the path. */
char *lp_topology_read_xml(const char *path, GError **error);
