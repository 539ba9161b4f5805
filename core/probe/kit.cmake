# Makes lib/twinrun/: the probe as a shared library for Python and for users' LibTorch programs, the
# bootstrap that loads it, and kit.json, from which that builds it again for another PyTorch.
set(kit "${PROJECT_BINARY_DIR}/lib/twinrun")

add_library(twinrun_probe_shared SHARED $<TARGET_OBJECTS:twinrun_probe>)
target_link_libraries(twinrun_probe_shared PRIVATE twinrun_probe)
# It is loaded into processes that have their own CUDA runtime.
target_link_options(twinrun_probe_shared PRIVATE LINKER:--exclude-libs,libcudart_static.a)
set_target_properties(twinrun_probe_shared PROPERTIES
    OUTPUT_NAME twinrun_probe LIBRARY_OUTPUT_DIRECTORY "${kit}")
add_dependencies(programs twinrun_probe_shared)

file(GLOB_RECURSE bootstrap CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" python/*.py)
foreach(file IN LISTS bootstrap)
    configure_file("${file}" "${kit}/${file}" COPYONLY)
endforeach()

set(archives $<TARGET_FILE:twinrun_plan> $<TARGET_FILE:twinrun_trace> $<TARGET_FILE:twinrun_kernels>)
set(flags -std=c++20 -O2 -DNDEBUG -fPIC -w -ffp-contract=off)
set(cuda_includes "")
if(TWINRUN_CUDA)
    list(APPEND archives $<TARGET_FILE:CUDA::cudart_static> -Wl,--exclude-libs,libcudart_static.a -lrt)
    list(APPEND flags -DTWINRUN_CUDA)
    set(cuda_includes ${CUDAToolkit_INCLUDE_DIRS})
endif()
list(TRANSFORM core_sources PREPEND core/probe/)
list(TRANSFORM adapter_sources PREPEND core/probe/)
foreach(list archives flags cuda_includes core_sources adapter_sources)
    list(TRANSFORM ${list} REPLACE ".+" "\"\\0\"")
    list(JOIN ${list} ", " ${list})
endforeach()
file(SHA256 "${torch_folder}/version.py" torch_build)
file(GENERATE OUTPUT "${kit}/kit.json" CONTENT "{
  \"torch\": \"${torch_build}\",
  \"compiler\": \"${CMAKE_CXX_COMPILER}\",
  \"root\": \"${PROJECT_SOURCE_DIR}\",
  \"flags\": [${flags}],
  \"cuda_includes\": [${cuda_includes}],
  \"core\": [${core_sources}],
  \"adapters\": [${adapter_sources}],
  \"archives\": [${archives}]
}
")
