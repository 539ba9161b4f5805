// Tests navigating from the verdict down to single bits, with one selection that all panels follow.

#include <QTextDocumentFragment>

#include "tests/ui/window_driver.h"
#include "ui/colours.h"
#include "ui/tensor/tensor_canvas.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Walk : public WindowDriver {
protected:
    int cursor() { return find<QSpinBox>("cursor")->value(); }

    QPoint place_of(const QString& name, double step, double row) {
        return QPointF(plot(name)->xAxis->coordToPixel(step), plot(name)->yAxis->coordToPixel(row))
            .toPoint();
    }

    QColor heat_at(double step, double row) {
        return plot("layers_plot")->grab().toImage().pixelColor(place_of("layers_plot", step, row));
    }

    /// Opens twins whose first differing gradient is all ones, but for two elements of run B: the
    /// first is -1, and element `odd_one` is 3 ULP larger.
    void open_tensor(const std::vector<std::int64_t>& shape, std::int64_t odd_one) {
        std::array runs{trained(3), trained(3, 0)};
        std::vector<float> values(present(byte_count(DType::uint8, shape)), 1);
        for (FakeRun& run : runs) {
            const auto bytes = std::as_bytes(std::span(values));
            run.steps[0].layers[1].tensor = std::make_shared<Tensor>(
                Tensor{DType::float32, shape, {bytes.begin(), bytes.end()}});
            run.steps[0].layers[1].operand.hash = run.steps[0].ops[1].outputs[0].hash =
                static_cast<Hash>(7 + (&run - runs.data()));
            values[odd_one] = 1 + 0x3p-23F;
            values.front() = -1;
        }
        open_twins(runs[0], runs[1]);
    }

    ui::TensorCanvas* canvas() { return find<ui::TensorCanvas>(); }
    QRect pane(int index) { return canvas()->scene().panes(canvas()->rect())[index]; }

    std::string element() {
        return QTextDocumentFragment::fromHtml(find<QLabel>("element")->text())
            .toPlainText()
            .toStdString();
    }
};

TEST_F(Walk, KeysAndClicksMoveOneCursorThatEveryPanelFollows) {
    open_twins(trained(30), trained(30, 2));
    EXPECT_EQ(cursor(), 2);
    EXPECT_THAT(column_of("ops", 0), ElementsAre("= equal", "● origin", "≠ inherited"));
    press(Qt::Key_Left);
    EXPECT_THAT(column_of("ops", 0), testing::Each("= equal"));
    EXPECT_THAT(text_of("read_out"), HasSubstr("gradients equal"));
    press(Qt::Key_Right, Qt::ShiftModifier);
    EXPECT_EQ(text_of("tensor_title"), "gradient: gradient, step 11");

    QTest::mouseClick(plot("loss_plot"), Qt::LeftButton, {},
                      place_of("loss_plot", 20, plot("loss_plot")->yAxis->range().center()));
    wait_until_idle();
    EXPECT_EQ(text_of("op_count"), "step 20: 3 ops");
    press(Qt::Key_D);
    EXPECT_EQ(cursor(), 2);
    EXPECT_EQ(selected_in("ops", 0), "● origin");
}

TEST_F(Walk, AnOpLeadsToItsTensorAndACellToItsOp) {
    open_twins(trained(9), trained(9, 2));
    click_row("ops", 2);
    EXPECT_EQ(text_of("tensor_title"), "weight: parameter, step 2");
    EXPECT_EQ(selected_in("layer_profile", 0), "weight");

    QTest::mouseClick(plot("layers_plot"), Qt::LeftButton, {}, place_of("layers_plot", 5, 0));
    wait_until_idle();
    EXPECT_EQ(text_of("tensor_title"), "gradient: gradient, step 5");
    EXPECT_EQ(selected_in("ops", 1), "upsample_bilinear2d_backward");
    EXPECT_THAT(text_of("tensor_summary"), HasSubstr("not stored"));
    click("go_to_stored");
    wait_until_idle();
    EXPECT_EQ(cursor(), 4);
    // It is a single number, which needs no pictures.
    EXPECT_THAT(text_of("tensor_summary"), StartsWith("Run A has "));
    EXPECT_FALSE(canvas()->isVisible());
}

