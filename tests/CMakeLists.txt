add_subdirectory(programs)
# A cross build only supplies what the emulated machine runs; the tests themselves run on the host.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

function(lp_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

add_library(lp_unit STATIC unit.c)
target_link_libraries(lp_unit PUBLIC lp_settings PkgConfig::CUNIT)
target_compile_definitions(lp_unit PUBLIC LP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# tests/FOLDER/SUBFOLDER/test_NAME.c is a CUnit program against that folder's library.
file(GLOB_RECURSE units CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "test_*.c")
foreach(source IN LISTS units)
  string(REGEX REPLACE "/.*" "" folder "${source}")
  string(REGEX REPLACE "(/.*)?/test_(.*)\\.c" ".\\2" name "${source}")
  add_executable(${name} "${source}")
  target_link_libraries(${name} lp_unit lp_${folder})
  lp_reuse_headers(${name})
  lp_add_test(${name} ${name})
endforeach()

add_subdirectory(fuzz)

# The first Python on PATH is often a version manager's, without the system's pytest.
if(NOT LASTPROF_PYTHON)
  foreach(python python3 /usr/bin/python3)
    execute_process(
      COMMAND ${python} -c "import pytest_rerunfailures, sys; print(sys.executable, end='')"
      OUTPUT_VARIABLE found ERROR_QUIET)
    if(found)
      set(LASTPROF_PYTHON "${found}" CACHE FILEPATH "A Python 3 that has pytest" FORCE)
      break()
    endif()
  endforeach()
endif()
if(NOT LASTPROF_PYTHON)
  message(FATAL_ERROR "The tests need Python 3 with pytest and pytest-rerunfailures. "
                      "Install them, or set LASTPROF_PYTHON.")
endif()

# tests/e2e/SUBJECT/test_NAME.py runs the built program. test_pmu* need hardware counters.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS e2e/test_*.py)
foreach(module IN LISTS modules)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "e2e.\\1" name "${module}")
  lp_add_test(${name} "${LASTPROF_PYTHON}" -B -m pytest "${module}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "LASTPROF_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

lp_add_test(scripts.check_layout
  "${LASTPROF_PYTHON}" -B -m pytest "${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_check_layout.py")
lp_add_test(scripts.check_events
  "${LASTPROF_PYTHON}" -B -m pytest "${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_check_events.py")

# The longest start first, so that none is left to run alone at the end.
set_tests_properties(e2e.diff e2e.diversion e2e.mpi e2e.periods e2e.privacy e2e.probe_safety
  e2e.probes e2e.rehearsal_cpus e2e.runtimes e2e.simulate e2e.slurm e2e.timers PROPERTIES COST 100)
# These need threads and ranks to wait for each other. Beside other tests they wait for a CPU
# instead, and the imbalance that they are built to have is not there.
set_tests_properties(e2e.efficiency e2e.job_findings PROPERTIES RUN_SERIAL ON)
# All its scripts run in one boot of the emulated machine, which pmu_machine.py gives 1,200 s.
set_tests_properties(e2e.pmu PROPERTIES TIMEOUT 1300)
