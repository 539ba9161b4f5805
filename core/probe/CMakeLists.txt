set(core_sources
    allocation_tap.cpp attention.cpp autograd.cpp backward_order.cpp buffer_table.cpp
    call_description.cpp captured_graph.cpp devices.cpp gpu_reader.cpp gpu_reads.cpp gpu_settings.cpp
    kernel_switch.cpp memory_watch.cpp op_scope.cpp op_signature.cpp pending_op.cpp pending_step.cpp
    probe.cpp reading.cpp recorder.cpp replayer.cpp run_settings.cpp sites.cpp snapshot.cpp tap.cpp
    tensor_reader.cpp tensor_types.cpp
    python/entry_points.cpp python/script_recording.cpp python/source_finder.cpp)
set(adapter_sources
    adapters/adapters.cpp adapters/convolution.cpp adapters/grid_sample.cpp
    adapters/indexing_ops.cpp adapters/nll_loss.cpp adapters/pooling_ops.cpp
    adapters/scatter_lists.cpp adapters/separable_ops.cpp)

add_library(twinrun_probe STATIC ${core_sources} ${adapter_sources})
target_link_libraries(twinrun_probe PUBLIC twinrun_plan twinrun_kernels LibTorch::cpu PRIVATE ${CMAKE_DL_LIBS})

if(TARGET LibTorch::cuda)
    target_link_libraries(twinrun_probe PRIVATE LibTorch::cuda)
endif()

include(kit.cmake)
