#include "kernels/scan/scan.h"

#include "kernels/device/launch.h"

namespace twinrun::kernels {

void sum_tiles(const Executor& executor, ElementType type, const ScannedLine& line, void* sums) {
    visit_floating(type, [&]<class T>(T /*element*/) {
        launch(executor, line.tiles(), SumTiles<T>{line, static_cast<Wide<T>*>(sums)});
    });
}

void scan_tiles(const Executor& executor, ElementType type, const ScannedLine& line,
                const void* carries, void* results) {
    visit_floating(type, [&]<class T>(T /*element*/) {
        launch(executor, line.tiles(),
               ScanTiles<T>{line, static_cast<const Wide<T>*>(carries), static_cast<T*>(results)});
    });
}

}  // namespace twinrun::kernels