TEST_F(Walk, OpsCanBeFilteredAndSearched) {
    open_twins(trained(3), trained(3, 2));
    press(Qt::Key_O);
    EXPECT_THAT(column_of("ops", 1), ElementsAre("upsample_bilinear2d_backward", "add_"));
    type_into("op_search", "OPTIM add");
    EXPECT_THAT(column_of("ops", 1), ElementsAre("add_"));
    EXPECT_EQ(text_of("op_count"), "step 2: 1 of 3 ops");
    click_row("ops", 0);
    EXPECT_EQ(text_of("tensor_title"), "weight: parameter, step 2");
    click("show_me");
    EXPECT_EQ(selected_in("ops", 0), "● origin");
}

TEST_F(Walk, TheCursorReachesTheLongerRunsLastStepAndNoFurther) {
    open_twins(trained(3), trained(7));
    press(Qt::Key_Right, Qt::ShiftModifier);
    EXPECT_EQ(text_of("op_count"), "step 6: 3 ops");
    EXPECT_THAT(text_of("read_out"), StartsWith("loss B"));
}

TEST_F(Walk, TheHeatMapShowsWhereBitsBeginToDifferAtAnyZoom) {
    std::array runs{FakeRun(), FakeRun()};
    for (FakeRun& run : runs) {
        for (int step = 0; step < 5000; ++step) {
            run.load("x", &run == runs.data() && step == 4001 ? 2 : 1);
            run.layer("x", Role::output);
            run.end_step();
        }
    }
    open_twins(runs[0], runs[1]);
    press(Qt::Key_Left, Qt::ControlModifier);
    const QColor equal = ui::colours::equal(window.palette()).rgb();
    EXPECT_EQ(heat_at(3000, 0.3), equal);
    EXPECT_TRUE(std::ranges::any_of(std::array{3992, 4001, 4010},
                                    [&](int step) { return heat_at(step, 0.3) != equal; }));

    plot("layers_plot")->xAxis->setRange(3990, 4010);
    wait_until_idle();
    EXPECT_EQ(heat_at(4000, 0.3), equal);
    EXPECT_NE(heat_at(4001, 0.3), equal);
    EXPECT_EQ(heat_at(4002, 0.3), equal);
}

TEST_F(Walk, TheInspectorOpensOnTheWorstPlaneAndShowsTheBitsUnderThePointer) {
    open_tensor({2, 3, 10, 10}, 437);
    EXPECT_THAT(text_of("tensor_summary"), StartsWith("2 of 600 elements differ"));
    EXPECT_THAT(element(), StartsWith("[0, 0, 0, 0] 2 apart"));
    QTest::keyClick(find<QSlider>("dim 0"), Qt::Key_Up);
    QTest::keyClick(find<QSlider>("dim 1"), Qt::Key_Up);
    wait_until_idle();
    const QPointF cell(pane(2).left() + pane(2).width() * 0.75,
                       pane(2).top() + pane(2).height() * 0.35);
    QMouseEvent hover(QEvent::MouseMove, cell, cell, Qt::NoButton, Qt::NoButton, {});
    QApplication::sendEvent(canvas(), &hover);
    EXPECT_EQ(element(),
              "[1, 1, 3, 7] 3.6e-7 apart, 3 ULP\n"
              "A 0 01111111 00000000000000000000000 1\n"
              "B 0 01111111 00000000000000000000011 1.0000004");

    turn_wheel(canvas(), cell, 3);
    EXPECT_LT(canvas()->scene().choice.window.width(), 6);
    const QPointF under_pointer = canvas()->scene().cell_at(pane(2), cell);
    EXPECT_NEAR(under_pointer.x(), 7.5, 1e-6);
    EXPECT_NEAR(under_pointer.y(), 3.5, 1e-6);
    press(Qt::Key_W);
    EXPECT_EQ(canvas()->scene().choice.window, QRectF(0, 0, 10, 10));
}

