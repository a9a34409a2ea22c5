"""All facts to the index: imports, values, calls, routes, stores, modules and layers."""
