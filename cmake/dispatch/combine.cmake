# Lets one source, compiled for several instruction sets, stand in one library.
#
# The linker keeps one copy of each template, which could put AVX code on the baseline's path. So
# the symbols of each variant get a suffix. Each function of the library then gets its own name back
# as an indirect function, which the loader binds to the variant that suits the processor.
#
# In:  NM, OBJCOPY, STEM, and the object files `baseline` and, if built, `avx2` and `avx512`.
# Out: ${STEM}_<variant>.o and ${STEM}_entries.cpp.
cmake_minimum_required(VERSION 3.21...3.31)

# Writes the variant's renamed object, and sets `functions` to the library's functions in it.
function(rename_symbols variant)
  list(FILTER ${variant} EXCLUDE REGEX "cmake_pch")
  execute_process(COMMAND "${NM}" --portability "${${variant}}" OUTPUT_VARIABLE table
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]+" symbols "${table}")
  # Exceptions need one description of each type, and SerialEigen one count of threads.
  list(FILTER symbols EXCLUDE REGEX "^(_ZT[IS]|DW\\.ref\\.)|SerialEigen8offered_E")
  set(functions "${symbols}")
  list(FILTER functions INCLUDE REGEX "^_ZNK?6unnorm[^ ]* [TW]")
  list(TRANSFORM functions REPLACE " .*" "")
  set(functions "${functions}" PARENT_SCOPE)
  # Each object names its Eigen settings (build_flags.hpp), the last being whether it uses malloc.
  string(REGEX MATCH "EigenAlignmentIJ(Li[0-9]+E)*Li1EE" uses_malloc "${table}")
  set(uses_malloc "${uses_malloc}" PARENT_SCOPE)

  # What it defines, the names of its groups of sections, and what it takes from other sources.
  list(FILTER symbols INCLUDE REGEX "^[^ .][^ ]* [TWVuBDRn]|6unnorm[^ ]* U")
  list(TRANSFORM symbols REPLACE "^([^ ]+) .*" "\\1 \\1.${variant}")
  list(REMOVE_DUPLICATES symbols)
  if(NOT variant STREQUAL "baseline")
    list(APPEND symbols "malloc unnorm_aligned_malloc" "realloc unnorm_aligned_realloc")
    # Constructors of globals would run on any processor.
    set(drop --remove-section=.init_array)
    if(table MATCHES "_ZGVN6unnorm[^ ]*")
      message(FATAL_ERROR "A global of the library must be a constant: ${CMAKE_MATCH_0}")
    endif()
  endif()
  list(JOIN symbols "\n" names)
  file(WRITE "${STEM}_${variant}.names" "${names}\n")
  execute_process(COMMAND "${OBJCOPY}" "--redefine-syms=${STEM}_${variant}.names" ${drop}
                          "${${variant}}" "${STEM}_${variant}.o" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# The variants stay unused if a flag that the probe did not see changed how matrices are freed.
foreach(variant baseline avx2 avx512)
  if(DEFINED ${variant})
    rename_symbols(${variant})
    if(variant STREQUAL "baseline")
      set(entries "${functions}")
      set(compatible "${uses_malloc}")
    endif()
    if(compatible OR variant STREQUAL "baseline")
      foreach(function IN LISTS functions)
        set(has_${function}.${variant} TRUE)
      endforeach()
    endif()
  endif()
endforeach()

# A function that a variant lacks, since all its calls were inlined there, takes the one before.
set(variants baseline avx2 avx512)
set(registers rdi rsi rdx)
set(code "// Written by combine.cmake.\nasm(R\"(\n.pushsection .text\n")
foreach(function IN LISTS entries)
  string(APPEND code ".weak ${function}\n.type ${function}, @gnu_indirect_function\n"
                     "${function}:\n  endbr64\n")
  foreach(variant register IN ZIP_LISTS variants registers)
    if(has_${function}.${variant})
      set(chosen ${function}.${variant})
    endif()
    string(APPEND code "  .hidden ${chosen}\n  lea ${chosen}(%rip), %${register}\n")
  endforeach()
  string(APPEND code "  jmp unnorm_choose_variant\n")
endforeach()
file(WRITE "${STEM}_entries.cpp" "${code}.popsection\n)\");\n")
