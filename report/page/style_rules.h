// The parts that both kinds of style sheet are put together from. Stateless.
#pragma once

#include <string_view>

namespace drumlin::report {

// Declarations of custom properties. The dark ones go over the light.
extern const std::string_view kLightColours;
extern const std::string_view kDarkColours;

// Rules for what stands on a page, with lengths in rem and media queries of max-width only.
extern const std::string_view kContentRules;

}  // namespace drumlin::report
