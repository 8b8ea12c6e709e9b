// The library's messages and errors, in Python's terms.
#pragma once

#include "apps/python/binding/object.h"
#include "tilemf/error.h"

namespace tilemf::python {

// An option as in a call: rank=32, model='als' or non_negative=True.
std::string as_keyword(const Mention& option);
std::string spelled(const Message& message);

// A name of the module tilemf._messages.
Object from_messages(const char* name);

// Sets Python's error indicator from the exception that is being handled.
void raise_current_exception();

}  // namespace tilemf::python
