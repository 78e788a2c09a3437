# The target unnorm::compiled. The installed package includes this file too.

set(UNNORM_INSTRUCTION_SETS "avx2;avx512" CACHE STRING
    "The instruction sets that unnorm::compiled also holds, to choose from at run time")

# Compiles each of the sources into an object library `${prefix}_<name>`, with the flags of
# unnorm_compiled and then the remaining arguments. As targets of their own, the sources let an
# example build only those that it runs.
function(unnorm_add_parts prefix sources)
  set(parts)
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    set(part ${prefix}_${name})
    add_library(${part} OBJECT EXCLUDE_FROM_ALL "${source}")
    target_link_libraries(${part} PRIVATE unnorm::unnorm)
    set_target_properties(${part} PROPERTIES
      COMPILE_OPTIONS "$<TARGET_PROPERTY:unnorm_compiled,COMPILE_OPTIONS>;${ARGN}"
      COMPILE_DEFINITIONS $<TARGET_PROPERTY:unnorm_compiled,COMPILE_DEFINITIONS>
      POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
    list(APPEND parts ${part})
  endforeach()
  # Eigen and the library's core are parsed once for all sources.
  target_precompile_headers(${prefix}_core PRIVATE
    [["unnorm/core/parallel.hpp"]] [["unnorm/core/random.hpp"]] [["unnorm/core/support.hpp"]])
  list(REMOVE_ITEM parts ${prefix}_core)
  foreach(part IN LISTS parts)
    target_precompile_headers(${part} REUSE_FROM ${prefix}_core)
  endforeach()
endfunction()

# Sets UNNORM_CAN_DISPATCH to whether the platform and the global flags leave a choice for run time.
macro(unnorm_probe_dispatch)
  # The caller's matrices are aligned to 16 bytes only. Were Eigen told so, it would begin each loop
  # at an aligned address, and round differently from run to run.
  set(UNNORM_UNALIGNED_MOVES -Wa,-muse-unaligned-vector-move)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(APPEND UNNORM_UNALIGNED_MOVES -fno-integrated-as)
  endif()
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_TRY_COMPILE_CONFIGURATION "${CMAKE_BUILD_TYPE}")
  try_compile(UNNORM_CAN_DISPATCH "${CMAKE_CURRENT_BINARY_DIR}/unnorm_probe"
              "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dispatch/probe.cpp"
              COMPILE_DEFINITIONS ${UNNORM_UNALIGNED_MOVES})
endmacro()

# Sets `result` to the files of a library that holds the baseline, and the sources again for each
# further instruction set.
function(unnorm_add_variants result sources)
  set(avx2 -mavx2 -mfma -mbmi -mbmi2 -mprfchw) # dispatch/runtime.cpp asks the processor for the same
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
  # The caller's code has no AVX, so its matrices come from malloc and go back by free.
  set(callers_memory -DEIGEN_MALLOC_ALREADY_ALIGNED=1 -fno-builtin-malloc -fno-builtin-realloc
                     ${UNNORM_UNALIGNED_MOVES})
  foreach(variant IN LISTS UNNORM_INSTRUCTION_SETS)
    if(NOT variant MATCHES "^(avx2|avx512)$")
      message(FATAL_ERROR "UNNORM_INSTRUCTION_SETS has ${variant}, but takes only avx2 and avx512")
    endif()
    # Its warnings would repeat the baseline's, or be g++ 12's false ones of AVX-512 intrinsics.
    unnorm_add_parts(unnorm_${variant} "${sources}" ${${variant}} ${callers_memory} -w)
  endforeach()

  set(tools "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dispatch")
  set(files "${tools}/runtime.cpp")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/unnorm_dispatch/$<CONFIG>/${name}")
    set(outputs "${stem}_entries.cpp")
    set(inputs "${tools}/combine.cmake")
    set(arguments)
    foreach(variant baseline ${UNNORM_INSTRUCTION_SETS})
      list(APPEND outputs "${stem}_${variant}.o")
      list(APPEND inputs unnorm_${variant}_${name} $<TARGET_OBJECTS:unnorm_${variant}_${name}>)
      list(APPEND arguments "-D${variant}=$<TARGET_OBJECTS:unnorm_${variant}_${name}>")
    endforeach()
    add_custom_command(OUTPUT ${outputs} DEPENDS ${inputs} VERBATIM
      COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DOBJCOPY=${CMAKE_OBJCOPY}" "-DSTEM=${stem}"
              ${arguments} -P "${tools}/combine.cmake"
      COMMENT "Combining the instruction sets of ${name}")
    list(APPEND files ${outputs})
  endforeach()
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

# Builds the variants in an optimised build whose flags do not name a processor, and otherwise the
# baseline alone.
function(unnorm_choose_sources baseline variants)
  get_target_property(flags unnorm_compiled COMPILE_OPTIONS)
  set(dispatch "$<CONFIG:Release,RelWithDebInfo>")
  if(NOT variants OR flags MATCHES "-m(arch|avx)")
    set(dispatch 0)
  endif()
  list(TRANSFORM baseline REPLACE ".+" "$<$<NOT:${dispatch}>:\\0>")
  list(TRANSFORM variants REPLACE ".+" "$<${dispatch}:\\0>")
  target_sources(unnorm_compiled PRIVATE ${baseline} ${variants})
endfunction()

# Adds unnorm::compiled, which builds the sources in `folder` with the flags of the project that
# links it. Nothing is built unless some target does.
function(unnorm_add_compiled folder)
  add_library(unnorm_compiled STATIC EXCLUDE_FROM_ALL)
  add_library(unnorm::compiled ALIAS unnorm_compiled)
  set_target_properties(unnorm_compiled PROPERTIES LINKER_LANGUAGE CXX
    POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  target_link_libraries(unnorm_compiled PUBLIC unnorm::unnorm)
  target_compile_definitions(unnorm_compiled PUBLIC UNNORM_COMPILED)
  # The code can go into a shared library, and the first flag keeps that from hindering inlining.
  # The second gives machine code, whose symbols can be renamed.
  target_compile_options(unnorm_compiled PRIVATE
    "$<$<CXX_COMPILER_ID:GNU,Clang>:-fno-semantic-interposition;-fno-lto>")
  # At -O3, g++ 12 warns of iterations in Eigen's products that no matrix is large enough to reach.
  target_compile_options(unnorm_compiled PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-Wno-aggressive-loop-optimizations>)

  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  unnorm_add_parts(unnorm_baseline "${sources}")
  list(TRANSFORM sources REPLACE ".*/(.*)\\.cpp" "$<TARGET_OBJECTS:unnorm_baseline_\\1>"
       OUTPUT_VARIABLE baseline)
  set(variants)
  unnorm_probe_dispatch()
  if(UNNORM_CAN_DISPATCH AND UNNORM_INSTRUCTION_SETS AND CMAKE_NM AND CMAKE_OBJCOPY)
    unnorm_add_variants(variants "${sources}")
  endif()
  # The project may yet give the target flags of its own.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
    CALL unnorm_choose_sources [[${baseline}]] [[${variants}]])")
endfunction()
