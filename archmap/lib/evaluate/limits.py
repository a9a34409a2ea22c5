"""Every limit of the evaluator. None depends on the clock or the machine, so a map is the same everywhere."""

# The budget of one file. A step is a statement or a call that is evaluated for it, in whichever file that code lies.

FILE_STEPS = 600_000  # past these, no function of another file is run, and none is specialised
RESERVE_STEPS = 200_000  # further ones for its own functions and the names that they use; then evaluation stops
RESULT_STEPS = 3  # charged for each remembered result, for the memory that it takes
ITEMS_A_STEP = 50  # a collection that is copied is charged by its length
NESTING = 120  # results that wait for one another, as in a chain of functions that each return the next one's value

# The budget of one process. These change no result.

FILES_WORTH_A_POOL = 40  # fewer are evaluated by one process
STEPS_WORTH_A_POOL = 100_000  # unless they last took so many, the costliest file aside
FILES_COMPARED = 60  # when more were edited, an edit outside functions counts as one to every name of its file
REMEMBERED_STEPS = 1_100_000  # past these, all that is remembered is dropped before the next file
PYTHON_FRAMES = 250_000  # the recursion limit: `NESTING` times the deepest expression that the parsers let through
STACK_BYTES = 255 * 2**20  # reserved for those frames, and used only as needed; Windows allows no more

# How far code is followed

CALL_DEPTH = 5  # nested calls that are run with their actual arguments; deeper ones use the callee's summary
CYCLE_RESULTS = 80  # a larger cycle is a tangle
TANGLE_DEPTH = 3  # stands for `CALL_DEPTH` in the functions of a file that leads into a tangle, summaries included
LARGE_PROJECT_BYTES = 5_000_000  # of lowered code
LIBRARY_DEPTH = 1  # as `TANGLE_DEPTH`, in a large project without a framework
CALLEES_RUN = 8  # of a call that may mean more functions, as a visitor's does, each is noted and none is run
SMALL_FUNCTION_CALLS = 3  # a function with no more calls than this, such as a URL builder, is run for any constant
WRAPPER_CALLS = 10  # calls in a function that may still be a wrapper around a read of the environment
LOOP_ITEMS = 200  # a loop over a longer literal is run once, with an unknown item
LOOP_ITERATIONS = 1000  # unrolled iterations in one run of a function, nested loops included
STARS_TRIED = 20  # `import *` lines that are tried in turn; with more, a table says which may give a name
SETTERS = 3  # methods that are searched for the value of an instance's attribute

# How large a value grows

TERM_DEPTH = 16  # calls, attributes and subscripts in a term such as `a.b().c`; a deeper term is unknown
TEXT_LENGTH = 4000  # characters; longer text is data, not a path or a query
SEQUENCE_LENGTH = 10_000  # items that concatenation or spreading keeps
JOINED_ITEMS = 50  # items that `join` puts in a string
ALTERNATIVES = 4  # strings that one variable may hold after branches
CONDITIONS = 3  # the innermost conditions that a note records

# How much of a value is looked at

LEVELS_INSPECTED = 3  # of nested collections, objects and types
ITEMS_INSPECTED = 30  # of a collection, to decide whether it is relevant to a callee
REGEX_TEXT_LENGTH = 80  # of a pattern or subject that is handed to `re`
