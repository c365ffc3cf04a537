# compare_library(<name> <optimization> SOURCES <file>... [PUBLIC <target>...] [PRIVATE <target>...])
# Declares rankbench::compare_<name>. Only reading and statistics run for long and need -O2. The
# rest compiles in half the time with -O1.
function(compare_library name optimization)
  rankbench_library(compare_${name} ${ARGN})
  target_compile_options(rankbench_compare_${name} PRIVATE $<$<CONFIG:Release>:${optimization}>)
endfunction()

# A folder can include only what its target links, which is always among those before it.
set(layers model read stats gate plot write launch cli)
foreach(folder IN LISTS layers)
  add_subdirectory(${folder})
endforeach()
set(commands compare ab sweep check history calibrate show export convert)
foreach(command IN LISTS commands)
  add_subdirectory(commands/${command})
endforeach()
add_subdirectory(main)

if(RANKBENCH_TESTS)
  list(APPEND layers ${commands})
  list(TRANSFORM layers PREPEND compare_)
  rankbench_include_order_test(compare_include_order ${layers})
  add_subdirectory(tests)
endif()
