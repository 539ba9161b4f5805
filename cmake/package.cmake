# The Debian package. PyTorch is the user's to bring, and with it all that a GPU takes.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_PACKAGE_CONTACT "The twinrun project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "find where two PyTorch training runs first differ")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Runs a training program twice, records every op and layer, and names the step,
op and source line at which the runs part. Recording needs a Python environment
with PyTorch 2.8 or newer; opening and plotting sessions does not.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
# Whatever the umask of whoever builds it.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# dpkg-shlibdeps passes over LibTorch, whose libraries have no version in their names.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(TARGET twinrun-gui)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS fonts-dejavu-core) # Without a font, pictures have no text.
endif()
if(TWINRUN_WITH_TORCH)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ (>= 4:12)") # For a PyTorch other than this build's.
    set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/debian/prerm")
    set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
endif()
include(CPack)
