// Marks what the shared library exports. All else in it is hidden. For C and C++.
#pragma once

#define DRUMLIN_API __attribute__((visibility("default")))
