#include "core/experiments/batches.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/one_hot.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/stack.h>

#include "core/probe/probe.h"

namespace twinrun {

Batch BatchMaker::random_crops(std::int64_t count, std::int64_t size) {
    Scene scene = scenes.next();
    Batch batch;
    probe::section("data", [&] {
        const at::Tensor corners = at::randint(Scene::size - size + 1, {count, 2}, at::kLong);
        const auto crops_of = [&](const at::Tensor& whole) {
            std::vector<at::Tensor> crops;
            for (const at::Tensor& corner : corners.unbind()) {
                crops.push_back(whole.narrow(-2, corner[0].item<std::int64_t>(), size)
                                    .narrow(-1, corner[1].item<std::int64_t>(), size));
            }
            return at::stack(crops);
        };
        const at::Tensor image =
            at::from_blob(scene.image.data(), {Scene::channels, Scene::size, Scene::size});
        const at::Tensor labels =
            at::from_blob(scene.labels.data(), {Scene::size, Scene::size}, at::kLong);
        batch.images = crops_of(image).to(device);
        batch.targets = at::one_hot(crops_of(labels), Scene::classes)
                            .permute({0, 3, 1, 2})
                            .contiguous()
                            .to(device, at::kFloat);
    });
    return batch;
}

at::Tensor cross_entropy(const at::Tensor& logits, const at::Tensor& targets) {
    return logits.log_softmax(1).mul(targets).sum(1).mean().neg();
}

}  // namespace twinrun
