#pragma once

#include "tests/support/fake_run.h"

namespace twinrun::test {

/// Three steps of a chain of blocks, "net.blocks.N.up" and ".down", with the module's name as its
/// result's. If it `is_disturbed`, then from step 1 on the "up" of block 1 errs by a millionth of
/// its result, and the "down" of block 2 multiplies that error by 100.
inline FakeRun chain_of_blocks(int blocks, bool is_disturbed) {
    FakeRun run;
    for (int step = 0; step < 3; ++step) {
        const float error = is_disturbed && step > 0 ? 0x1p-20F : 0;
        std::string last = "input";
        run.load(last, 1);
        for (int block = 0; block < blocks; ++block) {
            const std::string name = "net.blocks." + std::to_string(block);
            const std::array<float, 2> offsets{block == 1 ? error : 0, block == 2 ? 99 * error : 0};
            for (const int part : {0, 1}) {
                const std::string layer = name + (part == 0 ? ".up" : ".down");
                run.op("aten::add", layer, {last}, offsets[part]).site.module = Symbol(layer);
                run.layer(last = layer, Role::output);
            }
        }
        run.layer(last, Role::loss);
        run.end_step();
    }
    return run;
}

}  // namespace twinrun::test
