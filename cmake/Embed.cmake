# lp_embed(TARGET PATTERN...) compiles the files that match into TARGET, as the array
# TARGET_assets of {name, text}, which ends with a null name. The build runs this file as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(path IN LISTS FILES)
    get_filename_component(name "${path}" NAME)
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND entries "    {\"${name}\", \"${bytes}\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "#include \"plots/base/assets.h\"\n\n"
                         "const lp_asset ${SYMBOL}[] = {\n${entries}    {NULL, NULL},\n};\n")
  return()
endif()

set(LP_EMBED_SCRIPT "${CMAKE_CURRENT_LIST_FILE}")

function(lp_embed target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}_assets.c")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DOUTPUT=${output}" "-DSYMBOL=${target}_assets"
            -P "${LP_EMBED_SCRIPT}"
    DEPENDS ${files} "${LP_EMBED_SCRIPT}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

lp_embed(lp_plots "plots/*.gp" "plots/*.js" "plots/*.css" "plots/*.html")
lp_embed(lp_cli "cli/manual/*.txt")
