// Tests seeing how a difference spreads: the tree, the heat map that folds with it, and the way
// from an op to its neighbours.

#include <QClipboard>
#include <QHeaderView>
#include <QTextBrowser>
#include <QTextDocumentFragment>

#include "core/base/collect.h"
#include "tests/support/fake_model.h"
#include "tests/ui/window_driver.h"
#include "ui/names.h"

namespace twinrun::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Model : public WindowDriver {
protected:
    Model() { open_twins(chain_of_blocks(20, false), chain_of_blocks(20, true)); }

    QTreeView* tree() { return find<QTreeView>("modules"); }

    QModelIndex block(int row, int column = 0) {
        const QAbstractItemModel* items = tree()->model();
        return items->index(row, column, items->index(0, 0));
    }

    double rows_in_view() { return plot("layers_plot")->yAxis->range().size(); }
    int step() { return find<QSpinBox>("cursor")->value(); }
};

TEST_F(Model, TheTreeOpensAtTheOriginAndTheHeatMapFoldsWithIt) {
    EXPECT_TRUE(tree()->isVisible());
    EXPECT_THAT(column_of("modules", 0), ElementsAre("net.blocks"));
    EXPECT_EQ(selected_in("modules", 0), "● up");
    EXPECT_EQ(block(0, 1).data(), "equal");
    EXPECT_EQ(block(2, 1).data(), "9.5e-5");
    EXPECT_EQ(block(2, 3).data(), "×100");
    EXPECT_EQ(rows_in_view(), 21);
    tree()->expand(block(2));
    EXPECT_EQ(rows_in_view(), 22);
    const auto name_of_block_0 = static_cast<int>(plot("layers_plot")->yAxis->coordToPixel(0));
    QTest::mouseClick(plot("layers_plot"), Qt::LeftButton, {}, {50, name_of_block_0});
    wait_until([&] { return tree()->isExpanded(block(0)); });
    press(Qt::Key_U, Qt::ShiftModifier);
    EXPECT_EQ(rows_in_view(), 40);
    EXPECT_TRUE(tree()->isExpanded(block(19)));

    tree()->collapse(block(1));
    plot("layers_plot")->yAxis->setRange(30, 35);
    click("show_me");
    wait_until_idle();
    EXPECT_TRUE(tree()->isExpanded(block(1)));
    EXPECT_TRUE(plot("layers_plot")->yAxis->range().contains(2));
}

TEST_F(Model, ModulesAndLayersCanBeSearchedAndSorted) {
    tree()->sortByColumn(3, Qt::DescendingOrder);
    EXPECT_EQ(block(0).data(), "2");
    type_into("module_search", "17.UP");
    EXPECT_EQ(tree()->model()->rowCount(block(0).parent()), 1);
    EXPECT_EQ(block(0).data(), "17");

    find<QTreeView>("layer_profile")->header()->setSortIndicator(4, Qt::AscendingOrder);
    EXPECT_EQ(column_of("layer_profile", 0).front(), "net.blocks.2.down");
    type_into("layer_profile_search", "blocks.7. up");
    EXPECT_THAT(column_of("layer_profile", 0), ElementsAre("net.blocks.7.up"));
}

TEST_F(Model, NamesInTheFindingsLeadToTheirModules) {
    EXPECT_THAT(QTextDocumentFragment::fromHtml(find<QLabel>("amplifiers")->text())
                    .toPlainText()
                    .remove(QChar(0x200b))
                    .toStdString(),
                HasSubstr("by block net.blocks.2 (×100"));
    auto* const findings = find<QTextBrowser>("findings");
    const QTextCursor name = findings->document()->find("net.blocks.2.down");
    emit findings->anchorClicked(QUrl(name.charFormat().anchorHref()));
    wait_until_idle();
    EXPECT_THAT(text_of("tensor_title"), HasSubstr("net.blocks.2.down: output"));
    EXPECT_EQ(selected_in("modules", 0), "down");
}

