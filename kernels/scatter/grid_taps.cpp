#include "kernels/scatter/grid_taps.h"

#include "kernels/device/launch.h"

namespace twinrun::kernels {

void find_grid_taps(const Executor& executor, const GridSampling& sampling, ElementType type,
                    const void* grid, std::int64_t points, void* index, void* weights) {
    visit_floating(type, [&]<class T>(T /*element*/) {
        launch(executor, points,
               FindGridTaps<T>{sampling, static_cast<const T*>(grid),
                               static_cast<std::int64_t*>(index), static_cast<Wide<T>*>(weights)});
    });
}

}  // namespace twinrun::kernels
