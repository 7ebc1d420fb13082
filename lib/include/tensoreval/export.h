#pragma once

/// Marks what the shared library exports.
#define TENSOREVAL_API __attribute__((visibility("default")))
