include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/unnorm")
set(sources_dir "${CMAKE_INSTALL_DATADIR}/unnorm/src")
set(eigen_copy_dir "${CMAKE_INSTALL_DATADIR}/unnorm/eigen")

install(DIRECTORY include/unnorm TYPE INCLUDE)
install(DIRECTORY src/ DESTINATION "${sources_dir}")
install(FILES cmake/Compiled.cmake DESTINATION "${package_dir}")
install(DIRECTORY cmake/dispatch DESTINATION "${package_dir}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/unnorm")
install(TARGETS unnorm EXPORT unnormTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT unnormTargets NAMESPACE unnorm:: DESTINATION "${package_dir}")

# A machine that had to download Eigen has none for the installed package either.
if(UNNORM_DOWNLOADED_EIGEN)
  install(DIRECTORY "${UNNORM_DOWNLOADED_EIGEN}/Eigen" DESTINATION "${eigen_copy_dir}")
endif()

configure_package_config_file(cmake/unnormConfig.cmake.in unnormConfig.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS eigen_copy_dir sources_dir)
write_basic_package_version_file(unnormConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES "${PROJECT_BINARY_DIR}/unnormConfig.cmake"
              "${PROJECT_BINARY_DIR}/unnormConfigVersion.cmake" DESTINATION "${package_dir}")
