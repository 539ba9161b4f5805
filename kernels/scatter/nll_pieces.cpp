#include "kernels/scatter/nll_pieces.h"

#include "kernels/device/buffer.h"
#include "kernels/device/launch.h"

namespace twinrun::kernels {

void sum_loss_pieces(const Executor& executor, ElementType type, const SpatialLoss& loss,
                     void* pieces) {
    visit_floating(type, [&]<class T>(T /*element*/) {
        using Piece = LossPiece<Wide<T>>;
        const std::int64_t run_count = loss.samples * loss.runs_a_sample();
        const Buffer runs(executor, run_count * sizeof(Piece));
        launch(executor, run_count, SumLossRuns<T>{loss, runs.as<Piece>()});
        launch(executor, loss.samples * loss.pieces_a_sample(),
               SumLossPieces<T>{loss, runs.as<Piece>(), static_cast<Piece*>(pieces)});
    });
}

}  // namespace twinrun::kernels