TEST_F(Model, ADifferenceIsFollowedBackToItsOriginAndOn) {
    press(Qt::Key_B, Qt::ShiftModifier);
    press(Qt::Key_B, Qt::ShiftModifier);
    EXPECT_EQ(selected_in("ops", 2), "net.blocks.2.up");
    EXPECT_THAT(column_of("flow", 0), ElementsAre("≠ input 0", "≠ result 0"));
    EXPECT_THAT(column_of("flow", 2),
                ElementsAre("← add in net.blocks.1.down", "→ add in net.blocks.2.down"));
    find<QAction>("op_filter Reached")->trigger();
    EXPECT_EQ(column_of("ops", 2).size(), 36);
    find<QAction>("op_filter All")->trigger();
    for (int hop = 0; hop < 5; ++hop) {
        press(Qt::Key_B);
    }
    EXPECT_EQ(selected_in("ops", 0), "● origin");
    EXPECT_EQ(selected_in("ops", 2), "net.blocks.1.up");
}

TEST_F(Model, AWeightLeadsBackIntoTheStepBefore) {
    open_twins(trained(4), trained(4, 1), "trained.h5");
    press(Qt::Key_Right);
    click_row("ops", 0);
    press(Qt::Key_B);
    EXPECT_EQ(step(), 1);
    EXPECT_EQ(selected_in("ops", 1), "add_");
}

TEST_F(Model, PlayingStopsAtTheLastStep) {
    press(Qt::Key_P);
    wait_until([&] { return !find<QAction>("play")->isChecked(); });
    EXPECT_EQ(step(), 2);
}

TEST_F(Model, ACurveIsPinnedAPlotMaximisedAndAnExportKeepsTheRowsInView) {
    press(Qt::Key_K);
    EXPECT_THAT(collect(plot("growth_plot")->axisRect()->graphs(), &QCPGraph::name),
                Contains("net.blocks.1.up"));
    press(Qt::Key_M);
    EXPECT_FALSE(plot("growth_plot")->isVisible());
    press(Qt::Key_M);
    EXPECT_TRUE(plot("growth_plot")->isVisible());

    plot("layers_plot")->yAxis->setRange(2.5, 3.5);
    pick_file("export_layers", folder / "rows.csv");
    const std::vector<std::string> rows = split(read_file(folder / "rows.csv"), '\n');
    EXPECT_EQ(rows.size(), 1 + 3 * 2 + 1);
    EXPECT_THAT(rows[1], HasSubstr("net.blocks.2.up"));
    pick_file("export_summary", folder / "summary.svg");
    EXPECT_THAT(read_file(folder / "summary.svg"), HasSubstr("sans-serif"));
}

TEST_F(Model, TheColoursCanBeSet) {
    const QVariant fitted = block(2, 1).data(Qt::BackgroundRole);
    find<QAction>("colour_range")->trigger();
    type_into("highest_colour", "1");
    QTest::keyClick(find<QLineEdit>("highest_colour"), Qt::Key_Enter);
    EXPECT_NE(block(2, 1).data(Qt::BackgroundRole), fitted);
}

TEST_F(Model, EventsStandAmongTheOpsAndTheVerdictShowsItsLine) {
    std::array runs{trained(1), trained(1, 0)};
    for (FakeRun& run : runs) {
        run.steps[0].events = {{.call = Symbol("manual_seed"),
                                .ops_before = 1,
                                .values = {{Symbol("seed"), {}, &run == runs.data() ? 1.0 : 2.0}}}};
        run.steps[0].source_lines = {{Symbol("fake.py:7"), Symbol("y = upsample(x)")}};
    }
    open_twins(runs[0], runs[1], "events.h5");
    EXPECT_THAT(column_of("ops", 0),
                ElementsAre("= equal", "◆ event ≠", "● origin", "≠ inherited"));
    click_row("ops", 1);
    EXPECT_THAT(find<QLabel>("flow_title")->text().toStdString(),
                HasSubstr("A: seed: 1\nB: seed: 2"));
    EXPECT_EQ(text_of("change_at"), "Around fake.py:7");
    EXPECT_EQ(find<QPlainTextEdit>("change_source")->toPlainText().simplified(),
              "7 y = upsample(x)");
    click("copy_fix_button");
    EXPECT_EQ(QApplication::clipboard()->text().toStdString(),
              "twinrun exec --kernels upsample_bilinear2d_backward=deterministic -- fake --flag");
}

TEST_F(Model, AShortNameKeepsItsBlocksNumber) {
    const QFontMetrics metrics(window.font());
    EXPECT_EQ(ui::shorten_name("transformer.h.3.attn.dropout", metrics,
                               metrics.horizontalAdvance("3.attn.dropout") + 2),
              "3.attn.dropout");
}

}  // namespace
}  // namespace twinrun::test
