#include "apps/python/binding/buffers.h"
#include "apps/python/binding/functions.h"
#include "apps/python/binding/messages.h"
#include "apps/python/binding/process.h"
#include "tilemf/context.h"

namespace tilemf::python {
namespace {

template <Object (*kFunction)(const Keywords&)>
PyObject* entry(PyObject* /*module*/, PyObject* /*arguments*/, PyObject* keywords) {
  try {
    return kFunction(Keywords(keywords)).release();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

template <Object (*kFunction)(const Keywords&)>
PyMethodDef method(const char* name) {
  // Python declares all functions with one type, and calls each as its flags say.
  const auto function = reinterpret_cast<void (*)()>(entry<kFunction>);
  return {name, reinterpret_cast<PyCFunction>(function), METH_VARARGS | METH_KEYWORDS, nullptr};
}

Object library_version(const Keywords& /*keywords*/) { return str_of(version()); }

PyObject* make_module() {
  static PyMethodDef methods[] = {method<library_version>("version"),
                                  method<read_files>("read_files"),
                                  method<folder_files>("folder_files"),
                                  method<read_batches>("read_batches"),
                                  method<choose_columns>("choose_columns"),
                                  method<parse_times>("parse_times"),
                                  method<split_data>("split"),
                                  method<rating_rows>("rating_rows"),
                                  method<named_roles>("named_roles"),
                                  method<empty_dataset>("empty_dataset"),
                                  method<fit_model>("fit"),
                                  method<tune_model>("tune"),
                                  method<cross_validate_model>("cross_validate"),
                                  method<evaluate_model>("evaluate"),
                                  method<predict_pairs>("predict"),
                                  method<recommend_items>("recommend"),
                                  method<similar_items>("similar"),
                                  method<fold_in_users>("fold_in"),
                                  method<add_new_rows>("add_new_rows"),
                                  method<load_model>("load"),
                                  method<save_contents>("save"),
                                  method<describe_contents>("describe"),
                                  method<side_ids>("ids"),
                                  method<side_factors>("factors"),
                                  {}};
  // A size of -1 says that the module has global state, and Python then initializes it only once.
  static PyModuleDef module{
      PyModuleDef_HEAD_INIT, "tilemf._native", nullptr, -1, methods, {}, {}, {}, {}};
  if (!define_buffer_type()) return nullptr;
  watch_forks_and_exit();
  return PyModule_Create(&module);
}

}  // namespace
}  // namespace tilemf::python

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python derives the name from the module's.
PyMODINIT_FUNC PyInit__native() { return tilemf::python::make_module(); }
