"""The budgets of linking. Past one, a value counts as unknown, so its uses become unsure edges and none is lost."""

MOST_VALUES = 4  # that a local variable or a function's result is followed to
LONGEST_EXPRESSION = 10  # steps
DEEPEST_LOOKUP = 24  # names, results and base classes that lead to one another
LONGEST_LIBRARY_NAME = 80
MOST_URL_VARIABLES = 4  # between a request and the string that spells its URL
