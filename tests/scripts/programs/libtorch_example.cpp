// A LibTorch program with the probe in it: twinrun run -o s.h5 --steps 3 -- libtorch-example

#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include "core/probe/probe.h"

int main() try {
    namespace probe = twinrun::probe;
    at::manual_seed(0);
    probe::Recording recording;
    const at::Tensor image = at::randn({1, 4, 8, 8}).requires_grad_();
    probe::watch_state([&] {
        return std::vector<probe::StateTensor>{{"image", twinrun::Role::parameter, image}};
    });
    for (int step = 0; step < 100; ++step) {
        const at::Tensor larger = probe::layer(
            "upsample", [&] { return at::upsample_bilinear2d(image, {32, 32}, false); });
        const at::Tensor loss = larger.sin().sum();
        probe::loss("loss", loss);
        loss.backward();
        probe::optimizer_step([&] { image.data().sub_(image.grad(), 0.01); });
    }
    recording.finish();
    return 0;
} catch (const std::exception&) {
    return 2;
}
