#pragma once

#include <optional>

#include "apps/library/program/support.h"
#include "apps/python/binding/object.h"
#include "tilemf/metric.h"
#include "tilemf/tilemf.h"

namespace tilemf::python {

// One keyword of a call. Each read() converts its value, or raises an error that says what to give.
struct Keyword {
  void read(bool& into) const;
  void read(double& into) const;
  void read(float& into) const;
  void read(uint64_t& into, uint64_t most = UINT64_MAX) const;
  void read(uint32_t& into) const;
  void read(std::string& into) const;  // from a str, or from the bytes of a path
  void read(Metric& into) const;

  template <class Enum>
  requires std::is_enum_v<Enum>
  void read(Enum& into) const {
    const std::optional<Enum> named = is_text() ? value_named<Enum>(value.text()) : std::nullopt;
    if (!named) refuse(fmt::format("one of '{}'", fmt::join(names_of(into), "', '")));
    into = *named;
  }
  template <class T>
  void read(std::optional<T>& into) const {
    read(into.emplace());
  }
  template <class T>
  void read(std::vector<T>& into) const {
    for (const Object& element : value.elements()) {
      Keyword{name, element ? element : none()}.read(into.emplace_back());
    }
  }

  bool is_text() const { return PyUnicode_Check(value.get()) || PyBytes_Check(value.get()); }
  [[noreturn]] void refuse(std::string_view wanted) const;

  std::string_view name;
  Object value;
};

// The keywords of a call, whose names the package has checked. None means that one is left out.
class Keywords {
 public:
  explicit Keywords(PyObject* dict) : dict_(dict) {}

  // A reference to nothing if it is left out.
  Object find(std::string_view name) const;
  Object required(std::string_view name) const;

  // `into` keeps its default if the keyword is left out.
  template <class T>
  void read(std::string_view name, T& into) const {
    if (Object value = find(name)) Keyword{name, std::move(value)}.read(into);
  }
  template <class T>
  T get(std::string_view name) const {
    T value{};
    Keyword{name, required(name)}.read(value);
    return value;
  }

 private:
  PyObject* dict_;
};

// The library's inputs, from the keywords that several calls share.

// The keyword is the handle of a Dataset, or a list of paths.
Data data_of(const Keywords& keywords, std::string_view name = "data");
std::optional<Data> optional_data_of(const Keywords& keywords, std::string_view name);
Model model_of(const Keywords& keywords);
// A list of (name, cells).
std::vector<NamedColumn> named_columns_of(const Object& columns);

// The keyword `weights`, a list of (event type, weight).
Weights weights_of(const Keywords& keywords);

ModelOptions model_options_of(const Keywords& keywords);
FeatureSources features_of(const Keywords& keywords);
ItemFilter filter_of(const Keywords& keywords);

}  // namespace tilemf::python
