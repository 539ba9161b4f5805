// Times the real window on a generated session of 100,000 steps and 200 layers, and during runs.
// Given a session, it times that instead.
// Usage: twinrun-window-benchmark FOLDER [SESSION]. It needs a display, or
// QT_QPA_PLATFORM=offscreen.

#include <qcustomplot.h>
#include <sys/resource.h>

#include <iomanip>
#include <iostream>
#include <random>

#include "core/report/json.h"
#include "core/session/session_writer.h"
#include "ui/main_window.h"

namespace twinrun {
namespace {

constexpr StepIndex steps = 100'000;
constexpr int layers = 200;
constexpr StepIndex first_difference = 20'000;

/// Writes a session with noisy curves, which are the slowest to draw, and four tensors a layer.
void generate(const std::filesystem::path& path) {
    std::minstd_rand random(steps);  // NOLINT(bugprone-random-generator-seed): repeatable.
    std::uniform_real_distribution noise(0.1, 1.0);
    const auto distance_at = [&](StepIndex step) {
        const double size =
            noise(random) *
            std::min(1.0, 1e-7 * std::exp(static_cast<double>(step - first_difference) / 2000));
        return step < first_difference ? Distance{Measure::equal}
                                       : Distance{Measure::estimated, size, size};
    };
    StepDistances distances;
    for (const Role role : {Role::output, Role::output_gradient, Role::gradient, Role::parameter}) {
        for (int layer = 0; layer < layers; ++layer) {
            distances.layers.push_back(
                {{LayerName(Symbol("block" + std::to_string(layer))), role}});
        }
    }
    const RunOverview run{.steps = steps, .losses = {{"loss"}}};
    Results results{{run, run},
                    Report{.verdict = Verdict::diverged, .origins = {{first_difference}}}};
    SessionWriter writer(path, 2);
    for (StepIndex step = 0; step < steps; ++step) {
        for (LayerDistance& layer : distances.layers) {
            layer.distance = distance_at(step);
        }
        writer.add_comparison({step, step, {}, distances});
        results.growth.push_back(
            {step, distance_at(step), distance_at(step), distance_at(step), distance_at(step)});
        for (RunOverview& each : results.runs) {
            each.losses[0].values.push_back(noise(random));
        }
    }
    writer.finish(results.runs, {to_json(results), results.growth});
}

double milliseconds(const QElapsedTimer& since) {
    return static_cast<double>(since.nsecsElapsed()) / 1e6;
}

void print(const std::string& what, double value, double limit, const char* unit = "ms") {
    std::cout << std::fixed << std::setprecision(1) << what << ": " << value << " " << unit << ", "
              << std::setprecision(2) << value / limit << " of the limit\n";
}

class Benchmark {
public:
    explicit Benchmark(const std::filesystem::path& folder)
        : window_(folder, folder / "window.ini") {
        window_.resize(1600, 960);
        window_.show();
        run_until_idle();
    }

    void open(const std::filesystem::path& session) {
        QElapsedTimer timer;
        timer.start();
        window_.open({session});
        const double blocked = run_until_idle();
        print("first plot", milliseconds(timer), 1000);
        print("longest block while opening", blocked, 100);
    }

    void interact() {
        auto* const plot = window_.findChild<QCustomPlot*>("layers_plot");
        const QPointF middle = plot->axisRect()->center();
        const auto wheel = [&](int notches) {
            QWheelEvent event(middle, middle, {}, {0, 120 * notches}, {}, {}, Qt::NoScrollPhase,
                              false);
            QApplication::sendEvent(plot, &event);
        };
        time("cursor", 100, [&](int move) { trigger(move % 4 < 2 ? "ten_on" : "ten_back"); });
        time("zoom", 120, [&](int move) { wheel(move < 60 ? 1 : -1); });
        // Each pan has another zoom, since the cost depends on how many points share a pixel.
        const QCPRange all = plot->xAxis->range();
        time("pan", 120, [&](int move) {
            plot->xAxis->setRange(all.center() + move % 2, 0.9 * all.size() * std::pow(0.93, move),
                                  Qt::AlignCenter);
        });
    }

    void fold() {
        time("folding", 10, [&](int move) { trigger(move % 2 == 0 ? "unfold_all" : "fold_back"); });
    }

    /// Sends the whole session to the window as 30 progress updates, at the pace of a live run.
    void replay_live(const std::filesystem::path& session) {
        window_.start("Replaying", [session](const Observer& observer) {
            ui::OpenSession open{session, std::make_shared<SessionBrowser>(session)};
            for (int update = 0; update < 30; ++update) {
                observer.on_progress(*open.browser->results());
                QThread::msleep(80);
            }
            return open;
        });
        print("longest block, live", run_until_idle(), 100);
    }

    void run_experiment() {
        trigger("run");
        print("longest block in a real run", run_until_idle(), 100);
    }

private:
    void trigger(const char* action) { window_.findChild<QAction*>(action)->trigger(); }

    /// Returns the longest turn of the event loop, in milliseconds.
    double run_until_idle() {
        double longest = 0;
        for (int quiet_turns = 0; quiet_turns < 4;
             quiet_turns = window_.is_idle() ? quiet_turns + 1 : 0) {
            longest = std::max(longest, turn());
            QThread::usleep(200);
        }
        return longest;
    }

    static double turn() {
        QElapsedTimer timer;
        timer.start();
        QApplication::processEvents();
        return milliseconds(timer);
    }

    /// Times each input until all plots are painted. Fine heat-map cells may arrive later.
    void time(const std::string& what, int moves, const std::function<void(int)>& input) {
        std::vector<double> times;
        double blocked = 0;
        for (int move = 0; move < moves; ++move) {
            QElapsedTimer timer;
            timer.start();
            input(move);
            turn();  // Runs the queued replots.
            QApplication::sendPostedEvents(&window_, QEvent::UpdateRequest);
            times.push_back(milliseconds(timer));
            blocked = std::max({blocked, times.back(), run_until_idle()});
        }
        std::ranges::sort(times);
        print(what + ", median", times[times.size() / 2], 30);
        print(what + ", slowest", times.back(), 30);
        print(what + ", longest block", blocked, 100);
    }

    ui::MainWindow window_;
};

}  // namespace
}  // namespace twinrun

int main(int argc, char** argv) try {
    const QApplication application(argc, argv);
    if (argc != 2 && argc != 3) {
        std::cerr << "Usage: twinrun-window-benchmark FOLDER [SESSION] (it makes one of 1 GB)\n";
        return 2;
    }
    const std::filesystem::path folder = argv[1];
    const std::filesystem::path session = argc == 3 ? argv[2] : folder / "large.h5";
    if (argc == 2 && !exists(session)) {
        twinrun::generate(session);
    }
    twinrun::Benchmark benchmark(folder);
    benchmark.open(session);
    benchmark.interact();
    benchmark.fold();
    benchmark.replay_live(session);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    twinrun::print("peak memory", static_cast<double>(usage.ru_maxrss) * 1024 / 1e6, 500, "MB");
    if (argc == 2) {
        benchmark.run_experiment();
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