TEST_F(Walk, AKeyFlipsBetweenTheRuns) {
    open_tensor({10, 10}, 37);
    const QImage before = canvas()->grab().toImage();
    ASSERT_NE(before.copy(pane(0)), before.copy(pane(1)));
    press(Qt::Key_F);
    EXPECT_EQ(canvas()->grab().toImage().copy(pane(0)), before.copy(pane(1)));
}

TEST_F(Walk, OneDifferingElementShowsAmongMillions) {
    open_tensor({2100, 1500}, 1700 * 1500 + 1201);
    const QRect middle = pane(2).adjusted(12, 12, 0, 0);  // Skips the first element's outline.
    const QImage image = canvas()->grab(middle).toImage();
    int differing = 0;
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x) {
            differing += image.pixel(x, y) == ui::colours::equal(window.palette()).rgb() ? 0 : 1;
        }
    }
    EXPECT_EQ(differing, 1);
}

TEST_F(Walk, SetUpsAreListedWithTheirDifferencesFirst) {
    FakeRun a = trained(2);
    FakeRun b = trained(2);
    a.info.settings = {{"same", "1"}, {"note", "x"}, {"threads", "1", true}};
    b.info.settings = {{"same", "1"}, {"threads", "2", true}};
    open_twins(a, b);
    EXPECT_THAT(column_of("setups", 0), ElementsAre("≠ threads", "≠ note", "command", "same"));
    EXPECT_THAT(column_of("setups", 2), ElementsAre("2", "unset", "fake --flag", "1"));
}

TEST_F(Walk, OtherSessionsJoinTheGrowthPlot) {
    const auto legend = [&] {
        std::vector<std::string> names;
        for (int index = 0; index < plot("growth_plot")->graphCount(); ++index) {
            names.push_back(plot("growth_plot")->graph(index)->name().toStdString());
        }
        std::erase(names, "");
        return names;
    };
    open_twins(trained(9), trained(9, 2, KernelMode::shuffled), "racing.h5");
    press(Qt::Key_K, Qt::ControlModifier);
    open_twins(trained(4), trained(4), "fixed.h5");
    pick_file("pin_file", save_twins(trained(20), trained(20), "long.h5"));
    EXPECT_THAT(legend(), ElementsAre("fixed", "racing (emulated)", "long", "estimated"));
    EXPECT_TRUE(plot("loss_plot")->xAxis->range().contains(19));
    press(Qt::Key_K, Qt::ControlModifier | Qt::ShiftModifier);
    EXPECT_THAT(legend(), ElementsAre("loss (abs.)", "gradients (rel.)", "weights (rel.)"));
}

TEST_F(Walk, NamesFromAFileStayPlainText) {
    const std::string name = "<img src='x'><b>&amp;\x1b[2J";
    std::array runs{trained(3), trained(3, 0)};
    for (FakeRun& run : runs) {
        run.steps[0].ops[1].site = {Symbol(name), Symbol(name)};
        run.steps[0].layers[1].key.name = LayerName(Symbol(name));
    }
    open_twins(runs[0], runs[1]);
    for (const QLabel* label : window.findChildren<QLabel*>()) {
        EXPECT_TRUE(!label->text().contains("<img") || label->textFormat() == Qt::PlainText);
    }
    const QString tip = find<QTreeView>("ops")->currentIndex().data(Qt::ToolTipRole).toString();
    EXPECT_THAT(QTextDocumentFragment::fromHtml(tip).toPlainText().toStdString(),
                HasSubstr(printable(name)));

    for (const char* action : {"export_summary", "export_tensor", "export_layers"}) {
        pick_file(action, folder / (std::string(action) + ".svg"));
        QXmlStreamReader svg(
            QByteArray::fromStdString(read_file(folder / (std::string(action) + ".svg"))));
        while (!svg.atEnd()) {
            EXPECT_TRUE(svg.readNext() != QXmlStreamReader::StartElement || svg.name() != u"img");
        }
        EXPECT_FALSE(svg.hasError()) << action;
    }
}

}  // namespace
}  // namespace twinrun::test
