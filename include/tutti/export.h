#pragma once

/// Marks what the shared library exports. All else is hidden, and may change in any release.
#define TUTTI_API __attribute__((visibility("default")))
