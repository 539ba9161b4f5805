#include "kernels/scatter/box_taps.h"

#include "kernels/device/launch.h"

namespace twinrun::kernels {

void find_box_taps(const Executor& executor, const BoxSampling& sampling, ElementType type,
                   const void* boxes, std::int64_t samples, void* index, void* weights) {
    visit_floating(type, [&]<class T>(T /*element*/) {
        launch(executor, samples,
               FindBoxTaps<T>{sampling, static_cast<const T*>(boxes),
                              static_cast<std::int64_t*>(index), static_cast<Wide<T>*>(weights)});
    });
}

}  // namespace twinrun::kernels
