#pragma once

#include <functional>

namespace twinrun::ui {

class StartPage;
class Workbench;
struct Menus;

/// Adds a card for each way to begin. `leave` switches from the start page to the workbench.
void add_cards(StartPage& page, const Menus& menus, Workbench& workbench,
               const std::function<void()>& leave);

}  // namespace twinrun::ui
