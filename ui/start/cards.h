#pragma once

#include <functional>

namespace twinrun::ui {

class StartPage;
class Workbench;
struct Menus;

/// Puts a card on the page for each way to begin. `leave` turns from the page to the workbench.
void add_cards(StartPage& page, const Menus& menus, Workbench& workbench,
               const std::function<void()>& leave);

}  // namespace twinrun::ui
