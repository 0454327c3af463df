// The one style sheet of every report: light, dark, narrow and print. Stateless.
#pragma once

#include <string>
#include <string_view>

namespace drumlin::report {

// For a whole document.
std::string StyleSheet();

// For the elements of one class within another's page. It styles nothing outside them, undoes what
// that page's styles do within them, and goes by their width, not the window's.
std::string ScopedStyleSheet(std::string_view class_name);

}  // namespace drumlin::report
