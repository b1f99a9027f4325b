pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

add_library(lp_unit STATIC unit.c)
target_link_libraries(lp_unit PUBLIC lp_settings PkgConfig::CUNIT)
target_compile_definitions(lp_unit PUBLIC LP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# tests/FOLDER/test_NAME.c is a CUnit program against that folder's library.
file(GLOB units CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*/test_*.c")
foreach(source IN LISTS units)
  string(REGEX REPLACE "/.*" "" folder "${source}")
  string(REGEX REPLACE "/test_(.*)\\.c" ".\\1" name "${source}")
  if(TARGET lp_${folder})
  add_executable(${name} "${source}")
  target_link_libraries(${name} lp_unit lp_${folder})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endif()
endforeach()
