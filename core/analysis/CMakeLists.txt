add_library(twinrun_analysis STATIC
    alignment.cpp causes.cpp comparer.cpp distances.cpp elements.cpp generator_tracker.cpp
    layer_pairs.cpp op_diff.cpp op_traits.cpp origin_ledger.cpp origin_tracker.cpp paired_step.cpp
    step_detail.cpp tensor_difference.cpp)
target_link_libraries(twinrun_analysis PUBLIC twinrun_trace PRIVATE twinrun_plan)
