// The headers in this folder are what the tilemf program and the Python package need besides the
// public interface, and are never installed. This one lends them the plumbing of the layers below.
#pragma once

#include "core/error.h"                 // errors with formatted messages
#include "core/number.h"                // parse_number
#include "core/printable.h"             // printable
#include "core/stopwatch.h"             // Stopwatch
#include "core/wording.h"               // grouped, counted
#include "io/features/feature_table.h"  // features_file
#include "io/file/container_format.h"   // is_file_of
#include "io/file/mapped_file.h"        // check_mapped_files, mapped_file_fault
#include "io/file/output_file.h"        // OutputFile, and checks of outputs
#include "io/file/table.h"              // Table
#include "io/source/encoding.h"         // is_utf8
#include "io/store/read_pairs.h"        // read_pairs, ratings_files
#include "io/text/frame_layout.h"       // frame_layout, parse_time
#include "io/text/id_file.h"            // read_id_file
#include "io/text/titles.h"             // titles_file
#include "parallel/runtime/budget.h"    // usable_cpus, usable_memory
#include "parallel/runtime/threads.h"   // with_thread_limit, end_thread_pool
