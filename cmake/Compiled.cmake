# Adds unnorm::compiled, which builds the sources in `folder` with the flags of the project that
# links it. Nothing is built unless some target does. The installed package calls this too.
function(unnorm_add_compiled folder)
  add_library(unnorm_compiled STATIC EXCLUDE_FROM_ALL)
  add_library(unnorm::compiled ALIAS unnorm_compiled)
  set_target_properties(unnorm_compiled PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(unnorm_compiled PUBLIC unnorm::unnorm)
  target_compile_definitions(unnorm_compiled PUBLIC UNNORM_COMPILED)
  # The code can go into a shared library, and this flag keeps that from hindering inlining.
  target_compile_options(unnorm_compiled PRIVATE
    $<$<CXX_COMPILER_ID:GNU,Clang>:-fno-semantic-interposition>)
  # At -O3, g++ 12 warns of iterations in Eigen's products that no matrix is large enough to reach.
  target_compile_options(unnorm_compiled PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-Wno-aggressive-loop-optimizations>)

  # Each source is a target of its own, so that an example can build only those that it runs.
  # All take their flags from unnorm_compiled.
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    set(part unnorm_part_${name})
    add_library(${part} OBJECT EXCLUDE_FROM_ALL "${source}")
    target_link_libraries(${part} PRIVATE unnorm::unnorm)
    set_target_properties(${part} PROPERTIES
      COMPILE_OPTIONS $<TARGET_PROPERTY:unnorm_compiled,COMPILE_OPTIONS>
      COMPILE_DEFINITIONS $<TARGET_PROPERTY:unnorm_compiled,COMPILE_DEFINITIONS>
      POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF)
    target_sources(unnorm_compiled PRIVATE $<TARGET_OBJECTS:${part}>)
    set_property(TARGET unnorm_compiled APPEND PROPERTY UNNORM_PARTS ${part})
  endforeach()
endfunction()
