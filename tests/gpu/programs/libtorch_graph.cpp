// A LibTorch program whose whole step is a CUDA graph.

#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <c10/cuda/CUDAGuard.h>

#include <iostream>

#include "core/probe/probe.h"

int main() try {
    namespace probe = twinrun::probe;
    at::manual_seed(0);
    probe::Recording recording(c10::kCUDA);
    const c10::cuda::CUDAStreamGuard on_a_side_stream(c10::cuda::getStreamFromPool());
    const at::Tensor image = at::randn({1, 4, 8, 8}).cuda().requires_grad_();
    probe::watch_state([&] {
        return std::vector<probe::StateTensor>{{"image", twinrun::Role::parameter, image}};
    });

    at::cuda::CUDAGraph graph;
    probe::Graph followed;
    followed.capture([&] {
        graph.capture_begin();
        const at::Tensor loss = probe::layer("upsample", [&] {
            return at::upsample_bilinear2d(image, {32, 32}, false).sin().sum();
        });
        probe::loss("loss", loss);
        loss.backward();
        probe::optimizer_step([&] { image.data().sub_(image.grad(), 0.01); });
        graph.capture_end();
    });
    for (int step = 0; step < 3; ++step) {
        followed.replay([&] { graph.replay(); });
    }
    recording.finish();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
