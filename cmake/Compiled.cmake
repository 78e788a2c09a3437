# Adds unnorm::compiled, which builds the sources in `folder` with the flags of the project that
# links it. Nothing is built unless some target does. The installed package calls this too.
function(unnorm_add_compiled folder)
  add_library(unnorm_compiled STATIC EXCLUDE_FROM_ALL)
  add_library(unnorm::compiled ALIAS unnorm_compiled)
  target_link_libraries(unnorm_compiled PUBLIC unnorm::unnorm)
  target_compile_definitions(unnorm_compiled PUBLIC UNNORM_COMPILED)

  # Each source is a target of its own, so that an example can build only those that it runs.
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    set(part unnorm_part_${name})
    add_library(${part} OBJECT EXCLUDE_FROM_ALL "${source}")
    target_link_libraries(${part} PUBLIC unnorm::unnorm)
    target_compile_definitions(${part} PUBLIC UNNORM_COMPILED)
    target_sources(unnorm_compiled PRIVATE $<TARGET_OBJECTS:${part}>)
    set_property(TARGET unnorm_compiled APPEND PROPERTY UNNORM_PARTS ${part})
  endforeach()
  set_target_properties(unnorm_compiled PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
