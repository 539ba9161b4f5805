// Tests the window's layout, menus and settings.

#include <QDockWidget>

#include "tests/ui/window_driver.h"

namespace twinrun::test {
namespace {

class Arrangement : public WindowDriver {};

TEST_F(Arrangement, PanelsAndTheThemeAreRememberedAndPanelsCanBeReset) {
    open_twins(trained(3), trained(3, 1));
    press(Qt::Key_5, Qt::ControlModifier);
    find<QAction>("theme Dark")->trigger();
    wait_until(
        [&] { return plot("loss_plot")->toPixmap().toImage().pixelColor(1, 1).lightness() < 60; });
    window.close();

    ui::MainWindow again(sessions.path(), folder / "window.ini");
    again.resize(window.size());
    again.show();
    again.findChild<QAction*>("start_page")->trigger();
    QApplication::processEvents();
    EXPECT_EQ(again.findChild<QDockWidget*>("ops_dock")->width(),
              find<QDockWidget>("ops_dock")->width());
    EXPECT_TRUE(again.findChild<QAction*>("theme Dark")->isChecked());
    EXPECT_FALSE(again.findChild<QDockWidget*>("tensor_dock")->isVisible());
    again.findChild<QAction*>("reset_layout")->trigger();
    EXPECT_TRUE(again.findChild<QDockWidget*>("tensor_dock")->isVisible());
}

TEST_F(Arrangement, EveryActionIsInAMenuWithAKeyOfItsOwn) {
    std::set<QString> keys;
    for (const QAction* action : window.findChildren<QAction*>()) {
        const bool is_choice = action->actionGroup() != nullptr;  // Choices share the "Next" key.
        if (action->objectName().isEmpty() || action->objectName().startsWith("_q") || is_choice) {
            continue;
        }
        const QString key = action->shortcut().toString();
        EXPECT_TRUE(!key.isEmpty() && keys.insert(key).second)
            << action->objectName().toStdString();
        EXPECT_TRUE(std::ranges::any_of(window.findChildren<QMenu*>(), [&](const QMenu* menu) {
            return menu->actions().contains(action);
        })) << action->objectName().toStdString();
    }
    EXPECT_GT(keys.size(), 30);
}

TEST_F(Arrangement, FitsASmallScreenWhateverTheNames) {
    FakeRun a = trained(2);
    FakeRun b = trained(2, 0);
    for (FakeRun* run : {&a, &b}) {
        run->steps[0].ops[1].site.module = Symbol(std::string(3000, 'w'));
        run->steps[0].layers[1].key.name = LayerName(run->steps[0].ops[1].site.module);
    }
    open_twins(a, b);
    EXPECT_LE(window.minimumSizeHint().width(), 1366);
    EXPECT_LE(window.minimumSizeHint().height(), 700);
}

TEST_F(Arrangement, OnATinyScreenTheOriginIsInSight) {
    window.resize(960, 520);
    click("card maxunpool");
    wait_until_idle();
    click("show_me");
    wait_until_idle();
    EXPECT_EQ(window.size(), QSize(960, 520));
    const auto* const ops = find<QTreeView>("ops");
    EXPECT_TRUE(
        ops->viewport()->visibleRegion().contains(ops->visualRect(ops->currentIndex()).center()));
}

}  // namespace
}  // namespace twinrun::test
