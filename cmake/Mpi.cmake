# MPI for this project's own tests, example and benchmark. The library's targets never link it.
option(UNNORM_MPI "Build the programs that need MPI, if it is installed" ON)
if(UNNORM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

# Runs a target on so many ranks of this machine. The variables let Open MPI do that as root, on
# fewer cores and without a network; other MPIs ignore them.
function(unnorm_add_mpi_test name count target)
  add_test(NAME "${name}" COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${count}
    ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}>)
  set(settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive)
  set_tests_properties("${name}" PROPERTIES ENVIRONMENT "${settings}" PROCESSORS ${count})
endfunction()
