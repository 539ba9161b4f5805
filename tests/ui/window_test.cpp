#include "core/store/recovery.h"
#include "tests/ui/window_driver.h"

namespace twinrun::test {
namespace {

using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

class Window : public WindowDriver {
protected:
    Window() { click("card Change the set-up"); }

    /// The vertical position of a tick label on the growth plot.
    double height_of(const QString& label) {
        return plot("growth_plot")
            ->yAxis->ticker()
            .staticCast<QCPAxisTickerText>()
            ->ticks()
            .key(label, qQNaN());
    }
};

TEST_F(Window, RunBlamesTheUpsamplingAndItsSwitchCuresIt) {
    run_steps(4);
    EXPECT_EQ(text_of("headline"),
              "Diverged at step 0, in the backward of head.upsample (bilinear "
              "upsampling): same inputs, different result.");
    EXPECT_EQ(text_of("emulated"), "emulated");
    EXPECT_EQ(plot("loss_plot")->graphCount(), 2);
    EXPECT_EQ(points_in("loss_plot"), 4);
    EXPECT_EQ(points_in("growth_plot"), 4);

    choose("kernel A aten::upsample_bilinear2d_backward", "deterministic");
    run_steps(4);
    EXPECT_EQ(text_of("headline"), "Identical in every bit for 4 steps.");
    EXPECT_EQ(text_of("emulated"), "");
    EXPECT_THAT(sessions.names(), SizeIs(2));
}

TEST_F(Window, AnExperimentWithoutALossShowsItsLayersAndTakesItsOptions) {
    choose("experiment", "convtranspose");
    choose("device", "cpu");
    choose("kernel A aten::convolution", "shuffled");
    EXPECT_THAT(text_of("description"), HasSubstr("transposed convolution"));
    run_steps(1);
    const auto* table = find<QTreeView>("only_step");
    EXPECT_TRUE(table->isVisible());
    EXPECT_FALSE(plot("loss_plot")->isVisible());
    EXPECT_EQ(column_of("only_step", 2).at(9), "equal");
    EXPECT_EQ(column_of("only_step", 0).at(10), "decode.deconv");
    EXPECT_GT(std::stod(column_of("only_step", 2).at(10)), 0);

    choose("option kernel", "2");
    run_steps(2);
    EXPECT_THAT(text_of("headline"), StartsWith("Identical"));
    EXPECT_FALSE(table->isVisible());
}

TEST_F(Window, RunBHasASwitchOfItsOwn) {
    choose("kernel A aten::upsample_bilinear2d_backward", "deterministic");
    choose("kernel B aten::upsample_bilinear2d_backward", "stock");
    run_steps(1);
    EXPECT_THAT(text_of("advice"),
                HasSubstr("A used the deterministic kernel and run B the stock"));
}

TEST_F(Window, PlotsGrowDuringARunAndStopKeepsTheStepsSoFar) {
    choose("tensors", "none");
    type_into("steps", "100000");
    click("run_button");
    EXPECT_FALSE(find<QSpinBox>("steps")->isEnabled());
    wait_until([&] { return points_in("growth_plot") > 0; });
    const int earlier = points_in("growth_plot");
    wait_until([&] { return points_in("growth_plot") > earlier; });
    EXPECT_GT(plot("layers_plot")->legend->itemCount(), 0);
    EXPECT_THAT(text_of("status"), HasSubstr(" of 100000"));
    EXPECT_TRUE(find<QWidget>("progress")->isVisible());

    click("stop_button");
    wait_until_idle();
    const Report saved =
        present(open_or_recover(sessions / sessions.names().at(0), {}, {}).results.report);
    EXPECT_TRUE(saved.interrupted);
    EXPECT_GT(saved.steps_compared, earlier);
    EXPECT_EQ(points_in("growth_plot"), saved.steps_compared);
    EXPECT_THAT(text_of("facts"), HasSubstr("was stopped"));
}

TEST_F(Window, AnErrorLeavesTheOpenSessionInPlace) {
    open_twins(trained(5), trained(5, 2));
    write_file(folder / "notes.h5", "text");
    pick_file("open", folder / "notes.h5");
    EXPECT_THAT(text_of("error"), HasSubstr("not a twinrun session"));

    choose("experiment", "interpolate");
    type_into("option lr", "fast");
    run_steps(1);
    EXPECT_THAT(text_of("error"), HasSubstr("lr must be a number"));
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 2"));
    EXPECT_EQ(points_in("loss_plot"), 5);
}

TEST_F(Window, ExportsEachPlotInEachFormat) {
    EXPECT_FALSE(find<QAction>("export_loss")->isEnabled());
    FakeRun a = trained(5);
    FakeRun b = trained(5, 2);
    for (FakeRun* run : {&a, &b}) {
        run->layer("total", Role::output);
        run->end_step();
    }
    open_twins(a, b);
    for (const Plot each : all_values<Plot>()) {
        for (const auto& [suffix, start] : {std::pair{".png", "^.PNG"},
                                            {".svg", "^<.xml"},
                                            {".pdf", "^%PDF"},
                                            {".csv", "^[a-z0-9_,]+,emulated"}}) {
            const auto file = folder / (name_of(each) + suffix);
            pick_file(ui::to_qt("export_" + name_of(each)), file);
            EXPECT_TRUE(
                QString::fromLatin1(read_file(file).c_str()).contains(QRegularExpression(start)))
                << file;
        }
    }
    pick_file("export_loss", folder / "bare");
    EXPECT_TRUE(exists(folder / "bare.png"));
}

TEST_F(Window, AnExportHasTheChosenSizeAndTheStepsInView) {
    open_twins(trained(30), trained(30, 2));
    plot("loss_plot")->xAxis->setRange(9.5, 12.5);
    pick_file("export_growth", folder / "zoomed.csv");
    EXPECT_THAT(split(read_file(folder / "zoomed.csv"), '\n'),
                testing::ElementsAre(StartsWith("step"), StartsWith("10,"), StartsWith("11,"),
                                     StartsWith("12,"), ""));

    pick_file("export_growth", folder / "small.png", [&] {
        type_into("export_width", "400");
        type_into("export_height", "300");
    });
    EXPECT_EQ(QImage(ui::from_path(folder / "small.png")).size(), QSize(800, 600));
}

TEST_F(Window, SaveAsCopiesTheSession) {
    open_twins(trained(2), trained(2));
    press(Qt::Key_Right);
    pick_file("save_as", folder / "copy");
    EXPECT_EQ(find<QSpinBox>("cursor")->value(), 1);
    EXPECT_EQ(read_file(folder / "copy.h5"), read_file(folder / "s.h5"));
    EXPECT_TRUE(window.windowTitle().startsWith("copy.h5"));
}

TEST_F(Window, EqualStepsAndNaNsHaveBandsOfTheirOwn) {
    FakeRun broken = trained(2);
    broken.train_step(std::nanf(""));
    broken.train_step();
    open_twins(trained(4), broken);
    std::vector<double> heights;
    for (int index = 0; index < plot("growth_plot")->graphCount(); ++index) {
        const QCPGraph* graph = plot("growth_plot")->graph(index);
        for (const QCPGraphData& point : *graph->data()) {
            if (graph->lineStyle() == QCPGraph::lsNone && (point.key == 0 || point.key == 3)) {
                EXPECT_NEAR(point.value, height_of(point.key == 0 ? "equal" : "NaN, ∞"), 0.5);
                heights.push_back(point.value);
            }
        }
    }
    EXPECT_THAT(heights, SizeIs(6));
    EXPECT_LT(plot("loss_plot")->yAxis->range().upper, 20);
}

TEST_F(Window, PlotsZoomTogetherAndAllStepsComeBack) {
    open_twins(trained(30), trained(30, 2));
    const QCPRange all = plot("loss_plot")->xAxis->range();
    turn_wheel(plot("growth_plot"), plot("growth_plot")->rect().center(), 5);
    EXPECT_LT(plot("loss_plot")->xAxis->range().size(), all.size() / 2);
    EXPECT_EQ(plot("loss_plot")->xAxis->range(), plot("growth_plot")->xAxis->range());
    EXPECT_EQ(plot("layers_plot")->xAxis->range(), plot("growth_plot")->xAxis->range());
    find<QAction>("reset_zoom")->trigger();
    EXPECT_EQ(plot("loss_plot")->xAxis->range(), all);
}

}  // namespace
}  // namespace twinrun::test
