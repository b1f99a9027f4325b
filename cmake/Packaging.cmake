# What an administrator installs beside the program, and what cpack makes.
install(FILES packaging/completion.sh RENAME lastprof
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")

set(modulefile_dir "${CMAKE_INSTALL_DATADIR}/lastprof/modulefiles/lastprof")
file(RELATIVE_PATH prefix_from_modulefile
  "${CMAKE_INSTALL_FULL_DATADIR}/lastprof/modulefiles/lastprof" "${CMAKE_INSTALL_PREFIX}")
configure_file(packaging/modulefile.in modulefile @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/modulefile" RENAME "${PROJECT_VERSION}"
  DESTINATION "${modulefile_dir}")

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_VENDOR lastprof)
set(CPACK_PACKAGE_CONTACT lastprof CACHE STRING "The maintainer that packages name")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION [[
Shows which functions and source lines of which MPI rank lose cycles, and why.
It samples an unmodified program without privilege, prints a summary, and
writes CSV files, plots and an HTML report.]])
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
  GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, gnuplot-nox | gnuplot, valgrind, llvm-19 | llvm (>= 1:19)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, graphviz")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

# These patterns are matched against full paths, and the checkout may itself lie under a "build".
string(REGEX REPLACE "([][+.*?^$()|\\\\])" "\\\\\\1" root "${PROJECT_SOURCE_DIR}")
string(REGEX REPLACE "([][+.*?^$()|\\\\])" "\\\\\\1" built "${PROJECT_BINARY_DIR}")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME "lastprof-${PROJECT_VERSION}")
set(CPACK_SOURCE_IGNORE_FILES "^${root}/(\\.git$|\\.git/|build|lastprof-)" "^${built}(/|$)"
  "/(__pycache__|\\.mypy_cache|\\.pytest_cache)(/|$)")
include(CPack)
