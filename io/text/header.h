#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/text/layout.h"
#include "io/text/record.h"

namespace tilemf {

// Names are compared without regard to case, spaces, '_', '-' and '.': "User ID" is "user_id".

std::vector<size_t> columns_called(std::string_view name, const Record& header);

// The columns whose names suit `role` best. More than one means that the header is ambiguous.
std::vector<size_t> columns_named_for(Role role, const Record& header);

// Whether the name can only mean the role's ids, as "sku" does. "artist" and "title" may be
// details.
bool names_key(Role role, const Field& field);

// The columns whose names suit the value of a line: a rating, or failing that a count.
std::vector<size_t> columns_named_for_values(const Record& header);

// What the name says of a column's values: "quantity" holds counts, and "stars" ratings.
ValueKind kind_named_by(const Field& field);
// Whether it is a usual name for the type of an event, such as "event_type" or "action".
bool names_event_type(const Field& field);

// Whether it is one of the usual names for the time, such as "timestamp".
bool names_time(const Field& field);
// Whether the name is one for the moment of an event, such as "event_time" or "rated_on".
bool names_event_time(const Field& field);
// Whether it ends in "time" or "date", whatever it is the time of.
bool mentions_time(const Field& field);

// The names in a header, in lower case.
std::vector<std::string> names_in_header(const Record& header);

// Whether the first field is a usual name for a column of ids.
bool starts_with_id_name(const Record& record);

// For how many of user, item and rating the record has a usual name.
size_t known_roles(const Record& record);

}  // namespace tilemf
