/* What the agent's library uses of CPython, which has it in every version that needs it. The
 * declarations are here so that one build serves them all. */
#pragma once

#define LP_FOR_PYTHON __attribute__((visibility("default")))
#define LP_OF_PYTHON(name) __asm__(#name) __attribute__((weak, visibility("default")))

typedef struct lp_py_object lp_py_object;

/* PyMethodDef */
typedef struct {
    const char *name;
    lp_py_object *(*call)(lp_py_object *self, lp_py_object *arguments);
    int flags;
    const char *documentation;
} lp_py_method;

enum { LP_PY_TAKES_TUPLE = 1 }; /* METH_VARARGS */

lp_py_object *lp_py_function(lp_py_method *method, lp_py_object *self, lp_py_object *module)
    LP_OF_PYTHON(PyCFunction_NewEx);
lp_py_object *lp_py_item(lp_py_object *tuple, long index) LP_OF_PYTHON(PyTuple_GetItem);
int lp_py_compare(lp_py_object *text, const char *other)
    LP_OF_PYTHON(PyUnicode_CompareWithASCIIString);
lp_py_object *lp_py_value(const char *format, ...) LP_OF_PYTHON(Py_BuildValue);

/* PEP 523: the function that runs each frame. Only with the default one does a call from Python to
 * Python take no C stack. */
typedef lp_py_object *lp_py_evaluator(void *thread, void *frame, int throws);

lp_py_evaluator lp_py_evaluate LP_OF_PYTHON(_PyEval_EvalFrameDefault);
void *lp_py_interpreter(void) LP_OF_PYTHON(PyInterpreterState_Get);
lp_py_evaluator *lp_py_evaluator_of(void *interpreter)
    LP_OF_PYTHON(_PyInterpreterState_GetEvalFrameFunc);
void lp_py_set_evaluator(void *interpreter, lp_py_evaluator *evaluator)
    LP_OF_PYTHON(_PyInterpreterState_SetEvalFrameFunc);
