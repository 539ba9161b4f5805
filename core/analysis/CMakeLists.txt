add_library(twinrun_analysis STATIC
    alignment.cpp blind_spots.cpp causes.cpp checkpoint_comparison.cpp comparer.cpp
    distances.cpp elements.cpp
    explanation.cpp fix_search.cpp generator_tracker.cpp growth_story.cpp
    layer_pairs.cpp op_diff.cpp op_traits.cpp origin_ledger.cpp origin_tracker.cpp paired_step.cpp
    log_comparison.cpp log_origin.cpp series_difference.cpp series_pairing.cpp series_traits.cpp value_comparer.cpp
    step_detail.cpp tensor_difference.cpp)
target_link_libraries(twinrun_analysis PUBLIC twinrun_trace PRIVATE twinrun_plan)
