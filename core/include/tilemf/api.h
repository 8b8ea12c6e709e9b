#pragma once

// Marks what the shared library exports. Everything else in it is hidden.
#define TILEMF_API [[gnu::visibility("default")]]
// Marks the state of an exported class, which would otherwise be exported with it.
#define TILEMF_INTERNAL [[gnu::visibility("hidden")]]
